"""Choosing by value: the classes of `--classes`, and the rows of `--where`."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow.compute as pc

from termsieve.counts.spellings import align_labels
from termsieve.reading.options import ClassChoice
from termsieve.reading.table import listed
from termsieve.support.arrays import Array, ArrowArray, is_missing
from termsieve.support.arrow import as_text, numbers, strings, to_numpy
from termsieve.support.cells import cast_numbers, matching
from termsieve.support.errors import InputError
from termsieve.support.names import label_key

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d+)?"
_CODE = r"0\d+|\d{16,}"
_RANGE = re.compile(rf"({_NUMBER})? ?(?:\.\.|(?<=\d) ?[-–]) ?({_NUMBER})?")
_SPAN = re.compile(r"(\d{4}[-q\d]*)?\.\.(\d{4}[-q\d]*)?")  # of periods, or of ISO dates
_REST = "*"


def among(values: ArrowArray, wanted: Iterable[str]) -> Array:
    """Return a mask of the values that are one of `wanted`, however spelled, or in such a range."""
    items = set(map(label_key, wanted))
    trimmed = pc.utf8_trim_whitespace(values)
    is_number = matching(trimmed, f"(?i)^{_NUMBER}$") & ~matching(trimmed, f"^({_CODE})$")
    found = cast_numbers(pc.ascii_ltrim(pc.replace_substring(trimmed, ",", "."), "+"), is_number)
    others = np.flatnonzero(~is_number)
    keys = list(map(label_key, values.take(numbers(others)).to_pylist()))
    mask = np.zeros(len(values), bool)
    mask[others] = [key in items for key in keys]
    for item in items:
        if (number := as_number(item)) is not None:
            mask |= found == number
        elif ends := _RANGE.fullmatch(item):
            least = (ends[1] or "-inf").replace(",", ".")
            most = (ends[2] or "inf").replace(",", ".")
            mask |= (float(least) <= found) & (found <= float(most))
        if ends := _SPAN.fullmatch(item):
            first, last = ends.groups("")
            inside = [key[4:5] == "-" and first <= key and key[: len(last)] <= last for key in keys]
            mask[others] |= np.array(inside, bool)
    return mask


def as_number(key: str) -> float | None:
    """Return the number that a label spells, unless it is a code such as `007`."""
    is_code = re.fullmatch(_CODE, key)
    return float(key.replace(",", ".")) if re.fullmatch(_NUMBER, key) and not is_code else None


def merges(choice: ClassChoice) -> bool:
    """Return whether a choice of classes may make new ones of the labels."""
    if isinstance(choice, Mapping | str):
        return isinstance(choice, Mapping) or "=" in choice
    return isinstance(choice, Sequence) and any("=" in str(item) for item in choice)


def chosen_classes(
    choice: ClassChoice, sizes: Counter[str], known: Collection[str] = ()
) -> dict[str, str]:
    """Return the class of each label that is kept. A model's `known` classes may have no rows."""
    labels = sorted(sizes, key=lambda name: (-sizes[name], label_key(name), name))
    if isinstance(choice, int) and choice < 1:
        raise InputError(f"--classes is {choice}; give a number of 1 or more, or class names.")
    if isinstance(choice, int) or not choice:
        return {label: label for label in (labels[:choice] if isinstance(choice, int) else labels)}
    groups = _groups(choice, labels)
    found = dict[str, str]()
    for typed, items in sorted(groups.items(), key=lambda group: _REST in group[1]):
        (name,) = align_labels([typed], known if items else labels)
        own = [name] if name in sizes and not (items or name in found) else []
        for item in items:
            rest = (label for label in labels if label not in found)
            some = list(rest) if item == _REST else _labels_meant(item, labels, sizes)
            if not some and name not in known and not _RANGE.fullmatch(item):
                raise _no_class(item, labels)
            own += some
        # Data that a model is tested on may have its classes already.
        own = own or [label for label in align_labels([name], labels) if label in sizes]
        if not own and name not in known:
            raise _no_class(items[0] if items else name, labels)
        for label in own:
            if found.setdefault(label, name) != name:
                fault = f"--classes puts {label!r} in both {found[label]!r} and {name!r}"
                raise InputError(f"{fault}; give each value to one class.")
    return found


def _labels_meant(item: str, labels: list[str], sizes: Counter[str]) -> list[str]:
    return [item] if item in sizes else list(compress(labels, among(strings(labels), [item])))


def _no_class(name: str, labels: list[str]) -> InputError:
    choices = listed(difflib.get_close_matches(name, labels[:2000]) or labels)
    return InputError(f"There is no class {name!r}; give --classes some of {choices}.")


def _groups(choice: Any, labels: list[str]) -> dict[str, list[str]]:
    """Return each class with the values that make it, or none if it is a label itself."""
    if isinstance(choice, Mapping):
        return {str(name): _strings(values) for name, values in choice.items()}
    keys = set(map(label_key, labels))
    groups = defaultdict[str, list[str]](list)

    def parts(text: str, marks: str) -> list[str]:
        pieces = [text] if label_key(text) in keys else re.split(marks, text)
        return [piece.strip() for piece in pieces if piece.strip()]

    for written in _strings(choice):
        current = None  # the class that further values join, as in low=1,2
        for item in parts(written, "[,;]" if "=" in written else ","):
            name, equals, values = map(str.strip, item.partition("="))
            if equals and label_key(item) not in keys:
                if not (name and values):
                    raise InputError(f"--classes has {item!r}; write NAME=VALUES, as in low=1-2.")
                groups[name] += (joined := parts(values, r"\||\+(?=.)"))
                current = None if joined[1:] else name
            else:
                groups[current or item] += [item] if current else []
    return groups


def _strings(values: Any) -> list[str]:
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return [str(value) for value in ([values] if is_one else values)]


def merge_classes(labels: Iterable[Any], classes: ClassChoice) -> list[Any]:
    """Merge labels into classes, as `--classes` does.

    Parameters
    ----------
    labels : iterable
        A label, or a list of labels, for each row.
    classes : str, sequence of str, mapping or int
        The classes to keep or to make, or how many of the largest to keep.

    Returns
    -------
    list
        Each row's class as a string, or its list of classes. None if the row is left out.

    Examples
    --------
    >>> from termsieve import merge_classes
    >>> merge_classes([1, 3, 5], "unhappy=1-2,happy=4-5")
    ['unhappy', None, 'happy']
    >>> merge_classes(["sad", "glad"], {"bad": ["sad"], "other": "*"})
    ['bad', 'other']
    """
    to_list = getattr(labels, "to_pylist", None) or getattr(labels, "to_list", None)
    cells = list(to_list() if to_list else labels)
    rows = [[] if is_missing(cell) else _strings(cell) for cell in cells]
    sizes = Counter(label for row in rows for label in row if label.strip())
    chosen = chosen_classes(classes, sizes)
    merged = list[Any]()
    for cell, row in zip(cells, rows, strict=True):
        names = sorted({chosen[label] for label in row if label in chosen})
        if isinstance(cell, Iterable) and not isinstance(cell, str):
            merged.append(names if names or not row else None)
        else:
            merged.append(names[0] if names else None)
    return merged


@dataclass(frozen=True)
class Condition:
    """The values of one column whose rows are kept, and those whose rows are left out."""

    column: str
    wanted: list[str]
    unwanted: list[str]

    def holds(self, cells: ArrowArray) -> Array:
        """Return a mask of the rows that are kept."""
        encoded = as_text(cells, ",").dictionary_encode()
        kept = np.ones(len(encoded.dictionary), bool)
        if self.wanted:
            kept &= among(encoded.dictionary, self.wanted)
        if self.unwanted:
            kept &= ~among(encoded.dictionary, self.unwanted)
        return np.asarray(kept[to_numpy(encoded.indices)])


def conditions(where: Sequence[str]) -> list[Condition]:
    """Read `COLUMN=VALUE` and `COLUMN!=VALUE`. The values given for one column add up."""
    found: dict[str, Condition] = {}
    for written in where:
        if not (match := re.fullmatch(r"(?s)([^=]*[^=!<>\s])\s*(!?)==?(.*)", written)):
            raise InputError(
                f"--where is {written!r}; write COLUMN=VALUE or COLUMN!=VALUE. A value may be a "
                "range, as in rating=1-2, or rating=4.. for 4 and above."
            )
        column = match[1].strip()
        value = match[3]
        condition = found.setdefault(column.casefold(), Condition(column, [], []))
        values = [value, *filter(str.strip, re.split(r"\||,(?! )", value))]
        (condition.unwanted if match[2] else condition.wanted).extend(values)
    return list(found.values())
