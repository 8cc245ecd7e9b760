"""Counting the words and phrases that could be keywords."""

from typing import NamedTuple

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.keywords.roles import Lexicon, Role, lexicon_of
from termsieve.support.arrays import Array, Matrix
from termsieve.support.parallel import parallel_map
from termsieve.text.corpus import Corpus
from termsieve.text.ngrams import number_phrases, phrases_in
from termsieve.text.strings import Spans, StringIndex, TokenIds
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Expansion, Vocabulary, tally
from termsieve.training.ban_force import banned_columns
from termsieve.training.settings import TrainSettings

TINY_CLASS = 3  # rows; in a larger one, a keyword is in two rows at least
_RAREST = 500  # a keyword occurs once for so many texts of the smallest class, at least
_OPENERS = (Role.CONTENT, Role.NUMBER, Role.NEGATION, Role.LATE_NEGATION)
_CLOSERS = (Role.CONTENT, Role.NUMBER, Role.LATE_NEGATION)


class Candidates(NamedTuple):
    """The words and phrases that could be keywords, and their counts."""

    lexicon: Lexicon
    words: Array  # a row of word numbers for each candidate, padded with -1
    matrix: Matrix  # texts × candidates


def find_candidates(
    corpus: Corpus, targets: Targets, settings: TrainSettings, hidden: Array | None = None
) -> Candidates:
    """Count the content words and the phrases that recur. None holds a `hidden` word.

    A phrase starts and ends with a word that says something, and holds no sign.
    """
    smallest = int(np.bincount(targets.membership.indices).min())
    fewest = 1 if smallest <= TINY_CLASS else max(2, smallest // _RAREST)
    lexicon = lexicon_of(corpus, targets, settings.preparation.language, fewest)
    if hidden is not None:
        lexicon.roles[hidden] = Role.SIGN
    if settings.ban:
        words = Vocabulary(corpus.words, np.zeros(len(corpus.words), bool))
        tokenizer = Tokenizer(settings.preparation)
        lexicon.roles[banned_columns(words, corpus.words, settings.ban, tokenizer)] = Role.SIGN
    counted = _counted(corpus.tokens, lexicon.roles, settings.limits.ngram_range, fewest)
    return Candidates(lexicon, *counted)


def _counted(
    tokens: TokenIds, roles: Array, sizes: tuple[int, int], fewest: int
) -> tuple[Array, Matrix]:
    shortest, longest = sizes
    members = np.where(roles < Role.FIELD, np.arange(len(roles)), -1).astype(np.int32)
    lengths = range(max(shortest, 2), longest + 1)
    columns = np.full((len(lengths), len(tokens.numbers)), -1, np.int32)

    def find(row: int) -> Array:
        return _phrases(tokens, members, roles, lengths[row], fewest, columns[row])

    stands_alone = (roles == Role.FIELD) | ((roles == Role.CONTENT) & (shortest == 1))
    alone = np.flatnonzero(stands_alone)
    blocks = [alone[:, None], *parallel_map(find, range(len(lengths)))]
    for found, first in zip(columns, np.cumsum([len(block) for block in blocks]), strict=False):
        np.add(found, int(first), out=found, where=found >= 0)
    own = np.full(len(roles), -1, np.int32)
    own[alone] = np.arange(len(alone))
    words = np.concatenate(
        [np.pad(b, [(0, 0), (0, longest - b.shape[1])], constant_values=-1) for b in blocks]
    )
    counts = tally(tokens, Expansion.of(own), columns, len(words), None)
    return words, counts.matrix(len(words))


def _phrases(
    tokens: TokenIds, members: Array, roles: Array, length: int, fewest: int, found: Array
) -> Array:
    """Return the phrases of one length, sorted. `found` gets the one that starts at each token."""
    index = StringIndex()
    closes = np.isin(roles, _CLOSERS)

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
    return np.asarray(phrases[kept])
