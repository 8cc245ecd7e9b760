"""A light stemmer for Amharic.

A suffix's vowel fuses with the stem's last letter (ቤት + ኦች is ቤቶች), so letters are split into
consonant and vowel, stripped, and joined again. Only inflection and clitics go: derived words
such as ተማሪ and መምህር stay apart, and no root is sought.
"""

import re
from itertools import product

from termsieve.text.languages import ethiopic
from termsieve.text.languages.affixes import Lookup, Rule, Rules, longest_of
from termsieve.text.languages.catalogue import read_word_list
from termsieve.text.languages.ethiopic import CONSONANT, VOWEL, split_letters, split_suffix

_PREPOSITIONS = "የ በ ለ ከ ስለ ወደ እንደ እስከ በየ ከየ ለየ የየ"
_VERB_PREFIXES = "የሚ በሚ ለሚ ከሚ ስለሚ እንደሚ እስከሚ ወደሚ እየ እንዲ"

# A noun is stem + plural + article or possessive + object marker + "and" or "also".
_PLURALS = "ኦች ዎች"
_DETERMINERS = "ኡ ʷ ኢቱ ኢቷ ኣችን ኣችሁ ኣቸው"
_DETERMINERS_AFTER_VOWEL = "ው ዋ ይቱ"
_VERB_ENDINGS = "ኧዋል ʷል ኣለች ኣለሁ ኣለን ኧች ኡት"
_CLITICS = "ን ም ና ንም ንና"
_GEEZ_PLURAL = "ኣት"

_KEPT = "\ufddf"  # fences in a listed stem, which no rule may then touch
_NO_GLIDE = "[^ይእ]"  # after these, an a belongs to the stem: ኢትዮጵያ, ምክንያት, ስርአት
_A, _Ä = split_suffix("ኣ"), split_suffix("ኧ")


def _sounds(*slots: str) -> list[str]:
    """Every way to fill the slots, in order; `-` leaves a slot empty."""
    fillers = ([split_suffix(form.strip("-")) for form in slot.split()] for slot in slots)
    return ["".join(parts) for parts in product(*fillers)]


def _backwards(suffixes: list[str], *, leaving: int, after: str = "") -> str:
    """One of the suffixes, reversed, if it follows `after` and leaves that many letters."""
    stem = f"{VOWEL}?{CONSONANT}" * leaving
    return longest_of(suffix[::-1] for suffix in suffixes) + f"(?={after})(?={stem})"


def _suffix_pattern() -> re.Pattern[str]:
    """Build the regex for suffixes, outermost layer first.

    A suffix that could also be the end of a stem must leave a longer stem.
    """
    clitics = f"- {_CLITICS}"
    final_vowel = [_backwards([_A, _Ä], leaving=3, after=_NO_GLIDE)]
    layers = [
        [
            _backwards(_sounds(f"{_DETERMINERS} {_VERB_ENDINGS} {_PLURALS}", clitics), leaving=2),
            _backwards(_sounds(_DETERMINERS_AFTER_VOWEL, clitics), leaving=2, after=VOWEL),
            _backwards(_sounds(_CLITICS), leaving=3),
        ],
        [
            _backwards(_sounds(_PLURALS), leaving=2),
            _backwards(_sounds(_GEEZ_PLURAL), leaving=3, after=_NO_GLIDE),
        ],
        # A final a is lost before some suffixes (ከተማ, ከተሞች), so it goes everywhere.
        final_vowel,
        # What passes for a clitic on the bare word must also go when a suffix hides it.
        [_backwards(_sounds("ን ም"), leaving=3)],
        final_vowel,
    ]
    return re.compile("\n" + "".join(f"(?:{'|'.join(layer)}|)" for layer in layers))


def _prefix_pattern() -> re.Pattern[str]:
    """A prefix must leave a number, or two letters that are more than one letter and a suffix."""
    prefixes = longest_of(split_letters(f"{_PREPOSITIONS} {_VERB_PREFIXES}").split())
    suffix = longest_of(_sounds("ኦች ኦቹ ኦቻችን ኦቻቸው ኣችን ኣቸው ኡ", f"- {_CLITICS}"))
    rest = f"(?!{CONSONANT}{suffix}\n){CONSONANT}{VOWEL}?{CONSONANT}"
    return re.compile(f"\n{prefixes}(?={rest}|[0-9a-zA-Z])")


def _listed_pattern() -> re.Pattern[str]:
    """A listed stem with any preposition and any inflection."""
    prepositions = longest_of(["", *split_letters(_PREPOSITIONS).split()])
    slots = (
        "ኣ",
        f"{_PLURALS} {_GEEZ_PLURAL}",
        f"{_DETERMINERS} {_DETERMINERS_AFTER_VOWEL}",
        _CLITICS,
    )
    endings = "".join(longest_of(_sounds(f"- {slot}")) for slot in slots)
    return re.compile(f"\n{prepositions}({longest_of(_LISTED)}){endings}(?=\n)")


_LISTED = {
    word.removesuffix(_A): word for word in map(split_letters, read_word_list("stems-am.txt"))
}
_FENCED = Lookup({key: f"\n{_KEPT}{word}{_KEPT}" for key, word in _LISTED.items()})

# For words whose characters have been folded for Amharic.
stem = Rules(
    (
        *ethiopic.normalise.steps,
        ethiopic.SPLIT,
        Rule(_listed_pattern(), _FENCED),
        Rule(_prefix_pattern(), "\n"),
        Rule(_suffix_pattern(), "\n", backwards=True),
        ethiopic.JOIN,
        Rule(re.compile(_KEPT), ""),
    )
)
