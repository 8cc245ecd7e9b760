"""The predictor for association rules, each of which leads from some terms to a class."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

from termsieve.model.linear import Reasons, row_by_row
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.compiled import kernel

Decision: TypeAlias = Literal["first", "vote"]
LONGEST_RULE = 32
_Number: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]
_Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Rule(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """A rule that predicts a class for texts that contain all of its terms."""

    terms: Annotated[tuple[_Number, ...], msgspec.Meta(min_length=1, max_length=LONGEST_RULE)]
    class_number: _Number
    confidence: _Share  # of the training rows with the terms, the share in the class
    support: _Share  # of the class's rows, the share with the terms


@dataclass(frozen=True, eq=False)
class RuleList:
    """A predictor that applies a ranked list of rules.

    A rule gives its class its confidence, and the other classes equal shares of the rest.

    A text gets that from the first rule that fires, or the mean over all that do.
    """

    rules: list[Rule]  # best first
    otherwise: Array  # each class's probability where no rule fires
    decide: Decision
    n_terms: int
    labels: list[Any]

    def scores(self, features: SparseRows) -> Array:
        scores = np.zeros((len(features.offsets) - 1, len(self.labels)))
        texts = features.columns, features.offsets, np.zeros(self.n_terms + 1, bool)
        _apply(*texts, *self._index, self.decide == "first", self.otherwise, scores)
        return scores

    def probabilities(self, features: SparseRows) -> Array:
        return self.scores(features)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        return row_by_row(partial(self._reasons, terms), features, class_numbers)

    def _reasons(
        self, terms: list[str], features: SparseRows, class_number: int
    ) -> tuple[float, Array, tuple[str, ...]]:
        """Split each fired rule's gain over the default answer evenly among its terms."""
        present = set(features.columns.tolist())
        bias = float(self.otherwise[class_number])
        fired = [rule for rule in self.rules if present.issuperset(rule.terms)]
        fired = fired[:1] if self.decide == "first" else fired
        contributions = np.zeros(self.n_terms)
        for rule in fired:
            gain = self._chances(rule)[class_number] - bias
            contributions[list(rule.terms)] += gain / len(rule.terms) / len(fired)
        steps = [self._sentence(rule, terms) for rule in fired] or [self._last("No rule fires, so")]
        return bias, contributions[features.columns], tuple(steps)

    def term_weights(self) -> Array:
        """The highest confidence of a rule that leads from each term to each class."""
        weights = np.zeros((self.n_terms, len(self.labels)))
        for rule in reversed(self.rules):
            weights[list(rule.terms), rule.class_number] = rule.confidence
        return weights

    def sentences(self, terms: list[str]) -> list[str]:
        """Every rule in words, best first, and then the answer where none fires."""
        return [*(self._sentence(rule, terms) for rule in self.rules), self._last("Otherwise")]

    def stored(self) -> "StoredRules":
        return StoredRules(self.decide, self.rules, self.otherwise.tolist())

    def _sentence(self, rule: Rule, names: list[str]) -> str:
        terms = " and ".join(repr(names[term]) for term in rule.terms)
        return (
            f"If a text has {terms}, it is {self.labels[rule.class_number]} "
            f"(confidence {rule.confidence:.0%}, support {rule.support:.1%})."
        )

    def _last(self, opening: str) -> str:
        return f"{opening} it is {self.labels[int(self.otherwise.argmax())]}."

    def _chances(self, rule: Rule) -> Array:
        chances = np.full(len(self.labels), (1 - rule.confidence) / (len(self.labels) - 1))
        chances[rule.class_number] = rule.confidence
        return chances

    @cached_property
    def _index(self) -> tuple[Array, Array, Array, Array, Array]:
        """The rules as arrays, and for each term the rules that end with it."""
        longest = max((len(rule.terms) for rule in self.rules), default=1)
        padded = [rule.terms + rule.terms[-1:] * (longest - len(rule.terms)) for rule in self.rules]
        terms = np.array(padded, np.int64).reshape(len(padded), longest)
        order = np.argsort(terms[:, -1], kind="stable")
        return (
            np.searchsorted(terms[order, -1], np.arange(self.n_terms + 1)),
            order,
            terms,
            np.array([rule.class_number for rule in self.rules], np.int64),
            np.array([rule.confidence for rule in self.rules], np.float64),
        )


class StoredRules(msgspec.Struct, tag="rules", forbid_unknown_fields=True):
    """A rule list as the model file stores it."""

    decide: Decision
    rules: list[Rule]
    otherwise: list[_Share]

    def restored(self, terms: int, labels: list[Any], exclusive: bool) -> RuleList:
        """Return the predictor. Raise ValueError if the stored data is inconsistent."""
        if not exclusive:
            raise ValueError("rules give one label per text, not several")
        if len(self.otherwise) != len(labels) or abs(sum(self.otherwise) - 1) > 1e-6:
            raise ValueError("its answer where no rule fires does not match its classes")
        for place, rule in enumerate(self.rules, 1):
            if max(rule.terms) >= terms or rule.class_number >= len(labels):
                raise ValueError(f"rule {place} names a term or a class that the model lacks")
            if len(set(rule.terms)) < len(rule.terms):
                raise ValueError(f"rule {place} names a term twice")
        return RuleList(self.rules, np.array(self.otherwise, float), self.decide, terms, labels)


@kernel
def _apply(
    columns: Array,
    offsets: Array,
    present: Array,
    starts: Array,
    by_term: Array,
    terms: Array,
    classes: Array,
    confidences: Array,
    only_first: bool,
    otherwise: Array,
    scores: Array,
) -> None:
    fired = np.empty(len(terms), np.int64)
    others = scores.shape[1] - 1
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            present[columns[at]] = True
        count = 0
        for at in range(offsets[row], offsets[row + 1]):
            for place in range(starts[columns[at]], starts[columns[at] + 1]):
                rule = by_term[place]
                fires = True
                for i in range(terms.shape[1]):
                    fires = fires and present[terms[rule, i]]
                if fires and only_first and count:
                    fired[0] = min(fired[0], rule)
                elif fires:
                    fired[count] = rule
                    count += 1
        for at in range(offsets[row], offsets[row + 1]):
            present[columns[at]] = False

        spread = 0.0
        for i in range(count):
            rest = (1 - confidences[fired[i]]) / others
            scores[row, classes[fired[i]]] += confidences[fired[i]] - rest
            spread += rest
        for c in range(others + 1):
            scores[row, c] = max(scores[row, c] + spread, 0.0) / count if count else otherwise[c]
