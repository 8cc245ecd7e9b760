"""What the further columns of a table would add to a model, and which give the label away."""

import shlex
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from termsieve.counts.targets import Targets
from termsieve.model.decisions import DecisionRule
from termsieve.support.arrays import Array, ArrowArray
from termsieve.text.fields import field_tokens
from termsieve.text.inputs import fields_of, with_fields
from termsieve.training.data import Dataset
from termsieve.training.validation import OutOfFold

if TYPE_CHECKING:
    from termsieve.reading import Source

_MOST_ROWS = 20_000
_MOST_CELLS = 1 << 22
_PRIOR_ROWS = 4  # that hold a rare value to the classes' rates
_TRUST = 0.5  # in a column, since it partly repeats what the text says
_LEAST_GAIN = 0.01  # in accuracy
_CLEARLY = 2.5  # standard errors
_GIVES_AWAY = 0.95  # of the majority class's mistakes put right by the column alone


def advice_on_columns(
    dataset: Dataset, files: "Source", validate: Callable[[], OutOfFold | None]
) -> list[dict[str, Any]]:
    """Judge the unused columns of the open files, and the dataset's fields.

    If there are any, `validate` is asked for a model's answers on held-out rows of the dataset.
    """
    if dataset.file_rows is None:
        return []
    count = min(len(dataset), _MOST_ROWS, _MOST_CELLS // len(dataset.targets.classes))
    rows = dataset.rows[:count]  # their order is random
    unused = files.unused_columns(dataset.file_rows[rows])
    used = fields_of(dataset.texts) and fields_of(dataset.texts.take(rows))
    if not (unused or used) or (held_out := validate()) is None:
        return []
    held_out = held_out.of_kind(repeats=False)
    found = [_judged(name, values, held_out) for name, values in _values(unused | used).items()]
    giving_away = [_giveaway(name, name in used) for name, gain in found if gain is None]
    gains = [(gain, name) for name, gain in found if gain and name in unused]
    return giving_away + _helpful(sorted(gains, reverse=True))


def _values(columns: Mapping[str, ArrowArray]) -> dict[str, Array]:
    """Return each row's number for its category or bin, as a field would have it."""
    from termsieve.text.field_learning import learn_fields

    found = {}
    for name, column in columns.items():
        rows = with_fields([""] * len(column), {"column": column})
        tokens = field_tokens(rows, learn_fields(rows))
        assert tokens is not None
        found[name] = tokens[1][:, 0]
    return found


def _judged(name: str, values: Array, held_out: OutOfFold) -> tuple[str, float | None]:
    """Return a column's clear gain in accuracy, or zero; or None if it gives the label away."""
    places = np.flatnonzero(held_out.rows < len(values))
    if len(places) == 0:
        return name, 0.0
    targets = held_out.dataset.targets
    alone = np.empty((len(held_out.rows), len(targets.classes)))
    alone[:] = rates = (targets.class_sizes + 0.5) / (targets.weights.sum() + 1)
    for number, split in enumerate(held_out.splits):
        known = split.training[split.training < len(values)]
        own = places[held_out.folds[places] == number]
        by_value = _rates_by_value(values[known], targets.take(known), values.max() + 1, rates)
        alone[own] = by_value[values[held_out.rows[own]]]
    rule = DecisionRule("any" if targets.multilabel else "one")

    def is_right(probabilities: Array) -> Array:
        return held_out.with_probabilities(probabilities).decided(rule).matches().is_right[places]

    guessing = is_right(np.broadcast_to(rates, alone.shape)).mean()
    if is_right(alone).mean() - guessing >= _GIVES_AWAY * (1 - guessing) > 0:
        return name, None
    text = held_out.probabilities
    both = text * (alone / rates) ** _TRUST
    if targets.multilabel:
        both /= both + (1 - text) * ((1 - alone) / (1 - rates)) ** _TRUST
    gains = is_right(both).astype(float) - is_right(text)
    is_clear = gains.mean() > max(_LEAST_GAIN, _CLEARLY * gains.std() / np.sqrt(len(gains)))
    return name, float(gains.mean()) if is_clear else 0.0


def _rates_by_value(values: Array, targets: Targets, width: int, rates: Array) -> Array:
    """Return values × classes: how often each class has each value."""
    rows = sp.csr_array((targets.weights, (values, np.arange(len(values)))), (width, len(values)))
    counts = (rows @ targets.membership).toarray() + _PRIOR_ROWS * rates
    return np.asarray(counts / (rows.sum(axis=1)[:, None] + _PRIOR_ROWS))


def _giveaway(name: str, is_used: bool) -> dict[str, Any]:
    advice = "Leave it out unless" if is_used else "Use it as a field only if"
    message = (
        f"The column {name!r} gives the label away almost by itself. {advice} it is known before "
        "the label is."
    )
    return {"kind": "giveaway_column", "count": 1, "columns": [name], "message": message}


def _helpful(gains: list[tuple[float, str]]) -> list[dict[str, Any]]:
    if not gains:
        return []
    names = [name for _, name in gains]
    options = " ".join(f"--field {shlex.quote(name)}" for name in names)
    message = (
        f"Unused columns would help: {names[0]!r} alone adds about {gains[0][0]:.2f} to the "
        f"accuracy. If new rows will have them too, give {options}"
    )
    return [{"kind": "useful_columns", "count": len(names), "columns": names, "message": message}]
