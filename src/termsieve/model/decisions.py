"""From probabilities to labels, and holding back those that are not sure enough."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np

from termsieve.support.arrays import Array, joined_offsets
from termsieve.support.errors import InputError

if TYPE_CHECKING:  # predicting needs no SciPy
    pass

THRESHOLDS = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MOST_LISTED = 12

# How many labels a text gets.
LabelRule: TypeAlias = Literal["one", "one-or-more", "any"]
Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Factor: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1e12)]


class Decisions(NamedTuple):
    """The labels chosen for some texts. Those of text i lie from offsets[i] to offsets[i + 1]."""

    class_numbers: Array
    confidences: Array  # each label's own probability, whatever made it win
    offsets: Array
    matched: Array  # how many of the model's terms each text has; with none, the bias decided
    withheld: Array | None = None  # marks the labels that were chosen, but are not sure enough

    @classmethod
    def joined(cls, pieces: Sequence["Decisions"]) -> "Decisions":
        """Concatenate the decisions of one rule on consecutive texts."""
        if len(pieces) == 1:
            return pieces[0]
        numbers, confidences, offsets, matched, withheld = zip(*pieces, strict=True)
        return cls(
            np.concatenate(numbers),
            np.concatenate(confidences),
            joined_offsets(offsets),
            np.concatenate(matched),
            None if withheld[0] is None else np.concatenate(withheld),
        )

    def take(self, texts: Array) -> "Decisions":
        """Return the decisions on these texts."""
        sizes = np.diff(self.offsets)[texts]
        offsets = np.append(0, sizes.cumsum())
        cells = np.arange(offsets[-1]) + (self.offsets[texts] - offsets[:-1]).repeat(sizes)
        withheld = None if self.withheld is None else self.withheld[cells]
        numbers, confidences = self.class_numbers[cells], self.confidences[cells]
        return Decisions(numbers, confidences, offsets, self.matched[texts], withheld)

    def withhold(self, min_confidence: float) -> "Decisions":
        """Also withhold the labels below this confidence."""
        unsure = self.confidences < check_confidence(min_confidence)
        return self._replace(withheld=unsure if self.withheld is None else unsure | self.withheld)

    def given(self) -> "Decisions":
        """Return the decisions without the withheld labels."""
        if self.withheld is None:
            return self
        kept = np.flatnonzero(~self.withheld)
        offsets = kept.searchsorted(self.offsets)
        return Decisions(self.class_numbers[kept], self.confidences[kept], offsets, self.matched)

    def unanswered(self) -> Array:
        """Mark the texts whose labels were all withheld."""
        return np.asarray((np.diff(self.given().offsets) == 0) & (np.diff(self.offsets) > 0))


class DecisionRule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How probabilities become labels. The tuples have one item per class.

    With one label per text, the class with the largest probability × class weight wins. A class
    with a threshold competes only above it, and then goes before all classes without one.
    With several labels, each class above its threshold (or 0.5) is given.
    """

    labels: LabelRule = "one"
    class_weights: tuple[_Factor, ...] | None = None
    thresholds: tuple[Share | None, ...] | None = None
    min_confidence: Share = 0.0  # a chosen label that is less probable is withheld

    @property
    def abstains(self) -> bool:
        """Whether some texts may get no answer."""
        has_no_default = self.labels == "one" and None not in (self.thresholds or [None])
        return self.min_confidence > 0 or has_no_default

    def check(self, classes: int) -> None:
        """Raise ValueError if the rule does not fit a model with this many classes."""
        for name in ("class_weights", "thresholds"):
            if (values := getattr(self, name)) is not None and len(values) != classes:
                raise ValueError(f"it has {classes} classes, but {len(values)} {name}")
        if self.class_weights and self.labels != "one":
            raise ValueError("class_weights need one label per text; use thresholds")

    def decide(
        self, probabilities: Array, matched: Array | None = None, thresholds: Array | None = None
    ) -> Decisions:
        """Choose the labels of texts × classes probabilities, each text's likeliest first.

        To validate a multi-label rule, `thresholds` may give each text its own.
        """
        rows = np.arange(len(probabilities))
        offsets = np.arange(len(probabilities) + 1)
        numbers = self.winners(probabilities)
        withheld = None
        if self.labels != "one":
            given = probabilities > (self._limits(0.5) if thresholds is None else thresholds)
            if self.labels == "one-or-more":
                given[rows, numbers] |= ~given.any(axis=1)
            rows, numbers = np.nonzero(given)
            numbers = numbers[np.lexsort((-probabilities[rows, numbers], rows))]
            offsets = rows.searchsorted(offsets)
        elif self.thresholds and None not in self.thresholds:
            withheld = probabilities[rows, numbers] <= self._limits(0.0)[numbers]
        matched = np.ones(len(probabilities), int) if matched is None else matched
        decisions = Decisions(numbers, probabilities[rows, numbers], offsets, matched, withheld)
        return decisions.withhold(self.min_confidence) if self.min_confidence else decisions

    def winners(self, probabilities: Array) -> Array:
        """Return each text's first choice of class, whether or not it is sure enough."""
        favoured = probabilities * self.class_weights if self.class_weights else probabilities
        if self.thresholds and self.labels == "one":
            limits = self._limits(np.inf)
            ranks = np.where(probabilities > limits, 2, np.isinf(limits)).astype(np.int8)
            favoured = np.where(ranks == ranks.max(axis=1, keepdims=True), favoured, -1)
        return np.asarray(favoured.argmax(axis=1))

    def sentences(self, classes: list[Any]) -> list[str]:
        """Describe the weights, thresholds and least confidence, where the rule has them."""
        found = []
        if self.class_weights:
            listed = _listed(classes, self.class_weights, "×")
            found.append(f"Probabilities are weighted before a class is picked: {listed}.")
        if self.thresholds:
            listed = _listed(classes, self.thresholds, "above ")
            found.append(f"Thresholds on the probability: {listed}.")
        if self.min_confidence:
            found.append(f"No label is given below a confidence of {self.min_confidence:g}.")
        return found

    def reason(self, probabilities: Array, number: int, classes: list[Any]) -> str | None:
        """Say why a text's chosen class is withheld, or is not what its probabilities suggest."""
        limits = self.thresholds or [None] * len(classes)
        own = probabilities[number]
        limit = limits[number]
        top = int(probabilities.argmax())
        if own < self.min_confidence:
            return f"not given: the model needs a confidence of {self.min_confidence:g}"
        if self.labels != "one":
            return f"given above its threshold, {limit:g}" if limit and limit < own <= 0.5 else None
        if limit is not None and own <= limit:
            return f"not given: its threshold is {limit:g}"
        if own == probabilities[top]:
            return None
        likelier = f"{classes[top]} is likelier ({probabilities[top]:.3f}), but"
        if limits[top] is not None and probabilities[top] <= limits[top]:
            return f"{likelier} its threshold is {limits[top]:g}"
        if limit is not None and limits[top] is None:
            return f"{likelier} {classes[number]} is given above {limit:g}"
        assert self.class_weights is not None
        ratio = self.class_weights[number] / self.class_weights[top]
        return f"{likelier} the class weights favour {classes[number]} by {ratio:.3g} times"

    def _limits(self, default: float) -> Array:
        return np.array([default if t is None else t for t in self.thresholds or [None]])


def _listed(classes: list[Any], values: Sequence[float | None], sign: str) -> str:
    items = [f"{c} {sign}{v:g}" for c, v in zip(classes, values, strict=True) if v is not None]
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED:] = [f"and {len(items) - _MOST_LISTED:,} more"]
    return ", ".join(items)


class Coverage(NamedTuple):
    min_confidence: float
    answered: int  # texts
    coverage: float  # their share of all texts
    accuracy: float | None  # among them; None if there are none


def check_confidence(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"The least confidence is {value!r}; give a number from 0 to 1, like 0.8.")
    return float(value)


def likeliest(probabilities: Array, n: Any) -> tuple[Array, Array]:
    """Return each text's n likeliest class numbers, best first, and their probabilities."""
    if isinstance(n, bool) or not isinstance(n, Integral) or int(n) < 1:
        raise InputError(f"The number of top labels is {n!r}; give a whole number from 1.")
    numbers = np.argsort(-probabilities, axis=1, kind="stable")[:, : int(n)]
    return numbers, np.take_along_axis(probabilities, numbers, axis=1)


def by_text(values: Array, offsets: Array) -> list[list[Any]]:
    flat = values.tolist()
    return [flat[start:stop] for start, stop in pairwise(offsets.tolist())]
