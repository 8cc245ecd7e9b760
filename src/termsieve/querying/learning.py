"""Learning a query: its price is chosen on held-out rows, and its clauses on all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from termsieve.querying.clauses import MOST_REQUIRED, NO_TERM, Clauses, candidate_clauses
from termsieve.querying.dialects import Clause, Dialect
from termsieve.querying.search import ClauseSearch
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError
from termsieve.support.parallel import map_with_progress, parallel_map
from termsieve.text.corpus import Corpus
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.candidates import SharedCounts
from termsieve.training.data import Dataset
from termsieve.training.defaults import FOLDS
from termsieve.training.settings import TrainSettings
from termsieve.training.splits import Split, TooSmallError, k_folds, validation_splits
from termsieve.training.thresholds import best_reachable, lower_bound

# What a wrongly found text costs, in texts of the class.
PRICES = np.geomspace(16, 1e-4, 60)


@dataclass(frozen=True)
class Goal:
    """What a query is asked to be."""

    dialect: Dialect
    min_recall: float
    max_clauses: int
    settings: TrainSettings  # decide the candidates


class Terms(NamedTuple):
    """Clauses, with the terms that their columns stand for."""

    clauses: Clauses
    vocabulary: Vocabulary

    def spelled(self) -> list[Clause]:
        names = self.vocabulary.names()
        return [
            Clause(*(tuple(names[c] for c in own if c != NO_TERM) for own in halves))
            for halves in (np.split(row, [MOST_REQUIRED]) for row in self.clauses.terms)
        ]

    def matches(self, corpus: Corpus, dialect: Dialect) -> Matrix:
        """Return clauses × rows, with a one where the engine would find the row by the clause."""
        return self.clauses.matches(_presence(self.vocabulary, corpus, dialect))


class HeldOut(NamedTuple):
    """The rows that were held out, and whether each was found then."""

    rows: Array
    found: Array
    in_time: bool  # they came after the rows that were learned from


def learn_query(dataset: Dataset, goal: Goal) -> tuple[Terms, HeldOut]:
    """Return the query, and what such queries found among rows that they had not seen.

    The dataset has the engine's words, and the labels False and True.
    """
    counts = SharedCounts(dataset)
    splits = _splits(dataset, goal.settings.seed)
    in_time = splits[0].is_later
    scored = np.sort(np.concatenate([split.test for split in splits]))
    wanted = scored[dataset.targets.codes[scored] == 1]
    own = dataset.targets.weights[wanted]
    everything = np.arange(len(dataset))

    def prepared(rows: Array) -> _Learner:
        return _Learner(dataset, rows, counts, goal)

    parts = [everything, *(split.training for split in splits)]
    final, *learners = map_with_progress("Finding clauses", prepared, parts, None)
    bounds = []
    for price in PRICES:
        parallel_map(lambda learner: learner.lower(price), [final, *learners])  # noqa: B023
        found = np.zeros(len(dataset), bool)
        for learner, split in zip(learners, splits, strict=True):
            found[split.test] = learner.found()[split.test]
        bounds.append(float(lower_bound(own @ found[wanted], own.sum(), own @ own)))
        if bounds[-1] >= goal.min_recall and final.chosen:
            return final.query(), HeldOut(scored, found[scored], in_time)
    raise _out_of_reach(goal, best_reachable(np.array(bounds)), len(wanted), in_time)


def _splits(dataset: Dataset, seed: int) -> list[Split]:
    """Split as `train` does, but hold out no row as a repeat: the recall is for new texts."""
    try:
        splits = validation_splits(dataset, seed, every_row=True)
    except TooSmallError:  # for a model; the margin for chance lets a query do with fewer texts
        return k_folds(dataset, FOLDS, seed)
    found = []
    for split in splits:
        new, repeats = np.split(split.test, [len(split.test) - split.repeats])
        found.append(Split(np.union1d(split.training, repeats), new, is_later=split.is_later))
    return found


class _Learner:
    """Searches for a query on some rows of a dataset, and knows what it finds in all of them."""

    def __init__(self, dataset: Dataset, rows: Array, counts: SharedCounts, goal: Goal) -> None:
        own = dataset.take(rows)
        pool = counts.of_rows(rows, own).candidates(goal.settings, None)
        searchable = _searchable(pool.vocabulary, goal.dialect)
        if not len(searchable):
            raise _out_of_reach(goal, 0, int(dataset.targets.codes.sum()))
        self._vocabulary = pool.vocabulary.take(searchable)
        presence = _presence(self._vocabulary, dataset.corpus, goal.dialect)
        # Copies of a text show no more of what new texts hold than one does.
        weights = own.targets.weights / np.bincount(own.duplicates)[own.duplicates]
        wanted = weights * (dataset.targets.codes[rows] == 1)
        others = weights - wanted
        self._clauses = candidate_clauses(presence[:, rows], wanted, others)
        self._matches = self._clauses.matches(presence)
        preference = (
            np.ones(len(searchable)) if pool.preference is None else pool.preference[searchable]
        )
        charges = np.append(1 / preference, 0)[self._clauses.terms].sum(axis=1)
        self._search = ClauseSearch(
            self._matches[:, rows], charges, wanted, others, goal.max_clauses
        )
        self.chosen: list[int] = []

    def lower(self, price: float) -> None:
        self.chosen = self._search.at(price)

    def found(self) -> Array:
        return np.asarray(self._matches[self.chosen].sum(axis=0) > 0)

    def query(self) -> Terms:
        terms = self._clauses.terms[self.chosen]
        used = np.unique(terms[terms != NO_TERM])
        renumbered = np.where(terms == NO_TERM, NO_TERM, used.searchsorted(terms))
        return Terms(Clauses(renumbered), self._vocabulary.take(used))


def _searchable(vocabulary: Vocabulary, dialect: Dialect) -> Array:
    return np.flatnonzero(list(map(dialect.can_search, vocabulary.names())))


def _presence(vocabulary: Vocabulary, corpus: Corpus, dialect: Dialect) -> Matrix:
    """Return terms × rows, with a one where the engine finds the term."""
    counts = vocabulary.counts_in(corpus)
    if not dialect.orders_phrases:
        turned: Sequence[str] = [" ".join(name.split(" ")[::-1]) for name in vocabulary.names()]
        counts = counts + Vocabulary.of(turned, vocabulary.kinds()).counts_in(corpus)
    return sp.csr_array(counts.T.astype(bool), dtype=np.float32)


def _out_of_reach(goal: Goal, best: float, texts: int, in_time: bool = False) -> InputError:
    opening = f"No {goal.dialect.name} query reaches a recall of {goal.min_recall:g}"
    if in_time:
        opening += " on later rows (--no-time gives folds)"
    if best == 0:
        return InputError(
            f"{opening}: the class's texts share no words that it can search for. Bring more texts."
        )
    return InputError(
        f"{opening} with a margin for chance. The best within reach, with {texts:,} texts of the "
        f"class and up to {goal.max_clauses} clauses, is {best:g}; ask for that, or add to either."
    )
