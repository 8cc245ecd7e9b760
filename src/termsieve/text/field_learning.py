"""Learning what kind each field is, and where its numbers are cut. No label is looked at."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from termsieve.support.arrays import Array, ArrowArray
from termsieve.text.field_columns import distinct_strings, holds_numbers, numbers_in
from termsieve.text.fields import check_fields, tidied
from termsieve.text.inputs import Texts, fields_of
from termsieve.text.settings import Field

_BINS = 10
_LEEWAY = 0.03  # of the rows, by which an edge may leave its quantile to be round
_FEW = 24  # distinct numbers, which need no bins; the hours of a day are so many
_MOST_SPELLINGS = 10_000  # rarer categories are shown in lower case
_NAMES_A_CODE = re.compile(r"(?i:(?:^|[\W_])(?:id|zip|no)|code)\W*$|[a-z](?:Id|ID)$")
_STEPS = "10", "5", "2", "1"


def learn_fields(texts: Texts, earlier: Sequence[Field] = ()) -> tuple[Field, ...]:
    """Return a `Field` for each column that the texts carry. The rows' order changes nothing.

    A field of `earlier`, such as an older model's, keeps its kind, its bins and its spellings.
    """
    known = {field.name: field for field in earlier}
    fields = tuple(learn_field(*named, known.get(named[0])) for named in fields_of(texts).items())
    check_fields(fields)
    return fields


def learn_field(name: str, column: ArrowArray, earlier: Field | None = None) -> Field:
    """`learn_fields` for one column."""
    if earlier and earlier.kind == "number":
        return earlier
    if earlier or not holds_numbers(column):
        return Field(name, spellings=_spellings(name, column, earlier.spellings if earlier else ()))
    numbers = numbers_in(name, column)
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= _FEW or _are_codes(name, values, counts):
        return Field(name, "number")
    return Field(name, "number", _edges(values, counts))


def _spellings(name: str, column: ArrowArray, earlier: Sequence[str]) -> tuple[str, ...]:
    """The commonest spelling of each category, where that is not in lower case."""
    strings, codes = distinct_strings(name, column)
    rows: Counter[str] = Counter()
    for string, count in zip(strings, np.bincount(codes).tolist(), strict=True):
        rows[tidied(string)] += count
    chosen: dict[str, str] = {}
    for spelling in [*earlier, *sorted(rows, key=lambda each: (-rows[each], each))]:
        chosen.setdefault(spelling.lower(), spelling)
    cased = [spelling for key, spelling in chosen.items() if spelling != key]
    return tuple(sorted(cased[:_MOST_SPELLINGS]))


def _are_codes(name: str, values: Array, counts: Array) -> bool:
    """Whether numbers name things, as card numbers and postcodes do, and measure nothing.

    Unless their column says so, they must repeat, have one length, and leave wide, uneven gaps.
    """
    if values[0] < 0 or (values % 1).any():
        return False
    if _NAMES_A_CODE.search(name):
        return True
    lengths = np.bincount(np.log10(np.maximum(values, 1)).astype(int), counts)
    has_one_length = lengths.max() >= 0.85 * counts.sum() and lengths.argmax() >= 2
    are_scattered = np.median(np.diff(values)) > 1 and np.mean(values % 5 == 0) < 0.5
    return bool(has_one_length and are_scattered and counts.sum() >= 5 * len(values))


def _edges(values: Array, counts: Array) -> tuple[float, ...]:
    """Cut near each quantile, between two of the distinct values, at the roundest number there."""
    below = counts.cumsum()[:-1] / counts.sum()  # the share of the rows before each possible cut
    edges: dict[int, float] = {}
    for quantile in np.arange(1, _BINS) / _BINS:
        distances = np.abs(below - quantile)
        near = np.flatnonzero(distances <= max(distances.min(), _LEEWAY))
        edge = _roundest(float(values[near[0]]), float(values[near[-1] + 1]))
        edges.setdefault(int(values.searchsorted(edge)), edge)
    return tuple(sorted(edges.values()))


def _roundest(low: float, high: float) -> float:
    """The number above `low` and up to `high` that is a multiple of the largest round step."""
    if low < 0 <= high:
        return 0.0
    top = Decimal(repr(high))
    power = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(power, power - 17, -1):
        for step in (Decimal(digits).scaleb(exponent) for digits in _STEPS):
            if (edge := float((top / step).to_integral_value(ROUND_FLOOR) * step)) > low:
                return edge
    return high
