"""Scores that are defined over all classes at once, or without any."""

import numpy as np

from termsieve.counts.table import ROUNDING, CountTable
from termsieve.scores import formulas
from termsieve.scores.evaluate import score_cells
from termsieve.support.arrays import Array, ratio


def df(table: CountTable) -> Array:
    """Document frequency."""
    return table.documents.total


def tfidf(table: CountTable) -> Array:
    """Occurrences times the inverse document frequency."""
    rarity = ratio(table.n, table.documents.total)
    return table.occurrences.total * np.log(np.where(rarity > 1 + ROUNDING, rarity, 1))


def variance(table: CountTable) -> Array:
    """Term variance: the sum of squared deviations from the term's mean count."""
    return formulas.spread(table.squares.total, table.occurrences.total, table.n)


def ig(table: CountTable) -> Array:
    """Information gain over all classes."""
    return score_cells(table, formulas.ig_share, "sum")


def strength(table: CountTable) -> Array:
    """Term strength, over pairs of documents of the same class."""
    both = score_cells(table, formulas.pairs_with_term, "sum")
    return ratio(both, score_cells(table, formulas.pairs_led_by_term, "sum"))


def anova(table: CountTable) -> Array:
    """The one-way ANOVA F statistic."""
    between = score_cells(table, formulas.spread_between, "sum", tf=True)
    return formulas.f_ratio(between, variance(table), len(table.filled_classes), table.n)
