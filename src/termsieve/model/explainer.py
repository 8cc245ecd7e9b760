"""Computing the explanations of many texts at once, as columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from termsieve.model.contents import ModelData
from termsieve.model.decisions import Decisions, by_text
from termsieve.model.explanation import (
    Contribution,
    Explanation,
    amount,
    as_json,
    sentence,
    terms_as_data,
)
from termsieve.support.arrays import Array, SparseRows
from termsieve.text.inputs import Texts
from termsieve.text.positions import Placed, positions_of
from termsieve.text.strings import GAP, Spans, StringArray, StringIndex, TokenIds
from termsieve.text.tokenizer import Tokenizer

# From texts × classes of probabilities: the classes to explain, and each text's offset into them.
Choose = Callable[[Array], tuple[Array, Array]]


class _Names(NamedTuple):
    """A model's terms as users see them, in the forms that are quick to gather from."""

    names: list[str]
    with_kinds: Array  # 2 × terms, of objects
    packed: StringArray


@dataclass(frozen=True)
class Explained:
    """The explanations of some texts. Those of text i lie from offsets[i] to offsets[i + 1]."""

    vocabulary: _Names
    texts: Texts
    features: SparseRows
    probabilities: Array
    offsets: Array
    # For each explanation:
    rows: Array
    class_numbers: Array
    labels: list[Any]
    scores: Array
    biases: Array
    steps: Sequence[tuple[str, ...]]
    decisions: list[str | None]
    term_offsets: Array
    # For each term of each explanation, the strongest first:
    columns: Array
    counts: Array
    contributions: Array
    positions: Array | None

    def sentences(self) -> list[str]:
        """Return each explanation on one line, as `str` gives it."""
        amounts, places = _amounts(self.contributions)
        pairs = np.column_stack([self.columns, places + len(self.vocabulary.names)])
        listed = (self.vocabulary.packed + amounts).take(pairs)
        data = listed.data[: listed.offsets[-1]]
        data[data <= ord(GAP)] = ord(" ")
        ends = pairwise(listed.offsets[self.term_offsets].tolist())
        lines = (str(data.data[start:stop], "utf-8")[:-2] for start, stop in ends)
        return list(map(sentence, lines, self.steps, self.decisions))

    def objects(self) -> list[Explanation]:
        """Return each explanation whole."""
        return self._with_terms(list(map(Contribution, *self._term_columns())))

    def json(self) -> list[bytes]:
        """Return each explanation as `Explanation.to_json` gives it."""
        found = self._with_terms(terms_as_data(*self._term_columns()))
        return [as_json(explanation, explanation.terms) for explanation in found]

    def _term_columns(self) -> list[list[Any]]:
        names, kinds = self.vocabulary.with_kinds[:, self.columns]
        columns = [each.tolist() for each in (names, kinds, self.counts, self.contributions)]
        return [*columns, [b""] * len(names) if self.positions is None else self.positions.tolist()]

    def _with_terms(self, terms: list[Any]) -> list[Explanation]:
        texts = self.texts.tolist()
        return list(
            map(
                Explanation,
                self.labels,
                self.probabilities[self.rows, self.class_numbers].tolist(),
                self.scores.tolist(),
                self.biases.tolist(),
                _runs(terms, self.term_offsets),
                self.steps,
                [texts[row] for row in self.rows.tolist()],
                self.decisions,
            )
        )

    def by_text(self, items: list[Any]) -> list[list[Any]]:
        """Group items, of which each explanation has one, by their text."""
        return list(_runs(items, self.offsets))


class Explainer:
    """Computes the explanations of a model's predictions. Threads may share one."""

    def __init__(self, contents: ModelData, tokenizer: Tokenizer) -> None:
        self._contents = contents
        self._tokenizer = tokenizer
        names = contents.vocabulary.names()
        with_kinds = np.array([names, contents.vocabulary.kinds()], object)
        self._names = _Names(names, with_kinds, StringArray.of(names))
        self._labels = contents.classes.tolist()

    def explain(self, texts: Texts, positions: bool, choose: Choose | None = None) -> Explained:
        """Explain the classes that `choose` picks or, without it, those that the model does."""
        contents = self._contents
        if positions:
            placed = Placed(texts, contents.preparation, self._tokenizer)
            read = self._tokenizer.with_fields(texts, placed.words, placed.tokens)
            counts = contents.vocabulary.matcher.count(*read)
            places = np.array(positions_of(contents.vocabulary, placed, counts), object)
        else:
            read = self._tokenizer.read(texts)
            counts = contents.vocabulary.matcher.count(*read)
            places = None
        features = contents.weighting.apply(counts)
        probabilities = contents.probabilities(features, *read)
        decided = contents.rule.decide(probabilities)
        numbers = decided.class_numbers
        offsets = decided.offsets
        if choose:
            numbers, offsets = choose(probabilities)

        rows = np.arange(len(texts)).repeat(np.diff(offsets))
        cells, term_offsets = TokenIds(np.arange(len(counts.columns)), counts.offsets).take(rows)
        own = SparseRows(features.values[cells], features.columns[cells], term_offsets)
        reasons = contents.predictor.reasons(own, numbers, self._names.names)
        owners = np.arange(len(rows)).repeat(np.diff(term_offsets))
        order = np.lexsort((-np.abs(reasons.contributions), owners))
        cells = cells[order]
        return Explained(
            self._names,
            texts,
            features,
            probabilities,
            offsets,
            rows,
            numbers,
            [self._labels[number] for number in numbers.tolist()],
            contents.predictor.scores(features)[rows, numbers],
            reasons.biases,
            reasons.steps or [()] * len(rows),
            self._decisions(decided, probabilities, rows, numbers),
            term_offsets,
            counts.columns[cells],
            counts.values[cells],
            reasons.contributions[order],
            None if places is None else places[cells],
        )

    def _decisions(
        self, decided: Decisions, probabilities: Array, rows: Array, numbers: Array
    ) -> list[str | None]:
        """For each class that the model chose: why it is withheld, or won against the odds."""
        rule = self._contents.rule
        found: list[str | None] = [None] * len(rows)
        own = probabilities[rows, numbers]
        is_plain = own == probabilities.max(axis=1)[rows]
        if rule.thresholds or rule.min_confidence:
            is_plain[:] = False
        chosen = by_text(decided.class_numbers, decided.offsets)
        for at in np.flatnonzero(~is_plain).tolist():
            if numbers[at] in chosen[rows[at]]:
                found[at] = rule.reason(probabilities[rows[at]], numbers[at], self._labels)
        return found


def _amounts(contributions: Array) -> tuple[StringArray, Array]:
    """The distinct ways in which contributions are written, each with a comma, and each one's."""
    hundredths = 100 * contributions
    rounded = np.rint(hundredths)
    halves = np.flatnonzero(np.abs(hundredths - rounded) == 0.5)  # multiplying may have made them
    rounded /= 100
    rounded[halves] = [round(each, 2) for each in contributions[halves].tolist()]
    starts = 8 * np.arange(len(rounded))
    index = StringIndex()
    places = index.add(Spans(np.append(rounded, 0).view(np.uint8), starts, starts + 8))
    distinct = np.empty(index.size)
    distinct[places] = rounded
    return StringArray.of([f"{amount(each)}," for each in distinct.tolist()]), places


def _runs(items: list[Any], offsets: Array) -> Iterator[list[Any]]:
    return (items[start:stop] for start, stop in pairwise(offsets.tolist()))
