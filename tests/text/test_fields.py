"""Further columns as terms: their kinds and bins, their tokens, and the ways they are carried."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from termsieve.support.errors import InputError, TermsieveWarning
from termsieve.text.corpus import read_corpus
from termsieve.text.counting import TermLimits, count_terms
from termsieve.text.field_learning import learn_fields
from termsieve.text.fields import FieldValue, field_numbers, field_value, field_word
from termsieve.text.frames import frame_texts
from termsieve.text.inputs import as_texts, fields_of, with_fields
from termsieve.text.preparing import prepare
from termsieve.text.settings import Field
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary

TEAM, AMOUNT = Field("team", spellings=("Finance",)), Field("amount", "number", (0.0, 50.0, 200.0))
FIELDS = TEAM, AMOUNT, Field("card", "number")
TABLE = {
    "text": ["Paying the rents", "", "paying fees", "the end"],
    "team": [" FINANCE ", "Adult  care", None, ""],
    "amount": [50, 199.99, None, -3],
    "card": [7, 1234, 7, None],
}
VALUES = [
    ["team=Finance", "amount 50–200", "card=7"],
    ["team=adult care", "amount 50–200", "card=1234"],
    ["team (missing)", "amount (missing)", "card=7"],
    ["team (missing)", "amount <0", "card (missing)"],
]


def tokenizer(fields=FIELDS, **options):
    return Tokenizer(replace(prepare(**options), fields=tuple(fields)))


def terms_by_row(texts, fields=FIELDS, sizes=(1, 1), **options):
    corpus = read_corpus(texts, tokenizer(fields, **options), 1)
    assert corpus.words.tolist() == sorted(corpus.words.tolist())
    vocabulary, matrix = count_terms(corpus, TermLimits(sizes), 1)
    assert (
        vocabulary.count(texts, tokenizer(fields, **options), 1).columns == matrix.indices
    ).all()
    names = np.array(vocabulary.names(), object)
    return [set(names[row > 0]) for row in matrix.toarray()]


def learned(name, column):
    return learn_fields(with_fields([""] * len(column), {name: pa.array(column, pa.float64())}))[0]


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).convert_dtypes(),
        pd.DataFrame(TABLE).astype({"team": "category", "card": "category", "amount": "float32"}),
        pl.DataFrame(TABLE, strict=False),
        pl.DataFrame(TABLE, strict=False).cast({"team": pl.Categorical, "amount": pl.String}),
        pa.table(TABLE),
        [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)],
    ],
)
def test_every_kind_of_table_gives_the_same_terms(table):
    words = [set(text.lower().split()) for text in TABLE["text"]]
    expected = [own | set(values) for own, values in zip(words, VALUES, strict=True)]
    assert terms_by_row(frame_texts(table, ["text"], FIELDS)) == expected


def test_a_value_is_in_no_phrase_and_is_neither_stemmed_nor_stopped():
    texts = with_fields(["the payings", "rents due"], {"team": ["the", "payings"]})
    found = terms_by_row(texts, [TEAM], (2, 3), language="en", stop_words=True, strip_markup=True)
    assert found == [{"team=the"}, {"rent due", "team=payings"}]


def test_a_value_has_no_word_parts():
    parts = Vocabulary.of(["*a*", "*e", "t*"], ["part"] * 3)
    assert not len(parts.count(with_fields(["x"], {"team": ["tae"]}), tokenizer([TEAM]), 1).columns)


@pytest.mark.parametrize("text", ["\fteam\f=Finance", "team=Finance", "\f\u0301team"])
def test_no_text_passes_for_a_value(text):
    corpus = read_corpus(as_texts([text]), tokenizer(symbols=True, lowercase=False), 1)
    assert (field_numbers(corpus.words, FIELDS) == -1).all()


def test_near_duplicates_go_by_the_text_alone():
    texts = ["paid the rent", "paid the rent", "", "", "!", "!", "other words"]
    both = read_corpus(with_fields(texts, {"team": list("abccdeb")}), tokenizer([TEAM]), 1)
    alone = read_corpus(as_texts(texts), tokenizer([]), 1)
    assert both.duplicate_groups().tolist() == alone.duplicate_groups().tolist()
    assert Counter(field_numbers(both.words, [AMOUNT, TEAM]).tolist()) == {1: 5, -1: 5}


_ROWS = st.tuples(st.text(max_size=5), st.none() | st.text(max_size=4), st.none() | st.floats())


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(_ROWS, min_size=2, max_size=6))
def test_packed_rows_come_back_whole(rows):
    words, teams, numbers = map(list, zip(*rows, strict=True))
    teams, numbers = pa.array(teams, pa.large_string()), pa.array(numbers, pa.float64())
    texts = with_fields(words, {"team": teams, "amount": numbers, "card": numbers})
    back = as_texts(pickle.loads(pickle.dumps(texts.to_arrow()))[1:])
    assert back.tolist() == words[1:]
    assert terms_by_row(back) == terms_by_row(texts)[1:]
    assert [c.type for c in fields_of(back).values()] == [c.type for c in texts.fields.values()]


def test_what_is_no_number_is_missing_and_is_told():
    texts = with_fields(["", "", ""], {"amount": [" 6e1", "n/a", "soon"]})
    with pytest.warns(TermsieveWarning, match="'amount'.*no number"):
        found = terms_by_row(texts, [AMOUNT])
    assert found == [{"amount 50–200"}, {"amount (missing)"}, {"amount (missing)"}]


@pytest.mark.parametrize("table", [pd.DataFrame(TABLE).drop(columns="card"), ["a text"]])
def test_a_missing_column_is_refused_by_name(table):
    with pytest.raises(InputError, match="'card'"):
        frame_texts(table, ["text"], FIELDS)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("Team = finance", FieldValue(TEAM, "finance")),
        ("team (missing)", FieldValue(TEAM)),
        ("amount 50-200", FieldValue(AMOUNT, low=50, high=200)),
        ("amount >=200", FieldValue(AMOUNT, low=200)),
        ("amount <0", FieldValue(AMOUNT, high=0)),
        ("card=007", FieldValue(FIELDS[2], 7)),
    ],
)
def test_a_typed_term_gives_its_condition(typed, value):
    assert field_value(field_word(typed, FIELDS), FIELDS) == value


@pytest.mark.parametrize("typed", ["team", "team=", "amount 50-60", "card=x", "teams=a"])
def test_other_names_are_no_values(typed):
    assert field_word(typed, FIELDS) is None


@pytest.mark.parametrize("scale", [1e-4, 1, 3e7])
def test_bins_are_round_and_about_equal(scale):
    numbers = np.random.default_rng(0).lognormal(4, 1.5, 5000) * scale
    edges = learned("amount", numbers).edges
    shares = np.bincount(np.searchsorted(edges, numbers, "right")) / len(numbers)
    assert len(shares) == 10
    assert np.abs(shares.cumsum() - np.arange(1, 11) / 10).max() < 0.031
    assert all(float(f"{edge:.1e}") == edge for edge in edges)


def test_a_common_number_gets_a_bin_of_its_own():
    numbers = np.append(np.zeros(600), np.random.default_rng(0).uniform(1, 900, 400))
    edges = learned("tax", numbers).edges
    assert edges[0] == 1
    assert 4 <= len(edges) <= 5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=25, unique=True))
def test_no_bin_is_empty_and_the_order_of_rows_changes_nothing(numbers):
    field = learned("x", numbers)
    assert field == learned("x", numbers[::-1])
    assert len(set(np.searchsorted(field.edges, numbers, "right"))) == len(field.edges) + 1


def test_codes_and_few_numbers_get_no_bins():
    random = np.random.default_rng(0)
    cards = random.choice(random.choice(10_000, 200), 5000)
    prices = random.choice(random.integers(100, 999, 200) * 10, 5000)
    small, heights = random.integers(1, 200, 5000), random.integers(150, 200, 5000)
    columns = {"card": cards, "store_id": small, "stars": small % 5 / 2}
    columns |= {"price": prices, "paid": small, "height": heights}
    binned = [name for name, column in columns.items() if learned(name, column).edges]
    assert binned == ["price", "paid", "height"]


def test_a_category_is_shown_in_its_commonest_spelling_or_as_before():
    texts = with_fields([""] * 5, {"team": ["FINANCE", "Finance ", "Finance", "it", "HR"]})
    assert learn_fields(texts)[0].spellings == ("Finance", "HR")
    assert learn_fields(texts, [Field("team", spellings=("Hr",))])[0].spellings == ("Finance", "Hr")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": [1], "A": [2]}, "named like another"),
        ({"a": "1"}, "one column"),
        ({"a": []}, "0 values"),
    ],
)
def test_unusable_columns_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        learn_fields(with_fields(["x"], columns))
