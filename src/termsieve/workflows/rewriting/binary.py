"""New cells in Parquet, Arrow and Excel files. All other cells keep their values and types."""

import posixpath
import re
from io import BytesIO
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape
from zipfile import ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from termsieve.reading.columnar import ColumnarTable
from termsieve.reading.workbook import WorkbookTable
from termsieve.support.arrow import is_list
from termsieve.workflows.rewriting.cells import CannotRewriteError, Cell, Edits

_CELL = r'(?s)<c\b[^>]*?\br="([A-Z]+)\d+"[^>]*?(?:/>|>.*?</c>)'
_ROW = r'(?s)(<row\b[^>]*?\br="(\d+)"[^>]*?(?<!/)>)(.*?)(?=</row>)'
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def columnar(table: ColumnarTable, edits: Edits) -> bytes:
    """Return a Parquet or Arrow file with some cells replaced."""
    data = table.file.start(-1)
    stream = pa.BufferOutputStream()
    if data.startswith(b"PAR1"):
        parquet = pq.ParquetFile(pa.BufferReader(data))
        group = parquet.metadata.row_group(0)
        codec = group.column(0).compression.replace("UNCOMPRESSED", "NONE").removesuffix("_RAW")
        edited = _with_cells(parquet.read(), table, edits)
        pq.write_table(edited, stream, row_group_size=group.num_rows or None, compression=codec)
    else:
        is_file = data.startswith(b"ARROW1")
        read = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(data).read_all()
        edited = _with_cells(read, table, edits).unify_dictionaries()
        with (pa.ipc.new_file if is_file else pa.ipc.new_stream)(stream, edited.schema) as writer:
            writer.write_table(edited)
    return bytes(stream.getvalue())


def _with_cells(stored: Any, table: ColumnarTable, edits: Edits) -> Any:
    for index in set().union(*edits.values()):
        name = table.columns[index]
        if name not in stored.column_names:
            raise CannotRewriteError(f"{name!r} is inside another column")
        field = stored.field(name)
        column = stored[name].combine_chunks()
        new = {row - 1: cells[index].new for row, cells in edits.items() if index in cells}
        order = np.arange(len(column))
        order[list(new)] = len(column) + np.arange(len(new))
        try:
            column = pa.concat_arrays([column, _typed(list(new.values()), column)]).take(order)
            if column.null_count and not field.nullable:
                raise CannotRewriteError(f"{name!r} may not be empty")
        except pa.ArrowException as error:
            raise CannotRewriteError(f"{name!r} holds {field.type}, unlike a new label") from error
        stored = stored.set_column(stored.column_names.index(name), field, column)
    return stored


def _typed(cells: list[Cell], column: Any) -> Any:
    values = pa.array(cells, pa.list_(pa.string()) if is_list(column) else pa.string())
    if not pa.types.is_dictionary(column.type):
        return values.cast(column.type)
    encoded = values.cast(column.type.value_type).dictionary_encode()
    indices = encoded.indices.cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, encoded.dictionary, ordered=column.type.ordered)


def workbook(table: WorkbookTable, edits: Edits) -> bytes:
    """Return an xlsx workbook with some cells replaced. Its other parts are copied as they are."""
    source = BytesIO(table.file.start(-1))
    if not is_zipfile(source) or "xl/workbook.xml" not in ZipFile(source).namelist():
        raise CannotRewriteError("of workbooks, termsieve writes only xlsx")

    def row(found: re.Match[str]) -> str:
        cells = edits.get(int(found[2]) - table.rows_above, {})
        if not cells:
            return found[0]
        xml = found[3]
        for index, (old, new) in cells.items():
            xml = _with_cell(xml, _column_name(index), found[2], old, new)
        return found[1] + xml

    with ZipFile(source) as archive, ZipFile(copy := BytesIO(), "w") as changed:
        sheet = _sheet_path(archive, table.sheet)
        for part in archive.infolist():
            data = archive.read(part)
            is_sheet = part.filename == sheet
            changed.writestr(part, re.sub(_ROW, row, data.decode()).encode() if is_sheet else data)
    return copy.getvalue()


def _sheet_path(archive: ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _column_name(index: int) -> str:
    return (_column_name(index // 26 - 1) if index >= 26 else "") + _LETTERS[index % 26]


def _with_cell(row: str, column: str, number: str, old: Cell, new: Cell) -> str:
    """Return the XML of a row's cells with one replaced or added. Its style stays."""
    later = (c for c in re.finditer(_CELL, row) if (len(c[1]), c[1]) >= (len(column), column))
    found = next(later, None)
    own = found[0] if found and found[1] == column else ""
    if re.search(r"<f\b", own):
        raise CannotRewriteError(f"the label in {column}{number} is a formula")
    opening = own.partition(">")[0]
    start = f'<c r="{column}{number}"' + "".join(re.findall(r' s="\d+"', opening))
    was_text = bool(old) and re.search(r' t="(s|str|inlineStr)"', opening)
    if not new:
        cell = f"{start}/>"
    elif not was_text and new in ("TRUE", "FALSE"):
        cell = f'{start} t="b"><v>{int(new == "TRUE")}</v></c>'
    elif not was_text and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", str(new)):
        cell = f"{start}><v>{new}</v></c>"
    else:
        cell = f'{start} t="inlineStr"><is><t xml:space="preserve">{escape(str(new))}</t></is></c>'
    at = found.start() if found else len(row)
    return row[:at] + cell + row[at + len(own) :]
