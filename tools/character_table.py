"""Write src/termsieve/text/characters.json. Needs `pip install regex unicodedata2`.

The table ships with the package so that a text splits the same way under every Python.
Changing it changes how saved models read texts. Unicode's notice, characters-LICENSE.txt, ships
beside it.
"""

import json
import unicodedata
from itertools import groupby
from pathlib import Path

import regex
import unicodedata2

TARGET = Path(__file__).parents[1] / "src/termsieve/text/characters.json"

ARABIC_DECORATION = r"\u0640\u064b-\u0652\u0670[[\u0610-\u061a\u06d6-\u06ed]&&[\p{M}\p{Lm}]]"
ETHIOPIC_LENGTH_MARKS = r"\u135d-\u135f"
# The first pattern that matches gives a character its kind.
KINDS = {
    "joiner": r"\u200d",
    "invisible": rf"\p{{DI}}\p{{Cf}}\p{{Emoji_Modifier}}{ARABIC_DECORATION}{ETHIOPIC_LENGTH_MARKS}",
    "stacker": r"\u1039\u17d2\u1a60",
    "mark": r"\p{M}\u0e30\u0e32\u0e45\u0eb0\u0eb2",  # Thai and Lao vowels that follow are letters
    "flag": r"\p{Regional_Indicator}",
    "emoji": r"\p{Extended_Pictographic}",
    "leading": r"\p{Logical_Order_Exception}",
    "katakana": r"[\p{Script=Katakana}&&\p{L}]\u30fc",
    "single": r"[[\p{Han}\p{Hiragana}\p{Ideographic}\p{Yi}\p{Line_Break=SA}]&&[\p{L}\p{Nl}]]",
    "digit": r"\p{N}",
    "letter": r"\p{L}_",
    "space": r"\p{Z}\p{Cc}\p{Cs}\p{Cn}\u1361",
    "symbol": r"\p{Any}",
}
PATTERN = regex.compile("|".join(f"(?P<{k}>[{v}])" for k, v in KINDS.items()), regex.V1)

# The ሠ row sounds as ሰ, and the ፀ row as ጸ, in every language written in Ethiopic.
ETHIOPIC_ROWS = str.maketrans("ሠሡሢሣሤሥሦሧፀፁፂፃፄፅፆ", "ሰሱሲሳሴስሶሷጸጹጺጻጼጽጾ")
KEPT_AS_SIGNS = "™℠"  # spelled out, they would join the word before them


def kind(character):
    return PATTERN.match(character).lastgroup


def fold_case(character):
    if unicodedata.category(character) != "Cn":
        return character.casefold()
    return regex._regex.fold_case(regex.I | regex.F | regex.U, character)  # newer than this Python


def fold(character, lowercase):
    text = character
    previous = None
    while text != previous and character not in KEPT_AS_SIGNS:
        previous = text
        text = unicodedata2.normalize("NFKC", text).translate(ETHIOPIC_ROWS)
        if lowercase:
            text = unicodedata2.normalize("NFKC", "".join(map(fold_case, text)))
    return text


def main():
    characters = [chr(point) for point in range(0x110000)]
    visible = [c for c in characters if unicodedata2.category(c) not in ("Cn", "Co", "Cs")]
    folds = {c: fold(c, False) for c in visible}
    case_folds = {c: fold(c, True) for c in visible}
    table = {
        "unicode": unicodedata2.unidata_version,
        "runs": [[name, len(list(run))] for name, run in groupby(map(kind, characters))],
        "folds": {c: text for c, text in folds.items() if text != c},
        "case_folds": {c: text for c, text in case_folds.items() if text != folds[c]},
    }
    text = json.dumps(table, ensure_ascii=False, separators=(",", ":"))
    TARGET.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
