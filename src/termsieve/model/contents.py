"""Everything that a model consists of, and the weighting of its terms' counts."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

from termsieve.model.decisions import DecisionRule, Decisions, Share, by_text
from termsieve.model.linear import Predictor
from termsieve.model.scope import Scope, scope_clues
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.compiled import kernel, unsigned
from termsieve.text.fields import spelled_as_in
from termsieve.text.settings import Preparation
from termsieve.text.strings import StringArray, TokenIds
from termsieve.text.vocabulary import Vocabulary

Damping: TypeAlias = Literal["presence", "none", "log"]
_PRESENCE, _LOG = 0, 2
_CODES = {"presence": _PRESENCE, "none": 1, "log": _LOG}
_LOGS = 1 + np.log(np.arange(1, 65))
_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


@dataclass(frozen=True)
class Weighting:
    """Fitted term weights, which turn counts into feature values.

    value = damped count × scale, then divided by √(pivot + Σ value²) if there is a pivot.
    """

    damping: Damping
    scales: Array  # float64, one per term
    pivot: float | None

    def apply(self, counts: SparseRows) -> SparseRows:
        """Return the feature values for rows of counts."""
        values = counts.values.astype(np.float64)
        pivot = -1.0 if self.pivot is None else float(self.pivot)
        _weigh(values, counts.columns, counts.offsets, _CODES[self.damping], self.scales, pivot)
        return SparseRows(values, counts.columns, counts.offsets)


@kernel
def _weigh(
    values: Array, columns: Array, offsets: Array, damping: int, scales: Array, pivot: float
) -> None:
    for row in range(len(offsets) - 1):
        squares = pivot
        for at in range(offsets[row], offsets[row + 1]):
            value = values[unsigned(at)]
            if damping == _PRESENCE:
                value = 1.0
            elif damping == _LOG and value >= 1:  # a fraction is a weight already
                is_listed = value <= len(_LOGS) and value == int(value)
                value = _LOGS[unsigned(value - 1)] if is_listed else 1 + np.log(value)
            value *= scales[unsigned(columns[unsigned(at)])]
            values[unsigned(at)] = value
            squares += value * value
        if pivot >= 0 and squares > 0:
            shrink = 1 / np.sqrt(squares)
            for at in range(offsets[row], offsets[row + 1]):
                values[unsigned(at)] *= shrink


class StoredRepeats(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a model scores where texts come again as often as they did in training."""

    share: Share  # of the rows, that repeat another
    accuracy: Share
    macro_f1: Share


class StoredEstimate(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a model scored on rows that it did not learn from. Intervals are at 95%."""

    rows: Annotated[int, msgspec.Meta(ge=1, lt=2**53)]
    accuracy: Share
    macro_f1: Share
    accuracy_interval: tuple[Share, Share] | None = None
    macro_f1_interval: tuple[Share, Share] | None = None
    without_terms: Share | None = None  # the share of the rows with none of the model's terms
    answered: Share = 1.0
    confidence: Share | None = None  # its mean, with one label per text
    repeats: StoredRepeats | None = None


class Metadata(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a model came from. None of it changes a prediction."""

    method: str = ""
    classifier: str = ""
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None
    teacher: str | None = None
    rows: _Count = 0  # in training
    class_rows: tuple[_Count, ...] = ()  # of those, the rows of each class
    estimate: StoredEstimate | None = None
    stems: dict[str, str] = {}  # some words and their stems, to notice a changed stemmer
    time_column: str | None = None
    # What the thresholds were chosen to reach. Classes are named as text.
    min_precision: dict[str, Share] = {}
    min_recall: dict[str, Share] = {}
    min_accuracy: Share | None = None
    banned: _Count = 0  # how many entries; the terms themselves may be private
    descriptions: dict[str, str] = {}  # of the classes, as the user gave them


UNKNOWN = Metadata()


@dataclass(frozen=True)
class ModelData:
    """All that a model file holds."""

    preparation: Preparation
    vocabulary: Vocabulary  # best first
    weighting: Weighting
    predictor: Predictor
    classes: Array
    rule: DecisionRule
    about: Metadata
    scope: Scope | None = None

    def __post_init__(self) -> None:
        # Training knows the spelling of every category, and a model may hold only its own terms.
        if self.preparation.fields:
            fields = spelled_as_in(self.vocabulary.terms, self.preparation.fields)
            preparation = msgspec.structs.replace(self.preparation, fields=fields)
            object.__setattr__(self, "preparation", preparation)

    def probabilities(self, features: SparseRows, words: StringArray, tokens: TokenIds) -> Array:
        """Return texts × classes probabilities, from the texts' feature values and their words."""
        of_classes = self.predictor.probabilities(features)
        if self.scope is None:
            return of_classes
        unknown = np.diff(self.vocabulary.matcher.expand(words).offsets) == 0
        clues = scope_clues(of_classes, words, tokens, unknown)
        return np.asarray(of_classes * self.scope.probabilities(features, clues))

    def decide(
        self, features: SparseRows, probabilities: Array, min_confidence: float | None = None
    ) -> Decisions:
        """Choose the labels of scored texts. `min_confidence` replaces the model's own."""
        matched = np.diff(features.offsets)
        if min_confidence is None:
            return self.rule.decide(probabilities, matched)
        rule = msgspec.structs.replace(self.rule, min_confidence=0.0)
        return rule.decide(probabilities, matched).withhold(min_confidence)

    def labels(self, decisions: Decisions) -> Any:
        """Return decisions as `Model.predict` gives them."""
        multilabel = self.rule.labels != "one"
        if decisions.withheld is None:
            labels = self.classes[decisions.class_numbers]
            return by_text(labels, decisions.offsets) if multilabel else labels
        sure = self.labels(decisions.given())
        unanswered = decisions.unanswered()
        if multilabel:
            rows = zip(sure, unanswered.tolist(), strict=True)
            return [None if unsure else row for row, unsure in rows]
        answers = np.full(len(unanswered), None)
        answers[~unanswered] = sure
        return answers
