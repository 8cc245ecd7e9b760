"""Highlighting of weighted spans in a text, for a terminal or an HTML page."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from termsieve.support.arrays import Array
from termsieve.text.inputs import BREAK

Span = tuple[int, int]
WeightedSpan = tuple[Span, float]  # positive speaks for the class, negative against it

_CONTEXT = 60  # characters kept on each side of a mark; longer plain stretches are cut
# Controls would drive a terminal, these marks would reorder it, and surrogates cannot be written.
_UNSAFE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Underlined or not, so that the sign does not rest on colour alone.
_TERMINAL = {True: "\x1b[1;4;34m{}\x1b[0m", False: "\x1b[31m{}\x1b[0m"}
_BRACKETS = {True: "[+{}]", False: "[-{}]"}
_PAGE = {True: "56,132,255", False: "255,128,0"}

_EXCERPT = 420  # characters
_REACH = 30  # how far a word's edge is looked for


def for_terminal(text: str, spans: Iterable[WeightedSpan], colour: bool) -> str:
    """Return the text on one line, with the spans in colour or in brackets."""
    pieces, forms = [], _TERMINAL if colour else _BRACKETS
    for sign, run in groupby(_pieces(text, spans), lambda s: (s[1] > 0) - (s[1] < 0)):
        joined = "".join(piece for piece, _ in run)
        if sign:
            pieces.append(forms[sign > 0].format(_UNSAFE.sub(" ", joined)))
        else:
            pieces.append(_UNSAFE.sub(" ", _shortened(joined, _CONTEXT)))
    return "".join(pieces)


def for_page(text: str, spans: Iterable[WeightedSpan]) -> str:
    """Return the text as HTML, with each span shaded by its weight."""
    pieces = list(_pieces(text, spans))
    strongest = max((abs(weight) for _, weight in pieces), default=0)
    return "".join(
        _mark(text, weight, strongest) if weight else escaped(_shortened(text, 20 * _CONTEXT))
        for text, weight in pieces
    )


def escaped(text: str) -> str:
    """Escape text for HTML, replacing lone surrogates."""
    return escape(text.encode(errors="replace").decode())


def highlighted(text: str, spans: Iterable[WeightedSpan]) -> list[dict[str, Any]]:
    """Return an excerpt for the report, in pieces. Spans are widened to whole words."""
    text, marks = text.replace(BREAK, " "), np.zeros(len(text))
    for (start, end), weight in spans:
        marks[_word_edge(text, start - 1, -1) + 1 : _word_edge(text, end, 1)] += weight
    start, end = _excerpt(text, marks)
    pieces = []
    for weight, places in groupby(range(start, end), marks.round(9).__getitem__):
        pieces.append({"text": "".join(text[at] for at in places), "pull": float(weight)})
    gap = [{"text": " … ", "pull": 0.0}]
    return (gap if start > 0 else []) + pieces + (gap if end < len(text) else [])


def in_context(text: str, span: Span, is_part: bool) -> dict[str, str]:
    """Return a span and the words around it, on one line. A word part is widened to its word."""
    start, end = span
    if is_part:
        start, end = _word_edge(text, start - 1, -1) + 1, _word_edge(text, end, 1)
    first = _word_edge(text, max(start - _CONTEXT, 0) - 1, -1) + 1
    last = _word_edge(text, min(end + _CONTEXT, len(text)), 1)
    pieces = text[first:start], text[start:end], text[end:last]
    before, match, after = (re.sub(r"\s+", " ", _UNSAFE.sub(" ", piece)) for piece in pieces)
    return {
        "before": ("…" if text[:first].strip() else "") + before.lstrip(),
        "match": match,
        "after": after.rstrip() + ("…" if text[last:].strip() else ""),
    }


def _pieces(text: str, spans: Iterable[WeightedSpan]) -> Iterator[tuple[str, float]]:
    """Cut a text at the edges of spans; yield each piece with the summed weight that covers it."""
    changes: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    for (start, end), weight in spans:
        changes[start].append((1, weight))
        changes[end].append((-1, -weight))
    depth, total = 0, 0.0
    for start, end in pairwise(sorted({0, len(text), *changes})):
        for step, change in changes[start]:
            depth, total = depth + step, total + change
        total = total if depth else 0.0  # no rounding error outside the spans
        yield text[start:end], total


def _mark(text: str, weight: float, strongest: float) -> str:
    shade = f"rgba({_PAGE[weight > 0]},{0.15 + 0.45 * abs(weight) / strongest:.2f})"
    line = ";text-decoration:underline" if weight > 0 else ""
    style = f"background:{shade};color:inherit;padding:0{line}"
    return f'<mark style="{style}" title="{weight:+.3f}">{escaped(text)}</mark>'


def _shortened(text: str, context: int) -> str:
    return text if len(text) <= 2 * context + 20 else f"{text[:context]} … {text[-context:]}"


def _word_edge(text: str, outside: int, step: int) -> int:
    """Return the nearest place beyond a word; marking half of one breaks joined scripts."""
    if _in_word(text, outside - step):
        for at in range(outside, outside + step * _REACH, step):
            if not _in_word(text, at):
                return at
    return outside


def _in_word(text: str, at: int) -> bool:
    if not 0 <= at < len(text) or unicodedata.east_asian_width(text[at]) == "W":
        return False
    if text[at] in "'\u2019":
        return text[at - 1 : at].isalpha() and text[at + 1 : at + 2].isalpha()
    return unicodedata.category(text[at])[0] in "LMN"


def _excerpt(text: str, marks: Array) -> Span:
    """Return the span with the most evidence, in whole words."""
    if len(text) <= _EXCERPT:
        return 0, len(text)
    sums = np.append(0, np.abs(marks).cumsum())
    windows = (sums[_EXCERPT:] - sums[:-_EXCERPT]).round(6)
    best = np.flatnonzero(windows == windows.max())
    start = 0 if best[0] == 0 else int(best[len(best) // 2])
    return _word_edge(text, start - 1, -1) + 1, _word_edge(text, start + _EXCERPT, 1)
