"""Finding the texts, the fields and the dates among the columns of a frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from termsieve.support.arrays import is_dask
from termsieve.support.errors import InputError, check_name
from termsieve.text.frames import frame_columns, text_columns
from termsieve.text.inputs import COLUMN_SEPARATOR


class Table(NamedTuple):
    """What a model learns from, or is scored on."""

    texts: Any
    text_names: list[str]  # empty unless the texts are named columns
    fields: dict[str, Any]
    times: Any
    time_name: str | None


def table_of(X: Any, fields: Sequence[str], time: Any, text_names: Sequence[str] = ()) -> Table:
    """Take a frame apart. Without `text_names`, all columns but the fields and dates are text.

    `time` is a column's name, a column, False for none, or None for the only column of dates.
    """
    names = frame_columns(X)
    is_named = isinstance(time, str)
    given_times = None if is_named or time is False else time
    if not names or not all(isinstance(name, str) for name in names):
        if fields or is_named:
            wanted = fields[0] if fields else time
            raise InputError(f"X has no column {wanted!r}; give a frame with named columns.")
        return Table(X, [], {}, given_times, None)
    for name in [*fields, time] if is_named else fields:
        check_name("column", name, names)
    dated = [name for name in names if _holds_dates(X[name]) and name not in fields]
    time_name = time if is_named else dated[0] if time is None and len(dated) == 1 else None
    others = [name for name in names if name not in {*fields, *dated, time_name}]
    if not (text_names := list(text_names) or others):
        raise InputError("X has no column of texts beside its fields and dates.")
    times = given_times if time_name is None else X[time_name]
    texts = _joined_on_dask(X, text_names) if is_dask(X) else text_columns(X, text_names)
    return Table(texts, text_names, {name: X[name] for name in fields}, times, time_name)


def _holds_dates(column: Any) -> bool:
    kind = str(getattr(column, "dtype", None) or getattr(column, "type", "")).lower()
    return kind.startswith(("date", "timestamp"))


def _joined_on_dask(frame: Any, names: Sequence[str]) -> Any:
    first, *others = (frame[name].fillna("") for name in names)
    for column in others:
        first = first + COLUMN_SEPARATOR + column
    return first
