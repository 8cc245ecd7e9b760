"""Each linear classifier and weighting against scikit-learn on the same terms."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import termsieve as ts

EXACT = {"penalty": 0.5, "tolerance": 1e-9}


def fitted(texts, labels, sample_weight=None, **options):
    """A model of 80 words, and the counts of those words."""
    options = {"method": "chi2", "class_weight": None, "weighting": "counts"} | options
    model = ts.TermClassifier(80, **options).fit(texts, labels, sample_weight)
    vectorizer = ts.TermVectorizer().fit(texts)
    return model, vectorizer.transform(texts)[:, [vectorizer.vocabulary_[t] for t in model.terms_]]


def logistic(**options):
    return LogisticRegression(C=2, tol=1e-9, max_iter=2000, **options)


WEIGHTINGS = {
    "counts": lambda counts: counts,
    "presence": lambda counts: counts.sign(),
    "tf-idf": lambda counts: counts.multiply(np.log(counts.shape[0] / counts.getnnz(0))).tocsr(),
    "sublinear-tf-idf": TfidfTransformer(sublinear_tf=True).fit_transform,
}


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_logistic_under_each_weighting(example, weighting):
    model, counts = fitted(*example, weighting=weighting, classifier_options=EXACT)
    features = WEIGHTINGS[weighting](counts)
    expected = logistic().fit(features, example[1]).predict_proba(features)
    assert model.predict_proba(example[0]) == pytest.approx(expected, abs=0.01)


def test_contrast_follows_its_formula(example):
    model, counts = fitted(*example, weighting="contrast")
    present, labels = counts.sign().toarray(), np.array(example[1])
    rates = np.array([present[labels == c].mean(axis=0) for c in model.classes_]) + 1 / len(labels)
    shares = rates / rates.sum(axis=0)
    concentration = 1 + (shares * np.log(shares)).sum(axis=0) / np.log(len(rates))
    idf = 1 + np.log((1 + len(labels)) / (1 + present.sum(axis=0)))
    expected = np.sqrt(idf * (concentration / concentration.max() + 0.02))
    assert model.model_.contents.weighting.scales == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("class_weight", ["balanced", {"bug": 5.0}])
def test_class_and_sample_weights(example, class_weight):
    weights = np.random.default_rng(0).integers(1, 4, len(example[0]))
    model, counts = fitted(*example, weights, class_weight=class_weight, classifier_options=EXACT)
    rows = np.repeat(np.arange(len(weights)), weights)
    expected = logistic(class_weight=class_weight).fit(counts[rows], np.array(example[1])[rows])
    assert model.predict_proba(example[0]) == pytest.approx(
        expected.predict_proba(counts), abs=0.01
    )


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"classifier": "nb"}, MultinomialNB()),
        ({"classifier": "nb", "classifier_options": {"alpha": 0.1}}, MultinomialNB(alpha=0.1)),
        ({"classifier": "bernoulli-nb", "weighting": None}, BernoulliNB()),
    ],
)
def test_naive_bayes(example, options, peer):
    model, counts = fitted(*example, **options)
    expected = peer.fit(counts, example[1]).predict_proba(counts)
    assert model.predict_proba(example[0]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 6])
def test_svm(example, classes):
    labels = np.unique(example[1], return_inverse=True)[1] % classes
    model, counts = fitted(example[0], labels, classifier="svm")
    expected = LinearSVC().fit(counts, labels).predict(counts)
    assert np.mean(model.predict(example[0]) == expected) > 0.99


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"classifier_options": EXACT}, logistic()),
        ({"classifier": "nb"}, MultinomialNB()),
        ({"classifier": "bernoulli-nb", "weighting": None}, BernoulliNB()),
    ],
)
def test_several_labels_are_each_against_the_rest(example, options, peer):
    labels = [{label, *["question"] * ("?" in text)} for text, label in zip(*example, strict=True)]
    model, counts = fitted(example[0], labels, **options)
    peer = OneVsRestClassifier(peer).fit(counts, MultiLabelBinarizer().fit_transform(labels))
    assert model.predict_proba(example[0]) == pytest.approx(peer.predict_proba(counts), abs=0.01)


def test_the_rbf_kernel_learns_what_no_line_can_and_is_saved(tmp_path):
    texts, labels = ["red", "blue", "red blue", "grey"] * 30, [1, 1, 0, 0] * 30
    model = ts.TermClassifier(
        method="none", classifier="svm", classifier_options={"kernel": "rbf"}, ban=["grey"]
    )
    with pytest.warns(ts.TermsieveWarning, match="holds training rows"):
        model.fit(texts, labels).save(tmp_path / "model.json")
    assert ts.load(tmp_path / "model.json").predict(texts).tolist() == labels
