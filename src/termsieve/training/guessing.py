"""The one test of whether held-out answers are better than guessing."""

from statistics import NormalDist

_LEVEL = 0.05


def beats_guessing(lead: float, independent: float, folds: int, picked_from: int = 1) -> bool:
    """Test a lead over chance, in standard errors, one-sided at 5%.

    `independent` is the share of the scored rows that is left when related rows count once.
    `picked_from` is the number of models that this one was the best of.
    """
    # Folds that train on each other's rows agree by luck, which doubles the variance.
    z = lead * (independent / (2 if folds > 1 else 1)) ** 0.5
    return NormalDist().cdf(-z) * picked_from < _LEVEL
