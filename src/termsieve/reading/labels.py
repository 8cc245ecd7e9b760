"""What the labels of a data set mean: spellings, placeholders, combinations and shares."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from termsieve.counts.spellings import align_labels
from termsieve.reading import limits
from termsieve.reading.choosing import as_number, chosen_classes, merges
from termsieve.reading.columns import Roles
from termsieve.reading.names import (
    LABEL_NAMES,
    SPLIT_PARTS,
    as_share,
    is_number,
    name_key,
    name_rank,
)
from termsieve.reading.options import ReadOptions
from termsieve.reading.shapes import (
    Weights,
    parts_of,
    placeholders_in,
    separator_beside_blanks,
    separator_in,
)
from termsieve.reading.splits import Split
from termsieve.reading.table import listed
from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.arrow import numbers, optional_strings, string_lists, strings
from termsieve.support.dates import PERIODS, look_like_dates
from termsieve.support.errors import InputError, counted
from termsieve.support.names import INVISIBLE, label_key

_FEWEST_ROWS_OF_AN_IDENTIFIER = 50
_MOST_DATES = 40  # as classes
_MOST_NUMBERS = 100
_AS_TYPED = "--exact-labels takes every label as it is typed."


class Shares(NamedTuple):
    """Soft labels: a probability for each row and class. An unlabelled row has only zeros."""

    classes: list[str]  # sorted, and the same in every batch
    values: Array  # rows × classes; a row sums to 1 unless the data is multi-label


class Classes:
    """Decides what each label means, and which classes are kept.

    Counts every label first, so that nothing depends on the order of the rows.
    """

    def __init__(self, column: str, request: ReadOptions) -> None:
        self._column = column
        self._request = request
        self._counts: Counter[str] = Counter()
        self._tested: Counter[str] = Counter()  # in rows that are marked as test rows
        self._left_out: set[str] = set()
        self._rows = self._blanks = 0
        self._meanings: dict[str, dict[str, float]] = {}  # a label that means nothing is absent
        self._chosen: dict[str, str] = {}  # the class of each label that is kept
        self._kept: dict[str, int] = {}  # each class with its place among the sorted ones
        self.separator = request.label_separator
        self.multilabel = bool(request.label_separator)
        self.blank_is_answer = True
        self.soft = False
        self._untagged: str | None = None
        self.split = Split(bool(request.split))
        self.notes: list[str] = []

    def count(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> None:
        """Count the labels and the marks of the split in some rows."""
        is_test = self.split.count(roles, cells)
        if roles.label is None:
            return
        self.multilabel |= roles.label.lists == "labels" or roles.label.meaning == "tags"
        self.blank_is_answer &= roles.label.blank_is_answer
        rows, places = roles.label.read(cells)
        sizes = np.bincount(places)
        tested = np.bincount(places[is_test], minlength=len(rows))
        for row, size, test_size in zip(rows, sizes.tolist(), tested.tolist(), strict=True):
            self._blanks += size * (not any(map(label_key, row or ())))
            if row is not None:
                self._rows += size
                self.multilabel |= not 0.9 <= sum(row.values()) <= 1.1
                self.soft |= min(row.values(), default=1) < 1
                self._counts.update(dict.fromkeys(row, size))
                self._tested.update(dict.fromkeys(row, test_size))
        most_bytes = limits.MAX_LABEL_BYTES
        most = limits.MAX_CLASSES
        if any(len(label.encode()) > most_bytes for row in rows for label in row or ()):
            raise self._refusal(f"has a value above {most_bytes:,} bytes, the limit for a label")
        if len(self._counts) > most:
            raise self._refusal(f"has more than {most:,} different values, the limit for classes")

    def count_left_out(self, roles: Roles, cells: Mapping[int, ArrowArray]) -> None:
        """Note the labels that --where leaves out, which also show how labels are joined."""
        with suppress(InputError):  # odd rows may be the reason for leaving them out
            rows = roles.label.read(cells)[0] if roles.label else []
            self.multilabel |= any(sum(row.values()) > 1.1 for row in rows if row)
            if len(self._left_out) < limits.MAX_CLASSES:
                self._left_out.update(label for row in rows for label in row or () if label)

    def merge(self, other: "Classes") -> "Classes":
        """Add the counts of other rows."""
        self._counts += other._counts
        self._tested += other._tested
        self._left_out |= other._left_out
        self._rows += other._rows
        self._blanks += other._blanks
        self.multilabel |= other.multilabel
        self.soft |= other.soft
        self.blank_is_answer &= other.blank_is_answer
        self.split.counts += other.split.counts
        self.split.column = self.split.column or other.split.column
        return self

    def settled(self) -> "Classes":
        """Decide, once all is counted."""
        request = self._request
        meanings = {label: {label: 1.0} for label in sorted(self._counts) if label_key(label)}
        if not request.exact_labels:
            meanings = self._interpreted(list(meanings))
        spellings = self._spellings(self._sizes(meanings))
        for label, meaning in meanings.items():
            self._meanings[label] = {spellings[part]: weight for part, weight in meaning.items()}
        sizes = self._sizes(self._meanings)
        trusted = name_key(request.label_hint or "") == name_key(self._column)  # a model's own
        if not (trusted or request.exact_labels or merges(request.classes)):
            self._check_quantities(sizes)
            self._check(sizes)
        self._chosen = chosen_classes(request.classes, sizes, request.known_labels)
        self._kept = {name: i for i, name in enumerate(sorted(set(self._chosen.values())))}
        made = defaultdict(list)
        for label, name in sorted(self._chosen.items()):
            made[name].append(label)
        if merged := [f"{name!r} of {listed(x, 6)}" for name, x in made.items() if x != [name]]:
            self.notes.append(f"--classes made {'; '.join(merged)}.")
        lone = f"not {min(sizes)}" if len(sizes) == 1 and self._kept and not self.soft else None
        has_others = self._blanks and self._rows > sizes.total() and self.blank_is_answer
        if self.multilabel and has_others and lone and lone in (request.known_labels or [lone]):
            self.multilabel = False  # one tag or none is a choice between two classes
            self._untagged = lone
            self.notes.append(f"There is one label, so rows without it have the class {lone!r}.")
        if self.multilabel and (blank := self._counts[""]):
            meant = "no class applies" if self.blank_is_answer else "unlabelled (see --labels-as)"
            self.notes.append(f"Read {counted(blank, 'empty label')} as: {meant}.")
        first, *rest = sorted(self._kept.keys() - set(request.known_labels)) or [""]
        if first == "-1" and "0" in rest and rest[1:] and all(map(str.isdecimal, rest)):
            self.notes.append(f"If -1 means no label, give --classes {','.join(rest)}.")
        if self.soft:
            has = "those of 0.5 or more" if self.multilabel else "its likeliest, unless two tie"
            self.notes.append(f"The labels are shares of classes; a row has {has}.")
        self.notes += self.split.settle()
        return self

    def _sizes(self, meanings: Mapping[str, Iterable[str]]) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for label, names in meanings.items():
            sizes.update(dict.fromkeys(names, self._counts[label]))
        return sizes

    def _interpreted(self, labels: list[str]) -> dict[str, dict[str, float]]:
        """Return the meaning of each label. A model's own classes mean themselves."""
        known = set(self._request.known_labels)
        if skipped := sorted(placeholders_in(labels, self._counts, +self._tested) - known):
            labels = [label for label in labels if label not in skipped]
            self.notes.append(f"Read {listed(skipped)} as no label; {_AS_TYPED}")
        meanings = {label: {label: 1.0} for label in labels}
        others = [label for label in labels if label not in known]
        separator = None if self.multilabel else self._separator(others, known)
        shares = {label: as_share(label) for label in labels}
        are_shares = None not in shares.values() and not merges(self._request.classes)
        if separator:
            self.separator = separator
            self.multilabel = True
            self.notes.append(f"Read {separator!r} as a separator between labels; {_AS_TYPED}")
            meanings |= {label: dict.fromkeys(parts_of(label, separator), 1.0) for label in others}
        elif are_shares and any(shares[label] not in (0, 1) for label in others):
            self.soft = True
            self.notes.append(f"Read the labels as probabilities of the class '1'; {_AS_TYPED}")
            meanings = {label: {"1": p or 0, "0": 1 - (p or 0)} for label, p in shares.items()}
        return meanings

    def _separator(self, labels: list[str], known: set[str]) -> str | None:
        """Return the mark between labels. Refuse to guess where empty cells depend on it."""
        more = Counter(sorted(self._left_out - known - self._counts.keys()))
        mark = separator_in([*labels, *more], self._counts + more, known)
        if mark or not self._blanks:
            return mark
        if not (found := separator_beside_blanks(labels, self._counts, known)):
            return None
        mark, example, is_clear = found
        if not is_clear:
            raise InputError(
                f"Column {self._column!r} has {listed([example])}, which may be several labels or "
                f"one, and {counted(self._blanks, 'empty cell')}. Give --label-separator '{mark}' "
                "if they are several, and an empty cell means that no class applies. Give "
                "--exact-labels if it is one, and an empty cell means that the row is unlabelled."
            )
        return mark

    def _spellings(self, counts: Mapping[str, int]) -> dict[str, str]:
        """Return each label's known spelling, or else its most common one."""
        trimmed = {label: " ".join(INVISIBLE.sub("", label).split()) for label in sorted(counts)}
        if self._request.exact_labels:
            return trimmed
        sizes = Counter[str]()
        known = sorted(self._request.known_labels)
        for label, name in trimmed.items():
            sizes[name] += counts[label]
        ranked = sorted(sizes, key=lambda name: (-sizes[name], name.swapcase(), name))
        commonest = {label_key(name): name for name in reversed(ranked)}.values()
        usable = [*known, *align_labels(commonest, known)]
        names = dict(zip(trimmed, align_labels(trimmed.values(), usable), strict=True))
        others = defaultdict(list)
        for label in (label for label, name in names.items() if label != name and name in counts):
            others[names[label]].append(label)
        if merged := [f"{listed(x, 4)} into {listed([name])}" for name, x in others.items()]:
            more = f"; and {len(merged) - 10:,} more" if merged[10:] else ""
            note = f"Merged spellings of one label: {'; '.join(merged[:10])}{more}"
            self.notes.append(f"{note}; --exact-labels keeps them apart.")
        return names

    def _check_quantities(self, sizes: Counter[str]) -> None:
        """Raise InputError for dates or numbers that need grouping before they are classes."""
        column = self._column
        labels = sorted(sizes)
        is_period = name_key(column).partition(":")[2] in PERIODS
        if len(labels) <= _MOST_DATES or self._request.classes or is_period:
            return
        found = f"Column {column!r} has {len(labels):,} different"
        cure = _AS_TYPED
        if look_like_dates(strings(labels), may_be_counts="date" in column.lower()):
            choices = ", ".join(shlex.quote(f"{column}:{period}") for period in PERIODS)
            raise InputError(
                f"{found} dates; to compare periods, give --label one of {choices}. {cure}"
            )
        # Many classes may be numbered, but then their column says so, and each has some rows.
        are_codes = name_rank(column, LABEL_NAMES) is not None and sizes.total() > 3 * len(labels)
        values = sorted(value for value in map(as_number, labels) if value is not None)
        if len(values) > max(_MOST_NUMBERS, 0.9 * len(labels)) and not are_codes:
            middle = values[len(values) // 2]
            example = f'--classes "low=..{middle:.15g},high=*"'
            raise InputError(
                f"{found} numbers; merge them into ranges, as in {example}, or name the column of "
                f"classes with --label. {cure}"
            )

    def _check(self, sizes: Counter[str]) -> None:
        """Raise InputError for labels that make no sense as classes."""
        rows = sizes.total()
        cure = ", or give --exact-labels if these are the classes"
        fractions = [label for label in sizes if re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", label)]
        odd = len(fractions) > max(10, rows / 3) or re.search(r"-|[.,]\d{4}", " ".join(fractions))
        if odd and sum(map(is_number, sizes)) > 0.8 * len(sizes):
            raise self._refusal(f"holds scores such as {listed(fractions[:2])}", cure)
        if rows >= _FEWEST_ROWS_OF_AN_IDENTIFIER and len(sizes) > 0.9 * rows:
            found = f"has {len(sizes):,} different values in {rows:,} rows"
            raise self._refusal(f"{found}, so it contains identifiers or text", cure)
        if "train" in (parts := {SPLIT_PARTS.get(label_key(x)) for x in sizes}) and all(parts):
            raise self._refusal(f"holds {listed(sizes)}, which mark a split", cure)
        if len(sizes) > 1 and not self.soft and min(sizes.values()) == self._rows > 2:
            raise self._refusal(f"gives all of {listed(sizes)} to every row")

    def _refusal(self, finding: str, cure: str = "") -> InputError:
        advice = f"name the column of classes with --label{cure}"
        return InputError(f"Column {self._column!r} {finding}; {advice}.")

    def _weights(self, meanings: list[tuple[dict[str, float], float]]) -> dict[str, float]:
        """Return the weight of each class in a row. Labels that are left out start with NUL."""
        weights: dict[str, float] = defaultdict(float)
        for meaning, weight in meanings:
            for label, share in meaning.items():
                name = self._chosen.get(label, f"\0{label}")
                both = weights[name], weight * share
                weights[name] = max(both) if self.multilabel else sum(both)
        return weights

    def apply(self, rows: list[Weights], places: Array) -> tuple[ArrowArray, Shares | None, Array]:
        """Return the labels and shares of the rows whose classes are kept, and a mask of those."""
        values = np.zeros((len(rows), len(self._kept) if self.soft else 0))
        labels: list[list[str] | None] = [None] * len(rows)
        wanted = np.ones(len(rows), bool)
        for index, row in enumerate(rows):
            meanings = [(self._meanings.get(label, {}), w) for label, w in (row or {}).items()]
            weights = self._weights(meanings)
            # Data frames save an empty cell as null, which among lists would mean unlabelled.
            is_empty = bool(self.separator) if row is None else not any(map(label_key, row))
            labels[index] = [self._untagged] if self._untagged and is_empty else None
            if weights or (self.multilabel and is_empty and self.blank_is_answer):
                least = 0.5 if self.multilabel else max(weights.values())
                given = {name for name, weight in weights.items() if weight >= least - 1e-9}
                labels[index] = sorted(name for name in given if name in self._kept)
                wanted[index] = bool(labels[index]) or not given
                if len(given) > 1 and not self.multilabel:  # a tie
                    labels[index] = None
                    continue
            for name in weights.keys() & self._kept if self.soft else ():
                values[index, self._kept[name]] = weights[name]
        if self.multilabel:
            column = string_lists(labels).cast(pa.list_(pa.string()))
        else:
            column = optional_strings([x[-1] if x else None for x in labels]).cast(pa.string())
            values /= np.maximum(values.sum(axis=1, keepdims=True), 1e-300)
        kept = places[wanted[places]]
        shares = Shares(list(self._kept), values[kept]) if self.soft else None
        return column.take(numbers(kept)), shares, wanted[places]
