import shlex
from datetime import date, timedelta

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from termsieve.reading import merge_classes
from termsieve.support.errors import InputError
from termsieve.workflows.files import opened, read_options_of

REVIEWS = """date,airline,text,rating
25/01/2023,Delta,cold food,1.0
,,,
14/05/2023,"Air, Inc",rude staff,2
date,airline,text,rating
30/11/2023,delta,just fine,3
02/02/2024,KLM,quiet room,4
20/08/2024,Delta,good wine,5
,KLM,no opinion,
"""


@pytest.fixture
def reviews(read):
    def reviews(**options):
        found = read(REVIEWS, **{"label": "rating", "text": ("text",)} | options)
        return dict(zip(found.batch.rows.tolist(), found.labels, strict=True))

    return reviews


@pytest.mark.parametrize(
    "classes",
    [
        "unhappy=1-2,happy=4-5",
        ("unhappy=1,2", "happy=4,5"),
        "unhappy = 1|2, happy = 4+5",
        "unhappy=..2.5;happy=3.5..",
        "unhappy=1–2,happy=4-",
        "unhappy=1,unhappy=2,happy=4-9",
        {"unhappy": [1, 2], "happy": "4-5"},
    ],
)
def test_classes_merge_values_and_ranges(reviews, classes):
    assert reviews(classes=classes) == {1: "unhappy", 3: "unhappy", 6: "happy", 7: "happy", 8: None}
    for column in pd.Series([1, 2, 3, 4, 5, None]), pl.Series([1, 2, 3, 4, 5, None]):
        assert merge_classes(column, classes) == [*["unhappy"] * 2, None, *["happy"] * 2, None]


def test_a_star_takes_the_rest_and_a_lone_value_stays(reviews):
    assert list(reviews(classes="rest=*,top=5").values()) == [*["rest"] * 4, "top", None]
    assert list(reviews(classes="3,low=1-2").values()) == ["low", "low", "3", None]


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ("low=1-3,high=3-5", "'3' in both 'low' and 'high'"),
        ("low=1-2,high=8-9", "no class '8-9'"),
        ("low=1|too", "no class 'too'"),
        ("low=", "NAME=VALUES"),
    ],
)
def test_classes_that_cannot_be_made_are_refused(reviews, classes, message):
    with pytest.raises(InputError, match=message):
        reviews(classes=classes)


def test_a_label_that_looks_like_a_rule_is_a_label(read):
    content = 'text,label\na b,<=50K\nc d,>50K\ne f,18-24\ng h,"Food, drink"\n'
    assert read(content, classes=("<=50K,18-24", "Food, drink")).labels == [
        "<=50K",
        "18-24",
        "Food, drink",
    ]


def test_scores_and_lists_are_merged(read):
    assert read("text,label\na b,0.12\nc d,0.9\n", classes="no=0-0.5,yes=*").labels == ["no", "yes"]
    found = read("text,label\na b,x|y\nc d,z\ne f,y|z\n", classes="xy=x|y", label_separator="|")
    assert found.labels == [["xy"], ["xy"]]
    assert merge_classes([["x", "y"], ["z"], []], "xy=x|y") == [["xy"], None, []]


def test_a_model_of_merged_classes_is_tested_with_the_same_option(read):
    model = {"classes": "unhappy=1-2,happy=4|5", "known_labels": ("happy", "unhappy")}
    assert read("text,label\na b,1\nc d,3\n", **model).labels == ["unhappy"]
    assert read("text,label\na b,Happy\nc d,unhappy\n", **model).labels == ["happy", "unhappy"]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["airline=delta"], [1, 5, 7]),
        (["airline=Air, Inc"], [3]),
        (["airline=KLM", "Airline=Air, Inc"], [3, 6, 8]),
        (["airline=KLM,Delta", "rating=4-5"], [6, 7]),
        (["airline!=Delta", "rating!="], [3, 6]),
        (["date:year=2024"], [6, 7]),
        (["date:month=2023-05..2024-02"], [3, 5, 6]),
    ],
)
def test_where_keeps_rows_under_their_own_numbers(reviews, where, rows):
    assert list(reviews(where=tuple(where))) == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("airline=Detla", "include 'delta', 'Delta'"),
        ("rating>=4", r"4\.\."),
        ("line=x", "no column 'line'"),
    ],
)
def test_where_says_why_it_finds_nothing(reviews, where, message):
    with pytest.raises(InputError, match=message):
        reviews(where=(where,))


def test_where_does_not_change_what_a_label_means(read):
    content = "text,tags,team\none two,a|c,x\nso long,c,y\nthree four,a,y\nfive six,b,x\n"
    assert read(content, where=("team=x",)).labels == [["a", "c"], ["b"]]


def test_periods_are_labels(reviews, read):
    assert reviews(label="date:year") == {
        **dict.fromkeys([1, 3, 5], "2023"),
        **dict.fromkeys([6, 7], "2024"),
        8: None,
    }
    assert reviews(label="Date:quarter")[5] == "2023-Q4"
    assert reviews(label=None, label_hint="date:month")[3] == "2023-05"
    assert reviews(label="date:year", classes="before=..2023,now=2024")[1] == "before"
    kept = read(REVIEWS, label="rating", text=("text",), keep=("date:year",)).batch.kept
    assert kept["date:year"].to_pylist() == [*["2023"] * 3, "2024", "2024", ""]
    with pytest.raises(InputError, match="no period 'week'"):
        reviews(label="date:week")
    with pytest.raises(InputError, match="with no date"):
        reviews(label="airline:year")


def test_a_frame_is_read_as_a_file_is():
    frame = pd.DataFrame({"day": pd.to_datetime(["2023-05-01", "2024-01-02", "2024-03-04"])})
    frame = frame.assign(text=["a b", "c d", "e f"], stars=[1, 5, 3])
    options = read_options_of({"label": "day:year", "where": {"stars": [1, 5]}})
    with opened(pa.table(frame), options) as source:
        assert source.read().labels.to_pylist() == ["2023", "2024"]


def test_hundreds_of_dates_or_numbers_get_advice_that_works(read):
    rows = (f"{date(2023, 1, 1) + timedelta(i % 400)},{i % 200},some text\n" for i in range(1000))
    content = "day,price,text\n" + "".join(rows)
    with pytest.raises(InputError, match=r"400 different dates.*day:year"):
        read(content, label="day")
    assert set(read(content, label="day:year").labels) == {"2023", "2024"}
    with pytest.raises(InputError, match="200 different numbers") as refusal:
        read(content, label="price")
    advice = shlex.split(str(refusal.value).partition("--classes")[2])[0].rstrip(",")
    assert set(read(content, label="price", classes=advice).labels) == {"low", "high"}
    assert len(set(read(content.replace("price", "label"), label="label").labels)) == 200
