"""Labelling files with a saved model, a batch at a time."""

import logging
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from termsieve.model.decisions import Decisions, by_text, check_confidence, likeliest
from termsieve.model.drift import Traffic, unlike_training
from termsieve.model.model import Model, decide_with_probabilities, explained
from termsieve.reading import Source
from termsieve.report.tables import Format, Row, rendered
from termsieve.streaming.cluster import Cluster, shards_of
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.errors import warn
from termsieve.support.files import atomic_folder, atomic_write
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import even_ranges, stage
from termsieve.support.pipeline import AHEAD, map_in_order
from termsieve.text.inputs import Texts, with_fields

log = logging.getLogger("termsieve")
Shaped = TypeVar("Shaped")

# Explanations are far larger than their texts, so fewer are held at a time.
_EXPLAINED_BYTES = 1 << 17
_BYTES_PER_ROW = 64
_LABEL_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class _Piece(NamedTuple):
    texts: Texts
    kept: list[ArrowArray]


@dataclass(frozen=True)
class Predictions:
    """Turns texts into rows of predictions, with the columns that the user asked for."""

    model: Model
    kept: Sequence[str]  # columns of the input, which come first
    budget: MemoryBudget
    matched: bool = False
    explained: Literal["sentences", "data", "objects"] | None = None
    min_confidence: float | None = None
    probabilities: bool = False
    top: int | None = None

    def __post_init__(self) -> None:
        if self.min_confidence is not None:
            check_confidence(self.min_confidence)
        if self.top is not None:
            likeliest(np.zeros((0, 1)), self.top)

    @property
    def columns(self) -> list[str]:
        """The names of the output's columns."""
        own = list(self._types())
        return [*(f"input_{name}" if name in own else name for name in self.kept), *own]

    def rows(self, source: Source, cluster: Cluster | None = None) -> Iterator[list[Row]]:
        """Yield batches of rows in the order of the input, then tell what was unusual in them."""
        return self._batches(source, cluster, self._as_rows)

    def write_parquet(self, source: Source, cluster: Cluster | None, path: str | Path) -> None:
        """Write the rows as a Parquet file, in which the kept columns have their own types."""
        from termsieve.workflows.parquet import write_parquet

        kept = [pa.nulls(0, pa.string())] * len(self.kept)
        empty = self._as_arrow(kept, [[] for _ in self._types()])
        write_parquet(path, self._batches(source, cluster, self._as_arrow), empty)

    def write_parts(self, files: Source, cluster: Cluster, folder: str, form: Format) -> int:
        """Have the workers write one file per input file into `folder`, and return how many."""
        shards = shards_of(files, cluster)
        extension = "txt" if form == "table" else form
        with atomic_folder(folder) as draft:
            paths = [draft / f"part-{number:06}.{extension}" for number in range(len(shards))]
            tasks = [partial(self._write, *task, form) for task in zip(shards, paths, strict=True)]
            cluster.wait("Predicting", cluster.map(operator.call, tasks))
        return len(shards)

    def _batches(
        self, source: Source, cluster: Cluster | None, shape: Callable[..., Shaped]
    ) -> Iterator[Shaped]:
        """`shape` makes a batch from the kept columns and the model's own."""
        if cluster:
            yield from self._gathered(source, cluster, shape)
            return

        def answered(piece: _Piece) -> tuple[Shaped, Traffic]:
            columns, traffic = self._answers(piece.texts)
            return shape(piece.kept, columns), traffic

        threads = self.budget.threads()
        seen = None
        answers = map_in_order(answered, self._pieces(source, AHEAD * threads), threads)
        while True:
            with stage("Predicting"):  # closed before anything is printed
                found = next(answers, None)
            if found is None:
                break
            yield found[0]
            seen = found[1] if seen is None else seen + found[1]
        if seen is not None:
            self._tell(seen)

    def _tell(self, seen: Traffic) -> None:
        contents = self.model.contents
        rows = seen.rows
        if seen.without_terms:
            note = f"{seen.without_terms:,} of {rows:,} texts matched no term"
            log.info(
                "%s, so the bias alone decided%s.",
                note,
                "" if self.matched else "; --wide shows which",
            )
        least = contents.rule.min_confidence if self.min_confidence is None else self.min_confidence
        if self.min_confidence is not None or contents.rule.abstains:
            why = f"their confidence is below {least:g}" if least else "they pass no threshold"
            log.info(
                "%s of %s texts got no prediction, since %s.",
                f"{seen.unanswered:,}",
                f"{rows:,}",
                why,
            )
        if self.min_confidence is not None:  # the estimate knows only the model's own
            seen = replace(seen, unanswered=0)
        for finding in unlike_training(contents, seen):
            warn(finding)

    def _gathered(
        self, files: Source, cluster: Cluster, shape: Callable[..., Shaped]
    ) -> Iterator[Shaped]:
        """Yield batches computed on Dask workers, which stay at most a few files ahead."""
        shards = shards_of(files, cluster)
        ahead = max(len(cluster.client.nthreads()), 1)
        work = partial(self._listed, shape)
        for first in range(0, len(shards), ahead):
            for future in (futures := cluster.map(work, shards[first : first + ahead])):
                cluster.wait("Predicting", futures)
                yield from future.result()

    def _listed(self, shape: Callable[..., Shaped], source: Source) -> list[Shaped]:
        return list(self._batches(source, None, shape))

    def _write(self, source: Source, path: Path, form: Format) -> None:
        with atomic_write(path) as stream:  # so that it may run twice
            for piece in rendered(self.columns, self.rows(source), form):
                stream.write(piece.encode(errors="replace"))

    def _pieces(self, source: Source, held: int) -> Iterator[_Piece]:
        """Cut the input into pieces, of which `held` fit in the budget."""
        most_rows = max(self.budget.rows_at_once(len(self.model.classes_)) // held, 1)
        for batch in source.batches():
            texts = with_fields(batch.texts, batch.fields)
            loads = texts.offsets + _BYTES_PER_ROW * np.arange(len(texts.offsets))
            pieces = int(loads[-1] - loads[0]) // _EXPLAINED_BYTES if self.explained else 1
            for start, stop in even_ranges(loads, max(pieces, -(-len(texts) // most_rows))):
                kept = [column[start:stop] for column in batch.kept.values()]
                yield _Piece(texts.rows(start, stop), kept)

    def _types(self) -> dict[str, Any]:
        """The model's own columns, with the types that Parquet gives them."""
        classes = self.model.classes_.tolist()
        label = _LABEL_TYPES[type(classes[0])]
        several = pa.list_ if self.model.multilabel else _itself
        types = {"prediction": several(label), "confidence": several(pa.float64())}
        for rank in range(1, min(self.top or 0, len(classes)) + 1):
            types |= {f"label_{rank}": label, f"probability_{rank}": pa.float64()}
        if self.probabilities:
            types |= {f"p_{name}": pa.float64() for name in classes}
        if self.matched:
            types["matched"] = pa.int64()
        if self.explained:
            types["explanation"] = several(pa.large_string())
        return types

    def _as_rows(self, kept: list[ArrowArray], own: list[list[Any]]) -> list[Row]:
        return list(zip(*(column.to_pylist() for column in kept), *own, strict=True))

    def _as_arrow(self, kept: list[ArrowArray], own: list[list[Any]]) -> Any:
        typed = map(pa.array, own, self._types().values())
        return pa.record_batch([*kept, *typed], names=self.columns)

    def _answers(self, texts: Texts) -> tuple[list[list[Any]], Traffic]:
        contents = self.model.contents
        if not self.explained:
            found = decide_with_probabilities(self.model, texts, self.min_confidence)
            return self._columns(*found), Traffic.of(*found)
        reasons = explained(self.model, texts, positions=self.explained != "sentences")
        decisions = contents.decide(reasons.features, reasons.probabilities, self.min_confidence)
        columns = self._columns(decisions, reasons.probabilities)
        cells: list[Any]
        if self.explained == "data":
            cells = list(map(msgspec.Raw, reasons.json()))
        else:
            cells = reasons.sentences() if self.explained == "sentences" else reasons.objects()
        if self.model.multilabel:
            if self.explained == "sentences":
                cells = [
                    f"{label}: {cell}" for label, cell in zip(reasons.labels, cells, strict=True)
                ]
            cells = _beside(columns[0], reasons.by_text(cells))
        return [*columns, cells], Traffic.of(decisions, reasons.probabilities)

    def _columns(self, decisions: Decisions, probabilities: Array) -> list[list[Any]]:
        labels = self.model.contents.labels(decisions)
        confidences = decisions.confidences.round(6)
        if self.model.multilabel:
            columns = [labels, _beside(labels, by_text(confidences, decisions.offsets))]
        else:
            columns = [labels.tolist(), confidences.tolist()]
        if self.top:
            numbers, ranked = likeliest(probabilities, self.top)
            for own, values in zip(numbers.T, ranked.T.round(6).tolist(), strict=True):
                columns += [self.model.classes_[own].tolist(), values]
        if self.probabilities:
            columns += probabilities.T.round(6).tolist()
        if self.matched:
            columns.append(decisions.matched.tolist())
        return columns


def _itself(kind: Any) -> Any:
    return kind


def _beside(labels: list[list[Any] | None], rows: list[list[Any]]) -> list[list[Any]]:
    """Keep one item per predicted label, or all items for a text that got no answer."""
    pairs = zip(labels, rows, strict=True)
    return [row if given is None else row[: len(given)] for given, row in pairs]
