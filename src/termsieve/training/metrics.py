"""How a model did on held-out rows: its counts, its curves and its worst mistakes."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.model.decisions import Decisions
from termsieve.model.model import Model
from termsieve.model.scoring import ConfusionCounts, Matches
from termsieve.support.arrays import Array, Matrix
from termsieve.text.inputs import COLUMN_SEPARATOR, Texts, fields_of
from termsieve.training.precision_recall import Curves

MOST_MISTAKES = 12
_EXAMPLES_OF_A_PAIR = 2
_PAIRS_WITH_EXAMPLES = 50  # far more than a report names, since other batches differ


class Origin(NamedTuple):
    """Where a held-out row came from, and the model that answered it."""

    text: str
    fields: dict[str, Any]
    row: int | None  # its position in the input, from 0, where that is known
    group: Hashable
    model: Model

    @classmethod
    def of(cls, texts: Texts, at: int, row: int | None, group: Hashable, model: Model) -> "Origin":
        """Take the text and the fields at one place. Without a group, the text is its own."""
        own = texts.rows(at, at + 1)
        [text] = own.tolist()
        fields = {name: column[0].as_py() for name, column in fields_of(own).items()}
        return cls(text, fields, row, text if group is None else group, model)


@dataclass(frozen=True)
class Mistake:
    """A held-out text that was given a wrong label."""

    confidence: float
    predicted: Any  # the wrong label
    given: list[Any]  # every label that it got
    labels: list[Any]  # the true ones
    missed: list[Any]  # the true labels that were not given
    text: str
    fields: dict[str, Any]
    row: int | None
    group: Hashable
    model: Model

    @property
    def explainable(self) -> Any:
        """The row as `Model.explain` takes it."""
        if not self.fields:
            return self.text
        names = self.model.contents.about.text_columns or ("text",)
        cells = self.text.split(COLUMN_SEPARATOR, len(names) - 1)
        return dict(zip(names, cells, strict=False)) | self.fields


@dataclass(frozen=True)
class HeldOutScores:
    """All scores of one set of rows that a model did not learn from. Those of batches add up."""

    counts: ConfusionCounts
    majority: ConfusionCounts  # of always answering with the largest class
    curves: Curves
    mistakes: list[Mistake]  # most confident first: the worst, and some of each common confusion

    @classmethod
    def of(
        cls,
        matches: Matches,
        probabilities: Array,
        majority: ConfusionCounts,
        origin: Callable[[int], Origin],
    ) -> "HeldOutScores":
        """Score matched answers. `probabilities` has a column for each of the model's classes."""
        counts = matches.counts()
        mistakes = _worth_keeping(_mistakes(matches, counts, origin), counts)
        return cls(counts, majority, Curves.of(matches.truth, probabilities), mistakes)

    def __add__(self, other: "HeldOutScores") -> "HeldOutScores":
        counts = self.counts + other.counts
        mistakes = _worth_keeping(self.mistakes + other.mistakes, counts)
        majority = self.majority + other.majority
        return HeldOutScores(counts, majority, self.curves + other.curves, mistakes)

    def examples_of(self, true: Any, given: Any) -> list[Mistake]:
        """Return the most confident mistakes that gave one label in place of the other."""
        found = [each for each in self.mistakes if each.predicted == given and true in each.missed]
        return one_of_each_group(found)[:_EXAMPLES_OF_A_PAIR]


def majority_matches(truth: Targets, training: Targets) -> Matches:
    """Match the answers of the baseline that always gives the largest training class."""
    rows = len(truth)
    largest = np.full(rows, training.class_sizes.argmax())
    decisions = Decisions(largest, np.ones(rows), np.arange(rows + 1), np.ones(rows))
    return Matches.of(truth, decisions, training.classes)


def _mistakes(
    matches: Matches, counts: ConfusionCounts, origin: Callable[[int], Origin]
) -> list[Mistake]:
    """Return more mistakes than are kept, since some may be duplicates."""
    numbers, confidences, offsets, *_ = matches.given
    classes = matches.truth.classes
    wrong = np.flatnonzero(~matches.is_hit)
    wrong = wrong[np.argsort(-confidences[wrong], kind="stable")]
    chosen = [wrong[: 3 * MOST_MISTAKES]]
    missed = matches.missed[matches.rows[wrong]].tocoo()
    for true, given, _ in counts.most_confused(_PAIRS_WITH_EXAMPLES):
        found = wrong[missed.row[missed.col == true]]
        chosen.append(found[numbers[found] == given][: 2 * _EXAMPLES_OF_A_PAIR])

    def labels(cells: Matrix, row: int) -> list[Any]:
        return list(classes[cells.indices[cells.indptr[row] : cells.indptr[row + 1]]].tolist())

    def mistake(at: int) -> Mistake:
        row = int(matches.rows[at])
        return Mistake(
            float(confidences[at]),
            classes[[numbers[at]]].tolist()[0],
            classes[numbers[offsets[row] : offsets[row + 1]]].tolist(),
            labels(matches.truth.membership, row),
            labels(matches.missed, row),
            *origin(row),
        )

    return [mistake(at) for at in np.unique(np.concatenate(chosen))]


def one_of_each_group(mistakes: list[Mistake]) -> list[Mistake]:
    """Return the first mistake of each text and its near duplicates, or of each user's group."""
    by_group: dict[Hashable, Mistake] = {}
    for mistake in mistakes:
        by_group.setdefault(mistake.group, mistake)
    return list(by_group.values())


def _worth_keeping(mistakes: list[Mistake], counts: ConfusionCounts) -> list[Mistake]:
    mistakes = sorted(mistakes, key=lambda each: (-each.confidence, each.text))
    by_pair = defaultdict(list)
    for mistake in mistakes:
        for label in mistake.missed:
            by_pair[label, mistake.predicted].append(mistake)
    kept = one_of_each_group(mistakes)[:MOST_MISTAKES]
    labels = counts.classes.tolist()
    for true, given, _ in counts.most_confused(_PAIRS_WITH_EXAMPLES):
        kept += one_of_each_group(by_pair[labels[true], labels[given]])[:_EXAMPLES_OF_A_PAIR]
    wanted = set(map(id, kept))
    return [mistake for mistake in mistakes if id(mistake) in wanted]
