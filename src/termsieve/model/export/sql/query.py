"""One SELECT that labels every row of a table."""

from collections.abc import Sequence

from termsieve.model.export.description import Description
from termsieve.model.export.sql.answers import answering_steps, class_table
from termsieve.model.export.sql.dialects import DIALECTS, Dialect, Step, identifier, table_name
from termsieve.model.export.sql.terms import finding_steps, term_tables
from termsieve.model.export.sql.words import WordSteps
from termsieve.text.inputs import COLUMN_SEPARATOR

_HEADER = """\
-- A text classifier for {title}, exported by termsieve. It needs no extension or function.
-- It gives every row and column of the table, then `prediction` and `confidence`.
--
-- The model comes first. Terms are numbered from the best, and their weights read class:weight.
-- The character tables derive from Unicode data: Copyright (c) Unicode, Inc., under the Unicode
-- License v3, https://www.unicode.org/license.txt
"""
_ROW = "termsieve_row"


def scoring_query(model: Description, target: str, table: str, columns: Sequence[str]) -> str:
    """Return the query that reads these text columns of `table`."""
    dialect = DIALECTS[target]
    steps = [
        # First, so that no other step's name can hide the table.
        _source(dialect, table, columns),
        class_table(model, dialect),
        *term_tables(model, dialect),
        *WordSteps(model, dialect).steps,
        *finding_steps(model, dialect),
        *answering_steps(model),
    ]
    listed = ",\n".join(map(str, steps))
    return f"""{_HEADER.format(title=dialect.title)}WITH
{listed}
SELECT {dialect.all_columns.format(row="original")}, answers.prediction, answers.confidence
FROM source JOIN answers USING (id)
ORDER BY source.id
"""


def _source(dialect: Dialect, table: str, columns: Sequence[str]) -> Step:
    cells = (f"coalesce(CAST({_ROW}.{identifier(name)} AS text), '')" for name in columns)
    text = f" || {dialect.literal(COLUMN_SEPARATOR)}\n    || ".join(
        f'({cell} COLLATE "C")' for cell in cells
    )
    body = f"""SELECT row_number() OVER () AS id, {_ROW} AS original,
    {text} AS text
  FROM {table_name(table)} AS {_ROW}"""
    return Step("source", body, materialized=True)
