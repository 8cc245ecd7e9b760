"""Character n-grams (word parts) and word n-grams (phrases).

A word part is a short run of a word's characters, tied to its start, its end or neither.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.text.strings import SLACK, Spans, StringArray, StringIndex, TokenIds

# A part is cut from START + word + END, with every digit 0 to 9 replaced by DIGIT.
START, END, DIGIT = "\x02", "\x03", "#"
_START, _END, _DIGIT, _STAR, _BREAK = map(ord, f"{START}{END}{DIGIT}*\f")
_WORDS_AT_ONCE = 1 << 12  # their parts then stay in the cache

LONGEST_PHRASE = 10
_TOKENS_AT_ONCE = 1 << 16
_PADDING = np.zeros(SLACK // 4, np.int32)


class PartLengths(NamedTuple):
    """The lengths of word parts, in characters. START and END count as one each.

    A part may be one shorter in Arabic, Hebrew and Syriac, which leave vowels out, and two
    shorter in Ethiopic and Hangul, whose characters are whole syllables.
    """

    shortest: int
    longest: int
    longest_prefix: int


def spelled(part: str) -> str:
    """Return a part's display form: `refund*`, `*ing`, `*fun*`, or `##` for two digits."""
    return f"*{part}*".replace(f"*{START}", "").replace(f"{END}*", "")


def unspelled(part: str) -> str:
    """Return a part's internal form: the inverse of `spelled`."""
    part = part[1:] if part.startswith("*") else START + part
    return part[:-1] if part.endswith("*") else part + END


def cut_in_batches(words: StringArray, lengths: PartLengths) -> Iterator[tuple[Spans, Array]]:
    """Yield, per batch of words, all their parts and the offset of each word's first."""
    for first in range(0, max(len(words), 1), _WORDS_AT_ONCE):
        yield _cut_parts(
            StringArray(words.data, words.offsets[first : first + _WORDS_AT_ONCE + 1]), lengths
        )


def number_phrases(
    tokens: TokenIds,
    words: Array,
    length: int,
    number: Callable[[Spans], Array],
    phrases: Array,
    openers: Array | None = None,
) -> None:
    """Fill `phrases` with the id, from `number`, of the phrase that starts at each token.

    Phrases are spelled with `words[n]` for token id n, and none holds a word that is -1 there.
    With `openers`, only the words that it marks start phrases.
    """
    total = len(tokens.numbers)
    begins_text = np.zeros(total + 1, bool)
    begins_text[tokens.offsets] = True
    for first in range(0, total - length + 1, _TOKENS_AT_ONCE):
        run = words.take(tokens.numbers[first : first + _TOKENS_AT_ONCE + length - 1])
        usable = run >= 0
        continues = usable & ~begins_text[first : first + len(run)]
        count = len(run) - length + 1
        whole = (usable if openers is None else usable & openers.take(run))[:count]
        for shift in range(1, length):
            whole &= continues[shift : shift + count]
        places = np.flatnonzero(whole)
        phrases[first + places] = number(_spans(run, places, length))


def phrases_in(index: StringIndex, length: int) -> Array:
    """Return the phrases of an index, as rows of word ids."""
    stored = index.data[: index.offsets[index.size]].reshape(-1, 4 * length + 1)
    return np.ascontiguousarray(stored[:, :-1]).view(np.int32)


def _cut_parts(words: StringArray, lengths: PartLengths) -> tuple[Spans, Array]:
    size = int(words.offsets[-1] - words.offsets[0])
    count = len(words)
    room = (size + count) * max(lengths.longest - lengths.shortest + 3, 0)
    room += count * (lengths.longest_prefix + 2)
    marked = np.empty(size + count + SLACK, np.uint8)
    starts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
    offsets = np.zeros(count + 1, np.int64)
    _cut(words.data, words.offsets, *lengths, marked, starts, ends, offsets)
    return Spans(marked, starts[: offsets[-1]], ends[: offsets[-1]]), offsets


@kernel
def _cut(
    data: Array,
    bounds: Array,
    shortest: int,
    longest: int,
    longest_prefix: int,
    marked: Array,
    starts: Array,
    ends: Array,
    offsets: Array,
) -> None:
    edges = np.empty(len(marked), np.int64)  # where each character of the marked word starts
    size = parts = 0
    for word in range(len(bounds) - 1):
        marked[size] = _START
        edges[0] = size
        size = size + 1
        count = 1
        for at in range(bounds[word], bounds[word + 1]):
            byte = signed(data[unsigned(at)])
            marked[unsigned(size)] = _END if byte == 0 else _DIGIT if 48 <= byte <= 57 else byte
            edges[unsigned(count)] = size
            count += byte & 0xC0 != 0x80
            size += 1
        edges[count] = size
        # Field values, and the signs that parts are spelled with, have no parts of their own.
        if signed(data[bounds[word]]) not in (_DIGIT, _STAR, _BREAK):
            lead = signed(data[bounds[word]]) << 8 | signed(data[bounds[word] + 1])
            is_syllabic = 0xE188 <= lead <= 0xE18E or 0xEAB0 <= lead <= 0xED9E
            is_consonantal = 0xD690 <= lead <= 0xDDBF
            least = max(shortest - 2 * is_syllabic - is_consonantal, 1)
            for first in range(count - 1):  # START or END alone is no part
                most = longest if first else max(longest, longest_prefix)
                for last in range(max(first + least, 2), min(first + most, count) + 1):
                    starts[unsigned(parts)] = edges[unsigned(first)]
                    ends[unsigned(parts)] = edges[unsigned(last)]
                    parts += 1
        offsets[word + 1] = parts


def _spans(numbers: Array, places: Array, length: int | Array) -> Spans:
    starts = 4 * places
    return Spans(np.concatenate([numbers, _PADDING]).view(np.uint8), starts, starts + 4 * length)
