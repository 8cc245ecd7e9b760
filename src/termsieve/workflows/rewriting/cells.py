"""The cells that give a row new labels, written as the table's other rows have theirs."""

import json
from collections import Counter
from typing import Any, NamedTuple, TypeAlias

from termsieve.reading.columns import Roles
from termsieve.reading.names import as_share
from termsieve.reading.shapes import LEVEL_SEPARATOR, LabelColumns, spelled_value
from termsieve.reading.table import Log
from termsieve.support.names import label_key

Labels: TypeAlias = list[str] | None  # None is an unlabelled row
Cell: TypeAlias = str | list[str] | None  # as the reader gives it; a format restores the type

_OPPOSITES = {"1": "0", "1.0": "0.0", "true": "false", "True": "False", "TRUE": "FALSE"}


class CannotRewriteError(Exception):
    """The data cannot be given new labels without other changes. The message says why."""


class Edit(NamedTuple):
    """What one cell holds, and what it should."""

    old: Cell
    new: Cell


Edits: TypeAlias = dict[int, dict[int, Edit]]  # by the row's number from 1, then by column


def edits_for(roles: Roles, labels: dict[int, Labels], separator: str | None) -> Edits:
    """Return the changes of cells that give these rows their labels."""
    assert roles.label is not None
    shape = roles.label
    rows = list[tuple[Any, ...]]()
    for batch in roles.table.batches(shape.columns, Log()):
        rows += zip(*(column.to_pylist() for column in batch), strict=True)
    several = len(shape.names) > 1
    cells = Counter(
        tuple(cell) if isinstance(cell, list) else cell
        for row in rows
        for cell in row[: len(shape.names)]
    )
    examples = [cell for cell, _ in cells.most_common() if cell is not None]
    edits: Edits = {}
    for number, new in labels.items():
        old = rows[number - 1]
        found = (
            _several(shape, new, examples) if several else [_one(shape, new, examples, separator)]
        )
        found += ["accept"] if shape.verdict is not None and new is not None else []
        triples = zip(shape.columns, old, found, strict=False)
        edits[number] = {at: Edit(was, cell) for at, was, cell in triples if _differ(was, cell)}
    return edits


def _differ(old: Cell, new: Cell) -> bool:
    return old != new and (bool(old) or new not in ("", None))


def _several(shape: LabelColumns, labels: Labels, examples: list[Any]) -> list[Cell]:
    width = len(shape.names)
    if shape.meaning in ("votes", "counts"):
        raise CannotRewriteError("its labels are votes")
    if shape.meaning == "classes":
        if labels is None:
            raise CannotRewriteError("a column for each class cannot say that a row has no label")
        return [*_flags([name in labels for name in shape.names.values()], examples)]
    cells: list[Cell] = ["NULL"] if labels is None else [*labels]
    if labels and shape.meaning == "parts":
        cells = [*labels[0].split(LEVEL_SEPARATOR, width - 1)]
    return [*cells, *[None] * width][:width]


def _flags(marks: list[bool], examples: list[Any]) -> list[str]:
    """Return flags in the table's commonest spelling, such as 1 and 0, or x and nothing."""
    on = next((cell for cell in examples if as_share(cell) == 1), "1")
    off = next((cell for cell in examples if as_share(cell) == 0), _OPPOSITES.get(on, ""))
    return [on if mark else off for mark in marks]


def _one(shape: LabelColumns, labels: Labels, examples: list[Any], separator: str | None) -> Cell:
    stored = [cell for cell in examples if isinstance(cell, tuple)]
    spelled = [cell for cell in examples[:50] if isinstance(spelled_value(cell), list)]
    spelled = [] if shape.request.exact_labels else spelled
    if labels is None:
        if stored and shape.lists != "labels":
            return []  # which is how a tool writes a row that nobody has labelled
        return (
            "NULL"
            if separator or (spelled and shape.lists)
            else "-1"
            if shape.class_names
            else None
        )
    tags = {tag for cell in stored for tag in cell}
    if len(tags) == 1 and labels == [f"not {min(tags)}"]:  # the reader's name for no tag
        return []
    numbers = {name: str(number) for number, name in enumerate(shape.class_names)}
    items = [numbers.get(label, label) for label in labels]
    if shape.lists == "positions":
        first = list(stored[0] if stored else spelled_value(spelled[0]))
        items = _flags([str(place) in items for place in range(len(first))], list(map(str, first)))
    if stored:
        return items
    if spelled:
        is_text = '"' in spelled[0] or "'" in spelled[0] or not all(map(str.isdecimal, items))
        values = items if is_text else list(map(int, items))
        return repr(values) if "['" in "".join(spelled) else json.dumps(values, ensure_ascii=False)
    if separator == ">":
        return "".join(f"<{item}>" for item in items)
    if separator or len(items) != 1:
        is_spaced = separator and any(f"{separator} " in cell for cell in examples)
        return (f"{separator} " if is_spaced else separator or "|").join(items)
    same = (cell for cell in examples if label_key(cell) == label_key(items[0]))
    return items[0] if items[0] in examples else next(same, items[0])
