"""Decision trees and forests, grown by scikit-learn and stored as plain arrays."""

from functools import partial
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from termsieve.classifiers.base import Classifier
from termsieve.model.forest import LEAF, Forest, Nodes
from termsieve.selectors.base import Count, Task
from termsieve.support.arrays import Array, Matrix
from termsieve.support.parallel import map_with_progress


class TreeOptions(msgspec.Struct, frozen=True):
    """Options of a decision tree."""

    criterion: Literal["gini", "entropy"] = "gini"  # several labels per row always use gini
    max_depth: Annotated[int, msgspec.Meta(ge=1, lt=2**31)] | None = None
    min_samples_leaf: Count = 1


class ForestOptions(TreeOptions, frozen=True):
    """Options of random forests and extra trees."""

    trees: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 100


def single_precision(matrix: Matrix) -> Matrix:
    """Return a copy in float32 with int32 indices, as scikit-learn's trees need."""
    matrix = matrix.astype(np.float32)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def plain_nodes(tree: Any, values: Array | None = None) -> Nodes:
    """Convert the `tree_` of a scikit-learn tree, grown depth first and so in preorder.

    `values`, nodes × classes, take the place of the classes' shares.
    """
    is_leaf = tree.children_left < 0
    if values is None:
        values = tree.value.reshape(tree.node_count, -1).clip(0, 1)
    shares = values[is_leaf]
    leaves, classes = np.nonzero(shares)
    # Values are compared in single precision, so rounding a threshold down changes no answer.
    thresholds = tree.threshold.astype(np.float32)
    lower = np.nextafter(thresholds, np.float32(-np.inf))
    thresholds = np.where(thresholds > tree.threshold, lower, thresholds)
    return Nodes(
        np.where(is_leaf, LEAF, tree.feature).astype(np.int32),
        thresholds,
        tree.weighted_n_node_samples * is_leaf,
        np.bincount(np.flatnonzero(is_leaf)[leaves], minlength=tree.node_count),
        classes.astype(np.int32),
        shares[leaves, classes],
    )


def _fit(kind: str, task: Task, options: TreeOptions) -> Forest:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    targets = task.targets
    matrix = single_precision(task.matrix).tocsc()
    settings: dict[str, Any] = {
        "max_depth": options.max_depth,
        "min_samples_leaf": min(options.min_samples_leaf, len(targets)),
        "max_features": None if kind == "tree" else "sqrt",
        "splitter": "random" if kind == "extra-trees" else "best",
    }
    if targets.multilabel:  # on 0 and 1, variance is half of Gini's impurity
        grower = DecisionTreeRegressor
        truth = targets.membership.toarray()
    else:
        grower = partial(DecisionTreeClassifier, criterion=options.criterion)
        truth = targets.codes

    def grow(seed: int) -> Nodes:
        weights = _resampled(targets.weights, seed) if kind == "random-forest" else targets.weights
        return plain_nodes(grower(random_state=seed, **settings).fit(matrix, truth, weights).tree_)

    seeds = [task.seed]
    if isinstance(options, ForestOptions):
        seeds = np.random.default_rng(task.seed).integers(2**31, size=options.trees).tolist()
    trees = map_with_progress("Growing trees", grow, seeds, task.n_jobs)
    return Forest.of(trees, matrix.shape[1], len(targets.classes))


def _resampled(weights: Array, seed: int) -> Array:
    """The weights of a bootstrap sample of the rows that count."""
    rows = np.flatnonzero(weights)
    drawn = np.random.default_rng(seed).choice(rows, len(rows))
    return np.asarray(weights * np.bincount(drawn, minlength=len(weights)))


def _entry(name: str, summary: str, options: type[TreeOptions]) -> Classifier[Any]:
    return Classifier(name, summary, partial(_fit, name), options, "counts")


TREE = _entry("tree", "A decision tree", TreeOptions)
RANDOM_FOREST = _entry("random-forest", "Trees grown on resampled rows", ForestOptions)
EXTRA_TREES = _entry("extra-trees", "Trees with random thresholds", ForestOptions)
