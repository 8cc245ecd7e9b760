from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from termsieve.support.errors import InputError
from termsieve.workflows.label_column import refuse_label_column

FILE = Path(__file__).parent / "files" / "frame-with-label.csv"


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_frame_that_holds_its_labels_is_refused(convert):
    frame = pd.read_csv(FILE)
    for labels in convert(frame)["topic"], [None, *frame.topic[1:].str.upper()]:
        with pytest.raises(InputError, match="'topic' of X equals the labels"):
            refuse_label_column(convert(frame), labels)
        refuse_label_column(convert(frame[["message"]]), labels)
