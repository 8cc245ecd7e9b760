"""Dates and times, as people, spreadsheets and programs write them.

The time of day is cut off first, so that dateutil reads each distinct day only once.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow.compute as pc

from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import as_text, numbers, optional_strings, scalar, to_numpy
from termsieve.support.cells import cast_numbers, cells_of, distinct, is_gap, matching, replaced
from termsieve.support.errors import InputError, check_name, counted, warn
from termsieve.support.names import name_words

ORDERS = "dmy", "mdy", "ymd"
PERIODS = "year", "quarter", "month"

# A time of day, before and after its first colon.
_HOUR = r"(?i)[ T,](?P<hour>[01]?\d|2[0-3])$"
_MINUTES = (
    r"(?i)^(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)? ?(?:(?P<half>[ap])\.? ?m\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?P<after> .*)?:$"
)
_THREE_NUMBERS = re.compile(r"(?i)(?:[a-z]+\W+)?(\d\d?)\W+(\d\d?)\W+(\d\d|\d{4})\b.*")
# Unlike a version or a code, a date has a whole year, a month's name, slashes or six digits.
_EVIDENT = r"(?i)\d{4}\D+\d|\w\W+\d{4}|\d\W*[a-z]{3}\W*\d|[a-z]{3} \d+,|\d/\d+/\d|\d\d\W\d\d\W\d\d"
# Counts since a start, told apart by their size: least, most, seconds in one, and where 1970 is.
_COUNTS = (
    (15e3, 8e4, 86_400, 25_569),  # the days of a spreadsheet
    *((1e8 * per_second, 5e9 * per_second, 1 / per_second, 0) for per_second in (1, 1e3, 1e6, 1e9)),
)
_YEARS = range(1500, 2200)
_MOST_DAYS = 300_000
_MOST_UNREAD = 0.02
_DATE_WORDS = {
    "date",
    "datetime",
    "timestamp",
    "created",
    "datum",
    "fecha",
    "дата",
    "التاريخ",
    "日期",
}
_NOT_THE_ROWS_DATE = {
    "birth",
    "birthday",
    "birthdate",
    "dob",
    "born",
    "expiry",
    "expires",
    "version",
}


class AmbiguousDatesError(InputError):
    """The order of day and month cannot be told from the dates."""


@lru_cache(maxsize=1 << 16)
def _day(text: str, order: str) -> datetime | None:
    """Return the day that a text names. `order` applies if it has three bare numbers."""
    found = None
    three = _THREE_NUMBERS.fullmatch(text)
    with suppress(ValueError):
        found = datetime.fromisoformat(text).replace(tzinfo=None)
    if not found and len(text) < 60 and not re.fullmatch(r"\d{1,3}|\d{5,7}|\D*", text):
        from dateutil.parser import parse

        first = {"dayfirst": order == "dmy", "yearfirst": order == "ymd"} if three else {}
        plain = re.sub("[年月년월] ?", "-", text).rstrip("日일-.")
        with suppress(ValueError, ArithmeticError):  # a missing year leaves one that is refused
            found = parse(plain, default=datetime(4, 1, 1), ignoretz=True, **first)
    if found and three:  # dateutil tries another order where the one asked for fails
        asked = dict(zip(order, map(int, three.groups()), strict=True))
        found = found if (found.day, found.month) == (asked["d"], asked["m"]) else None
    return found if found and found.year in _YEARS else None


def _encoded(values: ArrowArray) -> tuple[ArrowArray, Array]:
    encoded = values.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices)


def _without_clock(values: ArrowArray) -> tuple[ArrowArray, Array]:
    """Return each value without its time of day, and that time in seconds of UTC."""
    nothing = scalar("")
    colon = scalar(":")
    values = replaced(values, r"(/\d{4}):", r"\1 ")  # as in the logs of web servers
    halves = pc.split_pattern(
        pc.binary_join_element_wise(values, nothing, colon), ":", max_splits=1
    )
    heads, tails = (halves.values.take(numbers(np.arange(i, 2 * len(values), 2))) for i in (0, 1))
    # Times rarely repeat, but their parts do.
    ends, end_places = _encoded(pc.utf8_slice_codeunits(heads, -3))
    tails, places = _encoded(tails)
    hours = pc.extract_regex(ends, _HOUR)
    parts = pc.extract_regex(tails, _MINUTES)

    def number(found: ArrowArray, name: str) -> Array:
        return to_numpy(pc.ascii_lpad(as_text(pc.struct_field(found, name)), 1, "0"))

    def has(name: str, pattern: str) -> Array:
        return np.asarray(matching(as_text(pc.struct_field(parts, name)), pattern)[places])

    hour = number(hours, "hour")[end_places]
    hour = np.where(has("half", "."), hour % 12 + 12 * has("half", "[pP]"), hour)
    zone = (3600 * number(parts, "hours") + 60 * number(parts, "minutes"))[places]
    seconds = 3600 * hour + (60 * number(parts, "minute") + number(parts, "second"))[places]
    seconds += np.where(has("sign", "-"), zone, -zone)
    is_clock = to_numpy(hours.is_valid())[end_places] & to_numpy(parts.is_valid())[places]
    before = pc.ascii_rtrim(pc.ascii_rtrim(pc.ascii_rtrim(heads, "0123456789"), "Tt"), " ,")
    after = as_text(pc.struct_field(parts, "after")).take(numbers(places))
    days = pc.binary_join_element_wise(before, after, nothing)
    return pc.if_else(numbers(is_clock).cast("bool"), days, values), seconds * is_clock


def _split(cells: ArrowArray) -> tuple[list[str], Array, Array]:
    """Return the distinct days as written, each row's place among them, and its further seconds."""
    values, places = distinct(cells)
    days, seconds = _without_clock(values)
    days, day_places = distinct(days)
    is_count = matching(days, r"^\d+([.,]\d+)?(e\+?\d\d?)?$")
    counts = cast_numbers(pc.replace_substring(days, ",", "."), is_count)
    since = np.zeros(len(days), np.int64)
    kinds = np.arange(len(days))
    for least, most, unit, start in _COUNTS:
        fits = (least <= counts) & (counts < most)
        since[fits] = np.floor((counts[fits] - start) * unit + (0.5 if start else 1e-6))
        kinds[fits] = len(days)
    kinds[is_gap(days)] = len(days) + 1
    used, kinds = np.unique(kinds, return_inverse=True)
    written = days.take(numbers(used[used < len(days)])).to_pylist()
    written += [("1970-01-01", "")[kind - len(days)] for kind in used[len(written) :]]
    return written, kinds[day_places][places], (seconds + since[day_places])[places]


def read_times(cells: ArrowArray, order: str) -> Array:
    """Return cells as datetime64[s], in UTC if they name an offset, and NaT if they are no date."""
    days, places, seconds = _split(cells)
    starts = np.array([_day(day, order) for day in days], "datetime64[s]")
    return np.asarray(starts[places] + seconds.astype("timedelta64[s]"))


def look_like_dates(cells: ArrowArray, may_be_counts: bool = False) -> bool:
    """Return whether some cells evidently are dates. Bare numbers are only if `may_be_counts`."""
    values = distinct(cells)[0]
    values = values.take(numbers(np.flatnonzero(~is_gap(values))[:50]))
    is_bare = matching(values, r"^\d+([.,]\d+)?(e\+?\d+)?$")
    shaped = np.where(is_bare, may_be_counts, matching(values, _EVIDENT))
    if 2 * (shaped & matching(values, "^.{5,60}$")).sum() <= len(values):
        return False
    read = np.any([~np.isnat(read_times(values, order)) for order in ORDERS], axis=0)
    return bool((read & shaped).mean() > (0.9 if is_bare.any() else 0.5))


def holds_dates(name: str, cells: ArrowArray) -> bool:
    """Return whether a column evidently holds dates, from its name and its first cells."""
    words = name_words(name)
    is_named = words == ["time"] or not _DATE_WORDS.isdisjoint(words)
    starts = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(as_text(cells, ",")), 0, 80)
    has_digits = any(map(str.isdigit, "".join(starts.unique()[:200].to_pylist())[:200]))
    return (is_named or has_digits) and look_like_dates(starts, may_be_counts=is_named)


def may_date_rows(name: str) -> bool:
    """Return whether dates under this name may say when a row was made, as birthdays do not."""
    return _NOT_THE_ROWS_DATE.isdisjoint(name_words(name))


@dataclass
class DateSurvey:
    """The days that a column names, as they are written. Surveys of its parts add up."""

    days: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, cells: ArrowArray) -> "DateSurvey":
        days, places, _ = _split(cells)
        survey = cls()
        for day, rows in zip(days, np.bincount(places).tolist(), strict=True):
            survey.days[day] += rows
        del survey.days[""]
        return survey

    def __add__(self, other: "DateSurvey") -> "DateSurvey":
        return self if len(self.days) > _MOST_DAYS else DateSurvey(self.days + other.days)

    def settled(self, name: str, order: str | None, option: str) -> tuple[str, list[str]]:
        """Return the order of day, month and year, and notes. `option` can name that order."""
        if len(self.days) > _MOST_DAYS:
            raise InputError(f"{name} has too many values to be dates; name another column.")
        in_doubt = [day for day in sorted(self.days) if _THREE_NUMBERS.fullmatch(day)]
        orders = [check_name("order of dates", order, ORDERS)] if order else self._orders(in_doubt)
        for day in in_doubt:
            if len(meant := {_day(day, each) for each in orders} - {None}) > 1:
                choices = " or ".join(f"{x.day} {x:%B %Y}" for x in sorted(filter(None, meant)))
                raise AmbiguousDatesError(
                    f"{name} leaves day and month ambiguous: {day!r} may be {choices}; give "
                    f"{option}{' or '.join(orders)}."
                )
        if not (unread := [day for day in sorted(self.days) if not _day(day, orders[0])]):
            return orders[0], []
        # A word such as `unknown` is a gap. Digits are a date that would be lost.
        lost = [day for day in unread if re.search("[1-9]", day)]
        rows = sum(self.days[day] for day in unread)
        fault = (
            f"{name} has {counted(rows, 'cell')} with no date, such as {(lost or unread)[0][:40]!r}"
        )
        total = self.days.total()
        if rows == total or sum(self.days[day] for day in lost) > max(1, _MOST_UNREAD * total):
            raise InputError(f"{fault}; write all dates alike, such as 2024-01-31.")
        return orders[0], [f"{fault}; they are read as missing."]

    def _orders(self, days: list[str]) -> list[str]:
        """Return the orders under which the most rows have a date."""
        read = {order: [day for day in days if _day(day, order)] for order in ORDERS}
        rows = {order: sum(self.days[day] for day in read[order]) for order in ORDERS}
        best = [order for order in ORDERS if rows[order] == max(rows.values())]

        def span(order: str) -> timedelta:
            found = sorted(filter(None, (_day(day, order) for day in read[order])))
            return found[-1] - found[0] if found else timedelta()

        # Nearly any 28/07/21 can be read year first. That is likely only if days pass for years.
        is_likely = span(best[0]) > max(timedelta(days=15 * 365), 2 * span("ymd"))
        return [order for order in best if order != "ymd" or is_likely] or best


def settled_order(cells: ArrowArray, order: str | None, name: str) -> tuple[str, list[str]]:
    """`DateSurvey.settled` for a column that was given in Python."""
    cure = "real dates, as from pandas.to_datetime, in the order "
    return DateSurvey.of(cells).settled(f"Column {name!r}", order, cure)


def as_times(column: Any, order: str | None = None, name: str = "times") -> Array:
    """Return any column of dates as datetime64[s], with NaT where one is missing.

    The column may be a list, or come from NumPy, pandas, polars or Arrow. `order` is `dmy`, `mdy`
    or `ymd`, and is needed only if the dates do not show it.
    """
    cells = cells_of(column, name)
    order, notes = settled_order(cells, order, name)
    for note in notes:
        warn(note)
    return read_times(cells, order)


def periods_of(times: Array, period: str) -> ArrowArray:
    """Return the year, quarter or month of each time, as `2024`, `2024-Q1` or `2024-01`."""
    check_name("period", period, PERIODS)
    months, places = np.unique(times.astype("datetime64[M]"), return_inverse=True)
    form = {"year": "{0:%Y}", "quarter": "{0:%Y}-Q{1}", "month": "{0:%Y-%m}"}[period]
    names = [month and form.format(month, (month.month + 2) // 3) for month in months.tolist()]
    return optional_strings(names).take(numbers(places))
