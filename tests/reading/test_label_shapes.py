"""The general rules for labels: what is taken apart, what stays whole, and what is refused."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import termsieve as ts
from termsieve.counts.spellings import align_labels
from termsieve.counts.targets import encode_targets, is_indicator
from termsieve.support.errors import InputError, TermsieveWarning


def table(*cells, names=("label",)):
    stream = io.StringIO()
    rows = ([f"text number {n}", *np.atleast_1d(cell)] for n, cell in enumerate(cells))
    csv.writer(stream).writerows([["text", *names], *rows])
    return stream.getvalue()


def lines(*labels, name="label"):
    return "".join(json.dumps({"text": "some words", name: label}) + "\n" for label in labels)


@pytest.mark.parametrize(
    "both",
    [
        *(f"a b{mark}c" for mark in ("|", ";", ",", ", ", "#", "||", "+", " / ", " & ", "\n")),
        "['a b', 'c']",
        "['a b' 'c']",
        '["c", "a b"]',
        "[a b, c]",
        "{'a b', 'c'}",
        '{"a b",c}',
        "('a b', 'c')",
        'c("a b", "c")',
        '{"a b": 1, "c": true, "d": 0}',
        "{'a b': 1.0, 'c': 1.0}",
        '{"labels": ["a b", "c"], "reason": "it is both"}',
    ],
)
def test_two_labels_however_they_are_spelled(read, both):
    assert read(table("a b", "c", both, "")).labels == [["a b"], ["c"], ["a b", "c"], []]


@pytest.mark.parametrize(
    "labels",
    [
        ["World", "Sci/Tech", "Sports"],
        ["billing", "billing/refund", "delivery/late", "billing/late"],
        ["positive", "very positive", "negative", "very negative"],
        ["spam", "not spam"],
        ["C", "C#", "C++", "F#"],
        ["Music", "Arts, Music", "Law"],
        ["1", "1,5", "2", "5", "2,5"],
        ["1.1", "1.2", "2.1", "2.10"],
        ["-2", "-1", "0", "1"],
        ["NA", "EU", "APAC"],
        ["eng", "nan", "deu"],
        ["none", "greeting", "unknown"],
        ["test", "exam"],
    ],
)
def test_classes_that_only_look_odd_stay_whole(read, labels):
    result = read(table(*labels * 2))
    assert (result.labels, result.notes) == (labels * 2, "")


@pytest.mark.parametrize("gap", ["NULL", "\\N", "#N/A", "nan", "<NA>", "NA", "?", "-1", "#VALUE!"])
def test_placeholders(read, gap):
    content = table("good", "bad", gap)
    assert read(content).labels == ["good", "bad", None]
    assert read(content, exact_labels=True).labels == ["good", "bad", gap]
    assert read(content, known_labels=("good", gap)).labels == ["good", "bad", gap]


@pytest.mark.parametrize("mark", "|;,")
def test_empty_cells_are_not_skipped_on_a_guess(read, mark):
    both = f"a{mark}b"
    for content in table(both, "a", ""), lines(both, "a", None):
        with pytest.raises(InputError, match=f"--label-separator '[{mark}]'.*--exact-labels"):
            read(content)
        assert read(content, label_separator=mark).labels == [["a", "b"], ["a"], []]
        assert read(content, exact_labels=True).labels == [both, "a", None]
        assert read(content, known_labels=(both, "a")).labels == [both, "a", None]


def test_a_part_at_two_depths_is_a_label(read):
    found = read(table("a|b|c", "a|c", "a", "")).labels
    assert found == [["a", "b", "c"], ["a", "c"], ["a"], []]


@pytest.mark.parametrize("labels", [["a/b", "a"], ["a > b", "a"], ["a|b", "c"], ["1,5", "1"]])
def test_empty_cells_leave_other_classes_whole(read, labels):
    assert read(table(*labels, "")).labels == [*labels, None]


def test_a_models_combined_class_is_not_taken_apart(read):
    labels = ["a", "b", "a,b"]
    assert read(table(*labels), known_labels=tuple(labels)).labels == labels
    assert read(table(*labels), exact_labels=True).labels == labels


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["train", "test", "train"], "mark a split"),
        (["3.14159265", "2.71828182", "4"], "holds scores"),
        (["-0.5", "0.25", "1"], "holds scores"),
        ([f"id{n}" for n in range(60)], "identifiers"),
    ],
)
def test_what_makes_no_sense_as_classes_is_refused_with_a_cure(read, labels, message):
    with pytest.raises(InputError, match=f"{message}.*--exact-labels"):
        read(table(*labels))
    assert read(table(*labels), exact_labels=True).labels == labels


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[[0, 4, "PERSON"]], [[2, 9, "PLACE"]]], "not a list of classes"),
        ([["a", "b"], ["b", "a"], ["a", "b"]], "to every row"),
        (['{"a": 3, "b": 0}'], "needs 0, 1 or a probability"),
    ],
)
def test_other_structures_are_no_labels(read, labels, message):
    with pytest.raises(InputError, match=f"{message}.*--label"):
        read(lines(*labels), "data.jsonl")


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("1.0", "0.0"), (True, False), ("x", "")])
def test_a_column_for_each_class(read, yes, no):
    rows = [(yes, no), (no, yes)] * 2
    assert read(table(*rows, names=("cat", "dog"))).labels == ["cat", "dog"] * 2
    several = read(table(*rows, (no, no), (yes, yes), names=("cat", "dog")))
    assert several.labels[3:] == [["dog"], [], ["cat", "dog"]]
    assert several.batch.shares is None


def test_flags_beside_another_candidate_are_not_guessed(read):
    content = table(*[(1, 0, "x"), (0, 1, "y")] * 2, names=("cat", "dog", "team"))
    with pytest.raises(InputError, match=r"these together\n  --label cat --label dog$"):
        read(content)
    assert read(content, label=("cat", "dog")).labels == ["cat", "dog"] * 2
    with pytest.raises(InputError, match="'team' holds 'y'"):
        read(content, label=("cat", "team"))


SOFT = [{"a": 0.7, "b": 0.2, "c": 0.1}, {"a": 0.0, "b": 0.4, "c": 0.6}, {"a": 1, "b": 0, "c": 0}]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (table(*([*row.values()] for row in SOFT), names="abc"), "data.csv"),
        (table(*map(json.dumps, SOFT)), "data.csv"),
        (table(*map(repr, SOFT)), "data.csv"),
        (lines(*SOFT), "data.jsonl"),
        (lines(*SOFT, name="probabilities"), "data.jsonl"),
        (lines(*([{"label": k, "score": p} for k, p in row.items()] for row in SOFT)), "data"),
    ],
)
def test_probabilities_are_handed_on(read, small_blocks, content, name):
    result = read(content, name)
    assert result.labels == ["a", "c", "a"]
    assert result.batch.shares.classes == ["a", "b", "c"]
    expected = np.array([[*row.values()] for row in SOFT])
    assert result.batch.shares.values == pytest.approx(expected)
    assert np.vstack([batch.shares.values for batch in result.batches]) == pytest.approx(expected)


def test_shares_follow_the_rows_that_are_kept(read):
    result = read(lines(*SOFT, None), "data.jsonl", classes=("a", "b"))
    assert result.labels == ["a", "a", None]
    assert result.batch.shares.values == pytest.approx(np.array([[7 / 9, 2 / 9], [1, 0], [0, 0]]))


def test_independent_probabilities_are_several_labels(read):
    result = read(lines({"a": 0.9, "b": 0.8}, {"a": 0.1, "b": 0.2}), "data.jsonl")
    assert result.labels == [["a", "b"], []]
    assert result.batch.shares.values.tolist() == [[0.9, 0.8], [0.1, 0.2]]


@settings(max_examples=25)
@given(st.permutations(["a"] * 3 + ["B", "b", "a;b", "c;a", "c", "NULL", ""]))
def test_the_meaning_of_a_label_does_not_depend_on_row_order(read, labels):
    meaning = {"B": ["b"], "a;b": ["a", "b"], "c;a": ["a", "c"], "NULL": None, "": []}
    assert read(table(*labels)).labels == [meaning.get(label, [label]) for label in labels]


def test_a_text_with_an_empty_cell_teaches_that_no_class_applies(cli, tmp_path):
    kinds = {"hit him": "violence", "you fool": "insult", "hit the fool": "violence|insult"}
    rows = [f"{text} {n},{label}\n" for text, label in kinds.items() for n in range(12)]
    rows += [f"have a nice day {n},\n" for n in range(12)]
    (data := tmp_path / "d.csv").write_text("text,labels\n" + "".join(rows))
    (new := tmp_path / "new.txt").write_text("have a nice day\nhit him\n")
    cli("train", data, "-k", 8, "--no-estimate", "-o", tmp_path / "m.json")
    answers = csv.DictReader(cli("predict", tmp_path / "m.json", new).splitlines())
    assert ["violence" in row["prediction"] for row in answers] == [False, True]


@pytest.mark.parametrize("column", [pd.Series, pa.array, list])
def test_a_column_of_lists_of_0_and_1_has_a_position_for_each_class(column):
    rows = [[0, 1, 0], [1, 0, 0], [1, 1, 0]]
    assert is_indicator(column(rows))
    assert encode_targets(column(rows)).membership.toarray().tolist() == rows
    assert not is_indicator(column([[0, 1], [1], [0]]))


def test_python_warns_of_spellings_that_a_file_would_merge():
    with pytest.warns(TermsieveWarning, match="'Spam' and 'spam'"):
        model = ts.TermClassifier(3).fit(["win", "cash", "tea"] * 2, ["spam", "Spam", "ham"] * 2)
    assert len(model.classes_) == 3


def test_align_labels():
    assert align_labels(["CO", "Co", "h2o ", "new"], ["CO", "Co", "H2O"]) == [
        "CO",
        "Co",
        "H2O",
        "new",
    ]
    assert align_labels(["1", "2.0", "true"], [1.0, 2]) == [1.0, 2, "true"]


def test_an_empty_cell_that_a_data_frame_saved_as_null_is_no_class(read):
    assert read(lines("a", "b", "a|b", None), "data.jsonl").labels[2:] == [["a", "b"], []]
    assert read(lines(["a"], ["b"], [], None), "data.jsonl").labels == [["a"], ["b"], [], None]


@pytest.mark.parametrize(
    "cells", [("1 0 0", "0 1 1"), ("1,0,0", "0,1,1"), ("[1. 0. 0.]", "[0. 1. 1.]")]
)
def test_positions_spelled_as_text(read, cells):
    assert read(table(*cells)).labels == [["0"], ["1", "2"]]


def test_tags_in_angle_brackets(read):
    assert read(table("<a>", "<b>", "<b><a>")).labels == [["a"], ["b"], ["a", "b"]]


def test_shares_with_a_decimal_comma(read):
    assert read(table("1,0", "0,0", "0,250000")).batch.shares.values[:, 1].tolist() == [1, 0, 0.25]


def test_the_labels_of_several_people_are_votes(read):
    votes = ([{"label": label, "by": n} for n, label in enumerate(row)] for row in ("aab", "bbbb"))
    result = read(lines(*votes, name="annotators"), "data.jsonl")
    assert result.labels == ["a", "b"]
    assert result.batch.shares.values == pytest.approx(np.array([[2 / 3, 1 / 3], [0, 1]]))


def test_a_total_below_columns_of_flags(read):
    content = table(*[(1, 0), (0, 1)] * 6, names=("cat", "dog")) + "Total,6,6\n"
    assert read(content).labels == ["cat", "dog"] * 6


def test_a_second_label_does_not_push_the_first_into_the_text(read):
    content = table(*"abab" * 3) + "one more text,a,b\n"
    with pytest.raises(InputError, match=r"Line 14 .* give their column a name"):
        read(content)
    assert read(content.replace("label", "label,other")).rows[-1] == ("one more text", "a")
