"""Finished units on disk, one a line, so that an interrupted run can go on."""

import dataclasses
import hashlib
import marshal
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

import msgspec
import numpy as np
import scipy.sparse as sp

from termsieve.comparison.unit import Score
from termsieve.support import __version__
from termsieve.support.errors import InputError

_OPENING = b'"termsieve compare: finished work"\n'
_ENTRY = msgspec.json.Decoder(tuple[str, list[Score]])


class Checkpoint:
    """A file of finished units, each under a digest of all that it depends on."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._lock = Lock()
        self.finished: dict[str, list[Score]] = {}
        with self._path.open("a+b") as stream:
            stream.seek(0)
            opening = stream.read(len(_OPENING))
            if opening not in (b"", _OPENING):
                raise InputError(f"{path} holds something else; name a new file to resume from.")
            for line in stream:
                try:
                    key, scores = _ENTRY.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError):  # cut off by the interruption
                    continue
                self.finished[key] = scores
            stream.write(b"\n" if opening else _OPENING)

    def add(self, key: str, scores: list[Score]) -> None:
        """Store a unit's scores, unless a cell failed: that is tried again."""
        if not any(score.error for score in scores):
            with self._lock, self._path.open("ab") as stream:
                stream.write(msgspec.json.encode((key, scores)) + b"\n")


def digest(*things: Any) -> str:
    """Hash data, settings and functions, in the same way in every process."""
    hashed = hashlib.sha256(__version__.encode())
    for piece in _pieces(things):
        hashed.update(b"%d:" % len(piece))
        hashed.update(piece)
    return hashed.hexdigest()


def user_functions(thing: Any) -> Iterator[FunctionType]:
    """Yield the functions inside some settings that are neither ours nor scikit-learn's."""
    if not isinstance(thing, FunctionType):
        for part in _parts(thing) or ():
            yield from user_functions(part)
    elif not str(thing.__module__).startswith(("termsieve.", "sklearn.")):
        yield thing


def _pieces(thing: Any) -> Iterator[bytes]:
    yield type(thing).__name__.encode()
    if isinstance(thing, np.ndarray) and thing.dtype != object:
        yield thing.tobytes()
    elif isinstance(thing, FunctionType):
        yield from _function_pieces(thing)
    elif (parts := _parts(thing)) is not None:
        for part in parts:
            yield from _pieces(part)
    else:
        yield repr(thing).encode(errors="replace")


def _parts(thing: Any) -> list[Any] | None:
    if isinstance(thing, type):
        return None
    if sp.issparse(thing):
        return [thing.indices, thing.indptr]
    if dataclasses.is_dataclass(thing):
        return [getattr(thing, f.name) for f in dataclasses.fields(thing)]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if hasattr(thing, "to_pylist"):  # an Arrow column, whose repr leaves values out
        return [repr(thing.to_pylist())]
    if hasattr(thing, "get_params"):
        return [thing.get_params(deep=False)]
    if isinstance(thing, Mapping):
        return list(thing.items())
    return list(thing) if isinstance(thing, list | tuple | np.ndarray) else None


def _function_pieces(function: FunctionType) -> Iterator[bytes]:
    """Yield what identifies a function. A user's formula changes with anything in its file."""
    yield f"{function.__module__}.{function.__qualname__}".encode()
    if not str(function.__module__).startswith("termsieve."):
        source = Path(function.__code__.co_filename)
        yield source.read_bytes() if source.is_file() else b""
        yield marshal.dumps(function.__code__, 2)  # later versions write reference counts too
        named = [function.__globals__.get(name) for name in function.__code__.co_names]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        values = [value for value in (*named, *enclosed) if value is not function]
        # Another function stands for itself by its address, so no later run takes it for unchanged.
        used = [repr(value) if isinstance(value, FunctionType) else value for value in values]
        yield from _pieces([function.__defaults__, *used])
