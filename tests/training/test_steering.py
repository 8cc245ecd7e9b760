import pytest

import termsieve as ts

METHODS = ["sieve", "chi2", "mrmr"]


@pytest.mark.parametrize("method", METHODS)
def test_a_banned_word_sets_off_no_term(example, method):
    options = {"method": method, "ngram_range": (1, 2)}
    texts = ["my account", "delivery", "delivered"]
    free = ts.TermClassifier(300, **options).fit(*example)
    assert all(free.explain(text).terms for text in texts)
    model = ts.TermClassifier(300, ban=["My ACCOUNT!", "Deliver*"], **options).fit(*example)
    assert len(model.terms_) == 300
    assert not any(model.explain(text).terms for text in texts)
    assert not any("account" in term.split() for term in model.terms_)


def test_a_ban_follows_the_stemmer(example):
    model = ts.TermClassifier(50, method="ig", language="en", ban=["returning"]).fit(*example)
    assert not model.explain("returns").terms


@pytest.mark.parametrize("method", METHODS)
def test_forced_terms_come_first_and_count_towards_k(example, method):
    force = ["The", "thank you", "Refund*", "the"]
    model = ts.TermClassifier(8, method=method, force=force).fit(*example)
    assert model.terms_[:3] == ["the", "thank you", "refund*"]
    assert len(set(model.terms_)) == 8
    assert model.predict(["refunded"]).tolist() == ["returns"]


def test_sieve_complements_a_forced_term(example):
    assert "account*" in ts.TermClassifier(6).fit(*example).terms_
    assert "account*" not in ts.TermClassifier(6, force=["account"]).fit(*example).terms_


def test_a_forced_term_that_is_in_no_text_is_named(example):
    with pytest.warns(ts.TermsieveWarning, match="'zebra' is in no"):
        ts.TermClassifier(3, force="zebra").fit(*example)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"force": ["refund*"], "ban": ["refunds"]}, "both forced and banned"),
        ({"force": ["the"], "stop_words": True}, "stop word"),
        ({"force": ["a", "b", "c"]}, "3 terms are forced"),
        ({"ban": [3]}, "list of strings"),
    ],
)
def test_contradictions_are_refused(example, options, cause):
    with pytest.raises(ts.InputError, match=cause):
        ts.TermClassifier(2, **options).fit(*example)


def test_from_the_command_line(cli, example_file):
    shown = cli(
        "select",
        example_file,
        "--method",
        "sieve",
        "-k",
        20,
        "--ban",
        "account",
        "--force",
        "please",
    )
    assert shown.splitlines()[1].startswith("please")
    assert not any(line.startswith("acc") for line in shown.splitlines())
