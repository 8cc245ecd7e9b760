"""The column that marks training and test rows."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from termsieve.reading.columns import Roles
from termsieve.reading.names import SPLIT_PARTS, as_share, split_part
from termsieve.reading.table import listed
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import as_text, to_numpy
from termsieve.support.errors import InputError
from termsieve.support.names import label_key

_PARTS = "train", "validation", "test"


class Split:
    """Reads the marks of training and test rows.

    Validation rows count as training rows, or as test rows if no row is marked test. A column
    that was found, not `asked` for, is used only if it divides the rows.
    """

    def __init__(self, asked: bool) -> None:
        self.used = asked
        self.column = ""
        self.counts: Counter[str] = Counter()  # of the parts, and of values that name none

    def count(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> Array:
        """Count the marks in some rows, and return a mask of the rows marked test."""
        marks, places = self._marks(roles, cells)
        for mark, count in zip(marks.tolist(), np.bincount(places).tolist(), strict=False):
            self.counts[mark] += count
        return np.asarray(marks == "test")[places]

    def is_test(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> Array:
        """Return a mask of the test rows."""
        marks, places = self._marks(roles, cells)
        return np.asarray(marks == ("test" if self.counts["test"] else "validation"))[places]

    def settle(self) -> list[str]:
        """Decide, once all is counted, and return the notes."""
        counts = self.counts
        column = f"Column {self.column!r}"
        asked = self.used
        found = [f"{counts[part]:,} as {part}" for part in _PARTS if counts[part]]
        self.used |= len(found) > 1 and ("train" in counts or "split" in self.column)
        if self.used and (odd := sorted(counts.keys() - _PARTS)):
            fault = f"{column} holds {listed(odd[:1]) if odd[0] else 'an empty cell'}"
            raise InputError(f"{fault}; mark every row as train or test, or give --no-split.")
        use = "Test rows are only tested on; --no-split uses" if self.used else "Using"
        note = f"{column} marks rows: {', '.join(found)}. {use} all rows alike."
        notes = [note] if self.column and not asked else []
        role = f"The validation rows count as {'training' if counts['test'] else 'test'} rows."
        return [*notes, role] if self.used and counts["validation"] else notes

    def _marks(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> tuple[Array, Array]:
        """Return the distinct marks, and each row's place among them."""
        if roles.split is None:  # beside files that have marks, this one is for training
            return np.array(["train"]), np.zeros(len(next(iter(cells.values()))), int)
        self.column = roles.table.columns[roles.split]
        encoded = as_text(cells[roles.split]).dictionary_encode()
        named = split_part(self.column)

        def part(value: str) -> str:
            if named and value and as_share(value) in (0, 1):  # under a name such as `is_test`
                return "train" if (named == "train") == as_share(value) else "test"
            return SPLIT_PARTS.get(label_key(value), value)

        marks = [part(value.strip()[:40]) for value in encoded.dictionary.to_pylist()]
        return np.array(marks, str), to_numpy(encoded.indices)
