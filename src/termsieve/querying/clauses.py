"""The clauses that a query may be made of: terms, pairs of terms, and either with exclusions."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from termsieve.selectors.itemsets.mining import mine
from termsieve.support.arrays import Array, Matrix

MOST_REQUIRED = 2
MOST_EXCLUDED = 2
NO_TERM = -1

_SINGLES = 2000
_PAIRED = 200  # the best terms, which are mined for pairs
_COMMONEST = 60  # of the class; weak alone, but of use in a pair or for a high recall
_PAIRS = 3000
_LEAST_SUPPORT = 0.02  # of a pair, as a share of the class
_REFINED = 150  # the best clauses, which are also offered with exclusions
_FEWEST_TEXTS = 3  # that a pair must find, or that an exclusion must remove
_LOST_COST = 3  # an exclusion must remove more than this many other texts for each of the class
_LEAST_REMOVED = 0.1  # of the clause's other texts
_CELLS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Clauses:
    """Clauses as rows of columns: the required terms, and then the excluded, or NO_TERM."""

    terms: Array

    def __len__(self) -> int:
        return len(self.terms)

    @classmethod
    def requiring(cls, columns: Array) -> "Clauses":
        terms = np.full((len(columns), MOST_REQUIRED + MOST_EXCLUDED), NO_TERM)
        terms[:, : columns.shape[1]] = columns
        return cls(terms)

    def matches(self, presence: Matrix) -> Matrix:
        """Return clauses × rows, with a one where the clause matches, from terms × rows."""
        rows = presence.shape[1]
        used, places = np.unique(self.terms, return_inverse=True)
        places = places.reshape(self.terms.shape)
        step = max(_CELLS_AT_ONCE // max(rows, 1), 1)
        blocks = np.split(used, range(step, len(used), step))
        bits = np.vstack([np.packbits(presence[b].astype(bool).toarray(), axis=1) for b in blocks])
        pieces = []
        for own in np.split(places, range(step, len(self), step)):
            found = bits[own[:, 0]]
            for place in range(1, own.shape[1]):
                has = np.flatnonzero(used[own[:, place]] != NO_TERM)
                other = bits[own[has, place]]
                found[has] &= other if place < MOST_REQUIRED else ~other
            cells = np.flatnonzero(np.unpackbits(found, axis=1, count=rows).view(bool))
            offsets = cells.searchsorted(np.arange(len(own) + 1) * rows)
            ones = np.ones(len(cells), np.float32)
            pieces.append(sp.csr_array((ones, cells % rows, offsets), (len(own), rows)))
        return sp.vstack(pieces, format="csr")


def candidate_clauses(presence: Matrix, wanted: Array, others: Array) -> Clauses:
    """Return the clauses worth trying.

    `presence` is terms × rows. `wanted` and `others` weigh the rows of the class, and the rest.
    """
    found = presence @ wanted
    strength = _strength(found, presence @ others, wanted, others)
    commonest = np.argsort(-found, kind="stable")[:_COMMONEST]
    commonest = commonest[found[commonest] > 0]
    singles = np.union1d(_best(strength, _SINGLES), commonest)
    paired = np.union1d(_best(strength, _PAIRED), commonest)
    pairs, of_pairs = _pairs(presence[paired], wanted, others)
    terms = np.vstack([Clauses.requiring(c).terms for c in (singles[:, None], paired[pairs])])
    best = np.append(
        _best(strength[singles], _REFINED), len(singles) + _best(of_pairs, _REFINED // 3)
    )
    return Clauses(np.vstack([terms, *_with_exclusions(terms[best], presence, wanted, others)]))


def _strength(found: Array, wrong: Array, wanted: Array, others: Array) -> Array:
    """The square root of χ², up to a factor; negative for what speaks against the class."""
    share = (found + wrong) / (wanted.sum() + others.sum())
    return np.asarray((found - share * wanted.sum()) / np.sqrt(share * (1 - share) + 1e-12))


def _best(strength: Array, count: int) -> Array:
    order = np.argsort(-strength, kind="stable")[:count]
    return order[strength[order] > 0]


def _pairs(presence: Matrix, wanted: Array, others: Array) -> tuple[Array, Array]:
    """The class's frequent pairs that are more precise than either term, and their strength."""
    own = np.flatnonzero(wanted)
    least = max(_LEAST_SUPPORT * wanted.sum(), _FEWEST_TEXTS)
    sets = mine(presence[:, own].T.tocsr(), wanted[own], least, max_length=2, most=1 << 20)
    sets = sets.take(sets.lengths == 2)
    pairs = sets.terms.reshape(-1, 2)
    together = (presence.multiply(others).tocsr() @ presence.T).toarray()
    wrong = together[pairs[:, 0], pairs[:, 1]]
    odds_alone = (presence @ wanted) / (together.diagonal() + 1)
    is_better = sets.counts / (wrong + 1) > odds_alone[pairs].max(axis=1)
    strength = _strength(sets.counts, wrong, wanted, others) * is_better
    best = _best(strength, _PAIRS)
    return pairs[best], strength[best]


def _with_exclusions(terms: Array, presence: Matrix, wanted: Array, others: Array) -> list[Array]:
    """Give clauses one more excluded term at a time, while one removes mostly other texts."""
    by_row = presence.T.tocsr()
    longer = []
    for place in range(MOST_REQUIRED, MOST_REQUIRED + MOST_EXCLUDED):
        if not len(terms):
            break
        matches = Clauses(terms).matches(presence)
        gains = matches.multiply(others - _LOST_COST * wanted).tocsr() @ by_row
        gains = gains.toarray()
        pays = gains.max(axis=1) >= np.maximum(_LEAST_REMOVED * (matches @ others), _FEWEST_TEXTS)
        terms = terms[pays]
        terms[:, place] = gains.argmax(axis=1)[pays]
        longer.append(terms.copy())
    return longer
