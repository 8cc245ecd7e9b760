"""The estimate: how well a model is expected to do on new texts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from termsieve.model.scoring import ConfusionCounts, wilson_interval
from termsieve.training.metrics import HeldOutScores
from termsieve.training.validation import OutOfFold


@dataclass(frozen=True)
class Estimate:
    """How well a model is expected to do on new texts, from rows that it did not learn from.

    Attributes
    ----------
    rows : int
        How many rows were scored.
    accuracy, macro_f1, micro_f1 : float
        The scores, from 0 to 1. An unanswered row counts as wrong.
    without_terms : float
        The share of the rows that have none of the model's terms.
    folds : int
        How many folds were run; zero where the rows are your own test rows.
    majority : dict
        The three scores of always answering with the largest class.
    answered : float
        The share of the rows that got an answer.
    confidence : float or None
        The mean confidence, where each text has one label.
    accuracy_interval, macro_f1_interval : tuple of float
        The 95% intervals.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} a{'b' * n}" for n in range(20) for word in ("win", "lunch")]
    >>> estimate = ts.TermClassifier().fit(texts, ["spam", "ham"] * 20).estimate_
    >>> estimate.rows, estimate.accuracy
    (40, 1.0)
    """

    rows: int
    accuracy: float
    macro_f1: float
    micro_f1: float
    without_terms: float
    folds: int
    majority: dict[str, float]
    answered: float
    confidence: float | None
    accuracy_interval: tuple[float, float]
    macro_f1_interval: tuple[float, float]


def headline(counts: ConfusionCounts) -> dict[str, float]:
    """Return the three measures of an estimate."""
    return {"accuracy": counts.accuracy, "macro_f1": counts.macro_f1, "micro_f1": counts.micro_f1}


def estimate_on_test_rows(scores: HeldOutScores, multilabel: bool) -> Estimate:
    """Summarise the scores on rows that the user marked for testing."""
    return _estimate(scores, multilabel, folds=0, bias={}, distinct=1.0)


def estimate_on_folds(
    scores: HeldOutScores, held_out: OutOfFold, bias: Mapping[str, float]
) -> Estimate:
    """Summarise the scores of these held-out rows, less the `bias` of having been chosen."""
    dataset = held_out.dataset
    weights = dataset.targets.weights
    distinct = np.count_nonzero(np.bincount(dataset.duplicates, weights)) / weights.sum()
    multilabel = dataset.targets.multilabel
    return _estimate(scores, multilabel, len(held_out.splits), bias, min(distinct, 1.0))


def _estimate(
    scores: HeldOutScores, multilabel: bool, folds: int, bias: Mapping[str, float], distinct: float
) -> Estimate:
    """`distinct` is the share of the rows that are no duplicates."""
    counts = scores.counts
    found = {
        name: min(max(value - bias.get(name, 0), 0.0), 1.0)
        for name, value in headline(counts).items()
    }
    return Estimate(
        round(counts.rows),
        found["accuracy"],
        found["macro_f1"],
        found["micro_f1"],
        without_terms=counts.rows_without_terms / counts.rows,
        folds=folds,
        majority=headline(scores.majority),
        answered=counts.answered,
        confidence=None if multilabel else counts.confidence / counts.rows,
        accuracy_interval=_interval(found["accuracy"], counts.rows * distinct),
        macro_f1_interval=_interval(found["macro_f1"], counts.macro_f1_rows(multilabel) * distinct),
    )


def _interval(rate: float, rows: float) -> tuple[float, float]:
    low, high = wilson_interval(rate, rows)
    return float(low), float(high)
