"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import reduce
from io import BytesIO
from typing import TypeAlias
from zipfile import ZipFile

import numpy as np
import python_calamine as calamine

from termsieve.reading import limits
from termsieve.reading.files import File, blamed_on
from termsieve.reading.header import find_top, known_names
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import Columns, Log, Table, listed
from termsieve.support.arrow import strings
from termsieve.support.errors import InputError

Sheet: TypeAlias = tuple[list[list[str]], int]  # its rows, and how many cells hold an error

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_MOST_STRAY_CELLS = 100
_GAP = 1_000


class WorkbookTable(Table):
    """One sheet of a workbook, held in memory: these formats cannot be streamed."""

    untidy = True

    def __init__(self, file: File, request: ReadOptions, log: Log) -> None:
        with blamed_on(file.name, calamine.CalamineError, RuntimeError, OverflowError, ValueError):
            book = calamine.CalamineWorkbook.from_filelike(_checked(file, log))
            shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
            names = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == shown]
            sheets = {name: sheet for name in names if (sheet := _sheet(book, name))[0]}
        name = _choose(sheets, request, file.name)
        if others := [other for other in sheets if other != name]:
            choice = f"read sheet {name!r} and not {listed(others)}"
            log.about(file.name, f"{choice}; --sheet chooses another")
        rows, errors = sheets.get(name, ([], 0))
        log.add("Read {} with an error as empty.", file.name, errors, "cell")
        places = [index for index, row in enumerate(rows) if any(map(str.strip, row))]
        top = find_top([rows[index] for index in places[: limits.SAMPLE_ROWS]], request)
        top.report(file.name, log)
        self.sheet = name
        self.rows_above = places[len(top) - 1] + 1 if top else 0
        body = rows[self.rows_above :]
        super().__init__(file.name, top.header, len(rows[0]) if rows else 0)
        self.label_column = top.label
        self._cells = [strings([row[i] for row in body]) for i in range(len(self.columns))]

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        yield [self._cells[index] for index in wanted]


def _sheet(book: calamine.CalamineWorkbook, name: str) -> Sheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = []
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_shown, row)) for row in cells]
    # A label merged down beside several texts is the label of each.
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows, sum(isinstance(cell, calamine.CellError) for row in cells for cell in row)


def _checked(file: File, log: Log) -> BytesIO:
    """Return the workbook without stray cells: calamine makes room up to the furthest one."""
    if file.start(2) != b"PK":
        return BytesIO(file.path.read_bytes())
    with ZipFile(file.path) as archive, ZipFile(copy := BytesIO(), "w") as checked:
        if sum(part.file_size for part in archive.infolist()) > (most := limits.MAX_WORKBOOK_BYTES):
            fault = f"{file.name} unpacks to more than {most // limits.MB:,} MB"
            raise InputError(f"{fault}, the limit for a workbook; save it as CSV.")
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            is_sheet = name.startswith("xl/worksheets/")
            checked.writestr(name, _checked_sheet(part, file.name, log) if is_sheet else part)
    return BytesIO(copy.getvalue())


def _checked_sheet(xml: bytes, file: str, log: Log) -> bytes:
    event = "Read {} with no saved result as empty; open and save the workbook to compute them."
    log.add(event, file, len(_UNCALCULATED.findall(xml)), "formula")
    cells = _FILLED_CELL.findall(xml)
    numbers = {name: reduce(lambda n, byte: 26 * n + byte - 64, name, 0) for name in dict(cells)}
    places = np.array([(numbers[name], int(row)) for name, row in cells], int).reshape(-1, 2)
    # A cell is stray if it lies far beyond where a table with this many cells could end.
    stray = (places > _GAP + 10 * np.array([len(numbers), len(cells)])).any(axis=1)
    if 0 < stray.sum() <= _MOST_STRAY_CELLS and not stray.all():
        names = [b"".join(cells[index]) for index in np.flatnonzero(stray)]
        log.about(file, f"skipped {listed(map(bytes.decode, names))}, far outside the table")
        xml = re.sub(rb'(?s)<c r="(?:%s)".*?</c>' % b"|".join(names), b"", xml)
        places = places[~stray]
    if places.max(axis=0, initial=0).prod() > limits.MAX_SHEET_CELLS:
        fault = f"A sheet of {file} spans more than {limits.MAX_SHEET_CELLS:,} cells, the limit"
        raise InputError(f"{fault}; delete stray cells far from the table, or save it as CSV.")
    return xml


def _choose(sheets: dict[str, Sheet], request: ReadOptions, file: str) -> str:
    """The sheet asked for; otherwise the first with the most familiar header, or the longest."""
    if request.sheet is not None:
        for number, name in enumerate(sheets, 1):
            if request.sheet.casefold() in (name.casefold(), str(number)):
                return name
        raise InputError(f"{file} has no sheet {request.sheet!r}; choose from {listed(sheets)}.")

    def merit(name: str) -> tuple[int, int]:
        names = max(known_names(row, request) for row in sheets[name][0][:30])
        return (2, 0) if names > 1 else (names, len(sheets[name][0]))

    return max(sheets, key=merit, default="")


def _shown(value: object) -> str:
    if isinstance(value, bool | calamine.CellError):
        return str(value).upper() if isinstance(value, bool) else ""
    if isinstance(value, float) and value.is_integer():  # a sheet keeps every number as a float
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)
