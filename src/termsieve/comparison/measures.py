"""What a comparison measures in each cell: qualities, costs, and the stability of the terms."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.model.scoring import ConfusionCounts, Matches
from termsieve.support.arrays import Array
from termsieve.support.compiled import kernel

QUALITIES = ("macro_f1", "accuracy", "micro_f1", "precision", "recall", "roc_auc")
COSTS = ("terms", "without_terms", "select_seconds", "fit_seconds")


def qualities(
    matches: Matches, weights: Array, probabilities: Array, counts: ConfusionCounts | None = None
) -> dict[str, float | None]:
    """Return each of `QUALITIES`. `probabilities` has a column for each of the model's classes.

    `counts` are those of the matches under these weights, if they are known already.
    """
    outcome = counts or matches.counts(weights)
    playing = max(1, len(outcome.in_play))
    truth = replace(matches.truth, weights=weights)
    return {
        "macro_f1": outcome.macro_f1,
        "accuracy": outcome.accuracy,
        "micro_f1": outcome.micro_f1,
        "precision": float(outcome.precision.sum() / playing),
        "recall": float(outcome.recall.sum() / playing),
        "roc_auc": roc_auc(truth, probabilities, truth.classes[: probabilities.shape[1]]),
    }


def roc_auc(truth: Targets, probabilities: Array, classes: Array) -> float | None:
    """Return the mean one-against-the-rest ROC AUC of the classes that some rows have and lack."""
    if not truth.weights.all():
        counting = np.flatnonzero(truth.weights)
        truth, probabilities = truth.take(counting), probabilities[counting]
    place = {label: column for column, label in enumerate(classes.tolist())}
    columns = np.array([place.get(label, -1) for label in truth.classes.tolist()])
    membership = truth.membership
    rows = np.arange(len(truth)).repeat(np.diff(membership.indptr))
    numbers = membership.indices
    own = probabilities[rows, columns[numbers]].astype(np.float64)
    inside = np.bincount(numbers, minlength=len(columns))
    above = np.zeros(len(columns))
    bounds = np.append(0, inside.cumsum())
    ordered = own[np.lexsort((own, numbers))]
    scores = np.require(probabilities, np.float64, ["C", "W"])
    _count_above(scores, columns, ordered, bounds, above)
    pairs = inside * (len(truth) - inside)
    if not pairs.any():
        return None
    areas = (above - inside**2 / 2) / np.maximum(pairs, 1)
    return float(np.where(columns < 0, 0.5, areas)[pairs > 0].mean())


@kernel
def _count_above(scores: Array, columns: Array, own: Array, bounds: Array, above: Array) -> None:
    """For each class, the pairs of a member and any row that the member outscores; ties half."""
    for row in range(scores.shape[0]):
        for c in range(len(columns)):
            first, end = bounds[c], bounds[c + 1]
            if first == end or columns[c] < 0:
                continue
            score = scores[row, columns[c]]
            if score < own[first]:
                above[c] += end - first
                continue
            for ties_count in range(2):
                low, high = first, end
                while low < high:
                    middle = (low + high) // 2
                    if own[middle] > score or (ties_count and own[middle] == score):
                        high = middle
                    else:
                        low = middle + 1
                above[c] += (end - low) / 2


def stability(selections: Sequence[Sequence[Hashable]]) -> float | None:
    """Return the Jaccard overlap of the selections, averaged over all pairs."""
    if len(selections) < 2 or not all(selections):
        return None
    numbers: dict[Hashable, int] = {}
    chosen = [[numbers.setdefault(term, len(numbers)) for term in terms] for terms in selections]
    holds = np.zeros((len(chosen), len(numbers)))
    for row, columns in zip(holds, chosen, strict=True):
        row[columns] = 1
    shared = holds @ holds.T
    sizes = holds.sum(axis=1)
    overlaps = shared / (sizes[:, None] + sizes - shared)
    return float(overlaps[np.triu_indices(len(chosen), 1)].mean())
