"""The rule that decides whether a smaller model will do. docs/training.md explains it."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from termsieve.support.arrays import Array
from termsieve.training.settings import TrainSettings
from termsieve.training.trials import Trial

Rows: TypeAlias = Array | slice  # of the held-out rows
ALL = slice(None)

_UNNOTICED = 0.01  # of the lead over guessing, so that a hard task loses no more of it
_LEAST_LEAD = 0.2
_UNNOTICED_IN_REPEATS = 0.003  # as a share of all texts
_PRINTED = 0.0005  # scores that differ by less may be printed alike
_RARE_ROWS, _RARE_SHARE = 200, 0.1  # new held-out texts, outside the largest class
_FOR_A_RARE_CLASS = 500  # terms


def objections(
    trials: Sequence[Trial], settings: TrainSettings, fewest: int, rows: Rows = ALL
) -> Iterator[str | None]:
    """Yield, for trials from the smallest to the largest, why each will not do, or None."""
    scores = [trial.macro_f1(rows) for trial in trials]
    on_repeats = [trial.right_repeats(rows) for trial in trials]
    best = min(trials, key=lambda trial: trial.losses[rows].sum())
    chance = 1 / len(best.matches.truth.classes)
    allowed = _UNNOTICED * max(1 - best.losses.sum() / (1 - chance), _LEAST_LEAD)

    def doubt(trial: Trial) -> float:
        """Its loss and one standard error, as a share of what is allowed."""
        # A small size may be best by chance, so it must also hold its own against the largest.
        return max(sum(trial.gap(other, rows)) for other in (best, trials[-1])) / allowed

    doubts = [doubt(trial) for trial in trials]
    unproven = _unproven_sizes(trials, scores)
    safe = next((at for at, each in enumerate(doubts) if each <= 1), len(trials) - 1)
    sure = max(safe, unproven)
    for at, trial in enumerate(trials):
        lost_repeats = max(on_repeats) - on_repeats[at]
        if trial.size < fewest:
            yield "leaves a small class without its words"
        elif lost_repeats > max(_UNNOTICED_IN_REPEATS, settings.tolerance):
            yield "does worse on repeats"
        elif settings.has_own_tolerance:
            is_near = scores[at] >= max(scores) - settings.tolerance
            yield None if is_near else "scores lower"
        elif at >= sure:
            yield None
        elif scores[at] < scores[sure] - _PRINTED:
            yield "scores lower"
        elif at < unproven:
            yield "rests on too few rows of a rare class"
        else:  # an equal score earns it twice the allowance
            yield None if doubts[at] <= 2 else "gives worse probabilities"


def _unproven_sizes(trials: Sequence[Trial], scores: Sequence[float]) -> int:
    """Count the small sizes that a rare class has too few rows to vouch for.

    What they lose is its less common words, which so few rows cannot show.
    """
    members = trials[0].matches.truth.membership[~trials[0].is_repeat]
    others = members.nnz - np.bincount(members.indices).max(initial=0)
    if others >= min(_RARE_ROWS, _RARE_SHARE * members.nnz):
        return 0
    return next(
        at
        for at, trial in enumerate(trials)
        if trial.size >= _FOR_A_RARE_CLASS or scores[at] > 1 - _PRINTED or trial is trials[-1]
    )
