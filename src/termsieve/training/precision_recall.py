"""Precision against recall for each class, from sums that add up over batches."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.model.scoring import weight_from
from termsieve.support.arrays import Array

LEVELS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_WIDEST = 20.0  # log odds; probabilities beyond it are not told apart
_CELLS, _FEWEST_STEPS, _MOST_STEPS = 1 << 19, 128, 1 << 15
_CURVE_POINTS = 80


@dataclass(frozen=True)
class Curves:
    """The weight of each class's members, and of all rows, from each probability upwards."""

    thresholds: Array  # zero, each of `LEVELS`, and narrow, even steps of log odds
    members: Array  # classes × thresholds
    everyone: Array

    @classmethod
    def of(cls, truth: Targets, probabilities: Array) -> "Curves":
        """Sweep probabilities, which have a column for each of the first classes of `truth`."""
        classes = probabilities.shape[1]
        steps = min(max(_CELLS // classes, _FEWEST_STEPS), _MOST_STEPS)
        even = 1 / (1 + np.exp(np.linspace(-_WIDEST, _WIDEST, steps)))
        thresholds = np.unique(np.concatenate([[0], LEVELS, even]))
        rows, numbers = truth.membership[:, :classes].nonzero()
        own = probabilities[rows, numbers]
        weights = truth.weights
        return cls(
            thresholds,
            weight_from(thresholds, own, weights[rows], numbers.astype(np.intp), classes),
            weight_from(
                thresholds, probabilities, weights.repeat(classes), np.arange(classes), classes
            ),
        )

    def __add__(self, other: "Curves") -> "Curves":
        return Curves(self.thresholds, self.members + other.members, self.everyone + other.everyone)

    @property
    def class_sizes(self) -> Array:
        """The weight of each class's members."""
        return self.members[:, 0]

    def of_class(self, number: int) -> dict[str, Any]:
        """Return a class's average precision, and its precision and recall at each of `LEVELS`."""
        if not self.class_sizes[number]:
            return {"average_precision": None, "curve": []}
        precision, recall = self.rates(number)
        average = float(-np.diff(recall, append=0) @ np.nan_to_num(precision))
        places = self.thresholds.searchsorted(LEVELS)
        points = zip(LEVELS, precision[places].tolist(), recall[places].tolist(), strict=True)
        return {
            "average_precision": average,
            "curve": [
                {"threshold": level, "precision": None if np.isnan(p) else p, "recall": r}
                for level, p, r in points
            ],
        }

    def rates(self, number: int) -> tuple[Array, Array]:
        """Return the precision and the recall of giving a class from each threshold upwards."""
        found = self.members[number]
        given = self.everyone[number]
        return found / np.where(given > 0, given, np.nan), found / found[0]

    def most_recall(self, number: int, precision: float) -> float:
        """Return the highest recall of a class among the thresholds that give this precision."""
        precisions, recalls = self.rates(number)
        return float(recalls[precisions >= precision].max(initial=0))

    def outline(self, number: int, least_recall: float) -> list[tuple[float, float]]:
        """Return (recall, precision) pairs at even steps of recall, for drawing."""
        precision, recall = (rates[::-1] for rates in self.rates(number))
        steps = np.linspace(max(least_recall, 1e-9), 1 - 1e-9, _CURVE_POINTS)
        places = np.unique(recall.searchsorted(steps))
        points = list(zip(recall[places].tolist(), precision[places].tolist(), strict=True))
        return [(least_recall, points[0][1]), *points]
