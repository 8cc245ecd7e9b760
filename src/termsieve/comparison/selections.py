"""What the methods of a comparison selected: their first terms, and how far they agree."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from termsieve.comparison.cells import GridResult

Row = dict[str, Any]

_FIRST = 10


def first_terms(cells: Sequence[GridResult]) -> list[Row]:
    """Return the terms of best mean place over the splits, for each cell that selects terms."""
    rows = []
    for cell in filter(_selects, cells):
        selections = [score.vocabulary().names() for score in cell.scores]
        last = max(map(len, selections))  # the place of a term that a split left out
        leads = Counter[str]()
        for terms in selections:
            leads.update({term: last - place for place, term in enumerate(terms)})
        rows.append(cell.key() | {"terms": [term for term, _ in leads.most_common(_FIRST)]})
    return rows


def overlaps(cells: Sequence[GridResult]) -> list[Row]:
    """Return the Jaccard index of each two cells' terms, as a mean over one design's splits."""
    chosen = {
        cell: [set(score.vocabulary().identities()) for score in cell.scores]
        for cell in filter(_selects, cells)
    }
    return [
        {
            "corpus": first.design.corpus,
            "split": first.design.description,
            "first": first.name,
            "second": second.name,
            "overlap": fmean(
                len(a & b) / len(a | b) for a, b in zip(chosen[first], chosen[second], strict=True)
            ),
        }
        for first, second in combinations(chosen, 2)
    ]


def _selects(cell: GridResult) -> bool:
    return not cell.error and all(score.terms for score in cell.scores)
