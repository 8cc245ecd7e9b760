"""Endalie et al. (2022): document frequency and a genetic search."""

from collections.abc import Iterator

from termsieve.report.printed import Table
from termsieve.workflows.papers.runs import Runs, largest_error, result, results, table

# The terms and accuracy of Tables 6 and 7. The paper gives no size for ig and chi2.
_METHODS = {
    "dfga": (100, 0.8968),
    "hybrid+pca": (194, 0.8867),
    "ga": (230, 0.8721),
    "hybrid": (405, 0.8582),
    "pca": (1226, 0.8456),
    "df": (393, 0.8442),
    "ig": (393, 0.8273),
    "chi2": (393, 0.7485),
    "round-robin:df": (393, None),
}
_MEASURES = {"precision": 0.8952, "recall": 0.8965, "macro_f1": 0.8956}
_CLASSIFIERS = {"random-forest": 0.8780, "boosting": 0.8758}
_SHARES = {0.3: 0.8657, 0.25: 0.8753, 0.1: 0.8705}
_DRAWS = 3


def dfga(runs: Runs) -> Iterator[Table]:
    """Yield the paper's Tables 4 to 7, and its figures for other splits, beside ours."""
    rows = runs.rows["amharic"]
    found = runs.run(
        "amharic",
        rows,
        0.2,
        _DRAWS,
        methods=list(_METHODS),
        every_term=True,
        classifiers="extra-trees",
    )
    lines: list[list[object]] = [["Method", "Terms", "The paper", "Here", "Here, with 100 terms"]]
    for method, (terms, reported) in _METHODS.items():
        by_size = {row["k"]: row["accuracy"] for row in results(found, name=method)}
        lines.append([method, terms, reported, by_size[terms], by_size.get(100)])
    every = result(found, name="none")
    lines.append(["none", round(every["terms"]), None, every["accuracy"], None])
    caption = (
        "Accuracy of extra-trees on amharic, as means of three hold-outs of 20%, beside the "
        f"paper's Tables 6 and 7; none keeps every term. {largest_error(found)}"
    )
    yield table("methods", caption, lines)

    own = result(found, name="dfga")
    lines = [["Figure", "The paper", "Here"]]
    lines += [[name.replace("_f1", "-F1"), score, own[name]] for name, score in _MEASURES.items()]
    others = runs.run(
        "amharic, other classifiers", rows, 0.2, _DRAWS, methods="dfga", classifiers=[*_CLASSIFIERS]
    )
    for name, reported in _CLASSIFIERS.items():
        here = result(others, name="dfga", classifier=name)["accuracy"]
        lines.append([f"accuracy of {name}", reported, here])
    for share, reported in _SHARES.items():
        held = f"{share:.0%} held out"
        split = runs.run(
            f"amharic, {held}", rows, share, _DRAWS, methods="dfga", classifiers="extra-trees"
        )
        lines.append([f"accuracy with {held}", reported, result(split, name="dfga")["accuracy"]])
    caption = (
        "Further figures for dfga with 100 terms, beside the paper's Tables 4 and 5 and its text. "
        "Precision and recall are means over the classes."
    )
    yield table("dfga", caption, lines)
