"""The prior from word vectors: words of like meaning get like weights.

A linear model reads a text's weighted words X and, beside them, the sum of their vectors, XE. Both
are linear in X, so the model folds into one weight per word, also for words that no text has.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from termsieve.counts.matrices import submatrix, with_values
from termsieve.counts.table import count_table
from termsieve.counts.targets import Targets
from termsieve.linear.schemes import PIVOT, SCHEMES
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.teaching.words import WordVectors

_STRENGTH = 1.5  # of the vectors, beside the words themselves
_PENALTY = 1.5
_COMMON = 3e-4  # the vector of a word with this frequency counts half
_OWN = 0.7  # of a word's own weight is passed on; a student sees the texts too


class WordEffects(NamedTuple):
    """What each word, as a text of its own, adds to the log odds of each class."""

    effects: Array  # words × classes
    borrowed: Array  # the same, from the other words alone


def word_effects(words: WordVectors, counts: Matrix, targets: Targets) -> WordEffects:
    """Fit the model to the texts × words counts, by ridge regression, and fold it."""
    seen = np.unique(counts.indices)
    effects = np.zeros((len(words.vectors), len(targets.classes)), np.float32)
    if len(seen) == 0:
        return WordEffects(effects, effects)
    counts = submatrix(counts, None, seen)
    weighting = SCHEMES["contrast"](count_table(counts, targets))
    values = weighting.apply(SparseRows.of(counts)).values.astype(np.float32)
    features = with_values(counts, values)
    reach = (_STRENGTH * _COMMON / (_COMMON + words.frequencies)).astype(np.float32)[:, None]
    sums = features @ (words.vectors[seen] * reach[seen])
    duals = _ridge_duals(features, sums, targets)
    effects = reach * (words.vectors @ (sums.T @ duals))
    own = features.T @ duals
    borrowed = effects.copy()
    borrowed[seen] -= reach[seen] ** 2 * own
    effects[seen] += _OWN * own
    scales = np.full(len(effects), np.median(weighting.scales))
    scales[seen] = weighting.scales
    # Least squares gives shares from 0 to 1, and the more classes, the more log odds those span.
    classes = 2 if targets.multilabel else len(targets.classes)
    span = (2.8 + 3.5 * np.log(classes)) * (2 if targets.multilabel else 1)
    alone = (span * scales / np.sqrt(PIVOT + scales**2)).astype(np.float32)[:, None]
    return WordEffects(effects * alone, borrowed * alone)


def _ridge_duals(features: Matrix, sums: Array, targets: Targets) -> Array:
    """Return each row's coefficient for each class. The bias is free, and classes count equally."""
    weights = (targets if targets.multilabel else targets.balanced()).weights
    roots = np.sqrt(weights).astype(np.float32)[:, None]
    constant = roots / np.linalg.norm(roots)
    shape = len(targets), len(targets.classes)

    def centred(block: Array) -> Array:
        return np.asarray(block - constant * (constant.T @ block))

    def product(flat: Array) -> Array:
        duals = roots * centred(flat.reshape(shape))
        fitted = features @ (features.T @ duals) + sums @ (sums.T @ duals)
        return np.asarray(centred(roots * fitted).ravel() + _PENALTY * flat)

    aims = centred(roots * targets.probabilities.toarray().astype(np.float32)).ravel()
    system = LinearOperator((len(aims), len(aims)), product, dtype=np.float32)
    return np.asarray(roots * centred(cg(system, aims, rtol=0.02, maxiter=30)[0].reshape(shape)))
