"""A table as a paper prints it, before it becomes LaTeX, Markdown or text."""

from dataclasses import dataclass, field
from typing import NamedTuple

from termsieve.report.tables import Row, aligned, wrapped

_SCORE_STARTS = ("0.", "1.")
_MOST_COLUMNS = 5  # of methods; with more methods than this and than sizes, they become rows


class Cell(NamedTuple):
    """One entry of a table."""

    text: str
    spread: str = ""
    mark: str = ""
    bold: bool = False
    note: str = ""  # follows the rest


@dataclass(frozen=True)
class Table:
    """Rows of cells. The first row and the first `stub` columns are headings."""

    name: tuple[str, ...]  # from which its label is made
    caption: str
    rows: list[list[Cell]]
    footer: list[list[Cell]] = field(default_factory=list)
    stub: int = 1
    prose: bool = False  # the last column is running text, which may take several lines

    def turned_if_wide(self) -> "Table":
        """Return the table with rows and columns exchanged, if that makes it narrower."""
        if len(self.rows[0]) - 1 <= max(_MOST_COLUMNS, len(self.rows) - 1):
            return self
        corner, *headings = self.rows[0]
        labelled = [[Cell(f"Method / {corner.text.lower()}"), *headings], *self.rows[1:]]
        turned = [list(column) for column in zip(*labelled, *self.footer, strict=True)]
        return Table(self.name, self.caption, turned)


def cells(line: Row) -> list[Cell]:
    """Format plain values: fractions with three decimals, and a dash for None."""
    return [Cell(_formatted(value)) for value in line]


def _formatted(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 3) + 0.0:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "–" if value is None else str(value)


def best_in_bold(row: list[Cell], first: int) -> list[Cell]:
    """Mark the highest of the scores from this column on, unless all are equal."""
    scores = [cell.text for cell in row[first:] if cell.text[:2] in _SCORE_STARTS]
    best = max(scores) if len(set(scores)) > 1 else None
    return row[:first] + [cell._replace(bold=cell.text == best) for cell in row[first:]]


def p_cell(p: float) -> Cell:
    """Format a p-value."""
    return Cell("< 0.001" if p < 0.001 else f"{p:.3f}")


def capital(text: str) -> str:
    """Begin a text with a capital letter, and leave the rest as it is."""
    return text[:1].upper() + text[1:]


def table_text(table: Table) -> str:
    """Format a table for the terminal, where the best scores have a star."""
    lines: list[Row] = [[*map(_cell_text, row)] for row in table.rows + table.footer]
    return wrapped(table.caption.replace(" is bold", " has a star")) + aligned(lines, "  ")


def _cell_text(cell: Cell) -> str:
    is_best = cell.bold and cell.text[:2] in _SCORE_STARTS
    text = f"{cell.text}*" if is_best else cell.text
    return " ".join(filter(None, [text, cell.spread and f"± {cell.spread}", cell.mark, cell.note]))
