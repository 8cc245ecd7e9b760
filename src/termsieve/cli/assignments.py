"""The one parser of `--set` and `--tune`: whose option is [OWNER.]NAME=VALUE?"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from termsieve.classifiers.registry import find_classifier
from termsieve.selectors.registry import find_method
from termsieve.support.errors import InputError, check_name
from termsieve.training import defaults

_KINDS = {"method": "options", "classifier": "classifier_options"}


class _Assignment(NamedTuple):
    kind: str  # the argument that takes it: options or classifier_options
    owner: str
    name: str
    value: str

    @property
    def values(self) -> list[str]:
        return [value.strip() for value in self.value.split(",")]


def assign_to_one(given: Mapping[str, Any], settings: Sequence[str]) -> dict[str, Any]:
    """Return the options and classifier_options of one method and one classifier.

    A name that both have is the method's, unless it has an owner.
    """
    method = find_method(given.get("method", defaults.METHOD))
    classifier = find_classifier(given.get("classifier", defaults.CLASSIFIER))
    owners = {
        "options": {method.name: method.options},
        "classifier_options": {classifier.name: classifier.options},
    }
    found = {kind: dict(given.get(kind, {})) for kind in owners}
    for text in settings:
        first = _assigned("--set", text, owners)[0]
        found[first.kind][first.name] = first.value
    return found


def assign_settings(
    given: Mapping[str, Any], settings: Sequence[str], tunings: Sequence[str]
) -> dict[str, Any]:
    """`compare`'s options, classifier_options and tune, for the methods and classifiers given.

    Each text is [OWNER.]NAME=VALUE[,VALUE...]. With no owner it is for all that have the option.
    """
    from termsieve.comparison.grid import (
        DEFAULT_CLASSIFIERS,
        DEFAULT_TUNING,
        METHOD,
        named_methods,
        resolve_method,
    )

    methods = named_methods(given.get("methods"))
    classifiers = {
        name: find_classifier(name).options
        for name in given.get("classifiers") or DEFAULT_CLASSIFIERS
    }
    owners = {
        "options": {name: resolve_method(spec)[0].options for name, spec in methods.items()},
        "classifier_options": classifiers,
    }
    found: dict[str, Any] = {}
    for text in settings:
        for each in _of_one_kind("--set", text, owners):
            if each.kind == "classifier_options" and len(each.values) > 1:
                raise InputError(
                    f"{each.owner} takes one {each.name}; to choose among several, use --tune."
                )
            value = each.values if len(each.values) > 1 else each.value
            found.setdefault(each.kind, {}).setdefault(each.owner, {})[each.name] = value
    for text in tunings:
        tune = found.setdefault("tune", {})
        if text == "auto":
            for name in classifiers:
                tune[name] = DEFAULT_TUNING.get(name, {}) | tune.get(name, {})
            continue
        for each in _of_one_kind("--tune", text, owners):
            owner = METHOD + each.owner if each.kind == "options" else each.owner
            tune.setdefault(owner, {})[each.name] = each.values
    return found


def _of_one_kind(
    flag: str, text: str, owners: Mapping[str, Mapping[str, Any]]
) -> list[_Assignment]:
    assignments = _assigned(flag, text, owners)
    if len({each.kind for each in assignments}) > 1:
        name = assignments[0].name
        raise InputError(
            f"Both a method and a classifier have {name}; write method.{name} or classifier.{name}."
        )
    return assignments


def _assigned(flag: str, text: str, owners: Mapping[str, Mapping[str, Any]]) -> list[_Assignment]:
    """Return an assignment for each owner that the text is meant for, methods first."""
    address, equals, value = text.partition("=")
    if not equals:
        raise InputError(
            f"{flag} takes NAME=VALUE or OWNER.NAME=VALUE, as in svm.C=10, and {text!r} has no "
            "equals sign."
        )
    wanted, _, name = address.strip().rpartition(".")
    known = [owner for each in owners.values() for owner in each]
    if wanted and wanted not in _KINDS:
        check_name("method or classifier in this run named", wanted, known)
    fields = [
        (kind, owner, field)
        for kind, each in owners.items()
        for owner, options in each.items()
        if wanted in ("", owner) or _KINDS.get(wanted) == kind
        for field in options.__struct_fields__
    ]
    if not fields:
        raise InputError(f"{wanted or known[0]} takes no options; leave out {text!r}.")
    name = check_name("option", name.replace("-", "_"), dict.fromkeys(f for _, _, f in fields))
    return [_Assignment(*field, value.strip()) for field in fields if field[2] == name]
