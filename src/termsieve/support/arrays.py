"""Array type aliases and small helpers that all layers share."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# SciPy and pyarrow ship no types; these aliases say what is meant.
Matrix: TypeAlias = Any  # a scipy.sparse.csr_array: sorted indices, no duplicates, no stored zeros
ArrowArray: TypeAlias = Any


def is_missing(value: object) -> bool:
    """Return whether a value marks an empty cell: None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def python_values(column: Any) -> list[Any]:
    """Return any column as a list. Iterating over an Arrow column would give its own scalars."""
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def ratio(top: Any, bottom: Any) -> Array:
    """Return top / bottom, or 0 where bottom is 0."""
    if np.all(bottom):
        return np.asarray(top / bottom)
    return np.asarray(top / np.where(bottom, bottom, np.inf))


def significant(values: Array, digits: int) -> Array:
    """Round to `digits` significant digits, so a model holds only what its file stores."""
    with np.errstate(divide="ignore", invalid="ignore"):
        places = np.clip(digits - 1 - np.floor(np.log10(np.abs(values))), 0, 12)
        powers = 10 ** np.arange(13, dtype=places.dtype)  # looking up is quicker than raising
        scale = powers.take(places.astype(np.intp), mode="clip")
    return np.asarray(np.rint(values * scale) / scale + 0.0)


class SparseRows(NamedTuple):
    """Compressed sparse rows with sorted columns. In this form, predicting needs no SciPy."""

    values: Array  # int32
    columns: Array  # int32
    offsets: Array  # int64

    @classmethod
    def of(cls, matrix: Matrix) -> "SparseRows":
        """Convert a SciPy CSR matrix."""
        columns = np.require(matrix.indices, np.int32, "W")
        return cls(matrix.data, columns, matrix.indptr.astype(np.int64))

    @classmethod
    def stack(cls, pieces: list["SparseRows"]) -> "SparseRows":
        """Concatenate the rows of several pieces."""
        if len(pieces) == 1:
            return pieces[0]
        values, columns, offsets = zip(*pieces, strict=True)
        return cls(np.concatenate(values), np.concatenate(columns), joined_offsets(offsets))

    def matrix(self, width: int) -> Matrix:
        """Convert to a SciPy CSR matrix with `width` columns."""
        import scipy.sparse as sp

        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        matrix = sp.csr_array((self.values, self.columns, offsets), (len(offsets) - 1, width))
        matrix.has_canonical_format = True
        return matrix


def joined_offsets(pieces: Sequence[Array]) -> Array:
    """Concatenate the offset arrays of consecutive ragged arrays."""
    return np.cumsum(np.concatenate([[0], *map(np.diff, pieces)]))


def is_dask(column: Any) -> bool:
    """Return whether this is a Dask collection."""
    return hasattr(column, "__dask_graph__")
