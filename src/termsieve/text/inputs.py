"""Conversion of any column of strings to one of the forms that the tokenizer reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from termsieve.support.arrays import Array, ArrowArray, is_missing, python_values
from termsieve.support.errors import InputError

# No phrase spans a form feed. It is scanned as a token, and never counted as a term.
BREAK = "\f"
# Joins the text columns of a row. It is white space, and starts a line for the rules about mail.
COLUMN_SEPARATOR = BREAK + "\n"


@dataclass(frozen=True, slots=True)
class Encoded:
    """Texts in Arrow's layout: one UTF-8 buffer and the offsets into it."""

    data: Array  # always read-only, so that the scanner is compiled once
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    def rows(self, start: int, stop: int) -> "Encoded":
        return Encoded(self.data, self.offsets[start : stop + 1])

    def take(self, rows: Array) -> "Encoded":
        starts, ends = self.offsets[rows].tolist(), self.offsets[rows + 1].tolist()
        view = self.data.data
        return _joined([view[start:end] for start, end in zip(starts, ends, strict=True)])

    def encoded(self) -> "Encoded":
        return self

    def tolist(self) -> list[str]:
        view = self.data.data
        offsets = self.offsets.tolist()
        return [str(view[offsets[row] : offsets[row + 1]], "utf-8") for row in range(len(self))]

    def to_arrow(self) -> ArrowArray:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)


@dataclass(frozen=True, slots=True)
class Listed:
    """Texts as Python strings, encoded one block at a time to avoid a full copy."""

    strings: list[str]
    offsets: Array  # in characters

    def __len__(self) -> int:
        return len(self.strings)

    @property
    def size(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    def rows(self, start: int, stop: int) -> "Listed":
        return Listed(self.strings[start:stop], self.offsets[start : stop + 1])

    def take(self, rows: Array) -> "Listed":
        return _listed([self.strings[row] for row in rows.tolist()])

    def encoded(self) -> Encoded:
        if all(map(str.isascii, self.strings)):  # then characters are bytes
            data = np.frombuffer("".join(self.strings).encode(), np.uint8)
            return Encoded(data, self.offsets - self.offsets[0])
        # A lone surrogate has no UTF-8 form, and is no part of any word.
        return _joined([text.encode("utf-8", "replace") for text in self.strings])

    def tolist(self) -> list[str]:
        return self.encoded().tolist()

    def to_arrow(self) -> ArrowArray:
        return self.encoded().to_arrow()


@dataclass(frozen=True, slots=True)
class Records:
    """Texts with the columns of their fields beside them. Sizes and offsets are of the texts."""

    texts: Encoded | Listed
    fields: dict[str, ArrowArray]  # float64 or strings

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def offsets(self) -> Array:
        return self.texts.offsets

    @property
    def size(self) -> int:
        return self.texts.size

    def rows(self, start: int, stop: int) -> "Records":
        fields = {name: column[start:stop] for name, column in self.fields.items()}
        return Records(self.texts.rows(start, stop), fields)

    def take(self, rows: Array) -> "Records":
        from termsieve.support.arrow import numbers

        fields = {name: column.take(numbers(rows)) for name, column in self.fields.items()}
        return Records(self.texts.take(rows), fields)

    def encoded(self) -> Encoded:
        return self.texts.encoded()

    def tolist(self) -> list[str]:
        return self.texts.tolist()

    def to_arrow(self) -> ArrowArray:
        """Pack each text with its fields in one binary value, which `as_texts` takes apart."""
        from termsieve.text.field_columns import packed

        return packed(self.texts.to_arrow(), self.fields)


Texts: TypeAlias = Encoded | Listed | Records


def as_texts(column: Any) -> Texts:
    """Convert an iterable of str, or a NumPy, pandas, polars or Arrow column, to `Texts`.

    A missing value becomes an empty text. The columns of a frame are joined by COLUMN_SEPARATOR.
    """
    if isinstance(column, Texts):
        return column
    if not isinstance(column, list):
        column = _one_column(column)
        if _is_arrow_text(column):
            return _from_arrow(column)
        if str(getattr(column, "type", "")) == "large_binary":
            from termsieve.text.field_columns import unpacked

            return with_fields(*unpacked(column))
        column = python_values(column)
    try:
        return _listed(column)
    except TypeError:
        return as_texts([_text(value, row) for row, value in enumerate(column)])


def with_fields(texts: Any, fields: Mapping[str, Any]) -> Texts:
    """Return texts that carry these columns, each of numbers or of strings, as their fields."""
    given = as_texts(texts)
    if not fields:
        return given
    from termsieve.text.field_columns import field_column, is_field_column

    columns = {
        name: column if is_field_column(column) else field_column(name, column)
        for name, column in fields.items()
    }
    for name, column in columns.items():
        if len(column) != len(given):
            raise InputError(f"There are {len(given)} texts but {len(column)} values of {name!r}.")
    return Records(given.texts if isinstance(given, Records) else given, columns)


def fields_of(texts: Texts) -> dict[str, ArrowArray]:
    """Return the columns that texts carry, by name."""
    return texts.fields if isinstance(texts, Records) else {}


def joined_columns(columns: Sequence[Any]) -> Texts:
    """Return one text for each row of these columns."""
    if len(columns) == 1:
        return as_texts(columns[0])
    rows = zip(*(as_texts(column).tolist() for column in columns), strict=True)
    return _listed([COLUMN_SEPARATOR.join(cells) for cells in rows])


def shown(text: str) -> str:
    """Return a text for output, with a plain line break between its columns."""
    return text.replace(COLUMN_SEPARATOR, "\n")


def _one_column(column: Any) -> Any:
    if isinstance(column, str | bytes):
        raise InputError("A single string was given where texts are expected; put it in a list.")
    if isinstance(column, dict) or not (hasattr(column, "__iter__") or hasattr(column, "num_rows")):
        raise InputError(f"The texts must be a list or a column, not {type(column).__name__}.")
    shape: tuple[int, ...] = getattr(column, "shape", ())
    if len(shape) > 1:
        if len(shape) > 2 or shape[1] == 0 or hasattr(column, "nnz"):
            raise InputError(f"The texts have shape {shape}; give columns of strings.")
        return [
            COLUMN_SEPARATOR.join([_text(cell, row) for cell in cells])
            for row, cells in enumerate(np.asarray(column).tolist())
        ]
    if hasattr(column, "__arrow_c_stream__") and "str" in str(getattr(column, "dtype", "")).lower():
        import pyarrow as pa

        return pa.chunked_array(column)
    return column


def _is_arrow_text(column: Any) -> bool:
    return str(getattr(column, "type", "")) in ("string", "large_string", "string_view")


def _from_arrow(column: ArrowArray) -> Encoded:
    import pyarrow as pa

    if column.type != pa.large_string():
        column = column.cast(pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if column.null_count:
        column = column.fill_null("")
    if len(column) == 0:
        return _joined([])
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset).copy()
    return Encoded(np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8), bounds)


def _listed(strings: list[str]) -> Listed:
    return Listed(strings, _offsets(map(str.__len__, strings), len(strings)))


def _joined(pieces: list[bytes] | list[memoryview]) -> Encoded:
    offsets = _offsets(map(len, pieces), len(pieces))
    return Encoded(np.frombuffer(b"".join(pieces), np.uint8), offsets)


def _offsets(lengths: Iterable[int], count: int) -> Array:
    return np.fromiter(accumulate(lengths, initial=0), np.int64, count + 1)


def _text(value: object, row: int) -> str:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    raise InputError(f"Text {row} is of type {type(value).__name__}; every text must be a str.")
