"""What tokenizer version 2 changes in the character table of version 1.

Saved models and count tables name their version, so a released version must never change.
"""

import unicodedata
from functools import cache

from termsieve.text.automaton import Kind
from termsieve.text.inputs import BREAK
from termsieve.text.languages.normalization import NON_JOINER, stems_with_non_joiner
from termsieve.text.settings import Preparation


def _between(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


# Quotation marks, the modifier letter, the acute accent, the prime, the Hebrew geresh, two Greek
# signs, and what Windows' right quotation mark becomes when it is read as Latin-1.
_APOSTROPHES = "\u2018\u2019\u02bc\u00b4\u2032\u05f3\u1fbd\u1fbf\u0092"
_HEBREW_POINTS = _between("\u0591", "\u05bd") + "\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
_SYRIAC_POINTS = _between("\u0730", "\u074a")
_CYRILLIC = _between("\u0400", "\u0481") + _between("\u048a", "\u04ff")
_HEBREW = _between("\u05d0", "\u05ea")


def changed_folds(preparation: Preparation) -> dict[str, str]:
    """Return the replacements that the tokenizer's version adds."""
    return dict.fromkeys(_APOSTROPHES, "'") if preparation.tokenizer_version > 1 else {}


def changed_kinds(preparation: Preparation) -> dict[Kind, str]:
    """Return the characters to which the tokenizer's version gives another kind."""
    if preparation.tokenizer_version == 1:
        return {}
    # Yiddish tells letters apart by their points.
    points = _SYRIAC_POINTS + ("" if preparation.language == "yi" else _HEBREW_POINTS)
    return _latin_letters() | {
        Kind.SPACE: "\u200b_" if preparation.split_identifiers else "\u200b",
        Kind.INVISIBLE: points,
        Kind.MARK: NON_JOINER if stems_with_non_joiner(preparation) else "",
        Kind.BREAK: BREAK,
        Kind.APOSTROPHE: "'`",
        Kind.BINDING: _CYRILLIC + _HEBREW,
    }


@cache
def _latin_letters() -> dict[Kind, str]:
    """An accented letter has its base's kind, so that it splits alike composed and decomposed."""
    kinds = dict.fromkeys("aeiouhy", Kind.VOWEL) | {"n": Kind.N, "t": Kind.T}
    letters = dict.fromkeys([Kind.CONSONANT, *kinds.values()], "")
    for letter in _between("A", "\u024f") + _between("\u1e00", "\u1eff"):
        base = unicodedata.normalize("NFD", letter)[0]
        if base.isascii() and base.isalpha():
            letters[kinds.get(base.lower(), Kind.CONSONANT)] += letter
    return letters
