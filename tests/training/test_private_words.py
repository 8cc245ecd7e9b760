"""By default, a name, number or address of a few texts stays out of the model."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import saved, texts_of, words

import termsieve as ts

LABELS, NAMES = np.arange(90) % 3, words(90, 7)
SIGNED = [f"{text} {name}" for text, name in zip(texts_of(LABELS, strays=0.5), NAMES, strict=True)]

pytestmark = pytest.mark.filterwarnings("ignore:k is")


def names_in(text):
    return [name for name in NAMES if name[:5] in text]


def names_kept(texts, labels, k=1000, **options):
    return names_in(" ".join(ts.TermClassifier(k, **options).fit(texts, labels).terms_))


@pytest.mark.parametrize("options", [{}, {"k": "auto"}, {"whole_words": True}], ids=str)
def test_no_name_is_kept_and_nothing_is_said(options):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*very few texts")
        assert names_kept(SIGNED, LABELS, **options) == []


@pytest.mark.parametrize("copy", ["{}", "{} 4711", "thank you, you wrote: {}"])
def test_near_copies_count_as_one_text(copy):
    assert names_kept([*SIGNED, *map(copy.format, SIGNED)], [*LABELS, *LABELS]) == []


def test_a_word_of_two_different_texts_is_kept():
    assert names_kept([*SIGNED, f"ask {NAMES[0]} again"], [*LABELS, 0]) == NAMES[:1]


@pytest.mark.parametrize(
    "forms",
    [
        ["ask {Name} now", "so {Name} says", "{Name} called", "it was {Name}"],
        ["regards {name}", "regards {name} here"],
        ["ask {name} lovelace", "so {name} lovelace says"],
        ["mail {name}@example.com today", "write to a.{name}@mail.example"],
        ["مع تحياتي {arabic}", "شكرا تحياتي {arabic} هنا"],
        ["card 4111 {number} now", "{number} is mine", "try {number}"],
    ],
)
def test_what_looks_like_a_detail_needs_five_rows(forms):
    details = {"Name": "Ritagibe", "name": "ritagibe", "arabic": "الحدادي", "number": "73519046"}
    labels = np.arange(200) % 2
    for rows, is_kept in (4, False), (5, True):
        texts = texts_of(labels, strays=0.5)
        for n in range(rows):
            texts[2 * n] += " " + forms[n % len(forms)].format(**details)
        terms = " ".join(ts.TermClassifier(5000, whole_words=True).fit(texts, labels).terms_)
        assert any(detail in terms for detail in details.values()) == is_kept


def test_a_word_that_a_common_one_always_follows_is_no_name():
    labels = np.arange(200) % 2
    texts = [f"{text} for now" for text in texts_of(labels, strays=0.5)]
    for row, before in enumerate(["they", "letters", "we"]):
        texts[2 * row] += f" {before} stand for it"
    assert "stand" in ts.TermClassifier(5000, whole_words=True).fit(texts, labels).terms_


def test_a_name_that_ends_a_column_needs_five_rows():
    labels = np.arange(200) % 2
    first = texts_of(labels, strays=0.5)
    for row, before in enumerate(["regards", "thanks", "yours"]):
        first[2 * row] += f" {before} ritagibe"
    frame = pd.DataFrame({"body": first, "note": texts_of(labels, strays=0.5)[::-1]})
    assert "ritagibe" not in ts.TermClassifier(5000, whole_words=True).fit(frame, labels).terms_


def test_a_word_of_one_group_is_not_kept():
    texts = [f"{text} Ritagibe" if row < 18 else text for row, text in enumerate(SIGNED)]
    groups = np.arange(90).clip(17)
    for given, is_kept in (None, True), (groups, False):
        model = ts.TermClassifier(1000, whole_words=True).fit(texts, LABELS, groups=given)
        assert ("ritagibe" in model.terms_) == is_kept


FILES = Path(__file__).with_name("files")
DETAILS = re.compile("brzezinsk|papadak|vandermol|haddad|nakagaw|0770090|41111111", re.IGNORECASE)


@pytest.mark.parametrize(
    "data", [["signed-twice.csv"], ["signed-twice-by-customer.csv", "--group", "customer"]]
)
def test_customers_who_sign_twice_are_in_no_file(cli, tmp_path, data):
    model, page, code = (tmp_path / name for name in ("m.json", "r.html", "m.py"))
    assert DETAILS.search((FILES / data[0]).read_text("utf-8"))
    cli("train", FILES / data[0], *data[1:], "-o", model, "--report", page, "--no-texts")
    cli("export", model, "-o", code)
    assert not any(DETAILS.search(path.read_text("utf-8")) for path in (model, page, code))


@pytest.mark.parametrize("data", ["signatures-removed.csv", "signed-twice.csv"])
def test_a_preferred_model_hands_on_no_details(cli, tmp_path, data):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    cli("train", FILES / "signed-twice.csv", "--min-df", 1, "-k", 3000, "-o", old)
    cli("train", FILES / data, "--prefer", old, "-o", new)
    assert DETAILS.search(old.read_text("utf-8"))
    assert not DETAILS.search(new.read_text("utf-8"))


def test_a_preferred_model_hands_on_its_targets_and_tells_of_its_bans(example):
    old = ts.TermClassifier(200, min_accuracy=0.9, ban=["parcel"]).fit(*example)
    with pytest.warns(ts.TermsieveWarning, match="trained with 1 ban"):
        new = ts.TermClassifier(200, prefer=old).fit(*example)
    assert new.operating_point_["min_accuracy"] == 0.9
    other = ts.TermClassifier(200, prefer=old, ban=["parcel"], min_recall={"bug": 0.8})
    assert other.fit(*example).operating_point_["min_accuracy"] is None


def test_a_class_with_nothing_else_gets_its_word_and_a_warning():
    with pytest.warns(ts.TermsieveWarning, match="1 term of the model is from very few texts"):
        model = ts.TermClassifier(1000).fit([*SIGNED, "lonely"], [*LABELS, 3])
    assert "lonely" in model.terms_
    assert names_in(" ".join(model.terms_)) == []


def test_the_command_shows_names_only_with_min_df_1(cli, tmp_path):
    data = saved(tmp_path / "d.csv", text=SIGNED, label=LABELS)
    model, report = tmp_path / "m.json", tmp_path / "r.html"
    shown = cli("train", data, "-k", 1000, "-o", model, "--report", report, "--no-texts")
    assert (
        names_in(shown + shown.notes + model.read_text("utf-8") + report.read_text("utf-8")) == []
    )
    shown = cli("train", data, "-k", 1000, "-o", model, "--min-df", 1)
    assert len(names_in(model.read_text("utf-8"))) > len(NAMES) / 2
    assert "very few texts" not in shown.notes


@pytest.mark.parametrize("forms", [("ተስፋዬ",) * 4, ("الزهراني",) * 4, ("Okonkwo", "okonkwo")])
def test_a_name_without_capitals_to_show_for_it_needs_five_rows(example, forms):
    texts, labels = list(example[0]), example[1]
    rows = [row for row, label in enumerate(labels) if label == labels[0]]

    def has_name(forms):
        signed = texts.copy()
        for row, form, (before, after) in zip(
            rows, forms, np.reshape(words(10, 1), (5, 2)), strict=False
        ):
            signed[row] += f" {before} {form} {after}"
        terms = ts.TermClassifier(5000).fit(signed, labels).terms_
        return forms[0].lower() in terms

    assert not has_name(forms)
    assert has_name([*forms, *forms, *forms])


def test_no_long_character_ngram_spells_a_rare_name():
    endings = ["ov", "ez", "son"]
    names = [name + endings[number % 3] for number, name in enumerate(words(600, 2))]
    labels = [*np.arange(600) % 3, 0, 0]
    model = ts.TermClassifier(5000).fit([*names, "zwyxekov", "zwyxekova"], labels)
    assert "*ov" in model.terms_
    assert not [term for term in model.terms_ if "zwyxe" in term]
