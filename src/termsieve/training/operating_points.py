"""Operating points: the thresholds that meet a user's targets on held-out rows, and their cost."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import scipy.sparse as sp

from termsieve.counts.folds import assign_folds
from termsieve.model.decisions import DecisionRule
from termsieve.model.model import Model
from termsieve.model.scoring import ConfusionCounts, f1_score, weight_from
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted
from termsieve.training.defaults import FOLDS
from termsieve.training.goals import Goals
from termsieve.training.scope import OUT_OF_SCOPE_SHARE, learn_scope
from termsieve.training.settings import TrainSettings
from termsieve.training.thresholds import (
    best_reachable,
    cut_points,
    label_thresholds,
    sure_rate,
    threshold_below,
)
from termsieve.training.tuning import Tuned
from termsieve.training.validation import OutOfFold

_MOST_ROUNDS = 6  # targets affect each other, so they are met in turn until nothing changes


@dataclass(frozen=True)
class OperatingPoint:
    """A model with its thresholds, and what they do to the held-out rows that chose them."""

    model: Model
    goals: Goals
    held_out: OutOfFold  # with the thresholds, and with the scope if there is one
    before: ConfusionCounts  # on the new texts among them
    after: ConfusionCounts
    out_of_scope_answered: float | None  # as a share of those texts

    def described(self) -> dict[str, Any]:
        """Return the thresholds and their cost as plain data."""
        rule = self.model.contents.rule
        classes = self.model.classes_.tolist()
        precision, recall = self.goals.by_class(classes)

        def both(measure: str, number: int | slice = slice(None)) -> dict[str, float]:
            sides = {"before": self.before, "after": self.after}.items()
            return {side: np.ravel(getattr(c, measure))[number].item() for side, c in sides}

        overall = ["answered", "answered_accuracy"] if rule.abstains else []
        overall += ["accuracy", "macro_f1"]
        if self.model.multilabel:
            overall.append("micro_f1")
        outside = {"texts": len(self.goals.out_of_scope), "answered": self.out_of_scope_answered}
        return {
            "rows": int((~self.held_out.is_repeat).sum()),
            "min_confidence": rule.min_confidence,
            "min_accuracy": self.goals.min_accuracy,
            "thresholds": sum(each is not None for each in rule.thresholds or ()),
            "overall": {measure: both(measure) for measure in overall},
            "classes": [
                {
                    "class": str(classes[number]),
                    "threshold": (rule.thresholds or ())[number],
                    "min_precision": precision.get(number),
                    "min_recall": recall.get(number),
                    "precision": both("precision", number),
                    "recall": both("recall", number),
                }
                for number in sorted(precision | recall)
            ],
            "out_of_scope": outside if self.goals.out_of_scope else None,
        }


def operating_point(model: Model, tuned: Tuned, settings: TrainSettings) -> OperatingPoint | None:
    """Choose the model's thresholds, if it has targets or several labels per row."""
    if settings.goals and tuned.held_out is None:
        why = tuned.why_not_validated
        raise InputError(f"No threshold can be chosen: {why}; label more texts.")
    if tuned.held_out is None or not (settings.goals or model.multilabel):
        return None
    return choose_operating_point(model, tuned.held_out, settings.goals, settings.seed)


def choose_operating_point(
    model: Model, held_out: OutOfFold, goals: Goals, seed: int
) -> OperatingPoint | None:
    """Meet the goals, and tune a multi-label model's thresholds. Return None if nothing changes.

    Raises InputError, with the best that can be reached, if a target cannot be.
    """
    contents = model.contents
    rule = contents.rule
    truth = held_out.truth
    before = held_out.decided(rule).of_kind(repeats=False).matches().counts()
    precision, recall = goals.by_class(truth.classes.tolist())
    outside = by_row = None
    if goals.out_of_scope:
        learned = learn_scope(contents, held_out, goals.out_of_scope, seed)
        contents = replace(contents, scope=learned.scope)
        held_out = held_out.with_probabilities(learned.inside)
        outside = learned.outside
    if truth.multilabel:
        if precision:  # a label that is given for want of any other would escape its threshold
            rule = msgspec.structs.replace(rule, labels="any")
        folds = assign_folds(truth, held_out.dataset.groups[held_out.rows], FOLDS, seed)
        rule, by_row = label_thresholds(rule, truth, held_out.probabilities, folds)
    if not goals and by_row is None:
        return None
    try:
        rule = _meeting(rule, held_out, outside, goals)
    except _UnreachableError as error:
        targets = len(precision | recall) + bool(goals.min_accuracy) + bool(goals.out_of_scope)
        raise InputError(error.sentence(targets > 1)) from None
    if by_row is not None and rule.thresholds:
        asked = sorted(precision | recall)
        by_row[:, asked] = np.array(rule.thresholds)[asked]
    held_out = held_out.decided(rule, by_row)
    answered = None
    if outside is not None:
        answered = float(np.mean(np.diff(rule.decide(outside).given().offsets) > 0))
    decided = Model(replace(contents, rule=rule), model.n_jobs)
    after = held_out.of_kind(repeats=False).matches().counts()
    return OperatingPoint(decided, goals, held_out, before, after, answered)


def _meeting(
    rule: DecisionRule, held_out: OutOfFold, outside: Array | None, goals: Goals
) -> DecisionRule:
    truth = held_out.truth
    classes = truth.classes.tolist()
    precision, recall = goals.by_class(classes)
    members = sp.csc_array(truth.membership)
    passing: dict[int, tuple[Array, Array]] = {}  # rows above a class's threshold, and its claim
    class_weights = rule.class_weights or [1.0] * len(classes)
    abstains = bool(goals.min_accuracy or goals.out_of_scope)
    for _ in range(_MOST_ROUNDS):
        earlier = rule
        limits = list(rule.thresholds or [None] * len(classes))
        for number in sorted(precision | recall):
            own = held_out.probabilities[:, number]
            claims = own * class_weights[number]
            possible = own >= rule.min_confidence
            if rule.labels == "one":  # where another class with a threshold goes first, it is lost
                passing.pop(number, None)
                possible &= claims > _strongest(list(passing.values()), len(own))
            limits[number] = threshold = _class_threshold(
                np.where(possible, own, -1.0),
                members[:, [number]].toarray()[:, 0] > 0,
                held_out,
                precision.get(number),
                recall.get(number),
                repr(classes[number]),
                abstains,
            )
            rule = msgspec.structs.replace(rule, thresholds=tuple(limits))
            rows = np.flatnonzero(own > threshold)
            passing[number] = rows, claims[rows]
        if abstains:
            least = _min_confidence(rule, held_out, outside, goals.min_accuracy)
            rule = msgspec.structs.replace(rule, min_confidence=max(least, rule.min_confidence))
        if rule == earlier:
            return rule
    found = held_out.decided(rule).matches().counts()
    for reached, wanted in (found.precision, precision), (found.recall, recall):
        if any(reached[number] < target for number, target in wanted.items()):
            raise InputError("The targets can be met one by one, but not together; lower some.")
    return rule


def _strongest(claims: list[tuple[Array, Array]], rows: int) -> Array:
    strongest = np.zeros(rows)
    if claims:
        np.maximum.at(strongest, *map(np.concatenate, zip(*claims, strict=True)))
    return strongest


def _class_threshold(
    scores: Array,
    is_member: Array,
    held_out: OutOfFold,
    precision: float | None,
    recall: float | None,
    name: str,
    abstains: bool,
) -> float:
    """Return the threshold with most recall at this precision, or most precision at this recall.

    Given both, it is the one with the best F1 among those that meet them. So it is in a model that
    abstains, where any further mistake would cost answers.
    """
    cuts = cut_points(scores)
    weights = held_out.truth.weights

    def of_given(own: Array) -> tuple[Array, Array]:
        return weight_from(cuts, scores, own * is_member)[0], weight_from(cuts, scores, own)[0]

    def of_members(own: Array) -> tuple[Array, float]:
        return weight_from(cuts, scores, own * is_member)[0], float(own @ is_member)

    found, given = of_given(weights)
    allowed = found > 0
    for measure, target, swept in (
        ("precision", precision, of_given),
        ("recall", recall, of_members),
    ):
        if target is None:
            continue
        sure = sure_rate(swept, held_out)
        if not (allowed & (sure >= target)).any():
            wanted = f"A {measure} of {target} for {name}"
            if measure == "recall" and precision:
                wanted += f" with a precision of {precision}"
            rows = counted(is_member.sum(), "held-out row")
            raise _UnreachableError(wanted, best_reachable(sure[allowed]), f"its {rows}")
        allowed &= sure >= target
    if abstains or (precision and recall):
        worth = f1_score(found, given, weights @ is_member)
    else:
        worth = found if precision else found / given + 1e-12 * found
    worth = np.where(allowed, worth, -1)
    return threshold_below(cuts, int(np.flatnonzero(worth == worth.max())[-1]))


def _min_confidence(
    rule: DecisionRule, held_out: OutOfFold, outside: Array | None, accuracy: float | None
) -> float:
    """Return the least confidence that reaches the accuracy, and best shuts out other texts."""
    rule = msgspec.structs.replace(rule, min_confidence=0.0)
    weights = held_out.truth.weights
    limits = held_out.decided(rule).matches().confidence_limits()
    foreign = np.zeros(0) if outside is None else _surest_labels(rule, outside)
    cuts = cut_points(np.concatenate([*limits, foreign]))
    right = limits.right(cuts, weights)
    allowed = np.ones(len(cuts), bool)
    if accuracy is not None:

        def swept(own: Array) -> tuple[Array, Array]:
            return limits.right(cuts, own), limits.answered(cuts, own)

        sure = sure_rate(swept, held_out)
        if not (allowed := sure >= accuracy).any():
            rows = counted(len(weights), "held-out row")
            wanted = f"An accuracy of {accuracy}"
            raise _UnreachableError(wanted, best_reachable(sure), f"the {rows}")
    if outside is None:
        return 0.0 if allowed[0] else threshold_below(cuts, int(allowed.argmax()))
    # The share of all texts that are rightly answered, or rightly left alone. Its peak is flat and
    # the texts are few, so the middle of all that lies within a standard error of it is taken.
    let_in = weight_from(cuts, foreign, np.full(len(foreign), 1 / len(foreign)))[0]
    worth = right / weights.sum() * (1 - OUT_OF_SCOPE_SHARE) - let_in * OUT_OF_SCOPE_SHARE
    rate = min(let_in[worth.argmax()], 1)
    error = OUT_OF_SCOPE_SHARE * np.sqrt(rate * (1 - rate) / len(foreign))
    near = cuts[worth >= worth.max() - error]
    distance = np.abs(cuts - (near[0] + near[-1]) / 2)
    return threshold_below(cuts, int(np.where(allowed, distance, np.inf).argmin()))


def _surest_labels(rule: DecisionRule, probabilities: Array) -> Array:
    """Return the confidence of each text's surest label, or -1 where it is given none."""
    given = rule.decide(probabilities).given()
    return np.append(given.confidences, -1)[
        np.where(np.diff(given.offsets), given.offsets[:-1], -1)
    ]


class _UnreachableError(Exception):
    """Its arguments are the target, the best that can be reached, and the rows that say so."""

    def sentence(self, has_others: bool) -> str:
        target, best, rows = self.args
        cause = f"{target} cannot be reached"
        advice = "Ask for that" if best else "Drop the target"
        if has_others:
            cause += " beside the other targets"
            advice = "Ask for less"
        return (
            f"{cause}: allowing for chance, the best on {rows} is {best:g}. "
            f"{advice}, or label more texts."
        )
