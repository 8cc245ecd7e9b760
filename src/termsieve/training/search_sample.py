"""The sample of a large dataset in which terms are searched for, and sizes are tried.

Common words show their worth in any sample. So it is a share of the rows, and besides those every
row that a share would leave too little of: the rows of small classes, and those that only a rare
word, such as a payee's name, tells from other classes.
"""

from dataclasses import replace

import numpy as np

from termsieve.counts.folds import rarest_classes
from termsieve.support.arrays import Array
from termsieve.support.compiled import kernel, unsigned
from termsieve.training.data import Dataset
from termsieve.training.privacy import FEWEST_ROWS

_FEWEST_ROWS = 40_000
_FEWEST_TOKENS = 2_000_000
_LEAST_SHARE = 0.05
_LARGEST_SHARE = 0.5  # a larger sample would save too little
_ROWS_OF_A_CLASS = 300
_ENOUGH_USES = 2 * FEWEST_ROWS  # a word is rare if the share can expect fewer
_FAR_PURER = 0.4
_STOCK_WORD = 0.02  # uses per row, as of a function word or a word of a template
_FEW_WORDS = 10  # besides those; in a text with more, the others make up for a rare one


def search_sample(dataset: Dataset) -> Dataset | None:
    """Return the sample, weighted to look like all rows, or None if it would save too little."""
    tokens = max(len(dataset.corpus.tokens.numbers), 1)
    share = max(_FEWEST_ROWS / len(dataset), _FEWEST_TOKENS / tokens, _LEAST_SHARE)
    if share > _LARGEST_SHARE:
        return None
    classes = rarest_classes(dataset.targets)
    chances = np.clip(_ROWS_OF_A_CLASS / np.bincount(classes)[classes], share, 1)
    chances[_hang_on_rare_words(dataset, classes, share)] = 1
    if chances.mean() > _LARGEST_SHARE:
        return None
    # The rows are in their fixed order, so the draw depends on their content alone.
    rows = np.flatnonzero(np.random.default_rng(0).random(len(dataset)) < chances)
    targets = replace(dataset.targets, weights=dataset.targets.weights * share / chances)
    return replace(dataset, targets=targets).alone(rows)


def _hang_on_rare_words(dataset: Dataset, classes: Array, share: float) -> Array:
    """Mark the rows of few words in which a rare one tells the class far better than the others."""
    numbers, offsets = dataset.corpus.tokens
    main, hits, uses = np.zeros((3, len(dataset.corpus.words)), np.int32)
    _count_main_classes(numbers, offsets, classes, main, hits, uses)
    purities = hits / (uses + 1) * (uses >= FEWEST_ROWS)
    is_rare = uses * share < _ENOUGH_USES
    is_stock = uses > _STOCK_WORD * len(dataset)
    found = np.zeros(len(dataset), bool)
    _mark_rows(numbers, offsets, classes, main, purities, is_rare, is_stock, found)
    return found


@kernel
def _count_main_classes(
    numbers: Array, offsets: Array, classes: Array, main: Array, hits: Array, uses: Array
) -> None:
    """Find the class that has most uses of each word, if any has half (Boyer and Moore's vote)."""
    for row in range(len(classes)):
        for at in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            word = unsigned(numbers[at])
            main[word] = main[word] if hits[word] else classes[row]
            hits[word] += 2 * (main[word] == classes[row]) - 1
    hits[:] = 0
    for row in range(len(classes)):
        for at in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            word = unsigned(numbers[at])
            hits[word] += main[word] == classes[row]
            uses[word] += 1


@kernel
def _mark_rows(
    numbers: Array,
    offsets: Array,
    classes: Array,
    main: Array,
    purities: Array,
    is_rare: Array,
    is_stock: Array,
    found: Array,
) -> None:
    for row in range(len(classes)):
        words = numbers[offsets[row] : offsets[row + 1]]
        own_words = 0
        for word in words:
            own_words += not is_stock[unsigned(word)]
        if own_words > _FEW_WORDS:
            continue
        of_rare = of_common = 0.0
        for word in words:
            if is_rare[word]:  # whatever the row's label, or the word would look too pure
                of_rare = max(of_rare, purities[word])
            elif main[word] == classes[row]:
                of_common = max(of_common, purities[word])
        found[row] = of_rare - of_common > _FAR_PURER
