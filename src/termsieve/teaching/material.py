"""All that teaching computes without looking at a text's label. The folds share it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from termsieve.counts.matrices import submatrix, with_values
from termsieve.support.arrays import Array, Matrix
from termsieve.support.parallel import stage
from termsieve.teaching.descriptions import guessed_scores
from termsieve.teaching.encoders import Encoder, latent_vectors, smoothed, unit
from termsieve.teaching.rows import joined_targets, with_rows
from termsieve.teaching.words import WordVectors, word_vectors
from termsieve.text.counting import TermLimits
from termsieve.text.inputs import Texts
from termsieve.training.candidates import count_candidates
from termsieve.training.data import Dataset
from termsieve.training.settings import TrainSettings

_MOST_LABELLED = 10_000  # that are encoded for the teacher; the student learns from all
_MOST_TERMS = 100_000


class Views(NamedTuple):
    """Texts as the teacher sees them."""

    vectors: list[Array]  # from the encoder, and from latent semantic analysis
    counts: Matrix  # of terms
    guesses: list[Array]  # scores for the classes, if these have descriptions

    def take(self, rows: Array) -> "Views":
        vectors = [each[rows] for each in self.vectors]
        return Views(vectors, self.counts[rows], [each[rows] for each in self.guesses])


@dataclass(frozen=True)
class Material:
    """The labelled rows, which end with any descriptions, and then the unlabelled ones."""

    dataset: Dataset  # the labels of the unlabelled rows mean nothing
    is_encoded: Array  # for each labelled row
    described: Array  # the rows of the descriptions
    words: WordVectors
    views: Views | None = None  # only if there are texts to label
    rarity: Array | None = None  # of each term of the views

    @property
    def unlabelled(self) -> Array:
        """The rows without a label."""
        return np.arange(len(self.is_encoded), len(self.dataset))


def gather(
    labelled: Dataset, descriptions: int, texts: Texts, encoder: Encoder, settings: TrainSettings
) -> Material:
    """Count and encode the texts and their words."""
    dataset = _with_unlabelled(labelled, texts)
    words = word_vectors(encoder, dataset.corpus.without_fields(), dataset.preparation)
    described = np.arange(len(labelled) - descriptions, len(labelled))
    is_encoded = np.arange(len(labelled)) < _MOST_LABELLED
    is_encoded[described] = True
    material = Material(dataset, is_encoded, described, words)
    return _with_views(material, encoder, settings) if len(material.unlabelled) else material


def weighted(counts: Matrix, scales: Array) -> Matrix:
    """Return rows of length 1, from the logarithms of the counts times the terms' scales."""
    values = ((1 + np.log(counts.data)) * scales[counts.indices]).astype(np.float32)
    lengths = np.sqrt(with_values(counts, values**2).sum(axis=1)).clip(1e-9)
    return with_values(counts, values / lengths.repeat(np.diff(counts.indptr)))


def _with_unlabelled(labelled: Dataset, texts: Texts) -> Dataset:
    """Add the texts, except empty ones and copies of a labelled text, which may be held out."""
    if len(texts) == 0:
        return labelled
    stand_ins = labelled.targets.take(np.zeros(len(texts), np.intp))
    dataset = with_rows(labelled, texts, joined_targets(labelled.targets, stand_ins))
    is_kept = ~np.isin(dataset.duplicates, dataset.duplicates[: len(labelled)])
    is_kept &= np.diff(dataset.corpus.without_fields().tokens.offsets) > 0
    is_kept[: len(labelled)] = True
    return dataset.take(np.flatnonzero(is_kept))


def _with_views(material: Material, encoder: Encoder, settings: TrainSettings) -> Material:
    dataset = material.dataset
    with stage("Counting terms"):
        counts, rarity = _terms(dataset, len(material.is_encoded), settings)
    rows = np.append(np.flatnonzero(material.is_encoded), material.unlabelled)
    spaces = []
    if encoder.encode:
        spaces.append(encoder.vectors(dataset.texts.take(dataset.rows[rows]).tolist()))
    with stage("Comparing texts"):
        dimensions = 100 if len(dataset.targets.classes) < 50 else 300
        spaces.append(latent_vectors(weighted(counts[rows], rarity), dimensions, settings.seed))
        centred = (unit(space - space.mean(axis=0)) for space in spaces)
        vectors = [smoothed(each, each[-len(material.unlabelled) :]) for each in centred]
        guesses = []
        if len(material.described):
            described = rows.searchsorted(material.described)
            targets = dataset.targets.take(rows)
            guesses.append(guessed_scores(spaces[0], vectors[0], described, targets))
    places = rows.searchsorted(np.arange(len(dataset)))  # a row that is not encoded is never read
    views = Views(vectors, counts[rows], guesses).take(places)
    return replace(material, views=views, rarity=rarity)


def _terms(dataset: Dataset, labelled: int, settings: TrainSettings) -> tuple[Matrix, Array]:
    """Return the counts of the teacher's terms, and their inverse document frequencies."""
    every = replace(settings, word_parts=True, limits=TermLimits((1, 2)), rare_terms=True)
    counts = count_candidates(dataset, every).matrix
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    columns = np.sort(np.argsort(-documents, kind="stable")[:_MOST_TERMS])
    if len(dataset) > 2 * labelled and (documents > 1).any():
        columns = columns[documents[columns] > 1]
    return submatrix(counts, None, columns), 1 + np.log(len(dataset) / documents[columns])
