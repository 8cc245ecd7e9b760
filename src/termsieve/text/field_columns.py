"""The columns that rows carry beside their texts, as Arrow arrays of numbers or of strings."""

from collections.abc import Mapping
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import TEXT, floats, from_utf8, scalar, to_floats, to_numpy
from termsieve.support.cells import as_field
from termsieve.support.errors import InputError

# A packed row is its text and then, for each field: _NEXT, its name, _NUMBER or _STRING, and its
# value. UTF-8 has none of these bytes, so no text can pass for a field.
_NEXT, _NUMBER, _STRING = b"\xff", b"\xfe", b"\xfd"


def field_column(name: str, column: Any, is_numbers: bool | None = None) -> ArrowArray:
    """Convert a list, or a NumPy, pandas, polars or Arrow column, as if it were read from a file.

    Without `is_numbers` the values decide the kind, unless the column is typed as categories.
    """
    dtype = str(getattr(column, "dtype", "")).lower()
    if is_numbers is None and dtype.startswith(("categor", "enum")):
        is_numbers = False
    # Parsing takes milliseconds, which a service that predicts row by row would feel.
    if is_numbers and isinstance(column, list) and {*map(type, column)} <= {int, float, NoneType}:
        return floats(np.array(column, float))
    if is_numbers is not False and dtype == "float64" and hasattr(column, "to_numpy"):
        return floats(column.to_numpy())
    return as_field(column, name, is_numbers)


def is_field_column(column: Any) -> bool:
    """Return whether a column has one of the types that `field_column` gives."""
    return isinstance(column, pa.Array) and column.type in (pa.float64(), pa.string(), TEXT)


def holds_numbers(column: ArrowArray) -> bool:
    """Return whether a field's column is of numbers, and not of strings."""
    return bool(pa.types.is_floating(column.type))


def numbers_in(name: str, column: ArrowArray) -> Array:
    """Return a field's values as floats, with NaN for each that is no finite number."""
    values = to_floats(column if holds_numbers(column) else as_field(column, name, True))
    return np.where(np.isfinite(values), values + 0.0, np.nan)


def distinct_strings(name: str, column: ArrowArray) -> tuple[list[str], Array]:
    """Return a field's distinct values as strings, and each row's place among them."""
    strings = as_field(column, name, False) if holds_numbers(column) else column
    coded = pc.dictionary_encode(strings, null_encoding="encode")
    return [value or "" for value in coded.dictionary.to_pylist()], to_numpy(coded.indices)


def packed(texts: ArrowArray, fields: Mapping[str, ArrowArray]) -> ArrowArray:
    """Return one binary array that holds the texts and their fields."""
    pieces = [texts.view(pa.large_binary())]
    for name, column in fields.items():
        heading = _NEXT + name.encode() + (_NUMBER if holds_numbers(column) else _STRING)
        pieces += [_binary(heading), column.cast(TEXT).view(pa.large_binary())]
    return pc.binary_join_element_wise(*pieces, _binary(b""), null_handling="replace")


def unpacked(rows: ArrowArray) -> tuple[ArrowArray, dict[str, ArrowArray]]:
    """Return the texts and the fields of rows that `packed` made."""
    if len(rows) == 0:
        return rows.view(TEXT), {}
    first = rows[0].as_py().split(_NEXT)
    if len(first) == 1:
        raise InputError("Text 0 is of type bytes; every text must be a str.")
    cells = pc.split_pattern(rows, _NEXT).flatten()
    fields = {}
    columns = [cells[place :: len(first)] for place in range(len(first))]
    for cell, column in zip(first[1:], columns[1:], strict=True):
        name = cell.replace(_STRING, _NUMBER).partition(_NUMBER)[0]
        values = pc.binary_replace_slice(column, 0, len(name) + 1, b"").view(TEXT)
        if pc.all(pc.starts_with(column, name + _NUMBER)).as_py():
            values = pc.if_else(pc.equal(values, scalar("")), scalar("nan"), values).cast(
                pa.float64()
            )
        fields[name.decode()] = values
    return columns[0].view(TEXT), fields


def _binary(value: bytes) -> Any:
    return from_utf8([value]).view(pa.large_binary())[0]
