"""The columns that rows carry beside their texts, as Arrow arrays of numbers or of strings."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.support.arrays import Array, ArrowArray, is_missing
from termsieve.support.arrow import TEXT, floats, from_utf8, optional_strings, to_floats, to_numpy
from termsieve.support.errors import InputError, warn
from termsieve.text.fields import number_text

# A packed row is its text and then, for each field: _NEXT, its name, _NUMBER or _STRING, and its
# value. UTF-8 has none of these bytes, so no text can pass for a field.
_NEXT, _NUMBER, _STRING = b"\xff", b"\xfe", b"\xfd"
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$"
_LARGEST_WHOLE = 2**53  # above this, a float skips whole numbers


def field_column(name: str, column: Any) -> ArrowArray:
    """Convert a list, or a NumPy, pandas, polars or Arrow column, to float64 or to strings."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if isinstance(column, pa.Array):
        return _from_arrow(name, column)
    if str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum")):
        return _as_strings(name, list(column))
    if hasattr(column, "to_arrow"):
        return _from_arrow(name, column.to_arrow())
    if getattr(getattr(column, "dtype", None), "kind", "O") in "iuf":
        return _from_arrow(name, pa.array(column, from_pandas=True))
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    if all(map(_is_number_or_missing, cells)):
        return floats(np.array([np.nan if is_missing(cell) else cell for cell in cells], float))
    return _as_strings(name, cells)


def holds_numbers(column: ArrowArray) -> bool:
    """Return whether a field's column is of numbers, and not of strings."""
    return bool(pa.types.is_floating(column.type))


def numbers_in(name: str, column: ArrowArray) -> Array:
    """Return a field's values as floats, with NaN for each that is no finite number."""
    if not holds_numbers(column):
        cells = pc.utf8_trim_whitespace(column)
        is_number = pc.match_substring_regex(cells, _PLAIN_NUMBER)
        if pc.any(pc.and_not(pc.binary_length(cells).cast(pa.bool_()), is_number)).as_py():
            warn(f"Some values of the field {name!r} are not numbers, and count as missing.")
        column = pc.if_else(is_number, cells, pa.nulls(1, TEXT)[0]).cast(pa.float64())
    values = to_floats(column)
    return np.where(np.isfinite(values), values + 0.0, np.nan)


def distinct_strings(column: ArrowArray) -> tuple[list[str], Array]:
    """Return a field's distinct values as strings, and each row's place among them."""
    coded = pc.dictionary_encode(column, null_encoding="encode")
    return [_string(value) or "" for value in coded.dictionary.to_pylist()], to_numpy(coded.indices)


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
    cells, fields = pc.split_pattern(rows, _NEXT).flatten(), {}
    columns = [cells[place :: len(first)] for place in range(len(first))]
    for cell, column in zip(first[1:], columns[1:], strict=True):
        name = cell.replace(_STRING, _NUMBER).partition(_NUMBER)[0]
        values = pc.binary_replace_slice(column, 0, len(name) + 1, b"").view(TEXT)
        if pc.all(pc.starts_with(column, name + _NUMBER)).as_py():
            values = floats(numbers_in("", pc.replace_substring_regex(values, "nan|-?inf", "")))
        fields[name.decode()] = values
    return columns[0].view(TEXT), fields


def _binary(value: bytes) -> Any:
    return from_utf8([value]).view(pa.large_binary())[0]


def _from_arrow(name: str, column: ArrowArray) -> ArrowArray:
    kind = column.type
    if pa.types.is_integer(kind):
        ends = pc.min_max(column).as_py().values()
        is_exact = all(abs(end or 0) <= _LARGEST_WHOLE for end in ends)
        return column.cast(pa.float64() if is_exact else TEXT)
    if kind == pa.float64():
        return column
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column.cast(TEXT).cast(pa.float64())  # so that a 32-bit 0.1 stays 0.1
    if str(kind) in ("string", "large_string", "string_view"):
        return column.cast(TEXT)
    return _as_strings(name, column.to_pylist())


def _is_number_or_missing(cell: Any) -> bool:
    if isinstance(cell, int | np.integer):
        return not isinstance(cell, bool) and abs(int(cell)) <= _LARGEST_WHOLE
    return isinstance(cell, Real) or type(cell).__name__ == "Decimal" or is_missing(cell)


def _as_strings(name: str, cells: list[Any]) -> ArrowArray:
    for cell in cells:
        if isinstance(cell, list | tuple | set | dict | bytes | np.ndarray):
            raise InputError(
                f"The field {name!r} holds a value of type {type(cell).__name__}; give one "
                "number or one string in each row."
            )
    return optional_strings([_string(cell) for cell in cells])


def _string(cell: Any) -> str | None:
    if is_missing(cell):
        return None
    if isinstance(cell, float | np.floating):
        return number_text(float(cell))
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return str(cell).encode("utf-8", "replace").decode()
