"""Tables and figures for print."""

import re
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import termsieve as ts
from termsieve.report.charts import score_drawing
from termsieve.report.latex import latex, latex_tables
from termsieve.report.printed import Table, cells
from termsieve.report.rank_chart import rank_drawing

ODD = r"[*] a_b 5% \x{}^~&#$<>|"
QUICK = {"classifiers": "nb", "cv": 3}

pytestmark = pytest.mark.filterwarnings("ignore:With 3 corpora")


@pytest.fixture(scope="module")
def found(example):
    texts, labels = example
    corpora = {name: (texts[n::3], labels[n::3]) for n, name in enumerate(["A b", "a_b", ODD])}
    corpora["A b"] = example
    methods = {"IG": "ig", ODD: "mi", "χ²": "chi2"}
    return ts.compare(corpora, methods=methods, k=[10, 30, 100], **QUICK, against="IG")


def compiled(source, folder, options="onecolumn", kind="article"):
    """Return pdfLaTeX's complaints about the layout. An error fails the test."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    document = rf"\documentclass[{options}]{{{kind}}}\usepackage{{booktabs}}\begin{{document}}x"
    (folder / "t.tex").write_text(f"{document}\n{source}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log
    return re.findall(r"Overfull.*|.*too large.*|.*multiply.defined.*", log)


LAYOUTS = [("onecolumn", "article"), ("twocolumn", "article"), ("3p,twocolumn", "elsarticle")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_latex_compiles_and_fits(found, tmp_path, layout):
    assert compiled(found.to_latex(per_class=True), tmp_path, *layout) == []


def test_each_table_has_a_file_that_stands_alone(found, tmp_path):
    paths = found.save_tables(tmp_path / "tables")
    whole = re.findall(r"^\\fittedtable\{tab:(.*?)\}", found.to_latex(), re.M)
    assert [path.name for path in paths] == [f"tab-{label}.tex" for label in whole]
    assert {"corpora", "time", "a-b-nb", "a-b-nb.2", "a-b-terms", "a-b-overlap"} < set(whole)
    source = "".join(rf"\input{{tables/{path.name}}}" for path in reversed(paths))
    assert compiled(source, tmp_path, "5p,twocolumn", "elsarticle") == []


def test_large_tables_fit_and_any_script_compiles(example, tmp_path):
    labels = [f"{label} ሰላም مرحبا {n % 14}" for n, label in enumerate(example[1])]
    methods = ["ig", "df", "chi2", "dfs", "gini", "bns", "mi", "gss"]
    found = ts.compare(example[0], labels, methods=methods, k=[5, 10, 20, 40, 80, 160], **QUICK)
    with pytest.warns(ts.TermsieveWarning, match="script that pdfLaTeX lacks"):
        source = found.to_latex(per_class=True)
    assert re.findall(r"fittedtable\{(.*?)\}.*\(continued\)", source) == ["tab:texts-classes:2"]
    assert source.count("{ሰላም مرحبا}") == len(set(labels))
    everything = latex(" ".join(map(chr, range(0x20, 0x400))))
    source += rf"\begin{{flushleft}}{everything}\end{{flushleft}}"
    assert compiled(source, tmp_path, "preprint,12pt", "elsarticle") == []


def test_more_tables_than_latex_can_keep_waiting(tmp_path):
    wide = [Table(("t",), "A table.", [cells(["a" * 60, n])]) for n in range(120)]
    assert compiled(latex_tables(wide, []), tmp_path, "twocolumn") == []


def test_the_tables_of_corpora_terms_and_overlap(found, example):
    texts, labels = map(np.array, example)
    chosen = {"ig": [], "chi2": []}
    for training, _ in found.splits:
        counter = ts.TermVectorizer()
        counts, names = counter.fit_transform(texts[training]), counter.get_feature_names_out()
        for method, own in chosen.items():
            own.append(
                [*names[ts.FilterSelector(method, 30).fit(counts, labels[training]).columns_]]
            )
    shared = [len({*a} & {*b}) / len({*a, *b}) for a, b in zip(*chosen.values(), strict=True)]
    overlap = found.to_frame("overlap").set_index(["corpus", "first", "second"])["overlap"]
    assert overlap["A b", "IG", "χ²"] == pytest.approx(np.mean(shared))

    def place(term):
        return sum(own.index(term) if term in own else 30 for own in chosen["ig"])

    best = sorted(map(place, {term for own in chosen["ig"] for term in own}))[:10]
    assert [*map(place, found.first_terms[0]["terms"])] == best

    counts, sizes = ts.TermVectorizer().fit_transform(texts), Counter(labels).values()
    row = [438, len(sizes), min(sizes), max(sizes), f"{counts.sum() / 438:.1f}"]
    row.append(f"{counts.shape[1]:,}")
    assert f"| A b | {' | '.join(map(str, row))} |" in found.to_markdown(tables="corpora")


def test_scores_with_ranks_are_in_line(found):
    assert r"\begin{tabular}{llll}" in found.to_latex(tables="ranks")


def test_terms_that_look_like_punctuation_are_quoted():
    texts = [f"word{n} {sign} other{n}" for n in range(30) for sign in (",", "/")]
    found = ts.compare(texts, ["a", "b"] * 30, methods="sieve", k=2, **QUICK)
    assert "“,”" in found.to_text(tables="terms")


def test_a_further_measure_has_the_tables_that_it_would_have_alone(example):
    grid = {"methods": ["ig", "mi"], "k": [10, 30], "against": "ig", **QUICK}
    both = ts.compare(*example, measure=["macro-f1", "accuracy"], **grid)
    alone = ts.compare(*example, measure="accuracy", **grid)
    assert both.to_text(tables="scores").endswith("\n" + alone.to_text(tables="scores"))
    assert "macro-F1 of nb" in str(both)
    assert "accuracy of nb" in str(both)


@pytest.mark.parametrize(
    ("given", "offered"),
    [
        ({}, "word parts, phrases, signs and digit patterns."),
        ({"digits": False, "symbols": False}, "word parts and phrases."),
        ({"ngram_range": (1, 2), "symbols": True}, "word parts and digit patterns."),
    ],
)
def test_the_caption_says_what_else_the_sieve_may_choose(example, given, offered):
    found = ts.compare(*example, methods=["sieve", "ig"], k=5, **QUICK, **given)
    assert f"Only sieve may also choose {offered}" in found.to_latex(tables="scores")


def test_the_diagram_shows_the_tested_method_in_bold(found):
    rank_drawing(found.friedman, None).draw(figure := Figure())
    bold = [text.get_text() for text in figure.axes[0].texts if text.get_weight() == "bold"]
    assert [text.split()[0] for text in bold] == ["IG"]


def test_marks_and_tallies_follow_the_tests(found):
    table = found.to_latex().split("{tab:a-b-nb}")[1].split(r"\bottomrule")[0]
    rows = {line.split(" & ")[0]: line[:-3].split(" & ")[1:] for line in table.splitlines()}
    tests = [t for t in found.significance if (t["corpus"], t["name"]) == ("A b", ODD)]
    wins = [test["outcome"] == "win" for test in tests]
    assert [rows[str(t["k"])][1].endswith(r"$^\downarrow$") for t in tests] == wins
    assert any(wins)
    assert rows["W/T/L"][1] == f"{sum(wins)}/{3 - sum(wins)}/0"
    stable = [r for r in found.results if (r["corpus"], r["k"]) == ("A b", 30)]
    assert rows["Stability"] == [latex(f"{row['corrected_stability']:.2f}") for row in stable]
    assert sum(map(float, rows["Mean rank"])) == pytest.approx(1 + 2 + 3, abs=0.02)


def test_figures_have_a_journals_width_and_truetype_fonts(found, tmp_path):
    for save, points in (
        (found.save_figure, b"252"),
        (found.save_rank_figure, b"515.52"),
    ):  # a long name
        save(tmp_path / "f.pdf")
        content = (tmp_path / "f.pdf").read_bytes()
        assert b"/FontFile2" in content
        assert b"/Type3" not in content
        assert b"/MediaBox [ 0 0 %s " % points in content
    found.save_rank_figure(tmp_path / "f.png", width="2in")
    assert imread(tmp_path / "f.png").shape[1] == 1200
    found.save_figure(tmp_path / "f.eps", width="page")
    assert b"/FontType 42" in (tmp_path / "f.eps").read_bytes()


def test_one_legend_serves_every_panel_and_needs_no_colour(found):
    score_drawing(found.to_dict(), None).draw(figure := Figure(layout="constrained"))
    (legend,) = figure.legends
    assert not any(axes.get_legend() for axes in figure.axes)
    looks = [(line.get_marker(), line.get_color()) for line in legend.get_lines()[:3]]
    assert len({marker for marker, _ in looks}) == 3
    for axes in figure.axes:
        assert [(line.get_marker(), line.get_color()) for line in axes.lines[:3]] == looks


def test_an_image_file_after_o_gets_the_figure(cli, example_file, tmp_path):
    how = "--methods", "ig", "-k", "9,20", "--classifiers", "nb"
    assert "Use ig" in cli("compare", example_file, *how, "-o", tmp_path / "x.svg")
    assert "Number of terms" in "".join(ElementTree.parse(tmp_path / "x.svg").getroot().itertext())
    assert "cannot hold" in cli("inspect", example_file, "-o", tmp_path / "y.svg", status=2).notes
