"""Training rows that a predictor keeps, and their distances to new texts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Annotated, Literal, TypeAlias

import msgspec
import numpy as np

from termsieve.model.linear import Reasons, row_by_row
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.compiled import kernel, unsigned

Metric: TypeAlias = Literal["euclidean", "cosine", "manhattan"]
Scorer: TypeAlias = Callable[[SparseRows], Array]
# A row's values by the index of their term.
StoredRow: TypeAlias = dict[
    Annotated[int, msgspec.Meta(ge=0, lt=2**31)], Annotated[float, msgspec.Meta(ge=-1e18, le=1e18)]
]
NOTICE = (
    "This model holds training rows: the label of each, and the values of the terms in its text. "
    "Share it only as you would share those texts."
)
_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Examples:
    """The feature values of some training rows, in single precision."""

    rows: SparseRows
    n_terms: int

    @classmethod
    def restored(cls, rows: list[StoredRow], terms: int) -> "Examples":
        """Return stored rows. Raise ValueError if one names a term that the model lacks."""
        cells = [cell for row in rows for cell in sorted(row.items())]
        columns = np.array([column for column, _ in cells], np.int32)
        if columns.max(initial=0) >= terms:
            raise ValueError("a row names a term that the model lacks")
        values = np.array([value for _, value in cells], np.float32)
        return cls(SparseRows(values, columns, np.cumsum([0, *map(len, rows)])), terms)

    def __len__(self) -> int:
        return len(self.rows.offsets) - 1

    def stored(self) -> list[StoredRow]:
        # By way of text, which gives the fewest digits that single precision needs.
        values = self.rows.values.astype(str).astype(float).tolist()
        cells = list(zip(self.rows.columns.tolist(), values, strict=True))
        return [dict(cells[start:stop]) for start, stop in pairwise(self.rows.offsets.tolist())]

    def by_distance(
        self, features: SparseRows, metric: Metric, score: Callable[[Array], Array]
    ) -> Array:
        """Score texts × examples distances, a block at a time. Euclidean ones are squared."""
        step = max(_CELLS_AT_ONCE // len(self), 1)
        values = features.values.astype(np.float32)
        own_lengths = self._lengths[metric == "manhattan"]
        scores = []
        for first in range(0, max(len(features.offsets) - 1, 1), step):
            offsets = features.offsets[first : first + step + 1]
            distances = np.zeros((len(offsets) - 1, len(self)))
            kinds = metric == "manhattan", metric == "cosine"
            texts = values, features.columns, offsets
            _measure(*texts, *self._by_term, own_lengths, *kinds, distances)
            scores.append(score(distances))
        return np.concatenate(scores)

    @cached_property
    def _owners(self) -> Array:
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.rows.offsets))

    @cached_property
    def _by_term(self) -> SparseRows:
        order = np.argsort(self.rows.columns, kind="stable")
        starts = self.rows.columns[order].searchsorted(np.arange(self.n_terms + 1))
        return SparseRows(self.rows.values[order], self._owners[order], starts)

    @cached_property
    def _lengths(self) -> list[Array]:
        """Each row's sum of squares, and its sum of absolute values."""
        sizes = np.abs(self.rows.values.astype(float))
        return [np.bincount(self._owners, each, len(self)) + 0.0 for each in (sizes**2, sizes)]


def reasons_by_adding(scores: Scorer, features: SparseRows, class_numbers: Array) -> Reasons:
    """Add each text's terms one by one, best first; each gets the change that it makes."""
    return row_by_row(partial(_added, scores), features, class_numbers)


def weights_alone(scores: Scorer, terms: int) -> Array:
    """Return what each term alone changes in the scores of an empty text."""
    offsets = np.append(np.arange(terms + 1), terms)
    found = scores(SparseRows(np.ones(terms), np.arange(terms, dtype=np.int32), offsets))
    return np.asarray(found[:-1] - found[-1])


def _added(scores: Scorer, text: SparseRows, number: int) -> tuple[float, Array, tuple[str, ...]]:
    size = len(text.columns)
    places = np.tril_indices(size)[1]
    offsets = np.append(0, np.arange(size + 1).cumsum())
    growing = scores(SparseRows(text.values[places], text.columns[places], offsets))[:, number]
    return float(growing[0]), np.diff(growing), ()


@kernel
def _measure(
    values: Array,
    columns: Array,
    offsets: Array,
    own_values: Array,
    owners: Array,
    starts: Array,
    own_lengths: Array,
    is_manhattan: bool,
    is_cosine: bool,
    distances: Array,
) -> None:
    """Only shared terms are visited: a distance is both lengths, less what those terms save."""
    for text in range(len(offsets) - 1):
        shared = distances[text]
        length = 0.0
        for at in range(offsets[text], offsets[text + 1]):
            value = np.float64(values[at])
            length += abs(value) if is_manhattan else value * value
            for cell in range(starts[columns[at]], starts[columns[at] + 1]):
                own = np.float64(own_values[unsigned(cell)])
                saved = (
                    abs(value) + abs(own) - abs(value - own) if is_manhattan else 2 * value * own
                )
                shared[unsigned(owners[unsigned(cell)])] += saved
        for row in range(len(shared)):
            if not is_cosine:
                shared[row] = max(length + own_lengths[row] - shared[row], 0.0)
            elif shared[row] == 0:
                shared[row] = 1.0
            else:
                shared[row] = 1 - shared[row] / (2 * np.sqrt(length * own_lengths[row]))
