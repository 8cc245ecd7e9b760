"""Every way in gives the same model and the same scores, and reading a result changes nothing."""

import json
import pickle

import numpy as np
import pytest
from made_up import saved, texts_of

import termsieve as ts
from termsieve.support.memory import MemoryBudget
from termsieve.training.data import read_dataset
from termsieve.training.settings import make_settings
from termsieve.training.splits import Split
from termsieve.training.trainer import TrainingData
from termsieve.training.tuning import tune_on
from termsieve.training.validation import CrossValidation


@pytest.mark.parametrize("streamed", [False, True])
def test_curves_and_accuracy_come_from_the_same_test_rows(tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: cls(1, 500_000)))
    codes = np.arange(2000) % 2
    is_test = np.arange(2000) >= 1400
    labels = np.where(is_test, np.random.default_rng(0).integers(2, size=2000), codes)
    part = np.where(is_test, "test", "train")
    data = saved(tmp_path / "d.csv", text=texts_of(codes), label=labels, split=part)
    result = ts.TermClassifier().fit_files([data])._result
    assert (result.data.dataset.rows_per_weight is not None) == streamed
    assert result.estimate.accuracy == pytest.approx(0.5, abs=0.06)
    assert result.scores.curves.class_sizes.sum() == 600
    assert result.scores.curves.of_class(0)["average_precision"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("choices", [{"k": 50, "method": "chi2"}, {}])
def test_reading_the_estimate_leaves_the_model_as_it_was(example, choices):
    classifier = ts.TermClassifier(**choices).fit(*example)
    model = classifier.model_
    before = model.to_bytes()
    assert hasattr(classifier, "estimate_")
    assert classifier.model_ is model
    assert ts.TermClassifier(**choices).fit(*example).model_.to_bytes() == before


def test_a_default_classifier_has_its_estimate_after_pickling(example):
    copy = pickle.loads(pickle.dumps(ts.TermClassifier().fit(*example)))
    assert copy.estimate_.accuracy == pytest.approx(copy.model_.estimate_.accuracy, abs=1e-3)


def test_accuracy_is_the_same_everywhere_however_labels_are_spelled(cli, example, tmp_path):
    texts, labels = example
    classifier = ts.TermClassifier(30).fit(texts, labels)
    classifier.save(path := tmp_path / "m.json")
    expected = np.mean(classifier.predict(texts) == labels)
    titled = [label.title() for label in labels]
    data = saved(tmp_path / "d.csv", text=texts, label=titled)
    printed = cli("diff", path, path, data, "--label", "label", "--format", "json")
    found = [
        classifier.score(texts, titled),
        classifier.model_.coverage(texts, titled)[0].accuracy,
        ts.evaluate(path, texts, titled)["accuracy"],
        ts.diff(path, classifier, texts, titled).to_dict()["accuracy"]["new"],
        json.loads(printed)["accuracy"]["new"],
        json.loads(cli("test", path, data, "--format", "json"))["accuracy"],
    ]
    assert found == pytest.approx([expected] * 6)


def test_audit_takes_the_parameters_of_the_classifier():
    labels = np.arange(120) % 2
    texts = texts_of(labels, strays=0)
    labels[7] = 1 - labels[7]
    parameters = ts.TermClassifier(teacher="self").get_params()
    assert ts.audit(texts, labels, 1, **parameters)[0].row == 8


@pytest.mark.parametrize("owner", ["logistic", "classifier"])
def test_train_takes_an_option_under_its_owners_name(cli, example_file, owner):
    shown = cli("train", example_file, "-k", 20, "--set", f"{owner}.penalty=1", "--format", "json")
    assert json.loads(shown)["penalty"] == 1


@pytest.mark.parametrize("k", [30, 300, "auto"])
def test_compare_scores_the_model_that_train_ships(cli, example, tmp_path, k):
    texts, labels = example
    part = np.where(np.arange(len(texts)) % 3 == 0, "test", "train")
    data = saved(tmp_path / "d.csv", text=texts, label=labels, split=part)
    trained = json.loads(cli("train", data, "-k", k, "--format", "json"))
    split = [(np.flatnonzero(part == "train"), np.flatnonzero(part == "test"))]
    compared = ts.compare(texts, labels, methods="sieve", k=[k, 60], cv=split)
    [cell] = [row for row in compared.results if row["method"] == "sieve" and row["k"] == k]
    assert cell["macro_f1"] == pytest.approx(trained["estimate"]["macro_f1"], abs=1e-12)


def test_another_way_to_split_needs_only_a_splitter(example):
    settings = make_settings()
    data = TrainingData(read_dataset(*example, settings.preparation))
    last_third = Split(np.arange(292), np.arange(292, 438))
    tuned = tune_on(CrossValidation(data, lambda dataset: [last_third]), settings)
    assert tuned.held_out.rows.tolist() == last_third.test.tolist()
    assert tuned.held_out.matches().counts().accuracy > 0.6
