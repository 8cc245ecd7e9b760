"""Choosing thresholds on held-out scores, with a margin for the chance of the rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from termsieve.counts.targets import Targets
from termsieve.model.decisions import DecisionRule
from termsieve.model.scoring import Matches, f1_score, weight_from, wilson_interval
from termsieve.support.arrays import Array
from termsieve.training.validation import OutOfFold

# Standard errors by which a rate must clear its target: a one-sided bound of about 90%.
_MARGIN = 1.25
_GRID = np.array([3, 5, 7, 10, 13, 16, 20, 25, 30, 35, 40, 45, 50, 55, 60, 70, 80]) / 100
_LOG_ODDS = np.log(_GRID / (1 - _GRID))
_PULL = 0.1  # towards the shared threshold: rows of a label, per squared step in log odds
_LEAST_GAIN = 0.005  # in macro-F1 plus micro-F1


def cut_points(scores: Array) -> Array:
    """Return the distinct scores above zero, rising: each keeps the rows from it upwards."""
    return np.unique(scores[scores > 0])


def threshold_below(cuts: Array, number: int) -> float:
    """Return a short decimal between one of these cut points and the one below it."""
    low = float(cuts[number - 1]) if number else 0.0
    high = float(cuts[number])
    middle = (low + high) / 2
    shortest = (round(middle, digits) for digits in range(2, 17))
    return next((value for value in shortest if low < value < high), middle)


def lower_bound(hits: Array, total: Array | float, squares: Array | float) -> Array:
    """Return Wilson's lower bound on the rate hits / total of weighted rows.

    `squares` is the sum of their squared weights, which gives Kish's effective number of rows.
    """
    rate = np.clip(hits / np.maximum(total, 1e-100), 0, 1)
    rows = np.maximum(total, 1e-100) ** 2 / np.maximum(squares, 1e-100)
    return np.asarray(np.where(np.greater(total, 0), wilson_interval(rate, rows, _MARGIN)[0], 0))


def sure_rate(swept: Callable[[Array], tuple[Any, Any]], held_out: OutOfFold) -> Array:
    """Return, for each threshold, a rate that holds on new texts and on repeats alike.

    `swept` gives, for weights of the rows, those of the hits and of the rows that count. The
    repeats may be few, so beside the bound on all rows they need only reach the rate itself.
    """
    weights = held_out.truth.weights
    is_repeat = held_out.is_repeat
    if not is_repeat.any():
        return lower_bound(*swept(weights), swept(weights**2)[1])
    copies = held_out.copies()  # they share their fate, so they count as one

    def bound(own: Array) -> Array:
        return lower_bound(*swept(own), swept(own**2 * copies)[1])

    new = weights * ~is_repeat
    hits, total = swept(weights * is_repeat)
    on_repeats = np.where(total > 0, hits / np.maximum(total, 1e-100), 1)
    on_new = np.where(swept(new)[1] > 0, bound(new), 1)
    return np.asarray(np.minimum(bound(weights), np.minimum(on_new, on_repeats)))


def best_reachable(bounds: Array) -> float:
    """Return the highest of these rates, rounded down so that it can be asked for."""
    return math.floor(1000 * float(bounds.max(initial=0))) / 1000


def label_thresholds(
    rule: DecisionRule, truth: Targets, probabilities: Array, folds: Array
) -> tuple[DecisionRule, Array | None]:
    """Give each label of a multi-label rule a threshold, where that validates better than 0.5.

    Return the rule and, if it is tuned, rows × classes of thresholds to judge it by. Each row's
    thresholds come from the other `folds`, so that they know nothing of its labels.
    """
    scores = probabilities.copy()
    if rule.labels == "one-or-more":
        scores[np.arange(len(scores)), scores.argmax(axis=1)] = 1
    by_fold = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    counts = np.array([_swept(truth.take(rows), scores[rows]) for rows in by_fold])
    total = counts.sum(axis=0)
    by_row = np.array([_best_of_grid(*(total - own)) for own in counts])[folds]

    def score(thresholds: Array | None) -> float:
        decisions = rule.decide(probabilities, thresholds=thresholds)
        found = Matches.of(truth, decisions, truth.classes).counts()
        return found.macro_f1 + found.micro_f1

    if score(by_row) < score(None) + _LEAST_GAIN:
        return rule, None
    return replace(rule, thresholds=tuple(_best_of_grid(*total).tolist())), by_row


def _swept(truth: Targets, scores: Array) -> list[Array]:
    """Return the right and the given labels, each as classes × (zero and the grid)."""
    classes = scores.shape[1]
    weights = truth.weights[:, None]
    return [
        weight_from(np.append(0, _GRID), scores, cells, np.arange(classes), classes)
        for cells in (truth.membership.toarray() * weights, weights.repeat(classes, axis=1))
    ]


def _best_of_grid(right: Array, given: Array) -> Array:
    """Maximise each label's F1. One with few rows stays near the best threshold for all."""
    sizes = right[:, :1]
    right, given = right[:, 1:], given[:, 1:]
    micro_f1 = f1_score(right.sum(axis=0), given.sum(axis=0), sizes.sum())
    shared = _LOG_ODDS[(micro_f1 - 1e-9 * _LOG_ODDS**2).argmax()]
    worth = f1_score(right, given, sizes) * sizes - _PULL * (_LOG_ODDS - shared) ** 2
    return np.asarray(_GRID[worth.argmax(axis=1)])
