"""Dates and further columns."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from made_up import texts_of

import termsieve as ts
from termsieve.support.memory import MemoryBudget
from termsieve.text.table import table_of

ROWS = 1200


def table(seed=0, drifts=False):
    """The text tells the class less well than the team and the amount do together."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=ROWS)
    told = np.where(random.random(ROWS) < 0.9, labels, 1 - labels)
    texts = texts_of(labels, strays=0.5, seed=seed)
    if drifts:  # each month has words of its own, which say nothing of the next
        texts = [
            f"{t} {'abcdefghijkl'[n // 100]}{'xy'[c] * 4}"
            for n, (t, c) in enumerate(zip(texts, labels, strict=True))
        ]
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROWS) // 4, "D"),
            "text": texts,
            "team": np.array(["Finance", "Care"])[told],
            "amount": np.round(random.lognormal(3 + labels, 1), 2),
            "label": np.array(["rent", "food"])[labels],
        }
    )


def trained(cli, path, *options):
    output = path.with_suffix(".json")
    options = "--text", "text", "--label", "label", "-o", output, "--format", "json", *options
    return json.loads(cli("train", path, *options))


def saved(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path


@pytest.mark.parametrize("streamed", [False, True])
def test_dates_give_the_score_of_later_rows(cli, tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: cls(1, 40_000_000)))
    data = saved(table(drifts=True), tmp_path / "d.csv")
    summary = trained(cli, data)
    assert ("sample" in summary) == streamed
    in_time, in_folds = summary["estimate"], trained(cli, data, "--no-time")["estimate"]
    assert in_folds["accuracy"] > 0.98 > 0.9 > in_time["accuracy"]
    assert (in_folds["periods"], in_time["repeats"]) == (None, None)
    assert sum(period["rows"] for period in in_time["periods"]) == in_time["rows"]
    assert in_time["periods"][-1]["end"] == "2024-10-26"


def test_the_final_model_learns_from_the_newest_rows_too():
    frame = table(drifts=True)
    model = ts.TermClassifier(60).fit(frame[["date", "text"]], frame.label)
    assert model.estimate_.periods
    assert {"lxxxx", "lyyyy"} <= set(model.terms_)
    assert model.predict(frame[["date", "text"]][-3:]).tolist() == frame.label[-3:].tolist()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: f.assign(date=f.date.to_numpy()[f.label.argsort().argsort()]), "own span"),
        (lambda f: f.assign(date=f.date + pd.to_timedelta(f.label.eq("rent") * 90, "D")), "differ"),
        (lambda f: f.assign(date=f.date.where(f.index % 3 == 0)), "most rows have no date"),
        (lambda f: f.assign(date=f.date.min() + pd.to_timedelta(f.index % 2, "D")), "2 distinct"),
    ],
)
def test_dates_that_cannot_serve_give_the_model_of_folds(cli, tmp_path, change, reason):
    data = saved(change(table()), tmp_path / "d.csv")
    summary = trained(cli, data, "--time", "date")
    assert reason in summary["why_not_in_time"]
    plain = trained(cli, data, "--no-time")
    assert (summary["estimate"], summary["terms"]) == (plain["estimate"], plain["terms"])


@pytest.mark.parametrize("streamed", [False, True])
def test_fields_become_terms_and_test_scores_each_period(cli, tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: cls(1, 40_000_000)))
    data, later = saved(table(), tmp_path / "d.csv"), saved(table(1), tmp_path / "later.csv")
    report = tmp_path / "report.html"
    trained(cli, data, "--field", "team", "--field", "amount", "--report", report)
    terms = ts.load(tmp_path / "d.json").terms_
    assert {"team=Finance", "team=Care"} & set(terms)
    assert any(term.startswith("amount ") for term in terms)
    scores = json.loads(cli("test", tmp_path / "d.json", later, "--format", "json"))
    assert scores["accuracy"] > 0.88
    frame = table(1)
    is_right = ts.load(tmp_path / "d.json").predict(frame) == frame.label
    by_month = is_right.groupby(frame.date.dt.month).mean()
    assert [each["accuracy"] for each in scores["periods"]] == pytest.approx(by_month.tolist())


def test_a_table_gives_one_model_however_it_is_saved(cli, tmp_path):
    frame, fields = table(), ["--field", "team", "--field", "amount"]
    frame.to_excel(tmp_path / "c.xlsx", index=False)
    files = [
        saved(frame, tmp_path / "a.csv"),
        saved(frame[::-1], tmp_path / "b.csv", sep=";", decimal=",", date_format="%d.%m.%Y"),
        tmp_path / "c.xlsx",
    ]
    for path in files:
        trained(cli, path, *fields)
    first, *others = (path.with_suffix(".json").read_bytes() for path in files)
    assert others == [first, first]
    model = ts.TermClassifier(fields=["team", "amount"]).fit(
        frame.drop(columns="label"), frame.label
    )
    assert model.terms_ == ts.load(tmp_path / "a.json").terms_
    assert ts.evaluate(model, frame, frame.label)["periods"]
    with pytest.raises(ts.InputError, match="'team'"):
        model.predict(frame[["text", "amount"]])


def test_dask_takes_dates_and_fields():
    import dask.dataframe as dd
    from distributed import Client

    frame = table()
    X, model = frame.drop(columns="label"), ts.TermClassifier(30, fields=["team", "amount"])
    expected = model.fit(X, frame.label).model_.to_bytes()
    with Client(processes=False, n_workers=1, dashboard_address=None):
        spread = dd.from_pandas(frame, npartitions=3)
        assert model.fit(spread[list(X)], spread.label).model_.to_bytes() == expected
        assert model.predict(spread[list(X)]).compute().tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("command", ["train", "inspect"])
def test_unused_columns_that_help_or_give_the_label_away_are_named(cli, tmp_path, command):
    frame = table().assign(noise=np.arange(ROWS) * 7 % 5, desk=lambda f: f.label.str[0] + "1")
    data = saved(frame, tmp_path / "d.csv")
    summary = json.loads(
        cli(command, data, "--text", "text", "--label", "label", "--format", "json")
    )
    found = {
        each["kind"]: each.get("columns") for each in summary.get("columns") or summary["warnings"]
    }
    assert found["giveaway_column"] == ["desk"]
    assert found["useful_columns"][0] == "team"
    assert "noise" not in found["useful_columns"]


@pytest.mark.filterwarnings("ignore:k is")
def test_a_rare_value_of_a_field_is_in_no_model():
    frame = table()
    frame["team"] = np.where(frame.index < 4, "Ritagibe", frame.team)
    model = ts.TermClassifier(5000, fields=["team"]).fit(frame[["text", "team"]], frame.label)
    assert b"itagibe" not in model.model_.to_bytes()


def test_a_column_that_is_the_labels_is_refused():
    frame = table()[["text", "label"]]
    with pytest.raises(ts.InputError, match="equals the labels"):
        ts.TermClassifier().fit(frame, frame.label)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_dates_held_as_strings_give_the_model_of_typed_dates(convert):
    frame = table()
    typed = ts.TermClassifier(20).fit(frame[["date", "text"]], frame["label"])
    written = convert(frame[["text"]].assign(date=frame["date"].dt.strftime("%d/%m/%Y")))
    model = ts.TermClassifier(20).fit(written, frame["label"])
    assert len(model.estimate_.periods) == 4
    assert model.model_.to_bytes() == typed.model_.to_bytes()


def test_dask_finds_dates_held_as_strings():
    dd = pytest.importorskip("dask.dataframe")
    found = table_of(dd.from_pandas(table()[["date", "text"]].astype(str), 3), None, (), None)
    assert (found.text_names, found.time_name) == (["text"], "date")


def test_dates_in_doubt_are_neither_text_nor_used():
    frame = table()[["text"]]
    days = table()["date"].astype(str)
    for columns, note in [
        ({"day": ["01/02/2024", "03/04/2024"] * (ROWS // 2)}, "not used.*ambiguous"),
        ({"opened": days, "closed": days}, "none is used"),
    ]:
        with pytest.warns(ts.TermsieveWarning, match=note):
            found = table_of(frame.assign(**columns), None, (), None)
        assert (found.text_names, found.times) == (["text"], None)
    assert table_of(frame.assign(born=days, sent=days), None, (), None).time_name == "sent"


def test_audit_and_select_read_a_frame_as_fit_does(cli, tmp_path):
    frame = table()
    labels = frame["label"]
    assert ts.select(frame[["date", "text"]], labels).rows == ts.select(frame["text"], labels).rows
    options = "--text", "text", "--label", "label", "--field", "team", "--format", "json"
    listed = json.loads(cli("audit", saved(frame, tmp_path / "t.csv"), "-n", 5, "-k", 20, *options))
    for time in None, "date":
        found = ts.audit(frame[["date", "text", "team"]], labels, 5, k=20, fields="team", time=time)
        assert [each._asdict() for each in found] == listed
    assert found != ts.audit(frame[["date", "text"]], labels, 5, k=20)
