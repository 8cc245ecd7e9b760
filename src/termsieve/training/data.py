"""Labelled texts, tokenised once and then split as often as needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
import scipy.sparse as sp
from msgspec import structs

from termsieve.counts.folds import encode_groups
from termsieve.counts.spellings import warn_of_spellings
from termsieve.counts.targets import Targets, encode_labelled
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.hashing import hash_strings
from termsieve.support.parallel import stage
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.inputs import Texts, as_texts, fields_of
from termsieve.text.names import looks_of_words
from termsieve.text.prose import has_identifiers
from termsieve.text.settings import Preparation
from termsieve.text.tokenizer import Tokenizer


class Grouping:
    """A number per row, shared by rows that belong together.

    Finding near duplicates takes longer than a filter does, so it waits until they are needed.
    """

    def __init__(self, numbers: Array | Callable[[], Array]) -> None:
        self._numbers = numbers
        self._lock = Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return Grouping, (self.numbers(),)

    def numbers(self) -> Array:
        """Return the numbers, finding them first if need be."""
        with self._lock:
            if callable(self._numbers):
                self._numbers = self._numbers()
            return self._numbers

    def take(self, rows: Array) -> "Grouping":
        """Return the grouping of these rows."""
        return Grouping(lambda: self.numbers()[rows])


@dataclass(frozen=True)
class Dataset:
    """Tokenised texts with their labels."""

    corpus: Corpus
    targets: Targets
    by_text: Grouping
    related: Grouping
    rows: Array  # the position of each among `texts`
    texts: Texts  # as they were given, including those without a label
    preparation: Preparation  # by which the corpus was read
    user_groups: Array | None = None  # a number per row, if the user gave groups
    times: Array | None = None  # datetime64[s], and NaT where a row has none
    file_rows: Array | None = None  # for each of `texts`, its row in the file, from 1
    rows_per_weight: float | None = None  # in a sample: the rows that a weight of one stands for
    unlabelled: Array | None = None  # the positions of texts without a label, kept for a teacher
    merged: Array | None = None  # in a sample: how many equal rows each one was merged from

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def duplicates(self) -> Array:
        """A number per row, which a text shares with its near duplicates."""
        return self.by_text.numbers()

    @property
    def groups(self) -> Array:
        """A number per row, shared by those and also by the rows that the user grouped."""
        return self.related.numbers()

    @property
    def positions(self) -> Array:
        """Each row's place in the input, from 0, counting any rows that were not read."""
        return self.rows if self.file_rows is None else self.file_rows[self.rows] - 1

    @property
    def copies(self) -> Array:
        """How many rows of the input each row is."""
        return np.ones(len(self)) if self.merged is None else self.merged

    @cached_property
    def looks(self) -> Array:
        """Each word's `Look`: whether it may be somebody's name or number."""
        whole = len(self.rows) == len(self.texts)
        texts = self.texts if whole else self.texts.take(self.rows)
        return looks_of_words(self.corpus, texts, self.preparation)

    def take(self, rows: Array) -> "Dataset":
        """Return these rows alone: they know no word, and no class, of the others."""
        return replace(
            self,
            corpus=self.corpus.take(rows),
            targets=self.targets.take(rows).without_empty_classes(),
            by_text=self.by_text.take(rows),
            related=self.related.take(rows),
            rows=self.rows[rows],
            user_groups=None if self.user_groups is None else self.user_groups[rows],
            times=None if self.times is None else self.times[rows],
            merged=None if self.merged is None else self.merged[rows],
        )

    def alone(self, rows: Array) -> "Dataset":
        """Return these rows as training would get them from a file that has no others."""
        taken = self.take(rows)
        by_text, related = _groupings(taken.corpus, taken.user_groups)
        return replace(taken, by_text=by_text, related=related).in_fixed_order()

    def in_fixed_order(self) -> "Dataset":
        """Return the rows in an order that looks random and depends on their content alone."""
        keys = _content_keys(self.corpus)
        marks = np.random.default_rng(0).integers(0, 2**63, len(self.targets.classes), np.uint64)
        keys += self.targets.membership.astype(np.uint64) @ marks
        if (shares := self.targets.shares) is not None:
            keys += (shares * 2**30).astype(np.uint64) @ marks
        moments = np.zeros(len(self)) if self.times is None else self.times.view(np.int64)
        if (groups := self.user_groups) is None:
            return self.take(np.lexsort((moments, self.targets.weights, keys)))
        of_group = np.zeros(groups.max(initial=0) + 1, np.uint64)  # tells equal rows apart
        np.add.at(of_group, groups, keys)
        return self.take(np.lexsort((of_group[groups], moments, self.targets.weights, keys)))

    def text(self, row: int) -> str:
        """Return one row's text as it was given."""
        return self.texts.rows(self.rows[row], self.rows[row] + 1).tolist()[0]


def read_dataset(
    texts: Any,
    labels: Any,
    preparation: Preparation,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    times: Array | None = None,
    keep_unlabelled: bool = False,
    find_identifiers: bool = False,
) -> Dataset:
    """Tokenise texts and number their labels. Rows with no label or no weight are left out."""
    texts = as_texts(texts)
    if len(texts) == 0:
        raise InputError("There are no texts to learn from.")
    targets, labelled = encode_labelled(labels, sample_weight)
    if len(labelled) != len(texts):
        raise InputError(f"There are {len(texts)} texts but {len(labelled)} labels.")
    targets.require_two_classes()
    warn_of_spellings(targets.classes.tolist())
    rows = np.flatnonzero(labelled)
    if len(rows) < len(texts) and not keep_unlabelled:
        warn(f"Skipped {counted(len(texts) - len(rows), 'row')} without a label.")
    if not targets.weights.all():
        rows, targets = rows[targets.weights > 0], targets.take(np.flatnonzero(targets.weights))
    dataset = dataset_of(texts, targets.as_counts(), rows, preparation, groups, find_identifiers)
    if times is not None:
        if len(times) != len(texts):
            raise InputError(f"There are {len(texts)} texts but {len(times)} dates.")
        dataset = replace(dataset, times=times[rows])
    return replace(dataset, unlabelled=np.flatnonzero(~labelled)) if keep_unlabelled else dataset


def dataset_of(
    texts: Any,
    targets: Targets,
    rows: Array,
    preparation: Preparation,
    groups: Any = None,
    find_identifiers: bool = False,
) -> Dataset:
    """Tokenise these `rows` of the texts. `targets` holds the labels of those rows alone.

    The dataset's preparation gains the texts' fields and, if asked, splits their joined words.
    """
    texts = as_texts(texts)
    with stage("Reading words"):
        kept = texts if len(rows) == len(texts) else texts.take(rows)
        preparation = _with_fields_of(kept, preparation)
        corpus = read_corpus(kept, Tokenizer(preparation), None)
        if find_identifiers and has_identifiers(kept.take(_some_rows(corpus)).tolist()):
            preparation = structs.replace(preparation, split_identifiers=True)
            corpus = read_corpus(kept, Tokenizer(preparation), None)
    if groups is not None:
        groups = encode_groups(groups, len(texts))[rows]
    targets = targets.without_empty_classes()
    return Dataset(corpus, targets, *_groupings(corpus, groups), rows, texts, preparation, groups)


def _with_fields_of(texts: Texts, preparation: Preparation) -> Preparation:
    if not fields_of(texts):
        return structs.replace(preparation, fields=())
    from termsieve.text.field_learning import learn_fields  # it needs Arrow

    return structs.replace(preparation, fields=learn_fields(texts, preparation.fields))


def _content_keys(corpus: Corpus) -> Array:
    numbers, offsets = corpus.tokens
    return hash_strings(numbers.view(np.uint8), 4 * offsets[:-1], 4 * offsets[1:], 0)


def _some_rows(corpus: Corpus) -> Array:
    """Return a few hundred distinct rows, which do not depend on the order of the rows."""
    keys = _content_keys(corpus)
    low = np.flatnonzero(keys <= np.iinfo(np.uint64).max // (len(keys) // 2000 + 1))
    return np.asarray(low[np.unique(keys[low], return_index=True)[1][:300]])


def _groupings(corpus: Corpus, user_groups: Array | None) -> tuple[Grouping, Grouping]:
    """Return the grouping by text, and that by both text and the user's groups."""
    by_text = Grouping(corpus.duplicate_groups)
    if user_groups is None:
        return by_text, by_text
    return by_text, Grouping(lambda: _connected(by_text.numbers(), user_groups))


def _connected(first: Array, second: Array) -> Array:
    """Join two groupings: rows that either one links, directly or not, share a number."""
    from scipy.sparse.csgraph import connected_components

    second = second + first.max() + 1
    links = sp.coo_array((np.ones(len(first)), (first, second)), shape=(second.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][first])
