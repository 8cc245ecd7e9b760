"""The query languages: how each splits a text, which terms it can search for, and its syntax."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from termsieve.querying.words import Splitter, fts5_words, lucene_words, regex_words
from termsieve.text.languages.catalogue import read_word_list
from termsieve.text.ngrams import DIGIT

_PUBMED_STOP_WORDS = frozenset(read_word_list("stop-pubmed.txt"))
_SHORTEST_PUBMED_PREFIX = 4
_LONGEST_WORD = 40  # characters; Lucene cuts far longer ones, and none is a word to edit


class Clause(NamedTuple):
    """Matches a text that has all the `required` terms, and none of the `excluded`."""

    required: tuple[str, ...]
    excluded: tuple[str, ...] = ()

    def __str__(self) -> str:
        return _boolean(_quoted)([self]).removeprefix("(").removesuffix(")")


@dataclass(frozen=True)
class Dialect:
    """A query language. A term is a word, a phrase, or a word part such as `deliver*`."""

    name: str
    split: Splitter
    can_search: Callable[[str], bool]
    write: Callable[[Sequence[Clause]], str]
    most_clauses: int = 250
    orders_phrases: bool = True


def _is_plain(term: str) -> bool:
    """A prefix, word or phrase that a person can read and type."""
    words = term.removesuffix("*").split(" ")
    return all(
        len(word) <= _LONGEST_WORD
        and word[:1].isalnum()
        and all(c in "'’._" or unicodedata.category(c)[0] in "LMN" for c in word)
        for word in words
    )


def _regex_can_search(term: str) -> bool:
    return _is_plain(term.replace(DIGIT, "0"))


def _lucene_can_search(term: str) -> bool:
    # A wildcard term is not analysed, and cannot be quoted.
    return _is_plain(term) and not (term.endswith("*") and re.search("['’.]", term))


def _pubmed_can_search(term: str) -> bool:
    if term.endswith("*"):
        return term.isascii() and _is_plain(term) and len(term) > _SHORTEST_PUBMED_PREFIX
    return term.isascii() and _is_plain(term) and term not in _PUBMED_STOP_WORDS


def _boolean(written: Callable[[str], str]) -> Callable[[Sequence[Clause]], str]:
    """Return the writer of a language with OR, AND and NOT, which all three read alike so."""

    def clause(own: Clause) -> str:
        text = " NOT ".join([" AND ".join(map(written, own.required)), *map(written, own.excluded)])
        return f"({text})" if own.required[1:] or own.excluded else text

    return lambda clauses: " OR ".join(map(clause, clauses))


def _quoted(term: str) -> str:
    is_operator = term in ("and", "or", "not", "near")  # to a reader, and to some settings of Solr
    return f'"{term}"' if is_operator or re.search("[ '’.]", term) else term


def _tagged(term: str) -> str:
    # A phrase that is not in PubMed's phrase index is found only by a search for proximity.
    return f'"{term}"[tiab:~0]' if " " in term else f"{term}[tiab]"


def _pattern(term: str) -> str:
    """The terms of `regex_words` hold no character that needs escaping."""
    digits = re.sub(f"{DIGIT}+", lambda run: f"[0-9]{{{len(run[0])}}}", term).replace("{1}", "")
    return digits.replace(" ", r"\W+").replace("*", r"\w*")


def _regex(clauses: Sequence[Clause]) -> str:
    single = [c.required[0] for c in clauses if not (c.required[1:] or c.excluded)]
    branches = [rf"\b(?:{'|'.join(map(_pattern, single))})\b"] if single else []
    for required, excluded in clauses:
        if required[1:] or excluded:
            tests = [*(("=", term) for term in required), *(("!", term) for term in excluded)]
            branches.append("^" + "".join(rf"(?{sign}.*\b{_pattern(t)}\b)" for sign, t in tests))
    return "(?is)" + "|".join(branches)


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("lucene", lucene_words, _lucene_can_search, _boolean(_quoted)),
        Dialect("fts5", fts5_words, _is_plain, _boolean(_quoted)),
        Dialect("regex", regex_words, _regex_can_search, _regex),
        # It allows 256 wildcards, and a clause may have four.
        Dialect("pubmed", fts5_words, _pubmed_can_search, _boolean(_tagged), 64, False),
    )
}
