"""The one list of selection methods, which feeds the command line, the estimators and the docs."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, cast, get_args

import numpy as np

from termsieve.counts.table import CountTable
from termsieve.scores.catalogue import FILTERS
from termsieve.scores.counts import Formula
from termsieve.scores.filter import Filter, user_filter
from termsieve.selectors.base import (
    Combine,
    Count,
    Method,
    NoOptions,
    Selection,
    Task,
    method_options,
)
from termsieve.selectors.coverage import coverage_methods
from termsieve.selectors.ensembles import ENSEMBLES, HYBRID, ensemble_method
from termsieve.selectors.filters import FilterMethod, MrfOptions, filter_method
from termsieve.selectors.genetic.methods import genetic_methods
from termsieve.selectors.itemsets.method import ITEMSETS
from termsieve.selectors.laplacian import LAPLACIAN
from termsieve.selectors.pursuit.method import OMP
from termsieve.selectors.redundancy import MRDC, MRMR
from termsieve.selectors.sieve.method import SIEVE
from termsieve.support.errors import InputError, check_name

__all__ = ["METHODS", "find_method", "is_nested", "method_options", "sets_size", "table_selector"]

REDUCTIONS = ("lsa", "pca")  # baselines of `compare`, which select nothing


def find_method(spec: str | Formula | Method[Any]) -> Method[Any]:
    """The method that a user means.

    That is a name; a function of the counts; `file.py:function` or `module:function`; several
    filters, as in `union:ig+chi2`; or a filter and a way over classes, as in `round-robin:bns`.
    An address runs the code that it names, so never pass one that was read from a model file.
    """
    if isinstance(spec, Method):
        return spec
    if callable(spec):
        return filter_method(_find_filter(spec))
    if isinstance(spec, str) and spec.rpartition("+")[2] in REDUCTIONS:
        raise InputError(
            f"{spec} mixes terms into components, which a model of terms cannot hold, so it "
            f"works only in compare: termsieve compare DATA --methods {spec}."
        )
    if not isinstance(spec, str) or ":" not in spec:
        if isinstance(spec, str) and ("+" in spec or spec in ENSEMBLES):
            raise InputError(f"{spec!r} is half a combination; write one such as union:ig+chi2.")
        return METHODS[check_name("method", spec, METHODS)]
    how, _, rest = spec.partition(":")
    if how in get_args(Combine):
        return filter_method(_find_filter(rest), cast(Combine, how))
    names = rest.split("+")
    if how in ENSEMBLES or (set(names) <= FILTERS.keys() and not _is_address(how)):
        check_name("way to combine", how, [*ENSEMBLES, *get_args(Combine)])
        return ensemble_method(how, [_find_filter(name) for name in names])
    return filter_method(_find_filter(spec))


def _find_filter(spec: str | Formula) -> Filter:
    if callable(spec):
        return user_filter(spec, getattr(spec, "__name__", type(spec).__name__))
    if isinstance(spec, str) and ":" in spec:
        return user_filter(load_formula(spec), spec)
    return FILTERS[check_name("filter of the count table", spec, FILTERS)]


def _keep_all(task: Task, k: int | None, options: NoOptions) -> Selection:
    return Selection(np.arange(task.matrix.shape[1]), np.zeros(task.matrix.shape[1]))


class PrunedOptions(MrfOptions, frozen=True):
    per_document: Count | None = 2


_NONE = Method(
    "none",
    "Keep every term, whatever k is",
    "",
    _keep_all,
    NoOptions,
    False,
    sets_own_size=True,
    holds_rows_out=False,
)
_MRF_PRUNED = replace(
    filter_method(FILTERS["mrf"]),
    name="mrf-pruned",
    summary="The whole MRF method: prune each document, then score",
    source=FILTERS["mrf"].source.replace("5–8", "1–8"),
    options=PrunedOptions,
    definition="mrf, after each document keeps its terms of highest tf · tdf / tcf",
    unconfirmed="how many terms a document keeps, which the paper does not say",
)

_ALL: tuple[Method[Any], ...] = (
    SIEVE,
    _NONE,
    *map(filter_method, FILTERS.values()),
    _MRF_PRUNED,
    LAPLACIAN,
    MRMR,
    MRDC,
    HYBRID,
    *coverage_methods(_find_filter),
    ITEMSETS,
    *genetic_methods(find_method),
    OMP,
)
METHODS: dict[str, Method[Any]] = {method.name: method for method in _ALL}


def is_nested(method: Method[Any], options: Any) -> bool:
    """`method.nested` under these options: IGFSS shares out its places anew for each k."""
    return method.nested and getattr(options, "combine", None) != "igfss"


def sets_size(method: Method[Any], options: Any) -> bool:
    """Whether the method's own rule or these options give a size, so that k may be None."""
    limits = (getattr(options, name, None) for name in ("percent", "threshold", "each"))
    tuned = bool(getattr(options, "tunes_size", False))
    return method.sets_own_size or tuned or any(limit is not None for limit in limits)


def table_selector(
    method: Method[Any], options: Any
) -> Callable[[CountTable, int | None], Selection] | None:
    """The method as a function of a table and k, or None if it needs the documents themselves."""
    from_table = method.from_table if isinstance(method, FilterMethod) else None
    if from_table is None or getattr(options, "per_document", None):
        return None

    def select(table: CountTable, k: int | None) -> Selection:
        if len(table.filled_classes) < 2:
            raise InputError("The table holds fewer than two classes; scoring needs at least two.")
        return from_table(table, k, options)

    return select


def _is_address(place: str) -> bool:
    return "." in place or (place.isidentifier() and find_spec(place) is not None)


def load_formula(address: str) -> Formula:
    """Run the file or import the module, and return its function."""
    place, _, name = address.rpartition(":")
    names = _run_file(place) if place.endswith(".py") else _import_module(place)
    functions = {key: value for key, value in names.items() if callable(value)}
    if not functions:
        raise InputError(f"{place} defines no function; add one named {name}.")
    formula: Formula = functions[check_name(f"function in {place} named", name, functions)]
    return formula


def _run_file(place: str) -> dict[str, object]:
    path = Path(place).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {place}; give the path of the one with your formula.")
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    try:
        SourceFileLoader(path.stem, str(path)).exec_module(module)
        return vars(module)
    except (SyntaxError, ImportError) as error:
        raise InputError(f"{place} cannot be run: {error}.") from error


def _import_module(place: str) -> dict[str, object]:
    cure = "write file.py:function, module:function, or a combination such as union:ig+chi2"
    if not all(part.isidentifier() for part in place.split(".")):
        raise InputError(f"{place!r} is no Python file or module; {cure}.")
    try:
        return vars(importlib.import_module(place))
    except ImportError as error:
        raise InputError(f"{place!r} cannot be imported ({error}); {cure}.") from error
