"""Workers with another version of termsieve, or none, are refused."""

import shutil
import sys

import pytest

import termsieve as ts
from termsieve.streaming.cluster import Cluster


@pytest.fixture
def install(client):
    """install(version) makes the workers seem to have that version; None is no termsieve."""

    def pretend(version):
        real = sys.modules.setdefault("real", sys.modules.get("termsieve"))
        real.__version__ = version
        sys.modules["termsieve"] = real if version else None

    client.run(lambda: __import__("termsieve") and None)
    yield lambda version: client.run(pretend, version)
    client.run(pretend, ts.__version__)


@pytest.mark.parametrize(
    ("version", "said"), [("0.0.1", "termsieve 0.0.1"), (None, "no termsieve")]
)
def test_an_address_is_checked(cli, client, install, example_file, version, said):
    install(version)
    call = "inspect", example_file, "--scheduler", client.scheduler.address
    assert f"has {said}" in cli(*call, status=2).notes


def test_other_code_under_the_same_version_number_is_refused(client, tmp_path):
    def move(folder):
        import termsieve

        termsieve.__path__[:] = [folder]

    copy = shutil.copytree(
        ts.__path__[0], tmp_path / "copy", ignore=shutil.ignore_patterns("__py*")
    )
    try:
        client.run(move, str(copy))
        Cluster(client)
        (copy / "text" / "settings.py").write_text("TOKENIZER_VERSION = 9")
        with pytest.raises(ts.InputError, match="same version"):
            Cluster(client)
    finally:
        client.run(move, ts.__path__[0])


def test_a_client_and_the_default_client_are_checked(client, install, example):
    frames, pandas = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    install("0.0.1")
    with pytest.raises(ts.InputError, match="same version"):
        ts.compare(*example, methods=["ig"], k=[5], scheduler=client)
    frame = frames.from_pandas(pandas.DataFrame({"text": example[0], "label": example[1]}), 2)
    with pytest.raises(ts.InputError, match="same version"):
        ts.TermClassifier(5).fit(frame["text"], frame["label"])


@pytest.mark.parametrize("item", [-1, "fails"])
def test_a_worker_that_joins_later_is_checked(client, install, monkeypatch, item):
    install("0.0.1")
    with monkeypatch.context() as before_it_joins:
        before_it_joins.setattr(client, "nthreads", dict)
        cluster = Cluster(client)
    with pytest.raises(ts.InputError, match="same version"):
        cluster.results("Working", cluster.map(abs, [item]))
