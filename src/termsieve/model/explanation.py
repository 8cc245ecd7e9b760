"""Explanations of predictions: how much each term contributed to a score."""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any

import msgspec
import numpy as np

from termsieve.model.contents import ModelData
from termsieve.model.decisions import by_text
from termsieve.report import highlight
from termsieve.report.highlight import escaped
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.parallel import even_ranges
from termsieve.text.inputs import BREAK, Texts
from termsieve.text.positions import Placed, positions_of
from termsieve.text.strings import StringArray, TokenIds
from termsieve.text.tokenizer import Tokenizer

# From texts × classes of probabilities: the classes to explain, and each text's offset into them.
Choose = Callable[[Array], tuple[Array, Array]]

_MOST_TERMS = 20  # in the table of `to_html`
_BLOCK = 1 << 18  # bytes at a time
_MOST_HIGHLIGHTED = 100_000  # characters


@dataclass(frozen=True, slots=True)
class Contribution:
    """One term's contribution to a score, and its positions in the text."""

    term: str
    kind: str
    count: int
    contribution: float  # of all its occurrences together
    _packed: bytes = field(repr=False)  # as tuples, positions take fifteen times as much memory

    @property
    def positions(self) -> tuple[tuple[int, int], ...]:
        """Each occurrence as (start, end), so that it is text[start:end]."""
        return tuple(self._pairs())

    def _pairs(self) -> Iterator[tuple[int, int]]:
        return struct.iter_unpack("=II", self._packed)


@dataclass(frozen=True, slots=True)
class Explanation:
    """The explanation of one prediction. The bias and the contributions sum to the score."""

    label: Any
    probability: float
    score: float
    bias: float
    terms: list[Contribution]  # the strongest first
    steps: tuple[str, ...]  # for rules and single trees, what fired
    text: str = field(repr=False)
    decision: str | None = None  # why the label is withheld, or won without being the likeliest

    def __str__(self) -> str:
        reasons = [f"{term.term} {term.contribution:+.2f}" for term in self.terms]
        steps = [step.removesuffix(".") for step in self.steps]
        steps = steps or [", ".join(reasons) or "no term matched"]
        return "; ".join([*steps, self.decision] if self.decision else steps)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `predict --explain --format json` writes it. The text is left out."""
        return self._as_data(lambda term: [list(position) for position in term.positions])

    def to_json(self) -> bytes:
        """`to_dict` as JSON, in far less memory for a long text."""
        encode = msgspec.json.encode
        return encode(self._as_data(lambda term: msgspec.Raw(encode(term.positions))))

    def _as_data(self, positions: Callable[[Contribution], Any]) -> dict[str, Any]:
        terms = [
            {
                "term": term.term,
                "kind": term.kind,
                "count": term.count,
                "contribution": term.contribution,
                "positions": positions(term),
            }
            for term in self.terms
        ]
        return {
            "label": self.label,
            "probability": self.probability,
            "score": self.score,
            "bias": self.bias,
            "terms": terms,
            "steps": list(self.steps),
            "decision": self.decision,
        }

    def highlighted(self, colour: bool = True) -> str:
        """The text on one line for a terminal, with the terms in colour or else in brackets."""
        return highlight.for_terminal(self._shown_text(), self._spans(), colour)

    def to_html(self) -> str:
        """A fragment of HTML that needs no style sheet. Notebooks show it by themselves."""
        shown = [(term.term, term.contribution) for term in self.terms[:_MOST_TERMS]]
        if rest := self.terms[_MOST_TERMS:]:
            shown.append((f"({len(rest):,} more)", sum(term.contribution for term in rest)))
        shown += [("(bias)", self.bias), ("(score)", self.score)]
        rows = "".join(
            f'<tr><td dir="auto">{escaped(name)}</td><td>{amount:+.3f}</td></tr>'
            for name, amount in shown
        )
        steps = "".join(f'<li dir="auto">{escaped(step)}</li>' for step in self.steps)
        marked = highlight.for_page(self._shown_text(), self._spans())
        # The classes keep a notebook from reading text between two dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b><bdi>{escaped(str(self.label))}</bdi></b> {self.probability:.3f}</p>"
            f"{f'<p>{escaped(self.decision)}</p>' if self.decision else ''}"
            f'<p dir="auto" style="white-space:pre-wrap">{marked}</p>'
            f"{f'<ol>{steps}</ol>' if steps else ''}<table>{rows}</table></div>"
        )

    def _repr_html_(self) -> str:
        return self.to_html()

    def _shown_text(self) -> str:
        text = self.text[:_MOST_HIGHLIGHTED].replace(BREAK, " ")
        return text + " …" * (len(self.text) > _MOST_HIGHLIGHTED)

    def _spans(self) -> list[highlight.WeightedSpan]:
        """Return each occurrence that is shown, with its share of the term's contribution."""
        return [
            (position, term.contribution / term.count)
            for term in self.terms
            if term.contribution
            for position in takewhile(lambda pair: pair[1] <= _MOST_HIGHLIGHTED, term._pairs())
        ]


class Explainer:
    """Computes the explanations of a model's predictions."""

    def __init__(self, contents: ModelData, tokenizer: Tokenizer) -> None:
        self._contents, self._tokenizer = contents, tokenizer
        self._names, self._kinds = contents.vocabulary.names(), contents.vocabulary.kinds()
        self._labels = contents.classes.tolist()

    def explain(
        self, texts: Texts, choose: Choose, positions: bool = True
    ) -> Iterator[list[Explanation]]:
        """For each text, an explanation of each chosen class."""
        for start, stop in even_ranges(texts.offsets, texts.size // _BLOCK):
            block = texts.rows(start, stop)
            yield from self._explained(block.tolist(), *self._counted(block, positions), choose)

    def _counted(
        self, texts: Texts, positions: bool
    ) -> tuple[SparseRows, list[bytes], tuple[StringArray, TokenIds]]:
        vocabulary = self._contents.vocabulary
        if not positions:
            counts = vocabulary.matcher.count(*(read := self._tokenizer.read(texts)))
            return counts, [b""] * len(counts.columns), read
        placed = Placed(texts, self._contents.preparation, self._tokenizer)
        read = self._tokenizer.with_fields(texts, placed.words, placed.tokens)
        counts = vocabulary.matcher.count(*read)
        return counts, positions_of(vocabulary, placed, counts), read

    def _explained(
        self,
        texts: list[str],
        counts: SparseRows,
        positions: Sequence[bytes],
        read: tuple[StringArray, TokenIds],
        choose: Choose,
    ) -> Iterator[list[Explanation]]:
        features, predictor = self._contents.weighting.apply(counts), self._contents.predictor
        probabilities = self._contents.probabilities(features, *read)
        scores = predictor.scores(features)
        rule = self._contents.rule
        is_plain = not (rule.class_weights or rule.thresholds or rule.min_confidence)
        decisions = None if is_plain else rule.decide(probabilities)
        chosen = by_text(decisions.class_numbers, decisions.offsets) if decisions else []
        numbers, offsets = (each.tolist() for each in choose(probabilities))
        columns, times = counts.columns.tolist(), counts.values.tolist()
        names, kinds = [self._names[c] for c in columns], [self._kinds[c] for c in columns]
        for row, (start, stop) in enumerate(pairwise(counts.offsets.tolist())):
            run = slice(start, stop)
            own = SparseRows(
                features.values[run], features.columns[run], np.array([0, stop - start])
            )
            explanations = []
            for number in numbers[offsets[row] : offsets[row + 1]]:
                reasons = predictor.reasons(own, number, self._names)
                decision = None
                if chosen and number in chosen[row]:
                    decision = rule.reason(probabilities[row], number, self._labels)
                amounts = reasons.contributions.tolist()
                terms = map(
                    Contribution, names[run], kinds[run], times[run], amounts, positions[run]
                )
                explanations.append(
                    Explanation(
                        self._labels[number],
                        probabilities.item(row, number),
                        scores.item(row, number),
                        reasons.bias,
                        sorted(terms, key=lambda term: -abs(term.contribution)),
                        reasons.steps,
                        texts[row],
                        decision,
                    )
                )
            yield explanations
