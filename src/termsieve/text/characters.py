"""Character tables, and the compiled loop that folds text and splits it into words by them."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.text.automaton import KIND_BITS, KIND_MASK, Kind, moves_for
from termsieve.text.languages import character_folds
from termsieve.text.languages.normalization import stems_cased_words
from termsieve.text.settings import TOKENIZER_VERSION, Preparation
from termsieve.text.versions import changed_folds, changed_kinds

_APOSTROPHE = ord("'")
# The automaton's numbers again, since a kernel may use only the constants of its own file.
_KEEPS, _OPENS, _HOLDS, _RESTORES, _KIND_BITS, _KIND_MASK = 1, 2, 4, 8, 5, 31
_INVISIBLE, _MARK, _STACKER = 1, 4, 12
# Unicode's stream-safe limit. Longer runs are noise, and take quadratic time to compose.
_MOST_MARKS = 30


class Tables(NamedTuple):
    """The lookup tables that `split_words` runs on."""

    entries: Array  # by code point: its kind, and above that where its fold starts, or zero
    folds: Array  # runs of code points, each ended by zero
    moves: Array  # by state and kind, flat
    growth: int  # folding multiplies a text's bytes by at most this


class UnicodeData(msgspec.Struct):
    """The contents of characters.json."""

    unicode: str
    runs: list[tuple[str, int]]
    folds: dict[str, str]
    case_folds: dict[str, str]


@cache
def unicode_data() -> UnicodeData:
    """Load the bundled Unicode data."""
    stored = Path(__file__).with_name("characters.json").read_bytes()
    return msgspec.json.decode(stored, type=UnicodeData)


def folds_for(preparation: Preparation) -> dict[str, str]:
    """Return the replacement of each character that these settings normalise."""
    data = unicode_data()
    lowers = preparation.lowercase and not stems_cased_words(preparation)
    folds = data.folds | data.case_folds if lowers else data.folds
    if own := changed_folds(preparation) | character_folds(preparation):
        after = str.maketrans(own)
        folds = {character: text.translate(after) for character, text in folds.items()} | own
    return folds


@lru_cache(maxsize=8)
def tables_for(preparation: Preparation) -> Tables:
    """Build the scanner's tables for these settings."""
    names, lengths = zip(*unicode_data().runs, strict=True)
    entries = np.repeat(np.array([Kind[name.upper()] for name in names], np.uint32), lengths)
    for kind, characters in changed_kinds(preparation).items():
        entries[list(map(ord, characters))] = kind
    folds = folds_for(preparation)
    points = np.frombuffer("\0".join(["", *folds.values(), ""]).encode("utf-32-le"), np.uint32)
    starts = np.flatnonzero(points[:-1] == 0).astype(np.uint32) + 1
    entries[list(map(ord, folds))] |= starts << KIND_BITS
    growth = max(-(-len(text.encode()) // len(key.encode())) for key, text in folds.items())
    moves = moves_for(
        digits=preparation.digits, symbols=preparation.symbols, emoji=preparation.emoji
    )
    return Tables(entries, points, moves, growth)


def are_signs(points: Array) -> Array:
    """Return which code points are punctuation, symbols other than emoji, or a column break."""
    kinds = tables_for(Preparation(tokenizer_version=TOKENIZER_VERSION)).entries[points] & KIND_MASK
    return np.isin(kinds, [Kind.SYMBOL, Kind.APOSTROPHE, Kind.BREAK])


@kernel
def split_words(  # noqa: C901
    data: Array,
    bounds: Array,
    entries: Array,
    folds: Array,
    moves: Array,
    folded: Array,
    starts: Array,
    offsets: Array,
    sources: Array | None,
) -> int:
    """Fill `folded`, `starts` and `offsets` in one pass, and return the number of words."""
    # ASCII that stays one byte goes through these, with no branch on the text but at apostrophes.
    # A byte's moves from all states are packed in two numbers, four bits for each state, so that
    # the next state waits for a shift and not for memory.
    plain = np.zeros(256, np.uint8)
    plain_moves = np.empty((128, 2), np.int64)
    packed = np.zeros((_KIND_MASK + 1, 2), np.int64)
    for place in range(len(moves)):
        kind = place & _KIND_MASK
        shift = 4 * (place >> _KIND_BITS)
        packed[kind, 0] |= signed(moves[place]) >> _KIND_BITS << shift
        packed[kind, 1] |= (signed(moves[place]) & 15) << shift
    for point in range(1, 128):
        fold = signed(entries[point]) >> _KIND_BITS
        byte = signed(folds[fold]) if fold else point
        if 0 < byte < 128 and (fold == 0 or folds[fold + 1] == 0):
            plain[point] = byte
            kind = signed(entries[byte]) & _KIND_MASK
            plain_moves[point, 0], plain_moves[point, 1] = packed[kind, 0], packed[kind, 1]

    size = words = 0
    for text in range(len(bounds) - 1):
        offsets[text] = words
        at, end = signed(bounds[text]), signed(bounds[text + 1])
        state = marks = marks_end = 0
        while at < end:
            point = signed(data[unsigned(at)])
            at += 1
            if plain[point]:
                move = plain_moves[unsigned(point), 1] >> state
                state = (plain_moves[unsigned(point), 0] >> state & 15) << 2
                starts[unsigned(words)] = size
                words += (move & _OPENS) >> 1
                if move & _RESTORES:
                    size = _append(folded, size, _APOSTROPHE)
                folded[unsigned(size)] = plain[point]
                if sources is not None:
                    sources[size] = at
                size += move & _KEEPS
                continue

            if point >= 0x80:
                following = 1 + signed(point >= 0xE0) + signed(point >= 0xF0)
                point &= 0x3F >> following
                for _ in range(min(following, end - at)):
                    point = point << 6 | signed(data[unsigned(at)]) & 0x3F
                    at += 1
                point = min(point, 0x10FFFF)
            fold = signed(entries[unsigned(point)]) >> _KIND_BITS
            if fold:
                point = signed(folds[fold])
            while not (fold and point == 0):
                kind = signed(entries[unsigned(point)]) & _KIND_MASK
                is_mark = kind in (_MARK, _STACKER)
                if is_mark:
                    marks = marks + 1 if size == marks_end else 1
                    kind = kind if marks <= _MOST_MARKS else _INVISIBLE
                move = packed[unsigned(kind), 1] >> state
                state = (packed[unsigned(kind), 0] >> state & 15) << 2
                starts[unsigned(words)] = size
                words += (move & _OPENS) >> 1
                if move & _RESTORES:
                    size = _append(folded, size, _APOSTROPHE)
                if sources is not None and move & (_KEEPS | _HOLDS):
                    sources[size] = at
                if move & _KEEPS:
                    size = _append(folded, size, point)
                marks_end = size if is_mark else marks_end
                if fold == 0:
                    break
                fold += 1
                point = signed(folds[fold])
    offsets[len(bounds) - 1] = words
    starts[words] = size
    return words


@kernel
def _append(folded: Array, size: int, point: int) -> int:
    """Write a code point as UTF-8."""
    if point < 0x80:
        folded[unsigned(size)] = point
        return size + 1
    following = 1 + signed(point >= 0x800) + signed(point >= 0x10000)
    for place in range(following, 0, -1):
        folded[unsigned(size + place)] = 0x80 | point & 0x3F
        point >>= 6
    folded[unsigned(size)] = (0xFF80 >> following) & 0xFF | point
    return size + following + 1
