from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs as posthocs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

import termsieve as ts
from termsieve.comparison.measures import roc_auc, stability
from termsieve.comparison.statistics import (
    corrected_stability,
    critical_difference,
    friedman,
    holm,
    nemenyi,
    paired_t_test,
    wilcoxon,
)
from termsieve.counts.targets import encode_targets
from termsieve.report.charts import rank_groups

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
    assert friedman(np.ones((3, 4))).p == 1


@given(seeds, st.integers(2, 8), st.integers(3, 6))
def test_friedman_is_scipys_even_with_ties(seed, corpora, methods):
    table = np.random.default_rng(seed).integers(0, 5, (corpora, methods)).astype(float)
    table[0, :2] = 0, 1
    found, expected = friedman(table), stats.friedmanchisquare(*table.T)
    assert found.statistic == pytest.approx(expected.statistic, abs=1e-9)
    assert found.p == pytest.approx(expected.pvalue, abs=1e-6)
    assert found.mean_ranks == pytest.approx(stats.rankdata(-table, axis=1).mean(axis=0))


@settings(max_examples=15)
@given(seeds, st.integers(2, 12), st.integers(3, 6))
def test_nemenyi_is_scikit_posthocs(seed, corpora, methods):
    table = np.random.default_rng(seed).integers(0, 9, (corpora, methods)).astype(float)
    ranks = friedman(table).mean_ranks
    found = [nemenyi(ranks[0] - other, methods, corpora) for other in ranks]
    assert found == pytest.approx(posthocs.posthoc_nemenyi_friedman(table)[0].tolist(), abs=1e-6)


def test_demsars_critical_values():
    for methods, q in (2, 1.960), (4, 2.569), (10, 3.164):  # Table 5a of Demšar (2006)
        expected = q * np.sqrt(methods * (methods + 1) / (6 * 14))
        assert critical_difference(methods, 14) == pytest.approx(expected, abs=1e-3)


def test_iman_and_davenports_form_is_an_analysis_of_variance_of_the_ranks():
    table = np.random.default_rng(0).random((7, 4))
    ranks = stats.rankdata(table, axis=1)
    between, residual = ranks.mean(axis=0) - 2.5, ranks - ranks.mean(axis=0)
    f = (7 * (between**2).sum() / 3) / ((residual**2).sum() / 18)
    assert friedman(table).iman_davenport_p == pytest.approx(stats.f.sf(f, 3, 18))


def test_wilcoxon_by_counting_signs():
    assert wilcoxon(np.arange(1.0, 7)) == pytest.approx(2 / 2**6)
    assert wilcoxon(np.array([-1.0, 2, 3, 4, 5, 6])) == pytest.approx(4 / 2**6)
    assert wilcoxon(np.zeros(4)) == 1


def test_the_diagram_joins_only_the_longest_runs():
    assert rank_groups([1, 1.5, 2.2, 2.4, 5], 1) == [(1, 1.5), (1.5, 2.4)]


@pytest.fixture(scope="module")
def thirds(example):
    texts, labels = example
    return {str(n): (texts[n::3], labels[n::3]) for n in range(3)}


@pytest.mark.parametrize(
    ("rank_at", "k", "classifier"), [(None, 100, "nb"), ((20, "bernoulli-nb"), 20, "bernoulli-nb")]
)
def test_methods_alone_are_ranked_at_one_setting(thirds, rank_at, k, classifier):
    grid = GRID | {"classifiers": ["nb", "bernoulli-nb"]}
    found = ts.compare(thirds, **grid, cv=3, rank_at=rank_at)
    rows = [r for r in found.results if (r["k"], r["classifier"]) == (k, classifier)]
    table = {n: [r["macro_f1"] for r in rows if r["name"] == n] for n in GRID["methods"]}
    ranks, by_corpus = found.friedman, np.array([*table.values()]).T
    assert sorted(each["name"] for each in ranks["ranks"]) == sorted(table)
    assert ranks["p"] == pytest.approx(stats.friedmanchisquare(*table.values()).pvalue)
    long = pd.DataFrame(table).melt()
    expected = {
        "nemenyi_p": posthocs.posthoc_nemenyi_friedman(pd.DataFrame(by_corpus, columns=[*table])),
        "wilcoxon_p": posthocs.posthoc_wilcoxon(long, "value", "variable"),
        "wilcoxon_holm_p": posthocs.posthoc_wilcoxon(long, "value", "variable", p_adjust="holm"),
    }
    assert len(ranks["pairs"]) == 3
    for pair in ranks["pairs"]:
        for name, p in expected.items():
            assert pair[name] == pytest.approx(p[pair["first"]][pair["second"]])
    assert f"Mean rank over 3 corpora at {k} terms with {classifier}" in str(found)
    assert {row["against"] for row in found.wins} == {ranks["ranks"][0]["name"]}


def test_a_method_without_that_size_is_not_ranked_unless_it_sets_its_own(thirds):
    sizes = {"ig": [20], "df": [20], "mi": [30], "chi2": ["auto"]}
    grid = {"methods": [*sizes], "k": sizes, "options": {"chi2": {"percent": 5}}}
    ranks = ts.compare(thirds, **grid, classifiers="nb", cv=2).friedman
    assert {each["name"] for each in ranks["ranks"]} == {"ig", "df", "chi2"}
    assert (ranks["k"], ranks["left_out"]) == (20, ["mi"])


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
