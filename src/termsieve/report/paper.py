"""The tables of a comparison as a paper prints them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from termsieve.report import comparison
from termsieve.report import ranks as rank_text
from termsieve.report.comparison import BASELINES, Data, by_measure, rows_of, setup_text
from termsieve.report.printed import Cell, Table, best_in_bold, capital, cells, p_cell
from termsieve.report.tables import MEASURES, name_of_test
from termsieve.support.errors import check_name

_MARKS = {"win": "↓", "loss": "↑"}  # the reference's win is the marked cell's loss


def paper_tables(document: Data, kinds: Sequence[str] | str | None = None) -> list[Table]:
    """Return the tables of these kinds, or of all. A kind with nothing to show gives none."""
    return [table for kind in table_kinds(kinds) for table in _KINDS[kind](document)]


def table_kinds(kinds: Sequence[str] | str | None) -> list[str]:
    """Check the names of kinds of tables. None and "all" mean every kind."""
    given = [kinds] if isinstance(kinds, str) else kinds or ["all"]
    names = [check_name("kind of table", kind, [*_KINDS, "all"]) for kind in given]
    return list(_KINDS if "all" in names else dict.fromkeys(names))


def _corpora(document: Data) -> Iterator[Table]:
    heading = "Corpus", "Texts", "Classes", "Smallest", "Largest", "Length", "Words"
    rows = [cells(heading)]
    for name, trial in {trial["corpus"]: trial for trial in document["trials"]}.items():
        sizes = trial["rows"], trial["classes"], trial["smallest_class"], trial["largest_class"]
        rows.append(cells([name, *sizes, f"{trial['mean_words']:,.1f}", trial["words"]]))
    caption = (
        "The corpora, with the texts of the smallest and the largest class. Length is the mean "
        "number of words in a text, and the last column counts distinct words. Both are taken "
        "after preprocessing."
    )
    yield Table(("corpora",), caption, rows)


def _scores(document: Data) -> Iterator[Table]:
    for own, suffix in _measures(document):
        for trial in own["trials"]:
            for grid in comparison.grids_of(own, trial):
                name = (*_name(own, trial), grid.classifier, *suffix)
                yield _score_table(own, trial, grid, name).turned_if_wide()


def _measures(document: Data) -> Iterator[tuple[Data, tuple[str, ...]]]:
    """Yield the document under each measure, with what sets its tables' names apart."""
    for own in by_measure(document):
        yield own, () if own is document else (own["measure"],)


def _name(document: Data, trial: Data) -> tuple[str, ...]:
    shares = sum(each["corpus"] == trial["corpus"] for each in document["trials"]) > 1
    return (trial["corpus"], trial["split"]) if shares else (trial["corpus"],)


def _method(document: Data, name: str) -> Cell:
    return Cell(name, bold=name == document["against"])


def _score_table(
    document: Data, trial: Data, grid: comparison.Grid, name: tuple[str, ...]
) -> Table:
    def own(key: str) -> list[Data]:
        return [r for r in rows_of(trial, document[key]) if r["classifier"] == grid.classifier]

    tests = own("significance")
    results = {(r["k"], r["name"]): r for r in own("results") if r["method"] not in BASELINES}
    marks = {(test["k"], test["name"]): _MARKS.get(test["outcome"], "") for test in tests}
    names = [method for method, _ in grid.lines]
    sizes = sorted({k for k, _ in results}, key=comparison.size_order)
    spread = "standard_deviation" if trial["splits"] > 1 else "standard_error"
    rows = [[Cell("Terms"), *(_method(document, method) for method in names)]]
    for column, k in enumerate(sizes):
        rows.append([Cell(grid.sizes[column])])
        for method, entries in grid.lines:
            deviation = results.get((k, method), {}).get(spread)
            shown = "" if deviation is None else f"{deviation:.3f}"
            text, is_best = entries[column]
            score, _, terms = text.partition(" ")
            rows[-1].append(Cell(score or "–", shown, marks.get((k, method), ""), is_best, terms))

    meaning = "mean ± standard deviation" if trial["splits"] > 1 else "± jackknife standard error"
    caption = [f"{capital(grid.title)}, {meaning}.", grid.setup]
    if len(names) > 1:
        caption.append("The best score of each size is bold.")
    if any(r["terms"] not in (None, r["k"]) for r in results.values()):
        caption.append("The number of terms kept is in brackets where it differs.")
    footer = []
    if ranks := {row["name"]: f"{row['mean_rank']:.2f}" for row in own("size_ranks")}:
        footer.append(cells(["Mean rank", *map(ranks.get, names)]))
    if tests:
        against = tests[0]["against"]
        test = name_of_test(document["test"], trial["splits"])
        footer.append([Cell("W/T/L"), *(_tally(tests, method) for method in names)])
        caption.append(
            f"↓ and ↑ mark scores significantly below and above those of {against} ({test}, "
            f"p < 0.05). W/T/L counts the wins, ties and losses of {against} by that test."
        )
    if document["test"] == "paired" and (p := {t["name"]: t["p"] for t in own("over_sizes")}):
        values = (p_cell(p[method]) if method in p else Cell("–") for method in names)
        footer.append([Cell("p over sizes"), *values])
        caption.append("The p over sizes is that of a one-tailed t-test that pairs the sizes.")
    k = document["rank_at"]["k"]
    stable = [results.get((k, method), {}).get("corrected_stability") for method in names]
    if any(value is not None for value in stable):
        footer.append(cells(["Stability", *(None if s is None else f"{s:.2f}" for s in stable)]))
        size = comparison.size_text(k)
        caption.append(f"Stability is that of Nogueira et al. (2018), at size {size}.")
    caption.append(grid.baselines)
    return Table(name, " ".join(caption), rows, footer)


def _tally(tests: list[Data], method: str) -> Cell:
    outcomes = Counter(test["outcome"] for test in tests if test["name"] == method)
    return Cell(f"{outcomes['win']}/{outcomes['tie']}/{outcomes['loss']}" if outcomes else "–")


def _classes(document: Data) -> Iterator[Table]:
    for trial in document["trials"]:
        if lines := comparison.class_lines(document, trial):
            setup = setup_text(document, document["rank_at"]["classifier"], trial)
            caption = f"{comparison.classes_title(document, trial)}. {setup}"
            names = (_method(document, name) for name in lines[0][2:])
            rows = [[Cell("Class"), Cell("Test rows"), *names]]
            rows += [best_in_bold(cells(line), 2) for line in lines[1:]]
            yield Table((*_name(document, trial), "classes"), caption, rows)


def _ranks(document: Data) -> Iterator[Table]:
    for own, suffix in _measures(document):
        if not (ranks := own["friedman"]):
            continue
        methods = ranks["ranks"]
        rows = [[Cell("Corpus"), *(_method(own, each["name"]) for each in methods)]]
        for corpus in methods[0]["scores"]:
            first = min(each["ranks"][corpus] for each in methods)
            rows.append([Cell(corpus)])
            for each in methods:
                score, rank = rank_text.score_and_rank(each, corpus).split()
                rows[-1].append(Cell(score, bold=each["ranks"][corpus] == first, note=rank))
        footer = [cells(["Mean rank", *(f"{each['mean_rank']:.2f}" for each in methods)])]
        means = ", as means" if ranks["blocks"] > ranks["corpora"] else ""
        caption = (
            f"{capital(MEASURES[own['measure']])} and rank of each method at "
            f"{rank_text.ranked_at(ranks)}{means}. {_setups(own, ranks)} Friedman's statistic is "
            f"χ²({len(methods) - 1}) = {ranks['statistic']:.2f}. {rank_text.finding(ranks)} "
            + rank_text.note(ranks)
        )
        yield Table(("ranks", *suffix), caption, rows, footer).turned_if_wide()


def _setups(document: Data, ranks: Data) -> str:
    sentences = (
        sentence
        for classifier in ranks["classifiers"]
        for sentence in comparison.setup_sentences(document, classifier)
    )
    return " ".join(dict.fromkeys(sentences))


def _pairs(document: Data) -> Iterator[Table]:
    for own, suffix in _measures(document):
        if not (ranks := own["friedman"]):
            continue
        which = f"{ranks['against']} against each other method"
        blocks = "corpora" if ranks["blocks"] == ranks["corpora"] else "combinations"
        caption = (
            f"Tests of {which if ranks['against'] else 'each pair of methods'} over "
            f"{rank_text.corpora_text(ranks)}, by {MEASURES[own['measure']]} at "
            f"{rank_text.ranked_at(ranks)}. W/T/L counts the {blocks} in which the first method "
            f"scores higher, the same and lower. The {rank_text.gap_test(ranks)} test compares "
            "mean ranks. Wilcoxon's signed-rank test is exact and two-tailed, and Holm's method "
            f"adjusts it for all these pairs. {rank_text.note(ranks)} {_setups(own, ranks)}"
        )
        heading, *lines = rank_text.pair_lines(ranks)
        rows = [cells([*map(capital, heading)])]
        rows += [[*cells(line[:3]), *map(p_cell, line[3:])] for line in lines]
        yield Table(("pairs", *suffix), caption, rows, stub=2)


def _time(document: Data) -> Iterator[Table]:
    columns = [
        {r["name"]: r["select_seconds"] for r in comparison.main_rows(document, trial, "results")}
        for trial in document["trials"]
    ]
    rows = [cells(["Method", *(", ".join(_name(document, t)) for t in document["trials"])])]
    for name in dict.fromkeys(name for column in columns for name in column):
        seconds = (column.get(name) for column in columns)
        shown = (None if each is None else f"{1000 * each:,.1f}" for each in seconds)
        rows.append([_method(document, name), *cells(list(shown))])
    caption = (
        f"Time to select, in milliseconds for one split, at {comparison.main_setting(document)}. "
        "It leaves out tokenizing and counting. A method that ranks the terms does so once, for "
        "the largest size. These are elapsed times, so other work on the machine raises them."
    )
    if len(rows) > 1:
        yield Table(("time",), caption, rows)


def _terms(document: Data) -> Iterator[Table]:
    for trial in document["trials"]:
        if not (found := rows_of(trial, document["first_terms"])):
            continue
        rows = [cells(["Method", "First terms"])]
        rows += [[_method(document, row["name"]), _listed(row["terms"])] for row in found]
        caption = (
            f"The first terms of each method on {trial['corpus']} ({trial['split']}), by their "
            f"mean place in the selections, at {comparison.main_setting(document)}."
        )
        if any(len(term) > 1 and {"*", "#"} & set(term) for r in found for term in r["terms"]):
            caption += " In a term, * stands for the rest of a word, and # for a digit."
        yield Table((*_name(document, trial), "terms"), caption, rows, prose=True)


def _listed(terms: Sequence[str]) -> Cell:
    """Quote the terms that could be taken for the list's own punctuation."""
    return Cell(", ".join(f"“{term}”" if set(term) & set(",;.:") else term for term in terms))


def _overlap(document: Data) -> Iterator[Table]:
    for trial in document["trials"]:
        found = {
            (r["second"], r["first"]): r["overlap"] for r in rows_of(trial, document["overlap"])
        }
        if not found:
            continue
        names = [row["name"] for row in rows_of(trial, document["first_terms"])]
        rows = [[Cell("Method"), *(_method(document, name) for name in names[:-1])]]
        for name in names[1:]:
            values = (f"{found[name, o]:.2f}" if (name, o) in found else "" for o in names[:-1])
            rows.append([_method(document, name), *map(Cell, values)])
        caption = (
            f"Overlap of the methods' terms on {trial['corpus']} ({trial['split']}), at "
            f"{comparison.main_setting(document)}: the terms that both select, divided by those "
            "that either selects (the Jaccard index), as a mean over the splits."
        )
        yield Table((*_name(document, trial), "overlap"), caption, rows)


# The narrow tables come first, since LaTeX cannot put one on a page of wide ones.
_KINDS: dict[str, Callable[[Data], Iterator[Table]]] = {
    "corpora": _corpora,
    "time": _time,
    "scores": _scores,
    "classes": _classes,
    "ranks": _ranks,
    "pairs": _pairs,
    "terms": _terms,
    "overlap": _overlap,
}
