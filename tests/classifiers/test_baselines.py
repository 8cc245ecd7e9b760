"""Neighbours, boosted trees and the RBF machine as plain data, against scikit-learn."""

import msgspec
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from termsieve.classifiers.rbf import fit_rbf
from termsieve.classifiers.registry import CLASSIFIERS
from termsieve.counts.targets import encode_targets
from termsieve.model.file import StoredClassifier
from termsieve.selectors.base import Task
from termsieve.support.arrays import SparseRows

RNG = np.random.default_rng(0)
FOUR = RNG.choice(4, 150, p=[0.4, 0.3, 0.2, 0.1])
COUNTS = RNG.poisson(RNG.gamma(2, 0.5, (4, 12))[FOUR])
VALUES = sp.csr_array((COUNTS * RNG.random(COUNTS.shape)).astype(np.float32).astype(float))
SEEN, FEATURES = VALUES[:100], SparseRows.of(VALUES)
WEIGHTS = RNG.integers(1, 4, 100).astype(float)


def fitted(name, labels=FOUR, weights=None, **options):
    targets = encode_targets(labels[:100], weights)
    if name == "rbf":
        return fit_rbf(SEEN, targets, 3.0, options.get("gamma"))
    return CLASSIFIERS[name].fit(Task(SEEN, targets), CLASSIFIERS[name].options(**options))


def restored(stored, classes=4, exclusive=True):
    parsed = msgspec.json.decode(msgspec.json.encode(stored), type=StoredClassifier)
    return parsed.restored(12, classes, exclusive)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_neighbours_answer_as_scikit_learn_does(metric):
    peer = KNeighborsClassifier(7, metric=metric).fit(SEEN.toarray(), FOUR[:100])
    found = fitted("knn", neighbors=7, metric=metric).probabilities(FEATURES)
    assert_allclose(found, peer.predict_proba(VALUES.toarray()))


def test_rows_that_tie_for_the_last_place_share_it_and_vote_by_their_weights():
    values = sp.csr_array([[1.0], [2], [2], [2], [2], [3]])
    task = Task(values, encode_targets([1, 1, 0, 0, 0, 1], [3, 1, 1, 1, 1, 1]))
    predictor = CLASSIFIERS["knn"].fit(task, CLASSIFIERS["knn"].options(neighbors=2))
    assert predictor.probabilities(SparseRows.of(values[:1])).tolist() == [[0.75 / 4, 3.25 / 4]]


@pytest.mark.parametrize("labels", [FOUR % 2, FOUR], ids=["two", "four"])
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("boosting", GradientBoostingClassifier(n_estimators=15, random_state=0)),
        (
            "adaboost",
            AdaBoostClassifier(
                DecisionTreeClassifier(max_depth=1), n_estimators=15, random_state=0
            ),
        ),
    ],
)
def test_boosted_trees_answer_as_scikit_learn_does(name, peer, labels):
    expected = peer.fit(SEEN, labels[:100], WEIGHTS).predict_proba(VALUES)
    found = fitted(name, labels, WEIGHTS, rounds=15).probabilities(FEATURES)
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("gamma", [None, 0.5])
@pytest.mark.parametrize("labels", [FOUR % 2, FOUR], ids=["two", "four"])
def test_the_rbf_machine_answers_as_scikit_learn_does(labels, gamma):
    peer = SVC(C=3, gamma=gamma or "scale").fit(SEEN, labels[:100], WEIGHTS)
    expected = peer.decision_function(VALUES)
    expected = np.outer(expected, [-0.5, 0.5]) if expected.ndim == 1 else expected
    assert_allclose(
        fitted("rbf", labels, WEIGHTS, gamma=gamma).scores(FEATURES), expected, atol=2e-3
    )


@pytest.mark.parametrize("name", ["knn", "adaboost", "rbf"])
def test_stored_data_answers_exactly_alike_in_any_batch_and_its_reasons_add_up(name):
    predictor = fitted(name)
    again, scores = restored(predictor.stored()), predictor.scores(FEATURES)
    assert_array_equal(again.scores(FEATURES), scores)
    assert_array_equal(again.scores(SparseRows.of(VALUES[7:8])), scores[7:8])
    reasons = again.reasons(FEATURES, FOUR, list("abcdefghijkl"))
    sums = FEATURES._replace(values=reasons.contributions).matrix(12).sum(axis=1)
    assert_allclose(reasons.biases + sums, scores[np.arange(150), FOUR], atol=1e-12)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("knn", {"count": 101}),
        ("knn", {"count": 1, "rows": [([4], 1, {})]}),
        ("knn", {"count": 1, "rows": [([0, 1], 1, {})]}),
        ("knn", {"count": 1, "rows": [([0], 1, {12: 1})]}),
        ("adaboost", {"bias": [0]}),
        ("rbf", {"sizes": [1, 1, 1, 1]}),
        ("rbf", {"biases": [0]}),
        ("rbf", {"sizes": [1, 0, 0, 0], "rows": [([1], {})]}),
    ],
)
def test_inconsistent_data_is_refused(name, change):
    with pytest.raises(ValueError, match=r"match|lacks|fewer"):
        restored(msgspec.structs.replace(fitted(name).stored(), **change))
