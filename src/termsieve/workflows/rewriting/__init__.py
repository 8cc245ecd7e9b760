"""A user's file with new labels in some rows, and all else as it was."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from termsieve.reading.columnar import ColumnarTable
from termsieve.reading.columns import Roles
from termsieve.reading.delimited import DelimitedTable
from termsieve.reading.files import File
from termsieve.reading.lines import FastTextLines, LabelFirstLines
from termsieve.reading.records import JsonTable
from termsieve.reading.table import Table
from termsieve.reading.workbook import WorkbookTable
from termsieve.support.errors import InputError
from termsieve.workflows.rewriting import binary, json_text, lines
from termsieve.workflows.rewriting.cells import CannotRewriteError, Edits, Labels, edits_for

__all__ = ["CannotRewriteError", "Labels", "packed", "rewritten"]

# The writer of each kind of table, and the extensions that such a file may have.
_FORMATS: dict[type[Table], tuple[Callable[[Any, Edits], bytes], tuple[str, ...]]] = {
    DelimitedTable: (lines.delimited, (".csv", ".tsv", ".tab", ".psv")),
    FastTextLines: (lines.fasttext, ()),
    LabelFirstLines: (lines.label_first, ()),
    JsonTable: (json_text.records, (".json", ".jsonl", ".ndjson")),
    ColumnarTable: (binary.columnar, (".parquet", ".arrow", ".feather")),
    WorkbookTable: (binary.workbook, (".xlsx", ".xlsm", ".xls", ".ods")),
}
_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 6, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def rewritten(roles: Roles, labels: dict[int, Labels], separator: str | None) -> bytes:
    """Return a table's file, unpacked, with these labels in the rows of these numbers."""
    if type(roles.table) not in _FORMATS:
        raise CannotRewriteError("termsieve does not write its format")
    write, _ = _FORMATS[type(roles.table)]
    return write(roles.table, edits_for(roles, labels, separator))


def packed(data: bytes, table: Table, name: str | None) -> bytes:
    """Compress a table's file as its new name says. Refuse a name of another format."""
    suffix = File(Path(), name or "").suffix
    own = table.file.suffix
    _, usual = _FORMATS.get(type(table), (None, ()))
    fitting = [own] if own in usual and type(table) is not JsonTable else [own, *usual]
    named = {".zip", *(each for _, suffixes in _FORMATS.values() for each in suffixes)}
    if suffix in named.difference(fitting):
        right = own or next(iter(usual), ".txt")
        raise InputError(f"--apply writes the format that it read; give -o corrected{right}.")
    return _PACKERS.get(Path(name or "").suffix.lower(), bytes)(data)
