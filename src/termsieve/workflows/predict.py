"""Labelling files with a saved model, a batch at a time."""

import logging
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from termsieve.model.decisions import Decisions, by_text, check_confidence, likeliest
from termsieve.model.drift import Traffic, unlike_training
from termsieve.model.explanation import Explanation
from termsieve.model.model import Model, decide_with_probabilities
from termsieve.reading import Source
from termsieve.report.tables import Format, rendered
from termsieve.streaming.cluster import Cluster, shards_of
from termsieve.support.arrays import Array
from termsieve.support.errors import warn
from termsieve.support.files import atomic_folder, atomic_write
from termsieve.support.parallel import even_ranges, stage
from termsieve.text.inputs import Texts, as_texts

log = logging.getLogger("termsieve")

# Explanations are far larger than their texts, so fewer are held at a time.
_EXPLAINED_BYTES, _BYTES_PER_ROW = 1 << 16, 64


@dataclass(frozen=True)
class Predictions:
    """Turns texts into rows of predictions, with the columns that the user asked for."""

    model: Model
    kept: Sequence[str]  # columns of the input, which come first
    matched: bool = False
    explained: Literal["sentences", "data", "objects"] | None = None
    min_confidence: float | None = None
    most_rows: int = 1 << 16  # at a time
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
        own = ["prediction", "confidence"]
        classes = self.model.classes_.tolist()
        for rank in range(1, min(self.top or 0, len(classes)) + 1):
            own += [f"label_{rank}", f"probability_{rank}"]
        own += [f"p_{label}" for label in classes] * self.probabilities
        own += ["matched"] * self.matched + ["explanation"] * bool(self.explained)
        return [*(f"input_{name}" if name in own else name for name in self.kept), *own]

    def batches(self, source: Source) -> Iterator[list[Sequence[Any]]]:
        """Yield batches of rows in the order of the input, then tell what was unusual in them."""
        seen = None
        for texts, kept in self._pieces(source):
            with stage("Predicting"):
                found = decide_with_probabilities(self.model, texts, self.min_confidence)
                columns = self._columns(texts, *found)
            yield list(zip(*kept, *columns, strict=True))
            seen = Traffic.of(*found) if seen is None else seen + Traffic.of(*found)
        if seen is None:
            return
        contents, rows = self.model.contents, seen.rows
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

    def gathered(self, files: Source, cluster: Cluster) -> Iterator[list[Sequence[Any]]]:
        """Yield `batches` computed on Dask workers, which stay at most a few files ahead."""
        shards, ahead = shards_of(files, cluster), max(len(cluster.client.nthreads()), 1)
        for first in range(0, len(shards), ahead):
            for future in (futures := cluster.map(self._listed, shards[first : first + ahead])):
                cluster.wait("Predicting", futures)
                yield from future.result()

    def write_parts(self, files: Source, cluster: Cluster, folder: str, form: Format) -> int:
        """Have the workers write one file per input file into `folder`, and return how many."""
        shards, extension = shards_of(files, cluster), "txt" if form == "table" else form
        with atomic_folder(folder) as draft:
            paths = [draft / f"part-{number:06}.{extension}" for number in range(len(shards))]
            tasks = [partial(self._write, *task, form) for task in zip(shards, paths, strict=True)]
            cluster.wait("Predicting", cluster.map(operator.call, tasks))
        return len(shards)

    def _listed(self, source: Source) -> list[list[Sequence[Any]]]:
        return list(self.batches(source))

    def _write(self, source: Source, path: Path, form: Format) -> None:
        with atomic_write(path) as stream:  # so that it may run twice
            for piece in rendered(self.columns, self.batches(source), form):
                stream.write(piece.encode(errors="replace"))

    def _pieces(self, source: Source) -> Iterator[tuple[Texts, list[list[Any]]]]:
        for batch in source.batches():
            texts = as_texts(batch.texts)
            loads = texts.offsets + _BYTES_PER_ROW * np.arange(len(texts.offsets))
            pieces = int(loads[-1] - loads[0]) // _EXPLAINED_BYTES if self.explained else 1
            for start, stop in even_ranges(loads, max(pieces, -(-len(texts) // self.most_rows))):
                kept = [column[start:stop].to_pylist() for column in batch.kept.values()]
                yield texts.rows(start, stop), kept

    def _columns(self, texts: Texts, decisions: Decisions, probabilities: Array) -> list[list[Any]]:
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
        if self.explained:
            found = self.model.explain_many(texts, positions=self.explained != "sentences")
            if self.model.multilabel:
                columns.append([self._several(row) for row in _beside(labels, found)])
            else:
                columns.append([self._one(explanation) for explanation in found])
        return columns

    def _one(self, explanation: Explanation) -> Any:
        if self.explained == "sentences":
            return str(explanation)
        return msgspec.Raw(explanation.to_json()) if self.explained == "data" else explanation

    def _several(self, explanations: list[Explanation]) -> list[Any]:
        if self.explained == "sentences":
            return [f"{explanation.label}: {explanation}" for explanation in explanations]
        return [self._one(explanation) for explanation in explanations]


def _beside(labels: list[list[Any] | None], rows: list[list[Any]]) -> list[list[Any]]:
    """Keep one item per predicted label, or all items for a text that got no answer."""
    pairs = zip(labels, rows, strict=True)
    return [row if given is None else row[: len(given)] for given, row in pairs]
