"""The settings of a training run, checked before any work starts, and their cost in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import msgspec

from termsieve.classifiers.base import Classifier
from termsieve.classifiers.registry import find_classifier
from termsieve.counts.targets import Targets
from termsieve.linear.schemes import SCHEMES
from termsieve.model.model import Model, as_model
from termsieve.selectors.base import Method
from termsieve.selectors.registry import find_method, method_options, sets_size
from termsieve.selectors.sieve.method import pool_size
from termsieve.support.errors import InputError, check_name
from termsieve.support.memory import MemoryBudget, MemoryCost, parse_bytes
from termsieve.support.parallel import thread_count
from termsieve.text.counting import TermLimits
from termsieve.text.preparing import prepare
from termsieve.text.settings import Preparation
from termsieve.training import defaults
from termsieve.training.goals import Goals, make_goals

ClassWeight: TypeAlias = Literal["auto", "balanced"] | Mapping[Any, float] | None


@dataclass(frozen=True)
class TrainSettings:
    """All that decides which model a set of rows gives. Made by `make_settings`."""

    preparation: Preparation
    limits: TermLimits
    word_parts: bool
    rare_terms: bool  # whether a term may be chosen that very few texts have; see privacy.py
    method: Method[Any]
    method_options: Any
    k: int | Literal["auto"] | None  # None leaves the size to the method
    tolerance: float
    has_own_tolerance: bool  # without one, validation finds the loss that nobody would notice
    max_bytes: int | None
    weighting: str
    classifier: Classifier[Any]
    classifier_options: Any
    class_weight: ClassWeight
    seed: int
    ban: tuple[str, ...]
    force: tuple[str, ...]
    goals: Goals
    prefer: Model | None  # an earlier model, whose terms are kept where they do well enough
    teacher: Any  # a name, a folder or an encoder; the package `teaching` acts on it
    describe: Mapping[Any, str]  # classes, for the teacher; the text of a name alone is empty
    finds_identifiers: bool  # whether the texts decide if joined words are split
    character_ngrams: bool = False  # as word parts; validation chooses this
    most_terms: int | None = None  # for k "auto" without a tolerance; a teacher sets this

    def with_classifier_options(self, **options: Any) -> "TrainSettings":
        """Return the settings with some options of the classifier changed."""
        changed = msgspec.structs.replace(self.classifier_options, **options)
        return replace(self, classifier_options=changed)

    def starting_preparation(self) -> Preparation:
        """Return how to read the rows. A preferred model's fields keep their bins."""
        fields = self.prefer.contents.preparation.fields if self.prefer else self.preparation.fields
        return msgspec.structs.replace(self.preparation, fields=fields)

    def described(self) -> dict[str, Any]:
        """Return the settings as plain data, for the record in a report."""
        text: dict[str, Any] = msgspec.to_builtins(self.preparation)  # where it is not the default
        if "stop_words" in text:
            text["stop_words"] = len(text["stop_words"])
        text |= {"ngram_range": list(self.limits.ngram_range), "word_parts": self.word_parts}
        if self.character_ngrams:
            text["character_ngrams"] = True
        if "fields" in text:  # their spellings may be private
            text["fields"] = [field.name for field in self.preparation.fields]
        method = msgspec.structs.asdict(self.method_options) | {"k": [self.k]} | text
        classifier = msgspec.structs.asdict(self.classifier_options) | {"weighting": self.weighting}
        weights = self.class_weight
        return {
            "seed": self.seed,
            "class_weight": str(weights) if isinstance(weights, Mapping) else weights,
            "tolerance": self.tolerance,
            "min_df": self.limits.min_df,
            "max_df": self.limits.max_df,
            **{
                name: list(terms)
                for name, terms in (("ban", self.ban), ("force", self.force))
                if terms
            },
            "prefer": self.prefer and f"a model of {len(self.prefer.terms_):,} terms",
            **self.goals.described(),
            "methods": {self.method.name: method},
            "classifiers": {self.classifier.name: classifier},
        }


def make_settings(
    *,
    k: int | str = defaults.K,
    method: Any = defaults.METHOD,
    classifier: str = defaults.CLASSIFIER,
    weighting: str | None = None,
    class_weight: Any = defaults.CLASS_WEIGHT,
    tolerance: float | None = None,
    max_size: int | str | None = None,
    whole_words: bool = False,
    ngram_range: tuple[int, int] | None = None,
    min_df: float | None = None,
    max_df: float = 1.0,
    options: Mapping[str, Any] | None = None,
    classifier_options: Mapping[str, Any] | None = None,
    ban: Iterable[str] | None = None,
    force: Iterable[str] | None = None,
    prefer: Any = None,
    teacher: Any = None,
    describe: Mapping[Any, str | None] | Iterable[Any] | None = None,
    min_precision: Mapping[Any, float] | float | None = None,
    min_recall: Mapping[Any, float] | float | None = None,
    min_accuracy: float | None = None,
    out_of_scope: Iterable[str] | None = None,
    seed: int = defaults.SEED,
    **preparation: Any,
) -> TrainSettings:
    """Check `TermClassifier`'s arguments and fill in the rest. `preparation` is for `prepare`."""
    selector = find_method(method)
    fitter = find_classifier(classifier)
    selector_options = method_options(selector, options)
    word_parts = selector.word_parts and not whole_words
    if word_parts and preparation.get("symbols") is None and preparation.get("preset") is None:
        preparation["symbols"] = True
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < 1):
        raise InputError(f"The tolerance is {tolerance!r}; give macro-F1 from 0 to 1, as in 0.005.")
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise InputError(f"The seed is {seed!r}; give a whole number from 0 to 2³² − 1.")
    size = _size(k)
    earlier = None if prefer is None else as_model(prefer)
    if earlier and word_parts and preparation.get("split_identifiers") is None:
        preparation["split_identifiers"] = earlier.contents.preparation.split_identifiers
    return TrainSettings(
        preparation=prepare(**preparation),
        limits=TermLimits(
            ngram_range or (1, 1 + word_parts), 1 if min_df is None else min_df, max_df
        ),
        word_parts=word_parts,
        rare_terms=min_df == 1 or not selector.screens,
        method=selector,
        method_options=selector_options,
        k=None if size == "auto" and sets_size(selector, selector_options) else size,
        tolerance=defaults.TOLERANCE if tolerance is None else float(tolerance),
        has_own_tolerance=tolerance is not None,
        max_bytes=None if max_size is None else parse_bytes(max_size),
        weighting=_weighting(weighting, fitter),
        classifier=fitter,
        classifier_options=method_options(fitter, classifier_options),
        class_weight=_class_weight(class_weight),
        seed=int(seed),
        ban=_entries("ban", ban),
        force=_entries("force", force),
        prefer=earlier,
        teacher=teacher,
        describe=_descriptions(describe, teacher, earlier),
        finds_identifiers=word_parts and preparation.get("split_identifiers") is None,
        goals=make_goals(min_precision, min_recall, min_accuracy, out_of_scope),
    )


def _size(k: object) -> int | Literal["auto"]:
    if isinstance(k, str) and k.lower() == "auto":
        return "auto"
    if isinstance(k, str) and k.isdecimal():
        k = int(k)
    if isinstance(k, bool) or not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k is {k!r}; give a whole number of terms from 1, or 'auto'.")
    return int(k)


def _entries(name: str, given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    entries = (
        tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    )
    if not all(isinstance(entry, str) for entry in entries):
        raise InputError(f"{name} takes a list of strings, not {given!r}.")
    return entries


def _descriptions(given: Any, teacher: Any, earlier: Model | None) -> dict[Any, str]:
    if given is None:
        return dict(earlier.contents.about.descriptions) if earlier and teacher is not None else {}
    if teacher is None:
        raise InputError("Descriptions of classes need a teacher; name one, such as english.")
    is_names = isinstance(given, Iterable) and not isinstance(given, Mapping | str)
    texts = dict.fromkeys(given) if is_names else given
    if not (isinstance(texts, Mapping) and all(isinstance(t, str | None) for t in texts.values())):
        raise InputError(f"describe takes a dict of labels and texts, or labels, not {given!r}.")
    if any(not str(label).strip() for label in texts):
        raise InputError("A description has no label; write it as billing=invoices and payments.")
    return {label: (text or "").strip() for label, text in texts.items()}


def _weighting(name: str | None, classifier: Classifier[Any]) -> str:
    name = check_name("weighting", classifier.weighting if name is None else name, SCHEMES)
    if classifier.weighting == "presence" != name:
        raise InputError(f"{classifier.name} looks only at presence; leave out the weighting.")
    return name


def _class_weight(choice: Any) -> ClassWeight:
    if isinstance(choice, Mapping):
        if not all(isinstance(w, Real) and 0 < float(w) < float("inf") for w in choice.values()):
            raise InputError("Every class weight must be a number above zero.")
        return choice
    if choice is None or check_name("class weight", choice, ["auto", "balanced", "none"]) == "none":
        return None
    return "auto" if choice == "auto" else "balanced"


def check_class_weights(targets: Targets, settings: TrainSettings) -> None:
    """Refuse class weights that do not fit these labels."""
    if targets.multilabel and settings.class_weight not in (None, "auto"):
        raise InputError("Class weights need one label per row; give sample weights instead.")
    if isinstance(settings.class_weight, Mapping):
        # A fold may lack a class, so a key is a slip only if some class is left without one.
        unweighted = [c for c in targets.classes.tolist() if c not in settings.class_weight]
        unknown = [c for c in settings.class_weight if c not in set(targets.classes.tolist())]
        if unweighted and unknown:
            check_name("class", str(unknown[0]), list(map(str, unweighted)))
            raise InputError(f"The class weights name {unknown[0]!r}, in another type than y has.")


def training_cost(settings: TrainSettings, classes: int) -> MemoryCost:
    """Return the cost of training in one thread. The factors lie above measured peaks."""
    phrases = settings.limits.ngram_range[1] - 1
    dense = min(classes, settings.classifier.classes_at_once or classes)
    terms = settings.k if isinstance(settings.k, int) else pool_size(None, classes)
    each_byte = 44 + 12 * phrases if settings.word_parts else 12 + 14 * phrases
    return MemoryCost(each_byte, 500 + 24 * dense, 60 * terms * max(dense, 8))


def threads_that_fit(budget: MemoryBudget, cost: MemoryCost, rows: int, size: int) -> int:
    """Return how many folds may be trained at once."""
    return min(budget.copies_held(cost, rows, size), thread_count())
