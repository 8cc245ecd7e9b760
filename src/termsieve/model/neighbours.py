"""Nearest neighbours as plain data: the training rows, with their labels and weights."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from termsieve.model.decisions import by_text
from termsieve.model.examples import (
    NOTICE,
    Examples,
    Metric,
    StoredRow,
    reasons_by_adding,
    weights_alone,
)
from termsieve.model.linear import Reasons
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.compiled import kernel


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A predictor in which the nearest rows vote. Of equally near rows, the first ones do."""

    examples: Examples
    class_numbers: Array  # int32; the labels, row after row
    offsets: Array  # where each row's labels start
    weights: Array  # of each row's vote
    count: int
    metric: Metric
    n_classes: int

    def scores(self, features: SparseRows) -> Array:
        return self.examples.by_distance(features, self.metric, self._votes)

    def probabilities(self, features: SparseRows) -> Array:
        return self.scores(features)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        return reasons_by_adding(self.scores, features, class_numbers)

    def term_weights(self) -> Array:
        return weights_alone(self.scores, self.examples.n_terms)

    def stored(self) -> "StoredNeighbours":
        labels = by_text(self.class_numbers, self.offsets)
        rows = list(zip(labels, self.weights.tolist(), self.examples.stored(), strict=True))
        return StoredNeighbours(NOTICE, self.count, self.metric, rows)

    def _votes(self, distances: Array) -> Array:
        shares = np.zeros((len(distances), self.n_classes))
        nearest = np.empty(self.count, np.int64)
        _vote(distances, self.class_numbers, self.offsets, self.weights, nearest, shares)
        return shares


class StoredNeighbours(msgspec.Struct, tag="neighbours", forbid_unknown_fields=True):
    """Nearest neighbours as the model file stores them."""

    notice: str
    count: Annotated[int, msgspec.Meta(ge=1)]
    metric: Metric
    rows: list[
        tuple[
            list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]],
            Annotated[float, msgspec.Meta(gt=0, le=1e100)],
            StoredRow,
        ]
    ]

    def restored(self, terms: int, classes: int, exclusive: bool) -> Neighbours:
        """Return the predictor. Raise ValueError if the stored data is inconsistent."""
        if self.count > len(self.rows):
            raise ValueError("it has fewer rows than neighbours")
        labels, weights, rows = zip(*self.rows, strict=True)
        for own in labels:
            is_fitting = len(own) == 1 if exclusive else len(set(own)) == len(own)
            if not is_fitting or max(own, default=0) >= classes:
                raise ValueError("the labels of a row do not match its classes")
        return Neighbours(
            Examples.restored(list(rows), terms),
            np.array([number for own in labels for number in own], np.int32),
            np.cumsum([0, *map(len, labels)]),
            np.array(weights, float),
            self.count,
            self.metric,
            classes,
        )


@kernel
def _vote(
    distances: Array, classes: Array, offsets: Array, weights: Array, nearest: Array, shares: Array
) -> None:
    last = len(nearest) - 1
    for text in range(len(distances)):
        own = distances[text]
        for row in range(len(own)):
            if row <= last or own[row] < own[nearest[last]]:
                place = min(row, last)
                while place and own[row] < own[nearest[place - 1]]:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = row
        total = 0.0
        for row in nearest:
            total += weights[row]
            for at in range(offsets[row], offsets[row + 1]):
                shares[text, classes[at]] += weights[row]
        for number in range(shares.shape[1]):
            shares[text, number] /= total
