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
from termsieve.support.arrow import as_cells, as_text, numbers, optional_strings, strings, to_numpy
from termsieve.support.errors import InputError, counted, warn

_GAP = r"(?i)^([(<]?null[>)]?|\\n|#?n/a|<na>|na[nt]|#[a-z/0]+[!?]|)$"
_NO_NUMBER = r"(?i)^(na|none|[-–—?.]|[-+]?inf(inity)?)$"  # among categories, these may be values
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|(EUR|USD|GBP|CHF|ETB) | (EUR|USD|GBP|CHF|ETB)"
_SIGNS = {"−": "-", "–": "-", "’": "'", "٫": ".", "٬": "'", "٪": "%", "\u200e": "", "\u200f": ""}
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
    return " " if character.isspace() else _SIGNS.get(character, character)


def matching(values: ArrowArray, pattern: str) -> Array:
    """Return a mask of the strings in which a regular expression is found."""
    return to_numpy(pc.match_substring_regex(values, pattern)) > 0


def is_gap(values: ArrowArray) -> Array:
    """Return a mask of the strings that stand for a missing number or date."""
    return np.asarray(matching(values, _GAP) | matching(values, _NO_NUMBER))


def floats(values: ArrowArray, mask: Array) -> Array:
    """Return the numbers that the masked strings plainly spell, and NaN for the others."""
    found = np.full(len(values), np.nan)
    if mask.any():
        cast = values.take(numbers(np.flatnonzero(mask))).cast(pa.float64())
        found[mask] = np.frombuffer(cast.buffers()[1], np.float64, len(cast))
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
    return None if re.match(_GAP, name) else re.sub(r"^(-?\d+)[.,]0$", r"\1", name)


def _readings(values: ArrowArray) -> dict[str, Array]:
    """Return the number that each string spells under each decimal mark, or NaN."""
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(values, _CURRENCY, ""))
    bare = pc.replace_substring_regex(bare, r"^(?:\((.*)\)|(.*)-|- +(.*))$", r"-\1\2\3")  # debts
    is_percent = matching(bare, "%$")
    bare, readings = pc.ascii_rtrim(bare, "% "), {}
    for mark, other in _DECIMAL_MARKS.items():
        whole = rf"(\d+|[1-9]\d{{0,2}}([{other}' ]\d{{2,3}})*[{other}' ]\d{{3}})"
        fits = matching(bare, rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$")
        plain = pc.replace_substring_regex(bare, f"[{other}' +]", "")
        found = floats(pc.replace_substring(plain, mark, "."), fits)
        found[is_percent] = np.round(found[is_percent] / 100, 14)
        readings[mark] = np.where(np.isfinite(found), found, np.nan)
    return readings


def read_numbers(cells: ArrowArray, decimal: str) -> ArrowArray:
    """Return cells as float64, null where they spell no number. `decimal` settles `1,234`."""
    values, places = distinct(cells)
    readings = _readings(values)
    found = np.where(np.isnan(first := readings[decimal]), readings[_DECIMAL_MARKS[decimal]], first)
    found = found[places] + 0.0  # which makes -0 into 0
    present = pa.py_buffer(np.packbits(~np.isnan(found), bitorder="little"))
    return pa.Array.from_buffers(pa.float64(), len(found), [present, pa.py_buffer(found)])


@dataclass
class NumberSurvey:
    """What a column's cells show about its numbers. Surveys of its parts add up."""

    counts: Counter[str] = field(default_factory=Counter)  # rows, by the kind of cell
    examples: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, cells: ArrowArray) -> "NumberSurvey":
        values, places = distinct(cells)
        readings, sizes = _readings(values), np.bincount(places, minlength=len(values))
        point, comma = (~np.isnan(readings[mark]) for mark in ".,")
        in_doubt = point & comma & (readings["."] != readings[","])
        kinds = {
            "number": point | comma,
            "other": ~(point | comma | is_gap(values)),
            "code": matching(values, r"^(0\d+|\d{16,})$"),
            ".": point & ~comma,
            ",": comma & ~point,
            "doubt": in_doubt,
            "doubtful comma": in_doubt & matching(values, ","),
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
        found, filled = self.counts["number"], self.counts["number"] + self.counts["other"]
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

    def notes(self, name: str) -> list[str]:
        """Say which cells are lost if the column is read as numbers."""
        if not (others := self.counts["other"]):
            return []
        cells = f"{counted(others, 'cell')} with no number, such as {self.examples['other'][:40]!r}"
        return [f"In column {name!r}, read {cells}, as missing."]


def as_field(column: Any, name: str, is_numbers: bool | None = None) -> ArrowArray:
    """Return any column as float64 or as strings, null where missing, as if read from a file.

    `is_numbers` fixes the kind. Otherwise the values decide.
    """
    cells = cells_of(column, f"the field {name!r}")
    survey = NumberSurvey() if is_numbers is False else NumberSurvey.of(cells)
    if not (is_numbers or survey.is_numbers):
        return categories(cells)
    if not (decimal := survey.decimal(point_is_usual=True)):
        raise survey.doubt(name, "convert the column to numbers first")
    for note in survey.notes(name):
        warn(note)
    return read_numbers(cells, decimal)
