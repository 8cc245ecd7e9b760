"""The sieve's kernels: what adding a term would gain, and taking the best terms in turn."""

from typing import NamedTuple

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.compiled import kernel, signed, unsigned
from termsieve.support.lanes import WIDTH, exp, larger, load, magnitude, spread, store, total

# A Newton step overshoots where a term is rare and the model sure; this much of the gradient,
# added to the curvature, holds it back.
_DAMPING = 1 / 3
_STEP = 0.7  # of that step is taken at once; the next refit does the rest
# The penalty rewards spreading one weight over near copies of a term, which a reader does not.
# A term whose rows overlap a chosen term's by more than this (Jaccard) has its gain cut.
_FREE_OVERLAP, _LEAST_NOVELTY = 0.5, 1e-4
_ROWS_COMPARED = 50  # of a common term's rows, an even sample of about this many
_BLOCK = 128
_ROWS_AT_ONCE = 32
HARDNESS = 8  # turns log odds into nearly hard answers
_STRIDE = 1.5  # damped Newton steps fall short of the weight that a term ends up with
# The rows of `FitState.by_class`.
GRADIENT, CURVATURE, WORTH = range(3)


class Pool(NamedTuple):
    """The candidates' weighted values, column by column, before rows are normalised."""

    values: Array  # float32
    rows: Array  # int32
    offsets: Array  # int64
    preference: Array
    novelty: Array  # from 1 down, as a term is found to repeat a chosen one


class ChosenTerms(NamedTuple):
    """The chosen terms, row by row, in the form of the solver's `Features`."""

    values: Array
    places: Array  # in the order of choice
    starts: Array
    ends: Array
    sizes: Array  # the number of rows of the term at each place


class FitState(NamedTuple):
    """The current model's view of the rows. All float32; the tables are padded to whole lanes."""

    probabilities: Array  # rows × classes
    residuals: Array  # rows × classes: row weight × (probability − label)
    row_weights: Array
    squares: Array  # the pivot plus the squared values of a row's chosen terms
    by_class: Array  # the bias's gradient and curvature, and what a gain in the class is worth
    penalty: float
    exclusive: bool


@kernel
def measure(shares: Array, share_classes: Array, share_offsets: Array, state: FitState) -> None:
    """Compute the residuals and the bias's derivatives from the probabilities."""
    probabilities, residuals, by_class = state.probabilities, state.residuals, state.by_class
    for c in range(0, by_class.shape[1], WIDTH):
        store(by_class, GRADIENT, c, spread(0))
        store(by_class, CURVATURE, c, spread(1e-6))
    for row in range(len(residuals)):
        weight = state.row_weights[row]
        for c in range(0, by_class.shape[1], WIDTH):
            p = load(probabilities, row, c)
            store(residuals, row, c, p * weight)
            store(by_class, GRADIENT, c, load(by_class, GRADIENT, c) + p * weight)
            store(by_class, CURVATURE, c, load(by_class, CURVATURE, c) + p * weight * (1 - p))
        for at in range(share_offsets[row], share_offsets[row + 1]):
            residuals[row, share_classes[at]] -= shares[at] * weight
            by_class[GRADIENT, share_classes[at]] -= shares[at] * weight


@kernel
def refresh(terms: Array, gains: Array, pool: Pool, state: FitState) -> None:
    """Compute the gains of these terms afresh."""
    step, values = np.empty((4, state.by_class.shape[1]), np.float32), np.empty_like(state.squares)
    for term in terms:
        gains[term] = _gain(term, pool, state, step, values)


@kernel
def take_best(
    taken: Array,
    scores: Array,
    first: int,
    gains: Array,
    pool: Pool,
    state: FitState,
    chosen: ChosenTerms,
) -> None:
    """Fill `taken` and `scores` from place `first` on, and mark each term in `gains` by -1.

    Gains mostly shrink as terms are added, so only the leading one is computed afresh, and it is
    taken if it still leads.
    """
    step, values = np.empty((4, state.by_class.shape[1]), np.float32), np.empty_like(state.squares)
    shared = np.empty(len(taken), np.int32)
    tops = np.empty((len(gains) - 1) // _BLOCK + 1)  # the highest gain of each block of terms
    for block in range(len(tops)):
        tops[block] = gains[_leader(gains, block * _BLOCK, signed(_BLOCK))]
    block = 0
    for place in range(first, len(taken)):
        term = -1
        while True:
            tops[block] = gains[_leader(gains, block * _BLOCK, signed(_BLOCK))]
            block = _leader(tops, signed(0), signed(len(tops)))
            leader = _leader(gains, block * _BLOCK, signed(_BLOCK))
            if leader == term:
                overlap = _greatest_overlap(term, pool, chosen, shared, place)
                novelty = max(((1 - overlap) / (1 - _FREE_OVERLAP)) ** 2, _LEAST_NOVELTY)
                if novelty >= pool.novelty[term]:
                    break
                gains[term] *= novelty / pool.novelty[term]
                pool.novelty[term] = novelty
            else:
                term = leader
                gains[term] = _gain(term, pool, state, step, values)
        taken[place], scores[place], gains[term] = term, gains[term], -1
        _move_rows(term, step, values, pool, state)
        append(taken, place, place + 1, pool, state.squares, chosen)


@kernel
def append(
    taken: Array, first: int, stop: int, pool: Pool, squares: Array, chosen: ChosenTerms
) -> None:
    """Add the terms at these places of `taken` to their rows."""
    for place in range(first, stop):
        start, end = pool.offsets[taken[place]], pool.offsets[taken[place] + 1]
        chosen.sizes[place] = end - start
        for at in range(unsigned(start), unsigned(end)):
            row, value = unsigned(pool.rows[at]), pool.values[at]
            entry = unsigned(chosen.ends[row])
            chosen.values[entry], chosen.places[entry] = value, place
            chosen.ends[row] += 1
            squares[row] += value * value


@kernel
def answer_changes(
    terms: Array, log_odds: Array, votes: Array, pool: Pool, state: FitState
) -> Array:
    """With two classes: how much weight each term would move to the second, by true class.

    `votes` is rows × 2, and has each row's weight under its true class.
    """
    step, values = np.empty((4, state.by_class.shape[1]), np.float32), np.empty_like(state.squares)
    changes = np.zeros((len(terms), 2))
    for place in range(len(terms)):
        _gain(terms[place], pool, state, step, values)
        first, shift = pool.offsets[terms[place]], _STRIDE * (step[0, 1] - step[0, 0])
        for at in range(first, pool.offsets[terms[place] + 1]):
            row = pool.rows[at]
            before, after = log_odds[row], log_odds[row] + shift * values[at - first]
            change = (np.tanh(HARDNESS * after) - np.tanh(HARDNESS * before)) / 2
            changes[place, 0] += change * votes[row, 0]
            changes[place, 1] += change * votes[row, 1]
    return changes


@kernel
def _leader(values: Array, first: int, count: int) -> int:
    leader, highest = first, values[first]
    for at in range(first, min(first + count, len(values))):
        if values[unsigned(at)] > highest:
            leader, highest = at, values[unsigned(at)]
    return leader


@kernel
def _greatest_overlap(
    term: int, pool: Pool, chosen: ChosenTerms, shared: Array, count: int
) -> float:
    for place in range(count):
        shared[place] = 0
    size, compared = pool.offsets[term + 1] - pool.offsets[term], 0
    for at in range(pool.offsets[term], pool.offsets[term + 1], 1 + size // _ROWS_COMPARED):
        row, compared = pool.rows[at], compared + 1
        for entry in range(unsigned(chosen.starts[row]), unsigned(chosen.ends[row])):
            shared[unsigned(chosen.places[entry])] += 1
    greatest = 0.0
    for place in range(count):
        if 2 * shared[place] > compared:  # or the overlap is free
            both = shared[place] * size / compared
            greatest = max(greatest, both / max(size + chosen.sizes[place] - both, size))
    return greatest


@kernel
def _gain(term: int, pool: Pool, state: FitState, step: Array, values: Array) -> float:
    """Return twice the loss that one damped Newton step would save.

    The step is left in the first row of `step`, whose other three hold sums meanwhile. The term's
    normalised values are left in `values`.
    """
    first, by_class, gain = unsigned(pool.offsets[term]), state.by_class, spread(0)
    count = unsigned(pool.offsets[term + 1] - pool.offsets[term])
    for c in range(0, by_class.shape[1], WIDTH):
        for kind in range(1, 4):
            store(step, kind, c, spread(0))
    # A few rows at a time, so that they stay in the cache from one lane to the next.
    for start in range(0, signed(count), _ROWS_AT_ONCE):
        stop = min(unsigned(start + _ROWS_AT_ONCE), count)
        for at in range(unsigned(start), stop):
            row, value = unsigned(pool.rows[first + at]), pool.values[first + at]
            values[at] = value / np.sqrt(state.squares[row] + value * value)
        for c in range(0, by_class.shape[1], WIDTH):
            gradient, curvature, overlap = load(step, 1, c), load(step, 2, c), load(step, 3, c)
            for at in range(unsigned(start), stop):
                row, value = unsigned(pool.rows[first + at]), values[at]
                p = load(state.probabilities, row, c)
                variance = p * (1 - p) * (value * state.row_weights[row])
                gradient += load(state.residuals, row, c) * value
                curvature += variance * value
                overlap += variance
            store(step, 1, c, gradient)
            store(step, 2, c, curvature)
            store(step, 3, c, overlap)
    for c in range(0, by_class.shape[1], WIDTH):
        gradient, curvature, overlap = load(step, 1, c), load(step, 2, c), load(step, 3, c)
        # The bias moves too, so only what the term adds to a constant counts.
        shared = overlap / load(by_class, CURVATURE, c)
        slope = gradient - shared * load(by_class, GRADIENT, c)
        damped = (
            larger(curvature - shared * overlap, 0) + state.penalty + magnitude(slope) * _DAMPING
        )
        gain += load(by_class, WORTH, c) * slope * slope / damped
        store(step, 0, c, 0 - slope / damped)
    return float(total(gain) * pool.preference[term] * pool.novelty[term])


@kernel
def _move_rows(term: int, step: Array, values: Array, pool: Pool, state: FitState) -> None:
    """Update the probabilities of a term's rows for its first weights."""
    probabilities, residuals, by_class = state.probabilities, state.residuals, state.by_class
    odds, first = np.empty_like(step), pool.offsets[term]
    for at in range(first, pool.offsets[term + 1]):
        row, value, sums = unsigned(pool.rows[at]), _STEP * values[at - first], spread(0)
        for c in range(0, step.shape[1], WIDTH):
            moved = load(probabilities, row, c) * exp(load(step, 0, c) * value)
            store(odds, 0, c, moved)
            sums += moved
        whole = total(sums)
        for c in range(0, step.shape[1], WIDTH):
            before, moved = load(probabilities, row, c), load(odds, 0, c)
            after = larger(
                moved / (spread(whole) if state.exclusive else moved + (1 - before) + 1e-20), 1e-13
            )
            change = (after - before) * state.row_weights[row]
            store(probabilities, row, c, after)
            store(residuals, row, c, load(residuals, row, c) + change)
            store(by_class, GRADIENT, c, load(by_class, GRADIENT, c) + change)
