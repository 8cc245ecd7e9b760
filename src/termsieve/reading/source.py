"""Any number of files as one stream of texts and labels."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain, pairwise
from typing import Any, Self, TypeAlias, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.reading import limits
from termsieve.reading.columns import ColumnFinder, Roles
from termsieve.reading.files import blamed_on, too_long
from termsieve.reading.formats import open_tables
from termsieve.reading.labels import Classes, Shares
from termsieve.reading.names import FILE_COLUMN, LABEL_NAMES, is_number, name_key, name_rank
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import EMPTY_ROWS, STORED, Log, Table, listed
from termsieve.reading.values import Values, add_periods
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import TEXT, as_text, numbers, scalar, to_numpy
from termsieve.support.cells import NumberSurvey, categories, read_numbers
from termsieve.support.dates import look_like_dates
from termsieve.support.errors import InputError
from termsieve.text.inputs import COLUMN_SEPARATOR

Cells: TypeAlias = dict[int, ArrowArray]  # some rows of a table, by column

_ROW = -1  # the key of the rows' numbers among their cells
_MOST_UNUSED = 50
_FOOTER = re.compile(r"(?i)((grand |sub)?total|sum|summe|count)s?[\s\d:,.]*|\(?\d+ rows\b.*")


@dataclass(frozen=True)
class Batch:
    """Consecutive rows: their texts and labels, and whatever else was asked for."""

    texts: ArrowArray  # large_string; a missing text is ""
    labels: ArrowArray | None  # string, or list<string>; null where a row has no label
    is_test: Array | None
    groups: ArrowArray | None
    kept: dict[str, ArrowArray]
    shares: Shares | None = None  # if labels are probabilities; `labels` then has the likeliest
    times: Array | None = None  # datetime64[s]; NaT where missing
    fields: dict[str, ArrowArray] = field(default_factory=dict)  # float64 or string; may be null
    # From 1 below the header, and on through the files. Rows that are left out keep their number.
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.texts)

    def part(self, start: int, stop: int) -> "Batch":
        """Return some consecutive rows."""
        return Batch(**_sliced(vars(self), slice(start, stop)))


class _Survey:
    """What must be known of all rows before any can be read."""

    def __init__(self, classes: Classes, values: Values, request: ReadOptions) -> None:
        self.classes = classes
        self.values = values
        self.sizes: Counter[str] = Counter()  # the rows of each file
        self._where = request.where
        self._kept = 0
        self._seen: set[str] = set()  # some values of the columns that --where names

    def count(self, roles: Roles, cells: Cells) -> None:
        self.values.count(roles, cells)
        mask = _meets_conditions(roles, cells)
        self._kept += int(mask.sum())
        for index, _ in roles.where if len(self._seen) < 1000 else ():
            self._seen.update(as_text(cells[index], ",").unique()[:1000].to_pylist())
        self.classes.count(roles, _only(cells, mask))
        if not mask.all():
            self.classes.count_left_out(roles, _only(cells, ~mask))

    def merge(self, other: "_Survey") -> "_Survey":
        self.classes.merge(other.classes)
        self.values.merge(other.values)
        self.sizes += other.sizes
        self._kept += other._kept
        self._seen |= other._seen
        return self

    def settled(self) -> "_Survey":
        if self._seen and not self._kept:
            seen = sorted(self._seen)
            asked = self._where[0].partition("=")[2]
            near = listed(difflib.get_close_matches(asked.lower(), seen) or seen)
            raise InputError(f"No row has {' and '.join(self._where)}; the values include {near}.")
        self.classes.settled()
        self.values.settled()
        return self


def open_data(paths: Sequence[str], request: ReadOptions = ReadOptions()) -> "Source":  # noqa: B008
    """Open files, folders, patterns, `-` or an Arrow table, for use in a `with` statement."""
    with ExitStack() as cleanup:
        log = Log()
        parts: list[Roles] = []
        tables = list(open_tables(paths, request, log, cleanup))
        hint = request.label_hint if request.labelled and not request.label else None
        notes = add_periods(tables, [*request.asked_columns, hint or ""], request.date_order)
        hinted = request
        for table in tables:
            with blamed_on(table.name):
                if not (sample := next(table.batches(range(len(table.columns)), Log()), None)):
                    log.add("Found no rows in {}.", table.name, unit="file")
                    continue
                parts.append(ColumnFinder(table, sample, hinted, log).roles())
            _check_columns(parts[-1], parts[0], log)
            # The first table's columns are looked for in the others, in whatever order they come.
            text, label = parts[0].names
            hint = None if label == FILE_COLUMN else label  # which every file would have
            hinted = replace(request, text_hint=text, label_hint=hint)
            if request.time is None:
                time = _time_column(parts)
                hinted = replace(hinted, time=None if time else False, time_hint=time)
        if not parts and request.labelled:
            subject = f"{tables[0].name} has" if len(tables) == 1 else "These files have"
            raise InputError(f"{subject} no rows; give a file with texts and their labels.")
        return Source(parts, request, log.sentences() + notes, cleanup.pop_all())


def _time_column(parts: list[Roles]) -> str | None:
    return parts[0].table.columns[parts[0].time] if parts and parts[0].time is not None else None


def _check_columns(part: Roles, first: Roles, log: Log) -> None:
    """Refuse a file that lacks the first file's label column, rather than guess another."""
    (text, label) = part.names
    (expected_text, expected) = first.names
    if label and expected and name_key(label) != name_key(expected):
        unnamed = label.isdecimal() or expected.isdecimal()
        if FILE_COLUMN in (label, expected) or not (unnamed or name_rank(label, LABEL_NAMES) == 0):
            raise InputError(
                f"{part.table.name} has no column {expected!r}, which holds the labels in "
                f"{first.table.name}; give the files the same header."
            )
    elif list(map(name_key, text)) == list(map(name_key, expected_text)):
        return
    taken = listed(filter(None, [*text, label]))
    log.about(part.table.name, f"took {taken} in place of the first file's columns")


class Source:
    """Opened input, which can be read many times. `notes` is complete after one full pass."""

    def __init__(
        self, parts: list[Roles], request: ReadOptions, notes: list[str], files: ExitStack
    ) -> None:
        self.parts = parts
        self._request = request
        self._files = files
        self.text_columns, self.label_column = parts[0].names if parts else (request.text, None)
        self.notes = list(notes)
        self._opening_notes = notes
        kept = [parts[0].table.columns[index] for index in parts[0].keep] if parts else request.keep
        self.kept_names = list(dict.fromkeys(kept))
        self.field_names = list(request.fields)  # a model's stay as it spells them
        if parts and request.number_fields is None:
            self.field_names = [parts[0].table.columns[index] for index in parts[0].fields]
        self._survey: _Survey | None = None
        self._rows_before = 0  # in the files before this shard

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._files.close()

    @property
    def multilabel(self) -> bool:
        """Whether rows may have several labels."""
        return self._settled().classes.multilabel

    @property
    def label_separator(self) -> str | None:
        """The separator between labels in one cell, as given or detected."""
        return self._settled().classes.separator

    @property
    def time_column(self) -> str | None:
        """The column that gives `Batch.times`, if there is one whose dates can be read."""
        return _time_column(self.parts) and self._settled().values.time_column

    def keep_if_present(self, name: str) -> bool:
        """Keep only this column from now on, if every file has it. Return whether they do."""
        if not (self.parts and all(name in roles.table.columns for roles in self.parts)):
            return False
        self.parts = [replace(r, keep=[r.table.columns.index(name)]) for r in self.parts]
        self.kept_names = [name]
        return True

    def batches(self) -> Iterator[Batch]:
        """Bounded batches in file order. The first call looks through all the labels first."""
        log = Log()
        yield from filter(len, (self._batch(*part, log) for part in self._cells(log, whole=True)))
        self._report(log)

    def read(self) -> Batch:
        """Every row, in a single pass."""
        return cast(Batch, self.read_within(math.inf))

    def read_within(self, most_bytes: float) -> Batch | None:
        """`read`, unless the columns in use take more than this."""
        log = Log()
        parts = []
        size = 0
        for roles, cells in self._cells(log, whole=True):
            parts.append((roles, cells))
            if (size := size + sum(column.nbytes for column in cells.values())) > most_bytes:
                parts.clear()
                pa.default_memory_pool().release_unused()
                return None
        self._survey = self._survey or self._surveyed(parts).settled()
        batches = [self._batch(*parts.pop(0), log) for _ in range(len(parts))]
        self._report(log)
        nothing = pa.nulls(0, pa.string())
        empty = Batch(nothing.cast(TEXT), None, None, None, dict.fromkeys(self.kept_names, nothing))
        return Batch(**_joined([vars(batch) for batch in batches])) if batches else empty

    def unused_columns(self, rows: Array) -> dict[str, ArrowArray]:
        """Return the columns that could be fields, typed as such, for these of `Batch.rows`.

        This takes a further pass, if there are such columns. Prose and dates are left out.
        """
        spare = [roles.spare for roles in self.parts] or [[]]
        names = [name for name in spare[0] if all(each.count(name) == 1 for each in spare)]
        if not (names := names[:_MOST_UNUSED]) or not len(rows):
            return {}
        ordered, places = np.unique(rows, return_inverse=True)
        parts = []
        done = self._rows_before
        for table in (roles.table for roles in self.parts):
            with blamed_on(table.name):
                for batch in table.batches(list(map(table.columns.index, names)), Log()):
                    start, stop = np.searchsorted(ordered, [done, done + len(batch[0])], "right")
                    own = numbers(ordered[start:stop] - done - 1)
                    parts.append([as_text(column.take(own), ",") for column in batch])
                    done += len(batch[0])
        found = {}
        for name, pieces in zip(names, zip(*parts, strict=True), strict=True):
            cells = pa.concat_arrays(pieces).take(numbers(places))
            if (survey := NumberSurvey.of(cells)).is_numbers:
                mark = self._request.decimal or survey.decimal(True) or "."
                found[name] = read_numbers(cells, mark)
            elif not look_like_dates(cells):
                found[name] = categories(cells)
        return found

    def shards(self, spread: Callable[[Any, list["Source"]], list[Any]]) -> list["Source"]:
        """A source for each file, which can be pickled and reads its cells as the others do.

        `spread(work, shards)` gives `work(shard)` for each, from wherever it ran. Without labels,
        the files' sizes are not known, so each shard numbers its rows from 1.
        """
        shards = [copy(self) for _ in self.parts]
        for shard, part in zip(shards, self.parts, strict=True):
            shard.parts = [part]
            shard._files = ExitStack()
            shard.notes = []
        has_values = self.field_names or _time_column(self.parts)
        if self._survey is None and shards and (self._request.labelled or has_values):
            self._survey = reduce(_Survey.merge, spread(Source._surveyed, shards)).settled()
            self._report(Log())
            return self.shards(spread)
        for before, shard in pairwise(shards if self._request.labelled else ()):
            size = self._settled().sizes[before.parts[0].table.name]
            shard._rows_before = before._rows_before + size
        return shards

    def _cells(self, log: Log, whole: bool) -> Iterator[tuple[Roles, Cells]]:
        """All the columns in use, or only those that a survey needs."""
        done = self._rows_before
        for roles in self.parts:
            table = roles.table
            used = {*(roles.label.columns if roles.label else ()), roles.split}
            # Only a whole row shows whether it is empty, a footer or a repeated header.
            tidying = table.untidy and self._request.labelled
            used |= {*roles.text, roles.group} if whole or tidying else set()
            own = {table.source_of(index) for index in used if index is not None}
            further = [roles.time, *roles.fields, *(index for index, _ in roles.where)]
            further += (
                self._kept_columns(roles) if whole else []
            )  # none of these makes a row worth keeping
            wanted = sorted(index for index in {*own, *used, *further} if index is not None)
            with blamed_on(table.name):
                for batch, following in pairwise(chain(table.batches(wanted, log), [[]])):
                    cells = dict(zip(wanted, batch, strict=True))
                    cells[_ROW] = numbers(np.arange(len(batch[0])) + done + 1)
                    done += len(batch[0])
                    yield roles, _tidy(table, cells, own, not following, log) if tidying else cells

    def _kept_columns(self, roles: Roles) -> list[int]:
        typed = roles.table.typed if self._request.keep_types else ()
        return [index + STORED if index in typed else index for index in roles.keep]

    def _surveyed(self, parts: Iterable[tuple[Roles, Cells]] | None = None) -> _Survey:
        values = Values(_time_column(self.parts), self.field_names, self._request)
        survey = _Survey(Classes(self.label_column or "", self._request), values, self._request)
        for roles, cells in self._cells(Log(), whole=False) if parts is None else parts:
            survey.count(roles, cells)
        survey.sizes.update({roles.table.name: roles.table.size for roles in self.parts})
        return survey

    def _settled(self) -> _Survey:
        self._survey = self._survey or self._surveyed().settled()
        return self._survey

    def _report(self, log: Log) -> None:
        notes = self._settled().classes.notes + self._settled().values.notes
        self.notes[:] = [*self._opening_notes, *log.sentences(), *notes]

    def _batch(self, roles: Roles, cells: Cells, log: Log) -> Batch:
        table = roles.table
        classes = self._settled().classes
        values = self._settled().values
        labels = shares = None
        cells = _only(cells, wanted := _meets_conditions(roles, cells))
        log.add("--where left out {}.", table.name, int((~wanted).sum()))
        if roles.label is not None:
            labels, shares, wanted = classes.apply(*roles.label.read(cells))
            log.add("--classes left out {}.", table.name, int((~wanted).sum()))
            cells = _only(cells, wanted)
        texts, *more = (as_text(cells[index]) for index in roles.text)
        if more:
            texts = pc.binary_join_element_wise(texts, *more, scalar(COLUMN_SEPARATOR))
        sizes = to_numpy(pc.binary_length(texts)) - len(COLUMN_SEPARATOR) * len(more)
        if sizes.max(initial=0) > limits.MAX_ROW_BYTES:
            raise too_long(table.name)
        if table.columns[1:]:  # plain lines may well be blank
            log.add("The text is empty in {}.", table.name, int((sizes == 0).sum()))

        def plain(index: int) -> ArrowArray:
            return as_text(cells[index], ",").cast(pa.string())

        is_test = classes.split.is_test(roles, cells) if classes.split.used else None
        groups = None if roles.group is None else plain(roles.group)
        columns = (cells[i] if i >= STORED else plain(i) for i in self._kept_columns(roles))
        kept = dict(zip(self.kept_names, columns, strict=False))
        times = values.times(roles, cells, len(texts))
        fields = values.fields(roles, cells)
        rows = to_numpy(cells[_ROW])
        return Batch(texts, labels, is_test, groups, kept, shares, times, fields, rows)


def _meets_conditions(roles: Roles, cells: Cells) -> Array:
    """Return a mask of the rows that --where keeps."""
    mask = np.ones(len(cells[_ROW]), bool)
    for index, condition in roles.where:
        mask &= condition.holds(cells[index])
    return mask


def _sliced(value: Any, rows: slice) -> Any:
    """Cut one field of a batch, whatever its type."""
    if isinstance(value, dict):
        return {name: _sliced(each, rows) for name, each in value.items()}
    if isinstance(value, Shares):
        return Shares(value.classes, value.values[rows])
    return None if value is None else value[rows]


def _joined(parts: list[Any]) -> Any:
    """Join one field of consecutive batches, whatever its type."""
    if (first := parts[0]) is None or len(parts) == 1:
        return first
    if isinstance(first, dict):
        return {name: _joined([part[name] for part in parts]) for name in first}
    if isinstance(first, Shares):
        return Shares(first.classes, _joined([part.values for part in parts]))
    return np.concatenate(parts) if isinstance(first, np.ndarray) else pa.concat_arrays(parts)


def _only(cells: Cells, mask: Array) -> Cells:
    rows = numbers(np.flatnonzero(mask))
    return cells if mask.all() else {index: column.take(rows) for index, column in cells.items()}


def _tidy(table: Table, cells: Cells, used: set[int], is_last: bool, log: Log) -> Cells:
    """Drop empty rows, repeats of the header, and a footer. Not for rows to predict."""
    own = sorted(used - table.added.keys(), key=lambda index: cells[index].nbytes)
    kept = np.ones(len(cells[own[0]]), bool)
    names = table.columns
    gaps = [(EMPTY_ROWS, [""] * len(names)), ("Skipped {} repeating the header.", names)]
    for event, values in gaps[: len(own)]:  # one cell is too little for a header
        rows = np.arange(len(kept))
        for index in own:  # the shortest column first, which leaves few rows to look at
            column = cells[index] if index == own[0] else cells[index].take(numbers(rows))
            trimmed = pc.utf8_trim(column, " \t\r\n\xa0\ufeff")
            rows = rows[to_numpy(pc.equal(trimmed, scalar(values[index]))) > 0]
        kept[rows] = False
        log.add(event, table.name, len(rows))
    for last in np.flatnonzero(kept)[-1:].tolist() if is_last and own[1:] else ():
        texts = (cells[index][last].as_py().strip() for index in own)
        words = [text for text in texts if text and not is_number(text)]
        if words and all(len(word) < 40 and _FOOTER.fullmatch(word) for word in words):
            log.about(table.name, f"skipped the footer {listed(words)}")
            kept[last] = False
    return _only(cells, kept)
