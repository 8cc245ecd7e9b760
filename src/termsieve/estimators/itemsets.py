"""Itemset selection and the associative classifier, as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, cast

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from termsieve.classifiers.rules import RULES
from termsieve.estimators.base import BaseClassifier, BaseSelector, column_names, options_of
from termsieve.model.rules import RuleList
from termsieve.selectors.base import Selection, Task
from termsieve.selectors.itemsets.method import ITEMSETS


class Itemset(NamedTuple):
    """A mined set of terms, with its class, support and all-confidence."""

    terms: tuple[Any, ...]
    label: Any
    support: float
    all_confidence: float


class ItemsetSelector(BaseSelector):
    """Select the terms that occur in many of a class's frequent and correlated itemsets.

    After Farghaly & Abd El-Hafeez (2023); see docs/searches.md. Nothing in it is random.

    Parameters
    ----------
    k : int, "all" or None, default=None
        How many columns to keep; with None, those that reach `min_frequency`.
    min_support : float, default=0.003
        The share of rows that must contain a set within one class.
    min_all_confidence : float, default=0.13
        A set's support over that of its commonest term must exceed this.
    min_frequency : float, default=0.048
        The share of one class's surviving sets that must contain a term.
    support_over : {"all", "class"}, default="all"
        The rows that support is a share of.
    keep : {"minimal", "maximal", "closed", "all"}, default="minimal"
        Which of two nested sets survive. The minimal ones are the pairs.
    frequency_over : {"itemsets", "terms"}, default="itemsets"
        What frequency divides by: the surviving sets, or the distinct terms in them.
    max_length : int, default=4
        The most terms in a set.
    max_itemsets : int, default=1,000,000
        The most sets of one class.
    time_limit : float, optional
        Seconds, after which the classes that are left get only pairs.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    columns_, column_scores_ : ndarray of shape (n_selected,)
        The kept columns, best first, and their highest frequency in a class.
    capped_ : bool
        Whether `max_itemsets` was reached.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counter = ts.TermVectorizer()
    >>> counts = counter.fit_transform(texts)
    >>> names = counter.get_feature_names_out()
    >>> selector = ts.ItemsetSelector().fit(counts, labels)
    >>> selector.itemsets(names)[0]
    Itemset(terms=('home', 'lunch'), label='ham', support=0.5, all_confidence=1.0)
    """

    def __init__(
        self,
        k: int | str | None = None,
        *,
        min_support: float = 0.003,
        min_all_confidence: float = 0.13,
        min_frequency: float = 0.048,
        support_over: str = "all",
        keep: str = "minimal",
        frequency_over: str = "itemsets",
        max_length: int = 4,
        max_itemsets: int = 1_000_000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.min_support = min_support
        self.min_all_confidence = min_all_confidence
        self.min_frequency = min_frequency
        self.support_over = support_over
        self.keep = keep
        self.frequency_over = frequency_over
        self.max_length = max_length
        self.max_itemsets = max_itemsets
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def _select(self, task: Task, k: int | None) -> Selection:
        selection = ITEMSETS.select(task, k, options_of(self, ITEMSETS))
        self._found = selection.details["itemsets"]
        self._totals = selection.details["totals"]
        self.capped_ = any(sets.lost for sets in self._found.values())
        return selection

    def itemsets(self, names: Sequence[str] | None = None) -> list[Itemset]:
        """Return the itemsets left after pruning: class by class, most frequent first.

        Parameters
        ----------
        names : list of str, optional
            A name for each column, as from a vectorizer's `get_feature_names_out`. By default,
            those that X had, or else the columns' numbers.

        Returns
        -------
        list of named tuples
            terms, label, support and all_confidence, ready for a data frame.
        """
        check_is_fitted(self)
        known = column_names(self, names)
        labels = self.classes_.tolist()
        listed = []
        for number, sets in self._found.items():
            sets = sets.take(np.lexsort((*sets.terms.T, -sets.all_confidence, -sets.counts)))
            figures = (sets.counts / self._totals[number]).tolist(), sets.all_confidence.tolist()
            for columns, *pair in zip(np.sort(sets.terms).tolist(), *figures, strict=True):
                terms = tuple(known[column] for column in columns if column >= 0)
                listed.append(Itemset(terms, labels[number], *pair))
        return listed


class AssociativeClassifier(BaseClassifier):
    """Classify by rules that lead from a few terms to a class; see docs/classifiers.md.

    Only the presence of a term counts. Nothing in it is random.

    Parameters
    ----------
    min_support : float, default=0.01
        The share of rows that must have a rule's terms and its class.
    min_confidence : float, default=0.5
        Of the rows with its terms, the share that must be in its class.
    support_over : {"class", "all"}, default="class"
        The rows that support is a share of.
    max_length : int, default=2
        The most terms in a rule.
    decide : {"vote", "first"}, default="vote"
        By all rules that fire, weighted by confidence, or by the best of them.
    coverage : int, default=1
        Under "vote", how many kept rules must match a training row before it is set aside.
    max_itemsets : int, default=1,000,000
        A cap on the candidates of one class.
    time_limit : float, optional
        Seconds, after which the classes that are left get only rules of one term.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    rules_ : list of Rule
        Best first, each with terms, class_number, confidence and support.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counter = ts.TermVectorizer()
    >>> counts = counter.fit_transform(texts)
    >>> rules = ts.AssociativeClassifier().fit(counts, labels)
    >>> rules.predict(counter.transform(["claim a free prize"])).tolist()
    ['spam']
    """

    def __init__(
        self,
        *,
        min_support: float = 0.01,
        min_confidence: float = 0.5,
        support_over: str = "class",
        max_length: int = 2,
        decide: str = "vote",
        coverage: int = 1,
        max_itemsets: int = 1_000_000,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.support_over = support_over
        self.max_length = max_length
        self.decide = decide
        self.coverage = coverage
        self.max_itemsets = max_itemsets
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            Counts, or other values that are not negative.
        y : array-like of shape (n_samples,)
            One label for each row.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 2 counts as two rows.

        Returns
        -------
        self
            The fitted classifier.
        """
        return self._fit(X, y, sample_weight)

    def sentences(self, names: Sequence[str] | None = None) -> list[str]:
        """Return the rules as sentences.

        Parameters
        ----------
        names : list of str, optional
            A name for each column, as from a vectorizer's `get_feature_names_out`. By default,
            those that X had, or else the columns' numbers.

        Returns
        -------
        list of str
            A sentence for each rule, and then one for the default answer.
        """
        check_is_fitted(self, "classes_")
        return cast(RuleList, self._predictor).sentences(column_names(self, names))

    def _learn(self, task: Task) -> RuleList:
        learned = cast(RuleList, RULES.fit(task, options_of(self, RULES)))
        self.rules_ = learned.rules
        return learned

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on dense data, every row has every term
        return tags
