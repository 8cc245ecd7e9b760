"""Export of a linear model as source code: a query, or the model's data inside a small runtime."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from termsieve.model.contents import ModelData
from termsieve.model.export.description import (
    FIELD_SPACES,
    NO_NUMBER,
    PLAIN_NUMBER,
    Description,
    describe,
)
from termsieve.model.export.limits import DATABASES, PROGRAMS
from termsieve.model.export.sql.query import scoring_query
from termsieve.model.export.unicode import (
    PROPERTY,
    character_class,
    character_tables,
    property_points,
)
from termsieve.model.scope import LEAST_PROBABILITY
from termsieve.support.cells import NO_CATEGORY, WHOLE_NUMBER
from termsieve.support.errors import InputError, check_name
from termsieve.text.cleaning import Edit
from termsieve.text.inputs import COLUMN_SEPARATOR
from termsieve.text.languages.affixes import Replacement
from termsieve.text.settings import Field

_RUNTIMES = {"python": "runtime.py.txt", "javascript": "runtime.mjs"}
_EXTENSIONS = {".py": "python", ".js": "javascript", ".mjs": "javascript"}
_ALIASES = {"postgresql": "postgres"}
_SLOT = "__MODEL__"
_LARGEST_SAFE_INTEGER = 2**53 - 1
_NEEDS_A_LOOK = re.compile(r"[^ -~\n]|['<]")


def javascript(contents: ModelData) -> str:
    """Return an ES module that is also safe inside <script type="module">.

    It exports `classes`, `predict(text)`, `probabilities(text)` and `explain(text, label)`.
    Raises InputError, with a sentence for the user, if the model cannot be exported.
    """
    return exported(contents, "javascript")


def exported(
    contents: ModelData,
    target: str,
    *,
    table: str | None = None,
    columns: str | Sequence[str] | None = None,
) -> str:
    """Return the model's source code for `target`. SQL reads the text `columns` of `table`."""
    model = describe(contents, target)
    if target in DATABASES:
        if not table:
            raise InputError("Name the table that holds the texts, with --table or table=.")
        return scoring_query(model, target, table, text_columns(contents, columns))
    if table or columns:
        raise InputError(f"A table and its columns are only for SQL, and not for {target}.")
    runtime = Path(__file__).with_name(_RUNTIMES[target]).read_text(encoding="utf-8")
    lines = (
        f'"{name}":{json.dumps(value, ensure_ascii=False, separators=(",", ":"))}'
        for name, value in _data(model, target).items()
    )
    return runtime.replace(_SLOT, "{\n" + _NEEDS_A_LOOK.sub(_escaped, ",\n".join(lines)) + "\n}")


def text_columns(contents: ModelData, columns: str | Sequence[str] | None) -> list[str]:
    """Return the columns that a query reads: those given, those of training, or else `text`."""
    if isinstance(columns, str):
        return [columns]
    return list(columns or contents.about.text_columns or ["text"])


def target_for(path: str | os.PathLike[str], to: str | None) -> str:
    """Return the export target: `to` if given, or else the one for the file's extension."""
    if to is not None:
        name = str(to).lower()
        return check_name("export target", _ALIASES.get(name, name), [*PROGRAMS, *DATABASES])
    if (extension := Path(path).suffix.lower()) not in _EXTENSIONS:
        raise InputError(
            "Name what to export to, python, javascript, duckdb or postgres, with --to or to=."
        )
    return _EXTENSIONS[extension]


def _escaped(match: re.Match[str]) -> str:
    """Escape a character that could end a string or a script, or be invisible to a reader."""
    character = match[0]
    if character.isascii():
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]


def _data(model: Description, target: str) -> dict[str, Any]:
    """Return the model as JSON data for a runtime.

    Users' strings are only ever values in lists, so no name means anything to a runtime.
    """
    for label in model.classes if target == "javascript" else ():
        if isinstance(label, int) and abs(label) > _LARGEST_SAFE_INTEGER:
            raise InputError(f"JavaScript cannot hold the label {label}; train with it as text.")
    contents = model.contents
    scope = contents.scope
    return {
        "classes": model.classes,
        "rule": asdict(contents.rule),
        "scope": scope and [scope.bias, scope.slopes, LEAST_PROBABILITY, scope.weights.tolist()],
        "damping": contents.weighting.damping,
        "pivot": contents.weighting.pivot,
        "bias": model.bias,
        "terms": model.terms,
        "columns": text_columns(contents, None),
        "separator": COLUMN_SEPARATOR,
        "fields": [_field(model, field) for field in contents.preparation.fields],
        "cells": _cell_patterns() if contents.preparation.fields else {},
        "edits": list(map(_edit, model.edits)),
        "respellings": list(model.respellings.items()),
        "stopWords": model.stop_words,
        "stemming": [[r.pattern.pattern, _new(r.new), r.backwards] for r in model.rules],
        **character_tables(contents.preparation, model.alphabet),
    }


def _cell_patterns() -> dict[str, str]:
    return {
        "spaces": f"[{FIELD_SPACES}]+",
        "noCategory": NO_CATEGORY,
        "whole": WHOLE_NUMBER,
        "number": PLAIN_NUMBER,
        "noNumber": NO_NUMBER,
        "digit": f"[{character_class(property_points('Nd'), chr)}]",
    }


def _field(model: Description, field: Field) -> list[Any]:
    """Its name and kind, each value with its column, and each bin's column and ends."""
    listed = []
    bins = []
    for column, (own, value, low, high) in model.field_values.items():
        if own == field and low is None and high is None:
            listed.append([value, column])
        elif own == field:
            bins.append(
                [column, "-Infinity" if low is None else low, "Infinity" if high is None else high]
            )
    return [field.name, field.kind, listed, bins]


def _edit(edit: Edit) -> list[Any]:
    new = _new(edit.new) if edit.insertion is None else ["insertion", edit.insertion]
    return [_pattern(edit), new, edit.closer]


def _pattern(edit: Edit) -> str:
    """JavaScript has no flags inside a pattern, so the runtimes always set this one."""
    pattern = edit.portable.removeprefix("(?s)")
    return PROPERTY.sub(lambda match: character_class(property_points(match[1]), chr), pattern)


def _new(new: str | Replacement) -> list[Any]:
    return ["text", new] if isinstance(new, str) else new.as_data()
