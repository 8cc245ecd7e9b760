"""The unlabelled texts that teaching uses: all of them, or a sample drawn by their hashes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.hashing import hash_strings
from termsieve.teaching.rows import joined_texts
from termsieve.text.inputs import Texts, as_texts

MOST_TEXTS = 20_000
_MOST_BYTES = 12_000_000
# An encoder reads only the start of a text, so only that counts towards its time.
_ENCODED_BYTES = 600
_MOST_ENCODED = 3_000_000


@dataclass(frozen=True)
class Pool:
    """Distinct texts in an order that looks random. Neither depends on the order of the rows."""

    texts: Texts
    keys: Array
    sizes: Array  # in bytes
    rows: int  # that were offered

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    @classmethod
    def of(cls, texts: Texts, seed: int) -> "Pool":
        """Draw from these texts."""
        encoded = texts.encoded()
        starts, ends = encoded.offsets[:-1], encoded.offsets[1:]
        keys = hash_strings(encoded.data, starts, ends, seed)
        rows = _drawn(keys, ends - starts)
        return cls(texts.take(rows), keys[rows], (ends - starts)[rows], len(texts))

    @classmethod
    def merged(cls, summaries: Sequence["Pool"]) -> "Pool":
        """Return what drawing from all their texts at once would give."""
        pools = summaries or [cls.of(as_texts([]), 0)]
        texts = joined_texts([pool.texts for pool in pools])
        keys = np.concatenate([pool.keys for pool in pools])
        sizes = np.concatenate([pool.sizes for pool in pools])
        rows = _drawn(keys, sizes)
        offered = sum(pool.rows for pool in pools)
        return cls(texts.take(rows), keys[rows], sizes[rows], offered)

    def first(self, count: int, size: int) -> Texts:
        """Return at most this many texts, of at most this many bytes together."""
        return self.texts.rows(0, min(count, int(self.sizes.cumsum().searchsorted(size, "right"))))


def _drawn(keys: Array, sizes: Array) -> Array:
    rows = np.unique(keys, return_index=True)[1]
    rows = rows[(sizes[rows] > 0) & (sizes[rows] < _MOST_BYTES // 50)][:MOST_TEXTS]
    own = sizes[rows]
    encoded = own.clip(max=_ENCODED_BYTES)
    # The text that passes a limit stays, so that no later one can take its place in a merge.
    fits = (own.cumsum() - own < _MOST_BYTES) & (encoded.cumsum() - encoded < _MOST_ENCODED)
    return np.asarray(rows[fits])
