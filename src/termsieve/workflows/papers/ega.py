"""Ghareb, Bakar & Hamdan (2016): six filters, and an enhanced genetic search after each."""

from collections.abc import Iterator

from termsieve.report.printed import Table
from termsieve.workflows.papers.runs import Runs, largest_error, result, table

_FILTERS = ("or", "cdm", "gss", "ig", "fm", "tfidf")
_POOL = 1000  # of a search that sets its own size


def ega(runs: Runs) -> Iterator[Table]:
    """Yield tables for the claims of the paper's abstract. Its own tables were not available."""
    rows = runs.rows["arabic"]
    methods = ["ega", "ga", *_FILTERS]
    pairs = [("ga", "ega prefilter=none"), *((name, f"ega prefilter={name}") for name in _FILTERS)]

    found = runs.run("arabic", rows, 0.3, methods=methods, k=500)
    lines: list[list[object]] = [["Method", "nb", "nb, with EGA", "rules", "rules, with EGA"]]
    for pair in pairs:
        own = (result(found, name=name, classifier=by) for by in ("nb", "rules") for name in pair)
        lines.append([pair[0], *(row["macro_f1"] for row in own)])
    caption = (
        "Macro-F1 on arabic with 500 terms (30% held out): of each filter alone, and of EGA after "
        "it. The first row sets GA against EGA, both without a filter. The paper says that EGA "
        f"beats GA, and that the hybrids beat their filters. {largest_error(found)}"
    )
    yield table("same-size", caption, lines)

    sizes = {name: [_POOL] if name in _FILTERS else ["auto"] for name in methods}
    free = runs.run(
        "arabic, own sizes", rows, 0.3, methods=methods, k=sizes, every_term=True, classifiers="nb"
    )
    lines = [["Method", "Terms", "Macro-F1", "Terms with EGA", "Macro-F1 with EGA"]]
    for pair in pairs:
        alone, searched = (result(free, name=name) for name in pair)
        figures = [round(alone["terms"]), alone["macro_f1"]]
        lines.append([pair[0], *figures, round(searched["terms"]), searched["macro_f1"]])
    every = result(free, name="none")
    lines.append(["none", round(every["terms"]), every["macro_f1"], None, None])
    caption = (
        "The same with nb, where each search sets its own size; none keeps every term. The paper "
        "says that EGA keeps fewer terms than GA or a filter, mostly without loss."
    )
    yield table("own-size", caption, lines)
