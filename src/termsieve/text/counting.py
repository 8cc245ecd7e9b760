"""Learning a vocabulary of words, phrases and word parts from a corpus, and counting it."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError
from termsieve.support.parallel import even_ranges, parallel_map, threads_for
from termsieve.text.corpus import Corpus
from termsieve.text.fields import is_field_value
from termsieve.text.inputs import BREAK
from termsieve.text.ngrams import (
    LONGEST_PHRASE,
    number_phrases,
    phrases_in,
)
from termsieve.text.strings import StringIndex, TokenIds
from termsieve.text.vocabulary import Expansion, Vocabulary, tally

_BLOCK = 1 << 16


@dataclass(frozen=True)
class TermLimits:
    """Limits on which terms to count. An int is a number of documents; a float, a share."""

    ngram_range: tuple[int, int] = (1, 1)
    min_df: float = 1
    max_df: float = 1.0

    def __post_init__(self) -> None:
        sizes = self.ngram_range
        is_pair = np.shape(sizes) == (2,) and all(isinstance(size, Integral) for size in sizes)
        if not (is_pair and 1 <= sizes[0] <= sizes[1] <= LONGEST_PHRASE):
            raise InputError(
                f"ngram_range is {sizes!r}; give the minimum and maximum words per term, "
                f"from 1 to {LONGEST_PHRASE}, such as (1, 2)."
            )
        for name, limit in (("min_df", self.min_df), ("max_df", self.max_df)):
            most = math.inf if isinstance(limit, Integral) else 1
            if not (isinstance(limit, Real) and 0 <= float(limit) <= most):
                raise InputError(f"{name} is {limit!r}; give a count, or a share from 0.0 to 1.0.")

    def documents(self, total: int) -> tuple[float, float]:
        """Return the minimum and maximum document frequency of a term."""
        fewest, most = (
            limit if isinstance(limit, Integral) else limit * total
            for limit in (self.min_df, self.max_df)
        )
        return fewest, most

    def mask(self, documents: Array, total: int) -> Array:
        """Return which terms are within the limits, given how many documents have each."""
        fewest, most = self.documents(total)
        return np.asarray((fewest <= documents) & (documents <= most))

    def excludes_some(self, total: int) -> bool:
        """Return whether the limits could exclude a term of so many documents."""
        fewest, most = self.documents(total)
        return fewest > 1 or most < total


def count_terms(
    corpus: Corpus, limits: TermLimits, n_jobs: int | None
) -> tuple[Vocabulary, Matrix]:
    """Return the sorted vocabulary of a corpus, and its documents × terms count matrix."""
    words = np.arange(len(corpus.words), dtype=np.int32)
    words[corpus.words.places_of(BREAK)] = -1
    if limits.ngram_range[1] > 1:
        terms, words, phrases = _with_phrases(corpus, words, limits, n_jobs)
    else:
        terms = words[words >= 0]
        phrases = _no_phrases(corpus.tokens)
        words[terms] = np.arange(len(terms))
    counts = tally(corpus.tokens, Expansion.of(words), phrases, len(terms), n_jobs)
    matrix = counts.matrix(len(terms))
    if limits.excludes_some(len(corpus)):
        documents = np.bincount(matrix.indices, minlength=len(terms))
        kept = np.flatnonzero(limits.mask(documents, len(corpus)))
        terms, matrix = terms[kept], matrix[:, kept]
    spelled = corpus.words if terms.shape == words.shape else corpus.words.take(terms)
    return Vocabulary(spelled, np.zeros(len(terms), bool)), matrix


def commonest_matches(
    vocabulary: Vocabulary, corpus: Corpus, most: int = 3, among: Array | None = None
) -> list[list[str]]:
    """Return the most frequent words, as written, that each part or stem matches.

    `among` marks the words of the corpus that may be named.
    """
    examples: list[list[str]] = [[] for _ in range(len(vocabulary))]
    if not vocabulary.is_part.any() and corpus.written is None:
        return examples
    columns, offsets = vocabulary.matcher.expand(corpus.words)
    words = np.arange(len(corpus.words)).repeat(np.diff(offsets))
    pairs = words * len(vocabulary) + columns
    words, columns = np.divmod(
        np.unique(pairs if among is None else pairs[among[words]]), len(vocabulary)
    )
    order = np.lexsort((-np.bincount(corpus.tokens.numbers)[words], columns))
    words, columns = words[order], columns[order]
    shown = np.arange(len(columns)) - np.searchsorted(columns, columns) < most
    written = corpus.written or corpus.words
    names = vocabulary.names()
    for column, word in zip(columns[shown], written.take(words[shown]).tolist(), strict=True):
        if word != names[column] and not word.startswith(BREAK):
            examples[column].append(word)
    return examples


def _no_phrases(tokens: TokenIds) -> Array:
    return np.empty((0, len(tokens.numbers)), np.int32)


def _with_phrases(
    corpus: Corpus, words: Array, limits: TermLimits, n_jobs: int | None
) -> tuple[Array, Array, Array]:
    """Return sorted terms (rows of word ids), each word's column and each token's phrases.

    `words` has each word's own id, or -1 if no term may hold it.
    """
    shortest, longest = limits.ngram_range
    tokens = corpus.tokens
    is_field = is_field_value(corpus.words)
    is_term = (words >= 0) & (is_field | (shortest == 1))
    fewest, _ = limits.documents(len(tokens.offsets) - 1)
    uses = np.bincount(tokens.numbers, minlength=len(words))
    members = np.where(is_field, np.int32(-1), words)
    if fewest > 1:  # a phrase is in no more texts than its words are
        alone = tally(tokens, Expansion.of(words), _no_phrases(tokens), len(words), n_jobs)
        documents = np.bincount(alone.columns, minlength=len(words))
        members = np.where(documents >= fewest, members, np.int32(-1))
    lengths = range(max(shortest, 2), longest + 1)
    phrases = np.full((len(lengths), len(tokens.numbers)), -1, np.int32)
    # Each thread takes the terms that start with one range of the words, so none are merged.
    ranges = even_ranges(np.append(0, uses.cumsum()), threads_for(len(tokens.numbers), n_jobs))

    def number(span: tuple[int, int]) -> tuple[Array, list[Array]]:
        openers = (span[0] <= words) & (words < span[1])
        blocks = [words[openers & is_term, None]]
        for found, length in zip(phrases, lengths, strict=True):
            index = StringIndex()
            number_phrases(tokens, members, length, index.add, found, openers)
            blocks.append(phrases_in(index, length))
        return _sorted_rows(blocks, longest, len(words))

    terms, places = zip(*parallel_map(number, ranges, n_jobs), strict=True)
    firsts = np.cumsum([0, *map(len, terms)]).tolist()
    own_range = np.repeat(np.arange(len(ranges)), [stop - start for start, stop in ranges])
    own_columns, *phrase_columns = (
        np.concatenate([place + first for place, first in zip(same_length, firsts, strict=False)])
        for same_length in zip(*places, strict=True)
    )
    for row, (found, columns) in enumerate(zip(phrases, phrase_columns, strict=True), 1):
        bases = np.cumsum([0, *(len(place[row]) for place in places)])[own_range]
        _to_columns(found, tokens.numbers, bases, columns)
    word_columns = np.full_like(words, -1)
    word_columns[is_term] = own_columns
    return np.concatenate(terms), word_columns, phrases


def _to_columns(found: Array, numbers: Array, bases: Array, columns: Array) -> None:
    for first in range(0, len(found), _BLOCK):
        block = found[first : first + _BLOCK]
        places = np.flatnonzero(block >= 0)
        block[places] = columns.take(block[places] + bases.take(numbers.take(first + places)))


def _sorted_rows(blocks: list[Array], width: int, words: int) -> tuple[Array, list[Array]]:
    """The rows of all blocks in order, padded with -1, and where each block's rows went."""
    padded = [np.pad(b, [(0, 0), (0, width - b.shape[1])], constant_values=-1) for b in blocks]
    rows = np.concatenate(padded)
    order = _row_order(rows, words)
    places = np.empty(len(rows), np.int32)
    places[order] = np.arange(len(rows), dtype=np.int32)
    return rows.take(order, axis=0), np.split(places, np.cumsum([len(b) for b in blocks])[:-1])


def _row_order(rows: Array, words: int) -> Array:
    """Sort rows of word numbers. Words are sorted, so this sorts the phrases' spellings too."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if keys.max(initial=0) >= 2**62 // (words + 1):
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * (words + 1) + (column + 1)
    return np.argsort(keys)
