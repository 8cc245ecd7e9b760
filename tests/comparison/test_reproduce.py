"""`reproduce`, on corpora that the tests make. Downloads come from a server that they start."""

import csv
import hashlib
import io
import re
import struct
import tarfile
import threading
import zipfile
import zlib
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import termsieve as ts
from termsieve.comparison import experiments
from termsieve.workflows.papers import dfga, omp
from termsieve.workflows.papers.corpora import CORPORA, Download, Row
from termsieve.workflows.papers.fetching import downloaded, users_copy
from termsieve.workflows.papers.rules import first_of_each_class, hold_out, rows_hash

pytestmark = pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve a new folder. Gives the folder, its address, and the paths that were asked for."""
    asked, folder = [], tmp_path / "served"
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            asked.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield folder, f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def two_classes(example, first, second):
    return [
        Row(text, first if label == "bug" else second) for text, label in zip(*example, strict=True)
    ]


def sms_file(rows):
    return "".join(f"{row.label}\t{row.text}\n" for row in rows).encode()


@pytest.fixture
def sms(example, server, monkeypatch):
    """A stand-in for the corpus, with its own hashes, on the server."""
    rows = two_classes(example, "spam", "ham")
    (server[0] / "SMSSpamCollection").write_bytes(content := sms_file(rows))
    url, sha256 = f"{server[1]}/SMSSpamCollection", hashlib.sha256(content).hexdigest()
    downloads = (Download("SMSSpamCollection", url, sha256),)
    own = replace(CORPORA["sms"], downloads=downloads, rows=len(rows), rows_sha256=rows_hash(rows))
    monkeypatch.setitem(CORPORA, "sms", own)
    return own


def test_one_command_downloads_checks_and_prints(cli, sms, server, tmp_path):
    shown = cli("reproduce", "itemsets", "--cache", tmp_path / "cache")
    assert re.search(r"sms +438 +2 +as expected", shown)
    assert re.search(r"itemsets +bernoulli-nb +39 +0\.956 +\d+ +0\.\d{3}", shown)
    assert downloaded(sms, tmp_path / "cache", None).is_expected
    assert server[2] == ["/SMSSpamCollection"]


def test_a_file_of_another_hash_is_not_kept(cli, sms, server, tmp_path):
    (server[0] / "SMSSpamCollection").write_text("ham\tsomething else\n")
    notes = cli("reproduce", "itemsets", "--cache", tmp_path / "cache", status=2).notes
    assert "does not match the known hash" in notes
    assert not list((tmp_path / "cache").iterdir())


def test_without_a_hash_of_the_file_the_rows_are_checked(sms, server, tmp_path):
    unpinned = replace(sms, downloads=(sms.downloads[0]._replace(sha256=None),))
    path = server[0] / "SMSSpamCollection"
    original = path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(reversed(original.splitlines())))
    assert downloaded(unpinned, tmp_path / "a", None).is_expected
    path.write_bytes(original.replace(b"spam\t", b"ham\t", 1))
    with pytest.raises(ts.InputError, match="other texts or labels"):
        downloaded(unpinned, tmp_path / "b", None)
    path.write_text("<html>Please sign in</html>")
    with pytest.raises(ts.InputError, match=r"not as published.*Delete"):
        downloaded(unpinned, tmp_path / "c", None)


def test_a_missing_file_names_its_address_and_the_way_out(cli, sms, server, tmp_path):
    how = "--cache", tmp_path / "cache", "--mirror", f"{server[1]}/elsewhere/"
    notes = cli("reproduce", "itemsets", *how, status=2).notes
    assert "/elsewhere/SMSSpamCollection cannot be downloaded: the server answers 404" in notes
    assert "--data" in notes


@pytest.mark.parametrize("name", ["sms", "sls"])
def test_the_published_files_have_the_hashes(corpora, server, tmp_path, name):
    for download in CORPORA[name].downloads:
        (server[0] / download.name).write_bytes((corpora / "as-found" / download.name).read_bytes())
    assert downloaded(CORPORA[name], tmp_path / "cache", server[1]).is_expected


def packed(path, files):
    """Write the files as a folder or, by the path's ending, as an archive."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif path.suffix == ".gz":
        with tarfile.open(path, "w:gz") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    elif path.suffix == ".rar":
        path.write_bytes(stored_rar(files))
    else:
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    return path


def stored_rar(files):
    """An archive in RAR's format 4, without compression. No free program writes one."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    archive = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, content in files.items():
        sizes = struct.pack("<IIBI", len(content), len(content), 2, zlib.crc32(content))
        rest = struct.pack("<IBBHI", 0x210000, 20, 0x30, len(name), 0x20)
        archive += block(0x74, 0x8000, sizes + rest + name.replace("/", "\\").encode()) + content
    return archive


PUBLISHED = {
    "sms": (
        {"SMSSpamCollection": b'ham\t"Hi\tthere\nspam\tWin \xc2\xa3\n', "sms.tsv": b"ham\tagain\n"},
        [('"Hi\tthere', "ham", False), ("Win £", "spam", False)],
    ),
    "sls": (
        {"x/imdb_labelled.txt": b'"Bad\xc2\x85so\t0\n', "__MACOSX/x/._imdb_labelled.txt": b"\xff"},
        [('"Bad\x85so', "negative", False)],
    ),
    "youtube": (
        {"Youtube01-Psy.csv": b'COMMENT_ID,AUTHOR,DATE,CONTENT,CLASS\n1,a,,"two\nlines",1\n'},
        [("two\nlines", "spam", False)],
    ),
    "reuters": (
        {
            "reuters/cats.txt": b"test/2 corn grain\ntraining/1 earn\n",
            "reuters/test/2": b"b\xfc",
            "reuters/training/1": b"a",
        },
        [("a", "earn", False), ("bü", "corn", True), ("bü", "grain", True)],
    ),
    "newsgroups": (
        {"20news-bydate-train/sci.med/1": b"a", "20news-bydate-test/sci.space/1": b"b"},
        [("a", "sci.med", False), ("b", "sci.space", True)],
    ),
    "amharic": (
        {"corpus/Law and Justice/1.txt": "\ufeffሕግ".encode(), "Khaleej/Politics/1.txt": b"no"},
        [("ሕግ", "Law and Justice", False)],
    ),
    "arabic": (
        {"x/Khaleej/Tech/0001.txt": "نص".encode(), "x/Akhbarona/Tech/0001.txt": b"no"},
        [("نص", "Tech", False)],
    ),
}


@pytest.mark.parametrize("form", ["folder", "a.zip", "a.tar.gz", "a.rar"])
@pytest.mark.parametrize("name", CORPORA)
def test_each_corpus_is_read_as_it_is_published(tmp_path, name, form):
    files, rows = PUBLISHED[name]
    with pytest.warns(ts.TermsieveWarning, match=f"This copy of {name} has {len(rows)} row"):
        assert users_copy(CORPORA[name], [packed(tmp_path / form, files)], False).rows == rows


def test_an_archive_beside_its_unpacked_files_counts_once(tmp_path):
    files, rows = PUBLISHED["reuters"]
    packed(packed(tmp_path, files) / "reuters.zip", files)
    (tmp_path / "other.zip").write_text("never opened")
    assert users_copy(CORPORA["reuters"], [tmp_path], False).rows == rows


def test_a_named_corpus_may_be_any_table(example, example_file):
    rows = users_copy(CORPORA["sms"], [example_file], True).rows
    assert [row[:2] for row in rows] == sorted(zip(*example, strict=True))
    with pytest.raises(ts.InputError, match="marks the official test rows"):
        users_copy(CORPORA["reuters"], [example_file], True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("mfr --data .", "did you mean mrf"),
        ("mrf --data .", "does not hold sms"),
        ("mrf --data nowhere", "no file or folder nowhere"),
        ("mrf --data smss=.", "did you mean sms"),
        ("mrf --data bad.zip", "bad.zip is damaged"),
        ("mrf --data . --cache c", "nothing is downloaded"),
        ("mrf --data . -o t.csv", "write a .md"),
    ],
)
def test_wrong_requests(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("bad.zip").write_text("no archive")
    assert cause in cli("reproduce", *arguments.split(), status=2).notes


def test_the_split_is_the_rule_that_the_manual_prints(example):
    page = (Path(__file__).parents[2] / "docs" / "papers.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(import hashlib.*?)```", page, re.S)[1], names := {})
    rows = [Row(text, "") for text in [*example[0], example[0][0].upper() + " !"]]
    training, test = hold_out(rows, 0.3, 2)
    assert test == [n for n, row in enumerate(rows) if names["lot"](row.text, 2) < 0.3]
    assert len(test) / len(rows) == pytest.approx(0.3, abs=0.07)
    assert (0 in training) == (len(rows) - 1 in training)


def test_a_sample_does_not_depend_on_the_order_of_the_rows(example):
    rows = [Row(*pair) for pair in zip(*example, strict=True)]
    sample = first_of_each_class(rows, 5)
    assert sample == first_of_each_class(rows[::-1], 5)
    assert len(sample) == 5 * len(set(example[1]))


def as_table(path, rows):
    lines = [(row.text, row.label, "test" if n % 3 == 0 else "train") for n, row in enumerate(rows)]
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("text", "label", "split"), *lines])
    return path


def smaller(monkeypatch, recipe, **changes):
    monkeypatch.setitem(experiments.EXPERIMENTS, recipe, experiments.EXPERIMENTS[recipe] | changes)


def test_the_short_text_tables_hold_what_scikit_learn_finds(example, tmp_path, monkeypatch):
    smaller(monkeypatch, "mrf", k=[10, 50], classifiers=["nb"], tune={})
    rows = two_classes(example, "a", "b")
    table = as_table(tmp_path / "t.csv", rows)
    found = ts.reproduce("mrf", dict.fromkeys(["sms", "sls", "youtube"], table))
    (training, test), (texts, labels, _) = hold_out(rows, 0.3, 1), np.array(rows).T
    words = {"digits": False, "emoji": False, "symbols": False, "strip_markup": True}
    counter = ts.TermVectorizer(language="en", stemmer="porter", stop_words=True, **words)
    expected = []
    for k in 10, 50:
        model = make_pipeline(counter, ts.FilterSelector("ig", k), MultinomialNB())
        answers = model.fit(texts[training], labels[training]).predict(texts[test])
        expected.append(f"{f1_score(labels[test], answers, average='macro'):.3f}")
    shown = found.to_markdown().replace("*", "")
    assert re.findall(r"\| nb \| \d+ (?:\| \S+ ){4}\| (\S+)", shown) == expected * 3
    assert re.search(
        rf"\| sms \| range \| 0.897 to 0.942 .* {' to '.join(sorted(expected))} \|", shown
    )
    assert "NOT as expected" in shown
    assert found.save_tables(tmp_path / "tables")[1].name == "tab-mrf-sms.tex"


def test_the_other_papers_run(example, tmp_path, monkeypatch):
    texts, labels = (column[:90] for column in example)
    topics = as_table(tmp_path / "a.csv", [*map(Row, texts, labels)])
    pair = [Row(text, omp.PAIRS["science"][n % 2]) for n, text in enumerate(texts)]
    smaller(monkeypatch, "mrf-long", k=[100], classifiers=["tree"])
    brief = {"population": 4, "generations": 1}
    searches = {
        name: own | brief for name, own in experiments.EXPERIMENTS["ega"]["options"].items()
    }
    smaller(monkeypatch, "ega", options=searches, classifier_options={"rules": {"max_length": 1}})
    trees = {"extra-trees": {"trees": 3}}
    smaller(monkeypatch, "dfga", options={"dfga": brief, "ga": brief}, classifier_options=trees)
    smaller(monkeypatch, "omp", classifier_options={"omp": {"k": 20}})
    monkeypatch.setattr(omp, "PAIRS", {"science": omp.PAIRS["science"]})
    monkeypatch.setattr(omp, "_OTHERS", ("tree", "knn"))
    monkeypatch.setattr(dfga, "_DRAWS", 1)
    monkeypatch.setattr(dfga, "_CLASSIFIERS", {"tree": 0.5})
    data = dict.fromkeys(CORPORA, topics) | {"newsgroups": as_table(tmp_path / "b.csv", pair)}
    for paper, line in (
        ("mrf-long", r"names the group +1\.000"),
        ("omp", r"science( +\d+){4} +\d+% +17,994 +26\.25%"),
        ("dfga", r"dfga +100 +0\.897 +0\.\d{3}"),
        ("ega", r"tfidf( +0\.\d{3}){4}"),
    ):
        assert re.search(line, str(ts.reproduce(paper, data)))
