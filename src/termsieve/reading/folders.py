"""Folders and zip archives: their files, the columns that their paths hold, and documents."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote
from zipfile import ZipFile

from termsieve.reading.files import File, TextFile, blamed_on
from termsieve.reading.mail import MAIL_COLUMNS, MAIL_SUFFIXES, is_mail, messages
from termsieve.reading.names import FILE_COLUMN, SPLIT_PARTS, is_common_name, split_part
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import Columns, Log, Table, in_blocks, listed
from termsieve.support.errors import InputError
from termsieve.support.names import name_words

_CLUTTER = re.compile(
    r"(?i)\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|_(success|\w*metadata|started.*|commit.*)"
    r"|_temporary|__pycache__|.*(~|\.(bak|tmp|orig|swp|crc))"
    r"|(readme|(?-i:LICEN[CS]E))(\..*)?|(dataset_infos?|dataset_dict|state)\.json"
)
TABLE_SUFFIX = re.compile(r"\.(parquet|arrow|feather|[ct]sv|jsonl?|ndjson|xlsx|arff)")
_VERSIONED = re.compile(r"(.*/)?(_delta_log/.*|metadata/.*\.metadata\.json)")
_SIDECARS = {".json", ".xml", ".yaml", ".yml", ".ann", ".meta"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml", "word/document.xml"}
_LABELS = {"label", "labels", "y"}
_TEXTS = {"text", "texts", "sentences", "docs", "data", "seq", "in", "x", "txt"}


def unzipped(file: File, cleanup: ExitStack) -> File:
    """Return what a zip archive holds, as a temporary file or folder. A workbook stays whole."""
    # zipfile raises RuntimeError for a password, and for an unknown compression.
    with blamed_on(file.name, RuntimeError, ValueError), ZipFile(file.path) as archive:
        if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return file
        file.check_expansion(sum(part.file_size for part in archive.infolist()))
        archive.extractall(folder := cleanup.enter_context(TemporaryDirectory(prefix="termsieve-")))
    found = File(Path(folder), file.name)
    return member(found, Path(os.path.commonpath(files_in(found) or [Path()])))


def files_in(folder: File) -> list[Path]:
    """Return sorted paths relative to the folder, without hidden and system files."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename} ({error.strerror}); check the path.")

    found: list[Path] = []
    for parent, folders, names in os.walk(folder.path, onerror=refuse, followlinks=True):
        place = Path(parent).relative_to(folder.path)
        # A link back to a folder above would never end.
        if Path(parent).resolve() in {(folder.path / up).resolve() for up in place.parents}:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not _CLUTTER.fullmatch(name) or name[0].isalpha()]
        found += [place / name for name in names if not _CLUTTER.fullmatch(name)]
    return sorted(found)


def without_twins(folder: File, paths: list[Path], log: Log) -> list[Path]:
    """Leave out the files that only describe or repeat a document. Refuse to read a table twice."""
    if any(_VERSIONED.fullmatch(path.as_posix()) for path in paths):
        fault = f"{folder.name} is a Delta or Iceberg table, whose files include deleted rows"
        raise InputError(f"{fault}; export its current rows to one Parquet file.")
    namesakes = defaultdict(list)
    twins = set[Path]()
    for path in paths:
        namesakes[path.parent, re.sub(r"(\.[A-Za-z]\w*)+$", "", path.name)].append(path)
    for group in (group for group in namesakes.values() if group[1:]):
        tables = [path for path in group if TABLE_SUFFIX.fullmatch(member(folder, path).suffix)]
        if len({re.sub(r"\.\w+(\.(gz|bz2|xz|zst))?$", "", p.name) for p in tables}) < len(tables):
            names = listed(str(member(folder, path).name) for path in tables)
            raise InputError(f"{names} may hold the same rows; name the files to read.")
        texts = [path for path in group if path.suffix in (".txt", ".eml")]
        texts = texts or [path for path in group if path.suffix not in _SIDECARS]
        others = {path for path in group if _LABELS.isdisjoint(name_words(path.suffix))}
        twins.update(others.difference(texts) if texts and len(group[0].parts) > 1 else ())
    for path in sorted(twins):
        log.add("Skipped {} beside a text of the same name.", str(folder.name / path), unit="file")
    return [path for path in paths if path not in twins]


def member(folder: File, path: Path) -> File:
    """Return the file at a relative path in a folder."""
    part = next(filter(None, map(split_part, path.parts)), "")
    return File(folder.path / path, str(folder.name / path), part)


def label_files(files: Sequence[File]) -> dict[File, File]:
    """Return files of texts with their files of labels, as in `val_text` and `val_labels`."""
    groups = defaultdict(list)
    for file in files:
        words = set(name_words(file.path.name))
        groups[file.path.parent, *sorted(words - _LABELS - _TEXTS)].append((words & _LABELS, file))
    pairs = (sorted(group, key=lambda pair: len(pair[0])) for group in groups.values())
    found = {two[0][1]: two[1][1] for two in pairs if [bool(w) for w, _ in two] == [False, True]}
    has_tables = any(TABLE_SUFFIX.fullmatch(file.suffix) for file in files)
    return {} if has_tables or 4 * len(found) <= len(files) else found  # which may be chance


def path_columns(files: Sequence[File], labelled: bool) -> dict[str, dict[File, str]]:
    """Return what differs among the paths: Hive's `name=value`, a split, and a class's name."""
    columns: dict[str, dict[File, str]] = defaultdict(dict)
    for file in files:
        for name, value in re.findall(r"([^/=]+)=([^/]*)/", Path(file.name).as_posix()):
            columns[name][file] = unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "")
    if labelled and all(file.part for file in files):
        columns.setdefault("split", {file: file.part for file in files})
    words = [re.split(r"[._-]", Path(file.name).name) for file in files]
    shared = set(SPLIT_PARTS).union(set(words[0]).intersection(*words) if words else ())
    names = ["_".join(word for word in own if word not in shared) for own in words]
    if labelled and all(re.fullmatch(r"\D+", name) and not is_common_name(name) for name in names):
        columns.setdefault(FILE_COLUMN, dict(zip(files, names, strict=True)))
    return {name: values for name, values in columns.items() if len(set(values.values())) > 1}


class FolderTable(Table):
    """A folder of documents: `class/file`, or `train/class/file` and `test/class/file`."""

    text_column = 0
    label_column = 1

    def __init__(self, folder: File, paths: list[Path], request: ReadOptions) -> None:
        self._folder = folder
        self._paths = paths
        self._request = request
        tops = {split_part(path.parts[0]) for path in paths if len(path.parts) > 1}
        self._has_split = any(len(path.parts) > 2 for path in paths) and all(tops)
        some = [p for p in paths if p.suffix in MAIL_SUFFIXES] or paths[:: len(paths) // 9 + 1]
        has_mail = any(is_mail(member(folder, path)) for path in some)
        further = (["split"] if self._has_split else []) + (MAIL_COLUMNS[1:] if has_mail else [])
        super().__init__(folder.name, ["text", "label", "file", *further])

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        return in_blocks(self._rows(0 in wanted, log), wanted)

    def _rows(self, with_text: bool, log: Log) -> Iterator[list[bytes]]:
        for path in self._paths:
            file = member(self._folder, path)
            folders = path.parts[self._has_split : -1]
            names = [folders[0] if folders else "", path.as_posix()]
            names += [file.part or "train"] if self._has_split else []
            cells = [name.encode(errors="replace") for name in names]
            with blamed_on(file.name):
                if "sender" in self.columns and is_mail(file):
                    yield from ([text, *cells, *more] for text, *more in messages(file))
                else:
                    text = TextFile(file, self._request).whole(log) if with_text else b""
                    yield [text, *cells, b"", b""]
