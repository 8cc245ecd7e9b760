"""Texts that repeat are learned, and validation scores them apart from new texts."""

import json
from pathlib import Path

import numpy as np
import pytest
from made_up import texts_of, words

import termsieve as ts
from termsieve.training.data import read_dataset
from termsieve.training.settings import make_settings
from termsieve.training.splits import validation_splits

FILES = Path(__file__).with_name("files")


def trained(cli, tmp_path, data, *options):
    return json.loads(cli("train", data, "-o", tmp_path / "m.json", "--format", "json", *options))


@pytest.mark.parametrize("name", ["bank", "notices", "chat", "codes", "payees", "senders", "mixed"])
def test_what_repeats_is_learned(cli, tmp_path, name):
    trained(cli, tmp_path, FILES / f"{name}-train.csv")
    tested = cli("test", tmp_path / "m.json", FILES / f"{name}-test.csv", "--format", "json")
    assert json.loads(tested)["accuracy"] == 1


def test_the_estimate_is_for_new_texts_and_a_second_line_for_repeats(cli, tmp_path):
    estimate = trained(cli, tmp_path, FILES / "bank-train.csv")["estimate"]
    assert estimate["accuracy"] < 0.5
    assert estimate["repeats"] == {"share": 1, "accuracy": 1, "macro_f1": 1}
    assert ts.load(tmp_path / "m.json").estimate_.repeats.accuracy == 1
    assert "100% of the rows repeat another" in cli("train", FILES / "bank-train.csv")


def test_random_labels_of_templates_are_still_estimated_at_chance(cli, tmp_path):
    estimate = trained(cli, tmp_path, FILES / "templates-random-labels.csv")["estimate"]
    assert estimate["accuracy"] == pytest.approx(0.5, abs=0.1)


def repeated(seed, strays=0.5):
    labels = np.arange(400) % 2
    return texts_of(labels, strays=strays, seed=seed) * 3, np.tile(labels, 3)


def test_a_repeat_has_a_copy_in_training_and_a_new_text_has_none():
    dataset = read_dataset(*repeated(0), make_settings().preparation)
    splits = validation_splits(dataset, 0, every_row=True)
    for split in splits:
        is_known = np.isin(dataset.duplicates[split.test], dataset.duplicates[split.training])
        assert is_known.tolist() == sorted(is_known)
        assert is_known.sum() == split.repeats > 0
        assert not np.isin(split.test, split.training).any()
    assert sum(split.repeats for split in splits) == len(dataset)


def test_with_groups_only_new_groups_count():
    texts, labels = repeated(0)
    estimate = ts.TermClassifier(20).fit(texts, labels, groups=np.arange(1200) // 2 % 200).estimate_
    assert estimate.repeats is None


def test_a_target_holds_on_new_texts_although_most_rows_repeat():
    model = ts.TermClassifier(min_accuracy=0.85).fit(*repeated(0, strays=0.35))
    labels = np.arange(4000) % 2
    answers = model.predict(texts_of(labels, strays=0.35, seed=1))
    is_answered = np.not_equal(answers, None)
    assert is_answered.mean() > 0.1
    assert np.mean(answers[is_answered] == labels[is_answered]) > 0.84


def test_audit_trusts_copies_that_agree_and_lists_a_text_once(cli):
    assert cli("audit", FILES / "chat-train.csv").splitlines()[1:] == []
    labels = np.arange(100) % 2
    texts = [*texts_of(labels), *["fine by me"] * 12]
    suspects = ts.audit(texts, [*labels, *[0] * 10, 1, 1])
    assert [(s.label, s.suggestion) for s in suspects if s.text == "fine by me"] == [(1, 0)]


def test_small_classes_find_their_own_texts(cli, tmp_path):
    trained(cli, tmp_path, FILES / "small-intents.csv")
    tested = cli("test", tmp_path / "m.json", FILES / "small-intents.csv", "--format", "json")
    assert json.loads(tested)["accuracy"] == 1


@pytest.mark.filterwarnings("ignore:.*very few texts")
@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_class_among_large_ones_is_found_by_its_own_word(rows):
    labels = np.arange(1500) % 3
    noise = texts_of(np.zeros(4, int), strays=1, seed=3)
    own = [f"{text} Zanzibar" for text in noise]
    model = ts.TermClassifier().fit([*texts_of(labels), *own[:rows]], [*labels, *[3] * rows])
    assert model.predict(["Zanzibar"]).tolist() == [3]


@pytest.mark.filterwarnings("ignore:.*very few texts")
def test_the_interval_covers_the_score_with_two_rows_per_class():
    random, own = np.random.default_rng(0), np.array(words(8 * 150, 4)).reshape(150, 8)

    def drawn(labels):
        return [" ".join(random.choice(own[label], 2, replace=False)) for label in labels]

    labels = np.arange(150).repeat(2)
    model = ts.TermClassifier().fit(drawn(labels), labels)
    score = model.score(drawn(labels.repeat(3)), labels.repeat(3))
    assert model.estimate_.accuracy < score - 0.1
    assert score <= model.estimate_.accuracy_interval[1]


@pytest.mark.filterwarnings("ignore:.*very few texts", "ignore:k is")
def test_blocks_of_classes_do_not_depend_on_how_their_names_sort(monkeypatch):
    monkeypatch.setattr("termsieve.linear.blocks.BLOCK_CLASSES", 30)
    family, member = words(12, 5), words(60, 6)
    codes = np.arange(60).repeat(6)
    # Every class of a family but its first has a further word, which only a rival makes matter.
    texts = [f"{family[c // 5]} {member[c] if c % 5 else ''} {n}" for n, c in enumerate(codes)]
    for names in np.arange(60), np.random.default_rng(0).permutation(60):
        assert ts.TermClassifier(100).fit(texts, names[codes]).score(texts, names[codes]) > 0.97
