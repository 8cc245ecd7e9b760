"""A fixed set of phrases of one length, and the search for them among tokens."""

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.text.strings import TokenIds

_SPREAD = 0x9E3779B97F4A7C15
_SLOTS_PER_PHRASE = 8  # at least; most runs of words are no phrase, and should meet an empty slot
_AHEAD = 512  # runs of words that are hashed before any is compared


class PhraseTable:
    """A hash table from rows of word ids to columns. Threads may share one."""

    def __init__(self, phrases: Array, columns: Array) -> None:
        self._phrases = np.ascontiguousarray(phrases, np.int32)
        self._columns = columns.astype(np.int32)
        self._slots = np.full(1 << (_SLOTS_PER_PHRASE * len(phrases)).bit_length(), -1, np.int32)
        _fill(self._phrases.ravel(), self._phrases.shape[1], self._slots)

    def find(self, tokens: TokenIds, found: Array) -> None:
        """Write into `found` the column of each phrase, at the token that it starts with."""
        _find(*tokens, self._phrases, self._columns, self._slots, found)


@kernel
def _home(words: Array, start: int, length: int, slots: int) -> int:
    state = unsigned(0)
    for place in range(length):
        state = (state + unsigned(words[unsigned(start + place)])) * unsigned(_SPREAD)
        state ^= state >> unsigned(32)
    return signed(state & unsigned(slots - 1))


@kernel
def _fill(words: Array, length: int, slots: Array) -> None:
    for phrase in range(len(words) // length):
        slot = _home(words, phrase * length, length, len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = phrase


@kernel
def _find(
    words: Array, offsets: Array, phrases: Array, columns: Array, slots: Array, found: Array
) -> None:
    length = phrases.shape[1]
    starts = np.empty(_AHEAD, np.int64)
    homes = np.empty(_AHEAD, np.int64)
    for text in range(len(offsets) - 1):
        stop = offsets[text + 1] - length + 1
        for first in range(offsets[text], stop, _AHEAD):
            waiting = 0
            # This loop has no branch to mispredict, so its reads of the slots overlap.
            for start in range(first, min(first + _AHEAD, stop)):
                home = _home(words, start, length, len(slots))
                starts[unsigned(waiting)] = start
                homes[unsigned(waiting)] = home
                waiting += slots[unsigned(home)] >= 0
            for at in range(waiting):
                slot = homes[at]
                while slots[unsigned(slot)] >= 0:
                    phrase = slots[unsigned(slot)]
                    differences = 0
                    for place in range(length):
                        own = words[unsigned(starts[at] + place)]
                        differences |= own ^ phrases[unsigned(phrase), place]
                    if differences == 0:
                        found[unsigned(starts[at])] = columns[unsigned(phrase)]
                        break
                    slot = (slot + 1) & (len(slots) - 1)
