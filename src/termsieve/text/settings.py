"""How a text becomes words. A model carries these settings, so that it reads as it was trained to.

To add a switch, add a field with a description: `prepare` and the command line pick it up.
"""

from typing import Annotated, Literal, get_type_hints

import msgspec
from msgspec import Meta

TOKENIZER_VERSION = 2  # of new models and counts; text/versions.py has the differences


class Field(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column beside the text, whose value in each row is one more term."""

    name: str
    kind: Literal["category", "number"] = "category"
    edges: tuple[float, ...] = ()  # between the bins; without any, each number is a term
    spellings: tuple[str, ...] = ()  # how categories are shown, where not in lower case


class Preparation(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The text settings, each spelled out: none means "the default for the language"."""

    language: str | None = None
    stemmer: str | None = None
    stop_words: tuple[str, ...] = ()
    lowercase: Annotated[bool, Meta(description="Ignore letter case.  [default: on]")] = True
    # Off, digits separate words as spaces do.
    digits: Annotated[bool, Meta(description="Keep digits.  [default: on]")] = True
    emoji: Annotated[bool, Meta(description="Keep emoji.  [default: on]")] = True
    # On, each punctuation mark or symbol is a word.
    symbols: Annotated[bool, Meta(description="Keep punctuation.  [default: for sieve]")] = False
    strip_markup: Annotated[bool, Meta(description="Remove tags and decode entities.")] = False
    strip_mail: Annotated[bool, Meta(description="Remove mail headers and quoted replies.")] = False
    split_identifiers: Annotated[bool, Meta(description="Split camelCase and snake_case.")] = False
    # Files of format 1 name no version. `prepare` gives the newest.
    tokenizer_version: Annotated[int, Meta(ge=1, le=TOKENIZER_VERSION)] = 1
    fields: tuple[Field, ...] = ()


# The on-or-off settings, with the help text of each.
SWITCHES: dict[str, str] = {
    name: kind.__metadata__[0].description
    for name, kind in get_type_hints(Preparation, include_extras=True).items()
    if getattr(kind, "__origin__", None) is bool
}
# The arguments of `prepare`.
TEXT_OPTIONS = ("preset", "language", "stemmer", "stop_words", *SWITCHES)
