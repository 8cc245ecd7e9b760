import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import termsieve as ts
from termsieve.support.errors import InputError
from termsieve.support.memory import MemoryBudget

CLASSES = ["cold", "mild", "warm"]
CHANCES = {"snow": (0.7, 0.2, 0.1), "cloud": (0.3, 0.6, 0.1), "sun": (0.05, 0.15, 0.8)}
TEXTS = [f"{word} day{number}" for word in CHANCES for number in range(60)]
MATRIX = np.array([CHANCES[text.split()[0]] for text in TEXTS])
DICTS = [dict(zip(CLASSES, row, strict=True)) for row in MATRIX.tolist()]


@pytest.mark.parametrize(
    "labels",
    [DICTS, pd.Series(DICTS), pd.DataFrame(DICTS)[CLASSES[::-1]], pl.DataFrame(DICTS), MATRIX],
    ids=["dicts", "series", "pandas", "polars", "matrix"],
)
def test_the_model_learns_the_probabilities(labels):
    model = ts.TermClassifier().fit(TEXTS, labels)
    assert model.classes_.tolist() == ([0, 1, 2] if labels is MATRIX else CLASSES)
    np.testing.assert_allclose(model.predict_proba(list(CHANCES)), [*CHANCES.values()], atol=0.03)
    assert model.score(TEXTS, labels) == 1


def test_vote_shares_train_two_classes_and_a_gap_is_skipped():
    with pytest.warns(ts.TermsieveWarning, match="Skipped 1 row"):
        model = ts.TermClassifier().fit([*TEXTS, "fog"], [*MATRIX[:, 0].tolist(), None])
    np.testing.assert_allclose(
        model.predict_proba(list(CHANCES))[:, 1], [0.7, 0.3, 0.05], atol=0.03
    )


def test_rows_that_do_not_sum_to_one_have_several_labels():
    chances = np.sqrt(MATRIX)
    model = ts.TermClassifier().fit(TEXTS, chances)
    assert model.model_.multilabel
    np.testing.assert_allclose(model.predict_proba(list(CHANCES)), chances[::60], atol=0.05)


def test_the_order_of_the_rows_does_not_matter():
    texts = [f"{word} day{number % 20}" for word in CHANCES for number in range(60)]
    chances = 0.8 * MATRIX + 0.2 * np.random.default_rng(0).dirichlet([1, 1, 1], len(texts))
    first = ts.TermClassifier().fit(texts, chances)
    second = ts.TermClassifier().fit(texts[::-1], chances[::-1])
    assert first.model_.to_bytes() == second.model_.to_bytes()


@pytest.mark.parametrize("form", ["columns", "object", "sampled"])
def test_files_train_on_their_probabilities(form, cli, tmp_path, monkeypatch):
    data, saved = tmp_path / "data.csv", tmp_path / "model.json"
    frame = pd.DataFrame({"label": map(json.dumps, DICTS)} if form == "object" else DICTS)
    frame = frame.assign(text=TEXTS)
    if form == "sampled":
        frame, small = pd.concat([frame] * 30), MemoryBudget(2_000_000, 2_000_000)
        monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: small))
    frame.to_csv(data, index=False)
    assert ("a sample" in cli("train", data, "-o", saved).notes) == (form == "sampled")
    found = ts.load(saved).predict_proba(list(CHANCES))
    np.testing.assert_allclose(found, [*CHANCES.values()], atol=0.03)


def test_numbers_that_are_no_probabilities_are_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        ts.TermClassifier().fit(TEXTS, MATRIX * 3)
    with pytest.raises(InputError, match="continuous"):
        ts.TermClassifier().fit(TEXTS, MATRIX[:, 0] * 3)


@pytest.mark.parametrize(
    ("labels", "tie"),
    [(DICTS, {"cold": 0.4, "mild": 0.4, "warm": 0.2}), (MATRIX[:, 0].tolist(), 0.5)],
    ids=["dicts", "shares"],
)
def test_a_tie_belongs_to_no_class(labels, tie):
    with pytest.warns(ts.TermsieveWarning, match="Skipped 9 rows"):
        model = ts.TermClassifier().fit([*TEXTS, *["fog"] * 9], [*labels, *[tie] * 9])
    assert model.model_.to_bytes() == ts.TermClassifier().fit(TEXTS, labels).model_.to_bytes()
