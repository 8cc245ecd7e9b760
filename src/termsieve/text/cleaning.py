"""Text cleaning before tokenization: markup, mail headers, quoted replies and spelling.

Patterns given as strings run in Arrow (RE2), which never backtracks. Each is also written so that
a failed attempt cannot read past the start of the next one, which keeps replacing linear too.
"""

from __future__ import annotations

import html
import re
from dataclasses import dataclass
from functools import reduce
from html.entities import html5
from typing import TYPE_CHECKING, Any, NamedTuple

from termsieve.text.languages.affixes import Replacement
from termsieve.text.languages.normalization import DOTLESS_I_LANGUAGES
from termsieve.text.settings import Preparation

if TYPE_CHECKING:
    import pyarrow as pa

_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
# Narrower than the tags of MARKUP, which also fit placeholders such as <url>.
_PLAINLY_A_TAG = re.compile(r"(?i)<(?:/[a-z][a-z0-9]*|br ?/?|p|(?:a|img|div|span|p) [^<>]*)>")
_GLANCE = 2000  # characters

_VALUE = r".*(?:\n[ \t]+\S.*)*(?:\n|$)"
_FIELDS = rf"(?:[A-Za-z][\w.-]*:{_VALUE})*"
_OPENING = rf"(?i)^\x{{FEFF}}?\s*(?:From \S+ .*\n)?{_FIELDS}"
_QUOTE_IN_MAIL = r"(?m)^[ \t]*(?:[|:] ?|[A-Za-z]{1,3})?>.*"
# Elsewhere ">5 kg" and ">:(" are the writer's own words.
_QUOTE = r"(?m)^[ \t]*>(?:[ \t]*[>\pL\"'].*|[ \t\r]*$)"
_ATTRIBUTION = r"(?m)^(?:(?:On|In article) .*\n)?.*\b(?:wrote|writes):[ \t\r]*\n\s*(?:[|:] ?)?>"
_EARLIER_MAIL = (
    r"(?i)\n[ \t]*(?:-{2,} ?Original Message ?-{2,}|(?:_{5,}\s*)?From:.*\nSent:.*\nTo:)(?s:.*)"
)

# A part of an abbreviation is one letter, or the name of a Latin letter, as in ኤች.አይ.ቪ. Real words
# are longer, so a full stop or a slash between two of them joins nothing.
_PART = "(?:ኤክስ|ኤ[ፍችልምንስ]|አ[ይር]|ዜድ|ኪው|ዋይ|[ሀ-ፚ])"
_ABBREVIATION = re.compile(
    rf"(?<![ሀ-ፚ])[የበለከ]?{_PART}(?:[./]{_PART}){{0,11}}"
    rf"(?:[./]{_PART}[ንናምው]?|/[ሀ-ፚ]{{2}}|/ቤ[ቱታቶት][ሀ-ፚ]{{0,6}})(?![ሀ-ፚ])"
)


class Edit(NamedTuple):
    """A regular expression and its replacement: a string for RE2, else a Python pattern."""

    pattern: str | re.Pattern[str]
    new: str | Replacement
    where: str = ""  # Python runs on just the rows in which RE2 finds this
    # For other engines: the same matches, where RE2's pattern would be slow or ambiguous there.
    with_lookahead: str = ""
    closer: str = ""  # every match ends with this, so none lies after the last one

    @property
    def source(self) -> str:
        """The pattern as a string."""
        return self.pattern if isinstance(self.pattern, str) else self.pattern.pattern

    @property
    def insertion(self) -> str | None:
        """What the edit puts between its two groups, if it leaves both as they are."""
        match = isinstance(self.new, str) and re.fullmatch(r"\\1(.*)\\2", self.new)
        return match[1] if match else None

    @property
    def portable(self) -> str:
        """The pattern for Python, JavaScript and PostgreSQL."""
        return self.with_lookahead or self.source


class _Entity:
    """Decodes an HTML entity."""

    def __call__(self, match: re.Match[str]) -> str:
        entity = match[0]
        # html.unescape would find "&not" in "&notes;".
        return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)

    def as_data(self) -> list[Any]:
        """Return the names' texts, and those of the numbers that are not their own character."""
        non_characters = [(plane << 16) + last for plane in range(17) for last in (0xFFFE, 0xFFFF)]
        numbers = {
            f"#{number}": text
            for number in [*range(0xA0), *range(0xFDD0, 0xFDF0), *non_characters]
            if (text := html.unescape(f"&#{number};")) != chr(number)
        }
        names = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}
        return ["entity", names | numbers]


@dataclass(frozen=True)
class _Without:
    """Removes some characters from a match."""

    characters: str

    def __call__(self, match: re.Match[str]) -> str:
        return "".join(c for c in match[0] if c not in self.characters)

    def as_data(self) -> list[Any]:
        return ["without", self.characters]


# Exports run the patterns for markup in Python, JavaScript and PostgreSQL. Each has its own idea
# of \s and of letter case, so both are spelled out as RE2 has them.
_SPACES = r"\t\n\f\r "
_LETTERS = "a-zA-Z\u017f\u212a"


def _any_case(pattern: str) -> str:
    further = {"s": "\u017f", "k": "\u212a"}
    return re.sub("[a-z]", lambda m: f"[{m[0]}{m[0].upper()}{further.get(m[0], '')}]", pattern)


def _hidden(opener: str, closer: str) -> Edit:
    return Edit(f"(?s){opener}.*?{closer}", " ", closer=closer)


def _hidden_element(name: str) -> Edit:
    return _hidden(f"<{_any_case(name)}[{_SPACES}>]", f"</{_any_case(name)}[{_SPACES}]*>")


def _tag(name: str, new: str, others: str = "") -> Edit:
    """Return the edit for tags. A quoted value may hold `>` if another one then ends the tag."""

    def pattern(guard: str, piece: str) -> str:
        # Attributes need an equals sign, so that "a <b and c> d" and <ann@example.org> stay text.
        attributes = f"(?:[{_SPACES}][^<>=]*={guard}(?:{piece})*)?"
        return f"</?{name}{attributes}[{_SPACES}]*/?>{others}"

    quoted = """(?:"[^"<]*"|'[^'<]*')"""
    ends = "(?=[^<>]*>)"
    certain = pattern(ends, f"{quoted}{ends}|(?!{quoted}[^<>]*>)[^<>]")
    return Edit(pattern("", f"{quoted}|[^<>]"), new, with_lookahead=certain)


_decode_entity = _Entity()
ENTITIES = Edit(_ENTITY, _decode_entity, where=r"&#?\w+;")
MARKUP = (
    # One pass each: as alternatives, an unclosed one would be read to the end again and again.
    _hidden("<!--", "-->"),
    _hidden_element("script"),
    _hidden_element("style"),
    _tag(_any_case("(?:br|p|div|li|tr|h[1-6]|blockquote)"), "\n"),
    _tag(
        f"[{_LETTERS}][{_LETTERS}0-9]*(?:[:-][{_LETTERS}0-9]+)*",
        " ",
        others=_any_case(r"|<(?:!doctype|\?xml)[^<>]*>|<!\[cdata\["),
    ),
    # Entities come last: an escaped tag is text that the writer meant to show.
    ENTITIES,
)
# "Ann wrote:" becomes part of the quotation that it introduces.
_REPLIES = Edit(_EARLIER_MAIL, "\n"), Edit(_ATTRIBUTION, ">>")
FOR_MAIL = Edit(_OPENING, ""), *_REPLIES, Edit(_QUOTE_IN_MAIL, "")
FOR_OTHER_TEXTS = *_REPLIES, Edit(_QUOTE, "")

# The humps of camel case: parseHTTPResponse2Xml becomes parse HTTP Response2 Xml.
_HUMPS = (
    Edit(r"([\p{Ll}][\p{M}]*)([\p{Lu}])", r"\1 \2"),
    Edit(r"([\p{Lu}\p{Nd}][\p{M}]*)([\p{Lu}][\p{M}]*[\p{Ll}])", r"\1 \2"),
)


def word_edits(preparation: Preparation) -> tuple[Edit, ...]:
    """Return the last edits of cleaning, which respell and split words."""
    humps = _HUMPS if preparation.split_identifiers else ()
    return _spelling_edits(preparation.language) + humps


def _spelling_edits(language: str | None) -> tuple[Edit, ...]:
    """Return the edits that normalize a language's spelling."""
    if language == "am":
        return (Edit(_ABBREVIATION, _Without("./"), "[ሀ-ፚ][./][ሀ-ፚ]"),)
    if language in DOTLESS_I_LANGUAGES:
        # The second is what İ becomes when it is lowered by rules that are not Turkish.
        return Edit("I\u0307", "İ"), Edit("i\u0307", "i")
    return ()


def portable_edits(preparation: Preparation) -> tuple[Edit, ...]:
    """Return the edits that exports run: all that `clean` makes, but for those of mail."""
    return (*(MARKUP if preparation.strip_markup else ()), *word_edits(preparation))


def has_markup(text: str) -> bool:
    """Return whether the start of a text has HTML: an entity, a closing tag or a common tag."""
    start = text[:_GLANCE]
    return bool(_PLAINLY_A_TAG.search(start)) or any(
        _decode_entity(match) != match[0] for match in _ENTITY.finditer(start)
    )


def needs_cleaning(preparation: Preparation) -> bool:
    """Return whether `clean` could change any text."""
    strips = preparation.strip_markup or preparation.strip_mail
    return strips or bool(word_edits(preparation))


def clean(texts: pa.Array, preparation: Preparation) -> pa.Array:
    """Clean an Arrow array of texts. Rows keep their places, and nulls stay null."""
    if preparation.strip_markup:
        texts = reduce(_edited, MARKUP, texts)
    if preparation.strip_mail:
        texts = _strip_mail(texts)
    return reduce(_edited, word_edits(preparation), texts)


def _strip_mail(texts: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    def opens_with(field: str) -> pa.Array:
        return pc.match_substring_regex(texts, _OPENING + field).fill_null(False)

    # "From: Lyon" above "To: Turin" is no mail: it takes an address or a field that only mail has.
    is_mail = pc.and_(
        opens_with("From:"), opens_with(r"(?:Subject:|Message-ID:|Received:|(?:From|To):.*\w@\w)")
    )
    is_other = pc.invert(is_mail)
    others = texts.filter(is_other)
    stripped = reduce(_edited, FOR_OTHER_TEXTS, others)
    # With no header and no reply, nothing shows that the lines are a quotation.
    stripped = pc.if_else(pc.match_substring_regex(stripped, r"\S"), stripped, others)
    mails = reduce(_edited, FOR_MAIL, texts.filter(is_mail))
    return pc.replace_with_mask(pc.replace_with_mask(texts, is_mail, mails), is_other, stripped)


def _edited(texts: pa.Array, edit: Edit) -> pa.Array:
    import pyarrow as pa
    import pyarrow.compute as pc

    pattern, new, where, *_ = edit
    if isinstance(pattern, str):
        return pc.replace_substring_regex(texts, pattern, new)
    chosen = pc.match_substring_regex(texts, where).fill_null(False)
    rewritten = [pattern.sub(new, text) for text in texts.filter(chosen).to_pylist()]
    return pc.replace_with_mask(texts, chosen, pa.array(rewritten, texts.type))
