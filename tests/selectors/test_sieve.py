import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import termsieve as ts
from termsieve.selectors.sieve import search


@parametrize_with_checks([ts.SieveSelector(k=2)])
@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
def test_scikit_learn_contract(estimator, check, array_api):
    check(estimator)


def planted(sizes, noise=300, seed=0):
    """Column c marks class c; the others are noise."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    matrix = rng.random((len(labels), len(sizes) + noise)) < 0.03
    matrix[np.arange(len(labels)), labels] = rng.random(len(labels)) < 0.9
    return matrix.astype(int), labels


def test_a_rare_class_gets_its_term():
    matrix, labels = planted([2000, 1500, 1500, 15])
    assert 3 in ts.SieveSelector(4).fit(matrix, labels).columns_


def test_copies_of_a_strong_term_do_not_crowd_out_a_weak_one():
    matrix, labels = planted([200, 200, 200, 200])
    matrix[::2, 1:4] = 0
    crowded = sp.csr_array(np.column_stack([matrix, *[matrix[:, 0]] * 10]))
    assert sorted(ts.SieveSelector(4).fit(crowded, labels).columns_) == [0, 1, 2, 3]


def test_each_step_is_nearly_the_best_that_refitting_every_column_finds(example):
    matrix, labels = ts.TermVectorizer(min_df=20).fit_transform(example[0]).sign(), example[1]
    chosen = ts.SieveSelector(4).fit(matrix, labels).columns_.tolist()

    def loss(columns):
        model = LogisticRegression(C=1).fit(matrix[:, columns], labels)
        return log_loss(labels, model.predict_proba(matrix[:, columns]))

    for step in range(1, 4):
        losses = [loss([*chosen[:step], column]) for column in range(matrix.shape[1])]
        assert chosen[step] in np.argsort(losses)[:4]


def test_the_first_terms_do_not_depend_on_how_many_are_asked_for(example):
    longest = ts.TermClassifier(300).fit(*example).terms_
    for k in (1, 37, 120):
        assert ts.TermClassifier(k).fit(*example).terms_ == longest[:k]


def test_threads_do_not_change_the_model(monkeypatch):
    matrix, labels = planted([100] * 12, noise=600)
    texts = [" ".join(f"w{chr(97 + c % 26)}{c}" for c in row.nonzero()[0]) for row in matrix]
    shares, refresh = set(), search.refresh

    def watched(terms, gains, *rest):
        shares.add(len(terms) / len(gains))
        return refresh(terms, gains, *rest)

    monkeypatch.setattr(search, "_WORK_PER_THREAD", 1000)  # or so few rows stay in one thread
    monkeypatch.setattr(search, "refresh", watched)
    one = ts.TermClassifier(100, n_jobs=1).fit(texts, labels)
    assert max(shares) == 1
    shares.clear()
    many = ts.TermClassifier(100, n_jobs=5).fit(texts, labels)
    assert max(shares) < 0.3
    assert one.model_.to_bytes() == many.model_.to_bytes()


def test_the_default_keeps_its_quality_on_the_example(example):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(ts.TermClassifier(), *example, cv=folds)
    assert f1_score(example[1], predicted, average="macro") >= 0.76


def test_parts_and_phrases_generalise_where_words_cannot():
    texts = ["refunds", "refunded", "refunding", "call 0800123", "call 0900456", "call 0700999"]
    texts += ["not good", "not good at all", "good, not bad", "good not that", "call me", "call 12"]
    labels = ["money"] * 3 + ["spam"] * 3 + ["sad"] * 2 + ["other"] * 4
    model = ts.TermClassifier(3).fit(texts, labels)
    assert sorted(model.terms_) == ["#######", "not good", "refund*"]
    assert model.term_examples_["refund*"] == ["refunded", "refunding", "refunds"]
    assert model.predict(["refundable", "0555555"]).tolist() == ["money", "spam"]


def test_a_whole_word_is_preferred_to_its_equal_part():
    model = ts.TermClassifier(2).fit(["refund now", "my refund", "my tea", "tea now"], [1, 1, 0, 0])
    assert sorted(model.terms_) == ["refund", "tea"]


def test_whole_words_only(example):
    terms = ts.TermClassifier(100, whole_words=True).fit(*example).terms_
    assert set(terms) <= set(ts.TermVectorizer().fit(example[0]).vocabulary_)


def test_many_classes_keep_the_file_small():
    matrix, labels = planted([6] * 200, noise=50)
    matrix[:, :200] &= np.eye(200, dtype=int)[labels]
    texts = [" ".join(chr(0x4E00 + column) for column in row.nonzero()[0]) for row in matrix]
    model = ts.TermClassifier(250, whole_words=True).fit(texts, labels)
    assert len(model.model_.to_bytes()) < 200 * 60 * 9
    assert model.score(texts, labels) > 0.85  # one text in ten lacks its class's term


@pytest.mark.parametrize("name", ["sms", "amharic"])
def test_beats_chi2_with_half_the_terms(corpus, name):
    texts, labels = corpus(name, "train")
    ours, theirs = (
        f1_score(
            labels[1::2], model.fit(texts[::2], labels[::2]).predict(texts[1::2]), average="macro"
        )
        for model in (ts.TermClassifier(20), ts.TermClassifier(40, method="chi2"))
    )
    assert ours > theirs
