"""The published rules by which rows are hashed, sampled and split.

They depend on the texts alone: not on the order of the rows, a random generator or a version.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence

from termsieve.workflows.papers.corpora import Row


def lot(text: str, draw: int) -> float:
    """Return a text's number from 0 to 1. Texts with the same letters and digits share it."""
    key = "".join(filter(str.isalnum, text.lower()))
    return int(hashlib.sha256(f"{draw}:{key}".encode()).hexdigest()[:8], 16) / 2**32


def hold_out(rows: Sequence[Row], share: float, draw: int) -> tuple[list[int], list[int]]:
    """Return the numbers of the training and the test rows. Those have a lot below `share`."""
    sides: tuple[list[int], list[int]] = [], []
    for number, row in enumerate(rows):
        sides[lot(row.text, draw) < share].append(number)
    return sides


def first_of_each_class(rows: Iterable[Row], most: int) -> list[Row]:
    """Return each class's rows with the lowest lots in draw 0."""
    taken = Counter[str]()
    kept = []
    for row in sorted(rows, key=lambda row: (lot(row.text, 0), row)):
        taken[row.label] += 1
        if taken[row.label] <= most:
            kept.append(row)
    return kept


def largest_classes(rows: Sequence[Row], classes: int) -> list[Row]:
    """Return the rows of so many classes. Of classes of equal size, the first by name are taken."""
    sizes = Counter(sorted(row.label for row in rows))
    kept = dict(sizes.most_common(classes))
    return [row for row in rows if row.label in kept]


def rows_hash(rows: Iterable[Row]) -> str:
    """Hash a corpus, whatever its files, the order of its rows and its white space are."""
    lines = (
        json.dumps([" ".join(text.replace("\ufeff", "").split()), label, is_test]) + "\n"
        for text, label, is_test in rows
    )
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()
