"""Adding rows to texts, to labels and to a dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array, Matrix
from termsieve.text.inputs import Texts, as_texts, fields_of, with_fields
from termsieve.training.data import Dataset, dataset_of


def joined_texts(parts: Sequence[Texts]) -> Texts:
    """Return the texts one after another. A field that a part lacks is missing in its rows."""
    texts = as_texts([text for part in parts for text in part.tolist()])
    kinds = {name: column.type for part in parts for name, column in fields_of(part).items()}
    if not kinds:
        return texts
    import pyarrow as pa

    def column(name: str) -> pa.Array:
        pieces = [fields_of(part).get(name, pa.nulls(len(part))) for part in parts]
        return pa.concat_arrays([piece.cast(kinds[name]) for piece in pieces])

    return with_fields(texts, {name: column(name) for name in kinds})


def one_in_each_row(columns: Array, width: int) -> Matrix:
    """Return a matrix whose rows have a single 1, in these columns."""
    offsets = np.arange(len(columns) + 1, dtype=np.int32)
    cells = np.ones(len(columns), np.int32), columns.astype(np.int32), offsets
    return sp.csr_array(cells, shape=(len(columns), width))


def joined_targets(first: Targets, second: Targets) -> Targets:
    """Return the labels of the first rows and then of the second, which have the same classes."""
    shares = None
    if first.shares is not None or second.shares is not None:
        shares = sp.vstack([first.probabilities, second.probabilities], "csr")
    membership = sp.vstack([first.membership, second.membership], "csr")
    weights = np.append(first.weights, second.weights)
    return replace(first, membership=membership, shares=shares, weights=weights)


def with_rows(dataset: Dataset, texts: Texts, targets: Targets) -> Dataset:
    """Return the dataset with further texts at its end. `targets` are the labels of all rows."""
    if (count := len(texts)) == 0:
        return replace(dataset, targets=targets)
    groups = dataset.user_groups
    if groups is not None:
        groups = np.append(groups, groups.max() + 1 + np.arange(count))
    texts = joined_texts([dataset.texts.take(dataset.rows), texts])
    found = dataset_of(texts, targets, np.arange(len(texts)), dataset.preparation, groups)
    times = dataset.times
    return replace(
        found,
        times=None if times is None else np.append(times, np.full(count, "NaT", times.dtype)),
        file_rows=np.append(dataset.positions + 1, np.zeros(count, int)),
        merged=None if dataset.merged is None else np.append(dataset.merged, np.ones(count)),
    )
