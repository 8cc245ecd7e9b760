"""The names of labels and of columns, however they are spelled."""

import re
import unicodedata
from functools import lru_cache

INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(1 << 14)
def label_key(label: str) -> str:
    """Return a key that ignores case, spaces, Unicode form and a final full stop; 1.0 is 1."""
    folded = unicodedata.normalize("NFKD", INVISIBLE.sub("", label)).casefold()
    key = " ".join(unicodedata.normalize("NFC", folded).split())
    key = re.sub(r"(?<=[^\W\d_]{2})\.$", "", key)
    return re.sub(r"^(-?\d+)\.0$", r"\1", key)


def name_words(name: str) -> list[str]:
    """Split a name into words: `reviewText`, `review_text` and `Review text` are alike."""
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:80]).casefold())
