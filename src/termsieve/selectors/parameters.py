"""A formula's keyword arguments, as options of its method."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from termsieve.selectors.base import FilterOptions
from termsieve.support.errors import InputError

Field = tuple[str, Any, Any]  # name, type and default

# A default of 1 must not rule out 0.5, so both kinds of number take both.
_KINDS = {
    bool: bool,
    str: str,
    int: int | float,
    float: int | float,
    type(None): int | float | None,
}
# The registry looks for these among the options of any method.
_RESERVED = (*FilterOptions.__struct_fields__, "each", "per_document", "tunes_size")


def formula_fields(formula: Callable[..., Any]) -> tuple[Field, ...]:
    """Return the keyword arguments that can be set: those with a plain default."""
    return tuple(
        (name, _KINDS[type(default)], default)
        for name, default in _defaults(formula).items()
        if name not in _RESERVED and type(default) in _KINDS
    )


def formula_arguments(formula: Callable[..., Any], options: FilterOptions) -> dict[str, Any]:
    """Return the values that the options give to the formula's keyword arguments."""
    for name in _defaults(formula).keys() & FilterOptions.__struct_fields__:
        if getattr(options, name) != getattr(type(options)(), name):
            raise InputError(
                f"{name} is an option of every filter and an argument of your formula; "
                "rename the argument."
            )
    return {name: getattr(options, name) for name, _, _ in formula_fields(formula)}


def with_fields(base: Any, fields: tuple[Field, ...]) -> Any:
    """Return a class of options with further fields, whose instances can be pickled."""
    # 1, 1.0 and True are equal as keys, but not as defaults.
    return _with_fields(base, fields, repr(fields)) if fields else base


@cache
def _with_fields(base: Any, fields: tuple[Field, ...], spelling: str) -> Any:
    def reduce(options: msgspec.Struct) -> tuple[Any, ...]:
        return _unpickled, (base, fields, msgspec.structs.asdict(options))

    methods = {"__reduce__": reduce}
    return msgspec.defstruct(base.__name__, fields, bases=(base,), frozen=True, namespace=methods)


def _unpickled(base: Any, fields: tuple[Field, ...], values: dict[str, Any]) -> Any:
    return with_fields(base, fields)(**values)


def _defaults(formula: Callable[..., Any]) -> dict[str, Any]:
    further = list(inspect.signature(formula).parameters.values())[1:]
    return {
        each.name: each.default
        for each in further
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
