"""Splitters: which rows a model learns from, and on which it is scored."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from termsieve.counts.folds import assign_folds
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted
from termsieve.training.data import Dataset
from termsieve.training.defaults import ENOUGH_HELD_OUT, FOLDS

_FEWEST_GROUPS = 20
_ENOUGH_OTHERS = 200
_MOST_CELLS = 1 << 24  # held-out rows × classes


class TooSmallError(InputError):
    """The rows cannot be split into a part to learn from and a part to score."""


class Split(NamedTuple):
    """The numbers of the rows to learn from, and of those to score."""

    training: Array
    test: Array
    blocks: Array | None = None  # of the test rows, for the jackknife of a single split
    is_sample: bool = False  # the training rows are then weighted to stand for all rows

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
    """Return as many of five folds as an estimate needs. Raises TooSmallError if none will do."""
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
    return [Split(split.training, split.test[:most], is_sample=True) for split in splits[:wanted]]


def _check(dataset: Dataset, split: Split) -> None:
    learned = dataset.targets.take(split.training).class_sizes > 0
    if learned.sum() < 2:
        raise TooSmallError("holding rows out would leave only one class to learn from")
    scored = dataset.targets.take(split.test).class_sizes
    if 2 * scored[learned].sum() < scored.sum():
        raise TooSmallError("most classes have only one distinct text or group")
    if not np.diff(dataset.corpus.tokens.offsets)[split.training].any():
        raise TooSmallError("holding rows out would leave no words to learn from")
