"""Thinning a class's ranked terms, so that near-equal ones are listed once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from termsieve.keywords.candidates import Candidates
from termsieve.keywords.roles import Role, Stemmer, function_words
from termsieve.support.arrays import Array
from termsieve.text.corpus import Corpus

_STANDS_FOR = 0.6  # a phrase stands for a part of it if it has this share of that part's texts
# Two terms are near-equal if this share of the texts of each has the other too.
_WITH_A_COMMON_WORD, _WITHOUT_ONE = 0.5, 0.9


class Distinct(NamedTuple):
    """A term that says something new."""

    column: int
    is_name: bool  # it only repeats the name of its class or group


class Thinner:
    """Passes over the terms that a reader would take for one that is listed already.

    `everywhere` are words so common that they add nothing to a word or a name: "Emirates lounge".
    """

    def __init__(self, corpus: Corpus, candidates: Candidates, everywhere: Array) -> None:
        lexicon = candidates.lexicon
        self._written = corpus.written or corpus.words
        self._words = candidates.words
        self._by_term = candidates.matrix.tocsc()
        self._roles = lexicon.roles
        self._stemmer = Stemmer(lexicon.languages)
        self._function_words = set[str]().union(*map(function_words, lexicon.languages))
        self._fillers = everywhere
        self._everywhere = set(self._stemmer(self._written.take(everywhere).tolist()))

    def thinned(
        self, ranked: Array, inside: Array, is_member: Array, names: Sequence[str]
    ) -> Iterator[Distinct]:
        """Yield the distinct terms of one class. `inside` counts the class's texts with each."""
        named = self._name_stems(names)
        listed = _Listed()
        has_name = False
        ranked_words = self._words[ranked]
        fillers = np.isin(ranked_words, self._fillers).sum(axis=1)
        for column, having in zip(ranked.tolist(), inside.tolist(), strict=True):
            words = self._words[column][self._words[column] >= 0]
            adds_little = fillers > np.isin(words, self._fillers).sum()
            if _is_inside(words, ranked_words[(inside >= _STANDS_FOR * having) & ~adds_little]):
                continue
            spelled = self._written.take(words).tolist()
            if not spelled[0].isascii() and "".join(spelled) in self._function_words:
                continue  # in a script without spaces, one word is several tokens
            pairs = zip(self._stemmer(spelled), self._roles[words], strict=True)
            stems = frozenset(stem for stem, role in pairs if role != Role.FUNCTION)
            is_name = bool(stems & named) and stems <= named | self._everywhere
            texts = self._by_term.indices[slice(*self._by_term.indptr[column : column + 2])]
            if not (is_name and has_name) and listed.add(stems, texts[is_member[texts]].tolist()):
                has_name |= is_name
                yield Distinct(column, is_name)

    def _name_stems(self, names: Sequence[str]) -> set[str]:
        """Return the stems of the names' words, and each name run together and as initials."""
        found = set()
        for name in names:
            words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
            found |= {*words, "".join(words), "".join(word[0] for word in words)}
        return set(self._stemmer(sorted(found - {""})))


class _Listed:
    """The terms that one class has listed so far."""

    def __init__(self) -> None:
        self._sizes: dict[frozenset[str], int] = {}
        self._of_text: dict[int, list[frozenset[str]]] = defaultdict(list)

    def add(self, stems: frozenset[str], texts: list[int]) -> bool:
        """Add a term, given its stems and its texts, unless it is near-equal to a listed one."""
        if stems in self._sizes:
            return False
        shared = Counter(chain.from_iterable(map(self._of_text.__getitem__, texts)))
        for other, both in shared.items():
            enough = _WITH_A_COMMON_WORD if stems & other else _WITHOUT_ONE
            if both >= enough * max(len(texts), self._sizes[other]):
                return False
        self._sizes[stems] = len(texts)
        for text in texts:
            self._of_text[text].append(stems)
        return True


def _is_inside(words: Array, phrases: Array) -> bool:
    """Return whether a longer one of the padded phrases holds these words in a row."""
    longer = phrases[(phrases[:, len(words) :] >= 0).any(axis=1)]
    windows = np.lib.stride_tricks.sliding_window_view(longer, len(words), axis=1)
    return bool((windows == words).all(axis=2).any())
