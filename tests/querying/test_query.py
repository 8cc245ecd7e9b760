"""Learned queries, run by real engines."""

import json
import random
import re

import engines
import numpy as np
import pandas as pd
import pytest
from export_cases import generated

import termsieve as ts
from termsieve.querying.dialects import DIALECTS, Clause
from termsieve.querying.words import lucene_words
from termsieve.support.memory import MemoryBudget

needs_lucene = pytest.mark.skipif(
    not engines.HAS_LUCENE, reason="Debian's liblucene8-java and a JDK are not installed"
)
FILLER = [
    *(f"{a}{b}{c}" for a in "bdk" for b in "aeiu" for c in "lmn"),
    *[
        "and",
        "OR",
        "not",
        "don't",
        "a.b",
        "x_y",
        "3.5",
        "Café",
        "ΟΔΟΣ",
        "ቤት።",
        "كتابٌ",
        "猫",
        "👍",
        '"',
        "(*",
    ],
]
SIGNS = ["crude oil", "Barrel, oil", "petrol! shortage", "price-cap", "Refinery", "refineries"]
SIGNS += ["refiners", "refine", "refined", "café's 12345", "shortage of petrol"]
DECOYS = [
    "palm oil",
    "oil: palm",
    "petrol",
    "shortage",
    "cap",
    "price",
    "cap the price",
    "",
    "",
    "",
]


def made_up(count, seed):
    """A fifth of the texts are about energy, and need prefixes, phrases, AND and NOT."""
    choose = random.Random(seed)
    labels = choose.choices(["energy", "other"], [1, 4], k=count)
    texts = []
    for label in labels:
        words = choose.choices(FILLER, k=8)
        sign = choose.choice([*SIGNS, "oil", "oil"] if label == "energy" else DECOYS)
        words.insert(choose.randrange(8), sign)
        texts.append(" ".join(words))
    return texts, labels


@pytest.fixture(scope="module")
def learned():
    return {to: ts.query(*made_up(1500, 0), "energy", min_recall=0.95, to=to) for to in DIALECTS}


@pytest.mark.parametrize("to", ["fts5", "regex", pytest.param("lucene", marks=needs_lucene)])
def test_the_engine_finds_what_was_promised(learned, to):
    query = learned[to]
    texts, labels = made_up(1500, 1)
    texts += generated([*FILLER[30:], *SIGNS, *DECOYS, *"  .'_\n\u0301"], 1500, seed=0, longest=6)
    [found] = engines.ENGINES[to]([query.query], texts)
    np.testing.assert_array_equal(query.matches(texts), found)
    wanted = np.array(labels) == "energy"
    assert found[:1500][wanted].mean() >= 0.95
    assert wanted[found[:1500]].mean() == pytest.approx(query.precision, abs=0.05)
    assert query.precision > 0.9  # the best OR of single words has about 0.4


def test_it_takes_a_prefix_a_phrase_a_pair_and_an_exclusion_where_they_pay(learned):
    clauses = {clause["clause"] for clause in learned["fts5"].clauses}
    assert clauses >= {"refine*", '"price cap"', "oil NOT palm"}
    assert clauses & {"petrol AND shortage", "shortage AND petrol"}


def test_what_each_clause_adds_is_what_the_engine_shows(learned):
    texts, labels = made_up(1500, 0)
    wanted = np.array(labels) == "energy"
    clauses = learned["fts5"].clauses
    found = np.zeros(len(texts), bool)
    for clause, own in zip(
        clauses, engines.fts5([c["clause"] for c in clauses], texts), strict=True
    ):
        new = own & ~found
        found |= own
        counts = (own & wanted).sum(), (new & wanted).sum(), (new & ~wanted).sum()
        assert (clause["finds"], clause["adds"], clause["adds_others"]) == counts
        assert clause["recall"] == pytest.approx(found[wanted].mean())


@needs_lucene
def test_words_are_split_as_lucene_splits_them():
    pieces = [*"aaZ19__.,:;'’-/@ \u0301\u00ad\ufeff\u200bİΣ²猫のカーเกቤ።፡فَ٣،한"]
    texts = generated(pieces, 2000, seed=0, longest=9)
    _, theirs = engines.lucene_with_words([], texts)
    for text, words in zip(texts, theirs, strict=True):
        assert sum(lucene_words(text.split()), []) == words, ascii(text)  # noqa: RUF017


def test_pubmed_gets_only_what_its_guide_allows(learned):
    term = r'(?:[a-z0-9]+\[tiab\]|[a-z0-9]{4,}\*\[tiab\]|"[a-z0-9]+ [a-z0-9]+"\[tiab:~0\])'
    clause = rf"(?:{term}|\({term}(?: AND {term})?(?: NOT {term})*\))"
    assert re.fullmatch(rf"{clause}(?: OR {clause})*", learned["pubmed"].query)
    pubmed = DIALECTS["pubmed"]
    assert [t for t in ("the", "oil*", "ቤት", "*ing", "colo*") if pubmed.can_search(t)] == ["colo*"]
    assert pubmed.write([Clause(("a b",))]) == '"a b"[tiab:~0]'
    assert learned["pubmed"].matches(["cap, price"]).tolist() == [True]  # in either order
    assert learned["fts5"].matches(["cap, price"]).tolist() == [False]


def test_no_phrase_spans_two_columns(learned):
    rows = pd.DataFrame({"title": ["the price", "a price cap"], "body": ["cap it", ""]})
    assert learned["fts5"].matches(rows).tolist() == [False, True]


def test_limits_bans_row_order_and_several_labels():
    texts, labels = made_up(400, 2)
    options = {"min_recall": 0.2, "max_clauses": 2, "ban": ["refine*"]}
    query = ts.query(texts, labels, "Energy", **options)
    assert len(query.clauses) <= 2
    assert "refin" not in query.query
    several = [[label, "all"] for label in labels]
    assert ts.query(texts[::-1], labels[::-1], "energy", **options).query == query.query
    assert ts.query(texts, several, "energy", **options).recall >= 0.2


def test_random_labels_show_no_skill_on_held_out_rows():
    texts, labels = made_up(500, 3)
    random.Random(0).shuffle(labels)
    with pytest.warns(ts.TermsieveWarning, match="of all texts"):
        query = ts.query(texts, labels, "energy")
    assert query.precision == pytest.approx(labels.count("energy") / 500, abs=0.03)


def test_a_recall_out_of_reach_is_refused_with_the_best_one():
    texts, labels = made_up(150, 4)
    with pytest.raises(ts.InputError, match="best within reach") as refusal:
        ts.query(texts, labels, "energy", min_recall=0.99, to="fts5")
    best = float(re.search(r"is (0\.\d+);", str(refusal.value))[1])
    assert ts.query(texts, labels, "energy", min_recall=best, to="fts5").recall > best
    with pytest.raises(ts.InputError, match="best within reach"):
        ts.query(texts, labels, "energy", min_recall=best + 0.001, to="fts5")


@pytest.mark.parametrize(
    ("label", "options", "cause"),
    [
        ("enrgy", {}, "did you mean energy"),
        ("rare", {}, "1 distinct text of the class"),
        ("energy", {"to": "sql"}, "no query language"),
        ("energy", {"min_recall": 90}, "a share above 0"),
        ("energy", {"max_clauses": 100, "to": "pubmed"}, "from 1 to 64"),
    ],
)
def test_bad_arguments_are_named(label, options, cause):
    texts, labels = made_up(100, 5)
    with pytest.raises(ts.InputError, match=cause):
        ts.query(texts, ["rare", *labels[1:]], label, **options)


def test_texts_that_the_engine_cannot_search_are_refused():
    texts = generated(["ቤት ", "ሰው ", "ውሃ ", "ልጅ ", "ቀን "], 100, seed=0, longest=30)
    with pytest.raises(ts.InputError, match="no words that it can search for"):
        ts.query(texts, ["a", "b"] * 50, "a", to="pubmed")


def test_the_command_prints_only_the_query_and_scores_test_rows(cli, tmp_path):
    texts, labels = made_up(600, 6)
    split = ["train"] * 400 + ["test"] * 200
    pd.DataFrame({"text": texts, "label": labels, "split": split}).to_csv(tmp_path / "t.csv")
    command = [
        "query",
        tmp_path / "t.csv",
        "--class",
        "energy",
        "--min-recall",
        0.8,
        "--to",
        "fts5",
    ]
    printed = cli(*command)
    own = ts.query(texts[:400], labels[:400], "energy", min_recall=0.8, to="fts5")
    assert printed == f"{own}\n"
    assert "On held-out rows: precision" in printed.notes

    result = json.loads(cli(*command, "--format", "json"))
    assert (result["query"], result["precision"], result["recall"]) == (
        own.query,
        own.precision,
        own.recall,
    )
    [found] = engines.fts5([own.query], texts[400:])
    assert result["test"]["recall"] == pytest.approx(
        found[np.array(labels[400:]) == "energy"].mean()
    )
    assert cli(*command, "--format", "csv").startswith("clause,finds,adds,")


def dated(drifts):
    """With drift, half of the class is told only by a word that changes every 100 rows."""
    texts, labels = made_up(1000, 7)
    for row in range(0, 1000, 2) if drifts else ():
        texts[row] = f"{'abcdefghij'[row // 100] * 5 if labels[row] == 'energy' else ''} n{row}"
    days = pd.date_range("2021-01-01", periods=1000)
    return pd.DataFrame({"date": days, "text": texts}), labels


def test_with_dates_the_recall_must_hold_on_later_rows(cli, tmp_path):
    frame, labels = dated(drifts=True)
    frame.assign(label=labels).to_csv(tmp_path / "t.csv", index=False)
    command = "query", tmp_path / "t.csv", "--class", "energy", "--format", "json", "--min-recall"
    later = ts.query(frame, labels, "energy", min_recall=0.3)
    assert (later.in_time, later.to_dict()["rows"]) == (True, 400)
    assert "On later rows" in later.summary()
    assert json.loads(cli(*command, 0.3))["recall"] == later.recall
    assert later.matches(frame).tolist() == later.matches(frame["text"]).tolist()
    folds = ts.query(frame, labels, "energy", min_recall=0.8, time=False)
    assert folds.to_dict() == ts.query(frame["text"], labels, "energy", min_recall=0.8).to_dict()
    assert json.loads(cli(*command, 0.8, "--no-time"))["query"] == folds.query
    assert "on later rows" in cli(*command, 0.8, "--time", "date", status=2).notes


def test_dates_that_cannot_serve_give_folds_and_a_warning():
    frame, labels = dated(drifts=False)
    with pytest.warns(ts.TermsieveWarning, match="dates are not used: the rows have only 1"):
        found = ts.query(frame["text"], labels, "energy", time=["2024-01-31"] * 1000)
    assert not found.in_time


def test_repeats_are_held_out_once():
    texts, labels = made_up(300, 8)
    assert ts.query(texts * 2, labels * 2, "energy", min_recall=0.6).to_dict()["rows"] == 600


def test_test_rows_are_scored_when_the_training_rows_are_sampled(cli, tmp_path, monkeypatch):
    texts, labels = made_up(8000, 9)
    split = ["train"] * 7000 + ["test"] * 1000
    pd.DataFrame({"text": texts, "label": labels, "split": split}).to_csv(tmp_path / "t.csv")
    small = MemoryBudget(2_000_000, 2_000_000)
    monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: small))
    options = "--class", "energy", "--min-recall", 0.6, "--format", "json"
    printed = cli("query", tmp_path / "t.csv", *options)
    assert "a sample" in printed.notes
    assert json.loads(printed)["test"]["rows"] == 1000


def test_the_clauses_make_a_frame(learned):
    assert learned["fts5"].to_frame().to_dict("records") == learned["fts5"].clauses
