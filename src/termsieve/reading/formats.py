"""Which reader each file gets, and the formats that are known but not read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pyarrow as pa

from termsieve.reading import folders, limits
from termsieve.reading.delimited import DelimitedTable
from termsieve.reading.files import File, TextFile, blamed_on, find_files
from termsieve.reading.layout import find_layout
from termsieve.reading.lines import ArffTable, FastTextLines, LabelFirstLines, PlainLines
from termsieve.reading.options import ReadOptions
from termsieve.reading.records import JsonTable
from termsieve.reading.table import Log, Table
from termsieve.support.arrow import as_text, scalar, strings
from termsieve.support.errors import InputError

_CONTROL_BYTES = bytes([*range(1, 8), *range(14, 27)])
# By their first bytes. Unpacking is the cure for an archive, and export for the rest.
_NOT_READ = {
    "an SQLite or DuckDB database": rb"SQLite format 3\0|.{8}DUCK@",
    "an SQL dump": rb"(?:--\s+)+(?:MySQL|MariaDB|PostgreSQL)|BEGIN TRANSACTION;|PRAGMA foreign",
    "a Python pickle": rb"\x80[\x02-\x05][\x95\]}(c]",
    "a NumPy, HDF5 or MATLAB file": rb"\x93NUMPY|\x89HDF|MATLAB \d",
    "an R, SPSS or Stata file": rb"RD[AX]\d\n|X\n\0\0\0|\$FL[23]@|<stata_dta>",
    "an Avro, ORC or Feather 1 file": rb"Obj\x01|ORC[\0-\x08\x0a-\x1f]|FEA1",
    "a PDF or RTF document": rb"%PDF-|\{\\rtf",
    "an HTML page or XML": rb"(?i:\xef\xbb\xbf)?\s*<(?i:!doctype html|html\b|\?xml )",
    "a tar, 7z or RAR archive": rb".{257}ustar|7z\xbc\xaf|Rar!\x1a",
    "a Git LFS pointer": rb"version https://git-lfs",
}
_SUFFIXES_NOT_READ = dict.fromkeys([".yml", ".yaml"], "YAML") | {".docx": "a Word document"}
_CURES = {"archive": "unpack it first", "pointer": "fetch the data with git lfs pull"}


def open_tables(
    paths: Sequence[str], request: ReadOptions, log: Log, cleanup: ExitStack
) -> Iterator[Table]:
    """Yield the tables in files, folders and archives, with the columns that their paths hold."""
    if isinstance(paths, pa.Table):
        from termsieve.reading.columnar import ColumnarTable, frame_batches

        yield ColumnarTable("the frame", partial(frame_batches, paths))
        return
    given = find_files(paths, cleanup)
    found = [entry for file in given for entry in _entries(file, request, log, cleanup)]
    files = [entry for entry in found if isinstance(entry, File)]
    labels = folders.label_files(files)
    if request.label_file and request.labelled:
        if len(found) != 1 or not files:
            raise InputError("--label-file belongs to one file of texts; give only that file.")
        labels = {files[0]: find_files([request.label_file], cleanup)[0]}
    for file in set(files).difference(labels, labels.values()) if labels else ():
        log.add("Skipped {} with no file of labels.", file.name, unit="file")
    columns = folders.path_columns(list(labels) or files, request.labelled)
    for entry in labels or found:
        if isinstance(entry, File):
            table = _table(entry, replace(request, labelled=False) if labels else request, log)
            if labels:
                _add_labels(table, labels[entry], request, log)
            for name, values in columns.items():
                if table.columns and name not in table.columns:
                    table.add(name, scalar(values.get(entry, "")))
        yield table if isinstance(entry, File) else entry


def _entries(file: File, request: ReadOptions, log: Log, cleanup: ExitStack) -> list[File | Table]:
    """Return a file, the tables in a folder or an archive, or a folder of documents."""
    with blamed_on(file.name):
        if file.path.is_file() and file.start(4) == b"PK\x03\x04":
            file = folders.unzipped(file, cleanup)
    if not file.path.is_dir():
        return [file]
    members = {path: folders.member(file, path) for path in folders.files_in(file)}
    tables = {path for path in members if folders.TABLE_SUFFIX.fullmatch(members[path].suffix)}
    nested = [path for path in members if len(path.parts) > 1 and "=" not in path.parts[0]]
    if not tables or len(set(nested) - tables) >= len(tables):
        is_paired = folders.label_files(list(members.values()))
        if (nested or not request.labelled) and not is_paired:
            return [folders.FolderTable(file, list(members), request)]
        tables = set(members)
    for path in sorted(members.keys() - tables):
        event = "Skipped {}, as only tables are read from that folder."
        log.add(event, members[path].name, unit="file")
    return [members[path] for path in sorted(tables)]


def _add_labels(table: Table, file: File, request: ReadOptions, log: Log) -> None:
    beside = _table(file, ReadOptions(labelled=False, header=request.header), log)
    with blamed_on(f"{table.name} or {file.name}"):
        cells = [batch[0] for batch in beside.batches(range(len(beside.columns))[-1:], log)]
        rows = sum(len(batch[0]) for batch in table.batches(range(len(table.columns))[:1], Log()))
    labels = pa.concat_arrays([strings([]), *map(as_text, cells)])
    fits = 0 < rows <= len(labels) and not "".join(labels[rows:].to_pylist()).strip()
    if not fits or beside.columns[:-1] not in ([], ["1"]):  # which is a data frame's index
        fault = f"{table.name} has {rows:,} rows, and {file.name} has {len(labels):,}"
        raise InputError(f"{fault}; give a file with one column, and one label for each row.")
    table.label_column = len(table.columns)
    table.add("label", labels)


def _table(file: File, request: ReadOptions, log: Log) -> Table:
    with blamed_on(file.name):
        magic = file.start(512)
        is_parquet = magic.startswith(b"PAR1\x15") or file.suffix == ".parquet"
        kinds = (kind for kind, start in _NOT_READ.items() if re.match(start, magic, re.DOTALL))
        if kind := next(kinds, _SUFFIXES_NOT_READ.get(file.suffix)):
            cure = _CURES.get(kind.split()[-1], "export the texts and labels as CSV")
            raise InputError(f"{file.name} is {kind}, which termsieve does not read; {cure}.")
        if is_parquet or magic.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
            from termsieve.reading.columnar import ColumnarTable, arrow_batches, parquet_batches

            read = parquet_batches if is_parquet else arrow_batches
            return ColumnarTable(file.name, partial(read, file))
        if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from termsieve.reading.workbook import WorkbookTable

            return WorkbookTable(file, request, log)
        return _text_table(TextFile(file, request), request, log)


def _text_table(text: TextFile, request: ReadOptions, log: Log) -> Table:
    head, suffix = next(text.chunks(Log()), b""), text.file.suffix
    if len(head) - len(head.translate(None, _CONTROL_BYTES)) > 4 + len(head) // 50:
        raise InputError(f"{text.name} is not text or a known format; save it as CSV.")
    if request.delimiter is None:
        if suffix in (".json", ".jsonl", ".ndjson") or JsonTable.start.match(head):
            return JsonTable(text, head, request)
        if ArffTable.start.match(head):
            return ArffTable(text)
        if FastTextLines.recognises(head):
            return FastTextLines(text)
    is_whole = len(text.file.start(limits.FIRST_BLOCK_BYTES)) < limits.FIRST_BLOCK_BYTES
    layout = find_layout(head, is_whole, suffix, request)
    if layout and layout.dialect.delimiter == " " and not layout.well_quoted:
        return LabelFirstLines(text)
    clear = request.delimiter or (layout and (layout.names or (layout.tidy and not layout.spaced)))
    if request.labelled and not clear and LabelFirstLines.recognises(head):
        log.about(text.name, "took the first word of each line for its label")
        return LabelFirstLines(text)
    told = request.labelled or request.text or request.delimiter
    if layout and layout.width > 1 and not (layout.top or told):
        log.about(text.name, "found a table with no header; --delimiter none reads whole lines")
    return DelimitedTable(text, layout) if layout else PlainLines(text)
