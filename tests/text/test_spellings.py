"""One word is one term, however it is typed; and no term spans two columns."""

import re
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from msgspec.structs import replace

import termsieve as ts
from termsieve.text.inputs import as_texts
from termsieve.text.preparing import prepare
from termsieve.text.tokenizer import Tokenizer

FILES = Path(__file__).with_name("spellings")


def words(text, version=2, **options):
    preparation = replace(prepare(**options), tokenizer_version=version)
    distinct, tokens = Tokenizer(preparation).read(as_texts([text]))
    return distinct.take(tokens.numbers).tolist()


@pytest.mark.parametrize(
    ("name", "options", "label"),
    [
        ("apostrophe", [], "problem"),
        ("zero-width-space", [], "delivery"),
        ("hebrew-points", [], "book"),
        ("vietnamese-tone", ["--language", "vi"], "cancel"),
    ],
)
def test_each_spelling_gets_the_same_answer(cli, tmp_path, name, options, label):
    cli("train", FILES / f"{name}.csv", "-k", 20, *options, "-o", tmp_path / "m.json")
    lines = (FILES / f"{name}.new.txt").read_text(encoding="utf-8").splitlines()
    model = ts.load(tmp_path / "m.json")
    assert set(model.predict(lines)) == {label}
    assert len(set(map(tuple, model.predict_proba(lines)))) == 1


@pytest.mark.parametrize(
    ("text", "options", "new", "old"),
    [
        ("don't canʼt it’s", {}, "don't can't it 's", "don t canʼt it s"),
        ("a'b’ \f", {"symbols": True}, "a'b \f", "a ' b ’"),
        ("a\u200bb סֵפֶר", {}, "a b ספר", "ab סֵפֶר"),
        ("אַ", {"language": "yi", "stemmer": "none"}, "אַ", "אַ"),
        ("hủy HÓA hoá", {"language": "vi"}, "huỷ hoá hoá", "hủy hóa hoá"),
        ("ท\u0e48\u0e35", {"language": "th"}, "ท\u0e35\u0e48", "ท\u0e48\u0e35"),
        ("Fuß Füße", {"language": "de", "stemmer": "lemma"}, "fuss fuss", "fussen füsse"),
        ("می\u200cخواهم", {"language": "fa"}, "خواه", "میخواهم"),
    ],
)
def test_both_tokenizer_versions(text, options, new, old):
    assert words(text, **options) == new.split(" ")
    assert words(text, 1, **options) == old.split(" ")


def test_stop_words_match_what_was_kept_for_the_stemmer():
    german = {"language": "de", "stemmer": "lemma", "stop_words": ["außer"]}
    assert words("Außer AUSSER Häuser", **german) == ["haus"]
    assert words("آن\u200cها آنها کتاب", language="fa", stop_words=["آنها"]) == ["کتاب"]


@pytest.mark.parametrize("stemmer", ["porter", "snowball", "lemma"])
def test_negations_outlast_stop_words_and_stemmers(stemmer):
    found = words("I'm sure John's cats don't", stemmer=stemmer, stop_words=True)
    assert found == ["sure", "john", "cat", "don't"]


@pytest.mark.parametrize(
    ("language", "text"), [("ja", "ありがとう おいしい まずい"), ("th", "ฉันต้องการคืนเงิน")]
)
def test_stop_lists_take_no_pieces_out_of_words(language, text):
    with pytest.warns(ts.TermsieveWarning, match="not removed"):
        assert words(text, language=language, stop_words=True) == words(text)


def test_own_stop_words_and_tokenizers_in_scripts_without_spaces():
    with pytest.warns(ts.TermsieveWarning, match="1 of 2 stop words, such as です"):
        assert words("私のすし", stop_words=["の", "です"]) == ["私", "す", "し"]
    vectorizer = ts.TermVectorizer(language="ja", stop_words=True, tokenizer=str.split)
    assert list(vectorizer.fit(["これ は おいしい です"]).vocabulary_) == ["おいしい"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "options", [{}, {"tokenizer": str.split}, {"min_df": 2}, {"language": "en"}]
)
def test_no_phrase_spans_two_columns(frame, options):
    texts = frame({"title": ["a b", "a b", None], "body": ["c d", "c d", "d"]})
    for sizes, terms in ((1, 1), "a,b,c,d"), ((1, 3), "a,a b,b,c,c d,d"), ((2, 2), "a b,c d"):
        vectorizer = ts.TermVectorizer(ngram_range=sizes, **options)
        counts = vectorizer.fit_transform(texts).toarray().tolist()
        assert list(vectorizer.vocabulary_) == terms.split(",")
        assert counts == vectorizer.transform(texts).toarray().tolist()
        assert set(counts[0]) == {1}
    assert vectorizer.transform(frame({"title": ["a"], "body": ["b"]})).nnz == 0


def test_a_clitic_can_be_forced():
    texts, labels = ["Ann's tea", "tea cake", "a goal", "goal time"], list("aabb")
    model = ts.TermClassifier(k=3, force=["’s"]).fit(texts, labels).model_
    assert "'s" in [term.term for term in model.explain("Bob's").terms]


def test_the_column_separator_is_in_no_output(cli, tmp_path):
    rows = [
        f"{a} tea,cake {b}{'x' * n},{n % 2}\n" for n, (a, b) in enumerate(["ab", "cd", "ef"] * 9)
    ]
    (data := tmp_path / "d.csv").write_text("title,body,label\n" + "".join(rows))
    model, report = tmp_path / "m.json", tmp_path / "r.html"
    cli(
        "train", data, "--text", "title", "--text", "body", "-k", 5, "-o", model, "--report", report
    )
    explained = cli("predict", model, data, "--explain", "--format", "table")
    # The page's script is the exported classifier, which has to name the separator.
    page = re.sub(r"(?s)<script.*?</script>", "", report.read_text(encoding="utf-8"))
    assert "cake" in page
    assert not any("\f" in text or "\\f" in text for text in (page, explained, model.read_text()))
