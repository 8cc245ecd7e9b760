"""The data that a student learns from: texts and, beside them, words that the prior labelled."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from termsieve.counts.targets import Targets
from termsieve.model.contents import Metadata
from termsieve.model.linear import link
from termsieve.selectors.base import Task
from termsieve.support.arrays import Array
from termsieve.teaching.prior import word_effects
from termsieve.teaching.rows import joined_targets, one_in_each_row
from termsieve.teaching.words import WordVectors
from termsieve.text.names import Look
from termsieve.text.tokenizer import Tokenizer
from termsieve.training.ban_force import banned_columns
from termsieve.training.candidates import Candidates, SharedCounts
from termsieve.training.data import Dataset
from termsieve.training.privacy import looks_of_terms, private_terms
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import SelectedTerms, TrainingData

_WORDS_PER_ROW = 30  # few labels say little about rare words
_FEWEST_WORDS = 500
_MOST_WORDS = 8000
_MOST_CELLS = 1 << 21  # words × classes
_FIRMNESS = 3.0  # a word's row weighs as so many texts, times the root of the number of classes
_USUAL_FREQUENCY = 5e-5  # in the selection, the row of such a word weighs as one text, times that
_TOP_FREQUENCY = 1e-3


class TaughtData(TrainingData):
    """Rows to learn from, and a further row for each word, with the prior's answer as its label.

    So any method can choose a word that no text has, and any classifier can give it a weight. The
    first `labelled` rows have real labels.
    """

    def __init__(
        self, dataset: Dataset, metadata: Metadata, labelled: int, words: WordVectors
    ) -> None:
        super().__init__(dataset, metadata)
        self._labelled = labelled
        self._words = words
        self._counts = words.terms.counts_in(dataset.corpus)
        self._documents = np.bincount(self._counts.indices, minlength=len(words.terms))
        self._effects, borrowed = word_effects(words, self._counts, dataset.targets)
        # A word of very few texts is chosen as if they did not have it.
        self._is_rare = np.ones(len(words.terms), bool)
        seen = np.flatnonzero(self._documents)
        self._is_rare[seen] = private_terms(words.terms.take(seen), dataset)
        self._public_effects = np.where(self._is_rare[:, None], borrowed, self._effects)

    def candidates(
        self, settings: TrainSettings, k: int | None, counts: SharedCounts | None = None
    ) -> Candidates:
        found = super().candidates(settings, k, counts)
        if not settings.rare_terms:
            is_kept = ~self._rest_on_unlabelled_rows(found)
            is_kept[: found.forced] = True
            if is_kept.any() and not is_kept.all():
                found = replace(found.take(np.flatnonzero(is_kept)), forced=found.forced)
        if len(added := self._further_words(found, settings)) == 0:
            return found
        preference = found.preference
        private = found.private
        return Candidates(
            found.vocabulary + self._words.terms.take(added),
            sp.hstack([found.matrix, self._counts[:, added]], "csr"),
            None if preference is None else np.append(preference, np.ones(len(added))),
            found.forced,
            private=None if private is None else np.append(private, np.zeros(len(added), bool)),
        )

    def selection_task(self, candidates: Candidates, settings: TrainSettings) -> Task:
        task = super().selection_task(candidates, settings)
        columns, words = self._words.find(candidates.vocabulary)
        is_hidden = np.zeros(len(candidates.vocabulary), bool)
        is_hidden[columns] = self._is_rare[words]
        if candidates.private is not None:  # a small class needs these
            is_hidden &= ~candidates.private
        if is_hidden.any() and not settings.rare_terms:
            task = replace(task, matrix=task.matrix.copy())
            task.matrix.data[is_hidden[task.matrix.indices]] = 0
            task.matrix.eliminate_zeros()
        frequencies = self._words.frequencies[words].clip(max=_TOP_FREQUENCY)
        weights = np.sqrt(frequencies / _USUAL_FREQUENCY)
        return _with_words(task, columns, self._public_effects[words], weights)

    def fitting_task(self, terms: SelectedTerms, settings: TrainSettings) -> Task:
        task = super().fitting_task(terms, settings)
        columns, words = self._words.find(terms.vocabulary)
        return _with_words(task, columns, self._effects[words], np.full(len(words), _FIRMNESS))

    def _rest_on_unlabelled_rows(self, found: Candidates) -> Array:
        """Mark the terms that were let in only because unlabelled rows counted as labelled ones.

        Those rows need no word of their own, and nobody knows their groups.
        """
        marked = np.zeros(len(found.vocabulary), bool)
        if self._labelled == len(self.dataset):
            return marked
        if found.private is not None:
            marked = found.private & (found.matrix[: self._labelled].sum(axis=0) == 0)
        if self.dataset.user_groups is not None:
            marked |= private_terms(found.vocabulary, self.dataset.take(np.arange(self._labelled)))
        return marked

    def _further_words(self, found: Candidates, settings: TrainSettings) -> Array:
        """Return the encoder's words that are worth offering beside these candidates."""
        words = self._words
        if words.public == 0 or settings.limits.ngram_range[0] > 1:
            return np.zeros(0, np.intp)
        is_open = np.arange(len(words.terms)) < words.public
        is_open[words.find(found.vocabulary)[1]] = False
        is_open &= looks_of_terms(words.terms, self.dataset) == Look.ORDINARY
        if settings.limits.excludes_some(len(self.dataset)):
            is_open &= settings.limits.mask(self._documents, len(self.dataset))
        if settings.ban:
            tokenizer = Tokenizer(settings.preparation)
            is_open &= ~banned_columns(words.terms, words.terms.terms, settings.ban, tokenizer)
        worth = is_open * np.sqrt(words.frequencies) * np.square(self._public_effects).sum(axis=1)
        most = min(_MOST_WORDS, _MOST_CELLS // len(self.dataset.targets.classes))
        count = min(_FEWEST_WORDS + _WORDS_PER_ROW * len(self.dataset), most)
        return np.sort(np.argsort(-worth, kind="stable")[: min(count, np.count_nonzero(worth))])


def _with_words(task: Task, columns: Array, effects: Array, weights: Array) -> Task:
    """Add a row for each of these columns: a text of that word alone, with the prior's answer."""
    if len(columns) == 0:
        return task
    targets = task.targets
    classes = len(targets.classes)
    rates = (targets.class_sizes / targets.weights.sum()).clip(1e-6, 1 - 1e-6)
    base = np.log(rates / (1 - rates) if targets.multilabel else rates)
    answers = Targets(
        targets.classes,
        one_in_each_row(effects.argmax(axis=1), classes),
        weights * np.sqrt(classes) * targets.weights.mean(),
        targets.multilabel,
        sp.csr_array(link(effects + base, not targets.multilabel)),
    )
    groups = task.groups
    if groups is not None:
        groups = np.append(groups, groups.max() + 1 + np.arange(len(columns)))
    matrix = sp.vstack([task.matrix, one_in_each_row(columns, task.matrix.shape[1])], "csr")
    return replace(task, matrix=matrix, targets=joined_targets(targets, answers), groups=groups)
