"""`select` without a method: the terms that a reader gets, and how far they can be trusted."""

import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import termsieve as ts
from termsieve.keywords.significance import Rates, count_tests, discovery_level

FILLER = [
    "table",
    "window",
    "coffee",
    "carpet",
    "lamp",
    "door",
    "floor",
    "sofa",
    "clock",
    "plant",
    "mirror",
    "shelf",
    "radio",
]


def noisy(sentences, copies=12, seed=0):
    """Each sentence many times, among random words so that no text repeats another."""
    rng = np.random.default_rng(seed)
    return [
        f"{' '.join(rng.choice(FILLER, 6))}. {sentence} {' '.join(rng.choice(FILLER, 6))}"
        for sentence in sentences * copies
    ]


def terms_of(found, label):
    return [
        row["term"] for row in found.rows if row["class"] == label and not row["could_be_chance"]
    ]


def two_sides(bad, good, **choices):
    texts = noisy(bad) + noisy(good, seed=1)
    labels = ["bad"] * 12 * len(bad) + ["good"] * 12 * len(good)
    return ts.select(texts, labels, keep_copies=True, **choices)


@pytest.mark.parametrize(
    ("bad", "good", "expected"),
    [
        ("It was not clean, and that is that!", "We had a lovely one.", ["not clean", "lovely"]),
        ("Das ist aber nicht sauber, oder?", "Wir fanden, es war gut.", ["nicht sauber", "gut"]),
        ("Ce n'est pas propre, et voilà !", "Il y a du bon.", ["pas propre", "bon"]),
        ("Это не работает, и всё!", "У нас было хорошо.", ["не работает", "хорошо"]),
        ("هذا غير نظيف، في ذلك", "كان هو ممتاز.", ["غير نظيف", "ممتاز"]),
    ],
    ids=["en", "de", "fr", "ru", "ar"],
)
def test_negation_stays_and_function_words_go_with_no_option(bad, good, expected):
    found = two_sides([bad], [good])
    assert terms_of(found, "bad") == expected[:1]
    assert set(terms_of(found, "good")) & {expected[1], "fanden"}
    assert len(terms_of(found, "good")) == 1


def test_a_language_without_a_list_loses_its_commonest_short_words():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("qxzvk"), 7)) for _ in range(60)]
    texts = [
        " ".join([*rng.choice(words, 4), *["zq"] * int(rng.random() < rate), marker])
        for rate, marker in [(0.9, "vkvkvkvkv"), (0.5, "xqxqxqxqx")] * 150
    ]
    found = ts.select(texts, ["a", "b"] * 150, whole_words=True)
    assert "zq" not in found.terms
    assert terms_of(found, "a") == ["vkvkvkvkv"]


def test_rates_are_those_of_the_term_as_it_is_written(example):
    found = ts.select(*example, k=200, keep_copies=True)
    assert sum(row["kind"] == "phrase" for row in found.rows) > 0
    for row in found.rows:
        pattern = re.compile(rf"\b{re.escape(row['term'])}\b(?!'t)", re.I)
        having = [label for text, label in zip(*example, strict=True) if pattern.search(text)]
        assert (row["documents"], row["documents_in_class"]) == (
            len(having),
            having.count(row["class"]),
        )


def test_a_stem_is_shown_as_it_is_written():
    found = two_sides(
        ["We flew United, sadly.", "So it was United."], ["Seats!", "A seat."], language="en"
    )
    rows = {row["term"]: row for row in found.rows}
    assert rows["United"]["label"] == "United"
    assert "unit" not in rows
    (seats,) = (row for term, row in rows.items() if term.lower() in ("seat", "seats"))
    assert seats["label"].endswith("…")
    assert seats["rate_in_class"] == 1


def test_near_equal_terms_are_listed_once():
    found = two_sides(["In Hong Kong.", "The shower!", "The showers!"], ["The wi-fi.", "Fine."])
    assert len(listed := terms_of(found, "bad")) == 2
    assert "Hong Kong" in listed
    assert sorted(terms_of(found, "good")) == ["fine", "wi-fi"]


def test_a_class_has_its_share_and_its_name_is_marked(example):
    found = ts.select(*example)
    assert len(found) == 50
    assert set(Counter(row["class"] for row in found.rows).values()) <= {8, 9}
    named = {row["term"] for row in found.rows if row["repeats_name"]}
    assert {"account", "delivery", "return"} <= named
    assert len(named) <= 6
    assert "= This only repeats the name" in str(found)


def test_longer_texts_mark_no_class():
    rng = np.random.default_rng(0)
    words = [a + b for a in FILLER for b in ("s", "ed", "ing")]
    texts = [" ".join(rng.choice(words, size)) for size in (6, 60) * 60]
    labels = ["short", "long"] * 60
    assert all(row["could_be_chance"] for row in ts.select(texts, labels).rows)
    assert "times as long" in str(ts.select(texts, labels, method="chi2"))
    marked = [text + " zeppelin" if n % 4 == 0 else text for n, text in enumerate(texts)]
    assert terms_of(ts.select(marked, labels), "short") == ["zeppelin"]


@pytest.mark.parametrize("grouped", [False, True])
def test_shuffled_labels_seldom_give_a_sure_term(example, grouped):
    texts, labels = example
    by = np.arange(len(texts)) % 3 if grouped else None
    rng = np.random.default_rng(0)
    runs = (ts.select(texts, rng.permutation(labels), 12, by=by, examples=0) for _ in range(10))
    assert sum(not all(row["could_be_chance"] for row in run.rows) for run in runs) <= 1


def test_the_statistics_match_scipy():
    rng = np.random.default_rng(0)
    inside, outside = rng.integers(1, 30, (2, 40))
    rates = Rates(inside, np.full(40, 45), outside, np.full(40, 200))
    tables = [[[a, 45 - a], [c, 200 - c]] for a, c in zip(inside, outside, strict=True)]
    g2 = [stats.chi2_contingency(t, False, "log-likelihood").statistic for t in tables]
    assert rates.log_likelihood() == pytest.approx(g2)
    p = rates.fisher_p()
    assert p == pytest.approx([stats.fisher_exact(t, "greater").pvalue for t in tables])
    is_accepted = stats.false_discovery_control(p) <= 0.05
    assert 0 < is_accepted.sum() < 40
    assert ((p <= discovery_level(p, 40)) == is_accepted).all()
    least = [stats.hypergeom.sf(min(n, 45) - 1, 245, 45, n) for n in inside // 3]
    tarone = next(k for k in range(1, 41) if sum(each <= 0.05 / k for each in least) <= k)
    assert count_tests(inside // 3, np.array([45.0]), np.array([200.0])) == tarone


def test_a_template_gives_its_merchants_and_no_reference_numbers():
    shops = {"GREGGS": "food", "SUBWAY": "food", "UBER": "travel", "SHELL": "travel"}
    names = [*shops] * 20
    texts = [f"CARD PAYMENT TO {name} REF {7_000_000 + 131 * n}" for n, name in enumerate(names)]
    found = ts.select(texts, [shops[name] for name in names])
    assert sorted(found.terms) == sorted(shops)
    assert "--keep-copies" in str(found)


def test_markup_is_no_keyword():
    assert terms_of(two_sides(["awful &amp; <br>"], ["lovely"]), "bad") == ["awful"]


def test_the_order_of_the_rows_changes_nothing(example):
    forwards, backwards = (ts.select(example[0][::s], example[1][::s]) for s in (1, -1))
    assert forwards.to_csv(wide=True) == backwards.to_csv(wide=True)


def test_ban_force_and_auto(example):
    found = ts.select(*example, ban=["parcel"], force=["the"])
    assert found.terms[0] == "the"
    assert len(found) == 50
    assert not [term for term in found.terms if "parcel" in term.split()]
    sure = [row["term"] for row in ts.select(*example, k=400).rows if not row["could_be_chance"]]
    assert ts.select(*example, k="auto").terms == sure


@pytest.fixture(scope="module")
def reviews():
    """Each shop has a fault of its own, and in the second year people write of parking."""
    rows = [
        (shop, stars, f"{year}-03-01", sentence + (" Parking!" if year == 2024 else ""), till)
        for shop, fault in (("North", "Rude staff."), ("South", "Stale bread."))
        for stars, sentence, till in ((1, fault, "a"), (2, fault, "a"), (5, "So fresh.", "b"))
        for year in (2023, 2024)
    ]
    frame = pd.DataFrame(rows * 12, columns=["shop", "stars", "date", "review", "till"])
    return frame.assign(review=noisy(frame.review.tolist(), 1))


ASKED = {"label": "stars", "classes": "unhappy=1-2,happy=4-5"}


def first_terms(found):
    return {(row.get("group"), row["class"]): row["term"] for row in reversed(found.rows)}


def test_the_three_questions_from_a_frame(reviews):
    by_shop = ts.select(reviews, text="review", **ASKED, by="shop")
    assert first_terms(by_shop) == {
        ("North", "unhappy"): "rude staff",
        ("South", "unhappy"): "stale bread",
        ("North", "happy"): "fresh",
        ("South", "happy"): "fresh",
    }
    north = ts.select(pl.from_pandas(reviews), **ASKED, where={"shop": "north"})
    assert first_terms(north)[None, "unhappy"] == "rude staff"
    assert "where shop=north" in north.notes[0]
    assert first_terms(ts.select(reviews, "date:year"))[None, "2024"] == "parking"
    frame = by_shop.to_frame()
    assert frame.columns[:2].tolist() == ["group", "term"]
    assert frame.rate_in_class.tolist() == [row["rate_in_class"] for row in by_shop.rows]
    for row in by_shop.rows:
        for use in row["examples"]:
            own = reviews.iloc[use["row"] - 1]
            assert own.shop == row["group"]
            assert use["match"] in own.review


@pytest.mark.parametrize("method", [None, "chi2"])
def test_the_command_the_frame_and_the_columns_agree(reviews, cli, tmp_path, method):
    reviews.to_csv(tmp_path / "r.csv", index=False)
    asked = ["--label", "stars", "--by", "shop", *(["--method", method] if method else [])]
    shown = cli("select", tmp_path / "r.csv", *asked, "-k", 6, "--wide", "--format", "json")
    assert json.loads(shown) == ts.select(reviews, "stars", 6, by="shop", method=method).rows
    columns = ts.select(
        reviews.review, reviews.stars.astype(str), 6, by=reviews.shop, method=method
    )
    assert json.loads(shown) == columns.rows


@pytest.mark.parametrize("method", [None, "chi2"])
def test_a_fields_values_are_listed_like_any_term(reviews, method):
    found = ts.select(reviews, **ASKED, fields=["till"], method=method)
    (row,) = (row for row in found.rows if row["term"] == "till=a")
    assert (row["kind"], row["class"], row["rate_in_class"]) == ("field", "unhappy", 1)
    assert "till=a" in found.without_texts().terms
    assert "till=a" in found._repr_html_()


def test_groups_that_are_left_out_are_counted(reviews):
    frame = pd.concat([reviews, reviews[:1].assign(shop="West"), reviews[:2].assign(shop=None)])
    notes = " ".join(ts.select(frame, **ASKED, by="shop").notes)
    assert "Left out 1 group with 1 row" in notes
    assert "Left out 2 rows without a group" in notes
    with pytest.raises(ts.InputError, match="No group has texts of two classes"):
        ts.select(reviews, **ASKED, by="till")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"by": "shop"}, "columns of a frame"),
        ({"by": [1]}, "1 group"),
        ({"options": {"a": 1}}, "name one"),
    ],
)
def test_wrong_calls_are_refused(example, given, message):
    with pytest.raises(ts.InputError, match=message):
        ts.select(*example, **given)


@pytest.mark.parametrize("method", [[], ["--method", "sieve"], ["--method", "chi2"]], ids=str)
@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
def test_without_texts_nobodys_details_are_shown(example, cli, tmp_path, method):
    texts, labels = list(example[0]), example[1]
    billing = [row for row, label in enumerate(labels) if label == "billing"]
    cards = [str(4_111_222_233_330_000 + 7919 * n) for n in range(30)]
    for row, card in zip(billing, cards, strict=False):
        texts[row] += f" Card {card}."
    for row in billing[30:33]:
        texts[row] += " From Jo Zabrowski, 07700900123."
    pd.DataFrame({"text": texts, "label": labels}).to_csv(tmp_path / "d.csv", index=False)
    asked = "select", tmp_path / "d.csv", *method, "-k", 300, "--wide", "--format", "json"
    secret = re.compile(r"(?i)zabrowski|07700900123|41112222")
    assert secret.search(cli(*asked))
    assert not secret.search(cli(*asked, "--no-texts", "--report", tmp_path / "a.html"))
    found = ts.select(texts, labels, 300, method=method[1] if method else None)
    found.save_report(tmp_path / "b.html", quote_texts=False)
    for page in "a.html", "b.html":
        assert not secret.search((tmp_path / page).read_text(encoding="utf-8"))


def test_the_lounge_reviews(corpora):
    frame = pd.read_csv(corpora / "tables" / "lounges.csv")
    found = ts.select(frame, label="overall_rating", classes="unhappy=1-2,happy=4-5")
    assert sum(row["kind"] == "phrase" for row in found.rows[:40]) >= 8
    assert "no food" in found.terms
    airlines = ts.select(frame, label="airline_name", classes=8)
    others = Counter(row["class"] for row in airlines.rows if not row["repeats_name"])
    assert len(others) == 8
    assert min(others.values()) >= 5
    assert "United" in airlines.terms
