"""Descriptions of the classes: labelled rows that are never held out, and a first guess."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from termsieve.counts.spellings import align_labels
from termsieve.counts.targets import Targets, encode_targets
from termsieve.model.contents import Metadata
from termsieve.model.linear import link
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted, warn
from termsieve.teaching.encoders import unit
from termsieve.teaching.rows import joined_targets, one_in_each_row, with_rows
from termsieve.text.inputs import Texts, as_texts
from termsieve.training.data import Dataset, dataset_of
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import TrainingData

_SHARPNESS = 20.0  # log odds per unit of cosine
_ROUNDS = 4
# Beside the mean of its texts, a class keeps its description: as a direction from the other
# descriptions, which tells like classes apart, and as it is, which holds a large class together.
_RELATIVE, _ABSOLUTE = 0.4, 0.6


class DescribedData(TrainingData):
    """The user's labelled rows, if there are any, and then a row for each description."""

    def __init__(
        self,
        dataset: Dataset,
        metadata: Metadata,
        class_rows: Array,
        source: TrainingData | None = None,
    ) -> None:
        threads = source.threads if source else None
        super().__init__(dataset, metadata, threads, source.test if source else None)
        self._counts = (source.row_counts()[0] if source else 0), class_rows

    def row_counts(self) -> tuple[int, Array]:
        return self._counts


def with_descriptions(data: TrainingData, described: Mapping[Any, str]) -> DescribedData:
    """Add the descriptions to labelled data. A class may have only rows, or only a description."""
    labels = data.dataset.targets
    described = _as_labelled(described, labels.classes.tolist())
    every = encode_targets([*labels.classes.tolist(), *described])
    places = every.codes[: len(labels.classes)]
    to_places = one_in_each_row(places, len(every.classes))
    labels = replace(
        labels,
        classes=every.classes,
        membership=(labels.membership @ to_places).sorted_indices(),
        shares=None if labels.shares is None else (labels.shares @ to_places).sorted_indices(),
    )
    added = every.take(np.arange(len(places), len(every)))
    added = replace(added, weights=added.weights * labels.weights.mean())
    if new := len(every.classes) - len(places):
        examples = ", ".join(map(repr, np.delete(every.classes, places)[:3].tolist()))
        warn(
            f"{counted(new, 'described class has', 'described classes have')} no labelled row, "
            f"and so no part in any estimate; among them: {examples}."
        )
    dataset = with_rows(data.dataset, _as_rows(described), joined_targets(labels, added))
    class_rows = data.row_counts()[1] @ to_places
    return DescribedData(dataset, _noted(data.metadata, described), class_rows, data)


def descriptions_alone(settings: TrainSettings, metadata: Metadata) -> DescribedData:
    """Return data whose only rows are the descriptions."""
    described = settings.describe
    if len(described) < 2:
        raise InputError("No row has a label, so describe each class; there must be at least two.")
    targets = encode_targets(list(described))
    rows = np.arange(len(described))
    dataset = dataset_of(_as_rows(described), targets, rows, settings.preparation)
    dataset = dataset.take(targets.codes.argsort())
    return DescribedData(dataset, _noted(metadata, described), np.zeros(len(rows), int))


def guessed_scores(vectors: Array, smoothed: Array, described: Array, targets: Targets) -> Array:
    """Return texts × classes scores from the descriptions alone, which are the rows `described`.

    Each class moves from its description to the texts that it draws, as in soft k-means. No label
    of a text is looked at. `smoothed` are the same vectors, centred and moved to their neighbours.
    """
    own = vectors[described]
    absolute = _ABSOLUTE * vectors @ own.T
    centres = relative = unit(own - own.mean(axis=0))
    for _ in range(_ROUNDS):
        shares = link(_SHARPNESS * (smoothed @ centres.T + absolute), True)
        means = shares.T @ smoothed / shares.sum(axis=0).clip(1e-9)[:, None]
        centres = unit(_RELATIVE * relative + means)
    found = _SHARPNESS * (smoothed @ centres.T + absolute)
    found -= found.mean(axis=1, keepdims=True)  # a class without a description gets zero
    return np.asarray(found @ targets.membership[described].astype(np.float32))


def _as_labelled(described: Mapping[Any, str], classes: list[Any]) -> dict[Any, str]:
    """Name the described classes as the labels do, whatever their type and spelling."""
    named = dict(zip(align_labels(described, classes), described.values(), strict=True))
    return dict(sorted(named.items(), key=str))


def _as_rows(described: Mapping[Any, str]) -> Texts:
    """Return each class's description or, for one without, the words of its name."""
    spaces = str.maketrans("_./-", "    ")
    return as_texts([text or str(label).translate(spaces) for label, text in described.items()])


def _noted(metadata: Metadata, described: Mapping[Any, str]) -> Metadata:
    texts = dict(sorted((str(label), text) for label, text in described.items()))
    return msgspec.structs.replace(metadata, descriptions=texts)
