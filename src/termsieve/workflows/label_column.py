"""Refusing a frame of texts that still holds its labels."""

from itertools import islice
from typing import Any

from termsieve.counts.spellings import label_key
from termsieve.support.arrays import is_dask, is_missing
from termsieve.support.errors import InputError
from termsieve.text.frames import frame_columns

_ROWS = 1000


def refuse_label_column(frame: Any, labels: Any) -> None:
    """Raise InputError if a column of a frame equals the labels. Anything else passes."""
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
    values = islice(column, 0, None, len(column) // _ROWS + 1)
    plain = (value.as_py() if hasattr(value, "as_py") else value for value in values)
    return ["" if is_missing(value) else label_key(str(value)[:200]) for value in plain]
