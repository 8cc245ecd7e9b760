"""The ranks of methods over corpora, in words and as plain tables."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from termsieve.report.tables import Row, p_text
from termsieve.support.errors import counted

Data = dict[str, Any]

_DISTRIBUTIONS = {"exact": "exact ", "sampled": "permutation ", "asymptotic": ""}
_SIZES = {None: "each method's own size", "auto": "the size chosen by validation"}


def listed(names: Sequence[str]) -> str:
    """Join names as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def setting_text(k: int | str | None, classifier: str) -> str:
    """Name one size and classifier."""
    size = counted(k, "term") if isinstance(k, int) else _SIZES.get(k, f"{k} of the terms")
    return f"{size} with {classifier}"


def ranked_at(ranks: Data) -> str:
    """Name the sizes and classifiers at which methods are ranked."""
    sizes = ranks["sizes"]
    classifiers = listed(ranks["classifiers"])
    if len(sizes) == 1:
        return setting_text(sizes[0], classifiers)
    return f"{len(sizes)} sizes with {classifiers}"


def corpora_text(ranks: Data) -> str:
    """Count the corpora."""
    return counted(ranks["corpora"], "corpus", "corpora")


def friedman_text(ranks: Data) -> str:
    """Give the p-value of Friedman's test, and say how it was found."""
    return f"{_DISTRIBUTIONS[ranks['distribution']]}{p_text(ranks['p'])}"


def gap_test(ranks: Data) -> str:
    """Name the test of two mean ranks."""
    return "Bonferroni–Dunn" if ranks["against"] else "Nemenyi"


def title(ranks: Data) -> str:
    """Return the heading of the mean ranks."""
    return f"Mean rank over {corpora_text(ranks)} at {ranked_at(ranks)}"


def headline(ranks: Data) -> str:
    """Say which method leads, and no more than the tests allow."""
    best = ranks["best"]
    where = f"the best mean rank over {corpora_text(ranks)}"
    if len(best) > 1:
        return f"{listed(best)} tie for {where}."
    if ranks["against"] not in (None, best[0]):  # its lead over the rest was not tested
        return f"{best[0]} has {where}."
    beaten = max(len(_beaten(ranks, test)[best[0]]) for test in ("ranks_higher", "scores_higher"))
    others = ranks["methods"] - 1
    if beaten == 0:
        return f"{best[0]} has {where}, but its lead could be chance."
    whom = "every other method" if beaten == others else f"{beaten} of the {others} others"
    return f"{best[0]} has {where}, and is significantly ahead of {whom}."


def finding(ranks: Data) -> str:
    """Say which pairs of methods differ in mean rank."""
    friedman = f"Friedman's test, {friedman_text(ranks)}"
    if ranks["p"] >= 0.05:
        return f"The order of the mean ranks could be chance ({friedman})."
    beaten = _beaten(ranks, "ranks_higher")
    gaps = "; ".join(f"{name} ranks above {listed(own)}" for name, own in beaten.items())
    sentences = [
        f"The methods are not all alike ({friedman}).",
        f"By the {gap_test(ranks)} test, {gaps or 'no gap between two mean ranks is significant'}.",
    ]
    if beaten and not all(pair["ranks_higher"] for pair in ranks["pairs"]):
        which = f" to {ranks['against']}" if ranks["against"] else ""
        sentences.append(f"The other gaps{which} are not significant.")
    return " ".join(sentences)


def findings(ranks: Data) -> str:
    """Say the same, and also which pairs differ by Wilcoxon's test, if any."""
    beaten = _beaten(ranks, "scores_higher")
    if not beaten:
        return finding(ranks)
    leads = "; ".join(f"{name} scores above {listed(own)}" for name, own in beaten.items())
    return f"{finding(ranks)} By Wilcoxon's test with Holm's adjustment, {leads}."


def _beaten(ranks: Data, test: str) -> dict[str, list[str]]:
    beaten = defaultdict(list)
    for pair in ranks["pairs"]:
        if winner := pair[test]:
            beaten[winner].append(pair["second"] if winner == pair["first"] else pair["first"])
    return beaten


def note(ranks: Data) -> str:
    """Return the critical difference, and what limits the tests of the ranks."""
    critical = ranks["critical_difference"]
    sentences = [f"The critical difference ({gap_test(ranks)}, 0.05 level) is {critical:.2f}."]
    if ranks["blocks"] > ranks["corpora"]:
        sentences.append(
            f"The tests take the {ranks['blocks']} combinations of corpus, size and classifier as "
            "independent. Those of one corpus share their data, so the p-values are too low."
        )
    sentences.append(too_few_text(ranks))
    if ranks["left_out"]:
        sentences.append(f"Not ranked, for lack of a score here: {', '.join(ranks['left_out'])}.")
    return " ".join(filter(None, sentences))


def too_few_text(ranks: Data) -> str:
    """Say which tests cannot be significant, whatever the scores. Empty if all can."""
    fewest = ranks["fewest_for_wilcoxon"]
    if ranks["blocks"] >= fewest:
        return ""
    blocks = "corpora" if ranks["blocks"] == ranks["corpora"] else "combinations"
    start = f"With {ranks['blocks']} {blocks} and {ranks['methods']} methods,"
    if ranks["ranks_can_differ"]:
        return (
            f"{start} Wilcoxon's test cannot be significant (it needs {fewest} {blocks}), and mean "
            f"ranks must differ by {ranks['critical_difference']:.1f} of at most "
            f"{ranks['methods'] - 1}."
        )
    return f"{start} no difference between two methods can be significant over the {blocks}."


def rank_lines(ranks: Data) -> list[Row]:
    """Return the table of each method's mean rank, and its score and rank in each corpus."""
    corpora = list(ranks["ranks"][0]["scores"])
    return [
        ("method", "mean rank", *corpora),
        *(
            (each["name"], f"{each['mean_rank']:.2f}", *(score_and_rank(each, c) for c in corpora))
            for each in ranks["ranks"]
        ),
    ]


def score_and_rank(method: Data, corpus: str) -> str:
    """Format a method's score in a corpus, with its rank in brackets."""
    return f"{method['scores'][corpus]:.3f} ({round(method['ranks'][corpus], 1):g})"


def pair_lines(ranks: Data) -> list[Row]:
    """Return the table of the tests of pairs of methods over the corpora."""
    heading, key = ("Dunn p", "dunn_p") if ranks["against"] else ("Nemenyi p", "nemenyi_p")
    return [
        ("method", "against", "W/T/L", heading, "Wilcoxon p", "Holm p"),
        *(
            (
                pair["first"],
                pair["second"],
                "{wins}/{ties}/{losses}".format(**pair),
                pair[key],
                pair["wilcoxon_p"],
                pair["wilcoxon_holm_p"],
            )
            for pair in ranks["pairs"]
        ),
    ]
