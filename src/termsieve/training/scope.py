"""Learning which texts belong to no class, from examples of such texts."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from termsieve.classifiers.logistic import LOGISTIC
from termsieve.counts.folds import assign_folds
from termsieve.counts.targets import encode_targets
from termsieve.model.contents import ModelData
from termsieve.model.scope import Scope, scope_clues
from termsieve.selectors.base import Task
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.parallel import map_with_progress
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.inputs import as_texts
from termsieve.text.tokenizer import Tokenizer
from termsieve.training.defaults import FOLDS
from termsieve.training.validation import OutOfFold

# How many examples a user has collected says nothing of how common such texts are.
OUT_OF_SCOPE_SHARE = 0.5
_CLUE_SCALES = np.array([1.0, 1.0, 4.0])  # to about the same spread
_PENALTY = 0.05


@dataclass(frozen=True)
class LearnedScope:
    """A model's scope, and held-out probabilities that take it into account."""

    scope: Scope
    inside: Array  # held-out rows × classes
    outside: Array  # out-of-scope texts × classes


def learn_scope(
    contents: ModelData, held_out: OutOfFold, texts: tuple[str, ...], seed: int
) -> LearnedScope:
    """Fit a logistic regression that separates the held-out rows from the out-of-scope texts.

    It sees the model's terms, and the clues of each text as they are when it is new to the model.
    """
    dataset = held_out.dataset
    corpus = read_corpus(as_texts(list(texts)), Tokenizer(contents.preparation), None)
    own = dataset.corpus.take(held_out.rows)
    inside = _features(contents, own)
    outside = _features(contents, corpus)
    count = len(held_out.rows)
    of_classes = contents.predictor.probabilities(SparseRows.of(outside))
    # A word that only two texts have may be a term because of this very text.
    uses = np.bincount(dataset.corpus.tokens.numbers, minlength=len(dataset.corpus.words))
    rare = set(dataset.corpus.words.take(np.flatnonzero(uses <= 2)).tolist()) & set(
        contents.vocabulary.names()
    )
    clues = np.concatenate(
        [
            _clues(contents, own, held_out.probabilities, rare),
            _clues(contents, corpus, of_classes, set()),
        ]
    )
    centre = clues.mean(axis=0)  # the solver is much quicker on centred columns
    features = sp.csr_array(sp.vstack([inside, outside]))
    matrix = sp.csr_array(sp.hstack([features, sp.csr_array((clues - centre) * _CLUE_SCALES)]))
    # The scarcer side keeps a weight of about one per text, so the penalty follows the evidence.
    weights = held_out.truth.weights / held_out.truth.weights.sum() * (1 - OUT_OF_SCOPE_SHARE)
    weights = np.append(weights, np.full(len(texts), OUT_OF_SCOPE_SHARE / len(texts)))
    weights *= min(len(texts), count) / OUT_OF_SCOPE_SHARE
    targets = encode_targets(np.arange(len(weights)) < count, weights)

    def fit(rows: Array) -> Scope:
        task = Task(matrix[rows], targets.take(rows), seed, 1)
        linear = LOGISTIC.fit(task, LOGISTIC.options(penalty=_PENALTY))
        odds = np.round(np.diff(linear.term_weights())[:, 0], 2) + 0.0
        bias = np.diff(linear.scores(SparseRows.of(matrix[:1] * 0))).item()
        slopes = np.round(odds[-3:] * _CLUE_SCALES, 2)
        return Scope(odds[:-3], round(float(bias - centre @ slopes), 2), tuple(slopes.tolist()))

    groups = np.append(dataset.groups[held_out.rows], -1 - corpus.duplicate_groups())
    folds = assign_folds(targets, groups, FOLDS, seed)
    in_scope = np.empty((len(clues), 1))
    training_rows = [np.flatnonzero(folds != fold) for fold in range(FOLDS + 1)]  # the last has all
    *scopes, final = map_with_progress("Learning the scope", fit, training_rows)
    for fold, scope in enumerate(scopes):
        rows = np.flatnonzero(folds == fold)
        in_scope[rows] = scope.probabilities(SparseRows.of(features[rows]), clues[rows])
    return LearnedScope(
        final, held_out.probabilities * in_scope[:count], of_classes * in_scope[count:]
    )


def _clues(contents: ModelData, corpus: Corpus, probabilities: Array, rare: set[str]) -> Array:
    matches = np.diff(contents.vocabulary.matcher.expand(corpus.words).offsets)
    unknown = matches <= [word in rare for word in corpus.words.tolist()]
    return scope_clues(probabilities, corpus.words, corpus.tokens, unknown)


def _features(contents: ModelData, corpus: Corpus) -> Matrix:
    counts = SparseRows.of(contents.vocabulary.counts_in(corpus))
    return contents.weighting.apply(counts).matrix(len(contents.vocabulary))
