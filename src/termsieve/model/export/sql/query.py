"""One SELECT that labels every row of a table."""

from collections.abc import Sequence

from termsieve.model.export.description import Description
from termsieve.model.export.sql.answers import answering_steps, class_table
from termsieve.model.export.sql.dialects import (
    DIALECTS,
    Dialect,
    Step,
    as_text,
    identifier,
    table_name,
)
from termsieve.model.export.sql.fields import field_cells
from termsieve.model.export.sql.terms import finding_steps, term_tables
from termsieve.model.export.sql.words import WordSteps
from termsieve.text.inputs import COLUMN_SEPARATOR

_HEADER = """\
-- A text classifier for {title}, exported by termsieve. It needs no extension or function.
-- It gives every row and column of the table, then `prediction` and `confidence`.
--
-- The model comes first. Terms are numbered from the best, and have a weight for each class.
-- The character tables derive from Unicode data: Copyright (c) Unicode, Inc., under the Unicode
-- License v3, https://www.unicode.org/license.txt
"""
_ROW = "termsieve_row"


def scoring_query(model: Description, target: str, table: str, columns: Sequence[str]) -> str:
    """Return the query that reads these text columns of `table`."""
    dialect = DIALECTS[target]
    words = WordSteps(model, dialect)
    inputs = {"text": _text(dialect, columns), **field_cells(model, _ROW)}
    names = ", ".join(inputs)
    cells = ",\n    ".join(f"{cell} AS {name}" for name, cell in inputs.items())
    source = f"""SELECT row_number() OVER () AS place, {_ROW} AS original,
    {cells}
  FROM {table_name(table)} AS {_ROW}"""
    texts = f"""SELECT row_number() OVER () AS id, *
  FROM (SELECT DISTINCT {names} FROM termsieve_source) AS once"""
    steps = [
        class_table(model, dialect),
        *term_tables(model, dialect),
        Step("texts", texts, "A text that repeats is scored once.", materialized=True),
        *words.steps,
        *finding_steps(model, dialect, words.grammar),
        *answering_steps(model),
    ]
    listed = ",\n".join(map(str, steps))
    # The steps are nested, so that none of their names can hide the user's table.
    return f"""{_HEADER.format(title=dialect.title)}WITH
{Step("termsieve_source", source, materialized=True)},
termsieve_answers AS (WITH
{listed}
SELECT {names}, prediction, confidence FROM texts LEFT JOIN answers USING (id)
)
SELECT {dialect.all_columns.format(row="original")}, prediction, confidence
FROM termsieve_source LEFT JOIN termsieve_answers USING ({names})
ORDER BY place
"""


def _text(dialect: Dialect, columns: Sequence[str]) -> str:
    cells = (as_text(f"{_ROW}.{identifier(name)}") for name in columns)
    return f" || {dialect.literal(COLUMN_SEPARATOR)}\n    || ".join(cells)
