"""Helpers to build and convert Arrow arrays.

Arrays are built from buffers, because pa.array and pa.scalar import pandas if it is installed.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.support.arrays import Array, ArrowArray

TEXT = pa.large_string()


def numbers(values: Array) -> ArrowArray:
    """Return integers as an Arrow int64 array."""
    values = np.ascontiguousarray(values, np.int64)
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def floats(values: Array) -> ArrowArray:
    """Return floats as an Arrow float64 array."""
    values = np.ascontiguousarray(values, np.float64)
    return pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])


def to_floats(values: ArrowArray) -> Array:
    """Return an Arrow float64 array as a NumPy one, with NaN for each null."""
    if not len(values):
        return np.zeros(0)
    values = pc.coalesce(values, floats(np.array([np.nan]))[0])
    return np.frombuffer(values.buffers()[1], np.float64, len(values), 8 * values.offset)


def to_numpy(values: ArrowArray) -> Array:
    """Return Arrow integers or booleans, none of them null, as an int64 NumPy array."""
    values = values.cast(pa.int64())
    if not len(values):
        return np.zeros(0, np.int64)
    return np.frombuffer(values.buffers()[1], np.int64, len(values), 8 * values.offset)


def from_utf8(values: Sequence[bytes]) -> ArrowArray:
    """Return UTF-8 byte strings as an Arrow string array."""
    buffers = [None, pa.py_buffer(_offsets(values)), pa.py_buffer(b"".join(values))]
    return pa.Array.from_buffers(TEXT, len(values), buffers)


def is_utf8(data: bytes) -> bool:
    """Return whether bytes are valid UTF-8, several times faster than decoding them."""
    try:
        from_utf8([data]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def strings(values: Sequence[str]) -> ArrowArray:
    """Return Python strings as an Arrow string array."""
    return from_utf8([value.encode() for value in values])


def optional_strings(values: Sequence[str | None]) -> ArrowArray:
    """Return Python strings as an Arrow string array; None becomes null."""
    buffers = strings([value or "" for value in values]).buffers()
    return pa.Array.from_buffers(TEXT, len(values), [_present(values), *buffers[1:]])


def scalar(value: str) -> ArrowArray:
    """Return a string as an Arrow scalar."""
    return strings([value])[0]


def string_lists(rows: Sequence[Sequence[str] | None]) -> ArrowArray:
    """Return lists of strings as an Arrow list array; None becomes null."""
    lists = [row or () for row in rows]
    buffers = [_present(rows), pa.py_buffer(_offsets(lists))]
    items = strings(list(chain.from_iterable(lists)))
    return pa.Array.from_buffers(pa.large_list(TEXT), len(rows), buffers, children=[items])


def is_list(column: ArrowArray) -> bool:
    """Return whether a column has any of Arrow's list types."""
    kind = column.type
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def as_cells(column: ArrowArray) -> ArrowArray:
    """Cast a column of any plain type to strings, or to lists of strings."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_floating(column.type):  # NaN is how data frames write a gap
        column = pc.if_else(pc.is_nan(column), pa.nulls(1, column.type)[0], column)
    return column.cast(pa.large_list(TEXT) if is_list(column) else TEXT)


def as_text(cells: ArrowArray, separator: str = "\n") -> ArrowArray:
    """Return one string per cell: lists are joined, and nulls become empty."""
    if is_list(cells):
        # A single null item would make the whole join null.
        items = as_text(cells.values)
        filled = pa.Array.from_buffers(
            cells.type, len(cells), cells.buffers()[:2], offset=cells.offset, children=[items]
        )
        cells = pc.binary_join(filled, scalar(separator))
    return pc.coalesce(cells, scalar("")) if cells.null_count else cells


def _present(values: Sequence[object]) -> ArrowArray:
    present = np.array([value is not None for value in values], bool)
    return pa.py_buffer(np.packbits(present, bitorder="little"))


def _offsets(values: Sequence[Sequence[object]]) -> Array:
    offsets = np.zeros(len(values) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, values), np.int64, len(values)), out=offsets[1:])
    return offsets
