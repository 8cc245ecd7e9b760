"""A seeded 64-bit hash of strings that is the same in every process."""

import numpy as np

from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.compiled import kernel, unsigned


def hash_strings(data: Array, starts: Array, ends: Array, seed: int) -> Array:
    """Return the hash of each byte string `data[start:end]`."""
    hashes = np.empty(len(starts), np.uint64)
    view = data.view()
    view.flags.writeable = False  # one type, so one compilation
    _hash(view, starts.astype(np.int64), ends.astype(np.int64), seed, hashes)
    return hashes


def hash_column(strings: ArrowArray, seed: int) -> Array:
    """Return the hash of each Arrow string. None of them may be null."""
    strings = strings.cast("large_binary")
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    return hash_strings(np.frombuffer(data or b"", np.uint8), bounds[:-1], bounds[1:], seed)


@kernel
def _hash(data: Array, starts: Array, ends: Array, seed: int, hashes: Array) -> None:
    for string in range(len(starts)):
        at = starts[string]
        end = ends[string]
        state = _mixed(unsigned(seed) << unsigned(32) ^ unsigned(end - at))
        while at + 8 <= end:
            eight = unsigned(0)
            for place in range(8):  # which the compiler turns into a single load
                eight |= unsigned(data[unsigned(at) + unsigned(place)]) << unsigned(8 * place)
            state = (state ^ eight) * unsigned(0xBF58476D1CE4E5B9)
            state = state ^ state >> unsigned(29)
            at = at + 8
        for place in range(end - at):
            state ^= unsigned(data[unsigned(at + place)]) << unsigned(8 * place)
        hashes[string] = _mixed(state)


@kernel
def _mixed(state: int) -> int:
    """A step of SplitMix64."""
    state += unsigned(0x9E3779B97F4A7C15)
    state = (state ^ state >> unsigned(30)) * unsigned(0xBF58476D1CE4E5B9)
    state = (state ^ state >> unsigned(27)) * unsigned(0x94D049BB133111EB)
    return state ^ state >> unsigned(31)
