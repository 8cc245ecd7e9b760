"""The papers' baselines: nearest neighbours, and trees that scikit-learn boosts."""

from typing import Any

import msgspec
import numpy as np

from termsieve.classifiers.base import Classifier, require_one_label
from termsieve.classifiers.trees import plain_nodes, single_precision
from termsieve.model.boosted import BoostedTrees
from termsieve.model.examples import Examples, Metric
from termsieve.model.forest import Forest
from termsieve.model.neighbours import Neighbours
from termsieve.selectors.base import Count, Positive, Task
from termsieve.support.arrays import SparseRows, significant
from termsieve.support.errors import InputError

_DIGITS = 6


class NeighbourOptions(msgspec.Struct, frozen=True):
    """Options of k-nearest neighbours."""

    neighbors: Count = 5
    metric: Metric = "euclidean"


class BoostingOptions(msgspec.Struct, frozen=True):
    """Options of gradient boosting."""

    rounds: Count = 100
    learning_rate: Positive = 0.1
    max_depth: Count = 3


class AdaBoostOptions(BoostingOptions, frozen=True):
    """Options of AdaBoost."""

    rounds: Count = 50
    learning_rate: Positive = 1.0
    max_depth: Count = 1


def _fit_neighbours(task: Task, options: NeighbourOptions) -> Neighbours:
    rows = np.flatnonzero(task.targets.weights)
    targets = task.targets.take(rows)
    labels = SparseRows.of(targets.membership)
    return Neighbours(
        Examples(SparseRows.of(single_precision(task.matrix[rows])), task.matrix.shape[1]),
        labels.columns,
        labels.offsets,
        targets.weights.astype(float),
        min(options.neighbors, len(rows)),
        options.metric,
        len(targets.classes),
    )


def _fit_boosting(task: Task, options: BoostingOptions) -> BoostedTrees:
    from sklearn.ensemble import GradientBoostingClassifier

    booster = GradientBoostingClassifier(max_depth=options.max_depth)
    _boost("boosting", booster, task, options)
    classes = len(task.targets.classes)
    # A round has a tree for each class. Two classes share one, which gives the log odds.
    owners = np.array([[-0.5, 0.5]]) if classes == 2 else np.eye(classes)
    trees = [
        plain_nodes(tree, significant(options.learning_rate * tree.value[:, 0] * owner, _DIGITS))
        for own in booster.estimators_
        for tree, owner in zip((each.tree_ for each in own), owners, strict=True)
    ]
    logs = np.log(np.maximum(task.targets.class_sizes, 1e-100))
    bias = (logs - logs.mean()).round(_DIGITS) + 0.0
    return BoostedTrees(Forest.of(trees, task.matrix.shape[1], classes), bias)


def _fit_adaboost(task: Task, options: AdaBoostOptions) -> BoostedTrees:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    booster = AdaBoostClassifier(DecisionTreeClassifier(max_depth=options.max_depth))
    try:
        _boost("adaboost", booster, task, options)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        raise InputError("adaboost found no term that beats chance; keep more terms.") from None
    classes = len(task.targets.classes)
    # Each leaf votes for one class. At this scale, a softmax gives SAMME's probabilities.
    votes = booster.estimator_weights_ / booster.estimator_weights_.sum()
    votes = significant(votes * classes / (classes - 1) ** 2, _DIGITS)
    trees = [
        plain_nodes(tree, vote * (tree.value[:, 0].argmax(axis=1)[:, None] == np.arange(classes)))
        for tree, vote in zip((each.tree_ for each in booster.estimators_), votes, strict=False)
    ]
    return BoostedTrees(Forest.of(trees, task.matrix.shape[1], classes), np.zeros(classes))


def _boost(name: str, booster: Any, task: Task, options: BoostingOptions) -> None:
    require_one_label(name, task.targets)
    booster.set_params(
        n_estimators=options.rounds, learning_rate=options.learning_rate, random_state=task.seed
    )
    booster.fit(single_precision(task.matrix), task.targets.codes, task.targets.weights)


KNN = Classifier("knn", "Nearest neighbours", _fit_neighbours, NeighbourOptions, "sublinear-tf-idf")
BOOSTING = Classifier(
    "boosting", "Gradient-boosted trees", _fit_boosting, BoostingOptions, "counts"
)
ADABOOST = Classifier("adaboost", "AdaBoost on stumps", _fit_adaboost, AdaBoostOptions, "counts")
