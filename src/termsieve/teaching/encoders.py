"""The encoders that may teach, and the geometry of their vectors."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError
from termsieve.support.parallel import parallel_map

SELF = "self"
_EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_NEIGHBOURS, _BLOCK = 10, 256


@dataclass(frozen=True)
class Encoder:
    """A way from texts to vectors. The teacher `self` has none, and uses the texts' own terms."""

    name: str  # for the model's file, so it holds no path
    encode: Callable[[list[str]], Any] | None = None
    known_words: Callable[[], Sequence[str]] = list
    cache: Path | None = None  # a folder for the vectors of those words

    def vectors(self, texts: list[str]) -> Array:
        """Return a vector of length 1 for each text."""
        assert self.encode is not None
        found = self.encode(texts)
        try:
            vectors = np.asarray(found, np.float32)
        except (TypeError, ValueError):
            vectors = np.zeros(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise InputError("The teacher must give one vector of finite numbers for each text.")
        return unit(vectors)


def find_encoder(teacher: Any) -> Encoder:
    """Return the encoder for a name, a folder, a function, or an object that encodes texts."""
    if isinstance(teacher, str | os.PathLike):
        return Encoder(SELF) if teacher == SELF else _pretrained(os.fspath(teacher))
    encode = getattr(teacher, "encode", None) or getattr(teacher, "transform", teacher)
    if not callable(encode):
        raise InputError(
            f"The teacher is {teacher!r}; give a name, a folder, or an object with encode(texts)."
        )
    name = getattr(teacher, "__name__", type(teacher).__name__)
    return Encoder(name, encode, getattr(teacher, "known_words", list))


def _pretrained(name: str) -> Encoder:
    try:
        from termsieve.teaching.pretrained import PretrainedEncoder

        found = PretrainedEncoder(name)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise InputError(
            f"The teacher {name!r} needs more packages; in your clone of termsieve, run "
            'pip install ".[teacher]", or use the teacher self.'
        ) from None
    folder = Path(name).expanduser()
    shown = folder.resolve().name if folder.is_dir() else name
    return Encoder(shown, found.encode, found.known_words, found.cache)


def unit(vectors: Array) -> Array:
    """Scale each row to length 1."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))


def latent_vectors(matrix: Matrix, dimensions: int, seed: int) -> Array:
    """Return the rows in their main directions: latent semantic analysis."""
    from sklearn.utils.extmath import randomized_svd

    rows, sizes, _ = randomized_svd(
        matrix, dimensions, n_iter=2, power_iteration_normalizer="none", random_state=seed
    )
    return unit(rows * sizes)


def smoothed(vectors: Array, others: Array) -> Array:
    """Move each vector halfway to the mean of its nearest others, which mostly share its class."""
    if len(others) < 20 * _NEIGHBOURS:
        return vectors

    def block(start: int) -> Array:
        own = vectors[start : start + _BLOCK]
        nearest = np.argpartition(own @ others.T, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
        return unit(own + others[nearest].mean(axis=1))

    return np.concatenate(parallel_map(block, range(0, len(vectors), _BLOCK)))
