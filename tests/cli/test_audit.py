import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

import termsieve as ts


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture(scope="module")
def noisy(example):
    """The example with 20 wrong labels, an unlabelled row, and columns that must survive."""
    frame = pd.DataFrame({"id": [f"{n:05}" for n in range(len(example[0]))], "text": example[0]})
    frame["label"], frame["true"] = example[1], example[1]
    rows = np.random.default_rng(0).choice(np.arange(1, len(frame)), 20, replace=False)
    frame.loc[rows, "label"] = np.where(frame.loc[rows, "true"] == "bug", "praise", "bug")
    frame.loc[0, "label"] = ""
    return frame


@pytest.fixture
def data(noisy, tmp_path):
    noisy.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_wrong_labels_come_first_and_rows_count_from_one(cli, data, noisy):
    listed = table(cli("audit", data, "-n", 10, "-k", 300))
    assert list(listed[0]) == ["row", "label", "suggestion", "confidence", "rows", "text"]
    rows = noisy.iloc[[int(each["row"]) - 1 for each in listed]]
    assert [[each["text"], each["label"]] for each in listed] == rows[
        ["text", "label"]
    ].to_numpy().tolist()
    assert (rows["label"] != rows["true"]).sum() >= 6  # of 10, where chance gives 0.5
    assert (rows["true"] == [each["suggestion"] for each in listed]).sum() >= 5
    confidences = [float(each["confidence"]) for each in listed]
    assert confidences == sorted(confidences, reverse=True)
    with pytest.warns(ts.TermsieveWarning, match="Skipped 1 row"):
        found = ts.audit(noisy["text"], noisy["label"], 10, k=300)
    assert [{k: str(v) for k, v in each._asdict().items()} for each in found] == listed


def test_by_default_only_doubted_rows_are_listed():
    texts = [f"{word} {a}{b}" for word in ("alpha", "beta") for a in "abcde" for b in "abcde"]
    labels = [0] * 25 + [1] * 25
    assert ts.audit(texts, labels, k=2) == []
    labels[7] = 1
    assert [each[:3] for each in ts.audit(texts, labels, k=2)] == [(8, 1, 0)]
    assert len(ts.audit(texts, labels, 999, k=2)) == 50


def test_a_missing_or_an_extra_label_is_found():
    labels = [{a, b} for a in "abc" for b in "abc"] * 8
    texts = [" ".join(x * 3 for x in sorted(row)) + f" {n}" for n, row in enumerate(labels)]
    labels[0], labels[1] = {"a", "c"}, {"a"}
    found = ts.audit(texts, labels, k=3, method="chi2")
    assert sorted(each[:3] for each in found) == [(1, ["a", "c"], ["a"]), (2, ["a"], ["a", "b"])]


@pytest.mark.parametrize(
    ("arguments", "message"), [({"n": 0}, "whole number"), ({}, "cannot be audited")]
)
def test_what_cannot_be_audited_is_refused(arguments, message):
    with pytest.raises(ts.InputError, match=message):
        ts.audit(["a", "b"], [0, 1], **arguments)


@pytest.mark.parametrize("saved_as", [{}, {"sep": ";", "encoding": "utf-8-sig"}])
def test_corrections_come_back_from_a_spreadsheet(cli, data, noisy, tmp_path, saved_as):
    fixes, fixed = tmp_path / "fixes.csv", tmp_path / "fixed.csv"
    cli("audit", data, "-n", 30, "-k", 100, "-o", fixes)
    sheet = pd.read_csv(fixes).sort_values("text")
    sheet["label"] = noisy["true"][sheet["row"] - 1].str.upper().tolist()
    sheet.loc[0, "label"] = ""
    sheet.assign(note="seen").to_csv(fixes, index=False, **saved_as)
    notes = cli("audit", data, "--apply", fixes, "-o", fixed).notes
    expected = noisy.copy()
    expected.loc[sheet["row"] - 1, "label"] = sheet["label"].str.lower().tolist()
    assert table(fixed.read_text(encoding="utf-8")) == expected.to_dict("records")
    assert f"label of {(expected['label'] != noisy['label']).sum()} rows" in notes


@pytest.mark.parametrize(
    ("fixes", "message"),
    [
        ("row,label,text\n2,bug,Something else entirely\n", "text of row 2"),
        ("row,label\n2,bug\n9999,bug\n", "has 438 rows"),
        ("row,label\n2,bug\n2,praise\n", "two different labels"),
        ("row,label\n0,bug\n", "not a row number"),
        ("row,topic\n2,bug\n", "needs the columns"),
    ],
)
def test_corrections_that_do_not_fit_write_nothing(cli, data, tmp_path, fixes, message):
    (tmp_path / "fixes.csv").write_text(fixes)
    output = cli("audit", data, "--apply", tmp_path / "fixes.csv", status=2)
    assert (output, message in output.notes) == ("", True)


def test_the_data_is_never_overwritten(cli, data, tmp_path):
    (tmp_path / "fixes.csv").write_text("row,label\n2,bgu\n")
    apply = "audit", data, "--apply", tmp_path / "fixes.csv"
    assert "also an input" in cli(*apply, "-o", data, status=2).notes
    assert "'bgu' is new" in cli(*apply).notes


def test_labels_come_back_as_they_were_before_the_csv_guarded_them(cli, tmp_path):
    rows = [("=1+1", ["-a", "b"]), ("two words", ["b"]), ("three more words", ["-a"])]
    lines = [json.dumps({"text": text, "labels": labels}) for text, labels in rows]
    (tmp_path / "d.jsonl").write_text("\n".join(lines))
    (tmp_path / "f.csv").write_text("row,label,text\n1,'-a,'=1+1\n2,'-a|b,two words\n")
    found = cli("audit", tmp_path / "d.jsonl", "--apply", tmp_path / "f.csv")
    assert [tuple(json.loads(line).values()) for line in found.splitlines()] == [
        ("=1+1", ["-a"]),
        ("two words", ["-a", "b"]),
        rows[2],
    ]


@pytest.fixture
def repeated(tmp_path):
    """Rows 51 to 53 are alike. Each later row differs from them in one way."""
    texts = [f"{word} {a}{b}" for word in ("alpha", "beta") for a in "abcde" for b in "abcde"]
    frame = pd.DataFrame(
        {
            "text": [*texts, *["alpha zz"] * 5, "Alpha zz!"],
            "label": ["a"] * 25 + ["b"] * 28 + ["a", "b", "b"],
            "split": ["train"] * 54 + ["test", "train"],
        }
    )
    frame.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def changed_rows(before, after):
    pairs = zip(table(before.read_text()), table(after), strict=True)
    return [row for row, (old, new) in enumerate(pairs, 1) if old != new]


def test_a_correction_reaches_the_rows_that_its_line_stands_for(cli, repeated, tmp_path):
    sheet = pd.read_csv(io.StringIO(cli("audit", repeated, "-n", 99, "-k", 2)))
    assert sheet["rows"].sum() == 55
    assert sheet.loc[sheet["rows"] > 1, ["label", "rows"]].to_numpy().tolist() == [["b", 3]]
    sheet.loc[sheet["rows"] > 1, "label"] = "a"
    sheet.to_csv(tmp_path / "fixes.csv", index=False)
    apply = "audit", repeated, "--apply", tmp_path / "fixes.csv"
    fixed = cli(*apply)
    assert changed_rows(repeated, fixed) == [51, 52, 53]
    assert "label of 3 rows" in fixed.notes
    assert "2 rows repeat" in fixed.notes
    labels = [json.loads(line)["label"] for line in cli(*apply, "--labels-only").splitlines()]
    assert labels == [row["label"] for row in table(fixed)]
    assert "stands for 3 rows" in cli(*apply, "--no-split", status=2).notes


@pytest.mark.parametrize(
    ("lines", "rows"),
    [("52,a,", [51, 52, 53]), ("52,a,1", [52]), ("52,a,3\n53,b,1", [51, 52]), ("52,a,\n53,b,", [])],
)
def test_a_line_can_stand_for_its_own_row_alone(cli, repeated, tmp_path, lines, rows):
    (tmp_path / "fixes.csv").write_text(f"row,label,rows\n{lines}\n")
    fixed = cli("audit", repeated, "--apply", tmp_path / "fixes.csv", status=0 if rows else 2)
    assert changed_rows(repeated, fixed) == rows if rows else "row 51 is in doubt" in fixed.notes
