"""`suggest`: the unlabelled rows that are most worth labelling next."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from termsieve.model.model import Model, as_model
from termsieve.support.arrays import Array
from termsieve.support.errors import counted, warn
from termsieve.support.frames import as_frame
from termsieve.support.parallel import stage
from termsieve.teaching.pool import Pool
from termsieve.teaching.rows import joined_texts
from termsieve.teaching.suggesting import uncertainty, varied
from termsieve.text.frames import frame_texts, text_columns
from termsieve.text.inputs import Texts, as_texts, shown, with_fields
from termsieve.training.defaults import SUGGESTED
from termsieve.workflows.audit import check_count

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions, Source

log = logging.getLogger("termsieve")

_CANDIDATES = 20_000  # the most doubtful distinct texts, which are held in memory
_CELLS = 1 << 22  # texts × classes at a time


class Suggestion(NamedTuple):
    """A row to label. With several labels per text, the prediction is a list."""

    row: int  # from 1
    prediction: Any
    confidence: float  # the probability of the likeliest class
    text: str


class _Batch(NamedTuple):
    texts: Texts
    has_label: Array
    numbers: Array  # of the rows, from 1


class Suggestions(list[Suggestion]):
    """A list of rows to label, best first."""

    def to_frame(self) -> Any:
        """Return the rows as a frame.

        Returns
        -------
        pandas.DataFrame
            With the columns `row`, `prediction`, `confidence` and `text`.
        """
        return as_frame(self, Suggestion._fields)


def suggest(
    model: Any, texts: Iterable[str], n: int = SUGGESTED, *, labelled: Iterable[str] = ()
) -> Suggestions:
    """List the texts that are most worth labelling: uncertain, varied, and no near copies.

    Parameters
    ----------
    model : Model, fitted TermClassifier or path
        The model so far.
    texts : column of texts or frame
        Those without a label. A frame must have the model's fields, if it has any.
    n : int, default=50
        How many to list.
    labelled : column of texts, optional
        Texts that have a label already. No copy of one is suggested.

    Returns
    -------
    list of Suggestion
        Named tuples of `row`, `prediction`, `confidence` and `text`, best first. Rows count from
        1, as on the command line, so a row's text is ``texts[row - 1]``. The list's
        ``to_frame()`` gives a pandas frame.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a prize", "prize inside", "lunch at one", "late lunch"]
    >>> model = ts.TermClassifier(k=2).fit(texts, ["spam", "spam", "ham", "ham"])
    >>> [(each.row, each.text) for each in ts.suggest(model, ["a prize", "call me back"], 1)]
    [(2, 'call me back')]
    """
    check_count(n)
    model = as_model(model)
    columns = model.contents.about.text_columns
    own = frame_texts(texts, columns, model.contents.preparation.fields)
    known = as_texts(text_columns(labelled, columns))
    batches = [
        _Batch(own, np.zeros(len(own), bool), np.arange(len(own)) + 1),
        _Batch(known, np.ones(len(known), bool), np.zeros(len(known), np.int64)),
    ]
    return _suggested(model, batches, n)


def suggest_from_files(
    model: Model, paths: Sequence[str], read_options: "ReadOptions", n: int
) -> Suggestions:
    """Suggest rows of files. Rows with a value in the model's label column are passed over."""
    from termsieve.workflows.files import opened

    check_count(n)
    fields = model.contents.preparation.fields
    with opened(paths, read_options, model.contents.about, fields) as files:
        column = model.contents.about.label_column
        if column is None or not files.keep_if_present(column):
            return _suggested(model, _batches(files, model, None), n)
        if not all(batch.has_label.all() for batch in _batches(files, model, column)):
            log.info("Rows that have a label in column %r are passed over.", column)
            return _suggested(model, _batches(files, model, column), n)
        warn(f"Every row has a label in column {column!r} already, so any row may be listed.")
        return _suggested(model, _batches(files, model, None), n)


def _batches(files: "Source", model: Model, column: str | None) -> Iterator[_Batch]:
    from termsieve.reading.shapes import placeholders_in

    known = set(map(str, model.classes_.tolist()))
    for batch in files.batches():
        cells = batch.kept[column].to_pylist() if column else [None] * len(batch)
        labels = ["" if cell is None else str(cell).strip() for cell in cells]
        blank = {"", *placeholders_in([*known, *set(labels)], Counter(), Counter())} - known
        has_label = np.array([label not in blank for label in labels], bool)
        yield _Batch(with_fields(batch.texts, batch.fields), has_label, batch.rows)


def _suggested(model: Model, batches: Iterable[_Batch], n: int) -> Suggestions:
    labelled = Pool.merged([])
    most = max(_CANDIDATES, 4 * n)
    step = max(_CELLS // len(model.classes_), 1)
    texts = as_texts([])  # the most doubtful so far
    doubts = np.zeros(0)
    numbers = np.zeros(0, np.int64)
    for batch in batches:
        known = batch.texts.take(np.flatnonzero(batch.has_label))
        labelled = Pool.merged([labelled, Pool.of(known, 0)])
        free = np.flatnonzero(~batch.has_label)
        for start in range(0, len(free), step):
            rows = free[start : start + step]
            own = batch.texts.take(rows)
            with stage("Predicting"):
                doubts = np.append(doubts, uncertainty(model.predict_proba(own), model.multilabel))
            texts = joined_texts([texts, own])
            numbers = np.append(numbers, batch.numbers[rows])
            kept = _most_doubtful(texts.tolist(), doubts, most)
            texts, doubts, numbers = texts.take(kept), doubts[kept], numbers[kept]
    places = varied(texts.tolist(), doubts, labelled.texts.tolist(), n, model.contents.preparation)
    if len(places) < n:
        warn(f"Found only {counted(len(places), 'distinct text')} to suggest.")
    if not places:
        return Suggestions()
    chosen = texts.take(np.array(places))
    answers = model.predict(chosen)
    columns = (
        numbers[places].tolist(),
        answers if isinstance(answers, list) else answers.tolist(),
        model.predict_proba(chosen).max(axis=1).round(4).tolist(),
        map(shown, chosen.tolist()),
    )
    return Suggestions(map(Suggestion, *columns))


def _most_doubtful(texts: list[str], doubts: Array, count: int) -> Array:
    """Return the places of distinct texts, each where it comes first."""
    firsts = {text: place for place, text in reversed(list(enumerate(texts)))}
    values = doubts.tolist()
    return np.array(sorted(firsts.values(), key=lambda at: (-values[at], texts[at]))[:count])
