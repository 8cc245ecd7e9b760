"""The result of `select`: terms with their rates and examples, as tables, a chart or a page."""

import os
from dataclasses import dataclass, replace
from typing import Any

from termsieve.report import terms as views
from termsieve.report.tables import Format, rendered, wrapped
from termsieve.support.errors import counted
from termsieve.support.files import atomic_write
from termsieve.support.frames import as_frame
from termsieve.support.machine import versions

Row = dict[str, Any]

_COLUMNS = (
    *("term", "score", "class", "direction", "documents"),
    *(f"rate_{side}{end}" for side in ("in_class", "outside") for end in ("", "_low", "_high")),
)


@dataclass(frozen=True)
class Findings:
    """All that the terminal, the chart and the page show."""

    rows: list[Row]
    shareable: list[Row]  # the rows without examples, and without anybody's details
    classes: list[Row]  # every one, with its group and its number of texts
    texts: int
    copies: int | None
    source: str  # a sentence that says which rows were counted
    notes: list[str]
    are_keywords: bool  # or else a method's terms
    by: str | None
    small_groups: list[str]  # of so few rows that their names may be somebody's details
    settings: Row


class TermList:
    """The result of `termsieve.select`, which is the only way to make one.

    Printing it gives a table, and a notebook shows a chart with examples.

    Attributes
    ----------
    rows : list of dict
        A row for each term, in the order of the list.
    terms : list of str
        The terms alone.
    texts : int
        How many texts were counted.
    copies : int or None
        How many rows were not, because they repeat a text. None if every row was counted.
    notes : list of str
        What a reader must know: which rows were counted, and how the terms are ordered.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["my parcel is late", "late again", "a good price", "the price is fair"]
    >>> found = ts.select(texts, ["delivery", "delivery", "billing", "billing"], k=2)
    >>> found.to_frame()[["term", "class", "rate_in_class"]]
        term     class  rate_in_class
    0   late  delivery            1.0
    1  price   billing            1.0
    """

    _findings: Findings

    @property
    def rows(self) -> list[Row]:
        """A row for each term, in the order of the list."""
        return self._findings.rows

    @property
    def terms(self) -> list[str]:
        """The terms alone."""
        return [row["term"] for row in self.rows]

    @property
    def texts(self) -> int:
        """How many texts were counted."""
        return self._findings.texts

    @property
    def copies(self) -> int | None:
        """How many rows were left out as copies."""
        return self._findings.copies

    @property
    def notes(self) -> list[str]:
        """What a reader must know."""
        return [self._findings.source, *self._findings.notes]

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return self.to_text() + "".join(map(wrapped, self.notes))

    def _repr_html_(self) -> str:
        return self._html("terms.html")

    def to_text(self) -> str:
        """Format the terms as a table for the terminal.

        Returns
        -------
        str
            Keywords under their classes, or a method's terms in its own order.
        """
        if self._findings.are_keywords:
            return views.panels_text(self._panels())
        return views.ranked_text(self.rows)

    def to_frame(self) -> Any:
        """Convert the terms to a pandas frame.

        Returns
        -------
        pandas.DataFrame
            A row for each term, with every column. Each example is one string.
        """
        return as_frame(self._quoted_rows(), self._names(wide=True))

    def to_csv(self, wide: bool = False) -> str:
        """Format the terms as CSV that is safe to open in a spreadsheet.

        Parameters
        ----------
        wide : bool, default=False
            Give every column, with the examples.

        Returns
        -------
        str
            A header, and a line for each term.
        """
        return self._table(self._quoted_rows(), wide, "csv")

    def to_json(self, wide: bool = False) -> str:
        """Format the terms as JSON.

        Parameters
        ----------
        wide : bool, default=False
            Give every column, with the examples.

        Returns
        -------
        str
            A list with an object for each term.
        """
        return self._table(self.rows, wide, "json")

    def without_texts(self) -> "TermList":
        """Leave out the examples, and the terms and forms that may be somebody's details.

        Returns
        -------
        TermList
            A list that quotes no text, and names no group of very few rows. Notes count what it
            lacks.
        """
        found = self._findings
        notes = list(found.notes)
        if hidden := len(found.rows) - len(found.shareable):
            terms = counted(hidden, "term")
            notes.append(f"Left out {terms} of too few texts, which may be somebody's details.")
        aliases = {name: f"(unnamed {n})" for n, name in enumerate(found.small_groups, 1)}
        if aliases:
            groups = counted(len(aliases), "group")
            notes.append(f"Did not name {groups} of too few rows, which may be somebody's details.")

        def unnamed(row: Row) -> Row:
            return row | {"group": aliases[row["group"]]} if row.get("group") in aliases else row

        rows = list(map(unnamed, found.shareable))
        classes = list(map(unnamed, found.classes))
        return term_list(replace(found, rows=rows, classes=classes, notes=notes))

    def save_figure(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Draw the first terms of each class on a 16:9 slide.

        Parameters
        ----------
        path : str or path-like
            A file that ends in .png, .svg, .pdf or .eps.
        title : str, optional
            The chart's title. By default it names the classes.
        """
        from termsieve.report.figures import save_figure
        from termsieve.report.term_chart import slide

        title = self._question() if title is None else title
        save_figure(path, slide(self._panels(), title, self._findings.source))

    def save_report(
        self, path: str | os.PathLike[str], quote_texts: bool = True, title: str | None = None
    ) -> None:
        """Write one HTML page that needs no network.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        quote_texts : bool, default=True
            If False, write the page of `without_texts`.
        title : str, optional
            The title of the page and its chart. By default it names the classes.
        """
        from termsieve.report.term_chart import slide, svg_address

        shown = self if quote_texts else self.without_texts()
        title = self._question() if title is None else title
        with atomic_write(path) as stream:
            chart = svg_address(slide(shown._panels(), title, shown._findings.source))
            page = shown._html("selection.html", title=title, chart_address=chart, script=None)
            stream.write(page.encode(errors="replace"))

    def _panels(self) -> list[views.Panel]:
        return views.panels_of(self._findings.classes, self.rows)

    def _question(self) -> str:
        return views.question(self._panels(), self._findings.by)

    def _quoted_rows(self) -> list[Row]:
        return [row | {"examples": [*map(views.quoted, row["examples"])]} for row in self.rows]

    def _names(self, wide: bool) -> list[str]:
        first = ["group"] if self._findings.by else []
        further = self.rows[0] if wide and self.rows else ()
        return list(dict.fromkeys([*first, *_COLUMNS, *further]))

    def _table(self, rows: list[Row], wide: bool, form: Format) -> str:
        names = self._names(wide)
        return "".join(rendered(names, [[[row[n] for n in names] for row in rows]], form))

    def _html(self, template: str, **values: Any) -> str:
        from termsieve.report.html import render

        quotes = any(row["examples"] for row in self.rows)
        document = vars(self._findings) | {"quotes": quotes, "versions": versions()}
        return render(template, document=document, panels=self._panels(), views=views, **values)


def term_list(findings: Findings) -> TermList:
    """Return the user's view of the findings."""
    made = TermList()
    made._findings = findings
    return made
