"""Values that are computed once, also when threads ask at the same time."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


class Memo:
    """A cache without a limit. Pickling it leaves its values behind."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Memo, ()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return the value under this key, computing it first if need be."""
        if key not in self._known:
            with self._locks.setdefault(key, Lock()):
                if key not in self._known:
                    self._known[key] = compute()
        return cast(Value, self._known[key])
