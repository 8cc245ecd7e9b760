"""predict --explain, --min-confidence, and export."""

import csv
import json
import runpy
import sys

import pytest
from handmade import handmade

import termsieve as ts

TERMS = [("tea", "word"), ("cake", "word"), ("win", "word"), ("tea cake", "phrase")]
TEXTS = ["  ß Tea cake", "win\nwin", "nothing", "cake"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handmade(TERMS).save("m.json")
    handmade(TERMS, labels="any").save("several.json")
    rows = [{"id": n, "text": text, "label": "ab"[n % 2]} for n, text in enumerate(TEXTS)]
    (tmp_path / "d.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_json_holds_whole_explanations_in_step_with_their_rows(cli, monkeypatch):
    monkeypatch.setattr("termsieve.workflows.predict._EXPLAINED_BYTES", 100)
    rows = json.loads(
        cli("predict", "m.json", "d.jsonl", "--explain", "--keep", "id", "--format", "json")
    )
    assert [int(row["id"]) for row in rows] == [0, 1, 2, 3]
    model = ts.load("m.json")
    assert [row["explanation"] for row in rows] == [model.explain(text).to_dict() for text in TEXTS]
    assert [[4, 12]] in [term["positions"] for term in rows[0]["explanation"]["terms"]]


@pytest.mark.parametrize("least", [0, 0.7])
def test_labels_confidences_and_explanations_go_together(cli, least):
    call = "predict", "several.json", "d.jsonl", "--explain", "--min-confidence", least
    rows = json.loads(cli(*call, "--format", "json"))
    assert [row["prediction"] for row in rows] == ts.load("several.json").predict(TEXTS, least)
    for row in rows:
        assert row["confidence"] == [round(each["probability"], 6) for each in row["explanation"]]
        assert row["prediction"] in (None, [each["label"] for each in row["explanation"]])
    assert len(cli(*call).splitlines()) == 1 + len(TEXTS)
    assert cli(*call, "--format", "table").count("\n\n") >= len(TEXTS)


def test_only_a_terminal_gets_colour(cli, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    call = "predict", "m.json", "d.jsonl"
    assert cli(*call, "--explain").startswith("prediction,confidence,explanation\n")
    assert "win] [" in cli(*call, "--explain", "--format", "table")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli(*call).startswith("prediction,confidence\n")
    assert "win\x1b[0m" in cli(*call, "--explain")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli(*call, "--explain")


def test_abstaining_keeps_every_row_and_agrees_with_test(cli):
    least = float(sorted(ts.load("m.json").predict_proba(TEXTS).max(axis=1))[2])
    shown = cli("predict", "m.json", "d.jsonl", "--min-confidence", least)
    header, *rows = csv.reader(shown.splitlines())
    assert header == ["prediction", "confidence"]
    assert sorted(label == "" for label, _ in rows) == [False, False, True, True]
    assert all(confidence for _, confidence in rows)
    assert "2 of 4 texts got no prediction" in shown.notes
    call = "test", "m.json", "d.jsonl", "--min-confidence", least
    scores = json.loads(cli(*call, "--format", "json"))
    points = {point["min_confidence"]: point for point in scores["coverage"]}
    right = [label == "ab"[n % 2] for n, (label, _) in enumerate(rows) if label]
    assert (points[least]["coverage"], points[least]["accuracy"]) == (0.5, sum(right) / 2)
    assert points[0]["accuracy"] == scores["accuracy"]
    assert f"{least:g}" in cli(*call)
    refused = cli("predict", "m.json", "d.jsonl", "--min-confidence", 80, status=2)
    assert (refused, "from 0 to 1" in refused.notes) == ("", True)


def test_export_writes_a_file_that_predicts(cli, tmp_path):
    cli("export", "m.json", "-o", "m.py")
    assert list(map(runpy.run_path("m.py")["predict"], TEXTS)) == list(
        ts.load("m.json").predict(TEXTS)
    )
    assert cli("export", "m.json", "--to", "python") == (tmp_path / "m.py").read_text("utf-8")
    assert "duckdb or postgres" in cli("export", "m.json", "-o", "m.txt", status=2).notes
    assert "javascript?" in cli("export", "m.json", "--to", "javascrip", status=2).notes
    assert (
        "also an input" in cli("export", "m.json", "--to", "python", "-o", "m.json", status=2).notes
    )
