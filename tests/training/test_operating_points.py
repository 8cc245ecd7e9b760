"""Thresholds, judged on fresh rows from the same source as those that chose them."""

import re

import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.metrics import average_precision_score, f1_score, precision_score, recall_score

import termsieve as ts
from termsieve.counts.targets import encode_targets
from termsieve.model.decisions import DecisionRule
from termsieve.training.precision_recall import Curves
from termsieve.training.thresholds import label_thresholds, lower_bound

WORDS = [a + b + "o" for a in "bcdfgh" for b in "aeiulmnrst"]
CLASSES = np.array(["ham", "sale", "spam"])


def source(rows, seed, shares=(0.7, 0.2, 0.1)):
    """Texts of eight words, each of which leans towards one class."""
    random = np.random.default_rng(seed)
    numbers = random.choice(3, rows, p=shares)
    own = 20 * numbers[:, None] + random.integers(20, size=(rows, 8))
    words = np.where(random.random((rows, 8)) < 0.45, own, random.integers(60, size=(rows, 8)))
    return [" ".join(WORDS[w] for w in row) for row in words], CLASSES[numbers]


TRAINING, (TEXTS, TRUTH) = source(3000, 0), source(8000, 1)


def fitted(data=TRAINING, **goals):
    return ts.TermClassifier(60, method="chi2", **goals).fit(*data)


def rates(model, label="spam"):
    given = model.predict(TEXTS) == label
    return precision_score(label == TRUTH, given), recall_score(label == TRUTH, given)


def test_precision_and_recall_hold_without_much_to_spare():
    assert rates(fitted())[0] < 0.9
    assert 0.92 <= rates(fitted(min_precision={"spam": 0.93}))[0] < 0.98
    assert 0.89 <= rates(fitted(min_recall={"spam": 0.9}))[1] < 0.95
    precision, recall = rates(fitted(min_precision={"spam": 0.6}, min_recall={"spam": 0.6}))
    assert min(precision, recall) > 0.6


def test_one_precision_for_every_class():
    model = fitted(min_precision=0.93)
    assert min(rates(model, label)[0] for label in CLASSES) >= 0.92
    assert None in model.predict(TEXTS).tolist()


def test_accuracy_holds_and_the_estimate_tells_the_cost():
    model = fitted(min_accuracy=0.96)
    answers = model.predict(TEXTS)
    answered = np.not_equal(answers, None)
    assert 0.955 <= (answers == TRUTH)[answered].mean() < 0.975
    assert model.estimate_.answered == pytest.approx(answered.mean(), abs=0.03)
    assert model.estimate_.accuracy == pytest.approx((answers == TRUTH).mean(), abs=0.03)
    assert model.operating_point_["overall"]["answered"]["before"] == 1
    assert not fitted(min_accuracy=0.5).model_.contents.rule.abstains


@pytest.mark.parametrize("goal", ["min_precision", "min_recall", "min_accuracy"])
def test_a_refusal_names_a_target_that_works(goal):
    def ask(value):
        return fitted(
            source(400, 0), **{goal: value if goal == "min_accuracy" else {"spam": value}}
        )

    with pytest.raises(ts.InputError, match="cannot be reached") as refusal:
        ask(1.0)
    best = float(re.search(r"is (0\.\d+)\. Ask for that", str(refusal.value))[1])
    ask(best)
    with pytest.raises(ts.InputError, match="cannot be reached"):
        ask(best + 0.001)


@pytest.mark.parametrize(
    ("goals", "cause"),
    [
        ({"min_precision": {"spm": 0.9}}, "did you mean spam"),
        ({"min_recall": {"spam": 90}}, "up to 1"),
        ({"min_accuracy": "high"}, "give a number"),
        ({"out_of_scope": ["one", "two"]}, "at least 10"),
        ({"min_precision": {"spam": 0.95}, "min_recall": {"spam": 0.95}}, "with a precision"),
        ({"min_accuracy": 0.99, "min_recall": {"spam": 0.95}}, "beside the other targets"),
    ],
)
def test_targets_that_make_no_sense(goals, cause):
    with pytest.raises(ts.InputError, match=cause):
        fitted(**goals)


def test_out_of_scope_texts_go_unanswered(tmp_path):
    def foreign(rows, seed):  # they are as sure as any text, but have words of their own
        texts, _ = source(rows, seed)
        return [f"{text} {WORDS[0]} {WORDS[20]} {WORDS[40]}" for text in texts]

    model, new = fitted(out_of_scope=foreign(150, 2)), foreign(500, 3)
    assert np.equal(model.predict(new), None).mean() > 0.9
    assert np.equal(model.predict(TEXTS), None).mean() < 0.1
    model.save(tmp_path / "m.json")
    assert (ts.load(tmp_path / "m.json").predict_proba(new) == model.predict_proba(new)).all()
    limited = fitted(out_of_scope=foreign(150, 2), max_size=2000)
    assert limited.estimate_
    assert len(limited.model_.to_bytes()) <= 2000


def test_thresholds_and_records_do_not_depend_on_the_order_of_rows(example):
    foreign = [f"how far is {word} from here" for word in WORDS[:20]]

    def saved(step):
        goals = {"min_recall": {"bug": 0.5}, "out_of_scope": foreign[::step]}
        model = ts.TermClassifier(100, language="en", **goals)
        return model.fit(example[0][::step], example[1][::step]).model_.to_bytes()

    assert saved(1) == saved(-1)


def test_targets_with_several_labels():
    def several(texts, labels):
        return texts, [[y, *["sale"] * (WORDS[0] in x)] for x, y in zip(texts, labels, strict=True)]

    _, truth = several(TEXTS, TRUTH)
    given = fitted(several(*TRAINING), min_precision={"spam": 0.93}).predict(TEXTS)
    assert precision_score(["spam" in y for y in truth], ["spam" in y for y in given]) >= 0.92
    given = fitted(several(*TRAINING), min_accuracy=0.85).predict(TEXTS)
    assert (
        np.mean([{*a} == {*b} for a, b in zip(given, truth, strict=True) if a is not None]) > 0.84
    )


def test_labels_get_thresholds_only_where_they_validate_better():
    random = np.random.default_rng(0)
    actual, folds = random.random((3000, 3)) < 0.2, np.arange(3000) % 5
    chances = 1 / (1 + np.exp(-random.normal(6 * actual - 3)))
    rule, truth = DecisionRule("any"), encode_targets(actual.astype(int))
    assert label_thresholds(rule, truth, chances, folds) == (rule, None)
    timid = chances * [1, 0.4, 0.2]
    tuned, _ = label_thresholds(rule, truth, timid, folds)
    assert f1_score(actual, timid > tuned.thresholds, average="macro") > 0.97


def test_the_bound_is_wilsons():
    interval = binomtest(45, 50).proportion_ci(2 * norm.cdf(1.25) - 1, "wilson")
    assert lower_bound(np.array(90.0), 100, 200) == pytest.approx(interval.low)  # weights of 2


def test_curves_agree_with_scikit_learn():
    chances = fitted().predict_proba(TEXTS)
    halves = [slice(3000), slice(3000, None)]
    first, second = (Curves.of(encode_targets(TRUTH[h]), chances[h]) for h in halves)
    for number, label in enumerate(CLASSES):
        found, own = (first + second).of_class(number), chances[:, number]
        expected = average_precision_score(label == TRUTH, own)
        assert found["average_precision"] == pytest.approx(expected, abs=1e-4)
        for point in found["curve"][:-1]:
            given = own >= point["threshold"]
            assert point["precision"] == pytest.approx(precision_score(label == TRUTH, given))
            assert point["recall"] == pytest.approx(recall_score(label == TRUTH, given))


def test_drift_is_told_only_where_there_is_some():
    model = ts.TermClassifier(60).fit(*TRAINING)
    assert model.estimate_.accuracy == pytest.approx(model.model_.estimate_.accuracy, abs=1e-3)
    for seed in range(20):
        texts, labels = source(60, seed + 10)
        assert model.model_.drift(texts) == ts.evaluate(model, texts, labels)["drift"] == []
    texts, labels = source(300, 5, (0.3, 0.2, 0.5))
    assert "is predicted for" in model.model_.drift(texts)[0]
    assert "none of the model's terms" in " ".join(model.model_.drift(["unheard of"] * 100))
    with pytest.warns(ts.TermsieveWarning, match="far below the estimate"):
        ts.evaluate(model, TEXTS[:300], TRUTH[300:600])
    with pytest.warns(ts.TermsieveWarning, match="is the label of"):
        ts.evaluate(model, texts, labels)


@pytest.mark.parametrize(("name", "label"), [("sms", "spam"), ("sls", "positive")])
def test_precision_holds_on_public_corpora(corpus, name, label):
    model = ts.TermClassifier(300, min_precision={label: 0.9}).fit(*corpus(name, "train"))
    texts, labels = corpus(name, "test")
    right = np.equal(labels, label)[model.predict(texts) == label]
    assert binomtest(right.sum(), len(right), 0.9, "less").pvalue > 0.05
