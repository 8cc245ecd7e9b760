"""Saravanan (2024): multivariate relevance frequency, on short and on long texts."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from termsieve.comparison.results import Comparison
from termsieve.report.printed import Table, best_in_bold, cells
from termsieve.workflows.papers.rules import largest_classes
from termsieve.workflows.papers.runs import Runs, largest_error, result, results, span, table

_OWN = "mrf-pruned"
_SHORT = [_OWN, "mrf", "dfs", "mmr", "ig", "gini", "ndm"]
_LONG = [_OWN, "mrf", "mmr", "chi2", "dfss", "ig"]


class _Reported(NamedTuple):
    table: int
    lowest: float
    highest: float
    firsts: int | None = None


_PAPER = {
    "sms": _Reported(5, 0.897, 0.942, 8),
    "sls": _Reported(6, 0.612, 0.781, 13),
    "youtube": _Reported(7, 0.732, 0.894, 15),
    "reuters": _Reported(9, 0.5562, 0.7132),
    "newsgroups": _Reported(10, 0.9014, 0.9863),
}


def short_texts(runs: Runs) -> Iterator[Table]:
    """Yield the paper's Tables 5 to 7, and what its text says of them beside what we find."""
    found = {name: runs.run(name, rows, 0.3, methods=_SHORT) for name, rows in runs.rows.items()}
    for name, comparison in found.items():
        yield _grid(name, comparison, _SHORT, "30% of the texts held out")
    yield _beside_the_paper(found, _SHORT)


def long_texts(runs: Runs) -> Iterator[Table]:
    """Yield Tables 9 and 10 likewise, and the paper's best cell with and without a header."""
    rows = {name: largest_classes(own, 10) for name, own in runs.rows.items()}
    found = {
        name: runs.run(name, own, None, methods=_LONG, tune=False) for name, own in rows.items()
    }
    for name, comparison in found.items():
        yield _grid(name, comparison, _LONG, "ten largest classes, official split")
    yield _beside_the_paper(found, _LONG)

    named = [r._replace(text=f"Newsgroups: {r.label}\n{r.text}") for r in rows["newsgroups"]]
    methods = [_OWN, "mrf", "ig"]
    with_header = runs.run(
        "newsgroups with header",
        named,
        None,
        methods=methods,
        k=100,
        classifiers="tree",
        tune=False,
    )

    def scores(comparison: Comparison) -> list[float]:
        return [result(comparison, name=m, k=100, classifier="tree")["macro_f1"] for m in methods]

    yield table(
        "header",
        "Macro-F1 of tree with 100 terms on newsgroups, where the paper reports 0.986.",
        [
            ["Posts", *methods],
            ["As published", *scores(found["newsgroups"])],
            ["With a header that names the group", *scores(with_header)],
        ],
    )


def _scores(found: Comparison, methods: list[str]) -> dict[tuple[str, int], list[float]]:
    """Return the methods' scores with each classifier and size, as they are printed."""
    settings = ((row["classifier"], row["k"]) for row in results(found, name=_OWN))
    return {
        (by, k): [round(result(found, name=m, classifier=by, k=k)["macro_f1"], 3) for m in methods]
        for by, k in settings
    }


def _grid(name: str, found: Comparison, methods: list[str], split: str) -> Table:
    rows = [cells(["Classifier", "Terms", *methods])]
    rows += [best_in_bold(cells([*at, *own]), 2) for at, own in _scores(found, methods).items()]
    caption = (
        f"Macro-F1 on {name} ({split}), in the form of the paper's Table {_PAPER[name].table}. "
        f"The best score of each row is bold. {largest_error(found)}"
    )
    return Table((name,), caption, rows)


def _beside_the_paper(found: dict[str, Comparison], methods: list[str]) -> Table:
    lines: list[list[object]] = [["Corpus", "Figure", "The paper's MRF", _OWN, "mrf", "ig"]]
    for name, comparison in found.items():
        paper = _PAPER[name]
        grid = list(_scores(comparison, methods).values())
        columns = [[row[methods.index(method)] for row in grid] for method in (_OWN, "mrf", "ig")]
        firsts = [sum(s == max(row) for s, row in zip(own, grid, strict=True)) for own in columns]
        lines += [
            [name, "range", span([paper.lowest, paper.highest]), *map(span, columns)],
            [name, "mean", None, *map(fmean, columns)],
            [name, f"best of {len(grid)} rows in", paper.firsts, *firsts],
        ]
    caption = (
        "Macro-F1 over all sizes and classifiers, beside what the paper's text says of its "
        "tables. A tie for the best score counts for each method."
    )
    return table("beside-the-paper", caption, lines, stub=2)
