import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV

import termsieve as ts

METHODS = ["sieve", "chi2", "mrf"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "texts",
    [["👍", "👎"], ["vitamin c", "vitamin d"], ["not good", "good"], ["我喜欢猫", "我喜欢狗"]],
)
def test_small_signs_tell_classes_apart(texts, method):
    model = ts.TermClassifier(method=method).fit(texts * 3, ["a", "b"] * 3)
    assert model.predict(texts).tolist() == ["a", "b"]


def test_an_easy_class_does_not_take_every_place():
    texts = ["goal match team coach"] * 4 + ["vote"] * 3 + ["law"] + ["loan"] * 3 + ["bank"]
    model = ts.TermClassifier(3).fit(texts, list("AAAABBBBCCCC"))
    assert model.predict(["goal match team coach", "vote", "loan"]).tolist() == ["A", "B", "C"]


@pytest.mark.parametrize("method", METHODS)
def test_ties_do_not_depend_on_the_order_of_rows(method):
    texts, labels = ["aa bb cc", "dd ee ff"], [0, 1]
    model = ts.TermClassifier(2, method=method)
    assert clone(model).fit(texts, labels).terms_ == model.fit(texts[::-1], labels[::-1]).terms_


@pytest.mark.parametrize("method", METHODS)
def test_a_size_asked_for_is_a_size_given_or_explained(method):
    texts, labels = ["aa bb cc", "dd ee ff"], [0, 1]
    assert len(ts.TermClassifier(3, method=method).fit(texts, labels).terms_) == 3
    with pytest.warns(ts.TermsieveWarning, match="only 6 terms"):
        assert len(ts.TermClassifier(9, method=method).fit(texts, labels).terms_) == 6


@pytest.mark.parametrize("classifier", ["logistic", "svm", "nb", "bernoulli-nb"])
def test_explanations_add_up(example, classifier):
    model = ts.TermClassifier(50, classifier=classifier).fit(*example)
    for text in [*example[0][:20], ""]:
        found = model.explain(text)
        assert found.label == model.predict([text])[0]
        assert found.probability == model.predict_proba([text])[0, model.classes_ == found.label]
        assert found.bias + sum(t.contribution for t in found.terms) == pytest.approx(found.score)
        scores = [model.explain(text, label).score for label in model.classes_]
        assert np.exp(found.score) / np.exp(scores).sum() == pytest.approx(found.probability)
    assert str(found) == "no term matched"


def test_unlabelled_rows_are_skipped_and_counted():
    texts = ["win", "", "secret", None, "tea", "secret"]
    for labels in ["a", "a", None, "b", "b", np.nan], pd.Series([0, 0, None, 1, 1, None]):
        with pytest.warns(ts.TermsieveWarning, match="Skipped 2 rows"):
            model = ts.TermClassifier().fit(texts, labels)
        assert sorted(model.terms_) == ["tea", "win"]
        assert len(model.predict(texts)) == 6
    assert model.predict([]).shape == (0,)


def test_a_weight_acts_as_repeated_rows(example):
    texts, labels = map(np.array, example)
    weights = np.random.default_rng(0).integers(0, 3, len(texts))
    weighted = ts.TermClassifier(20).fit(texts, labels, weights)
    repeated = ts.TermClassifier(20).fit(texts.repeat(weights), labels.repeat(weights))
    assert len(set(weighted.terms_[:10]) & set(repeated.terms_[:10])) >= 9
    assert np.mean(weighted.predict(texts) == repeated.predict(texts)) > 0.85


SETS = [{"s"}, {"p"}, {"s", "p"}, set()] * 3
SET_TEXTS = ["goal", "vote", "goal vote", "rain"] * 3


@pytest.mark.parametrize("options", [{}, {"method": "chi2"}, {"classifier": "svm"}])
def test_several_labels(options):
    model = ts.TermClassifier(2, **options).fit(SET_TEXTS, SETS)
    assert sorted(model.terms_) == ["goal", "vote"]
    assert list(map(set, model.predict(SET_TEXTS))) == SETS
    assert model.score(SET_TEXTS, SETS) == 1


@pytest.mark.parametrize("form", [np.array, sp.csr_matrix])
def test_a_matrix_of_labels_comes_back_as_one(form):
    labels = form([["s" in row, False, "p" in row] for row in SETS], dtype=int)
    model = ts.TermClassifier(2).fit(SET_TEXTS, labels)
    assert type(model.predict(SET_TEXTS)) is type(labels)
    assert accuracy_score(labels, model.predict(SET_TEXTS)) == 1
    assert model.predict_proba(["vote"]).round().tolist() == [[0, 0, 1]]


def test_a_text_gets_a_label_if_every_training_text_had_one():
    labels = [{"a"}, {"b"}, {"c"}, {"d", "a"}, {"e"}, {"f"}]
    model = ts.TermClassifier(6).fit(["aa", "bb", "cc", "dd", "ee", "ff"], labels)
    assert model.predict_proba([""]).max() < 0.5
    assert model.predict([""]) == [["a"]]


def test_works_in_a_grid_search(example):
    search = GridSearchCV(ts.TermClassifier(), {"k": [2, 100]}, cv=2, scoring="neg_log_loss")
    assert search.fit(*example).best_params_ == {"k": 100}


def test_a_formula_of_ones_own(example):
    model = ts.TermClassifier(3, method=lambda counts: counts.a + counts.c).fit(*example)
    assert model.terms_ == ts.TermClassifier(3, method="df").fit(*example).terms_


@pytest.mark.parametrize(
    ("options", "texts", "labels", "cause"),
    [
        ({}, ["a", "b"], ["x", "x"], "only one class"),
        ({}, [], [], "no texts"),
        ({}, "ab", [0, 1], "single string"),
        ({}, ["a", "b"], [0, 1, 1], "2 texts but 3 labels"),
        ({}, ["", " "], [0, 1], "no words"),
        ({}, ["a", "b"], [0.5, 1.5], "continuous"),
        ({}, ["a", "b"], [1, "x"], "mix types"),
        ({"k": 0}, ["a", "b"], [0, 1], "k is 0"),
        ({"method": "seive"}, ["a", "b"], [0, 1], "did you mean sieve"),
        ({"classifier": "logistc"}, ["a", "b"], [0, 1], "did you mean logistic"),
        ({"class_weight": {"spma": 2}}, ["a", "b"], ["ham", "spam"], "did you mean spam"),
        ({"max_size": "big"}, ["a", "b"], [0, 1], "not a size"),
        ({"max_size": 50}, ["a", "b"], [0, 1], "No model fits"),
    ],
)
def test_bad_input_names_its_cause(options, texts, labels, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.TermClassifier(**options).fit(texts, labels)


@pytest.mark.parametrize("classifier", ["knn", "adaboost"])
def test_neighbours_and_boosted_trees_can_be_pickled(example, classifier):
    model = ts.TermClassifier(10, classifier=classifier).fit(*example)
    assert (
        pickle.loads(pickle.dumps(model)).predict(example[0]) == model.predict(example[0])
    ).all()


def test_a_matrix_of_labels_may_be_nested_lists():
    labels = [[int("s" in row), int("p" in row)] for row in SETS]
    assert ts.TermClassifier(2).fit(SET_TEXTS, labels).predict(SET_TEXTS).tolist() == labels


def test_weights_that_sum_to_one_act_as_equal_weights_do(example):
    shares = np.full(len(example[0]), 1 / len(example[0]))
    weighted, plain = (
        ts.TermClassifier(30).fit(*example, shares),
        ts.TermClassifier(30).fit(*example),
    )
    assert weighted.predict_proba(example[0]) == pytest.approx(
        plain.predict_proba(example[0]), abs=0.01
    )


def test_auto_does_not_trust_a_curve_of_classes_never_seen(example):
    texts, labels = example[0][:30] * 5, list(range(30)) * 5
    model = ts.TermClassifier().fit(texts, labels)
    assert (model.curve_, model.score(texts, labels)) == ([], 1)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["a", " ", "b"], ["a", "b"]),
        (pd.Series([2**60, None, 2**60 + 1], dtype="Int64"), [2**60, 2**60 + 1]),
    ],
)
def test_a_gap_among_labels_is_no_class_and_changes_no_type(labels, classes):
    with pytest.warns(ts.TermsieveWarning, match="Skipped 1 row"):
        assert ts.TermClassifier(2).fit(["x", "y", "z"], labels).classes_.tolist() == classes


def test_class_weights_may_name_a_class_that_a_fold_lacks():
    model = ts.TermClassifier(2, class_weight={"a": 1, "b": 9, "c": 1}).fit(["x", "y"], ["a", "b"])
    assert model.predict([""]).tolist() == ["b"]


def test_a_stem_is_shown_with_its_commonest_word():
    texts = ["the studies", "Studying", "studies", "tea", "the tea", "teas"]
    model = ts.TermClassifier(2, method="ig", language="en", stop_words=True).fit(
        texts, list("aaabbb")
    )
    assert model.term_examples_ == {"studi": ["studies"]}
