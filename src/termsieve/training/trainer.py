"""Training data, and the trainer: the one place that selects terms."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, Protocol, TypeVar

import numpy as np

from termsieve.counts.matrices import submatrix
from termsieve.counts.table import CountTable, count_table
from termsieve.model.contents import UNKNOWN, Metadata
from termsieve.model.model import Model
from termsieve.selectors.base import Selection, Task
from termsieve.selectors.registry import is_nested, table_selector
from termsieve.support.arrays import Array, Matrix
from termsieve.support.memo import Memo
from termsieve.support.parallel import stage
from termsieve.text.corpus import Corpus
from termsieve.text.inputs import Texts
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.candidates import Candidates, SharedCounts
from termsieve.training.data import Dataset
from termsieve.training.metrics import HeldOutScores
from termsieve.training.search_sample import search_sample
from termsieve.training.settings import TrainSettings

Drawn = TypeVar("Drawn", bound=Any)

_NONE = np.zeros(0, np.intp)


class TestRows(Protocol):
    """The rows that the user marked for testing, in memory or still in their files."""

    @property
    def shared_rows(self) -> Array:
        """The positions in the input, where known, of those that training has seen too."""

    def scores(self, model: Model) -> HeldOutScores:
        """Score a model on all of them."""

    def has_copies_of(self, texts: Texts) -> Array:
        """Mark the texts that a test row has too."""


class TrainingData:
    """Training rows in memory. `streaming` has a form that stands for more rows than it holds."""

    def __init__(
        self,
        dataset: Dataset,
        metadata: Metadata = UNKNOWN,
        threads: int | None = None,
        test: TestRows | None = None,
    ) -> None:
        self.dataset = dataset  # all rows, or a sample; validation draws its folds from it
        self.metadata = metadata
        self.threads = threads  # for which there is memory
        self.test = test
        self._memo = Memo()

    @property
    def sample(self) -> "TrainingData | None":
        """The rows in which the default method searches, where all of them are too many."""

        def drawn() -> TrainingData | None:
            found = search_sample(self.dataset)
            return None if found is None else TrainingData(found, self.metadata)

        return self._memo.get("sample", drawn)

    def row_counts(self) -> tuple[int, Array]:
        """Return the number of training rows, and the number in each class."""
        return len(self.dataset), self.dataset.targets.class_sizes

    def draw_from_unlabelled(self, draw: Callable[[Texts], Drawn]) -> Drawn | None:
        """Draw from the texts without a label. What is drawn from batches must be able to merge."""
        rows = self.dataset.unlabelled
        return None if rows is None else draw(self.dataset.texts.take(rows))

    def candidates(
        self, settings: TrainSettings, k: int | None, counts: SharedCounts | None = None
    ) -> Candidates:
        """Return the candidates for up to k terms. `counts` may have counted them already."""
        return (counts or SharedCounts(self.dataset)).candidates(settings, k)

    def selection_task(self, candidates: Candidates, settings: TrainSettings) -> Task:
        """Return the rows on which a method chooses among the candidates."""
        rows = self.dataset
        groups = rows.groups if settings.method.holds_rows_out else None
        return Task(candidates.matrix, rows.targets, settings.seed, None, groups)

    def fitting_task(self, terms: "SelectedTerms", settings: TrainSettings) -> Task:
        """Return the rows on which a classifier is fitted to the terms."""
        rows = self.dataset
        groups = rows.groups if settings.classifier.holds_rows_out else None
        return Task(terms.counts_in(rows.corpus), rows.targets, settings.seed, None, groups)

    def table_of(self, terms: "SelectedTerms") -> CountTable:
        """Return the counts of these terms by class, over all training rows."""
        return count_table(terms.counts_in(self.dataset.corpus), self.dataset.targets)


class SelectedTerms:
    """Chosen terms, best first. They are counted once in each corpus that asks for them."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        scores: Array,
        count: Callable[[Corpus], Matrix] | None = None,
        rows: int = 0,
        seconds: float = 0.0,
        private: Array = _NONE,
    ) -> None:
        self.vocabulary = vocabulary
        self.scores = scores
        self.rows = rows  # that the selection looked at
        self.seconds = seconds
        self.private = private  # the columns of rare words that were needed
        self._count = count or vocabulary.counts_in
        self._memo = Memo()

    def __len__(self) -> int:
        return len(self.vocabulary)

    def counts_in(self, corpus: Corpus) -> Matrix:
        """Return the texts × terms matrix of counts."""
        return self._memo.get(id(corpus), lambda: (corpus, self._count(corpus)))[1]

    def remember(self, corpus: Corpus, counts: Matrix) -> None:
        """Keep counts that are known already."""
        self._memo.get(id(corpus), lambda: (corpus, counts))

    def first(self, k: int | None) -> "SelectedTerms":
        """Return the best k, which share this selection's counts."""
        return self if k is None or k >= len(self) else self.take(np.arange(k))

    def take(self, columns: Array) -> "SelectedTerms":
        """Return these terms, which share this selection's counts."""

        def count(corpus: Corpus) -> Matrix:
            return submatrix(self.counts_in(corpus), None, columns)

        vocabulary = self.vocabulary.take(columns)
        private = np.flatnonzero(np.isin(columns, self.private))
        scores = self.scores[columns]
        return SelectedTerms(vocabulary, scores, count, self.rows, self.seconds, private)


class Trainer:
    """Selects any number of terms, up to `largest`, from one set of rows by one method.

    A nested method runs once, at the start, and that run serves every size.
    """

    def __init__(
        self,
        data: TrainingData,
        settings: TrainSettings,
        largest: int | None,
        counts: SharedCounts | None = None,
    ) -> None:
        data.dataset.targets.require_two_classes()
        self.data = data
        self.settings = settings = replace(settings, preparation=data.dataset.preparation)
        with stage("Counting terms"):
            self.candidates = data.candidates(settings, largest, counts)
        self._selections = Memo()
        self._ranking = None
        if largest and is_nested(settings.method, settings.method_options):
            self._ranking = self._search(largest)
            # The candidates' counts are far larger than the rows.
            self.candidates = replace(self.candidates, matrix=None, table=None)

    def select(self, k: int | None) -> SelectedTerms:
        """Return the best k terms. With None, the method sets the size."""
        k = k and max(k, self.candidates.forced)
        if self._ranking is not None:
            return self._ranking.first(k)
        return self._selections.get(k, lambda: self._search(k))

    def _search(self, k: int | None) -> SelectedTerms:
        start = perf_counter()
        found = self.candidates
        task = None if found.table else self.data.selection_task(found, self.settings)
        selection = select_columns(found, task, self.settings, k)
        columns = selection.columns
        terms = SelectedTerms(
            found.vocabulary.take(columns),
            selection.scores,
            rows=round(found.table.n) if found.table else len(task.targets) if task else 0,
            seconds=perf_counter() - start,
            private=_NONE if found.private is None else np.flatnonzero(found.private[columns]),
        )
        if task:  # quicker than finding the terms in the texts again
            terms.remember(self.data.dataset.corpus, submatrix(found.matrix, None, columns))
        return terms


def select_columns(
    candidates: Candidates, task: Task | None, settings: TrainSettings, k: int | None
) -> Selection:
    """Run the method on the rows of `task` or, without one, on the candidates' count table.

    Forced terms take the first places. One that the method passed over scores zero.
    """
    forced = candidates.forced
    k = k and min(max(k, forced), len(candidates.vocabulary))
    if task is None:
        from_table = table_selector(settings.method, settings.method_options)
        assert from_table is not None
        assert candidates.table is not None
        found = from_table(candidates.table, k)
    else:
        task = replace(task, preference=candidates.preference, forced=forced)
        found = settings.method.select(task, k, settings.method_options)
    if not forced:
        return found
    is_forced = found.columns < forced
    scores = np.zeros(forced)
    scores[found.columns[is_forced]] = found.scores[is_forced]
    size = None if k is None else max(k, len(found.columns))
    columns = np.append(np.arange(forced), found.columns[~is_forced])[:size]
    return Selection(columns, np.append(scores, found.scores[~is_forced])[:size], found.details)
