"""Ranks over corpora, and their tests."""

import re
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs as posthocs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import termsieve as ts
from termsieve.comparison import api, rank_tests
from termsieve.comparison.rank_tests import critical_difference, friedman, rank_gap_p, wilcoxon
from termsieve.report import ranks as rank_text
from termsieve.report.rank_chart import rank_groups

GRID = {"methods": ["ig", "df", "mi"], "k": [20, 100], "classifiers": "nb", "cv": 2}
seeds = st.integers(0, 10**6)

pytestmark = pytest.mark.filterwarnings("ignore:With . co")


def scores(seed, blocks, methods):
    table = np.random.default_rng(seed).integers(0, 5, (blocks, methods)).astype(float)
    table[0, :2] = 0, 1
    return table


@settings(max_examples=20)
@given(seeds, st.integers(31, 50), st.integers(3, 6))
def test_with_many_blocks_friedman_is_scipys_even_with_ties(seed, blocks, methods):
    table = scores(seed, blocks, methods)
    found, expected = friedman(table), stats.friedmanchisquare(*table.T)
    assert (found.statistic, found.p) == pytest.approx(tuple(expected), abs=1e-6)
    assert found.mean_ranks == pytest.approx(stats.rankdata(-table, axis=1).mean(axis=0))


@settings(max_examples=20)
@given(seeds, st.sampled_from([(2, 2), (7, 2), (2, 4), (3, 4), (5, 3)]))
def test_with_few_blocks_friedman_counts_every_order(seed, shape):
    table = scores(seed, *shape)
    ranks = stats.rankdata(table, axis=1)
    every = np.array(list(product(*map(permutations, ranks)))).sum(axis=1)
    expected = np.mean((every**2).sum(axis=1) >= (ranks.sum(axis=0) ** 2).sum())
    found = friedman(table)
    assert (found.p, found.iman_davenport_p) == pytest.approx((expected, expected))
    assert found.distribution == "exact"


def test_two_corpora_that_agree_prove_little():
    assert friedman(np.array([[3.0, 2, 1]] * 2)).iman_davenport_p == pytest.approx(1 / 6)
    assert friedman(np.ones((3, 4))).p == pytest.approx(1)


def test_sampled_orders_come_close_whatever_the_order_of_the_methods(monkeypatch):
    table = scores(3, 6, 4)
    exact = friedman(table).p
    monkeypatch.setattr(rank_tests, "_MOST_SUMS", 0)
    sampled = friedman(table)
    assert (sampled.distribution, sampled.p) == ("sampled", pytest.approx(exact, abs=0.005))
    assert friedman(table[::-1, ::-1]).p == sampled.p


def test_iman_and_davenports_form_is_an_analysis_of_variance_of_the_ranks():
    table = np.random.default_rng(0).random((40, 4))
    ranks = stats.rankdata(table, axis=1)
    between, residual = ranks.mean(axis=0) - 2.5, ranks - ranks.mean(axis=0)
    f = (40 * (between**2).sum() / 3) / ((residual**2).sum() / 117)
    assert friedman(table).iman_davenport_p == pytest.approx(stats.f.sf(f, 3, 117))


@settings(max_examples=10)
@given(seeds, st.integers(2, 12), st.integers(3, 6))
def test_the_tests_of_a_gap_are_scikit_posthocs(seed, blocks, methods):
    table = np.random.default_rng(seed).random((blocks, methods))
    means = stats.rankdata(table, axis=1).mean(axis=0)
    gaps = means[1:] - means[0]
    nemenyi = posthocs.posthoc_nemenyi_friedman(table)[0][1:]
    assert [rank_gap_p(g, methods, blocks) for g in gaps] == pytest.approx([*nemenyi], abs=1e-6)
    dunn = (posthocs.posthoc_siegel_friedman(table)[0][1:] * (methods - 1)).clip(upper=1)
    assert [rank_gap_p(g, methods, blocks, control=True) for g in gaps] == pytest.approx([*dunn])


@pytest.mark.parametrize(
    ("methods", "control", "q"),  # Table 5 of Demšar (2006)
    [(2, False, 1.960), (4, False, 2.569), (10, False, 3.164), (4, True, 2.394), (10, True, 2.773)],
)
def test_demsars_critical_values(methods, control, q):
    expected = q * np.sqrt(methods * (methods + 1) / (6 * 14))
    assert critical_difference(methods, 14, control=control) == pytest.approx(expected, abs=1e-3)


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9))
def test_wilcoxon_counts_every_choice_of_signs(differences):
    kept = np.array([d for d in differences if d])
    ranks = stats.rankdata(abs(kept))
    sums = np.array(list(product([-1, 1], repeat=len(kept)))) @ ranks
    expected = np.mean(abs(sums) >= abs(np.sign(kept) @ ranks))
    assert wilcoxon(np.array(differences, float)) == pytest.approx(expected)


def test_wilcoxon_with_a_tie_and_with_many_blocks():
    assert wilcoxon(np.arange(6.0)) == 0.0625
    many = np.random.default_rng(0).normal(0.2, size=45)
    assert wilcoxon(many) == pytest.approx(stats.wilcoxon(many, method="exact").pvalue)


@pytest.mark.parametrize(
    ("against", "groups"), [(None, [(1, 1.5), (1.5, 2.4)]), ("b", [(1, 2.4)]), ("e", [])]
)
def test_the_diagram_joins_what_the_tests_cannot_tell_apart(against, groups):
    means = dict(zip("abcde", [1, 1.5, 2.2, 2.4, 5], strict=True))
    pairs = [
        {"first": a, "second": b, "ranks_higher": a if means[b] - means[a] >= 1 else None}
        for a, b in product(means, means)
        if a < b and against in (None, a, b)
    ]
    ranks = [{"name": name, "mean_rank": rank} for name, rank in means.items()]
    assert rank_groups({"ranks": ranks, "pairs": pairs, "against": against}) == groups


@pytest.fixture(scope="module")
def thirds(example):
    texts, labels = example
    return {str(n): (texts[n::3], labels[n::3]) for n in range(3)}


@pytest.mark.parametrize(
    ("rank_at", "sizes", "classifiers", "words"),
    [
        (None, [100], ["nb"], "100 terms with nb"),
        ((20, "bernoulli-nb"), [20], ["bernoulli-nb"], "20 terms with bernoulli-nb"),
        ("all", [20, 100], ["nb"], "2 sizes with nb"),
        (["all", "nb", "bernoulli-nb"], [20, 100], ["nb", "bernoulli-nb"], "2 sizes with nb and"),
    ],
)
def test_methods_are_ranked_where_asked(thirds, rank_at, sizes, classifiers, words):
    found = ts.compare(thirds, **GRID | {"classifiers": ["nb", "bernoulli-nb"]}, rank_at=rank_at)
    rows = found.to_frame().query("k in @sizes and classifier in @classifiers")
    table = rows.pivot(index=["corpus", "k", "classifier"], columns="name", values="macro_f1")
    ranks, means = found.friedman, table.rank(axis=1, ascending=False).mean()
    assert {each["name"]: each["mean_rank"] for each in ranks["ranks"]} == pytest.approx(
        dict(means)
    )
    assert ranks["statistic"] == pytest.approx(stats.friedmanchisquare(*table.T.values).statistic)
    long = pd.DataFrame(table.to_dict("list")).melt()
    expected = {
        "nemenyi_p": posthocs.posthoc_nemenyi_friedman(table.reset_index(drop=True)),
        "wilcoxon_p": posthocs.posthoc_wilcoxon(long, "value", "variable"),
        "wilcoxon_holm_p": posthocs.posthoc_wilcoxon(long, "value", "variable", p_adjust="holm"),
    }
    assert len(ranks["pairs"]) == 3
    for pair in ranks["pairs"]:
        for name, p in expected.items():
            assert pair[name] == pytest.approx(p[pair["first"]][pair["second"]])
    shown = " ".join(str(found).split())
    assert f"Mean rank over 3 corpora at {words}" in shown
    assert ("share their data" in shown) == (len(table) > 3)
    assert {row["against"] for row in found.wins} == {ranks["ranks"][0]["name"]}


def test_against_one_method_only_its_pairs_are_tested_and_named(thirds, tmp_path):
    grid = GRID | {"k": [10, 20, 40, 100], "rank_at": "all"}
    found = ts.compare(thirds, **grid, against="mi")
    pairs = found.friedman["pairs"]
    assert [(pair["first"], pair["second"]) for pair in pairs] == [("mi", "ig"), ("mi", "df")]
    assert pairs[0]["wilcoxon_holm_p"] == pytest.approx(2 * pairs[0]["wilcoxon_p"])
    assert found.friedman["critical_difference"] == pytest.approx(
        2.241 * (12 / 72) ** 0.5, abs=1e-3
    )
    found.save_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "By the Bonferroni–Dunn test, ig ranks above mi" in page
    assert rank_text.score_and_rank(found.friedman["ranks"][0], "2") in page


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_equal_mean_ranks_are_a_tie(thirds, tmp_path, names):
    found = ts.compare(thirds, **GRID | {"methods": dict.fromkeys(names, "ig")})
    found.save_report(tmp_path / "r.html")
    headline = re.search("<h1>(.*?)</h1>", (tmp_path / "r.html").read_text(encoding="utf-8"))[1]
    assert headline == "a and b tie for the best mean rank over 3 corpora."


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["ig", "df"], "no difference between two methods can be significant"),
        (["ig", "df", "mi"], r"Wilcoxon's test cannot be significant \(it needs 7 corpora\)"),
    ],
)
def test_too_few_corpora_are_named_before_the_run(thirds, monkeypatch, methods, message):
    monkeypatch.setattr(api, "run_grid", lambda *arguments: 1 / 0)
    with pytest.warns(ts.TermsieveWarning, match=message), pytest.raises(ZeroDivisionError):
        ts.compare(thirds, **GRID | {"methods": methods})


def test_a_method_without_that_size_is_not_ranked_unless_it_sets_its_own(thirds):
    sizes = {"ig": [20], "df": [20], "mi": [30], "chi2": ["auto"]}
    grid = {"methods": [*sizes], "k": sizes, "options": {"chi2": {"percent": 5}}}
    ranks = ts.compare(thirds, **GRID | grid).friedman
    assert {each["name"] for each in ranks["ranks"]} == {"ig", "df", "chi2"}
    assert (ranks["k"], ranks["left_out"]) == (20, ["mi"])


def test_the_best_mean_rank_is_not_called_a_win_over_all(thirds):
    found = ts.compare(thirds, **GRID)
    assert found.friedman["pairs"][0]["nemenyi_p"] > 0.05
    headline = rank_text.headline(found.friedman)
    assert re.search("its lead could be chance|significantly ahead of 1 of the 2 others", headline)
