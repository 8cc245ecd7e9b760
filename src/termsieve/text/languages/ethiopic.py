"""The Ethiopic script as Amharic uses it: syllables, rounded letters and numerals."""

import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from termsieve.text.languages.affixes import Lookup, Rule, Rules

# A row holds one consonant with each vowel, at consecutive code points. The sixth is bare.
_ROWS = "ሀለመረሰሸቀበቨተቸነኘአከወዘዠየደጀገጠጨጰጸፈፐ"
_BARE = 5
_ROUNDED = dict(zip("ሁሉሙሩሱሹቁቡቩቱቹኑኙኩዙዡዱጁጉጡጩጱጹፉፑ", "ኋሏሟሯሷሿቋቧቯቷቿኗኟኳዟዧዷጇጓጧጯጷጿፏፗ", strict=True))

# Vowels are written with noncharacters, which Unicode sets aside for such internal use.
_FIRST_VOWEL = 0xFDD0
_Ä, _U, _I, _A, _E, _, _O, _WA = _VOWELS = [chr(_FIRST_VOWEL + order) for order in range(8)]
VOWEL = f"[{_Ä}-{_WA}]"
CONSONANT = "[ሀ-ፚ]"
# Grammars write a suffix's opening vowel with the letter of the glottal row that carries it.
_CARRIED = {"ኧ": _Ä, "ኡ": _U, "ኢ": _I, "ኣ": _A, "ኤ": _E, "ኦ": _O, "ʷ": _WA}

_BLOCK = 0x1200
_BLOCK_SIZE = 0x180
_NUMERALS = {sign: int(unicodedata.numeric(sign)) for sign in map(chr, range(0x1369, 0x137D))}
_LONGEST_NUMERAL = 40


def _syllables() -> dict[str, str]:
    """Each letter that has a vowel, as its consonant and that vowel."""
    sounds: dict[str, str] = {}
    for row in _ROWS:
        bare = chr(ord(row) + _BARE)
        orders = {chr(ord(row) + order): bare + _VOWELS[order] for order in (0, 1, 2, 3, 4, 6)}
        if row in "ሀአ":  # their first order is read with a, and the fourth is folded into it
            orders[row] = orders.pop(chr(ord(row) + 3))
        sounds |= orders
    return sounds | {rounded: sounds[plain][0] + _WA for plain, rounded in _ROUNDED.items()}


def _tables() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    parts = np.zeros((_BLOCK_SIZE + 1, 2), np.uint32)
    letters = np.zeros((_BLOCK_SIZE + 1, len(_VOWELS)), np.uint32)
    for letter, (consonant, vowel) in ((k, map(ord, v)) for k, v in _syllables().items()):
        parts[ord(letter) - _BLOCK] = consonant, vowel
        letters[consonant - _BLOCK, vowel - _FIRST_VOWEL] = ord(letter)
    return parts, letters


_PARTS, _LETTERS = _tables()


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _text(code_points: NDArray[np.uint32]) -> str:
    return code_points.tobytes().decode("utf-32-le", "surrogatepass")


def _rows(code_points: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Places in the tables. Unsigned subtraction sends other scripts to the last, empty one."""
    rows: NDArray[np.uint32] = np.minimum(code_points - np.uint32(_BLOCK), np.uint32(_BLOCK_SIZE))
    return rows


def split_letters(text: str) -> str:
    """Write each letter as its consonant and vowel; leave all else as it is."""
    codes = _code_points(text)
    parts = _PARTS.take(_rows(codes), axis=0)
    keep = parts != 0
    parts[:, 0] = np.where(keep[:, 0], parts[:, 0], codes)
    keep[:, 0] = True
    return _text(parts.ravel().compress(keep.ravel()))


def join_letters(sounds: str) -> str:
    """Undo `split_letters`."""
    codes = _code_points(sounds).copy()
    orders = codes - np.uint32(_FIRST_VOWEL)
    consonants = np.flatnonzero(orders[1:] < len(_VOWELS))
    letters = _LETTERS[_rows(codes[consonants]), orders[consonants + 1]]
    consonants, letters = consonants[letters != 0], letters[letters != 0]
    codes[consonants] = letters
    keep = np.ones(len(codes), np.bool_)
    keep[consonants + 1] = False
    return _text(codes.compress(keep))


def split_suffix(suffix: str) -> str:
    """Split a suffix into sounds; its vowel may join the letter before (ኦች is o + č)."""
    return "".join(_CARRIED.get(letter) or split_letters(letter) for letter in suffix)


class _Numeral:
    """Converts an Ethiopic numeral to decimal digits.

    Units and tens add up; ፻ multiplies them by 100, and ፼ all before it by 10,000.
    """

    def __call__(self, match: re.Match[str]) -> str:
        if len(match[0]) > _LONGEST_NUMERAL:
            return match[0]
        total = hundreds = units = 0
        for value in map(_NUMERALS.__getitem__, match[0]):
            if value == 10_000:
                total = (total + hundreds + units or 1) * value
                hundreds = units = 0
            elif value == 100:
                hundreds = (hundreds + units or 1) * value
                units = 0
            else:
                units += value
        return str(total + hundreds + units)

    def as_data(self) -> list[Any]:
        return ["numeral", _NUMERALS, _LONGEST_NUMERAL]


SPLIT = Rule(re.compile(CONSONANT), Lookup(_syllables()), vectorised=split_letters)
JOIN = Rule(
    re.compile(CONSONANT + VOWEL),
    Lookup({sounds: letter for letter, sounds in _syllables().items()}),
    vectorised=join_letters,
)
# Contracts ሉዋ to ሏ and its like, and writes numerals in decimal digits.
normalise = Rules(
    (
        Rule(re.compile(f"([{''.join(_ROUNDED)}])[ዋአ]"), Lookup(_ROUNDED)),
        Rule(re.compile("[፩-፼][፩-፼]*"), _Numeral()),
    )
)
