"""Finding a model's columns in a pandas or polars frame, an Arrow table, or dicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from termsieve.support.errors import InputError
from termsieve.text.fields import require_fields
from termsieve.text.inputs import Texts, as_texts, fields_of, joined_columns, with_fields
from termsieve.text.settings import Field


def frame_columns(table: Any) -> list[Any]:
    """Return the names of a frame's columns. Anything that is not a frame has none."""
    if getattr(table, "ndim", 2) == 1:  # Dask gives a series `columns` too
        return []
    return list(getattr(table, "column_names" if _is_arrow(table) else "columns", ()))


def text_columns(table: Any, names: Sequence[str]) -> Any:
    """Return these columns of a frame, in this order. Anything else is returned as it is."""
    found = frame_columns(table)
    if not names or not found or len(names) == len(found) == 1:
        return table
    _require_texts(names, found)
    return table.select(list(names)) if _is_arrow(table) else table[list(names)]


def frame_texts(table: Any, names: Sequence[str], fields: Sequence[Field | str] = ()) -> Texts:
    """Return a frame's text columns as `Texts` that carry its fields, or refuse a missing column.

    Without `names`, every column that is no field is text. With fields, a dict of columns or a
    list of dicts also serves as a frame.
    """
    if not fields:
        return as_texts(text_columns(table, names))
    wanted = [Field(field) if isinstance(field, str) else field for field in fields]
    if isinstance(table, Texts | list) and len(table) == 0:
        return as_texts([])
    if isinstance(table, list) and all(isinstance(row, Mapping) for row in table):
        keys = dict.fromkeys(key for row in table for key in row)
        table = {key: [row.get(key) for row in table] for key in keys}
    found = list(table) if isinstance(table, Mapping) else frame_columns(table)
    if not found:
        texts = as_texts(table)
        require_fields(fields_of(texts), wanted)
        return texts
    require_fields(found, wanted)
    from termsieve.text.field_columns import field_column

    kinds = {field.name: field.kind == "number" for field in fields if isinstance(field, Field)}
    columns = {f.name: field_column(f.name, table[f.name], kinds.get(f.name)) for f in wanted}
    names = names or [name for name in found if name not in columns]
    _require_texts(names or ["text"], found)
    return with_fields(joined_columns([table[name] for name in names]), columns)


def _require_texts(names: Sequence[str], found: Sequence[Any]) -> None:
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"The model reads the columns {list(names)}, and the frame has no {missing[0]!r}; "
            "rename its columns, or give one column of texts."
        )


def _is_arrow(table: Any) -> bool:
    return hasattr(type(table), "column_names")
