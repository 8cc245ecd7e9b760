"""Reading a clean CSV file, against parsing alone; and reading dates, against pandas."""

import csv
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from harness import contender


def _saved(corpus):
    """The work must keep the folder, which is removed with it."""
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "data.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)]
        )
    return folder, path


@contender("read-csv", "termsieve")
def read_csv(corpus):
    from termsieve.reading import open_data

    saved = _saved(corpus)

    def work():
        with open_data([saved[1]]) as source:
            return source.read()

    return work


@contender("read-csv", "pyarrow.csv, one thread")
def read_csv_pyarrow(corpus):
    from pyarrow.csv import ParseOptions, ReadOptions, read_csv

    saved, options = _saved(corpus), ParseOptions(newlines_in_values=True)
    return lambda: read_csv(saved[1], ReadOptions(use_threads=False), options)


def _stamps(corpus):
    """A different time for each text, day first."""
    times = (datetime(2020, 1, 1) + timedelta(seconds=4001 * n) for n in range(len(corpus.texts)))
    return [f"{time:%d/%m/%Y %H:%M:%S}" for time in times]


@contender("read-dates", "termsieve")
def read_dates(corpus):
    from termsieve.support.dates import as_times

    stamps = _stamps(corpus)
    return lambda: as_times(stamps)


@contender("read-dates", "pandas, told the order")
def read_dates_pandas(corpus):
    import pandas as pd

    stamps = _stamps(corpus)
    return lambda: pd.to_datetime(stamps, dayfirst=True)
