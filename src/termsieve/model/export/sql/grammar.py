"""The scanner's automaton as regular expressions over named classes of characters.

Neither database has a way to look behind a match that the other has too. So an apostrophe after a
letter is first replaced by HELD, and the pattern for words never needs to know what came before.
Where two alternatives fit, the first is also the longest: DuckDB takes one, PostgreSQL the other.
"""

import re

import numpy as np

from termsieve.model.export.sql.dialects import Dialect, quoted
from termsieve.model.export.unicode import character_class
from termsieve.support.arrays import Array
from termsieve.text.automaton import Kind
from termsieve.text.settings import Preparation

HELD = "\u00ad"  # invisible, and so gone from the text by then
_CONSONANTS = Kind.CONSONANT, Kind.N, Kind.T
_LATIN = Kind.VOWEL, *_CONSONANTS
_LONGEST_INLINE = 24  # characters; a longer class is spelled out once, beside its name


class Grammar:
    """Writes the patterns that split texts under some settings."""

    def __init__(self, preparation: Preparation, kinds: Array, dialect: Dialect) -> None:
        self._preparation = preparation
        self._dialect = dialect
        digits = [Kind.DIGIT] if preparation.digits else []
        members = {
            "letter": [Kind.LETTER, Kind.BINDING, *_LATIN, *digits],
            "mark": [Kind.MARK, Kind.STACKER],
            "latin": [*_LATIN],
            "consonant": [*_CONSONANTS],
            "symbol": [Kind.SYMBOL, Kind.APOSTROPHE],
        }
        self._points = {
            name: np.flatnonzero(np.isin(kinds, own))
            for name, own in ({kind.name.lower(): [kind] for kind in Kind} | members).items()
        }
        self._points["held"] = np.array([ord(HELD)])
        self.apostrophes = [chr(point) for point in self._points["apostrophe"]]

    def words(self) -> str:
        """Return the pattern whose matches are the words."""
        letters = "[<letter>][<letter><mark>]*"
        if self.apostrophes:
            negation = "[<n>][<mark>]*<held>[<t>]"
            joined = f"{negation}|[<binding>](?:[<mark>]*<held>[<binding>])+"
            clitic = f"(?:[<latin>][<mark>]*)?<held>(?:{negation}|[<consonant>])"
            letters = f"(?:{clitic}|{joined}|[<letter>])(?:{joined}|[<letter><mark>])*"
        bases = ["[<leading>][<mark>]*[<single>]", "[<single>]"]
        others = ["[<leading>][<mark>]*", "[<katakana>][<katakana><mark>]*"]
        if self._preparation.symbols:
            bases.append("[<symbol>]")
        if self._preparation.emoji:
            bases.append("[<flag>][<mark>]*[<flag>]")
            others.append("[<flag>][<mark>]*")
            others.append("[<emoji>](?:<joiner>[<mark>]*[<emoji>]|[<mark><joiner>])*")
        if len(self._points["break"]):
            others.append("<break>")
        cluster = f"(?:{'|'.join(bases)})(?:[<stacker>][<mark>]*[<single>]|[<mark>])*"
        return self.written("|".join([letters, cluster, *others]))

    def before_apostrophe(self) -> str:
        """Return the pattern of a letter and an apostrophe."""
        return self.written("[<letter>][<mark>]*[<apostrophe>]")

    def held(self, word: str) -> str:
        """Return a word as the pattern for words gives it: with HELD for a letter's apostrophe."""
        is_sign = word[0] == "'" and not (word[1:] and ord(word[1]) in self._points["consonant"])
        return word if is_sign or not self.apostrophes else word.replace("'", HELD)

    def apostrophe_in_word(self) -> str:
        """Return the pattern of an apostrophe that was HELD. Its group is the next letter."""
        return self.written("'([<consonant><binding>])")

    def invisible(self) -> str:
        """Return the pattern of the characters that are left out wherever they are."""
        return self.written("[<invisible>]" if self._preparation.emoji else "[<invisible><joiner>]")

    def joiners(self) -> str:
        """Return the pattern of a joiner. Its group is not empty where the joiner stays."""
        return self.written("([<emoji>][<mark>]*<joiner>)|<joiner>")

    def written(self, pattern: str, **more: Array) -> str:
        """Return an SQL constant for a pattern, in which each `<name>` stands for its class."""
        points = self._points | more
        named = []
        for name in dict.fromkeys(re.findall(r"<(\w+)>", pattern)):
            inside = character_class(points[name], self._dialect.escaped)
            if len(inside) <= _LONGEST_INLINE:
                pattern = pattern.replace(f"<{name}>", inside)
            else:
                named.append(f",\n      '<{name}>', {quoted(inside)})")
        return "".join([*("replace(" for _ in named), "\n      ", quoted(pattern), *named])
