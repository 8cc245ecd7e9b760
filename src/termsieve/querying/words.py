"""Texts as each search engine splits them, so that a query is scored as it will run."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable
from contextlib import closing
from functools import cache
from itertools import chain
from typing import TypeAlias

import numpy as np

from termsieve.text.automaton import KIND_MASK, Kind
from termsieve.text.characters import tables_for
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.custom import NO_SPACES, PatternTokenizer
from termsieve.text.inputs import BREAK, Texts
from termsieve.text.settings import Preparation
from termsieve.text.strings import StringArray, StringIndex, TokenIds

# From pieces of text without white space, to the words of each.
Splitter: TypeAlias = Callable[[list[str]], list[list[str]]]

# Unicode's word boundaries (UAX #29), over one letter for each character: a Letter, Digit,
# Underscore, Katakana, Ideograph, Thai-like, Emoji, eXtender or Zero-width joiner. What may stand
# inside a word is 1 between letters, 2 between digits, and 3 between either.
_INSIDE = {":·\u0387\u05f4\u2027": "1", ",;\u037e\u0589\u060c\u060d\u066c\u2044": "2"}
_INSIDE |= {".'\u2018\u2019\u2024": "3", "\u200d": "Z", "\u200b": " ", "\u066b": "D"}
_RUN = "(?:(?:L[XZ]*(?:[13][XZ]*(?=L))?|D[XZ]*(?:[23][XZ]*(?=D))?)+|K[KXZ]*)"
_STANDARD = re.compile(
    rf"(?:(?<!U)U[UXZ]*)?{_RUN}(?:U[UXZ]*{_RUN}?)*|I[XZ]*|T[TXZ]*|E(?:Z+E|[XZ])*"
)
_IDEOGRAPHS_START = 0x2E80
_AFTER_IDEOGRAPHS = range(0xA000, 0xF900)  # Yi, and other scripts of South-East Asia


def engine_corpus(texts: Texts, split: Splitter) -> Corpus:
    """Return the texts as an engine's words."""
    return read_corpus(texts, _EngineTokenizer(split), None)


class _EngineTokenizer(PatternTokenizer):
    """Cuts texts at white space, and then each distinct piece as an engine does."""

    def __init__(self, split: Splitter) -> None:
        super().__init__(Preparation(lowercase=False), NO_SPACES, str)
        self._split = split

    def scan(self, texts: Texts) -> tuple[StringArray, TokenIds]:
        pieces, tokens = super().scan(texts)
        found = self._split(pieces.tolist())
        for place in pieces.places_of(BREAK):  # no phrase spans two columns
            found[place] = [BREAK]
        index = StringIndex()
        numbers = index.add(StringArray.of(list(chain.from_iterable(found))).spans())
        offsets = np.cumsum([0, *map(len, found)])
        numbers, runs = TokenIds(numbers, offsets).take(tokens.numbers)
        return StringArray.known_to(index), TokenIds(numbers, runs[tokens.offsets])


def fts5_words(pieces: list[str]) -> list[list[str]]:
    """Split as SQLite's default tokenizer does, by running it."""
    found: list[list[str]] = [[] for _ in pieces]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE pieces USING fts5(piece, content='', columnsize=0)")
        database.execute("CREATE VIRTUAL TABLE words USING fts5vocab(pieces, instance)")
        database.executemany("INSERT INTO pieces (rowid, piece) VALUES (?, ?)", enumerate(pieces))
        for place, word in database.execute("SELECT doc, term FROM words ORDER BY doc, offset"):
            found[place].append(word or "\ufffd")  # an accent alone takes a place, with no letters
    return found


def lucene_words(pieces: list[str]) -> list[list[str]]:
    """Split as Lucene's StandardAnalyzer does."""
    characters = set("".join(pieces))
    roles = {ord(c): _role(c) for c in characters}
    lower = {ord(c): c.lower()[0] for c in characters}
    found = []
    for piece in pieces:
        lowered = piece.translate(lower)
        matches = _STANDARD.finditer(piece.translate(roles))
        found.append([lowered[match.start() : match.end()] for match in matches])
    return found


def regex_words(pieces: list[str]) -> list[list[str]]:
    """Split at the word boundaries of Python's regular expressions, and fold case as they do."""
    find = re.compile(r"\w+").findall
    folds = {ord(c): _one_case(c) for c in set("".join(pieces)) if c.isalpha()}
    return [find(piece.translate(folds)) for piece in pieces]


def _one_case(letter: str) -> str:
    upper = letter.upper()
    return (upper if len(upper) == 1 else letter).lower()[0]


@cache
def _role(character: str) -> str:
    for members, role in _INSIDE.items():
        if character in members:
            return role
    point = ord(character)
    category = unicodedata.category(character)
    kind = tables_for(Preparation()).entries[point] & KIND_MASK
    if category[0] == "M" or category == "Cf" or (category == "Sk" and kind == Kind.INVISIBLE):
        return "X"
    if kind in (Kind.SINGLE, Kind.LEADING, Kind.MARK):
        return "I" if point >= _IDEOGRAPHS_START and point not in _AFTER_IDEOGRAPHS else "T"
    if kind in (Kind.KATAKANA, Kind.EMOJI, Kind.FLAG):
        return "K" if kind == Kind.KATAKANA else "E"
    return "L" if category[0] == "L" else {"Nl": "L", "Nd": "D", "Pc": "U"}.get(category, " ")
