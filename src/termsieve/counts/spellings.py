"""Spellings of one label, such as `Spam` and `spam `, and their matching between data sets."""

from collections.abc import Iterable
from typing import Any

from termsieve.support.errors import warn
from termsieve.support.names import label_key


def align_labels(labels: Iterable[Any], known: Iterable[Any]) -> list[Any]:
    """Return each label as `known` spells it. A label that is not known stays as it is."""
    labels = list(labels)
    exact: dict[Any, Any] = {label: label for label in known}
    exact = {str(label): label for label in exact} | exact
    if all(label in exact for label in labels):
        return [exact[label] for label in labels]
    loose = {label_key(str(label)): label for label in reversed(exact.values())}
    return [
        exact.get(label, exact.get(str(label), loose.get(label_key(str(label)), label)))
        for label in labels
    ]


def two_spellings(labels: Iterable[Any]) -> tuple[Any, Any] | None:
    """Return two of these distinct labels that differ only in their spelling, if there are any."""
    first: dict[str, Any] = {}
    for label in labels:
        if (other := first.setdefault(label_key(str(label)), label)) != label:
            return other, label
    return None


def warn_of_spellings(classes: Iterable[Any]) -> None:
    """Warn if two classes would be merged when read from a file."""
    if pair := two_spellings(classes):
        warn(
            f"The labels {pair[0]!r} and {pair[1]!r} differ only in their spelling, and are kept "
            "as two classes; if they are one, spell them alike."
        )
