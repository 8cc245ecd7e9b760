"""New values in JSON and JSON Lines. Only the characters of those values are replaced."""

import json
import re
from collections.abc import Iterator
from typing import Any

from termsieve.reading.records import JsonTable, as_record, unwrapped
from termsieve.workflows.rewriting.cells import CannotRewriteError, Cell, Edits
from termsieve.workflows.rewriting.lines import edited

_DECODER = json.JSONDecoder(strict=False)
_NEXT = re.compile(r"[^\s,:\ufeff]")
_LITERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")
_UNTYPED = "", "null", "NaN", "[]", '""', '"NULL"'


class _Scalar(str):
    """A string, number, boolean or null. Unlike those, each is an object of its own."""


class _Document:
    """JSON text whose values, once parsed, can be found in it again."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: dict[int, tuple[int, int]] = {}  # by the identity of each value
        self._alive: list[Any] = []

    def following(self, start: int) -> int:
        found = _NEXT.search(self.text, start)
        return found.start() if found else len(self.text)

    def starts(self, start: int) -> Iterator[int]:
        """Yield where each value begins, up to the end of the list or of the text."""
        while (start := self.following(start)) < len(self.text) and self.text[start] != "]":
            yield start
            start = _DECODER.raw_decode(self.text, start)[1]

    def parsed(self, start: int) -> Any:
        """Return the value that begins here."""
        value: Any
        if (opening := self.text[start]) in "[{":
            items = []
            end = start + 1
            while self.text[end := self.following(end)] not in "]}":
                items.append(self.parsed(end))
                end = self.spans[id(items[-1])][1]
            value = items if opening == "[" else dict(zip(items[::2], items[1::2], strict=True))
            end += 1
        else:
            scalar, end = _DECODER.raw_decode(self.text, start)
            value = _Scalar(scalar)
        self.spans[id(value)] = start, end
        self._alive.append(value)
        return value

    def source(self, value: Any) -> str:
        start, end = self.spans.get(id(value), (0, 0))
        return self.text[start:end]


def records(table: JsonTable, edits: Edits) -> bytes:
    """Return a JSON file with some values replaced."""

    def edit(text: str) -> str:
        document = _Document(text)
        starts = list(document.starts(text.index("[") + 1 if table.is_array else 0))
        rows = unwrapped(document.parsed(starts[0])) if table.wrapped else []

        def row(number: int) -> Any:
            at = len(table.top) + number - 1
            return rows[at] if table.wrapped else document.parsed(starts[at])

        def example(key: str) -> str:
            """Return a value of this field that shows its type."""
            values = (as_record(row(number)).get(key) for number in range(1, table.size + 1))
            return next((x for x in map(document.source, values) if x not in _UNTYPED), '""')

        examples = {index: example(table.keys[index]) for index in set().union(*edits.values())}
        changes = [
            _change(document, row(number), table.keys[index], new, examples[index])
            for number, cells in edits.items()
            for index, (_, new) in cells.items()
        ]
        pieces = []
        done = 0
        for start, end, new_text in sorted(changes):
            pieces += [text[done:start], new_text]
            done = end
        return "".join([*pieces, text[done:]])

    return edited(table.text, edit)


def _change(document: _Document, row: Any, key: str, new: Cell, like: str) -> tuple[int, int, str]:
    """Return where a row has the value of a field, and the text that takes its place."""
    record = as_record(row)
    own = document.source(record.get(key))
    written = _written(new, like if own in _UNTYPED else own, document.text.isascii())
    if own:
        return *document.spans[id(record[key])], written
    if key in record or "." in key or not document.source(row).startswith("{"):
        raise CannotRewriteError(f"{key!r} is not one value in each record")
    end = document.spans[id(row)][0] + len(document.source(row)[:-1].rstrip())
    return end, end, f"{', ' if row else ''}{json.dumps(key)}: {written}"


def _written(cell: Cell, like: str, only_ascii: bool) -> str:
    """Return a cell as JSON, with the type of the value `like` if it can have that."""
    if isinstance(cell, list):
        items = [_written(item, like.lstrip("[ \t\r\n"), only_ascii) for item in cell]
        # Label Studio's short form has one choice as a string, and Prodigy's always as a list.
        return f"[{', '.join(items)}]" if like[0] == "[" or len(items) != 1 else items[0]
    if cell is not None and like[0] != '"' and _LITERAL.fullmatch(cell):
        return f"{cell}.0" if cell.isdecimal() and re.match(r"-?\d+\.", like) else cell
    return json.dumps(cell, ensure_ascii=only_ascii)
