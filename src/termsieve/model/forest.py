"""Decision trees as plain data: one tree, or the mean of many.

Nodes are listed in preorder: a split, its whole left side, and then its right side. The shape
follows from that order alone, so no file can describe a cycle.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Annotated, NamedTuple, TypeAlias

import msgspec
import numpy as np

from termsieve.model.linear import Reasons, row_by_row
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.compiled import kernel, unsigned
from termsieve.support.parallel import even_ranges

LEAF = -1
_Number: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Value: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]
_NODES_AT_ONCE = 1 << 12  # so many stay in the cache


class Nodes(NamedTuple):
    """The nodes of one tree, or of several joined end to end."""

    terms: Array  # int32; LEAF at a leaf
    thresholds: Array  # float32; a value above it goes right
    sizes: Array  # the weight of the training rows at a leaf; 0 at a split
    widths: Array  # how many classes have a share in each node; 0 at a split
    classes: Array  # int32; those classes, leaf after leaf
    shares: Array  # and their shares or, in boosted trees, their scores


@dataclass(frozen=True, eq=False)
class Forest:
    """A predictor that averages the class probabilities of one or more decision trees."""

    nodes: Nodes
    roots: Array  # where each tree starts, and then where the last ends
    n_terms: int
    n_classes: int

    @classmethod
    def of(cls, trees: list[Nodes], terms: int, classes: int) -> "Forest":
        nodes = Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        return cls(nodes, np.cumsum([0, *(len(tree.terms) for tree in trees)]), terms, classes)

    def __len__(self) -> int:
        return len(self.roots) - 1

    def sums(self, features: SparseRows) -> Array:
        """Return, for each text and class, the sum over the leaves that the text reaches."""
        nodes = self.nodes
        sums = np.zeros((len(features.offsets) - 1, self.n_classes))
        leaves = self._share_offsets, nodes.classes, nodes.shares
        text = np.zeros(self.n_terms, np.float32)
        for first, last in even_ranges(self.roots, len(nodes.terms) // _NODES_AT_ONCE):
            splits = self.roots[first:last], nodes.terms, nodes.thresholds, self._rights
            _add_leaves(*features, *splits, *leaves, text, sums)
        return sums

    def scores(self, features: SparseRows) -> Array:
        return self.sums(features) / len(self)

    def probabilities(self, features: SparseRows) -> Array:
        return self.scores(features)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        return row_by_row(partial(self._reasons, terms), features, class_numbers)

    def _reasons(
        self, terms: list[str], features: SparseRows, class_number: int
    ) -> tuple[float, Array, tuple[str, ...]]:
        """Attribute a class's score to the terms on the text's decision paths.

        Each split moves the class's share. Moves by terms that the text lacks join the bias.
        """
        values = np.zeros(self.n_terms, np.float32)
        values[features.columns] = features.values
        is_left = np.empty(len(self.nodes.terms), bool)
        path = np.empty(len(self.nodes.terms), np.int64)
        splits = self.roots, self.nodes.terms, self.nodes.thresholds, self._rights
        path = path[: _walk(*splits, values, path, is_left)]
        children = np.where(is_left[: len(path)], path + 1, self._rights[path])
        share = self._share(class_number, np.concatenate([path, children]))
        moves = (share[len(path) :] - share[: len(path)]) / len(self)
        contributions = np.bincount(self.nodes.terms[path], moves, self.n_terms)[features.columns]
        bias = self.scores(features)[0, class_number] - contributions.sum()
        told = path.tolist() if len(self) == 1 else []
        steps = [self._step(node, values, terms) for node in told]
        return float(bias), contributions, tuple(steps)

    def term_weights(self) -> Array:
        """How far having a term moves each class's share, summed over the splits that ask."""
        splits = np.flatnonzero(self.nodes.terms != LEAF)
        rights = self._rights[splits]
        weights = np.empty((self.n_terms, self.n_classes))
        everything = self._within(self._sizes_before, self.roots[:-1]).sum()
        reach = self._within(self._sizes_before, rights) / everything
        for number in range(self.n_classes):
            after, before = self._share(number, np.stack([rights, splits]))
            moves = reach * (after - before)
            weights[:, number] = np.bincount(self.nodes.terms[splits], moves, self.n_terms)
        return weights.round(9) + 0.0

    def stored(self) -> "StoredForest":
        return StoredForest([self._stored_tree(*ends) for ends in pairwise(self.roots.tolist())])

    def _stored_tree(self, first: int, stop: int) -> "StoredTree":
        nodes = self.nodes
        offsets = self._share_offsets
        is_leaf = nodes.terms[first:stop] == LEAF
        leaves: list[int | dict[int, float]] = []
        cells = slice(offsets[first], offsets[stop])
        pairs = zip(nodes.classes[cells].tolist(), nodes.shares[cells].tolist(), strict=True)
        for width in nodes.widths[first:stop][is_leaf].tolist():
            shares = dict(next(pairs) for _ in range(width))
            leaves.append(min(shares) if list(shares.values()) == [1] else shares)
        # By way of text, which gives the fewest digits that single precision needs.
        thresholds = nodes.thresholds[first:stop][~is_leaf].astype(str).astype(float)
        sizes = nodes.sizes[first:stop][is_leaf]
        return StoredTree(
            nodes.terms[first:stop].tolist(), thresholds.tolist(), leaves, sizes.tolist()
        )

    def _step(self, node: int, values: Array, names: list[str]) -> str:
        term = self.nodes.terms[node]
        threshold = self.nodes.thresholds[node]
        if values[term] == 0:
            return f"no {names[term]!r}"
        side = "above" if values[term] > threshold else "at most"
        return f"{names[term]!r} {side} {threshold:.3g}"

    def _share(self, class_number: int, nodes: Array) -> Array:
        """The class's share of the training rows that reach these nodes."""
        own = np.flatnonzero(self.nodes.classes == class_number)
        leaves = self._share_owners[own]
        before = np.append(0, np.cumsum(self.nodes.shares[own] * self.nodes.sizes[leaves]))
        mass = before[leaves.searchsorted(self._ends[nodes])] - before[leaves.searchsorted(nodes)]
        return np.asarray(mass / np.maximum(self._within(self._sizes_before, nodes), 1e-100))

    def _within(self, before: Array, nodes: Array) -> Array:
        return np.asarray(before[self._ends[nodes]] - before[nodes])

    @cached_property
    def _sizes_before(self) -> Array:
        return np.append(0, self.nodes.sizes.cumsum())

    @cached_property
    def _share_offsets(self) -> Array:
        return np.append(0, self.nodes.widths.cumsum())

    @cached_property
    def _share_owners(self) -> Array:
        return np.repeat(np.arange(len(self.nodes.terms)), self.nodes.widths)

    @cached_property
    def _ends(self) -> Array:
        """The first node after each node's subtree."""
        ends = np.empty(len(self.nodes.terms), np.int64)
        _find_ends(self.nodes.terms, ends)
        return ends

    @cached_property
    def _rights(self) -> Array:
        """Each split's right child, which follows the subtree of its left one."""
        return np.append(self._ends[1:], 0)


class StoredTree(msgspec.Struct, forbid_unknown_fields=True):
    """One tree as the model file stores it."""

    terms: list[Annotated[int, msgspec.Meta(ge=LEAF, lt=2**31)]]  # of each node; -1 for a leaf
    thresholds: list[Annotated[float, msgspec.Meta(ge=-1e38, le=1e38)]]  # of each split
    leaves: list[_Number | dict[_Number, Value]]  # one class, or each class's share or score
    sizes: list[Annotated[float, msgspec.Meta(gt=0, le=1e100)]]  # of each leaf

    def restored(self, n_terms: int, n_classes: int) -> Nodes:
        """Return the nodes. Raise ValueError if the stored data is inconsistent."""
        terms = np.array(self.terms, np.int32)
        is_leaf = terms == LEAF
        unfinished = 1 + np.cumsum(np.where(is_leaf, -1, 1))
        if not len(terms) or unfinished[-1] != 0 or (unfinished[:-1] <= 0).any():
            raise ValueError("the nodes of a tree do not form one")
        if not len(self.leaves) == len(self.sizes) == len(self.thresholds) + 1 == is_leaf.sum():
            raise ValueError("the thresholds or leaves of a tree do not match its nodes")
        leaves = [leaf if isinstance(leaf, dict) else {leaf: 1.0} for leaf in self.leaves]
        classes = np.array([number for leaf in leaves for number in leaf], np.int32)
        if terms.max() >= n_terms or classes.max(initial=0) >= n_classes:
            raise ValueError("a tree names a term or a class that the model lacks")
        thresholds = np.zeros(len(terms), np.float32)
        sizes = np.zeros(len(terms))
        widths = np.zeros(len(terms), np.int64)
        thresholds[~is_leaf] = self.thresholds
        sizes[is_leaf] = self.sizes
        widths[is_leaf] = list(map(len, leaves))
        shares = np.array([share for leaf in leaves for share in leaf.values()], np.float64)
        return Nodes(terms, thresholds, sizes, widths, classes, shares)


class StoredForest(msgspec.Struct, tag="trees", forbid_unknown_fields=True):
    """A forest as the model file stores it."""

    trees: Annotated[list[StoredTree], msgspec.Meta(min_length=1)]

    def restored(self, terms: int, classes: int, exclusive: bool) -> Forest:
        """Return the predictor. Raise ValueError if the stored data is inconsistent."""
        forest = Forest.of([tree.restored(terms, classes) for tree in self.trees], terms, classes)
        nodes = forest.nodes
        totals = np.bincount(forest._share_owners, nodes.shares, len(nodes.terms))
        if ((nodes.shares < 0) | (nodes.shares > 1)).any():
            raise ValueError("a share in a leaf is not between 0 and 1")
        if exclusive and (np.abs(totals[nodes.terms == LEAF] - 1) > 1e-6).any():
            raise ValueError("the shares in a leaf do not sum to 1")
        return forest


@kernel
def _find_ends(terms: Array, ends: Array) -> None:
    for node in range(len(terms) - 1, -1, -1):
        ends[node] = node + 1 if terms[node] == LEAF else ends[ends[node + 1]]


@kernel
def _add_leaves(
    values: Array,
    columns: Array,
    offsets: Array,
    roots: Array,
    terms: Array,
    thresholds: Array,
    rights: Array,
    share_offsets: Array,
    classes: Array,
    shares: Array,
    text: Array,
    sums: Array,
) -> None:
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            text[unsigned(columns[unsigned(at)])] = values[unsigned(at)]
        for node in roots:
            while terms[unsigned(node)] != LEAF:
                if text[unsigned(terms[unsigned(node)])] > thresholds[unsigned(node)]:
                    node = rights[unsigned(node)]
                else:
                    node += 1
            for at in range(share_offsets[node], share_offsets[node + 1]):
                sums[row, classes[at]] += shares[at]
        for at in range(offsets[row], offsets[row + 1]):
            text[unsigned(columns[unsigned(at)])] = 0


@kernel
def _walk(
    roots: Array,
    terms: Array,
    thresholds: Array,
    rights: Array,
    text: Array,
    path: Array,
    is_left: Array,
) -> int:
    """Note the splits that one text passes and the side that it takes; return how many."""
    passed = 0
    for tree in range(len(roots) - 1):
        node = roots[tree]
        while terms[node] != LEAF:
            path[passed] = node
            is_left[passed] = text[terms[node]] <= thresholds[node]
            node = node + 1 if is_left[passed] else rights[node]
            passed += 1
    return passed
