"""The sieve method: screen the candidates down to a pool, then search that pool."""

from dataclasses import replace

import msgspec
import numpy as np

from termsieve.counts.matrices import rows_of, with_values
from termsieve.counts.table import count_table
from termsieve.counts.targets import Targets
from termsieve.linear.blocks import Block, class_blocks
from termsieve.linear.logistic import LogisticTargets
from termsieve.linear.schemes import SCHEMES
from termsieve.selectors.base import Method, Positive, Selection, Task
from termsieve.selectors.sieve.search import Search
from termsieve.support.arrays import Array, Matrix, SparseRows
from termsieve.support.parallel import thread_limit

POOL = 40_000

DEFAULT_SIZE = 200


def pool_size(k: int | None, classes: int) -> int:
    """Return how many candidates to screen for, when selecting k terms."""
    return max(POOL, 4 * classes, k or 0)


def screen(
    by_class: Matrix, documents: Array, sizes: Array, n: float, preference: Array, size: int
) -> Array:
    """Return the `size` terms most associated with some class, in column order.

    `by_class` is classes × terms, and counts documents as `documents` does for all `n` rows.
    A term with a preference of zero is left out.
    """
    allowed = np.flatnonzero(preference)
    if len(allowed) <= size:
        return allowed
    strength = np.zeros(len(documents))
    for cells, share in zip(rows_of(by_class), (sizes / n).tolist(), strict=True):
        terms = by_class.indices[cells].astype(np.intp)
        found = documents[terms]
        # A χ² that is steadied for rare terms, and that gives small classes their turn.
        spread = (found * share + 0.5) * (1.001 - found / n) * ((1.001 - share) * share**0.5)
        own = (by_class.data[cells] - found * share) ** 2 / spread
        strength[terms] = np.maximum(strength[terms], own)
    strength = (strength * np.where(preference < 1, 1, 2))[allowed]
    is_kept = strength > (limit := np.partition(strength, -size)[-size])
    is_kept[np.flatnonzero(strength == limit)[: size - is_kept.sum()]] = True
    return np.asarray(allowed[is_kept])


class SieveOptions(msgspec.Struct, frozen=True):
    """Options of the sieve method."""

    # Higher values favour terms that are strong alone; lower ones, terms that add something new.
    penalty: Positive = 0.5


def _select(task: Task, k: int | None, options: SieveOptions) -> Selection:
    with thread_limit(task.n_jobs):
        matrix, targets = task.matrix, task.targets.without_empty_classes().as_counts()
        preference = np.ones(matrix.shape[1]) if task.preference is None else task.preference
        table, classes = count_table(matrix, targets), len(targets.classes)
        sizes = table.documents.total, table.class_sizes, table.n
        pool = screen(
            table.documents.rows[:classes], *sizes, preference, pool_size(k, classes) + task.forced
        )
        pool = np.append(np.arange(task.forced), pool[pool >= task.forced])
        weighting = SCHEMES["contrast"](table)
        weighting = replace(weighting, scales=weighting.scales[pool], pivot=None)
        matrix = matrix if len(pool) == matrix.shape[1] else matrix[:, pool]
        matrix = with_values(
            matrix, weighting.apply(SparseRows.of(matrix)).values.astype(np.float32)
        )
        size = min(k or DEFAULT_SIZE, len(pool))

        def search(block: Block) -> Selection:
            balanced, class_worth = _balanced(block.targets)
            encoded, own = LogisticTargets.of(balanced), pool[block.columns]
            found = Search(block.matrix, preference[own], encoded, class_worth, options.penalty)
            chosen, gains = found.run(min(size, len(own)), task.forced)
            return Selection(own[chosen], gains)

        return _in_turns(
            [search(block) for block in class_blocks(matrix, targets, task.forced)], size
        )


def _in_turns(selections: list[Selection], size: int) -> Selection:
    """Take each selection's best term, then each one's second, and so on, without repeats."""
    order = np.argsort(
        np.concatenate([np.arange(len(each.columns)) for each in selections]), kind="stable"
    )
    columns = np.concatenate([each.columns for each in selections])[order]
    firsts = np.sort(np.unique(columns, return_index=True)[1])[:size]
    return Selection(
        columns[firsts], np.concatenate([each.scores for each in selections])[order][firsts]
    )


SIEVE = Method(
    "sieve",
    "The default: adds the word, word part or phrase that a logistic model lacks most",
    "termsieve",
    _select,
    SieveOptions,
    nested=True,
    word_parts=True,
    screens=True,
    holds_rows_out=False,
)


def _balanced(targets: Targets) -> tuple[Targets, Array]:
    """Favour rare classes: by row weights or, with several labels per row, by scaled gains."""
    if targets.multilabel:
        return targets, (targets.class_sizes / targets.class_sizes.mean()) ** -0.5
    return targets.balanced(), np.ones(len(targets.classes))
