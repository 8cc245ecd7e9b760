"""Labelled texts in batches, from files, columns or Dask, and map-reduce passes over them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Lock
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.counts.folds import group_values
from termsieve.counts.soft_labels import SoftLabels
from termsieve.counts.targets import Targets, encode_column, encode_labelled, encode_soft
from termsieve.reading import Batch, Source
from termsieve.streaming.cluster import Cluster, shards_of
from termsieve.support.arrays import Array, ArrowArray, is_dask
from termsieve.support.arrow import is_list, numbers, strings, to_numpy
from termsieve.support.dates import as_times
from termsieve.support.errors import InputError
from termsieve.support.hashing import hash_column
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import even_ranges, parallel_map, stage
from termsieve.text.field_columns import field_column
from termsieve.text.inputs import as_texts, with_fields

NO_GROUP = 0
_MOST_ROWS = 1 << 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIELD = "field:"  # before a field's name, in the frame that Dask partitions


@dataclass(frozen=True)
class LabelledBatch:
    """One batch of texts with their labels."""

    texts: ArrowArray  # with any fields; of the labelled rows, as is all else but `unlabelled`
    targets: Targets  # which may know only this batch's classes
    groups: Array  # a hash of each row's group
    is_test: Array | None
    unlabelled: ArrowArray
    times: Array | None = None

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of(cls, batch: Batch) -> "LabelledBatch":
        assert batch.labels is not None
        has_label = to_numpy(batch.labels.is_valid()) > 0
        soft = soft_labels_of(batch)
        targets = encode_soft(soft)[0] if soft else encode_column(batch.labels.drop_null())
        texts = with_fields(batch.texts, batch.fields).to_arrow() if batch.fields else batch.texts
        groups = _hashed(batch.groups)
        return _labelled(texts, targets, has_label, groups, batch.is_test, batch.times)

    @property
    def sizes(self) -> Array:
        return to_numpy(pc.binary_length(self.texts))

    def where(self, mask: Array) -> "LabelledBatch":
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        return LabelledBatch(
            self.texts.take(numbers(rows)),
            self.targets.take(rows),
            self.groups[rows],
            _part(self.is_test, rows),
            self.unlabelled,
            _part(self.times, rows),
        )

    def keys(self, seed: int) -> Array:
        """Return a hash of each row's text and, if it has one, its date."""
        keys = hash_column(self.texts, seed)
        return keys if self.times is None else keys + self.times.view(np.uint64) * _MIXER

    def side(self, test: bool) -> "LabelledBatch":
        """Return the test or the training rows. Without a split column, every row is both."""
        rows = self if self.is_test is None else self.where(self.is_test == test)
        return replace(rows, targets=rows.targets.without_empty_classes())


def soft_labels_of(batch: Batch) -> SoftLabels | None:
    """Return a batch's soft labels, if it has any."""
    if batch.shares is None or batch.labels is None:
        return None
    values = np.where(to_numpy(batch.labels.is_valid())[:, None] > 0, batch.shares.values, np.nan)
    return SoftLabels(np.array(batch.shares.classes), values, is_list(batch.labels))


def file_rows(batches: Callable[[], Iterator[Batch]], most_bytes: int) -> Iterator[LabelledBatch]:
    for batch in batches():
        for start, stop in _ranges(as_texts(batch.texts).offsets, most_bytes):
            yield LabelledBatch.of(batch.part(start, stop))


def column_rows(
    texts: Any, labels: Any, weights: Any, groups: Any, times: Any, most_bytes: int
) -> Iterator[LabelledBatch]:
    """Cut the arguments of `TermClassifier.fit` into batches."""
    texts = as_texts(texts)
    targets, has_label = encode_labelled(labels, weights)
    if len(has_label) != len(texts):
        raise InputError(f"There are {len(texts)} texts but {len(has_label)} labels.")
    if groups is not None:
        values = group_values(groups, len(texts))
        groups = _hashed(strings(["" if value is None else str(value) for value in values]))
    times = None if times is None else as_times(times)
    before = np.append(0, has_label.cumsum())
    for start, stop in _ranges(texts.offsets, most_bytes):
        own = targets.take(np.arange(before[start], before[stop]))
        column = texts.rows(start, stop).to_arrow()
        part = slice(start, stop)
        batch = _labelled(
            column, own, has_label[part], _part(groups, part), None, _part(times, part)
        )
        yield batch.where(own.weights > 0)


def _part(column: Array | None, rows: Array | slice) -> Array | None:
    return None if column is None else column[rows]


def _ranges(offsets: Array, most_bytes: int) -> list[tuple[int, int]]:
    pieces = int(offsets[-1] - offsets[0]) // most_bytes + (len(offsets) - 2) // _MOST_ROWS
    return even_ranges(offsets + np.arange(len(offsets)), pieces + 1)


def _hashed(groups: ArrowArray | None) -> Array | None:
    if groups is None:
        return None
    return np.where(to_numpy(pc.binary_length(groups)) > 0, hash_column(groups, 0), NO_GROUP)


def _labelled(
    texts: ArrowArray,
    targets: Targets,
    mask: Array,
    groups: Array | None,
    is_test: Array | None,
    times: Array | None,
) -> LabelledBatch:
    groups = np.full(len(targets), NO_GROUP, np.uint64) if groups is None else groups[mask]
    is_test = _part(is_test, mask)
    times = _part(times, mask)
    if mask.all():
        return LabelledBatch(texts, targets, groups, is_test, pa.nulls(0, texts.type), times)
    kept, others = (texts.take(numbers(np.flatnonzero(each))) for each in (mask, ~mask))
    return LabelledBatch(kept, targets, groups, is_test, others, times)


class Summary(Protocol):
    """A result of some batches. Merging gives the same in any order and any grouping."""

    @property
    def size(self) -> int: ...

    @classmethod
    def merged(cls, summaries: Sequence[Self]) -> Self: ...


Kind = TypeVar("Kind", bound=Summary)
Shard = Callable[[], Iterator[LabelledBatch]]

_COLUMNS = "texts", "labels", "weights", "groups", "times"


class Accumulator(Generic[Kind]):
    """A running total of summaries, merged only as it doubles so that time stays linear."""

    def __init__(self, least: int = 0) -> None:
        """Less than `least` is not worth merging yet."""
        self._least = self._due = least
        self._total: Kind | None = None
        self._added: list[Kind] = []
        self._added_size = 0
        self._adding, self._merging = Lock(), Lock()

    def add(self, summary: Kind | None) -> None:
        """While one thread merges, the others go on adding until another merge is due."""
        if summary is None:
            return
        with self._adding:
            self._added.append(summary)
            self._added_size += summary.size
        if self._added_size >= self._due:
            with self._merging:
                if self._added_size >= self._due:
                    self._merge()

    def total(self) -> Kind | None:
        if self._added:
            self._merge()
        return self._total

    def _merge(self) -> None:
        with self._adding:
            added, self._added, self._added_size = self._added, [], 0
        self._total = merged([self._total, *added])
        self._due = max(self._total.size if self._total else 0, self._least)


def merged(summaries: Sequence[Kind | None]) -> Kind | None:
    present = [summary for summary in summaries if summary is not None]
    return type(present[0]).merged(present) if present else None


@dataclass(frozen=True)
class Batches:
    """Data of any size, which can be read batch by batch as often as needed."""

    shards: Sequence[Any]  # each a `Shard`, or on a cluster a future of one
    budget: MemoryBudget
    cluster: Cluster | None = None
    observers: tuple[Callable[[LabelledBatch], None], ...] = ()

    @classmethod
    def of_files(cls, files: Source, budget: MemoryBudget, cluster: Cluster | None) -> "Batches":
        sources = shards_of(files, cluster) if cluster else [files]
        shards = [partial(file_rows, source.batches, budget.batch_bytes) for source in sources]
        return cls(shards, budget, cluster)

    @classmethod
    def of_columns(
        cls, columns: Sequence[Any], budget: MemoryBudget, fields: Mapping[str, Any] | None = None
    ) -> "Batches":
        """Make batches of texts, labels, and any of weights, groups and times, in that order.

        `fields` are further Dask columns. In memory, the texts carry their own.
        """
        columns = [*columns, *[None] * (len(_COLUMNS) - len(columns))]
        if not is_dask(columns[0]):
            return cls([_column_shard(budget, *columns)], budget)
        import dask
        from distributed import default_client

        count = columns[0].npartitions
        if columns[1] is None or any(
            c is not None and not (is_dask(c) and c.npartitions == count) for c in columns
        ):
            raise InputError("Give the texts and all other columns from one Dask DataFrame.")
        try:
            client = default_client()
        except ValueError:
            raise InputError(
                "Dask columns need a client; start distributed.Client() first."
            ) from None
        # As one frame, or Dask might partition each column in a way of its own.
        named = {n: c for n, c in zip(_COLUMNS, columns, strict=True) if c is not None}
        named |= {_FIELD + name: column for name, column in (fields or {}).items()}
        frame = named.pop("texts").to_frame("texts").assign(**named)
        shards = [dask.delayed(_frame_shard)(budget, part) for part in frame.to_delayed()]
        return cls(shards, budget, Cluster(client))

    def map_reduce(
        self, title: str, summarise: Callable[[LabelledBatch], Kind | None]
    ) -> Kind | None:
        """Summarise each batch and merge the summaries. Return None if no batch gave one."""
        if self.cluster is None:
            accumulator: Accumulator[Kind] = Accumulator()
            self.for_each(title, lambda rows: accumulator.add(summarise(rows)))
            return accumulator.total()
        futures = self.spread(title, partial(reduce_shard, summarise))
        total: Kind | None = self.cluster.results("Merging", [self.cluster.tree(merged, futures)])[
            0
        ]
        return total

    def with_summary(
        self, title: str, summarise: Callable[[LabelledBatch], Kind | None]
    ) -> tuple["Batches", Callable[[], Kind | None]]:
        """Return batches whose next pass also computes this summary, and a getter for it."""
        if self.cluster:
            return self, partial(self.map_reduce, title, summarise)
        accumulator: Accumulator[Kind] = Accumulator()
        return replace(
            self, observers=(*self.observers, lambda rows: accumulator.add(summarise(rows)))
        ), accumulator.total

    def for_each(self, title: str, use: Callable[[LabelledBatch], None]) -> None:
        """Hand every batch to `use`, in this process. Threads take turns at reading."""
        batches, lock, ended = (rows for shard in self.shards for rows in shard()), Lock(), Event()

        def drain(thread: int) -> None:
            try:
                while not ended.is_set():
                    with lock:
                        rows = next(batches, None)
                    if rows is None:
                        return
                    for each in (*self.observers, use):
                        each(rows)
            finally:  # after Ctrl-C or an error, the other threads stop too
                ended.set()

        threads = self.budget.threads()
        with stage(title):
            parallel_map(drain, range(threads), threads)

    def spread(self, title: str, work: Callable[[Shard], Any]) -> list[Any]:
        """Run the work on each shard on the cluster, and return the finished futures."""
        assert self.cluster is not None
        if is_dask(self.shards[0]):
            import dask

            task = dask.delayed(work, pure=False)
            futures = self.cluster.client.compute([task(shard) for shard in self.shards])
        else:
            futures = self.cluster.map(work, self.shards)
        self.cluster.wait(title, futures)
        return list(futures)


def _column_shard(budget: MemoryBudget, *columns: Any) -> Shard:
    texts, labels, weights, groups, times = columns
    return partial(column_rows, texts, labels, weights, groups, times, budget.batch_bytes)


def _frame_shard(budget: MemoryBudget, frame: Any) -> Shard:
    if len(frame) == 0:
        return partial(iter, ())
    # The type decides what kind a field is, so that every partition has the same.
    fields = {
        name.removeprefix(_FIELD): field_column(name, frame[name], frame[name].dtype.kind in "iuf")
        for name in frame.columns
        if name.startswith(_FIELD)
    }
    texts, *others = map(frame.get, _COLUMNS)
    return _column_shard(budget, with_fields(texts, fields), *others)


def reduce_shard(summarise: Callable[[LabelledBatch], Kind | None], shard: Shard) -> Kind | None:
    accumulator: Accumulator[Kind] = Accumulator()
    for rows in shard():
        accumulator.add(summarise(rows))
    return accumulator.total()
