"""The scorer: answers matched to true labels, and the counts and measures that follow."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from termsieve.counts.spellings import align_labels
from termsieve.counts.targets import Targets
from termsieve.model.decisions import Coverage, Decisions, check_confidence
from termsieve.support.arrays import Array, Matrix, ratio
from termsieve.support.errors import InputError

_CONFIDENCE_STEPS = 2**24


def f1_score(correct: Any, predicted: Any, actual: Any) -> Array:
    """Return F1 from the numbers of correct, predicted and actual labels; zero without any."""
    return ratio(2 * correct, predicted + actual)


def wilson_interval(rate: Any, rows: Any, z: float = 1.959964) -> tuple[Any, Any]:
    """Return Wilson's score interval of a rate, by default at 95%. It holds up near 0 and 1."""
    centre = (rate * rows + z**2 / 2) / (rows + z**2)
    reach = z * np.sqrt(np.maximum(rows * rate * (1 - rate), 0) + z**2 / 4) / (rows + z**2)
    return np.clip(centre - reach, 0, rate), np.clip(centre + reach, rate, 1)


def weight_from(
    thresholds: Array, scores: Array, weights: Array, columns: Any = 0, width: int = 1
) -> Array:
    """Sweep rising thresholds: return width × thresholds, the weight of the scores at or above.

    Each score belongs to one of `width` `columns`, which are swept apart.
    """
    steps = len(thresholds) + 1
    cells = thresholds.searchsorted(scores, "right") + steps * columns
    passed = np.bincount(cells.ravel(), weights.ravel(), steps * width).reshape(width, steps)
    return np.asarray(passed[:, :0:-1].cumsum(axis=1)[:, ::-1])


@dataclass(frozen=True)
class ConfusionCounts:
    """Weighted counts of right and wrong answers. Those of batches or folds add up."""

    classes: Array
    actual: Array  # by class
    predicted: Array
    correct: Array
    confusions: Matrix  # true × predicted class; multi-label, missed × wrongly given
    rows: float
    rows_right: float  # in all their labels
    rows_without_terms: float
    rows_unanswered: float = 0.0  # they are not among the right ones
    confidence: float = 0.0  # summed over the chosen labels

    def __add__(self, other: "ConfusionCounts") -> "ConfusionCounts":
        if self.classes.tolist() != other.classes.tolist():
            classes = list(dict.fromkeys(self.classes.tolist() + other.classes.tolist()))
            return self.among(classes) + other.among(classes)
        sums = (getattr(self, name) + getattr(other, name) for name in _SUMS)
        return ConfusionCounts(self.classes, *sums)

    def among(self, classes: list[object]) -> "ConfusionCounts":
        """Return the same counts under a list of classes that holds all of these."""
        move = _mover(self.classes.tolist(), classes)
        return replace(
            self,
            classes=np.array(classes, object),
            actual=self.actual @ move,
            predicted=self.predicted @ move,
            correct=self.correct @ move,
            confusions=sp.csr_array(move.T @ self.confusions @ move),
        )

    @property
    def accuracy(self) -> float:
        return self.rows_right / self.rows

    @property
    def answered(self) -> float:
        return 1 - self.rows_unanswered / self.rows

    @property
    def answered_accuracy(self) -> float:
        return self.rows_right / ((self.rows - self.rows_unanswered) or 1)

    @property
    def precision(self) -> Array:
        return ratio(self.correct, self.predicted)

    @property
    def recall(self) -> Array:
        return ratio(self.correct, self.actual)

    @property
    def f1(self) -> Array:
        return f1_score(self.correct, self.predicted, self.actual)

    @cached_property
    def in_play(self) -> Array:
        """The classes that averages run over: those that some row has or was given."""
        return np.flatnonzero(self.actual + self.predicted)

    @property
    def macro_f1(self) -> float:
        return _macro_f1(self.correct, self.predicted, self.actual)

    def macro_f1_rows(self, multilabel: bool) -> float:
        """Return the number of rows at which a plain share would be as uncertain as macro-F1 is.

        The variance is the delta method's, from how much one more row of each kind would move it.
        """
        sizes = np.maximum(self.actual + self.predicted, 1e-12) * max(len(self.in_play), 1)
        up = (2 - 2 * self.f1) / sizes
        down = self.f1 / sizes
        variance = (
            self.correct @ up**2 + (self.actual + self.predicted - 2 * self.correct) @ down**2
        )
        if not multilabel:  # one mistake lowers the F1 of two classes
            variance += 2 * down @ (self.confusions @ down)
        # A small class without a mistake has been lucky, so half a mistake is added to each.
        variance += (down**2).sum() / 2
        score = min(max(self.macro_f1, 0.5 / self.rows), 1 - max(down.max() / 2, 0.5 / self.rows))
        return float(min(score * (1 - score) / variance, self.rows)) if variance else self.rows

    @property
    def micro_f1(self) -> float:
        return float(f1_score(self.correct.sum(), self.predicted.sum(), self.actual.sum()))

    def most_confused(self, most: int) -> list[tuple[int, int, float]]:
        """Return the commonest confusions: the true class's number, the given one's, the count."""
        cells = self.confusions.tocoo()
        order = np.lexsort((cells.col, cells.row, self.actual[cells.row], -cells.data))
        order = order[cells.data[order] > 0][:most]
        return list(
            zip(*(a[order].tolist() for a in (cells.row, cells.col, cells.data)), strict=True)
        )

    def lead_over_chance(self, multilabel: bool) -> float:
        """How many standard errors more labels are right than if the answers were shuffled."""
        actual = self.actual / self.rows
        given = self.predicted / self.rows
        chance = float(actual @ given)
        if multilabel:
            variance = (actual * (1 - actual)) @ (given * (1 - given))
        else:  # that of Cohen's kappa (Fleiss, Cohen and Everitt 1969)
            variance = chance + chance**2 - (actual * given) @ (actual + given)
        lead = self.correct.sum() / self.rows - chance
        return float(lead / np.sqrt(variance / self.rows)) if variance > 1e-12 else 0.0


_SUMS = list(ConfusionCounts.__dataclass_fields__)[1:]


class ConfidenceLimits(NamedTuple):
    """How each row fares under a least confidence t."""

    answered_to: Array  # it gets an answer, which may be "no label", if t is at most this
    right_to: Array  # it has all its true labels if t is at most this
    wrong_to: Array  # it has a wrong label if t is at most this; never above `right_to`

    def answered(self, thresholds: Array, weights: Array) -> Array:
        """Return, for each rising threshold, the weight of the rows that get an answer."""
        return np.asarray(weight_from(thresholds, self.answered_to, weights)[0])

    def right(self, thresholds: Array, weights: Array) -> Array:
        """Return, for each rising threshold, the weight of the rows with exactly their labels."""
        complete = weight_from(thresholds, self.right_to, weights)[0]
        return np.asarray(complete - weight_from(thresholds, self.wrong_to, weights)[0])


@dataclass(frozen=True)
class Matches:
    """A model's answers beside the true labels. Every score in the package comes from these."""

    truth: Targets  # its first classes are the model's
    decisions: Decisions
    given: Decisions  # without the withheld labels
    rows: Array  # the row of each given label
    is_hit: Array  # whether each given label is a true one
    missed: Matrix  # rows × classes: the true labels that were not given

    @classmethod
    def of(cls, truth: Targets, decisions: Decisions, classes: Array) -> "Matches":
        """Match decisions, whose numbers stand for `classes`, to labels in any spelling."""
        if len(truth) != len(decisions.matched):
            raise InputError(f"There are {len(decisions.matched)} texts but {len(truth)} labels.")
        truth = _aligned(truth, classes)
        labels = truth.membership
        given = decisions.given()
        rows = np.arange(len(truth)).repeat(np.diff(given.offsets))
        true_rows = np.arange(len(truth)).repeat(np.diff(labels.indptr))
        given_cells = rows * labels.shape[1] + given.class_numbers
        true_cells = true_rows * labels.shape[1] + labels.indices
        _, hits, found = np.intersect1d(given_cells, true_cells, True, return_indices=True)
        is_hit = np.zeros(len(rows), bool)
        is_hit[hits] = True
        missed = labels.copy()
        missed.data[found] = 0
        missed.eliminate_zeros()
        return cls(truth, decisions, given, rows, is_hit, missed)

    @cached_property
    def is_right(self) -> Array:
        """Whether each row got exactly its labels."""
        wrong = np.bincount(self.rows[~self.is_hit], minlength=len(self.truth))
        errors = wrong + np.diff(self.missed.indptr)
        return np.asarray((errors == 0) & ~self.decisions.unanswered())

    def macro_f1(self, weights: Array) -> float:
        """Return `counts(weights).macro_f1`, without the time that the confusions take."""
        return _macro_f1(*self._by_class(weights))

    def _by_class(self, weights: Array) -> tuple[Array, Array, Array]:
        """Return the weight of each class's correct, predicted and actual labels."""
        numbers = self.given.class_numbers
        width = len(self.truth.classes)
        given = weights[self.rows]
        correct = np.bincount(numbers, given * self.is_hit, width)
        return correct, np.bincount(numbers, given, width), weights @ self.truth.membership

    def counts(self, weights: Array | None = None) -> ConfusionCounts:
        """Count right and wrong answers, by the rows' own weights or by these."""
        weights = self.truth.weights if weights is None else weights
        correct, predicted, actual = self._by_class(weights)
        cells = weights[self.rows] * ~self.is_hit, self.given.class_numbers, self.given.offsets
        confusions = sp.csr_array(self.missed.T @ sp.csr_array(cells, shape=self.missed.shape))
        # Rounded so, confidences add up exactly, in whatever order the batches are merged.
        confidences = np.rint(self.decisions.confidences * _CONFIDENCE_STEPS) / _CONFIDENCE_STEPS
        return ConfusionCounts(
            self.truth.classes,
            actual=actual,
            predicted=predicted,
            correct=correct,
            confusions=confusions,
            rows=float(weights.sum()),
            rows_right=float(weights[self.is_right].sum()),
            rows_without_terms=float(weights[self.decisions.matched == 0].sum()),
            rows_unanswered=float(weights[self.decisions.unanswered()].sum()),
            confidence=float(weights.repeat(np.diff(self.decisions.offsets)) @ confidences),
        )

    def confidence_limits(self) -> ConfidenceLimits:
        """Return the least confidences up to which each row is answered, right and wrong."""
        confidences = self.given.confidences
        answered = np.where(np.diff(self.decisions.offsets) == 0, 1.0, -1.0)
        np.maximum.at(answered, self.rows, confidences)
        right = np.where(np.diff(self.missed.indptr) == 0, answered, -1.0)
        np.minimum.at(right, self.rows[self.is_hit], confidences[self.is_hit])
        wrong = np.full(len(answered), -1.0)
        np.maximum.at(wrong, self.rows[~self.is_hit], confidences[~self.is_hit])
        return ConfidenceLimits(answered, right, np.minimum(wrong, right))

    def coverage(self, thresholds: Iterable[float]) -> list[Coverage]:
        """For each least confidence: how many rows get an answer, and how many the right one."""
        asked = [check_confidence(threshold) for threshold in thresholds]
        rising, places = np.unique(asked, return_inverse=True)
        limits = self.confidence_limits()
        ones = np.ones(len(self.truth))
        answered = limits.answered(rising, ones)[places].astype(int).tolist()
        right = limits.right(rising, ones)[places].tolist()
        return [
            Coverage(threshold, rows, rows / max(len(ones), 1), hits / rows if rows else None)
            for threshold, rows, hits in zip(asked, answered, right, strict=True)
        ]


def _aligned(truth: Targets, classes: Array) -> Targets:
    """Respell labels as these classes, and number them so. Unknown labels come after them."""
    known = classes.tolist()
    if truth.classes.tolist() == known:
        return truth
    spelled = align_labels(truth.classes.tolist(), known)
    every = list(dict.fromkeys(known + spelled))
    membership = sp.csr_array((truth.membership @ _mover(spelled, every)).sign())
    membership.sort_indices()
    return Targets(np.array(every, object), membership, truth.weights, truth.multilabel)


def _mover(labels: list[Any], classes: list[Any]) -> Matrix:
    """Return labels × classes, with a 1 where the label is the class."""
    number = {label: place for place, label in enumerate(classes)}
    cells = np.ones(len(labels)), [number[label] for label in labels], np.arange(len(labels) + 1)
    return sp.csr_array(cells, shape=(len(labels), len(classes)))


def _macro_f1(correct: Array, predicted: Array, actual: Array) -> float:
    """Average F1 over the classes that some row has or was given."""
    in_play = np.count_nonzero(actual + predicted)
    return float(f1_score(correct, predicted, actual).sum() / max(in_play, 1))
