"""Applying a corrected audit table to the data that it came from."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from termsieve.counts.spellings import align_labels
from termsieve.reading import ReadOptions, Source, limits, open_data
from termsieve.reading.choosing import merges
from termsieve.report.tables import escape_formula
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.names import label_key
from termsieve.text.inputs import with_fields
from termsieve.workflows.audit import text_hashes
from termsieve.workflows.rewriting import CannotRewriteError, Labels, packed, rewritten

log = logging.getLogger("termsieve")

_COMPARED = 200  # letters and digits of a text; a spreadsheet cuts a long cell short
_NAMED = 10  # rows in a note


class Correction(NamedTuple):
    """The label that a row should have, and the text by which the row is recognised."""

    label: str
    text: str
    rows: int | None  # that it stands for, if the list says


def read_corrections(path: str) -> dict[int, Correction]:
    """Read the columns `row`, `label` and, if they are there, `rows` and `text`."""
    request = ReadOptions(labelled=False, text=("1",), header=True)
    with open_data([path], request) as source:
        table = source.parts[0].table if source.parts else None
        columns: dict[str, list[str]] = {}
        for name in "row", "label", "rows", "text":
            own = [each for each in table.columns if each.lower() == name] if table else []
            if len(own) == 1 and source.keep_if_present(own[0]):
                columns[name] = source.read().kept[own[0]].to_pylist()
    if table and not {"row", "label"} <= columns.keys():
        raise InputError(f"{path} needs the columns row and label, as `termsieve audit` writes.")
    rows = columns.get("row", [])
    corrections: dict[int, Correction] = {}
    texts = columns.get("text", [""] * len(rows))
    counts = columns.get("rows", [""] * len(rows))
    for row, label, text, count in zip(rows, columns.get("label", []), texts, counts, strict=True):
        if not (row.strip() or label.strip()):
            continue
        number = _whole_number(row, path, "row number")
        stands_for = _whole_number(count, path, "number of rows") if count.strip() else None
        correction = Correction(label.strip(), text, stands_for)
        if corrections.setdefault(number, correction).label != correction.label:
            raise InputError(f"{path} gives row {number:,} two different labels; keep one.")
    return corrections


def _whole_number(cell: str, path: str, what: str) -> int:
    # A spreadsheet may group the thousands, and pandas may add a point.
    digits = cell.strip().removesuffix(".0")
    if not re.fullmatch(r"[1-9]\d*|[1-9]\d{0,2}([,.'\s]\d{3})+", digits):
        raise InputError(f"In {path}, {cell!r} is not a {what}; leave that column as it was.")
    return int(re.sub(r"\D", "", digits))


def corrected_copy(
    files: Source, request: ReadOptions, corrections: dict[int, Correction], name: str | None
) -> bytes:
    """Return a copy of the data's file, in which only the corrected labels differ.

    The copy is read back first, and refused unless it says what was meant. `name` is where it
    will go, whose extension must suit the data's format.
    """
    changes = _changes(files, corrections)
    try:
        if len(files.parts) > 1 or files.parts[0].table.file is None:
            raise CannotRewriteError("it is not one file")
        if changes and merges(request.classes):
            raise CannotRewriteError("--classes has merged its labels")
        table = files.parts[0].table
        data = table.file.start(-1)
        if changes:
            with TemporaryDirectory(prefix="termsieve-") as folder:
                (copy := Path(folder, f"copy{table.file.suffix}")).write_bytes(data)
                data = _checked(files, request, changes, copy)
        data = packed(data, table, name)
    except CannotRewriteError as error:
        raise InputError(
            f"The corrections cannot be written into this data, because {error}. Give "
            "--labels-only -o labels.jsonl, and then read the data with --label-file labels.jsonl."
        ) from error
    _report(changes, corrections)
    return data


def corrected_labels(files: Source, corrections: dict[int, Correction]) -> Iterator[str]:
    """Yield a line of JSON with the label of each row, as `--label-file` reads it."""
    changes = _changes(files, corrections)
    done = 0

    def line(label: Any) -> str:
        return json.dumps({"label": "NULL" if label is None else label}, ensure_ascii=False) + "\n"

    for batch in files.batches():
        assert batch.labels is not None
        for at, (row, label) in enumerate(
            zip(batch.rows.tolist(), batch.labels.to_pylist(), strict=True)
        ):
            if row in changes:
                new = changes[row].new
                label = new if files.multilabel else new and new[0]
            elif batch.shares is not None and label is not None:
                label = dict(
                    zip(batch.shares.classes, batch.shares.values[at].tolist(), strict=True)
                )
            # Objects and lists go as text, so that each stays one cell.
            cell = (
                json.dumps(label, ensure_ascii=False) if isinstance(label, dict | list) else label
            )
            yield line(None) * (row - done - 1) + line(cell)
            done = row
    yield line(None) * (sum(roles.table.size for roles in files.parts) - done)
    _report(changes, corrections)


class _Change(NamedTuple):
    old: Labels
    new: Labels


def _as_labels(label: Any) -> Labels:
    return [label] if isinstance(label, str) else label


def _changes(files: Source, corrections: dict[int, Correction]) -> dict[int, _Change]:
    """Check the corrections against the data, and return those that change a label, by row."""
    old: dict[int, Labels] = {}
    known: set[str] = set()
    for batch in files.batches():
        assert batch.labels is not None
        labels = batch.labels.flatten() if files.multilabel else batch.labels
        known.update(labels.drop_null().unique().to_pylist())
        for at in np.flatnonzero(np.isin(batch.rows, list(corrections))).tolist():
            row = int(batch.rows[at])
            _check_text(row, corrections[row].text, batch.texts[at].as_py())
            old[row] = _as_labels(batch.labels[at].as_py())
    if absent := corrections.keys() - old.keys():
        rows = sum(roles.table.size for roles in files.parts)
        fault = (
            f"the data has {rows:,} rows" if max(absent) > rows else "it is not one that is read"
        )
        raise InputError(f"Row {max(absent):,} is corrected, but {fault}.")
    spelled = {escape_formula(label): label for label in known} | {x: x for x in sorted(known)}
    changes = {}
    for row, correction in corrections.items():
        cell = correction.label
        typed = [part.strip() for part in (cell.split("|") if files.multilabel else [cell])]
        new: Labels = [spelled.get(x, x) for x in align_labels(filter(None, typed), spelled)]
        if (cell == "NULL" and cell not in known) or not (new or files.multilabel):
            new = None
        if set(new or ()) != set(old[row] or ()) or (new is None and old[row] is not None):
            changes[row] = _Change(old[row], new and list(dict.fromkeys(new)))
        for label in set(new or ()) - known:
            warn(f"The label {label!r} is new, and becomes a class; check its spelling.")
    return _with_copies(files, changes, corrections)


def _with_copies(
    files: Source, changes: dict[int, _Change], corrections: dict[int, Correction]
) -> dict[int, _Change]:
    """Extend each change to the rows that its line stands for. A row with its own line keeps it."""
    reached: dict[int, _Change] = {}
    for rows in _alike_rows(files) if changes else ():
        listed = [row for row in rows if row in corrections and corrections[row].rows != 1]
        if not (changed := [row for row in listed if row in changes]):
            continue
        first = changed[0]
        if (count := corrections[first].rows) not in (None, len(rows)):
            raise InputError(
                f"Row {first:,} stands for {count:,} rows in the corrections, but the data has "
                f"{len(rows):,} with its text and label. Give the same DATA and options as for "
                "the audit."
            )
        copies = [row for row in rows if row not in corrections]
        if copies and any(changes.get(row) != changes[first] for row in listed):
            raise InputError(
                f"Rows {', '.join(map(str, listed))} have the same text and label but different "
                f"corrections, so the label of row {copies[0]} is in doubt; correct them alike."
            )
        reached |= dict.fromkeys(copies, changes[first])
    return changes | reached


def _alike_rows(files: Source) -> Iterable[list[int]]:
    """Group the rows by their text, fields and labels. Test rows are not like training rows."""
    alike = defaultdict(list)
    for batch in files.batches():
        assert batch.labels is not None
        texts = text_hashes(with_fields(batch.texts, batch.fields)).tolist()
        labels = map(str, batch.labels.to_pylist())
        sides = [False] * len(batch) if batch.is_test is None else batch.is_test.tolist()
        for row, *key in zip(batch.rows.tolist(), texts, labels, sides, strict=True):
            alike[tuple(key)].append(row)
    return alike.values()


def _report(changes: dict[int, _Change], corrections: dict[int, Correction]) -> None:
    log.info("Changed the label of %s.", counted(len(changes), "row"))
    if copies := sorted(changes.keys() - corrections.keys()):
        rows = ", ".join(map(str, copies[:_NAMED])) + ("…" if copies[_NAMED:] else ".")
        repeat = counted(len(copies), "row repeats", "rows repeat")
        log.info("Of those, %s the text and old label of a listed row: %s", repeat, rows)


def _checked(files: Source, request: ReadOptions, changes: dict[int, _Change], copy: Path) -> bytes:
    """Correct a copy of the data, and return it once all its rows are known to read rightly."""
    roles = files.parts[0]
    request = replace(request, classes=limits.MAX_CLASSES, where=(), text_hint=files.text_columns)
    request = replace(request, label_hint=files.label_column, label_separator=files.label_separator)
    if set(roles.label.columns if roles.label else ()) & {*roles.table.added, *roles.table.derived}:
        raise CannotRewriteError("its labels are not cells of the file")
    before, was_multilabel = _contents(copy, request)
    wanted: dict[int, Labels] = {}
    for row, (old, new) in changes.items():
        # The list did not show the labels that --classes left out.
        hidden = [label for label in before[row][1] or () if label not in (old or ())]
        wanted[row] = new if new is None or not was_multilabel else [*hidden, *new]
    copy.write_bytes(data := rewritten(roles, wanted, files.label_separator))
    try:
        after, is_multilabel = _contents(copy, request)
    except InputError as error:
        raise CannotRewriteError("it could no longer be read") from error

    def meaning(text: int, labels: Labels) -> tuple[int, set[str], bool]:
        return text, set(map(label_key, labels or ())), is_multilabel and labels is None

    for row in sorted(before.keys() | after.keys()):
        text, labels = before.get(row, (0, None))
        if meaning(text, wanted.get(row, labels)) != meaning(*after.get(row, (0, None))):
            raise CannotRewriteError(f"row {row:,} would then be read wrongly")
    return data


def _contents(path: Path, request: ReadOptions) -> tuple[dict[int, tuple[int, Labels]], bool]:
    """Return the hash of each row's text with its labels, and whether rows may have several."""
    with open_data([str(path)], request) as source:
        batch = source.read()
        assert batch.labels is not None
        if batch.shares is not None:
            raise CannotRewriteError("its labels are votes or shares")
        texts = map(hash, batch.texts.to_pylist())
        rows = zip(texts, map(_as_labels, batch.labels.to_pylist()), strict=True)
        return dict(zip(batch.rows.tolist(), rows, strict=True)), source.multilabel


def _check_text(row: int, expected: str, found: str) -> None:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text))[:_COMPARED].casefold()

    if expected and letters(expected) != letters(found):
        raise InputError(
            f"The text of row {row:,} is not the one in the corrections. Give the same DATA and "
            "options as for the audit. If only a spreadsheet changed the text, empty that cell."
        )
