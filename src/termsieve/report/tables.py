"""Output as aligned tables, CSV or JSON, and shared wording. Users' text stays text in each."""

import codecs
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import msgspec

Format: TypeAlias = Literal["table", "csv", "json"]
Row: TypeAlias = Sequence[Any]

# What OWASP's page on CSV injection and its ASVS list. A sign alone is no formula.
_FORMULA = re.compile(
    r"[\0\t\r\n]|[-=+@\uff0d\uff1d\uff0b\uff20].|\s+[-=+@\uff0d\uff1d\uff0b\uff20]", re.S
)
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Control characters would drive the terminal, and these marks would reorder the line.
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_WIDTH = 96
_PIECE = 1 << 20

MEASURES = {
    "macro_f1": "macro-F1",
    "accuracy": "accuracy",
    "micro_f1": "micro-F1",
    "precision": "precision",
    "recall": "recall",
    "roc_auc": "ROC AUC",
}


def rendered(columns: Sequence[str], batches: Iterable[list[Row]], form: Format) -> Iterator[str]:
    """Yield the formatted output in pieces, as each batch of rows arrives."""
    if form == "json":
        opening = "["
        for rows in batches:
            lines = [msgspec.json.encode(dict(zip(columns, row, strict=True))) for row in rows]
            if lines:
                yield opening + "\n"
                yield from codecs.iterdecode(_in_pieces(b",\n".join(lines)), "utf-8")
                opening = ","
        yield "[]\n" if opening == "[" else "\n]\n"
        return
    write = _csv if form == "csv" else aligned
    heading: list[Row] = [columns]
    for rows in batches:
        yield write(heading + rows)
        heading = []
    if heading:
        yield write(heading)


def _in_pieces(data: bytes) -> Iterator[bytes]:
    """Cut up output that may be huge, so that it is not copied whole to be written."""
    return (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))


def as_json(value: Any) -> str:
    """Return a value as indented JSON."""
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def aligned(rows: list[Row], indent: str = "") -> str:
    """Format rows as a table, with numbers aligned right and other columns left."""
    from rich.cells import cell_len

    columns = []
    for values in zip(*rows, strict=True):
        cells = [printable(_shown(value)) for value in values]
        widths = [cell_len(cell) for cell in cells]
        gaps = (" " * (widest - width) for widest in [max(widths)] for width in widths)
        is_numeric = any(type(value) in (int, float) for value in values)
        pairs = zip(cells, gaps, strict=True)
        columns.append([gap + cell if is_numeric else cell + gap for cell, gap in pairs])
    return "".join(f"{indent}{'  '.join(row).rstrip()}\n" for row in zip(*columns, strict=True))


def printable(text: str) -> str:
    """Make text safe for a terminal, so that it cannot control it or reorder the line."""
    text = _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], text)
    return text + "\u200e" if _RIGHT_TO_LEFT.search(text) else text


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def p_text(p: float) -> str:
    """Format a p-value."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def name_of_test(test: str, splits: int) -> str:
    """Return the full name of a significance test."""
    if splits == 1:
        basis = "jackknife t-test over blocks of the test rows"
    else:
        basis = "corrected resampled t-test" if test == "corrected" else "paired t-test"
    return f"{basis} with Holm's adjustment" if test == "corrected" else f"one-tailed {basis}"


def wrapped(text: str, indent: str = "") -> str:
    """Wrap and indent text for the terminal."""
    lines = textwrap.wrap(printable(text), _WIDTH, break_on_hyphens=False)
    return "".join(f"{indent}{line}\n" for line in lines)


def _shown(value: Any) -> str:
    if type(value) is float:
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    if type(value) is int:
        return f"{value:,}"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _csv(rows: list[Row]) -> str:
    """Write rows as RFC 4180 says. By columns, this is several times as fast as `csv.writer`."""
    columns = [_csv_cells(values) for values in zip(*rows, strict=True)]
    if len(columns) == 1:  # a blank line would be no row
        columns = [[cell or '""' for cell in columns[0]]]
    return "\n".join([*map(",".join, zip(*columns, strict=True)), ""])


def _csv_cells(values: Sequence[Any]) -> list[str]:
    kinds = set(map(type, values))
    if kinds <= {int, float}:
        return list(map(repr, values))
    if kinds <= {str, type(None)}:
        written = {value: _csv_cell(value) for value in set(values)}
        return list(map(written.__getitem__, values))
    return list(map(_csv_cell, values))


def _csv_cell(value: Any) -> str:
    if type(value) is list:
        value = "|".join(map(str, value))
    text = escape_formula(value) if type(value) is str else "" if value is None else str(value)
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def one_line(text: str) -> str:
    """Replace control characters and runs of white space with single spaces."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def percent(rate: float | None) -> str:
    """Format a rate, so that what is rare does not look absent."""
    if rate is None:
        return "–"
    return "<0.1%" if 0 < rate < 0.0005 else f"{rate:.1%}"
