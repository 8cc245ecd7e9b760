import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_filters import random_corpus, select

from termsieve import __version__
from termsieve.scores import evaluate, filter, formulas
from termsieve.selectors.registry import METHODS, find_method, is_nested, method_options
from termsieve.support.errors import InputError

ROOT = Path(__file__).parents[2]
CORPUS = random_corpus(0)


def test_options_come_as_values_or_strings():
    typed = {"combine": "max", "percent": 12.5, "per_document": np.int64(3), "threshold": None}
    text = {"combine": "max", "percent": "12.5", "per-document": "3", "threshold": "none"}
    options = method_options(METHODS["mrf"], text)
    assert options == method_options(METHODS["mrf"], typed)
    assert (options.percent, options.per_document) == (12.5, 3)


@pytest.mark.parametrize(
    ("method", "values", "message"),
    [
        ("ig", {"precent": 5}, "did you mean percent"),
        ("ig", {"combine": "roundrobin"}, "did you mean round-robin"),
        ("ig", {"percent": "120"}, "percent cannot be '120'.*<= 100"),
        ("ig", {"threshold": "nan"}, "finite"),
        ("mrf", {"per_document": "two"}, "per_document cannot be 'two'.*int"),
        ("none", {"percent": 5}, "takes no options"),
    ],
)
def test_bad_options_are_explained(method, values, message):
    with pytest.raises(InputError, match=message):
        method_options(METHODS[method], values)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("chi", "did you mean chi2"),
        ("IG", "did you mean ig"),
        (None, "no method None"),
        ("union:ig+chi", "did you mean chi2"),
        ("unoin:ig+chi2", "did you mean union"),
        ("ig+chi2", "union:ig"),
        ("union:ig+mrmr", "filter of the count table 'mrmr'"),
        ("missing.py:score", "no file missing.py"),
        ("no_such_module:score", "cannot be imported"),
        ("termsieve.scores.formulas:gin", "did you mean gini"),
    ],
)
def test_bad_methods_are_explained(spec, message):
    with pytest.raises(InputError, match=message):
        find_method(spec)


def test_igfss_is_not_nested():
    assert is_nested(METHODS["ig"], method_options(METHODS["ig"]))
    assert not is_nested(METHODS["ig"], method_options(METHODS["ig"], {"combine": "igfss"}))


def test_epsilon_sets_the_lead_of_exclusive_terms():
    assert select("ndm", [[1], [0]], [0, 1], epsilon=0.01).scores[0] == pytest.approx(100)


def test_a_formula_comes_as_a_function_a_file_or_a_module(tmp_path):
    (tmp_path / "mine.py").write_text("def gap(t):\n    return abs(t.tpr - t.fpr)\n")
    expected = select("acc2", *CORPUS)
    address = f"{tmp_path / 'mine.py'}:gap"
    for spec in (lambda t: abs(t.tpr - t.fpr), address, "termsieve.scores.formulas:acc2"):
        assert_allclose(select(spec, *CORPUS).all_scores, expected.all_scores)
    assert_array_equal(select(f"union:{address}+acc2", *CORPUS).columns, expected.columns)
    assert_array_equal(select(f"sum:{address}", *CORPUS).columns, select("dpm", *CORPUS).columns)


def test_a_formula_may_give_one_score_per_term():
    found = select(lambda t: t.a.sum(axis=1), *CORPUS, combine="sum")
    assert_array_equal(found.all_scores, (CORPUS[0] > 0).sum(axis=0))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda t: t.a.sum(), r"shape \(\)"),
        (lambda t: t.a.T, "shape"),
        (lambda t: None, "return numbers"),
        (lambda t: t.a / t.a, "NaN"),
    ],
)
def test_a_faulty_formula_is_explained(formula, message):
    with pytest.raises(InputError, match=message):
        select(formula, *CORPUS)


def test_a_large_table_is_shown_in_blocks_only_to_a_formula_that_allows_it(monkeypatch):
    def share_of_class(t):
        return t.tf_in / t.tf_in.sum(axis=0)

    expected = select(lambda t: t.tf_in / t.class_length, *CORPUS).all_scores
    assert_allclose(select(share_of_class, *CORPUS).all_scores, expected)
    monkeypatch.setattr(evaluate, "WHOLE_CELLS", 128)
    monkeypatch.setattr(filter, "_MAX_CELLS", 100)
    large = random_corpus(0, terms=60)
    for combine in ("max", "round-robin"):
        own, ours = (select(spec, *large, 20, combine=combine) for spec in (formulas.gss, "gss"))
        assert_array_equal(own.columns, ours.columns)
    with pytest.raises(InputError, match="depend on other terms"):
        select(share_of_class, *large)


def test_the_formula_in_the_manual_works(tmp_path):
    page = (ROOT / "docs" / "own-formula.md").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(
        re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], "utf-8"
    )
    assert select(f"{tmp_path / 'mine.py'}:hellinger", *CORPUS, 1).columns.tolist() == [2]


def test_the_method_reference_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "method_reference.py"))
    page = tool["PAGE"].read_text(encoding="utf-8")
    assert "| `mrf` |" in page
    assert tool["updated"](page) == page, "run tools/method_reference.py"


def test_every_published_method_has_its_reference():
    rows = (ROOT / "docs" / "references.md").read_text(encoding="utf-8").splitlines()
    for method in METHODS.values():
        if cited := re.match(r".*? \d{4}[ab]?", method.source):
            assert any(
                row.startswith(f"| {cited[0]} |") and f"`{method.name}`" in row for row in rows
            )
        elif method.source.startswith("the code of "):
            repository = method.source.removeprefix("the code of ")
            assert any(row.startswith(f"| {repository} | `{method.name}`") for row in rows)
        else:
            assert method.name in ("sieve", "none", "anova")


def test_the_citation_file_has_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_the_registry_loads_no_heavy_library():
    code = "import sys, termsieve.selectors.registry; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "scipy.stats"} & set(loaded.stdout.split())
