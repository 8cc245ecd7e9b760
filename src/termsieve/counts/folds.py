"""Stratified cross-validation folds that keep related rows together."""

from typing import Any

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array, is_missing, python_values
from termsieve.support.compiled import kernel
from termsieve.support.errors import InputError


def assign_folds(targets: Targets, groups: Array | None, folds: int, seed: int) -> Array:
    """Return each row's fold. Rows with the same number in `groups` share a fold."""
    rows = len(targets)
    groups = np.arange(rows) if groups is None else groups
    _, firsts, groups, sizes = np.unique(groups, True, True, True)
    strata = rarest_classes(targets)[firsts]
    # From the order of their first rows, so that it does not matter how groups were numbered.
    shuffled = np.argsort(firsts)[np.random.default_rng(seed).permutation(len(firsts))]
    fold_of = np.empty(len(firsts), np.intp)
    class_counts = np.zeros((len(targets.classes) + 1, folds))
    # Groups go, largest first, to the fold that has least of their class.
    several = shuffled[sizes[shuffled] > 1]
    several, totals = several[np.argsort(-sizes[several], kind="stable")], np.zeros(folds)
    _deal(several, strata, sizes, class_counts, totals, fold_of)
    # Single rows then level each class, and where that leaves a choice, the folds.
    single = shuffled[sizes[shuffled] == 1]
    single = single[np.argsort(strata[single], kind="stable")]
    for members in np.split(single, np.flatnonzero(np.diff(strata[single])) + 1):
        if len(members):
            levels = class_counts[strata[members[0]]] + np.arange(len(members))[:, None]
            places = np.argsort((levels * (rows + 1) + totals).ravel(), kind="stable")
            fold_of[members] = places[: len(members)] % folds
            totals += np.bincount(fold_of[members], minlength=folds)
    return fold_of[groups]


@kernel
def _deal(
    groups: Array, strata: Array, sizes: Array, class_counts: Array, totals: Array, fold_of: Array
) -> None:
    for group in groups:
        counts, best = class_counts[strata[group]], 0
        for fold in range(1, len(totals)):
            is_tied = counts[fold] == counts[best]
            if totals[fold] < totals[best] if is_tied else counts[fold] < counts[best]:
                best = fold
        fold_of[group] = best
        counts[best] += sizes[group]
        totals[best] += sizes[group]


def rarest_classes(targets: Targets) -> Array:
    """Each row's rarest class; a row with none gets a number of its own."""
    membership, count = targets.membership, len(targets.classes)
    by_size = np.argsort(np.bincount(membership.indices, minlength=count), kind="stable")
    rarest = np.full(len(targets), count)
    rows = np.repeat(np.arange(len(targets)), np.diff(membership.indptr))
    np.minimum.at(rarest, rows, np.argsort(by_size)[membership.indices])
    return rarest


def encode_groups(groups: Any, rows: int) -> Array:
    """Number each row's group by its first row. A missing or blank group is related to no other."""
    firsts: dict[Any, int] = {}
    values = enumerate(group_values(groups, rows))
    return np.array([row if v is None else firsts.setdefault(v, row) for row, v in values], np.intp)


def group_values(groups: Any, rows: int) -> list[Any]:
    """Return each row's group as a Python value, or None where it is missing or blank."""
    if len(getattr(groups, "shape", ())) > 1:
        raise InputError(f"groups has shape {groups.shape}; give one value for each row.")
    values = python_values(groups)
    if len(values) != rows:
        raise InputError(f"There are {rows} rows but {len(values)} groups.")
    return [None if is_missing(v) or (isinstance(v, str) and not v.strip()) else v for v in values]
