"""The two genetic searches as scikit-learn selectors."""

from typing import Any, ClassVar, Self

from termsieve.estimators.base import BaseSelector, group_numbers, options_of
from termsieve.selectors.base import Method, Selection, Task
from termsieve.selectors.registry import METHODS


class _Search(BaseSelector):
    _method: ClassVar[Method[Any]]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose columns of X.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_samples, n_features)
            Counts, or other values that are not negative.
        y : array-like
            A label for each row, a collection of labels for each row, or a 0/1 matrix.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value share a fold when a subset is scored.

        Returns
        -------
        self
            The fitted selector.
        """
        return self._fit(X, y, None, group_numbers(groups, X))

    def _select(self, task: Task, k: int | None) -> Selection:
        selection = self._method.select(task, k, options_of(self, self._method))
        self.history_ = selection.details["history"]
        self.pool_ = selection.details["pool"]
        self.n_evaluations_ = self.history_[-1].evaluations
        self.best_score_ = self.history_[-1].score
        return selection


class GeneticSelector(_Search):
    """Evolve subsets of columns by rank selection, uniform crossover and mutation of genes.

    After Endalie et al. (2022), whose DFGA is `prefilter="df"`; see docs/searches.md.

    Parameters
    ----------
    k : int, "all" or None, default=None
        Exactly how many columns to keep; with None, the search decides.
    prefilter : str, callable or None, default="hybrid"
        A filter that goes first, as `FilterSelector` takes it. None searches all columns.
    pool : int, optional
        How many columns the filter passes; by default 4k, or 1,000 without k.
    population : int, default=100
        The subsets in each generation.
    generations : int, default=5
        How many follow the random start.
    fitness : str or classifier, default="nb"
        What scores a subset. "nb" gives the answers of `MultinomialNB()` without refitting.
    metric : {"macro-f1", "accuracy"}, default="macro-f1"
        The score of a subset, as a mean over the folds.
    cv : int, default=3
        Folds of the training rows.
    max_share : float, default=0.5
        Without k, the largest share of the pool that a subset may hold.
    size_penalty : float, default=0.01
        Fitness is the score, less this times the share of the pool that is kept.
    pressure : float, default=2.0
        From 1 to 2: how many times as often as the average the fittest becomes a parent.
    elite : float, default=0.02
        The share of each generation that lives on unchanged.
    mutation_rate : float, optional
        The chance that a gene flips; by default, one over the size of the pool.
    time_limit : float, optional
        Seconds, after which the best subset so far is kept.
    random_state : int, RandomState or None, default=0
        Seeds the search and the folds.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    columns_ : ndarray of shape (n_selected,)
        The kept columns, best first.
    history_ : list of named tuples
        generation, fitness, score, terms, mean_fitness and evaluations, ready for a data frame.
    n_evaluations_ : int
        The distinct subsets that were scored.
    best_score_ : float
        Of the kept subset, on the folds that chose it, and so too high for new data.
    pool_ : ndarray
        The columns that the search chose from.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counts = ts.TermVectorizer().fit_transform(texts)
    >>> selector = ts.GeneticSelector(k=2, prefilter="df").fit(counts, labels)
    >>> len(selector.columns_), selector.best_score_
    (2, 1.0)
    """

    _method = METHODS["ga"]

    def __init__(
        self,
        k: int | str | None = None,
        *,
        prefilter: Any = "hybrid",
        pool: int | None = None,
        population: int = 100,
        generations: int = 5,
        fitness: Any = "nb",
        metric: str = "macro-f1",
        cv: int = 3,
        max_share: float = 0.5,
        size_penalty: float = 0.01,
        pressure: float = 2.0,
        elite: float = 0.02,
        mutation_rate: float | None = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.prefilter = prefilter
        self.pool = pool
        self.population = population
        self.generations = generations
        self.fitness = fitness
        self.metric = metric
        self.cv = cv
        self.max_share = max_share
        self.size_penalty = size_penalty
        self.pressure = pressure
        self.elite = elite
        self.mutation_rate = mutation_rate
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs


class EnhancedGeneticSelector(_Search):
    """Evolve subsets of columns by crossover and mutation that follow the terms' weights.

    After Ghareb, Bakar & Hamdan (2016), whose filters are "or", "cdm", "gss", "ig", "fm" and
    "tfidf"; see docs/searches.md.

    Parameters
    ----------
    k : int, "all" or None, default=None
        Exactly how many columns to keep; with None, the search decides.
    prefilter : str, callable or None, default="ig"
        A filter that goes first, as `FilterSelector` takes it. None searches all columns.
    pool : int, optional
        How many columns the filter passes; by default 4k, or 1,000 without k.
    population : int, default=50
        The subsets in each generation.
    generations : int, default=20
        How many follow the random start.
    fitness : str or classifier, default="nb"
        What scores a subset. "nb" gives the answers of `MultinomialNB()` without refitting.
    metric : {"macro-f1", "accuracy"}, default="macro-f1"
        The score of a subset, as a mean over the folds.
    cv : int, default=3
        Folds of the training rows.
    max_share : float, default=0.5
        Without k, the largest share of the pool that a subset may hold.
    size_penalty : float, default=0.01
        Fitness is the score, less this times the share of the pool that is kept.
    pressure : float, default=2.0
        From 1 to 2: how many times as often as the average the fittest becomes a parent.
    elite : float, default=0.2
        The share of each generation that lives on unchanged.
    halves : {"chromosome", "class"}, default="chromosome"
        Whether crossover cuts a parent in the middle, or each class's terms in theirs.
    mutate_below : float, optional
        Children mutate if their parents' mean score is lower; by default, the best so far.
    replacements : int, optional
        How many terms a mutation swaps; by default, a twentieth of the child's.
    time_limit : float, optional
        Seconds, after which the best subset so far is kept.
    random_state : int, RandomState or None, default=0
        Seeds the search and the folds.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.

    Attributes
    ----------
    columns_ : ndarray of shape (n_selected,)
        The kept columns, best first.
    history_ : list of named tuples
        generation, fitness, score, terms, mean_fitness and evaluations, ready for a data frame.
    n_evaluations_ : int
        The distinct subsets that were scored.
    best_score_ : float
        Of the kept subset, on the folds that chose it, and so too high for new data.
    pool_ : ndarray
        The columns that the search chose from.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a free prize", "a free prize now", "a home lunch", "home lunch now"] * 3
    >>> labels = ["spam", "spam", "ham", "ham"] * 3
    >>> counts = ts.TermVectorizer().fit_transform(texts)
    >>> selector = ts.EnhancedGeneticSelector(k=2).fit(counts, labels)
    >>> len(selector.columns_), selector.best_score_
    (2, 1.0)
    """

    _method = METHODS["ega"]

    def __init__(
        self,
        k: int | str | None = None,
        *,
        prefilter: Any = "ig",
        pool: int | None = None,
        population: int = 50,
        generations: int = 20,
        fitness: Any = "nb",
        metric: str = "macro-f1",
        cv: int = 3,
        max_share: float = 0.5,
        size_penalty: float = 0.01,
        pressure: float = 2.0,
        elite: float = 0.2,
        halves: str = "chromosome",
        mutate_below: float | None = None,
        replacements: int | None = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.prefilter = prefilter
        self.pool = pool
        self.population = population
        self.generations = generations
        self.fitness = fitness
        self.metric = metric
        self.cv = cv
        self.max_share = max_share
        self.size_penalty = size_penalty
        self.pressure = pressure
        self.elite = elite
        self.halves = halves
        self.mutate_below = mutate_below
        self.replacements = replacements
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
