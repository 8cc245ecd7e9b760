"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from io import BufferedReader, BytesIO, TextIOWrapper
from pathlib import Path

import click
import pytest

import termsieve as ts
from termsieve.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(code):
    """The arguments of each call of termsieve."""
    for line in code.replace("\\\n", " ").splitlines():
        if line.removeprefix("$ ").startswith("termsieve "):
            words = shlex.split(line.removeprefix("$ "), comments=True)
            yield words[1 : next((n for n, w in enumerate(words) if w in "|>"), None)]


@each_page
def test_commands_use_options_that_exist(page):
    for _, code in blocks(page):
        for name, *arguments in commands(code):
            app.commands[name].parse_args(click.Context(app.commands[name]), arguments)


@each_page
@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
def test_examples_run(page, cli, example, example_file, tmp_path, monkeypatch):
    """Python blocks run on the bundled example, and so do the commands that name it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(example_file, "support.csv")
    texts, labels = example
    counter = ts.TermVectorizer()
    model = ts.TermClassifier(50).fit(texts, labels).model_
    model.save("model.json")
    model.export("classifier.py")
    names = {"ts": ts, "termsieve": ts, "texts": texts, "labels": labels, "model": model}
    names |= {"counter": counter, "X": counter.fit_transform(texts), "y": labels}
    names["batches"] = [(texts[:200], labels[:200]), (texts[200:], labels[200:])]
    ts.TermCounts(ngram_range=(1, 2)).partial_fit(texts, labels).save("week.counts")
    for language, code in blocks(page):
        if language == "python" and "scheduler=" not in code:  # tests/streaming has a cluster
            if "def " in code:  # the page on formulas goes on to import its own
                Path("mine.py").write_text(code, encoding="utf-8")
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            for arguments in commands(code):
                if "support.csv" in arguments or page.stem in (
                    "tutorial",
                    "rare-class",
                    "transactions",
                ):
                    cli(*arguments)
        elif language == "console" and page.stem in ("README", "tutorial", "transactions"):
            replay(code, cli, monkeypatch)


def replay(transcript, cli, monkeypatch):
    """Run each command. It must print the lines below it, in which ... stands for anything."""
    for entry in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
        line, *shown = entry.splitlines()
        echo, _, call = line.rpartition(" | ")
        typed = " ".join(shlex.split(echo)[1:])
        monkeypatch.setattr("sys.stdin", TextIOWrapper(BufferedReader(BytesIO(typed.encode()))))
        printed = cli(*next(commands(call)))
        for wanted in shown:
            pattern = ".*".join(map(re.escape, " ".join(wanted.split()).split("...")))
            lines = [" ".join(each.split()) for each in printed.splitlines()]
            found = not wanted or any(re.fullmatch(pattern, each) for each in lines)
            assert found, f"`{line}` does not print\n{wanted}\nbut\n{printed}"


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+)\.md", PAGES[0].read_text("utf-8")))
    assert listed == {page.stem for page in PAGES[1:]}


def test_the_manual_stays_short():
    assert len(PAGES[1:]) <= 32
