import json
import re
from html import escape

import numpy as np
import pytest
from browser import Page, browse, measured
from markdown_it import MarkdownIt
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import termsieve as ts
from termsieve.report.figures import COLOURS
from termsieve.report.highlight import highlighted
from termsieve.report.latex import latex

LABELS = ["<script>console.log(1)</script>", "{{x}}", "</script><b>"]
QUOTED = "<script>console.log(2)</script> {{7*7}} <img src=x> beta gamma ሰላም مرحبا"
METHOD = r"</svg><i>|*a*_$x$ 100% \b{{x}}"


@pytest.fixture(scope="module")
def data():
    words = ["alpha", "beta </", "gamma {{"]
    texts = [f"{word} n{n} m{n % 7}" for n in range(30) for word in words]
    return [*texts, QUOTED], [*LABELS * 30, LABELS[0]]


@pytest.fixture(scope="module")
def found(data):
    methods = {METHOD: "ig", "df": "df"}
    return ts.compare(
        {"<u>c</u>": data}, methods=methods, k=[2, 7, 20], classifiers="nb", symbols=True
    )


@pytest.fixture(scope="module")
def report(found, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    found.save_report(path)
    return path


def test_a_browser_without_a_network_draws_the_charts_and_runs_nothing(report):
    picture = report.with_suffix(".png")
    page, console = browse(report, f"--screenshot={picture}", "--window-size=1000,1500")
    assert console == []
    assert not {"script", "img", "u", "i"} & set(page.tags)
    for text in [*LABELS, QUOTED, METHOD, "<u>c</u>"]:
        assert text in page.text
    pixels = imread(picture)[..., :3]
    second_curve = np.abs(pixels - to_rgb(COLOURS[1])).max(axis=2) < 0.05
    assert second_curve.any(axis=0).sum() > 400  # its dashes run across the page


def test_the_browser_check_would_hear_a_complaint(report):
    spoiled = report.with_name("spoiled.html")
    spoiled.write_bytes(report.read_bytes().replace(b"<main>", b"<main><script>1</script>"))
    assert browse(spoiled)[1]


def test_the_reader_can_try_a_trained_model(data, cli, tmp_path):
    rows = [json.dumps({"text": text, "label": label}) for text, label in zip(*data, strict=True)]
    (tmp_path / "d.jsonl").write_text("\n".join(rows))
    path, typed = tmp_path / "r.html", "<img src=x> gamma {{"
    cli("train", tmp_path / "d.jsonl", "-k", 9, "-o", tmp_path / "m.json", "--report", path)
    source = path.read_text(encoding="utf-8")
    path.write_text(source.replace("</textarea>", f"{escape(typed)}</textarea>"), encoding="utf-8")
    page, console = browse(path)
    expected = ts.load(tmp_path / "m.json").explain(typed)
    assert console == []
    assert f"{expected.label}\u200e {expected.probability:.1%}" in page.text
    assert f"{expected.terms[0].term}\u200e +{expected.terms[0].contribution:.2f}" in page.text
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 0)


LONG_NAMES = [
    f"Customer requests / billing and payments / {name}" for name in "abcdefghijklmnopqrstuv"
]


@pytest.fixture(scope="module")
def wide_report(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("wide") / "report.html"
    labels = LONG_NAMES * 15
    texts = [f"{label[-1]}x {rng.choice(labels)[-1]}x {row}" for row, label in enumerate(labels)]
    ts.compare(texts, labels, methods="chi2", k=range(2, 20), classifiers="nb").save_report(path)
    return path


def test_nothing_is_cut_off_on_a4_paper(wide_report):
    width = int((210 - 2 * 12) / 25.4 * 96)
    overflows = (
        "[...page.querySelectorAll('html, .scroll')].map(e => e.scrollWidth - e.clientWidth)"
    )
    assert set(measured(wide_report, width, True, overflows)) == {0}
    assert max(measured(wide_report, width, False, overflows)) > 100  # on a screen, tables scroll


def test_on_a_phone_the_recommended_size_is_in_view(wide_report):
    edges = "[...page.querySelectorAll('.recommended')].map(e => e.getBoundingClientRect().right)"
    found = measured(wide_report, 390, False, edges)
    assert len(found) == 2
    assert max(found) <= 390


def test_on_a_phone_the_matrix_keeps_its_labels_whole_and_in_view(wide_report):
    expression = """(() => {
        const box = page.querySelector('.matrix').parentElement;
        box.scrollLeft = 9999;
        const labels = [...box.querySelectorAll('tbody th')];
        return [box.scrollLeft, page.documentElement.scrollWidth, labels.map(label =>
            [label.getBoundingClientRect().left, label.scrollWidth - label.clientWidth])];
    })()"""
    scrolled, page_width, labels = measured(wide_report, 360, False, expression)
    assert scrolled > 100
    assert page_width <= 360
    assert all(left >= 0 and hidden == 0 for left, hidden in labels)


@pytest.fixture(scope="module")
def multilabel_report(tmp_path_factory):
    words = {"refund": "استرداد", "late": "متأخر", "broken": "مكسور", "thanks": "شكرا"}
    labels = [{a, b} for a in words for b in words] * 6
    texts = [" ".join(words[x] for x in sorted(row)) + f" {n}" for n, row in enumerate(labels)]
    texts, labels = [*texts, "استرداد متأخر"], [*labels, {"refund", "broken"}]
    path = tmp_path_factory.mktemp("multilabel") / "report.html"
    ts.TermClassifier(4, method="chi2").fit(texts, labels).save_report(path)
    return path


def test_every_label_is_explained_and_arabic_runs_from_the_right(multilabel_report):
    expression = """(() => {
        const box = page.getElementById('try-text');
        box.value = 'iPad مكسور متأخر';
        box.dispatchEvent(new Event('input'));
        return [...page.querySelectorAll('.try blockquote')].map(quote => [
            quote.previousSibling.querySelector('bdi').textContent,
            quote.querySelector('.helps').textContent,
            getComputedStyle(quote).direction + getComputedStyle(box).direction]);
    })()"""
    found = measured(multilabel_report, 800, False, expression)
    assert sorted(found) == [["broken", "مكسور", "rtlrtl"], ["late", "متأخر", "rtlrtl"]]


def test_a_mistake_with_several_labels_says_which_were_right(multilabel_report):
    text = Page(multilabel_report.read_text(encoding="utf-8")).text.replace("\u200e", "")
    for part in "wrongly called late", "Rightly given: refund.", "Missed: broken.", "none missing":
        assert part in text


def report_of(texts, labels, folder, quote_texts=True, **settings):
    ts.TermClassifier(**settings).fit(texts, labels).save_report(folder / "r.html", quote_texts)
    return (folder / "r.html").read_text(encoding="utf-8")


def test_the_page_says_when_a_model_only_guesses(example, tmp_path):
    texts, labels = example
    shuffled = np.random.default_rng(0).permutation(labels)
    assert "no better than guessing" not in report_of(texts, labels, tmp_path, k=50)
    assert "no better than guessing" in report_of(texts, shuffled, tmp_path, k=50)
    assert "no better than guessing" in report_of(texts * 9, [*shuffled] * 9, tmp_path, k=50)


@pytest.mark.parametrize(
    "settings",
    [{"k": 300}, {"method": "chi2", "k": 9000}, {"k": 300, "language": "en"}],
    ids=["sieve", "every word", "stems"],
)
@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
def test_without_texts_no_word_of_a_single_text_is_shown(example, tmp_path, settings):
    rng = np.random.default_rng(0)
    names = [f"{label}zq{''.join(rng.choice(list('bcdfg'), 8))}" for label in example[1]]
    texts = [f"{text} {name}" for text, name in zip(example[0], names, strict=True)]
    texts[::3] = example[0][::3]  # so that some mistakes are left
    texts += [f"{text} 17" for text in texts]
    source = report_of(texts, example[1] * 2, tmp_path, False, ban=names[:1], **settings)
    assert not [name for name in names if name in source]
    assert "was taken for" in source


def test_a_model_that_cannot_be_exported_gets_no_box(cli, example_file, tmp_path):
    cli("train", example_file, "-k", 9, "--language", "en", "--report", tmp_path / "r.html")
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert "cannot run in a page" in page.text
    assert "script" not in page.tags


def test_the_report_stands_alone_and_records_how_it_was_made(report):
    source = report.read_text(encoding="utf-8")
    assert set(re.findall(r'(?:href|src)="([^#"][^"]*)"', source)) == {"data:,"}
    ids = re.findall(r' id="([^"]*)"', source)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([\w-]+)', source)) <= set(ids)
    for part in "seed", f"termsieve {ts.__version__}", "quotes texts", "Holm", "Row 91 is labelled":
        assert part in Page(source).text


def test_texts_can_be_left_out(found, tmp_path):
    found.save_report(tmp_path / "r.html", quote_texts=False)
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert "blockquote" not in page.tags
    assert "console.log(2)" not in page.text
    assert "quotes no text" in page.text


def test_the_confusion_matrix_is_that_of_the_recommended_cell(example):
    found = ts.compare(*example, methods="ig", k=25, cv=3, repeats=2)
    evidence = found._with_evidence(True)["trials"][0]["evidence"]
    texts, labels = map(np.array, example)
    names, expected, surest = evidence["confusion"]["labels"], np.zeros((6, 6), int), 0
    for training, test in found.splits[:3]:
        model = ts.TermClassifier(25, method="ig").fit(texts[training], labels[training])
        answers = model.predict(texts[test])
        for label, answer in zip(labels[test], answers, strict=True):
            expected[names.index(label), names.index(answer)] += 1
        surest = max(
            surest, model.model_.decide(texts[test]).confidences[answers != labels[test]].max()
        )
    assert evidence["confusion"]["counts"] == expected.tolist()
    assert evidence["mistakes"][0]["confidence"] == pytest.approx(surest)
    np.fill_diagonal(expected, 0)
    both_ways = [pair["count"] + pair["reverse"]["count"] for pair in evidence["pairs"]]
    assert both_ways == sorted(np.triu(expected + expected.T).flat)[:-6:-1]
    for pair in evidence["pairs"]:
        assert pair["count"] == expected[names.index(pair["label"]), names.index(pair["predicted"])]
        examples = [(labels[each["row"] - 1], each["predicted"]) for each in pair["examples"]]
        assert examples == [(pair["label"], pair["predicted"])] * 2


@pytest.mark.parametrize(
    ("settings", "marker", "text", "marked"),
    [
        ({"language": "en"}, "refund", "No REFUNDS, then?", ["REFUNDS"]),
        ({"ngram_range": (2, 2)}, "not good", "good, not  good. not", ["not  good"]),
        ({"language": "am"}, "ቤት", "ሰላም፡ቤቶች።", ["ቤቶች"]),
        ({"language": "ar"}, "كتاب", "هذا، والكِتَاب.", ["والكِتَاب"]),
        ({}, "win", "la " * 900 + "win " + "la " * 900, ["win"]),
    ],
    ids=["stem", "phrase", "amharic", "arabic", "long"],
)
def test_terms_are_highlighted_as_the_model_reads_them(settings, marker, text, marked):
    model = ts.TermClassifier(1, method="ig", **settings).fit([marker, ""], [0, 1]).model_
    pieces = highlighted(text, [(span, 1) for span in model.explain(text).terms[0].positions])
    assert [piece["text"] for piece in pieces if piece["pull"]] == marked
    assert sum(len(piece["text"]) for piece in pieces) < 500


def test_a_part_marks_its_whole_word_except_where_words_have_no_edges():
    for text, marked in ("an undelivered box", "undelivered"), ("我们都很喜欢猫咪", "欢猫"):
        assert [p["text"] for p in highlighted(text, [((5, 7), 1)]) if p["pull"]] == [marked]


def test_notebooks_show_users_text_as_text(found, data):
    model = ts.TermClassifier(9).fit(*data).model_
    for source, text in (found._repr_html_(), METHOD), (model._repr_html_(), LABELS[0]):
        page = Page(source)
        assert text in page.text
        assert "table" in page.tags
        assert not {"script", "u", "i"} & set(page.tags)


def test_markdown_keeps_text_as_text_and_bolds_the_best(found):
    source = MarkdownIt("commonmark").enable("table").render(found.to_markdown())
    page = Page(source)
    assert METHOD in page.text
    assert "<u>c</u>" in page.text
    assert set(page.tags) == {
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "strong",
        "ul",
        "li",
    }
    scores = MarkdownIt("commonmark").enable("table").render(found.to_markdown(tables="scores"))
    assert Page(scores).tags.count("td") == 6 * 3
    best = max(row["macro_f1"] for row in found.results if row["k"] == 2)
    assert f"<strong>{best:.3f}</strong>" in source


def test_latex_keeps_text_as_text(found):
    assert latex("[a]_b 5% {{x}} \\input &\n#$ x-y --") == (
        r"{[}a{]}\_b 5\% \{\{x\}\} \textbackslash{}input \& \#\$ x-y {-}{-}"
    )
    table = found.to_latex()
    assert f" & {latex(METHOD)}" in table
    assert r"\textbf{" in table
    assert not set("<>|") & set(table.partition("\n\n")[2])  # which follows the comments


@pytest.mark.parametrize(("name", "opening"), [("f.png", b"\x89PNG"), ("f.svg", b"<?xml")])
def test_figures(found, tmp_path, name, opening):
    found.save_figure(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(opening)
