"""What every classifier takes and gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.model.linear import AnyLinear, Linear, Predictor, SparseLinear
from termsieve.selectors.base import Options, Task
from termsieve.support.arrays import SparseRows
from termsieve.support.errors import InputError


@dataclass(frozen=True)
class Classifier(Generic[Options]):
    """A classifier's entry in the registry.

    `fit` gets the weighted values of the chosen terms, and targets in which every class has rows
    and whose row weights include the class weights.
    """

    name: str
    summary: str
    fit: Callable[[Task, Options], Predictor]
    options: type[Options]
    weighting: str  # its default weighting
    favours_small_classes: bool = False  # what the class weight "auto" comes to
    holds_rows_out: bool = False  # while fitting, and so needs to know their groups
    is_quick: bool = False  # enough to be validated with tens of thousands of terms
    penalties: tuple[float, ...] = ()  # rising; validation chooses its option `penalty` among them
    classes_at_once: int | None = None  # it learns more classes than this in blocks
    # The options for fits whose scores matter and whose weights do not; and for a small file.
    for_validation: Callable[[Options, Targets], Options] = lambda options, targets: options
    for_small_file: Callable[[Options], Options] = lambda options: options


def require_one_label(name: str, targets: Targets) -> None:
    """Raise InputError if the rows have several labels."""
    if targets.multilabel:
        raise InputError(
            f"The classifier {name} needs one label per row, but some rows have several; "
            "choose another, such as logistic."
        )


def rounded(linear: AnyLinear, largest_value: float, scale: float = 1.0) -> AnyLinear:
    """Scale the weights, and round them as finely as features up to this value need."""
    weights = (linear.weights if isinstance(linear, Linear) else linear.weights.values) * scale
    largest = min(max(weights.max(initial=0), -weights.min(initial=0), 1e-6), 9.0)
    weights.round(2 - math.floor(math.log10(largest)) + 2 * (largest_value > 1), out=weights)
    weights += 0.0  # no negative zeros
    bias = linear.bias.round(3) + 0.0
    if isinstance(linear, Linear):
        return Linear(weights, bias, linear.exclusive)
    kept = np.flatnonzero(weights)
    cells = SparseRows(
        weights[kept], linear.weights.columns[kept], kept.searchsorted(linear.weights.offsets)
    )
    return SparseLinear(cells, bias, linear.exclusive)
