"""Finding the texts, the fields and the dates among the columns of a frame."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from termsieve.support.arrays import is_dask, is_missing
from termsieve.support.errors import InputError, check_name, warn
from termsieve.support.names import label_key
from termsieve.text.frames import frame_columns, text_columns
from termsieve.text.inputs import COLUMN_SEPARATOR

_LOOKED_AT = 1000  # rows


class Table(NamedTuple):
    """What a model learns from, or is scored on."""

    texts: Any
    text_names: list[str]  # empty unless the texts are named columns
    fields: dict[str, Any]
    times: Any
    time_name: str | None


def table_of(
    X: Any,
    labels: Any,
    fields: Sequence[str] | str | None,
    time: Any,
    text_names: Sequence[str] = (),
) -> Table:
    """Take a frame apart. Without `text_names`, all columns but the fields and dates are text.

    `time` is a column's name, a column, False for none, or None for the only column of dates.
    A frame with a column that equals the `labels` is refused.
    """
    fields = [fields] if isinstance(fields, str) else [] if fields is None else list(fields)
    names = frame_columns(X)
    _refuse_label_column(X, labels)
    is_named = isinstance(time, str)
    given_times = None if is_named or time is False else time
    if not names or not all(isinstance(name, str) for name in names):
        if fields or is_named:
            wanted = fields[0] if fields else time
            raise InputError(f"X has no column {wanted!r}; give a frame with named columns.")
        return Table(X, [], {}, given_times, None)
    named = [*fields, time] if is_named else fields
    for name in named:
        check_name("column", name, names)
    free = [name for name in names if name not in {*named, *text_names}]
    dated = {} if text_names and time is not None else _columns_of_dates(X, free)
    if not (text_names := list(text_names) or [name for name in free if name not in dated]):
        raise InputError("X has no column of texts beside its fields and dates.")
    time_name = time if is_named else _date_of_rows(dated) if time is None and dated else None
    times = given_times if time_name is None else X[time_name]
    texts = _joined_on_dask(X, text_names) if is_dask(X) else text_columns(X, text_names)
    return Table(texts, text_names, {name: X[name] for name in fields}, times, time_name)


def _columns_of_dates(frame: Any, names: Sequence[str]) -> dict[str, Any]:
    """Return the columns that have a type for dates, or that would be dates in a file."""
    if len(names) < 2:  # then it is the text, whatever that looks like
        return {name: frame[name] for name in names if _has_date_type(frame[name])}
    from termsieve.support.cells import cells_of  # these need Arrow
    from termsieve.support.dates import holds_dates

    rows = frame.partitions[0].compute() if is_dask(frame) else frame
    columns = {name: rows[name] for name in names if names.count(name) == 1}
    return {
        name: column
        for name, column in columns.items()
        if _has_date_type(column) or holds_dates(name, cells_of(column[:_LOOKED_AT], name))
    }


def _has_date_type(column: Any) -> bool:
    kind = str(getattr(column, "dtype", None) or getattr(column, "type", "")).lower()
    return kind.startswith(("date", "timestamp"))


def _date_of_rows(dated: dict[str, Any]) -> str | None:
    """Return the name of the one column that dates the rows, or warn why none is used."""
    from termsieve.support.cells import cells_of
    from termsieve.support.dates import may_date_rows, settled_order

    names = list(filter(may_date_rows, dated))
    if names[1:]:
        listed = ", ".join(map(repr, names))
        warn(f"Each of {listed} holds dates, and none is used; time= names one.")
    if len(names) != 1:
        return None
    [name] = names
    try:
        if not _has_date_type(dated[name]):
            settled_order(cells_of(dated[name], name), None, name)
    except InputError as error:
        warn(f"The dates are not used. {error}")
        return None
    return name


def _refuse_label_column(frame: Any, labels: Any) -> None:
    names = frame_columns(frame)
    if not names or is_dask(frame) or not hasattr(labels, "__len__") or frame_columns(labels):
        return
    if len(getattr(labels, "shape", ())) > 1 or len(set(names)) < len(names):
        return
    keys = _keys(labels)
    for name in names:
        pairs = {pair for pair in zip(keys, _keys(frame[name]), strict=False) if pair[0]}
        if len(pairs) > 1 and all(label == cell for label, cell in pairs):
            raise InputError(
                f"Column {name!r} of X equals the labels, so a model would only copy it; give X "
                "without that column."
            )


def _keys(column: Any) -> list[str]:
    """Return the spelling keys of rows from all over a column, which may be sorted by class."""
    values = islice(column, 0, None, len(column) // _LOOKED_AT + 1)
    plain = (value.as_py() if hasattr(value, "as_py") else value for value in values)
    return ["" if is_missing(value) else label_key(str(value)[:200]) for value in plain]


def _joined_on_dask(frame: Any, names: Sequence[str]) -> Any:
    first, *others = (frame[name].fillna("") for name in names)
    for column in others:
        first = first + COLUMN_SEPARATOR + column
    return first
