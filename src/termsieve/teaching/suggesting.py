"""Choosing the texts that are most worth labelling: uncertain, typical and unlike each other."""

import numpy as np

from termsieve.support.arrays import Array
from termsieve.teaching.material import weighted
from termsieve.text.corpus import read_corpus
from termsieve.text.counting import TermLimits, count_terms
from termsieve.text.inputs import as_texts
from termsieve.text.settings import Preparation
from termsieve.text.tokenizer import Tokenizer

_COPY = 0.8  # the cosine from which two texts count as near copies


def uncertainty(probabilities: Array, multilabel: bool) -> Array:
    """Return one less the margin: between the two likeliest classes, or around any label's half."""
    if multilabel:
        return np.asarray(1 - np.abs(2 * probabilities - 1).min(axis=1))
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return np.asarray(1 - first + second)


def varied(
    texts: list[str], doubts: Array, labelled: list[str], count: int, preparation: Preparation
) -> list[int]:
    """Return the places of up to `count` texts, best first. None is a copy of a labelled text."""
    corpus = read_corpus(as_texts([*texts, *labelled]), Tokenizer(preparation), None)
    own = len(texts)
    if own == 0 or len(corpus.words) == 0:
        return []
    duplicates = corpus.duplicate_groups()
    counts = count_terms(corpus, TermLimits(), None)[1]
    rarity = 1 + np.log(len(corpus) / np.bincount(counts.indices))
    rows = weighted(counts[:own], rarity)
    by_word = rows.T.tocsr()
    # A label teaches more if the text's words come up in other texts too.
    shared = rows.power(2) @ (1 - 1 / np.maximum(np.diff(by_word.indptr), 1))
    worth = ((doubts + 1e-3) * (shared + 0.01)) ** 2
    is_free = ~np.isin(duplicates[:own], duplicates[own:]) & (np.diff(rows.indptr) > 0)
    nearest = np.zeros(own)
    chosen: list[int] = []
    while len(chosen) < count and is_free.any():
        chosen.append(best := int(np.where(is_free, worth * (1 - nearest), -1).argmax()))
        nearest = np.maximum(nearest, (rows[[best]] @ by_word).toarray()[0])
        is_free &= (duplicates[:own] != duplicates[best]) & (nearest < _COPY)
    return chosen
