"""Compiling hot loops with numba, and caching the result on disk."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from termsieve.support.errors import InputError

if numba.config.DISABLE_JIT:
    # Kernels emit vector instructions and let integers wrap around, which Python cannot imitate.
    raise InputError("termsieve cannot run without numba's compiler; unset NUMBA_DISABLE_JIT.")

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels, where int() keeps its argument's width and sign, and an unsigned index
# spares the test for a negative one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and cache on disk where that is possible.

    A kernel may use only kernels and constants of its own file, because numba compiles them in
    and its cache does not notice edits to other files. Pass anything else as an argument. The
    one exception is `support.lanes`, whose source is part of the cache's key.
    """
    # Skipping the C wrapper, which nothing here calls, shortens the first run.
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # numba found no writable folder for its cache
        dispatcher._cache = _TolerantCache(function)  # what cache=True does with numba's class
    return cast(Function, dispatcher)


class _TolerantCache(FunctionCache):
    """numba's disk cache, except that a failure to read or write it only costs a compilation."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _lanes_version()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own method first imports all that compiling needs, which takes longer than
            # a small job. Cached code needs only the runtime.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged or outdated file can raise anything
            self._drop_index()  # saving reads the index too, so it would never heal
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            # numba writes the index first, so it may now point to the code of an older source.
            self._drop_index()

    def _drop_index(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


@cache
def _lanes_version() -> int:
    return zlib.crc32(Path(__file__).with_name("lanes.py").read_bytes())


class _Announcer(event.Listener):
    """Logs why the first run is slow. Loading from the cache raises no event."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("termsieve."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("termsieve").info(
        "Compiling for this machine. This takes some seconds, and later runs reuse the result."
    )


event.register("numba:compile", _Announcer())
