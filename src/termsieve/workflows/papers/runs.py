"""Running a recipe of `compare` on a public corpus, and looking up its figures."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from termsieve.comparison.api import Experiment
from termsieve.comparison.corpora import labelled_texts
from termsieve.comparison.results import Comparison
from termsieve.report.printed import Table, cells
from termsieve.report.tables import Row as Line
from termsieve.support.errors import InputError
from termsieve.workflows.papers.corpora import Row
from termsieve.workflows.papers.rules import hold_out

log = logging.getLogger("termsieve")


class Runs:
    """The comparisons that one paper's tables come from."""

    def __init__(self, recipe: str, rows: Mapping[str, list[Row]], resume: Any = None) -> None:
        self.rows = rows
        self.comparisons: dict[str, Comparison] = {}
        self._recipe = recipe
        self._resume = resume

    def run(
        self,
        name: str,
        rows: Sequence[Row],
        share: float | None,
        draws: int = 1,
        *,
        every_term: bool = False,
        **grid: Any,
    ) -> Comparison:
        """Compare on so many hold-outs of a share or, with None, on the official split."""
        log.info("Comparing on %s.", name)
        is_test = [row.is_test for row in rows] if share is None else None
        if share is not None:
            grid["cv"] = [hold_out(rows, share, draw) for draw in range(1, draws + 1)]
        corpus = labelled_texts(name, [r.text for r in rows], [r.label for r in rows], test=is_test)
        study = Experiment(grid | {"recipe": self._recipe}, share is None, every_term=every_term)
        found = self.comparisons[name] = study.run([corpus], self._resume)
        if failed := next((row for row in found.results if row["error"]), None):
            raise InputError(f"{failed['name']} failed on {name}: {failed['error']}")
        return found


def results(found: Comparison, **wanted: Any) -> list[dict[str, Any]]:
    """Return the results that have these values."""
    return [row for row in found.results if wanted.items() <= row.items()]


def result(found: Comparison, **wanted: Any) -> dict[str, Any]:
    """Return the one result that has these values."""
    (row,) = results(found, **wanted)
    return row


def table(name: str, caption: str, lines: Sequence[Line], stub: int = 1) -> Table:
    """Make a table of plain values, whose first line is its heading."""
    return Table((name,), caption, [*map(cells, lines)], stub=stub)


def span(values: Sequence[float]) -> str:
    """Format the lowest and the highest of some scores."""
    return f"{min(values):.3f} to {max(values):.3f}"


def largest_error(found: Comparison) -> str:
    """Say how uncertain the scores of a comparison are."""
    errors = (row["standard_error"] or 0 for row in found.results if row["classifier"])
    return f"Standard errors are at most {max(errors):.3f}."
