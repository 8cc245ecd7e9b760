"""Which differences between methods are significant, and which method to recommend."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from termsieve.comparison.cells import GridResult
from termsieve.comparison.grid import EVERY_TERM
from termsieve.comparison.statistics import LEVEL, holm, paired_t_test, t_test
from termsieve.report.tables import MEASURES, p_text
from termsieve.support.errors import counted
from termsieve.training.guessing import beats_guessing

Row = dict[str, Any]

TESTS = ("corrected", "paired")


@dataclass(frozen=True)
class PairwiseTest:
    """The test of one cell against a rival."""

    rival: GridResult
    difference: float  # the reference's score less the rival's
    p: float

    @property
    def outcome(self) -> str:
        return "tie" if self.p >= LEVEL else "win" if self.difference > 0 else "loss"

    def row(self, reference: GridResult) -> Row:
        found = {"difference": self.difference, "p": self.p, "outcome": self.outcome}
        return self.rival.key() | {"against": reference.name} | found


@dataclass(frozen=True)
class SignificanceTester:
    """Compares cells by one measure and one statistical test."""

    measure: str
    test: str

    def score(self, cell: GridResult) -> float:
        return cell.mean(self.measure) or 0.0

    def scored(self, cells: Sequence[GridResult]) -> list[GridResult]:
        return [cell for cell in cells if cell.mean(self.measure) is not None]

    def pairwise_tests(
        self, reference: GridResult, rivals: Sequence[GridResult]
    ) -> list[PairwiseTest]:
        """Test one cell against its rivals. The paired test is one-tailed."""
        corrected = self.test == "corrected"
        own = reference.samples(self.measure)
        factor = reference.variance_factor(len(own), corrected=corrected)
        differences = [self.score(reference) - self.score(rival) for rival in rivals]
        p_values = [
            t_test(abs(gap), own - rival.samples(self.measure), factor, one_tailed=not corrected)
            for gap, rival in zip(differences, rivals, strict=True)
        ]
        adjusted = holm(p_values) if corrected and rivals else p_values
        return [PairwiseTest(*each) for each in zip(rivals, differences, adjusted, strict=True)]

    def best_of_each(self, cells: Sequence[GridResult]) -> list[GridResult]:
        """Return each method's best cell, best first."""
        best: dict[str, GridResult] = {}
        for cell in sorted(self.scored(cells), key=lambda cell: -self.score(cell)):
            best.setdefault(cell.name, cell)
        return list(best.values())

    def size_for_size(self, cells: Sequence[GridResult], name: str) -> tuple[list[Row], list[Row]]:
        """Test one method against the others at each size and classifier, and count its wins."""
        alike = defaultdict(list)
        for cell in self.scored(cells):
            if not cell.is_baseline:
                alike[cell.k, cell.classifier].append(cell)
        rows = []
        by_rival = defaultdict(list)
        for group in alike.values():
            for reference in (cell for cell in group if cell.name == name):
                for pairwise_test in self.pairwise_tests(
                    reference, [cell for cell in group if cell.name != name]
                ):
                    rows.append(pairwise_test.row(reference))
                    by_rival[pairwise_test.rival.name].append(pairwise_test)
        return rows, [_tally(name, pairwise_tests) for pairwise_tests in by_rival.values()]

    def over_sizes(self, cells: Sequence[GridResult], name: str) -> list[Row]:
        """Run the MRF paper's test: is one method better than another, paired by size?"""
        selecting = [cell for cell in self.scored(cells) if not cell.is_baseline]
        own = {(c.k, c.classifier): self.score(c) for c in selecting if c.name == name}
        leads = defaultdict(list)
        for cell in selecting:
            if cell.name != name and (cell.k, cell.classifier) in own:
                leads[cell.classifier, cell.name].append(
                    own[cell.k, cell.classifier] - self.score(cell)
                )
        design = {"corpus": cells[0].design.corpus, "split": cells[0].design.description}
        return [
            design
            | {"classifier": classifier, "name": rival, "against": name, "sizes": len(each)}
            | {"difference": float(np.mean(each)), "p": paired_t_test(np.array(each))}
            for (classifier, rival), each in leads.items()
            if len(each) > 1
        ]


def _tally(name: str, pairwise_tests: list[PairwiseTest]) -> Row:
    outcomes = Counter(test.outcome for test in pairwise_tests)
    key = pairwise_tests[0].rival.key()
    differences = np.array([pairwise_test.difference for pairwise_test in pairwise_tests])
    return {
        "corpus": key["corpus"],
        "split": key["split"],
        "name": key["name"],
        "against": name,
        "wins": outcomes["win"],
        "ties": outcomes["tie"],
        "losses": outcomes["loss"],
        "difference": float(differences.mean()),
        "p_over_settings": paired_t_test(differences) if len(pairwise_tests) > 1 else None,
    }


@dataclass(frozen=True)
class Recommendation:
    """The cell to use, its tests against the others, and the reasons in words."""

    choice: GridResult
    # With the best cell of each other method, and with the baselines.
    pairwise_tests: list[PairwiseTest]
    sentences: list[str]


def recommend(cells: Sequence[GridResult], tester: SignificanceTester) -> Recommendation | None:
    """Pick the smallest cell that is close to the best. Return None if no cell has a score."""
    scored = [cell for cell in tester.scored(cells) if cell.config]
    if not scored:
        return None
    selecting = [cell for cell in scored if not cell.is_baseline] or scored
    top = max(selecting, key=tester.score)
    assert top.config is not None
    tolerance = top.config.settings.tolerance
    close = [cell for cell in selecting if tester.score(cell) >= tester.score(top) - tolerance]
    choice = min(close, key=lambda cell: (cell.mean("terms"), -tester.score(cell)))
    pairwise_tests = tester.pairwise_tests(
        choice, [c for c in tester.best_of_each(cells) if c.name != choice.name]
    )
    score = f"{MEASURES[tester.measure]} {tester.score(choice):.3f}"
    if not _beats_guessing(choice, len(scored)):
        sentences = [
            "Nothing here is clearly better than guessing.",
            f"The leading choice, {_described(choice)}, has "
            f"{score}, which could be chance. Check the labels, or bring more rows.",
        ]
        return Recommendation(choice, pairwise_tests, sentences)
    sentences = [f"Use {_described(choice)}: {score}."]
    if tester.score(top) > tester.score(choice):
        sentences.append(
            f"A larger choice, {_described(top)}, gains at most the tolerance, {tolerance:g}."
        )
    if strongest := next((t for t in pairwise_tests if not t.rival.is_baseline), None):
        sentences.append(_on_rival(choice, strongest, tester))
    if every_term := next((t for t in pairwise_tests if t.rival.method == EVERY_TERM), None):
        sentences.append(_on_every_term(choice, every_term, tester))
    return Recommendation(choice, pairwise_tests, sentences)


def _beats_guessing(choice: GridResult, picked_from: int) -> bool:
    splits = choice.design.splits
    lead = sum(score.lead_over_chance for score in choice.scores) / len(splits) ** 0.5
    tested = np.concatenate([split.test for split in splits])
    independent = len(np.unique(choice.design.dataset.groups[tested])) / len(tested)
    return beats_guessing(lead, independent, len(splits), picked_from)


def _described(cell: GridResult) -> str:
    size = counted(round(cell.mean("terms") or 0), "term" if cell.has_terms else "component")
    if cell.method == EVERY_TERM:
        return f"{cell.classifier} on every term"
    about = "" if isinstance(cell.k, int) else "about "
    return f"{cell.name} with {about}{size} and {cell.classifier}"


def _on_rival(choice: GridResult, pairwise_test: PairwiseTest, tester: SignificanceTester) -> str:
    rival = f"The strongest other method, {_described(pairwise_test.rival)}, scores"
    gap = {
        "win": f"The lead of {pairwise_test.difference:.3f} is real",
        "tie": "The difference could be chance",
        "loss": f"It is ahead by {-pairwise_test.difference:.3f}, which is small but real",
    }[pairwise_test.outcome]
    pair = f"{choice.name} against {pairwise_test.rival.name}, {p_text(pairwise_test.p)}"
    return f"{rival} {tester.score(pairwise_test.rival):.3f}. {gap} ({pair})."


def _on_every_term(
    choice: GridResult, pairwise_test: PairwiseTest, tester: SignificanceTester
) -> str:
    terms = counted(round(pairwise_test.rival.mean("terms") or 0), "term")
    gap = {
        "win": "so choosing terms really helps",
        "tie": "a difference that could be chance",
        "loss": "which is really better: keep more terms if size is no concern",
    }[pairwise_test.outcome]
    score = tester.score(pairwise_test.rival)
    p = p_text(pairwise_test.p)
    return f"Keeping all {terms} scores {score:.3f}, {gap} ({choice.name} against all terms, {p})."
