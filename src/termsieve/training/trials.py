"""Trials: one set of hyperparameters, validated, calibrated and scored.

Trials are compared by expected macro-F1: for each class, one less the Brier score per row of the
class. For calibrated probabilities it follows F1, and it does not jump when a row changes sides.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from termsieve.classifiers.calibration import Calibration, calibrate_by_class, log_odds
from termsieve.counts.targets import Targets
from termsieve.model.linear import AnyLinear
from termsieve.model.scoring import ConfusionCounts, Matches, f1_score
from termsieve.support.arrays import Array
from termsieve.training.fitting import Adjustment, decision_rule, with_class_weights
from termsieve.training.settings import TrainSettings
from termsieve.training.validation import CrossValidation, Hyperparameters, OutOfFold

_EXPONENTS = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Trial:
    """Hyperparameters, with the adjustment that suits them and their held-out scores."""

    hyperparameters: Hyperparameters
    terms: int
    losses: Array  # what each held-out row takes off a perfect score
    matches: Matches
    is_repeat: Array
    held_out: OutOfFold | None  # it is large, so a search keeps only that of its choice

    @property
    def size(self) -> int:
        """The number of terms under which it stands on the curve."""
        return self.hyperparameters.k or self.terms

    def counts(self, rows: Array | slice = slice(None)) -> ConfusionCounts:
        """Count the answers on the new texts among these rows."""
        return self.matches.counts(self._weights(rows) * ~self.is_repeat)

    def macro_f1(self, rows: Array | slice = slice(None)) -> float:
        """Return macro-F1 on the new texts among these rows."""
        return self.matches.macro_f1(self._weights(rows) * ~self.is_repeat)

    def right_repeats(self, rows: Array | slice = slice(None)) -> float:
        """Return the rightly answered repeats among these rows, per row of new texts."""
        weights = self._weights(rows)
        right = weights[self.is_repeat & self.matches.is_right].sum()
        return float(right / max(weights[~self.is_repeat].sum(), 1e-9))

    def _weights(self, rows: Array | slice) -> Array:
        weights = np.zeros(len(self.losses))
        weights[rows] = self.matches.truth.weights[rows]
        return weights

    def gap(self, other: "Trial", rows: Array | slice = slice(None)) -> tuple[float, float]:
        """Return how much lower this scores than another on these rows, and the standard error."""
        gaps = self.losses[rows] - other.losses[rows]
        if len(gaps) == 0:
            return 0.0, 0.0
        total = len(self.losses)
        return total * float(gaps.mean()), math.sqrt(total) * float(gaps.std())


def run_trial(
    validation: CrossValidation, candidate: Hyperparameters, rough: bool = False
) -> Trial:
    """Validate hyperparameters, and choose their calibration and class weights."""
    settings = candidate.settings
    held_out = validation.run(candidate._replace(adjustment=Adjustment()), rough)
    targets = held_out.dataset.targets
    truth = replace(held_out.truth, weights=held_out.truth.weights * _say(held_out))
    is_linear = isinstance(held_out.models[0].contents.predictor, AnyLinear)
    calibration = _calibration(held_out, truth, settings) if is_linear else None
    probabilities = Adjustment(calibration).calibrated(held_out.probabilities, targets.multilabel)
    held_out = held_out.with_probabilities(probabilities)
    exponent = _best_exponent(held_out, settings)
    held_out = held_out.decided(decision_rule(targets, settings, exponent))
    matches = held_out.matches()
    if is_linear:
        losses = _losses(probabilities, truth)
    else:  # such probabilities mean little, so the answers are scored
        answers = np.zeros_like(probabilities)
        answers[matches.rows, matches.given.class_numbers] = 1
        losses = _losses(answers, truth) / 2
    terms = max(len(model.contents.vocabulary) for model in held_out.models)
    chosen = candidate._replace(adjustment=Adjustment(calibration, exponent))
    return Trial(chosen, terms, losses, matches, held_out.is_repeat, held_out)


def _say(held_out: OutOfFold) -> Array:
    """Return factors on the rows' weights, so that one much-repeated new text decides little."""
    factors = np.ones(len(held_out.rows))
    if held_out.is_repeat.any():
        is_new = ~held_out.is_repeat
        factors = held_out.copies() ** -0.5
        factors[is_new] /= np.average(factors[is_new], weights=held_out.truth.weights[is_new])
    return factors


def _calibration(held_out: OutOfFold, truth: Targets, settings: TrainSettings) -> Calibration:
    # Class weights that the user gave are meant to show in the probabilities.
    weighted = with_class_weights(held_out.dataset.targets, settings)
    weights = truth.weights * (weighted.weights / held_out.dataset.targets.weights)[held_out.rows]
    rows, classes = truth.membership.nonzero()
    weights[rows[held_out.probabilities[rows, classes] == 0]] = 0  # a class that its fold lacks
    scores = log_odds(held_out.probabilities, truth.multilabel)
    rates = weighted.class_sizes / weighted.weights.sum()
    return calibrate_by_class(scores, replace(truth, weights=weights), rates)


def _best_exponent(held_out: OutOfFold, settings: TrainSettings) -> float:
    """Return the class weights' exponent with the best macro-F1, if the probabilities are right."""
    targets = held_out.dataset.targets
    if decision_rule(targets, settings, 1.0).class_weights is None:
        return 0.0
    probabilities = held_out.probabilities
    weights = held_out.truth.weights
    actual = np.einsum("i,ic->c", weights, probabilities)
    best_score, best = -1.0, 0.0
    for exponent in _EXPONENTS:
        given = decision_rule(targets, settings, exponent).winners(probabilities)
        chances = probabilities[np.arange(len(given)), given]
        right = np.bincount(given, weights * chances, len(actual))
        score = f1_score(right, np.bincount(given, weights, len(actual)), actual).mean()
        if score <= best_score + 1e-3:
            break
        best_score, best = score, exponent
    return best


def _losses(probabilities: Array, truth: Targets) -> Array:
    """Return what each row adds to the mean, over the classes, of squared error per member."""
    errors = probabilities.astype(np.float32)
    cells = truth.probabilities.tocoo()
    errors[cells.row, cells.col] -= cells.data
    sizes = truth.class_sizes
    # A class with one or two held-out rows must not decide everything.
    worth = 1 / (len(sizes) * np.maximum(sizes, min(10, sizes.mean()) + 1e-9))
    squares = np.einsum("ic,ic,c->i", errors, errors, worth.astype(np.float32))
    return np.asarray(squares * truth.weights)
