"""The base classes of the scikit-learn estimators, and the handling of their parameters."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from termsieve.counts.folds import encode_groups
from termsieve.counts.matrices import canonical
from termsieve.counts.targets import encode_targets
from termsieve.model.linear import Predictor
from termsieve.selectors.base import Configurable, Options_co, Selection, Task, method_options
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.errors import InputError, warn
from termsieve.support.parallel import thread_count
from termsieve.text.preparing import prepare
from termsieve.text.settings import TEXT_OPTIONS, Preparation


def seed_of(state: object) -> int:
    generator = check_random_state(state)
    return int(state if isinstance(state, Integral) else generator.randint(2**31 - 1))


def options_of(estimator: Any, method: Configurable[Options_co], **instead: Any) -> Options_co:
    """The checked options, each from the parameter of its name."""
    given = estimator.get_params(deep=False) | instead
    names = method.options.__struct_fields__
    return method_options(method, {name: given[name] for name in names if name in given})


def column_names(estimator: Any, names: Sequence[str] | None) -> list[Any]:
    """The names given, or else those that X had, or else the columns' numbers."""
    width = estimator.n_features_in_
    known = list(getattr(estimator, "feature_names_in_", range(width)) if names is None else names)
    if len(known) != width:
        raise InputError(f"There are {len(known)} names for {width} columns; give one for each.")
    return known if names is None else [str(name) for name in known]


def group_numbers(groups: Any, X: Any) -> Array | None:
    """Number the groups of the rows of X, if there are any."""
    if groups is None:
        return None
    return encode_groups(groups, X.shape[0] if hasattr(X, "shape") else len(X))


class BaseSelector(SelectorMixin, BaseEstimator):
    """A subclass stores its parameters and writes `_select`.

    The parameters `k`, `random_state` and `n_jobs` are read here if it has them.

    Attributes
    ----------
    columns_ : ndarray of shape (n_selected,)
        The kept columns, best first.
    column_scores_ : ndarray of shape (n_selected,)
        Their scores, on the method's own scale.
    ranking_ : ndarray of shape (n_features,)
        Each column's place: 1 for the best, and n_selected + 1 for all that were dropped.
    classes_ : ndarray
        The labels, sorted.
    """

    def _select(self, task: Task, k: int | None) -> Selection:
        """Choose columns, and set any fitted attributes of the subclass's own."""
        raise NotImplementedError

    def _needs_sorted_columns(self) -> bool:
        """CountVectorizer leaves columns unsorted, and sorting takes longer than a filter does."""
        return True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose columns of X.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            Counts, or other values that are not negative.
        y : array-like
            A label for each row, a collection of labels for each row, or a 0/1 matrix.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 2 counts as two rows.

        Returns
        -------
        self
            The fitted selector.
        """
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Array | None = None) -> Self:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        n_jobs = getattr(self, "n_jobs", None)
        thread_count(n_jobs)
        matrix = self._matrix(X)
        targets = encode_targets(y, sample_weight)
        if matrix.shape[0] != len(targets):
            raise InputError(f"X has {matrix.shape[0]} rows, but y has {len(targets)} labels.")
        targets.require_two_classes()
        task = Task(matrix, targets, seed_of(getattr(self, "random_state", 0)), n_jobs, groups)
        selection = self._select(task, self._size(matrix.shape[1]))
        return self._keep(selection, targets.classes, matrix.shape[1])

    def _keep(self, selection: Selection, classes: Array, columns: int) -> Self:
        self.classes_ = classes
        self.columns_, self.column_scores_ = selection.columns, selection.scores
        self.ranking_ = np.full(columns, len(self.columns_) + 1)
        self.ranking_[self.columns_] = np.arange(1, len(self.columns_) + 1)
        return self

    def _matrix(self, X: Any, reset: bool = True) -> Matrix:
        checked = validate_data(self, X, accept_sparse="csr", reset=reset)
        if checked.dtype == np.float16:  # which SciPy's sparse arrays cannot hold
            checked = checked.astype(np.float32)
        matrix = sp.csr_array(checked)
        lowest = matrix.data.min() if matrix.nnz else 1
        if lowest < 0:
            raise InputError(
                f"Negative values in data passed to {type(self).__name__}; give counts or weights."
            )
        if lowest == 0:
            matrix = matrix.copy()
            matrix.eliminate_zeros()
        return canonical(matrix) if self._needs_sorted_columns() else matrix

    def _size(self, columns: int) -> int | None:
        k = getattr(self, "k", None)
        if k is None or (isinstance(k, str) and k in ("all", "auto")):
            return columns if k == "all" else None
        if isinstance(k, bool) or not isinstance(k, Integral) or int(k) < 1:
            raise InputError(f"k is {k!r}; give a whole number of terms from 1, 'all' or None.")
        if int(k) > columns:
            warn(f"k is {k}, but there are only {columns} terms, so all of them are kept.")
        return min(int(k), columns)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "ranking_")
        return np.asarray(self.ranking_ <= len(self.columns_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class BaseClassifier(ClassifierMixin, BaseEstimator):
    """A subclass stores its parameters and writes `fit` and `_learn`."""

    n_jobs: int | None

    def _learn(self, task: Task) -> Predictor:
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        thread_count(self.n_jobs)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        targets = encode_targets(y, sample_weight).without_empty_classes()
        targets.require_two_classes()
        rows = np.flatnonzero(targets.weights)
        seed = seed_of(getattr(self, "random_state", 0))
        numbers = group_numbers(groups, X)
        numbers = None if numbers is None else numbers[rows]
        task = Task(self._matrix(X)[rows], targets.take(rows), seed, self.n_jobs, numbers)
        self._predictor = self._learn(task)
        self.classes_ = targets.classes
        return self

    def predict_proba(self, X: Any) -> Array:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            The values of the terms.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The classes are in the order of `classes_`.
        """
        features = self._features(X)
        return self._predictor.probabilities(features)

    def predict(self, X: Any) -> Array:
        """Predict the likeliest class of each row.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            The values of the terms.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        numbers = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[numbers])

    def _features(self, X: Any) -> SparseRows:
        check_is_fitted(self, "classes_")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return SparseRows.of(self._matrix(X))

    def _matrix(self, X: Any) -> Matrix:
        matrix = canonical(sp.csr_array(X, copy=True))
        if self.__sklearn_tags__().input_tags.positive_only and matrix.data.min(initial=0) < 0:
            raise InputError(
                f"Negative values in data passed to {type(self).__name__}; give counts or weights."
            )
        matrix.eliminate_zeros()
        return matrix

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class TextEstimator(BaseEstimator):
    def _preparation(self) -> Preparation:
        return prepare(**{name: getattr(self, name) for name in TEXT_OPTIONS})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
