"""Heuristics that guess what a column holds, from its name and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

from termsieve.support.names import name_words

# Best first. Names within one group are equally good, so two of them are an ambiguity.
TEXT_NAMES = (
    "text texts texto texte testo tekst текст نص النص ጽሑፍ ጽሁፍ 文本",
    "content contents body message messages msg review reviews sentence sentences document doc "
    "tweet tweets comment comments article description abstract sms utterance question query post "
    "phrase feedback narrative mensaje nachricht inhalt contenu contenido сообщение المحتوى 内容",
    "title headline subject summary",
)
LABEL_NAMES = (
    "label labels class classes target etiqueta étiquette klasse classe clase метка класс 标签",
    "category categories sentiment intent topic topics tag tags polarity emotion genre spam y "
    "classification kategorie categoria categoría catégorie категория التصنيف الفئة ምድብ 类别 "
    "cats choices accept",
)
_ASPECTS = ("name", "code", "id", "index")  # as in `class_name`
OTHER_NAMES = ("id ids uuid index key date time timestamp url author user name split fold file",)
FILE_COLUMN = "file"  # what tells a file's name from those of the others
SPLIT_PARTS = dict.fromkeys(["val", "valid", "validation", "dev", "eval"], "validation")
SPLIT_PARTS |= dict.fromkeys(["train", "training"], "train")
SPLIT_PARTS |= dict.fromkeys(["test", "testing", "holdout"], "test")

_NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")  # dates and times too
_FLAGS = dict.fromkeys(["false", "no", "", "none", "nan", "na", "n/a", "null"], 0.0)
_FLAGS |= dict.fromkeys(["true", "yes", "x"], 1.0)
_SPACELESS_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1361\u1780-\u17ff\u3040-\u9fff]")


def name_key(name: str) -> str:
    """Return a key for a column's name that ignores case and extra spaces."""
    return " ".join(name.split()).casefold()


def name_rank(name: str, groups: Sequence[str]) -> int | None:
    """Return how well a name matches `groups` (lower is better), or None.

    A whole name beats a last word, as in `ticket_text`.
    """
    words = name_words(name)
    for rank, group in enumerate(groups):
        if 0 < len(words) <= 3 and words[-1] in group.split():
            return rank + len(groups) * (len(words) > 1)
        has_aspect = group in LABEL_NAMES and len(words) == 2 and words[1] in _ASPECTS
        if has_aspect and words[0] in group.split():
            return 2 * len(groups) + _ASPECTS.index(words[1])
    return None


def is_common_name(cell: str) -> bool:
    """Return whether a cell is far more likely a column's name than a value."""
    if len(cell) > 40 or not re.fullmatch(r"\w+(?:[.-]\w+)*", cell := cell.strip()):
        return False
    return cell.casefold() != "spam" and (
        name_rank(cell, TEXT_NAMES + LABEL_NAMES) is not None or cell.casefold() == "id"
    )


def is_number(cell: str) -> bool:
    """Return whether a cell looks like a number, a date or a time."""
    return len(cell) < 40 and _NUMBER.fullmatch(cell.strip()) is not None


def as_share(cell: object) -> float | None:
    """Return a flag or a probability as a number from 0 to 1, or None if the cell is neither."""
    typed = str(cell).strip().lower()
    try:
        share = _FLAGS[typed] if typed in _FLAGS else float(typed.replace(",", "."))
    except ValueError:
        return None
    return share if 0 <= share <= 1 else None


def split_part(name: str) -> str | None:
    """Return the part of a split that a name mentions: `train` for `oos_train` or `train-01`."""
    parts = {SPLIT_PARTS.get(word) for word in name_words(name)} - {None}
    return parts.pop() if len(parts) == 1 else None


class Profile:
    """Statistics of a sample of one column's values."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.values = Counter(filter(None, [cell[:400].strip().casefold() for cell in cells]))
        self.filled = self.values.total()
        others = list(filterfalse(is_number, self.values.elements()))
        self.numeric = len(others) < 0.1 * self.filled
        words = " ".join(others)
        spaceless = 0 if words.isascii() else _SPACELESS_SCRIPT.subn("", words)[1]
        self.words = (len(words.split()) + spaceless / 3) / max(len(cells), 1)
        self.length = sum(map(len, self.values.elements())) / max(self.filled, 1)
        # Whether the values are short and come from a small set, as labels do.
        most = self.filled - 1 if self.filled < 20 else 0.6 * self.filled
        self.repeats = 0 < len(self.values) <= most and self.length <= 60
        # Whether the values are flags or probabilities. One of many may be a total or a slip.
        odd = (n for value, n in self.values.items() if as_share(value) is None)
        self.shares = 0 < self.length < 25 and sum(odd) <= (self.filled >= 10)

    def has(self, cell: str) -> bool:
        """Return whether the sample contains this value, ignoring case."""
        return cell[:400].strip().casefold() in self.values


def profiles(rows: Sequence[Sequence[str]], width: int) -> list[Profile]:
    """Return the profile of each of the first `width` columns."""
    return [Profile([row[i] for row in rows if i < len(row)]) for i in range(width)]
