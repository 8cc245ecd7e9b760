"""All that teaching computes without looking at a label. The folds share it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from termsieve.counts.matrices import submatrix, with_values
from termsieve.support.arrays import Array, Matrix
from termsieve.support.parallel import stage
from termsieve.teaching.encoders import Encoder, latent_vectors, smoothed, unit
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.counting import TermLimits
from termsieve.text.inputs import as_texts
from termsieve.text.settings import Preparation
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.candidates import count_candidates
from termsieve.training.data import Dataset
from termsieve.training.settings import TrainSettings

MOST_LABELLED = 10_000  # that are encoded for the teacher; the student learns from all
_ENOUGH_UNLABELLED = 1000  # beside so many real texts, made-up ones add only time
_PIECES, _LONGEST_PIECE = 2000, 16
_MOST_WORDS, _MOST_TERMS = 25_000, 100_000


class Views(NamedTuple):
    """Texts as the teacher sees them: as vectors, and as counts of terms."""

    vectors: Array
    counts: Matrix

    def take(self, rows: Array) -> "Views":
        return Views(self.vectors[rows], self.counts[rows])


@dataclass(frozen=True)
class Parts:
    """What made-up texts are made of: pieces of labelled texts, and the encoder's own words."""

    pieces: list[str]
    sources: Array  # each piece's labelled row
    piece_views: Views
    words: list[str]
    word_views: Views
    word_counts: Matrix  # the material's texts × these words


@dataclass(frozen=True)
class Material:
    """The labelled texts, followed by the unlabelled ones."""

    texts: list[str]
    labelled: int
    duplicates: Array
    views: Views
    rarity: Array  # of each term
    parts: Parts | None

    @property
    def unlabelled(self) -> Array:
        """The rows without a label."""
        return np.arange(self.labelled, len(self.texts))


def corpus_of(texts: list[str], preparation: Preparation) -> Corpus:
    """Tokenise a list of texts."""
    return read_corpus(as_texts(texts), Tokenizer(preparation), None)


def gather(
    dataset: Dataset,
    unlabelled: list[str],
    encoder: Encoder,
    settings: TrainSettings,
) -> Material:
    """Count and encode the texts. A copy of a labelled text is no unlabelled text."""
    known = dataset.texts.take(dataset.rows).tolist()
    texts = [*known, *unlabelled]
    corpus = corpus_of(texts, settings.preparation)
    duplicates = corpus.duplicate_groups()
    taken = duplicates[: len(known)]
    is_kept = ~np.isin(duplicates, taken) & (np.diff(corpus.tokens.offsets) > 0)
    is_kept[: len(known)] = True
    rows = np.flatnonzero(is_kept)
    texts, corpus = [texts[row] for row in rows.tolist()], corpus.take(rows)
    with stage("Counting terms"):
        terms, counts, rarity = _terms(replace(dataset, corpus=corpus), len(known), settings)
    encoded = np.r_[: min(len(known), MOST_LABELLED), len(known) : len(texts)]
    if encoder.encode is None:
        dimensions = 100 if len(dataset.targets.classes) < 50 else 300
        with stage("Comparing texts"):
            own = latent_vectors(weighted(counts[encoded], rarity), dimensions, settings.seed)
    else:
        own = encoder.vectors([texts[row] for row in encoded.tolist()])
    centre = own.mean(axis=0)
    own, vectors = unit(own - centre), np.zeros((len(texts), own.shape[1]), np.float32)
    with stage("Comparing texts"):
        vectors[encoded] = smoothed(own, own[encoded >= len(known)])
    parts = None
    has_enough = len(texts) - len(known) >= max(_ENOUGH_UNLABELLED, len(known))
    if (
        encoder.encode
        and not has_enough
        and (words := _usable(encoder, corpus, settings.preparation))
    ):
        parts = _parts(known, words, corpus, terms, centre, encoder, settings)
    return Material(texts, len(known), duplicates[rows], Views(vectors, counts), rarity, parts)


def weighted(counts: Matrix, scales: Array) -> Matrix:
    """Return rows of length 1, from the logarithms of the counts times the terms' scales."""
    values = ((1 + np.log(counts.data)) * scales[counts.indices]).astype(np.float32)
    lengths = np.sqrt(with_values(counts, values**2).sum(axis=1)).clip(1e-9)
    return with_values(counts, values / lengths.repeat(np.diff(counts.indptr)))


def _terms(
    dataset: Dataset, labelled: int, settings: TrainSettings
) -> tuple[Vocabulary, Matrix, Array]:
    """Return the teacher's terms, their counts and their inverse document frequencies."""
    every = replace(settings, word_parts=True, limits=TermLimits((1, 2)))
    found, total = count_candidates(dataset, every), len(dataset.corpus)
    documents = np.bincount(found.matrix.indices, minlength=len(found.vocabulary))
    columns = np.sort(np.argsort(-documents, kind="stable")[:_MOST_TERMS])
    if total > 2 * labelled and (documents > 1).any():
        columns = columns[documents[columns] > 1]
    counts = submatrix(found.matrix, None, columns)
    return found.vocabulary.take(columns), counts, 1 + np.log(total / documents[columns])


def _usable(encoder: Encoder, corpus: Corpus, preparation: Preparation) -> list[str]:
    """Return the encoder's words that are written in the letters of these texts."""
    letters, counts = np.unique(list("".join(corpus.words.tolist()).lower()), return_counts=True)
    common = set(letters[counts >= counts.sum() / 2000].tolist())
    words = (word.lower() for word in encoder.known_words() if len(word) > 2)
    fitting = list(dict.fromkeys(word for word in words if common.issuperset(word)))
    if not fitting:
        return []
    sizes = np.diff(corpus_of(fitting, preparation).tokens.offsets)
    return [word for word, size in zip(fitting, sizes, strict=True) if size == 1][:_MOST_WORDS]


def _parts(
    known: list[str],
    words: list[str],
    corpus: Corpus,
    terms: Vocabulary,
    centre: Array,
    encoder: Encoder,
    settings: TrainSettings,
) -> Parts:
    draw, count = np.random.default_rng(settings.seed), min(len(known), MOST_LABELLED)
    sources, pieces = np.resize(np.arange(count), max(_PIECES, min(3 * count, MOST_LABELLED))), []
    for source, share, place in zip(sources.tolist(), *draw.random((2, len(sources))), strict=True):
        own = known[source][:1000].split()
        length = min(max(round(len(own) * (0.3 + share / 2)), 1), _LONGEST_PIECE)
        start = int(place * (len(own) - length + 1))
        pieces.append(" ".join(own[start : start + length])[:200])
    of_pieces, of_words = (corpus_of(each, settings.preparation) for each in (pieces, words))
    piece_vectors, word_vectors = encoder.vectors(pieces), encoder.vectors(words)
    as_terms = Vocabulary(of_words.words, np.zeros(len(of_words.words), bool))
    return Parts(
        pieces,
        sources,
        Views(unit(piece_vectors - centre), terms.counts_in(of_pieces)),
        words,
        # Single words have a direction in common that says nothing about any of them.
        Views(unit(word_vectors - word_vectors.mean(axis=0)), terms.counts_in(of_words)),
        sp.csr_array(as_terms.counts_in(corpus)[:, of_words.tokens.numbers]),
    )
