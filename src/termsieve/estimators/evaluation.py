"""`termsieve test` for texts and labels in memory."""

from collections.abc import Mapping
from typing import Any

from termsieve.estimators.classes import label_names, label_sets
from termsieve.model.model import as_model
from termsieve.support.arrays import is_dask
from termsieve.text.frames import text_columns
from termsieve.text.inputs import as_texts
from termsieve.workflows.test import score_columns


def evaluate(
    model: Any, texts: Any, labels: Any, require: Mapping[str, float] | None = None
) -> dict[str, Any]:
    """Score a `Model` or a fitted `TermClassifier`, and return what `termsieve test` prints.

    `require` gives least scores, such as {"macro_f1": 0.8, "precision:spam": 0.95}; the result's
    "passed" says whether all are met. It warns where the texts are far from the training texts.
    """
    model = as_model(model)
    if not is_dask(texts):
        texts = as_texts(text_columns(texts, model.contents.about.text_columns))
        if (names := label_names(labels)) is not None:
            labels = label_sets(labels, names)
    return score_columns(model, texts, labels, require)
