"""Logistic regression, the default classifier."""

from functools import partial
from typing import Annotated

import msgspec
import numpy as np
import scipy.sparse as sp
from msgspec.structs import replace

from termsieve.classifiers.base import Classifier, rounded
from termsieve.counts.matrices import with_values
from termsieve.counts.targets import Targets
from termsieve.linear.blocks import BLOCK_CLASSES, class_blocks
from termsieve.linear.logistic import Features, LogisticTargets, fit_logistic, unpadded
from termsieve.model.linear import AnyLinear, Linear, SparseLinear
from termsieve.selectors.base import Positive, Task
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.lanes import padded

_DENSE_CLASSES = 40  # with more, only the weights that are not zero are held
_MOST_EPOCHS = 500
_MOST_VISITS = 1_000_000  # of rows; more epochs over very many rows change few answers
_ROUGH_TOLERANCE = 0.15
_ROUGH_EPOCHS = 2  # enough to see which weights matter


class LogisticOptions(msgspec.Struct, frozen=True):
    """Options of logistic regression. `train` chooses the penalty by validation."""

    # Times half the sum of squared weights. Unless chosen, it is 0.15, or 0.03 for multi-label.
    penalty: Positive | None = None
    # With more classes than this, the weights that matter least go until a term has this many
    # on average. None keeps them all.
    weights_per_term: Annotated[int, msgspec.Meta(ge=2)] | None = 8
    # But so many stay for each class: with few terms, each has to speak about many classes.
    weights_per_class: Annotated[int, msgspec.Meta(ge=0)] = 60
    tolerance: Positive = 0.01  # of the residuals; see `fit_logistic`
    # The most passes over the rows. Unless given, from 500 for few rows down to 2 for very many.
    epochs: Annotated[int, msgspec.Meta(ge=2)] | None = None


def _fit(task: Task, options: LogisticOptions) -> AnyLinear:
    targets, largest_value = task.targets, task.matrix.data.max(initial=1)
    if len(targets.classes) <= _DENSE_CLASSES:
        weights, bias = _fitted(task.matrix, targets, options)
        return rounded(
            Linear(weights.astype(np.float64), bias, not targets.multilabel), largest_value
        )
    cells = []
    biases = np.empty(len(targets.classes))
    for block in class_blocks(task.matrix, targets):
        weights, bias = _fitted(block.matrix, block.targets, options)
        terms, classes = np.nonzero(weights)
        cells.append((weights[terms, classes], block.columns[terms], block.classes[classes]))
        if not targets.multilabel:  # a text without terms gets each block at its share of the rows
            bias += np.log(block.targets.weights.sum() / np.exp(bias).sum()) - np.log(
                targets.class_sizes.mean()
            )
        biases[block.classes] = bias
    values, terms, classes = map(np.concatenate, zip(*cells, strict=True))
    matrix = sp.csr_array(
        (values.astype(np.float64), (terms, classes)), (task.matrix.shape[1], len(targets.classes))
    )
    return rounded(
        SparseLinear(SparseRows.of(matrix), biases, not targets.multilabel),
        largest_value,
    )


def _fitted(matrix: Matrix, labels: Targets, options: LogisticOptions) -> tuple[Array, Array]:
    """Return the terms × classes weights and the biases."""
    features, targets = Features.of(matrix), LogisticTargets.of(labels)
    terms, classes = matrix.shape[1], len(targets.rates)
    penalty = options.penalty or (0.15 if targets.exclusive else 0.03)
    fit = partial(fit_logistic, features, targets, penalty=penalty, tolerance=options.tolerance)
    epochs = options.epochs or int(np.clip(_MOST_VISITS // len(labels), 2, _MOST_EPOCHS))
    weights = targets.start(terms)
    free = None
    most = max((options.weights_per_term or classes) * terms, options.weights_per_class * classes)
    if most < terms * classes:
        fit(weights, epochs=min(_ROUGH_EPOCHS, epochs - 1))
        sizes = with_values(matrix, np.square(features.values)).sum(axis=0)
        free = padded(terms + 1, classes)
        free[0] = 1
        free[1:, :classes] = _weights_that_matter(weights[1:, :classes], sizes, most)
        weights *= free
    fit(weights, epochs=epochs, free=free)
    return unpadded(weights, classes)


def _weights_that_matter(weights: Array, sizes: Array, count: int) -> Array:
    """Mark the best weight of each term and of each class, and the best of the rest."""
    worth = np.abs(weights) * np.sqrt(sizes)[:, None]
    worth[np.arange(len(worth)), worth.argmax(axis=1)] = np.inf
    worth[worth.argmax(axis=0), np.arange(worth.shape[1])] = np.inf
    return np.asarray(worth >= np.partition(worth.ravel(), -count)[-count])


def _for_validation(options: LogisticOptions, targets: Targets) -> LogisticOptions:
    """The scores settle long before the weights do, and mild pruning does not move them."""
    is_mild = len(targets.classes) <= 4 * (options.weights_per_term or 0)
    weights_per_term = None if is_mild else options.weights_per_term
    return replace(options, tolerance=_ROUGH_TOLERANCE, weights_per_term=weights_per_term)


def _for_small_file(options: LogisticOptions) -> LogisticOptions:
    """Where room is short, more terms beat more weights. What the user has set stays."""
    usual = LogisticOptions()
    if options.weights_per_term == usual.weights_per_term:
        options = replace(options, weights_per_term=4)
    if options.weights_per_class == usual.weights_per_class:
        options = replace(options, weights_per_class=0)
    return options


LOGISTIC = Classifier(
    "logistic",
    "Logistic regression",
    _fit,
    LogisticOptions,
    "contrast",
    favours_small_classes=True,
    is_quick=True,
    penalties=(0.04, 0.15, 0.6, 2.5, 10.0),
    classes_at_once=BLOCK_CLASSES,
    for_validation=_for_validation,
    for_small_file=_for_small_file,
)
