"""Soft labels: a probability for each class, in place of one class."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from termsieve.support.arrays import Array, is_missing
from termsieve.support.errors import InputError
from termsieve.text.frames import frame_columns

_ROUNDING = 0.02  # how far a row's sum may be from 1 with exclusive classes
_TIE = 1e-9


class SoftLabels(NamedTuple):
    """Rows × classes probabilities. A row without a label has NaN."""

    classes: Array
    values: Array
    multilabel: bool


def soft_labels(labels: Any) -> SoftLabels | None:
    """Recognise a matrix or frame of probabilities, a dict per row, or shares for class 1 of 2."""
    if isinstance(labels, SoftLabels):
        return labels
    if hasattr(labels, "to_pylist") and not frame_columns(labels):
        labels = labels.to_pylist()
    if isinstance(labels, list | tuple):
        first = next((row for row in labels if row is not None), None)
        if isinstance(first, str | int | set):
            return None
    elif not hasattr(labels, "__array__"):
        return None
    try:
        values = np.asarray(labels)
    except ValueError:  # lists of labels, of unequal lengths
        return None
    if values.dtype == object and values.ndim == 1:
        first = next((row for row in values if not is_missing(row)), None)
        if isinstance(first, Mapping):
            return _from_mappings(values)
        if isinstance(first, float) and all(
            r is None or isinstance(r, float | int) for r in values
        ):
            values = values.astype(float)
    if values.dtype.kind != "f" or not ((values > 0) & (values < 1)).any():
        return None
    if values.ndim == 2 and values.shape[1] > 1:
        return _checked(frame_columns(labels) or list(range(values.shape[1])), values)
    shares = values.ravel()
    if ((shares < 0) | (shares > 1)).any():  # measurements, which are refused as such
        return None
    return _checked([0, 1], np.column_stack([1 - shares, shares]))


def _from_mappings(rows: Array) -> SoftLabels:
    given: list[Any] = [{} if is_missing(row) else row for row in rows]
    try:
        names = list({name: None for row in given for name in row})
        values = np.array([[row.get(name) or 0 for name in names] for row in given], float)
    except (AttributeError, TypeError, ValueError):
        raise InputError("Each soft label must be a dict from classes to numbers.") from None
    values[[not row for row in given]] = np.nan
    return _checked(names, values)


def _checked(names: list[Any], values: Array) -> SoftLabels:
    if len(set(map(type, names))) > 1 or len(set(names)) < len(names):
        raise InputError("The classes of soft labels need distinct names, all of one type.")
    if ((values < 0) | (values > 1)).any():
        raise InputError(
            "Soft labels must be probabilities from 0 to 1; divide votes by their sum."
        )
    classes = np.array(names)
    is_blank = np.isnan(values).all(axis=1)
    order = np.argsort(classes)
    values = np.nan_to_num(values[:, order].astype(float))
    sums = values.sum(axis=1)
    multilabel = bool((np.abs(sums[sums > 0] - 1) > _ROUNDING).any())
    values[is_blank if multilabel else sums == 0] = np.nan
    if not multilabel:  # a tie has no likeliest class
        values[(values >= values.max(axis=1, keepdims=True) - _TIE).sum(axis=1) > 1] = np.nan
    return SoftLabels(classes[order], values, multilabel)
