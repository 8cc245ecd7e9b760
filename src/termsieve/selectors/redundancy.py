"""mRMR and MRDC: greedy selection by relevance minus redundancy with the chosen terms."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import msgspec
import numpy as np

from termsieve.counts.matrices import RowAdder, canonical
from termsieve.counts.table import ROUNDING, CountTable
from termsieve.scores import formulas, overall
from termsieve.scores.catalogue import FILTERS
from termsieve.scores.evaluate import kinds_of_terms
from termsieve.scores.ranking import best_first
from termsieve.selectors.base import Percent, Positive, Selection, Task
from termsieve.selectors.filters import FilterMethod, size_limit, task_table
from termsieve.support.arrays import Array, ratio
from termsieve.support.errors import InputError
from termsieve.support.parallel import stage


class GreedyOptions(msgspec.Struct, frozen=True):
    """Options of mRMR, which MRDC shares."""

    percent: Percent | None = None


class MrdcOptions(GreedyOptions, frozen=True):
    """Options of MRDC."""

    epsilon: Positive | None = None
    scaled: bool = False  # divide rdc by its highest value, so that correlations weigh far more
    mean: bool = False  # average the correlations instead of summing them


class _Pool(ABC):
    """The candidate terms, and the documents that they share."""

    presence: bool

    def __init__(self, task: Task, table: CountTable, terms: Array) -> None:
        matrix = canonical(task.matrix[:, terms])
        self._adder, self._by_term = RowAdder(matrix, presence=self.presence), matrix.tocsc()
        self._weights, self._n = task.targets.weights, table.n

    def together(self, term: int) -> tuple[Array, Array]:
        """The terms that meet this one, and the weighted sum of their products with it."""
        cells = slice(*self._by_term.indptr[term : term + 2])
        rows = self._by_term.indices[cells]
        weights = self._weights[rows] * (1 if self.presence else self._by_term.data[cells])
        return self._adder.add(rows, weights)

    @abstractmethod
    def redundancy(self, term: int) -> Array:
        """How much each term of the pool repeats this one; never below 0."""


class _InformationPool(_Pool):
    presence = True

    def __init__(self, task: Task, table: CountTable, terms: Array) -> None:
        super().__init__(task, table, terms)
        self._df = table.documents.total[terms]
        self._examples, self._kind = kinds_of_terms(self._df)

    def redundancy(self, term: int) -> Array:
        """The mutual information of each term's presence with this one's."""
        met, both = self.together(term)
        # Terms that never meet it differ only by their number of documents.
        apart = np.minimum(self._df[self._examples], self._n - self._df[term])
        both, df = np.append(both, np.zeros(len(apart))), np.append(self._df[met], apart)
        found = _mutual_information(both, df, self._df[term], self._n)
        redundancy: Array = found[len(met) :][self._kind]
        redundancy[met] = found[: len(met)]
        return redundancy


class _CorrelationPool(_Pool):
    presence = False

    def __init__(self, task: Task, table: CountTable, terms: Array) -> None:
        super().__init__(task, table, terms)
        self._tf = table.occurrences.total[terms]
        self._scale = ratio(1, np.sqrt(overall.variance(table)[terms]))

    def redundancy(self, term: int) -> Array:
        """The size of each term's Pearson correlation with this one."""
        met, products = self.together(term)
        covariance = self._tf * (-self._tf[term] / self._n)
        covariance[met] += products
        return np.asarray(np.abs(covariance) * self._scale * self._scale[term])


def _mutual_information(both: Array, df: Array, size: float, n: float) -> Array:
    excess, without, others = both * n - df * size, n - df, n - size
    cells = (
        (both, excess, size * df),
        (size - both, -excess, size * without),
        (df - both, -excess, others * df),
        (others - df + both, excess, others * without),
    )
    parts = [formulas.information(cell * (cell > n * ROUNDING), *rest) for cell, *rest in cells]
    return np.asarray(np.sum(parts, axis=0) / n)


def _greedy(
    make_pool: Callable[[Array], _Pool], relevance: Array, size: int, *, mean: bool
) -> Selection:
    """The exact greedy order, looking only at terms that are relevant enough to win.

    No term scores above its relevance. So while the best of a pool of the most relevant beats
    the relevance of every term outside, it is the best of all; once it does not, the pool grows.
    """
    order, occurring = best_first(relevance), int(np.isfinite(relevance).sum())
    chosen: list[int] = []
    scores: list[float] = []
    width, target_size = size, min(size, occurring)
    with stage("Choosing terms", target_size) as advance:
        while len(chosen) < target_size:
            width = min(4 * width, occurring)
            outside = relevance[order[width]] if width < occurring else -np.inf
            terms = np.sort(order[:width])
            pool, merit, penalty = make_pool(terms), relevance[terms], np.zeros(width)
            for place in np.searchsorted(terms, chosen).tolist():
                merit[place] = -np.inf
                penalty += pool.redundancy(place)
            while len(chosen) < target_size:
                net = merit - penalty / (max(len(chosen), 1) if mean else 1)
                best = int(net.argmax())
                level = net[best] - ROUNDING * (2 * merit[best] - net[best])
                if level <= outside:
                    break
                best = int(np.argmax(net >= level))
                chosen.append(int(terms[best]))
                scores.append(float(net[best]))
                merit[best] = -np.inf
                penalty += pool.redundancy(best)
                advance(1)
    columns = np.append(np.array(chosen, np.intp), order[target_size:size])
    return Selection(columns, np.append(scores, np.full(size - target_size, min([0.0, *scores]))))


def _size(table: CountTable, k: int | None, options: GreedyOptions) -> int:
    if k is None and options.percent is None:
        raise InputError("mrmr and mrdc add one term at a time; give k or percent to stop at.")
    return size_limit(table, k, options.percent)


def _mrmr(task: Task, k: int | None, options: GreedyOptions) -> Selection:
    table = task_table(task)
    size, relevance = _size(table, k, options), FILTERS["ig"].score(table)
    return _greedy(partial(_InformationPool, task, table), relevance, size, mean=True)


def _mrdc(task: Task, k: int | None, options: MrdcOptions) -> Selection:
    table = task_table(task)
    size = _size(table, k, options)
    relevance = FILTERS["rdc"].given(epsilon=options.epsilon).score(table)
    if options.scaled:
        relevance = relevance / (relevance.max(initial=0) or 1)
    return _greedy(partial(_CorrelationPool, task, table), relevance, size, mean=options.mean)


MRMR = FilterMethod(
    "mrmr",
    "Minimum redundancy, maximum relevance",
    "Peng et al. 2005",
    _mrmr,
    GreedyOptions,
    nested=True,
    definition="ig − the mean mutual information with the terms already chosen",
    over_classes="as ig",
)
MRDC = FilterMethod(
    "mrdc",
    "Multivariate relative discrimination criterion",
    "Labani et al. 2018",
    _mrdc,
    MrdcOptions,
    nested=True,
    definition="rdc − Σ abs(Pearson correlation) with the terms already chosen",
    over_classes="as rdc",
    unconfirmed="whether rdc is scaled first, and whether correlations are summed or averaged",
)
