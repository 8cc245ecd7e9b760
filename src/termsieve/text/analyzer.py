"""The steps from documents to terms, for every kind of term that `TermVectorizer` counts.

Python runs once per document only for a user's own functions, files, bytes and `analyzer="char"`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from termsieve.support.arrays import Matrix, is_missing
from termsieve.support.errors import InputError
from termsieve.text import custom
from termsieve.text.character_ngrams import (
    CharacterNgrams,
    NgramVocabulary,
)
from termsieve.text.cleaning import clean, needs_cleaning
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.counting import TermLimits, count_terms
from termsieve.text.inputs import BREAK, Texts, as_texts
from termsieve.text.settings import Preparation
from termsieve.text.strings import GAP, StringArray
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary

Step = Callable[[Any], Any]


@dataclass(frozen=True)
class Analyzer:
    """Turns documents into terms. Called with one document, it lists that document's terms."""

    tokenizer: Tokenizer
    sizes: tuple[int, int]
    decode: Step  # opens a file, or decodes bytes
    opens_files: bool = False
    cleaning: Preparation = Preparation()  # noqa: RUF009 (it is frozen)
    steps: tuple[Step, ...] = ()  # for each document, after cleaning
    characters: CharacterNgrams | None = None

    def __call__(self, document: Any) -> list[str]:
        distinct, tokens = self.tokenizer.read(self.texts([document]))
        pieces = distinct.take(tokens.numbers)
        if self.characters:
            return self.characters.listed(pieces)
        words = pieces.tolist()
        fewest, most = self.sizes
        runs = (
            words[at : at + n] for n in range(fewest, most + 1) for at in range(len(words) - n + 1)
        )
        return [" ".join(run) for run in runs if BREAK not in run]

    def texts(self, documents: Any) -> Texts:
        """Return the documents as the tokenizer must get them."""
        found = self._decoded(documents)
        if needs_cleaning(self.cleaning):
            found = as_texts(clean(as_texts(found).to_arrow(), self.cleaning))
        if self.steps:
            found = found if isinstance(found, list) else found.tolist()
            for step in self.steps:
                found = map(step, found)
            found = list(found)
        return as_texts(found)

    def read(self, documents: Any, n_jobs: int | None) -> Corpus:
        return read_corpus(self.texts(documents), self.tokenizer, n_jobs)

    def count_all(
        self, corpus: Corpus, limits: TermLimits, n_jobs: int | None
    ) -> tuple[StringArray, Matrix]:
        """Return the sorted terms within the limits, and their counts."""
        if not self.characters:
            vocabulary, matrix = count_terms(
                corpus, replace(limits, ngram_range=self.sizes), n_jobs
            )
            return vocabulary.terms, matrix
        terms, matrix = self.characters.count_all(corpus, n_jobs)
        if not limits.excludes_some(len(corpus)):
            return terms, matrix
        documents = np.bincount(matrix.indices, minlength=len(terms))
        kept = np.flatnonzero(limits.mask(documents, len(corpus)))
        return terms.take(kept), matrix[:, kept]

    def vocabulary(self, terms: StringArray) -> Vocabulary | NgramVocabulary:
        """Return what counts these terms in new texts."""
        if self.characters:
            return NgramVocabulary(terms, self.characters)
        return Vocabulary(terms, np.zeros(len(terms), bool))

    def spelled(self, name: str) -> str | None:
        """Return a term's internal form, or None if its length rules it out."""
        if not name or "\0" in name or GAP in name:
            return None
        if self.characters or (
            isinstance(self.tokenizer, custom.GivenTokenizer) and self.sizes[1] == 1
        ):
            return name
        words = name.split(" ")
        return (
            GAP.join(words) if all(words) and self.sizes[0] <= len(words) <= self.sizes[1] else None
        )

    def _decoded(self, documents: Any) -> Any:
        documents = list(documents) if isinstance(documents, Iterator) else documents
        is_column = isinstance(documents, Iterable) and not isinstance(
            documents, str | bytes | Mapping
        )
        if not is_column or len(getattr(documents, "shape", ())) > 1:
            return as_texts(documents)
        if not self.opens_files:
            try:
                return as_texts(documents)
            except InputError:  # bytes, or objects for the user's own function
                pass
        return ["" if is_missing(each) else self.decode(each) for each in documents]
