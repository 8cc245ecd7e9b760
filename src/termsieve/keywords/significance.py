"""Whether a term's two rates differ by more than chance, and by more than the texts' lengths."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from termsieve.counts.targets import Targets
from termsieve.scores.formulas import information
from termsieve.support.arrays import Array, ratio
from termsieve.text.corpus import Corpus

LEVEL = 0.05


class Rates(NamedTuple):
    """For each term: it is in `inside` of `size` texts, and in `outside` of the `others`."""

    inside: Array
    size: Array
    outside: Array
    others: Array

    def log_likelihood(self) -> Array:
        """Return G² of each two-by-two table."""
        inside, size, outside, others = self
        having = inside + outside
        lacking = size + others - having
        excess = inside * others - outside * size
        bits = (
            information(inside, excess, size * having)
            + information(outside, -excess, others * having)
            + information(size - inside, -excess, size * lacking)
            + information(others - outside, excess, others * lacking)
        )
        return np.asarray(2 * np.log(2) * bits)

    def fisher_p(self) -> Array:
        """Return the p-values of Fisher's exact test that the rate is higher inside."""
        from scipy.stats import hypergeom

        inside, size, outside, others = np.rint(self)
        return np.asarray(hypergeom.sf(inside - 1, size + others, size, inside + outside))


def discovery_level(p: Array, tests: int) -> float:
    """Return the highest p-value that Benjamini and Hochberg accept, among so many tests.

    `p` may hold only the lowest values, which can only make the level stricter.
    """
    accepted = np.flatnonzero(np.sort(p) * tests <= LEVEL * np.arange(1, len(p) + 1))
    return float(LEVEL * min((accepted.max(initial=0) + 1) / tests, 1))


def length_ratios(corpus: Corpus, targets: Targets) -> Array:
    """Return, for each class, how many times as long its texts are as the others, on average."""
    weighted = np.diff(corpus.tokens.offsets) * targets.weights
    inside = targets.membership.T @ weighted
    mean_outside = ratio(weighted.sum() - inside, targets.weights.sum() - targets.class_sizes)
    return ratio(ratio(inside, targets.class_sizes), mean_outside)


def count_tests(documents: Array, sizes: Array, others: Array) -> int:
    """Return the fewest tests such that no more could pass Bonferroni's correction (Tarone).

    Terms in so many `documents` are tested in classes of these `sizes`.
    """
    having, terms = np.unique(np.rint(documents), return_counts=True)
    least = _least_p(having, sizes[:, None], others[:, None]).ravel()
    order = np.argsort(least)
    least = least[order]
    passing = np.append(0, np.tile(terms, len(sizes))[order].cumsum())

    def is_enough(tests: int) -> bool:
        return bool(passing[least.searchsorted(LEVEL / tests, "right")] <= tests)

    return 1 + bisect_left(range(1, passing[-1] + 1), True, key=is_enough)


def _least_p(having: Array, size: Array, others: Array) -> Array:
    """Return the p-value of a term whose texts are in the class, as far as there is room."""
    having, size, others = map(np.rint, (having, size, others))
    inside = np.minimum(having, size)
    ways = _log_ways(size, inside) + _log_ways(others, having - inside)
    return np.asarray(np.exp(ways - _log_ways(size + others, having)))


def _log_ways(whole: Array, part: Array) -> Array:
    return np.asarray(gammaln(whole + 1) - gammaln(part + 1) - gammaln(whole - part + 1))


def p_if_tested(rates: Rates, tests: int) -> Array:
    """Return Fisher's p-values, or 1 for a term too rare to be among the `count_tests`."""
    least = _least_p(rates.inside + rates.outside, rates.size, rates.others)
    return np.where(least <= LEVEL / tests, rates.fisher_p(), 1)
