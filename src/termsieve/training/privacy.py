"""Which terms a model may hold: none that could be a detail of a few people.

docs/training.md states the guarantee.
"""

from typing import NamedTuple

import numpy as np

from termsieve.counts.matrices import in_several_groups, submatrix, with_values
from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array, Matrix
from termsieve.text.characters import are_signs
from termsieve.text.fields import is_field_value
from termsieve.text.names import Look
from termsieve.text.ngrams import DIGIT
from termsieve.text.strings import StringIndex
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.data import Dataset

FEWEST_ROWS = 5
_SHORT_TEXT = 15  # words; the copies of a longer text may be one person's, quoted or sent again
_WORTH_OF_A_LONG_COPY = 0.25
_SMALL_CLASS = 10  # texts; in such a class, a text of `_FEW_WORDS` gets a term of its own
_FEW_WORDS = 4
_USUAL_SHARE = 0.05


class Admission(NamedTuple):
    """The terms that may be chosen, and among them those that only an exception lets in."""

    allowed: Array
    needed: Array


def looks_of_terms(terms: Vocabulary, dataset: Dataset) -> Array:
    """Return each term's `Look`: that of a phrase's worst word, and of a part's best."""
    words = dataset.corpus.words
    index = StringIndex()
    index.add(words.spans())
    pieces, firsts = terms.terms.pieces()
    of_pieces = np.append(dataset.looks, Look.ORDINARY)[index.find(pieces)]
    looks = np.maximum.reduceat(of_pieces, firsts[:-1]) if len(terms) else of_pieces
    parts = np.flatnonzero(terms.is_part)
    ordinary = words.take(np.flatnonzero(dataset.looks == Look.ORDINARY))
    looks[parts] = Look.NAME
    looks[parts[terms.take(parts).matcher.expand(ordinary).columns]] = Look.ORDINARY
    # A pattern of digits tells nobody's number.
    looks[parts[[DIGIT in part for part in terms.terms.take(parts).tolist()]]] = Look.ORDINARY
    return np.asarray(looks)


def is_public(matrix: Matrix, looks: Array, dataset: Dataset, rows: Array) -> Array:
    """Mark the columns that enough rows share. The dataset is these `rows` of the matrix."""
    worth = np.zeros(matrix.shape[0], np.float32)
    worth[rows] = _worth_of_rows(dataset)
    share = len(rows) / matrix.shape[0]  # a fold stands for all rows
    found = (
        worth @ with_values(matrix, np.ones(matrix.nnz, np.float32)) >= FEWEST_ROWS * share - 0.1
    )
    if dataset.user_groups is not None:
        found &= in_several_groups(matrix, rows, dataset.user_groups)
    return np.asarray(
        found | ((looks == Look.ORDINARY) & in_several_groups(matrix, rows, dataset.groups))
    )


def private_terms(terms: Vocabulary, dataset: Dataset, counts: Matrix | None = None) -> Array:
    """Mark the terms that no page without texts may show, and no model holds without need."""
    looks = looks_of_terms(terms, dataset)
    counts = terms.counts_in(dataset.corpus) if counts is None else counts
    return ~is_public(counts, looks, dataset, np.arange(len(dataset)))


def admitted(
    terms: Vocabulary, matrix: Matrix, looks: Array, is_word: Array, dataset: Dataset, rows: Array
) -> Admission:
    """Admit the public terms, and the words without which a text or a small class has nothing."""
    allowed = is_public(matrix, looks, dataset, rows)
    is_text_word = is_word & ~terms.is_field & ~are_signs(terms.terms.initials())
    spare = is_text_word & ~allowed & (looks < Look.NUMBER_OR_ADDRESS)
    needed = np.zeros(len(allowed), bool)
    telling = (is_text_word | terms.is_part) & allowed
    bare = rows[(matrix @ telling.astype(matrix.dtype))[rows] == 0]
    # Where texts of rare words alone are the exception, a single one may be a bare name.
    needed |= np.bincount(matrix[bare].indices, minlength=len(needed)) >= (
        1 if len(bare) >= _USUAL_SHARE * len(rows) else 2
    )
    if (is_needy := needy_rows(dataset)).any():
        columns = np.intersect1d(matrix[rows[is_needy]].indices, np.flatnonzero(is_text_word))
        own = own_terms(submatrix(matrix, rows, columns), dataset.targets, is_needy)
        wanted = _wanted_words(own, allowed[columns], looks[columns])
        needed[columns[wanted]] = True
    needed &= spare
    return Admission(allowed | needed, needed)


def needy_rows(dataset: Dataset) -> Array:
    """Mark the rows of classes so small that their own words cannot be common."""
    targets = dataset.targets
    rows, classes = targets.membership.nonzero()
    smallest = np.full(len(targets), np.inf)
    np.minimum.at(smallest, rows, (dataset.copies @ targets.membership)[classes])
    if smallest.min() >= _SMALL_CLASS:
        return np.zeros(len(targets), bool)
    is_short = _lengths(dataset) <= _FEW_WORDS
    return np.asarray(smallest < np.where(is_short, _SMALL_CLASS, FEWEST_ROWS))


def own_terms(matrix: Matrix, targets: Targets, is_wanted: Array) -> Matrix:
    """For these rows: their terms that are mostly in their class, and in how many rows of it."""
    present = matrix.astype(bool).astype(np.float32)
    by_class = (targets.membership.T @ present).tocsr()
    by_class.data[2 * by_class.data <= present.sum(axis=0)[by_class.indices]] = 0
    by_class.eliminate_zeros()
    return (targets.membership[is_wanted] @ by_class).multiply(present[is_wanted]).tocoo()


def _wanted_words(own: Matrix, allowed: Array, looks: Array) -> Array:
    """Mark the words that rows must have, for want of an allowed word of their class."""

    def widest(is_counted: Array) -> Array:
        found = np.zeros(own.shape[0])
        np.maximum.at(found, own.row, own.data * is_counted[own.col])
        return np.asarray(found[own.row])

    is_ordinary = looks[own.col] == Look.ORDINARY
    # A name comes in only if it says more of the class than any other word of its text.
    rivals = np.where(is_ordinary, widest(allowed), widest(allowed | (looks == Look.ORDINARY)))
    wanted = np.zeros(own.shape[1], bool)
    wanted[own.col[own.data > rivals]] = True
    return wanted


def _worth_of_rows(dataset: Dataset) -> Array:
    """Return how many rows each one counts as."""
    copies = dataset.copies
    of_text = np.bincount(dataset.duplicates, copies)[dataset.duplicates]
    further = np.where(_lengths(dataset) <= _SHORT_TEXT, 1, _WORTH_OF_A_LONG_COPY)
    return np.asarray(copies * (further + (1 - further) / of_text))


def _lengths(dataset: Dataset) -> Array:
    """Count the words of each text, without its signs and fields."""
    words = dataset.corpus.words
    numbers, offsets = dataset.corpus.tokens
    is_word = ~are_signs(words.initials()) & ~is_field_value(words)
    return np.diff(np.append(0, is_word[numbers].cumsum())[offsets])
