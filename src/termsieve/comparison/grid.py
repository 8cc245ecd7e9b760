"""What is compared: methods, sizes, classifiers and presets, checked before any work starts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from msgspec.structs import asdict

from termsieve.classifiers.registry import find_classifier
from termsieve.comparison.adapters import (
    Reduction,
    is_sklearn_selector,
    sklearn_method,
    split_reduction,
)
from termsieve.comparison.splits import Reading
from termsieve.selectors.base import Method
from termsieve.selectors.registry import find_method, method_options
from termsieve.support.errors import InputError, check_name
from termsieve.training.settings import TrainSettings, make_settings

# A number of terms, "auto", a share of the vocabulary such as "5%", or None for a method's own.
Size: TypeAlias = int | str | None
OptionsByName: TypeAlias = Mapping[str, Mapping[str, Any]]

EVERY_TERM = "none"
MAJORITY = "majority"
METHOD = "method."  # marks a method, or its option, where a classifier could be meant
DEFAULT_METHODS = ("sieve", "ig", "chi2", "dfs")
DEFAULT_SIZES = (10, 30, 100, 300, 1000)
DEFAULT_CLASSIFIERS = ("logistic",)
DEFAULT_TUNING: dict[str, dict[str, list[Any]]] = {
    "logistic": {"penalty": [0.1, 0.01, 1.0]},
    "svm": {"C": [1.0, 0.1, 10.0]},
    "nb": {"alpha": [1.0, 0.1, 0.01]},
    "bernoulli-nb": {"alpha": [1.0, 0.1, 0.01]},
    "tree": {"min_samples_leaf": [1, 2, 5]},
    "knn": {"neighbors": [5, 1, 15]},
}


@dataclass(frozen=True)
class ClassifierConfig:
    """A classifier, with the settings that it has behind one method."""

    settings: TrainSettings
    choices: tuple[dict[str, Any], ...] = ()  # options among which inner folds choose

    @property
    def name(self) -> str:
        return self.settings.classifier.name

    def given(self, options: Mapping[str, Any]) -> TrainSettings:
        """Return the settings with these options changed. A method's are named "method.NAME"."""
        if not options:
            return self.settings
        own = self.settings
        for_method, for_classifier = _by_owner(options)
        return replace(
            own,
            method_options=method_options(own.method, asdict(own.method_options) | for_method),
            classifier_options=method_options(
                own.classifier, asdict(own.classifier_options) | for_classifier
            ),
        )


def options_in(settings: TrainSettings) -> dict[str, Any]:
    """Return all options of the method and the classifier, named as `given` takes them."""
    of_method = {METHOD + name: value for name, value in asdict(settings.method_options).items()}
    return of_method | asdict(settings.classifier_options)


def _by_owner(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split options into the method's and the classifier's."""
    return (
        {n.removeprefix(METHOD): value for n, value in options.items() if n.startswith(METHOD)},
        {n: value for n, value in options.items() if not n.startswith(METHOD)},
    )


@dataclass(frozen=True)
class MethodConfig:
    """One method under one preset, with every size and classifier that it is tried with."""

    method: str
    preset: str | None
    sizes: tuple[Size, ...]
    classifiers: tuple[ClassifierConfig, ...]
    reduction: Reduction | None = None

    @property
    def settings(self) -> TrainSettings:
        """The settings, for what does not depend on the classifier."""
        return self.classifiers[0].settings

    @property
    def reading(self) -> Reading:
        """How the texts become words for this method."""
        return Reading(self.settings.preparation, self.settings.finds_identifiers)


def make_grid(
    methods: Any,
    k: Any,
    classifiers: Any,
    presets: Any,
    options: OptionsByName | None,
    classifier_options: OptionsByName | None,
    tune: OptionsByName | bool | None,
    choices: Mapping[str, Any],
) -> list[MethodConfig]:
    """Build the grid from `compare`'s arguments. `choices` go to `make_settings`."""
    names = list(dict.fromkeys(_some("classifier", classifiers, DEFAULT_CLASSIFIERS)))
    fixed = _owned("classifier", classifier_options, [find_classifier(n).name for n in names])
    entries = named_methods(methods)
    tuned = _tuning(tune, list(entries), names)
    options = _owned("method", options, entries)
    sizes = _owned("method", k, entries) if isinstance(k, Mapping) else dict.fromkeys(entries, k)
    presets = dict.fromkeys(_some("preset", presets, [None]))
    configs = []
    for preset, (name, spec) in product(presets, entries.items()):
        method, reduction = resolve_method(spec, choices.get("weighting"))
        for suffix, values in _variants(options.get(name, {})):
            given = {**choices, "method": method, "options": values, "preset": preset}
            classifiers = tuple(
                _classifier_config(given, c, fixed.get(c, {}), tuned[name, c]) for c in names
            )
            own = _sizes(sizes.get(name), classifiers[0].settings, reduction)
            configs.append(MethodConfig(name + suffix, preset, own, classifiers, reduction))
    return configs


def names_of(configs: list[MethodConfig]) -> list[str]:
    """Name each by its method and, where several are compared, its preset."""
    several = len({config.preset for config in configs}) > 1
    return [f"{each.method} [{each.preset}]" if several else each.method for each in configs]


def named_methods(methods: Any) -> dict[str, Any]:
    """Return each method under the name that results give it, with the baseline of every term."""
    if isinstance(methods, Mapping):
        named = {str(name): spec for name, spec in methods.items()}
    else:
        named = {}
        seen = Counter[str]()
        for spec in _some("method", methods, DEFAULT_METHODS):
            name = spec if isinstance(spec, str) else getattr(spec, "__name__", type(spec).__name__)
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = spec
    for baseline in (MAJORITY, EVERY_TERM):
        if named.pop(baseline, baseline) != baseline:
            raise InputError(f"{baseline!r} is the name of a baseline; call yours something else.")
    return named | {EVERY_TERM: EVERY_TERM}


def resolve_method(spec: Any, weighting: str | None = None) -> tuple[Method[Any], Reduction | None]:
    if is_sklearn_selector(spec):
        return sklearn_method(spec), None
    spec, reduction = split_reduction(spec, weighting)
    return find_method(spec), reduction


def _some(what: str, given: Any, default: Iterable[Any]) -> list[Any]:
    found = list(default) if given is None else _listed(given)
    if not found:
        raise InputError(f"The list of {what}s is empty; give at least one, or leave it out.")
    return found


def _listed(given: Any) -> list[Any]:
    if isinstance(given, np.ndarray):
        return list(given.tolist())
    return list(given) if isinstance(given, list | tuple | range) else [given]


def _owned(what: str, settings: Any, owners: Iterable[str]) -> Mapping[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise InputError(f"The settings are {settings!r}; give a dict with a {what} for each key.")
    for owner in settings or {}:
        check_name(f"{what} in this comparison named", owner, list(owners))
    return settings or {}


def _options(given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"The options are {given!r}; give a dict of names and values.")
    return given


def _combinations(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    lists = [_some("value", _listed(values), []) for values in _options(settings).values()]
    return [dict(zip(settings, values, strict=True)) for values in product(*lists)]


def _variants(settings: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each combination of option values, with the suffix that names it."""
    for values in _combinations(settings):
        varied = [name for name in values if len(_listed(settings[name])) > 1]
        yield "".join(f" {name}={values[name]}" for name in varied), values


def _tuning(tune: Any, methods: list[str], classifiers: list[str]) -> dict[Any, dict[str, Any]]:
    """Return the values to choose among, for each method with each classifier."""
    owners = [*classifiers, *methods, *(METHOD + name for name in methods)]
    given = DEFAULT_TUNING if tune is True else _owned("method or classifier", tune or None, owners)

    def of(owner: str, prefix: str = "") -> dict[str, Any]:
        values = _options(given.get(owner, {}))
        return {prefix + _spelled(str(name)): own for name, own in values.items()}

    def of_method(name: str) -> dict[str, Any]:
        is_plain = name not in classifiers and tune is not True
        return of(name if is_plain and name in given else METHOD + name, METHOD)

    return {(m, c): of_method(m) | of(c) for m, c in product(methods, classifiers)}


def _classifier_config(
    given: dict[str, Any], name: str, fixed: Mapping[str, Any], tuned: Mapping[str, Any]
) -> ClassifierConfig:
    if find_classifier(name).weighting == "presence":  # whatever the others are given
        given = given | {"weighting": None}
    plain = ClassifierConfig(make_settings(**given, classifier=name, classifier_options=fixed))
    settled = [*fixed, *(METHOD + option for option in given["options"])]
    left = {n: values for n, values in tuned.items() if n not in map(_spelled, settled)}
    checked = (options_in(plain.given(choice)) for choice in filter(None, _combinations(left)))
    return replace(plain, choices=tuple({n: options[n] for n in left} for options in checked))


def _spelled(option: str) -> str:
    return option.replace("-", "_")


def _sizes(given: Any, settings: TrainSettings, reduction: Reduction | None) -> tuple[Size, ...]:
    sets_own = settings.k is None and reduction is None
    sizes = [
        parse_size(size) for size in _some("size", given, ["auto"] if sets_own else DEFAULT_SIZES)
    ]
    if settings.method.name == EVERY_TERM and reduction is None:
        return (None,)
    if reduction is not None and "auto" in sizes:
        raise InputError(f"{reduction.name} cannot choose its own size; give numbers for k.")
    return tuple(dict.fromkeys(None if size == "auto" and sets_own else size for size in sizes))


def parse_size(size: Any) -> Size:
    """Check one size: a number, a share or "auto"."""
    text = str(size).strip().lower()
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if text == "auto" or (re.fullmatch(r"\d*\.?\d+%", text) and 0 < float(text[:-1]) <= 100):
        return text
    raise InputError(f"k is {size!r}; give whole numbers from 1, shares such as 5%, or auto.")


def _class_weight(settings: TrainSettings) -> str | None:
    """Return the class weights that this classifier really gets."""
    if settings.class_weight == "auto" and not settings.classifier.favours_small_classes:
        return None
    return None if settings.class_weight is None else str(settings.class_weight)


def _tuned_among(choices: Iterable[dict[str, Any]]) -> dict[str, Any]:
    distinct = list({repr(choice): choice for choice in choices if choice}.values())
    return {"tuned_among": distinct} if distinct else {}


def describe(configs: list[MethodConfig]) -> dict[str, Any]:
    """Return the settings of the grid, defaults included, as plain data."""
    methods = {
        name: config.settings.described()["methods"][config.settings.method.name]
        | {"k": list(config.sizes)}
        | _tuned_among(_by_owner(choice)[0] for choice in config.classifiers[0].choices)
        for name, config in zip(names_of(configs), configs, strict=True)
    }
    classifiers = {
        each.name: each.settings.described()["classifiers"][each.name]
        | {"class_weight": _class_weight(each.settings)}
        | _tuned_among(_by_owner(choice)[1] for choice in each.choices)
        for each in configs[0].classifiers
    }
    presets = list(dict.fromkeys(config.preset for config in configs if config.preset))
    shared = configs[0].settings.described()
    return {"presets": presets} | shared | {"methods": methods, "classifiers": classifiers}
