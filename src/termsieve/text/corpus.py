"""Tokenized texts, stored as token ids into a sorted list of their words."""

from dataclasses import dataclass

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.parallel import even_ranges, parallel_map, threads_for
from termsieve.text.duplicates import near_duplicates
from termsieve.text.fields import is_field_value
from termsieve.text.inputs import BREAK, Texts
from termsieve.text.strings import StringArray, StringIndex, TokenIds
from termsieve.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Corpus:
    """Tokenized texts: the distinct words, and each text's token ids."""

    words: StringArray  # sorted; each occurs in some text
    tokens: TokenIds
    written: StringArray | None = None  # each stem's most frequent form, for display

    def __len__(self) -> int:
        return len(self.tokens.offsets) - 1

    def take(self, rows: Array) -> "Corpus":
        """Return the corpus of these rows, exactly as if no others had been read."""
        tokens = self.tokens.take(rows)
        if len(rows) == len(self) and np.bincount(rows, minlength=len(self)).all():
            return Corpus(self.words, tokens, self.written)  # only the order changes
        seen = np.zeros(len(self.words), bool)
        seen[tokens.numbers] = True
        numbers = np.cumsum(seen, dtype=np.int32) - 1
        return self._of_words(np.flatnonzero(seen), tokens.renumbered(numbers))

    def duplicate_groups(self) -> Array:
        """Return a group number per text; duplicates and near duplicates share one."""
        corpus = self.without_fields()
        return near_duplicates(corpus.words, corpus.tokens)

    def without_fields(self) -> "Corpus":
        """Return the corpus of the texts alone."""
        is_text = ~is_field_value(self.words)
        if is_text.all():
            return self
        numbers = np.where(is_text, is_text.cumsum() - 1, -1).astype(np.int32)
        tokens = TokenIds(self.tokens.numbers.copy(), self.tokens.offsets.copy())
        return self._of_words(np.flatnonzero(is_text), tokens.renumbered(numbers))

    def _of_words(self, kept: Array, tokens: TokenIds) -> "Corpus":
        written = None if self.written is None else self.written.take(kept)
        return Corpus(self.words.take(kept), tokens, written)

    def why_no_terms(self) -> str:
        """Return the error message for a corpus that gave no terms."""
        if len(self) == 0:
            return "There are no texts to learn from."
        if len(self.words) == 0:
            return "The texts have no words: they are empty, or only punctuation or stop words."
        return "No term is left; lower min_df, raise max_df or allow shorter phrases."


def read_corpus(texts: Texts, tokenizer: Tokenizer, n_jobs: int | None) -> Corpus:
    """Tokenize texts, in threads, into a corpus."""
    ranges = even_ranges(texts.offsets, threads_for(texts.size, n_jobs))
    shards = parallel_map(lambda rows: tokenizer.scan(texts.rows(*rows)), ranges, n_jobs)
    scanned, merged = _merged([words for words, _ in shards])
    words, final = tokenizer.normalise(scanned)
    order = words.order()
    ranks = np.full(len(words) + 1, -1, np.int32)  # the last serves the stop words' -1
    ranks[order] = np.arange(len(words))
    if final is not None:
        ranks = ranks[final]
    written = None
    if tokenizer.stems:
        uses = np.zeros(len(scanned), np.int64)
        for numbers, (own, tokens) in zip(merged, shards, strict=True):
            uses[numbers] += np.bincount(tokens.numbers, minlength=len(own))
        written = tokenizer.composed(scanned.take(_commonest_of_each(ranks, uses, scanned.order())))
    token_shards = parallel_map(
        lambda shard: shards[shard][1].renumbered(ranks[merged[shard]]), range(len(shards)), n_jobs
    )
    corpus = Corpus(words.take(order), TokenIds.join(token_shards), written)
    return _with_fields(corpus, texts, tokenizer)


def _with_fields(corpus: Corpus, texts: Texts, tokenizer: Tokenizer) -> Corpus:
    """Add the texts' field values, and keep the words sorted."""
    words, tokens = tokenizer.with_fields(texts, corpus.words, corpus.tokens)
    if words is corpus.words:
        return corpus
    added = np.arange(len(corpus.words), len(words))
    values = words.take(added)
    # They sort after BREAK, and before every other word.
    order = np.insert(
        np.arange(len(corpus.words)), len(corpus.words.places_of(BREAK)), added[values.order()]
    )
    written = None if corpus.written is None else (corpus.written + values).take(order)
    return Corpus(words.take(order), tokens.renumbered(order.argsort().astype(np.int32)), written)


def _merged(vocabularies: list[StringArray]) -> tuple[StringArray, list[Array]]:
    """Merge word lists; return the distinct words and each list's new ids."""
    if len(vocabularies) == 1:
        return vocabularies[0], [np.arange(len(vocabularies[0]))]
    index = StringIndex()
    numbers = [index.add(words.spans()) for words in vocabularies]
    return StringArray.known_to(index), numbers


def _commonest_of_each(stems: Array, uses: Array, by_spelling: Array) -> Array:
    """Return each stem's most frequent word; ties go by spelling, not by row order."""
    order = by_spelling[np.lexsort((-uses[by_spelling], stems[by_spelling]))]
    return np.asarray(order[np.diff(stems[order], prepend=-1) > 0])
