"""The `Predictor` protocol and the linear predictors. They do not need SciPy or scikit-learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Protocol, TypeAlias

import msgspec
import numpy as np

from termsieve.support.arrays import Array, SparseRows
from termsieve.support.compiled import kernel, unsigned

_SPARSE_BELOW = 0.1  # share of the weights that are not zero


@dataclass(frozen=True)
class Reasons:
    """The breakdown of each text's score for one class: a bias plus term contributions."""

    biases: Array
    contributions: Array  # one for each of the texts' feature values
    steps: Sequence[tuple[str, ...]] = ()  # for each text, the rules or the path that fired


class Predictor(Protocol):
    """The interface that a fitted classifier offers to a model."""

    def probabilities(self, features: SparseRows) -> Array:
        """Return texts × classes probabilities. Threads may call this at once."""

    def scores(self, features: SparseRows) -> Array:
        """Return texts × classes scores, on the scale on which contributions add up."""

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        """Explain each text's score for the class given for it. `terms` names every column."""

    def term_weights(self) -> Array:
        """Terms × classes: how strongly each term speaks for each class, or against it."""

    def stored(self) -> Any:
        """Plain data for the model file: one of the structs in `model.file.StoredClassifier`."""


@dataclass(frozen=True)
class Linear:
    """A linear predictor: a weight per term and class, and a bias per class."""

    weights: Array  # float64, terms × classes
    bias: Array
    exclusive: bool  # a softmax over the classes, or else a sigmoid for each

    def scores(self, features: SparseRows) -> Array:
        scores = np.empty((len(features.offsets) - 1, len(self.bias)))
        scores[:] = self.bias
        _add_terms(*features, self.weights, scores)
        return scores

    def probabilities(self, features: SparseRows) -> Array:
        return link(self.scores(features), self.exclusive)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        weights = self.weights[features.columns, class_numbers.repeat(np.diff(features.offsets))]
        return Reasons(self.bias[class_numbers], features.values * weights)

    def term_weights(self) -> Array:
        return self.weights

    def stored(self) -> "StoredLinear":
        return SparseLinear(nonzero_rows(self.weights), self.bias, self.exclusive).stored()


@dataclass(frozen=True)
class SparseLinear:
    """A linear predictor that holds only the weights that are not zero, for many classes."""

    weights: SparseRows  # float64, terms × classes
    bias: Array
    exclusive: bool

    def scores(self, features: SparseRows) -> Array:
        scores = np.tile(self.bias, (len(features.offsets) - 1, 1))
        _add_sparse_terms(*features, *self.weights, scores)
        return scores

    def probabilities(self, features: SparseRows) -> Array:
        return link(self.scores(features), self.exclusive)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        weights = np.zeros(len(features.columns))
        wanted = class_numbers.repeat(np.diff(features.offsets))
        _look_up(features.columns, *self.weights, wanted, weights)
        return Reasons(self.bias[class_numbers], features.values * weights)

    def term_weights(self) -> Array:
        values, numbers, offsets = self.weights
        weights = np.zeros((len(offsets) - 1, len(self.bias)))
        weights[np.arange(len(weights)).repeat(np.diff(offsets)), numbers] = values
        return weights

    def stored(self) -> "StoredLinear":
        values, numbers, offsets = self.weights
        classes = len(self.bias)
        sizes = np.diff(offsets)
        is_dense = 2 * sizes >= classes
        owners = np.arange(len(sizes)).repeat(sizes)
        in_dense = is_dense[owners]
        dense = np.zeros((is_dense.sum(), classes))
        dense[(is_dense.cumsum() - 1)[owners[in_dense]], numbers[in_dense]] = values[in_dense]
        lists = iter(dense.tolist())
        cells = zip(numbers[~in_dense].tolist(), values[~in_dense].tolist(), strict=True)
        kinds = zip(is_dense.tolist(), sizes.tolist(), strict=True)
        rows = [next(lists) if is_list else dict(islice(cells, size)) for is_list, size in kinds]
        return StoredLinear(self.bias.tolist(), rows)


AnyLinear: TypeAlias = Linear | SparseLinear


def nonzero_rows(weights: Array) -> SparseRows:
    """Return the cells of a matrix that are not zero."""
    terms, numbers = np.nonzero(weights)
    offsets = terms.searchsorted(np.arange(len(weights) + 1))
    return SparseRows(weights[terms, numbers], numbers.astype(np.int32), offsets)


# One term's weights. A row that is mostly zeros lists the others by class number.
WeightRow: TypeAlias = list[float] | dict[int, float]


class StoredLinear(msgspec.Struct, tag="linear", omit_defaults=True, forbid_unknown_fields=True):
    """A linear predictor as the model file stores it."""

    bias: list[float]
    weights: list[WeightRow] = []  # since format 2, the file has each on its term's line

    def restored(self, terms: int, classes: int, exclusive: bool) -> Linear | SparseLinear:
        """Return the predictor. Raise ValueError if the stored data is inconsistent."""
        if len(self.bias) != classes or len(self.weights) != terms:
            raise ValueError("its weights do not match its terms and classes")
        values: list[float] = []
        numbers: list[int] = []
        for term, row in enumerate(self.weights):
            if isinstance(row, dict):
                values += row.values()
                numbers += row
            elif len(row) == classes:
                values += row
                numbers += range(classes)
            else:
                raise ValueError(f"the weights of term {term + 1} do not match its classes")
        offsets = np.cumsum([0, *map(len, self.weights)])
        if not (used := set(numbers)) <= set(range(classes)):
            place = numbers.index(min(used - set(range(classes))))
            term = int(offsets.searchsorted(place, "right"))
            raise ValueError(f"the weights of term {term} do not match its classes")
        weights = SparseRows(
            np.fromiter(values, np.float64, len(values)),
            np.fromiter(numbers, np.int32, len(numbers)),
            offsets,
        )
        bias = np.array(self.bias, np.float64)
        if max(np.abs(weights.values).max(initial=0), np.abs(bias).max()) > 1e100:
            raise ValueError("a weight is too large to compute with")
        sparse = SparseLinear(weights, bias, exclusive)
        if _SPARSE_BELOW * terms * classes > len(values):
            return sparse
        return Linear(sparse.term_weights(), bias, exclusive)


def row_by_row(
    explain: Callable[[SparseRows, int], tuple[float, Array, tuple[str, ...]]],
    features: SparseRows,
    class_numbers: Array,
) -> Reasons:
    """Gather the bias, the contributions and the steps that `explain` gives for each text."""
    biases = np.empty(len(class_numbers))
    contributions = np.empty(len(features.columns))
    steps = []
    for row, (start, stop) in enumerate(pairwise(features.offsets.tolist())):
        run = slice(start, stop)
        text = SparseRows(features.values[run], features.columns[run], np.array([0, stop - start]))
        biases[row], contributions[run], own = explain(text, int(class_numbers[row]))
        steps.append(own)
    return Reasons(biases, contributions, steps)


def link(scores: Array, exclusive: bool) -> Array:
    """Turn scores into probabilities, in place."""
    if exclusive:
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores
    np.exp(np.minimum(-scores, 80, out=scores), out=scores)
    scores += 1
    np.reciprocal(scores, out=scores)
    return scores


@kernel
def _add_terms(values: Array, columns: Array, offsets: Array, weights: Array, sums: Array) -> None:
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            term = unsigned(columns[unsigned(at)])
            value = values[unsigned(at)]
            for c in range(weights.shape[1]):
                sums[row, c] += value * weights[term, c]


@kernel
def _add_sparse_terms(
    values: Array,
    columns: Array,
    offsets: Array,
    weights: Array,
    classes: Array,
    starts: Array,
    sums: Array,
) -> None:
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            term = columns[unsigned(at)]
            value = values[unsigned(at)]
            for cell in range(starts[term], starts[term + 1]):
                sums[row, unsigned(classes[unsigned(cell)])] += value * weights[unsigned(cell)]


@kernel
def _look_up(
    terms: Array, weights: Array, classes: Array, starts: Array, wanted: Array, found: Array
) -> None:
    for at in range(len(terms)):
        for cell in range(starts[terms[at]], starts[terms[at] + 1]):
            if classes[cell] == wanted[at]:
                found[at] = weights[cell]
