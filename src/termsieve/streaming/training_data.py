"""Training data that is larger than memory.

A filter scores exact counts of all rows, and any other method chooses from a sample. The fewer
the terms, the more rows fit: so the sieve's pool, and then the chosen terms, are counted in ever
larger samples.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from termsieve.counts.table import CountTable, count_table
from termsieve.counts.terms import TermTable
from termsieve.linear.blocks import BLOCK_CLASSES
from termsieve.model.contents import Metadata
from termsieve.selectors.base import Task
from termsieve.streaming.batches import Batches, LabelledBatch
from termsieve.streaming.counting import count_rows, counted_partitions
from termsieve.streaming.filtering import counted_candidates, further_sums, reads_only_counts
from termsieve.streaming.sampling import ClassCounts, Sampling
from termsieve.streaming.scoring import StreamedTestRows
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError, warn
from termsieve.support.memory import PROGRAM, MemoryCost, less_fixed
from termsieve.text.inputs import Texts, as_texts
from termsieve.text.strings import StringArray
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.candidates import Candidates, SharedCounts
from termsieve.training.data import dataset_of
from termsieve.training.settings import TrainSettings, threads_that_fit, training_cost
from termsieve.training.trainer import Drawn, SelectedTerms, TrainingData

_FREE = 0.7  # of the room; the rest holds the sample and what was computed from it


def count_classes(data: Batches, seed: int) -> ClassCounts:
    """Count the rows of each class, in one pass."""
    return data.map_reduce("Counting rows", partial(ClassCounts.of, seed=seed)) or ClassCounts()


class SampledData(TrainingData):
    """Batches of any size, and a sample of their training rows that stands for them."""

    def __init__(
        self, batches: Batches, totals: ClassCounts, settings: TrainSettings, metadata: Metadata
    ) -> None:
        if settings.teacher is not None:  # rows without a label are then not skipped
            totals = replace(totals, unlabelled=0)
        budget = batches.budget
        classes = len(ClassCounts.checked(totals).class_rows)
        cost = training_cost(settings, classes)
        sampling = Sampling(settings.seed, cost, less_fixed(budget.room, cost), totals)
        sample = batches.map_reduce("Drawing a sample", sampling.draw)
        if not sample or len((targets := sample.weighted()).classes) < classes:
            needed = (
                PROGRAM
                + 4 * cost.of(classes, totals.text_bytes * classes / totals.rows)
                + min(cost.fixed, 3 * cost.of(totals.rows, totals.text_bytes))
            )
            raise InputError(
                f"The memory budget has no room for a text of each of the {classes:,} classes; "
                f"try --memory {math.ceil(2 * needed / 1e9)}GB, or keep fewer with --classes."
            )
        targets.require_two_classes()
        rows = np.arange(len(sample))
        groups = sample.group_values()
        preparation = settings.starting_preparation()
        finds = settings.finds_identifiers
        dataset = dataset_of(sample.contents, targets, rows, preparation, groups, finds)
        dataset = replace(dataset, times=sample.times, merged=sample.targets.weights.clip(1))
        if np.isfinite(sample.limit) or len(sample) < totals.rows:
            use = (
                "validation uses"
                if reads_only_counts(settings)
                else "the search for terms starts from"
            )
            warn(
                f"The {totals.rows:,} rows outgrow the memory budget, so {use} a sample of "
                f"{len(sample):,} distinct rows from across the input."
            )
        super().__init__(
            replace(dataset, rows_per_weight=totals.rows / targets.weights.sum()),
            metadata,
            threads_that_fit(replace(budget, whole=budget.room), cost, len(rows), sample.size),
            StreamedTestRows(batches, sample) if totals.test_rows else None,
        )
        self.batches = batches
        self.totals = totals
        self._sample = sample
        self._tokenizer = Tokenizer(dataset.preparation)

    def row_counts(self) -> tuple[int, Array]:
        classes = self.dataset.targets.classes.tolist()
        return self.totals.rows, np.array([self.totals.class_rows[label] for label in classes])

    def draw_from_unlabelled(self, draw: Callable[[Texts], Drawn]) -> Drawn | None:
        return self.batches.map_reduce("Drawing unlabelled rows", partial(_unlabelled, draw))

    def candidates(
        self, settings: TrainSettings, k: int | None, counts: SharedCounts | None = None
    ) -> Candidates:
        if not reads_only_counts(settings):
            return super().candidates(settings, k, counts)
        count = partial(count_rows, settings, further_sums(settings))
        with counted_partitions(self.batches, count) as partitions:
            return counted_candidates(partitions, settings, k, self.batches.budget.table_bytes)

    def selection_task(self, candidates: Candidates, settings: TrainSettings) -> Task:
        task = super().selection_task(candidates, settings)
        if not settings.word_parts:
            return task
        return self._widened(
            task, candidates.vocabulary, replace(self._sample.sampling.cost, each_byte=7)
        )

    def fitting_task(self, terms: SelectedTerms, settings: TrainSettings) -> Task:
        cost = MemoryCost(
            each_byte=4, each_row=200 + 8 * min(len(self.dataset.targets.classes), BLOCK_CLASSES)
        )
        return self._widened(super().fitting_task(terms, settings), terms.vocabulary, cost)

    def table_of(self, terms: SelectedTerms) -> CountTable:
        count = partial(_table, terms.vocabulary, self._tokenizer)
        found = self.batches.map_reduce("Counting the terms", count)
        assert found is not None
        return found.sorted().table

    def _widened(self, task: Task, vocabulary: Vocabulary, cost: MemoryCost) -> Task:
        """Return a task on the sample's rows again, with as many more rows as fit."""
        sample = self._sample
        room = sample.sampling.room * _FREE
        growth = room / cost.of(len(sample), replace(sample, contents=task.matrix).sizes.sum())
        if sample.limit < np.inf and growth > 1:
            sampling = replace(sample.sampling, cost=cost, room=room, below=sample.limit * growth)
            draw = partial(sampling.draw, count=partial(_counts, vocabulary, self._tokenizer))
            larger = self.batches.map_reduce("Counting the terms in more rows", draw)
            if larger and len(larger) > len(sample):
                return Task(larger.contents, larger.weighted(), task.seed)
        return task


def _unlabelled(draw: Callable[[Texts], Drawn], batch: LabelledBatch) -> Drawn:
    return draw(as_texts(batch.unlabelled))


def _counts(vocabulary: Vocabulary, tokenizer: Tokenizer, texts: Texts) -> Matrix:
    return vocabulary.count(texts, tokenizer, 1).matrix(len(vocabulary)).copy()


def _table(vocabulary: Vocabulary, tokenizer: Tokenizer, batch: LabelledBatch) -> TermTable | None:
    """Count the terms in a batch. They go by number, as a word and a part may look alike."""
    rows = batch.side(test=False)
    if len(rows) == 0:
        return None
    table = count_table(_counts(vocabulary, tokenizer, as_texts(rows.texts)), rows.targets, 1)
    return TermTable(StringArray.of([f"{n:09}" for n in range(len(vocabulary))]), table.detached())
