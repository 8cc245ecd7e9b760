"""`termsieve test` for texts and labels in memory."""

from collections.abc import Mapping
from typing import Any

from termsieve.estimators.classes import label_names, label_sets
from termsieve.model.model import as_model
from termsieve.support.arrays import is_dask
from termsieve.text.frames import frame_columns, frame_texts
from termsieve.text.table import table_of
from termsieve.workflows.test import score_columns


def evaluate(
    model: Any,
    texts: Any,
    labels: Any,
    require: Mapping[str, float] | None = None,
    *,
    time: Any = None,
) -> dict[str, Any]:
    """Score a model on labelled texts, and warn where they are far from its training texts.

    Parameters
    ----------
    model : Model, fitted TermClassifier or path
        The model to score.
    texts : column of texts or frame
        A frame must have the model's text columns and fields.
    labels : column of labels
        As for `TermClassifier.fit`.
    require : dict, optional
        Least scores, such as ``{"macro_f1": 0.8, "precision:spam": 0.95}``.
    time : str, column of dates or False, optional
        Also score each period. By default, the frame's column that the model was validated by.

    Returns
    -------
    dict
        What ``termsieve test --format json`` prints. "passed" says whether `require` is met.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a prize", "prize inside", "lunch at one", "late lunch"]
    >>> model = ts.TermClassifier(k=2).fit(texts, ["spam", "spam", "ham", "ham"])
    >>> ts.evaluate(model, ["your prize", "no lunch"], ["spam", "ham"])["accuracy"]
    1.0
    """
    model = as_model(model)
    about = model.contents.about
    fields = model.contents.preparation.fields
    if time is None and about.time_column in frame_columns(texts):
        time = about.time_column
    if is_dask(texts):
        table = table_of(texts, None, [field.name for field in fields], time, about.text_columns)
        return score_columns(model, table.texts, labels, require, table.times, table.fields)
    times = None if time is None else table_of(texts, None, [], time, about.text_columns).times
    if (names := label_names(labels)) is not None:
        labels = label_sets(labels, names)
    rows = frame_texts(texts, about.text_columns, fields)
    return score_columns(model, rows, labels, require, times, {})
