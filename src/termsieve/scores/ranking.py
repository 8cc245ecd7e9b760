"""Ranking terms by score, and finding the class that each one points to."""

from dataclasses import dataclass

import numpy as np

from termsieve.counts.table import ROUNDING, CountTable
from termsieve.scores.counts import Contingency
from termsieve.scores.evaluate import in_blocks
from termsieve.scores.formulas import correlation
from termsieve.support.arrays import Array


def settle_ties(scores: Array) -> Array:
    """Give one value to scores that differ only by rounding, such as x + y + z and z + y + x."""
    ordered = np.sort(scores)
    values = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    finite = values[np.isfinite(values)]
    close = np.diff(finite) <= ROUNDING * np.abs(finite[1:])
    if not close.any():
        return scores
    tops = np.flatnonzero(np.append(~close, True))
    lower = np.flatnonzero(close)
    old, new = finite[lower], finite[tops[np.searchsorted(tops, lower)]]
    places = np.searchsorted(old, scores).clip(max=len(old) - 1)
    return np.where(old[places] == scores, new[places], scores)


def best_first(scores: Array, k: int | None = None, *, ties: Array | None = None) -> Array:
    """Return the columns of the k highest scores, best first.

    Of equal scores, the higher value in `ties` goes first, and then the earlier column.
    """
    if k == 0:
        return np.empty(0, np.intp)
    candidates = np.arange(len(scores))
    if k is not None and k < len(scores):
        candidates = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    if ties is not None:
        candidates = candidates[np.argsort(-settle_ties(ties[candidates]), kind="stable")]
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


def ranks(scores: Array, *, ties: Array | None = None, share_ties: bool = False) -> Array:
    """Return each column's rank, from 1. Equal scores go by `ties`, or share their mean rank."""
    if share_ties:
        _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
        return np.asarray((sizes.cumsum() - (sizes - 1) / 2)[tie])
    places = np.empty(len(scores))
    places[best_first(scores, ties=ties)] = np.arange(1, len(scores) + 1)
    return places


@dataclass(frozen=True)
class Leanings:
    """Each term's class, direction and weighted document counts."""

    class_numbers: Array
    classes: Array  # the labels themselves
    directions: Array  # "-" where the term is rarer in its class than outside, else "+"
    documents: Array  # with the term
    documents_in_class: Array


def leanings(table: CountTable, columns: Array, class_numbers: Array | None = None) -> Leanings:
    """Relate each term to its class: the given one, or else the one it correlates with most.

    Ties go to a positive correlation.
    """
    columns = np.asarray(columns, np.intp)
    numbers, inside = np.zeros(len(columns), np.intp), np.zeros(len(columns))
    against = np.zeros(len(columns), bool)
    for places in in_blocks(np.arange(len(columns)), len(table.filled_classes)):
        counts = Contingency.block(table, columns[places])
        signed = correlation(counts)
        strongest = np.abs(signed) >= np.abs(signed).max(axis=1, keepdims=True) * (1 - ROUNDING)
        best = np.argmax(strongest * (1 + (signed > 0)), axis=1)
        if class_numbers is not None:
            best = table.filled_classes.searchsorted(class_numbers[places])
        cells = np.arange(len(places)), best
        numbers[places], inside[places] = table.filled_classes[best], counts.a[cells]
        against[places] = signed[cells] < 0
    documents = table.documents.total[columns]
    if table.whole:
        documents, inside = documents.astype(np.int64), inside.astype(np.int64)
    return Leanings(numbers, table.classes[numbers], np.where(against, "-", "+"), documents, inside)
