"""Tables, and a whole comparison, as Markdown."""

import re

from termsieve.report.comparison import Data, failures, record_lines
from termsieve.report.printed import Cell, Table
from termsieve.report.tables import one_line

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def comparison_markdown(document: Data, tables: list[Table]) -> str:
    """Format a comparison's tables, its recommendations and its record."""
    blocks = [*map(table_markdown, tables)]
    blocks += map(markdown, [*document["summary"].splitlines(), *failures(document)])
    blocks.append("\n".join(f"- {markdown(f'{n}: {v}')}" for n, v in record_lines(document)))
    return "\n\n".join(blocks) + "\n"


def table_markdown(table: Table) -> str:
    """Format a table below its caption."""
    heading, *lines = ([*map(_cell, row)] for row in table.rows + table.footer)
    left = len(heading) if table.prose else table.stub
    rule = ["---" if column < left else "---:" for column in range(len(heading))]
    rows = "\n".join(f"| {' | '.join(line)} |" for line in (heading, rule, *lines))
    return f"{markdown(table.caption)}\n\n{rows}"


def _cell(cell: Cell) -> str:
    text = f"**{markdown(cell.text)}**" if cell.bold else markdown(cell.text)
    return " ".join(filter(None, [text, cell.spread and f"± {cell.spread}", cell.mark, cell.note]))


def markdown(text: str) -> str:
    """Escape text for one line of Markdown."""
    return re.sub(r"[\\`*_{}\[\]#!|~$]", r"\\\g<0>", one_line(text)).translate(_ENTITIES)
