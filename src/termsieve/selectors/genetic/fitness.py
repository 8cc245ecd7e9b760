"""The fitness of a subset of terms: its validated score under naive Bayes or another model."""

import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp

from termsieve.counts.folds import assign_folds
from termsieve.counts.matrices import canonical
from termsieve.model.scoring import f1_score
from termsieve.selectors.base import Deadline, Task
from termsieve.support.arrays import Array, Matrix
from termsieve.support.compiled import kernel, unsigned
from termsieve.support.errors import InputError, check_name
from termsieve.support.parallel import parallel_map

Metric: TypeAlias = Literal["macro-f1", "accuracy"]

_SCIKIT_LEARN: dict[str, tuple[str, str, dict[str, Any]]] = {
    "bernoulli-nb": ("naive_bayes", "BernoulliNB", {}),
    "logistic": ("linear_model", "LogisticRegression", {"max_iter": 1000}),
    # The primal solver draws no random numbers, of which liblinear's threads share one source.
    "svm": ("svm", "LinearSVC", {"dual": False}),
    "tree": ("tree", "DecisionTreeClassifier", {}),
    "random-forest": ("ensemble", "RandomForestClassifier", {}),
    "extra-trees": ("ensemble", "ExtraTreesClassifier", {}),
    "boosting": ("ensemble", "GradientBoostingClassifier", {}),
    "adaboost": ("ensemble", "AdaBoostClassifier", {}),
    "knn": ("neighbors", "KNeighborsClassifier", {}),
}
_VECTOR = 16  # a loop this long is compiled to vector instructions, and beats one half as long
_MOST_CELLS = 2**27


class Fitness:
    """Scores subsets of terms in threads, and remembers each score."""

    def __init__(self, task: Task, classifier: Any, metric: Metric, cv: int | Array) -> None:
        """`cv` is a number of folds, or a mask of the only rows to score."""
        targets = task.targets.without_empty_classes()
        if isinstance(cv, np.ndarray):
            folds, self._scored = np.where(cv, 0, 1), slice(1)
        else:
            folds, self._scored = assign_folds(targets, task.groups, cv, task.seed), slice(None)
        rows, self._codes, self._weights = _one_label_each(targets.membership, targets.weights)
        self.folds = np.unique(folds[rows], return_inverse=True)[1]
        self._shape = self.folds.max() + 1, self._codes.max() + 1
        self._first_cells = self.folds * self._shape[1]
        self._sizes = self._tally(self._codes, self._weights)
        data = task.matrix[rows], self._codes, self._weights, self.folds
        self._answers: Callable[[Array], Array]
        if isinstance(classifier, str) and classifier == "nb":
            self._answers = FoldedBayes(*data)
        else:
            self._answers = _refitter(_estimator(classifier, task.seed), *data)
        self._metric, self._n_jobs = metric, task.n_jobs
        self._known: dict[bytes, float] = {}

    @property
    def evaluations(self) -> int:
        """How many distinct subsets have been scored."""
        return len(self._known)

    def scores(self, subsets: Array, deadline: Deadline) -> Array:
        """Score each row of the mask; -inf where time ran out. The very first is always scored."""
        keys = [row.tobytes() for row in np.packbits(subsets, axis=1)]
        new = {key: row for key, row in zip(keys, subsets, strict=True) if key not in self._known}
        must = None if self._known else keys[0]

        def tallies(key: bytes) -> tuple[Array, Array] | None:
            if key != must and deadline.passed():
                return None
            answers = self._answers(new[key])
            right = self._tally(answers, self._weights * (answers == self._codes))
            return right, self._tally(answers, self._weights)

        found = zip(new, parallel_map(tallies, new, self._n_jobs), strict=True)
        if done := {key: pair for key, pair in found if pair is not None}:
            right, given = np.array(list(done.values())).swapaxes(0, 1)
            self._known.update(zip(done, self._measure(right, given).tolist(), strict=True))
        return np.array([self._known.get(key, -np.inf) for key in keys])

    def _tally(self, classes: Array, weights: Array) -> Array:
        cells = self._shape[0] * self._shape[1]
        return np.bincount(self._first_cells + classes, weights, cells).reshape(self._shape)

    def _measure(self, right: Array, given: Array) -> Array:
        """Average the metric over folds, given counts of subsets × folds × classes."""
        if self._metric == "accuracy":
            by_fold = right.sum(axis=2) / self._sizes.sum(axis=1)
        else:
            either = given + self._sizes
            f1 = f1_score(right, given, self._sizes)
            by_fold = f1.sum(axis=2) / np.count_nonzero(either, axis=2)
        return np.asarray(by_fold[:, self._scored].mean(axis=1))


def _one_label_each(membership: Matrix, weights: Array) -> tuple[Array, Array, Array]:
    """Expand rows to one label each, sharing their weight. Having no label is a class too."""
    labels = np.diff(membership.indptr)
    copies = np.maximum(labels, 1)
    rows = np.repeat(np.arange(len(labels)), copies)
    codes = np.full(len(rows), membership.shape[1])
    codes[labels[rows] > 0] = membership.indices
    counted = weights[rows] > 0
    return rows[counted], codes[counted], (weights / copies)[rows[counted]]


def _estimator(classifier: Any, seed: int) -> Any:
    from sklearn.base import clone

    if isinstance(classifier, str):
        check_name("fitness", classifier, ["nb", *_SCIKIT_LEARN])
        module, name, settings = _SCIKIT_LEARN[classifier]
        classifier = getattr(import_module(f"sklearn.{module}"), name)(**settings)
    if isinstance(classifier, type) or not hasattr(classifier, "predict"):
        raise InputError(
            f"The fitness is {classifier!r}; give a scikit-learn classifier or a name."
        )
    unseeded = [
        name
        for name, value in classifier.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return clone(classifier).set_params(**dict.fromkeys(unseeded, seed))


def _refitter(
    estimator: Any, matrix: Matrix, codes: Array, weights: Array, folds: Array
) -> Callable[[Array], Array]:
    from sklearn.base import clone
    from sklearn.utils import get_tags
    from sklearn.utils.validation import has_fit_parameter

    weighted = (weights != 1).any() and has_fit_parameter(estimator, "sample_weight")
    takes_sparse = get_tags(estimator).input_tags.sparse
    matrix = canonical(matrix).astype(np.float64)

    def answers_with(subset: Array) -> Array:
        chosen, answers = matrix[:, np.flatnonzero(subset)], np.zeros_like(codes)
        chosen = chosen if takes_sparse else chosen.toarray()
        for fold in range(folds.max() + 1):
            held, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            seen, labels = np.unique(codes[kept], return_inverse=True)
            if len(seen) < 2:  # which most classifiers refuse
                answers[held] = seen.max(initial=0)
                continue
            extra = {"sample_weight": weights[kept]} if weighted else {}
            fitted = clone(estimator).fit(chosen[kept], labels, **extra)
            answers[held] = seen[fitted.predict(chosen[held])]
        return answers

    return answers_with


class FoldedBayes:
    """Predicts each row as `MultinomialNB()` would after training on the other folds."""

    def __init__(self, matrix: Matrix, codes: Array, weights: Array, folds: Array) -> None:
        n_folds, terms, classes = folds.max() + 1, matrix.shape[1], codes.max() + 1
        if n_folds * terms * classes > _MOST_CELLS:
            raise InputError(
                f"A search over {terms:,} terms and {classes:,} classes needs more than 2 GB; "
                "set a prefilter, or a smaller pool."
            )
        self._rows, self._folds = len(codes), []
        for fold in range(n_folds):
            cells = weights * (folds != fold), (codes, np.arange(len(codes)))
            learners = sp.csr_array(cells, shape=(classes, len(codes)))
            counts = np.ascontiguousarray((learners @ matrix).toarray().T) + 1
            with np.errstate(divide="ignore"):  # a class without rows is never the answer
                priors = np.log(learners.sum(axis=1))
            # After the classes come ones, under which a row's length adds up with its scores.
            logs = np.ones((terms, _VECTOR if _VECTOR // 2 <= classes < _VECTOR else classes + 1))
            logs[:, :classes] = np.log(counts)
            held = np.flatnonzero(folds == fold)
            columns = matrix[held].tocsc()
            values, rows = columns.data.astype(np.float64), columns.indices.astype(np.uint32)
            offsets = columns.indptr.astype(np.int64)
            self._folds.append((values, rows, offsets, held, counts, logs, priors))
        self._threads, self._largest = threading.local(), (np.bincount(folds).max(), logs.shape[1])

    def __call__(self, subset: Array) -> Array:
        answers, chosen = np.empty(self._rows, np.int64), subset.nonzero()[0]
        if not hasattr(self._threads, "sums"):  # with many classes, fresh pages cost the most
            self._threads.sums = np.empty(self._largest)
        for fold in self._folds:
            _answer(*fold, chosen, self._threads.sums, answers)
        return answers


@kernel
def _answer(
    values: Array,
    rows: Array,
    offsets: Array,
    held: Array,
    counts: Array,
    logs: Array,
    priors: Array,
    chosen: Array,
    sums: Array,
    answers: Array,
) -> None:
    classes, width = len(priors), logs.shape[1]
    totals = np.zeros(classes)
    for row in range(len(held)):
        for c in range(width):
            sums[row, c] = 0
    for i in range(len(chosen)):
        term = unsigned(chosen[i])
        for c in range(classes):
            totals[c] += counts[term, c]
        for at in range(unsigned(offsets[term]), unsigned(offsets[chosen[i] + 1])):
            value, row = values[at], rows[at]
            for c in range(width):
                sums[row, c] += value * logs[term, c]
    for c in range(classes):
        totals[c] = np.log(totals[c])
    for place in range(len(held)):
        best, highest, length = 0, -np.inf, sums[place, classes]
        for c in range(classes):
            score = priors[c] + (sums[place, c] - length * totals[c])
            if score > highest:
                best, highest = c, score
        answers[held[place]] = best
