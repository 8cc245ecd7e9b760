"""A fixed vocabulary, and the counting of its terms in texts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.support.parallel import even_ranges, parallel_map, threads_for
from termsieve.text.corpus import Corpus
from termsieve.text.fields import field_word, is_field_value
from termsieve.text.inputs import BREAK, Texts
from termsieve.text.ngrams import (
    LONGEST_PHRASE,
    START,
    PartLengths,
    cut_in_batches,
    spelled,
    unspelled,
)
from termsieve.text.phrase_table import PhraseTable
from termsieve.text.settings import Field
from termsieve.text.strings import GAP, StringArray, StringIndex, TokenIds
from termsieve.text.tokenizer import Tokenizer

# The position of a lone bit, by de Bruijn's multiplication.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_AT = np.argsort([(_DE_BRUIJN << bit) % 2**64 >> 58 for bit in range(64)]).astype(np.uint8)

TermKind: TypeAlias = Literal["word", "phrase", "part", "field"]
Result = TypeVar("Result")

_LARGEST_SHARD = 1 << 25  # bytes; bounds what a thread holds besides the result
_WORD = r"[^\0- ]+"
_FORMS = {
    "word": re.compile(_WORD),
    "phrase": re.compile(f"{_WORD}( {_WORD}){{1,{LONGEST_PHRASE - 1}}}"),
    "part": re.compile(r"\*?[^\0- *]{1,32}\*?"),
    "field": re.compile(r"[^\0-\x1f]+"),
}


class Expansion(NamedTuple):
    """For each word, the columns that it counts towards: its own, and those of its parts."""

    columns: Array  # int32
    offsets: Array  # int64

    @classmethod
    def of(cls, own: Array, parts: TokenIds | None = None) -> "Expansion":
        """From each word's own column, or -1, and a run of columns for its parts."""
        known = own >= 0
        offsets = np.zeros(len(own) + 1, np.int64)
        known.cumsum(out=offsets[1:])
        if parts is None:
            return cls(own[known], offsets)
        offsets += parts.offsets
        columns = np.empty(offsets[-1], np.int32)
        is_part = np.ones(offsets[-1], bool)
        firsts = offsets[:-1][known]
        columns[firsts] = own[known]
        is_part[firsts] = False
        columns[is_part] = parts.numbers
        return cls(columns, offsets)


def tally(
    tokens: TokenIds, expansion: Expansion, phrases: Array, width: int, n_jobs: int | None = 1
) -> SparseRows:
    """Count each text's terms.

    `phrases` has a row for each length of phrase, which gives for each token the
    column of the phrase that starts there, or -1.
    """

    def count(rows: tuple[int, int]) -> list[SparseRows]:
        start, stop = rows
        room = int(tokens.offsets[stop] - tokens.offsets[start]) * (len(phrases) + 1) + width
        pieces: list[SparseRows] = []
        while start < stop or not pieces:
            values, columns = np.empty(room, np.int32), np.empty(room, np.int32)
            bounds = tokens.offsets[start : stop + 1]
            offsets = np.zeros(stop - start + 1, np.int64)
            done = _tally(
                tokens.numbers, bounds, *expansion, phrases, width, values, columns, offsets
            )
            size = offsets[done]
            pieces.append(SparseRows(values[:size], columns[:size], offsets[: done + 1]))
            start += done
        return pieces

    ranges = even_ranges(tokens.offsets, threads_for(len(tokens.numbers), n_jobs))
    return SparseRows.stack(
        [piece for pieces in parallel_map(count, ranges, n_jobs) for piece in pieces]
    )


def is_well_formed(name: str, kind: TermKind) -> bool:
    """Return whether `name` is a valid spelling of a term of this kind."""
    return _FORMS[kind].fullmatch(name) is not None


@dataclass(frozen=True)
class Vocabulary:
    """An ordered list of terms: words, phrases, word parts and field values."""

    terms: StringArray  # a term's place here is its column
    is_part: Array

    @classmethod
    def of(
        cls, names: Sequence[str], kinds: Sequence[TermKind], fields: Sequence[Field] = ()
    ) -> "Vocabulary":
        """Build a vocabulary from terms as users see them, and their kinds."""

        def value(name: str) -> str:
            if (word := field_word(name, fields, as_written=True)) is None:
                raise ValueError(f"{name[:40]!r} is no value of a field")
            return word

        spelling: dict[str, Callable[[str], str]] = {
            "word": str,
            "phrase": lambda name: name.replace(" ", GAP),
            "part": unspelled,
            "field": value,
        }
        terms = [spelling[kind](name) for name, kind in zip(names, kinds, strict=True)]
        return cls(StringArray.of(terms), np.array([kind == "part" for kind in kinds], bool))

    def __len__(self) -> int:
        return len(self.terms)

    def __reduce__(self) -> tuple[object, ...]:
        return Vocabulary, (self.terms, self.is_part)

    def names(self) -> list[str]:
        """Return the terms as users see them."""
        names = self.terms.joined().replace(GAP, " ").replace(BREAK, "").split("\0")[:-1]
        for column in np.flatnonzero(self.is_part):
            names[column] = spelled(names[column])
        return names

    def kinds(self) -> list[TermKind]:
        """Return each term's kind: word, phrase, part or field."""
        kinds = np.full(len(self), "word", object)
        kinds[np.diff(self.terms.pieces()[1]) > 1] = "phrase"
        kinds[self.is_part] = "part"
        kinds[self.is_field] = "field"
        return list(kinds)

    @property
    def is_field(self) -> Array:
        """A mask of the terms that are values of a field."""
        return is_field_value(self.terms)

    def identities(self) -> list[tuple[str, bool]]:
        """Return a key for each term. A word and a part may have the same spelling."""
        return list(zip(self.terms.tolist(), self.is_part.tolist(), strict=True))

    def take(self, columns: Array) -> "Vocabulary":
        """Return the vocabulary of these columns, in this order."""
        return Vocabulary(self.terms.take(columns), self.is_part[columns])

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(self.terms + other.terms, np.concatenate([self.is_part, other.is_part]))

    def count(self, texts: Texts, tokenizer: Tokenizer, n_jobs: int | None) -> SparseRows:
        """Tokenize texts and return their term counts."""
        return SparseRows.stack(self.in_shards(texts, tokenizer, lambda counts, *_: counts, n_jobs))

    def counts_in(self, corpus: Corpus) -> Matrix:
        """Count the terms in texts that have been tokenised already."""
        return self.matcher.count(corpus.words, corpus.tokens, None).matrix(len(self))

    def in_shards(
        self,
        texts: Texts,
        tokenizer: Tokenizer,
        finish: Callable[[SparseRows, StringArray, TokenIds], Result],
        n_jobs: int | None,
    ) -> list[Result]:
        """Count runs of texts in threads, each of which gives `finish` its counts and words."""
        matcher = self.matcher
        pieces = max(threads_for(texts.size, n_jobs), texts.size // _LARGEST_SHARD)

        def run(rows: tuple[int, int]) -> Result:
            words, tokens = tokenizer.read(texts.rows(*rows))
            return finish(matcher.count(words, tokens), words, tokens)

        return parallel_map(run, even_ranges(texts.offsets, pieces), n_jobs)

    @cached_property
    def matcher(self) -> "Matcher":
        return Matcher(self)


class Matcher:
    """Finds a vocabulary's terms in tokenized texts. Threads may share one."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._width = len(vocabulary)
        self._index_words(vocabulary.terms, np.flatnonzero(~vocabulary.is_part))
        self._index_parts(vocabulary.terms, np.flatnonzero(vocabulary.is_part))

    def count(self, words: StringArray, tokens: TokenIds, n_jobs: int | None = 1) -> SparseRows:
        """Return the term counts of tokenized texts."""
        known = self._words.find(words.spans())
        phrases = self.phrases(words, tokens, known)
        return tally(tokens, self.expand(words, known), phrases, self._width, n_jobs)

    @property
    def phrase_lengths(self) -> list[int]:
        return list(self._phrases)

    def phrases(self, words: StringArray, tokens: TokenIds, known: Array | None = None) -> Array:
        """For each of `phrase_lengths`, the column of the phrase at each token, or -1."""
        known = self._words.find(words.spans()) if known is None else known
        phrases = np.full((len(self._phrases), len(tokens.numbers)), -1, np.int32)
        if self._phrases:
            own = TokenIds(known.take(tokens.numbers), tokens.offsets)
            for table, found in zip(self._phrases.values(), phrases, strict=True):
                table.find(own, found)
        return phrases

    def expand(self, words: StringArray, known: Array | None = None) -> Expansion:
        """The columns that each word counts towards, phrases aside."""
        known = self._words.find(words.spans()) if known is None else known
        if self._parts.size == 0:
            return Expansion.of(self._word_columns[known])
        parts = [
            TokenIds(self._parts.find(spans), offsets).renumbered(self._part_columns)
            for spans, offsets in cut_in_batches(words, self._part_lengths)
        ]
        return Expansion.of(self._word_columns[known], TokenIds.join(parts))

    def part_spans(self, words: StringArray) -> Array:
        """The first byte and the end, in its word, of each part that `expand` lists: two rows."""
        found = []
        first = 0
        for spans, offsets in cut_in_batches(words, self._part_lengths):
            sizes = np.diff(words.offsets[first : first + len(offsets)]) - 1
            first += len(sizes)
            known = np.flatnonzero(self._parts.find(spans) >= 0)
            owners = offsets.searchsorted(known, "right") - 1
            # In the spans' buffer, each word has a mark of one byte on either side.
            origins = (np.cumsum(sizes + 2) - sizes - 1)[owners]
            ends = np.stack([spans.starts[known], spans.ends[known]])
            found.append((ends - origins).clip(0, sizes[owners]))
        return np.hstack(found)

    def _index_words(self, terms: StringArray, columns: Array) -> None:
        pieces, firsts = terms.take(columns).pieces()
        self._words = StringIndex(roomy=True)
        numbers = self._words.add(pieces)
        lengths = np.diff(firsts)
        # It ends in -1, which is what a word that was not found looks up.
        self._word_columns = np.full(self._words.size + 1, -1, np.int32)
        self._word_columns[numbers[firsts[:-1][lengths == 1]]] = columns[lengths == 1]
        self._phrases: dict[int, PhraseTable] = {}
        for length in np.unique(lengths[lengths > 1]).tolist():
            rows = numbers[firsts[:-1][lengths == length, None] + np.arange(length)]
            self._phrases[length] = PhraseTable(rows, columns[lengths == length])

    def _index_parts(self, terms: StringArray, columns: Array) -> None:
        parts = terms.take(columns)
        self._parts = StringIndex(roomy=True)
        self._parts.add(parts.spans())
        self._part_columns = columns.astype(np.int32)
        data = parts.data[: parts.offsets[-1]]
        characters = np.append(0, np.cumsum(data & 0xC0 != 0x80))
        lengths = np.diff(characters[parts.offsets]) - 1
        is_prefix = data[parts.offsets[:-1]] == ord(START)
        self._part_lengths = PartLengths(
            shortest=int(lengths.min()) if len(lengths) else 1,
            longest=int(lengths[~is_prefix].max(initial=0)),
            longest_prefix=int(lengths.max(initial=0)),
        )


@kernel
def _tally(
    numbers: Array,
    bounds: Array,
    word_columns: Array,
    word_offsets: Array,
    phrases: Array,
    width: int,
    values: Array,
    columns: Array,
    offsets: Array,
) -> int:
    """Fill rows while one of full width would still fit; return how many were filled."""
    # Two levels of bits mark the columns that a text has, and give them back in order.
    counts = np.zeros(width, np.int32)
    leaves = np.zeros(width // 64 + 1, np.uint64)
    branches = np.zeros(width // 4096 + 1, np.uint64)
    one = unsigned(1)
    size = 0
    for text in range(len(bounds) - 1):
        if size + width > len(values):
            return text
        for at in range(bounds[text], bounds[text + 1]):
            word = unsigned(numbers[unsigned(at)])
            for place in range(word_offsets[word], word_offsets[word + one]):
                _mark(word_columns[unsigned(place)], counts, leaves, branches)
        for length in range(len(phrases)):
            for at in range(bounds[text], bounds[text + 1]):
                if phrases[length, unsigned(at)] >= 0:
                    _mark(phrases[length, unsigned(at)], counts, leaves, branches)
        for branch in range(len(branches)):
            while branches[branch]:
                leaf = unsigned(64 * branch + _lowest_bit(branches[branch]))
                branches[branch] &= branches[branch] - one
                bits = leaves[leaf]
                leaves[leaf] = 0
                while bits:
                    column = unsigned(64 * signed(leaf) + _lowest_bit(bits))
                    bits &= bits - one
                    columns[unsigned(size)] = column
                    values[unsigned(size)] = counts[column]
                    counts[column] = 0
                    size += 1
        offsets[text + 1] = size
    return len(bounds) - 1


@kernel
def _mark(column: int, counts: Array, leaves: Array, branches: Array) -> None:
    counts[unsigned(column)] += 1
    leaves[unsigned(column >> 6)] |= unsigned(1) << unsigned(column & 63)
    branches[unsigned(column >> 12)] |= unsigned(1) << unsigned(column >> 6 & 63)


@kernel
def _lowest_bit(bits: int) -> int:
    lone = bits & (~bits + unsigned(1))
    return signed(_BIT_AT[lone * unsigned(_DE_BRUIJN) >> unsigned(58)])
