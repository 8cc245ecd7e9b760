"""What a comparison found, and the forms in which it can be had."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from termsieve.comparison.cells import GridResult
from termsieve.comparison.ranks import RankSetting, rank_methods, size_ranks
from termsieve.comparison.record import data_hash
from termsieve.comparison.selections import first_terms, overlaps
from termsieve.comparison.significance import Recommendation, SignificanceTester, recommend
from termsieve.comparison.splits import SplitDataset
from termsieve.diagnostics.checks import data_warnings
from termsieve.report import comparison, latex, markdown
from termsieve.report.paper import paper_tables
from termsieve.report.printed import table_text
from termsieve.report.tables import as_json, rendered
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, check_name
from termsieve.support.files import atomic_write
from termsieve.support.frames import as_frame
from termsieve.support.machine import versions
from termsieve.support.parallel import thread_limit
from termsieve.training.defaults import FOLDS

Row = dict[str, Any]
Place = str | os.PathLike[str]
Kinds = Sequence[str] | str | None

_LISTS = (
    "results",
    "folds",
    "class_scores",
    "significance",
    "wins",
    "over_sizes",
    "first_terms",
    "overlap",
)


class Comparison:
    """The result of `termsieve.compare`. Printing it gives the tables and the recommendation.

    Attributes
    ----------
    results : list of dict
        A row for each cell, with its mean measures.
    folds : list of dict
        A row for each cell and split.
    best : dict
        The row of `results` that is recommended (of the first corpus, if there are several).
    summary : str
        The verdict in plain words.
    significance, wins : list of dict
        The tests of one method against the others, size for size, and their tally.
    over_sizes : list of dict
        The same method against each other one, by a one-tailed t-test that pairs the sizes.
    class_scores : list of dict
        Precision, recall and F1 for each cell and class.
    friedman : dict or None
        Mean ranks over the corpora, Friedman's test, and the tests of pairs of methods.
    first_terms, overlap : list of dict
        Each method's first ten terms, and the Jaccard index of each two methods' selections.
    settings : dict
        Every setting of the run, defaults included.
    record : dict
        The command, if there was one, and SHA-256 hashes of the data and of your formulas.
    warnings : list of dict
        What in the data could make the scores mislead.
    splits : list of (ndarray, ndarray)
        The first corpus's training and test rows, as scikit-learn's `cv` takes them.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} number {n}" for n in range(20) for word in ("prize", "lunch")]
    >>> labels = ["spam", "ham"] * 20
    >>> found = ts.compare(texts, labels, methods=["ig", "df"], k=[2], classifiers=["nb"])
    >>> sorted(found.first_terms[0]["terms"])
    ['lunch', 'prize']
    >>> [path.name for path in found.save_tables("tables", tables=["corpora", "scores"])]
    ['tab-corpora.tex', 'tab-texts-nb.tex']
    """

    def __init__(
        self,
        cells: list[GridResult],
        testers: Sequence[SignificanceTester],
        settings: Row,
        rank_at: RankSetting,
        formulas: list[Row],
        against: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._cells = cells
        self._tester, *self._further_testers = testers
        self._rank_at = rank_at
        self._formulas = formulas
        self._against = against
        self._n_jobs = n_jobs
        self._designs = list({id(cell.design): cell.design for cell in cells}.values())
        self.settings = settings
        self.results: list[Row] = [cell.row(self._tester.measure) for cell in cells]

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from termsieve.report.html import comparison_html

        return comparison_html(self.to_dict())

    @property
    def folds(self) -> list[Row]:
        return [row for cell in self._cells for row in cell.fold_rows()]

    @property
    def best(self) -> Row:
        return self._row(self._verdicts[0].choice)

    @property
    def summary(self) -> str:
        lines = []
        for verdict in self._verdicts:
            design = verdict.choice.design
            where = [f"{design.corpus}, {design.description}:"] if len(self._designs) > 1 else []
            lines.append(" ".join([*where, *verdict.sentences]))
        return "\n".join(lines)

    @property
    def significance(self) -> list[Row]:
        return self._tests["significance"]

    @property
    def wins(self) -> list[Row]:
        return self._tests["wins"]

    @property
    def over_sizes(self) -> list[Row]:
        return self._tests["over_sizes"]

    @property
    def class_scores(self) -> list[Row]:
        return [row for cell in self._cells for row in cell.class_rows()]

    @cached_property
    def friedman(self) -> Row | None:
        return self._ranks(self._tester)

    @cached_property
    def first_terms(self) -> list[Row]:
        return first_terms(self._rank_at.main_cells(self._cells))

    @cached_property
    def overlap(self) -> list[Row]:
        by_design = (self._rank_at.main_cells(self._of(design)) for design in self._designs)
        return [row for cells in by_design for row in overlaps(cells)]

    @cached_property
    def record(self) -> Row:
        corpora = {design.corpus: design for design in self._designs}
        data = [
            {"corpus": name, "sha256": data_hash(t), "files": []} for name, t in corpora.items()
        ]
        return {"command": None, "data": data, "formulas": self._formulas}

    @property
    def splits(self) -> list[tuple[Array, Array]]:
        rows = self._designs[0].dataset.rows
        return [(rows[split.training], rows[split.test]) for split in self._designs[0].splits]

    @cached_property
    def warnings(self) -> list[Row]:
        folds = self.settings.get("folds") or FOLDS
        return [
            {"corpus": name} | finding
            for name, design in {design.corpus: design for design in self._designs}.items()
            for finding in data_warnings(design.dataset, design.shared_rows, folds)
        ]

    def to_frame(self, rows: str = "results") -> Any:
        """Return one of the lists of rows as a pandas data frame.

        Parameters
        ----------
        rows : str, default="results"
            The attribute to take: "results", "folds", "class_scores", "significance", "wins",
            "over_sizes", "first_terms" or "overlap".

        Returns
        -------
        pandas.DataFrame
            A row for each of its entries.
        """
        return as_frame(getattr(self, check_name("list", rows, _LISTS)))

    def to_dict(self, per_class: bool = False) -> Row:
        """Return everything but the single folds, as plain data.

        Parameters
        ----------
        per_class : bool, default=False
            Add `class_scores`.

        Returns
        -------
        dict
            Results, tests, warnings, settings, the record and versions. The tests by any
            measure after the first are under "further_measures".
        """
        further = [
            {
                "measure": tester.measure,
                "results": [cell.row(tester.measure) for cell in self._cells],
                **self._tests_by(tester),
                "friedman": self._ranks(tester),
            }
            for tester in self._further_testers
        ]
        return {
            "measure": self._tester.measure,
            "test": self._tester.test,
            "against": self._against,
            "summary": self.summary,
            "results": self.results,
            "trials": [self._design_row(design) for design in self._designs],
            **self._tests,
            "rank_at": self._rank_at.described(),
            "friedman": self.friedman,
            "further_measures": further,
            "first_terms": self.first_terms,
            "overlap": self.overlap,
            "warnings": self.warnings,
            "settings": self.settings,
            "record": self.record,
            "versions": versions(),
        } | ({"class_scores": self.class_scores} if per_class else {})

    def to_json(self, per_fold: bool = False, per_class: bool = False) -> str:
        """Return `to_dict` as JSON.

        Parameters
        ----------
        per_fold : bool, default=False
            Add `folds`.
        per_class : bool, default=False
            Add `class_scores`.

        Returns
        -------
        str
            One indented object.
        """
        return as_json(self.to_dict(per_class) | ({"folds": self.folds} if per_fold else {}))

    def to_csv(self, per_fold: bool = False, per_class: bool = False) -> str:
        """Return `results` as CSV.

        Parameters
        ----------
        per_fold : bool, default=False
            Give `folds` instead.
        per_class : bool, default=False
            Give `class_scores` instead.

        Returns
        -------
        str
            A header, and a line for each row.
        """
        if per_fold and per_class:
            raise InputError("CSV holds one table; ask for folds or for classes, or use JSON.")
        rows = self.folds if per_fold else self.class_scores if per_class else self.results
        return "".join(rendered(list(rows[0]), [[list(row.values()) for row in rows]], "csv"))

    def to_text(self, per_class: bool = False, tables: Kinds = None) -> str:
        """Return the scores, the tests and the recommendation, as the terminal shows them.

        Parameters
        ----------
        per_class : bool, default=False
            Add the F1 of each class.
        tables : str or list of str, optional
            Give only these of the tables of `to_latex` instead, or "all" of them.

        Returns
        -------
        str
            Aligned tables.
        """
        document = self._document(per_class, tables)
        if tables is None:
            return comparison.comparison_text(document)
        return "\n".join(map(table_text, paper_tables(document, tables)))

    def to_markdown(self, per_class: bool = False, tables: Kinds = None) -> str:
        """Return the tables of `to_latex`, the recommendation and the record as Markdown.

        Parameters
        ----------
        per_class : bool, default=False
            Add the F1 of each class.
        tables : str or list of str, optional
            As for `to_latex`.

        Returns
        -------
        str
            Each table below its caption.
        """
        document = self._document(per_class, tables)
        return markdown.comparison_markdown(document, paper_tables(document, tables))

    def to_latex(self, per_class: bool = False, tables: Kinds = None) -> str:
        """Return tables with captions and labels, for a paper that loads the package booktabs.

        Parameters
        ----------
        per_class : bool, default=False
            Add the F1 of each class.
        tables : str or list of str, optional
            Any of "corpora", "scores", "classes", "ranks", "pairs", "time", "terms" and
            "overlap". By default, all.

        Returns
        -------
        str
            The content of one file. LaTeX fits each table to a column or to the page.
        """
        document = self._document(per_class, tables)
        return latex.latex_tables(paper_tables(document, tables), _record_lines(document))

    def save_tables(
        self, folder: Place, per_class: bool = False, tables: Kinds = None
    ) -> list[Path]:
        """Write each table of `to_latex` to a file of its own, which is named after its label.

        Parameters
        ----------
        folder : path
            It is made if need be. Files of the same names are replaced.
        per_class : bool, default=False
            Add the F1 of each class.
        tables : str or list of str, optional
            As for `to_latex`.

        Returns
        -------
        list of Path
            The files that were written.
        """
        document = self._document(per_class, tables)
        return latex.save_tables(folder, paper_tables(document, tables), _record_lines(document))

    def save_figure(self, path: Place, width: str | None = None) -> None:
        """Draw the score against the number of terms.

        Parameters
        ----------
        path : path
            A file that ends in .pdf, .eps, .svg or .png.
        width : str, optional
            "column", "page", or a length such as "120mm" or "5in".
        """
        from termsieve.report import charts, figures

        figures.save_figure(path, charts.score_drawing(self.to_dict(), width))

    def save_rank_figure(self, path: Place, width: str | None = None) -> None:
        """Draw the critical-difference diagram of the mean ranks.

        Parameters
        ----------
        path : path
            A file that ends in .pdf, .eps, .svg or .png.
        width : str, optional
            "column", "page", or a length such as "120mm" or "5in".
        """
        from termsieve.report import figures, rank_chart

        if self.friedman is None:
            raise InputError("Ranks need two corpora, and two methods that have a score in each.")
        figures.save_figure(path, rank_chart.rank_drawing(self.friedman, width))

    def save_report(self, path: Place, quote_texts: bool = True) -> None:
        """Write one HTML page that needs no network.

        Parameters
        ----------
        path : path
            The file to write.
        quote_texts : bool, default=True
            Quote some of the texts that were misjudged.
        """
        from termsieve.report.html import report_html

        _write(path, lambda: report_html(self._with_evidence(quote_texts)).encode(errors="replace"))

    def _document(self, per_class: bool, tables: Kinds) -> Row:
        return self.to_dict(per_class or "classes" in (tables or ()))

    def _with_evidence(self, quote_texts: bool) -> Row:
        document: Row = self.to_dict(per_class=True) | {"quotes": quote_texts}
        for design, row in zip(self._designs, document["trials"], strict=True):
            chosen = [v.choice for v in self._verdicts if v.choice.design is design]
            cells = [c for c in chosen + self._tester.best_of_each(self._of(design)) if c.has_terms]
            with thread_limit(self._n_jobs):
                row["evidence"] = cells[0].error_analysis(quote_texts) if cells else None
        return document

    def _of(self, design: SplitDataset) -> list[GridResult]:
        return [cell for cell in self._cells if cell.design is design]

    def _row(self, cell: GridResult) -> Row:
        return self.results[self._cells.index(cell)]

    def _design_row(self, design: SplitDataset) -> Row:
        verdict = next((v for v in self._verdicts if v.choice.design is design), None)
        targets = design.dataset.targets
        corpus = design.dataset.corpus
        row = {
            "corpus": design.corpus,
            "split": design.description,
            "splits": len(design.splits),
            "rows": len(design.dataset),
            "classes": len(targets.classes),
            "smallest_class": round(targets.class_sizes.min()),
            "largest_class": round(targets.class_sizes.max()),
            "mean_words": len(corpus.tokens.numbers) / len(corpus),
            "words": len(corpus.words),
            "multilabel": targets.multilabel,
            "language": self.settings.get("languages", {}).get(design.corpus),
        }
        if verdict is None:
            return row | {"best": None, "verdict": ["Every cell failed."], "rivals": []}
        rivals = [self._row(t.rival) | t.row(verdict.choice) for t in verdict.pairwise_tests]
        return row | {
            "best": self._row(verdict.choice),
            "verdict": verdict.sentences,
            "rivals": rivals,
        }

    @cached_property
    def _verdicts(self) -> list[Recommendation]:
        found = (recommend(self._of(t), self._tester) for t in self._designs)
        return [verdict for verdict in found if verdict]

    def _ranks(self, tester: SignificanceTester) -> Row | None:
        return rank_methods(self._cells, tester.measure, self._rank_at, self._against)

    @cached_property
    def _tests(self) -> dict[str, list[Row]]:
        return self._tests_by(self._tester)

    def _tests_by(self, tester: SignificanceTester) -> dict[str, list[Row]]:
        """Test one method in each design: the same one in all tables, whatever the measure."""
        best = self.friedman["best"][0] if self.friedman else None
        found: dict[str, list[Row]] = {
            name: [] for name in ("significance", "wins", "over_sizes", "size_ranks")
        }
        for verdict in self._verdicts:
            cells = self._of(verdict.choice.design)
            reference = self._against or best or verdict.choice.name
            tests, tallies = tester.size_for_size(cells, reference)
            found["significance"] += tests
            found["wins"] += tallies
            found["over_sizes"] += tester.over_sizes(cells, reference)
            found["size_ranks"] += size_ranks(cells, tester.measure)
        return found


def _record_lines(document: Row) -> list[str]:
    lines = [f"{name}: {value}" for name, value in comparison.record_lines(document)]
    return [*lines, ", ".join(f"{name} {v}" for name, v in document["versions"].items())]


def _write(path: Place, make: Callable[[], bytes]) -> None:
    with atomic_write(path) as stream:  # opened first, so that a bad path costs no work
        stream.write(make())
