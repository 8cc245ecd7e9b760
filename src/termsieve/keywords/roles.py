"""The role of each word in a keyword: content, function word, negation, number or sign.

The language is found from the words themselves, by how much of the texts each stop list covers.
"""

import tomllib
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from termsieve.counts.targets import Targets
from termsieve.scores.ranking import best_first
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError
from termsieve.text.characters import are_signs
from termsieve.text.corpus import Corpus
from termsieve.text.fields import is_field_value
from termsieve.text.inputs import as_texts
from termsieve.text.languages.catalogue import known_languages, stop_list
from termsieve.text.preparing import prepare
from termsieve.text.strings import StringArray
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary

_WORDS_THAT_TELL = 2000  # the commonest, from which the language is found
# What a stop list must cover: a share of the running words, and so many distinct ones. Less may be
# words that two languages spell alike, as the Dutch "door".
_OF_AN_OWN_LIST = (0.01, 1)
_OF_THE_FIRST = (0.05, 4)
_OF_A_FURTHER = (0.02, 15)
_OWN_LISTS = ("en", "ar", "am")  # they hold no content words, so they win a close contest
_CLOSE = 0.8
_NEARLY_ALWAYS = 0.8
_AFTER_ALPHABETS = "\u0700"  # Latin to Arabic, in which a lone letter says nothing
# Where stop lists cover less, function words are told by their share, their uses and their letters.
_WELL_COVERED = 0.08
_COMMON = 0.003
_FEWEST_USES = 30
_SHORT = 4


class Role(IntEnum):
    """Where a word may stand in a keyword."""

    CONTENT = 0  # anywhere, and alone
    NUMBER = 1  # anywhere in a phrase that has a content word
    NEGATION = 2  # first, or inside; so too the start of a word with a hyphen, such as wi-fi
    LATE_NEGATION = 3  # also last, in a language that may put it after its word
    FUNCTION = 4  # only inside
    FIELD = 5  # only alone: the value of another column
    SIGN = 6  # nowhere


class Lexicon(NamedTuple):
    """The roles of a corpus's words, and what was found out about their language."""

    roles: Array
    has_digit: Array
    languages: list[str]  # their codes, the main one first


def lexicon_of(corpus: Corpus, targets: Targets, language: str | None, fewest: int) -> Lexicon:
    """Give a role to each word that occurs `fewest` times; a rarer one may stand nowhere.

    Without a language, it is found from the words.
    """
    written = corpus.written or corpus.words
    uses = np.bincount(corpus.tokens.numbers, minlength=len(written))
    is_sign = are_signs(written.initials())
    is_field = is_field_value(written)
    languages, coverage = _languages(written, np.where(is_sign, 0, uses))
    languages = list(dict.fromkeys([language, *languages] if language else languages))

    common = np.flatnonzero(uses >= fewest)
    words = written.take(common).tolist()
    roles = np.full(len(written), Role.SIGN, np.uint8)
    roles[common] = _roles_in(words, languages)
    if coverage < _WELL_COVERED:
        roles[_unlisted_function_words(corpus, targets, np.where(is_sign, 0, uses))] = Role.FUNCTION
    roles[_before_hyphens(corpus, uses) & (roles == Role.CONTENT)] = Role.NEGATION
    roles[is_sign] = Role.SIGN
    # A hyphen and a clitic such as 's join the words of a phrase.
    roles[common[np.array([word[0] in "-'" for word in words], bool)]] = Role.FUNCTION
    roles[is_field & (uses >= fewest)] = Role.FIELD
    has_digit = np.zeros(len(written), bool)
    has_digit[common] = [not word.isalpha() and any(map(str.isdecimal, word)) for word in words]
    return Lexicon(roles, has_digit & ~is_field, languages)


def _roles_in(words: list[str], languages: list[str]) -> Array:
    roles = np.full(len(words), Role.CONTENT, np.uint8)
    is_letter = [len(word) == 1 and word < _AFTER_ALPHABETS for word in words]
    roles[np.array(is_letter, bool)] = Role.FUNCTION
    for code in reversed(languages):
        entry = _table().get(code, {})
        negation = Role.LATE_NEGATION if entry.get("follows") else Role.NEGATION
        roles[_among(words, function_words(code), code)] = Role.FUNCTION
        roles[_among(words, entry.get("negations", "").split(), code)] = negation
    roles[np.array([word.isdecimal() for word in words], bool)] = Role.NUMBER
    return roles


@cache
def function_words(code: str) -> frozenset[str]:
    """Return a language's function words. A language without a stop list has none."""
    try:
        listed = stop_list(known_languages()[code])
    except InputError:
        return frozenset()
    entry = _table().get(code, {})
    content = entry.get("content", "").split()
    return frozenset([*listed, *entry.get("function", "").split()]).difference(content)


class Stemmer:
    """Gives words a form that their plurals and other near-equal forms share."""

    def __init__(self, languages: list[str]) -> None:
        code = languages[0] if languages else None
        is_quick = code is not None and known_languages()[code].stemmers[:1] != ("lemma",)
        self._tokenizer = Tokenizer(prepare(language=code, stemmer="auto" if is_quick else "none"))

    def __call__(self, words: list[str]) -> list[str]:
        stems = _read(words, self._tokenizer)
        return [stem or word for word, stem in zip(words, stems, strict=True)]


def _unlisted_function_words(corpus: Corpus, targets: Targets, uses: Array) -> Array:
    """Return the short words that are very common, and about as common in every class."""
    common = np.flatnonzero(uses >= max(_COMMON * uses.sum(), _FEWEST_USES))
    common = common[np.fromiter(map(len, corpus.words.take(common).tolist()), int) <= _SHORT]
    counts = Vocabulary(corpus.words.take(common), np.zeros(len(common), bool)).counts_in(corpus)
    in_classes = (targets.membership.T @ counts).toarray()
    lengths = targets.membership.T @ np.diff(corpus.tokens.offsets)
    expected = np.outer(lengths / len(corpus.tokens.numbers), uses[common])
    margin = np.maximum(expected / 2, 2 * np.sqrt(expected))
    return np.asarray(common[(np.abs(in_classes - expected) <= margin).all(axis=0)])


def _before_hyphens(corpus: Corpus, uses: Array) -> Array:
    """Mark the short words that nearly always have a hyphen after them."""
    numbers = corpus.tokens.numbers
    before = np.flatnonzero(numbers[1:] == corpus.words.places_of("-").max(initial=-1))
    is_short = np.diff(corpus.words.offsets) <= _SHORT + 1
    return is_short & (
        np.bincount(numbers[before], minlength=len(uses)) > _NEARLY_ALWAYS * uses + 1
    )


def _languages(words: StringArray, uses: Array) -> tuple[list[str], float]:
    """Take the stop list that covers most, then the one that covers most of the rest, and so on."""
    commonest = best_first(uses, _WORDS_THAT_TELL)
    left: dict[str, float] = {}
    for word, count in zip(words.take(commonest).tolist(), uses[commonest].tolist(), strict=True):
        if len(word.encode()) > 1:
            left[word.lower()] = left.get(word.lower(), 0) + count / max(uses.sum(), 1)
    found: list[str] = []
    coverage = 0.0
    while True:
        held = {code: left.keys() & function_words(code) for code in known_languages()}
        shares = {code: sum(left[word] for word in sorted(own)) for code, own in held.items()}
        fitting = [code for code in held if _fits(code, shares[code], len(held[code]), not found)]
        if not fitting:
            return found, coverage
        best = max(fitting, key=lambda code: shares[code] / (_CLOSE if code in _OWN_LISTS else 1))
        found.append(best)
        coverage += shares[best]
        known = held[best].union(_table().get(best, {}).get("negations", "").split())
        left = {word: share for word, share in left.items() if word not in known}


def _fits(code: str, share: float, distinct: int, is_first: bool) -> bool:
    first = _OF_AN_OWN_LIST if code in _OWN_LISTS else _OF_THE_FIRST
    least_share, fewest = first if is_first else _OF_A_FURTHER
    return share >= least_share and distinct >= fewest


def _among(words: list[str], listed: Iterable[str], code: str) -> Array:
    """Mark the words that are listed, in any spelling that the language takes as the same."""
    tokenizer = Tokenizer(prepare(language=code, stemmer="none"))
    known = set(_read(list(listed), tokenizer)) - {""}
    return np.array([word in known for word in _read(words, tokenizer)], bool)


def _read(words: list[str], tokenizer: Tokenizer) -> list[str]:
    """Return each word as the tokenizer reads it, or "" if it does not read it as one word."""
    distinct, (numbers, offsets) = tokenizer.read(as_texts(words))
    spelled = [*distinct.tolist(), ""]
    chosen = np.where(np.diff(offsets) == 1, np.append(numbers, -1)[offsets[:-1]], -1)
    return [spelled[number] for number in chosen.tolist()]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "languages.toml").read_text(encoding="utf-8"))
