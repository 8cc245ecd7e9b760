"""Zhu & Luo (2023): four ways of preprocessing, before matching pursuit."""

from collections.abc import Iterator

from termsieve.report.printed import Table
from termsieve.workflows.papers.runs import Runs, result, span, table

PAIRS = {
    "religion": ("alt.atheism", "soc.religion.christian"),
    "science": ("sci.med", "sci.space"),
    "computer": ("comp.sys.ibm.pc.hardware", "comp.sys.mac.hardware"),
    "sport": ("rec.sport.baseball", "rec.sport.hockey"),
}
# The terms under NP3, and how many fewer than under NP0 they are.
_VOCABULARIES = {
    "religion": (14_994, "19.85%"),
    "science": (17_994, "26.25%"),
    "computer": (11_552, "32.55%"),
    "sport": (12_837, "38.67%"),
}
_PRESETS = ("np0", "np1", "np2", "np3")
_OTHERS = ("tree", "random-forest", "adaboost", "knn")
_DRAWS = 2


def omp(runs: Runs) -> Iterator[Table]:
    """Yield the paper's Tables 4 and 5, and the gains that its text gives beside ours."""
    scores: list[list[object]] = [["Pair", *_PRESETS, *_OTHERS]]
    sizes: list[list[object]] = [["Pair", *_PRESETS, "Fewer", "The paper's np3", "Fewer"]]
    over_np0 = []
    over_others = []
    for name, pair in PAIRS.items():
        rows = [row for row in runs.rows["newsgroups"] if row.label in pair]
        found = runs.run(
            name, rows, 0.2, _DRAWS, methods="omp", k=2000, every_term=True, classifiers="omp"
        )
        grid = {"methods": "none", "presets": ["np3"], "classifiers": _OTHERS}
        rivals = runs.run(f"{name}, other classifiers", rows, 0.2, _DRAWS, every_term=True, **grid)
        own = [result(found, method="omp", preset=preset)["accuracy"] for preset in _PRESETS]
        others = [result(rivals, classifier=classifier)["accuracy"] for classifier in _OTHERS]
        terms = [round(result(found, method="none", preset=p)["terms"]) for p in _PRESETS]
        scores.append([name, *own, *others])
        sizes.append([name, *terms, f"{1 - terms[-1] / terms[0]:.0%}", *_VOCABULARIES[name]])
        over_np0.append(max(own[1:]) - own[0])
        over_others.append(max(own[1:]) - max(others))
    caption = (
        "Accuracy on pairs of newsgroups, as means of two hold-outs of 20%: of omp with 2,000 "
        "terms under each preset, and of four other classifiers with every term of np3."
    )
    yield table("accuracy", caption, scores)
    caption = "Distinct terms in the training rows, and how many fewer np3 leaves than np0."
    yield table("vocabulary", caption, sizes)
    yield table(
        "beside-the-paper",
        "The gain in accuracy of the best of np1 to np3, from the worst pair to the best.",
        [
            ["Over", "The paper", "Here"],
            ["np0", span([0.0084, 0.015]), span(over_np0)],
            ["the best other classifier", span([0.017, 0.054]), span(over_others)],
        ],
    )
