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

_TIE = 1e-6  # distances that differ by a smaller share do so by rounding


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A predictor in which the nearest rows vote. Rows that tie for the last places share them."""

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
        last = np.partition(distances, self.count - 1, axis=1)[:, self.count - 1].copy()
        _vote(distances, last, self.count, self.class_numbers, self.offsets, self.weights, shares)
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
    distances: Array,
    last: Array,
    count: int,
    classes: Array,
    offsets: Array,
    weights: Array,
    shares: Array,
) -> None:
    for text in range(len(distances)):
        own = distances[text]
        low = last[text] - _TIE * abs(last[text]) - _TIE**2
        high = last[text] + _TIE * abs(last[text]) + _TIE**2
        nearer = within = 0
        for row in range(len(own)):
            nearer += own[row] < low
            within += own[row] <= high
        total = 0.0
        for row in range(len(own)):
            if own[row] <= high:
                vote = weights[row] * (
                    1 if own[row] < low else (count - nearer) / (within - nearer)
                )
                total += vote
                for at in range(offsets[row], offsets[row + 1]):
                    shares[text, classes[at]] += vote
        for number in range(shares.shape[1]):
            shares[text, number] /= total
