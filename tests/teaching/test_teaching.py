import json
import sys
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.utils import compute_sample_weight

import termsieve as ts
from termsieve.counts.targets import encode_targets
from termsieve.model.contents import UNKNOWN
from termsieve.support.memory import MemoryBudget
from termsieve.teaching import pool, prior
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


def test_the_prior_teaches_words_that_no_text_has():
    model = ts.TermClassifier(teacher=Thesaurus()).fit(*FEW)
    unseen = [[word for word in topic if word not in " ".join(FEW[0])] for topic in TOPICS]
    for label, words in zip(CLASSES, unseen, strict=True):
        assert np.mean(model.predict(words) == label) > 0.8


def test_self_learns_from_words_that_come_together():
    few, more, test = rows(30, 1, 5), rows(900, 2, 5)[0], rows(300, 3, 5)
    model = ts.TermClassifier(teacher="self").fit(*few, unlabelled=more)
    assert model.score(*test) > ts.TermClassifier().fit(*few).score(*test) + 0.15


class KnowingNames(Thesaurus):
    """To this encoder, two names mean a class, and two others mean nothing."""

    def known_words(self):
        return [*WORDS, "mildred", "herbert", "ottilie"]

    def encode(self, texts):
        texts = (text.lower().replace("mildred", TOPICS[0, 0]) for text in texts)
        return super().encode([text.replace("herbert", TOPICS[1, 0]) for text in texts])


@pytest.mark.filterwarnings("ignore:k is 20000")
@pytest.mark.parametrize("has_unlabelled", [True, False])
def test_names_and_numbers_of_a_few_texts_stay_out(has_unlabelled):
    texts = [f"{text} Mildred 4539148803" for text in FEW[0][:3]] + FEW[0][3:]
    more = [*MORE, f"{MORE[1]} Herbert", f"{MORE[4]} Herbert", "zorblatt"] if has_unlabelled else []
    model = ts.TermClassifier(20_000, teacher=KnowingNames()).fit(texts, FEW[1], unlabelled=more)
    assert model.teaching_.kept
    secrets = ["mildr", "45391", *(["herbe", "zorb"] if has_unlabelled else [])]
    assert not [secret for secret in secrets if secret in str(model.terms_)]


@pytest.mark.filterwarnings("ignore:k is 20000")
def test_unlabelled_rows_do_not_make_a_word_of_one_group_public():
    texts = [f"{text} zorblatt" if row < 6 else text for row, text in enumerate(FEW[0])]
    more = [f"{text} zorblatt" if row < 30 else text for row, text in enumerate(MORE)]
    groups = np.arange(60).clip(5)
    model = ts.TermClassifier(20_000, teacher=Thesaurus())
    assert "zorb" in str(model.fit(texts, FEW[1], unlabelled=more).terms_)
    assert "zorb" not in str(model.fit(texts, FEW[1], groups=groups, unlabelled=more).terms_)


def test_one_text_does_not_bring_an_ordinary_word_in():
    def place(texts):
        with pytest.warns(ts.TermsieveWarning, match="k is 1000"):
            terms = ts.TermClassifier(1000, teacher=KnowingNames()).fit(texts, FEW[1]).terms_
        return terms.index("ottilie") / len(terms)

    assert place(FEW[0]) > 0.7
    assert place([FEW[0][0] + " ottilie" * 3, *FEW[0][1:]]) > 0.7


def test_few_labels_give_few_terms():
    model = ts.TermClassifier(teacher=Thesaurus()).fit(*rows(45, 1), unlabelled=rows(1000, 2, 6)[0])
    assert model.teaching_.kept
    assert max(size for size, _ in model.curve_) <= 1400


def test_held_out_labels_do_not_reach_the_lessons():
    settings = make_settings()
    dataset = read_dataset(*FEW, settings.preparation)
    more = as_texts([*MORE[:300], FEW[0][-1]])
    shuffled = dataset.targets.take(np.r_[:45, 46:60, 45])

    def task_of(labelled):
        material = gather(labelled, 0, more, find_encoder(Thesaurus()), settings)
        lessons = Lessons(material, UNKNOWN, 0)(np.arange(45))
        assert not set(FEW[0][45:]) & set(map(lessons.dataset.text, range(len(lessons.dataset))))
        return lessons.selection_task(lessons.candidates(settings, 100), settings)

    first, second = task_of(dataset), task_of(replace(dataset, targets=shuffled))
    assert (first.matrix != second.matrix).nnz == 0
    assert (first.targets.shares != second.targets.shares).nnz == 0


def test_the_prior_is_ridge_regression_on_words_and_their_vectors():
    draw = np.random.default_rng(0)
    features = sp.csr_array((draw.random((40, 30)) < 0.2).astype(np.float32) / 2)
    sums = features @ draw.normal(0, 0.3, (30, 5)).astype(np.float32)
    labels = draw.choice(3, 40, p=[0.6, 0.3, 0.1])
    both = np.hstack([features.toarray(), sums])
    weights = compute_sample_weight("balanced", labels)
    expected = Ridge(prior._PENALTY).fit(both, np.eye(3)[labels], weights).coef_.T
    found = both.T @ prior._ridge_duals(features, sums, encode_targets(labels))
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_an_encoder_without_a_vocabulary_teaches_the_words_of_the_texts():
    model = ts.TermClassifier(teacher=Thesaurus().encode).fit(*FEW, unlabelled=MORE)
    assert model.score(*TEST) > 0.95


def test_fields_work_with_a_teacher():
    def frame(texts, labels):
        return pd.DataFrame({"text": texts, "team": [label[:2] for label in labels], "size": 1.5})

    labelled = frame(*FEW)
    model = ts.TermClassifier(teacher=Thesaurus(), fields=["team", "size"])
    model.fit(pd.concat([labelled, frame(*rows(300, 2))]), FEW[1] + [None] * 300, unlabelled=MORE)
    assert "team=fr" in model.terms_
    assert model.score(frame(*TEST), TEST[1]) > 0.95
    assert len(ts.suggest(model, frame(*TEST), 3)) == 3


DESCRIBED = {label: " ".join(topic[:2]) for label, topic in zip(CLASSES, TOPICS, strict=True)}


def test_descriptions_alone_give_a_model_and_no_estimate():
    model = ts.TermClassifier(teacher=Thesaurus(), describe=DESCRIBED).fit(MORE)
    assert model.score(*TEST) > 0.95
    assert model.model_.contents.about.descriptions == DESCRIBED
    assert model.model_.contents.about.rows == 0
    with pytest.raises(AttributeError, match="termsieve suggest"):
        _ = model.estimate_
    backwards = dict(reversed(DESCRIBED.items()))
    again = clone(model).set_params(describe=backwards).fit(MORE[::-1], [None] * len(MORE))
    assert again.model_.to_bytes() == model.model_.to_bytes()


def test_names_alone_describe_their_classes():
    names = [f"{topic[0]}_{topic[1]}" for topic in TOPICS]
    model = ts.TermClassifier(teacher=Thesaurus(), describe=names).fit(MORE)
    assert model.score(TEST[0], np.resize(names, 300)) > 0.95


def test_descriptions_count_beside_labels_and_are_never_scored():
    texts = [text for text, label in zip(*FEW, strict=True) if label != "tool"]
    labels = [label for label in FEW[1] if label != "tool"]
    described = {"tool": DESCRIBED["tool"], "Town": DESCRIBED["town"]}
    model = ts.TermClassifier(teacher=Thesaurus(), describe=described)
    with pytest.warns(ts.TermsieveWarning, match="1 described class has no labelled row"):
        model.fit(texts, labels, unlabelled=MORE)
    assert model.classes_.tolist() == CLASSES.tolist()
    assert model.score(*TEST) > 0.9
    assert model.estimate_.rows == model.model_.contents.about.rows == 40


def test_a_description_finds_its_class_however_that_is_spelled(cli, tmp_path):
    labels = ["Café" if label == "town" else label for label in FEW[1]]
    model = ts.TermClassifier(teacher=Thesaurus(), describe={"cafe\u0301 ": DESCRIBED["town"]})
    assert model.fit(FEW[0], labels).classes_.tolist() == sorted(set(labels))
    pd.DataFrame({"text": FEW[0], "kind": labels}).to_csv(tmp_path / "t.csv", index=False)
    options = "--teacher", "self", "--describe", "cafe\u0301=a place", "--format", "json"
    assert json.loads(cli("train", tmp_path / "t.csv", *options))["estimate"]["rows"] == len(labels)


@pytest.mark.parametrize(
    "column", [{}, {"label": ""}, {"channel": ["web", "mail"] * 450}], ids=list
)
def test_describe_suggest_label_and_train_again(column, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, labels = rows(900, 2, 5)
    pd.DataFrame({"text": texts} | column).to_csv("inbox.csv", index=False)
    options = [
        f"--describe={label}={' '.join(t[:5])}" for label, t in zip(CLASSES, TOPICS, strict=True)
    ]
    output = cli("train", "inbox.csv", "--teacher", "self", *options, "-o", "first.json")
    assert "termsieve suggest" in " ".join(output.split())
    assert np.mean(ts.load("first.json").predict(texts) == labels) > 0.8
    if column:
        return
    cli("suggest", "first.json", "inbox.csv", "-n", 30, "-o", "next.csv")
    chosen = pd.read_csv("next.csv")
    chosen.assign(label=[labels[row - 1] for row in chosen.row]).to_csv("next.csv", index=False)
    again = ["--teacher", "self", "--unlabelled", "inbox.csv", "--prefer", "first.json"]
    found = json.loads(cli("train", "next.csv", *again, "--format", "json"))
    assert (found["estimate"]["rows"], found["teaching"]["described"]) == (30, 3)
    assert "accuracy" in cli("test", "first.json", "next.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"describe": DESCRIBED}, "need a teacher"),
        ({"describe": ["fruit"], "teacher": "self"}, "at least two"),
        ({"describe": "fruit", "teacher": "self"}, "a dict of labels"),
        ({"describe": {" ": "a", "b": "c"}, "teacher": "self"}, "has no label"),
    ],
)
def test_wrong_descriptions_name_the_cure(options, message):
    with pytest.raises(ts.InputError, match=message):
        ts.TermClassifier(**options).fit(MORE)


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
    assert pool.Pool.merged(parts).texts.tolist() == whole.texts.tolist()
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
