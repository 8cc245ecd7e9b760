import csv
import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, settings

import termsieve
from termsieve.cli.app import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def array_api(monkeypatch):
    """Without this, scikit-learn skips its check of array API input."""
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora, which are not ours to ship."""
    folder = os.environ.get("TERMSIEVE_CORPORA")
    if not (folder and Path(folder).is_dir()):
        pytest.skip("the public corpora are absent; set TERMSIEVE_CORPORA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus(corpora):
    """corpus("sms", "train") gives that part's texts and labels."""

    def load(name, part):
        table = pq.read_table(corpora / f"{name}.parquet", filters=[("split", "=", part)])
        label = "labels" if "labels" in table.column_names else "label"
        return table["text"].to_pylist(), table[label].to_pylist()

    return load


@pytest.fixture(scope="session")
def example_file():
    return Path(termsieve.__file__).parent / "examples" / "support.csv"


@pytest.fixture(scope="session")
def example(example_file):
    """The texts and labels of the bundled example."""
    with example_file.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return [text for text, _ in rows], [label for _, label in rows]


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. Gives its output, and its notes as `.notes`."""

    class Output(str):
        notes = ""

    def call(*arguments, status=0):
        ended = run([str(argument) for argument in arguments])
        out, notes = capsys.readouterr()
        assert ended == status, notes
        output = Output(out)
        output.notes = notes
        return output

    return call
