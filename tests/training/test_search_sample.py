"""Among very many rows, the default method searches a sample. Here the limits are lowered."""

import json

import numpy as np
import pytest
from made_up import words

import termsieve as ts
from termsieve.training import search_sample
from termsieve.training.data import read_dataset
from termsieve.training.settings import make_settings

PAYEES, TOWNS = words(125, 3), words(40, 4)
# Twenty payees are common, a hundred are rare, and the last five make a small class.
COUNTS = [250] * 20 + [8] * 100 + [3] * 5


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(search_sample, "_FEWEST_ROWS", 600)
    monkeypatch.setattr(search_sample, "_FEWEST_TOKENS", 1)
    monkeypatch.setattr(search_sample, "_ROWS_OF_A_CLASS", 30)


def line(payee, town):
    return f"card payment to {PAYEES[payee]} in {TOWNS[town]}"


def label(payee):
    return "small" if payee >= 120 else "abcd"[payee % 4]


@pytest.fixture
def payments():
    payees = np.arange(len(COUNTS)).repeat(COUNTS)
    towns = np.random.default_rng(0).integers(len(TOWNS), size=len(payees))
    return list(map(line, payees, towns)), list(map(label, payees))


def test_the_sample_keeps_what_is_rare_and_stands_for_all_rows(payments):
    dataset = read_dataset(*payments, make_settings().preparation).in_fixed_order()
    sample = search_sample.search_sample(dataset)
    assert len(sample) < len(dataset) / 3
    assert set(range(5000, len(dataset))) <= set(sample.rows.tolist())
    shares = [each.targets.class_sizes / each.targets.weights.sum() for each in (sample, dataset)]
    np.testing.assert_allclose(*shares, rtol=0.2)


def test_few_rows_are_not_sampled(payments):
    texts, labels = (column[::5] for column in payments)
    dataset = read_dataset(texts, labels, make_settings().preparation)
    assert search_sample.search_sample(dataset) is None


def test_rare_payees_are_learned_and_the_summary_names_the_sample(cli, payments, tmp_path):
    data, path = tmp_path / "payments.csv", tmp_path / "m.json"
    data.write_text("text,label\n" + "".join(map("{},{}\n".format, *payments)))
    assert "tried on a sample" in " ".join(cli("train", data, "-o", path).split())
    answers = ts.load(path).predict([line(payee, 0) for payee in range(len(COUNTS))])
    assert answers.tolist() == list(map(label, range(len(COUNTS))))
    whole = cli("train", data, "-o", path, "--method", "chi2", "--format", "json")
    assert not json.loads(whole)["curve_is_of_sample"]


def test_neither_the_order_of_the_rows_nor_the_threads_matter(payments):
    texts, labels = payments
    first = ts.TermClassifier(n_jobs=1).fit(texts, labels)
    second = ts.TermClassifier(n_jobs=2).fit(texts[::-1], labels[::-1])
    assert first.model_.to_bytes() == second.model_.to_bytes()


def test_random_labels_are_estimated_at_chance():
    random = np.random.default_rng(0)
    texts = [" ".join(row) for row in random.choice(words(3000, 5), (6000, 14))]
    estimate = ts.TermClassifier(1000).fit(texts, random.integers(2, size=6000)).estimate_
    assert abs(estimate.accuracy - 0.5) < 0.03
