"""The options for reading input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

# Classes to keep or to make, as in "low=1-2,high=4-5"; or how many of the largest to keep.
ClassChoice: TypeAlias = str | Sequence[str] | Mapping[str, Any] | int | None


@dataclass(frozen=True)
class ReadOptions:
    """Which columns to read, and how. What is not given is detected.

    Columns are given by name, in any letter case, or by number from 1. `date:year`,
    `date:quarter` and `date:month` name the periods of a column of dates.
    """

    text: tuple[str, ...] = ()  # several are joined
    label: str | tuple[str, ...] | None = None
    labels_as: str | None = None  # what several label columns are; see several.py
    split: str | Literal[False] | None = None  # False: ignore any column that marks test rows
    group: str | None = None
    keep: tuple[str, ...] = ()
    keep_types: bool = False  # kept columns stay as Parquet or Arrow stores them, not strings
    time: str | Literal[False] | None = False  # None: the one evident column of dates, if any
    fields: tuple[str, ...] = ()
    number_fields: tuple[str, ...] | None = None  # of a model's fields; the rest are categories
    classes: ClassChoice = None
    where: tuple[str, ...] = ()  # each COLUMN=VALUE or COLUMN!=VALUE
    labelled: bool = True  # False when predicting
    text_hint: tuple[str, ...] = ()  # the columns a model was trained on, used if they are there
    label_hint: str | None = None
    time_hint: str | None = None
    known_labels: tuple[str, ...] = ()  # a model's classes, which are taken as they are typed
    label_separator: str | None = None
    label_file: str | None = None  # holds the label of each row
    exact_labels: bool = False  # merge, split and skip no label
    encoding: str | None = None
    encoding_errors: str = "strict"  # or "replace"
    delimiter: str | None = None  # one character, "tab", or "none" for plain lines
    header: bool | None = None
    sheet: str | None = None  # of a workbook
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    decimal: str | None = None  # "." or ","

    @property
    def label_columns(self) -> tuple[str, ...]:
        return (self.label,) if isinstance(self.label, str) else tuple(self.label or ())

    @property
    def asked_columns(self) -> list[str]:
        """The names of the columns that must be there."""
        names = [*self.text, *self.keep, *self.fields, *self.label_columns]
        names += [self.split or "", self.group or "", self.time or ""]
        names += [condition.partition("=")[0].rstrip("! ") for condition in self.where]
        return list(filter(None, names))

    @property
    def named_columns(self) -> list[str]:
        """Every name that the caller expects in a header."""
        names = [*self.asked_columns, *self.text_hint, self.label_hint or ""]
        names += [name.rpartition(":")[0] for name in names]
        return [name for name in names if name and not name.isdecimal()]
