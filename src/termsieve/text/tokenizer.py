"""Turning texts into normalised words, and each text into the ids of its words."""

import unicodedata

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.parallel import even_ranges
from termsieve.text.characters import Tables, split_words, tables_for
from termsieve.text.cleaning import clean, needs_cleaning
from termsieve.text.fields import field_tokens, with_field_tokens
from termsieve.text.inputs import Encoded, Texts, as_texts
from termsieve.text.languages import word_rule
from termsieve.text.languages.normalization import folded_late, respellings
from termsieve.text.settings import Preparation
from termsieve.text.strings import SLACK, Spans, StringArray, StringIndex, TokenIds


class Scanner:
    """Splits texts into words. It reuses its buffers, so each thread needs its own."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._folded = np.empty(0, np.uint8)
        self._starts = np.empty(0, np.int64)

    def split(self, texts: Encoded, sources: Array | None = None) -> tuple[Spans, Array]:
        """Return the words, valid until the next call, and the offset of each text's first word.

        Where a character of the words starts, `sources` gets the end of the bytes that it came
        from. It needs `texts.size * growth + 1` places. Without it, that step is compiled away.
        """
        entries, folds, moves, growth = self._tables
        room = texts.size * growth + SLACK
        if len(self._folded) < room:  # pages that are never written cost nothing
            self._folded = np.empty(room, np.uint8)
            self._starts = np.empty(room, np.int64)
        offsets = np.empty(len(texts) + 1, np.int64)
        filled = self._folded, self._starts, offsets, sources
        words = split_words(texts.data, texts.offsets, entries, folds, moves, *filled)
        return Spans(self._folded, self._starts[:words], self._starts[1 : words + 1]), offsets


_BLOCK = 1 << 17  # bytes scanned at a time, so that what is written stays in the cache


class Tokenizer:
    """Splits and normalises texts according to a `Preparation`. Threads may share one."""

    def __init__(self, preparation: Preparation, tables: Tables | None = None) -> None:
        """With `tables` of its own, a subclass splits otherwise, and gets texts already clean."""
        self._preparation = preparation
        self._tables = tables or tables_for(preparation)
        self.fields = preparation.fields
        self._cleans = tables is None and needs_cleaning(preparation)
        self._rule = word_rule(preparation)
        self._respellings = respellings(preparation)
        self.stems = self._rewrites = self._rule is not None
        self._stop_words = StringIndex()
        if preparation.stop_words:
            stop_words, _ = self.scan(as_texts(preparation.stop_words))
            self._stop_words.add(self.folded(self.composed(stop_words)).spans())

    def __reduce__(self) -> tuple[object, ...]:
        return Tokenizer, (self._preparation,)

    def read(self, texts: Texts) -> tuple[StringArray, TokenIds]:
        """Return the distinct words in final form, and each text as their ids."""
        scanned, stream = self.scan(texts)
        words, final = self.normalise(scanned)
        return self.with_fields(texts, words, stream if final is None else stream.renumbered(final))

    def with_fields(
        self, texts: Texts, words: StringArray, tokens: TokenIds
    ) -> tuple[StringArray, TokenIds]:
        """Add the texts' field values after their words, and after the tokens of each text."""
        if (found := field_tokens(texts, self.fields)) is None:
            return words, tokens
        values, numbers = found
        return words + values, with_field_tokens(tokens, numbers + np.int32(len(words)))

    def scan(self, texts: Texts) -> tuple[StringArray, TokenIds]:
        """Return the distinct words before normalising, and each text as their ids."""
        if self._cleans:
            texts = as_texts(clean(texts.encoded().to_arrow(), self._preparation))
        split = Scanner(self._tables).split
        index = StringIndex()
        streams = []
        for start, stop in even_ranges(texts.offsets, texts.size // _BLOCK):
            spans, offsets = split(texts.rows(start, stop).encoded())
            streams.append(TokenIds(index.add(spans), offsets))
        return StringArray.known_to(index), TokenIds.join(streams)

    def normalise(self, scanned: StringArray) -> tuple[StringArray, Array | None]:
        """Compose, filter and stem scanned words.

        Returns the distinct final forms, and the id of each word's form (-1 for a stop word).
        The ids are None if nothing changed.
        """
        words = self.composed(scanned)
        if words is scanned and not (self._rewrites or self._stop_words.size):
            return words, None
        kept = np.arange(len(words))
        if self._stop_words.size:
            kept = np.flatnonzero(self._stop_words.find(self.folded(words).spans()) < 0)
            words = words.take(kept)
        words = self.folded(StringArray.of(self._rule(words.tolist())) if self._rule else words)
        index = StringIndex()
        final = np.full(len(scanned), -1, np.int32)
        final[kept] = index.add(words.spans())
        return StringArray.known_to(index), final

    def composed(self, words: StringArray) -> StringArray:
        """Return the words in Unicode's composed form (NFC), with tone marks in one place."""
        if (joined := words.joined()).isascii():
            return words
        # Folding İ leaves a second dot on the i.
        composed = unicodedata.normalize("NFC", joined.replace("i\u0307", "i"))
        for old, new in self._respellings.items():
            composed = composed.replace(old, new)
        return words if composed == joined else StringArray.parse(composed)

    def folded(self, words: StringArray) -> StringArray:
        """Return the words without what was kept in them only for the stemmer."""
        if not self._rule:
            return words
        folded = folded_late(self._preparation, joined := words.joined())
        return words if folded == joined else StringArray.parse(folded)
