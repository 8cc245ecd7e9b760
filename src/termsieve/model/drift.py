"""Noticing that new texts are unlike those that a model learned from.

Each limit is a difference that matters, plus what chance alone could give with so many rows.
"""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from termsieve.model.contents import Metadata, ModelData
from termsieve.model.decisions import Decisions
from termsieve.support.arrays import Array

_FEWEST_ROWS = 50
_ODDS_RATIO = 2.0
_SHARE_GAP = 0.02
_RATE_GAP = 0.1
_SCORE_GAP = 0.03


@dataclass(frozen=True)
class Traffic:
    """Sums over a model's answers on some texts. Those of batches add up."""

    rows: int
    without_terms: int
    unanswered: int
    confidence: float
    chosen: Array  # by class
    probabilities: Array

    @classmethod
    def of(cls, decisions: Decisions, probabilities: Array) -> "Traffic":
        """Summarise the decisions on some texts, and their probabilities."""
        return cls(
            len(probabilities),
            int((decisions.matched == 0).sum()),
            int(decisions.unanswered().sum()),
            float(decisions.confidences.sum()),
            np.bincount(decisions.class_numbers, minlength=probabilities.shape[1]),
            probabilities.sum(axis=0),
        )

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def unlike_training(contents: ModelData, seen: Traffic) -> list[str]:
    """Return a sentence for each way in which the answers are far from those in training."""
    about = contents.about
    estimate = contents.about.estimate
    rows = seen.rows
    if rows < _FEWEST_ROWS:
        return []
    # Thresholds move the labels' shares and weak terms move the probabilities', so both must agree.
    is_single = contents.rule.labels == "one"
    expected = seen.probabilities / max(seen.probabilities.sum() if is_single else rows, 1e-100)
    classes = contents.classes.tolist()
    found = _shares("predicted for", about, classes, rows, seen.chosen / rows, expected)
    if estimate is None:
        return found
    gap = _RATE_GAP + 1 / math.sqrt(rows) + 1 / math.sqrt(estimate.rows)
    for what, share, before in (
        ("have none of the model's terms", seen.without_terms / rows, estimate.without_terms),
        ("get no answer", seen.unanswered / rows, 1 - estimate.answered),
    ):
        if before is not None and share > before + gap:
            found.append(f"{share:.0%} of these texts {what}, against {before:.0%} in validation.")
    confidence = seen.confidence / rows
    if is_single and estimate.confidence and confidence < estimate.confidence - gap:
        found.append(
            f"The mean confidence is {confidence:.2f}, against {estimate.confidence:.2f} in "
            "validation; these texts may be unlike the training texts."
        )
    return found


def unlike_estimate(
    contents: ModelData, rows: int, class_rows: Array, accuracy: float, macro_f1: float
) -> list[str]:
    """Return a sentence for each way in which labelled texts and their scores are far off."""
    about = contents.about
    estimate = contents.about.estimate
    if rows < _FEWEST_ROWS:
        return []
    found = _shares("the label of", about, contents.classes.tolist(), rows, class_rows / rows)
    if estimate is None:
        return found
    scores = [("accuracy", accuracy, estimate.accuracy, estimate.accuracy_interval, 1 / rows)]
    if class_rows.all():  # otherwise it is a mean over other classes
        noise = float(np.mean(1 / class_rows)) / len(class_rows)
        scores.append(("macro-F1", macro_f1, estimate.macro_f1, estimate.macro_f1_interval, noise))
    for name, score, expected, interval, noise in scores:
        variance = max(expected * (1 - expected), 0.02)
        lowest = interval[0] if interval else expected - 2 * math.sqrt(variance / estimate.rows)
        if score < lowest - _SCORE_GAP - 2 * math.sqrt(variance * noise):
            found.append(f"The {name} is {score:.3f}, far below the estimate of {expected:.3f}.")
    return found


def _shares(verb: str, about: Metadata, classes: list[Any], rows: int, *shares: Array) -> list[str]:
    """Name the class whose share has moved most, if every measure of it has moved far."""
    if not (about.rows and about.class_rows):
        return []
    before = np.minimum(np.array(about.class_rows) / about.rows, 1)
    gap = _SHARE_GAP + 4 * np.sqrt(before * (1 - before) / rows)
    up = [(s > before + gap) & (s * (1 - before) > _ODDS_RATIO * before * (1 - s)) for s in shares]
    down = [
        (s < before - gap) & (_ODDS_RATIO * s * (1 - before) < before * (1 - s)) for s in shares
    ]
    moved = np.flatnonzero(np.all(up, axis=0) | np.all(down, axis=0))
    if not len(moved):
        return []
    # Of two classes that have moved equally, the smaller one says more.
    c = max(moved, key=lambda c: (round(abs(shares[0][c] - before[c]), 3), -before[c]))
    return [
        f"{classes[c]!r} is {verb} {shares[0][c]:.1%} of these texts, against {before[c]:.1%} in "
        "training; precision and confidence may not hold at this rate."
    ]
