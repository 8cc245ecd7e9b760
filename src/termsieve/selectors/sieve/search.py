"""The sieve's search: rounds of adding the terms that gain most, and refitting."""

from functools import cached_property

import numpy as np

from termsieve.linear.logistic import Features, LogisticTargets, fit_logistic, predict_rows
from termsieve.linear.schemes import PIVOT
from termsieve.model.scoring import f1_score
from termsieve.scores.ranking import best_first
from termsieve.selectors.sieve.gains import (
    HARDNESS,
    WORTH,
    ChosenTerms,
    FitState,
    Pool,
    answer_changes,
    append,
    measure,
    refresh,
    take_best,
)
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.lanes import padded
from termsieve.support.parallel import parallel_map, stage, threads_for

_GROWTH = 0.5  # a round adds this share of the terms chosen so far
_ONE_BY_ONE = 1000  # past so many terms, a round triples them and takes its terms all at once
# The solver's epochs and tolerance after each round. A rough fit of few rows hangs on their order.
_ROUGH, _EXACT = (2, 0.1), (100, 0.001)
_FEW_ROWS = 50
_RESCAN = 2.5  # every gain is computed afresh when the chosen terms have grown by this factor
_WORK_PER_THREAD = 1 << 22  # entries × classes
_FIRST_TERMS, _CONTENDERS = 20, 20


class Search:
    """Forward selection. Its first k terms do not depend on how many are asked for."""

    def __init__(
        self,
        matrix: Matrix,
        preference: Array,
        targets: LogisticTargets,
        class_worth: Array,
        penalty: float,
    ) -> None:
        """`matrix` holds the candidates' weighted values, in float32."""
        (rows, terms), classes = matrix.shape, len(class_worth)
        self._targets, self._gains = targets, np.zeros(terms)
        self._pool = Pool(*SparseRows.of(matrix.tocsc()), preference, np.ones(terms))
        starts = matrix.indptr[:-1].astype(np.int64)
        room = np.empty(matrix.nnz, np.float32), np.empty(matrix.nnz, np.int32)
        self._chosen = ChosenTerms(*room, starts, starts.copy(), np.empty(terms, np.int64))
        self._state = FitState(
            padded(rows, classes),
            padded(rows, classes),
            targets.row_weights,
            np.full(rows, PIVOT, np.float32),
            padded(3, classes),
            float(penalty),
            targets.exclusive,
        )
        self._state.by_class[WORTH, :classes] = class_worth

    def run(self, k: int, forced: int = 0) -> tuple[Array, Array]:
        """Return k columns in the order taken, the first `forced` first, and their gains."""
        taken, scores, weights = np.empty(k, np.int64), np.empty(k), self._targets.start(k)
        has_two_classes = self._targets.exclusive and len(self._targets.rates) == 2
        size = rescanned = 0
        with stage("Choosing terms", k) as advance:
            while size < k:
                self._refit(weights[: size + 1])
                at_once = size >= max(_ONE_BY_ONE, forced)
                more = 2 * size if at_once else max(1, int(_GROWTH * size))
                rescan = at_once or size >= _RESCAN * rescanned
                rescanned = size if rescan else rescanned
                self._refresh(len(self._gains) if rescan else 100 + 4 * more)
                gains = self._gains
                if size < forced:
                    more, gains = 1, self._only(size)
                elif has_two_classes and 0 < size < _FIRST_TERMS:
                    more, gains = 1, self._only(self._best_by_answers())
                stop = min(size + more, k)
                if at_once:
                    taken[size:stop] = new = best_first(gains, stop - size)
                    scores[size:stop], gains[new] = gains[new], -1
                    append(taken, size, stop, self._pool, self._state.squares, self._chosen)
                else:
                    take_best(
                        taken[:stop], scores, size, gains, self._pool, self._state, self._chosen
                    )
                advance(stop - size)
                size = stop
        return taken, scores / 2

    def _refit(self, weights: Array) -> None:
        targets, state = self._targets, self._state
        features = Features(*self._chosen[:4], 1 / np.sqrt(state.squares))
        if len(weights) > 1:
            epochs, tolerance = _EXACT if len(state.squares) <= _FEW_ROWS else _ROUGH
            fit_logistic(
                features, targets, weights, state.penalty, epochs=epochs, tolerance=tolerance
            )
        predict_rows(features, weights, targets.exclusive, state.probabilities)
        measure(*targets[:3], state)

    def _refresh(self, leaders: int) -> None:
        if leaders < len(self._gains):
            terms = np.sort(best_first(self._gains, leaders))
            terms = terms[self._gains[terms] >= 0]
        else:
            terms = np.flatnonzero(self._gains >= 0)
        cells = self._pool.offsets[terms + 1] - self._pool.offsets[terms]
        threads = threads_for(
            int(cells.sum()) * self._state.by_class.shape[1], least=_WORK_PER_THREAD
        )
        parallel_map(
            lambda first: refresh(
                terms[first::threads].copy(), self._gains, self._pool, self._state
            ),
            range(threads),
        )

    def _only(self, term: int) -> Array:
        """Return gains under which this term is the one to take."""
        gains = np.full_like(self._gains, -1)
        gains[term], self._gains[term] = 0, -1
        return gains

    def _best_by_answers(self) -> int:
        """Return the best leading term by gain in loss and gain in macro-F1, equally weighted.

        While most texts match no term, the bias decides them. A term that only confirms that
        answer lowers the loss, and yet puts no text right.
        """
        gains, pool = self._gains, self._pool
        leaders = best_first(gains, _CONTENDERS)
        leaders = leaders[gains[leaders] >= 0]
        probabilities = self._state.probabilities
        log_odds = np.log(probabilities[:, 1] / probabilities[:, 0])
        sizes = self._votes.sum(axis=0)
        before = np.einsum("i,ic->c", 0.5 + 0.5 * np.tanh(HARDNESS * log_odds), self._votes)
        after = before + answer_changes(leaders, log_odds, self._votes, pool, self._state)
        rises = (
            (_macro_f1(after, sizes) - _macro_f1(before, sizes))
            * pool.preference[leaders]
            * pool.novelty[leaders]
        )
        return int(leaders[np.argmax(_scaled(rises) + _scaled(gains[leaders]))])

    @cached_property
    def _votes(self) -> Array:
        """Rows × 2: the square root of each row's weight, under its class."""
        shares = SparseRows(*self._targets[:3]).matrix(2).toarray()
        return np.asarray(shares * np.sqrt(self._targets.row_weights, dtype=np.float64)[:, None])


def _macro_f1(seconds: Array, sizes: Array) -> Array:
    """Return macro-F1 from the weight of each true class that is answered with the second."""
    wrong, right = seconds[..., 0], seconds[..., 1]
    first = f1_score(sizes[0] - wrong, sizes.sum() - wrong - right, sizes[0])
    return np.asarray((first + f1_score(right, wrong + right, sizes[1])) / 2)


def _scaled(values: Array) -> Array:
    return np.asarray(values / max(np.abs(values).max(), 1e-12))
