"""Splitters: which rows a model learns from, and on which it is scored."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from termsieve.counts.folds import assign_folds
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted
from termsieve.training.data import Dataset
from termsieve.training.defaults import ENOUGH_HELD_OUT, FOLDS
from termsieve.training.periods import UnusableDatesError, in_periods

_FEWEST_GROUPS = 20
_ENOUGH_OTHERS = 200
_FEWEST_REPEATS, _LEAST_SHARE_OF_REPEATS = 10, 0.01
_MOST_CELLS = 1 << 24  # held-out rows × classes


class TooSmallError(InputError):
    """The rows cannot be split into a part to learn from and a part to score."""


class Split(NamedTuple):
    """The numbers of the rows to learn from, and of those to score."""

    training: Array
    test: Array
    blocks: Array | None = None  # of the test rows, for the jackknife of a single split
    is_sample: bool = False  # the training rows are then weighted to stand for all rows
    repeats: int = 0  # so many test rows, at the end, repeat a training text
    is_later: bool = False  # the test rows came after the training rows

    @classmethod
    def of(cls, is_test: Array) -> "Split":
        """Make a split from a mask of its test rows."""
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))


# It raises TooSmallError where the rows cannot be split.
Splitter: TypeAlias = Callable[[Dataset], list[Split]]


def k_folds(dataset: Dataset, folds: int, seed: int) -> list[Split]:
    """Return stratified folds that keep each group together."""
    distinct = len(np.unique(dataset.groups))
    if distinct < folds:
        found = counted(distinct, "distinct text or group", "distinct texts or groups")
        raise InputError(
            f"{found} cannot fill {folds} folds; bring more, or compare on fewer folds."
        )
    assigned = assign_folds(dataset.targets, dataset.groups, folds, seed)
    return [Split.of(assigned == fold) for fold in np.unique(assigned)]


def validation_splits(dataset: Dataset, seed: int, every_row: bool = False) -> list[Split]:
    """Split as `train` does: by time where the rows have dates that can serve, or else in folds."""
    if dataset.times is not None:
        with suppress(UnusableDatesError):
            return time_splits(dataset)
    return fold_splits(dataset, seed, every_row)


def time_splits(dataset: Dataset) -> list[Split]:
    """Hold out each of the newest periods, with repeats as they come, and learn from all before."""
    periods = in_periods(dataset)
    most = _MOST_CELLS // len(dataset.targets.classes) // len(periods)
    return [Split(earlier, later[:most], is_later=True) for earlier, later in periods]


def fold_splits(dataset: Dataset, seed: int, every_row: bool = False) -> list[Split]:
    """Return as many of five folds as an estimate needs. Raises TooSmallError if none will do.

    Each holds out texts unlike its training texts and, where texts repeat, some repeats of those.
    """
    distinct = len(np.unique(dataset.groups))
    if distinct < _FEWEST_GROUPS:
        raise TooSmallError(
            f"validation needs {_FEWEST_GROUPS} distinct texts or groups, and there are {distinct}"
        )
    sizes = np.sort(np.bincount(dataset.targets.membership.indices, minlength=2))
    # The rows outside the largest class are what a score mostly rests on.
    share = max(ENOUGH_HELD_OUT / len(dataset), _ENOUGH_OTHERS / max(sizes[:-1].sum(), 1))
    wanted = FOLDS if every_row else min(FOLDS, math.ceil(FOLDS * share))
    # A fold that one large group fills is the least like the rest, so it goes last.
    splits = k_folds(dataset, FOLDS, seed)
    splits.sort(key=lambda split: abs(len(split.test) * FOLDS / len(dataset) - 1) > 0.5)
    for split in splits[:wanted]:
        _check(dataset, split)
    most = None if every_row else _MOST_CELLS // len(dataset.targets.classes) // wanted
    turns = _turns_as_repeats(dataset, splits)
    found = []
    for number, split in enumerate(splits[:wanted]):
        new = split.test[:most]
        repeats = np.flatnonzero(turns == number)[: most and most // 4]
        # A row that stands for several copies leaves the others in training.
        training = np.setdiff1d(split.training, repeats[dataset.copies[repeats] < 2], True)
        found.append(Split(training, np.append(new, repeats), None, True, len(repeats)))
    return found


def share_of_repeats(dataset: Dataset) -> float:
    """Return the share of the rows whose text another row has too, more or less.

    That is also the chance that the next row is a repeat (Good 1953).
    """
    return float(np.average(_is_repeated(dataset), weights=dataset.targets.weights))


def _is_repeated(dataset: Dataset) -> Array:
    return np.asarray(np.bincount(dataset.duplicates, dataset.copies)[dataset.duplicates] >= 2)


def _turns_as_repeats(dataset: Dataset, splits: list[Split]) -> Array:
    """Return the split in which each row is held out as a repeat, or -1.

    The copies of a text take turns in the splits that train on that text.
    """
    turns = np.full(len(dataset), -1)
    rows = np.flatnonzero(_is_repeated(dataset))
    is_rare = len(rows) < _FEWEST_REPEATS or share_of_repeats(dataset) < _LEAST_SHARE_OF_REPEATS
    if is_rare or dataset.user_groups is not None or len(splits) < 3:
        return turns
    own = np.empty(len(dataset), np.intp)
    for number, split in enumerate(splits):
        own[split.test] = number
    rows = rows[np.argsort(dataset.duplicates[rows], kind="stable")]
    turns[rows] = (own[rows] + 1 + np.arange(len(rows)) % (len(splits) - 1)) % len(splits)
    return turns


def _check(dataset: Dataset, split: Split) -> None:
    learned = dataset.targets.take(split.training).class_sizes > 0
    if learned.sum() < 2:
        raise TooSmallError("holding rows out would leave only one class to learn from")
    scored = dataset.targets.take(split.test).class_sizes
    if 2 * scored[learned].sum() < scored.sum():
        raise TooSmallError("most classes have only one distinct text or group")
    if not np.diff(dataset.corpus.tokens.offsets)[split.training].any():
        raise TooSmallError("holding rows out would leave no words to learn from")
