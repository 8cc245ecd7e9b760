import copy
import json
import os
import pickle
from dataclasses import replace
from pathlib import Path

import naive
import numpy as np
import pytest
import Stemmer
from handmade import AWKWARD, handmade, terms_of
from hypothesis import given, settings
from hypothesis import strategies as st

import termsieve as ts
from termsieve.model.file import decode
from termsieve.model.linear import SparseLinear
from termsieve.text.vocabulary import is_well_formed

FORMAT_1 = Path(__file__).with_name("format-1.json")
FORMAT_2 = FORMAT_1.with_stem("format-2")


@pytest.fixture(scope="module")
def trained(example):
    return ts.TermClassifier(150).fit(*example)


def as_format_3(path):
    return path.read_bytes().replace(b'"version":2', b'"version":3').splitlines()


def kind_of(name):
    return "phrase" if " " in name else "part" if name[1:] and {*name} & {*"*#"} else "word"


def by_the_docs(stored, text):
    """Probabilities from a model file alone, as docs/model-format.md gives them."""
    words = naive.words(text, symbols=stored["preparation"].get("symbols", False))
    terms = [(name, *(rest[3:] or [kind_of(name)])) for name, *rest in stored["terms"]]
    counts = np.array([naive.occurrences(*term, words) for term in terms])
    scales = [line[1] for line in stored["terms"]]
    values = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0) * scales
    values /= np.sqrt(stored["weighting"]["pivot"] + values @ values)
    scores = np.array(stored["classifier"]["bias"])
    for value, (_, _, row, *_) in zip(values, stored["terms"], strict=True):
        for number, weight in row.items() if isinstance(row, dict) else enumerate(row):
            scores[int(number)] += value * weight
    return np.exp(scores) / np.exp(scores).sum()


def test_the_file_alone_gives_the_predictions(trained, example):
    stored, texts = json.loads(trained.model_.to_bytes()), example[0][:60]
    assert {kind_of(name) for name, *_ in stored["terms"]} == {"word", "part", "phrase"}
    expected = np.array([by_the_docs(stored, text) for text in texts])
    assert trained.predict_proba(texts) == pytest.approx(expected, abs=1e-12)


def test_a_file_of_format_1_opens_whole():
    model, stored = ts.load(FORMAT_1), json.loads(FORMAT_2.read_bytes())
    assert model.to_bytes().splitlines() == as_format_3(FORMAT_2)
    assert len(model.to_bytes()) < len(FORMAT_1.read_bytes())
    texts = ["Refunds, thank you! 👍", "order 12345 unpacked", "ሰላምታ", "thank, you", ""]
    expected = np.array([by_the_docs(stored, text) for text in texts])
    assert model.predict_proba(texts) == pytest.approx(expected, abs=1e-12)
    assert model.predict(texts).tolist() == ["praise", "007", "praise", "returns", "returns"]


def test_format_1_keeps_the_terms_and_answers_of_its_own_tokenizer(tmp_path):
    """The release that wrote format 1 trained this model, and gave these probabilities."""
    answers = {
        "don't cancel it": 0.865655455,
        "I don’t want John's box": 0.775083726,
        "can't won't l'hôtel": 0.849967246,
        "don’t": 0.682123448,
        "here\u200bnow": 0.171831122,
        "t s": 0.502884776,
        "": 0.208828734,
    }
    old, saved_again = FORMAT_1.with_stem("format-1-apostrophes"), tmp_path / "m.json"
    ts.load(old).save(saved_again)
    for model in map(ts.load, (old, saved_again)):
        assert model.terms_ == [name for name, *_ in json.loads(old.read_bytes())["terms"]]
        assert model.predict_proba([*answers])[:, 0] == pytest.approx([*answers.values()])


def test_a_file_of_format_3_opens_whole():
    model = ts.load(frozen := FORMAT_1.with_stem("format-3"))
    assert model.to_bytes().splitlines() == frozen.read_bytes().splitlines()
    rows = {
        "note": ["byRail", "by_rail qq", "", "trail"],
        "team": ["adult care ", None, "unseen", "ADULT CARE"],
        "amount": [50, 200, 0.49, None],
        "card": [7, 8, None, 7.0],
    }
    sums = [1 + 4 + 32 + 128, 1 + 2 * 2 + 8 + 64, 16, 4 + 128]
    assert (model.scores(rows)[:, 1] + 0.5).tolist() == sums
    assert (model.estimate_.repeats.share, model.contents.about.banned) == (0.4, 2)


@pytest.mark.parametrize(
    ("kind", "scores"),
    [
        ("boosted-trees", [[0.125, 1.5], [1.25, 0]]),
        ("neighbours", [[0.25, 0.75], [1, 0]]),
        ("support-vectors", np.outer([np.exp(-1) - 0.75, 1.25 - np.exp(-1)], [1, -1])),
    ],
)
def test_the_further_classifiers_of_format_3_open_whole(kind, scores):
    model = ts.load(frozen := FORMAT_1.with_stem(f"format-3-{kind}"))
    assert model.to_bytes().splitlines() == frozen.read_bytes().splitlines()
    assert model.scores(["win", "lunch"]) == pytest.approx(np.array(scores))


@pytest.mark.parametrize("classifier", ["tree", "rules"])
def test_trees_and_rules_of_format_1_open_whole(classifier):
    old, new = (FORMAT_1.with_stem(f"format-{version}-{classifier}") for version in (1, 2))
    assert json.loads(old.read_bytes())["classifier"] == json.loads(new.read_bytes())["classifier"]
    for model in map(ts.load, (old, new)):
        assert model.to_bytes().splitlines() == as_format_3(new)
        assert model.predict(["win", "lunch", "invoice"]).tolist() == ["spam", "ham", "bill"]


@pytest.mark.parametrize("classifier", ["logistic", "svm", "nb", "bernoulli-nb"])
def test_a_saved_model_answers_exactly_as_before(example, classifier, tmp_path):
    options = {"language": "en", "stop_words": True, "strip_markup": True}
    model = ts.TermClassifier(60, classifier=classifier, **options).fit(*example)
    model.save(tmp_path / "m.json")
    for again in ts.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model)):
        assert (again.predict_proba(example[0]) == model.predict_proba(example[0])).all()
        assert again.terms_ == model.terms_


@pytest.mark.parametrize("labels", [["007", "7"], [3, 10], [False, True], [1.0, 2.0]])
def test_labels_come_back_in_their_type(labels, tmp_path):
    model = ts.TermClassifier(2).fit(["tea", "win"], labels)
    model.save(tmp_path / "m.json")
    for each in model, ts.load(tmp_path / "m.json"):
        assert repr(each.predict(["tea", "win"]).tolist()) == repr(labels)


def test_discarded_words_leave_the_model():
    texts = [
        f"{w} " + " ".join(f"zq{i}x{j}" for j in range(50))
        for i, w in enumerate(["win", "tea"] * 50)
    ]
    saved = ts.TermClassifier(2).fit(texts, [1, 0] * 50).model_.to_bytes()
    assert sorted(term for term, *_ in json.loads(saved)["terms"]) == ["tea", "win"]
    assert b"zq" not in saved


def test_a_failed_save_keeps_the_old_file(trained, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        trained.save(tmp_path / "m.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("m.json", "old")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version":1', b'"version":4,"later":true', "format 4.*upgrade"),
        (b'"version":1', b'"version":0', "damaged"),
        (b'"termsieve-model"', b'"other"', "not a termsieve model"),
        (b"}}\n", b"", "damaged"),
        (b'"refund*"', b'"re*fund"', "not a part"),
        (b'"thank you"', b'"thank"', "not a phrase"),
        (b'"order"', b'"!"', "listed twice"),
        (b'"praise"', b'"007"', "classes repeat"),
        (b'{"1":', b'{"3":', "do not match"),
        (b'"symbols":true', b'"language":"xx"', "damaged.*language"),
        (b"order", b"\xff", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(old, new, cause):
    data = FORMAT_1.read_bytes()
    assert old in data
    with pytest.raises(ts.InputError, match=cause):
        decode(data.replace(old, new), "m.json")


def edited(line, data=None):
    """A model with one more term, added as a person would."""
    data = (data or FORMAT_2.read_bytes()).replace(b'"terms":[', b'"terms":[%s,' % line.encode())
    return ts.Model(decode(data, "m.json"))


@pytest.mark.parametrize(
    ("written", "term", "text"),
    [
        ("Scum", "scum", "SCUM"),
        ("Cafe\u0301", "café", "CAFÉ"),
        ("Rip-Off", "rip - off", "a rip-off"),
        ("Scam*", "scam*", "scammers"),
        ("*90*", "*##*", "a12b"),
    ],
)
def test_a_term_written_by_hand_is_read_as_a_text_is(written, term, text):
    model = edited(f'["{written}",9,{{"0":9}}]')
    assert model.terms_[0] == term
    assert model.predict([text, ""]).tolist() == ["007", "returns"]


@pytest.mark.parametrize(("written", "cause"), [("Order", "listed too"), ("\u200b", "no term")])
def test_a_term_that_cannot_be_folded_is_refused(written, cause):
    with pytest.raises(ts.InputError, match=f"can never match.*{cause}"):
        edited(f'["{written}",1,{{}}]')


def test_format_1_keeps_its_answers_but_names_a_dead_term():
    with pytest.warns(ts.TermsieveWarning, match="'Order' can never match"):
        model = ts.Model(decode(FORMAT_1.read_bytes().replace(b"order", b"Order"), "m.json"))
    assert not model.explain("Order").terms


@settings(max_examples=60)
@given(st.lists(st.text(AWKWARD, max_size=10), max_size=4), st.sampled_from([None, "en", "ar"]))
def test_any_terms_come_back_as_they_were_saved(texts, language):
    terms = [t for t in terms_of(texts) if is_well_formed(*t)]
    model = handmade(terms, language=language)
    again = decode(model.to_bytes(), "m.json").vocabulary
    assert list(zip(again.names(), again.kinds(), strict=True)) == terms
    assert len(model.to_bytes().splitlines()) == len(terms) + 9


def test_a_model_notices_another_stemmer(example, monkeypatch):
    saved = ts.TermClassifier(40, method="chi2", language="en").fit(*example).model_.to_bytes()
    assert edited('["Running",1,{}]', saved).terms_[0] == "run"

    stemmer = Stemmer.Stemmer
    monkeypatch.setattr(Stemmer, "Stemmer", lambda name, cache: stemmer("dutch", cache))
    with pytest.warns(ts.TermsieveWarning, match="stemmer gives .* in training"):
        terms = ts.Model(decode(saved, "m.json")).terms_
    assert terms == [line[0] for line in json.loads(saved)["terms"]]


def test_many_classes_load_sparse_and_answer_alike():
    terms = [(f"w{n}x", "word") for n in range(30)]
    contents = handmade(terms, [f"c{n}" for n in range(40)]).contents
    weights = np.where(abs(contents.predictor.weights) > 1.9, contents.predictor.weights, 0)
    dense = ts.Model(replace(contents, predictor=replace(contents.predictor, weights=weights)))
    sparse = ts.Model(decode(dense.to_bytes(), "m.json"))
    texts = [" ".join(name for name, _ in terms[n::7]) for n in range(7)]
    assert isinstance(sparse.contents.predictor, SparseLinear)
    assert (sparse.predict_proba(texts) == dense.predict_proba(texts)).all()
    assert sparse.explain_many(texts) == dense.explain_many(texts)
    assert sparse.to_bytes() == dense.to_bytes()
    best = np.maximum(weights, -0.95 * weights).argmax(axis=1)
    assert [each.weight for each in sparse.term_weights()] == weights[np.arange(30), best].tolist()


JUNK = st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4) | st.just([])


@settings(max_examples=400)
@given(st.data())
def test_any_change_to_a_file_is_refused_or_gives_a_working_model(data):
    stored = place = copy.deepcopy(
        json.loads(data.draw(st.sampled_from([FORMAT_1, FORMAT_2])).read_bytes())
    )
    while True:
        key = data.draw(
            st.sampled_from(list(place) if isinstance(place, dict) else range(len(place)))
        )
        if (
            not (isinstance(place[key], dict | list) and place[key])
            or data.draw(st.integers(0, 4)) == 0
        ):
            break
        place = place[key]
    if data.draw(st.booleans()):
        del place[key]
    else:
        place[key] = data.draw(JUNK)
    try:
        model = ts.Model(decode(json.dumps(stored).encode(), "m.json"))
    except ts.InputError:
        return
    assert np.isfinite(model.predict_proba(["thank you! refunds order 12345", ""])).all()
