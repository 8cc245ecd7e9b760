"""The reader for CSV and similar formats. pyarrow parses them; faulty rows are then repaired."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv

from termsieve.reading.files import TextFile
from termsieve.reading.layout import Layout, lines_of
from termsieve.reading.table import EMPTY_ROWS, Columns, Log, Table
from termsieve.support.arrow import TEXT, as_cells, strings
from termsieve.support.errors import InputError


class DelimitedTable(Table):
    """A table in delimited text, such as CSV or TSV."""

    untidy = True

    def __init__(self, text: TextFile, layout: Layout) -> None:
        super().__init__(text.name, layout.top.header, layout.width)
        self.text = text
        self.layout = layout
        self.label_column = layout.top.label
        self.point_is_usual = layout.dialect.delimiter == ","

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        self.layout.top.report(self.name, log)
        return self.text.parsed(partial(self._parse, wanted, log), log)

    def _parse(
        self, wanted: Sequence[int], log: Log, data: bytes, line: int, final: bool
    ) -> tuple[Columns, int]:
        layout = self.layout
        size = len(data)
        if line <= layout.skipped:
            data = (data + b"\n").split(b"\n", layout.skipped)[-1][:-1]
            line = layout.skipped + 1
        end = len(data) if final else data.rfind(b"\n") + 1
        if clean := self._clean(data[:end], wanted, final):
            return clean[0], size - len(data) + clean[1]
        lines = lines_of(data[:end])
        rows = []
        done = 0
        width = layout.width
        for row in layout.dialect.rows(lines, final):
            own = lines[row.start : row.stop]
            done = row.stop
            found = [row.cells]
            if len(own) == 1 and len(row.cells) >= width and not any(row.cells[width:]):
                rows.append(row.cells)
                continue
            note = partial(log.add, place=f"line {line + row.start:,} of {self.name}")
            if len(own) > 1 and layout.holds_rows(own):
                # Quotes doubled inside the cell show that a program, not chance, enclosed it.
                if layout.well_quoted or any('""' in each for each in own):
                    note("A quoted text holds what looks like more rows, in {}; it is read as one.")
                else:
                    note("Kept as text a quote that never closes, in {}.")
                    found = list(map(layout.dialect.cells, own))
            rows += filter(None, (self._fitted(cells, note, line + row.start) for cells in found))
        columns = [strings([row[index] for row in rows]) for index in wanted]
        return columns, size - len(data) + end - len("".join(lines[done:]).encode())

    def _clean(self, data: bytes, wanted: Sequence[int], final: bool) -> tuple[Columns, int] | None:
        """Return the columns of the whole rows and their size, unless a row needs repair."""
        layout = self.layout
        raw = np.frombuffer(data, np.uint8)
        delimiter, quoting = layout.dialect
        ends = np.flatnonzero(raw == ord("\n"))
        if quoting and b'"' in data:
            quotes = np.flatnonzero(raw == ord('"'))
            # A quote must open a cell, close it, or be doubled. Index -1 is the last line's end.
            beside = np.append(raw[quotes[::2] - 1], raw.take(quotes[1::2] + 1, mode="clip"))
            if beside.tobytes().translate(None, f'"\r\n{delimiter}'.encode()):
                return None
            closing = np.flatnonzero(np.searchsorted(quotes, ends) % 2 == 0)
            starts = np.append(0, ends[closing] + 1)
            most = 20 if layout.well_quoted else None  # where the check would only add a note
            for row in np.flatnonzero(np.diff(closing, prepend=-1) > 1)[:most]:
                if layout.holds_rows(lines_of(data[starts[row] : starts[row + 1]])):
                    return None
            ends = ends[closing]
        if final or not len(ends) or data.startswith(BOM_UTF8):  # pyarrow would drop that mark
            return None
        names = [str(index) for index in range(layout.total)]
        reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parsing = csv.ParseOptions(delimiter=delimiter, newlines_in_values=True)
        parsing.quote_char = quoting and '"'
        converting = csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT))
        # Cells after the last column are read too, to see that they are empty.
        converting.include_columns = [*map(str, wanted), *names[layout.width :]]
        try:
            table = csv.read_csv(pa.py_buffer(data)[: ends[-1] + 1], reading, parsing, converting)
        except pa.ArrowInvalid:  # a row has too many cells, or too few
            return None
        columns = list(map(as_cells, table.columns))
        if len(table) != len(ends) or any(c.buffers()[2].size for c in columns[len(wanted) :]):
            return None
        return columns[: len(wanted)], int(ends[-1]) + 1

    def _fitted(self, cells: list[str], note: Callable[[str], None], line: int) -> list[str] | None:
        """Return a row with as many cells as there are columns, or None for a blank line."""
        width = self.layout.width
        columns = self.layout.columns
        if width > 1 and len(cells) == 1 and cells[0].strip() in ("", "```"):
            note(EMPTY_ROWS)
            return None
        while len(cells) > width > 1 and not cells[-1].strip():
            cells.pop()
        if (extra := len(cells) - width) == 0 or width == 1:
            return [self.layout.dialect.delimiter.join(cells)] if width == 1 else cells
        wordiest = sorted(range(width), key=lambda index: -columns[index].words)[:4]
        if extra < 0:
            note("Read missing cells as empty, in {}.")
            if len(cells) == 1 and columns[0].repeats and not columns[0].has(cells[0]):
                cells = [""] * wordiest[0] + cells  # a loose line is a text, not a new class
            return cells + [""] * (width - len(cells))

        def joined_at(index: int) -> list[str]:
            text = self.layout.dialect.delimiter.join(cells[index : index + extra + 1])
            return [*cells[:index], text, *cells[index + extra + 1 :]]

        def typical(row: list[str]) -> int:
            return sum(c.repeats and c.has(cell) for cell, c in zip(row, columns, strict=False))

        # Join the extra cells where that leaves the other columns with their typical values.
        places = [index for index in wordiest if index == wordiest[0] or columns[index].words >= 2]
        best = max(map(joined_at, places), key=typical)
        is_whole = columns[-1].repeats and columns[-1].has(cells[width - 1])  # before the extra
        if is_whole or typical(best) < typical(cells):
            fault = f"Line {line:,} of {self.name} has {len(cells):,} cells, not {width}"
            raise InputError(f"{fault}; remove the extra cells, or give their column a name.")
        note("Rejoined text that had spilled over into further columns, in {}.")
        return best
