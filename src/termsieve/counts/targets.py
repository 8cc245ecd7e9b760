"""Encoding of labels as class numbers, with one or several labels per document."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from termsieve.counts.soft_labels import SoftLabels, soft_labels
from termsieve.support.arrays import Array, ArrowArray, Matrix, is_missing
from termsieve.support.errors import InputError

_MOST_WEIGHT = 1e15  # of all rows together


@dataclass(frozen=True)
class Targets:
    """Encoded labels: the classes and the sample weight of each document."""

    classes: Array  # in the type that the user gave
    membership: Matrix  # documents × classes, 1.0 where the document has the class
    weights: Array  # float64, one per document
    multilabel: bool
    shares: Matrix = None  # soft labels, of which `membership` then has the likeliest

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def codes(self) -> Array:
        """Each document's class number. Only for single-label data."""
        if self.multilabel:
            raise InputError("This step needs one label per row, but some rows have several.")
        return np.asarray(self.membership.indices)

    @property
    def probabilities(self) -> Matrix:
        """Documents × classes: the soft labels if there are any, or else the labels."""
        return self.membership if self.shares is None else self.shares

    @cached_property
    def class_sizes(self) -> Array:
        """The summed weight of each class's documents."""
        return np.asarray(self.membership.T @ self.weights)

    def take(self, rows: Array) -> "Targets":
        """The given rows. Class numbers stay as they are, so a class may be left empty."""
        shares = None if self.shares is None else self.shares[rows]
        return Targets(
            self.classes, self.membership[rows], self.weights[rows], self.multilabel, shares
        )

    def as_counts(self) -> "Targets":
        """Scale weights up to a mean of at least 1: penalties and smoothing expect counts.

        Weights that would overflow a count are scaled down.
        """
        if (excess := (self.weights / _MOST_WEIGHT).sum()) > 1:
            return replace(self, weights=self.weights / excess)
        mean = self.weights[self.weights > 0].mean() if self.weights.any() else 1
        return self if mean >= 1 else replace(self, weights=self.weights / mean)

    def without_empty_classes(self) -> "Targets":
        """Drop the classes that have no weight, and renumber the rest."""
        filled = np.flatnonzero(self.class_sizes > 0)
        return self if len(filled) == len(self.classes) else self.of_classes(filled)

    def of_classes(self, numbers: Array) -> "Targets":
        """Keep all rows, but only these classes."""
        shares = None if self.shares is None else _summing(self.shares[:, numbers], self.multilabel)
        membership = self.membership[:, numbers]
        return replace(self, classes=self.classes[numbers], membership=membership, shares=shares)

    def among(self, others: Array) -> "Targets":
        """Return the same labels, with any new classes of `others` added as empty classes."""
        known = set(self.classes.tolist())
        further = [label for label in others.tolist() if label not in known]
        if not further:
            return self
        classes = np.array([*self.classes.tolist(), *further], object)
        cells = self.membership.data, self.membership.indices, self.membership.indptr
        membership = sp.csr_array(cells, shape=(len(self), len(classes)))
        return replace(self, classes=classes, membership=membership, shares=None)

    def balanced(self, shares: Array | float = 1.0) -> "Targets":
        """Keep the total weight, and divide it among the classes equally or by `shares`."""
        by_class = shares / np.where(self.class_sizes > 0, self.class_sizes, 1)
        weights = self.weights * by_class[self.codes]
        return replace(self, weights=weights * (self.weights.sum() / weights.sum()))

    def require_two_classes(self) -> None:
        """Raise InputError unless at least two classes have rows."""
        present = self.classes[self.class_sizes > 0].tolist()
        if len(present) < 2:
            found = f"only one class, {present[0]!r}" if present else "no class"
            raise InputError(f"The labels have {found}; training needs at least two classes.")


def encode_targets(labels: Any, sample_weight: Any = None) -> Targets:
    """Encode labels: one per document, a collection per document, or a 0/1 matrix."""
    if not sp.issparse(labels):
        labels = _as_array(labels)
    multilabel = True
    if labels.ndim == 2:
        classes, membership = np.arange(labels.shape[1]), _indicator(labels)
    elif labels.dtype == object and any(_is_collection(row) for row in labels):
        rows = [set(row) if _is_collection(row) else {row} for row in labels]
        classes, codes = _number(_as_array([label for row in rows for label in row]))
        membership = _membership(codes, np.cumsum([0, *map(len, rows)]), len(classes))
    else:
        classes, codes = _number(labels)
        membership = _membership(codes, np.arange(len(codes) + 1), len(classes))
        multilabel = False
    return Targets(classes, membership, _weights(sample_weight, labels.shape[0]), multilabel)


def encode_labelled(labels: Any, sample_weight: Any = None) -> tuple[Targets, Array]:
    """Return the targets of the rows that have a label, and a mask of those rows."""
    if soft := soft_labels(labels):
        return encode_soft(soft, sample_weight)
    if sp.issparse(labels) or (labels := _as_array(labels)).ndim == 2:
        return encode_targets(labels, sample_weight), np.ones(labels.shape[0], bool)
    labelled = np.ones(len(labels), bool)
    if labels.dtype.kind == "U":
        labelled = np.strings.strip(labels) != ""
    elif labels.dtype.kind in "fO":
        labelled = ~np.fromiter(map(_is_blank, labels), bool, len(labels))
    if labelled.all():
        return encode_targets(labels, sample_weight), labelled
    weights = None if sample_weight is None else _weights(sample_weight, len(labels))[labelled]
    return encode_targets(labels[labelled].tolist(), weights), labelled


def encode_soft(labels: SoftLabels, sample_weight: Any = None) -> tuple[Targets, Array]:
    """`encode_labelled` for soft labels. Only a teacher's can tie, and then the last class wins."""
    classes, values, multilabel = labels
    labelled = ~np.isnan(values[:, 0])
    values = values[labelled]
    weights = _weights(sample_weight, len(labelled))[labelled]
    if multilabel:
        membership = sp.csr_array(values >= 0.5, dtype=np.float64)
    else:
        codes = (len(classes) - 1 - values[:, ::-1].argmax(axis=1)).astype(np.int32)
        membership = _membership(codes, np.arange(len(codes) + 1), len(classes))
    shares = _summing(sp.csr_array(values), multilabel)
    return Targets(classes, membership, weights, multilabel, shares), labelled


def _summing(shares: Matrix, multilabel: bool) -> Matrix:
    """Make the shares of exclusive classes sum to 1 in each row."""
    if not multilabel:
        shares.data = shares.data / shares.sum(axis=1).repeat(np.diff(shares.indptr))
    return shares


def _is_blank(label: object) -> bool:
    return not label.strip() if isinstance(label, str) else is_missing(label)


def encode_column(labels: ArrowArray) -> Targets:
    """`encode_targets` for Arrow strings or lists of them, with no Python object for each row."""
    from termsieve.support.arrow import is_list, to_numpy

    several = is_list(labels)
    encoded = (labels.flatten() if several else labels).dictionary_encode()
    classes, codes = _number(np.array(encoded.dictionary.to_pylist(), str))
    sizes = to_numpy(labels.value_lengths()) if several else np.ones(len(labels), int)
    offsets = np.append(0, sizes.cumsum())
    membership = _membership(codes[to_numpy(encoded.indices)], offsets, len(classes))
    return Targets(classes, membership, np.ones(len(labels)), several)


def is_indicator(labels: Any) -> bool:
    """Return whether the labels are a matrix with a column for each class."""
    if isinstance(labels, list | tuple):
        return _is_nested_indicator(labels)
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if len(shape) == 1 or hasattr(labels, "to_pylist"):  # a column may hold a list in each row
        shape = _as_array(labels).shape
    return len(shape) == 2 and shape[1] > 1


def _is_nested_indicator(rows: list[Any] | tuple[Any, ...] | Array) -> bool:
    """Rows of one length, above 1, that hold only 0 and 1. Sets of labels would vary more."""
    width = len(rows[0]) if len(rows) and isinstance(rows[0], list | tuple | np.ndarray) else 0
    return width > 1 and all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == width and set(row) <= {0, 1}
        for row in rows
    )


def _is_collection(row: object) -> bool:
    return isinstance(row, list | tuple | set | frozenset | np.ndarray)


def _as_array(labels: Any) -> Array:
    if labels is None or isinstance(labels, str | bytes):
        raise InputError(f"y should be a list with a label for each text, not {labels!r}.")
    if hasattr(labels, "to_pylist"):
        labels = labels.to_pylist()
    if hasattr(labels, "__array__"):
        array = np.asarray(labels)
        if array.dtype == object and array.ndim == 1 and _is_nested_indicator(array):
            return np.array(array.tolist())
        if array.dtype.kind == "f" and hasattr(labels, "to_list") and np.isnan(array).any():
            return _as_array(labels.to_list())  # NumPy makes floats of integers with gaps
        return array.ravel() if array.ndim == 2 and array.shape[1] == 1 else array
    labels = list(labels)
    if _is_nested_indicator(labels):
        return np.array(labels)
    kinds = set(map(type, labels))
    if len(kinds) == 1 and np.isscalar(labels[0]):
        return np.array(labels)
    # NumPy would turn mixed labels into strings, and lists of equal length into a matrix.
    return np.fromiter(labels, object, len(labels))


def _number(labels: Array) -> tuple[Array, Array]:
    values = labels.tolist()
    distinct = set(values)
    if any(is_missing(label) for label in distinct):
        raise InputError("Some rows have no label (None or NaN); drop them or label them.")
    if any(isinstance(label, float) and not label.is_integer() for label in distinct):
        raise InputError("Unknown label type: continuous. Labels must name classes.")
    try:
        number = {label: code for code, label in enumerate(sorted(distinct))}
    except TypeError:
        raise InputError("The labels mix types, such as text and numbers; use one.") from None
    codes = np.fromiter(map(number.__getitem__, values), np.int32, len(values))
    return np.array(list(number), dtype=labels.dtype), codes


def _membership(codes: Array, offsets: Array, classes: int) -> Matrix:
    shape = (len(offsets) - 1, classes)
    membership = sp.csr_array((np.ones(len(codes)), codes, offsets.astype(np.int32)), shape=shape)
    membership.sort_indices()
    return membership


def _indicator(labels: Any) -> Matrix:
    if not np.isin(labels.tocoo().data if sp.issparse(labels) else labels, (0, 1)).all():
        raise InputError("A matrix of labels must contain only 0 and 1, with a column per class.")
    return sp.csr_array(labels != 0, dtype=np.float64)


def _weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {rows} rows.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("Sample weights must be finite and not negative.")
    if not weights.any():
        raise InputError("Every sample weight is zero; at least one must be above zero.")
    return weights
