from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

import termsieve as ts
from termsieve.comparison.measures import roc_auc, stability
from termsieve.comparison.statistics import corrected_stability, holm, paired_t_test
from termsieve.counts.targets import encode_targets

GRID = {"methods": ["ig", "df", "mi"], "k": [20, 100], "classifiers": "nb"}
seeds = st.integers(0, 10**6)


def scores(found, method, k):
    return np.array([r["macro_f1"] for r in found.folds if (r["method"], r["k"]) == (method, k)])


def test_the_paired_tests_are_scipys(example):
    found = ts.compare(*example, **GRID, significance="paired", against="ig")
    assert len(found.significance) == 4
    for row in found.significance:
        ours, theirs = scores(found, "ig", row["k"]), scores(found, row["method"], row["k"])
        side = "greater" if ours.mean() > theirs.mean() else "less"
        assert row["p"] == pytest.approx(stats.ttest_rel(ours, theirs, alternative=side).pvalue)
    for row in found.wins:
        means = ([scores(found, m, k).mean() for k in GRID["k"]] for m in ("ig", row["name"]))
        expected = stats.ttest_rel(*means, alternative="greater").pvalue
        assert row["p_over_settings"] == pytest.approx(expected)
        (papers,) = (test for test in found.over_sizes if test["name"] == row["name"])
        assert papers["p"] == pytest.approx(expected)
        assert f"{expected:.3f}" in found.to_latex().partition("p over sizes &")[2]
    assert "ig over all sizes" in str(found)


def test_the_corrected_test_widens_scipys_by_the_overlap_and_holm_adjusts_it(example):
    found = ts.compare(*example, **GRID, repeats=3, against="ig")
    for k in GRID["k"]:
        rows = [row for row in found.significance if row["k"] == k]
        plain = [
            stats.ttest_rel(scores(found, "ig", k), scores(found, r["method"], k)) for r in rows
        ]
        raw = [2 * stats.t.sf(abs(t.statistic) / np.sqrt(1 + 15 / 4), 14) for t in plain]
        adjusted = [min(1, max(2 * min(raw), p)) for p in raw]
        assert [row["p"] for row in rows] == pytest.approx(adjusted)
    for row in found.wins:
        tests = [test for test in found.significance if test["name"] == row["name"]]
        assert row["wins"] == sum(test["p"] < 0.05 and test["difference"] > 0 for test in tests)
        assert row["wins"] + row["ties"] + row["losses"] == 2
    assert found.wins[1]["wins"] == 2


def test_one_split_gets_about_the_binomial_error(example):
    errors = []
    for seed in range(6):
        best = ts.compare(*example, **GRID, holdout=0.5, measure="accuracy", random_state=seed).best
        errors.append(
            best["standard_error"] / np.sqrt(best["accuracy"] * (1 - best["accuracy"]) / 219)
        )
    assert np.mean(errors) == pytest.approx(1, abs=0.25)


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]


def test_students_sleep_data():
    extra_sleep = np.array([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])
    assert 2 * paired_t_test(extra_sleep) == pytest.approx(0.002833, abs=1e-6)


def test_differences_that_never_vary():
    assert paired_t_test(np.zeros(5)) == 1
    assert paired_t_test(np.full(5, 0.25)) < 1e-9


@given(seeds, st.integers(2, 6))
def test_with_equal_sizes_corrected_stability_is_kunchevas_index(seed, folds):
    """Nogueira, Sechidis and Brown prove that the two agree."""
    rng, k, d = np.random.default_rng(seed), 4, 11
    chosen = [rng.choice(d, k, replace=False).tolist() for _ in range(folds)]
    shared = np.mean([len({*a} & {*b}) for a, b in combinations(chosen, 2)])
    assert corrected_stability(chosen, d) == pytest.approx((shared * d - k**2) / (k * (d - k)))


def test_keeping_most_terms_at_random_is_not_called_stable(example):
    def noise(counts):
        return np.random.default_rng(int(counts.a.sum())).random(counts.a.shape)

    row = ts.compare(*example, methods=[noise], k="60%", classifiers="nb").results[0]
    assert row["stability"] > 0.3
    assert abs(row["corrected_stability"]) < 0.15


def test_class_scores_and_deviations_are_those_of_scikit_learn(example):
    found = ts.compare(*example, methods="ig", k=40, classifiers="nb", cv=3)
    (texts, labels), folds = map(np.array, example), []
    for training, test in found.splits:
        model = ts.TermClassifier(40, method="ig", classifier="nb")
        answers = model.fit(texts[training], labels[training]).predict(texts[test])
        folds.append(precision_recall_fscore_support(labels[test], answers, zero_division=0))
    names = "precision", "recall", "f1", "support"
    ours = [[row[n] for row in found.class_scores if row["name"] == "ig"] for n in names]
    assert ours == pytest.approx(np.mean(folds, axis=0) * [[1], [1], [1], [3]])
    deviation = np.std([f1.mean() for _, _, f1, _ in folds], ddof=1)
    assert found.results[0]["standard_deviation"] == pytest.approx(deviation)
    assert f"± {deviation:.3f}" in found.to_markdown()


@given(seeds)
def test_roc_auc_is_scikit_learns_with_ties_and_unseen_classes(seed):
    rng = np.random.default_rng(seed)
    labels = np.array([*"abc", *rng.choice([*"abc"], 20)])
    probabilities = rng.integers(0, 4, (len(labels), 3)) / 4
    areas = [roc_auc_score(labels == c, probabilities[:, at]) for at, c in ((2, "a"), (0, "c"))]
    found = roc_auc(encode_targets(labels), probabilities, np.array([*"cza"]))
    assert found == pytest.approx(np.mean([*areas, 0.5]))


def test_stability_is_the_mean_overlap():
    assert stability(["ab", "bc", "ab"]) == pytest.approx((1 / 3 + 1 + 1 / 3) / 3)
    assert stability(["ab"]) is None


def test_the_verdict_takes_the_fewest_terms_that_are_as_good():
    texts = [f"{word} x{n} the" for n in range(30) for word in ("tea", "win")]
    found = ts.compare(
        texts, ["ham", "spam"] * 30, methods=["ig", "df"], k=[2, 10], classifiers="nb"
    )
    assert found.summary.startswith("Use ")
    assert (found.best["k"], found.best["macro_f1"]) == (2, 1)


def test_noise_is_seldom_recommended_but_signal_is_even_on_two_folds(example):
    advice = []
    for seed in range(20):
        labels = np.random.default_rng(seed).permutation(example[1][:120])
        advice.append(ts.compare(example[0][:120], labels, **GRID, cv=2).summary)
    assert sum(text.startswith("Use") for text in advice) <= 2
    assert ts.compare(*example, **GRID, cv=2).summary.startswith("Use")
