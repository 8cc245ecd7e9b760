"""The dates and fields of a data set. How they are written is settled on all rows first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from termsieve.reading.columns import Roles
from termsieve.reading.files import blamed_on
from termsieve.reading.names import name_key
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import Log, Table
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import as_text
from termsieve.support.cells import NumberSurvey, categories, read_numbers
from termsieve.support.dates import PERIODS, DateSurvey, periods_of, read_times
from termsieve.support.errors import InputError, check_name

_ORDER_OPTION = "--date-order "


class Values:
    """Decides the order of day and month, each field's kind, and each file's decimal mark."""

    def __init__(self, time: str | None, fields: Sequence[str], request: ReadOptions) -> None:
        self.time_column = time
        self._fields = fields
        self._request = request
        self._dates = DateSurvey()
        self._order = ""
        self._numbers: dict[tuple[str, str], NumberSurvey] = defaultdict(NumberSurvey)
        self._decimals: dict[tuple[str, str], str] = {}  # like `_numbers`, by field and file
        self._point_is_usual: dict[str, bool] = {}
        self.notes: list[str] = []

    def _may_be_numbers(self, roles: Roles) -> dict[str, int]:
        """Return the fields that may be numbers, with their columns."""
        fixed = self._request.number_fields
        fields = zip(self._fields, roles.fields, strict=True)
        return {name: index for name, index in fields if fixed is None or name in fixed}

    def count(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> None:
        """Survey some rows."""
        if roles.time is not None:
            self._dates += DateSurvey.of(cells[roles.time])
        self._point_is_usual[roles.table.name] = roles.table.point_is_usual
        for name, index in self._may_be_numbers(roles).items():
            self._numbers[name, roles.table.name] += NumberSurvey.of(cells[index])

    def merge(self, other: "Values") -> "Values":
        """Add the surveys of other rows."""
        self._dates += other._dates
        self._point_is_usual |= other._point_is_usual
        for key, survey in other._numbers.items():
            self._numbers[key] += survey
        return self

    def settled(self) -> "Values":
        """Decide, once all is surveyed."""
        request = self._request
        try:
            name = f"Column {self.time_column!r}"
            self._order, self.notes = self._dates.settled(name, request.date_order, _ORDER_OPTION)
        except InputError as error:
            if request.time:
                raise
            self.time_column = None
            self.notes = [f"The dates are not used. {error}"]
        given = request.decimal and check_name("decimal mark", request.decimal, (".", ","))
        for name in self._fields:
            surveys = {file: each for (field, file), each in self._numbers.items() if field == name}
            whole = sum(surveys.values(), NumberSurvey())
            is_numbers = request.number_fields is not None or whole.is_numbers
            self.notes += whole.notes(name, is_numbers)
            for file, survey in surveys.items() if is_numbers else ():
                mark = given or survey.decimal(self._point_is_usual[file]) or whole.decimal(False)
                if not mark:
                    raise survey.doubt(name, "give --decimal . or --decimal ,")
                self._decimals[name, file] = mark
        return self

    def times(self, roles: Roles, cells: Mapping[int, ArrowArray], rows: int) -> Array | None:
        """Return the times of some rows, if the data has dates."""
        if self.time_column is None:
            return None
        if roles.time is None:
            return np.full(rows, "NaT", "datetime64[s]")
        return read_times(cells[roles.time], self._order)

    def fields(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> dict[str, ArrowArray]:
        """Return the fields of some rows."""
        found = {}
        for name, index in zip(self._fields, roles.fields, strict=True):
            mark = self._decimals.get((name, roles.table.name))
            found[name] = read_numbers(cells[index], mark) if mark else categories(cells[index])
        return found


def add_periods(tables: Sequence[Table], names: Sequence[str], order: str | None) -> list[str]:
    """Give the tables the columns that are asked for as `date:year`. Return the notes."""
    notes = []
    for name in dict.fromkeys(names):
        column, _, period = name_key(name).rpartition(":")
        survey = DateSurvey()
        sources = []
        for table in tables:
            keys = list(map(name_key, table.columns))
            places = {str(i + 1): i for i in range(len(keys))} | {x: i for i, x in enumerate(keys)}
            if column and column in places and name_key(name) not in places:
                check_name("period", period, PERIODS)
                sources.append((table, places[column]))
                with blamed_on(table.name):
                    for (cells,) in table.batches([places[column]], Log()):
                        survey += DateSurvey.of(cells)
        settled, said = survey.settled(f"Column {column!r}", order, _ORDER_OPTION)
        notes += said
        for table, source in sources:
            table.derive(name, source, partial(_periods, settled, period))
    return list(dict.fromkeys(notes))


def _periods(order: str, period: str, cells: ArrowArray) -> ArrowArray:
    return as_text(periods_of(read_times(cells, order), period))
