"""A cell of the grid, with its scores on every split."""

import operator
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from termsieve.comparison.grid import EVERY_TERM, MAJORITY, ClassifierConfig, MethodConfig, Size
from termsieve.comparison.measures import COSTS, QUALITIES, stability
from termsieve.comparison.splits import SplitDataset
from termsieve.comparison.statistics import (
    corrected_stability,
    jackknife_factor,
    resampled_factor,
    standard_error,
)
from termsieve.comparison.unit import Learner, Score, training_rows
from termsieve.diagnostics.summary import analyse_errors
from termsieve.model.model import Model
from termsieve.support.arrays import Array
from termsieve.support.parallel import map_with_progress
from termsieve.training.candidates import SharedCounts
from termsieve.training.fitting import adjusted, fit_classifier
from termsieve.training.metrics import HeldOutScores
from termsieve.training.splits import Split
from termsieve.training.trainer import SelectedTerms, Trainer, TrainingData
from termsieve.training.validation import Fold


@dataclass(frozen=True, eq=False)
class GridResult:
    """One method, size and classifier on one corpus: a cell of the grid."""

    design: SplitDataset
    config: MethodConfig | None  # None for the majority class, which has no classifier either
    classifier_config: ClassifierConfig | None
    k: Size
    scores: list[Score]
    name: str  # the method and, where several are compared, the preset

    @property
    def method(self) -> str:
        return self.config.method if self.config else MAJORITY

    @property
    def classifier(self) -> str | None:
        return self.classifier_config.name if self.classifier_config else None

    @property
    def weighting(self) -> str | None:
        """How counts were weighted for the classifier or, with components, before mixing."""
        if self.config and self.config.reduction:
            return self.config.reduction.weighting
        return self.classifier_config.settings.weighting if self.classifier_config else None

    @property
    def is_baseline(self) -> bool:
        return self.method in (EVERY_TERM, MAJORITY)

    @property
    def has_terms(self) -> bool:
        return self.config is not None and self.config.reduction is None

    @property
    def error(self) -> str | None:
        """The first failure, if any. Such a cell has no score: it would not be comparable."""
        return next((score.error for score in self.scores if score.error), None)

    def mean(self, measure: str) -> float | None:
        values = [] if self.error else [score.values[measure] for score in self.scores]
        known = [value for value in values if value is not None]
        return sum(known) / len(known) if known else None

    def samples(self, measure: str) -> Array:
        """Return the per-fold scores, or jackknife scores if there is one split."""
        each = [s.values for s in self.scores] if len(self.scores) > 1 else self.scores[0].jackknife
        return np.array([values[measure] for values in each if values[measure] is not None])

    def variance_factor(self, samples: int, *, corrected: bool = True) -> float:
        splits = self.design.splits
        if len(splits) == 1:
            return jackknife_factor(samples)
        ratio = sum(len(s.test) for s in splits) / sum(len(s.training) for s in splits)
        return resampled_factor(max(samples, 1), ratio if corrected else 0)

    def key(self) -> dict[str, Any]:
        return {
            "corpus": self.design.corpus,
            "split": self.design.description,
            "name": self.name,
            "method": self.method,
            "preset": self.config and self.config.preset,
            "k": self.k,
            "classifier": self.classifier,
        }

    def row(self, measure: str) -> dict[str, Any]:
        samples = np.zeros(0) if self.error else self.samples(measure)
        selections = [] if self.error else [_term_keys(score) for score in self.scores]
        tuned = [_spelled(score.tuned) for score in self.scores]
        candidates = max(score.candidates for score in self.scores)
        return (
            self.key()
            | {name: self.mean(name) for name in QUALITIES}
            | {"standard_error": standard_error(samples, self.variance_factor(len(samples)))}
            | {name: self.mean(name) for name in COSTS}
            | {"stability": stability(selections), "tuned": max(tuned, key=tuned.count) or None}
            | {"error": self.error, "weighting": self.weighting}
            | {"standard_deviation": standard_error(samples, 1) if len(self.scores) > 1 else None}
            | {"corrected_stability": corrected_stability(selections, candidates)}
        )

    def class_rows(self) -> list[dict[str, Any]]:
        """Return each class's mean scores over the splits that have or predict it."""
        by_class = defaultdict(list)
        for score in [] if self.error else self.scores:
            for label, values in score.classes.items():
                by_class[label].append(values)
        rows = []
        for label, splits in sorted(by_class.items()):
            precision, recall, f1, tested = np.mean(splits, axis=0).tolist()
            scores = {"precision": precision, "recall": recall, "f1": f1}
            support = round(tested * len(splits))
            rows.append(self.key() | {"class": label} | scores | {"support": support})
        return rows

    def fold_rows(self) -> list[dict[str, Any]]:
        return [
            self.key()
            | {"fold": number}
            | {name: score.values.get(name) for name in (*QUALITIES, *COSTS)}
            | {"tuned": _spelled(score.tuned) or None, "error": score.error}
            for number, score in enumerate(self.scores, 1)
        ]

    def error_analysis(self, quote_texts: bool) -> dict[str, Any]:
        """Return the terms of a model of all training rows, and the mistakes on held-out rows."""
        assert self.config is not None
        assert self.classifier_config is not None
        classifier = self.classifier_config
        splits = self.design.splits
        dataset = self.design.datasets[self.config.reading]

        def refit(number: int) -> HeldOutScores:  # from the terms it chose, which spares the search
            fold = Fold(dataset, splits[number])
            score = self.scores[number]
            settings = replace(classifier.given(score.tuned), preparation=dataset.preparation)
            data, _ = training_rows(fold)
            terms = SelectedTerms(score.vocabulary(), np.zeros(0))
            terms = terms if score.terms else Trainer(data, settings, None).select(None)
            model = fit_classifier(data, terms, settings).model
            model = adjusted(model, score.adjustment, data.dataset.targets, settings)
            return fold.scores(Model(replace(model.contents, rule=score.rule)))

        held_out = reduce(
            operator.add, map_with_progress("Finding mistakes", refit, _disjoint(splits))
        )
        data = TrainingData(dataset.alone(np.unique(np.concatenate([s.training for s in splits]))))
        tuned = Counter(tuple(score.tuned.items()) for score in self.scores).most_common(1)[0][0]
        settled = ClassifierConfig(classifier.given(dict(tuned)))
        config = replace(self.config, sizes=(self.k,), classifiers=(settled,))
        _, model = Learner(data, SharedCounts(data.dataset), config, "").fit(settled, self.k)
        found = analyse_errors(model, data.dataset, held_out, quote_texts)
        return found | {"model": found["model"] | {"method": self.name}}


def _disjoint(splits: list[Split]) -> list[int]:
    """Return the first splits, as far as they test no row twice."""
    tested: set[int] = set()
    for number, split in enumerate(splits):
        if not tested.isdisjoint(split.test.tolist()):
            return list(range(number))
        tested.update(split.test.tolist())
    return list(range(len(splits)))


def _term_keys(score: Score) -> list[str]:
    terms = score.terms.split("\0")[:-1]
    for column in score.parts:  # a part may be spelled like a word
        terms[column] += "\0"
    return terms


def _spelled(settings: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())
