import json
import pickle
import random
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from termsieve.reading import ReadOptions, open_data
from termsieve.support.cells import as_field
from termsieve.support.dates import as_times, periods_of
from termsieve.support.errors import InputError, TermsieveWarning

FIELDS = "amount", "team", "urgent"


@pytest.fixture(scope="module")
def table():
    rng = random.Random(0)
    days = [datetime(2023, 1, 1) + timedelta(rng.randrange(700)) for _ in range(40)]
    return pd.DataFrame(
        {
            "date": [None, *days[1:]],
            "text": [f"order number {i} is late" for i in range(40)],
            "amount": [*(rng.randrange(-90_000, 900_000) / 100 for _ in range(38)), 1234, None],
            "team": [rng.choice(["North", "Sales, EU", None]) for _ in range(40)],
            "urgent": [rng.random() < 0.5 for _ in range(40)],
            "label": ["a", "b"] * 20,
        }
    )


def values(batches):
    times = np.concatenate([batch.times for batch in batches]).tolist()
    fields = {name: [x for b in batches for x in b.fields[name].to_pylist()] for name in FIELDS}
    return times, fields, np.concatenate([batch.rows for batch in batches]).tolist()


def expected(table):
    plain = table.astype(object).where(table.notna(), None)
    fields = {name: plain[name].tolist() for name in FIELDS}
    fields["urgent"] = [str(flag).lower() for flag in fields["urgent"]]
    return plain["date"].tolist(), fields, list(range(1, len(table) + 1))


def spelled(spell, **options):
    def save(table, path):
        amounts = ["" if x != x else spell(x) for x in table.amount]
        table.assign(amount=amounts).to_csv(path, index=False, **options)

    return save


def german(x):
    return f"{x:,.2f} €".translate(str.maketrans(",.", ".,"))


SAVED = {
    "plain.csv": lambda t, p: t.to_csv(p, index=False),
    "german.csv": spelled(german, sep=";", date_format="%d.%m.%Y"),
    "french.csv": spelled(
        lambda x: f"{x:,}".replace(",", "\u202f").replace(".", ","), sep=";", date_format="%d/%m/%y"
    ),
    "ledger.csv": spelled(
        lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}", date_format="%m/%d/%Y %I:%M %p"
    ),
    "swiss.tsv": spelled(lambda x: f"{x:,}".replace(",", "'"), sep="\t", date_format="%d-%b-%y"),
    "words.csv": spelled(str, date_format="%A, %B %d, %Y"),
    "compact.csv": spelled(str, date_format="%Y%m%d"),
    "book.xlsx": lambda t, p: t.to_excel(p, index=False),
    "table.parquet": lambda t, p: t.to_parquet(p),
    "iso.jsonl": lambda t, p: t.to_json(p, orient="records", lines=True, date_format="iso"),
    "epoch.json": lambda t, p: t.assign(
        date=(t.date - datetime(1970, 1, 1)).dt.total_seconds() * 1000
    ).to_json(p, orient="records"),
    "serial.csv": lambda t, p: t.assign(date=(t.date - datetime(1899, 12, 30)).dt.days).to_csv(
        p, index=False
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_values_however_it_is_saved(load, table, tmp_path, name):
    SAVED[name](table, tmp_path / name)
    found = load(tmp_path / name, time=None, fields=FIELDS)
    assert (found.source.time_column, found.notes) == ("date", "")
    assert values([found.batch]) == values(found.batches) == expected(table)


def test_batches_and_shards_are_read_as_the_whole_is(table, tmp_path, small_blocks):
    # The second file alone shows neither the order of its date nor its decimal mark.
    table = table.copy()
    table.loc[38, "date"] = datetime(2023, 2, 1)
    save = spelled(lambda x: german(x).replace(",00", ""), sep=";", date_format="%d/%m/%Y")
    paths = [tmp_path / "1.csv", tmp_path / "2.csv", tmp_path / "3.parquet"]
    save(table[:38], paths[0])
    save(table[38:39], paths[1])
    table[39:].to_parquet(paths[2])
    request = ReadOptions(time=None, fields=FIELDS, label="label", text=("text",))

    def spread(work, shards):
        return [pickle.loads(pickle.dumps(work(shard))) for shard in shards]

    with open_data(paths, request) as source:
        shards = pickle.loads(pickle.dumps(source.shards(spread)))
        assert values([batch for shard in shards for batch in shard.batches()]) == expected(table)
    with open_data(paths, request) as source:
        assert values(list(source.batches())) == expected(table)


AMBIGUOUS = "date,text,label\n01/02/2024,one text,a\n03/04/2024,more text,b\n"


def test_ambiguous_dates_are_never_guessed(read):
    found = read(AMBIGUOUS, time=None)
    assert found.batch.times is found.source.time_column is None
    assert "'01/02/2024' may be 2 January 2024 or 1 February 2024" in found.notes
    with pytest.raises(InputError, match=r"day and month ambiguous.*--date-order dmy or mdy"):
        read(AMBIGUOUS, time="date")
    found = read(AMBIGUOUS, time=None, date_order="mdy")
    assert found.batch.times.tolist() == [datetime(2024, 1, 2), datetime(2024, 3, 4)]
    assert (read(AMBIGUOUS).batch.times, read(AMBIGUOUS).notes) == (None, "")


def test_a_short_year_that_comes_first_is_not_taken_for_the_day():
    days = [f"24/03/{day:02}" for day in range(1, 31)]
    with pytest.raises(InputError, match="dmy or ymd"):
        as_times(days)
    assert as_times(days, "ymd")[-1] == np.datetime64("2024-03-30")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("app", ["1.2.3", "2.10.1", "3.1.12"]),
        ("ticket", ["44405", "44406", "44407"]),
        ("phone", ["2025550143", "2025550178", "2025550110"]),
        ("price", ["2019.10", "2020.11", "1999.12"]),
        ("date of birth", ["1980-01-20", "1991-05-17", "1975-03-30"]),
        ("clock", ["10:30", "11:45", "09:00"]),
    ],
)
def test_other_columns_are_not_taken_for_the_date(read, name, cells):
    content = f"{name},text,label\n" + "".join(f"{cell},some text,a\n" for cell in cells)
    assert read(content, time=None).source.time_column is None


def test_of_two_columns_of_dates_one_must_be_named(read):
    content = "opened,closed,text,label\n2024-01-20,2024-02-21,one text,a\n"
    assert "--time names one" in read(content, time=None).notes
    for options in {"time": "Closed"}, {"time": None, "time_hint": "closed"}:
        assert read(content, **options).batch.times.tolist() == [datetime(2024, 2, 21)]


def test_dates_that_cannot_be_read_are_named(read):
    rows = [f"{day}/01/2024,text {day},a\n" for day in range(10, 30)]
    found = read("date,text,label\n" + "".join(rows) + "31/02/2024,x y,b\n", time="date")
    assert np.isnat(found.batch.times).tolist() == [False] * 20 + [True]
    assert "'31/02/2024'" in found.notes
    with pytest.raises(InputError, match="'01/25/2024'; write all dates alike"):
        read("date,text,label\n" + "".join(rows) + "01/25/2024,x y,b\n" * 9, time="date")


MOMENT = datetime(2024, 3, 25, 14, 5, 9)


@pytest.mark.parametrize(
    "column",
    [
        [MOMENT, None],
        [MOMENT.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-5, minutes=-30))), None],
        ["2024-03-25T14:05:09.999Z", ""],
        ["2024-03-25 16:05:09+02", "NULL"],
        ["Mon Mar 25 14:05:09 +0000 2024", float("nan")],
        ["Mon, 25 Mar 2024 15:05:09 +0100", None],
        ["25/Mar/2024:07:05:09 -0700", None],
        ["3/25/24 2:05:09\u202fPM", None],
        ["March 25th, 2024 at 2:05:09 p.m.", None],
        ["٢٥/٠٣/٢٠٢٤ ١٤:٠٥:٠٩", None],
        ["2024年3月25日 14:05:09", None],
        [1711375509, None],
        np.array([MOMENT, "NaT"], "datetime64[ns]"),
        pd.Series([MOMENT, None]),
        pd.Series([MOMENT, None]).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        pd.Series([MOMENT, None]).dt.to_period("s"),
        pd.Series([str(MOMENT), None], dtype="category"),
        pd.DatetimeIndex([MOMENT, None]),
        pl.Series([MOMENT, None]),
        pl.Series([str(MOMENT), None]),
        pa.array([MOMENT, None]),
        pa.chunked_array([[MOMENT], [None]], pa.timestamp("ms")),
    ],
)
def test_any_column_becomes_times(column):
    times = as_times(column)
    assert (times.dtype, times.tolist()) == ("datetime64[s]", [MOMENT, None])


def test_periods_agree_with_pandas():
    days = pd.Series(pd.date_range("1969-11-01", "1971-02-01", freq="11D"))
    for period, form in ("year", "%Y"), ("quarter", "%Y-Q%q"), ("month", "%Y-%m"):
        names = days.dt.to_period("M").dt.strftime(form).tolist()
        assert periods_of(as_times(days), period).to_pylist() == names
    assert periods_of(as_times([None, date(2024, 1, 1)]), "year").to_pylist() == [None, "2024"]


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1,234", "5.5", "NA", "-"], [1234, 5.5, None, None]),
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,23,456.5", "12.50-", "−3", "1E+3", "7%", "-£4"], [123456.5, -12.5, -3, 1e3, 0.07, -4]),
        (["\u200f١٢٫٥", "７４．５"], [12.5, 74.5]),
        (["007", "12"], ["007", "12"]),
        (["NA", " EU ", "#N/A", "1.0"], ["NA", "EU", None, "1"]),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        (pl.Series([True, None]), ["true", None]),
        (pd.Series(["a", 1, None]), ["a", "1", None]),
        ([], []),
    ],
)
def test_any_column_becomes_a_field(cells, meant):
    assert as_field(cells, "x").to_pylist() == meant


def test_a_stray_word_among_numbers_is_missing():
    with pytest.warns(TermsieveWarning, match="'unknown'"):
        assert as_field([*range(30), "unknown"], "x").to_pylist() == [*range(30), None]
    with pytest.warns(TermsieveWarning, match=r"as categories.*'3b'"):
        assert as_field([1, 2, "3b"], "x").to_pylist() == ["1", "2", "3b"]


def test_a_decimal_mark_in_doubt_is_asked_for(read):
    content = "text;size;label\none text;1.234;a\nmore text;12;b\n"
    with pytest.raises(InputError, match=r"'1.234' may group thousands.*--decimal"):
        read(content, fields=("size",))
    for mark, size in (",", 1234), (".", 1.234):
        assert read(content, fields=("size",), decimal=mark).batch.fields["size"][0].as_py() == size


def test_a_model_fixes_the_kinds_of_its_fields(read):
    model = {"labelled": False, "fields": ("code", "size"), "number_fields": ("size",)}
    fields = read("Size,text,Code\n,one text,12\n007,more text,\n", **model).batch.fields
    assert {k: v.to_pylist() for k, v in fields.items()} == {
        "code": ["12", None],
        "size": [None, 7],
    }
    assert read("size,text,code\n,a b,\n", **model).batch.fields["size"].type == pa.float64()
    with pytest.raises(InputError, match="no column 'size', which the model reads"):
        read("text,code\none text,12\n", **model)


def test_a_field_may_first_appear_late(read, small_blocks):
    rows = [{"text": "some text", "label": "a"}] * 9 + [{"text": "x y", "label": "b", "size": 2}]
    found = read("".join(json.dumps(row) + "\n" for row in rows), "late.jsonl", fields=("size",))
    assert found.batch.fields["size"].to_pylist() == [None] * 9 + [2]


def test_unused_columns_follow_the_rows_asked_for(table, tmp_path, small_blocks):
    table.to_csv(tmp_path / "t.csv", index=False)
    request = ReadOptions(fields=("urgent",), classes=("b",), label="label", text=("text",))
    with open_data([tmp_path / "t.csv"], request) as source:
        unused = source.unused_columns(source.read().rows[::-1])
    meant = {name: expected(table)[1][name][::-2] for name in ("amount", "team")}
    assert {name: column.to_pylist() for name, column in unused.items()} == meant


def test_kept_columns_can_keep_their_types(load, table, tmp_path):
    table.to_parquet(tmp_path / "t.parquet")
    found = load(
        tmp_path / "t.parquet", keep=tuple(table), keep_types=True, fields=FIELDS, time=None
    )
    pd.testing.assert_frame_equal(pa.table(found.batch.kept).to_pandas(), table)
    assert values([found.batch]) == expected(table)
