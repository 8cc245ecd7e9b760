"""Filters as selection methods: size limits, thresholds, class balancing and pruning."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from termsieve.counts.matrices import canonical, with_values
from termsieve.counts.table import ROUNDING, CountTable, count_table
from termsieve.scores.filter import Filter
from termsieve.scores.ranking import best_first, leanings, settle_ties
from termsieve.selectors.base import (
    Combine,
    Count,
    FilterOptions,
    Method,
    Options,
    Positive,
    Selection,
    SizeOptions,
    Task,
)
from termsieve.selectors.parameters import formula_arguments, formula_fields, with_fields
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError

FromTable: TypeAlias = Callable[[CountTable, int | None, Any], Selection]


@dataclass(frozen=True, kw_only=True)
class Ranking(Selection):
    """A selection that also holds the score of every column."""

    all_scores: Array


@dataclass(frozen=True, kw_only=True)
class FilterMethod(Method[Options]):
    """A filter's entry in the registry."""

    definition: str
    over_classes: str = ""
    unconfirmed: str = ""  # what could not be checked against a source
    from_table: FromTable | None = None  # like `select`, for a method that the table suffices for
    further_sums: tuple[str, ...] = ()  # to name in `CountTable.detached` before tables merge

    def __reduce__(self) -> tuple[Any, ...]:
        # A class of options that was made at run time can travel only as an instance.
        return _unpickled, (vars(self) | {"options": self.options()},)


def _unpickled(fields: dict[str, Any]) -> FilterMethod[Any]:
    options: Any = type(fields["options"])
    return FilterMethod(**fields | {"options": options})


def task_table(task: Task) -> CountTable:
    """Return a task's count table, after checking that it has two classes or more."""
    task.targets.require_two_classes()
    return count_table(task.matrix, task.targets, task.n_jobs)


def on_task(from_table: FromTable) -> Callable[[Task, int | None, Any], Selection]:
    """Turn a function that selects from a count table into one that selects from a task."""
    return lambda task, k, options: from_table(task_table(task), k, options)


def size_limit(table: CountTable, k: int | None, percent: float | None) -> int:
    """Return the most terms that `k` and `percent` allow."""
    limit = table.n_terms if k is None else min(k, table.n_terms)
    if percent is None:
        return limit
    return min(limit, math.ceil(table.n_occurring * percent / 100 * (1 - ROUNDING)))


def passing(scores: Array, threshold: float | None) -> Array:
    """Return the columns whose score reaches the threshold."""
    if threshold is None:
        return np.arange(len(scores))
    columns = np.flatnonzero(scores >= threshold - abs(threshold) * ROUNDING)
    if not len(columns):
        best = scores.max(initial=-np.inf)
        raise InputError(f"No term reaches the threshold {threshold:g}; the best has {best:.6g}.")
    return columns


def ranking(table: CountTable, scores: Array, columns: Array) -> Ranking:
    """Build a `Ranking`. A term in no document gets 0, or the lowest score if that is less."""
    if table.n_occurring < table.n_terms:
        occurs = table.documents.total > 0
        scores = np.where(occurs, scores, scores[occurs].min(initial=0))
    return Ranking(columns, scores[columns], all_scores=scores)


def keep_best(table: CountTable, scores: Array, k: int | None, options: SizeOptions) -> Ranking:
    """Select the highest-scoring terms, within the size limit and the threshold.

    Of equal scores, the term in more documents goes first: some filters give thousands of terms
    their highest score, and most of those occur once.
    """
    size = size_limit(table, k, options.percent)
    if options.threshold is not None:
        size = min(size, len(passing(scores, options.threshold)))
    return ranking(table, scores, best_first(scores, size, ties=table.documents.total))


class RateOptions(FilterOptions, frozen=True):
    """Options of the filters that divide by a rate: ndm, mmr, cdm and rdc."""

    epsilon: Positive | None = None  # stands in for a rate of zero; None is 0.5 / documents


class MrfOptions(FilterOptions, frozen=True):
    """Options of multivariate relevance frequency."""

    per_document: Count | None = None  # first keep only this many terms of each document


_OWN_OPTIONS = {"mrf": MrfOptions, **dict.fromkeys(("ndm", "mmr", "cdm", "rdc"), RateOptions)}


def filter_method(entry: Filter, combine: Combine | None = None) -> FilterMethod[Any]:
    """Return a filter's method. By default it combines class scores in the filter's own way."""
    options: Any = _OWN_OPTIONS.get(entry.name, FilterOptions)
    fields = (("combine", Combine, combine),) if combine else ()
    if entry.reads == "anything" and entry.formula:
        options = with_fields(FilterOptions, (*fields, *formula_fields(entry.formula)))
    else:
        options = with_fields(options, fields)
    default: str = entry.combine or "not needed"
    if entry.overall and entry.combine:
        default = f"all classes together; {default} with several labels per row"
    return FilterMethod(
        f"{combine}:{entry.name}" if combine else entry.name,
        entry.summary,
        entry.source,
        partial(_select, entry),
        options,
        nested=combine != "igfss",
        holds_rows_out=False,
        definition=entry.definition,
        over_classes=combine or default,
        unconfirmed=entry.unconfirmed,
        from_table=partial(_from_table, entry),
        further_sums=entry.further_sums,
    )


def round_robin(class_scores: Iterable[Array], df: Array, size: int) -> Array:
    """Take each class's best term, then each class's second, and so on, without repeats.

    Within a round, higher scores go first. `df` breaks ties.
    """
    rounds, merits = np.full(len(df), size), np.full(len(df), -np.inf)
    for scores in class_scores:
        terms = best_first(scores, size, ties=df)
        places, found = np.arange(len(terms)), scores[terms]
        better = (places < rounds[terms]) | ((places == rounds[terms]) & (found > merits[terms]))
        rounds[terms[better]], merits[terms[better]] = places[better], found[better]
    named = np.flatnonzero(rounds < size)
    return named[np.lexsort((-merits[named], rounds[named]))[:size]]


def igfss(table: CountTable, order: Array, size: int, negative_share: float) -> Array:
    """Select by Uysal's IGFSS: equal places per class, with a share for negative terms.

    Places that stay empty, or that do not divide evenly, go to the best terms left.
    """
    each = size // len(table.filled_classes)
    against = int(each * negative_share + 0.5)
    lean = leanings(table, order[: table.n_occurring])
    negative = lean.directions == "-"
    queues = 2 * lean.class_numbers + negative
    by_queue = np.argsort(queues, kind="stable")
    turn = np.empty(len(queues), np.intp)
    turn[by_queue] = np.arange(len(queues)) - np.searchsorted(queues[by_queue], queues[by_queue])
    taken = np.zeros(len(order), bool)
    taken[: len(turn)] = turn < np.where(negative, against, each - against)
    taken[np.flatnonzero(~taken)[: size - taken.sum()]] = True
    return order[taken]


def prune_documents(matrix: Matrix, table: CountTable, keep: int) -> Matrix:
    """Keep each row's `keep` terms with the highest tf · tdf / tcf; ties go to the earlier."""
    matrix, cells = canonical(matrix), table.documents.rows
    in_classes = cells.indices[: cells.indptr[len(table.classes)]]
    classes = np.maximum(np.bincount(in_classes, minlength=table.n_terms), 1)
    # The equations' three denominators are the same throughout a document, so they are left out.
    weights = settle_ties(matrix.data * (table.documents.total / classes)[matrix.indices])
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-weights, rows))
    kept = order[np.arange(len(rows)) - matrix.indptr[rows] < keep]
    values = np.zeros_like(matrix.data)
    values[kept] = matrix.data[kept]
    pruned = with_values(matrix, values).copy()
    pruned.eliminate_zeros()
    return pruned


def _select(entry: Filter, task: Task, k: int | None, options: FilterOptions) -> Selection:
    table = task_table(task)
    if not isinstance(options, MrfOptions) or options.per_document is None:
        return _from_table(entry, table, k, options)
    kept = prune_documents(task.matrix, table, options.per_document)
    pruned = count_table(kept, task.targets, task.n_jobs)
    chosen = _from_table(entry, pruned, k, options)
    # Where more terms are asked for than survive, the best of the others fill the places.
    survives = pruned.documents.total > 0
    columns = chosen.columns[survives[chosen.columns]]
    if missing := len(chosen.columns) - len(columns):
        others = np.flatnonzero(~survives)
        columns = np.append(columns, others[best_first(entry.score(table)[others], missing)])
    return Ranking(columns, chosen.all_scores[columns], all_scores=chosen.all_scores)


def _from_table(entry: Filter, table: CountTable, k: int | None, options: FilterOptions) -> Ranking:
    if isinstance(options, RateOptions):
        entry = entry.given(epsilon=options.epsilon)
    if entry.reads == "anything" and entry.formula:
        entry = entry.given(**formula_arguments(entry.formula, options))
    if options.combine != "round-robin" and options.combine != "igfss":
        return keep_best(table, entry.score(table, options.combine), k, options)
    scores = entry.score(table, "max" if options.combine == "round-robin" else None)
    allowed = passing(scores, options.threshold)
    size = min(size_limit(table, k, options.percent), len(allowed))
    df = table.documents.total[allowed]
    if options.combine == "igfss":
        order = allowed[best_first(scores[allowed], ties=df)]
        return ranking(table, scores, igfss(table, order, size, options.negative_share))
    by_class = (each[allowed] for each in entry.class_scores(table))
    return ranking(table, scores, allowed[round_robin(by_class, df, size)])
