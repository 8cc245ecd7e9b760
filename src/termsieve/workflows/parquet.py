"""Writing batches of rows as one Parquet file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from termsieve.support.errors import InputError
from termsieve.support.files import atomic_write

_ROW_GROUP_BYTES = 1 << 24
_STRINGS = {pa.string(), pa.large_string(), pa.string_view()}


def write_parquet(path: str | Path, batches: Iterable[Any], empty: Any) -> None:
    """Write record batches, holding one row group at a time. The first gives the columns' types.

    `empty` is written if there are none. An earlier file stays whole if anything goes wrong.
    """
    batches = iter(batches)
    first = next(batches, empty)
    with atomic_write(path) as stream, pq.ParquetWriter(stream, first.schema) as writer:
        group = [first]
        size = first.nbytes
        for batch in batches:
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group = []
                size = 0
            group.append(_like(batch, first.schema))
            size += batch.nbytes
        writer.write_table(pa.Table.from_batches(group))


def _like(batch: Any, schema: Any) -> Any:
    """The batch in the schema's types, which only its layout of strings may differ from."""
    for own, wanted in zip(batch.schema, schema, strict=True):
        if own.type != wanted.type and not {own.type, wanted.type} <= _STRINGS:
            raise InputError(
                f"The column {own.name!r} is of type {wanted.type} in one file and {own.type} in "
                "another; predict for each file by itself, or leave the column out."
            )
    return batch if batch.schema == schema else batch.cast(schema)
