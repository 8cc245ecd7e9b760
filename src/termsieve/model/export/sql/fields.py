"""The steps of a query that find the terms of a row's fields."""

import sys
from collections.abc import Iterator
from functools import cache

import numpy as np

from termsieve.model.export.description import (
    FIELD_SPACES,
    NO_NUMBER,
    PLAIN_NUMBER,
    Description,
)
from termsieve.model.export.sql.dialects import Dialect, Step, as_text, double, identifier, quoted
from termsieve.model.export.unicode import character_class, property_points
from termsieve.support.cells import NO_CATEGORY, WHOLE_NUMBER
from termsieve.text.fields import FieldValue
from termsieve.text.settings import Field


def field_cells(model: Description, row: str) -> dict[str, str]:
    """Return, by the name that it gets in `texts`, the text of each field that has a term."""
    used = _used_fields(model)
    return {name: as_text(f"{row}.{identifier(field.name)}") for name, field, _ in used}


def _used_fields(model: Description) -> Iterator[tuple[str, Field, dict[int, FieldValue]]]:
    for place, field in enumerate(model.contents.preparation.fields, 1):
        if own := {column + 1: v for column, v in model.field_values.items() if v.field == field}:
            yield f"field_{place}", field, own


def field_steps(model: Description, dialect: Dialect) -> tuple[list[Step], list[str]]:
    """Return the steps that read the fields, and the selects that give `(id, number)` of them."""
    steps = []
    found = []
    for name, field, own in _used_fields(model):
        keys = [str(each.value) for each in own.values()]
        value = _number(dialect) if field.kind == "number" else _category(keys, dialect)
        body = f"""SELECT id, {value} AS value
  FROM (SELECT id, {_tidied(name, dialect)} AS cell FROM texts) AS cells"""
        steps.append(Step(name, body, materialized=True))

        if listed := [(v.value, number) for number, v in own.items() if v.value is not None]:
            steps.append(
                Step(f"{name}_terms (listed, number)", dialect.values(listed, packed=True))
            )
            key = double("listed") if field.kind == "number" else "listed"
            found.append(f"SELECT id, number FROM {name} JOIN {name}_terms ON value = {key}")
        if ranges := [(_test(v), number) for number, v in own.items() if v.value is None]:
            cases = "".join(f"\n    WHEN {test} THEN {number}" for test, number in ranges)
            found.append(f"SELECT id, CASE{cases}\n  END AS number FROM {name}")
    return steps, found


def _test(value: FieldValue) -> str:
    low = [] if value.low is None else [f"value >= {double(value.low)}"]
    high = [] if value.high is None else [f"value < {double(value.high)}"]
    return " AND ".join(low + high) or "value IS NULL"


def _tidied(text: str, dialect: Dialect) -> str:
    points = np.array([ord(c) for c in FIELD_SPACES if c != "\0" or dialect.holds_nul])
    spaces = quoted(f"[{character_class(points, dialect.escaped)}]+")
    return f"trim(regexp_replace({text},\n    {spaces}, ' ', 'g'))"


def _number(dialect: Dialect) -> str:
    def has(pattern: str) -> str:
        return dialect.has_match.format(text="cell", pattern=quoted(pattern))

    digit = f"[{character_class(property_points('Nd'), dialect.escaped)}]"
    refusal = double("'not a plain number: ' || cell")
    return f"""CASE WHEN {has(PLAIN_NUMBER)}
    THEN {dialect.finite.format(text="cell")}
    WHEN {has(NO_NUMBER)} THEN NULL
    WHEN {has(digit)}
    THEN {refusal} END"""


def _category(keys: list[str], dialect: Dialect) -> str:
    """Lower the cell as Python does, as far as that could make it one of `keys`."""
    text = dialect.nfc.format(text="cell")
    letters = set("".join(keys))
    capitals = {old: new for old, new in _capitals().items() if letters.issuperset(new)}
    if "ς" in letters:
        cased = {c for c in letters | {"Σ", *capitals} if c.lower() != c.upper()}
        inside = character_class(np.array(sorted(map(ord, cased))), dialect.escaped)
        text = f"regexp_replace({text}, '([{inside}a-zA-Z])Σ([^{inside}a-zA-Z]|$)', '\\1ς\\2', 'g')"
    for old, new in capitals.items():
        text = f"replace({text}, {dialect.literal(old)}, {dialect.literal(new)})"
    text = f"regexp_replace(lower({text}), {quoted(WHOLE_NUMBER)}, '\\1')"
    return f"nullif(regexp_replace({text},\n    {quoted(NO_CATEGORY)}, ''), '')"


@cache
def _capitals() -> dict[str, str]:
    """The capitals that are not ASCII. What `lower` does with them depends on the database."""
    characters = map(chr, range(0x80, sys.maxunicode + 1))
    return {c: c.lower() for c in characters if c.lower() != c}
