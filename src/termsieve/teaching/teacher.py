"""The teacher of texts: a logistic model on each view of them, trusted as far as it validates."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from termsieve.counts.folds import assign_folds
from termsieve.counts.matrices import submatrix
from termsieve.counts.table import count_table
from termsieve.counts.targets import Targets
from termsieve.linear.logistic import Features, LogisticTargets, fit_logistic, unpadded
from termsieve.linear.schemes import SCHEMES
from termsieve.model.linear import link
from termsieve.support.arrays import Array, Matrix
from termsieve.teaching.material import Material, Views, weighted

_VECTOR_PENALTY = 0.05
_TERM_PENALTY = 0.02
_FOLDS = 5
_ENOUGH = 600  # held-out rows for setting the trust
_TRUST = 1.4  # in all the models together; few rows are held to this
_TRUST_IN_GUESSES = 0.6
_TRUST_PRIOR = 4.0  # how firmly
_SHARPNESS = 1.5  # a student learns more from labels that are surer than the teacher is


@dataclass(frozen=True)
class _Heads:
    """The models. Their scores are relative to `base`, the scores of knowing nothing."""

    base: Array
    models: list[tuple[Array, Array]]  # weights and biases: for each kind of vector, then for terms
    scales: Array  # of all terms
    columns: Array  # the terms that have weights

    @classmethod
    def fit(cls, views: Views, targets: Targets, rarity: Array) -> "_Heads":
        """Learn from these rows. Exclusive classes count equally."""
        scales = SCHEMES["contrast"](count_table(views.counts, targets)).scales * np.sqrt(rarity)
        columns = np.unique(views.counts.indices)
        aims = LogisticTargets.of(targets if targets.multilabel else targets.balanced())
        base = aims.start(0)[0, : len(aims.rates)]

        def fit(matrix: Matrix, penalty: float) -> tuple[Array, Array]:
            found = aims.start(matrix.shape[1])
            fit_logistic(Features.of(matrix), aims, found, penalty, epochs=30, tolerance=0.05)
            weights, bias = (each.astype(np.float32) for each in unpadded(found, len(base)))
            return weights, bias - base

        models = [fit(sp.csr_array(vectors), _VECTOR_PENALTY) for vectors in views.vectors]
        models.append(fit(submatrix(weighted(views.counts, scales), None, columns), _TERM_PENALTY))
        return cls(base, models, scales, columns)

    def scores(self, views: Views) -> list[Array]:
        """Return texts × classes scores: those of each model, and then any guesses."""
        terms = submatrix(weighted(views.counts, self.scales), None, self.columns)
        pairs = zip([*views.vectors, terms], self.models, strict=True)
        return [features @ weights + bias for features, (weights, bias) in pairs] + views.guesses


def label_texts(material: Material, rows: Array, seed: int) -> Array:
    """Return probabilities for the unlabelled texts, from the labels of these rows alone."""
    assert material.views is not None
    assert material.rarity is not None
    is_present = material.dataset.targets.take(rows).class_sizes > 0
    every = material.views._replace(guesses=[g[:, is_present] for g in material.views.guesses])
    rows = rows[material.is_encoded[rows]]
    targets = material.dataset.targets.take(rows).of_classes(np.flatnonzero(is_present))
    views = every.take(rows)
    heads = _Heads.fit(views, targets, material.rarity)
    folds = assign_folds(targets, material.dataset.groups[rows], _FOLDS, seed)
    folds[np.isin(rows, material.described)] = -1
    trust = _trust(views, targets, folds, material.rarity, heads.base)
    scores = heads.scores(every.take(material.unlabelled))
    blend = sum(_SHARPNESS * factor * each for factor, each in zip(trust, scores, strict=True))
    return link(blend + heads.base, not targets.multilabel)


def _trust(views: Views, targets: Targets, folds: Array, rarity: Array, base: Array) -> list[float]:
    """Return a factor for each of the scores. Rows whose fold is -1 are never held out."""
    models = len(views.vectors) + 1
    # A description alone teaches a model less than the guess from it knows already.
    share = np.mean(folds >= 0)
    usual = [share * _TRUST / models] * models + [_TRUST_IN_GUESSES] * len(views.guesses)
    scores = []
    rows = np.zeros(0, np.intp)
    for fold in np.unique(folds[folds >= 0]).tolist():
        training, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        seen = targets.take(training)
        if len(rows) >= _ENOUGH or np.count_nonzero(seen.class_sizes) < 2:
            continue
        test = test[targets.membership[test] @ (seen.class_sizes == 0) == 0]
        scores.append(_Heads.fit(views.take(training), seen, rarity).scores(views.take(test)))
        rows = np.append(rows, test)
    if len(rows) == 0:
        return usual
    return _best_blend(np.concatenate(scores, axis=1), base, targets.take(rows), np.array(usual))


def _best_blend(scores: Array, base: Array, truth: Targets, usual: Array) -> list[float]:
    """Return the factors on held-out scores, near the usual ones, that give the least log loss."""
    weights = (truth if truth.multilabel else truth.balanced()).weights
    weights = (weights / weights.mean())[:, None]
    aims = truth.probabilities.toarray()

    def loss(trust: Array) -> tuple[float, Array]:
        blend = np.tensordot(trust, scores, 1) + base
        logs = log_expit(blend) if truth.multilabel else log_softmax(blend, axis=1)
        fit = aims * logs + ((1 - aims) * log_expit(-blend) if truth.multilabel else 0)
        slopes = np.tensordot(scores, weights * (np.exp(logs) - aims), 2)
        away = trust - usual
        return _TRUST_PRIOR * away @ away / 2 - (weights * fit).sum(), slopes + _TRUST_PRIOR * away

    return list(minimize(loss, usual, jac=True, bounds=[(0, 4)] * len(usual)).x.tolist())
