"""A comparison as tables for the terminal, and the wording that its other forms share."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from termsieve.report import ranks as rank_text
from termsieve.report.tables import MEASURES, Row, aligned, name_of_test, printable, wrapped
from termsieve.support.errors import counted

Data = dict[str, Any]

BASELINES = ("none", "majority")
_STANDARD_WEIGHTINGS = {
    "presence": "binary term presence",
    "counts": "raw term counts",
    "tf-idf": "TF-IDF weighting",
    "sublinear-tf-idf": "sublinear TF-IDF weighting",
}
_CLASS_WEIGHTS = {
    "auto": "a decision rule that favours small classes",
    "balanced": "balanced class weights",
}


class Entry(NamedTuple):
    """One cell of a grid: a formatted score, and whether it is the best in its column."""

    text: str
    is_best: bool = False


@dataclass(frozen=True)
class Grid:
    """The scores of one classifier on one corpus, by method and number of terms."""

    classifier: str
    title: str
    sizes: list[str]
    lines: list[tuple[str, list[Entry]]]
    baselines: str
    setup: str  # what the classifier was given


def rows_of(trial: Data, rows: list[Data]) -> list[Data]:
    """Return the rows that belong to one corpus and split."""
    return [r for r in rows if (r["corpus"], r["split"]) == (trial["corpus"], trial["split"])]


def by_measure(document: Data) -> Iterator[Data]:
    """Yield the document, and then the same with the tests of each further measure."""
    yield document
    yield from (document | further for further in document["further_measures"])


def main_rows(document: Data, trial: Data, key: str) -> list[Data]:
    """Return the methods' rows at the one size and classifier that small tables show."""
    setting = document["rank_at"]
    rows = [
        row
        for row in rows_of(trial, document.get(key, []))
        if row["classifier"] == setting["classifier"] and row["method"] not in BASELINES
    ]
    sized = {row["name"] for row in rows if row["k"] == setting["k"]}
    return [row for row in rows if row["k"] == (setting["k"] if row["name"] in sized else None)]


def main_setting(document: Data) -> str:
    """Name that size and classifier."""
    return rank_text.setting_text(document["rank_at"]["k"], document["rank_at"]["classifier"])


def grids_of(document: Data, trial: Data) -> list[Grid]:
    """Return one grid per classifier, for one corpus and split."""
    rows = rows_of(trial, document["results"])
    measure = document["measure"]
    grids = []
    for classifier in dict.fromkeys(row["classifier"] for row in rows if row["classifier"]):
        own = [row for row in rows if row["classifier"] in (classifier, None)]
        cells = {(r["name"], r["k"]): r for r in own if r["method"] not in BASELINES}
        sizes = sorted({k for _, k in cells}, key=size_order)
        best = {k: _best([r for r in cells.values() if r["k"] == k], measure) for k in sizes}
        lines = [
            (name, [_entry(cells.get((name, k)), measure, best[k]) for k in sizes])
            for name in dict.fromkeys(name for name, _ in cells)
        ]
        baselines = "; ".join(
            _baseline(r, measure) for r in own if (r["name"], r["k"]) not in cells
        )
        title = f"{MEASURES[measure]} of {classifier} on {trial['corpus']} ({trial['split']})"
        headings = [size_text(k) for k in sizes]
        setup = setup_text(document, classifier, trial)
        grids.append(Grid(classifier, title, headings, lines, f"Baselines: {baselines}.", setup))
    return grids


def weighting_text(name: str) -> str:
    """Name a weighting, so that termsieve's own is not taken for a standard one."""
    return _STANDARD_WEIGHTINGS.get(name, f"termsieve's own supervised {name} weighting")


def setup_text(document: Data, classifier: str, trial: Data | None = None) -> str:
    """Say what a reader must know to judge a table: weighting, class weights, kinds of terms."""
    return " ".join(setup_sentences(document, classifier, trial))


def setup_sentences(document: Data, classifier: str, trial: Data | None = None) -> Iterator[str]:
    """Yield the sentences of `setup_text`."""
    from termsieve.text.languages.catalogue import find_language

    own = document["settings"]["classifiers"][classifier]
    trials = [trial] if trial else document["trials"]
    given = [weighting_text(own["weighting"])]
    if own.get("kernel") == "rbf":
        given.insert(0, "an RBF kernel")
    if own["class_weight"] and not all(each["multilabel"] for each in trials):
        given.append(
            _CLASS_WEIGHTS.get(own["class_weight"], f"class weights {own['class_weight']}")
        )
    tuned = f", with {_tuned(own)} tuned on inner folds" if _tuned(own) else ""
    yield f"The {classifier} classifier has {rank_text.listed(given)}{tuned}."
    rows = [row for row in document["results"] if row["classifier"] == classifier]
    for name, weighting in {row["name"]: row["weighting"] for row in rows}.items():
        if weighting != own["weighting"]:
            yield f"For {name}, components are computed from {weighting_text(weighting)}."
    methods = document["settings"]["methods"]
    for name, method in methods.items():
        if _tuned(method):
            yield f"For {name}, inner folds choose {_tuned(method)}."
    yield from _further_candidates(methods)
    if trial and trial["language"]:
        yield f"Texts were prepared as {find_language(trial['language']).name.title()}."


def _tuned(settings: Data) -> str:
    return rank_text.listed(list(settings.get("tuned_among", [{}])[0]))


def _further_candidates(methods: dict[str, Data]) -> Iterator[str]:
    """Say which methods have more to choose from than the others."""
    wider = {name: own for name, own in methods.items() if own.get("word_parts")}
    if not wider:
        return
    usual = _kinds_of_terms([*methods.values()][-1])  # the baseline of every term
    further = (k for own in wider.values() for k in _kinds_of_terms(own) if k not in usual)
    offered = rank_text.listed(list(dict.fromkeys(further)))
    yield f"Only {rank_text.listed(list(wider))} may also choose {offered}."


def _kinds_of_terms(method: Data) -> list[str]:
    kinds = {
        "word parts": method["word_parts"],
        "phrases": method["ngram_range"][1] > 1,
        "signs": method.get("symbols"),
        "digit patterns": method["word_parts"] and method.get("digits", True),
    }
    return [kind for kind, is_offered in kinds.items() if is_offered]


def size_text(k: int | str | None) -> str:
    """Format a number of terms as a column heading."""
    return f"{k:,}" if isinstance(k, int) else k or "own size"


def size_order(k: int | str | None) -> tuple[int, float]:
    """Sort numbers first, then shares, then sizes that are not known beforehand."""
    if isinstance(k, int):
        return 0, k
    return (1, float(k[:-1])) if k and k.endswith("%") else (2, k is None)


def _shown(row: Data, measure: str) -> float:
    return -1 if row[measure] is None else round(float(row[measure]), 3)


def _best(rows: list[Data], measure: str) -> float | None:
    """Return the best score of a column, or None if it has only one row."""
    return max(_shown(row, measure) for row in rows) if len(rows) > 1 else None


def _entry(row: Data | None, measure: str, best: float | None) -> Entry:
    if row is None or row[measure] is None:
        return Entry("failed" if row else "")
    terms = "" if row["terms"] == row["k"] else f" ({row['terms']:,.0f})"
    return Entry(f"{row[measure]:.3f}{terms}", _shown(row, measure) == best)


def _baseline(row: Data, measure: str) -> str:
    if row[measure] is None:
        return f"{row['name']} failed"
    terms = f" (all {counted(round(row['terms']), 'term')})" if row["terms"] else ""
    return f"{row['name']}{terms} {row[measure]:.3f}"


def failures(document: Data) -> list[str]:
    """Return one line for each method, classifier and cause of failure."""
    lines = (
        f"{r['name']}, {r['classifier']}: {r['error']}" for r in document["results"] if r["error"]
    )
    return list(dict.fromkeys(lines))


def comparison_text(document: Data) -> str:
    """Format a comparison for the terminal."""
    blocks: list[str] = []
    for trial in document["trials"]:
        for own in by_measure(document):
            blocks += _score_blocks(own, trial)
        if lines := class_lines(document, trial):
            blocks.append(wrapped(classes_title(document, trial)) + aligned(lines, "  "))
        blocks.append("".join(map(wrapped, trial["verdict"])))
    for own in by_measure(document):
        if ranks := own["friedman"]:
            title = f"{rank_text.title(ranks)}, by {MEASURES[own['measure']]}"
            blocks.append(wrapped(title) + aligned(rank_text.rank_lines(ranks), "  "))
            pairs = aligned(rank_text.pair_lines(ranks), "  ")
            blocks.append(pairs + wrapped(rank_text.note(ranks), "  "))
            blocks.append(wrapped(f"{rank_text.headline(ranks)} {rank_text.findings(ranks)}"))
    if failed := failures(document):
        blocks.append("Failed\n" + "".join(wrapped(line, "  ") for line in failed))
    return "\n".join(blocks)


def _score_blocks(document: Data, trial: Data) -> Iterator[str]:
    for grid in grids_of(document, trial):
        lines: list[Row] = [["terms", *grid.sizes]]
        for name, row in grid.lines:
            lines.append([name, *(f"{e.text}*" if e.is_best else e.text for e in row)])
        table = aligned(lines, "  ") if grid.lines else ""
        notes = wrapped(grid.baselines, "  ") + wrapped(grid.setup, "  ")
        yield f"{printable(grid.title)}\n{table}{notes}"
    if wins := rows_of(trial, document["wins"]):
        test = name_of_test(document["test"], trial["splits"])
        title = wrapped(f"{wins[0]['against']} size for size, by the {test}")
        yield title + aligned(_win_lines(wins), "  ")
    if document["test"] == "paired" and (tests := rows_of(trial, document["over_sizes"])):
        title = f"{tests[0]['against']} over all sizes, by the one-tailed paired t-test"
        lines = [("against", "classifier", "mean lead", "p")]
        lines += [
            (t["name"], t["classifier"], round(t["difference"], 3) + 0.0, t["p"]) for t in tests
        ]
        yield wrapped(title) + aligned(lines, "  ")


def classes_title(document: Data, trial: Data) -> str:
    """Return the heading of `class_lines`."""
    return f"F1 of each class on {trial['corpus']} ({trial['split']}) at {main_setting(document)}"


def class_lines(document: Data, trial: Data) -> list[Row]:
    """Return the table of F1 by class and method, if the document has such scores."""
    cells = main_rows(document, trial, "class_scores")
    f1 = {(r["class"], r["name"]): r["f1"] for r in cells}
    names = dict.fromkeys(name for _, name in f1)
    support = {r["class"]: r["support"] for r in cells}
    lines: list[Row] = [
        (label, support[label], *(f1.get((label, name)) for name in names))
        for label in sorted(support, key=lambda label: (-support[label], label))
        if support[label]
    ]
    return [("class", "test rows", *names), *lines] if f1 else []


def _win_lines(wins: list[Data]) -> list[Row]:
    return [
        ("against", "wins", "ties", "losses", "mean lead"),
        *(
            (w["name"], w["wins"], w["ties"], w["losses"], round(w["difference"], 3) + 0.0)
            for w in wins
        ),
    ]


def record_lines(document: Data) -> list[tuple[str, str]]:
    """Return the command and the hashes, for output that others will see."""
    record = document["record"]
    lines = []
    if record["command"]:
        lines.append(("command", shlex.join(map(_without_folders, shlex.split(record["command"])))))
    for data in record["data"]:
        lines.append((f"SHA-256 of the rows of {data['corpus']}", data["sha256"]))
        lines += [(f"SHA-256 of {each['file']}", each["sha256"]) for each in data["files"]]
    for each in record["formulas"]:
        lines.append((f"SHA-256 of {each['file'] or each['function']}", each["sha256"]))
    return list(dict.fromkeys(lines))


def _without_folders(argument: str) -> str:
    """Cut absolute paths to their last part: the rest tells of the user's machine."""
    return re.sub(
        r"(?<![^=,+:])(?!//)(?:[A-Za-z]:\\|/)[^,+]+", lambda path: PurePath(path[0]).name, argument
    )
