"""A sample that is the same for any order of rows, any batches and any shards.

Each row has a priority from a seeded hash of its text, and the sample is the rows of lowest
priority that fit. Rows of small classes get a head start, which their weights then undo, and
each class's first row is sure of a place.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from termsieve.counts.targets import Targets, encode_targets
from termsieve.streaming.batches import NO_GROUP, LabelledBatch
from termsieve.support.arrays import Array, Matrix
from termsieve.support.arrow import numbers, strings, to_numpy
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.hashing import hash_column
from termsieve.support.memory import MemoryCost
from termsieve.text.inputs import Texts, as_texts

_SMALL = 0.5  # of the mean class; a smaller class is sampled as if it had this size
_ENTRY_BYTES = 8


@dataclass(frozen=True)
class ClassCounts:
    """Row and class counts of the training data, and the number of rows left out of it."""

    unlabelled: int = 0
    test_rows: int = 0
    rows: int = 0
    text_bytes: int = 0
    class_rows: Counter[Any] = field(default_factory=Counter)
    class_weights: Counter[Any] = field(default_factory=Counter)
    lowest: dict[Any, int] = field(default_factory=dict)  # hash of a text, in each class
    size = 0

    @classmethod
    def of(cls, batch: LabelledBatch, seed: int = 0) -> "ClassCounts":
        rows = batch.side(test=False)
        labels, cells = rows.targets.classes.tolist(), rows.targets.membership.tocoo()
        lowest = np.full(len(labels), 2**64 - 1, np.uint64)
        np.minimum.at(lowest, cells.col, rows.keys(seed)[cells.row])
        counts, weights, hashes = (
            dict(zip(labels, values.tolist(), strict=True))
            for values in (np.bincount(cells.col), rows.targets.class_sizes, lowest)
        )
        totals = len(batch.unlabelled), len(batch) - len(rows), len(rows), int(rows.sizes.sum())
        return cls(*totals, Counter(counts), Counter(weights), hashes)

    @classmethod
    def merged(cls, summaries: Sequence["ClassCounts"]) -> "ClassCounts":
        *sums, hashes = zip(*(vars(each).values() for each in summaries), strict=True)
        lowest: dict[Any, int] = {}
        for label, key in (pair for each in hashes for pair in each.items()):
            lowest[label] = min(key, lowest.get(label, key))
        return replace(cls(*(sum(values[1:], values[0]) for values in sums)), lowest=lowest)

    @staticmethod
    def checked(class_counts: "ClassCounts | None") -> "ClassCounts":
        """Refuse, or warn of, the same things as `read_dataset`."""
        if class_counts and class_counts.test_rows and not class_counts.rows:
            raise InputError("Every labelled row is marked for testing; mark some for training.")
        if class_counts is None or not class_counts.rows:
            raise InputError("There are no labelled texts to learn from.")
        if class_counts.unlabelled:
            warn(f"Skipped {counted(class_counts.unlabelled, 'row')} without a label.")
        return class_counts


@dataclass(frozen=True)
class Sampling:
    """The rules by which a sample is drawn."""

    seed: int
    cost: MemoryCost
    room: float
    class_counts: ClassCounts = field(
        default_factory=ClassCounts
    )  # without one, all classes are treated alike
    below: float = np.inf  # a priority that is known to be too high

    def draw(
        self, batch: LabelledBatch, count: Callable[[Texts], Matrix] | None = None
    ) -> "Sample | None":
        """Sample a batch's training rows. With `count`, keep their counts, not their texts."""
        rows = batch.side(test=False)
        keys = rows.keys(self.seed)
        priorities = keys / 2.0**64 * self.priority_factors(rows.targets)
        firsts = np.array([*self.class_counts.lowest.values()], np.uint64)
        priorities[np.isin(keys, firsts, kind="sort")] = 0  # NumPy 2.0's table overflows
        # One huge text must not take the room of all the others.
        wanted = (priorities < self.below) & (self.cost.of(1, rows.sizes) <= self.room / 4)
        if not wanted.any():
            return None
        rows = rows.where(wanted)
        contents = count(as_texts(rows.texts)) if count else rows.texts
        own = keys[wanted], priorities[wanted], rows.groups, rows.targets
        return Sample(self, contents, *own, self.below, rows.times)

    def priority_factors(self, targets: Targets) -> Array:
        """Return the factor on each row's priority: the smallest among its classes."""
        starts, class_rows = np.ones(len(targets)), self.class_counts.class_rows
        if class_rows:
            small = _SMALL * class_rows.total() / len(class_rows)
            sizes = np.array([class_rows[label] for label in targets.classes.tolist()])
            cells = targets.membership.tocoo()
            np.minimum.at(starts, cells.row, sizes[cells.col] / small)
        return starts


@dataclass(frozen=True)
class Sample:
    """The sampled rows. After merging, equal rows are held once, with their weights summed."""

    sampling: Sampling
    contents: Any  # Arrow strings, or a matrix of counts
    keys: Array  # the hashes of the texts and their dates
    priorities: Array
    groups: Array
    targets: Targets
    limit: float  # it has every row of a lower priority, and no other
    times: Array | None = None

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def sizes(self) -> Array:
        if sp.issparse(self.contents):
            return np.asarray(np.diff(self.contents.indptr), np.int64) * _ENTRY_BYTES
        return to_numpy(pc.binary_length(self.contents))

    @property
    def size(self) -> int:
        return int(self.sizes.sum()) + 64 * len(self)

    @classmethod
    def merged(cls, summaries: Sequence["Sample"]) -> "Sample":
        sampling, targets = summaries[0].sampling, _stacked([s.targets for s in summaries])
        keys, priorities, groups, sizes = (
            np.concatenate([getattr(each, name) for each in summaries])
            for name in ("keys", "priorities", "groups", "sizes")
        )
        limit = min(each.limit for each in summaries)
        marks = hash_column(strings([str(label) for label in targets.classes.tolist()]), 0)
        identities = keys + 3 * groups + targets.membership.astype(np.uint64) @ marks
        if targets.shares is not None:
            identities += (targets.shares * 2**30).astype(np.uint64) @ marks
        order = np.flatnonzero(priorities < limit)
        order = order[np.lexsort((identities[order], priorities[order]))]
        firsts = np.flatnonzero(np.diff(identities[order], prepend=~identities[order[:1]]))
        rows, weights = order[firsts], np.add.reduceat(targets.weights[order], firsts)
        fitting = sampling.cost.of(1, sizes[rows]).cumsum().searchsorted(sampling.room, "right")
        if fitting < len(rows):
            limit = priorities[rows[fitting]]
            rows = rows[priorities[rows] < limit]
        targets = replace(targets.take(rows), weights=weights[: len(rows)])
        contents = _taken([each.contents for each in summaries], rows)
        dated = [each.times for each in summaries if each.times is not None]
        times = np.concatenate(dated)[rows] if dated else None
        own = keys[rows], priorities[rows], groups[rows], targets
        return cls(sampling, contents, *own, limit, times)

    def weighted(self) -> Targets:
        """Return the labels, with weights that restore each class's share of all rows."""
        targets = self.targets.without_empty_classes()
        class_weights = self.sampling.class_counts.class_weights
        weights = targets.weights / np.minimum(
            self.limit / self.sampling.priority_factors(targets), 1
        )
        if not targets.multilabel:
            wanted = np.array([class_weights[label] for label in targets.classes.tolist()])
            weights *= (wanted / np.bincount(targets.codes, weights))[targets.codes]
        # Copies count among those rows, or one much-repeated text would shrink all the others.
        drawn = (
            targets.weights.sum()
            * self.sampling.class_counts.class_rows.total()
            / class_weights.total()
        )
        return replace(targets, weights=weights * (drawn / weights.sum()))

    def group_values(self) -> list[int | None] | None:
        if (self.groups == NO_GROUP).all():
            return None
        return [None if group == NO_GROUP else group for group in self.groups.tolist()]


def _stacked(pieces: list[Targets]) -> Targets:
    if len({piece.multilabel for piece in pieces}) > 1:
        raise InputError("Some labels are lists and some are not; give all in one form.")
    filled = [piece.classes for piece in pieces if len(piece.classes)]
    labels = np.concatenate(filled) if filled else pieces[0].classes
    classes = encode_targets(labels).classes if filled else labels

    def moved(piece: Targets, old: Matrix) -> Matrix:
        columns = classes.searchsorted(piece.classes).astype(np.int32)[old.indices]
        return sp.csr_array((old.data, columns, old.indptr), shape=(len(piece), len(classes)))

    weights = np.concatenate([piece.weights for piece in pieces])
    membership = sp.vstack([moved(piece, piece.membership) for piece in pieces], "csr")
    shares = None
    if any(piece.shares is not None for piece in pieces):
        shares = sp.vstack([moved(piece, piece.probabilities) for piece in pieces], "csr")
    return Targets(classes, membership, weights, pieces[0].multilabel, shares)


def _taken(pieces: list[Any], rows: Array) -> Any:
    if sp.issparse(pieces[0]):
        return sp.vstack(pieces, "csr")[rows]
    return pa.concat_arrays(pieces).take(numbers(rows))
