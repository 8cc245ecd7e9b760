"""Cross-validation: the one place where models are fitted on folds and answer held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.model.decisions import DecisionRule, Decisions
from termsieve.model.model import Model
from termsieve.model.scoring import Matches
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.memo import Memo
from termsieve.support.parallel import map_with_progress, parallel_map, side_by_side, stage
from termsieve.text.corpus import Corpus
from termsieve.text.inputs import Texts, as_texts
from termsieve.training.candidates import SharedCounts, candidate_key, pool_of
from termsieve.training.data import Dataset
from termsieve.training.fitting import (
    Adjustment,
    Fitted,
    adjusted,
    decision_rule,
    fit_classifier,
    without_idle_terms,
)
from termsieve.training.metrics import HeldOutScores, Origin, majority_matches
from termsieve.training.settings import TrainSettings
from termsieve.training.splits import Split, Splitter
from termsieve.training.trainer import SelectedTerms, Trainer, TrainingData

# Given some rows of the dataset, it returns what a model learns from in their place.
Teacher: TypeAlias = Callable[[Array], TrainingData]
Select: TypeAlias = Callable[[Trainer, int | None], SelectedTerms]


class Hyperparameters(NamedTuple):
    """All that decides which model a set of rows gives."""

    k: int | None
    settings: TrainSettings
    adjustment: Adjustment = Adjustment()
    select: Select = Trainer.select


@dataclass(frozen=True)
class OutOfFold:
    """Answers for rows of a dataset, each from a model that did not learn from that row."""

    dataset: Dataset
    rows: Array  # their numbers in the dataset
    truth: Targets
    classes: Array  # of the columns of the probabilities
    probabilities: Array
    decisions: Decisions
    is_repeat: Array  # whether the row is there as a repeat of a training text
    folds: Array  # for each row, the number of the split and of the model
    splits: Sequence[Split]
    models: Sequence[Model]

    @classmethod
    def joined(cls, parts: Sequence["OutOfFold"], rule: DecisionRule) -> "OutOfFold":
        """Join the answers of folds. A class that a fold never saw gets zero there."""
        dataset = parts[0].dataset
        classes = dataset.targets.classes
        rows = np.concatenate([part.rows for part in parts])
        folds = np.arange(len(parts)).repeat([len(part.rows) for part in parts])
        probabilities = np.zeros((len(rows), len(classes)))
        for part, first in zip(parts, folds.searchsorted(range(len(parts))), strict=True):
            own = probabilities[first : first + len(part.rows)]
            known = np.isin(classes, part.classes)
            own[:, slice(None) if known.all() else known] = part.probabilities
        matched = np.concatenate([part.decisions.matched for part in parts])
        return cls(
            dataset,
            rows,
            dataset.targets.take(rows),
            classes,
            probabilities,
            rule.decide(probabilities, matched),
            np.concatenate([part.is_repeat for part in parts]),
            folds,
            [part.splits[0] for part in parts],
            [part.models[0] for part in parts],
        )

    def of_kind(self, repeats: bool) -> "OutOfFold":
        """Return the answers on the repeats alone, or on the new texts alone."""
        places = np.flatnonzero(self.is_repeat == repeats)
        if len(places) == len(self.rows):
            return self
        return replace(
            self,
            rows=self.rows[places],
            truth=self.truth.take(places),
            probabilities=self.probabilities[places],
            decisions=self.decisions.take(places),
            is_repeat=self.is_repeat[places],
            folds=self.folds[places],
        )

    def copies(self) -> Array:
        """Return for each new text how many rows of the dataset have it, and 1 for a repeat."""
        texts = self.dataset.duplicates
        return np.where(
            self.is_repeat, 1, np.bincount(texts, self.dataset.copies)[texts[self.rows]]
        )

    def with_probabilities(self, probabilities: Array) -> "OutOfFold":
        """Return the same rows with other probabilities, for a rule to decide on."""
        return replace(self, probabilities=probabilities)

    def decided(self, rule: DecisionRule, thresholds: Array | None = None) -> "OutOfFold":
        """Return the answers of another rule. `thresholds` may give each row its own."""
        decisions = rule.decide(self.probabilities, self.decisions.matched, thresholds)
        return replace(self, decisions=decisions)

    def adjusted(self, adjustment: Adjustment, settings: TrainSettings) -> "OutOfFold":
        """Return the answers after calibration and with class weights in the decision."""
        targets = self.dataset.targets
        probabilities = adjustment.calibrated(self.probabilities, targets.multilabel)
        rule = decision_rule(targets, settings, adjustment.class_weight_exponent)
        return self.with_probabilities(probabilities).decided(rule)

    def matches(self) -> Matches:
        """Match the answers to the true labels."""
        return Matches.of(self.truth, self.decisions, self.classes)

    def scores(self) -> HeldOutScores:
        """Return the counts, the majority baseline's, the curves and the worst mistakes."""
        dataset = self.dataset
        positions = dataset.positions

        def origin(at: int) -> Origin:
            row = self.rows[at]
            position = int(positions[row]) if dataset.rows_per_weight is None else None
            model = self.models[self.folds[at]]
            return Origin.of(dataset.texts, dataset.rows[row], position, dataset.groups[row], model)

        baselines = (
            majority_matches(
                self.truth.take(np.flatnonzero(self.folds == number)),
                dataset.targets.take(split.training),
            )
            for number, split in enumerate(self.splits)
        )
        first, *others = (baseline.counts() for baseline in baselines)
        return HeldOutScores.of(self.matches(), self.probabilities, sum(others, first), origin)


class Fold:
    """One split of a dataset, which runs models on its test rows. Threads may share it."""

    def __init__(self, dataset: Dataset, split: Split) -> None:
        self.dataset = dataset
        self.split = split
        self.memo = Memo()

    @property
    def corpus(self) -> Corpus:
        """The texts of the test rows."""
        return self.memo.get("corpus", lambda: self.dataset.corpus.take(self.split.test))

    @property
    def truth(self) -> Targets:
        """The labels of the test rows."""
        return self.memo.get("truth", lambda: self.dataset.targets.take(self.split.test))

    @property
    def shared_rows(self) -> Array:
        """The positions in the input of test rows whose text or group training has too."""
        groups = self.dataset.groups
        is_shared = np.isin(groups[self.split.test], groups[self.split.training])
        return np.asarray(self.dataset.positions[self.split.test[is_shared]])

    def answers(self, model: Model, counts: Matrix | None = None) -> OutOfFold:
        """Run a model on the test rows. `counts` are those of its terms there, if known."""
        contents = model.contents
        corpus = self.corpus
        counts = contents.vocabulary.counts_in(corpus) if counts is None else counts
        features = contents.weighting.apply(SparseRows.of(counts))
        probabilities = contents.probabilities(features, corpus.words, corpus.tokens)
        decisions = contents.rule.decide(probabilities, np.diff(features.offsets))
        rows = self.split.test
        return OutOfFold(
            self.dataset,
            rows,
            self.truth,
            model.classes_,
            probabilities,
            decisions,
            np.arange(len(rows)) >= len(rows) - self.split.repeats,
            np.zeros(len(rows), np.intp),
            [self.split],
            [model],
        )

    def scores(self, model: Model) -> HeldOutScores:
        """Score a model on the test rows."""
        return self.answers(model).scores()

    def has_copies_of(self, texts: Texts) -> Array:
        """Mark the texts that a test row has too."""
        own = set(self.dataset.texts.take(self.dataset.rows[self.split.test]).tolist())
        return np.array([text in own for text in as_texts(texts).tolist()], bool)


class CrossValidation:
    """Fits models of one selection method on each fold of the data, and on all of it.

    It owns all that they share: the counts of the candidates, and each fold's selection. One
    search of a nested method serves all of `sizes`, and any size below them. Among very many
    rows, a method that screens its candidates searches a sample.
    """

    def __init__(
        self,
        data: TrainingData,
        splitter: Splitter,
        sizes: Sequence[int] = (),
        teacher: Teacher | None = None,
        counts: SharedCounts | None = None,
    ) -> None:
        self.data = data
        self.teacher = teacher
        self._splitter = splitter
        self._sizes = sizes
        self._counts = counts or SharedCounts(data.dataset)
        self._memo = Memo()

    @cached_property
    def folds(self) -> list[Fold]:
        """The folds. Raises TooSmallError where no row can be held out."""
        return [Fold(self.data.dataset, split) for split in self._splitter(self.data.dataset)]

    def trainer(self, settings: TrainSettings, k: int | None, fold: Fold | None = None) -> Trainer:
        """Return the trainer that selects k terms from a fold's training rows, or from all rows."""
        dataset = self.data.dataset
        pool = pool_of(settings, k, dataset)
        alike = [size for size in self._sizes if pool_of(settings, size, dataset) == pool]
        largest = k and max([k, *alike])

        def start() -> Trainer:
            data = self._rows_of(fold)
            if self.teacher:
                return Trainer(data, settings, largest)
            if self.is_sampled(settings) and (sample := data.sample):
                return Trainer(sample, settings, largest)
            counts = self._counts.of_rows(fold.split.training, data.dataset) if fold else None
            return Trainer(data, settings, largest, counts or self._counts)

        return self._memo.get((fold, candidate_key(settings), largest), start)

    def select_everywhere(self, settings: TrainSettings, k: int | None) -> None:
        """Start the trainers of all rows and of each fold, side by side."""
        if self.is_sampled(settings):  # that search need not wait until the copies are found
            with stage("Choosing terms"):
                side_by_side(lambda: self.folds, lambda: self.trainer(settings, k))
        map_with_progress(
            "Choosing terms", lambda fold: self.trainer(settings, k, fold), [None, *self.folds]
        )

    def is_sampled(self, settings: TrainSettings) -> bool:
        """Return whether the search for terms uses a sample of the rows."""
        return settings.method.screens and not self.teacher and self.data.sample is not None

    def run(self, candidate: Hyperparameters, rough: bool = False) -> OutOfFold:
        """Fit a model on each fold, and return their answers on the held-out rows.

        A rough run learns only from the rows in which the terms were searched for.
        """
        k, settings, adjustment, select = candidate
        targets = self.data.dataset.targets
        options = settings.classifier.for_validation(settings.classifier_options, targets)
        quick = replace(settings, classifier_options=options)

        def run_fold(fold: Fold) -> OutOfFold:
            trainer = self.trainer(settings, k, fold)
            terms = select(trainer, k)
            factors = None
            if fold.split.is_sample:
                factors = _standing_for(targets.take(fold.split.training), targets)
            data = trainer.data if rough else self._rows_of(fold)
            model = fit_classifier(data, terms, quick, factors).model
            return fold.answers(model, terms.counts_in(fold.corpus))

        rule = decision_rule(targets, settings, adjustment.class_weight_exponent)
        found = OutOfFold.joined(parallel_map(run_fold, self.folds), rule)
        return found.adjusted(adjustment, settings) if adjustment.calibration else found

    def fit(self, candidate: Hyperparameters) -> Fitted:
        """Fit the model of all rows."""
        return self.adjusted(self.fit_unadjusted(candidate), candidate)

    def fit_unadjusted(self, candidate: Hyperparameters) -> Fitted:
        """Do the part of `fit` that needs nothing from held-out rows."""
        k, settings, _, select = candidate
        return fit_classifier(self._rows_of(None), select(self.trainer(settings, k), k), settings)

    def adjusted(self, fitted: Fitted, candidate: Hyperparameters) -> Fitted:
        """Do the rest of `fit`."""
        k, settings, adjustment, _ = candidate
        model = adjusted(fitted.model, adjustment, self.data.dataset.targets, settings)
        fitted = replace(fitted, model=model)
        if settings.k == "auto":
            return without_idle_terms(fitted, self.trainer(settings, k).candidates.forced)
        return fitted

    def _rows_of(self, fold: Fold | None) -> TrainingData:
        dataset = self.data.dataset

        def rows() -> TrainingData:
            if self.teacher:
                return self.teacher(fold.split.training if fold else np.arange(len(dataset)))
            if fold:
                return TrainingData(dataset.take(fold.split.training), self.data.metadata)
            return self.data

        return self._memo.get(fold, rows)


def _standing_for(fold: Targets, whole: Targets) -> Array:
    """Return factors that give each class of a fold its weight in all rows, up to twice its own.

    Otherwise a small class would be weakest in the very fold that tests it.
    """
    if fold.multilabel:
        return np.array([min(whole.weights.sum() / fold.weights.sum(), 2)])
    present = fold.class_sizes > 0
    return np.asarray(np.minimum(whole.class_sizes[present] / fold.class_sizes[present], 2))
