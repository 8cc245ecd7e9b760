"""Detection of the header in the first rows of a delimited file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeAlias

from termsieve.reading.names import Profile, is_common_name, is_number, name_key, profiles
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import Log, listed

Rows: TypeAlias = Sequence[Sequence[str]]

_MOST_TITLE_ROWS = 60
# What Orange, Qualtrics and Markdown write below the names: types, roles, identifiers and rules.
_DESCRIPTION = re.compile(
    r" *(?:(?:[cdstmi]|string|discrete|continuous|nominal|numeric|class|meta|ignore|\w+=\w+)\b *)*"
    r"|\{.ImportId.*| *:?-{3}[-+]*:? *"
)


@dataclass(frozen=True)
class Top:
    """The title lines and the header above the data."""

    titles: int = 0
    header: Sequence[str] = ()
    guessed: bool = False  # nothing but its looks made it the header
    doubtful: str = ""  # a first row that was taken for data, though it may be a name
    further: int = 0  # rows below the header that describe the columns
    label: int | None = None  # the column that those rows mark as the class

    def __len__(self) -> int:
        return self.titles + bool(self.header) + self.further

    def report(self, file: str, log: Log) -> None:
        """Log the skipped titles, and any guess about the header."""
        log.add("Skipped {} above the table.", file, self.titles, "title line")
        log.add("Skipped {} describing the columns.", file, self.further)
        if self.guessed:
            names = listed(filter(None, self.header), 4)
            log.about(file, f"took {names} for the header; if that is data, give --no-header")
        if self.doubtful:
            first = listed([self.doubtful])
            log.about(file, f"took {first} for a text; if it names the column, give --header")


def find_top(rows: Rows, request: ReadOptions) -> Top:
    """Find the titles and the header among the first rows that are not empty."""
    if not rows:
        return Top()
    typical_width = Counter(map(_filled, rows[1:] or rows)).most_common(1)[0][0]
    if typical_width == 1 and request.labelled:  # the preamble may be longer than the table
        table = list(takewhile(lambda row: _filled(row) > 1, reversed(rows)))
        typical_width = _filled(table[-1]) if table[3:] and len({*map(len, table)}) == 1 else 1
    header = None if request.header is False else _header(rows, typical_width, request)
    if header is not None:
        guessed = request.header is None and not known_names(rows[header], request)
        below = enumerate(rows[header + 1 : header + 3] if rows[header][1:] else (), 1)
        further = [n for n, row in below if all(map(_DESCRIPTION.fullmatch, row))]
        flags = rows[header + 2] if 2 in further else ()  # Orange's third line
        marked = [index for index, cell in enumerate(flags) if {"class", "c"} & {*cell.split()}]
        label = marked[0] if len(marked) == 1 else None
        return Top(header, rows[header], guessed, further=max(further, default=0), label=label)
    if not request.labelled or typical_width < 2:  # every row to predict is kept
        return Top()
    titles = sum(1 for _ in takewhile(lambda row: _filled(row) == 1, rows))
    if not 0 < titles <= _MOST_TITLE_ROWS:
        return Top()
    # A title stands in the first column. A label or a text there may only lack its other half.
    first = profiles(rows[titles:], 1)[0]
    odd = all(row[0].strip() and not first.has(row[0]) for row in rows[:titles])
    return Top(titles if odd and (first.repeats or first.numeric) else 0)


def _header(rows: Rows, typical_width: int, request: ReadOptions) -> int | None:
    first_full = None
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        names = known_names(row, request)
        # Above texts that hold commas, a lone name is the header of the only column.
        is_lone = len(row) == 1 or (len(row) == 2 and not row[0])  # perhaps beside an index
        only_column = names and is_lone and index == 0 and not request.labelled
        if _filled(row) == 1 < typical_width and not only_column:
            continue
        # Data frames leave the first column, their index, without a name.
        if first_full is None and 1 + _filled(row[1:]) >= typical_width:
            first_full = index
        if not names and first_full != index:
            continue
        # pandas writes 0, 1, 2 above columns that have no names.
        if _filled(row) > 1 and [*row[not row[0] :]] == [*map(str, range(_filled(row)))]:
            return index
        body = [other for other in rows[index + 1 :] if other != row]
        columns = profiles(body, len(row))
        if _is_data(row, columns):
            break
        # One familiar word below full rows is more likely a short text.
        if names > (first_full not in (None, index)):
            return index
        # Above a clear header, this is a line of a preamble, such as `Exported,today`.
        if not names and all(known_names(other, request) < 2 for other in body[:5]):
            if len(body) > 5 and _is_second_header(row, body):
                return index + 1
            if _stands_out(row, columns):
                return index
    return (first_full or 0) if request.header else None


def known_names(row: Sequence[str], request: ReadOptions) -> int:
    """Count the cells that are column names: given by the caller, or common ones."""
    asked = set(map(name_key, request.named_columns))
    return sum(is_common_name(cell) or name_key(cell[:200]) in asked for cell in row)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_second_header(row: Sequence[str], body: Rows) -> bool:
    """Whether this row and the next are both short words above a column of numbers."""
    if len(body[0]) != len(row) or not all(0 < len(cell.split()) <= 2 for cell in body[0]):
        return False
    columns = profiles(body[1:], len(row))
    numeric = [index for index, column in enumerate(columns) if column.numeric]
    return bool(numeric) and all(r[i].strip().isalpha() for r in (row, body[0]) for i in numeric)


def _is_data(row: Sequence[str], columns: Sequence[Profile]) -> bool:
    pairs = zip(row, columns, strict=True)
    judged = [(cell, c) for cell, c in pairs if cell.strip() and (c.numeric or c.repeats)]
    alike = sum(is_number(cell) if column.numeric else column.has(cell) for cell, column in judged)
    unlike = len(judged) - alike
    return alike > unlike or (alike == unlike > 0 and sum(map(is_common_name, row)) < 2)


def _stands_out(row: Sequence[str], columns: Sequence[Profile]) -> bool:
    """Whether unfamiliar cells differ from the rows below as names do."""
    pairs = [(cell.strip(), column) for cell, column in zip(row, columns, strict=True)]
    if any(cell and column.numeric and not is_number(cell) for cell, column in pairs):
        return True
    settled = [(cell, column) for cell, column in pairs if _is_settled(column)]
    if any(len(cell.split()) >= 2 * column.words + 2 for cell, column in settled):
        return True  # such as a survey's question above Yes and No
    if not all(len(c.split()) <= 4 and len(c) <= 40 and c[-1:] not in (".", "!") for c, _ in pairs):
        return False
    if all(is_common_name(cell.replace(" ", "_")) for cell, _ in pairs):
        return True
    apart = any(cell and column.repeats and not column.has(cell) for cell, column in pairs)
    wordiest_cell, wordiest = max(pairs, key=lambda pair: pair[1].words)
    if 15 * len(wordiest_cell.split()) < wordiest.words and wordiest_cell and wordiest.filled < 20:
        return True  # too few rows for labels to repeat, but all of them far longer
    shorter = len(wordiest_cell.split()) * (1 if settled else 2) < wordiest.words
    return apart and (shorter or (bool(settled) and wordiest.filled >= 20))


def _is_settled(column: Profile) -> bool:
    """Whether a new value would be a surprise: none of the others is seen only once."""
    return column.repeats and column.filled >= 6 and 1 not in column.values.values()
