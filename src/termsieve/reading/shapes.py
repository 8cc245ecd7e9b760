"""The shapes of label cells (values, lists, 0/1 columns, scores), read as weights of labels."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow.compute as pc

from termsieve.reading.names import LABEL_NAMES, as_share, is_number, name_rank
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import listed
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import as_text, numbers, scalar, to_numpy
from termsieve.support.errors import InputError
from termsieve.support.names import label_key

# The labels of one row, as typed. A blank cell has the label "". None is an unlabelled row.
Weights: TypeAlias = dict[str, float] | None
# The labels of a multi-label row, a place for each class, or the votes of several people.
ListKind: TypeAlias = Literal["labels", "positions", "votes"] | None

LEVEL_SEPARATOR = "/"  # between the parts of one class

_SPELLED = re.compile(r"""\s*(?:\[.*\]|\{.*\}|c?\(['"].*\))\s*""", re.DOTALL)
_INNER = re.compile(r"\[.*,.*\]")  # a list within a list, such as a span of a text
_QUOTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,][^,]*)""")
_PLACEHOLDER = re.compile(r"[(<]?null[>)]?|\\n|#?n/a|<na>|nan|unlabell?ed|unsup|#[a-z/0]+[!?]")
# Each with how sure we must be that the parts are labels: the last four occur in names too.
_SEPARATORS = dict.fromkeys("|;,#>\n", 0.5) | dict.fromkeys("+/& ", 0.95)
_LONG_FRACTION = re.compile(r"0[.,]\d{5,}|\d(?:\.\d+)?[eE]-\d+")


def spelled_value(cell: Any) -> Any:
    """Return the list or object that a cell spells, as JSON, Python, R or SQL do; or the cell."""
    if isinstance(cell, str) and re.fullmatch(r"[01]([ ,]+[01]){2,}", cell):
        return re.findall(r"\d", cell)
    if not isinstance(cell, str) or not _SPELLED.fullmatch(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    cell = cell.strip().removeprefix("c")
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if "{" in cell[:2] and ":" in cell:
            return ast.literal_eval(cell)
    inside = cell[1:-1]
    if re.fullmatch(r"[-+\d\s.e]+", inside):  # NumPy prints no commas
        return inside.split()
    return cell if "]" in inside else ["".join(item) for item in _QUOTED_ITEM.findall(inside)]


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value in a list."""
    return value if isinstance(value, list) else [value]


def chosen_in(value: Any) -> list[Any]:
    """Return the classes in a result of Label Studio: choices, a rating, or paths in a taxonomy."""
    kinds = list(value) if isinstance(value, dict) else []
    if kinds == ["taxonomy"]:
        return [LEVEL_SEPARATOR.join(map(str, as_list(x))) for x in as_list(value["taxonomy"])]
    return as_list(value[kinds[0]]) if kinds in (["choices"], ["rating"]) else []


def list_kind(lists: Sequence[list[Any]], nested: bool) -> ListKind:
    """Return what a column's lists are. `nested` ones were gathered from lists of objects."""
    shares = (as_share(item) is not None for value in lists for item in value)
    nested |= any(chosen_in(spelled_value(value[0])) for value in lists if value)
    if len(set(map(len, lists))) == 1 and len(lists[0]) > 1 and all(shares):
        return "positions"
    if nested and any(len(set(map(str, value))) < len(value) for value in lists):
        return "votes"
    return "labels" if lists and not nested else None


@dataclass(frozen=True)
class LabelColumns:
    """Where a table has its labels, and in which shape."""

    names: Mapping[int, str]  # of the columns
    request: ReadOptions
    title: str  # what messages and models call the columns
    lists: ListKind = None
    class_names: Sequence[str] = ()  # for labels that are stored as numbers
    verdict: int | None = None  # a column that says whether each label was accepted
    blank_is_answer: bool = True  # "no class applies", as opposed to "not labelled yet"
    meaning: str = "classes"  # of several columns; see several.py

    @property
    def columns(self) -> list[int]:
        return [*self.names, *([] if self.verdict is None else [self.verdict])]

    def read(self, columns: Mapping[int, ArrowArray]) -> tuple[list[Weights], Array]:
        """Return the labels of each distinct row, and every row's place among those."""
        cells = [columns[index] for index in self.columns]
        keys = [as_text(column, "\x1f") for column in cells]
        key = pc.binary_join_element_wise(*keys, scalar("\x1e")) if keys[1:] else keys[0]
        if len(cells) == 1 and cells[0].null_count:  # unlike an empty cell, a null is no answer
            key = pc.if_else(cells[0].is_valid(), key, scalar("\x1e"))
        encoded = key.dictionary_encode()
        places = to_numpy(encoded.indices)
        examples = np.zeros(len(encoded.dictionary), np.int64)
        examples[places] = np.arange(len(places))
        rows = zip(*(column.take(numbers(examples)).to_pylist() for column in cells), strict=True)
        return list(map(self._row, rows)), places

    def _row(self, cells: Sequence[Any]) -> Weights:
        if self.verdict is not None and cells[-1] != "accept":
            return None
        if len(self.names) > 1:
            blank = all(cell is None for cell in cells)
            return None if blank else self._together(cells)
        value = cells[0] if self.request.exact_labels else spelled_value(cells[0])
        is_class = value is not cells[0] and cells[0] in self.request.known_labels
        found = None if value is None else self._value(cells[0] if is_class else value)
        # A tool's empty list is a blank cell: it does not show that rows have several labels.
        return {"": 1.0} if found == {} and value == [] and self.lists != "labels" else found

    def _together(self, cells: Sequence[Any]) -> Weights:
        """Return the labels that several columns give one row."""
        if self.meaning == "classes":
            return self._scores(zip(self.names.values(), cells, strict=False))
        typed = ["" if cell is None else str(cell).strip() for cell in cells]
        given = [cell for cell in typed if cell and not _PLACEHOLDER.fullmatch(label_key(cell))]
        if self.meaning == "tags":
            return dict.fromkeys(given or typed[:1], 1.0)
        if self.meaning == "parts":
            return {LEVEL_SEPARATOR.join(given): 1.0}
        votes = Counter(given)
        if self.meaning == "counts":
            if odd := [cell for cell in given if not re.fullmatch(r"\d+([.,]0+)?", cell)]:
                fault = f"{self.title!r} holds {listed(odd[:1])}, which is no number of votes"
                raise InputError(f"{fault}; correct it, or give --labels-as.")
            counts = (int(re.split("[.,]", cell)[0]) if cell in given else 0 for cell in typed)
            votes = +Counter(dict(zip(self.names.values(), counts, strict=True)))
        return {label: count / votes.total() for label, count in votes.items()} or None

    def _value(self, value: Any) -> Weights:
        if isinstance(value, dict):
            named = [item for key, item in value.items() if name_rank(str(key), LABEL_NAMES) == 0]
            inner = named or [item for item in value.values() if isinstance(item, list)]
            return self._value(inner[0]) if len(inner) == 1 else self._scores(value.items())
        if not isinstance(value, list):
            separator = self.request.label_separator
            if not (separator and str(value).strip()):
                return {self._named(str(value)): 1.0}
            value = str(value).split(separator)
        value = (len(value) == 1 and chosen_in(spelled_value(value[0]))) or value
        if self.lists == "positions":
            return self._scores((self._named(str(i)), item) for i, item in enumerate(value))
        if any(isinstance(item, list | dict) or _INNER.fullmatch(str(item)) for item in value):
            fault = f"Column {self.title!r} holds {listed([str(value)])}, not a list of classes"
            raise InputError(f"{fault}; name the column of classes with --label.")
        items = [self._named(str(x).strip()) for x in value if x is not None and str(x).strip()]
        return {x: items.count(x) / len(items) if self.lists == "votes" else 1.0 for x in items}

    def _named(self, label: str) -> str:
        if self.class_names and re.fullmatch(r"-?\d+", label):
            return self.class_names[int(label)] if 0 <= int(label) < len(self.class_names) else ""
        # Rounding keeps the distinct values of a column of probabilities few.
        rounded = not self.request.exact_labels and _LONG_FRACTION.fullmatch(label)
        return f"{as_share(label):.4f}" if rounded and as_share(label) is not None else label

    def _scores(self, pairs: Iterable[tuple[Any, Any]]) -> Weights:
        cells = {str(name): cell for name, cell in pairs}
        if "-1" in map(str, cells.values()):  # how published test sets hide their labels
            return None
        if odd := [name for name, cell in cells.items() if as_share(cell) is None]:
            raise InputError(
                f"{listed(odd[:1])} holds {listed([str(cells[odd[0]])])}, but a class needs 0, 1 "
                "or a probability; give --label only such columns, or give --labels-as."
            )
        return {name: share for name, cell in cells.items() if (share := as_share(cell))}


def placeholders_in(labels: list[str], counts: Counter[str], tested: Counter[str]) -> set[str]:
    """Return the labels that stand for a missing one."""
    found = {label for label in labels if _PLACEHOLDER.fullmatch(label_key(label))}
    if {"en", "eng"}.intersection(labels):  # the code of Min Nan, among languages
        found.discard("nan")
    others = [label for label in labels if label not in (*found, "NA", "-1", "?")]
    if others[1:] and all(label == label.lower() for label in others):  # not beside EU or Asia
        found |= {"NA", "?"}
    if others[1:] and not any(map(is_number, others)):
        found |= {"-1", "?"}
    # A published test set hides its labels behind one value that no training row has.
    if len(tested) == 1 < len(labels) and counts[label := min(tested)] == tested[label]:
        found |= {label} if label_key(label) in ("-1", "?", "-", "0", "none", "unknown") else set()
    return found.intersection(labels)


def parts_of(label: str, separator: str) -> list[str]:
    """Return the labels that a separator joins."""
    label = label.replace("<", "") if separator == ">" else label  # as in <a><b>
    return [part.strip() for part in label.split(separator) if part.strip()]


def separator_in(labels: list[str], counts: Counter[str], known: Iterable[str]) -> str | None:
    """Return the mark at which labels break into other labels, if there is one.

    Unlike the levels of `billing/refund`, such parts also stand alone, or in another order.
    """
    decimals = r"\d+(,5)?", r"-?\d+[.,]\d+"  # with a decimal comma, such as half stars
    if any(all(re.fullmatch(pattern, label) for label in labels) for pattern in decimals):
        return None
    for mark in filter("".join(labels).__contains__, _SEPARATORS):
        rows = [([label_key(x) for x in parts_of(label, mark)], counts[label]) for label in labels]
        joined = [(parts, count) for parts, count in rows if len(parts) > 1]
        alone = {parts[0] for parts, _ in rows if len(parts) == 1}.union(map(label_key, known))
        may_lead = alone.union(parts[0] for parts, _ in joined)
        may_follow = alone.union(*(parts[1:] for parts, _ in joined))
        firsts = sum(count for parts, count in joined if parts[0] in may_follow)
        lasts = sum(count for parts, count in joined if parts[-1] in may_lead)
        if min(firsts, lasts) >= _SEPARATORS[mark] * sum(count for _, count in joined) > 0:
            return mark
    return None


def separator_beside_blanks(
    labels: list[str], counts: Counter[str], known: Iterable[str]
) -> tuple[str, str, bool] | None:
    """Return a mark that may join labels, a label that has it, and whether that reading is clear.

    Cells such as `a|b` and `a` may be two labels or two levels of one class. If other cells are
    empty, that decides whether those rows are learned from. A level is always at the same depth.
    """
    if all(map(is_number, labels)):
        return None
    for mark in "|;,":
        parts = {label: [label_key(x) for x in parts_of(label, mark)] for label in labels}
        joined = [label for label in labels if parts[label][1:]]
        alone = {each[0] for each in parts.values() if len(each) == 1}.union(map(label_key, known))
        related = [label for label in joined if alone.intersection(parts[label])]
        if related and 2 * sum(counts[x] for x in related) >= sum(counts[x] for x in joined):
            depths = {pair for each in parts.values() for pair in enumerate(each)}
            moves = len(depths) > len({part for _, part in depths})
            return mark, related[0], mark == "|" and moves
    return None
