"""The search for a model's size, its penalty and its kind of terms."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termsieve.selectors.registry import is_nested, table_selector
from termsieve.selectors.sieve.method import pool_size
from termsieve.support.parallel import parallel_map
from termsieve.text.prose import is_prose
from termsieve.training.data import Dataset
from termsieve.training.estimate import headline
from termsieve.training.privacy import needy_rows, own_terms
from termsieve.training.settings import TrainSettings
from termsieve.training.size_rule import ALL, Rows, objections
from termsieve.training.trials import Trial, run_trial
from termsieve.training.validation import CrossValidation, Hyperparameters

SIZES = (5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_FIRST_SIZES = (20, 200)
_MIDDLE_SIZE = 2000  # the penalty is chosen here, and slow methods and classifiers stop here
_LARGE_SIZE = 10_000  # only more rows than this, or a tolerance, allow more terms
_MANY_CLASSES = 100  # with more, slow methods go one size further
_DOUBT = 0.5  # standard errors by which a larger penalty may trail the best
_CLEARLY, _LEAST_GAIN = 1.5, 0.002  # standard errors and macro-F1 that character n-grams must gain
_FEWEST_TEXTS = 100  # on which character n-grams are tried
_BLOCKS = 5  # of the held-out rows; a choice made on four is scored on the fifth


class CurvePoint(NamedTuple):
    """The validated score of one size."""

    terms: int
    macro_f1: float


def largest_size(settings: TrainSettings, dataset: Dataset) -> int:
    """Return the most terms that "auto" may keep."""
    method, options = settings.method, settings.method_options
    classes = len(dataset.targets.classes)
    is_quick = is_nested(method, options) and (method.screens or table_selector(method, options))
    if not (is_quick and settings.classifier.is_quick):
        return SIZES[SIZES.index(_MIDDLE_SIZE) + (classes > _MANY_CLASSES)]
    pool = pool_size(None, classes)
    if settings.has_own_tolerance:
        return pool
    enough = max(_LARGE_SIZE, len(dataset), 8 * classes)
    largest = max(size for size in (*SIZES, pool) if size <= enough)
    return min(largest, settings.most_terms or largest)


def search_for(validation: CrossValidation, settings: TrainSettings, largest: int) -> "Search":
    """Return a search among words or, where they are clearly better, character n-grams too."""
    dataset = validation.data.dataset
    words = Search(validation, settings, largest)
    if not (settings.word_parts and settings.limits.ngram_range[0] == 1):
        return words
    distinct = np.sort(np.unique(dataset.duplicates, return_index=True)[1])
    if len(distinct) < _FEWEST_TEXTS or is_prose(dataset.corpus, distinct):
        return words
    with_ngrams = replace(settings, character_ngrams=True)
    validation.select_everywhere(with_ngrams, largest)
    characters = Search(validation, with_ngrams, largest)
    # Finer terms always learn repeats by heart a little better, which is no reason for them.
    first = words.first_trial()
    gain, error = first.gap(characters.first_trial(), ~first.is_repeat)
    return characters if gain - _CLEARLY * error > _LEAST_GAIN else words


class Search:
    """The trials so far, by size and penalty."""

    def __init__(self, validation: CrossValidation, settings: TrainSettings, largest: int) -> None:
        self._validation = validation
        self._settings = settings
        self._largest = largest
        self._trials: dict[tuple[int | None, float | None], Trial] = {}
        self._penalties = settings.classifier.penalties
        if self._penalties and settings.classifier_options.penalty is not None:
            self._penalties = ()
        self._fewest = 0  # terms that the small classes need

    def first_trial(self) -> Trial:
        """Return the best penalty at the size that was asked for, or else at a middle size."""
        if self._settings.k != "auto":
            return self._over_penalties(self._settings.k)
        sizes = self._sizes()
        # A penalty can be judged only where every class has terms of its own.
        enough = max(_MIDDLE_SIZE, 2 * len(self._validation.data.dataset.targets.classes))
        return self._over_penalties(min(size for size in sizes if size >= min(enough, sizes[-1])))

    def best(self) -> Trial:
        """Return the winner. With k "auto", bisection finds the fewest terms that will do."""
        first = self.first_trial()
        if self._settings.k != "auto":
            return first
        self._fewest = self._terms_for_small_classes()
        sizes = self._sizes()
        penalty = self._penalty(first)
        self._run((size, penalty) for size in (sizes[-1], *_FIRST_SIZES) if size in sizes)
        while True:
            k = self._choice().size
            below = max((size for size, _ in self._trials if size and size < k), default=0)
            if not (between := [size for size in sizes if below < size < k]):
                break
            self._run([(between[len(between) // 2], penalty)])
        # More terms bear a smaller penalty, but more rows than a sample's want a larger one.
        has_grown = k > 2 * first.size and not self._validation.is_sampled(self._settings)
        if penalty and has_grown and penalty > self._penalties[0]:
            self._run([(k, self._penalties[self._penalties.index(penalty) - 1])])
        return self._choice()

    def curve(self, bias: float) -> tuple[list[CurvePoint], dict[int, str]]:
        """Return macro-F1, less this bias, at each size tried; and why smaller sizes lost."""
        trials = self._best_of_each_size()
        found = zip(trials, objections(trials, self._settings, self._fewest), strict=True)
        points = [CurvePoint(trial.size, trial.macro_f1() - bias) for trial in trials]
        return points, {trial.size: why for trial, why in found if why}

    def selection_bias(self) -> dict[str, float]:
        """Return how much lower each measure is when every block gets the other blocks' choice."""
        rows = np.concatenate([fold.split.test for fold in self._validation.folds])
        groups = self._validation.data.dataset.groups[rows]
        _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
        blocks = np.argsort(np.argsort(firsts))[numbers] * _BLOCKS // len(firsts)
        first, *others = (
            self._choice(blocks != block).counts(blocks == block) for block in range(_BLOCKS)
        )
        fair = headline(sum(others, first))
        chosen = headline(self._choice().counts())
        return {name: value - fair[name] for name, value in chosen.items()}

    def _terms_for_small_classes(self) -> int:
        """Return the size from which their rows have a term each. Validation cannot see these."""
        dataset = self._validation.data.dataset
        if self._settings.rare_terms or not (is_needy := needy_rows(dataset)).any():
            return 0
        terms = self._validation.trainer(self._settings, self._largest).select(self._largest)
        own = own_terms(terms.counts_in(dataset.corpus), dataset.targets, is_needy).tocsr()
        own.sort_indices()
        return int(own.indices[own.indptr[:-1][np.diff(own.indptr) > 0]].max(initial=-1)) + 1

    def _sizes(self) -> list[int]:
        candidates = self._validation.trainer(self._settings, self._largest).candidates
        top = min(self._largest, max(len(candidates.vocabulary), 1))
        fewest = max(candidates.forced, len(self._validation.data.dataset.targets.classes))
        return [size for size in SIZES if fewest <= size < 0.8 * top] + [top]

    def _over_penalties(self, k: int | None) -> Trial:
        """Try further penalties for this size, as long as the best is at an end of those tried."""
        self._run((k, penalty) for penalty in self._penalties[1:3] or [None])
        while self._penalties:
            place = self._penalties.index(self._penalty(self._best_penalty(k)) or 0)
            neighbours = self._penalties[max(place - 1, 0) : place + 2]
            if not self._run((k, penalty) for penalty in neighbours):
                break
        return self._best_penalty(k)

    def _choice(self, rows: Rows = ALL) -> Trial:
        """Return the smallest trial against which there is no objection."""
        trials = self._best_of_each_size(rows)
        found = zip(trials, objections(trials, self._settings, self._fewest, rows), strict=True)
        return next((trial for trial, why in found if why is None), trials[-1])

    def _best_penalty(self, k: int | None, rows: Rows = ALL) -> Trial:
        """Return the trial with the largest penalty that is not clearly worse than the best."""
        keys = sorted((key for key in self._trials if key[0] == k), key=lambda key: -(key[1] or 0))
        trials = [self._trials[key] for key in keys]
        best = min(trials, key=lambda trial: trial.losses[rows].sum())
        gaps = (trial.gap(best, rows) for trial in trials)
        return next(
            t for t, (loss, error) in zip(trials, gaps, strict=True) if loss <= _DOUBT * error
        )

    def _best_of_each_size(self, rows: Rows = ALL) -> list[Trial]:
        trials = (self._best_penalty(k, rows) for k in {k for k, _ in self._trials})
        return sorted(trials, key=lambda trial: trial.size)

    def _penalty(self, trial: Trial) -> float | None:
        options = trial.hyperparameters.settings.classifier_options
        return options.penalty if self._penalties else None

    def _run(self, wanted: Iterable[tuple[int | None, float | None]]) -> bool:
        """Run those of these trials that are new. Return whether there were any."""
        if not (new := [key for key in wanted if key not in self._trials]):
            return False

        def run(key: tuple[int | None, float | None]) -> Trial:
            k, penalty = key
            settings = self._settings
            if penalty is not None:
                settings = settings.with_classifier_options(penalty=penalty)
            return run_trial(self._validation, Hyperparameters(k, settings), rough=True)

        self._trials.update(zip(new, parallel_map(run, new), strict=True))
        chosen = self._choice()
        for key, trial in self._trials.items():
            self._trials[key] = trial if trial is chosen else replace(trial, held_out=None)
        return True
