"""`termsieve.reproduce`: a paper's experiment, from its corpora to its tables."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from termsieve.comparison.results import Comparison
from termsieve.report import latex
from termsieve.report.markdown import table_markdown
from termsieve.report.printed import Table, table_text
from termsieve.support.errors import InputError, check_name
from termsieve.support.machine import versions
from termsieve.support.parallel import thread_limit
from termsieve.workflows.papers import dfga, ega, itemsets, mrf, omp
from termsieve.workflows.papers.corpora import CORPORA
from termsieve.workflows.papers.fetching import Copy, downloaded, users_copy
from termsieve.workflows.papers.runs import Runs, table

Place = str | os.PathLike[str]


class _Paper(NamedTuple):
    corpora: tuple[str, ...]
    tables: Callable[[Runs], Iterator[Table]]


PAPERS = {
    "mrf": _Paper(("sms", "sls", "youtube"), mrf.short_texts),
    "mrf-long": _Paper(("reuters", "newsgroups"), mrf.long_texts),
    "itemsets": _Paper(("sms",), itemsets.itemsets),
    "dfga": _Paper(("amharic",), dfga.dfga),
    "omp": _Paper(("newsgroups",), omp.omp),
    "ega": _Paper(("arabic",), ega.ega),
}


class Reproduction:
    """The result of `termsieve.reproduce`. Printing it gives our figures beside the paper's.

    Attributes
    ----------
    comparisons : dict of str to Comparison
        The runs that the tables come from, with every measure and test.

    Examples
    --------
    >>> import termsieve as ts
    >>> from pathlib import Path
    >>> messages = [f"spam\\twin a free prize {n}\\nham\\tlunch at home {n}\\n" for n in range(40)]
    >>> _ = Path("SMSSpamCollection").write_text("".join(messages))  # a stand-in for the corpus
    >>> found = ts.reproduce("itemsets", data="SMSSpamCollection")
    >>> found.comparisons["sms"].best["accuracy"]
    1.0
    """

    def __init__(self, tables: list[Table], comparisons: dict[str, Comparison]) -> None:
        self._tables = tables
        self.comparisons = comparisons

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self) -> str:
        """Return the tables as the terminal shows them.

        Returns
        -------
        str
            Each table below its caption.
        """
        return "\n".join(map(table_text, self._tables))

    def to_markdown(self) -> str:
        """Return the tables as Markdown.

        Returns
        -------
        str
            Each table below its caption.
        """
        return "\n\n".join(map(table_markdown, self._tables)) + "\n"

    def to_latex(self) -> str:
        """Return the tables for a paper that loads the package booktabs.

        Returns
        -------
        str
            The content of one file.
        """
        return latex.latex_tables(self._tables, [_versions()])

    def save_tables(self, folder: Place) -> list[Path]:
        """Write each table of `to_latex` to a file of its own.

        Parameters
        ----------
        folder : path
            It is made if need be. Files of the same names are replaced.

        Returns
        -------
        list of Path
            The files that were written.
        """
        return latex.save_tables(folder, self._tables, [_versions()])


def reproduce(
    paper: str,
    data: Place | Sequence[Place] | Mapping[str, Place] | None = None,
    *,
    cache: Place | None = None,
    mirror: str | None = None,
    resume: Place | None = None,
    n_jobs: int | None = None,
) -> Reproduction:
    """Run a paper's experiment on its public corpora, and set our figures beside the paper's.

    Parameters
    ----------
    paper : {"mrf", "mrf-long", "itemsets", "dfga", "omp", "ega"}
        The experiment, which is the recipe of that name in `compare`.
    data : path, list of paths or dict, optional
        Files, folders or archives that hold the corpora as they were published; nothing is then
        downloaded. With a corpus's name, as in {"sms": path} or "sms=path", it may also be any
        table of texts and labels.
    cache : path, optional
        The folder for downloads; by default, one in your system's cache.
    mirror : str, optional
        Download the files from this address instead of from their sources.
    resume : path, optional
        Note finished work in this file, and skip what it holds already.
    n_jobs : int, optional
        Threads; by default, all cores. The scores do not depend on it.

    Returns
    -------
    Reproduction
        The tables, and the comparisons that they come from.

    Examples
    --------
    >>> import termsieve as ts
    >>> from pathlib import Path
    >>> messages = [f"spam\\twin a free prize {n}\\nham\\tlunch at home {n}\\n" for n in range(40)]
    >>> _ = Path("SMSSpamCollection").write_text("".join(messages))  # a stand-in for the corpus
    >>> found = ts.reproduce("itemsets", data="SMSSpamCollection")
    >>> print(found)
    The corpora: SMS Spam Collection ...
    """
    wanted = PAPERS[check_name("paper", paper, PAPERS)]
    named, others = _places(data)
    if (named or others) and (cache or mirror):
        raise InputError("With --data nothing is downloaded; leave out --cache and --mirror.")

    def copy_of(name: str) -> Copy:
        if not (named or others):
            return downloaded(CORPORA[name], Path(cache).expanduser() if cache else None, mirror)
        return users_copy(CORPORA[name], named.get(name, others), name in named)

    with thread_limit(n_jobs):
        copies = [copy_of(name) for name in wanted.corpora]
        runs = Runs(paper, {copy.corpus.name: copy.rows for copy in copies}, resume)
        tables = [_corpora_table(copies), *wanted.tables(runs)]
    return Reproduction([replace(t, name=(paper, *t.name)) for t in tables], runs.comparisons)


def _places(data: Any) -> tuple[dict[str, list[Path]], list[Path]]:
    """Return the places that are given for one corpus, and those for any."""
    if isinstance(data, Mapping):
        entries = [f"{check_name('corpus', name, CORPORA)}={path}" for name, path in data.items()]
    else:
        paths = [data] if isinstance(data, str | os.PathLike) else data or []
        entries = [os.fspath(path) for path in paths]
    named: dict[str, list[Path]] = {}
    others = []
    for entry in entries:
        name, equals, rest = entry.partition("=")
        is_named = bool(equals) and not Path(entry).exists()
        path = Path(rest if is_named else entry).expanduser()
        if is_named:
            named.setdefault(check_name("corpus", name, CORPORA), []).append(path)
        else:
            others.append(path)
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    return named, others


def _corpora_table(copies: list[Copy]) -> Table:
    checks = {True: "as expected", False: "NOT as expected", None: "not known"}
    lines: list[list[object]] = [["Corpus", "Rows", "Classes", "Hash of the rows"]]
    for copy in copies:
        classes = len({row.label for row in copy.rows})
        lines.append([copy.corpus.name, len(copy.rows), classes, checks[copy.is_expected]])
    caption = f"The corpora: {'; '.join(copy.corpus.credit for copy in copies)}."
    return table("corpora", caption, lines)


def _versions() -> str:
    return ", ".join(f"{name} {version}" for name, version in versions().items())
