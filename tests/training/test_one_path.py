"""The command line, Python and the report all go through one trainer and one evaluation."""

import csv
import inspect
import json
import pickle
import re
import subprocess
import sys
import threading
import time

import pytest

import termsieve as ts
from termsieve.counts.folds import encode_groups
from termsieve.estimators.base import group_numbers
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import parallel_map, thread_count, thread_limit
from termsieve.text.settings import TEXT_OPTIONS
from termsieve.training import candidates
from termsieve.training.settings import make_settings

FORCED = [part for word in ("please", "hello", "thanks", "today") for part in ("--force", word)]


def reported_score(path):
    return re.search(r"<dt>macro-F1</dt><dd>([0-9.]+)", path.read_text(encoding="utf-8"))[1]


@pytest.fixture
def marked(example, tmp_path):
    path = tmp_path / "marked.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        marks = ["test" if row % 4 == 0 else "train" for row in range(len(example[0]))]
        csv.writer(file).writerows([("text", "label", "part"), *zip(*example, marks, strict=True)])
    return path


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("options", [[], ["-k", 5, *FORCED]])
def test_the_report_shows_the_terminals_score(
    cli, example_file, marked, tmp_path, monkeypatch, options, split, streamed
):
    if streamed:
        monkeypatch.setattr(MemoryBudget, "of", classmethod(lambda cls, memory: cls(1, 500_000)))
    data = [marked, "--split", "part"] if split else [example_file]
    report = tmp_path / "report.html"
    summary = json.loads(cli("train", *data, *options, "--report", report, "--format", "json"))
    assert ("sample" in summary) == streamed
    assert (summary["estimate"]["folds"] == 0) == split
    assert reported_score(report) == f"{summary['estimate']['macro_f1']:.3f}"


def test_python_has_the_estimate_and_the_report(cli, example, example_file, tmp_path):
    printed = json.loads(cli("train", example_file, "--format", "json"))["estimate"]
    classifier = ts.TermClassifier().fit(*example)
    assert classifier.estimate_.macro_f1 == printed["macro_f1"]
    assert classifier.estimate_.accuracy == printed["accuracy"]
    classifier.save_report(tmp_path / "report.html")
    assert reported_score(tmp_path / "report.html") == f"{printed['macro_f1']:.3f}"


def test_a_pickle_keeps_the_estimate_and_none_of_the_texts(example, tmp_path):
    classifier = ts.TermClassifier(k=20).fit(*example)
    estimate, pickled = classifier.estimate_, pickle.dumps(classifier)
    assert not any(text.encode() in pickled for text in example[0] if len(text) > 30)
    assert pickle.loads(pickled).estimate_ == estimate
    with pytest.raises(ts.InputError, match="fit it again"):
        pickle.loads(pickled).save_report(tmp_path / "report.html")


def test_a_warning_points_at_the_callers_line(example_file):
    with pytest.warns(ts.TermsieveWarning) as caught:
        ts.TermClassifier(100_000).fit_files([example_file])
    assert {warning.filename for warning in caught} == {__file__}


def test_python_is_told_what_the_reader_guessed(tmp_path):
    path = tmp_path / "old.csv"
    rows = [f"caf\xe9 cr\xe8me d\xe9j\xe0 num\xe9ro {n},{'ab'[n % 2]}" for n in range(30)]
    path.write_bytes("\n".join(["text,label", *rows]).encode("cp1252"))
    with pytest.warns(ts.TermsieveWarning, match="125[02]|8859"):
        ts.TermClassifier(k=3).fit_files([path])
    with pytest.warns(ts.TermsieveWarning, match="125[02]|8859"):
        ts.TermCounts().add_files([path])


class Gauge:
    """The most calls that were in progress at once."""

    def __init__(self):
        self.lock, self.now, self.most = threading.Lock(), 0, 0

    def measure(self, *arguments):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.005)
        with self.lock:
            self.now -= 1


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_nested_work_shares_one_budget(limit):
    gauge = Gauge()
    with thread_limit(limit):
        parallel_map(lambda _: parallel_map(gauge.measure, range(6), 8), range(4))
        assert thread_count(8) == limit
    assert gauge.most == limit


def test_n_jobs_limits_the_folds_that_run_at_once(example, monkeypatch):
    gauge, find = Gauge(), candidates.narrowed
    monkeypatch.setattr(candidates, "narrowed", lambda *a: gauge.measure() or find(*a))
    assert ts.TermClassifier(method="chi2", n_jobs=2).fit(*example).estimate_.folds == 5
    ts.compare(*example, methods=["chi2"], k=["auto"], n_jobs=2)
    assert gauge.most <= 2


def test_blank_groups_are_unrelated_everywhere():
    groups = ["a", "", " ", None, float("nan"), "", "a"]
    assert encode_groups(groups, 7).tolist() == [0, 1, 2, 3, 4, 5, 0]
    assert group_numbers(groups, [[0]] * 7).tolist() == [0, 1, 2, 3, 4, 5, 0]


def test_the_constructors_repeat_the_settings():
    declared = inspect.signature(make_settings).parameters
    given = ts.TermClassifier().get_params()
    shared = declared.keys() - {"preparation", "seed"}
    assert {name: given[name] for name in shared} == {n: declared[n].default for n in shared}
    assert set(TEXT_OPTIONS) <= given.keys() & ts.TermVectorizer().get_params().keys()


def test_fitting_a_list_imports_no_reader():
    program = (
        "import sys, termsieve as ts\n"
        "ts.TermClassifier(k=1).fit(['a b', 'a c', 'd e', 'd f'], [0, 0, 1, 1])\n"
        "assert not {'termsieve.reading', 'termsieve.streaming'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
