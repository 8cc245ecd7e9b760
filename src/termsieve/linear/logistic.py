"""L2-penalised logistic regression on sparse rows, by stochastic dual coordinate ascent.

Each row holds a residual per class, and the weights are the sum of the rows times their
residuals. An epoch corrects each row's residuals in turn by a Newton step. A few epochs do what
takes a batch method dozens of passes. Common terms would make such steps noisy, so each weight
is also tied to its value of the last epoch, the more firmly the commoner its term.
"""

from typing import NamedTuple

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.support.lanes import (
    WIDTH,
    exp,
    highest,
    larger,
    load,
    magnitude,
    padded,
    prefetch,
    smaller,
    spread,
    store,
    total,
)

_TIE = 0.003  # times the sum of a term's squared values
_BIAS_PENALTY = 1e-4  # keeps the bias finite for a class that all rows or none have
_LINE = 16  # numbers in a cache line
_NO_CLASS = -1e4  # the score of the columns that pad the classes to whole lanes


class Features(NamedTuple):
    """Sparse rows whose values are multiplied by a factor per row. A row may have spare room."""

    values: Array  # float32
    columns: Array  # int32
    starts: Array  # int64
    ends: Array
    factors: Array  # float32

    @classmethod
    def of(cls, matrix: Matrix) -> "Features":
        """Take the rows of a CSR matrix as they are."""
        values, columns, offsets = SparseRows.of(matrix)
        ones = np.ones(matrix.shape[0], np.float32)
        return cls(
            np.require(values, np.float32, ["C", "W"]), columns, offsets[:-1], offsets[1:], ones
        )


class LogisticTargets(NamedTuple):
    """The probabilities to aim for. Exclusive classes share a softmax; others get a sigmoid."""

    shares: Array  # float32; with the next two, the sparse rows × classes
    share_classes: Array
    share_offsets: Array
    row_weights: Array  # float32
    rates: Array  # of the classes
    exclusive: bool

    @classmethod
    def of(cls, targets: Targets, shares: Matrix | None = None) -> "LogisticTargets":
        """Aim for the labels, or for `shares` in their place."""
        matrix = targets.probabilities if shares is None else shares
        values, classes, offsets = SparseRows.of(matrix)
        rates = (targets.weights @ matrix + 1e-3) / (targets.weights.sum() + 2e-3)
        weights = targets.weights.astype(np.float32)
        return cls(
            values.astype(np.float32), classes, offsets, weights, rates, not targets.multilabel
        )

    def start(self, terms: int) -> Array:
        """Return a first row with the best biases of a model without terms, and rows of zeros."""
        logs, weights = np.log(self.rates), padded(terms + 1, len(self.rates))
        weights[0] = _NO_CLASS
        weights[0, : len(logs)] = logs - (logs.mean() if self.exclusive else np.log1p(-self.rates))
        return weights


def fit_logistic(
    features: Features,
    targets: LogisticTargets,
    weights: Array,
    penalty: float,
    *,
    epochs: int,
    tolerance: float = 0.0,
    free: Array | None = None,
) -> None:
    """Improve the `weights` of `targets.start` in place. Row 0 has the biases, then come the terms.

    The objective is Σ row weight × cross-entropy + penalty / 2 × Σ weight². The fit ends once an
    epoch finds the residuals off by less than `tolerance` of their size. Where `free` is given,
    only the weights that it marks with 1 may leave zero.
    """
    rows, width = len(targets.row_weights), weights.shape[1]
    scratch = padded(rows, width), padded(len(weights), width), padded(2, width)
    mask = padded(0, width) if free is None else free
    limits = float(penalty), int(epochs), float(tolerance)
    _solve(features, targets, weights, mask, *limits, *scratch)


def unpadded(weights: Array, classes: int) -> tuple[Array, Array]:
    """Return the terms × classes weights and the biases of a fit."""
    return weights[1:, :classes], weights[0, :classes].astype(np.float64)


@kernel
def predict_rows(features: Features, weights: Array, exclusive: bool, probabilities: Array) -> None:
    """Fill a padded rows × classes table with the probabilities."""
    for row in range(len(features.starts)):
        _predict(features, row, weights, exclusive, probabilities, row)


@kernel
def _solve(
    features: Features,
    targets: LogisticTargets,
    weights: Array,
    free: Array,
    penalty: float,
    epochs: int,
    tolerance: float,
    residuals: Array,
    previous: Array,
    work: Array,
) -> None:
    values, columns, starts, ends, factors = features
    rows, width = residuals.shape
    steps, kept = np.zeros(len(weights), np.float32), np.empty(len(weights), np.float32)
    for row in range(rows):
        steps[0] += targets.row_weights[row]
        weight = targets.row_weights[row] * factors[row] * factors[row]
        for at in range(unsigned(starts[row]), unsigned(ends[row])):
            steps[unsigned(columns[at] + 1)] += weight * values[at] * values[at]
    for term in range(len(weights)):
        firmness = _TIE * steps[term]
        steps[term] = 1 / (firmness + (penalty if term else _BIAS_PENALTY))
        kept[term] = firmness * steps[term]
    reaches = np.empty(rows, np.float32)  # how far a row's residual moves its own score
    for row in range(rows):
        reach = np.float32(0)
        for at in range(unsigned(starts[row]), unsigned(ends[row])):
            reach += values[at] * values[at] * steps[unsigned(columns[at] + 1)]
        reach = (reach * factors[row] * factors[row] + steps[0]) * targets.row_weights[row]
        reaches[row] = reach * (1 + targets.exclusive)  # a softmax moves the other classes too
    for epoch in range(epochs):
        # Tie each weight to where it is now, in place of where it was an epoch ago.
        for term in range(len(weights)):
            for c in range(0, width, WIDTH):
                now = load(weights, term, c)
                moved = (
                    now + (now - load(previous, term, c)) * kept[term]
                    if epoch
                    else now * kept[term]
                )
                store(weights, term, c, moved)
                store(previous, term, c, now)
        change = _epoch(
            features, targets, weights, free, steps, reaches, tolerance, epoch, residuals, work
        )
        if change <= tolerance:
            break


@kernel
def _epoch(
    features: Features,
    targets: LogisticTargets,
    weights: Array,
    free: Array,
    steps: Array,
    reaches: Array,
    tolerance: float,
    epoch: int,
    residuals: Array,
    work: Array,
) -> float:
    """Visit every row once. Return how much the residuals were off, relative to their size."""
    values, columns, starts, ends, factors = features
    rows, width = residuals.shape
    stride, row, off, size = _stride(rows, epoch), 0, 0.0, 1e-30
    negligible = tolerance * 1e-3
    for _ in range(rows):
        row += stride - rows * (row + stride >= rows)
        # The rows come in no order that the processor could foresee.
        following = row + stride - rows * (row + stride >= rows)
        for at in range(starts[following], ends[following], _LINE):
            prefetch(values, at)
            prefetch(columns, at)
        for c in range(0, width, _LINE):
            prefetch(residuals[following], c)
        later = following + stride - rows * (following + stride >= rows)
        prefetch(starts, later)
        prefetch(ends, later)
        prefetch(factors, later)
        prefetch(reaches, later)
        prefetch(targets.row_weights, later)
        prefetch(targets.share_offsets, later)
        prefetch(targets.shares, targets.share_offsets[following])
        prefetch(targets.share_classes, targets.share_offsets[following])
        _predict(features, row, weights, targets.exclusive, work, signed(0))
        reach, row_weight = reaches[row], targets.row_weights[row]
        for at in range(targets.share_offsets[row], targets.share_offsets[row + 1]):
            work[1, targets.share_classes[at]] = targets.shares[at]
        errors = sizes = spread(0)
        for c in range(0, width, WIDTH):
            p, residual = load(work, 0, c), load(residuals, row, c)
            wanted = load(work, 1, c) - p
            error = magnitude(wanted - residual)
            store(work, 1, c, spread(0))
            errors, sizes = errors + error, sizes + magnitude(wanted)
            if highest(error) * row_weight <= negligible:
                continue
            change = (wanted - residual) / (1 + smaller(p * (1 - p) + error, 0.25) * reach)
            store(residuals, row, c, residual + change)
            store(weights, 0, c, load(weights, 0, c) + change * (row_weight * steps[0]))
            change *= row_weight * factors[row]
            if len(free):
                for at in range(unsigned(starts[row]), unsigned(ends[row])):
                    term = unsigned(columns[at] + 1)
                    move = change * (values[at] * steps[term]) * load(free, term, c)
                    store(weights, term, c, load(weights, term, c) + move)
            else:
                for at in range(unsigned(starts[row]), unsigned(ends[row])):
                    term = unsigned(columns[at] + 1)
                    store(
                        weights,
                        term,
                        c,
                        load(weights, term, c) + change * (values[at] * steps[term]),
                    )
        off, size = off + total(errors) * row_weight, size + total(sizes) * row_weight
    return off / size


@kernel
def _stride(rows: int, epoch: int) -> int:
    """Return a step that visits every row once, in an order that is new in each epoch."""
    stride = signed(rows * ((0.381966 + 0.2360679 * epoch * epoch) % 0.8 + 0.1))
    while True:
        stride += 1
        a, b = rows, stride
        while b:
            a, b = b, a % b
        if a == 1:
            return stride % rows


@kernel
def _predict(
    features: Features, row: int, weights: Array, exclusive: bool, into: Array, place: int
) -> None:
    values, columns, starts, ends, factors = features
    width, top = weights.shape[1], spread(_NO_CLASS)
    for c in range(0, width, WIDTH):
        scores = spread(0)
        for at in range(unsigned(starts[row]), unsigned(ends[row])):
            scores += load(weights, unsigned(columns[at] + 1), c) * values[at]
        scores = scores * factors[row] + load(weights, 0, c)
        top = larger(top, scores)
        store(into, place, c, scores if exclusive else 1 / (1 + exp(0 - scores)))
    if exclusive:
        largest, sums = highest(top), spread(0)
        for c in range(0, width, WIDTH):
            odds = exp(load(into, place, c) - largest)
            sums += odds
            store(into, place, c, odds)
        share = np.float32(1) / total(sums)
        for c in range(0, width, WIDTH):
            store(into, place, c, load(into, place, c) * share)
