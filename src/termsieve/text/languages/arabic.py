"""Light10 (Larkey, Ballesteros and Connell 2007), in the form that Apache Lucene gives it."""

import re

from termsieve.text.languages.affixes import Rule, Rules
from termsieve.text.languages.normalization import ARABIC_SPELLINGS

_ARTICLES = ("ال", "وال", "بال", "كال", "فال", "لل")
_AND = "و"
# Tried once each, in this order. The two with teh marbuta are gone: it has been folded to heh.
_SUFFIXES = ("ها", "ان", "ات", "ون", "ين", "يه", "ه", "ي")

_PREFIX = re.compile(rf"\n(?:(?:{'|'.join(_ARTICLES)})(?=[^\n]{{2}})|{_AND}(?=[^\n]{{3}}))")
_REVERSED_SUFFIXES = re.compile(
    rf"\n(?=[{''.join(suffix[-1] for suffix in _SUFFIXES)}])"
    + "".join(rf"(?:{suffix[::-1]}(?=[^\n]{{2}})|)" for suffix in _SUFFIXES)
)

# Alef without hamza or madda, alef maksura as yeh, and teh marbuta as heh. The scanner's folds miss
# a hamza typed as a combining mark, which is composed after them.
merge_spellings = Rules(tuple(Rule(re.compile(old), new) for old, new in ARABIC_SPELLINGS.items()))
# For words that have no diacritics.
light10 = Rules(
    (*merge_spellings.steps, Rule(_PREFIX, "\n"), Rule(_REVERSED_SUFFIXES, "\n", backwards=True))
)
