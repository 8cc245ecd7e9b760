"""The term-by-class contingency counts that a filter formula receives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from termsieve.counts.table import ROUNDING, CountTable, Sums
from termsieve.support.arrays import Array, ratio

Formula: TypeAlias = Callable[..., Any]  # of a Contingency, and of the filter's own options


class Contingency:
    """Counts of terms (rows) in classes (columns), each computed when it is first read.

                     with the term   without it
    in the class           a              b
    outside the class      c              d
    """

    def __init__(
        self, table: CountTable, terms: Array, classes: Any, inside: Callable[[Sums], Array]
    ) -> None:
        """`terms` and `classes` broadcast together; `inside` gives the sums at those cells."""
        self._table, self._terms, self._classes, self._inside = table, terms, classes, inside
        self.n = table.n
        self.n_classes = len(table.filled_classes)
        self.class_size: Array = table.class_sizes[classes]
        self.other_size = self._less(self.n, self.class_size)
        self.prior = self.class_size / self.n

    @classmethod
    def block(cls, table: CountTable, terms: Array, classes: Array | None = None) -> "Contingency":
        """The given terms in the given classes, or in all that have documents."""
        chosen = table.filled_classes if classes is None else classes

        def inside(sums: Sums) -> Array:
            return np.asarray(sums.of_terms(terms)[:, chosen].toarray())

        return cls(table, terms[:, None], chosen, inside)

    @cached_property
    def a(self) -> Array:
        """The documents in the class that have the term."""
        return self._inside(self._table.documents)

    @cached_property
    def b(self) -> Array:
        """The documents in the class that lack the term."""
        return self._less(self.class_size, self.a)

    @cached_property
    def c(self) -> Array:
        """The documents outside the class that have the term."""
        return self._less(self.df, self.a)

    @cached_property
    def d(self) -> Array:
        """The documents outside the class that lack the term."""
        return self._less(self.other_size, self.c)

    @cached_property
    def df(self) -> Array:
        """a + c, the documents with the term."""
        return self._overall(self._table.documents)

    @cached_property
    def without(self) -> Array:
        """b + d, the documents without the term."""
        return self._less(self.n, self.df)

    @cached_property
    def excess(self) -> Array:
        """ad − bc: above 0 where the term is commoner in the class than outside it."""
        expected = self.df * self.class_size
        excess: Array = self.a * self.n - expected
        return excess if self._table.whole else excess * (abs(excess) > expected * ROUNDING)

    @cached_property
    def tpr(self) -> Array:
        """The true positive rate, a / (a + b)."""
        return ratio(self.a, self.class_size)

    @cached_property
    def fpr(self) -> Array:
        """The false positive rate, c / (c + d)."""
        return ratio(self.c, self.other_size)

    @cached_property
    def gap(self) -> Array:
        """tpr − fpr; 0 for a label that every document has."""
        return ratio(self.excess, self.class_size * self.other_size)

    @cached_property
    def precision(self) -> Array:
        """The precision, a / (a + c)."""
        return ratio(self.a, self.df)

    @cached_property
    def tf(self) -> Array:
        """The term's occurrences in all documents."""
        return self._overall(self._table.occurrences)

    @cached_property
    def tf_in(self) -> Array:
        """The term's occurrences in the class."""
        return self._inside(self._table.occurrences)

    @cached_property
    def tf_out(self) -> Array:
        """The term's occurrences outside the class."""
        return np.where(self.c > 0, np.maximum(self.tf - self.tf_in, 0), 0)

    @cached_property
    def squares(self) -> Array:
        """The sum over all documents of the term's squared count."""
        return self._overall(self._table.squares)

    @cached_property
    def squares_in(self) -> Array:
        """The sum over the class's documents of the term's squared count."""
        return self._inside(self._table.squares)

    @property
    def class_length(self) -> Array:
        """The occurrences of all terms in the class."""
        return np.asarray(self._table.occurrences.class_totals[self._classes])

    @property
    def length(self) -> float:
        """The occurrences of all terms in all documents."""
        totals = self._table.occurrences.class_totals
        return float(totals[-1] if self._table.multilabel else totals.sum())

    @property
    def n_terms(self) -> int:
        """The terms that occur in any document."""
        return self._table.n_occurring

    def sum_over_repeats(self, formula: Callable[["Contingency", Array], Array]) -> Array:
        """The sum over k of `formula(counts, k)`, where "with the term" means exactly k times."""
        repeats, terms = self._table.repeats, self._terms.ravel()
        starts, ends = (np.searchsorted(repeats.terms, terms, side) for side in ("left", "right"))
        sizes = ends - starts
        offsets = sizes.cumsum() - sizes
        pairs = np.arange(sizes.sum()) + np.repeat(starts - offsets, sizes)
        parts = formula(
            self.block(repeats.table, pairs, self._classes), repeats.counts[pairs, None]
        )
        sums = np.zeros((len(terms), len(self._classes)))
        sums[sizes > 0] = np.add.reduceat(parts, offsets[sizes > 0])
        return sums

    def _overall(self, sums: Sums) -> Array:
        total: Array = sums.total.take(self._terms)
        if total.ndim == 1:
            return total
        # A single column would spread into terms × terms when it met one score per term.
        return np.broadcast_to(total, (len(total), len(self._classes)))

    def _less(self, whole: Any, part: Any) -> Array:
        rest: Array = whole - part
        return rest if self._table.whole else rest * (rest > self.n * ROUNDING)


class AbsentCounts(Contingency):
    """The counts that terms would have in classes where they never occur."""

    def __init__(self, table: CountTable, terms: Array, classes: Array) -> None:
        zeros = np.zeros((len(terms), len(classes)))
        super().__init__(table, terms[:, None], classes, lambda sums: zeros)
        # A term too common to be absent from a class gets a stand-in that keeps scores finite.
        self.df = np.minimum(self.df, self.other_size)
