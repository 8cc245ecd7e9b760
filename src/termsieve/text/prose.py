"""Telling prose from names, codes, titles and misspelt texts, without looking at a label."""

import re
from collections.abc import Iterable

import numpy as np

from termsieve.support.arrays import Array
from termsieve.text.characters import are_signs
from termsieve.text.corpus import Corpus

# Each limit lies between the nine corpora of prose and the tables of names and titles.
_LONG_TEXT, _SHORT_TEXT = 60, 6  # words
# These four are shares of all words.
_UNSEEN = 0.25
_CODES = 0.02
_MISSPELT = 0.02
_COMMONEST = 0.13
_ENOUGH_WORDS = 5000  # in fewer, prose too has many that come only once
_MOST_ROWS = 10_000
_SAMPLED_WORDS = 300
_JOINED = 0.05
_WORD = re.compile(r"\w+")
_JOINT = re.compile(r"[^\W_]_+[^\W_]|[a-z]{2}[A-Z][a-z]")


def is_prose(corpus: Corpus, distinct: Array) -> bool:
    """Return whether words and stems are likely to say all that these `distinct` rows do."""
    if len(corpus.tokens.numbers) >= 2 * _LONG_TEXT * len(corpus):  # even if half are signs
        return True
    corpus = corpus.take(distinct[:_MOST_ROWS]).without_fields()
    uses = np.bincount(corpus.tokens.numbers, minlength=len(corpus.words))
    uses[are_signs(corpus.words.initials())] = 0
    total = uses.sum()
    if total == 0 or total >= _LONG_TEXT * len(corpus):
        return True
    if total <= _SHORT_TEXT * len(corpus):
        return False
    commonest = np.argsort(-uses, kind="stable")
    # Prose has function words.
    if uses[commonest[:10]].sum() < _COMMONEST * total:
        return False
    once = np.flatnonzero(uses == 1)
    sample = corpus.words.take(once[:: len(once) // _SAMPLED_WORDS + 1]).tolist()
    rare = [word for word in sample if not word.isdecimal()]
    unseen = len(once) / total * len(rare) / max(len(sample), 1)
    if total >= _ENOUGH_WORDS and unseen >= _UNSEEN:
        return False
    common = commonest[: 3 * _SAMPLED_WORDS]
    misspelt = _misspelt(rare, corpus.words.take(common[uses[common] > 2]).tolist())
    codes = _share(any(map(str.isdecimal, word)) for word in rare)
    return bool(unseen * codes < _CODES and unseen * misspelt < _MISSPELT)


def has_identifiers(texts: Iterable[str]) -> bool:
    """Return whether many words of these texts are joined, as in snake_case and camelCase."""
    words = [word for text in texts for word in _WORD.findall(text[:200])]
    return _share(_JOINT.search(word) for word in words) >= _JOINED


def _misspelt(rare: list[str], common: list[str]) -> float:
    """Return the share of the rare words that are a common one with a slip inside it."""

    def shortened(word: str) -> list[str]:
        return [word, *(word[:at] + word[at + 1 :] for at in range(len(word) - 1))]

    known = {form for word in common if len(word) > 3 for form in shortened(word)}
    return _share(len(word) > 3 and not known.isdisjoint(shortened(word)) for word in rare)


def _share(marks: Iterable[object]) -> float:
    found = [bool(mark) for mark in marks]
    return sum(found) / max(len(found), 1)
