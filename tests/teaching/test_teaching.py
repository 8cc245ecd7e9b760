import json
import sys
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import termsieve as ts
from termsieve.support.memory import MemoryBudget
from termsieve.teaching import pool
from termsieve.teaching.encoders import find_encoder
from termsieve.teaching.lessons import Lessons
from termsieve.teaching.material import gather
from termsieve.text.inputs import as_texts
from termsieve.training.data import read_dataset
from termsieve.training.settings import make_settings

CLASSES = np.array(["fruit", "tool", "town"])
_DRAW = np.random.default_rng(0)
WORDS = np.array(["".join(_DRAW.choice(list("abcdefghiklmnoprstu"), 7)) for _ in range(330)])
TOPICS, FILLERS = WORDS[:300].reshape(3, 100), WORDS[300:]


class Thesaurus:
    """An encoder that knows each word's topic, as a pretrained one would."""

    def encode(self, texts):
        return [sum(map(self._vector, text.split()), np.zeros(12)) for text in texts]

    def known_words(self):
        return WORDS.tolist()

    def _vector(self, word):
        vector = np.random.default_rng(zlib.crc32(word.encode())).normal(0, 0.1, 12)
        vector[:3] += [word in topic for topic in TOPICS]
        return vector


def rows(count, seed, words=2):
    draw = np.random.default_rng(seed)
    codes = np.arange(count) % 3
    texts = [" ".join([*draw.choice(FILLERS, 2), *draw.choice(TOPICS[c], words)]) for c in codes]
    return texts, CLASSES[codes].tolist()


FEW, MORE, TEST = rows(60, 1), rows(1100, 2)[0], rows(300, 3)


@pytest.fixture(scope="module")
def taught():
    return ts.TermClassifier(teacher=Thesaurus()).fit(*FEW, unlabelled=MORE)


def test_a_teacher_lifts_the_score_and_the_estimate_tells_it(taught, tmp_path):
    plain = ts.TermClassifier().fit(*FEW)
    assert plain.score(*TEST) < 0.7 < 0.95 < taught.score(*TEST)
    assert taught.teaching_.kept
    assert taught.teaching_.untaught == plain.estimate_
    assert taught.teaching_.taught == taught.estimate_
    assert taught.estimate_.rows == 60
    taught.save(tmp_path / "model.json")
    loaded = ts.load(tmp_path / "model.json")
    assert loaded.contents.about.teacher == "Thesaurus"
    assert loaded.predict(TEST[0]).tolist() == taught.predict(TEST[0]).tolist()


def test_rows_without_a_label_are_unlabelled_texts_in_any_order(taught):
    texts, labels = [*FEW[0], *MORE], [*FEW[1], *[None] * len(MORE)]
    again = clone(taught).set_params(n_jobs=1).fit(texts[::-1], labels[::-1])
    assert again.model_.to_bytes() == taught.model_.to_bytes()


def test_made_up_texts_teach_words_that_no_text_has():
    model = ts.TermClassifier(teacher=Thesaurus()).fit(*FEW)
    unseen = [[word for word in topic if word not in " ".join(FEW[0])] for topic in TOPICS]
    for label, words in zip(CLASSES, unseen, strict=True):
        assert np.mean(model.predict(words) == label) > 0.8


def test_self_learns_from_words_that_come_together():
    few, more, test = rows(30, 1, 5), rows(900, 2, 5)[0], rows(300, 3, 5)
    model = ts.TermClassifier(teacher="self").fit(*few, unlabelled=more)
    assert model.score(*test) > ts.TermClassifier().fit(*few).score(*test) + 0.15


@pytest.mark.parametrize("unlabelled", [MORE, []], ids=["unlabelled", "made up"])
def test_a_word_of_one_text_stays_out(unlabelled):
    class Knowing(Thesaurus):
        def known_words(self):
            return [*WORDS, "mildred", "herbert"]

        def encode(self, texts):
            return super().encode([text.replace("mildred", TOPICS[0, 0]) for text in texts])

    texts = [FEW[0][0] + " mildred", *FEW[0][1:]]
    more = [*unlabelled, *[f"{TOPICS[1, 0]} herbert"] * 5]
    with pytest.warns(ts.TermsieveWarning, match="k is 20000"):
        model = ts.TermClassifier(20_000, teacher=Knowing()).fit(texts, FEW[1], unlabelled=more)
    assert model.teaching_.kept
    assert not [term for term in model.terms_ if "mildr" in term or "herbe" in term]


def test_held_out_labels_do_not_reach_the_lessons():
    settings = make_settings()
    dataset = read_dataset(*FEW, settings.preparation)
    material = gather(dataset, [*MORE[:300], FEW[0][-1]], find_encoder(Thesaurus()), settings)
    shuffled = dataset.targets.take(np.r_[:45, 46:60, 45])
    first, second = (
        Lessons(each, material, settings)(np.arange(45)).dataset
        for each in (dataset, replace(dataset, targets=shuffled))
    )
    assert first.texts.tolist() == second.texts.tolist()
    assert (first.targets.shares != second.targets.shares).nnz == 0
    assert not set(FEW[0][45:]) & set(first.texts.tolist())
    assert not np.isin(first.duplicates, material.duplicates[45:60]).any()


def test_random_labels_score_at_chance():
    texts, labels = rows(240, 4)
    labels = np.random.default_rng(0).permutation(labels)
    model = ts.TermClassifier(teacher=Thesaurus()).fit(texts, labels, unlabelled=MORE)
    assert model.teaching_.taught.accuracy < 0.42


def test_teaching_that_does_not_help_leaves_the_untaught_model():
    texts = [f"{text} {label}" for text, label in zip(*FEW, strict=True)]
    # The unlabelled texts tie each class's word to another class's.
    more = [f"{text} {' '.join(np.delete(CLASSES, n % 3))}" for n, text in enumerate(MORE)]
    plain = ts.TermClassifier().fit(texts, FEW[1])
    model = ts.TermClassifier(teacher="self").fit(texts, FEW[1], unlabelled=more)
    assert not model.teaching_.kept
    assert model.model_.to_bytes() == plain.model_.to_bytes()


def test_several_labels_per_text():
    def pairs(count, seed):
        texts, labels = rows(count, seed)
        order = np.random.default_rng(seed).permutation(count)
        joined = [f"{text} {texts[other]}" for text, other in zip(texts, order, strict=True)]
        return joined, [{label, labels[other]} for label, other in zip(labels, order, strict=True)]

    model = ts.TermClassifier(teacher=Thesaurus()).fit(*pairs(60, 1), unlabelled=pairs(1100, 2)[0])
    assert model.score(*pairs(200, 3)) > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {"max_size": "4kB"},
        {"k": 100, "method": "chi2", "classifier": "nb"},
        {"min_accuracy": 0.9},
        {"out_of_scope": [f"other{n} thing{n % 7}" for n in range(40)]},
        {"ban": [TOPICS[0, 0]], "force": [FILLERS[0]], "class_weight": "balanced"},
    ],
    ids=lambda options: "+".join(options),
)
def test_other_options_work_with_a_teacher(options):
    model = ts.TermClassifier(teacher=Thesaurus(), **options).fit(*FEW, unlabelled=MORE)
    assert model.teaching_.kept
    assert model.score(*TEST) > 0.6  # untaught, and without limits, it is about 0.5
    assert len(model.model_.to_bytes()) <= 4000 or "max_size" not in options


def test_a_handful_of_labels_is_taught_without_a_check():
    model = ts.TermClassifier(teacher=Thesaurus()).fit(*rows(9, 1), unlabelled=MORE)
    assert model.teaching_.taught is None
    assert model.score(*TEST) > 0.9


@pytest.mark.parametrize("source", ["same file", "other file", "sampled", "split"])
def test_the_command_shows_both_estimates(source, cli, tmp_path, monkeypatch):
    (texts, labels), more = rows(30, 1, 5), rows(900, 2, 5)[0]
    frame, options = pd.DataFrame({"text": texts, "label": labels}), ["--teacher", "self"]
    if source == "split":
        test = pd.DataFrame(dict(zip(frame, rows(90, 3, 5), strict=True)))
        frame = pd.concat([frame.assign(split="train"), test.assign(split="test")])
    if source in ("other file", "split"):
        (tmp_path / "more.txt").write_text("\n".join(more))
        options += ["--unlabelled", tmp_path / "more.txt"]
    else:
        frame = pd.concat(
            [frame, *[pd.DataFrame({"text": more})] * (1 + 9 * (source == "sampled"))]
        )
    if source == "sampled":
        small = MemoryBudget(20_000_000, 20_000_000)
        monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: small))
    frame.to_csv(data := tmp_path / "data.csv", index=False)
    output = cli("train", data, *options, "--format", "json", "--report", tmp_path / "report.html")
    found = json.loads(output)
    assert "Skipped" not in output.notes
    assert (found["teaching"]["used"], found["teaching"]["taught"]["rows"]) == (900, 30)
    assert found["estimate"]["rows"] == (90 if source == "split" else 30)
    assert "With the teacher self" in (tmp_path / "report.html").read_text("utf-8")
    assert "untaught" in cli("train", data, *options)


def test_a_sample_is_the_same_however_the_texts_are_cut(monkeypatch):
    monkeypatch.setattr(pool, "_MOST_ENCODED", 5000)
    whole = pool.Pool.of(as_texts(MORE), 0)
    parts = [pool.Pool.of(as_texts(MORE[start::7]), 0) for start in range(7)]
    assert pool.Pool.merged(parts).texts == whole.texts
    assert 100 < len(whole.texts) < 200


def test_wrong_calls_name_the_cure(cli, example_file, monkeypatch):
    notes = cli("train", example_file, "--unlabelled", example_file, status=2).notes
    assert "need a teacher" in notes
    with pytest.raises(ts.InputError, match="one vector"):
        ts.TermClassifier(teacher=lambda texts: [[1.0]]).fit(*FEW)
    with pytest.raises(ts.InputError, match=r"encode\(texts\)"):
        ts.TermClassifier(teacher=3).fit(*FEW)
    monkeypatch.delitem(sys.modules, "termsieve.teaching.pretrained", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert ".[teacher]" in cli("train", example_file, "--teacher", "english", status=2).notes
