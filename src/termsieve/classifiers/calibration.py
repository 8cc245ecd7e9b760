"""Calibration: scaling and shifting a linear model's scores so that its probabilities hold."""

from dataclasses import replace

import msgspec
import numpy as np

from termsieve.classifiers.base import rounded
from termsieve.counts.targets import Targets
from termsieve.model.linear import AnyLinear, Linear, link
from termsieve.support.arrays import Array

# How firmly few rows are held to the default scale (in its logarithm), and to shifts of zero.
_SCALE_PRIOR, _SHIFT_PRIOR = 4.0, 2.0
_STRETCH_EXPONENTS = (0.1, 0.2)
_MOST_STRETCHED = 32  # classes
_MOST_STEPS = 12
_MOST_CELLS = 1 << 19  # rows × classes; more add time and no precision


class Calibration(msgspec.Struct, frozen=True):
    """New score = scale × score + the class's shift.

    With `stretches`, each class's scale is multiplied by its own, and a score is taken as its
    distance from the mean of the text's scores.
    """

    scale: float
    shifts: tuple[float, ...]
    stretches: tuple[float, ...] | None = None

    def probabilities(self, scores: Array, exclusive: bool) -> Array:
        """Return the calibrated probabilities of rows × classes scores."""
        if self.stretches:
            scores = _centred(scores) * np.array(self.stretches, scores.dtype)
        return link(scores * self.scale + np.array(self.shifts, scores.dtype), exclusive)

    def apply(self, linear: AnyLinear, known: Array | slice, largest_value: float) -> AnyLinear:
        """Calibrate a predictor. `known` marks its classes among the calibration's."""
        if self.stretches:
            stretches = np.array(self.stretches)[known]
            weights = linear.term_weights()
            # The weights of a softmax sum to about zero already, so those that were pruned stay so.
            weights = np.where(weights, _centred(weights), 0) * stretches
            linear = Linear(weights, _centred(linear.bias) * stretches, linear.exclusive)
        bias = linear.bias * self.scale + np.array(self.shifts)[known]
        return rounded(replace(linear, bias=bias), largest_value, self.scale)


def log_odds(probabilities: Array, multilabel: bool) -> Array:
    """Return scores that give these probabilities."""
    scores = np.log(probabilities.astype(np.float32).clip(1e-30))
    if multilabel:
        scores -= np.log((1 - probabilities).clip(1e-15))
    return np.asarray(scores)


def calibrate(
    scores: Array, truth: Targets, rates: Array | None, default: float = 1.0
) -> Calibration:
    """Find the calibration with the least log loss on held-out rows, by Newton's method.

    The scale stretches the scores around those of the classes' `rates`, so that the shifts can
    stay small. That keeps a class with few held-out rows near its rate. Without rates, there
    are no shifts.
    """
    exclusive, base, prior = not truth.multilabel, np.zeros(len(truth.classes)), 1e12
    if rates is not None:
        rates, prior = rates.clip(1e-9, 1 - 1e-9), _SHIFT_PRIOR
        base = np.log(rates if exclusive else rates / (1 - rates))
    if (step := 1 + scores.size // _MOST_CELLS) > 1:
        scores, truth = scores[::step], truth.take(np.arange(0, len(truth), step))
    evidence = np.ascontiguousarray((scores - base).T, np.float32)  # classes × rows sums fastest
    weights, cells = truth.weights / truth.weights.mean(), truth.probabilities.tocoo()
    if exclusive:
        evidence -= evidence.max(axis=0)
    observed = np.bincount(cells.col, cells.data * weights[cells.row], len(base))
    observed_evidence = (cells.data * weights[cells.row] * evidence[cells.col, cells.row]).sum()
    weights = weights.astype(np.float32)
    # Under a softmax, a shift also moves the other classes.
    coupling = len(base) / (len(base) - 1) if exclusive else 1.0
    scale, shifts = default, np.zeros(len(base))
    for _ in range(_MOST_STEPS):
        p = link(
            (evidence * np.float32(scale) + (base + shifts).astype(np.float32)[:, None]).T,
            exclusive,
        ).T
        weighted = p * weights
        variance = weighted * (1 - p)
        centred = evidence - (p * evidence).sum(axis=0) if exclusive else evidence
        moments = (weighted if exclusive else variance) * centred
        slope = (
            np.sum(weighted * evidence, dtype=float)
            - observed_evidence
            + _SCALE_PRIOR * np.log(scale / default) / scale
        )
        curvature = np.sum(moments * centred, dtype=float) + _SCALE_PRIOR / scale**2
        slopes = weighted.sum(axis=1, dtype=float) - observed + prior * shifts
        curvatures = coupling * variance.sum(axis=1, dtype=float) + prior
        both = moments.sum(axis=1, dtype=float)
        rest = max(curvature - (both**2 / curvatures).sum(), curvature / 10)
        change = np.clip(((both * slopes / curvatures).sum() - slope) / rest, -scale / 2, scale)
        moves = np.clip(-(slopes + both * change) / curvatures, -1, 1)
        scale, shifts = scale + float(change), shifts + moves
        if abs(change) < 0.01 * scale and np.abs(moves).max() < 0.02:
            break
    return Calibration(scale, tuple((shifts + (1 - scale) * base).tolist()))


def calibrate_by_class(scores: Array, truth: Targets, rates: Array) -> Calibration:
    """`calibrate`, and stretch the scores of small classes as far as that lowers the log loss.

    A penalty shrinks the weights of a small class most, which one scale cannot undo.
    """
    best = calibrate(scores, truth, rates)
    is_uneven = 2 < len(rates) <= _MOST_STRETCHED and rates.max() > 2 * rates.min()
    # A score of next to nothing is that of a class that its fold lacked, and has no true mean.
    if truth.multilabel or not is_uneven or scores.min() < -60:
        return best

    def loss(calibration: Calibration) -> float:
        logs = np.log(calibration.probabilities(scores, True).clip(1e-9))
        return -float(truth.weights @ truth.probabilities.multiply(logs).sum(axis=1))

    base = _centred(np.log(rates.clip(1e-9)))
    least = loss(best)
    for exponent in _STRETCH_EXPONENTS:
        stretches = np.exp(-exponent * base.clip(-2, 2))
        offsets = base * (1 - stretches)  # so that the scores are stretched around the rates'
        found = calibrate(_centred(scores) * stretches + offsets, truth, rates)
        shifts = tuple((found.shifts + found.scale * offsets).tolist())
        tried = Calibration(found.scale, shifts, tuple(stretches.tolist()))
        if (own := loss(tried)) > least - 0.5 * truth.weights.mean():
            break
        best, least = tried, own
    return best


def _centred(scores: Array) -> Array:
    return np.asarray(scores - scores.mean(axis=-1, keepdims=True))
