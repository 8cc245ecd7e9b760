"""Detection of the columns that hold the text, the label, the split, the group and the date."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import pyarrow.compute as pc

from termsieve.reading import limits, names
from termsieve.reading.choosing import Condition, conditions
from termsieve.reading.names import LABEL_NAMES, TEXT_NAMES, name_key, name_rank
from termsieve.reading.options import ReadOptions
from termsieve.reading.several import MEANINGS, are_stages, meaning_of, name_people
from termsieve.reading.shapes import LabelColumns, list_kind, spelled_value
from termsieve.reading.table import Columns, Log, Table, listed
from termsieve.support.arrays import ArrowArray
from termsieve.support.arrow import as_text
from termsieve.support.choices import ChoiceError
from termsieve.support.dates import holds_dates, may_date_rows
from termsieve.support.errors import InputError, check_name
from termsieve.support.names import name_words

_TITLES = ("title headline subject",)


@dataclass(frozen=True)
class Roles:
    """A table, and the numbers of its columns that are in use."""

    table: Table
    text: list[int]
    label: LabelColumns | None
    split: int | None
    group: int | None
    keep: list[int]
    time: int | None
    fields: list[int]
    where: list[tuple[int, Condition]]
    spare: list[str]  # the names of the other columns that could be fields

    @property
    def names(self) -> tuple[tuple[str, ...], str | None]:
        """The names of the text columns, and of the label."""
        label = self.label.title if self.label else None
        return tuple(self.table.columns[index] for index in self.text), label


class _Column(names.Profile):
    """A column's number, name and first cells."""

    def __init__(self, index: int, name: str, cells: ArrowArray) -> None:
        self.index = index
        self.name = name
        self.cells = cells[: limits.SAMPLE_ROWS]
        starts = pc.utf8_slice_codeunits(as_text(self.cells, ","), 0, 400)
        self.starts: list[str] = pc.utf8_trim_whitespace(starts).to_pylist()
        super().__init__(self.starts)
        self.is_bookkeeping = name_rank(name, names.OTHER_NAMES) is not None
        is_flag = name_words(name)[:1] == ["is"] and names.split_part(name) and self.shares
        least = 0 if "split" in name.lower() else 0.9 * self.filled
        self.marks_split = bool(is_flag) or sum(self.values[x] for x in names.SPLIT_PARTS) > least

    @cached_property
    def lists(self) -> list[Any]:
        """The cells that are not empty, if they all are lists or spell one."""
        values = [spelled_value(cell) for cell in self.cells.to_pylist() if cell not in ("", None)]
        return values if self.filled and all(isinstance(value, list) for value in values) else []

    @property
    def wordiness(self) -> float:
        unlikely = self.is_bookkeeping or len(self.values) == 1 < self.filled
        discount = 8 if unlikely else 2 if self.repeats and self.words < 3 else 1
        return 0 if self.marks_split else self.words / discount

    @property
    def is_prose(self) -> bool:
        return self.length > 15 and self.words > 1 and len(self.values) > self.filled / 2

    def is_aside(self, others: list["_Column"]) -> bool:
        """Whether this is mostly empty, or follows from a namesake as `Status Category` does."""
        namesakes = (c for c in others if name_words(c.name) == name_words(self.name)[:-1])
        pairs = [(c, set(zip(c.starts, self.starts, strict=True))) for c in namesakes if c.repeats]
        is_rare = 2 * self.filled < len(self.cells) and not self.lists
        return is_rare or any(len(found) == len(set(c.starts)) for c, found in pairs)

    def rivals(self, main: "_Column", is_named: bool) -> bool:
        """Whether this could be the text, although another column has the name or the words."""
        if self.is_bookkeeping or 2 * self.filled <= len(self.cells) or self.belongs_with(main):
            return False
        if is_named:
            return self.is_prose and 3 * main.filled < 2 * self.filled
        has_name = name_rank(self.name, TEXT_NAMES) is not None and not self.repeats
        return (has_name and self.words >= 2) or (self.is_prose and 4 * self.words > main.words)

    def belongs_with(self, main: "_Column") -> bool:
        """Whether this is a title, has no name, or has the text where the main column is empty."""
        fills_gaps = self.filled + main.filled == len(self.cells)
        group = TEXT_NAMES if fills_gaps or name_rank(main.name, _TITLES) == 0 else _TITLES
        return self.is_prose and (self.name.isdecimal() or name_rank(self.name, group) is not None)


class ColumnFinder:
    """Finds the role of each column in a table.

    It goes first by the caller's options, then by a model's columns, the format, common names, and
    the values.
    """

    def __init__(self, table: Table, sample: Columns, request: ReadOptions, log: Log) -> None:
        self._table = table
        self._request = request
        self._log = log
        self._all = list(map(_Column, range(len(sample)), table.columns, sample))

    def roles(self) -> Roles:
        """Return the columns' roles. Raise InputError if one is missing or ambiguous."""
        request = self._request
        text = [self._asked(name, "--text") for name in request.text]
        asked = request.label_columns if request.labelled else ()
        label = list(dict.fromkeys(c for name in asked for c in self._asked_labels(name, asked)))
        split = self._asked(request.split, "--split").index if request.split else None
        group = self._asked(request.group, "--group").index if request.group else None
        keep = list(dict.fromkeys(self._asked(name, "--keep").index for name in request.keep))
        time = self._asked(request.time, "--time") if request.time else None
        fields = list(dict.fromkeys(map(self._field, request.fields)))
        where = [(self._asked(c.column, "--where").index, c) for c in conditions(request.where)]
        if set(label) & set(text):
            raise InputError("--text and --label name the same column; give each its own.")
        if {self._table.source_of(c.index) for c in label} & {c.index for c in fields}:
            raise InputError("--field and --label name the same column; give each its own.")
        taken = {split, group, *(column.index for column in (*text, *label, *fields))}
        taken |= {time.index if time else None, *self._table.derived}
        free = [column for column in self._all if column.index not in taken]
        label = label or self._named_label(free)
        text = text or self._text([column for column in free if column not in label])
        free = [column for column in free if column not in (*text, *label)]
        labels = None
        if request.labelled:
            labels = self._label_columns(label or self._likely_label(free), free)
            self._check_texts(text, self._all[labels.columns[0]])
            marks = sorted(("split" not in c.name, c.index) for c in free if c.marks_split)
            split = marks[0][1] if marks and request.split is None else split
            used = {split, *map(self._table.source_of, labels.columns)}
            free = [column for column in free if column.index not in used]
        time = self._time(free) if request.time is None else time
        spare = [c for c in free if c is not time and c.index not in self._table.added]
        return Roles(
            self._table,
            [column.index for column in text],
            labels,
            split,
            group,
            keep,
            time.index if time else None,
            [column.index for column in fields],
            where,
            [c.name for c in spare if c.length <= 60 and not c.marks_split],
        )

    def _asked_labels(self, name: str, asked: Sequence[str]) -> list[_Column]:
        """Return the columns of one --label. A name that is repeated means all that have it."""
        repeated = self._called(name) if asked.count(name) > 1 else []
        return repeated or self._fields(name) or [self._asked(name, "--label")]

    def _check_texts(self, text: list[_Column], label: _Column) -> None:
        for column in text:
            pairs = [pair for pair in zip(column.starts, label.starts, strict=True) if pair[1]]
            if len(label.values) > 1 and all(a.casefold() == b.casefold() for a, b in pairs):
                fault = f"Column {column.name!r} equals the labels, so a model would only copy it"
                raise InputError(f"{fault}; give --text the other columns.")

    def _field(self, name: str) -> _Column:
        if self._request.number_fields is None or self._called(name):
            return self._asked(name, "--field")
        fault = f"{self._table.name} has no column {name!r}, which the model reads as a field"
        raise InputError(f"{fault}; add it, with empty cells where the value is not known.")

    def _time(self, free: list[_Column]) -> _Column | None:
        """Return the column of dates that a model or the first file had, or else the only one."""
        if hinted := self._hinted([self._request.time_hint or ""], free):
            return hinted[0]
        dated = [c for c in free if may_date_rows(c.name) and holds_dates(c.name, c.cells)]
        if dated[1:]:
            event = f"each of {listed(c.name for c in dated)} holds dates, and none is used"
            self._log.about(self._table.name, f"{event}; --time names one")
        return dated[0] if len(dated) == 1 else None

    def _called(self, name: str) -> list[_Column]:
        exact = [column for column in self._all if column.name == name]
        return exact or [column for column in self._all if name_key(column.name) == name_key(name)]

    def _fields(self, name: str) -> list[_Column]:
        """Return the fields of an object of scores, such as `cats.spam` and `cats.ham`."""
        fields = [column for column in self._all if column.name.startswith(f"{name}.")]
        return fields if fields[1:] and all(column.shares for column in fields) else []

    def _asked(self, name: str, option: str) -> _Column:
        if len(found := self._called(name)) == 1:
            return found[0]
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(self._all):
            return self._all[int(name) - 1]
        if found:
            raise self._ambiguous(f"one called {name!r}", found, option)
        raise self._missing(f"has no column {name!r}; give {option}")

    def _hinted(self, hints: Sequence[str], free: list[_Column]) -> list[_Column]:
        """Return a model's columns if all are here. Numbers say nothing about another file."""
        each = {name: [] if name.isdecimal() else self._called(name) for name in hints}
        found = [column for columns in each.values() for column in columns]
        fits = all(len(c) == 1 or (c and hints.count(name) > 1) for name, c in each.items())
        return found if fits and set(found) <= set(free) else []

    def _named_label(self, free: list[_Column]) -> list[_Column]:
        request = self._request
        hint = self._request.label_hint or ""
        periods = [self._all[index] for index in self._table.derived]
        given = self._hinted(hint.split(" + "), free + periods) or self._fields(hint)
        given = given or [column for column in free if column.index == self._table.label_column]
        named = _best_named(free, LABEL_NAMES)
        if given or not request.labelled or len(self._all) == 1:
            return (given or named[:1]) if len(self._all) > 1 else []
        for name in dict.fromkeys(column.name.partition(".")[0] for column in free):
            if name_rank(name, LABEL_NAMES) is not None and (fields := self._fields(name)):
                return fields
        first = named[0] if len(named) == 1 else None
        if first and (name_rank(first.name, LABEL_NAMES) != 0 or first.name == "Labels"):
            others = [c for c in free if c is not first and len(c.values) > 1 and not c.marks_split]
            structured = request.label_separator or first.lists or first.shares or first.repeats
            if first.shares and "spam" in name_words(first.name):  # maybe one class of several
                named += [column for column in others if column.shares]
            elif first.is_aside(others) or (not structured and first.filled >= 20):  # free `Tags`
                named += [column for column in others if column.repeats]
        if len(named) > 1 and not name_people([column.name for column in named]):
            raise self._ambiguous("label", named, "--label")
        return named

    def _text(self, free: list[_Column]) -> list[_Column]:
        if hinted := self._hinted(self._request.text_hint, free):
            return hinted
        expected = [name for name in self._request.text_hint if not name.isdecimal()]
        missing = [name for name in expected if not self._called(name)]
        given = [column for column in free if column.index == self._table.text_column]
        prose = [column for column in free if column.words > 1 and not column.is_bookkeeping]
        if missing and (missing != expected or (len(prose) > 1 and not given)):
            raise self._missing(f"lacks {listed(missing)}, which held the text; give --text")
        if given or len(self._all) == 1:
            return given or self._all
        main = self._main_text(free)
        text = [c for c in free if c is main or (c in prose and c.belongs_with(main))]
        if unused := listed(c.name for c in prose if c.is_prose and c not in text):
            event = f"the text in column {unused} is not used; repeat --text to join columns"
            self._log.about(self._table.name, event)
        return text

    def _main_text(self, free: list[_Column]) -> _Column:
        best = _best_named(free, TEXT_NAMES)
        if len(best) == 1 and name_key(best[0].name) == "text":
            return best[0]
        wordy = sorted((c for c in free if c.wordiness), key=lambda column: -column.wordiness)
        # A column called `comment` with a word here and there is not the text beside a longer one.
        named = _best_named([c for c in wordy if 4 * c.wordiness >= wordy[0].wordiness], TEXT_NAMES)
        rivals = named or wordy
        if not (found := [c for c in rivals if 2 * c.wordiness > rivals[0].wordiness] or best):
            raise self._missing("has no column that looks like text; give --text")
        found += [c for c in wordy if c not in found and c.rivals(found[0], bool(named))]
        if not all(column.belongs_with(found[0]) for column in found[1:]):
            found.sort(key=lambda column: column.index)
            raise self._ambiguous("text", found, "--text")
        return found[0]

    def _likely_label(self, free: list[_Column]) -> list[_Column]:
        table = self._table
        width = len(self._all) - len(table.added) - len(table.derived)
        free = free if table.holds_labels else [c for c in free if c.index in table.added]
        from_name = [c for c in self._called(names.FILE_COLUMN) if c.index in table.added]
        free = [column for column in free if not column.marks_split and column not in from_name]
        plain = [column for column in free if not column.is_bookkeeping]
        found = (
            [c for c in plain if c.repeats or c.shares or c.lists or c.index in table.added]
            # In a handful of rows, or with very many classes, labels need not repeat.
            or [column for column in plain if column.filled and column.words <= 2 and width == 2]
            or [column for column in free if column.repeats and not column.numeric]
        )
        found = (self._varying(found) if found[1:] else []) or found or from_name
        are_flags = found[1:] and all(column.shares for column in found)
        are_classes = are_flags and not are_stages([column.starts for column in found])
        if found[1:] and not (are_classes or name_people([column.name for column in found])):
            raise self._ambiguous("label", found, "--label")
        if found and found == from_name:
            self._log.about(table.name, "took the file's name for the label of its rows")
        elif not found and not table.holds_labels:
            raise InputError(f"{table.name} has no labels; give a file or a folder for each class.")
        elif not found and width == 1:
            raise InputError(
                f"{table.name} has one column, so no labels; name a file of labels with "
                "--label-file, or the character that separates the columns with --delimiter."
            )
        elif not found:
            raise self._missing("has no column that looks like labels; add one, or give --label")
        return found

    def _varying(self, columns: list[_Column]) -> list[_Column]:
        """Return the columns that vary. All rows count, as files are often sorted by class."""
        alike = {c.index: set[str]() for c in columns if len(c.values) == 1}
        alike = {index: seen for index, seen in alike.items() if index not in self._table.added}
        for batch in self._table.batches(list(alike), Log()):
            for seen, cells in zip(alike.values(), batch, strict=True):
                seen.update(filter(None, pc.unique(as_text(cells))[:3].to_pylist()))
        return [column for column in columns if len(alike.get(column.index, ())) != 1]

    def _label_columns(self, label: list[_Column], free: list[_Column]) -> LabelColumns:
        table = self._table
        request = self._request
        first = label[0]
        holder = first.name.rpartition(".")[0]
        named = {column.index: column.name.removeprefix(f"{holder}.") for column in label}
        if label[1:]:
            title = holder if self._fields(holder) == label else " + ".join(c.name for c in label)
            return LabelColumns(named, request, title, meaning=self._meaning(label))
        # Annotation tools keep the suggestions that a person refused.
        answers = [c for c in free if c.name == "answer" and c.has("accept") and len(c.values) < 4]
        if answers:
            self._log.about(table.name, "only accepted rows have a label; or give --label answer")
        # These two tools write a list even where a row can have only one label.
        is_prodigy = bool(answers) and first.name == "accept"
        is_doccano = (table.columns[0], first.name, request.labels_as) == ("id", "label", None)
        is_doccano &= "Comments" in table.columns or bool(first.lists)
        nested = bool(holder) or not table.lists_mean_multilabel or is_prodigy or is_doccano
        lists = list_kind([] if request.exact_labels else first.lists, nested)
        numbered = request.exact_labels or "0" in request.known_labels
        classes = () if numbered else table.class_names.get(first.name, ())
        verdict = answers[0].index if answers else None
        return LabelColumns(named, request, first.name, lists, classes, verdict, not is_doccano)

    def _meaning(self, label: list[_Column]) -> str:
        if given := self._request.labels_as:
            return check_name("value of --labels-as", given, MEANINGS)
        meaning = meaning_of(names := [c.name for c in label], [c.starts for c in label])
        if meaning != "classes" or not (self._request.label or "." in names[0]):
            event = f"took {listed(names)} for {MEANINGS[meaning]}"
            self._log.about(self._table.name, f"{event}; --label and --labels-as choose otherwise")
        return meaning

    def _missing(self, fault: str) -> InputError:
        return InputError(f"{self._table.name} {fault} one of {listed(self._table.columns, 20)}.")

    def _ambiguous(self, role: str, columns: list[_Column], option: str) -> InputError:
        shown = " or ".join(f"{c.index + 1} {c.name!r}" for c in columns[:8])
        choices = []
        for column in columns[:200]:
            is_plain = len(self._called(column.name)) == 1 and column.name.isprintable()
            name = column.name if is_plain and column.name[0] != "-" else str(column.index + 1)
            sample = list(dict.fromkeys(filter(None, column.starts)))[:3]
            choices.append(([option, name], listed(sample) or "empty cells"))
        flags = [options for (options, _), c in zip(choices, columns, strict=False) if c.shares]
        every = flags if flags[1:] else [options for options, _ in choices]
        together = [([*chain(*every)], "these together")] if option in ("--text", "--label") else []
        fault = f"In {self._table.name}, the {role} could be column {shown}"
        return ChoiceError(f"{fault}; choose with {option}:", choices[:8] + together)


def _best_named(columns: list[_Column], groups: Sequence[str]) -> list[_Column]:
    ranks = {c: rank for c in columns if (rank := name_rank(c.name, groups)) is not None}
    return [column for column, rank in ranks.items() if rank == min(ranks.values())]
