"""Positions of terms in the original text, before any cleaning.

A text may be very long, so little is held per byte, and occurrences are placed a block at a time.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from termsieve.support.arrays import Array, SparseRows
from termsieve.text.automaton import KIND_MASK, Kind
from termsieve.text.characters import tables_for
from termsieve.text.inputs import Encoded, Texts
from termsieve.text.settings import Preparation
from termsieve.text.strings import StringArray, StringIndex, TokenIds
from termsieve.text.tokenizer import Scanner, Tokenizer
from termsieve.text.tracing import Characters, Cleaned, continues
from termsieve.text.vocabulary import Vocabulary

_TAGS = range(0xE0020, 0xE0080)  # they spell a region after a flag
_TOKENS_AT_ONCE = 1 << 16

# For each occurrence: its first token, its column, and its start and end in the scanner's output.
_Found = tuple[Array, Array, Array, Array]


class Placed:
    """The output of `Tokenizer.read`, and the way back from it to the given texts."""

    def __init__(self, given: Texts, preparation: Preparation, tokenizer: Tokenizer) -> None:
        self._cleaned = Cleaned(given.encoded(), preparation)
        texts = self._cleaned.texts
        tables = tables_for(preparation)
        self._characters = Characters(texts)
        self._clinging = _clinging_runs(texts, self._characters.offsets, preparation)
        # Only differences from the first offset are used, so 32 bits may wrap around.
        self._sources = np.empty(texts.size * tables.growth + 1, np.uint32)
        self._base = texts.offsets[:1].astype(np.uint32)
        spans, offsets = Scanner(tables).split(texts, self._sources)
        index = StringIndex()
        self.tokens = TokenIds(index.add(spans), offsets)
        self.words, final = tokenizer.normalise(StringArray.known_to(index))
        # For each token: its bytes in the scanner's output, and whether its word is still those.
        self._scanned, self.starts, self.ends = spans
        self.intact = np.ones(len(self.starts), bool)
        if final is not None:
            kept = (final >= 0)[self.tokens.numbers]
            is_same = np.append(index.find(self.words.spans()), -1)[final] == np.arange(len(final))
            self.starts, self.ends = self.starts[kept], self.ends[kept]
            self.intact = is_same[self.tokens.numbers][kept]
            self.tokens = self.tokens.renumbered(final)

    def origins(self, rows: Array, starts: Array, ends: Array) -> Array:
        """Convert spans of the scanner's output to character spans in these rows' given texts."""
        lasts = ends - 1
        for _ in range(3):
            lasts -= continues(self._scanned[lasts])
        after = self._sources[np.column_stack([starts, lasts])] - self._base
        spans = self._characters.before(after.astype(np.int64)) - [1, 0]
        # What clings to the last character belongs to the span, so that 👍🏽 is not cut in two.
        begins, stops = self._clinging
        spans[:, 1] = np.maximum(spans[:, 1], stops[begins.searchsorted(spans[:, 1], "right") - 1])
        return self._cleaned.origins(rows, spans - self._characters.offsets[rows, None])


def positions_of(vocabulary: Vocabulary, placed: Placed, counts: SparseRows) -> list[bytes]:
    """Return, for each entry of `counts`, its (start, end) pairs in order, packed as uint32."""
    owners = np.arange(len(counts.offsets) - 1).repeat(np.diff(counts.offsets))
    cells = owners * len(vocabulary) + counts.columns
    firsts = counts.values.cumsum(dtype=np.int64) - counts.values
    pairs = np.empty((counts.values.sum(), 2), np.uint32)
    filled = firsts.copy()
    for tokens, columns, starts, ends in _occurrences(vocabulary, placed):
        rows = placed.tokens.offsets.searchsorted(tokens, "right") - 1
        spans = placed.origins(rows, starts, ends)
        entries = cells.searchsorted(rows * len(vocabulary) + columns)
        order = np.argsort(entries, kind="stable")
        order = order[spans[order, 0] >= 0]
        entries = entries[order]
        earlier = np.arange(len(order)) - entries.searchsorted(entries)
        pairs[filled[entries] + earlier] = spans[order]
        filled += np.bincount(entries, minlength=len(filled))
    packed = pairs.tobytes()
    bounds = zip((8 * firsts).tolist(), (8 * filled).tolist(), strict=True)
    return [packed[start:stop] for start, stop in bounds]


@lru_cache(maxsize=8)
def clinging(preparation: Preparation) -> Array:
    """Return the code points that the scanner drops but that attach to the one before."""
    kinds = tables_for(preparation).entries & KIND_MASK
    invisible = np.flatnonzero(kinds == Kind.INVISIBLE).tolist()
    drawn = ("Mn", "Mc", "Sk", "Lm")
    return np.array([p for p in invisible if p in _TAGS or unicodedata.category(chr(p)) in drawn])


def _clinging_runs(texts: Encoded, offsets: Array, preparation: Preparation) -> Array:
    """The starts and the ends of the runs of clinging characters, after an empty run at zero."""
    clings = np.zeros(offsets[-1] + 2, bool)
    if offsets[-1] < texts.size:  # none is ASCII
        table = np.zeros(0x110000, bool)
        table[clinging(preparation)] = True
        clings[1:-1] = table[np.frombuffer("".join(texts.tolist()).encode("utf-32-le"), np.uint32)]
        clings[offsets + 1] = False
    return np.append([0, 0], np.flatnonzero(np.diff(clings))).reshape(-1, 2).T.copy()


def _occurrences(vocabulary: Vocabulary, placed: Placed) -> Iterator[_Found]:
    """Yield blocks of occurrences. Those of each term come in the order of the text."""
    columns, offsets = vocabulary.matcher.expand(placed.words)
    owners = np.arange(len(placed.words)).repeat(np.diff(offsets))
    # The bytes that each entry covers in its word; a whole word covers them all.
    begins = np.zeros(len(columns), np.int64)
    stops = np.diff(placed.words.offsets)[owners] - 1
    if len(parts := np.flatnonzero(vocabulary.is_part[columns])):
        begins[parts], stops[parts] = vocabulary.matcher.part_spans(placed.words)
    entries_of_words = TokenIds(np.arange(len(columns)), offsets)
    phrases = vocabulary.matcher.phrases(placed.words, placed.tokens)

    for first in range(0, len(placed.starts), _TOKENS_AT_ONCE):
        block = slice(first, first + _TOKENS_AT_ONCE)
        entries, runs = entries_of_words.take(placed.tokens.numbers[block])
        tokens = first + np.arange(len(runs) - 1).repeat(np.diff(runs))
        starts = placed.starts[tokens]
        intact = placed.intact[tokens]
        # A stem's characters need not be in the text, so any part of one stands for the whole word.
        ends = np.where(intact, starts + stops[entries], placed.ends[tokens])
        found = [(tokens, columns[entries], starts + intact * begins[entries], ends)]
        for length, row in zip(vocabulary.matcher.phrase_lengths, phrases, strict=True):
            at = first + np.flatnonzero(row[block] >= 0)
            found.append((at, row[at], placed.starts[at], placed.ends[at + length - 1]))
        tokens, own, starts, ends = map(np.concatenate, zip(*found, strict=True))
        yield tokens, own, starts, ends
