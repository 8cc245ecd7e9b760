"""Fields: further columns, whose values become terms such as `team=Finance` and `amount 50–200`.

A row gets one more token for each field. Its word is BREAK, the field's name, BREAK, and the rest
of the term. No text gives such a word, since BREAK is always a token by itself.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from termsieve.support.arrays import Array, ArrowArray
from termsieve.support.errors import InputError
from termsieve.text.inputs import BREAK, Texts, fields_of
from termsieve.text.settings import Field
from termsieve.text.strings import StringArray, StringIndex, TokenIds

_MISSING = " (missing)"
_CONTROLS = re.compile("[\0-\x1f\x7f]")


class FieldValue(NamedTuple):
    """What a field must hold in a row for one of its terms to count there.

    `value` is a category as `category_key` gives it, or an exact number. Otherwise the term is a
    bin, low ≤ number < high, of which one end may be None. With all three None, it is missing.
    """

    field: Field
    value: str | float | None = None
    low: float | None = None
    high: float | None = None


def tidied(value: str) -> str:
    """Return a value in composed form, with no outer white space and single spaces within."""
    return unicodedata.normalize("NFC", " ".join(_CONTROLS.sub(" ", value).split()))


def category_key(value: str) -> str:
    """Return what the spellings of one category share. It is empty for a missing value."""
    return tidied(value).lower()


def number_text(number: float) -> str:
    """Return the shortest exact spelling of a number, with no point if it is whole."""
    return repr(number + 0.0).removesuffix(".0")


def is_field_value(words: StringArray) -> Array:
    """Mark the words, or the terms, that are values of a field."""
    is_marked = words.data[words.offsets[:-1]] == ord(BREAK)
    return np.asarray(is_marked & (np.diff(words.offsets) > 2))


def field_numbers(words: StringArray, fields: Sequence[Field]) -> Array:
    """Return for each word, or term, the place of its field among `fields`; -1 for other words."""
    places = {tidied(field.name): place for place, field in enumerate(fields)}
    own = np.flatnonzero(is_field_value(words))
    numbers = np.full(len(words), -1, np.int32)
    numbers[own] = [places.get(word.split(BREAK)[1], -1) for word in words.take(own).tolist()]
    return numbers


def field_word(name: str, fields: Sequence[Field], as_written: bool = False) -> str | None:
    """Return the word of a term that is shown, or typed, as `name`; None if it is no field's.

    A category is spelled as the tokens of rows spell it or, with `as_written`, as `name` does.
    """
    name = tidied(name)
    for field in fields:
        own = tidied(field.name)
        if name[: len(own)].lower() != own.lower():
            continue
        if rest := _read(field, name[len(own) :]):
            if field.kind == "category" and rest != _MISSING and not as_written:
                key = rest[1:].lower()
                rest = f"={_spellings(field).get(key, key)}"
            return _word(field, rest)
    return None


def field_value(word: str, fields: Sequence[Field]) -> FieldValue:
    """Return the condition that a field value's word stands for."""
    _, name, rest = word.split(BREAK)
    field = next(field for field in fields if tidied(field.name) == name)
    if rest == _MISSING:
        return FieldValue(field)
    if field.edges:
        place = _bins(field).index(rest)
        ends = [None, *field.edges, None]
        return FieldValue(field, low=ends[place], high=ends[place + 1])
    return FieldValue(field, float(rest[1:]) if field.kind == "number" else category_key(rest[1:]))


def spelled_as_in(terms: StringArray, fields: Sequence[Field]) -> tuple[Field, ...]:
    """Return the fields with the spellings that these terms have, and no others."""
    numbers = field_numbers(terms, fields)
    spelled = []
    for place, field in enumerate(fields):
        rests = [
            word.split(BREAK)[2] for word in terms.take(np.flatnonzero(numbers == place)).tolist()
        ]
        values = sorted(rest[1:] for rest in rests if rest != rest.lower())
        spelled.append(replace(field, spellings=tuple(values)))
    return tuple(spelled)


def check_fields(fields: Sequence[Field]) -> None:
    """Refuse fields whose terms could not be told apart, or whose bins are out of order."""
    names = [tidied(field.name).lower() for field in fields]
    for field, name in zip(fields, names, strict=True):
        if not name:
            raise InputError("A field has no name; give its column one.")
        if sum(other == name or name.startswith(f"{other}=") for other in names) > 1:
            raise InputError(f"The field {field.name!r} is named like another; rename one of them.")
        if field.edges and field.kind != "number":
            raise InputError(f"The field {field.name!r} is a category, and so cannot have edges.")
        if not all(a < b for a, b in pairwise([-math.inf, *field.edges, math.inf])):
            raise InputError(f"The edges of the field {field.name!r} must rise.")


def field_tokens(texts: Texts, fields: Sequence[Field]) -> tuple[StringArray, Array] | None:
    """Return the distinct words of the texts' field values, and a rows × fields table of ids.

    Plain texts, such as the words that a user types, have no field values and give None.
    """
    columns = fields_of(texts)
    if not (fields and columns):
        return None
    require_fields(columns, fields)
    index = StringIndex()
    numbers = np.empty((len(texts), len(fields)), np.int32)
    for place, field in enumerate(fields):
        rests, codes = _values(field, columns[field.name])
        words = StringArray.of([_word(field, rest) for rest in rests])
        numbers[:, place] = index.add(words.spans())[codes]
    return StringArray.known_to(index), numbers


def require_fields(columns: Iterable[object], fields: Sequence[Field]) -> None:
    """Refuse rows that lack the column of a field."""
    found = set(columns)
    if absent := [repr(field.name) for field in fields if field.name not in found]:
        raise InputError(
            f"The model reads the field{'s' if len(absent) > 1 else ''} {', '.join(absent)}, "
            "which these rows lack; give a table that has every column used in training."
        )


def with_field_tokens(tokens: TokenIds, numbers: Array) -> TokenIds:
    """Return the tokens with a row of `numbers` after those of each text."""
    width = numbers.shape[1]
    merged = np.insert(tokens.numbers, tokens.offsets[1:].repeat(width), numbers.ravel())
    return TokenIds(merged, tokens.offsets + width * np.arange(len(tokens.offsets)))


def category_names(field: Field, column: ArrowArray) -> tuple[list[str], Array]:
    """Return a column's values as the field spells them, or "" if missing, and each row's place."""
    from termsieve.text.field_columns import distinct_strings

    strings, codes = distinct_strings(field.name, column)
    spellings = _spellings(field)
    return [spellings.get(key, key) for key in map(category_key, strings)], codes


def _word(field: Field, rest: str) -> str:
    return f"{BREAK}{tidied(field.name)}{BREAK}{rest}"


def _values(field: Field, column: ArrowArray) -> tuple[list[str], Array]:
    """The terms that a column has, without the field's name, and each row's place among them."""
    from termsieve.text.field_columns import numbers_in

    if field.kind == "category":
        names, codes = category_names(field, column)
        return [f"={name}" if name else _MISSING for name in names], codes
    numbers = numbers_in(field.name, column)
    if field.edges:
        places = np.searchsorted(field.edges, numbers, "right") + np.isnan(numbers)
        used, codes = np.unique(places, return_inverse=True)
        bins = [*_bins(field), _MISSING]
        return [bins[place] for place in used], codes
    distinct, codes = np.unique(numbers, return_inverse=True)
    return [_MISSING if math.isnan(n) else f"={number_text(n)}" for n in distinct.tolist()], codes


def _spellings(field: Field) -> Mapping[str, str]:
    return {spelling.lower(): spelling for spelling in field.spellings}


def _bins(field: Field) -> list[str]:
    edges = [number_text(edge) for edge in field.edges]
    return [f" <{edges[0]}", *(f" {a}–{b}" for a, b in pairwise(edges)), f" ≥{edges[-1]}"]


def _read(field: Field, rest: str) -> str | None:
    """The field's own form of what follows its name in a typed term, if it can have that."""
    if rest.lower() == _MISSING:
        return _MISSING
    if field.edges:
        return {_as_keyed(own): own for own in _bins(field)}.get(_as_keyed(rest))
    sign, value = rest.lstrip()[:1], rest.lstrip()[1:].lstrip()
    if sign != "=" or not value:
        return None
    if field.kind == "category":
        return f"={value}"
    try:
        return f"={number_text(float(value))}" if math.isfinite(float(value)) else None
    except ValueError:
        return None


def _as_keyed(rest: str) -> str:
    """A bin's name in the signs that every keyboard has."""
    return rest.replace("–", "-").replace("≥", ">=")
