"""Exact counts over all rows. A table that outgrows its room is split by term, on disk."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from threading import Lock
from typing import IO, Any, TypeVar

from termsieve.counts.table import count_table
from termsieve.counts.terms import PARTITIONS, TermTable
from termsieve.streaming.batches import Accumulator, Batches, LabelledBatch, merged, reduce_shard
from termsieve.streaming.cluster import Cluster
from termsieve.support.parallel import map_with_progress
from termsieve.text.corpus import read_corpus
from termsieve.text.counting import TermLimits, count_terms
from termsieve.text.inputs import as_texts
from termsieve.text.strings import StringArray
from termsieve.text.tokenizer import Tokenizer
from termsieve.training.candidates import Candidates, with_ban_and_force
from termsieve.training.settings import TrainSettings

Result = TypeVar("Result")

# Forced terms are counted as this and their number. It sorts first, and no word holds it.
FORCED = "\x02"
_DEEPEST = 4  # splitting cannot help a part that one term fills


def count_rows(
    settings: TrainSettings, sums: Sequence[str], batch: LabelledBatch
) -> TermTable | None:
    """Count every term of a batch's training rows. Limits wait until all counts are added."""
    rows = batch.side(test=False)
    if len(rows) == 0:
        return None
    corpus = read_corpus(as_texts(rows.texts), Tokenizer(settings.preparation), 1)
    found = Candidates(*count_terms(corpus, TermLimits(settings.limits.ngram_range), 1))
    found = with_ban_and_force(found, corpus, settings)
    terms = found.vocabulary.terms
    if found.forced:
        marks = [f"{FORCED}{number:09}" for number in range(found.forced)]
        terms = StringArray.of(marks + terms.tolist()[found.forced :])
    table = count_table(found.matrix, rows.targets, 1)
    held = {name: cells.copy() for name, cells in table.detached(sums).held.items()}
    return TermTable(terms, table.with_sums(held, table.n_terms))


@dataclass(frozen=True)
class Partitions:
    """A count table split by term. Each partition has the complete counts of its terms."""

    tables: Sequence[Any]  # functions that load them or, on a cluster, futures
    cluster: Cluster | None = None
    n_jobs: int | None = 1

    def map(self, title: str, work: Callable[[TermTable], Result]) -> list[Result]:
        if self.cluster:
            return self.cluster.results(title, self.cluster.map(work, self.tables))
        return map_with_progress(title, lambda load: work(load()), self.tables, self.n_jobs)

    def __iter__(self) -> Iterator[TermTable]:
        return (table.result() if self.cluster else table() for table in self.tables)


class SpillingAccumulator(Accumulator[TermTable]):
    """An accumulator that moves to a temporary file whenever it outgrows `room`.

    The file has no name, so it is gone however the process ends, and no one else can write it.
    """

    def __init__(self, room: int, cleanup: ExitStack, depth: int = 0) -> None:
        super().__init__(room // 2)
        self._room = room
        self._cleanup = cleanup
        self._depth = depth
        self._file: IO[bytes] | None = None
        self._file_lock = Lock()
        self._pieces: list[list[Callable[[], TermTable]]] = [[] for _ in range(PARTITIONS)]

    def partitions(self, n_jobs: int | None = 1) -> list[Callable[[], TermTable]]:
        """Return a loader for each partition. The split depends on the final counts alone."""
        total = self.total()
        if self._file is None:
            return [lambda: total] if total else []
        merging = map_with_progress("Merging counts", self._finished, self._pieces, n_jobs)
        return [part for parts in merging for part in parts]

    def _finished(self, pieces: list[Callable[[], TermTable]]) -> list[Callable[[], TermTable]]:
        accumulator = SpillingAccumulator(self._room, self._cleanup, self._depth + 1)
        for load in pieces:
            accumulator.add(load())
        parts = accumulator.partitions()
        return [self._stored(parts[0]())] if len(parts) == 1 else parts

    def _merge(self) -> None:
        super()._merge()
        total = self._total
        if total and (self._file or (total.size > self._room and self._depth < _DEEPEST)):
            self._total = None
            self._due = self._room
            self._spill(total)

    def _spill(self, table: TermTable) -> None:
        if self._file is None:
            self._file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for pieces, piece in zip(self._pieces, table.split(self._depth), strict=True):
            pieces.append(self._stored(piece))

    def _stored(self, table: TermTable) -> Callable[[], TermTable]:
        assert self._file is not None
        data = pickle.dumps(table)
        with self._file_lock:
            start = self._file.seek(0, 2)
            self._file.write(data)
        return partial(self._loaded, start, len(data))

    def _loaded(self, start: int, size: int) -> TermTable:
        assert self._file is not None
        with self._file_lock:
            self._file.seek(start)
            data = self._file.read(size)
        table: TermTable = pickle.loads(data)
        return table


@contextmanager
def counted_partitions(
    data: Batches,
    count: Callable[[LabelledBatch], TermTable | None],
    saved: Iterable[TermTable] = (),
) -> Iterator[Partitions]:
    """Add up the counts of all batches and of the `saved` tables."""
    room = data.budget.table_bytes
    threads = min(2, data.budget.threads())
    with ExitStack() as cleanup:
        accumulator = SpillingAccumulator(room, cleanup)
        has_saved = False
        for table in saved:
            accumulator.add(table)
            has_saved = True
        if data.cluster is None:
            data.for_each("Counting terms", lambda rows: accumulator.add(count(rows)))
        elif data.shards:
            parts = _on_cluster(data, data.cluster, count)
            if not has_saved:
                yield parts
                return
            for number, part in enumerate(parts):
                accumulator.add(part.without_rows() if number else part)
        yield Partitions(accumulator.partitions(threads), None, threads)


def _on_cluster(
    data: Batches, cluster: Cluster, count: Callable[[LabelledBatch], TermTable | None]
) -> Partitions:
    tables = data.spread("Counting terms", partial(reduce_shard, count))
    sizes = cluster.results("Merging counts", cluster.map(_size, tables))
    tables = [table for table, size in zip(tables, sizes, strict=True) if size]
    return Partitions(_merged_parts(cluster, tables, data.budget.table_bytes, 0), cluster)


def _merged_parts(cluster: Cluster, tables: list[Any], room: int, depth: int) -> list[Any]:
    """Merge a level of the tree at a time, and go on part by part once a table is too large."""
    while tables:
        largest = max(cluster.results("Merging counts", cluster.map(_size, tables)))
        if largest > room and depth < _DEEPEST:
            split = cluster.map(partial(TermTable.split, depth=depth), tables)
            pieces = (cluster.map(itemgetter(part), split) for part in range(PARTITIONS))
            return [p for own in pieces for p in _merged_parts(cluster, own, room, depth + 1)]
        if len(tables) == 1:
            break
        fan_in = min(max(2 * room // largest, 2), 16)
        tables = cluster.map(
            merged, [tables[i : i + fan_in] for i in range(0, len(tables), fan_in)]
        )
    return tables


def _size(table: TermTable | None) -> int:
    return 0 if table is None else table.size + 1
