"""Sparse weights for dozens of classes, and blocks of classes for thousands."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import SIGNS, texts_of
from sklearn.linear_model import LogisticRegression

import termsieve as ts
from termsieve.classifiers.logistic import LOGISTIC, LogisticOptions
from termsieve.counts.targets import encode_targets
from termsieve.linear import blocks
from termsieve.model.linear import SparseLinear
from termsieve.selectors.base import Task
from termsieve.support.arrays import SparseRows


def counted(labels):
    texts = texts_of(labels, strays=0.2, fillers=2)
    return sp.csr_array(ts.TermVectorizer().fit_transform(texts), dtype=np.float64)


def fitted(matrix, labels, **options):
    options = LogisticOptions(**{"penalty": 0.5, "tolerance": 1e-4} | options)
    predictor = LOGISTIC.fit(Task(matrix, encode_targets(labels), 0), options)
    assert isinstance(predictor, SparseLinear)
    return predictor, predictor.probabilities(SparseRows.of(matrix))


@settings(max_examples=40)
@given(st.integers(2, 20), st.integers(2, 8), st.integers(0, 3), st.booleans())
def test_blocks_have_each_class_once_with_all_its_rows(classes, most, kept, multilabel):
    random = np.random.default_rng(classes)
    matrix = random.integers(1, 9, (40, 30)) * (random.random((40, 30)) < 0.1)
    labels, weights = random.permutation(40) % classes, random.random(40)
    members = random.random((40, classes)) < 0.2 if multilabel else np.eye(classes)[labels] > 0
    targets = encode_targets(members if multilabel else labels, weights)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_CLASSES", most)
        found = list(blocks.class_blocks(sp.csr_array(matrix, dtype=float), targets, kept))
    assert sorted(np.concatenate([block.classes for block in found])) == [*range(classes)]
    for own, columns, part, truth in found:
        rows = members[:, own].any(axis=1) | multilabel
        assert len(own) <= most
        assert columns[:kept].tolist() == [*range(kept)]
        assert np.array_equal(part.toarray(), matrix[rows][:, columns])
        assert part.sum() == matrix[rows].sum()
        assert np.array_equal(truth.membership.toarray(), members[rows][:, own])
        assert np.array_equal(truth.weights, weights[rows])


def test_sparse_weights_are_scikit_learns_and_pruning_keeps_the_answers():
    labels = np.arange(300) % 50
    matrix = counted(labels)
    expected = LogisticRegression(C=2, tol=1e-6, max_iter=500).fit(matrix, labels)
    _, whole = fitted(matrix, labels, weights_per_term=None)
    assert whole == pytest.approx(expected.predict_proba(matrix), abs=0.01)
    predictor, pruned = fitted(matrix, labels, weights_per_term=10)
    per_term = np.diff(predictor.weights.offsets)
    assert per_term.min() >= 1
    assert per_term.mean() < 10.1
    assert np.mean(pruned.argmax(axis=1) == expected.predict(matrix)) > 0.97


def test_blocks_do_not_change_a_model_of_several_labels(monkeypatch):
    first = np.arange(200) % 50
    matrix, labels = counted(first), [{n, (n + 7) % 50} for n in first.tolist()]
    _, whole = fitted(matrix, labels, weights_per_term=None)
    monkeypatch.setattr(blocks, "BLOCK_CLASSES", 16)
    assert fitted(matrix, labels, weights_per_term=None)[1] == pytest.approx(whole, abs=0.01)


def test_a_text_without_terms_gets_each_block_at_its_share_of_the_rows(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CLASSES", 16)
    monkeypatch.setattr(blocks, "_by_likeness", lambda *_: np.arange(48))
    labels = np.arange(48).repeat(np.repeat([2, 3, 5], 16))
    matrix = counted(labels)
    empty = SparseRows.of(sp.csr_array((1, matrix.shape[1])))
    shares = fitted(matrix, labels)[0].probabilities(empty).reshape(3, 16).sum(axis=1)
    assert shares == pytest.approx([0.2, 0.3, 0.5], abs=0.005)


@pytest.mark.parametrize("most", [32, 1024])
def test_many_classes_of_three_rows_are_learned_by_default(most, monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "BLOCK_CLASSES", most)
    labels = np.arange(450) % 150
    model = ts.TermClassifier().fit(texts_of(labels, signs=1), labels)
    new = texts_of(labels, signs=1, seed=1)
    assert model.score(new, labels) > 0.9
    assert model.estimate_.accuracy > 0.8
    model.save(tmp_path / "m.json")
    assert np.array_equal(ts.load(tmp_path / "m.json").predict_proba(new), model.predict_proba(new))


def test_forced_terms_stay_first_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CLASSES", 16)
    labels, forced = np.arange(200) % 50, SIGNS[[49, 0]].tolist()
    model = ts.TermClassifier(60, force=forced).fit(texts_of(labels, signs=1), labels)
    assert set(model.terms_[:2]) == set(forced)
    assert len(set(model.terms_)) == 60
    assert model.score(texts_of(labels, signs=1, seed=1), labels) > 0.9
