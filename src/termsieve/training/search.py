"""The search for a model's size and penalty, and the rule that chooses among its trials."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termsieve.selectors.registry import is_nested, table_selector
from termsieve.selectors.sieve.method import pool_size
from termsieve.support.arrays import Array
from termsieve.support.parallel import parallel_map
from termsieve.training.estimate import headline
from termsieve.training.settings import TrainSettings
from termsieve.training.trials import Trial, run_trial
from termsieve.training.validation import CrossValidation, Hyperparameters

SIZES = (5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_FIRST_SIZES = (20, 200)
_MIDDLE_SIZE = 2000  # the penalty is chosen here, and slow methods and classifiers stop here
_MANY_CLASSES = 100  # with more, they go one size further
# In standard errors: how surely a smaller size must be within the tolerance, and how far a larger
# penalty may trail the best.
_CAUTION, _DOUBT = 1.0, 0.5
_LEAST_LEAD = 0.2
_LARGE_SIZE = 10_000  # doubling a large model costs megabytes, so here the tolerance is doubled
_BLOCKS = 5  # of the held-out rows; a choice made on four is scored on the fifth
_ALL = slice(None)


class CurvePoint(NamedTuple):
    """The validated score of one size."""

    terms: int
    macro_f1: float


def largest_size(settings: TrainSettings, classes: int) -> int:
    """Return the most terms that "auto" may keep."""
    method, options = settings.method, settings.method_options
    is_quick = is_nested(method, options) and (method.screens or table_selector(method, options))
    if is_quick and settings.classifier.is_quick:
        return pool_size(None, classes)
    return SIZES[SIZES.index(_MIDDLE_SIZE) + (classes > _MANY_CLASSES)]


class Search:
    """The trials so far, by size and penalty."""

    def __init__(self, validation: CrossValidation, settings: TrainSettings) -> None:
        self._validation = validation
        self._settings = settings
        self._trials: dict[tuple[int | None, float | None], Trial] = {}
        self._penalties = settings.classifier.penalties
        if self._penalties and settings.classifier_options.penalty is not None:
            self._penalties = ()

    def over_penalties(self, k: int | None) -> Trial:
        """Try further penalties for this size, as long as the best is at an end of those tried."""
        self._run((k, penalty) for penalty in self._penalties[1:3] or [None])
        while self._penalties:
            place = self._penalties.index(self._penalty(self._best_penalty(k)) or 0)
            neighbours = self._penalties[max(place - 1, 0) : place + 2]
            if not self._run((k, penalty) for penalty in neighbours):
                break
        return self._best_penalty(k)

    def over_sizes(self, largest: int) -> Trial:
        """Find the fewest terms that are nearly as good as the best size, by bisection."""
        candidates = self._validation.trainer(self._settings, largest).candidates
        top = min(largest, max(len(candidates.vocabulary), 1))
        classes = len(self._validation.data.dataset.targets.classes)
        fewest = max(candidates.forced, classes)
        sizes = [size for size in SIZES if fewest <= size < 0.8 * top] + [top]
        # A penalty can be judged only where every class has terms of its own.
        enough = max(_MIDDLE_SIZE, 2 * classes)
        middle = min(size for size in sizes if size >= min(enough, top))
        penalty = self._penalty(self.over_penalties(middle))
        self._run((size, penalty) for size in (top, *_FIRST_SIZES) if size in sizes)
        while True:
            k = _size(self._choice())
            below = max((size for size, _ in self._trials if size and size < k), default=0)
            if not (between := [size for size in sizes if below < size < k]):
                break
            self._run([(between[len(between) // 2], penalty)])
        # More terms bear a smaller penalty.
        if penalty and k > 2 * middle and penalty > self._penalties[0]:
            self._run([(k, self._penalties[self._penalties.index(penalty) - 1])])
        return self._choice()

    def curve(self, bias: float) -> list[CurvePoint]:
        """Return macro-F1, less this bias, at each size that was tried."""
        return [
            CurvePoint(_size(trial), trial.matches.counts().macro_f1 - bias)
            for trial in self._best_of_each_size()
        ]

    def selection_bias(self) -> dict[str, float]:
        """Return how much lower each measure is when every block gets the other blocks' choice."""
        rows = np.concatenate([fold.split.test for fold in self._validation.folds])
        groups = self._validation.data.dataset.groups[rows]
        _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
        blocks = firsts[numbers] * _BLOCKS // len(rows)
        chosen = self._choice().matches
        first, *others = (
            self._choice(blocks != block).matches.counts(chosen.truth.weights * (blocks == block))
            for block in range(_BLOCKS)
        )
        fair = headline(sum(others, first))
        return {name: value - fair[name] for name, value in headline(chosen.counts()).items()}

    def _choice(self, rows: Array | slice = _ALL) -> Trial:
        """Return the smallest trial that is shown to be within the tolerance of the best."""
        trials = self._best_of_each_size(rows)
        best = min(trials, key=lambda trial: trial.losses[rows].sum())
        # The tolerance is a share of the lead over guessing, so a hard task loses no more of it.
        chance = 1 / len(best.matches.truth.classes)
        allowed = self._settings.tolerance * max(1 - best.losses.sum() / (1 - chance), _LEAST_LEAD)

        def is_near(trial: Trial, other: Trial) -> bool:
            loss, error = trial.gap(other, rows)
            return loss + _CAUTION * error <= allowed * (1 + trial.terms / _LARGE_SIZE)

        # A small size may be best by chance, so it must also hold its own against the largest.
        near = (trial for trial in trials if is_near(trial, best) and is_near(trial, trials[-1]))
        return next(near, trials[-1])

    def _best_penalty(self, k: int | None, rows: Array | slice = _ALL) -> Trial:
        """Return the trial with the largest penalty that is not clearly worse than the best."""
        keys = sorted((key for key in self._trials if key[0] == k), key=lambda key: -(key[1] or 0))
        trials = [self._trials[key] for key in keys]
        best = min(trials, key=lambda trial: trial.losses[rows].sum())
        gaps = (trial.gap(best, rows) for trial in trials)
        return next(
            t for t, (loss, error) in zip(trials, gaps, strict=True) if loss <= _DOUBT * error
        )

    def _best_of_each_size(self, rows: Array | slice = _ALL) -> list[Trial]:
        sizes = {size for size, _ in self._trials}
        return sorted((self._best_penalty(size, rows) for size in sizes), key=_size)

    def _penalty(self, trial: Trial) -> float | None:
        options = trial.hyperparameters.settings.classifier_options
        return options.penalty if self._penalties else None

    def _run(self, wanted: Iterable[tuple[int | None, float | None]]) -> bool:
        """Run those of these trials that are new. Return whether there were any."""
        new = [key for key in wanted if key not in self._trials]

        def run(key: tuple[int | None, float | None]) -> Trial:
            k, penalty = key
            settings = self._settings
            if penalty is not None:
                settings = settings.with_classifier_options(penalty=penalty)
            return run_trial(self._validation, Hyperparameters(k, settings))

        self._trials.update(zip(new, parallel_map(run, new), strict=True))
        chosen = self._choice()
        for key, trial in self._trials.items():
            self._trials[key] = trial if trial is chosen else replace(trial, held_out=None)
        return bool(new)


def _size(trial: Trial) -> int:
    """Return the size under which a trial stands on the curve."""
    return trial.hyperparameters.k or trial.terms
