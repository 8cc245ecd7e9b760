"""Explanations of predictions: how much each term contributed to a score."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple

from termsieve.report import highlight
from termsieve.report.highlight import escaped
from termsieve.text.inputs import BREAK

_PAIR = struct.Struct("=II")
_MOST_TERMS = 20  # in the table of `to_html`
_MOST_HIGHLIGHTED = 100_000  # characters


class Contribution(msgspec.Struct, frozen=True, gc=False):
    """One term's contribution to a score, and its positions in the text."""

    term: str
    kind: str
    count: int
    contribution: float  # of all its occurrences together
    _packed: bytes  # as tuples, positions take fifteen times as much memory

    def __repr__(self) -> str:
        return (
            f"Contribution(term={self.term!r}, kind={self.kind!r}, count={self.count}, "
            f"contribution={self.contribution})"
        )

    @property
    def positions(self) -> tuple[tuple[int, int], ...]:
        """Each occurrence as (start, end), so that it is text[start:end]."""
        return tuple(self._pairs())

    def _pairs(self) -> Iterator[tuple[int, int]]:
        return _PAIR.iter_unpack(self._packed)


class _TermData(msgspec.Struct, gc=False):
    term: str
    kind: str
    count: int
    contribution: float
    positions: Any


def terms_as_data(*columns: Sequence[Any]) -> list[Any]:
    """Return terms as JSON has them, from a column for each member of `Contribution`."""
    *others, packed = columns
    # In short texts, many terms have the same positions.
    encoded = {
        each: msgspec.Raw(msgspec.json.encode(tuple(_PAIR.iter_unpack(each))))
        for each in set(packed)
    }
    return list(map(_TermData, *others, map(encoded.__getitem__, packed)))


def as_json(explanation: "Explanation", terms: list[Any]) -> bytes:
    """Return an explanation as JSON, with terms from `terms_as_data` in place of its own."""
    return msgspec.json.encode(_as_data(explanation, terms))


def _as_data(explanation: "Explanation", terms: list[Any]) -> dict[str, Any]:
    return {
        "label": explanation.label,
        "probability": explanation.probability,
        "score": explanation.score,
        "bias": explanation.bias,
        "terms": terms,
        "steps": list(explanation.steps),
        "decision": explanation.decision,
    }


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
        terms = ", ".join(f"{term.term} {amount(term.contribution)}" for term in self.terms)
        return sentence(terms, self.steps, self.decision)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `predict --explain --format json` writes it. The text is left out."""
        terms = [
            _TermData(t.term, t.kind, t.count, t.contribution, list(map(list, t._pairs())))
            for t in self.terms
        ]
        return _as_data(self, list(map(asdict, terms)))

    def to_json(self) -> bytes:
        """`to_dict` as JSON, in far less memory for a long text."""
        columns = zip(*map(astuple, self.terms), strict=True)
        return as_json(self, terms_as_data(*columns) if self.terms else [])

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
        return f"{text} …" if len(self.text) > _MOST_HIGHLIGHTED else text

    def _spans(self) -> list[highlight.WeightedSpan]:
        """Return each occurrence that is shown, with its share of the term's contribution."""
        return [
            (position, term.contribution / term.count)
            for term in self.terms
            if term.contribution
            for position in takewhile(lambda pair: pair[1] <= _MOST_HIGHLIGHTED, term._pairs())
        ]


def amount(contribution: float) -> str:
    """Write a contribution as a sentence has it."""
    return f"{contribution:+.2f}"


def sentence(terms: str, steps: Sequence[str], decision: str | None) -> str:
    """Put an explanation on one line: its steps if it has any, or else the list of its terms."""
    line = "; ".join(step.removesuffix(".") for step in steps) or terms or "no term matched"
    return f"{line}; {decision}" if decision else line
