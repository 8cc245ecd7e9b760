"""The estimate: how well a model is expected to do on new texts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from termsieve.model.scoring import ConfusionCounts, wilson_interval
from termsieve.support.arrays import Array
from termsieve.training.defaults import FOLDS
from termsieve.training.metrics import HeldOutScores
from termsieve.training.splits import share_of_repeats
from termsieve.training.validation import OutOfFold

_USUAL_GROWTH = FOLDS / (FOLDS - 1) + 0.05  # of a class, from a fold to all rows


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
    repeats : dict or None
        Where texts repeat: the `share` of such rows, and the `accuracy` and `macro_f1` on
        repeats of training texts. All the other figures are for new texts.
    periods : list of dict or None
        Where rows were held out by date: each period's `start`, `end`, `rows`, `accuracy` and
        `macro_f1`. Repeats then count as they came.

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
    repeats: dict[str, float] | None = None
    periods: list[dict[str, Any]] | None = None


def headline(counts: ConfusionCounts) -> dict[str, float]:
    """Return the three measures of an estimate."""
    return {"accuracy": counts.accuracy, "macro_f1": counts.macro_f1, "micro_f1": counts.micro_f1}


def estimate_on_test_rows(scores: HeldOutScores, multilabel: bool) -> Estimate:
    """Summarise the scores on rows that the user marked for testing."""
    return _estimate(scores, multilabel, folds=0, bias={}, distinct=1.0)


def estimate_on_folds(
    scores: HeldOutScores, held_out: OutOfFold, bias: Mapping[str, float]
) -> Estimate:
    """Summarise held-out rows, whose new texts gave `scores`, less the `bias` of the choice."""
    dataset = held_out.dataset
    weights = dataset.targets.weights
    distinct = np.count_nonzero(np.bincount(dataset.duplicates, weights)) / weights.sum()
    if held_out.splits[0].is_later:  # the next period brings the same repeats again
        distinct = 1.0
    multilabel = dataset.targets.multilabel
    found = _estimate(scores, multilabel, len(held_out.splits), bias, min(distinct, 1.0))
    if held_out.is_repeat.any():
        counts = held_out.of_kind(repeats=True).matches().counts()
        repeats = {"accuracy": counts.accuracy, "macro_f1": counts.macro_f1}
        found = replace(found, repeats={"share": share_of_repeats(dataset)} | repeats)
    if held_out.splits[0].is_later:
        return _over_periods(found, held_out)
    return _widened(found, held_out) if held_out.splits[0].is_sample else found


def _over_periods(estimate: Estimate, held_out: OutOfFold) -> Estimate:
    """Add each period's scores. The next period will differ too, so the intervals span them."""
    times = held_out.dataset.times
    assert times is not None
    matches = held_out.matches()
    periods: list[dict[str, Any]] = []
    for number, split in enumerate(held_out.splits):
        counts = matches.counts(held_out.truth.weights * (held_out.folds == number))
        days = times[split.test].astype("datetime64[D]")
        span = {"start": str(days.min()), "end": str(days.max()), "rows": round(counts.rows)}
        periods.append(span | {"accuracy": counts.accuracy, "macro_f1": counts.macro_f1})

    def spanning(measure: str, interval: tuple[float, float]) -> tuple[float, float]:
        scores = np.array([period[measure] for period in periods])
        moved = scores - scores.mean() + getattr(estimate, measure)
        ends = np.append(moved, interval).clip(0, 1)
        return float(ends.min()), float(ends.max())

    return replace(
        estimate,
        accuracy_interval=spanning("accuracy", estimate.accuracy_interval),
        macro_f1_interval=spanning("macro_f1", estimate.macro_f1_interval),
        periods=periods,
    )


def _widened(estimate: Estimate, held_out: OutOfFold) -> Estimate:
    """Raise the intervals' upper ends where the folds lack much of some classes.

    If each further row of a class were one more chance to match a text, the error would be raised
    to the power by which the class grows. Classes gain faster than that, so the power is cubed.
    """
    targets = held_out.dataset.targets
    scored = np.zeros(len(targets.classes))
    kept = np.zeros(len(targets.classes))  # the share of a class that its test rows' folds learned
    for split in held_out.splits:
        new = targets.take(split.test[: len(split.test) - split.repeats]).class_sizes
        scored += new
        kept += new * (1 - new / targets.class_sizes)
    kept = kept[scored > 0] / scored[scored > 0]
    is_unseen = kept < 1e-9
    powers = np.maximum(1 / (_USUAL_GROWTH * kept.clip(0.4)), 1) ** 3

    def raised(interval: tuple[float, float], weights: Array | None) -> tuple[float, float]:
        highs = np.where(is_unseen, 1, 1 - (1 - interval[1]) ** powers)
        gain = np.average(is_unseen, weights=weights) * interval[1]  # their zeros are in the mean
        return interval[0], min(float(np.average(highs, weights=weights) + gain), 1.0)

    if not is_unseen.any() and powers.max() == 1:
        return estimate
    return replace(
        estimate,
        accuracy_interval=raised(estimate.accuracy_interval, scored[scored > 0]),
        macro_f1_interval=raised(estimate.macro_f1_interval, None),
    )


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
