"""Tests of significance, and the stability of selections."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from termsieve.support.arrays import Array

LEVEL = 0.05
_NOTHING = 1e-12  # a difference of scores that only rounding made


def resampled_factor(splits: int, test_over_training: float) -> float:
    """Return the Nadeau–Bengio variance correction, 1/n + n_test/n_train."""
    return 1 / splits + test_over_training


def jackknife_factor(blocks: int) -> float:
    """Return the factor from the variance of jackknife scores to that of the whole score."""
    return (blocks - 1) ** 2 / max(blocks, 1)


def standard_error(samples: Array, factor: float) -> float | None:
    return float(np.sqrt(factor * samples.var(ddof=1))) if len(samples) > 1 else None


def t_test(difference: float, samples: Array, factor: float, *, one_tailed: bool = False) -> float:
    """Return the p-value of a difference, from paired samples. One tail means "above zero"."""
    from scipy.special import stdtr

    error = standard_error(samples, factor)
    if error is None or abs(difference) < _NOTHING:
        return 1.0
    t = difference / max(error, _NOTHING**2)
    return float(
        stdtr(len(samples) - 1, -t) if one_tailed else 2 * stdtr(len(samples) - 1, -abs(t))
    )


def paired_t_test(differences: Array) -> float:
    """Return the p-value of the one-tailed paired t-test, which takes samples as independent."""
    return t_test(float(differences.mean()), differences, 1 / len(differences), one_tailed=True)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple comparisons, by Holm's method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    stepped = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return list(adjusted.tolist())


def corrected_stability(selections: Sequence[Sequence[Hashable]], candidates: int) -> float | None:
    """Return the stability of Nogueira, Sechidis and Brown (2018): 1 if equal, 0 if random."""
    if len(selections) < 2 or not all(selections):
        return None
    times = Counter(term for terms in selections for term in terms)
    shares = np.array([*times.values()]) / len(selections)
    candidates = max(candidates, len(times))
    kept = shares.sum() / candidates
    if kept >= 1:  # there was nothing to choose
        return None
    variance = (shares * (1 - shares)).sum() / candidates * len(selections) / (len(selections) - 1)
    return float(1 - variance / (kept * (1 - kept)))
