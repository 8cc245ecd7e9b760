"""A support vector machine with the RBF kernel, as plain data in LIBSVM's arrangement."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import msgspec
import numpy as np

from termsieve.model.examples import NOTICE, Examples, StoredRow, reasons_by_adding, weights_alone
from termsieve.model.forest import Value
from termsieve.model.linear import Reasons, link
from termsieve.support.arrays import Array, SparseRows


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """A predictor with a machine for each pair of classes. The class that wins most pairs wins."""

    examples: Examples  # class after class
    sizes: Array  # how many of them each class has
    coefficients: Array  # of each example, against each of the other classes in order
    biases: Array  # for the pairs (0, 1), (0, 2) … (1, 2) …; above zero, the first class wins
    gamma: float
    scale: float = 1.0  # of the scores, before the softmax

    def scores(self, features: SparseRows) -> Array:
        return self.scale * self.examples.by_distance(features, "euclidean", self._wins)

    def probabilities(self, features: SparseRows) -> Array:
        return link(self.scores(features), exclusive=True)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        return reasons_by_adding(self.scores, features, class_numbers)

    def term_weights(self) -> Array:
        return weights_alone(self.scores, self.examples.n_terms)

    def stored(self) -> "StoredSupportVectors":
        rows = list(zip(self.coefficients.tolist(), self.examples.stored(), strict=True))
        numbers = self.gamma, self.scale, self.biases.tolist(), self.sizes.tolist()
        return StoredSupportVectors(NOTICE, *numbers, rows)

    def _wins(self, squares: Array) -> Array:
        """Each class's wins. Its margins add less than a third of one, and so only break ties."""
        likeness = np.exp(-self.gamma * squares)
        ends = pairwise([0, *self.sizes.cumsum().tolist()])
        # Not by BLAS, whose sums depend on how many texts there are.
        pulls = np.stack(
            [np.einsum("te,ec->tc", likeness[:, a:b], self.coefficients[a:b]) for a, b in ends], 1
        )
        first, second = np.triu_indices(len(self.sizes), 1)
        margins = np.zeros((len(squares), len(self.sizes), len(self.sizes)))
        margins[:, first, second] = pulls[:, first, second - 1] + pulls[:, second, first]
        margins[:, first, second] += self.biases
        margins[:, second, first] = -margins[:, first, second]
        totals = margins.sum(axis=2)
        if len(self.sizes) == 2:
            return np.asarray(totals / 2)
        return np.asarray((margins > 0).sum(axis=2) + totals / (3 * (np.abs(totals) + 1)))


class StoredSupportVectors(msgspec.Struct, tag="support-vectors", forbid_unknown_fields=True):
    """An RBF machine as the model file stores it."""

    notice: str
    gamma: Annotated[float, msgspec.Meta(gt=0, le=1e100)]
    scale: Annotated[float, msgspec.Meta(gt=0, le=1e12)]
    biases: list[Value]
    sizes: list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]]
    rows: Annotated[list[tuple[list[Value], StoredRow]], msgspec.Meta(min_length=1)]

    def restored(self, terms: int, classes: int, exclusive: bool) -> SupportVectors:
        """Return the predictor. Raise ValueError if the stored data is inconsistent."""
        if not exclusive:
            raise ValueError("an RBF machine gives one label per text, not several")
        coefficients, rows = zip(*self.rows, strict=True)
        shape = len(self.sizes), 2 * len(self.biases), sum(self.sizes), {*map(len, coefficients)}
        if shape != (classes, classes * (classes - 1), len(rows), {classes - 1}):
            raise ValueError("its support vectors do not match its classes")
        return SupportVectors(
            Examples.restored(list(rows), terms),
            np.array(self.sizes),
            np.array(coefficients, float),
            np.array(self.biases, float),
            self.gamma,
            self.scale,
        )
