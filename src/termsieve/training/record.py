"""What a model remembers of its training, so that it can notice when things have changed."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from termsieve.model.contents import StoredEstimate
from termsieve.model.model import Model
from termsieve.model.spelling import as_matched
from termsieve.text.corpus import Corpus
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import TrainingData

_ESTIMATE_BYTES, _STEM_BYTES = 280, 120
_ROOMY = 10_000  # bytes; a smaller file gives up no terms for its estimate
_MOST_STEM_BYTES = 4000


def bytes_to_reserve(data: TrainingData, settings: TrainSettings) -> int:
    """Return the most that the records and the operating point add to a file of limited size."""
    rows, class_rows = data.row_counts()
    reserved = 20 + len(str(rows)) + sum(len(str(round(size))) + 1 for size in class_rows.tolist())
    reserved += len(msgspec.json.encode(_asked(data, settings)))
    if (settings.max_bytes or 0) >= _ROOMY:
        reserved += _ESTIMATE_BYTES
    if settings.preparation.stemmer:
        reserved += _STEM_BYTES + 12
    if settings.goals or data.dataset.targets.multilabel:
        reserved += 64 + 9 * len(class_rows)
    if settings.goals.out_of_scope:  # up to six bytes more on a line of at least eighteen
        reserved += 48 + (settings.max_bytes or 0) // 4
    return reserved


def with_training_record(model: Model, data: TrainingData, settings: TrainSettings) -> Model:
    """Return the model with its classes' sizes, its targets, and some words with their stems."""
    rows, class_rows = data.row_counts()
    if data.dataset.rows_per_weight is None:  # sample weights set the shares, but not the total
        class_rows = class_rows * (rows / data.dataset.targets.weights.sum())
    stems = {}
    if settings.preparation.stemmer:
        room = 0 if settings.max_bytes else min(2 * len(model.terms_), _MOST_STEM_BYTES)
        stems = _example_stems(model, data.dataset.corpus, max(room, _STEM_BYTES))
    sizes = tuple(np.rint(class_rows).astype(int).tolist())
    return _with_metadata(model, rows=rows, class_rows=sizes, stems=stems, **_asked(data, settings))


def _asked(data: TrainingData, settings: TrainSettings) -> dict[str, Any]:
    """Return the user's targets and the number of bans, for the model that will follow this."""
    classes = data.dataset.targets.classes.tolist()
    precision, recall = (
        {str(classes[number]): target for number, target in targets.items()}
        for targets in settings.goals.by_class(classes)
    )
    found = {"min_precision": precision, "min_recall": recall, "banned": len(settings.ban)}
    found |= {"min_accuracy": settings.goals.min_accuracy}
    return {name: value for name, value in found.items() if value}


def with_estimate(model: Model, estimate: Any, max_bytes: int | None) -> Model:
    """Return the model with those figures of an `Estimate` that its file has room for."""
    figures = {
        name: _rounded(value)
        for name in StoredEstimate.__struct_fields__
        if (value := getattr(estimate, name, None)) is not None
    }
    fuller = _with_metadata(model, estimate=msgspec.convert(figures, StoredEstimate))
    return model if max_bytes and len(fuller.to_bytes()) > max_bytes else fuller


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    return np.round(value, 3).tolist()


def _with_metadata(model: Model, **fields: Any) -> Model:
    about = msgspec.structs.replace(model.contents.about, **fields)
    return Model(replace(model.contents, about=about), model.n_jobs)


def _example_stems(model: Model, corpus: Corpus, room: int) -> dict[str, str]:
    """Return the commonest word behind each of the best terms, where stemming changed it."""
    assert corpus.written is not None
    written = dict(zip(corpus.words.tolist(), corpus.written.tolist(), strict=True))
    words = []
    for term in model.terms_:
        if (word := written.get(term, term)) != term:
            room -= len(f'"{word}":"{term}",'.encode())
            if room < 0:
                break
            words.append(word)
    return dict(zip(words, as_matched(words, model.contents.preparation), strict=True))
