"""Character n-grams as scikit-learn defines them: across a text, or inside its padded words.

A text is read as pieces, and each distinct piece is cut into n-grams once. Inside words, the pieces
are the words. Across a text, one starts at each character, and its n-grams are its prefixes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.support.parallel import even_ranges
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.inputs import BREAK, Texts
from termsieve.text.settings import Preparation
from termsieve.text.strings import SLACK, Spans, StringArray, StringIndex, TokenIds
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Expansion, tally

_BLOCK = 1 << 15  # bytes cut at a time
_SPACES = re.compile(r"\s\s+")
_RESERVED = re.compile("[\0\1]")


def evenly_spaced(text: str) -> str:
    """Make each run of several white spaces one space, for `WindowTokenizer`."""
    return _RESERVED.sub("\ufffd", _SPACES.sub(" ", text))


class WindowTokenizer(Tokenizer):
    """Gives a token for each character: the `width` characters from there, or all that are left."""

    def __init__(self, width: int) -> None:
        super().__init__(Preparation())
        self._width = width

    def __reduce__(self) -> tuple[object, ...]:
        return WindowTokenizer, (self._width,)

    def scan(self, texts: Texts) -> tuple[StringArray, TokenIds]:
        index = StringIndex()
        streams = []
        for start, stop in even_ranges(texts.offsets, texts.size // _BLOCK):
            block = texts.rows(start, stop).encoded()
            data = np.pad(block.data[block.offsets[0] : block.offsets[-1]], (0, SLACK))
            edges = np.flatnonzero(data[: block.size + 1] & 0xC0 != 0x80)
            offsets = edges.searchsorted(block.offsets - block.offsets[0])
            stops = np.arange(offsets[-1]) + self._width
            ends = edges[np.minimum(stops, offsets[1:].repeat(np.diff(offsets)))]
            streams.append(TokenIds(index.add(Spans(data, edges[:-1], ends)), offsets))
        return StringArray.known_to(index), TokenIds.join(streams)

    def composed(self, words: StringArray) -> StringArray:
        return words


@dataclass(frozen=True)
class CharacterNgrams:
    """Which character n-grams to count."""

    shortest: int
    longest: int
    inside_words: bool

    def count_all(self, corpus: Corpus, n_jobs: int | None) -> tuple[StringArray, Matrix]:
        """Return the sorted n-grams of a corpus of pieces, and its documents × n-grams counts."""
        index = StringIndex()
        own = TokenIds.join([TokenIds(index.add(s), o) for s, o in self.cut(corpus.words)])
        found = StringArray.known_to(index)
        order = found.order()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        counts = _tallied(corpus, own.renumbered(ranks), len(order), n_jobs)
        return found.take(order), counts.matrix(len(order))

    def listed(self, pieces: StringArray) -> list[str]:
        """Return the n-grams of one text's pieces, in scikit-learn's order."""
        found = [
            data[start:end].tobytes().decode()
            for (data, starts, ends), _ in self.cut(pieces)
            for start, end in zip(starts, ends, strict=True)
        ]
        return found if self.inside_words else sorted(found, key=len)

    def cut(self, pieces: StringArray) -> Iterator[tuple[Spans, Array]]:
        """Yield, for each batch of pieces, their n-grams and the offset of each piece's first."""
        if self.inside_words and len(pieces):
            padded = f" {pieces.joined()}".replace("\0", " \0 ")[:-1]
            pieces = StringArray.parse(padded.replace(f" {BREAK} ", ""))
        for start, stop in even_ranges(pieces.offsets, int(pieces.offsets[-1]) // _BLOCK):
            bounds = pieces.offsets[start : stop + 1]
            room = int(bounds[-1] - bounds[0]) * (self.longest - self.shortest + 1)
            starts, ends = np.empty((2, room), np.int64)
            offsets = np.zeros(len(bounds), np.int64)
            sizes = self.shortest, self.longest, self.inside_words
            _cut(pieces.data, bounds, *sizes, starts, ends, offsets)
            yield Spans(pieces.data, starts[: offsets[-1]], ends[: offsets[-1]]), offsets


@dataclass(frozen=True)
class NgramVocabulary:
    """An ordered list of distinct character n-grams."""

    terms: StringArray
    ngrams: CharacterNgrams

    def __reduce__(self) -> tuple[object, ...]:
        return NgramVocabulary, (self.terms, self.ngrams)

    def count(self, texts: Texts, tokenizer: Tokenizer, n_jobs: int | None) -> SparseRows:
        """Return how often each text has each n-gram."""
        corpus = read_corpus(texts, tokenizer, n_jobs)
        columns = self._columns
        own = [
            TokenIds(self._index.find(spans), offsets).renumbered(columns)
            for spans, offsets in self.ngrams.cut(corpus.words)
        ]
        return _tallied(corpus, TokenIds.join(own), len(self.terms), n_jobs)

    @cached_property
    def _columns(self) -> Array:
        return np.arange(len(self.terms), dtype=np.int32)

    @cached_property
    def _index(self) -> StringIndex:
        index = StringIndex(roomy=True)
        index.add(self.terms.spans())
        return index


def _tallied(corpus: Corpus, columns: TokenIds, width: int, n_jobs: int | None) -> SparseRows:
    no_phrases = np.empty((0, len(corpus.tokens.numbers)), np.int32)
    return tally(corpus.tokens, Expansion(*columns), no_phrases, width, n_jobs)


@kernel
def _cut(
    data: Array,
    bounds: Array,
    shortest: int,
    longest: int,
    inside_words: bool,
    starts: Array,
    ends: Array,
    offsets: Array,
) -> None:
    edges = np.empty(bounds[-1] - bounds[0] + 1, np.int64)  # where each character starts
    found = 0
    for piece in range(len(bounds) - 1):
        length = -1  # the zero after the piece gives the last edge
        for at in range(bounds[piece], bounds[piece + 1]):
            edges[unsigned(length + 1)] = at
            length += signed(data[unsigned(at)]) & 0xC0 != 0x80
        least = max(min(shortest, length), 1) if inside_words else shortest  # a short word is whole
        for size in range(least, min(longest, length) + 1):
            for first in range(length - size + 1 if inside_words else 1):
                starts[unsigned(found)] = edges[unsigned(first)]
                ends[unsigned(found)] = edges[unsigned(first + size)]
                found += 1
        offsets[piece + 1] = found
