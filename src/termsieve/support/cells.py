"""The cells of any column as strings, and the values that they spell: numbers or categories."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termsieve.support.arrays import Array, ArrowArray, is_missing
from termsieve.support.arrow import (
    as_cells,
    as_text,
    floats,
    numbers,
    optional_strings,
    strings,
    to_floats,
    to_numpy,
)
from termsieve.support.errors import InputError, counted, warn

# Exported models use these two as well, on cells in lower case.
NO_CATEGORY = r"^([(<]?null[>)]?|\\n|#?n/a|<na>|na[nt]|#[a-z/0]+[!?]|)$"
WHOLE_NUMBER = "^(-?[0-9]+)[.,]0$"
_NO_NUMBER = r"^(na|none|[-–—?.]|[-+]?inf(inity)?)$"  # among categories, these may be values
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|(EUR|USD|GBP|CHF|ETB) | (EUR|USD|GBP|CHF|ETB)"
_SIGNS = {"−": "-", "–": "-", "’": "'", "٫": ".", "٬": "'", "٪": "%"}
_DECIMAL_MARKS = {".": ",", ",": "."}  # each with the mark that then groups thousands
_LEAST_SHARE_OF_NUMBERS = 0.95


def cells_of(column: Any, name: str) -> ArrowArray:
    """Return a list, or a NumPy, pandas, polars or Arrow column, as Arrow strings."""
    is_flat = hasattr(column, "__iter__") and len(getattr(column, "shape", ())) < 2
    if isinstance(column, str | bytes | dict) or not is_flat:
        raise InputError(f"Give {name} as one column, with a value for each row.")
    with suppress(pa.ArrowException):  # which a column of mixed objects raises
        if hasattr(column, "__arrow_c_stream__") or isinstance(column, pa.Array):
            typed = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
            if not isinstance(typed.type, pa.BaseExtensionType):  # a period is stored as a count
                return as_text(as_cells(typed), ",")
    return strings(["" if is_missing(value) else str(value) for value in column])


def distinct(cells: ArrowArray) -> tuple[ArrowArray, Array]:
    """Return the distinct cells, trimmed and with ASCII digits, and each row's place among them."""
    encoded = as_text(cells, ",").dictionary_encode()
    values = encoded.dictionary
    if not to_numpy(pc.string_is_ascii(values)).all():
        texts = values.to_pylist()
        plain = {ord(character): _in_ascii(character) for character in set("".join(texts))}
        values = strings([text.translate(plain) for text in texts])
    return pc.utf8_trim_whitespace(values), to_numpy(encoded.indices)


def _in_ascii(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Cf":  # such as a mark of direction
        return ""
    return _SIGNS.get(character) or unicodedata.normalize("NFKC", character)


def matching(values: ArrowArray, pattern: str) -> Array:
    """Return a mask of the strings in which a regular expression is found."""
    return to_numpy(pc.match_substring_regex(values, pattern)) > 0


def replaced(values: ArrowArray, pattern: str, new: str) -> ArrowArray:
    """Replace a regular expression that is rarely found. Searching is the faster of the two."""
    is_found = matching(values, pattern).any()
    return pc.replace_substring_regex(values, pattern, new) if is_found else values


def is_gap(values: ArrowArray) -> Array:
    """Return a mask of the strings that stand for a missing number or date."""
    return matching(values, f"(?i){NO_CATEGORY}|{_NO_NUMBER}")


def cast_numbers(values: ArrowArray, mask: Array) -> Array:
    """Return the numbers that the masked strings plainly spell, and NaN for the others."""
    found = np.full(len(values), np.nan)
    if mask.any():
        found[mask] = to_floats(values.take(numbers(np.flatnonzero(mask))).cast(pa.float64()))
    return found


def categories(cells: ArrowArray) -> ArrowArray:
    """Return cells as categories: spelled as every format would, and null where missing."""
    encoded = as_text(cells, ",").dictionary_encode()
    names = [_category(cell) for cell in encoded.dictionary.to_pylist()]
    return optional_strings(names).cast(pa.string()).take(encoded.indices)


def _category(cell: str) -> str | None:
    name = unicodedata.normalize("NFC", " ".join(cell.split()))
    if name.lower() in ("true", "false"):
        return name.lower()
    return None if re.match(NO_CATEGORY, name.lower()) else re.sub(WHOLE_NUMBER, r"\1", name)


def _readings(values: ArrowArray) -> dict[str, Array]:
    """Return the number that each string spells under each decimal mark, or NaN."""
    bare = pc.ascii_trim_whitespace(replaced(values, _CURRENCY, ""))
    bare = replaced(bare, r"^(?:\((.*)\)|(.*)-|- +(.*))$", r"-\1\2\3")  # as accountants write
    is_percent = to_numpy(pc.ends_with(bare, "%")) > 0
    bare = pc.ascii_rtrim(bare, "% ")
    digits = replaced(bare, "[' +]", "")
    readings = {}
    for mark, other in _DECIMAL_MARKS.items():
        whole = rf"(\d+|[1-9]\d{{0,2}}([{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})"
        fits = matching(bare, rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$")
        plain = pc.replace_substring(pc.replace_substring(digits, other, ""), mark, ".")
        found = cast_numbers(plain, fits)
        found[is_percent] = np.round(found[is_percent] / 100, 14)
        readings[mark] = np.where(np.isfinite(found), found, np.nan)
    return readings


def read_numbers(cells: ArrowArray, decimal: str) -> ArrowArray:
    """Return cells as float64, null where they spell no number. `decimal` settles `1,234`."""
    values, places = distinct(cells)
    readings = _readings(values)
    found = np.where(np.isnan(first := readings[decimal]), readings[_DECIMAL_MARKS[decimal]], first)
    column = floats(found[places] + 0.0)  # which makes -0 into 0
    return pc.if_else(pc.is_nan(column), pa.nulls(1, column.type)[0], column)


@dataclass
class NumberSurvey:
    """What a column's cells show about its numbers. Surveys of its parts add up."""

    counts: Counter[str] = field(default_factory=Counter)  # rows, by the kind of cell
    examples: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, cells: ArrowArray) -> "NumberSurvey":
        values, places = distinct(cells)
        readings = _readings(values)
        sizes = np.bincount(places, minlength=len(values))
        point, comma = (~np.isnan(readings[mark]) for mark in ".,")
        in_doubt = point & comma & (readings["."] != readings[","])
        kinds = {
            "number": point | comma,
            "other": ~(point | comma | is_gap(values)),
            "code": matching(values, r"^(0\d+|\d{16,})$"),
            ".": point & ~comma,
            ",": comma & ~point,
            "doubt": in_doubt,
            "doubtful comma": in_doubt & (to_numpy(pc.match_substring(values, ",")) > 0),
        }
        return cls(
            Counter({kind: int(sizes[mask].sum()) for kind, mask in kinds.items()}),
            {kind: values[int(m.argmax())].as_py() for kind, m in kinds.items() if m.any()},
        )

    def __add__(self, other: "NumberSurvey") -> "NumberSurvey":
        return NumberSurvey(self.counts + other.counts, other.examples | self.examples)

    @property
    def is_numbers(self) -> bool:
        """Whether nearly all filled cells are numbers, and none is a code such as `007`."""
        found = self.counts["number"]
        filled = self.counts["number"] + self.counts["other"]
        return found >= _LEAST_SHARE_OF_NUMBERS * filled > 0 and not self.counts["code"]

    def decimal(self, point_is_usual: bool) -> str | None:
        """Return the decimal mark that the cells show, or None if that is in doubt."""
        shown = [mark for mark in _DECIMAL_MARKS if self.counts[mark]]
        if len(shown) == 1:
            return shown[0]
        is_plain = point_is_usual and not self.counts["doubtful comma"]
        return "." if is_plain or not self.counts["doubt"] else None

    def doubt(self, name: str, cure: str) -> InputError:
        """Return the error for a decimal mark that is in doubt."""
        fault = f"In column {name!r}, the mark in {self.examples['doubt']!r}"
        return InputError(f"{fault} may group thousands or start decimals; {cure}.")

    def notes(self, name: str, as_numbers: bool) -> list[str]:
        """Say which cells are lost among numbers, or keep many numbers from being read as such."""
        others = self.counts["other"]
        if not others or not (as_numbers or self.counts["number"] > others):
            return []
        cells = f"{counted(others, 'cell')} with no number, such as {self.examples['other'][:40]!r}"
        if as_numbers:
            return [f"In column {name!r}, read {cells}, as missing."]
        return [f"Column {name!r} is read as categories, because it has {cells}."]


def as_field(column: Any, name: str, is_numbers: bool | None = None) -> ArrowArray:
    """Return any column as float64 or as strings, null where missing, as if read from a file.

    `is_numbers` fixes the kind. Otherwise the values decide.
    """
    cells = cells_of(column, f"the field {name!r}")
    survey = NumberSurvey() if is_numbers is False else NumberSurvey.of(cells)
    is_numbers = is_numbers or survey.is_numbers
    for note in survey.notes(name, is_numbers):
        warn(note)
    if not is_numbers:
        return categories(cells)
    if not (decimal := survey.decimal(point_is_usual=True)):
        raise survey.doubt(name, "convert the column to numbers first")
    return read_numbers(cells, decimal)
