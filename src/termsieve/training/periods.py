"""Validation in time: learning from earlier rows, and scoring on later ones."""

from itertools import pairwise

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.errors import counted
from termsieve.training.data import Dataset

_PERIODS, _PERIOD_SHARE = 4, 0.1  # the newest rows, in so many periods of this share each
_MANY_ROWS = 20_000  # with more, two periods are enough
_FEWEST_ROWS, _FEWEST_DATES, _FEWEST_LATER = 200, 5, 50
_OWN_SPANS = 0.8  # kappa between the labels of rows that follow each other
_NEWEST_SHARE = 0.05  # a class that these rows lack has ended
_MOST_STRANGE = 0.2  # the share of the rows whose class the other side of the cut lacks


class UnusableDatesError(Exception):
    """Says why the dates cannot serve for validation."""


def in_periods(dataset: Dataset) -> list[tuple[Array, Array]]:
    """Return, for each of the newest periods, the rows before it and the rows in it.

    Rows without a date are always learned from. Raises UnusableDatesError if dates cannot serve.
    """
    times = dataset.times
    assert times is not None
    dated = np.flatnonzero(~np.isnat(times))
    if 2 * len(dated) < len(times):
        raise UnusableDatesError("most rows have no date")
    dated = dated[np.argsort(times[dated], kind="stable")]
    if len(dated) < _FEWEST_ROWS:
        raise UnusableDatesError(f"only {counted(len(dated), 'row has', 'rows have')} a date")
    if (dates := len(np.unique(times[dated]))) < _FEWEST_DATES:
        raise UnusableDatesError(f"the rows have only {counted(dates, 'distinct date')}")
    if _runs_of_classes(dataset, dated) > _OWN_SPANS:
        raise UnusableDatesError("each class comes from its own span of time")
    periods = _PERIODS if len(dated) <= _MANY_ROWS else 2
    places = len(dated) * (1 - _PERIOD_SHARE * np.arange(periods, 0, -1))
    starts = np.unique(times[dated[places.astype(int)]])
    # The rows of one moment stay together, so a period may have to start early; but not too early.
    starts = starts[times[dated].searchsorted(starts) >= 0.3 * len(dated)]
    bounds = pairwise([*starts, times[dated[-1]] + np.timedelta64(1, "s")])
    found = [_cut(dataset, start, end) for start, end in bounds]
    found = [(earlier, later) for earlier, later in found if len(later)]
    if sum(len(later) for _, later in found) < _FEWEST_LATER:
        whose = "rows" if dataset.user_groups is None else "rows of new groups"
        raise UnusableDatesError(f"there are too few later {whose}")
    _check_classes(dataset, found, dated[-round(_NEWEST_SHARE * len(dated)) :])
    return found


def why_not_in_time(dataset: Dataset) -> str | None:
    """Say why the rows' dates cannot serve, if they have dates that cannot."""
    try:
        if dataset.times is not None:
            in_periods(dataset)
    except UnusableDatesError as error:
        return str(error)
    return None


def _cut(dataset: Dataset, start: np.datetime64, end: np.datetime64) -> tuple[Array, Array]:
    times = dataset.times
    assert times is not None
    earlier = np.flatnonzero(~(times >= start))
    later = np.flatnonzero((times >= start) & (times < end))
    if (groups := dataset.user_groups) is not None:
        later = later[~np.isin(groups[later], groups[earlier])]
    return earlier, later


def _runs_of_classes(dataset: Dataset, in_order: Array) -> float:
    """Return how much more often than by chance a row has the labels of the one before: 0 to 1."""
    labels = dataset.targets.membership[in_order]
    shared = labels[1:].multiply(labels[:-1]).sum() / max(labels.sum(), 1)
    sizes = labels.sum(axis=0)
    chance = sizes @ sizes / len(in_order) / max(labels.sum(), 1)
    return float((shared - chance) / max(1 - chance, 1e-9))


def _check_classes(dataset: Dataset, periods: list[tuple[Array, Array]], newest: Array) -> None:
    """Refuse periods in which much of the data's classes are new, or gone."""
    labels = dataset.targets.membership
    sizes = labels.sum(axis=0)
    scored = np.zeros(len(sizes))
    unseen = 0.0
    for earlier, later in periods:
        learned = labels[earlier].sum(axis=0) > 0
        own = labels[later].sum(axis=0)
        scored += own
        unseen += own[~learned].sum() if learned.sum() > 1 else own.sum()
    last = labels[newest].sum(axis=0)
    is_gone = _are_absent(scored, sizes) | _are_absent(last, sizes)
    is_one_sided = np.count_nonzero(scored * ~is_gone) < 2
    strange = max(unseen / max(scored.sum(), 1), sizes[is_gone].sum() / sizes.sum())
    if is_one_sided or strange > _MOST_STRANGE:
        raise UnusableDatesError("the earlier and the later rows have different classes")


def _are_absent(found: Array, sizes: Array) -> Array:
    """Return a mask of the classes of these sizes that some rows lack, and not by chance."""
    return np.asarray((found == 0) & (sizes * found.sum() / sizes.sum() >= 5))
