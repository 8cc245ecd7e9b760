"""Exported files, run in processes of their own, against the library."""

import json
import math
import random
import runpy
import shutil
import subprocess
import sys
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from export_cases import (
    HOSTILE,
    decision_models,
    field_case,
    generated,
    identifier_case,
    markup_case,
    scoped_models,
)
from handmade import AWKWARD, handmade, terms_of

import termsieve as ts
from termsieve.classifiers.registry import CLASSIFIERS
from termsieve.model.export.limits import LINEAR_CLASSIFIERS, why_not_exported
from termsieve.model.export.source import javascript
from termsieve.text.characters import unicode_data
from termsieve.text.inputs import as_texts
from termsieve.text.preparing import prepare
from termsieve.text.tokenizer import Tokenizer

PYTHON = """
import json, runpy, sys
answers = []
for path, texts in json.load(sys.stdin):
    m = runpy.run_path(path)
    chances = [list(m["probabilities"](text).values()) for text in texts]
    answers.append(list(zip(map(m["predict"], texts), chances, map(m["explain"], texts))))
json.dump(answers, sys.stdout)
"""
NODE = """
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
const answers = [];
for (const [path, texts] of JSON.parse(readFileSync(0, "utf8"))) {
  const m = await import(pathToFileURL(path));
  answers.push(texts.map((t) => {
    const [chances, found] = [m.probabilities(t), m.explain(t)];
    const text = t?.title === undefined ? (t ?? "") : `${t.title ?? ""}..${t.body ?? ""}`;
    const points = [...text].flatMap((character, n) => Array(character.length).fill(n));
    const inCodePoints = (at) => points[at] ?? [...text].length;
    for (const term of found.terms) term.positions = term.positions.map((p) => p.map(inCodePoints));
    return [m.predict(t), m.classes.map((label) => chances[label]), found];
  }));
}
process.stdout.write(JSON.stringify(answers));
"""
RUNNERS = {
    "py": [sys.executable, "-I", "-S", "-W", "error", "-c", PYTHON],  # without site-packages
    "mjs": ["node", "--input-type=module", "-e", NODE],
}


@pytest.fixture(params=RUNNERS)
def agree(request, tmp_path):
    """Check pairs of a model and its texts in one runtime."""
    if request.param == "mjs" and not shutil.which("node"):
        pytest.skip("Node is not on the PATH, so the exported JavaScript cannot be run")

    def check(cases, positions=True):
        jobs = [
            (str(tmp_path / f"{n}.{request.param}"), texts) for n, (_, texts) in enumerate(cases)
        ]
        for (model, _), (path, _) in zip(cases, jobs, strict=True):
            model.export(path)
        ran = subprocess.run(
            RUNNERS[request.param], input=json.dumps(jobs).encode(), capture_output=True
        )
        assert ran.returncode == 0, ran.stderr.decode()
        for (model, texts), answers in zip(cases, json.loads(ran.stdout), strict=True):
            labels, chances, explanations = zip(*answers, strict=True)
            if model.multilabel:
                expected = [model.explain(text or "") for text in texts]
            else:
                expected = model.explain_many(texts)
            for text, theirs, own in zip(texts, explanations, expected, strict=True):
                ours = own.to_dict()
                assert places(theirs, positions) == places(ours, positions), ascii(text)
                total = theirs["bias"] + sum(term["contribution"] for term in theirs["terms"])
                assert total == pytest.approx(ours["score"], abs=1e-9)
            assert list(labels) == list(model.predict(texts))
            np.testing.assert_allclose(chances, model.predict_proba(texts), atol=1e-9, rtol=0)

    return check


def places(explanation, positions):
    return {
        (t["term"], t["kind"]): t["positions" if positions else "count"]
        for t in explanation["terms"]
    }


@pytest.fixture(scope="module")
def trained(example):
    texts, labels = example
    several = [
        [label, *["urgent"] * ("please" in text)] for text, label in zip(*example, strict=True)
    ]
    choices = [{"classifier": name} for name in ("logistic", "svm", "nb", "bernoulli-nb")]
    choices += [
        {"weighting": name} for name in ("presence", "counts", "tf-idf", "sublinear-tf-idf")
    ]
    choices += [{"stop_words": True, "ngram_range": (1, 3)}, {"language": "ro", "stemmer": "none"}]
    fits = [(options | {"method": "chi2"}, labels) for options in choices]
    fits += [
        ({}, labels),
        ({}, several),
        ({}, [row[1:] + row[:1] * (row[0] == "bug") for row in several]),
    ]
    return [ts.TermClassifier(60, **options).fit(texts, y).model_ for options, y in fits]


def test_every_linear_classifier_weighting_and_kind_of_label(agree, trained, example):
    assert {model.contents.rule.labels for model in trained} == {"one", "one-or-more", "any"}
    texts = [*example[0][::15], "", None, "refund " * 100]
    agree([(model, texts) for model in trained])


def test_decision_rules_with_their_abstentions(agree):
    models, texts = decision_models()
    agree([(model, texts) for model in models])


def test_a_scope_and_sparse_weights(agree):
    models, texts = scoped_models(AWKWARD)
    agree([(model, texts) for model in models])


@pytest.mark.filterwarnings("ignore:In column")
def test_markup_identifiers_and_fields(agree):
    model, columns = field_case()
    columns["card"] = [cell if cell and math.isfinite(cell) else None for cell in columns["card"]]
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    marked_up, texts = markup_case()
    agree([(marked_up, texts[-200:]), identifier_case(), (model, rows)])


def test_the_rules_of_amharic_arabic_and_turkish(agree):
    amharic = [
        *[
            "የ",
            "በ",
            "ስለ",
            "የሚ",
            "ቤ",
            "ት",
            "ቶች",
            "ቹ",
            "ን",
            "ም",
            "ና",
            "ው",
            "ዋ",
            "ሉ",
            "ሐ",
            "ኣ",
            "ያ",
            "ኤች",
            ".",
            "/",
            "፩",
            "፲",
            "፻",
            "፼",
            "7",
            "a",
            "ከተማ",
            "በሽታ",
        ],
        " ",
        " ",
    ]
    arabic = [
        *[
            "ال",
            "وال",
            "و",
            "لل",
            "ها",
            "ات",
            "ون",
            "يه",
            "ة",
            "ى",
            "أ",
            "ك",
            "ت",
            "ب",
            "ﻻ",
            "َ",
            "ٔ",
            "٣",
            "في",
            "ß",
        ],
        " ",
        " ",
    ]
    turkish = [*"IİıiaK ", "\u0307"]
    cases = []
    for code, pieces, stemmers in [
        ("am", amharic, ["amharic", "none"]),
        ("ar", arabic, ["light10", "none"]),
        ("tr", turkish, ["none"]),
    ]:
        texts = [*generated(pieces, 120, seed=0, longest=10), "፼" * 8, "፼" * 41]
        for stemmer in stemmers:
            options = {"language": code, "stemmer": stemmer, "stop_words": ["في", "ው", "ቤቶች"]}
            stems = Tokenizer(prepare(**options)).read(as_texts(texts))[0].tolist()
            terms = {(stem, "word") for stem in stems} | {(f"{s[0]}*", "part") for s in stems}
            cases.append((handmade(sorted(terms), **options), texts))
    agree(cases)


def test_a_null_text_is_an_empty_one_and_a_row_needs_its_fields(tmp_path):
    handmade([("tea", "word")]).export(tmp_path / "plain.py")
    probabilities = runpy.run_path(tmp_path / "plain.py")["probabilities"]
    for null in None, math.nan, pd.NA, {"text": None}:
        assert probabilities(null) == probabilities("")
    field_case()[0].export(tmp_path / "fields.py")
    with pytest.raises(TypeError, match="amount"):
        runpy.run_path(tmp_path / "fields.py")["predict"]({"title": "tea", "body": ""})
    row = dict.fromkeys(field_case()[1]) | {"amount": "£1,200"}
    with pytest.raises(ValueError, match="not a plain number"):
        runpy.run_path(tmp_path / "fields.py")["predict"](row)


def test_generated_text_under_each_switch(agree):
    texts = [*generated(AWKWARD, 200, seed=0), "a" + "\u0323\u0301" * 40 + "e\u0301"]
    terms = sorted(
        {*terms_of(texts[::3]), *terms_of(texts[-1:]), *terms_of(texts[:20], lowercase=False)}
    )
    terms = [term for term in terms if len(term[0]) < 30]
    switches = [{}, {"symbols": True}, {"lowercase": False}, {"digits": False, "emoji": False}]
    switches += [{"stop_words": ["A", "e\u0301", "猫", "ß"]}]
    agree([(handmade(terms, **options), texts) for options in switches])


def test_apostrophes_and_spellings_under_both_tokenizer_versions(agree):
    pieces = [*"nntsaoñ''’`ʼ´м1 \f\u200b\u200d\u0301אֵ", "ủy", "uỷ", "ท\u0e48\u0e35"]
    texts = generated(pieces, 400, seed=1, longest=9)
    terms = sorted({*terms_of(texts[::2]), *terms_of(["uỷ ท\u0e35\u0e48"])})
    choices = [{}, {"symbols": True}, {"language": "vi"}, {"language": "th"}]
    agree([(handmade(terms, version=n, **each), texts) for n in (1, 2) for each in choices])


def test_cut_tables_lose_nothing_for_small_alphabets(agree):
    data = unicode_data()
    folded = [*data.folds, *data.case_folds]
    marks = [c for c in map(chr, range(0x20000)) if unicodedata.combining(c)]
    marks += "\u0897\U00010efd\U0001e08f"  # newer than some runtimes
    cases = []
    for seed, letters in enumerate(
        ["ao", "ọö", "αι", "ие", "كا", "하ᄒ\u1161\u11ab", "カキ", "কে\u09be", "q\u0323"]
    ):
        near = [c for c in folded if set(unicodedata.normalize("NFKD", c).lower()) & set(letters)]
        pool = [*letters * 40, *" \u0301\u0308\u0323\u0307\u0654\u3099\u0345" * 4]
        for others in near, folded, marks:
            pool += random.Random(seed).choices(others or folded, k=30)
        terms = terms_of(generated(letters + " ", 20, seed))
        cases.append((handmade(terms), generated(pool, 120, seed)))
    # A runtime that has no need to compose a word can mark a part of it more closely.
    agree(cases, positions=False)


def test_every_folded_character_splits_and_matches_alike(agree):
    data = unicode_data()
    folded = sorted({*data.folds, *data.case_folds})
    texts = [" ".join(f"a{c}a{c}\u0323 {c}ー" for c in folded[at::20]) for at in range(20)]
    terms = [("a", "word"), ("a a", "phrase"), ("a*", "part"), ("*a*", "part"), ("*ọ*", "part")]
    terms += [("ー", "word"), ("*#*", "part")]
    agree([(handmade(terms, symbols=True), texts)], positions=False)


def test_terms_and_labels_stay_data(agree):
    words = ["__proto__", "constructor", "__model__", '"', "'", "\\", "`", "<"]
    terms = [*((word, "word") for word in words), ("< / script >", "phrase"), ("' ' '", "phrase")]
    models = [
        handmade(terms, classes, symbols=True) for classes in (HOSTILE, [1, 0], [True, False])
    ]
    agree([(model, HOSTILE) for model in models])
    source = javascript(models[0].contents)
    assert not any(ending in source.lower() for ending in ("</script", "<script", "<!--", "\u2028"))


@pytest.fixture(scope="module")
def sampled(corpus):
    cases = []
    for name in "sms", "sls", "youtube", "reuters", "newsgroups", "amharic", "arabic":
        texts, labels = corpus(name, "test")
        step = max(len(texts) // 150, 1)
        texts = [text[:500] for text in texts[::step]]
        cases.append((ts.TermClassifier(30).fit(texts, labels[::step]).model_, texts[::5]))
    return cases


def test_a_sample_of_each_corpus(agree, sampled):
    agree(sampled)


def test_only_what_the_terms_need_is_written():
    latin, greek = (javascript(handmade([(word, "word")]).contents) for word in ("tea", "τσάι"))
    assert "ά" in greek
    assert "ά" not in latin


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"language": "en"}, "stemmer"),
        ({"language": "ar", "stemmer": "snowball"}, "snowball"),
        ({"strip_mail": True}, "--strip-mail"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(tmp_path, options, cause):
    with pytest.raises(ts.InputError, match=cause):
        handmade([("tea", "word")], **options).export(tmp_path / "m.py")
    assert not list(tmp_path.iterdir())
    assert cause in why_not_exported(prepare(**options))


def test_settings_are_judged_before_training():
    assert why_not_exported(prepare(strip_markup=True, split_identifiers=True)) is None
    assert why_not_exported(prepare(language="am"), target="python") is None
    assert "not to SQL" in why_not_exported(prepare(language="am"))
    assert "tree is not linear" in why_not_exported(prepare(), "tree")
    assert set(LINEAR_CLASSIFIERS) < set(CLASSIFIERS)


def test_other_classifiers_and_huge_labels_are_refused():
    contents = handmade([("tea", "word")], classes=[1, 2**60]).contents
    with pytest.raises(ts.InputError, match="cannot hold the label"):
        javascript(contents)
    with pytest.raises(ts.InputError, match="Only linear models"):
        javascript(replace(contents, predictor=object()))
