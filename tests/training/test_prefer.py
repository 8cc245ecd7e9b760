import json

import numpy as np
import pytest

import termsieve as ts
from termsieve.text.inputs import as_texts

pytestmark = pytest.mark.filterwarnings("error::termsieve.TermsieveWarning")


def shared(old, new):
    return len(set(old.terms_) & set(new.terms_)) / max(len(old.terms_), len(new.terms_))


@pytest.fixture(scope="module")
def halves(example):
    return [tuple(column[first::2] for column in example) for first in (0, 1)]


@pytest.mark.parametrize("method", ["sieve", "chi2"])
def test_two_halves_share_most_terms(halves, method):
    old = ts.TermClassifier(300, method=method).fit(*halves[0])
    plain = ts.TermClassifier(300, method=method).fit(*halves[1])
    new = ts.TermClassifier(300, method=method, prefer=old.model_).fit(*halves[1])
    assert shared(old, plain) < 0.6
    occurring = old.model_.contents.vocabulary.count(as_texts(halves[1][0]), old.model_._reader, 1)
    assert 0.9 <= shared(old, new) / (len(set(occurring.columns)) / 300) <= 1
    assert len(set(new.terms_)) == 300


def test_the_same_rows_keep_their_terms_and_the_size(example):
    old = ts.TermClassifier(700).fit(*example)
    assert shared(old, ts.TermClassifier(prefer=old.model_).fit(*example)) > 0.97


def test_a_new_class_gets_its_terms(example):
    texts, labels = map(np.array, example)
    old = ts.TermClassifier(300).fit(texts[labels != "billing"], labels[labels != "billing"])
    new = ts.TermClassifier(prefer=old.model_).fit(texts, labels)
    assert new.predict(["invoice", "charged twice"]).tolist() == ["billing"] * 2
    assert len(set(old.terms_) - set(new.terms_)) <= 30


def test_useless_terms_give_way(example):
    old = ts.TermClassifier(20, method="df").fit(*example)
    with pytest.warns(ts.TermsieveWarning, match="chosen anew"):
        new = ts.TermClassifier(20, method="ig", prefer=old.model_).fit(*example)
    assert new.terms_ == ts.TermClassifier(20, method="ig").fit(*example).terms_


def test_terms_chosen_on_the_same_rows_do_not_flatter_the_estimate():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(2000)]
    texts, labels = [" ".join(rng.choice(words, 40)) for _ in range(300)], rng.integers(2, size=300)
    old = ts.TermClassifier(100, method="chi2").fit(texts, labels)
    new = ts.TermClassifier(100, method="chi2", prefer=old.model_).fit(texts, labels)
    assert shared(old, new) == 1
    assert new.estimate_.accuracy < 0.6


def test_bans_limits_and_forced_terms_still_hold(halves):
    old = ts.TermClassifier(200).fit(*halves[0]).model_
    assert [term for term in old.terms_ if "refund" in term]
    steered = {"ban": ["refund"], "force": ["please"], "ngram_range": (1, 1), "max_size": 9000}
    new = ts.TermClassifier(200, prefer=old, **steered).fit(*halves[1])
    assert new.terms_[0] == "please"
    assert not [term for term in new.terms_ if "refund" in term or " " in term]
    assert len(new.model_.to_bytes()) <= 9000


def test_other_text_settings_keep_only_terms_that_still_occur(halves):
    old = ts.TermClassifier(200, method="chi2", lowercase=False).fit(*halves[0])
    assert any(term != term.lower() for term in old.terms_)
    with pytest.warns(ts.TermsieveWarning, match="prepares texts in another way"):
        new = ts.TermClassifier(method="chi2", prefer=old.model_).fit(*halves[1])
    assert all(term == term.lower() for term in new.terms_)


def test_rows_too_few_to_validate_keep_the_old_terms():
    old = ts.TermClassifier(3, method="chi2").fit(["aa", "bb", "cc"], [0, 1, 1])
    new = ts.TermClassifier(method="chi2", prefer=old.model_).fit(["aa dd", "bb cc"], [0, 1])
    assert sorted(new.terms_) == ["aa", "bb", "cc"]


def test_the_command_line_gives_the_same_model(cli, example, example_file, halves, tmp_path):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    ts.TermClassifier(400).fit(*halves[0]).save(old)
    summary = json.loads(cli("train", example_file, "--prefer", old, "-o", new, "--format", "json"))
    expected = ts.TermClassifier(prefer=old).fit(*example)
    assert ts.load(new).terms_ == expected.terms_
    assert summary["estimate"]["accuracy"] == expected.estimate_.accuracy
    assert "also an input" in cli("train", example_file, "--prefer", old, "-o", old, status=2).notes
