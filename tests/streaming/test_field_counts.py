"""Field values pass through batches and saved count tables as words do."""

from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np

from termsieve.counts.file import CountSettings, read_counts, read_settings, write_counts
from termsieve.counts.terms import TermTable
from termsieve.streaming.batches import column_rows
from termsieve.streaming.counting import count_rows
from termsieve.text.field_learning import learn_fields
from termsieve.text.inputs import with_fields
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.settings import make_settings


def test_batches_and_a_saved_table_keep_the_counts_of_field_values(tmp_path):
    teams, sizes = ["Care", " care", "Care", "IT", None] * 40, np.arange(200) % 3
    texts = with_fields(["tea"] * 200, {"team": teams, "size": sizes})
    settings = make_settings(method="chi2")
    preparation = msgspec.structs.replace(settings.preparation, fields=learn_fields(texts))
    settings = replace(settings, preparation=preparation)
    batches = list(column_rows(texts, ["a", "b"] * 100, None, None, None, 100))
    assert len(batches) > 2
    whole = TermTable.merged([count_rows(settings, (), batch) for batch in batches])
    write_counts(tmp_path / "t.counts", CountSettings(preparation, (1, 1)), [whole], 1)

    [table] = read_counts(tmp_path / "t.counts")
    names = Vocabulary(table.terms, np.zeros(len(table.terms), bool)).names()
    expected = {"tea": 200, "team=Care": 120, "team=IT": 40, "team (missing)": 40}
    expected |= Counter(f"size={size}" for size in sizes)
    assert dict(zip(names, table.table.documents.total, strict=True)) == expected
    assert read_settings(tmp_path / "t.counts").preparation == preparation
