"""The unit of work: one corpus, fold and method, at every size and with every classifier."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from termsieve.comparison.adapters import NEED_COUNTS
from termsieve.comparison.grid import EVERY_TERM, ClassifierConfig, MethodConfig, Size, options_in
from termsieve.comparison.measures import qualities
from termsieve.model.decisions import DecisionRule
from termsieve.model.model import Model
from termsieve.model.scoring import Matches
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError
from termsieve.support.memo import Memo
from termsieve.text.strings import StringArray
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.candidates import SharedCounts
from termsieve.training.fitting import Adjustment
from termsieve.training.metrics import majority_matches
from termsieve.training.operating_points import operating_point
from termsieve.training.settings import TrainSettings
from termsieve.training.splits import Splitter, k_folds, validation_splits
from termsieve.training.trainer import SelectedTerms, Trainer, TrainingData
from termsieve.training.tuning import Tuned, largest_of, tune_on
from termsieve.training.validation import CrossValidation, Fold, Hyperparameters

Values = dict[str, float | None]

_INNER_FOLDS = 3


class Score(msgspec.Struct, omit_defaults=True):
    """The result of one cell on one fold, in a form that a checkpoint can store."""

    values: Values = {}
    jackknife: list[Values] = []  # the qualities without each block of the test rows
    tuned: dict[str, Any] = {}
    adjustment: Adjustment = Adjustment()
    rule: DecisionRule = DecisionRule()
    terms: str = ""  # as `StringArray.joined` gives them; empty where none were chosen
    parts: list[int] = []
    candidates: int = 0  # that the terms were chosen from
    classes: dict[str, tuple[float, float, float, float]] = {}  # precision, recall, F1 and rows
    lead_over_chance: float = 0.0  # in standard errors
    error: str | None = None

    def vocabulary(self) -> Vocabulary:
        """Return the chosen terms."""
        terms = StringArray.parse(self.terms)
        return Vocabulary(terms, np.isin(np.arange(len(terms)), self.parts))


class Learner:
    """Makes one method's models from one set of rows, as `train` does. They share its searches."""

    def __init__(
        self, data: TrainingData, counts: SharedCounts, config: MethodConfig, measure: str
    ) -> None:
        self._data = data
        self._counts = counts
        self._config = config
        self._measure = measure  # what `--tune` goes by
        self._memo = Memo()

    def fit(self, classifier: ClassifierConfig, size: Size) -> tuple[Tuned, Model]:
        """Return what was tuned, and the finished model."""
        if self._config.reduction and classifier.name in NEED_COUNTS:
            raise InputError(
                f"{classifier.name} needs counts, and components are none; try logistic."
            )
        if len(self._data.dataset.targets.classes) < 2:
            raise InputError("A split leaves one class to learn from; add rows of the others.")
        k = self._number(size)
        settings = replace(classifier.given(self._best_options(classifier, k)), k=k)
        settings = replace(settings, preparation=self._data.dataset.preparation)
        validation = self._validation(settings)
        if self._config.reduction:
            candidate = self._candidate(settings, k)
            fitted = validation.fit(candidate)
            return Tuned(fitted, candidate), fitted.model
        tuned = tune_on(validation, settings)
        point = operating_point(tuned.fitted.model, tuned, settings)
        return tuned, point.model if point else tuned.fitted.model

    def offered(self, tuned: Tuned) -> int:
        """Return the number of candidates that a model's terms were chosen from."""
        k, settings, *_ = tuned.hyperparameters
        validation = self._validation(settings)
        return len(validation.trainer(settings, k).candidates.vocabulary)

    def _number(self, size: Size) -> Any:
        """Return the number of terms that a share such as "5%" means here."""
        if size == "auto" or not isinstance(size, str):
            return size

        def offered() -> int:
            return len(self._data.candidates(self._config.settings, None, self._counts).vocabulary)

        return math.ceil(round(self._memo.get("offered", offered) * float(size[:-1]) / 100, 9))

    def _largest(self) -> list[int]:
        sizes = (self._number(size) for size in self._config.sizes)
        settings = [replace(c.settings, k=k) for k in sizes for c in self._config.classifiers]
        return [size for each in settings if (size := largest_of(each, self._data))]

    def _validation(self, settings: TrainSettings, inner: bool = False) -> CrossValidation:
        """Return the folds of `train`, or the `inner` ones, with their selections so far."""
        splitter: Splitter = partial(validation_splits, seed=settings.seed)
        if inner:
            splitter = partial(k_folds, folds=_INNER_FOLDS, seed=settings.seed)
        return self._memo.get(
            (inner, repr(settings.method_options)),
            lambda: CrossValidation(self._data, splitter, self._largest(), counts=self._counts),
        )

    def _candidate(self, settings: TrainSettings, k: int | None) -> Hyperparameters:
        if not self._config.reduction:
            return Hyperparameters(k, settings)
        weighted = replace(settings, weighting="counts")  # components are weighted already
        return Hyperparameters(None, weighted, select=partial(self._components, size=k))

    def _components(self, trainer: Trainer, k: int | None, size: int | None) -> SelectedTerms:
        """Mix all the terms that the method keeps into `size` components."""
        reduction = self._config.reduction
        assert reduction is not None
        mix = partial(reduction.components, trainer.data, trainer.select(k), self._config.settings)
        return self._memo.get(trainer, lambda: mix(max(self._largest()))).first(size)

    def _best_options(self, classifier: ClassifierConfig, k: Any) -> dict[str, Any]:
        """Choose among the options on inner folds, each of which selects its own terms."""
        if len(classifier.choices) < 2:
            return classifier.choices[0] if classifier.choices else {}
        if k == "auto":
            k = self.fit(replace(classifier, choices=()), k)[0].hyperparameters.k

        def score(options: dict[str, Any]) -> float:
            settings = classifier.given(options)
            found = self._validation(settings, inner=True).run(self._candidate(settings, k))
            matches = found.matches()
            by_fold = (found.truth.weights * (found.folds == n) for n in range(len(found.splits)))
            return sum(
                qualities(matches, weights, found.probabilities)[self._measure] or 0
                for weights in by_fold
            )

        return max(classifier.choices, key=score)


def training_rows(fold: Fold) -> tuple[TrainingData, SharedCounts]:
    """Return a fold's training rows as `train` would read them, and their counts."""

    def read() -> tuple[TrainingData, SharedCounts]:
        dataset = fold.dataset.alone(fold.split.training)
        return TrainingData(dataset), SharedCounts(dataset)

    return fold.memo.get("training", read)


@dataclass(frozen=True)
class Unit:
    """One method on one fold. It can be pickled and called anywhere, and has no side effect."""

    fold: Fold
    config: MethodConfig
    measure: str  # what tuning goes by

    def __call__(self) -> list[Score]:
        """Return a score for each classifier and, within that, each size."""
        learner = Learner(*training_rows(self.fold), self.config, self.measure)
        return [
            _attempt(self._score, learner, classifier, size)
            for classifier in self.config.classifiers
            for size in self.config.sizes
        ]

    def _score(self, learner: Learner, classifier: ClassifierConfig, size: Size) -> Score:
        tuned, model = learner.fit(classifier, size)
        terms = tuned.fitted.terms
        answers = self.fold.answers(model, terms.counts_in(self.fold.corpus))
        score = _measured(self.fold, answers.matches(), answers.probabilities)
        score.values |= {
            "terms": len(terms),
            "without_terms": float(np.mean(answers.decisions.matched == 0)),
            "select_seconds": terms.seconds,
            "fit_seconds": tuned.fitted.seconds,
        }
        given = options_in(classifier.settings)
        chosen = options_in(tuned.hyperparameters.settings)
        tried = {name for options in classifier.choices for name in options}
        score.tuned = {n: value for n, value in chosen.items() if value != given[n] or n in tried}
        score.adjustment = tuned.hyperparameters.adjustment
        score.rule = model.contents.rule
        if self.config.settings.method.name != EVERY_TERM and not self.config.reduction:
            score.terms = terms.vocabulary.terms.joined()
            score.parts = np.flatnonzero(terms.vocabulary.is_part).tolist()
            score.candidates = learner.offered(tuned)
        return score


def majority_score(fold: Fold) -> Score:
    """Score the baseline that always answers with the largest class."""
    matches = majority_matches(fold.truth, fold.dataset.targets.take(fold.split.training))
    score = _measured(fold, matches, np.zeros((len(fold.truth), 1)))
    score.values |= {"terms": 0, "without_terms": 1.0, "select_seconds": 0.0, "fit_seconds": 0.0}
    return score


def _measured(fold: Fold, matches: Matches, probabilities: Array) -> Score:
    counts = matches.counts()
    values = qualities(matches, fold.truth.weights, probabilities, counts)
    jackknife = []
    if (blocks := fold.split.blocks) is not None and blocks.any():
        without = (fold.truth.weights * (blocks != block) for block in range(blocks.max() + 1))
        jackknife = [qualities(matches, weights, probabilities) for weights in without]
    table = np.column_stack([counts.precision, counts.recall, counts.f1, counts.actual])
    labels = map(str, counts.classes[counts.in_play].tolist())
    by_class = dict(zip(labels, map(tuple, table[counts.in_play].tolist()), strict=True))
    lead = counts.lead_over_chance(fold.truth.multilabel)
    return Score(values, jackknife, classes=by_class, lead_over_chance=lead)


def _attempt(work: Callable[..., Any], *arguments: Any) -> Any:
    """Return the result, or a failed score: users' code runs here, and must cost no other cell."""
    try:
        return work(*arguments)
    except InputError as error:
        return Score(error=str(error))
    except Exception as error:
        return Score(error=f"{type(error).__name__}: {error}")
