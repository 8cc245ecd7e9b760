"""The Laplacian score: how little a term varies between neighbouring documents."""

from itertools import starmap

import numpy as np
import scipy.sparse as sp

from termsieve.counts.matrices import canonical, rows_of, with_values
from termsieve.counts.table import ROUNDING
from termsieve.scores.evaluate import in_blocks
from termsieve.scores.ranking import best_first, settle_ties
from termsieve.selectors.base import Count, Selection, SizeOptions, Task
from termsieve.selectors.filters import FilterMethod, keep_best, task_table
from termsieve.support.arrays import Array, Matrix, ratio
from termsieve.support.errors import warn
from termsieve.support.parallel import even_ranges, parallel_map, stage, thread_count

_BLOCK_CELLS = 2**21


class LaplacianOptions(SizeOptions, frozen=True):
    """Options of the Laplacian score."""

    neighbours: Count = 5
    sample: Count = 20_000  # the most documents to join, since the search takes quadratic time


def _distinct_rows(matrix: Matrix, weights: Array) -> tuple[Matrix, Array]:
    """Each distinct row once with its summed weight, in an order that the content alone sets."""
    matrix = canonical(matrix).astype(np.float64)
    columns, values = matrix.indices.astype(">u4"), matrix.data.astype(">f8")
    duplicates: dict[tuple[bytes, bytes], list[int]] = {}
    for row, cells in enumerate(rows_of(matrix)):
        if weights[row] > 0 and cells.stop > cells.start:
            duplicates.setdefault((columns[cells].tobytes(), values[cells].tobytes()), []).append(
                row
            )
    groups = [duplicates[key] for key in sorted(duplicates)]
    firsts = np.array([group[0] for group in groups], np.intp)
    return matrix[firsts], np.array([weights[group].sum() for group in groups])


def _neighbour_graph(matrix: Matrix, neighbours: int, n_jobs: int | None) -> Matrix:
    """The cosine of each document with itself and its nearest others, made symmetric."""
    rows = matrix.shape[0]
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    unit = with_values(matrix, matrix.data / np.repeat(lengths, np.diff(matrix.indptr)))
    # Terms in many documents make most of the products, and multiply far faster when dense.
    df = np.bincount(unit.indices, minlength=unit.shape[1])
    common = np.zeros(unit.shape[1], bool)
    common[best_first(df, min(512, int(np.count_nonzero(df * 20 > rows))))] = True
    dense, rare = unit[:, common].toarray(), unit[:, ~common]
    by_term = rare.T.tocsr()

    def nearest(block: Array) -> Matrix:
        cosines = (rare[block] @ by_term).toarray()
        cosines += dense[block] @ dense.T
        cosines = cosines.round(12)  # so that equal cosines tie
        cosines[np.arange(len(block)), block] = 2
        found = np.array([best_first(row, neighbours + 1) for row in cosines])
        values = np.take_along_axis(cosines, found, axis=1).clip(max=1)
        offsets = np.arange(len(block) + 1) * found.shape[1]
        return sp.csr_array((values.ravel(), found.ravel(), offsets), shape=cosines.shape)

    parts: list[Matrix] = []
    blocks, step = in_blocks(np.arange(rows), rows, _BLOCK_CELLS), 4 * thread_count(n_jobs)
    with stage("Finding neighbours", len(blocks)) as advance:
        for start in range(0, len(blocks), step):
            parts += parallel_map(nearest, blocks[start : start + step], n_jobs)
            advance(len(parts) - start)
    graph = sp.vstack(parts, format="csr")
    return graph.maximum(graph.T)


def _smoothness(matrix: Matrix, graph: Matrix) -> Array:
    """1 − gᵀLg / gᵀDg for each centred column g, and −1, the lowest, for a constant one."""
    degrees = graph.sum(axis=1)
    squares = degrees @ matrix.power(2)
    spread = squares - (degrees @ matrix) ** 2 / degrees.sum()
    edges, roughness = sp.triu(graph, 1, format="coo"), np.zeros(matrix.shape[1])
    lengths = np.diff(matrix.indptr).astype(np.int64)
    work = np.append(0, (lengths[edges.row] + lengths[edges.col]).cumsum())
    for block in starmap(slice, even_ranges(work, 1 + int(work[-1]) // _BLOCK_CELLS)):
        steps = matrix[edges.row[block]] - matrix[edges.col[block]]
        roughness += edges.data[block] @ steps.power(2)
    return np.where(spread > squares * ROUNDING, 1 - settle_ties(ratio(roughness, spread)), -1)


def _select(task: Task, k: int | None, options: LaplacianOptions) -> Selection:
    table = task_table(task)
    matrix, weights = _distinct_rows(task.matrix, task.targets.weights)
    if len(weights) > options.sample:
        warn(
            f"The Laplacian score used {options.sample:,} of {len(weights):,} distinct documents; "
            "raise its option sample to use more."
        )
        rows = np.random.default_rng(task.seed).choice(len(weights), options.sample, replace=False)
        matrix, weights = matrix[np.sort(rows)], weights[np.sort(rows)]
    scores = np.full(table.n_terms, -np.inf)
    if len(weights):
        graph = _neighbour_graph(matrix, options.neighbours, task.n_jobs)
        scale = sp.diags_array(weights)
        scores = np.where(table.documents.total, _smoothness(matrix, scale @ graph @ scale), scores)
    return keep_best(table, scores, k, options)


LAPLACIAN = FilterMethod(
    "laplacian",
    "Laplacian score, on a graph of nearest documents",
    "He et al. 2005",
    _select,
    LaplacianOptions,
    nested=True,
    definition="1 − gᵀLg / gᵀDg for the centred column g, so that higher is better",
    over_classes="not needed",
)
