"""Choosing a set of clauses, at ever lower prices for a text that is wrongly found.

A set is worth the texts of the class that it finds, less the price of the others, less a charge
for each term. The search at one price starts from the set of the price before. So the precise
clauses come first, and a common word is taken only when nothing else can add to the recall.
"""

import numpy as np

from termsieve.support.arrays import Array, Matrix

# A text that is found keeps this share of its weight: a second clause for it may well be the only
# one that finds a new text of its kind.
_KEPT = 0.4
_KEPT_OF_OTHERS = 0.6
# A clause was chosen because it looks good on these rows. So each of its terms is charged as if
# it found this many fewer texts of the class, and this many more others.
_FEWER = 0.1
_MORE = 1.0
_LEAST_GAIN = 1e-6


class ClauseSearch:
    """A greedy search that adds, drops and swaps clauses."""

    def __init__(
        self, matches: Matrix, charges: Array, wanted: Array, others: Array, most: int
    ) -> None:
        """`matches` is clauses × rows, and `charges` counts each clause's terms."""
        self._matches = matches
        self._by_row = matches.T.tocsr()
        self._sizes = np.diff(matches.indptr)
        self._charges = charges
        self._most = most
        self._kept = np.where(wanted > 0, _KEPT, _KEPT_OF_OTHERS)
        # What one more clause would gain or lose on each row, as a column for each.
        self._weights = np.column_stack([wanted, others])
        self._times = np.zeros(len(wanted), int)
        self._gains = matches @ self._weights
        # For each chosen clause, a mask of those that find nothing more than it does.
        self._within: dict[int, Array] = {}

    def at(self, price: float) -> list[int]:
        """Improve the set at this price, and return its clauses."""
        prices = np.array([1, -price])
        charges = self._charges * (_FEWER + price * _MORE)
        for _ in range(2 * self._most):
            if not self._improved(prices, charges):
                break
        return sorted(self._within)

    def _improved(self, prices: Array, charges: Array) -> bool:
        chosen = list(self._within)
        worst = None
        least = 0.0
        if chosen:
            last = self._weights @ prices * self._kept ** np.maximum(self._times - 1, 0)
            worths = self._matches[chosen] @ last - charges[chosen]
            if worths.min() < 0 or len(chosen) == self._most:
                worst = chosen[int(worths.argmin())]
                least = float(worths.min())
                self._drop(worst)
        if least < 0:
            return True
        gains = self._gains @ prices - charges
        gains[np.any([*self._within.values(), self._sizes == 0], axis=0)] = -np.inf
        best = int(gains.argmax())
        if is_better := bool(gains[best] > least + _LEAST_GAIN):
            self._add(best)
        elif worst is not None:
            self._add(worst)
        return is_better

    def _add(self, clause: int) -> None:
        within = self._count(clause, 1) == self._sizes
        for other in [other for other in self._within if within[other]]:
            self._drop(other)
        self._within[clause] = within

    def _drop(self, clause: int) -> None:
        self._count(clause, -1)
        del self._within[clause]

    def _count(self, clause: int, change: int) -> Array:
        """Count a clause in or out, and return how many of its rows each clause matches."""
        start, stop = self._matches.indptr[clause : clause + 2]
        rows = self._matches.indices[start:stop]
        before = self._kept[rows] ** self._times[rows]
        self._times[rows] += change
        changes = self._weights[rows] * (self._kept[rows] ** self._times[rows] - before)[:, None]
        sums = self._by_row[rows].T @ np.column_stack([changes, np.ones(len(rows))])
        self._gains += sums[:, :2]
        return np.asarray(sums[:, 2])
