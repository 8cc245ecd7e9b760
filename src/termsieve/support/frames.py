"""Results as pandas frames. pandas is optional, so it is imported only when one is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any


def as_frame(rows: Sequence[Any] | Mapping[str, Any], columns: Sequence[str] | None = None) -> Any:
    """Return a `pandas.DataFrame` of dicts, named tuples or dataclasses, or of named columns.

    With `columns`, it has those alone, even if there are no rows.
    """
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_frame() needs pandas; install it with: pip install pandas") from None
    frame = pd.DataFrame(rows)
    return frame if columns is None else frame.reindex(columns=list(columns))
