"""Which reader each file gets, and the formats that are known but not read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import accumulate

import pyarrow as pa

from termsieve.reading import folders, limits
from termsieve.reading.delimited import DelimitedTable
from termsieve.reading.files import File, TextFile, blamed_on, find_files
from termsieve.reading.layout import find_layout
from termsieve.reading.lines import ArffTable, FastTextLines, LabelFirstLines, PlainLines
from termsieve.reading.mail import MailTable, is_mail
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
_AS_CSV = "save a CSV file with the columns text and label"
_FROM_MANAGER = "import it into a reference manager such as Zotero, and export CSV"
_FEATURES = r"[-+\d.,]+(\s+(qid|\d+):[-+\d.eE]+)+\s*(#.*)?"
_NAMESPACES = r"[-+\d][\d.,:]*( [\d.]+)* ('?\w+)?\|(\w[\w:.]* .*| \S+:[-.\d].*)"
_TOKEN = r"(\S+[ \t]+){1,9}(O|[BIES]-\S+)|\d[\d.-]*(\t[^\t]+){9}"
# Formats of text: how they start, what nearly every line is like, and the cure.
_NOT_LINES = {
    "an RIS file": (r'([^"]{0,500}\n)?TY  - [A-Z]+\s+[A-Z][A-Z\d]  -', ".*", _FROM_MANAGER),
    "a MEDLINE or BibTeX file": (r"(?i)(\s|%.*\n)*(PMID- \d|@[a-z]+\{\S+,\s)", ".*", _FROM_MANAGER),
    "Rasa data": (r"(\s|[-#<].*\n)*## ?intent:", ".*", f"{_AS_CSV}, each example by its intent"),
    "a libsvm file": ("", _FEATURES, "it holds no words, so give the texts that it was made from"),
    "a Vowpal Wabbit file": ("", _NAMESPACES, f"{_AS_CSV}, from after and before the first |"),
    "a CoNLL file": (r"(?s)(?=.*\n\r?\n).*(\s[BIS]-|\n1\t)", _TOKEN, f"{_AS_CSV}, by sentence"),
}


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
    from_outside = request.label_file if request.labelled else None
    labels = {} if from_outside else folders.label_files(files)
    for file in set(files).difference(labels, labels.values()) if labels else ():
        log.add("Skipped {} with no file of labels.", file.name, unit="file")
    columns = folders.path_columns(list(labels) or files, request.labelled)
    own = replace(request, labelled=False) if labels or from_outside else request
    tables = []
    for entry in labels or found:
        tables.append(table := _table(entry, own, log) if isinstance(entry, File) else entry)
        if isinstance(entry, File):
            table.file = entry
            if labels:
                _add_labels([table], labels[entry], request, log)
            for name, values in columns.items():
                if table.columns and name not in table.columns:
                    table.add(name, scalar(values.get(entry, "")))
    if from_outside:
        _add_labels(tables, find_files([from_outside], cleanup)[0], request, log)
    yield from tables


def _entries(file: File, request: ReadOptions, log: Log, cleanup: ExitStack) -> list[File | Table]:
    """Return a file, the tables in a folder or an archive, or a folder of documents."""
    with blamed_on(file.name):
        if file.path.is_file() and file.start(4) == b"PK\x03\x04":
            file = folders.unzipped(file, cleanup)
    if not file.path.is_dir():
        return [file]
    paths = folders.without_twins(file, folders.files_in(file), log)
    members = {path: folders.member(file, path) for path in paths}
    tables = {path for path in members if folders.TABLE_SUFFIX.fullmatch(members[path].suffix)}
    nested = [path for path in members if len(path.parts) > 1 and "=" not in path.parts[0]]
    if not tables or len(set(nested) - tables) >= len(tables):
        is_paired = folders.label_files(list(members.values()))
        if (nested or not request.labelled) and not is_paired:
            with blamed_on(file.name):
                return [folders.FolderTable(file, list(members), request)]
        tables = set(members)
    for path in sorted(members.keys() - tables):
        event = "Skipped {}, as only tables are read from that folder."
        log.add(event, members[path].name, unit="file")
    return [members[path] for path in sorted(tables)]


def _add_labels(tables: list[Table], file: File, request: ReadOptions, log: Log) -> None:
    """Give the rows of some tables the labels in a file, in turn."""
    beside = _table(file, ReadOptions(labelled=False, header=request.header), log)
    with blamed_on(f"{tables[0].name} or {file.name}"):
        cells = [batch[0] for batch in beside.batches(range(len(beside.columns))[-1:], log)]
        sizes = [
            sum(len(b[0]) for b in t.batches(range(len(t.columns))[:1], Log())) for t in tables
        ]
    labels = pa.concat_arrays([strings([]), *map(as_text, cells)])
    rows = sum(sizes)
    fits = 0 < rows <= len(labels) and not "".join(labels[rows:].to_pylist()).strip()
    if not fits or beside.columns[:-1] not in ([], ["1"]):  # which is a data frame's index
        fault = f"The data has {rows:,} rows, and {file.name} has {len(labels):,}"
        cure = "if they label one file of several, give only that file"
        raise InputError(f"{fault}; give one column with a label for each row, or {cure}.")
    for table, start in zip(tables, accumulate([0, *sizes]), strict=False):
        table.label_column = len(table.columns)
        table.add("label", labels[start:])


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
        if request.delimiter is None and is_mail(file):
            return MailTable(file)
        return _text_table(TextFile(file, request), request, log)


def _refuse_other_formats(name: str, head: str) -> None:
    lines = [line.strip() for line in head.split("\n")[:60] if line.strip()[:1] not in ("", "#")]
    for kind, (start, line, cure) in _NOT_LINES.items():
        fitting = sum(bool(re.fullmatch(line, each)) for each in lines)
        if re.match(start, head[:5000]) and fitting >= 0.9 * len(lines) > 0:
            raise InputError(f"{name} is {kind}, which termsieve does not read; {cure}.")


def _text_table(text: TextFile, request: ReadOptions, log: Log) -> Table:
    head = next(text.chunks(Log()), b"")
    suffix = text.file.suffix
    if len(head) - len(head.translate(None, _CONTROL_BYTES)) > 4 + len(head) // 50:
        raise InputError(f"{text.name} is not text or a known format; save it as CSV.")
    if request.delimiter is None:
        _refuse_other_formats(text.name, head[:100_000].decode(errors="ignore"))
        if suffix in (".json", ".jsonl", ".ndjson") or JsonTable.start.match(head):
            return JsonTable(text, head, request)
        if ArffTable.start.match(head):
            return ArffTable(text)
        if FastTextLines.recognises(head):
            return FastTextLines(text)
    is_whole = len(text.file.start(limits.FIRST_BLOCK_BYTES)) < limits.FIRST_BLOCK_BYTES
    layout = find_layout(head, is_whole, suffix, request)
    has_cells = layout and layout.well_quoted and (layout.names > 1 or layout.fit >= 0.9)
    if layout and layout.dialect.delimiter == " " and not has_cells:
        return LabelFirstLines(text)
    clear = request.delimiter or (layout and (layout.names or (layout.tidy and not layout.spaced)))
    if request.labelled and not clear and LabelFirstLines.recognises(head):
        log.about(text.name, "took the first word of each line for its label")
        return LabelFirstLines(text)
    told = request.labelled or request.text or request.delimiter
    if layout and layout.width > 1 and not (layout.top or told):
        log.about(text.name, "found a table with no header; --delimiter none reads whole lines")
    return DelimitedTable(text, layout) if layout else PlainLines(text)
