"""The lessons of one fold: its real labels, and the teacher's labels of further texts and words."""

from dataclasses import dataclass, replace

import numpy as np

from termsieve.counts.soft_labels import SoftLabels
from termsieve.counts.targets import encode_soft
from termsieve.model.contents import Metadata
from termsieve.support.arrays import Array
from termsieve.teaching.material import Material
from termsieve.teaching.rows import joined_targets
from termsieve.teaching.student import TaughtData

_UNLABELLED_WEIGHT = 0.5  # beside a real label's 1
_LEAST_SHARE = 0.01  # of a row's largest probability; smaller ones are dropped


@dataclass(frozen=True)
class Lessons:
    """Makes a student's training data from any of the labelled rows, and no label of the others."""

    material: Material
    metadata: Metadata
    seed: int

    def __call__(self, rows: Array) -> TaughtData:
        material = self.material
        targets = material.dataset.targets.take(rows).without_empty_classes()
        if len(material.unlabelled):
            from termsieve.teaching.teacher import label_texts  # it takes a while to import

            values = label_texts(material, rows, self.seed)
            values[values < _LEAST_SHARE * values.max(axis=1, keepdims=True)] = 0
            weights = np.full(len(values), _UNLABELLED_WEIGHT * targets.weights.mean())
            soft = SoftLabels(targets.classes, values, targets.multilabel)
            targets = joined_targets(targets, encode_soft(soft, weights)[0])
        dataset = material.dataset.take(np.append(rows, material.unlabelled))
        dataset = replace(dataset, targets=targets, rows_per_weight=None)
        return TaughtData(dataset, self.metadata, len(rows), material.words)
