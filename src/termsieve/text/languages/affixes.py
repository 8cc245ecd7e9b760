"""Stemming rules as data, which the library and exported models both run.

The words are joined into one string, each between two line breaks, so that a rule is one pass of
one regular expression. Suffixes are matched in the reversed string, where they follow a break.
A pattern must mean the same in Python and in JavaScript.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Protocol


class Replacement(Protocol):
    """What a match becomes, where that depends on the match."""

    def __call__(self, match: re.Match[str], /) -> str: ...

    def as_data(self) -> list[Any]:
        """Return the name that exported models know this replacement by, and its arguments."""


@dataclass(frozen=True)
class Lookup:
    """Looks up the match, or its group if it has one. What is not in the table stays."""

    table: Mapping[str, str]

    def __call__(self, match: re.Match[str]) -> str:
        return self.table.get(match[match.lastindex or 0], match[0])

    def as_data(self) -> list[Any]:
        return ["lookup", dict(self.table)]


class Rule(NamedTuple):
    """One step of a stemmer."""

    pattern: re.Pattern[str]
    new: str | Replacement
    backwards: bool = False
    vectorised: Callable[[str], str] | None = None  # for a rule that matches nearly every letter

    def apply(self, lines: str) -> str:
        if self.vectorised:
            return self.vectorised(lines)
        if self.backwards:
            return self.pattern.sub(self.new, lines[::-1])[::-1]
        return self.pattern.sub(self.new, lines)


@dataclass(frozen=True)
class Rules:
    """Rules that are applied in order. Call it with words to get their stems."""

    steps: tuple[Rule, ...]

    def __call__(self, words: list[str]) -> list[str]:
        lines = "\n".join(["", *words, ""])
        if lines.count("\n") > len(words) + 1:  # only a user's own tokeniser leaves breaks in words
            return self([word.replace("\n", " ") for word in words])
        for rule in self.steps:
            lines = rule.apply(lines)
        return lines.split("\n")[1:-1]


def longest_of(strings: Iterable[str]) -> str:
    """Return a regex that matches the longest of `strings`, with shared prefixes merged."""
    branches = []
    for first, group in groupby(sorted(set(strings), reverse=True), key=lambda s: s[:1]):
        branches.append(re.escape(first) + longest_of(s[1:] for s in group) if first else "")
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
