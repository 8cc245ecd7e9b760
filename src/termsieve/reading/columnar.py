"""Parquet, Arrow and Feather, read a part at a time and only in the columns that are wanted."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from termsieve.reading import limits
from termsieve.reading.files import File
from termsieve.reading.records import RecordTable, flattened
from termsieve.reading.table import STORED, Columns, Log
from termsieve.support.arrays import ArrowArray
from termsieve.support.arrow import as_cells
from termsieve.support.errors import InputError


class ColumnarTable(RecordTable):
    """Arrow batches, with nested fields as dotted column names."""

    def __init__(self, name: str, read: Callable[[list[str] | None], Iterator[Any]]) -> None:
        """`read` gives the batches with the named columns, or with all."""
        self._read = read
        first = next(read(None), pa.record_batch([]))[: limits.SAMPLE_ROWS]
        if len(set(first.schema.names)) < len(first.schema):
            raise InputError(f"{name} has two columns of the same name; rename one.")
        self._fields: dict[str, str | None] = {}  # the columns, and the field of each nested one
        for field in first.schema.names:
            try:
                as_cells(first[field])
                self._fields[field] = None
            except pa.ArrowException:  # objects, maps, UUIDs, or bytes such as images
                pairs = chain.from_iterable(row.items() for row in _records(first, field))
                self._fields |= {k: field for k, v in pairs if not isinstance(v, bytes | None)}
        super().__init__(name, list(self._fields))
        self.typed = [i for i, key in enumerate(self._fields) if key in first.schema.names]
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            features = json.loads(first.schema.metadata[b"huggingface"])["info"]["features"]
            for column, feature in features.items():
                item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
                self.class_names[column] = list(map(str, item.get("names", ())))
        marked = [i for i, column in enumerate(self.columns) if self.class_names.get(column)]
        self.label_column = marked[0] if len(marked) == 1 else self.label_column

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        fields = list(self._fields.items())
        columns = [fields[index % STORED] for index in wanted]
        for batch in self._read(list({field or n for n, field in columns})):
            batch.validate(full=True)  # the formats do not promise that strings are UTF-8
            rows = {field: _records(batch, field) for field in {f for _, f in columns if f}}
            nested = {n: [row.get(n) for row in rows[f]] for n, f in columns if f}
            yield [
                batch[name] if index >= STORED else self._cells(batch, name, nested, log)
                for index, (name, _) in zip(wanted, columns, strict=True)
            ]

    def _cells(self, batch: Any, name: str, nested: dict[str, list[Any]], log: Log) -> ArrowArray:
        return self._column(nested[name], log) if name in nested else as_cells(batch[name])


def parquet_batches(file: File, names: list[str] | None) -> Iterator[Any]:
    # Without a buffer size, or with pre-buffering, whole row groups are held in memory.
    options = {"buffer_size": limits.MB, "pre_buffer": False, "page_checksum_verification": True}
    with pq.ParquetFile(file.path, **options) as parquet:
        # Repeated texts are stored once, so the stored size can understate the real one.
        firsts = islice(parquet.iter_batches(32, columns=names, use_threads=False), 1)
        least = max(
            (first.get_total_buffer_size() / max(len(first), 1) for first in firsts), default=0
        )
        for index in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(index)
            row_bytes = max(group.total_byte_size / max(group.num_rows, 1), least, 1)
            most = limits.BATCH_ROWS if names else limits.SAMPLE_ROWS
            size = min(int(limits.BLOCK_BYTES / row_bytes) + 1, most)
            yield from parquet.iter_batches(size, [index], names, use_threads=False)


def arrow_batches(file: File, names: list[str] | None) -> Iterator[Any]:
    with pa.memory_map(str(file.path)) as mapped:
        if file.start(6) == b"ARROW1":
            reader = pa.ipc.open_file(mapped)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = pa.ipc.open_stream(mapped)
        for batch in filter(len, batches):
            batch.validate(full=True)
            size = int(len(batch) * limits.BLOCK_BYTES / max(batch.get_total_buffer_size(), 1)) + 1
            for start in range(0, len(batch), size):
                yield (batch.select(names) if names else batch).slice(start, size)


def frame_batches(frame: Any, names: list[str] | None) -> Iterator[Any]:
    return filter(len, (frame.select(names) if names else frame).to_batches(limits.BATCH_ROWS))


def _records(batch: Any, field: str) -> list[dict[str, Any]]:
    is_map = pa.types.is_map(batch[field].type)
    return [flattened({field: dict(v or ()) if is_map else v}) for v in batch[field].to_pylist()]
