"""The rows that `select` counts: which they are, their groups, and their copies."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from termsieve.reading import Source
from termsieve.streaming.batches import soft_labels_of
from termsieve.support.arrays import Array
from termsieve.support.cells import categories, cells_of
from termsieve.support.errors import InputError, counted
from termsieve.support.memory import MemoryBudget, MemoryCost
from termsieve.support.parallel import side_by_side
from termsieve.text.cleaning import has_markup
from termsieve.text.field_learning import learn_field, learn_fields
from termsieve.text.fields import category_names
from termsieve.text.inputs import Texts, with_fields
from termsieve.text.settings import Preparation
from termsieve.training.data import Dataset, read_dataset
from termsieve.workflows.term_uses import text_keys

_MOST_GROUPS = 12
_FEWEST_IN_A_CLASS = 5  # texts; a group with fewer is compared only if no group has so many
_LOOKED_AT = 2000  # texts
_MARKED_UP = 0.01  # of those


@dataclass(frozen=True)
class Rows:
    """Labelled rows in memory. There is a group for each of the dataset's texts."""

    dataset: Dataset
    groups: Array | None = None  # "" where a row has none
    test_rows: int = 0  # that were left out


def as_table(frame: Any) -> Any:
    """Return a pandas, polars or Arrow frame as an Arrow table, for the reader."""
    try:
        return pa.table(frame)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # pandas may mix numbers and text in a column
        return pa.table(frame.astype(dict.fromkeys(frame.select_dtypes(object), "string")))


def read_rows(
    files: Source, preparation: Preparation, budget: MemoryBudget, cost: MemoryCost, tidy: bool
) -> Rows | None:
    """Read the training rows, or return None if they would not fit.

    The kept column, if any, gives the groups. With `tidy`, markup is removed if the texts have it.
    """
    # Fisher's test is slow to import, and reading leaves a core free.
    read = partial(files.read_within, budget.most_text(cost))
    batch, _ = side_by_side(read, partial(import_module, "scipy.stats"))
    if batch is None or not budget.holds(cost, len(batch), batch.texts.nbytes):
        return None
    texts = with_fields(batch.texts, batch.fields)
    if batch.fields:
        preparation = msgspec.structs.replace(preparation, fields=learn_fields(texts))
    if tidy:
        preparation = without_markup(preparation, texts)
    weights = None if batch.is_test is None else ~batch.is_test
    if weights is not None and not weights.any():
        raise InputError("Every row is marked for testing; give --no-split to use them all.")
    labels = soft_labels_of(batch) or batch.labels
    dataset = read_dataset(texts, labels, preparation, sample_weight=weights, groups=batch.groups)
    groups = next((group_names(column) for column in batch.kept.values()), None)
    test_rows = 0 if batch.is_test is None else int(batch.is_test.sum())
    return Rows(replace(dataset, file_rows=batch.rows), groups, test_rows)


def without_markup(preparation: Preparation, texts: Texts) -> Preparation:
    """Switch on `strip_markup` if the texts have HTML, whose `amp` and `br` are no words."""
    sample = texts.take(np.arange(0, len(texts), len(texts) // _LOOKED_AT + 1))
    marked = sum(map(has_markup, sample.tolist()))
    is_marked_up = marked >= max(_MARKED_UP * len(sample), 2)
    return msgspec.structs.replace(preparation, strip_markup=is_marked_up)


def group_names(values: Any) -> Array:
    """Return a column's values as a field would name its categories, and "" where missing."""
    column = categories(cells_of(values, "by"))
    names, codes = category_names(learn_field("by", column), column)
    return np.asarray(np.array(names, object)[codes])


def split_by_group(rows: Rows) -> tuple[dict[str, Dataset], int, list[str]]:
    """Return the largest groups in which classes can be compared, the count of all, and notes."""
    assert rows.groups is not None
    dataset = rows.dataset
    groups = rows.groups[dataset.rows]
    named = np.flatnonzero(groups != "")
    names, numbers = np.unique(groups[named].astype(str), return_inverse=True)
    cells = dataset.targets.membership[named].tocoo()
    in_classes = np.zeros((len(names), cells.shape[1]))
    np.add.at(in_classes, (numbers[cells.row], cells.col), 1)
    second = np.sort(in_classes, axis=1)[:, -2]
    if not second.any():
        raise InputError("No group has texts of two classes; group the rows by another column.")
    usable = np.flatnonzero(second >= min(_FEWEST_IN_A_CLASS, second.max()))
    sizes = np.bincount(numbers)
    kept = usable[np.argsort(-sizes[usable], kind="stable")[:_MOST_GROUPS]]
    notes = []
    if others := len(names) - len(kept):
        their_rows = counted(len(named) - sizes[kept].sum(), "row")
        notes.append(
            f"Left out {counted(others, 'group')} with {their_rows}: "
            f"at most {_MOST_GROUPS} are compared, the largest with enough texts in two classes. "
            "Choose others with --where."
        )
    if unnamed := len(groups) - len(named):
        notes.append(f"Left out {counted(unnamed, 'row')} without a group.")
    return {str(names[n]): dataset.take(named[numbers == n]) for n in kept}, len(names), notes


def with_copies_unweighted(dataset: Dataset) -> Dataset:
    """Of duplicates that have the same labels, leave a weight to the longest alone."""
    targets = dataset.targets
    duplicates = dataset.duplicates
    repeated = np.flatnonzero(np.bincount(duplicates)[duplicates] > 1)
    marks = np.random.default_rng(0).integers(1, 2**40, len(targets.classes))
    labels = targets.membership.astype(np.int64) @ marks
    keys = text_keys(dataset), -np.diff(dataset.corpus.tokens.offsets), labels, duplicates
    order = repeated[np.lexsort([key[repeated] for key in keys])]
    is_first = np.diff([duplicates[order], labels[order]], prepend=-1).any(axis=0)
    weights = targets.weights.copy()
    weights[order[~is_first]] = 0
    return replace(dataset, targets=replace(targets, weights=weights))
