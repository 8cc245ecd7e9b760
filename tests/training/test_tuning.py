"""What validation chooses, and whether its estimate and summary can be believed."""

import json
import re
from functools import cache

import numpy as np
import pytest
from made_up import SIGNS, saved, texts_of
from scipy import stats
from sklearn import metrics

import termsieve as ts
from termsieve.training.data import read_dataset
from termsieve.training.estimate import headline
from termsieve.training.fitting import adjusted
from termsieve.training.settings import make_settings
from termsieve.training.train import train
from termsieve.training.trainer import TrainingData
from termsieve.training.trials import run_trial
from termsieve.training.tuning import cross_validation
from termsieve.training.validation import Hyperparameters


def trained(texts, labels, **choices):
    settings = make_settings(**choices)
    return train(TrainingData(read_dataset(texts, labels, settings.preparation)), settings)


@cache
def uncertain():
    labels = np.repeat([0, 1, 2], [350, 180, 70])
    return trained(texts_of(labels, strays=0.4), labels, k=9)


def test_noisy_labels_get_a_larger_penalty(example):
    (texts, labels), random = example, np.random.default_rng(0)
    noisy = np.where(random.random(len(labels)) < 0.4, random.permutation(labels), labels)
    low, high = (
        trained(texts, y, k=500).tuned.hyperparameters.settings.classifier_options.penalty
        for y in (labels, noisy)
    )
    assert low < high


def test_a_penalty_that_was_given_is_kept(example):
    result = trained(*example, classifier_options={"penalty": 0.123})
    assert result.tuned.hyperparameters.settings.classifier_options.penalty == 0.123


@pytest.mark.parametrize(("signs", "fewest", "most"), [(2, 2, 20), (100, 150, 1000)])
def test_the_size_follows_the_number_of_telling_terms(signs, fewest, most):
    labels = np.arange(1000) % 2
    model = ts.TermClassifier().fit(texts_of(labels, signs), labels)
    assert fewest <= len(model.terms_) <= most
    assert model.score(texts_of(labels, signs, seed=1), labels) > 0.95


def test_random_labels_are_estimated_at_chance_and_the_interval_covers_it():
    labels = np.arange(200) % 2
    found = [
        trained(texts_of(labels, strays=1, fillers=15, seed=seed), labels).estimate
        for seed in range(12)
    ]
    assert np.mean([each.accuracy for each in found]) == pytest.approx(0.5, abs=0.035)
    for intervals in zip(*((e.accuracy_interval, e.macro_f1_interval) for e in found), strict=True):
        assert sum(low <= 0.5 <= high for low, high in intervals) >= 9


def test_the_interval_of_accuracy_is_wilsons():
    found = uncertain().estimate
    expected = stats.binomtest(round(found.accuracy * found.rows), found.rows)
    assert found.accuracy_interval == pytest.approx(
        tuple(expected.proportion_ci(method="wilson")), abs=0.002
    )


def test_the_interval_of_macro_f1_is_as_wide_as_a_bootstraps():
    result = uncertain()
    held_out, (low, high) = result.tuned.held_out, result.estimate.macro_f1_interval
    given = result.model.contents.rule.winners(held_out.probabilities)
    cells = metrics.confusion_matrix(held_out.truth.codes, given)
    draws = np.random.default_rng(0).multinomial(len(given), cells.ravel() / len(given), 4000)
    draws = draws.reshape(-1, 3, 3)
    scores = (2 * draws.diagonal(0, 1, 2) / (draws.sum(axis=1) + draws.sum(axis=2))).mean(axis=1)
    expected = np.quantile(scores, [0.025, 0.975])
    assert high - low == pytest.approx(expected[1] - expected[0], rel=0.1)
    assert (low, high) == pytest.approx(expected, abs=0.02)


def test_copies_do_not_narrow_the_interval():
    labels = np.arange(200) % 2
    texts = texts_of(labels, strays=0.5)
    once, often = (trained(texts * n, np.tile(labels, n), k=6).estimate for n in (1, 4))
    assert np.ptp(often.accuracy_interval) == pytest.approx(np.ptp(once.accuracy_interval), rel=0.2)


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_trial_is_scored_as_scikit_learn_scores_its_answers(multilabel):
    codes, settings = np.arange(300) % 3, make_settings()
    labels = np.column_stack([codes == 0, codes < 2, codes == 1]) if multilabel else codes
    weights = np.random.default_rng(0).integers(1, 4, 300)
    texts = texts_of(codes, strays=0.4)
    dataset = read_dataset(texts, labels, settings.preparation, sample_weight=weights)
    trial = run_trial(
        cross_validation(TrainingData(dataset), settings), Hyperparameters(20, settings)
    )
    held_out, given = trial.held_out, []
    for model, split in zip(held_out.models, held_out.splits, strict=True):
        model = adjusted(model, trial.hyperparameters.adjustment, dataset.targets, settings)
        given.extend(model.predict([texts[row] for row in split.test]))
    if multilabel:
        given = [[number in answer for number in range(3)] for answer in given]
    pair = {
        "y_true": labels[held_out.rows],
        "y_pred": given,
        "sample_weight": weights[held_out.rows],
    }
    expected = {f"{kind}_f1": metrics.f1_score(**pair, average=kind) for kind in ("macro", "micro")}
    expected["accuracy"] = metrics.accuracy_score(**pair)
    assert headline(trial.matches.counts()) == pytest.approx(expected, abs=0.006)


def test_the_summary_of_a_small_model_lists_all_its_terms(cli, tmp_path):
    labels = np.arange(300) % 2
    data = saved(tmp_path / "d.csv", text=texts_of(labels, signs=12), label=labels)
    shown = cli("train", data, "-k", 24, "--whole-words", "-o", tmp_path / "m.json")
    terms = set(ts.load(tmp_path / "m.json").terms_)
    assert len(terms & set(SIGNS)) > 20
    assert terms <= set(re.findall(r"\w+", shown))


def test_example_words_come_from_the_class_that_they_are_shown_under(cli, tmp_path):
    codes = np.arange(240) % 2
    # The commonest word of the stem is in the other class.
    forms = [
        ["prints", "printed", "printing", "printer"][row // 2 % 4] if code == 0 else "print"
        for row, code in enumerate(codes)
    ]
    texts = texts_of(codes, strays=1)
    texts = [
        f"{text} {form}" if code == 0 or row % 6 == 1 else text
        for row, (text, form, code) in enumerate(zip(texts, forms, codes, strict=True))
    ]
    data = saved(tmp_path / "d.csv", text=texts, label=np.array(["paper", "other"])[codes])
    summary = json.loads(cli("train", data, "-k", 1, "--force", "print*", "--format", "json"))
    [term] = next(each["terms"] for each in summary["classes"] if each["class"] == "paper")
    assert term["matches"]
    assert set(term["matches"]) <= set(forms) - {"print"}


def test_by_default_an_empty_cell_among_several_labels_is_no_class(cli, tmp_path):
    codes = np.arange(120) % 4
    cells = np.array(["", "a", "b", "a|b"])[codes]
    data = saved(tmp_path / "d.csv", text=texts_of(codes), labels=cells)
    shown = cli("train", data, "-o", tmp_path / "m.json", "--format", "json")
    assert json.loads(shown)["rows"] == 120
    answers = ts.load(tmp_path / "m.json").predict(texts_of(codes, seed=1))
    assert np.mean(np.array(["|".join(sorted(each)) for each in answers]) == cells) > 0.9


def test_a_rare_class_without_a_mistake_has_a_useful_interval():
    labels = np.repeat([0, 1], [500, 4])
    found = trained(texts_of(labels, signs=1), labels).estimate
    recall = stats.binomtest(4, 4).proportion_ci(method="wilson").low
    assert found.macro_f1 == 1
    assert found.macro_f1_interval[0] == pytest.approx(
        (1 + 2 * recall / (1 + recall)) / 2, abs=0.07
    )


def test_a_small_file_spends_its_bytes_on_a_term_for_each_of_many_classes():
    labels = np.arange(60).repeat(10)
    model = ts.TermClassifier(max_size="8kB").fit(texts_of(labels, signs=1), labels)
    assert len(model.model_.to_bytes()) <= 8000
    assert len(model.terms_) >= 60
