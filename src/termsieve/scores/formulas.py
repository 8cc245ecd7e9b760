"""The published scores, each of one term in one class. `catalogue.py` gives their sources."""

# NumPy's stubs type most arithmetic on these arrays as Any.
# mypy: warn-return-any=False

import numpy as np

from termsieve.counts.table import ROUNDING
from termsieve.scores.counts import Contingency
from termsieve.support.arrays import Array, ratio


def df(t: Contingency) -> Array:
    """Document frequency in the class."""
    return t.a


def tfidf(t: Contingency) -> Array:
    """Occurrences in the class, times the inverse document frequency."""
    return t.tf_in * _log(ratio(t.n, t.df))


def information(cell: Array, excess: Array, margins: Array) -> Array:
    """cell · log2(cell / expected), written so that nothing cancels near independence."""
    return cell * np.log1p(np.where(cell > 0, ratio(excess, margins), 0)) / np.log(2)


def ig_share(t: Contingency) -> Array:
    """One class's part of the information gain over all classes."""
    present = information(t.a, t.excess, t.class_size * t.df)
    return (present + information(t.b, -t.excess, t.class_size * t.without)) / t.n


def ig(t: Contingency) -> Array:
    """The information gain about one class against the rest."""
    present = information(t.c, -t.excess, t.other_size * t.df)
    return ig_share(t) + (present + information(t.d, t.excess, t.other_size * t.without)) / t.n


def chi2(t: Contingency) -> Array:
    """The χ² statistic of the two-by-two table."""
    return ratio(t.excess**2, t.df * t.without) * ratio(t.n, t.class_size * t.other_size)


def correlation(t: Contingency) -> Array:
    """Correlation coefficient: the signed square root of χ²."""
    return np.sign(t.excess) * np.sqrt(chi2(t))


def pmi(t: Contingency) -> Array:
    """Pointwise mutual information, in bits."""
    # A class without the term would score −∞. It gets half a document, and never scores above 0.
    lift = ratio(t.n, t.class_size * t.df)
    return np.where(t.a > 0, _log(t.a * lift), np.minimum(_log(lift / 2), 0)) / np.log(2)


def odds_ratio(t: Contingency) -> Array:
    """Log odds ratio, with each side's share of the documents added to its two cells."""
    # Adding ½ everywhere would make any rare term typical of a small class, even one that lacks it.
    inside, outside = t.prior, t.other_size / t.n
    bottom = (t.b + inside) * (t.c + outside)
    # The top is (a + inside)(d + outside), which exceeds the bottom by a multiple of ad − bc.
    return np.log1p(ratio(t.excess * (1 + 2 / t.n), bottom))


def gss(t: Contingency) -> Array:
    """The GSS (Galavotti, Sebastiani and Simi) coefficient."""
    return t.excess / t.n**2


def fm(t: Contingency) -> Array:
    """F-measure of the term as a classifier."""
    return 2 * t.a / (t.class_size + t.df)


def acc(t: Contingency) -> Array:
    """Accuracy of the term as a classifier: true positives minus false positives."""
    return t.a - t.c


def acc2(t: Contingency) -> Array:
    """Balanced accuracy: abs(tpr − fpr)."""
    return np.abs(t.gap)


def bns(t: Contingency) -> Array:
    """Bi-normal separation."""
    from scipy.special import ndtri

    tpr, fpr = t.tpr.clip(0.0005, 0.9995), t.fpr.clip(0.0005, 0.9995)
    return np.where(t.gap != 0, np.abs(ndtri(tpr) - ndtri(fpr)), 0)


def gini(t: Contingency) -> Array:
    """Gini index for text."""
    return (t.tpr * t.precision) ** 2


def dfs(t: Contingency) -> Array:
    """Distinguishing feature selector."""
    return t.precision / (2 - t.tpr + t.fpr)


def rf(t: Contingency) -> Array:
    """Relevance frequency."""
    return np.log2(2 + t.a / np.maximum(1, t.c))


def rffs(t: Contingency) -> Array:
    """Relevance frequency feature selection: relevance frequency times document frequency."""
    return t.df * rf(t)


def mrf(t: Contingency) -> Array:
    """Multivariate relevance frequency."""
    positive = np.log10(2 + t.a / np.maximum(1, t.c))
    negative = np.log10(2 + t.d / np.maximum(1, t.b))
    return positive * negative * np.log10(2 + t.a * t.d / np.maximum(1, t.b * t.c))


def ndm(t: Contingency, epsilon: float | None = None) -> Array:
    """Normalised difference measure.

    `epsilon` replaces a rate of zero. The default is half a document out of all documents.
    """
    lower = np.minimum(t.tpr, t.fpr)
    return np.abs(t.gap) / np.where(lower > 0, lower, epsilon or 0.5 / t.n)


def mmr(t: Contingency, epsilon: float | None = None) -> Array:
    """Max-min ratio."""
    return np.maximum(t.tpr, t.fpr) * ndm(t, epsilon)


def rdc(t: Contingency, epsilon: float | None = None) -> Array:
    """Relative discrimination criterion."""
    # The curve starts at k = 1 and closes at zero, so the trapezoids halve only its first point.
    return t.sum_over_repeats(lambda exactly, k: ndm(exactly, epsilon) / np.maximum(k, 2))


def cdm(t: Contingency, epsilon: float | None = None) -> Array:
    """Class discriminating measure. A class without the term scores 0."""
    outside = np.where(t.c > 0, t.fpr, epsilon or 0.5 / t.n)
    return np.abs(_log(t.tpr / outside)) * (t.gap != 0) / np.log(2)


def cici(t: Contingency) -> Array:
    """Class-index corpus-index measure."""
    return ratio(t.excess**2, t.class_size * t.other_size) / t.n**2


def mdfs(t: Contingency) -> Array:
    """Modified distinguishing feature selector."""
    return dfs(t) * ratio(t.d, t.without)


def efs(t: Contingency) -> Array:
    """Extensive feature selector."""
    return t.tpr / (2 - t.tpr + t.fpr) * t.precision / (2 - t.precision + ratio(t.b, t.without))


def dfss(t: Contingency) -> Array:
    """Discriminative feature selection."""
    outside = np.where(t.c > 0, ratio(t.tf_out, t.c), 1)
    return ratio(ratio(t.tf_in, t.a), outside) * t.tpr * t.precision * np.abs(t.gap)


def cmfs(t: Contingency) -> Array:
    """Comprehensively measured feature selection."""
    return ratio((t.tf_in + 1) ** 2, (t.tf + t.n_classes) * (t.class_length + t.n_terms))


def ambiguity(t: Contingency) -> Array:
    """Ambiguity measure: the share of the term's occurrences that are in the class."""
    return ratio(t.tf_in, t.tf)


def poisson(t: Contingency) -> Array:
    """Deviation from a Poisson distribution."""
    # The floor keeps a very frequent term, whose chance of absence underflows, finite.
    absent, present = np.maximum(np.exp(-t.tf / t.n), 1e-100), -np.expm1(-t.tf / t.n)
    inside, outside = t.class_size, t.other_size
    cells = zip(
        (t.a, t.b, t.c, t.d),
        (inside * present, inside * absent, outside * present, outside * absent),
        strict=True,
    )
    return np.sum([ratio((seen - expected) ** 2, expected) for seen, expected in cells], axis=0)


def g2(t: Contingency) -> Array:
    """Dunning's log-likelihood ratio of occurrences; negative where the class has too few."""
    inside = t.class_length
    outside = t.length - t.class_length
    rest = t.length - t.tf
    expected = t.tf * inside
    excess = t.tf_in * t.length - expected
    excess = excess * (np.abs(excess) > expected * ROUNDING)
    bits = (
        information(t.tf_in, excess, expected)
        + information(_at_least_0(t.tf - t.tf_in, t.length), -excess, t.tf * outside)
        + information(_at_least_0(inside - t.tf_in, t.length), -excess, rest * inside)
        + information(_at_least_0(outside - t.tf + t.tf_in, t.length), excess, rest * outside)
    )
    return np.sign(excess) * 2 * np.log(2) * bits


def log_odds(t: Contingency) -> Array:
    """The z-score of the log odds ratio, with the counts in all classes as a Dirichlet prior."""
    inside, outside = t.tf_in + t.tf, 2 * t.tf - t.tf_in
    rest_inside = _at_least_0(t.class_length + t.length - inside, t.length)
    rest_outside = _at_least_0(2 * t.length - t.class_length - outside, t.length)
    difference = _log(ratio(inside * rest_outside, outside * rest_inside))
    return difference * np.sqrt(ratio(inside * outside, inside + outside))


def _at_least_0(values: Array, whole: float) -> Array:
    return np.where(values > whole * ROUNDING, values, 0)


def pairs_with_term(t: Contingency) -> Array:
    """Ordered pairs of a class's documents in which both hold the term."""
    return t.a * np.maximum(t.a - 1, 0)


def pairs_led_by_term(t: Contingency) -> Array:
    """Ordered pairs of a class's documents in which the first holds the term."""
    return t.a * np.maximum(t.class_size - 1, 0)


def strength(t: Contingency) -> Array:
    """Term strength among the documents of one class."""
    return ratio(pairs_with_term(t), pairs_led_by_term(t))


def spread_between(t: Contingency) -> Array:
    """One class's part of the sum of squares between classes."""
    expected = t.tf * t.class_size
    shift = t.tf_in * t.n - expected
    return (shift * (np.abs(shift) > expected * ROUNDING)) ** 2 / (t.class_size * t.n**2)


def spread(squares: Array, tf: Array, n: float) -> Array:
    """The sum of squared distances from the mean."""
    scaled = squares * n - tf**2
    return np.where(scaled > squares * n * ROUNDING, scaled / n, 0)


def f_ratio(between: Array, total: Array, groups: int, n: float) -> Array:
    """The ANOVA F statistic, from the between-group and total sums of squares."""
    # A term that varies only between classes would score ∞: it gets the highest finite score.
    within = np.maximum(1 - ratio(between, total), 0)
    explained = np.where(within > ROUNDING, ratio(between, total), 1)
    return explained / np.maximum(within, ROUNDING) * max(n - groups, 1) / max(groups - 1, 1)


def anova(t: Contingency) -> Array:
    """The ANOVA F statistic of one class against the rest."""
    between = spread_between(t) * ratio(t.n, t.other_size)
    return f_ratio(between, spread(t.squares, t.tf, t.n), 2, t.n)


def _log(values: Array) -> Array:
    return np.log(np.where(values > 0, values, 1))
