"""The tokenizer's character tables, reduced to what one model's terms need.

A word counts only through the characters that terms and stop words are spelled with: the
alphabet. Any run of other characters in it may be read as any other such run, since no term
matches either. Folds and compositions that merely turn one such run into another are left out.
"""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from termsieve.support.arrays import Array
from termsieve.text.automaton import KIND_BITS, KIND_MASK, Kind
from termsieve.text.characters import folds_for, tables_for
from termsieve.text.positions import clinging
from termsieve.text.settings import Preparation

PROPERTY = re.compile(r"\\p\{(\w+)\}")  # in a pattern for RE2, inside brackets
# The runtimes act on these whatever the terms are.
_SPECIAL = frozenset("0123456789#*i")
# These are composed by arithmetic.
_JAMO = range(0x1100, 0x1200)
_SYLLABLES = range(0xAC00, 0xD7A4)


def character_tables(preparation: Preparation, alphabet: set[str] | None) -> dict[str, Any]:
    """Return the tables that a runtime needs for the characters in `alphabet`, or for all."""
    kinds, folds, pairs = cut_tables(preparation, alphabet)
    # A folded character's own kind is never looked up, and may as well lengthen a run.
    for old in sorted(folds.keys() - set("".join(folds_for(preparation).values()))):
        kinds[ord(old)] = kinds[ord(old) - 1]
    starts = np.flatnonzero(np.diff(kinds, prepend=-1))
    return {
        "moves": tables_for(preparation).moves.tolist(),
        "clinging": f"[{character_class(clinging(preparation), chr)}]",
        "kinds": (np.diff(starts, append=len(kinds)) << KIND_BITS | kinds[starts]).tolist(),
        "folds": _runs(folds, step=1),
        "orders": _runs(_composition()[1], step=0),
        "pairs": _by_second(pairs),
    }


def cut_tables(
    preparation: Preparation, alphabet: set[str] | None
) -> tuple[Array, dict[str, str], dict[str, str]]:
    """Return each code point's kind, the folds that matter, and the pairs to compose."""
    kinds = tables_for(preparation).entries & KIND_MASK
    folds = folds_for(preparation)
    if alphabet is None:
        return kinds, dict(sorted(folds.items())), _composition()[0]
    pairs, active = _pairs_for(alphabet | _SPECIAL)
    return kinds, _cut_folds(folds, kinds, active), pairs


def character_class(points: Array, written: Callable[[int], str]) -> str:
    """Return the inside of a regular expression's brackets, for code points in order."""
    runs = np.split(points, np.flatnonzero(np.diff(points) > 1) + 1) if len(points) else []
    return "".join("-".join(map(written, sorted({int(run[0]), int(run[-1])}))) for run in runs)


@cache
def property_points(name: str) -> Array:
    """Return the code points with a Unicode property, as the library's own RE2 knows them."""
    import pyarrow as pa
    import pyarrow.compute as pc

    points = np.r_[:0xD800, 0xE000 : sys.maxunicode + 1]
    found = pc.match_substring_regex(pa.array(map(chr, points.tolist())), f"\\p{{{name}}}")
    return np.asarray(points[found.to_numpy(zero_copy_only=False)])


@cache
def _composition() -> tuple[dict[str, str], dict[str, int]]:
    """NFC as this Python does it: the pairs that compose, and the order of combining marks.

    A runtime's own NFC follows its own version of Unicode, so it is not used.
    """
    characters = list(map(chr, range(sys.maxunicode + 1)))
    pairs = {}
    for character in filter(unicodedata.decomposition, characters):
        points = unicodedata.decomposition(character).split()
        if not points[0].startswith("<") and unicodedata.is_normalized("NFC", character):
            pairs["".join(chr(int(point, 16)) for point in points)] = character
    return pairs, {c: unicodedata.combining(c) for c in filter(unicodedata.combining, characters)}


def _pairs_for(alphabet: set[str]) -> tuple[dict[str, str], set[str]]:
    """The pairs to compose, and the characters that could help to make or unmake a letter.

    These are the pairs on the alphabet's base letters; all, if it has a mark that any could take.
    """
    pairs, orders = _composition()
    marks = {*orders, *(pair[1] for pair in pairs), *(_base(pair[1]) for pair in pairs)}
    bases = set(map(_base, alphabet))
    active = alphabet | bases | marks
    if any(ord(base) in _JAMO for base in bases):
        active |= set(map(chr, [*_JAMO, *_SYLLABLES]))
    if not bases.isdisjoint(marks):
        return pairs, active | set("".join([*pairs, *pairs.values()]))
    # A composed letter may turn into another of its base, but never into the bare base.
    accented = {_base(letter) for letter in alphabet - bases}
    active |= {whole for whole in pairs.values() if _base(whole) in accented}
    return {pair: whole for pair, whole in pairs.items() if _base(whole) in bases}, active


def _cut_folds(folds: dict[str, str], kinds: Array, active: set[str]) -> dict[str, str]:
    """The folds that matter. Each of the others becomes a change to `kinds`, made in place."""
    results = set("".join(folds.values()))
    kept = {}
    for old, new in sorted(folds.items()):
        found = {kinds[ord(character)] for character in new}
        is_one_run = len(new) == 1 or found in ({Kind.LETTER}, {Kind.KATAKANA})
        if is_one_run and old not in results and active.isdisjoint(old + new):
            kinds[ord(old)] = found.pop()
        else:
            kept[old] = new
    return kept


def _base(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0]


def _runs(table: dict[str, Any], step: int) -> list[Any]:
    """Triples: code points skipped, code points in the run, and the first one's value.

    With a step of 1, each value in a run is the character after the one before.
    """
    runs: list[Any] = []
    end = 0
    expected = None
    for character, value in sorted(table.items()):
        if ord(character) == end and value == expected:
            runs[-2] += 1
        else:
            runs += [ord(character) - end, 1, value]
        end = ord(character) + 1
        expected = value if not step else chr(ord(value) + 1) if len(value) == 1 else None
    return runs


def _by_second(pairs: dict[str, str]) -> list[list[Any]]:
    """For each second character: its code point, the first characters, and what each gives."""
    groups: dict[str, list[Any]] = {}
    for pair, whole in pairs.items():
        group = groups.setdefault(pair[1], [ord(pair[1]), "", ""])
        group[1:] = group[1] + pair[0], group[2] + whole
    return list(groups.values())
