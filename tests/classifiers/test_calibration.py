"""Probabilities match the rates of the classes. Only the decision favours the small ones."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import texts_of
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

import termsieve as ts
from termsieve.classifiers.calibration import calibrate
from termsieve.counts.targets import encode_targets


@settings(max_examples=12)
@given(st.integers(2, 5), st.sampled_from([0.4, 1, 3]), st.booleans(), st.booleans())
def test_calibration_has_the_least_log_loss(classes, stretch, multilabel, weighted):
    random = np.random.default_rng(classes)
    true = random.normal(0, 1.5, (3000, classes)) - np.arange(classes) / 2
    codes = (true + random.gumbel(size=true.shape)).argmax(axis=1)
    labels = random.random(true.shape) < expit(true) if multilabel else np.eye(classes)[codes]
    weights = 1 + 2.0 * weighted * labels[:, 0]
    scores = stretch * (true + random.normal(0, 0.7, classes))

    def loss(x):
        z = x[0] * scores + x[1:]
        logs = log_expit(np.where(labels, z, -z)) if multilabel else labels * log_softmax(z, axis=1)
        return -np.average(logs.sum(axis=1), weights=weights)

    best = minimize(loss, np.append(1, np.zeros(classes))).x
    expected = best[0] * scores + best[1:]
    expected = expit(expected) if multilabel else softmax(expected, axis=1)
    truth = encode_targets(labels if multilabel else codes, weights)
    found = calibrate(scores, truth, np.average(labels, axis=0, weights=weights))
    assert found.probabilities(scores, not multilabel) == pytest.approx(expected, abs=0.03)


def test_scores_that_say_nothing_become_the_rates():
    random, rates = np.random.default_rng(0), np.array([0.8, 0.14, 0.06])
    scores, labels = random.normal(0, 3, (10_000, 3)), np.repeat([0, 1, 2], [8000, 1400, 600])
    found = calibrate(scores, encode_targets(labels), rates).probabilities(scores, True)
    assert np.abs(found - rates).mean() < 0.015


def test_a_few_rows_without_a_mistake_give_no_certainty():
    labels = np.arange(6) % 2
    scores = np.eye(2)[labels]
    found = calibrate(scores, encode_targets(labels), np.full(2, 0.5)).probabilities(scores, True)
    assert softmax([1, 0])[0] < found[0, 0] < 0.97


def drawn(sizes, seed):
    labels = np.arange(len(sizes)).repeat(sizes)
    return texts_of(labels, signs=8, strays=0.35, seed=seed), labels


@cache
def trained(sizes, k, class_weight="auto"):
    return ts.TermClassifier(k, class_weight=class_weight).fit(*drawn(sizes, 0))


@pytest.mark.parametrize("k", ["auto", 10, 200])
@pytest.mark.parametrize("sizes", [(1880, 120), (1400, 480, 120)])
def test_probabilities_match_the_rates_of_each_class(sizes, k):
    texts, labels = drawn(np.multiply(sizes, 4), 1)
    found = trained(sizes, k).predict_proba(texts)
    assert found.mean(axis=0) == pytest.approx(np.divide(sizes, sum(sizes)), abs=0.02)
    for number, column in enumerate(found.T):
        is_member = labels == number
        errors = np.bincount((column * 4).astype(int), column - is_member)  # in each quarter
        assert np.abs(errors).sum() < 0.3 * is_member.sum()


@pytest.mark.parametrize("k", ["auto", 200])
def test_probabilities_match_the_rates_of_several_labels(k):
    def tagged(seed):
        texts, labels = drawn((1400, 480, 120), seed)
        return texts, np.column_stack([labels == 2, labels > 0])

    found = ts.TermClassifier(k).fit(*tagged(0)).predict_proba(tagged(1)[0])
    assert found.mean(axis=0) == pytest.approx([0.06, 0.3], abs=0.02)


def test_a_small_class_is_favoured_in_the_decision_alone():
    sizes = 1880, 120
    (texts, labels), favoured, plain = (
        drawn(sizes, 1),
        trained(sizes, 200),
        trained(sizes, 200, None),
    )
    probabilities, weights = plain.predict_proba(texts), favoured.model_.contents.rule.class_weights
    assert np.array_equal(favoured.predict_proba(texts), probabilities)
    assert np.array_equal(plain.predict(texts), probabilities.argmax(axis=1))
    assert np.array_equal(favoured.predict(texts), (probabilities * weights).argmax(axis=1))
    assert favoured.predict(texts) @ labels > plain.predict(texts) @ labels
