"""New cells in files of text. Every other byte stays, whatever the encoding and the line ends."""

import codecs
import re
from collections.abc import Callable

from termsieve.reading.delimited import DelimitedTable
from termsieve.reading.files import TextFile
from termsieve.reading.layout import Layout
from termsieve.reading.lines import PlainLines
from termsieve.workflows.rewriting.cells import CannotRewriteError, Cell, Edit, Edits

_BYTE_ORDERS = {
    ("utf-16", codecs.BOM_UTF16_BE): "utf-16-be",
    ("utf-16", codecs.BOM_UTF16_LE): "utf-16-le",
    ("utf-32", codecs.BOM_UTF32_BE[:2]): "utf-32-be",
    ("utf-32", codecs.BOM_UTF32_LE[:2]): "utf-32-le",
    ("utf-8-sig", codecs.BOM_UTF8[:2]): "utf-8",
}


def edited(text: TextFile, edit: Callable[[str], str]) -> bytes:
    """Return a file whose text, after any byte order mark, has been through `edit`."""
    data = text.file.start(-1)
    encoding = _BYTE_ORDERS.get((text.encoding, data[:2]), text.encoding.removesuffix("-sig"))
    try:
        whole = data.decode(encoding, "surrogateescape")
        if whole.encode(encoding, "surrogateescape") != data:
            raise CannotRewriteError(f"its text would not come back as it is in {encoding}")
        body = whole.lstrip("\ufeff")
        return (whole[: len(whole) - len(body)] + edit(body)).encode(encoding, "surrogateescape")
    except UnicodeError as error:
        raise CannotRewriteError(f"its encoding, {encoding}, lacks a character") from error


def _lines(whole: str, text: TextFile) -> list[str]:
    ends = "\n" if text.line_end == b"\n" else "\r\n"
    return re.findall(f"[^{ends}]*[{ends}]|[^{ends}]+", whole)


def delimited(table: DelimitedTable, edits: Edits) -> bytes:
    """Return a CSV file, or the like, with some cells replaced."""
    layout = table.layout

    def edit(whole: str) -> str:
        lines = _lines(whole, table.text)
        pieces = lines[: layout.skipped]
        body = lines[layout.skipped :]
        number = 0
        for row in layout.dialect.rows(body, final=True):
            own = body[row.start : row.stop]
            is_quoted = layout.well_quoted or any('""' in line for line in own)
            are_rows = own[1:] and not is_quoted and layout.holds_rows(own)
            for line in own if are_rows else ["".join(own)]:
                is_row = line.strip() not in ("", "```", '""') or layout.dialect.delimiter in line
                number += is_row
                wanted = edits.get(number) if is_row else None
                pieces.append(_with_cells(line, wanted, layout) if wanted else line)
        return "".join(pieces)

    return edited(table.text, edit)


def _with_cells(line: str, edits: dict[int, Edit], layout: Layout) -> str:
    delimiter, quoting = layout.dialect
    body = line.rstrip("\r\n")
    mark = re.escape(delimiter)
    quoted = rf' *"(?:(?:[^"]++|"")*+|(?:[^"\\]++|\\.)*+)" *(?={mark}|\Z)|' if quoting else ""
    cells = re.findall(f"{mark}({quoted}[^{mark}]*)", delimiter + body)
    special = f'["\r\n{mark}]'
    for index, (old, new) in edits.items():
        cells += [""] * (index + 1 - len(cells))
        # Text that has spilled into further cells moves the columns after it.
        places = range(index, index + max(len(cells) - layout.width, 0) + 1)
        place = next((at for at in places if layout.dialect.cells(cells[at]) == [old]), index)
        cell = str(new or "")
        always = all(each.startswith('"') for each in cells)
        always |= cells[place].startswith('"') and not re.search(special, str(old))
        if quoting and (always or re.search(special, cell)):
            cell = '"' + cell.replace('"', '""') + '"'
        cells[place] = cell
    return delimiter.join(cells) + line[len(body) :]


def _by_line(table: PlainLines, edits: Edits, change: Callable[[str, Cell], str]) -> bytes:
    def edit(whole: str) -> str:
        lines = _lines(whole, table.text)
        for number, cells in edits.items():
            for _, new in cells.values():
                lines[number - 1] = change(lines[number - 1], new)
        return "".join(lines)

    return edited(table.text, edit)


def label_first(table: PlainLines, edits: Edits) -> bytes:
    """Return a file of lines with some first words replaced."""

    def change(line: str, new: Cell) -> str:
        return re.sub(r"\S+", lambda _: str(new or "NULL"), line, count=1)

    return _by_line(table, edits, change)


def fasttext(table: PlainLines, edits: Edits) -> bytes:
    """Return a fastText file in which some lines have new labels, where their first one stood."""

    def change(line: str, new: Cell) -> str:
        words = " ".join(f"__label__{label}" for label in new or ())
        before, *after = re.split(r"(?<!\S)__label__\S*(?:[ \t]+__label__\S*)*", line)
        return before + words + "".join(after) if after else f"{words} {line}"

    return _by_line(table, edits, change)
