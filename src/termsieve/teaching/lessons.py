"""The rows that a student learns from: real labels, and the teacher's labels of further texts."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from termsieve.counts.soft_labels import SoftLabels
from termsieve.counts.targets import Targets, encode_soft
from termsieve.model.contents import UNKNOWN, Metadata
from termsieve.support.arrays import Array
from termsieve.teaching.made_up import make_up
from termsieve.teaching.material import MOST_LABELLED, Material, corpus_of
from termsieve.teaching.teacher import Teacher
from termsieve.text.inputs import as_texts
from termsieve.training.data import Dataset, Grouping
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import TrainingData

_UNLABELLED_WEIGHT, _MADE_UP_WEIGHT = 0.5, 0.15  # beside a real label's 1
# Factors on the trust in the vectors and in the terms. The terms' model has learned the pieces of
# made-up texts by heart, so it counts less there.
_UNLABELLED_SHARPNESS, _MADE_UP_SHARPNESS = (1.5, 1.5), (0.9, 0.35)
_LEAST_SHARE = 0.01  # of a row's largest probability; smaller ones are dropped


@dataclass(frozen=True)
class Lessons:
    """Makes a student's training data from any of a dataset's rows, and no label of the others."""

    dataset: Dataset
    material: Material
    settings: TrainSettings
    about: Metadata = UNKNOWN

    def __call__(self, rows: Array) -> TrainingData:
        material, seed = self.material, self.settings.seed
        labels = self.dataset.targets.take(rows).without_empty_classes()
        encoded = np.flatnonzero(rows < MOST_LABELLED)
        known = rows[encoded]
        teacher = Teacher.fit(
            material.views.take(known),
            labels.take(encoded),
            self.dataset.groups[known],
            material.rarity,
            seed,
        )
        sources = np.append(rows, material.unlabelled)
        texts = [material.texts[row] for row in sources.tolist()]
        views = material.views.take(material.unlabelled)
        taught = [(teacher.probabilities(views, _UNLABELLED_SHARPNESS), _UNLABELLED_WEIGHT)]
        if made_up := make_up(material, known, teacher, seed):
            texts, sources = texts + made_up.texts, np.append(sources, made_up.sources)
            taught += [(teacher.probabilities(made_up.views, _MADE_UP_SHARPNESS), _MADE_UP_WEIGHT)]
        # A made-up text counts as a copy of its source, so a word of one text stays private.
        duplicates = material.duplicates[sources]
        corpus, targets = corpus_of(texts, self.settings.preparation), _joined(labels, taught)
        every = np.arange(len(texts))
        groups = Grouping(duplicates)
        lessons = Dataset(
            corpus, targets, groups, groups, every, as_texts(texts), self.settings.preparation
        )
        return TrainingData(lessons, self.about)


def _joined(labels: Targets, taught: list[tuple[Array, float]]) -> Targets:
    """Append rows of probabilities, each block with its weight, to the real labels."""
    parts = [labels]
    for values, weight in taught:
        if len(values):
            values[values < _LEAST_SHARE * values.max(axis=1, keepdims=True)] = 0
            soft = SoftLabels(labels.classes, values, labels.multilabel)
            parts.append(encode_soft(soft, np.full(len(values), weight * labels.weights.mean()))[0])
    return replace(
        labels,
        membership=sp.vstack([part.membership for part in parts], "csr"),
        shares=sp.vstack([part.probabilities for part in parts], "csr"),
        weights=np.concatenate([part.weights for part in parts]),
    )
