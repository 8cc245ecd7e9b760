"""Scoring a model on test rows, a batch at a time."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.model.decisions import Coverage
from termsieve.model.model import Model, decide_with_probabilities
from termsieve.model.scoring import Matches
from termsieve.streaming.batches import NO_GROUP, Batches, LabelledBatch
from termsieve.streaming.sampling import Sample
from termsieve.support.arrays import Array
from termsieve.support.errors import warn
from termsieve.support.hashing import hash_column
from termsieve.text.inputs import Texts, as_texts
from termsieve.training.metrics import HeldOutScores, Origin, majority_matches


@dataclass(frozen=True)
class Total:
    """A number of rows."""

    count: int
    size = 0

    @classmethod
    def merged(cls, summaries: Sequence["Total"]) -> "Total":
        return cls(sum(each.count for each in summaries))


@dataclass(frozen=True)
class Scores:
    """A model's scores on some batches."""

    held_out: HeldOutScores
    labels: frozenset[Any]  # as the data spells them
    answered: Array  # for each threshold: rows with an answer, and those with the right one
    by_day: dict[np.datetime64, Array]  # rows, answered rows and right rows
    size = 0

    @classmethod
    def merged(cls, summaries: Sequence["Scores"]) -> "Scores":
        by_day: dict[np.datetime64, Array] = {}
        for day, sums in (pair for each in summaries for pair in each.by_day.items()):
            by_day[day] = by_day.get(day, 0) + sums
        return cls(
            reduce(operator.add, (each.held_out for each in summaries)),
            frozenset().union(*(each.labels for each in summaries)),
            np.sum([each.answered for each in summaries], axis=0),
            by_day,
        )

    def coverage(self, thresholds: Sequence[float]) -> list[Coverage]:
        rows = self.held_out.counts.rows
        return [
            Coverage(threshold, given, given / rows, right / given if given else None)
            for threshold, (given, right) in zip(thresholds, self.answered.tolist(), strict=True)
        ]


@dataclass(frozen=True)
class Scorer:
    """Scores a model on the test rows of a batch."""

    model: Model
    most_rows: int  # at a time, since each has a probability for every class
    training: Targets | None = None  # for the majority baseline
    thresholds: Sequence[float] = ()

    def __call__(self, batch: LabelledBatch) -> Scores | None:
        rows = batch.side(test=True)
        pieces = np.arange(len(rows)) // self.most_rows
        scores = (self._score(rows.where(pieces == piece)) for piece in np.unique(pieces))
        return reduce(lambda a, b: Scores.merged([a, b]), scores) if len(rows) else None

    def _score(self, rows: LabelledBatch) -> Scores:
        model = self.model
        truth = rows.targets
        texts = as_texts(rows.texts)
        decisions, probabilities = decide_with_probabilities(model, texts, 0)
        points = Matches.of(truth, decisions, model.classes_).coverage(self.thresholds)
        answered = [(p.answered, round((p.accuracy or 0) * p.answered)) for p in points]

        def origin(row: int) -> Origin:
            return Origin.of(texts, row, None, None, model)

        decisions = decisions.withhold(model.contents.rule.min_confidence)
        matches = Matches.of(truth, decisions, model.classes_)
        majority = majority_matches(truth, self.training or truth).counts()
        held_out = HeldOutScores.of(matches, probabilities, majority, origin)
        by_day = {} if rows.times is None else _by_day(rows.times, matches)
        return Scores(held_out, frozenset(truth.classes.tolist()), np.array(answered), by_day)


def _by_day(times: Array, matches: Matches) -> dict[np.datetime64, Array]:
    days, places = np.unique(times.astype("datetime64[D]"), return_inverse=True)
    marks = np.ones(len(times)), ~matches.decisions.unanswered(), matches.is_right
    sums = np.column_stack([np.bincount(places, each, len(days)) for each in marks])
    return {day: own for day, own in zip(days, sums, strict=True) if not np.isnat(day)}


@dataclass(frozen=True)
class StreamedTestRows:
    """The test rows of data whose training rows were sampled."""

    batches: Batches
    sample: Sample

    @property
    def shared_rows(self) -> Array:
        """None, since their positions are not known; `scores` warns of their number."""
        return np.zeros(0, np.intp)

    def scores(self, model: Model) -> HeldOutScores:
        """Score a model on all of them."""
        sample = self.sample
        groups = np.unique(sample.groups[sample.groups != NO_GROUP])
        count_shared = partial(_shared, np.sort(sample.keys), groups, sample.sampling.seed)
        data, shared = self.batches.with_summary("Comparing rows", count_shared)
        most_rows = data.budget.rows_at_once(len(model.classes_))
        scores = data.map_reduce("Predicting", Scorer(model, most_rows, sample.weighted()))
        if (seen := shared()) and seen.count:
            warn(f"At least {seen.count:,} test rows share a text or a group with a training row.")
        assert scores is not None
        return scores.held_out

    def has_copies_of(self, texts: Texts) -> Array:
        """Mark the texts that a test row has too."""
        keys = hash_column(texts.to_arrow(), 0)
        found = self.batches.map_reduce("Comparing rows", partial(_Marks.of_test_rows, keys))
        return np.zeros(len(keys), bool) if found is None else found.marks


@dataclass(frozen=True)
class _Marks:
    """Which of some texts have been seen."""

    marks: Array
    size = 0

    @classmethod
    def of_test_rows(cls, keys: Array, batch: LabelledBatch) -> "_Marks":
        texts = as_texts(batch.side(test=True).texts).encoded().to_arrow()
        return cls(np.isin(keys, hash_column(texts, 0), kind="sort"))

    @classmethod
    def merged(cls, summaries: Sequence["_Marks"]) -> "_Marks":
        return cls(np.any([each.marks for each in summaries], axis=0))


def _shared(keys: Array, groups: Array, seed: int, batch: LabelledBatch) -> Total:
    rows = batch.side(test=True)
    seen = np.isin(rows.keys(seed), keys) | np.isin(rows.groups, groups)
    return Total(int(seen.sum()))
