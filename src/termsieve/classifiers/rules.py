"""The associative classifier: mine each class's itemsets, rank them, and prune by coverage."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from termsieve.classifiers.base import Classifier, require_one_label
from termsieve.counts.matrices import canonical
from termsieve.counts.table import ROUNDING
from termsieve.model.rules import LONGEST_RULE, Decision, Rule, RuleList
from termsieve.selectors.base import Count, Deadline, Share, Task, TimedOptions
from termsieve.selectors.itemsets.mining import Cap, Lost, class_rows, mine, report_cap
from termsieve.support.arrays import Array, Matrix
from termsieve.support.compiled import kernel, unsigned
from termsieve.support.errors import InputError
from termsieve.support.parallel import map_with_progress

_MOST_BITS = 2**34


class RuleOptions(TimedOptions, frozen=True):
    """Options of the associative classifier."""

    min_support: Share = 0.01
    min_confidence: Share = 0.5
    support_over: Literal["class", "all"] = "class"
    max_length: Annotated[int, msgspec.Meta(ge=1, le=LONGEST_RULE)] = 2
    decide: Decision = "vote"
    coverage: Count = 1  # how many kept rules must match a row before it is set aside
    max_itemsets: Cap = 1_000_000  # in one class


class _Candidates(NamedTuple):
    terms: Array  # rules × max_length, padded with -1
    classes: Array
    confidences: Array
    counts: Array


def _fit(task: Task, options: RuleOptions) -> RuleList:
    require_one_label("rules", task.targets)
    targets = task.targets
    matrix = canonical(task.matrix)
    sizes = targets.class_sizes
    codes = targets.codes.astype(np.int64)
    totals = sizes if options.support_over == "class" else np.full(len(sizes), sizes.sum())
    least = options.min_support * totals
    usable = _usable_columns(matrix, targets.weights, least.min())
    narrowed = replace(task, matrix=matrix[:, usable])
    postings = _postings(narrowed.matrix)
    found = _candidates(narrowed, postings, least, options)
    lengths = np.count_nonzero(found.terms >= 0, axis=1)
    ties = *np.sort(found.terms).T[::-1], found.classes
    order = np.lexsort((*ties, lengths, -found.counts, -found.confidences))
    found = _Candidates(*(column[order] for column in found))

    left = sizes.copy()
    kept = np.zeros(len(order), bool)
    errors = np.empty(len(order))
    rows = codes, targets.weights
    set_aside_by = np.full(len(codes), len(order))
    coverage = min(options.coverage, len(order)) if options.decide == "vote" else 1
    _cover(*postings, *rows, found.terms, found.classes, coverage, left, kept, errors, set_aside_by)
    chosen = np.flatnonzero(kept)
    if options.decide == "first" and len(chosen):  # cut where the list and its default err least
        chosen = chosen[: np.argmin(errors[chosen].round(9)) + 1]
    remaining = set_aside_by > chosen.max(initial=-1)
    # One more row, shared out as the classes are, settles the case where none remains.
    otherwise = np.bincount(codes, targets.weights * remaining, len(sizes)) + sizes / sizes.sum()
    rules = [
        Rule(
            tuple(sorted(usable[terms[terms >= 0]].tolist())),
            int(number),
            round(float(confidence), 6),
            round(min(1.0, float(count / sizes[number])), 6),
        )
        for terms, number, confidence, count in zip(*(part[chosen] for part in found), strict=True)
    ]
    labels = targets.classes.tolist()
    return RuleList(rules, otherwise / otherwise.sum(), options.decide, matrix.shape[1], labels)


def _usable_columns(matrix: Matrix, weights: Array, least: float) -> Array:
    support = np.bincount(
        matrix.indices, np.repeat(weights, np.diff(matrix.indptr)), matrix.shape[1]
    )
    usable = np.flatnonzero((support > 0) & (support >= least * (1 - ROUNDING)))
    if len(usable) * matrix.shape[0] > _MOST_BITS:
        raise InputError(
            f"Rules over {len(usable):,} terms and {matrix.shape[0]:,} rows need more than 2 GB; "
            "select fewer terms, or raise min_support."
        )
    return usable


def _postings(matrix: Matrix) -> tuple[Array, Array, Array]:
    """The rows of each term: as lists, their offsets, and as bits."""
    columns = matrix.tocsc()
    rows = columns.indices.astype(np.int64)
    offsets = columns.indptr.astype(np.int64)
    bits = np.zeros((matrix.shape[1], matrix.shape[0] // 8 + 1), np.uint8)
    terms = np.repeat(np.arange(matrix.shape[1]), np.diff(offsets))
    np.bitwise_or.at(bits, (terms, rows >> 3), (1 << (rows & 7)).astype(np.uint8))
    return rows, offsets, bits


def _candidates(
    task: Task, postings: tuple[Array, Array, Array], least: Array, options: RuleOptions
) -> _Candidates:
    deadline, rows_of, weights = (
        Deadline(options.time_limit),
        class_rows(task),
        task.targets.weights,
    )
    # A rule must favour its class over each of the others.
    floor = max(options.min_confidence * (1 - ROUNDING), (1 + 1e-5) / len(least))

    def of_class(number: int) -> tuple[_Candidates, Lost | None]:
        length = 1 if deadline.passed() else options.max_length
        rows = rows_of(number)
        most = options.max_itemsets
        sets = mine(*rows, least[number], max_length=length, most=most, deadline=deadline)
        matched = np.empty(len(sets))
        _count_matches(*postings, weights, sets.terms, sets.counts / floor, matched)
        confidences = np.minimum(sets.counts / matched, 1)
        sure = confidences >= floor
        padding = (0, 0), (0, options.max_length - sets.terms.shape[1])
        terms = np.pad(sets.terms[sure], padding, constant_values=-1)
        figures = confidences[sure].round(12), sets.counts[sure].round(9)
        return _Candidates(terms, np.full(len(terms), number), *figures), sets.lost

    found = map_with_progress("Mining rules", of_class, range(len(least)), task.n_jobs)
    report_cap([lost for _, lost in found], options.max_itemsets)
    deadline.report("some classes have only rules of one term")
    return _Candidates(*map(np.concatenate, zip(*(rules for rules, _ in found), strict=True)))


@kernel
def _rarest(offsets: Array, terms: Array, rule: int) -> int:
    rarest = terms[rule, 0]
    for i in range(1, terms.shape[1]):
        term = terms[rule, i]
        if term >= 0 and offsets[term + 1] - offsets[term] < offsets[rarest + 1] - offsets[rarest]:
            rarest = term
    return int(rarest)


@kernel
def _holds(bits: Array, terms: Array, rule: int, row: int) -> int:
    holds = 1
    for i in range(terms.shape[1]):
        if terms[rule, i] >= 0:
            holds &= bits[unsigned(terms[rule, i]), unsigned(row >> 3)] >> (row & 7)
    return holds


@kernel
def _count_matches(
    rows: Array,
    offsets: Array,
    bits: Array,
    weights: Array,
    terms: Array,
    too_many: Array,
    matched: Array,
) -> None:
    """The weight of the rows that hold each set, counted only until it is too many."""
    for rule in range(len(terms)):
        term = _rarest(offsets, terms, rule)
        total = 0.0
        for at in range(offsets[term], offsets[term + 1]):
            total += weights[rows[at]] * _holds(bits, terms, rule, rows[at])
            if total > too_many[rule]:
                break
        matched[rule] = total


@kernel
def _cover(
    rows: Array,
    offsets: Array,
    bits: Array,
    codes: Array,
    weights: Array,
    terms: Array,
    classes: Array,
    coverage: int,
    left: Array,
    kept: Array,
    errors: Array,
    set_aside_by: Array,
) -> None:
    """Keep each rule that gets a remaining row right, and count the errors of stopping there."""
    matches = np.zeros(len(codes), np.int64)
    wrong = 0.0
    for rule in range(len(terms)):
        term = _rarest(offsets, terms, rule)
        for at in range(offsets[term], offsets[term + 1]):
            row = rows[at]
            is_open = matches[row] < coverage and codes[row] == classes[rule] and weights[row] > 0
            if is_open and _holds(bits, terms, rule, row):
                kept[rule] = True
                break
        if not kept[rule]:
            continue
        for at in range(offsets[term], offsets[term + 1]):
            row = rows[at]
            if matches[row] < coverage and _holds(bits, terms, rule, row):
                matches[row] += 1
                if matches[row] == coverage:
                    set_aside_by[row] = rule
                    left[codes[row]] -= weights[row]
                    wrong += weights[row] * (codes[row] != classes[rule])
        total = largest = 0.0
        for c in range(len(left)):
            total = total + left[c]
            largest = max(largest, left[c])
        errors[rule] = wrong + total - largest


RULES = Classifier("rules", "Rules from terms to a class", _fit, RuleOptions, "presence")
