import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import termsieve as ts
from termsieve.counts.targets import encode_targets
from termsieve.model.decisions import Decisions
from termsieve.model.scoring import Matches
from termsieve.training.data import read_dataset
from termsieve.training.settings import make_settings
from termsieve.training.splits import validation_splits
from termsieve.training.train import train
from termsieve.training.trainer import TrainingData


def estimate(texts, labels, groups=None, **choices):
    plan = make_settings(**choices)
    dataset = read_dataset(texts, labels, plan.preparation, groups=groups)
    return train(TrainingData(dataset), plan, estimate=True).estimate


def confusion_counts(*arguments):
    return Matches.of(*arguments).counts()


def noise(seed, rows=60):
    words = np.random.default_rng(seed).integers(2000, size=(rows, 100))
    return [" ".join(f"w{word}" for word in row) for row in words], [0, 1] * (rows // 2)


@pytest.mark.parametrize(
    "choices", [{"k": 50, "method": "chi2"}, {"k": 50}, {"k": "auto", "method": "ig"}]
)
def test_noise_is_estimated_at_chance(choices):
    scores = [estimate(*noise(seed), **choices).accuracy for seed in range(4)]
    assert 0.4 < np.mean(scores) < 0.6


def test_copies_of_a_text_stay_on_one_side():
    texts, labels = noise(0)
    copies = [*texts, *(f"  {text.upper()}" for text in texts), *(f"{text}!" for text in texts)]
    assert estimate(copies, labels * 3, method="none", symbols=True).accuracy < 0.7


def test_a_group_stays_on_one_side():
    texts, labels = noise(0)
    related = [f"{text} {ending}" for ending in "abc" for text in texts]
    assert estimate(related, labels * 3, method="none").accuracy > 0.9
    assert estimate(related, labels * 3, [*range(60)] * 3, method="none").accuracy < 0.7


def test_the_estimate_is_what_refitting_on_each_fold_gives(example):
    texts, labels = map(np.array, example)
    predicted = labels.copy()
    for kept, held, *_ in validation_splits(read_dataset(*example, make_settings().preparation), 0):
        terms = ts.TermClassifier(30, method="ig").fit(texts[kept], labels[kept]).terms_
        # Each class of a fold stands for the whole class.
        weights = [np.sum(labels == c) / np.sum(labels[kept] == c) for c in labels[kept]]
        model = ts.TermClassifier(30, method="ig", classifier="nb", force=terms)
        predicted[held] = model.fit(texts[kept], labels[kept], weights).predict(texts[held])
    found = estimate(*example, k=30, method="ig", classifier="nb")
    assert found.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert found.majority["accuracy"] == pytest.approx(
        max(np.mean(labels == c) for c in set(labels))
    )


@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_auto_takes_the_fewest_terms_near_the_best(example, tolerance):
    model = ts.TermClassifier(method="chi2", tolerance=tolerance).fit(*example)
    best = max(score for _, score in model.curve_)
    fewest = min(size for size, score in model.curve_ if score >= best - tolerance)
    assert 0.98 * fewest <= len(model.terms_) <= fewest


@pytest.mark.parametrize("seed", range(4))
def test_the_curve_says_why_a_smaller_size_that_scores_as_well_lost(cli, example_file, seed):
    shown = cli("train", example_file, "--seed", seed).partition("Estimate")[0]
    lines = re.findall(r"([\d,]+) +(\d\.\d{3}) +#+(.*)", shown)
    chosen = next(at for at, line in enumerate(lines) if "chosen" in line[2])
    assert all("but" in note for _, score, note in lines[:chosen] if score >= lines[chosen][1])


def rare_class(sure_words):
    """1,000 texts, 40 of them rare. So many of those say `alarm`; the others are like the rest."""
    draw = np.random.default_rng(0)
    words = ["".join(draw.choice(list("abcdefghij"), 6)) for _ in range(1500)]
    texts = [" ".join(["the", "of", *draw.choice(words, 12)]) for _ in range(1000)]
    texts[:sure_words] = [f"{text} alarm" for text in texts[:sure_words]]
    return texts, ["rare"] * 40 + ["other"] * 960


def test_a_few_rows_of_a_rare_class_do_not_vouch_for_a_tiny_model(cli, tmp_path):
    rows = "".join(f"{text},{label}\n" for text, label in zip(*rare_class(30), strict=True))
    (tmp_path / "rows.csv").write_text(f"text,label\n{rows}")
    shown = cli("train", tmp_path / "rows.csv")
    assert re.search(r" 500 .* chosen", shown)
    assert re.search(r" 20 .* but rests on too few rows of a rare class", shown)


def test_a_tiny_model_that_never_misses_a_rare_class_is_kept():
    assert len(ts.TermClassifier().fit(*rare_class(40)).terms_) <= 5


def test_the_default_model_has_no_term_without_weight(example):
    model = ts.TermClassifier(tolerance=0, min_df=1).fit(*example).model_
    assert all(term.weight for term in model.term_weights())


@pytest.mark.parametrize("size", [1000, 6000])
def test_max_size_is_kept_and_nearly_filled(request, example, size):
    model = ts.TermClassifier(500, max_size=f"{size / 1000}kB").fit(*example)
    assert len(model.model_.to_bytes()) <= size
    if size == 1000:
        reason = "one more term does not fit, so this file fills only 92%"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    assert len(model.model_.to_bytes()) > 0.93 * size


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 4), st.integers(1, 3)), min_size=1))
def test_measures_match_scikit_learn(rows):
    truth, given_labels, weights = map(np.array, zip(*rows, strict=True))
    decisions = Decisions(given_labels, weights, np.arange(len(rows) + 1), weights)
    found = confusion_counts(encode_targets(truth, weights), decisions, np.arange(5))
    pair = {"y_true": truth, "y_pred": given_labels, "sample_weight": weights}
    assert found.accuracy == pytest.approx(metrics.accuracy_score(**pair))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(**pair, average="macro"))
    assert found.confusions.sum() == weights[truth != given_labels].sum()


def test_measures_of_several_labels_match_scikit_learn():
    truth, guess = np.random.default_rng(0).random((2, 200, 4)) < 0.3
    rows, numbers = guess.nonzero()
    decisions = Decisions(numbers, numbers, np.searchsorted(rows, np.arange(201)), np.ones(200))
    found = confusion_counts(encode_targets(truth), decisions, np.arange(4))
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, guess))
    assert found.micro_f1 == pytest.approx(metrics.f1_score(truth, guess, average="micro"))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(truth, guess, average="macro"))


@pytest.mark.parametrize("classifier", ["logistic", "nb"])
def test_auto_gives_probabilities_that_hold_on_new_texts(example, classifier):
    texts, labels = map(np.array, example)
    model = ts.TermClassifier(classifier=classifier).fit(texts[::2], labels[::2])
    confidence = model.predict_proba(texts[1::2]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(texts[1::2], labels[1::2]), abs=0.06)


def test_texts_of_signs_alone_are_copies_only_of_the_same_signs():
    texts = ["?!", "", "tea", "?!", ":)", "", "Tea?!"]
    groups = read_dataset(texts, [0, 1] * 3 + [0], make_settings().preparation).groups.tolist()
    assert [groups.index(group) for group in groups] == [0, 1, 2, 0, 4, 5, 2]


def test_copies_with_another_number_do_not_make_random_labels_look_learnable():
    rng = np.random.default_rng(0)
    stems = [" ".join("".join(rng.choice(list("abcdef"), 6)) for _ in range(5)) for _ in range(200)]
    texts = [f"{stem} order {rng.integers(10**6)}" for stem in stems for _ in range(5)]
    labels = np.repeat(rng.integers(2, size=200), 5)
    settings = make_settings(k=200)
    dataset = read_dataset(texts, labels, settings.preparation, groups=np.arange(1000) // 10)
    assert (len(set(dataset.duplicates)), len(set(dataset.groups))) == (200, 100)
    assert train(TrainingData(dataset), settings).estimate.accuracy < 0.62


def test_the_counts_of_batches_add_up_alike_in_any_order():
    random, batches = np.random.default_rng(0), []
    for truth, guess in random.integers(2, size=(30, 2, 20)):
        decisions = Decisions(guess, random.random(20), np.arange(21), np.ones(20))
        batches.append(confusion_counts(encode_targets(truth), decisions, np.arange(2)))
    orders = (random.permutation(batches) for _ in range(10))
    assert len({sum(rest, first).confidence for first, *rest in orders}) == 1
