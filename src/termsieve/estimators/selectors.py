"""The filters and the sieve method, as scikit-learn selectors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from termsieve.counts.matrices import canonical
from termsieve.counts.table import CountTable, count_table, sum_tables
from termsieve.counts.targets import encode_targets
from termsieve.estimators.base import BaseSelector
from termsieve.scores.counts import Formula
from termsieve.selectors.base import Method, Selection, Task, method_options
from termsieve.selectors.filters import FilterMethod, Ranking
from termsieve.selectors.registry import find_method, sets_size, table_selector
from termsieve.selectors.sieve.method import SIEVE
from termsieve.support.errors import InputError, warn

_DEFAULT_SIZE = 1000


class FilterSelector(BaseSelector):
    """Keep the terms that a filter scores highest.

    Parameters
    ----------
    criterion : str or callable, default="ig"
        A filter's name, a combination such as "union:ig+chi2", or your own function of the counts.
    k : int, "all" or None, default=None
        How many terms to keep. With None, `percent`, `threshold` or the method's own rule
        decides; failing those, up to 1,000 are kept.
    percent : float, optional
        Keep at most this percentage of the terms that occur.
    threshold : float, optional
        Keep only terms that score at least this.
    combine : {"sum", "wsum", "max", "round-robin", "igfss"}, optional
        How the scores of the classes are combined. Each filter has its own default.
    options : dict, optional
        The method's further options, such as {"per_document": 2} for "mrf", or the keyword
        arguments of your function.
    random_state : int, RandomState or None, default=0
        Only "laplacian" uses it, to sample a large corpus.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Higher is better. "mrmr" and "mrdc" score a term when they take it; the terms that they
        leave show 0, or the lowest of those scores if that is less.
    columns_ : ndarray of shape (n_selected,)
        The kept columns, best first.
    ranking_ : ndarray of shape (n_features,)
        Each column's place: 1 for the best, and n_selected + 1 for all that were dropped.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counter = ts.TermVectorizer()
    >>> counts = counter.fit_transform(texts)
    >>> names = counter.get_feature_names_out()
    >>> selector = ts.FilterSelector("ig", k=4).fit(counts, labels)
    >>> selector.get_feature_names_out(names).tolist()
    ['free', 'home', 'lunch', 'prize']
    """

    def __init__(
        self,
        criterion: str | Formula = "ig",
        k: int | str | None = None,
        *,
        percent: float | None = None,
        threshold: float | None = None,
        combine: str | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.k = k
        self.percent = percent
        self.threshold = threshold
        self.combine = combine
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _needs_sorted_columns(self) -> bool:
        return False

    def _reads_only_counts(self) -> bool:
        try:
            return table_selector(*self._method()) is not None
        except InputError:  # which `partial_fit` will raise in its turn
            return True

    @available_if(_reads_only_counts)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Add a batch with the same columns, and choose as `fit` would from all the batches.

        Nothing is chosen until two classes have been seen. `fit` keeps no counts, so the first
        call after it starts afresh.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            Counts, or other values that are not negative.
        y : array-like
            A label for each row, a collection of labels for each row, or a 0/1 matrix.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 2 counts as two rows.
        classes : array-like, optional
            Not needed, since a batch may bring new classes.

        Returns
        -------
        self
            The fitted selector.
        """
        method, options = self._method()
        seen = getattr(self, "_seen", None)
        matrix = self._matrix(X, reset=seen is None and not hasattr(self, "ranking_"))
        if seen is None and hasattr(self, "ranking_"):
            warn("fit keeps no counts to add to, so partial_fit starts afresh.")
        table = count_table(matrix, encode_targets(y, sample_weight), self.n_jobs)
        table = table.detached(getattr(method, "further_sums", ()))
        columns = np.arange(matrix.shape[1])
        self._seen: CountTable | None = (
            sum_tables([seen, table], [columns] * 2, len(columns)) if seen else table
        )
        if len(self._seen.filled_classes) < 2:
            return self
        select = table_selector(method, options)
        assert select is not None
        selection = select(self._seen, _size_or_default(self._size(len(columns)), method, options))
        return self._keep(self._scored(selection, len(columns)), self._seen.classes, len(columns))

    def _method(self) -> tuple[Method[Any], Any]:
        method = find_method(self.criterion)
        if not isinstance(self.options, Mapping | None):
            raise InputError(f"options is {self.options!r}; give a dict of names and values.")
        named = {"percent": self.percent, "threshold": self.threshold, "combine": self.combine}
        given = {name: value for name, value in named.items() if value is not None}
        return method, method_options(method, {**(self.options or {}), **given})

    def _select(self, task: Task, k: int | None) -> Selection:
        method, options = self._method()
        if not isinstance(method, FilterMethod):
            task = replace(task, matrix=canonical(task.matrix))
        self._seen = None
        selection = method.select(task, _size_or_default(k, method, options), options)
        return self._scored(selection, task.matrix.shape[1])

    def _scored(self, selection: Selection, columns: int) -> Selection:
        if isinstance(selection, Ranking):
            self.scores_ = selection.all_scores
        else:
            self.scores_ = np.full(columns, selection.scores.min(initial=0))
            self.scores_[selection.columns] = selection.scores
        return selection


def _size_or_default(k: int | None, method: Method[Any], options: Any) -> int | None:
    return _DEFAULT_SIZE if k is None and not sets_size(method, options) else k


class SieveSelector(BaseSelector):
    """Select columns one by one, each the one that most improves a logistic model.

    It works on any matrix of counts. Word parts and phrases need the texts, so only
    `TermClassifier` offers them.

    Parameters
    ----------
    k : int, "all" or None, default=None
        How many columns to keep; with None, up to 200.
    penalty : float, default=0.5
        Higher values favour columns that are strong alone; lower ones, columns that add something.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    columns_ : ndarray of shape (n_selected,)
        The kept columns, in the order taken. The first j are what k=j would give.
    column_scores_ : ndarray of shape (n_selected,)
        The loss that each was expected to save when it was taken.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counts = ts.TermVectorizer().fit_transform(texts)
    >>> selector = ts.SieveSelector(k=2).fit(counts, labels)
    >>> selector.transform(counts).shape
    (12, 2)
    """

    def __init__(
        self,
        k: int | str | None = None,
        *,
        penalty: float = 0.5,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.penalty = penalty
        self.n_jobs = n_jobs

    def _select(self, task: Task, k: int | None) -> Selection:
        return SIEVE.select(task, k, method_options(SIEVE, {"penalty": self.penalty}))
