"""Linear classifiers: SVM (by liblinear), naive Bayes and logistic matching pursuit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import msgspec
import numpy as np

from termsieve.classifiers.base import Classifier
from termsieve.classifiers.calibration import Calibration, calibrate
from termsieve.classifiers.rbf import fit_rbf
from termsieve.counts.folds import assign_folds
from termsieve.counts.table import count_table
from termsieve.counts.targets import Targets
from termsieve.model.linear import Linear, Predictor
from termsieve.selectors.base import Count, Positive, Selection, Task
from termsieve.selectors.pursuit.method import BUDGET, PursuitOptions, final_weights, select_up_to
from termsieve.support.arrays import Array, Matrix, SparseRows, significant
from termsieve.support.parallel import parallel_map

_DEFAULT_SCALE = 3.0
_FEWEST_HELD_OUT = 20


class SvmOptions(msgspec.Struct, frozen=True):
    """Options of the SVM. A linear one is fitted for each class against the rest."""

    C: Positive = 1.0
    calibrate: bool = True  # scale the margins on held-out rows, which takes a second fit
    kernel: Literal["linear", "rbf"] = "linear"
    gamma: Positive | None = None  # of the RBF kernel


def _fit_svm(task: Task, options: SvmOptions) -> Predictor:
    if options.kernel == "rbf":
        machine = fit_rbf(task.matrix, task.targets, options.C, options.gamma)
        return replace(machine, scale=round(_calibration(task, options).scale, 3))
    weights = _margins(task.matrix, task.targets, options.C, task.n_jobs)
    linear = Linear(weights[:-1], weights[-1], not task.targets.multilabel)
    return _calibration(task, options).apply(linear, slice(None), task.matrix.data.max(initial=1))


def _margins(matrix: Matrix, targets: Targets, cost: float, n_jobs: int | None) -> Array:
    """Fit the SVMs; return terms × classes weights, followed by a row of biases."""
    from sklearn.svm import LinearSVC

    members = targets.membership.tocsc()

    def against_the_rest(number: int) -> Array:
        inside = members[:, [number]].toarray().ravel() > 0
        if inside.all() or not inside.any():
            return np.append(np.zeros(matrix.shape[1]), 1 if inside.any() else -1)
        # The primal solver draws no random numbers, of which liblinear's threads share one source.
        machine = LinearSVC(C=cost, dual=False).fit(matrix, inside, targets.weights)
        return np.append(machine.coef_, machine.intercept_)

    if len(targets.classes) == 2 and not targets.multilabel:
        return np.outer(against_the_rest(1), [-0.5, 0.5])
    return np.column_stack(parallel_map(against_the_rest, range(len(targets.classes)), n_jobs))


def _calibration(task: Task, options: SvmOptions) -> Calibration:
    """Return the scale at which the margins give the best probabilities on held-out rows."""
    targets = task.targets
    default = Calibration(_DEFAULT_SCALE, (0.0,) * len(targets.classes))
    if not options.calibrate:
        return default
    folds = assign_folds(targets, task.groups, 4, task.seed)
    test, train = np.flatnonzero(folds == 0), np.flatnonzero(folds > 0)
    if min(len(test), len(train)) < _FEWEST_HELD_OUT:
        return default
    seen, labels = task.matrix[train], targets.take(train)
    if options.kernel == "linear":
        weights = _margins(seen, labels, options.C, task.n_jobs)
        margins = task.matrix[test] @ weights[:-1] + weights[-1]
    elif labels.class_sizes.all():
        machine = fit_rbf(seen, labels, options.C, options.gamma)
        margins = machine.scores(SparseRows.of(task.matrix[test]))
    else:
        return default
    # The margins are only stretched, so that the answers stay those of the machine.
    found = calibrate(margins, targets.take(test), None, _DEFAULT_SCALE)
    return Calibration(found.scale, default.shifts)


SVM = Classifier(
    "svm",
    "Support vector machine",
    _fit_svm,
    SvmOptions,
    "contrast",
    favours_small_classes=True,
    holds_rows_out=True,
)


class BayesOptions(msgspec.Struct, frozen=True):
    """Options of naive Bayes."""

    alpha: Positive = 1.0  # added to every count


def _multinomial(counts: Array, sizes: Array, alpha: float) -> tuple[Array, Array]:
    smoothed = counts + alpha
    return np.log(smoothed / smoothed.sum(axis=0)), np.log(sizes)


def _bernoulli(counts: Array, sizes: Array, alpha: float) -> tuple[Array, Array]:
    rates = (counts + alpha) / (sizes + 2 * alpha)
    absent = np.log1p(-rates)
    return np.log(rates) - absent, np.log(sizes) + absent.sum(axis=0)


def _fit_bayes(
    log_odds: Callable[[Array, Array, float], tuple[Array, Array]],
    task: Task,
    options: BayesOptions,
) -> Linear:
    table = count_table(task.matrix, task.targets, task.n_jobs)
    sums = table.documents if log_odds is _bernoulli else table.occurrences
    counts = sums.rows[: len(table.classes)].toarray().T
    weights, bias = log_odds(counts, table.class_sizes, options.alpha)
    if table.multilabel:  # each label against the rest
        rest = np.maximum(table.n - table.class_sizes, 1e-9)
        less = log_odds(np.maximum(sums.total[:, None] - counts, 0), rest, options.alpha)
    else:  # a softmax ignores what all classes share
        less = weights.mean(axis=1, keepdims=True), bias.mean()
    weights = np.ascontiguousarray(significant(weights - less[0], 6))
    return Linear(weights, np.round(bias - less[1], 6), not table.multilabel)


MULTINOMIAL = Classifier(
    "nb",
    "Multinomial naive Bayes",
    partial(_fit_bayes, _multinomial),
    BayesOptions,
    "counts",
    is_quick=True,
)
BERNOULLI = Classifier(
    "bernoulli-nb",
    "Bernoulli naive Bayes",
    partial(_fit_bayes, _bernoulli),
    BayesOptions,
    "presence",
    is_quick=True,
)


class OmpOptions(PursuitOptions, frozen=True):
    """Options of the matching pursuit classifier."""

    k: Count = BUDGET  # the most terms that get a weight


def fit_pursuit(task: Task, options: OmpOptions) -> tuple[Linear, Selection]:
    """Select terms by matching pursuit, and fit logistic regression on them."""
    selection = select_up_to(task, options.k, options, options.tunes_size)
    return _refitted(task, selection.columns, selection.details["penalty"]), selection


def _fit_omp(task: Task, options: OmpOptions) -> Linear:
    terms = task.matrix.shape[1]
    if options.tune == "nothing" and terms <= options.k:  # a pursuit would take them all
        return _refitted(task, np.arange(terms), options.penalty)
    return fit_pursuit(task, options)[0]


def _refitted(task: Task, columns: Array, penalty: float) -> Linear:
    fitted = final_weights(task.matrix[:, columns], task.targets, penalty)
    weights = np.zeros((task.matrix.shape[1], fitted.shape[1]))
    weights[columns] = significant(fitted[:-1], 4)
    return Linear(weights, np.round(fitted[-1], 4) + 0.0, not task.targets.multilabel)


OMP = Classifier(
    "omp",
    "Logistic orthogonal matching pursuit",
    _fit_omp,
    OmpOptions,
    "counts",
    holds_rows_out=True,
)
