"""Logistic matching pursuit as a scikit-learn selector and as a classifier."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from termsieve.classifiers import linear as classifier
from termsieve.estimators.base import BaseClassifier, BaseSelector, group_numbers, options_of
from termsieve.model.linear import Linear
from termsieve.selectors.base import Selection, Task
from termsieve.selectors.pursuit.method import BUDGET, OMP
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError


class _Pursuer:
    def __init__(
        self,
        k: int | str | None = None,
        *,
        penalty: float | str = 1.0,
        term_groups: Iterable[Iterable[int]] | None = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.penalty = penalty
        self.term_groups = term_groups
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _settings(self) -> dict[str, Any]:
        size, penalty = self.k == "auto", self.penalty == "auto"
        try:
            given = () if self.term_groups is None else self.term_groups
            groups = [np.asarray(list(group)).tolist() for group in given]
        except TypeError:
            raise InputError("term_groups must be a list of lists of column numbers.") from None
        return {
            "tune": [["nothing", "penalty"], ["size", "both"]][size][penalty],
            "penalty": 1.0 if penalty else self.penalty,
            "term_groups": groups,
        }

    def _note(self, selection: Selection) -> None:
        self.penalty_ = selection.details["penalty"]
        self.trials_ = selection.details["trials"]


class PursuitSelector(_Pursuer, BaseSelector):
    """Select columns one by one, by their correlation with a logistic model's residual.

    After Zhu & Luo (2023) and Skianis et al. (2018); see docs/searches.md.

    Parameters
    ----------
    k : int, "auto", "all" or None, default=None
        How many columns to keep; with None, up to 2,000. "auto" tries 100, 200, … 2,000 on a
        fifth of the rows.
    penalty : float or "auto", default=1.0
        λ, which multiplies the sum of squared weights. "auto" tries 0.01, 0.1, … 100.
    term_groups : list of lists of int, optional
        Columns that may enter together. Groups may overlap.
    time_limit : float, optional
        Seconds, after which the places that are left are filled without refitting.
    random_state : int, RandomState or None, default=0
        Chooses the rows that "auto" holds out.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    columns_, column_scores_ : ndarray of shape (n_selected,)
        The columns in the order taken, and their correlation with the residual at that time.
        Under one penalty, the first j are what k=j would give.
    penalty_ : float
        The λ that was used.
    trials_ : list of named tuples
        The penalty, terms and accuracy of everything that "auto" tried.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counts = ts.TermVectorizer().fit_transform(texts)
    >>> selector = ts.PursuitSelector(k=2).fit(counts, labels)
    >>> selector.transform(counts).shape
    (12, 2)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose columns of X.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            Counts, or other values that are not negative.
        y : array-like
            A label for each row, a collection of labels for each row, or a 0/1 matrix.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 2 counts as two rows.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value stay on one side when "auto" holds rows out.

        Returns
        -------
        self
            The fitted selector.
        """
        return self._fit(X, y, sample_weight, group_numbers(groups, X))

    def _select(self, task: Task, k: int | None) -> Selection:
        selection = OMP.select(task, k, options_of(self, OMP, **self._settings()))
        self._note(selection)
        return selection


class PursuitClassifier(_Pursuer, BaseClassifier):
    """Logistic regression on the columns that `PursuitSelector` takes.

    Parameters
    ----------
    k : int, "auto", "all" or None, default=None
        How many columns to keep; with None, up to 2,000. "auto" tries 100, 200, … 2,000 on a
        fifth of the rows.
    penalty : float or "auto", default=1.0
        λ, which multiplies the sum of squared weights. "auto" tries 0.01, 0.1, … 100.
    term_groups : list of lists of int, optional
        Columns that may enter together. Groups may overlap.
    time_limit : float, optional
        Seconds, after which the places that are left are filled without refitting.
    random_state : int, RandomState or None, default=0
        Chooses the rows that "auto" holds out.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights; zero for the columns that were not taken.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The bias.
    columns_ : ndarray of shape (n_selected,)
        The columns, in the order taken.
    penalty_ : float
        The λ that was used.
    trials_ : list of named tuples
        The penalty, terms and accuracy of everything that "auto" tried.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counts = ts.TermVectorizer().fit_transform(texts)
    >>> pursuit = ts.PursuitClassifier(k=2).fit(counts, labels)
    >>> pursuit.score(counts, labels)
    1.0
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Take columns one by one, and fit the model to them.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            The values of the terms.
        y : array-like of shape (n_samples,)
            One label for each row.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value stay on one side when "auto" holds rows out.

        Returns
        -------
        self
            The fitted classifier.
        """
        return self._fit(X, y, groups=groups)

    def decision_function(self, X: Any) -> Array:
        """Compute the scores from which the probabilities follow.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            The values of the terms.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The log-odds of the second of two classes, or else a score for each class.
        """
        features = self._features(X)
        scores = self._predictor.scores(features)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _learn(self, task: Task) -> Linear:
        named: dict[Any, int] = {None: BUDGET, "auto": BUDGET, "all": task.matrix.shape[1]}
        k = named.get(self.k, self.k)
        options = options_of(self, classifier.OMP, k=k, **self._settings())
        linear, selection = classifier.fit_pursuit(task, options)
        self._note(selection)
        self.columns_ = selection.columns
        self.coef_ = linear.weights.T
        self.intercept_ = linear.bias
        if len(linear.bias) == 2:
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(linear.bias)
        return linear
