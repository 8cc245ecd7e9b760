"""Compact containers for strings and tokens: a hash index, a string array and token ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termsieve.support.arrays import Array, joined_offsets
from termsieve.support.compiled import kernel, signed, unsigned

SLACK = 8  # strings are read eight bytes at a time, so a buffer runs this far past its last one
_BATCH = 1 << 15  # room is made as if every string of a batch were new
_AHEAD = 512  # strings that are glanced at before the rest of them are searched for
_SPREAD = 0x9E3779B97F4A7C15
_ROOMY_SLOTS = 1 << 14

# Stands between the words of a phrase. It sorts before every character, and no word holds it.
GAP = "\x01"
_GAP_BYTE = ord(GAP)

_FEW = 64  # so few are sorted directly, however long they are


class Spans(NamedTuple):
    """Byte strings, given as start and end offsets into one buffer."""

    data: Array
    starts: Array
    ends: Array


class StringIndex:
    """A hash table that numbers strings in order of first occurrence. The empty one is -1.

    Its strings are words, word parts, or runs of word ids.
    """

    def __init__(self, *, roomy: bool = False) -> None:
        """With `roomy`, use more slots, so that looking up an absent string is faster."""
        self.size = 0
        self._roomy = roomy
        self._slots = np.zeros((2, 2), np.uint64)  # a string's first 8 bytes; its length and number
        self.data = np.zeros(SLACK, np.uint8)  # the strings, each followed by a zero
        self.offsets = np.zeros(1, np.int64)

    def add(self, spans: Spans) -> Array:
        """Add the strings that are new, and return the id of each string."""
        numbers = np.empty(len(spans.starts), np.int32)
        for first in range(0, len(numbers), _BATCH):
            batch = slice(first, first + _BATCH)
            starts, ends = spans.starts[batch], spans.ends[batch]
            self._make_room(len(starts), int((ends - starts).sum()))
            self.size = self._number(spans.data, starts, ends, numbers[batch], True)
        return numbers

    def find(self, spans: Spans) -> Array:
        """Return the id of each string, or -1. Threads may call this at once."""
        numbers = np.empty(len(spans.starts), np.int32)
        self._number(*spans, numbers, False)
        return numbers

    def _number(self, data: Array, starts: Array, ends: Array, numbers: Array, add: bool) -> int:
        table = self._slots, self.data, self.offsets, self.size
        return _number(data, starts, ends, numbers, add, *table)

    def _make_room(self, strings: int, size: int) -> None:
        used = int(self.offsets[self.size])
        self.data = _grown(self.data, used, used + size + strings + SLACK)
        self.offsets = _grown(self.offsets, self.size + 1, self.size + strings + 1)
        needed = 2 * self.size + strings + strings // 4
        needed = max(needed, min(8 * needed, _ROOMY_SLOTS)) if self._roomy else needed
        if needed >= len(self._slots):
            self._slots = np.zeros((1 << needed.bit_length(), 2), np.uint64)
            known = self.offsets[: self.size + 1].copy()
            self.size = 0
            numbers = np.empty(len(known) - 1, np.int32)
            self.size = self._number(self.data, known[:-1], known[1:] - 1, numbers, True)


@dataclass(frozen=True, slots=True)
class StringArray:
    """An array of strings in one UTF-8 buffer."""

    data: Array  # each word is followed by a zero
    offsets: Array

    @classmethod
    def of(cls, words: Sequence[str]) -> "StringArray":
        return cls.parse("\0".join([*words, ""]))

    @classmethod
    def parse(cls, joined: str) -> "StringArray":
        """Build an array from strings that each end with a zero character."""
        encoded = joined.encode("utf-8", "replace")
        data = np.frombuffer(bytearray(b"\0" + encoded + bytes(SLACK)), np.uint8)
        return cls(data[1:], np.flatnonzero(data[:-SLACK] == 0))

    @classmethod
    def known_to(cls, index: StringIndex) -> "StringArray":
        """Return the strings of an index, in the order of their ids."""
        return cls(index.data, index.offsets[: index.size + 1])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __add__(self, other: "StringArray") -> "StringArray":
        size = self.offsets[-1]
        data = np.concatenate([self.data[:size], other.data[: other.offsets[-1] + SLACK]])
        return StringArray(data, np.concatenate([self.offsets, size + other.offsets[1:]]))

    def __reduce__(self) -> tuple[object, ...]:
        # An unpickled array may be read-only, for which every kernel would compile again.
        return StringArray.parse, (self.joined(),)

    def joined(self) -> str:
        """Return one string, in which each word is followed by a zero character."""
        return str(self.data[: self.offsets[-1]].data, "utf-8")

    def tolist(self) -> list[str]:
        return self.joined().split("\0")[:-1]

    def initials(self) -> Array:
        """The code point that each word starts with."""
        points = np.frombuffer(f"\0{self.joined()}".encode("utf-32-le"), np.uint32)
        return np.asarray(points[1:][points[:-1] == 0])

    def places_of(self, character: str) -> Array:
        """The numbers of the words that are just this ASCII character."""
        single = np.flatnonzero(np.diff(self.offsets) == 2)
        return np.asarray(single[self.data[self.offsets[single]] == ord(character)])

    def spans(self) -> Spans:
        return Spans(self.data, self.offsets[:-1], self.offsets[1:] - 1)

    def pieces(self) -> tuple[Spans, Array]:
        """The words of these words and phrases, and the offset of each one's first."""
        ends = np.flatnonzero(self.data[: self.offsets[-1]] <= _GAP_BYTE)
        starts = np.concatenate([[0], ends + 1])
        return Spans(self.data, starts[:-1], ends), np.searchsorted(starts, self.offsets)

    def take(self, numbers: Array) -> "StringArray":
        """Words by number. Each row of a table of numbers, padded with -1, gives a phrase."""
        rows = np.array(numbers[:, None] if numbers.ndim == 1 else numbers, np.int32, order="C")
        sizes = np.append(np.diff(self.offsets), 0)
        data = np.empty(int(sizes[rows].sum()) + SLACK, np.uint8)
        offsets = np.zeros(len(rows) + 1, np.int64)
        _gather(self.data, self.offsets, rows, data, offsets)
        return StringArray(data, offsets)

    def order(self) -> Array:
        """The permutation that sorts distinct words by code point."""
        order = np.arange(len(self))
        starts, ends = self.offsets[:-1], self.offsets[1:]
        eight_bytes = np.ndarray((len(self.data) - 7,), ">u8", self.data, 0, (1,))
        # Each round sorts the words that still tie by their next few bytes, packed into one key.
        places = order.copy()
        groups = np.zeros(len(self), np.uint64)
        depth = 0
        while len(places) > _FEW:
            width = (64 - int(groups[-1]).bit_length()) // 8
            words = order[places]
            at = starts[words] + depth
            unused = (64 - 8 * np.minimum(ends[words] - at, width)).astype(np.uint64)
            keys = eight_bytes[at] >> unused << unused >> np.uint64(64 - 8 * width)
            keys |= groups << np.uint64(8 * width % 64)
            ranking = np.argsort(keys)
            order[places] = words[ranking]
            keys = keys[ranking]
            differs = np.concatenate([[True], keys[1:] != keys[:-1], [True]])
            tied = ~(differs[:-1] & differs[1:])
            places = places[tied]
            depth = depth + width
            groups = np.cumsum(differs[:-1][tied], dtype=np.uint64)
        order[places] = sorted(order[places], key=lambda w: bytes(self.data[starts[w] : ends[w]]))
        return order


class TokenIds(NamedTuple):
    """A ragged array of token ids, with one run per text."""

    numbers: Array  # int32
    offsets: Array  # int64, where each run starts

    @classmethod
    def join(cls, pieces: list["TokenIds"]) -> "TokenIds":
        """Concatenate the texts of several pieces."""
        if len(pieces) == 1:
            return pieces[0]
        numbers, offsets = zip(*pieces, strict=True)
        return cls(np.concatenate(numbers), joined_offsets(offsets))

    def take(self, rows: Array) -> "TokenIds":
        """Return the token ids of these texts."""
        lengths = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        numbers = np.empty(offsets[-1], np.int32)
        _copy_runs(self.numbers, self.offsets[rows], offsets, numbers)
        return TokenIds(numbers, offsets)

    def renumbered(self, new_numbers: Array) -> "TokenIds":
        """Replace each number, and leave out those that are or become -1. Works in place."""
        size = _renumber(self.numbers, self.offsets, new_numbers)
        return TokenIds(self.numbers[:size], self.offsets)


def _grown(array: Array, used: int, needed: int) -> Array:
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger


@kernel
def _eight(data: Array, start: int, length: int) -> int:
    """Up to eight bytes as one number. The compiler turns the loop into a single load."""
    value = unsigned(0)
    for place in range(8):
        value |= unsigned(data[unsigned(start) + unsigned(place)]) << unsigned(8 * place)
    return value << unsigned(64 - 8 * min(length, 8))


@kernel
def _glance(
    data: Array,
    starts: Array,
    ends: Array,
    first: int,
    stop: int,
    slots: Array,
    numbers: Array,
    waiting: Array,
) -> int:
    """Number the short strings that are in their first slot; list the others, and count them.

    It has no branch to mispredict, so the reads of the slots overlap.
    """
    half = unsigned(32)
    mask = unsigned(len(slots) - 1)
    left = 0
    for string in range(unsigned(first), unsigned(stop)):
        length = signed(ends[string]) - signed(starts[string])
        head = _eight(data, signed(starts[string]), max(length, 1))
        slot = (head ^ head >> half) * unsigned(_SPREAD) >> half & mask
        entry = slots[slot, 1]
        numbers[string] = entry & unsigned(0xFFFFFFFF)
        waiting[unsigned(left)] = string
        is_short = unsigned(length - 1) < unsigned(8)
        left += 1 - (is_short & (slots[slot, 0] == head) & (entry >> half == unsigned(length)))
    return left


@kernel
def _number(
    data: Array,
    starts: Array,
    ends: Array,
    numbers: Array,
    add: bool,
    slots: Array,
    stored: Array,
    offsets: Array,
    size: int,
) -> int:
    spread = unsigned(_SPREAD)
    half = unsigned(32)
    mask = unsigned(len(slots) - 1)
    waiting = np.empty(_AHEAD, np.int64)
    done = 0
    left = 0
    looked = 0
    while done < left or looked < len(starts):
        if done == left:
            stop = min(looked + _AHEAD, len(starts))
            done = 0
            left = _glance(data, starts, ends, looked, stop, slots, numbers, waiting)
            looked = stop
            continue
        string = unsigned(waiting[unsigned(done)])
        done += 1
        start = signed(starts[string])
        length = signed(ends[string]) - start
        if length == 0:
            numbers[string] = -1
            continue
        head = _eight(data, start, length)
        mixed = (head ^ head >> half) * spread
        for at in range(8, length, 8):
            mixed ^= _eight(data, start + at, length - at)
            mixed = (mixed ^ mixed >> half) * spread
        slot = mixed >> half & mask
        while True:
            entry = slots[slot, 1]
            if entry == 0:
                number = -1
                break
            if slots[slot, 0] == head and entry >> half == unsigned(length):
                number = signed(entry & unsigned(0xFFFFFFFF))
                at = 8
                while at < length and _eight(data, start + at, length - at) == _eight(
                    stored, signed(offsets[number]) + at, length - at
                ):
                    at += 8
                if at >= length:
                    break
            slot = (slot + unsigned(1)) & mask
        if number < 0 and add:
            number = size
            size += 1
            slots[slot, 0] = head
            slots[slot, 1] = unsigned(length) << half | unsigned(number)
            place = signed(offsets[number])
            for at in range(length):
                stored[unsigned(place + at)] = data[unsigned(start + at)]
            stored[place + length] = 0
            offsets[size] = place + length + 1
        numbers[string] = number
    return size


@kernel
def _gather(data: Array, offsets: Array, rows: Array, taken: Array, taken_offsets: Array) -> None:
    size = 0
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            word = rows[row, place]
            if word >= 0:
                for at in range(offsets[word], offsets[word + 1]):
                    taken[unsigned(size)] = data[unsigned(at)]
                    size += 1
                taken[size - 1] = _GAP_BYTE
        taken[size - 1] = 0
        taken_offsets[row + 1] = size


@kernel
def _copy_runs(source: Array, starts: Array, offsets: Array, numbers: Array) -> None:
    for text in range(len(starts)):
        shift = starts[text] - offsets[text]
        for at in range(offsets[text], offsets[text + 1]):
            numbers[unsigned(at)] = source[unsigned(at + shift)]


@kernel
def _renumber(numbers: Array, offsets: Array, new_numbers: Array) -> int:
    size = start = 0
    for text in range(1, len(offsets)):
        for at in range(start, offsets[text]):
            if numbers[unsigned(at)] >= 0:
                number = new_numbers[unsigned(numbers[unsigned(at)])]
                numbers[unsigned(size)] = number
                size += number >= 0
        start = offsets[text]
        offsets[text] = size
    return size
