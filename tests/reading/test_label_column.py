from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import termsieve as ts
from termsieve.text.table import table_of

FILE = Path(__file__).parent / "files" / "frame-with-label.csv"


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_frame_that_holds_its_labels_is_refused(convert):
    frame = pd.read_csv(FILE)
    for labels in convert(frame)["topic"], [None, *frame.topic[1:].str.upper()]:
        with pytest.raises(ts.InputError, match="'topic' of X equals the labels"):
            table_of(convert(frame), labels, (), None)
        assert table_of(convert(frame[["message"]]), labels, (), None).text_names == ["message"]


@pytest.mark.parametrize("learn", [ts.compare, ts.audit, ts.select, partial(ts.query, label="bug")])
def test_whatever_learns_from_a_frame_refuses_it(learn):
    frame = pd.read_csv(FILE)
    with pytest.raises(ts.InputError, match="'topic' of X equals the labels"):
        learn(frame, frame["topic"])
