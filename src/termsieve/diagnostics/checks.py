"""Checks for what would make a score mislead, such as duplicates. No warning quotes a text."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from termsieve.counts.table import count_table
from termsieve.scores.catalogue import FILTERS
from termsieve.scores.ranking import best_first, leanings
from termsieve.support.arrays import Array
from termsieve.support.errors import counted
from termsieve.text.cleaning import has_markup
from termsieve.text.counting import TermLimits, count_terms
from termsieve.text.duplicates import exact_duplicates
from termsieve.training.data import Dataset
from termsieve.training.privacy import private_terms

Finding = dict[str, Any]

_TELLING = 0.9  # the correlation of a term with a class
_FEWEST_TELLING = 10  # texts; in fewer, a term matches a class by luck
_MOST_NAMED = 3
_MARKUP_SAMPLE, _MARKUP_SHARE = 500, 0.05


def data_warnings(dataset: Dataset, shared_rows: Array, folds: int) -> list[Finding]:
    """Run every check. `shared_rows` are the positions of test rows that training has seen."""
    duplicates = exact_duplicates(dataset.corpus.words, dataset.corpus.tokens)
    return [
        *_repeats(dataset, duplicates),
        *_near_duplicates(dataset, duplicates),
        *_conflicts(dataset, duplicates),
        *_shared(shared_rows),
        *small_classes(dataset, folds),
        *_giveaways(dataset),
    ]


def _finding(kind: str, count: int, message: str) -> Finding:
    return {"kind": kind, "count": int(count), "message": message}


def _first_rows(rows: Array, groups: Array) -> Array:
    """For each row, the lowest position in the input that its group has."""
    firsts = np.full(groups.max(initial=0) + 1, rows.max(initial=0))
    np.minimum.at(firsts, groups, rows)
    return firsts[groups]


def _repeats(dataset: Dataset, duplicates: Array) -> Iterator[Finding]:
    originals = _first_rows(dataset.positions, duplicates)
    repeats = np.flatnonzero(originals != dataset.positions)
    if len(repeats):
        first = repeats[dataset.positions[repeats].argmin()]
        later, earlier = dataset.positions[first] + 1, originals[first] + 1
        rows = counted(len(repeats), "row repeats", "rows repeat")
        message = (
            f"{rows} the words of an earlier one, as row {later:,} does those of row {earlier:,}. "
            "Training learns from repeats, and scores them apart from new texts."
        )
        yield _finding("repeats", len(repeats), message)


def _near_duplicates(dataset: Dataset, duplicates: Array) -> Iterator[Finding]:
    rows, originals = dataset.positions, _first_rows(dataset.positions, dataset.duplicates)
    near = np.flatnonzero((originals != rows) & (_first_rows(rows, duplicates) == rows))
    if len(near):
        first = near[rows[near].argmin()]
        later, earlier = rows[first] + 1, originals[first] + 1
        texts = counted(len(near), "text is a near duplicate", "texts are near duplicates")
        message = (
            f"{texts} of an earlier one, as row {later:,} is of row {earlier:,}: they differ in "
            "numbers or a few words, or one quotes the other. The folds that termsieve draws "
            "keep them together."
        )
        yield _finding("near_duplicates", len(near), message)


def _conflicts(dataset: Dataset, duplicates: Array) -> Iterator[Finding]:
    _, numbers, sizes = np.unique(duplicates, return_inverse=True, return_counts=True)
    rows = np.arange(len(duplicates))
    members = sp.csr_array((np.ones(len(rows)), (numbers, rows)))
    labels = (members @ dataset.targets.membership).tocoo()
    torn = np.unique(labels.row[labels.data < sizes[labels.row]])
    if len(torn):
        among = np.flatnonzero(np.isin(numbers, torn))
        example = (
            np.sort(dataset.positions[numbers == numbers[among[dataset.positions[among].argmin()]]])
            + 1
        )
        texts = counted(len(torn), "text occurs", "texts occur")
        message = (
            f"{texts} under different labels, such as the one in rows "
            f"{_some([f'{row:,}' for row in example])}. No classifier can get all duplicates right."
        )
        yield _finding("conflicts", len(torn), message)


def _shared(rows: Array) -> Iterator[Finding]:
    if len(rows):
        message = (
            f"{counted(len(rows), 'test row shares', 'test rows share')} a text or a group with "
            f"a training row, such as row {rows.min() + 1:,}. "
            "This flatters the scores."
        )
        yield _finding("shared", len(rows), message)


def small_classes(dataset: Dataset, folds: int) -> Iterator[Finding]:
    """Yield a finding if some classes have too few groups to be in every fold."""
    cells, classes = dataset.targets.membership.tocoo(), dataset.targets.classes
    pairs = np.unique(dataset.groups[cells.row].astype(np.int64) * len(classes) + cells.col)
    small = classes[np.bincount(pairs % len(classes), minlength=len(classes)) < folds].tolist()
    if small:
        message = (
            f"{counted(len(small), 'class has', 'classes have')} fewer than {folds} distinct texts "
            f"or groups, too few to validate: {_some([repr(label) for label in small])}. "
            "Add rows, or leave such classes out with --classes."
        )
        yield _finding("small_classes", len(small), message)


def markup(dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding if HTML is common in the texts, judging by rows spread over them all."""
    if len(dataset.texts) == 0:
        return
    rows = range(0, len(dataset), len(dataset) // _MARKUP_SAMPLE + 1)
    found = [row for row in rows if has_markup(dataset.text(row))]
    if len(found) > 1 and (share := len(found) / len(rows)) >= _MARKUP_SHARE:
        message = (
            f"About {share:.0%} of the texts have HTML tags or entities, whose names count as "
            "words. --strip-markup (strip_markup=True) removes them."
        )
        yield _finding("markup", round(share * len(dataset)), message)


def _giveaways(dataset: Dataset) -> Iterator[Finding]:
    vocabulary, matrix = count_terms(dataset.corpus, TermLimits(min_df=_FEWEST_TELLING), None)
    if len(vocabulary) == 0 or len(dataset.targets.classes) < 2:
        return
    table = count_table(matrix, dataset.targets)
    strengths = FILTERS["correlation"].score(table) / np.sqrt(table.n)
    if strengths.max() >= _TELLING:  # nobody's details may be quoted
        strengths *= ~private_terms(vocabulary, dataset, matrix)
    columns = best_first(strengths, int((strengths >= _TELLING).sum()))
    found, names = leanings(table, columns), vocabulary.take(columns).names()
    for at in np.sort(np.unique(found.class_numbers, return_index=True)[1])[:_MOST_NAMED]:
        inside, size = found.documents_in_class[at], table.class_sizes[found.class_numbers[at]]
        message = (
            f"The term {names[at]!r} gives the label {found.classes.tolist()[at]!r} away almost by "
            f"itself: it is in {inside:,} of its {size:,.0f} texts and in "
            f"{counted(found.documents[at] - inside, 'other')}. Check that new texts will have it."
        )
        yield _finding("giveaway", inside, message)


def _some(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
