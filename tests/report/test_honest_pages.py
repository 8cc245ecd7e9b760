"""Every figure on a page names its rows, and agrees with the terminal, the chart and the file."""

import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browser import Page, measured

import termsieve as ts


def read(path):
    return path.read_text(encoding="utf-8")


def text_of(path):
    return " ".join(Page(read(path)).text.replace("\u200e", "").split())


def section(path, name):
    return re.search(rf'(?s)<section[^>]* id="{name}">.*?</section>', read(path))[0]


@pytest.fixture
def split_file(example, tmp_path):
    frame = pd.DataFrame({"text": example[0], "label": example[1]})
    frame["split"] = np.where(frame.index % 4, "train", "test")
    frame.to_csv(tmp_path / "split.csv", index=False)
    return tmp_path / "split.csv"


def test_unanswered_texts_are_counted_apart(cli, example_file, tmp_path):
    page = tmp_path / "r.html"
    asked = "-k", 60, "--min-accuracy", 0.9, "--report", page, "--format", "json"
    estimate = json.loads(cli("train", example_file, *asked))["estimate"]
    cells = re.findall(r'<td class="(\w+)"[^>]*>(\d+)<', section(page, "matrix"))
    right, wrong, unanswered = (
        sum(int(count) for kind, count in cells if kind == name)
        for name in ("right", "wrong", "unanswered")
    )
    assert right + wrong + unanswered == estimate["rows"]
    assert unanswered == round((1 - estimate["answered"]) * estimate["rows"]) > 0
    assert f"got {wrong} wrong and left {unanswered} unanswered" in text_of(page)


def test_test_rows_and_training_rows_have_names_of_their_own(cli, split_file, tmp_path):
    page = tmp_path / "r.html"
    cli("train", split_file, "-k", 60, "--min-precision", "bug=0.7", "--report", page)
    assert "chosen on 328 training rows" in section(page, "thresholds")
    for name in "classes", "confused", "matrix", "precision":
        assert "110 test rows" in section(page, name)
    assert "held-out text" not in text_of(page)


def test_rows_are_numbered_as_in_the_file(cli, example, example_file, tmp_path):
    page = tmp_path / "r.html"
    cli("train", example_file, "-k", 10, "--classes", "bug,praise", "--report", page)
    cited = re.findall(r"Row (\d+) is labelled (\w+)", text_of(page))
    assert len(cited) > 5
    assert [example[1][int(row) - 1] for row, _ in cited] == [label for _, label in cited]


def test_the_page_and_the_terminal_give_one_share_without_terms(cli, example_file, tmp_path):
    shown = cli("train", example_file, "-k", 20, "--report", tmp_path / "r.html")
    share = re.search(r"with none of the terms ?([\d.]+%)", text_of(tmp_path / "r.html"))[1]
    assert re.search(r"([\d.]+%) of the held-out texts have none", shown)[1] == share


def test_repeats_and_periods_are_shown(cli, example, tmp_path):
    frame = pd.DataFrame({"text": example[0], "label": example[1]})
    frame = pd.concat([frame, *[frame[:30]] * 4]).sample(frac=1, random_state=0)
    frame.assign(date=pd.date_range("2020-01-01", periods=len(frame))).to_csv(
        tmp_path / "d.csv", index=False
    )
    page = tmp_path / "r.html"
    asked = "train", tmp_path / "d.csv", "-k", 40, "--report", page, "--format", "json"
    repeats = json.loads(cli(*asked, "--no-time"))["estimate"]["repeats"]
    assert f"on such repeats accuracy is {repeats['accuracy']:.1%}" in text_of(page)
    periods = json.loads(cli(*asked))["estimate"]["periods"]
    assert len(periods) > 1
    for each in periods:
        assert f"{each['start']} to {each['end']}{each['rows']}{each['accuracy']:.1%}" in text_of(
            page
        )


def test_the_box_takes_a_models_fields(cli, example, tmp_path):
    frame = pd.DataFrame({"text": example[0], "label": example[1]})
    frame.assign(desk=frame.label.str[0]).to_csv(tmp_path / "d.csv", index=False)
    page, model = tmp_path / "r.html", tmp_path / "m.json"
    cli("train", tmp_path / "d.csv", "--field", "desk", "-k", 12, "-o", model, "--report", page)
    expression = """(() => {
        page.getElementById('try-text').value = 'hello';
        const field = page.querySelector('.field input');
        field.value = 'r';
        field.dispatchEvent(new Event('input'));
        return page.querySelector('#try-answers p').textContent;
    })()"""
    expected = ts.load(model).explain({"text": "hello", "desk": "r"})
    assert measured(page, 800, False, expression) == f"returns\u200e {expected.probability:.1%}"


TYPED = """(() => {
    const box = page.getElementById('try-text');
    return TEXTS.map(text => {
        box.value = text;
        box.dispatchEvent(new Event('input'));
        return page.querySelector('.decision')?.textContent.slice(2) ?? null;
    });
})()"""


@pytest.mark.parametrize(
    "goal", [{"min_precision": {"bug": 0.9}, "min_recall": {"praise": 0.9}}, {"min_accuracy": 0.9}]
)
def test_the_box_gives_the_reason_that_explain_gives(example, tmp_path, goal):
    fitted = ts.TermClassifier(80, **goal).fit(*example)
    fitted.save_report(tmp_path / "r.html")
    texts = example[0][:150]
    expected = [fitted.model_.explain(text).decision for text in texts]
    assert len(set(expected)) > 1
    script = TYPED.replace("TEXTS", json.dumps(texts))
    assert measured(tmp_path / "r.html", 800, False, script) == expected


@pytest.fixture(scope="module")
def many_classes():
    """Thirty classes. c0 and c1 are confused both ways, and c2 more often, but only one way."""
    swaps = {0: [1] * 4, 1: [0] * 4, 2: [3] * 6}
    rows = [
        (f"w{word}x", f"c{number}")
        for number in range(30)
        for word in (swaps.get(number, []) + [number] * 20)[:20]
    ]
    rng = np.random.default_rng(0)
    letters = str.maketrans("0123456789", "bcdfghjklm")
    others = ["".join(rng.choice(list("nopqrstuv"), 9)) for _ in rows]
    texts = [
        f"{row[0].translate(letters)} {other}" for row, other in zip(rows, others, strict=True)
    ]
    return texts, [label for _, label in rows]


def test_pairs_count_both_directions_and_every_class_is_listed(many_classes, tmp_path):
    page = tmp_path / "r.html"
    ts.TermClassifier(30, method="chi2").fit(*many_classes).save_report(page)
    pairs = re.findall(r"(c\d+) and (c\d+) (\d+) mistakes", text_of(page))
    assert [(sorted(pair[:2]), pair[2]) for pair in pairs] == [
        (["c0", "c1"], "8"),
        (["c2", "c3"], "6"),
    ]
    listed = re.findall(r'<th scope="row"><bdi>(c\d+)', section(page, "classes"))
    assert sorted(listed) == sorted(set(many_classes[1]))
    assert "largest of" not in text_of(page)
    assert set(re.findall(r'href="#([\w-]+)', read(page))) <= set(
        re.findall(r' id="(.*?)"', read(page))
    )


def test_a_colour_means_one_thing(tmp_path):
    texts = [f"{word} {a}{b}z" for a in "bcdf" for b in "ghjkl" for word in ("tea", "goal")]
    labels = ["food", "sport"] * 20 + ["food"]
    ts.TermClassifier(2, method="chi2").fit([*texts, "goal"], labels).save_report(
        tmp_path / "r.html"
    )
    assert re.search(r'<mark class="helps"[^>]*>goal<', section(tmp_path / "r.html", "mistakes"))
    legends = re.findall(r'<mark class="(\w+)">(towards|away)', read(tmp_path / "r.html"))
    assert set(legends) == {("helps", "towards"), ("hinders", "away")}
    assert not re.search("helps|hinders", section(tmp_path / "r.html", "matrix"))


def test_a_wanted_precision_leads_to_its_recall_and_its_option(cli, split_file, tmp_path):
    from sklearn.metrics import precision_recall_curve

    page = tmp_path / "r.html"
    cli("train", split_file, "-k", 80, "-o", tmp_path / "m.json", "--report", page)
    model, rows = ts.load(tmp_path / "m.json"), pd.read_csv(split_file).query("split == 'test'")
    offers = re.findall(r"([\d.]+)%--min-precision (\w+)=([\d.]+?)(?= )", text_of(page))
    assert len(offers) > 10
    for recall, label, wanted in offers:
        scores = model.predict_proba(rows.text)[:, model.classes_.tolist().index(label)]
        precisions, recalls, _ = precision_recall_curve(rows.label == label, scores)
        assert recall.endswith(f"{100 * recalls[precisions >= float(wanted)].max():.1f}")
    assert read(page).count('class="own"') == 6


def slide_texts(page):
    svg = base64.b64decode(re.search(r'base64,([^"]*)" download', read(page))[1])
    return [text for text in ElementTree.fromstring(svg).itertext() if text.strip()]


@pytest.mark.parametrize("method", [[], ["--method", "sieve"]], ids=str)
def test_terminal_slide_chart_and_tables_have_one_order(cli, split_file, tmp_path, method):
    page = tmp_path / "r.html"
    asked = "select", split_file, "--classes", "bug,praise", "-k", 16, *method
    rows = json.loads(cli(*asked, "--report", page, "--wide", "--format", "json"))
    expected = [row["label"] for name in ("bug", "praise") for row in rows if row["class"] == name]
    source = read(page)
    for pattern in r'<th scope="row"><bdi>(.*?)</bdi>', r'<th scope="row"><b><bdi>(.*?)</bdi>':
        assert [Page(label).text for label in re.findall(pattern, source)] == expected
    assert [text for text in slide_texts(page) if text in expected] == expected
    assert re.search(r"without \d+ rows marked for testing", text_of(page))
    assert "marked for testing" in " ".join(slide_texts(page))
    if not method:
        assert re.findall(r"(?m)^  (?!term )(\S+(?: \S+)*)", cli(*asked)) == expected


def test_a_pattern_is_named_and_not_given_the_name_of_one_match(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("bcdfghk"), 6)) for _ in range(60)]
    texts = [f"{word} {rng.integers(100, 999) if n % 2 else ''}" for n, word in enumerate(words)]
    found = ts.select(texts, ["plain", "number"] * 30, k=1, method="sieve")
    (row,) = found.rows
    assert re.fullmatch(rf"{re.escape(row['term'])} \(\d+…\)", row["label"])
    found.save_report(tmp_path / "r.html")
    assert "# stands for any digit" in text_of(tmp_path / "r.html")
    assert row["label"] in slide_texts(tmp_path / "r.html")


def test_a_written_form_goes_on_after_an_apostrophe():
    from termsieve.report.highlight import in_context

    assert in_context("I wouldn't go, 'truly'", (2, 7), True)["match"] == "wouldn't"
    assert in_context("I wouldn't go, 'truly'", (16, 19), True)["match"] == "truly"


def test_every_class_is_shown_or_counted(many_classes, tmp_path):
    page = tmp_path / "r.html"
    ts.select(*many_classes, k=5).save_report(page)
    assert "10 more classes are not shown" in " ".join(slide_texts(page))
    assert "6 more classes are not shown" in text_of(page)
    assert "No listed term marks these 25 classes" in text_of(page)
    links, places = (set(re.findall(rf'{start}class-(\d+)"', read(page))) for start in ("#", '"'))
    assert len(links) == 30
    assert links == places


ON_A_PHONE = """(() => {
    const isWhole = (name) => {
        const range = page.createRange();
        range.selectNodeContents(name);
        return name.textContent.includes(' ') || range.getClientRects().length === 1;
    };
    const boxes = (selector) =>
        [...page.querySelectorAll(selector)].map(e => e.getBoundingClientRect());
    return {
        width: page.documentElement.scrollWidth,
        bars: boxes('.panel .rates').map(box => box.width),
        examples: boxes('.uses').map(box => [box.left, box.right]),
        broken: [...page.querySelectorAll('th bdi, h3 bdi')].filter(e => !isWhole(e)).length,
    };
})()"""


def test_on_a_phone_the_chart_and_the_examples_show_and_words_stay_whole(example, tmp_path):
    texts = [
        text + " disappointment" * (label == "bug") for text, label in zip(*example, strict=True)
    ]
    ts.select(texts, example[1], k=12).save_report(tmp_path / "r.html")
    found = measured(tmp_path / "r.html", 390, False, ON_A_PHONE)
    assert found["width"] <= 390
    assert min(found["bars"]) > 80
    assert all(0 <= left < 40 and 330 < right <= 390 for left, right in found["examples"])
    assert found["broken"] == 0


def test_a_slide_counts_the_groups_that_were_not_compared(example, tmp_path):
    desks = [f"desk {row % 15}" for row in range(len(example[0]))]
    is_bug = ["bug" if label in ("bug", "account") else "other" for label in example[1]]
    ts.select(example[0], is_bug, by=desks, k=4).save_report(tmp_path / "r.html")
    slide = " ".join(slide_texts(tmp_path / "r.html"))
    assert re.search(r"in 12 of 15 groups.* 8 smaller groups are not shown", slide)
    assert "its group's other texts" in slide


def test_that_nothing_is_sure_is_said_under_the_title(example, tmp_path):
    page = tmp_path / "r.html"
    ts.select(example[0], np.random.default_rng(0).permutation(example[1])).save_report(page)
    warning = "No difference is sure: each could be chance."
    texts = slide_texts(page)
    assert texts[texts.index("What sets the 6 classes apart") + 1] == warning
    assert warning in read(page).partition("</header>")[0]
    assert text_of(page).count(warning) == 1


def test_a_comparison_names_its_test_rows(cli, split_file, tmp_path):
    page = tmp_path / "r.html"
    cli("compare", split_file, "--methods", "chi2", "-k", 20, "--report", page)
    for name in "classes-1", "confused-1", "matrix-1":
        assert "110 test rows" in section(page, name)
    assert "held-out text" not in text_of(page)
    assert "mean over the splits" not in text_of(page)


def test_a_comparison_tells_the_folds_size_from_the_final_models(cli, example_file, tmp_path):
    page = tmp_path / "r.html"
    cli("compare", example_file, "--methods", "chi2", "-k", 5000, "--report", page)
    final = re.search(r"of the ([\d,]+) that chi2 keeps", text_of(page))[1]
    assert f"with {final} terms" not in text_of(page)
    assert f"A model of all training rows keeps {final}." in text_of(page)


def test_on_a_phone_the_recommended_size_shows_and_marks_what_it_hides(cli, example_file, tmp_path):
    page = tmp_path / "r.html"
    cli("compare", example_file, "--methods", "chi2", "-k", "2,3,4,5,6,7,8,300", "--report", page)
    expression = """(cell => [
        cell.getBoundingClientRect().right <= 390,
        getComputedStyle(cell, '::before').backgroundImage.includes('gradient'),
    ])(page.querySelector('td.recommended'))"""
    assert measured(page, 390, False, expression) == [True, True]
