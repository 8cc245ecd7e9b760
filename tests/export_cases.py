"""Models and texts that every export target is checked on."""

import random
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
from handmade import handmade, terms_of
from msgspec import structs

import termsieve as ts
from termsieve.model.contents import Metadata
from termsieve.model.linear import SparseLinear, nonzero_rows
from termsieve.model.scope import Scope
from termsieve.text.settings import Field
from termsieve.text.vocabulary import Vocabulary

HOSTILE = ['say "hi"', "it's '''", "back\\slash\\", "</script><!--", "a\u2028b\n\0", "__proto__"]
HOSTILE += ["constructor", "${x}`", "__MODEL__", "\\1\\g<0>", "👍\U000e0067"]


def generated(characters, count, seed, longest=16):
    choose = random.Random(seed)
    return ["".join(choose.choices(characters, k=choose.randrange(longest))) for _ in range(count)]


def decision_models():
    texts = generated(["a ", "b ", "c ", "d ", "e "], 150, seed=0, longest=6)
    terms = [(word, "word") for word in "abcde"]
    rules = [{"min_confidence": 0.6}, {"thresholds": (0.2, None, 0.7)}]
    rules += [{"thresholds": (0.6, 0.7, 0.5)}, {"thresholds": (0.1, 0.1, 0), "min_confidence": 0.6}]
    models = [
        handmade(terms, labels=labels, rule=rule)
        for labels in ("one", "one-or-more", "any")
        for rule in rules
    ]
    models += [handmade(terms, rule=rule | {"class_weights": (3, 1, 0.5)}) for rule in [{}, *rules]]
    assert sum(None in list(model.predict(texts)) for model in models) >= 6
    return models, texts


def scoped_models(characters):
    pieces = ["a ", "b ", "c ", "d ", "e ", "x ", "dot ", "\f\n", *characters]
    texts = generated(pieces, 300, seed=0, longest=6)
    terms = [*((word, "word") for word in "abce"), ("d*", "part")]
    scope = Scope(np.arange(-2.0, 3), 0.5, (1.5, -0.3, -1.0))
    models = [
        handmade(terms, labels=each, rule={"min_confidence": 0.4}, stop_words=["x"], symbols=True)
        for each in ("one", "any")
    ]
    models = [ts.Model(replace(model.contents, scope=scope)) for model in models]
    dense = models[0].contents.predictor
    sparse = SparseLinear(nonzero_rows(np.maximum(dense.weights, 0)), dense.bias, True)
    models.append(ts.Model(replace(models[0].contents, predictor=sparse)))
    assert 0 < list(models[0].predict(texts)).count(None) < len(texts)
    return models, texts


def markup_case():
    pieces = ["<a x=", "<P y=", "<b", "</b>", "<BR/>", *"\"\"''<>>> \n\v=x", "<!--", "-->", "tea"]
    pieces += ["<ſcript>", "</script >", "<style ", "</STYLE>", "<![cdata[", "<!DOCTYPE", "😀"]
    pieces += ["&amp;", "&lt;", "&notes;", "&Eacute;", "&fjlig;", "&constructor;", "&", "&#", ";"]
    pieces += ["&#65;", "&#x1F600;", "&#0;", "&#146;", "&#1;", "&#xD800;", "&#9999999;", "&#X0e9;"]
    texts = generated(pieces, 600, seed=0, longest=12)
    texts += ['<a href="x">He said "a > b</a>', "<a x=" + '"' * 200, "<!--" * 300]
    words = [*"ax<>&\"'=;#é😀\ufffd", "b", "tea", "fj", "notes", "he", "said", "script", "amp"]
    terms = [*((word, "word") for word in words), ("*a*", "part"), ("tea tea", "phrase")]
    return handmade(terms, strip_markup=True, symbols=True), texts


def identifier_case():
    texts = generated([*"aAbBéÉ2_ Ж𐐀", "e\u0301", "HTTP"], 300, seed=0, longest=8)
    return handmade(terms_of(texts[::9]), split_identifiers=True), texts


def field_case():
    """A model with fields of each kind, and a dict of columns."""
    fields = (
        Field("Team's", spellings=("Café Bar",)),
        Field("amount", "number", (0.0, 8.0, 50.5)),
        Field("card", "number"),
        Field("code"),
        Field("paid"),
        Field("unused"),
    )
    names = ["Team's=Café Bar", "Team's=οδος", "Team's=i\u0307z", "Team's=7", "Team's (missing)"]
    names += [
        "amount <0",
        "amount 8–50.5",
        "amount ≥50.5",
        "amount (missing)",
        "card=7",
        "card=0.1",
    ]
    names += ["card (missing)", "code=7", "code=2.5", "code=10", "code (missing)", "paid=true"]
    terms = [("tea", "word"), ("tea tea", "phrase"), ("*a*", "part")]
    terms += [(name, "field") for name in names]
    contents = handmade([(f"w{number}", "word") for number in range(len(terms))]).contents
    contents = replace(
        contents,
        preparation=structs.replace(contents.preparation, fields=fields),
        vocabulary=Vocabulary.of(*zip(*terms, strict=True), fields),
        about=Metadata(text_columns=("title", "body")),
        scope=Scope(np.linspace(-1, 1, len(terms)), 0.5, (1.5, -0.3, -1.0)),
    )
    cells = {
        "title": ["tea", None, "card=7", "milk tea"],
        "body": ["tea", "", None],
        "Team's": [
            " CAFE\u0301\u00a0\tbar",
            "ΟΔΟΣ",
            "οδοσ",
            "İz",
            "7.0",
            "7",
            None,
            " ",
            "x",
            "N/A",
            "\\N",
            "7,0",
            "None",
        ],
        "amount": [
            "-1",
            " 8 ",
            "5.05e1",
            "50.49",
            "3",
            "1e999",
            "1e-999",
            "n/a",
            None,
            "",
            "#DIV/0!",
        ],
        "card": [7.0, 0.1, 3.0, None, float("nan"), float("inf"), 7.0],
        "code": [7.0, 2.5, 10.0, None, 123456.0],
        "paid": [True, False, None],
        "unused": ["x"],
    }
    return ts.Model(contents), {name: list(islice(cycle(own), 60)) for name, own in cells.items()}
