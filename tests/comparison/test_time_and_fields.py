"""Comparing on tables with dates and fields."""

import json

import numpy as np
import pandas as pd
import pytest

import termsieve as ts

QUICK = {"methods": ["ig"], "k": [20], "classifiers": ["nb"]}
COMMAND = "--text", "text", "--label", "label", "--methods", "ig", "-k", 20, "--classifiers", "nb"


@pytest.fixture(scope="module")
def table(example):
    rng = np.random.default_rng(0)
    texts, labels = example
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(len(texts)), "D")
    desks = [label if rng.random() < 0.7 else "front" for label in labels]
    return pd.DataFrame({"text": texts, "desk": desks, "date": dates, "label": labels})


def accuracies(found):
    return [row["accuracy"] for row in found["folds"] if row["k"]]


def test_cells_learn_from_earlier_rows_and_their_fields(table, cli, tmp_path):
    frame = table.drop(columns="label")
    found = ts.compare(frame, table.label, fields=["desk"], **QUICK)
    expected = []
    for earlier, later in found.splits:
        assert table.date[earlier].max() < table.date[later].min()
        model = ts.TermClassifier(20, method="ig", classifier="nb", fields=["desk"])
        model.fit(frame.iloc[earlier], table.label[earlier])
        expected.append(model.score(frame.iloc[later], table.label[later]))
    assert accuracies({"folds": found.folds}) == pytest.approx(expected)
    assert "desk=bug" in found.first_terms[0]["terms"]
    assert "(4 later periods)" in str(found)

    table.to_csv(path := tmp_path / "t.csv", index=False)
    how = "--field", "desk", "--format", "json", "--per-fold", "--report", tmp_path / "r.html"
    assert accuracies(json.loads(cli("compare", path, *COMMAND, *how))) == pytest.approx(expected)
    assert "desk=bug" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_chosen_split_replaces_dates_that_were_only_found(table, cli, tmp_path):
    table.to_csv(path := tmp_path / "t.csv", index=False)
    assert "(2 folds)" in cli("compare", path, *COMMAND, "--folds", 2)
    assert "(5 folds)" in cli("compare", path, *COMMAND, "--no-time")
    both = cli("compare", path, *COMMAND, "--folds", 2, "--time", "date", status=2)
    assert "Dates decide the split" in both.notes
    assert "(2 folds)" in str(ts.compare(table[["text", "date"]], table.label, cv=2, **QUICK))


def test_dates_that_cannot_serve_give_folds(table):
    with pytest.warns(ts.TermsieveWarning, match="are not used: only 100 rows have a date"):
        found = ts.compare(table.text[:100], table.label[:100], time=table.date[:100], **QUICK)
    assert "(5 folds)" in str(found)


def test_separate_test_data_keeps_its_fields(table, cli, tmp_path):
    training, test = table[:300], table[300:]
    columns = ["text", "desk", "date"]
    model = ts.TermClassifier(20, method="ig", classifier="nb", fields=["desk"])
    expected = model.fit(training[columns], training.label).score(test[columns], test.label)
    held = test[columns], test.label
    found = ts.compare(training[columns], training.label, test=held, fields="desk", **QUICK)
    assert found.best["accuracy"] == pytest.approx(expected)
    training.to_csv(tmp_path / "a.csv", index=False)
    test.to_csv(tmp_path / "b.csv", index=False)
    how = "--test", tmp_path / "b.csv", "--field", "desk", "--format", "json", "--per-fold"
    shown = json.loads(cli("compare", tmp_path / "a.csv", *COMMAND, *how))
    assert accuracies(shown) == pytest.approx([expected])


def test_work_is_not_resumed_after_a_field_changed(table, tmp_path):
    scores = []
    for desks in table.desk, table.desk.where(abs(table.index - 219) > 180, "front"):
        frame = table[["text"]].assign(desk=desks)
        found = ts.compare(frame, table.label, fields="desk", cv=2, resume=tmp_path / "w", **QUICK)
        scores.append(found.best["accuracy"])
    assert scores[0] > scores[1]
