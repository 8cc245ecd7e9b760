"""The `Table` interface of every format, and the log of repairs made while reading."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, TypeAlias

import pyarrow as pa

from termsieve.reading import limits
from termsieve.support.arrays import ArrowArray
from termsieve.support.arrow import from_utf8
from termsieve.support.errors import InputError

Columns: TypeAlias = list[ArrowArray]  # each of large_string, or a large_list of it

STORED = 1 << 20  # added to the number of a `typed` column, asks for it as it is stored
EMPTY_ROWS = "Skipped {} with no text and no label."


class Log:
    """Counts the events of one pass over the input, to report each kind in one sentence."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._places: dict[tuple[str, str], tuple[str, str]] = {}  # the first and the last

    def add(self, event: str, place: str, count: int = 1, unit: str = "row") -> None:
        """`event` is a sentence whose first {} stands for how many there were, and where."""
        if count:
            self._counts[event, unit] += count
            self._places[event, unit] = self._places.get((event, unit), (place,))[0], place

    def about(self, file: str, event: str) -> None:
        """Add something that was done to a whole file."""
        self.add(f"In {{}}, {event}.", file, unit="file")

    def sentences(self) -> list[str]:
        """Return one sentence for each kind of event."""
        sentences = []
        for (event, unit), count in self._counts.items():
            place, last = self._places[event, unit]
            if count > 1:
                place = f"{count:,} {unit}s ({'' if place == last else 'first: '}{place})"
            elif unit != "file":
                place = f"1 {unit} ({place})"
            sentences.append(event.replace("{}", place, 1))
        return sentences


class Table:
    """One file or folder. Columns without a name are known by their number."""

    # Set by formats that say what their columns are for.
    text_column: int | None = None
    label_column: int | None = None
    holds_labels = True  # False where only a column from outside can be the label
    lists_mean_multilabel = True  # False where labels are lists even if every row has just one
    file: Any = None  # the `File`, if the table is one
    size = 0  # its rows, once they have all been read
    typed: Collection[int] = ()  # the columns that are stored with a type of their own
    untidy = False  # whether people edit it, and may leave empty rows, totals and further headers
    point_is_usual = True  # whether `1.234` has decimals, unless other cells show that it has not

    def __init__(self, name: str, header: Sequence[str], width: int = 0) -> None:
        if (width := width or len(header)) > limits.MAX_COLUMNS:
            raise InputError(
                f"{name} has {width:,} columns and the limit is {limits.MAX_COLUMNS:,}; "
                "save only the text and label columns."
            )
        names = [" ".join(cell.split()) for cell in [*header, *[""] * width][:width]]
        self.name = name
        self.columns = [cell or str(i) for i, cell in enumerate(names, 1)]
        self.class_names: dict[str, Sequence[str]] = {}  # by column, for labels stored as numbers
        self.added: dict[int, ArrowArray] = {}  # columns from outside the file; a scalar fills one
        self.derived: dict[int, tuple[int, Callable[[ArrowArray], ArrowArray]]] = {}

    def add(self, name: str, values: ArrowArray) -> None:
        """Add a column that comes from the file's path, or from another file."""
        self.added[len(self.columns)] = values
        self.columns.append(name)

    def derive(self, name: str, source: int, convert: Callable[[ArrowArray], ArrowArray]) -> None:
        """Add a column that is computed from another."""
        self.derived[len(self.columns)] = source, convert
        self.columns.append(name)

    def source_of(self, index: int) -> int:
        """Return the column that another is computed from, or else that column itself."""
        return self.derived[index][0] if index in self.derived else index

    def batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        """The wanted columns, which are distinct, in that order and a bounded part at a time."""
        sources = dict.fromkeys(map(self.source_of, wanted))
        own = [index for index in sources if index not in self.added] or [0]
        done = 0
        for batch in self._batches(own, log) if wanted else ():
            columns = dict(zip(own, batch, strict=True))
            rows = len(batch[0])
            for index, values in self.added.items():
                fills = isinstance(values, pa.Scalar)
                columns[index] = pa.repeat(values, rows) if fills else values.slice(done, rows)
            for index in self.derived.keys() & wanted:
                source, convert = self.derived[index]
                columns[index] = convert(columns[source])
            done += rows
            for start in range(0, rows, limits.BATCH_ROWS):
                yield [columns[index].slice(start, limits.BATCH_ROWS) for index in wanted]
        self.size = done

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        raise NotImplementedError


def in_blocks(rows: Iterable[list[bytes]], wanted: Sequence[int]) -> Iterator[Columns]:
    """Gather documents, whose first cell is their text, into batches of a bounded size."""
    block = []
    size = 0
    for row, following in pairwise(chain(rows, [[]])):
        block.append(row)
        if (size := size + len(row[0])) >= limits.FIRST_BLOCK_BYTES or not following:
            yield [from_utf8([each[index] for each in block]) for index in wanted]
            block = []
            size = 0


def listed(values: Iterable[str], most: int = 12) -> str:
    """Quote values for a message, keeping it short and free of control characters."""
    values = list(values)
    shown = ", ".join(repr(v if len(v) <= 40 else v[:39] + "…") for v in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
