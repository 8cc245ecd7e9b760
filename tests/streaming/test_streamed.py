import json
import tempfile
import warnings
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import termsieve as ts
from termsieve.streaming import filtering
from termsieve.streaming.batches import Batches
from termsieve.streaming.sampling import ClassCounts, Sampling
from termsieve.support.memory import MemoryBudget, MemoryCost
from termsieve.workflows import inspect

JSON = ("--format", "json")
SMALL = 1_000_000  # a few hundred rows of the test data


def selected(cli, *arguments):
    """The exact columns of the terms, without those that a sample gives; and the notes."""
    shown = cli("select", *arguments, "--keep-copies", "--wide", *JSON)
    sampled = dict.fromkeys(["matches", "written", "examples", "could_be_chance"])
    return [row | sampled for row in json.loads(shown)], shown.notes


@pytest.mark.parametrize(
    "choices",
    [
        "--method chi2",
        "--method ig --ngrams 2 --min-df 3 --max-df 0.5",
        "--method rdc",
        "--method anova --split test_row",
        "--method cmfs",
        "--method round-robin:bns",
        "--method union:ig+mrf",
        "--method dfs --label tags",
        "--method ig --ban amark1 --ban bmark* --force w7 --force cmar* --force absent",
    ],
)
def test_filters_are_exact_when_streamed_and_spilled(
    cli, columns, shards, room, monkeypatch, choices
):
    arguments = ["-k", 30, *choices.split()]
    expected, _ = selected(cli, shards(columns, 1), *arguments)
    room(3_000_000)
    assert selected(cli, shards(columns, 4, seed=1), *arguments)[0] == expected
    room(SMALL)
    monkeypatch.setattr(filtering, "_SHORTLIST", 60)
    spilled, notes = selected(cli, shards(columns, 2, seed=2), *arguments)
    assert spilled == expected
    assert "scored in 64 parts" in notes or "min-df" in choices


def test_streamed_terms_have_examples_and_say_that_copies_count(cli, columns, shards, room):
    room(SMALL)
    shown = cli("select", shards(columns, 2), "--method", "ig", "-k", 5, "--wide", *JSON)
    assert "copies too" in shown.notes
    for row in json.loads(shown):
        assert [(each["match"], each["row"]) for each in row["examples"]] == [
            (row["term"], None)
        ] * 3


def test_a_spilled_choice_by_rank_is_announced_and_ignores_order(
    cli, columns, shards, room, monkeypatch, tmp_path
):
    room(SMALL)
    monkeypatch.setattr(filtering, "_SHORTLIST", 20)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    first, second = (
        cli("select", shards(columns, n, seed=n), "--method", "mean-rank:ig+df", "-k", 9)
        for n in (1, 5)
    )
    assert first == second
    assert "may differ" in first.notes
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "choices", ["-k auto", "-k 20 --label tags", "-k 20 --method chi2 --ngrams 2 --force w3"]
)
def test_a_streamed_model_ignores_order_and_shards(cli, columns, shards, room, tmp_path, choices):
    room(SMALL)
    models = []
    for files, jobs in (1, 1), (5, 2):
        path, data = tmp_path / f"{files}.json", shards(columns, files, seed=jobs - 1 or None)
        arguments = [*choices.split(), "--jobs", jobs, "-o", path, *JSON]
        shown = cli("train", data, *arguments)
        models.append(path.read_bytes())
    summary = json.loads(shown)
    assert models[0] == models[1]
    assert "from across the input" in shown.notes
    assert summary["sample"]["rows"] < summary["rows"] == 3000
    assert {each["class"]: each["rows"] for each in summary["classes"]}["rare"] == 5
    assert summary["estimate"]["macro_f1"] > summary["estimate"]["majority"]["macro_f1"] + 0.05


def test_a_streamed_filter_model_has_the_exact_terms(columns, room):
    fit = lambda: ts.TermClassifier(40, method="chi2", ban=["amark0"]).fit  # noqa: E731
    expected = fit()(columns["text"], columns["label"]).terms_
    room(SMALL)
    with pytest.warns(ts.TermsieveWarning, match="sample"):
        assert fit()(columns["text"], columns["label"]).terms_ == expected


def test_select_gives_counts_of_all_rows_for_terms_chosen_on_a_sample(cli, columns, shards, room):
    room(SMALL)
    for row in selected(cli, shards(columns), "-k", 5, "--whole-words")[0]:
        assert row["documents"] == sum(row["term"] in text.split() for text in columns["text"])


def test_python_labels_keep_their_type_and_many_classes_count_against_the_budget(columns, room):
    room(13_000_000)
    with warnings.catch_warnings(action="error"):
        ts.TermClassifier(5).fit(columns["text"], columns["label"])
    labels = [row % 100 for row in range(3000)]
    with pytest.warns(ts.TermsieveWarning, match="sample"):
        model = ts.TermClassifier(5).fit(iter(columns["text"]), iter(labels))
    assert model.classes_.tolist() == list(range(100))


def test_the_streamed_estimate_does_not_leak(cli, shards, room):
    random = np.random.default_rng(0)
    groups = random.integers(0, 300, 4000)
    words = random.integers(0, 2000, (4000, 10))
    texts = [f"g{g} " * 3 + " ".join(map(str, w)) for g, w in zip(groups, words, strict=True)]
    data = shards({"text": texts, "label": (groups % 2).astype(str), "author": groups})
    room(2_000_000)
    arguments = "train", data, "-k", 300, "--method", "chi2", *JSON
    assert json.loads(cli(*arguments))["estimate"]["accuracy"] > 0.7
    assert json.loads(cli(*arguments, "--group", "author"))["estimate"]["accuracy"] < 0.6


def test_test_rows_are_all_scored_and_never_learned(cli, columns, shards, room, tmp_path):
    room(SMALL)
    paths = tmp_path / "1.json", tmp_path / "2.json"
    arguments = "-k", 20, "--split", "test_row", *JSON
    summary = json.loads(cli("train", data := shards(columns), *arguments, "-o", paths[0]))
    scored = json.loads(cli("test", paths[0], data, "--split", "test_row", *JSON))
    assert summary["estimate"]["rows"] == scored["rows"] == 750
    assert summary["estimate"]["macro_f1"] == pytest.approx(scored["macro_f1"])
    pairs = zip(columns["label"], columns["test_row"], strict=True)
    changed = columns | {"label": ["b" if is_test else label for label, is_test in pairs]}
    cli("train", shards(changed), *arguments, "-o", paths[1])
    first, second = (json.loads(path.read_bytes()) for path in paths)
    assert first["about"].pop("estimate") != second["about"].pop("estimate")
    assert first == second


def test_a_report_is_written_from_the_sample(cli, columns, shards, room, tmp_path):
    room(SMALL)
    cli("train", shards(columns), "-k", 10, "--report", tmp_path / "r.html")
    assert "of a sample" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("label", ["label", "tags"])
def test_test_predict_and_inspect_agree_in_batches(cli, columns, shards, room, tmp_path, label):
    gaps = columns | {
        label: [None] * 3 + columns[label][3:],
        "text": columns["text"][:-2] + [""] * 2,
    }
    data, model = shards(gaps), tmp_path / "m.json"
    cli("train", data, "--label", label, "-k", 20, "--no-estimate", "-o", model)

    def results():
        seen = json.loads(cli("inspect", data, "--label", label, *JSON))
        seen = {
            name: seen[name] for name in ("rows", "labels", "unlabelled", "empty_texts", "repeats")
        }
        scored = cli("test", model, data, *JSON)
        return seen, scored, "Skipped 3 rows" in scored.notes, cli("predict", model, data)

    expected = results()
    room(500_000)
    assert results() == expected


def test_repeats_become_an_estimate_and_say_so(cli, columns, shards, room, monkeypatch):
    room(SMALL)
    monkeypatch.setattr(inspect, "_MOST_HASHES", 1000)
    data = shards({name: values * 2 for name, values in columns.items()})
    found = json.loads(cli("inspect", data, *JSON))
    assert found["repeats_estimated"]
    assert found["repeats"] == pytest.approx(3000, rel=0.1)
    assert "about" in cli("inspect", data)


def draw(texts, labels, batch_room, room):
    data = Batches.of_columns([texts, labels, None, None], MemoryBudget(batch_room, batch_room))
    return data.map_reduce(
        "", Sampling(0, MemoryCost(1, 10), room, data.map_reduce("", ClassCounts.of)).draw
    )


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.text("abc", max_size=4), st.sampled_from("xxxxyz")), min_size=1),
    st.randoms(use_true_random=False),
    st.integers(128, 4000),
)
def test_a_sample_ignores_order_and_batches_and_keeps_class_shares(rows, random, batch_room):
    first = draw(*zip(*rows, strict=True), 10**6, 130)
    second = draw(*zip(*random.sample(rows, len(rows)), strict=True), batch_room, 130)
    assert first.contents.to_pylist() == second.contents.to_pylist()
    targets = first.weighted()
    assert targets.weights.tolist() == second.weighted().weights.tolist()
    scale = len(rows) / targets.weights.sum()
    shares = dict(zip(targets.classes, targets.class_sizes * scale, strict=True))
    assert shares == pytest.approx(Counter(label for _, label in rows))


def test_a_sample_keeps_rare_classes_and_survives_floods_and_giants():
    texts = [f"text {n}" for n in range(5000)] + ["flood"] * 5000 + ["giant " * 1000, "p", "q"]
    labels = ["a"] * 5000 + ["b"] * 5000 + ["a", "rare", "rare"]
    held = draw(texts, labels, 10**6, 4000).contents.to_pylist()
    assert {"flood", "p", "q"} <= set(held)
    assert 150 < len(held) == len(set(held)) < 400
    assert np.mean([int(t[5:]) for t in held if t[0] == "t"]) == pytest.approx(2500, rel=0.15)


def test_a_budget_is_checked(cli, example_file):
    assert "is not a size" in cli("inspect", example_file, "--memory", "lots", status=2).notes
    assert "smallest memory budget" in cli("inspect", example_file, "--memory", "1MB").notes
