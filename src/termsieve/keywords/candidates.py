"""Counting the words and phrases that could be keywords."""

from typing import NamedTuple

import numpy as np

from termsieve.keywords.roles import Role
from termsieve.support.arrays import Array, Matrix
from termsieve.support.parallel import parallel_map
from termsieve.text.ngrams import number_phrases, phrases_in
from termsieve.text.strings import Spans, StringIndex, TokenIds
from termsieve.text.vocabulary import Expansion, tally

_OPENERS = (Role.CONTENT, Role.NUMBER, Role.NEGATION, Role.LATE_NEGATION)
_CLOSERS = (Role.CONTENT, Role.NUMBER, Role.LATE_NEGATION)


class Counted(NamedTuple):
    """Candidates, and their counts."""

    words: Array  # a row of word numbers for each candidate, padded with -1
    matrix: Matrix  # texts × candidates


def count_keywords(tokens: TokenIds, roles: Array, sizes: tuple[int, int], fewest: int) -> Counted:
    """Count the content words, and the phrases of these sizes, that occur `fewest` times.

    A phrase starts and ends with a word that says something, and holds no sign.
    """
    shortest, longest = sizes
    uses = np.bincount(tokens.numbers, minlength=len(roles))
    usable = (roles != Role.SIGN) & (uses >= fewest)
    members = np.where(usable & (roles != Role.FIELD), np.arange(len(roles)), -1).astype(np.int32)
    lengths = range(max(shortest, 2), longest + 1)
    columns = np.full((len(lengths), len(tokens.numbers)), -1, np.int32)

    def find(row: int) -> Array:
        return _phrases(tokens, members, roles, lengths[row], fewest, columns[row])

    stands_alone = (roles == Role.FIELD) | ((roles == Role.CONTENT) & (shortest == 1))
    alone = np.flatnonzero(usable & stands_alone)
    blocks = [alone[:, None], *parallel_map(find, range(len(lengths)))]
    for found, first in zip(columns, np.cumsum([len(block) for block in blocks]), strict=False):
        np.add(found, int(first), out=found, where=found >= 0)
    own = np.full(len(roles), -1, np.int32)
    own[alone] = np.arange(len(alone))
    words = np.concatenate(
        [np.pad(b, [(0, 0), (0, longest - b.shape[1])], constant_values=-1) for b in blocks]
    )
    counts = tally(tokens, Expansion.of(own), columns, len(words), None)
    return Counted(words, counts.matrix(len(words)))


def _phrases(
    tokens: TokenIds, members: Array, roles: Array, length: int, fewest: int, found: Array
) -> Array:
    """Return the phrases of one length, sorted. `found` gets the one that starts at each token."""
    index, closes = StringIndex(), np.isin(roles, _CLOSERS)

    def number(spans: Spans) -> Array:
        last_words = spans.data.view(np.int32)[spans.ends // 4 - 1]
        closed = np.flatnonzero(closes[last_words])
        numbers = np.full(len(last_words), -1, np.int32)
        numbers[closed] = index.add(Spans(spans.data, spans.starts[closed], spans.ends[closed]))
        return numbers

    number_phrases(tokens, members, length, number, found, np.isin(roles, _OPENERS))
    phrases = phrases_in(index, length)
    places = np.flatnonzero(found >= 0)
    numbers = found[places]
    kept = np.flatnonzero(np.bincount(numbers, minlength=len(phrases)) >= fewest)
    kept = kept[(roles[phrases[kept]] == Role.CONTENT).any(axis=1)]
    kept = kept[np.lexsort(phrases[kept].T[::-1])]
    columns = np.full(len(phrases), -1, np.int32)
    columns[kept] = np.arange(len(kept))
    found[places] = columns[numbers]
    return phrases.take(kept, axis=0)
