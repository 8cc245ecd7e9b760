"""The little in which DuckDB and PostgreSQL differ, and how values are written for both."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from termsieve.support.errors import InputError

_WIDTH = 100
_NAME_PART = r'"(?:[^"]|"")+"|[^."]+'
# dbt reads a file as a Jinja template first.
_OPENS_JINJA = re.compile(r"\{(?=[{%#])")


class Step(NamedTuple):
    """A common table expression."""

    name: str  # with its columns, where the body does not name them
    body: str
    comment: str = ""
    materialized: bool = False

    def __str__(self) -> str:
        comment = textwrap.wrap(self.comment, _WIDTH, initial_indent="-- ", subsequent_indent="-- ")
        opening = "AS MATERIALIZED (" if self.materialized else "AS ("
        return "\n".join([*comment, f"{self.name} {opening}", f"  {self.body}", ")"])


@dataclass(frozen=True)
class Dialect:
    """Format strings for what each database writes in its own way."""

    title: str
    all_columns: str  # of a row that is held as one value
    not_ascii: str  # tests the column `text`
    has_match: str
    matches: str  # an array of all the matches
    filtered: str  # each `word` of `array` that meets `condition`
    series: str  # a row for each number from 1
    nfc: str
    from_hex: str
    finite: str  # the float that a text spells, or NULL if it is too large
    whole_match: str  # in a replacement
    code_points: tuple[str, str]  # in a regular expression: up to U+FFFF, and above
    has_lookahead: bool
    holds_nul: bool

    def literal(self, value: Any) -> str:
        """Write a text, a number, a truth value or None. Text never holds what cannot be seen."""
        if value is None:
            return "NULL"
        if not isinstance(value, str):
            return repr(value).upper() if isinstance(value, bool) else repr(value)
        if re.search("[\ud800-\udfff]", value) or ("\0" in value and not self.holds_nul):
            raise InputError(f"{self.title} cannot hold the text {value!a}; rename that class.")
        braces = {match.start() for match in _OPENS_JINJA.finditer(value)}

        def is_plain(place: int) -> bool:
            # What a backslash means in PostgreSQL depends on a setting.
            return value[place].isprintable() and value[place] != "\\" and place not in braces

        pieces = []
        for plain, places in groupby(range(len(value)), is_plain):
            run = [value[place] for place in places]
            pieces += [quoted("".join(run))] if plain else [f"chr({ord(c)})" for c in run]
        return " || ".join(pieces) or "''"

    def values(self, rows: Iterable[Iterable[Any]], packed: bool = False) -> str:
        """Write a VALUES list, with one row on each line unless `packed`."""
        lines: list[str] = []
        for row in rows:
            written = f"({', '.join(map(self.literal, row))})"
            if packed and lines and len(lines[-1]) + len(written) < _WIDTH - 5:
                lines[-1] += f", {written}"
            else:
                lines.append(written)
        return "VALUES\n  " + ",\n  ".join(lines)

    def escaped(self, point: int) -> str:
        """Write a code point for a regular expression, inside or outside a character class."""
        if point < 0x80 and chr(point).isalnum():
            return chr(point)
        return self.code_points[point > 0xFFFF] % point


DIALECTS = {
    "duckdb": Dialect(
        title="DuckDB",
        all_columns="{row}.*",
        not_ascii="strlen(text) > length(text)",
        has_match="regexp_matches({text}, {pattern})",
        matches="regexp_extract_all({text}, {pattern})",
        filtered="[word FOR word IN {array} IF {condition}]",
        series="unnest(generate_series(1, {last}))",
        nfc="nfc_normalize({text})",
        from_hex="CAST('0x' || {digits} AS integer)",
        finite="nullif(nullif(TRY_CAST({text} AS double), 'inf'), '-inf')",
        whole_match="\\0",
        code_points=("\\x{%x}", "\\x{%x}"),
        has_lookahead=False,
        holds_nul=True,
    ),
    "postgres": Dialect(
        title="PostgreSQL",
        all_columns="({row}).*",
        not_ascii="octet_length(text) > length(text)",
        has_match="{text} ~ {pattern}",
        matches="ARRAY(SELECT found[1] FROM regexp_matches({text}, {pattern}, 'g') AS found)",
        filtered="ARRAY(SELECT word FROM unnest({array}) AS word WHERE {condition})",
        series="generate_series(1, {last})",
        nfc="normalize({text}, NFC)",
        from_hex="CAST(CAST('x' || lpad({digits}, 8, '0') AS bit(32)) AS integer)",
        finite=(
            "CASE WHEN abs(CAST({text} AS numeric)) < 1e-307 THEN 0\n      "
            "WHEN abs(CAST({text} AS numeric)) < 1.797e308 "
            "THEN CAST({text} AS double precision) END"
        ),
        whole_match="\\&",
        code_points=("\\u%04x", "\\U%08x"),
        has_lookahead=True,
        holds_nul=False,
    ),
}


def quoted(text: str) -> str:
    """Write a string as it is, with its backslashes: for our own regular expressions."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    """Write the name of a column, a table or a schema."""
    if not name or re.search("[\0\ud800-\udfff]", name):
        raise InputError(f"SQL cannot name a column or a table {name!a}; give another with --text.")
    return '"' + name.replace('"', '""') + '"'


def table_name(name: str) -> str:
    """Write `table` or `schema.table`. A part that holds a dot or a quote comes in quotes."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", name):
        return identifier(name)
    parts = re.findall(_NAME_PART, name)
    return ".".join(identifier(p[1:-1].replace('""', '"') if p[0] == '"' else p) for p in parts)


def double(value: float | str) -> str:
    """Write a number or a column as a float: a literal would be a decimal."""
    return f"CAST({value} AS double precision)"


def as_text(cell: str) -> str:
    """Write a cell as text that is never NULL, and is compared by its characters alone."""
    return f"(coalesce(CAST({cell} AS text), '') COLLATE \"C\")"
