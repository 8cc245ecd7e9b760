"""Cutting a task with thousands of classes into blocks of classes that are learned apart.

A softmax costs rows × classes, which is too much for ten thousand classes. A block has about a
thousand classes and only their rows, so a class is still told apart from many others.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from termsieve.counts.matrices import submatrix
from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array, Matrix

BLOCK_CLASSES = 1024
_MOST_SHARING = 32  # classes; a term of more says little of which are alike


class Block(NamedTuple):
    """Some classes, their rows, and the columns that those rows have."""

    classes: Array
    columns: Array
    matrix: Matrix
    targets: Targets


def class_blocks(matrix: Matrix, targets: Targets, kept: int = 0) -> Iterator[Block]:
    """Yield the whole task as one block, or several. Each has the first `kept` columns.

    Classes with like texts share a block, since those are the ones that could be confused.
    """
    classes = np.arange(len(targets.classes))
    if len(classes) <= BLOCK_CLASSES:
        yield Block(classes, np.arange(matrix.shape[1]), matrix, targets)
        return
    for own in np.array_split(_by_likeness(matrix, targets), -(-len(classes) // BLOCK_CLASSES)):
        own = np.sort(own)
        labels = targets.of_classes(own)
        # Each of several labels is learned against all rows.
        rows = np.flatnonzero(np.diff(labels.membership.indptr) + targets.multilabel)
        columns = np.union1d(np.arange(kept), matrix[rows].indices)
        yield Block(own, columns, submatrix(matrix, rows, columns), labels.take(rows))


def _by_likeness(matrix: Matrix, targets: Targets) -> Array:
    """Order the classes along the tree that joins each to those that share most rare terms."""
    from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

    profiles = sp.csr_array(targets.membership.T @ matrix.astype(bool), dtype=np.float64)
    sharing = np.bincount(profiles.indices, minlength=profiles.shape[1])[profiles.indices]
    profiles.data *= ((sharing > 1) & (sharing <= _MOST_SHARING)) / np.sqrt(sharing)
    profiles.eliminate_zeros()
    profiles = sp.diags_array(1 / targets.membership.sum(axis=0).clip(1)) @ profiles
    distances = sp.csr_array(sp.triu(profiles @ profiles.T, 1))
    distances.data = 1 / distances.data
    # One more node, far from every class, joins the trees of unrelated classes.
    count = distances.shape[0]
    far = sp.csr_array(np.full((count, 1), 2 * distances.data.max(initial=1)))
    graph = sp.block_array([[distances, far], [None, sp.csr_array((1, 1))]], format="csr")
    return np.asarray(depth_first_order(minimum_spanning_tree(graph), count, False, False)[1:])
