"""Explanations in batches and on screen, and abstaining."""

import json
import struct
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from handmade import handmade

import termsieve as ts
from termsieve.model.contents import Weighting
from termsieve.model.explanation import Contribution, Explanation
from termsieve.model.linear import Linear
from termsieve.model.model import Model, explained

TERMS = [
    ("tea", "word"),
    ("cake", "word"),
    ("win", "word"),
    ("tea cake", "phrase"),
    ("*ake*", "part"),
]
TEXTS = ["tea", "Tea cake", "", "win win", "baked", "win tea", "cake win cake", "nothing"]


def test_a_batch_is_explained_as_each_text_is(monkeypatch):
    monkeypatch.setattr("termsieve.model.model._EXPLAINED_BYTES", 10)
    model = handmade(TERMS)
    found = model.explain_many(TEXTS)
    assert found == [model.explain(text) for text in TEXTS]
    assert [each.label for each in found] == model.predict(TEXTS).tolist()
    sums = [each.bias + sum(term.contribution for term in each.terms) for each in found]
    assert sums == pytest.approx(model.scores(TEXTS).max(axis=1))
    assert list(map(str, model.explain_many(TEXTS, positions=False))) == list(map(str, found))
    assert model.explain_many([]) == []


def test_each_given_label_is_explained():
    model = handmade(TERMS, labels="any")
    given = model.predict(TEXTS)
    assert max(map(len, given)) > 1
    assert model.explain_many(TEXTS) == [
        [model.explain(text, label) for label in row]
        for text, row in zip(TEXTS, given, strict=True)
    ]


def explanation(text, *terms):
    contributions = [
        Contribution(name, "word", 1, amount, struct.pack("=II", *at)) for name, amount, at in terms
    ]
    return Explanation("<i>x", 0.9, 1.0, 0.0, contributions, (), text)


def test_overlapping_terms_are_marked_by_their_sum():
    found = explanation("no tea cake\x1b[2J", ("p", 1.0, (3, 11)), ("cake", -2.0, (7, 11)))
    assert found.highlighted(colour=False) == "no [+tea ][-cake] [2J"
    assert "\x1b[31mcake\x1b[0m" in found.highlighted()
    assert "\x1b[2J" not in found.highlighted()


def test_long_plain_stretches_are_cut():
    shown = explanation("x" * 5000 + " tea", ("tea", 1.0, (5001, 5004))).highlighted(colour=False)
    assert len(shown) < 200
    assert shown.endswith("x [+tea]")


def test_text_stays_text_in_a_notebook():
    text, tags, pieces = "<script>tea</script> & <img src=x>", [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), pieces.append
    parser.feed(explanation(text, ("<u>", 1.0, (8, 11)))._repr_html_())
    assert not {"script", "img", "i", "u"} & set(tags)
    assert tags.count("mark") == 1
    assert text in "".join(pieces)


def test_labels_below_the_confidence_become_none():
    model = handmade(TERMS, classes=[0, 1, 2])
    best = model.predict_proba(TEXTS).max(axis=1)
    least = np.sort(best)[4]
    expected = [
        label if p >= least else None for label, p in zip(model.predict(TEXTS), best, strict=True)
    ]
    assert None in expected
    assert model.predict(TEXTS, min_confidence=least).tolist() == expected


@pytest.mark.parametrize("rule", ["one", "one-or-more", "any"])
def test_coverage_is_what_predict_then_does(rule):
    model = handmade(TERMS, labels=rule)
    truth = list(model.predict(TEXTS))
    truth[1] = truth[3] = "new" if rule == "one" else ["a", "new"]
    points = model.coverage(TEXTS, truth, np.linspace(0, 1, 21))
    assert len({point.answered for point in points}) > 2
    for point in points:
        pairs = zip(model.predict(TEXTS, point.min_confidence), truth, strict=True)
        right = [sorted(given) == sorted(true) for given, true in pairs if given is not None]
        assert (point.answered, point.coverage) == (len(right), len(right) / len(TEXTS))
        assert point.accuracy == (np.mean(right) if right else None)


def test_several_labels_are_held_back_one_by_one():
    model = handmade(TERMS, labels="one-or-more")
    for row, given in zip(model.predict_proba(TEXTS), model.predict(TEXTS, 0.7), strict=True):
        assert (given and sorted(given)) == (model.classes_[row >= 0.7].tolist() or None)


@pytest.mark.parametrize("value", [80, -0.1, float("nan"), "0.5", True])
def test_a_confidence_is_a_probability(value):
    with pytest.raises(ts.InputError, match="from 0 to 1"):
        handmade(TERMS).predict(TEXTS, min_confidence=value)


def test_sentences_made_in_bulk_are_those_of_each_explanation():
    words = [f"é{number}" for number in range(9)]
    model = handmade([(word, "word") for word in words], rule={"min_confidence": 0.9})
    halves = np.array([0.005, 0.015, -0.025, 0.125, 1.235, 2.675, -0.001, 0.0, 1e9])
    model = Model(
        replace(
            model.contents,
            weighting=Weighting("none", np.ones(9), None),
            predictor=Linear(np.outer(halves, [1, 1, 1]), np.zeros(3), True),
        )
    )
    texts = ["", " ".join(words), "none", " ".join(words[:4] * 3)]
    expected = [str(explanation) for explanation in model.explain_many(texts)]
    assert explained(model, texts, positions=False).sentences() == expected
    as_data = [explanation.to_dict() for explanation in model.explain_many(texts)]
    assert list(map(json.loads, explained(model, texts, positions=True).json())) == as_data
