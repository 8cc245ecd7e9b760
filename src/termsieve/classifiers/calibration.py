"""Calibration: scaling and shifting a linear model's scores so that its probabilities hold."""

from dataclasses import replace

import msgspec
import numpy as np

from termsieve.classifiers.base import rounded
from termsieve.counts.targets import Targets
from termsieve.model.linear import AnyLinear, link
from termsieve.support.arrays import Array

# How firmly few rows are held to the default scale (in its logarithm), and to shifts of zero.
_SCALE_PRIOR, _SHIFT_PRIOR = 4.0, 2.0
_MOST_STEPS = 12
_MOST_CELLS = 1 << 19  # rows × classes; more add time and no precision


class Calibration(msgspec.Struct, frozen=True):
    """New score = scale × score + the class's shift."""

    scale: float
    shifts: tuple[float, ...]

    def probabilities(self, scores: Array, exclusive: bool) -> Array:
        """Return the calibrated probabilities of rows × classes scores."""
        return link(scores * self.scale + np.array(self.shifts, scores.dtype), exclusive)

    def apply(self, linear: AnyLinear, known: Array | slice, largest_value: float) -> AnyLinear:
        """Calibrate a predictor. `known` marks its classes among the calibration's."""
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
