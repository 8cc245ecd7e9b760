"""What every selection method takes and gives."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    Protocol,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
)

import msgspec
import numpy as np

from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError, check_name, warn


class NoOptions(msgspec.Struct, frozen=True):
    """The options of a method that has none."""


Options = TypeVar("Options", bound=msgspec.Struct)


@dataclass(frozen=True)
class Task:
    """The training rows that a method chooses from."""

    matrix: Matrix  # documents × terms, non-negative, of any numeric type
    targets: Targets
    seed: int = 0
    n_jobs: int | None = None
    # Copies of a text, and rows that the user grouped, share a number and a side of any split.
    groups: Array | None = None
    # How readable each term is, up to 1. Of terms about equally good, `sieve` takes the higher.
    preference: Array | None = None
    # So many of the first columns will be kept in any case; `sieve` chooses to complement them.
    forced: int = 0


@dataclass(frozen=True)
class Selection:
    columns: Array  # best first
    scores: Array  # of those columns, on the method's own scale
    details: dict[str, Any] = field(default_factory=dict)  # such as a search's history


@dataclass(frozen=True)
class Method(Generic[Options]):
    """An entry of the registry.

    `select(task, k, options)` gives k columns, or all that there are. With k None, the method's
    own rule or its options set the size.
    """

    name: str
    summary: str
    source: str
    select: Callable[[Task, int | None, Options], Selection]
    options: type[Options]
    nested: bool  # the best k are the first k of any larger selection, so one run serves every k
    sets_own_size: bool = False
    screens: bool = False  # it needs only a pool of the candidates, none of them from a single text
    word_parts: bool = False  # its candidates include word parts, phrases and symbols
    # It may validate, and so needs the groups of near duplicates, which take long to find.
    holds_rows_out: bool = True


Options_co = TypeVar("Options_co", bound=msgspec.Struct, covariant=True)
Combine: TypeAlias = Literal["sum", "wsum", "max", "round-robin", "igfss"]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]
Percent: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=100)]
Positive: TypeAlias = Annotated[float, msgspec.Meta(gt=0)]
Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]


class SizeOptions(msgspec.Struct, frozen=True):
    """Limits beside k. Where several are given, all hold."""

    percent: Percent | None = None  # of the terms that occur
    threshold: float | None = None  # the lowest score that is kept


class FilterOptions(SizeOptions, frozen=True):
    combine: Combine | None = None  # None is the filter's own way
    negative_share: Share = 0.2  # of each class's places under IGFSS


class Configurable(Protocol[Options_co]):
    """A selection method or a classifier."""

    @property
    def name(self) -> str: ...

    @property
    def options(self) -> type[Options_co]: ...


def method_options(
    method: Configurable[Options_co], values: Mapping[str, Any] | None = None
) -> Options_co:
    """A method's options, from Python values or from the strings of `--set name=value`."""
    fields = {field.name: field.type for field in msgspec.structs.fields(method.options)}
    if values is not None and not isinstance(values, Mapping):
        raise InputError(f"The options are {values!r}; give a dict of names and values.")
    if values and not fields:
        raise InputError(f"{method.name} takes no options; leave out {min(values)!r}.")
    converted = {}
    for given, value in (values or {}).items():
        name = check_name(f"{method.name} option", str(given).replace("-", "_"), fields)
        converted[name] = _convert(name, value, fields[name])
    return method.options(**converted)


def _convert(name: str, value: Any, kind: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    choices = [
        choice
        for part in (kind, *get_args(kind))
        if get_origin(part) is Literal
        for choice in get_args(part)
    ]
    if isinstance(value, str) and value.lower() == "none" and value not in choices:
        value = None if type(None) in get_args(kind) else value
    try:
        result = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        if choices and isinstance(value, str):
            check_name(f"{name} value", value, [str(choice) for choice in choices])
        reason = str(error).replace("`", "").replace(" | null", "").replace("Expected", "expected")
        raise InputError(f"The option {name} cannot be {value!r}: {reason}.") from None
    if isinstance(result, float) and not math.isfinite(result):
        raise InputError(f"The option {name} cannot be {value!r}: expected a finite number.")
    return result


class TimedOptions(msgspec.Struct, frozen=True):
    time_limit: Positive | None = None  # seconds for one search


class Deadline:
    """Starts when it is made."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds, self._start, self._cut_short = seconds, time.monotonic(), False

    def passed(self) -> bool:
        """Ask only where work is left to skip. Threads may ask at once."""
        if self._seconds is not None and time.monotonic() - self._start > self._seconds:
            self._cut_short = True
        return self._cut_short

    def report(self, consequence: str) -> None:
        if self._cut_short:
            warn(f"The time limit of {self._seconds:g} s was reached, so {consequence}.")
