"""The dialect and layout of a delimited file: its separator, quoting, header and first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from typing import NamedTuple

from termsieve.reading import limits
from termsieve.reading.header import Top, find_top, known_names
from termsieve.reading.names import Profile, is_common_name, name_key, profiles
from termsieve.reading.options import ReadOptions
from termsieve.support.errors import InputError

_DELIMITERS = "\t;|,"  # a tie goes to the one that is rarer in prose
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_TABLE_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_TRIAL_ROWS = 100
_LINES_TO_JUDGE_BY = 50


class Row(NamedTuple):
    """The cells of one row, and the lines that it spans."""

    cells: list[str]
    start: int
    stop: int
    quotes: int  # 1 if its quotes follow the rules of CSV, -1 if they do not, 0 if it has none


class Dialect(NamedTuple):
    """A delimiter, and whether cells may be quoted."""

    delimiter: str
    quoting: bool = True

    def rows(self, lines: Sequence[str], final: bool) -> Iterator[Row]:
        """Yield the rows. Unless the lines are `final`, stop at a quote that is still open."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
        start = 0
        while start < len(lines):
            line = lines[start]
            row = None
            if self.quoting and '"' in line:
                rest = map(lines.__getitem__, range(start, len(lines)))
                reader = csv.reader(rest, delimiter=self.delimiter, strict=True)
                try:
                    cells = next(reader)
                    encloses = reader.line_num > 1 or line.count('"') > "".join(cells).count('"')
                    row = Row(cells, start, start + reader.line_num, 1 if encloses else -1)
                except csv.Error:
                    if not final and start + reader.line_num == len(lines):
                        return
            if row is None or (row.stop == start + 1 and ' "' in line):
                row = Row(self.cells(line), start, start + 1, row.quotes if row else -('"' in line))
            start = row.stop
            yield row

    def cells(self, line: str) -> list[str]:
        """Split one line that the csv module refuses or misreads.

        Spaces may surround quotes, backslashes may escape them, and any other quote is text.
        """
        line = line.rstrip("\r\n")
        mark = re.escape(self.delimiter)
        if not self.quoting or '"' not in line:
            return line.split(self.delimiter)
        quoted = r' *"(?:((?:[^"]++|"")*+)|((?:[^"\\]++|\\.)*+))" *'
        found = re.findall(f"{mark}(?:{quoted}(?={mark}|$)|([^{mark}]*))", self.delimiter + line)
        return [
            doubled.replace('""', '"') + re.sub(r'\\(["\\])', r"\1", escaped) + bare
            for doubled, escaped, bare in found
        ]


def lines_of(data: bytes) -> list[str]:
    """Return lines with their ends. Only LF ends a line."""
    return list(map(bytes.decode, BytesIO(data)))


class Layout:
    """The structure that a file's first lines have, if this delimiter separates their cells."""

    def __init__(
        self, lines: list[str], delimiter: str, request: ReadOptions, size: int, top: Top | None
    ) -> None:
        """Judge by `size` rows. With a given `top`, the file has one column."""
        for quoting in True, False:
            self.dialect = Dialect(delimiter, quoting)
            found = islice(self.dialect.rows(lines, final=not lines[-1]), 10 * size)
            rows = list(islice((row for row in found if any(map(str.strip, row.cells))), size))
            if delimiter != "\t" or sum(row.quotes for row in rows) >= 0:
                break
        cells = [row.cells for row in rows]
        self.top = find_top(cells, request) if top is None else top
        body = cells[len(self.top) :]
        self.total, self.width = _width(self.top.header, body) if top is None else (1, 1)
        self.skipped = max((row.stop for row in rows[: len(self.top)]), default=0)  # lines
        fitting = [row for row in body if len(row) in (self.total, self.width)]
        self.columns = profiles(fitting or body, min(self.width, limits.MAX_COLUMNS))
        self.fit = len(fitting) / len(body) if body else 1.0
        self.tidy = any(column.repeats or column.numeric for column in self.columns)
        self.names = known_names(self.top.header, request)
        # Whether a program that follows the rules seems to have written it.
        marks = [row.quotes for row in rows]
        doubtful = sum(self.holds_rows(lines[a:b]) for _, a, b, _ in rows if b > a + 1)
        self.well_quoted = marks.count(1) > doubtful and -1 not in marks
        # Whether a space usually follows the delimiter, as it does in prose.
        seconds = [row[1][:1] for row in cells if len(row) > 1]
        self.spaced = delimiter != "\t" and 2 * seconds.count(" ") >= len(seconds)

    def holds_rows(self, lines: Sequence[str]) -> bool:
        """Whether the lines of one row are really several rows between two stray quotes."""
        rows = []
        for line in filter(str.strip, [*lines[:-1][:_LINES_TO_JUDGE_BY], *lines[1:][-1:]]):
            rows.append(self.dialect.cells(line))
            if len(rows[-1]) < self.width:
                return False
        if len(rows) < 2 or self.width < 2:
            return False
        if self.dialect.delimiter == "\t" and all(len(cells) == self.width for cells in rows):
            return True
        # Text that holds the delimiter shifts the cells after it, so count from both ends.
        return any(
            _are_labels([cells[place] for cells in rows], column)
            for index, column in enumerate(self.columns)
            for place in (index, index - self.width)
        )

    def is_table(self, suffix: str, request: ReadOptions) -> bool:
        """Whether the delimiter separates columns, or is only punctuation in lines of prose."""
        # Plain lines have a column called `text`, which is also number 1.
        asked = set(request.text) - {"text"} | set(request.keep) - {"text", "1"}
        asked |= set(request.fields)
        if self.total < 2 or asked or request.header or self.names > 1:
            return self.total > 1
        if request.labelled:
            return not self.spaced or self.tidy or self.fit == 1 or bool(self.top)
        if self.spaced or self.names or (self.well_quoted and self.fit == 1):
            return not self.spaced
        if self.dialect.delimiter == "\t" or suffix in _TABLE_SUFFIXES:
            one_text = sum(column.words > 1 for column in self.columns) <= 1
            return self.tidy or (self.fit >= 0.9 and (one_text or bool(self.top)))
        return self.fit >= 0.5 and any(
            (column.numeric and column.filled >= 3)
            or (column.repeats and column.filled >= max(4, 2 * len(column.values)))
            for column in self.columns
        )


def find_layout(head: bytes, whole: bool, suffix: str, request: ReadOptions) -> Layout | None:
    """Detect the layout from a file's first block, which may be its `whole`. None means lines."""
    if request.delimiter == "none" or not head:
        return None
    lines = [*lines_of(head), ""] if whole else lines_of(head)
    declared = re.match(r'"?sep=([\t!-~])"?\r?\n', lines[0])  # Excel's way to name the delimiter
    delimiter = _delimiter(request.delimiter) or (declared and declared[1].strip('"'))
    if not delimiter:
        tables: list[Layout] = []
        for mark in dict.fromkeys(_TABLE_SUFFIXES.get(suffix, "") + _DELIMITERS):
            if mark.encode() in head and not any(t.names > 1 and t.fit == 1 for t in tables):
                trial = Layout(lines, mark, request, _TRIAL_ROWS, None)
                tables += [trial] if trial.is_table(suffix, request) else []
        if not tables:
            return _single_column(lines, suffix, request)
        delimiter = max(tables, key=lambda t: (t.names, round(t.fit + t.tidy / 2, 1))).dialect[0]
    return Layout(lines, delimiter, request, limits.SAMPLE_ROWS, None)


def _delimiter(given: str | None) -> str | None:
    delimiter = given and _DELIMITER_NAMES.get(given.lower(), given)
    if delimiter is not None and not re.fullmatch(r'(?!["\r\n])[\x01-\x7f]', delimiter):
        raise InputError(f"{given!r} is no delimiter; give one ASCII character, tab or none.")
    return delimiter


def _are_labels(cells: list[str], column: Profile) -> bool:
    """Whether each cell is a value that this column of labels has, or repeats another cell."""
    if not (column.repeats or (0 < column.filled < 20 and column.words <= 1)):
        return False
    return all(column.has(x) or (x[:1].isalnum() and cells.count(x) > 1) for x in cells)


def _width(header: Sequence[str], body: list[list[str]]) -> tuple[int, int]:
    """How many cells a row has, and how many of those are columns in use."""
    lengths = sorted(map(len, body)) or [max(len(header), 1)]
    typical, count = Counter(lengths).most_common(1)[0]
    if header:
        total = len(header)
        if count > 0.9 * len(body) and typical > total and not any(row[-1] for row in body):
            total = typical
    else:  # delimiters in unquoted text only ever add cells
        total = typical if count >= 0.8 * len(body) else lengths[len(lengths) // 10]
    width = total
    while width > 1 and not "".join(header[width - 1 : width]).strip():
        used = sum(len(row) >= width and bool(row[width - 1].strip()) for row in body)
        if used > len(body) * (0.5 if header else 0.05):
            break
        width -= 1
    return total, width


def _single_column(lines: list[str], suffix: str, request: ReadOptions) -> Layout | None:
    """A table of one column differs from plain lines by its header and its quoting."""
    delimiter = _TABLE_SUFFIXES.get(suffix, ",")
    name = delimiter.join(Dialect(delimiter).cells(lines[0]))
    asked = name_key(name) in map(name_key, [*request.named_columns, "text"])
    typical = len(name.split()) <= 2 and is_common_name(name.strip().replace(" ", "_"))
    headed = request.header
    if headed is None:
        headed = asked or (suffix in _TABLE_SUFFIXES and typical)
    if not headed and suffix not in _TABLE_SUFFIXES:
        return None
    top = Top(0, [name], guessed=not asked and request.header is None)
    if not headed:
        top = Top(doubtful=name if request.header is None and len(name.split()) <= 3 else "")
    return Layout(lines, delimiter, request, _TRIAL_ROWS, top)
