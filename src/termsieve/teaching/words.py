"""Vectors of single words: those of the encoder's vocabulary, and those that it lacks."""

import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.files import atomic_write
from termsieve.teaching.encoders import Encoder, unit
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.inputs import as_texts
from termsieve.text.settings import Preparation
from termsieve.text.strings import StringArray, StringIndex
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary

_MOST_KNOWN = 25_000  # words
_MOST_FURTHER = 5000
_COVERED = 0.8  # of the running words; if the vocabulary has so many, no further word is encoded
_TABLE_FORMAT = 1


@dataclass(frozen=True)
class WordVectors:
    """Words with their vectors. The first `public` are the encoder's own, and no text's secret."""

    terms: Vocabulary
    vectors: Array  # of length 1
    frequencies: Array  # each word's expected share of all running words
    public: int

    @classmethod
    def none(cls) -> "WordVectors":
        """Return the vectors of no words."""
        return cls(Vocabulary.of([], []), np.zeros((0, 1), np.float32), np.zeros(0), 0)

    def find(self, terms: Vocabulary) -> tuple[Array, Array]:
        """Return the columns of those terms that are among these words, and their places here."""
        places = self._index.find(terms.terms.spans())
        columns = np.flatnonzero((places >= 0) & ~terms.is_part)
        return columns, places[columns]

    @cached_property
    def _index(self) -> StringIndex:
        index = StringIndex()
        index.add(self.terms.terms.spans())
        return index


class _Table(NamedTuple):
    """The encoder's words of one script, and the map that makes its vectors comparable."""

    words: list[str]
    vectors: Array
    centre: Array
    whitening: Array

    @classmethod
    def of(cls, words: list[str], encoder: Encoder) -> "_Table":
        vectors = _in_a_sentence(words, encoder)
        centre = vectors.mean(axis=0)
        vectors -= centre
        variances, directions = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        # Half-way whitening: a few strong directions would make all words look alike.
        floor = max(variances.max(), 1e-9) / 100
        whitening = (directions * variances.clip(floor) ** -0.25).astype(np.float32)
        return cls(words, unit(vectors @ whitening).astype(np.float16), centre, whitening)


def word_vectors(encoder: Encoder, corpus: Corpus, preparation: Preparation) -> WordVectors:
    """Return vectors for the encoder's words in the corpus's script, and for most of its own."""
    written = (corpus.written or corpus.words).tolist()
    uses = np.bincount(corpus.tokens.numbers, minlength=len(written))
    own = np.flatnonzero([_is_word(word) for word in written])
    own = own[np.argsort(-uses[own], kind="stable")]
    if encoder.encode is None or len(own) == 0:
        return WordVectors.none()
    script = Counter(_script(written[word]) for word in own[:200]).most_common(1)[0][0]
    table = _known_table(encoder, script)
    terms, places = _as_terms(table.words if table else [], preparation)
    index = StringIndex()
    index.add(terms.spans())
    further = own[index.find(corpus.words.take(own).spans()) < 0]
    is_covered = uses[further].sum() <= (1 - _COVERED) * uses[own].sum()
    further = further[: 0 if is_covered else _MOST_FURTHER]
    words = [written[word] for word in further]
    if table is None:
        vectors = _Table.of(words, encoder).vectors
    elif words:
        added = unit((_in_a_sentence(words, encoder) - table.centre) @ table.whitening)
        vectors = np.vstack([table.vectors[places], added])
    else:
        vectors = table.vectors[places]
    terms += corpus.words.take(further)
    zipf = 0.1 / (places + 20)  # a vocabulary lists the commonest words first
    return WordVectors(
        Vocabulary(terms, np.zeros(len(terms), bool)),
        vectors.astype(np.float32),
        np.append(zipf, uses[further] / uses.sum()),
        len(places),
    )


def _known_table(encoder: Encoder, script: str) -> _Table | None:
    """Encode the encoder's own words, unless an earlier run has."""
    path = encoder.cache and encoder.cache / f"{script.lower()}-{_TABLE_FORMAT}.npz"
    if path:
        with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile):
            return _read(path)
    known = dict.fromkeys(word.lower() for word in encoder.known_words() if _is_word(word))
    words = [word for word in known if _script(word) == script][:_MOST_KNOWN]
    if len(words) < 2:
        return None
    table = _Table.of(words, encoder)
    if path:
        with suppress(OSError):  # without a cache, the next run only takes longer
            _write(table, path)
    return table


def _in_a_sentence(words: list[str], encoder: Encoder) -> Array:
    """Encode words in one frame. Encoders learned from sentences, and do worse on a bare word."""
    return encoder.vectors([f"the {word} is here" for word in words])


def _read(path: Path) -> _Table:
    with path.open("rb") as stream, np.load(stream) as saved:
        return _Table(saved["words"].tolist(), *(saved[name] for name in _Table._fields[1:]))


def _write(table: _Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as stream:
        np.savez(stream, **table._asdict())


def _as_terms(words: list[str], preparation: Preparation) -> tuple[StringArray, Array]:
    """Return the terms that words become, and the place of the first word that gives each."""
    corpus = read_corpus(as_texts(words), Tokenizer(preparation), None)
    numbers, offsets = corpus.tokens
    places = np.flatnonzero(np.diff(offsets) == 1)
    places = places[np.sort(np.unique(numbers[offsets[places]], return_index=True)[1])]
    return corpus.words.take(numbers[offsets[places]]), places


def _is_word(token: str) -> bool:
    return len(token) > 1 and token[0].isalpha()


def _script(word: str) -> str:
    return unicodedata.name(word[0], "UNKNOWN").split()[0]
