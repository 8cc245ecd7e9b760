"""Boosted trees as plain data: each leaf adds to the scores of some classes."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from termsieve.model.forest import Forest, StoredTree, Value
from termsieve.model.linear import Reasons, link
from termsieve.support.arrays import Array, SparseRows


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A predictor whose scores are a bias plus the sum of its trees, followed by a softmax."""

    trees: Forest
    bias: Array

    def scores(self, features: SparseRows) -> Array:
        return np.asarray(self.bias + self.trees.sums(features))

    def probabilities(self, features: SparseRows) -> Array:
        return link(self.scores(features), exclusive=True)

    def reasons(self, features: SparseRows, class_numbers: Array, terms: list[str]) -> Reasons:
        mean = self.trees.reasons(features, class_numbers, terms)
        biases = self.bias[class_numbers] + mean.biases * len(self.trees)
        return Reasons(biases, mean.contributions * len(self.trees), mean.steps)

    def term_weights(self) -> Array:
        return self.trees.term_weights() * len(self.trees)

    def stored(self) -> "StoredBoostedTrees":
        return StoredBoostedTrees(self.bias.tolist(), self.trees.stored().trees)


class StoredBoostedTrees(msgspec.Struct, tag="boosted-trees", forbid_unknown_fields=True):
    """Boosted trees as the model file stores them."""

    bias: list[Value]
    trees: Annotated[list[StoredTree], msgspec.Meta(min_length=1)]

    def restored(self, terms: int, classes: int, exclusive: bool) -> BoostedTrees:
        """Return the predictor. Raise ValueError if the stored data is inconsistent."""
        if not exclusive:
            raise ValueError("boosted trees give one label per text, not several")
        if len(self.bias) != classes:
            raise ValueError("its bias does not match its classes")
        trees = [tree.restored(terms, classes) for tree in self.trees]
        return BoostedTrees(Forest.of(trees, terms, classes), np.array(self.bias, float))
