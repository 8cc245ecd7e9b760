import json
import os
import socket
import sys

import pyarrow.parquet as pq
import pytest

import termsieve as ts
from termsieve.streaming import cluster, counting, filtering

distributed = pytest.importorskip("distributed")

JSON = ("--format", "json")


@pytest.fixture
def on_dask(client):
    return "--scheduler", client.scheduler.address


@pytest.mark.parametrize(
    ("choices", "size"),
    [
        ("--method rdc --ngrams 2 --split test_row", 10**9),
        ("--method cmfs --label tags", 1_000_000),
    ],
)
def test_filters_agree(cli, columns, shards, on_dask, room, monkeypatch, choices, size):
    arguments = "-k", 30, *choices.split(), "--keep-copies", *JSON
    expected = cli("select", shards(columns, 1), *arguments)
    room(size)
    monkeypatch.setattr(filtering, "_SHORTLIST", 60)
    assert cli("select", shards(columns, 3, seed=1), *arguments, *on_dask) == expected


def test_shards_agree_on_spellings_and_classes(cli, columns, shards, on_dask):
    data = shards(columns | {"label": ["A"] * 600 + columns["label"][600:]}, 10)
    arguments = "select", data, "--method", "ig", "--classes", 2, "--keep-copies", *JSON
    found = cli(*arguments, *on_dask)
    assert found == cli(*arguments)
    assert "Merged spellings" in found.notes


@pytest.mark.parametrize("size", [10**9, 1_000_000])
def test_training_and_testing_agree(cli, columns, shards, on_dask, room, tmp_path, size):
    room(size)
    data, results = shards(columns), []
    for where in (), on_dask:
        model = tmp_path / "m.json"
        summary = cli("train", data, "-k", 20, "--split", "test_row", "-o", model, *JSON, *where)
        labels = json.loads(cli("inspect", data, *JSON, *where))["labels"]
        results.append((summary, model.read_bytes(), cli("test", model, data, *where), labels))
    assert results[0] == results[1]


def test_predictions_are_partitioned(cli, columns, shards, on_dask, tmp_path):
    data, model, out = shards(columns), tmp_path / "m.json", tmp_path / "out"
    cli("train", data, "-k", 20, "--no-estimate", "-o", model)
    expected = cli("predict", model, data, "--keep", "text")
    assert cli("predict", model, data, "--keep", "text", *on_dask) == expected
    cli("predict", model, data, "--keep", "text", "-o", out, *on_dask)
    parts = [path.read_text().splitlines()[1:] for path in sorted(out.iterdir())]
    assert [len(part) for part in parts] == [1000] * 3
    assert [line for part in parts for line in part] == expected.splitlines()[1:]
    assert "not an empty folder" in cli("predict", model, data, "-o", out, *on_dask, status=2).notes


@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
@pytest.mark.parametrize("size", [10**9, 1_000_000])
def test_python_takes_a_dataframe_or_a_client(columns, shards, client, room, size):
    import dask.dataframe as dd

    room(size)
    folder, texts, labels = shards(columns), columns["text"], columns["label"]
    frame = dd.read_parquet(folder, columns=["text", "label"])
    expected, model = ts.TermClassifier(20).fit(texts, labels), ts.TermClassifier(20)
    assert model.fit(frame.text, frame.label).model_.to_bytes() == expected.model_.to_bytes()
    assert model.predict(frame.text).compute().tolist() == expected.predict(texts).tolist()
    assert model.fit_files([folder], client).terms_ == expected.terms_
    if size == 10**9:
        counts = ts.TermCounts().partial_fit(frame.text, frame.label)
        assert counts.select() == ts.TermCounts().partial_fit(texts, labels).select()


def test_compare_spreads_its_folds(example, client):
    def scores(**where):
        found = ts.compare(*example, methods=["ig", "sieve"], k=[10], cv=3, **where)
        return [(row["method"], row["macro_f1"]) for row in json.loads(found.to_json())["results"]]

    with distributed.get_task_stream(client) as stream:
        assert scores(scheduler=client) == scores()
    assert len(stream.data) == 6  # a fold for each of the two ways to prepare texts


def test_a_corrupt_shard_is_named_and_no_model_is_written(cli, columns, shards, on_dask, tmp_path):
    data = shards(columns)
    with (data / "01.parquet").open("r+b") as shard:
        shard.seek(5000)
        shard.write(b"\xff" * 2000)
    for where in (), on_dask:
        failed = cli("train", data, "-o", tmp_path / "m.json", *where, status=2)
        assert "01.parquet is damaged" in failed.notes
    assert [path.name for path in tmp_path.iterdir()] == [data.name]


def test_an_unreachable_scheduler_is_named(cli, example_file, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:  # bound, so that it is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        failed = cli("train", example_file, "-o", tmp_path / "m", "--scheduler", address, status=2)
    assert address in failed.notes
    assert (
        "nonsense://" in cli("select", example_file, "--scheduler", "nonsense://", status=2).notes
    )
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_error_gives_the_command(cli, example_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    failed = cli("select", example_file, "--scheduler", "local", status=2)
    assert "pip install '.[dask]'" in failed.notes


def test_local_starts_a_cluster(cli, example_file):
    arguments = "select", example_file, "--method", "ig"
    assert cli(*arguments, "--scheduler", "local", "--jobs", 1) == cli(*arguments)


def test_losing_a_worker_changes_nothing(cli, columns, shards, on_dask, tmp_path, monkeypatch):
    data, mark = shards(columns, 12), tmp_path / "died"
    arguments = "select", data, "--method", "chi2", *JSON
    expected, count_rows = cli(*arguments), counting.count_rows

    def dying(plan, sums, rows):
        """The worker that first meets this row ends, with the tables that it has counted."""
        if rows.texts[0].as_py().endswith("id1500") and not mark.exists():
            mark.touch()
            os._exit(1)
        return count_rows(plan, sums, rows)

    monkeypatch.setattr("termsieve.workflows.select_terms.count_rows", dying)
    assert cli(*arguments, *on_dask) == expected
    assert mark.exists()


def test_workers_write_the_same_parquet_file(cli, client, columns, shards, tmp_path):
    folder, model = shards(columns), tmp_path / "m.json"
    ts.TermClassifier(20, method="chi2").fit(columns["text"], columns["label"]).save(model)
    call = "predict", model, folder, "--keep", "test_row", "--keep", "tags", "-o"
    cli(*call, tmp_path / "here.parquet")
    cli(*call, tmp_path / "there.parquet", "--scheduler", client.scheduler.address)
    here, there = (pq.read_table(tmp_path / f"{name}.parquet") for name in ("here", "there"))
    assert there.equals(here)
    assert there["test_row"].to_pylist() == columns["test_row"]
