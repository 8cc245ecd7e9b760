"""Running a model's DuckDB query beside the library, on a user's own rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from termsieve.model.decisions import by_text
from termsieve.model.export.source import exported, text_columns
from termsieve.model.model import Model
from termsieve.reading import Batch, ReadOptions
from termsieve.support.errors import InputError, counted
from termsieve.text.inputs import COLUMN_SEPARATOR, with_fields
from termsieve.workflows.files import opened

_TOLERANCE = 1e-6  # `predict` prints six decimals
_CELLS_AT_ONCE = 1 << 22  # rows × classes
_SHOWN_CHARACTERS = 80


class Answer(NamedTuple):
    prediction: Any
    confidence: Any

    def __str__(self) -> str:
        return f"{self.prediction!r} ({np.round(self.confidence, 6).tolist()})"

    def agrees_with(self, other: "Answer") -> bool:
        return bool(
            self.prediction == other.prediction
            and np.shape(self.confidence) == np.shape(other.confidence)
            and np.allclose(self.confidence, other.confidence, rtol=0, atol=_TOLERANCE)
        )


class Compared(NamedTuple):
    """The two answers for one row, which is numbered from 1."""

    row: int
    text: str
    library: Answer
    duckdb: Answer

    def __str__(self) -> str:
        text = repr(self.text[:_SHOWN_CHARACTERS])
        return f"Row {self.row}: termsieve gives {self.library}, DuckDB {self.duckdb}, for {text}"


def compared_with_duckdb(
    model: Model, paths: Sequence[str], read_options: ReadOptions
) -> Iterator[Compared]:
    """Yield the library's answer and the query's for each row of the files."""
    try:
        import duckdb
    except ImportError:
        raise InputError(
            "--check needs DuckDB; run pip install '.[duckdb]' in termsieve's clone."
        ) from None

    contents = model.contents
    columns = text_columns(contents, read_options.text)
    query = exported(contents, "duckdb", table="checked", columns=columns)
    step = max(_CELLS_AT_ONCE // len(model.classes_), 1)
    done = 0
    with (
        opened(paths, read_options, contents.about, contents.preparation.fields) as source,
        duckdb.connect() as database,
    ):
        for batch in source.batches():
            whole = _as_table(batch, columns)
            for start in range(0, len(batch), step):
                database.register("checked", table := whole.slice(start, step))
                theirs = [Answer(*row[-2:]) for row in database.execute(query).fetchall()]
                texts = batch.texts.slice(start, step)
                ours = _answers(model, with_fields(texts, {n: table[n] for n in batch.fields}))
                for text, *answers in zip(texts.to_pylist(), ours, theirs, strict=True):
                    done += 1
                    yield Compared(done, text, *answers)


def check_summary(rows: int, differing: int) -> str:
    """Return the last line of a check."""
    if differing:
        return f"DuckDB and termsieve differ on {differing:,} of {counted(rows, 'row')}."
    return f"DuckDB and termsieve agree on all {counted(rows, 'row')}."


def _as_table(batch: Batch, columns: list[str]) -> pa.Table:
    """Return the rows with their text columns apart again, as a database would hold them."""
    rows = [text.split(COLUMN_SEPARATOR, len(columns) - 1) for text in batch.texts.to_pylist()]
    cells = {
        name: pa.array(["".join(row[place : place + 1]) for row in rows], pa.large_string())
        for place, name in enumerate(columns)
    }
    return pa.table(cells | batch.fields)


def _answers(model: Model, texts: Any) -> list[Answer]:
    decisions = model.decide(texts)
    labels = model.contents.labels(decisions)
    if not model.multilabel:
        return list(map(Answer, labels.tolist(), decisions.confidences.tolist()))
    confidences = by_text(decisions.confidences, decisions.offsets)
    return [
        Answer(given, own if given is None else own[: len(given)])
        for given, own in zip(labels, confidences, strict=True)
    ]
