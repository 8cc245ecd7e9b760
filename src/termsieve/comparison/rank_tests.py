"""Tests of methods over several data sets, after Demšar (2006). Small samples get exact tests.

A block is one row of scores, with a column for each method: usually a corpus.
"""

import math
from dataclasses import dataclass
from itertools import count, permutations
from typing import Literal

import numpy as np

from termsieve.comparison.statistics import LEVEL
from termsieve.scores.ranking import ranks
from termsieve.support.arrays import Array

_FEW_BLOCKS = 30  # up to which the χ² and F distributions are not relied on
_MOST_SUMS = 300_000  # that one step of the enumeration may make
_DRAWS = 99_999


@dataclass(frozen=True)
class Friedman:
    """The result of Friedman's test."""

    ranks: Array  # within each block; 1 is best
    mean_ranks: list[float]
    statistic: float
    p: float
    iman_davenport_p: float
    distribution: Literal["exact", "sampled", "asymptotic"]  # from which the p-values come


def ranks_in_rows(scores: Array) -> Array:
    """Rank each row's scores from 1, the highest. Ties share their mean rank."""
    return np.array([ranks(row.round(12), share_ties=True) for row in scores])


def friedman(scores: Array) -> Friedman:
    """Run Friedman's test on the columns. The statistic is corrected for ties.

    Iman and Davenport's F rises with the statistic, so both have the same exact p-value.
    """
    from scipy.special import chdtrc, fdtrc

    blocks, methods = scores.shape
    places = ranks_in_rows(scores)
    means = places.mean(axis=0).tolist()
    centred = (2 * places - methods - 1).astype(np.int64)  # doubled, so that ties are whole
    observed = int((centred.sum(axis=0) ** 2).sum())
    statistic = (methods - 1) * observed / max(int((centred**2).sum()), 1)
    if blocks > _FEW_BLOCKS:
        rest = blocks * (methods - 1) - statistic
        f = (blocks - 1) * statistic / rest if rest > 0 else math.inf
        p_of_f = float(fdtrc(methods - 1, (methods - 1) * (blocks - 1), f))
        p = float(chdtrc(methods - 1, statistic))
        return Friedman(places, means, statistic, p, p_of_f, "asymptotic")
    # Sorted, so that the order of methods and of blocks cannot change a sampled p-value.
    rows = np.array(sorted(np.sort(centred).tolist()))
    if (exact := _exact_p(rows, observed)) is not None:
        return Friedman(places, means, statistic, exact, exact, "exact")
    sampled = _sampled_p(rows, observed)
    return Friedman(places, means, statistic, sampled, sampled, "sampled")


def _exact_p(rows: Array, observed: int) -> float | None:
    """Follow the distribution of the rank sums from block to block. None if it grows too large."""
    sums = rows[:1]
    chances: Array = np.ones(1)
    for row in rows[1:]:
        if len(sums) * math.factorial(len(row)) > _MOST_SUMS:
            return None
        orders = np.array(list(permutations(row.tolist())))
        # The statistic is the same for any order of the methods, so sorted sums stand for all.
        reached = np.sort((sums[:, None] + orders).reshape(-1, len(row)))
        keys = np.ravel_multi_index((reached - reached.min()).T, [np.ptp(reached) + 1] * len(row))
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        sums = reached[firsts]
        chances = np.bincount(which, np.repeat(chances / len(orders), len(orders)))
    return min(1.0, float(chances[(sums**2).sum(axis=1) >= observed].sum()))


def _sampled_p(rows: Array, observed: int) -> float:
    """Shuffle each block's ranks. The observed order counts as one draw, so p is never zero."""
    rng = np.random.default_rng(0)
    shape = (_DRAWS, rows.shape[1])
    sums = np.zeros(shape, np.int64)
    for row in rows:
        sums += rng.permuted(np.broadcast_to(row, shape), axis=1)
    return (1 + int(((sums**2).sum(axis=1) >= observed).sum())) / (1 + _DRAWS)


def rank_gap_p(gap: float, methods: int, blocks: int, *, control: bool = False) -> float:
    """Return the p-value of a gap between two mean ranks.

    The test is Nemenyi's or, if only one `control` method is compared, Bonferroni–Dunn.
    """
    from scipy.stats import norm, studentized_range

    z = abs(gap) / _gap_error(methods, blocks)
    if control:
        return min(1.0, float(2 * norm.sf(z) * (methods - 1)))
    return float(studentized_range.sf(z * math.sqrt(2), methods, np.inf))


def critical_difference(methods: int, blocks: int, *, control: bool = False) -> float:
    """Return the gap between mean ranks from which `rank_gap_p` is significant."""
    from scipy.stats import norm, studentized_range

    if control:
        z = norm.isf(LEVEL / 2 / (methods - 1))
    else:
        z = studentized_range.isf(LEVEL, methods, np.inf) / math.sqrt(2)
    return float(z * _gap_error(methods, blocks))


def _gap_error(methods: int, blocks: int) -> float:
    return math.sqrt(methods * (methods + 1) / (6 * blocks))


def signed_ranks(differences: Array) -> Array:
    """Rank the differences by size, from 1, and give each rank its sign. Zeros are dropped."""
    differences = differences[differences != 0]
    return np.asarray(np.sign(differences) * ranks(-np.abs(differences), share_ties=True))


def wilcoxon(differences: Array) -> float:
    """Return the exact two-tailed p-value of Wilcoxon's signed-rank test.

    SciPy's answer with zeros or ties depends on its version, and may be an approximation.
    """
    if not differences.any():
        return 1.0
    doubled = (2 * signed_ranks(differences)).astype(np.int64)
    smaller = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    chances = np.zeros(smaller + 1)  # of each sum of ranks up to the observed one
    chances[0] = 1
    for rank in np.abs(doubled):
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def fewest_for_wilcoxon(pairs: int) -> int:
    """Return the fewest blocks with which any of so many pairs can differ, after adjustment."""
    return next(blocks for blocks in count(1) if pairs * 2 / 2**blocks < LEVEL)


def ranks_can_differ(methods: int, blocks: int, *, control: bool = False) -> bool:
    """Return whether any ranks at all could pass Friedman's test, and then the test of a gap."""
    orders = math.factorial(methods) ** (blocks - 1)  # of which one agrees with the first block
    widest = methods - 1
    return orders > 1 / LEVEL and critical_difference(methods, blocks, control=control) < widest
