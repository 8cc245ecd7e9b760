"""Tracing characters of cleaned texts back to the texts as they were given."""

import re
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from termsieve.support.arrays import Array
from termsieve.text import cleaning
from termsieve.text.inputs import Encoded, as_texts
from termsieve.text.settings import Preparation

_OPEN, _CLOSE = 0xFE, 0xFF  # bytes that UTF-8 never has


class Characters:
    """Converts the byte offsets of some texts to character offsets, both from the first text."""

    def __init__(self, texts: Encoded) -> None:
        self._continuing = np.flatnonzero(continues(_bytes(texts)))
        self.offsets = self.before(texts.offsets - texts.offsets[0])  # of each text

    def before(self, places: Array) -> Array:
        """Return how many characters start before each byte."""
        return np.asarray(places - self._continuing.searchsorted(places))


def continues(data: Array) -> Array:
    """Return which bytes of UTF-8 are not the first of their character."""
    return np.asarray(data & 0xC0 == 0x80)


class Cleaned:
    """Cleaned texts, which know what stretch of the original each character stands for."""

    def __init__(self, given: Encoded, preparation: Preparation) -> None:
        self.texts = given
        self._routes = []
        if not cleaning.needs_cleaning(preparation):
            return
        import pyarrow.compute as pc

        wanted = cleaning.clean(given.to_arrow(), preparation)
        self.texts = as_texts(wanted).encoded()
        self._offsets = Characters(given).offsets
        # Each text takes its positions from the first route that reproduces it.
        waiting = np.ones(len(given), bool)
        for texts, edits in _routes(given, preparation):
            same = waiting & pc.equal(texts.to_arrow(), wanted).to_numpy(zero_copy_only=False)
            self._routes.append((same, Characters(texts).offsets, edits))
            waiting &= ~same
            if not waiting.any():
                break

    def origins(self, rows: Array, spans: Array) -> Array:
        """Convert spans in these rows, as (start, end) pairs, to the originals'; -1 if unknown."""
        if not self._routes:
            return spans
        found = np.full_like(spans, -1)
        for same, offsets, edits in self._routes:
            own = np.flatnonzero(same[rows])
            firsts, lasts = (spans[own] + offsets[rows[own], None] - [0, 1]).T
            for cuts in reversed(edits):
                firsts, lasts = cuts.origins(firsts)[0], cuts.origins(lasts)[1]
            found[own] = np.column_stack([firsts, lasts + 1]) - self._offsets[rows[own], None]
        return found


class _Cuts(NamedTuple):
    """Where one edit's matches were, and where their replacements are."""

    begins: Array
    stops: Array
    new_begins: Array
    new_stops: Array

    @classmethod
    def of(cls, matches: Array) -> "_Cuts":
        begins, stops, sizes = np.vstack([[0, 0, 0], matches]).T
        new_stops = stops + np.cumsum(sizes - (stops - begins))
        return cls(begins, stops, new_stops - sizes, new_stops)

    def origins(self, places: Array) -> tuple[Array, Array]:
        """The first and the last old character that each new one stands for."""
        cut = self.new_begins.searchsorted(places, "right") - 1
        after = places - self.new_stops[cut]
        moved = self.stops[cut] + after
        inside = after < 0
        return np.where(inside, self.begins[cut], moved), np.where(
            inside, self.stops[cut] - 1, moved
        )


class _Route(NamedTuple):
    texts: Encoded
    edits: tuple[_Cuts, ...]

    def edited(self, edit: cleaning.Edit) -> "_Route":
        pattern = edit.pattern
        new = edit.new
        if isinstance(pattern, str):
            assert isinstance(new, str)
            texts, matches = _replaced(self.texts, pattern, new, edit.insertion)
        else:
            assert callable(new)
            texts, matches = _rewritten(self.texts, pattern, new)
        return _Route(texts, (*self.edits, _Cuts.of(matches))) if len(matches) else self


def _routes(texts: Encoded, preparation: Preparation) -> Iterator[_Route]:
    """Each way that cleaning may take: the edits of `cleaning`, without its conditions."""
    markup = cleaning.MARKUP if preparation.strip_markup else ()
    start = reduce(_Route.edited, markup, _Route(texts, ()))
    ways = (cleaning.FOR_OTHER_TEXTS, cleaning.FOR_MAIL, ()) if preparation.strip_mail else [()]
    for edits in ways:
        yield reduce(_Route.edited, edits + cleaning.word_edits(preparation), start)


def _bytes(texts: Encoded) -> Array:
    return texts.data[texts.offsets[0] : texts.offsets[-1]]


def _replaced(
    texts: Encoded, pattern: str, new: str, inserted: str | None
) -> tuple[Encoded, Array]:
    """The new texts, and a row for each match: its start, its end and its new length."""
    import pyarrow.compute as pc

    def replace(by: str | bytes) -> Encoded:
        return as_texts(pc.replace_substring_regex(texts.to_arrow(), pattern, by)).encoded()

    # Arrow does not say where it matched, but it can be made to put signs around each match.
    marked = _bytes(replace((b"\\1%c%c\\2" if inserted else b"%c\\0%c") % (_OPEN, _CLOSE)))
    signs = np.flatnonzero(marked[~continues(marked)] >= _OPEN)
    bounds = (signs - np.arange(len(signs))).reshape(-1, 2)
    cuts = np.column_stack([bounds, np.full(len(bounds), len(inserted or new))])
    return replace(new) if len(cuts) else texts, cuts


def _rewritten(
    texts: Encoded, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]
) -> tuple[Encoded, Array]:
    rows = texts.tolist()
    offsets = Characters(texts).offsets.tolist()
    cuts = [
        (offset + match.start(), offset + match.end(), len(new(match)))
        for text, offset in zip(rows, offsets, strict=False)
        for match in pattern.finditer(text)
        if new(match) != match[0]
    ]
    rewritten = as_texts([pattern.sub(new, text) for text in rows]).encoded() if cuts else texts
    return rewritten, np.array(cuts, np.int64).reshape(-1, 3)
