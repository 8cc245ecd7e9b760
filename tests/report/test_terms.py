"""`select`: rates, examples, copies, the chart and the page."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.image import imread
from scipy import stats

import termsieve as ts
from termsieve.report.figures import Drawing, save_figure

PASTED = "The zeppelin lounge was an unforgivable shambles from start to finish, never again"


def written_in(path):
    return [text.strip("\u200f") for text in ElementTree.parse(path).getroot().itertext()]


@pytest.fixture(scope="module")
def found(example):
    return ts.select(*example, k=25, method="sieve")


@pytest.mark.parametrize("multilabel", [False, True])
def test_rates_are_counted_and_intervals_are_scipys(example, multilabel):
    texts, labels = example
    sets = [
        {label, "long"} if multilabel and len(t) > 70 else {label}
        for t, label in zip(*example, strict=True)
    ]
    rows = ts.select(texts, sets if multilabel else labels, method="chi2", keep_copies=True).rows
    for row in rows:
        has = np.array([row["term"] in re.findall(r"[\w']+", text.lower()) for text in texts])
        inside = np.array([row["class"] in own for own in sets])
        for name, side in ("rate_in_class", has[inside]), ("rate_outside", has[~inside]):
            interval = stats.binomtest(side.sum(), len(side)).proportion_ci(method="wilson")
            ours = [row[name + end] for end in ("", "_low", "_high")]
            assert ours == pytest.approx([side.mean(), *interval])


def test_examples_are_real_uses_on_the_right_side(found, example):
    texts, labels = example
    for row in found.rows:
        assert len({each["row"] for each in row["examples"]}) == 3
        for each in row["examples"]:
            quote = each["before"] + each["match"] + each["after"]
            assert quote.strip("…") in " ".join(texts[each["row"] - 1].split())
            assert row["term"].strip("*").split()[0] in each["match"].lower()
            assert (labels[each["row"] - 1] == row["class"]) == (row["direction"] == "+")


def test_terms_are_shown_as_they_are_written():
    texts = [
        f"{word} {other}" for other in ("كبيرة", "هنا", "اليوم") for word in ("الشركة", "إسلام")
    ]
    rows = ts.select(texts, ["a", "b"] * 3, k=2, method="chi2", language="ar").rows
    assert {row["written"][0] for row in rows} == {"الشركة", "إسلام"}
    assert not {row["term"] for row in rows} & {"الشركة", "إسلام"}


@pytest.mark.parametrize("method", ["sieve", "chi2"])
def test_a_pasted_review_is_no_finding(example, method):
    copies = [PASTED] * 5 + [PASTED.upper(), PASTED + "!!", PASTED + " 1", PASTED + " 2"]
    texts, labels = [*example[0], *copies], [*example[1], *["praise"] * 9]
    once = ts.select(texts, labels, k=25, method=method)
    single = ts.select([*example[0], PASTED + "!!"], labels[:-8], k=25, method=method)
    assert once.terms == single.terms
    assert (once.texts, once.copies) == (single.texts, single.copies + 8)
    assert "Copies count once" in str(once)
    every = ts.select(texts, labels, k=25, method=method, keep_copies=True)
    assert (every.texts, every.copies) == (len(texts), None)


def test_a_copy_under_another_label_counts_there_too():
    found = ts.select(["tea"] * 4 + ["win"], [*"aabbb"], k=1, method="df")
    assert (found.rows[0]["documents"], found.copies) == (2, 2)


def test_the_order_of_the_rows_changes_nothing_but_their_numbers(example):
    texts, labels = [*example[0], PASTED + " 1", PASTED + " 2"], [*example[1], "bug", "bug"]
    forwards, backwards = (ts.select(texts[::s], labels[::s], method="chi2") for s in (1, -1))
    assert forwards.to_csv(wide=True) == backwards.to_csv(wide=True)


def test_chance_is_judged_by_fishers_test(example):
    tests = 6 * ts.TermVectorizer().fit_transform(example[0]).shape[1]
    rows = ts.select(*example, k=150, method="chi2", keep_copies=True).rows
    for row in rows:
        inside, outside = row["documents_in_class"], row["documents"] - row["documents_in_class"]
        table = [[inside, row["class_size"] - inside], [outside, row["outside_size"] - outside]]
        p = stats.fisher_exact(table, "greater" if row["direction"] == "+" else "less").pvalue
        assert row["could_be_chance"] == (p * tests >= 0.05)
    assert 10 < sum(row["could_be_chance"] for row in rows) < 140


def test_shuffled_labels_give_no_finding(found, example):
    assert not any(row["could_be_chance"] for row in found.rows[:8])
    noise = ts.select(
        example[0], np.random.default_rng(0).permutation(example[1]), k=25, method="sieve"
    )
    assert all(row["could_be_chance"] for row in noise.rows)
    assert "could be chance" in str(noise)


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ({"method": "chi2"}, None),
        ({"method": "chi2", "force": ["the"]}, "Forced terms come first"),
        ({"method": "round-robin:chi2"}, "shares the places"),
        ({"method": "sieve", "k": 100}, "added to those above it"),
    ],
)
def test_scores_fall_or_a_note_says_why_not(example, choices, reason):
    found = ts.select(*example, **choices)
    scores = [row["score"] for row in found.rows]
    assert (scores == sorted(scores, reverse=True)) == (reason is None)
    assert reason in " ".join(found.notes) if reason else "order" not in " ".join(found.notes)


def test_the_command_and_python_agree(cli, found, example_file):
    assert (
        json.loads(
            cli("select", example_file, "-k", 25, "--method", "sieve", "--wide", "--format", "json")
        )
        == found.rows
    )
    header, first, *_ = csv.reader(io.StringIO(cli("select", example_file, "--format", "csv")))
    assert header[:6] == ["term", "score", "class", "direction", "documents", "rate_in_class"]
    assert len(first) == 11
    assert f"[{found.rows[0]['examples'][0]['match']}]" in cli(
        "select", example_file, "--method", "sieve"
    )


def test_the_extension_after_o_is_honoured(cli, example_file, example, tmp_path):
    how = "select", example_file, "--method", "chi2", "-o"
    cli(*how, tmp_path / "x.svg", "--title", "Why people write")
    assert {"Why people write", "billing", "95% interval"} <= {*written_in(tmp_path / "x.svg")}
    cli(*how, tmp_path / "x.png")
    assert imread(tmp_path / "x.png").shape[:2] == (1080, 1920)
    assert "[" not in cli(*how, tmp_path / "x.html", "--no-texts")
    page = (tmp_path / "x.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert "<mark" not in page
    assert "cannot hold" in cli(*how, tmp_path / "y.svg", "--format", "csv", status=2).notes
    assert not (tmp_path / "y.svg").exists()


def test_users_text_stays_text(tmp_path):
    texts = [
        f"=1+1 <script>{word}</script> {{{{7*7}}}} {n}" for n in "abc" for word in ("tea", "win")
    ]
    found = ts.select(texts, ["<u>$x$", "=b()"] * 3, k=2, method="chi2", keep_copies=True)
    found.save_report(tmp_path / "r.html")
    for page in (tmp_path / "r.html").read_text(encoding="utf-8"), found._repr_html_():
        assert not re.search("<script|<u>", page)
        for text in "&lt;u&gt;$x$", "{{7*7}}", "<svg", ">tea</mark>":
            assert text in page
    rows = list(csv.DictReader(io.StringIO(found.to_csv(wide=True))))
    assert [row["examples"][:5] for row in rows] == ["'=1+1"] * 2


def ink(text, path):
    """Return the text as a matrix of dark pixels, without margins."""
    save_figure(path, Drawing(lambda figure: figure.text(0.1, 0.5, text, size=60), {}, dpi=72))
    dark = imread(path)[..., 0] < 0.5
    rows, columns = np.nonzero(dark)
    return dark[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def test_arabic_is_joined_and_runs_from_the_right(tmp_path):
    from scipy.ndimage import label

    word = ink("سسسا", tmp_path / "a.png")  # three low letters, and then a tall one
    assert label(word, np.ones((3, 3)))[1] == 1
    assert np.flatnonzero(word[0]).max() < word.shape[1] / 4


def test_an_installed_font_draws_ethiopic(tmp_path):
    try:
        first, second = ink("ሰ", tmp_path / "a.png"), ink("ም", tmp_path / "a.png")
    except ts.InputError:
        pytest.skip("no installed font has Ethiopic")
    assert not np.array_equal(first, second)  # as two boxes for missing letters would be


def test_without_a_font_no_boxes_are_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    found = ts.select(["ሰላም a", "ሰላም b", "tea", "tea c"], [*"xxyy"], k=2, method="chi2")
    with pytest.raises(ts.InputError, match=r"No installed font has . \(ethiopic"):
        found.save_figure(tmp_path / "f.png")
    assert not list(tmp_path.iterdir())
    found.save_figure(tmp_path / "f.svg")
    assert "ሰላም" in written_in(tmp_path / "f.svg")
    assert np.array_equal(ink("🥑", tmp_path / "a.png"), ink("[avocado]", tmp_path / "a.png"))


@pytest.mark.parametrize(
    ("given", "message"), [({"examples": -1}, "from 0"), ({"langauge": "en"}, "mean language")]
)
def test_wrong_calls_are_refused(example, given, message):
    with pytest.raises(ts.InputError, match=message):
        ts.select(*example, **given)


@pytest.mark.parametrize("method", [[], ["--method", "chi2"]], ids=["keywords", "chi2"])
def test_a_shared_page_names_no_group_of_few_rows(cli, tmp_path, method):
    rows = [("late parcel", "delivery"), ("parcel is late again", "delivery"), ("price", "billing")]
    more = [*rows, *((f"my {word} parcel", "delivery") for word in ("lost", "wet", "torn"))]
    lines = [(*row, "Ada Okonkwo") for row in rows] + [(*row, "Acme") for row in more]
    pd.DataFrame(lines, columns=["text", "label", "customer"]).to_csv(tmp_path / "t.csv")
    command = "select", tmp_path / "t.csv", "--text", "text", "--by", "customer", *method
    assert "Okonkwo" in cli(*command)
    page = tmp_path / "page.html"
    printed = cli(*command, "--no-texts", "--report", page, "--figure", tmp_path / "chart.svg")
    assert "Did not name 1 group" in printed.notes
    for shown in printed, page.read_text("utf-8"), "".join(written_in(tmp_path / "chart.svg")):
        assert "Acme" in shown
        assert "Okonkwo" not in shown


def test_groups_are_the_values_that_a_field_would_have(example):
    spellings = ["Café", "Café", "cafe\u0301 ", "N/A", "NULL", "7", "7.0", "TRUE", "true"]
    frame = pd.DataFrame({"text": example[0], "label": example[1]})
    frame["shop"] = np.resize(spellings, len(frame))
    for found in (
        ts.select(frame, text="text", label="label", by="shop"),
        ts.select(*example, by=frame["shop"].tolist()),
    ):
        assert {row["group"] for row in found.rows} == {"Café", "7", "true"}
