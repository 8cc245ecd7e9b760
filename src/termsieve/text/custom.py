"""Tokenizers that split as the user says: by a pattern, or by a function that has already run."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
from msgspec.structs import replace

from termsieve.support.errors import InputError
from termsieve.text.automaton import KIND_BITS, Kind, moves_for
from termsieve.text.characters import Tables
from termsieve.text.inputs import BREAK, Texts
from termsieve.text.settings import Preparation
from termsieve.text.strings import GAP, StringArray, StringIndex, TokenIds
from termsieve.text.tokenizer import Tokenizer

Rewrite = Callable[[str], str]

NO_SPACES = r"\S+"
_ASCII = [chr(point) for point in range(128)]
_ONLY_WORD_CHARACTERS = re.compile(
    r"(?:\(\?u\))?(?:\\b|(?:\\w|\[(?:a-z|A-Z|0-9|_)+\])(?:[+*]|\{\d+,\d*\})?)+"
)


class UnaccentedTokenizer(Tokenizer):
    """The built-in tokenizer, but it strips accents from each distinct word after stemming."""

    def __init__(self, preparation: Preparation, strip: Rewrite) -> None:
        self._strip = strip
        super().__init__(preparation)
        self._rewrites = True

    def __reduce__(self) -> tuple[object, ...]:
        return UnaccentedTokenizer, (self._preparation, self._strip)

    def folded(self, words: StringArray) -> StringArray:
        listed = super().folded(words).tolist()
        return StringArray.of([word if word.isascii() else self._strip(word) for word in listed])


class GivenTokenizer(Tokenizer):
    """Reads texts that `joined_tokens` wrote. It applies only stop words and stemming."""

    def __init__(self, preparation: Preparation) -> None:
        super().__init__(preparation, _tables("\0", lowercase=False))

    def __reduce__(self) -> tuple[object, ...]:
        return GivenTokenizer, (self._preparation,)

    def composed(self, words: StringArray) -> StringArray:
        return words


def joined_tokens(tokens: Iterable[str]) -> str:
    """Write a text's tokens as one string, for `GivenTokenizer`."""
    if isinstance(tokens, str):
        raise InputError("The tokenizer gave one string; it must give a list of them.")
    tokens = list(tokens)
    try:
        joined = "\0".join(tokens)
    except TypeError as error:
        raise InputError(f"Every token must be a str ({error}).") from None
    if joined.count("\0") < max(len(tokens), 1):
        return joined
    return "\0".join(token.replace("\0", "\ufffd") for token in tokens)


def is_simple(pattern: str) -> bool:
    """Return whether `PatternTokenizer` knows some characters that no match can hold."""
    return pattern == NO_SPACES or _ONLY_WORD_CHARACTERS.fullmatch(pattern) is not None


class PatternTokenizer(Tokenizer):
    """Finds a simple pattern's matches in rewritten texts, with Python's own regular expressions.

    The scanner first cuts the texts at ASCII characters that no match can hold, so the pattern and
    the rewriting run once on each distinct piece.
    """

    def __init__(self, preparation: Preparation, pattern: str, rewrite: Rewrite) -> None:
        self._pattern = pattern
        self._rewrite = rewrite
        self._find = re.compile(f"[\n{BREAK}]|{pattern.removeprefix('(?u)')}").findall
        gaps = re.findall(r"\s" if pattern == NO_SPACES else r"\W", "".join(_ASCII))
        super().__init__(preparation, _tables("".join(gaps), lowercase=preparation.lowercase))

    def __reduce__(self) -> tuple[object, ...]:
        return PatternTokenizer, (self._preparation, self._pattern, self._rewrite)

    def scan(self, texts: Texts) -> tuple[StringArray, TokenIds]:
        pieces, tokens = super().scan(texts)
        lines = "\n".join([p if p.isascii() else self._rewrite(p) for p in pieces.tolist()] + [""])
        found = StringArray.of(self._find(lines))
        index = StringIndex()
        ends = found.places_of("\n")
        spans = found.spans()
        spans.ends[ends] = spans.starts[ends]  # an empty string gets no number
        numbers = index.add(spans)
        offsets = np.append(0, np.cumsum(numbers >= 0)[ends])
        numbers, runs = TokenIds(numbers[numbers >= 0], offsets).take(tokens.numbers)
        return StringArray.known_to(index), TokenIds(numbers, runs[tokens.offsets])

    def composed(self, words: StringArray) -> StringArray:
        return words


def without_word_rules(preparation: Preparation) -> Preparation:
    """Return these settings with no language, stemmer or stop words."""
    return replace(preparation, language=None, stemmer=None, stop_words=())


@cache
def _tables(gaps: str, *, lowercase: bool) -> Tables:
    """Tables by which everything but these characters is a letter, and only ASCII is folded."""
    entries = np.full(0x110000, Kind.LETTER, np.uint32)
    entries[list(map(ord, gaps))] = [Kind.BREAK if gap == BREAK else Kind.SPACE for gap in gaps]
    folds = {c: c.lower() for c in _ASCII if lowercase and c.isupper()}
    folds |= {c: "\ufffd" for c in ("\0", GAP) if c not in gaps}  # no word may hold these
    entries[list(map(ord, folds))] |= np.arange(1, 2 * len(folds), 2, dtype=np.uint32) << KIND_BITS
    points = np.frombuffer("\0".join(["", *folds.values(), ""]).encode("utf-32-le"), np.uint32)
    return Tables(entries, points, moves_for(digits=True, symbols=True, emoji=True), growth=3)
