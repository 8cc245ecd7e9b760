"""`predict -o FILE.parquet`."""

import csv
import datetime
import decimal
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from handmade import handmade

TERMS = [("tea", "word"), ("cake", "word")]
TABLE = pa.table(
    {
        "text": ["tea", "cake and tea", None, "cake"] * 50,
        "id": pa.array(range(2**60, 2**60 + 200)),
        "day": [datetime.date(2024, 1, 31), None] * 100,
        "price": pa.array([decimal.Decimal("1.50")] * 200, pa.decimal128(6, 2)),
        "tags": [[1, 2], []] * 100,
        "prediction": ["007"] * 200,
    }
)
KEEP = [word for name in TABLE.column_names[1:] for word in ("--keep", name)]


@pytest.fixture
def model(tmp_path):
    def saved(**options):
        made = handmade(TERMS, **options)
        made.save(tmp_path / "m.json")
        return made

    return saved


def test_kept_columns_keep_their_types_over_many_batches(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr("termsieve.reading.limits.BATCH_ROWS", 30)
    monkeypatch.setattr("termsieve.workflows.parquet._ROW_GROUP_BYTES", 1)
    made, source, out = model(classes=(1, 2, 3)), tmp_path / "in.parquet", tmp_path / "o.parquet"
    pq.write_table(TABLE, source)
    cli("predict", tmp_path / "m.json", source, "--text", "text", *KEEP, "-o", out)
    found, given = pq.read_table(out), pq.read_table(source)
    assert pq.ParquetFile(out).num_row_groups == 7
    assert found.column_names[4:] == ["input_prediction", "prediction", "confidence"]
    assert found.columns[:5] == given.columns[1:]
    assert found["prediction"].to_pylist() == made.predict(TABLE["text"]).tolist()
    assert found["confidence"].to_numpy() == pytest.approx(
        made.predict_proba(TABLE["text"]).max(axis=1), abs=1e-6
    )


def test_every_column_is_as_in_csv(cli, model, tmp_path):
    model()
    (tmp_path / "in.csv").write_text("id,text\n007,tea\n008,cake tea\n009,nothing\n")
    call = "predict", tmp_path / "m.json", tmp_path / "in.csv", "--keep", "id", "--top", 2
    call += "--explain", "--probabilities", "--wide", "--min-confidence", 0.6
    cli(*call, "-o", tmp_path / "o.parquet")
    rows = pq.read_table(tmp_path / "o.parquet").to_pylist()
    assert None in [row["prediction"] for row in rows]
    as_text = [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]
    assert as_text == list(csv.DictReader(io.StringIO(cli(*call))))


def test_several_labels_are_lists_even_where_there_are_no_rows(cli, model, tmp_path):
    made, out = model(labels="any"), tmp_path / "o.parquet"
    for texts in (["tea", "cake"], []):
        (tmp_path / "in.csv").write_text("\n".join(["text,n", *(f"{t},1" for t in texts), ""]))
        cli("predict", tmp_path / "m.json", tmp_path / "in.csv", "--explain", "-o", out)
        found = pq.read_table(out)
        assert found["prediction"].to_pylist() == made.predict(texts)
        assert found.schema.field("confidence").type.value_type == pa.float64()


def test_files_whose_types_differ_are_refused_and_nothing_is_lost(cli, model, tmp_path):
    model()
    for name, ids in ("a", [1]), ("b", [1.5]), ("out", [0]):
        pq.write_table(pa.table({"text": ["tea"], "id": ids}), tmp_path / f"{name}.parquet")
    a, b, out = (tmp_path / f"{name}.parquet" for name in ("a", "b", "out"))
    refused = cli("predict", tmp_path / "m.json", a, b, "--keep", "id", "-o", out, status=2)
    assert "'id' is of type int64 in one file and double in another" in refused.notes
    assert pq.read_table(out)["id"].to_pylist() == [0]
    assert "also an input" in cli("predict", tmp_path / "m.json", a, "-o", a, status=2).notes
