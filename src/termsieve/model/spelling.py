"""Terms as a model file spells them, and whether they can still match a text.

A name alone tells the kind of nearly every term. Such a name is read as a text would be, so a term
that a person adds is folded and stemmed. A term with a stated kind is taken as it stands.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from termsieve.support.errors import warn
from termsieve.text.fields import field_word
from termsieve.text.inputs import as_texts
from termsieve.text.settings import Preparation
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import TermKind, Vocabulary, is_well_formed

_DIGITS = str.maketrans("0123456789", "#" * 10)


def kinds_to_write(vocabulary: Vocabulary, preparation: Preparation) -> list[TermKind | None]:
    """Return the kind of each term whose name alone would be read as another term."""
    names = vocabulary.names()
    terms = zip(names, vocabulary.kinds(), as_matched(names, preparation), strict=True)
    return [
        None if read == name and _kind_of(read, preparation) == kind else kind
        for name, kind, read in terms
    ]


def read_terms(
    names: Sequence[str],
    stated: Sequence[TermKind | None],
    preparation: Preparation,
    stems: Mapping[str, str],
) -> Vocabulary:
    """Return the terms of a file. Raise ValueError if one is malformed, repeated or unmatchable.

    `stems` are some words with the stems that they had in training.
    """
    lines = zip(names, stated, strict=True)
    terms = [(name, kind or _kind_of(name, preparation)) for name, kind in lines]
    for name, kind in terms:
        if not is_well_formed(name, kind):
            raise ValueError(f"{name[:40]!r} is not a {kind}")
    values = [name for name, kind in terms if kind == "field"]
    keys = {field_word(name, preparation.fields) or name for name in values}
    if len(listed := set(terms)) < len(terms) or len(keys) < len(values):
        raise ValueError("a term is listed twice")
    if not stems or _stemmer_agrees(stems, preparation):
        idle = []
        for at, read in enumerate(as_matched(names, preparation)):
            if read == (name := names[at]):
                continue
            term = read, _kind_of(read, preparation)
            if stated[at]:
                if preparation.lowercase and name.lower() != name != name.casefold():
                    idle.append(name)
            elif is_well_formed(*term) and term not in listed:
                terms[at] = term
                listed.add(term)
            elif preparation.stemmer:  # a newer stemmer must not keep a model from opening
                idle.append(name)
            else:
                how = f"as {read[:40]!r}, which is listed too" if term in listed else "as no term"
                raise ValueError(f"the term {name[:40]!r} can never match: it is read {how}")
        if idle:
            warn(f"The model's term {idle[0][:40]!r} can never match; correct it or remove it.")
    return Vocabulary.of([t[0] for t in terms], [t[1] for t in terms], preparation.fields)


def _kind_of(name: str, preparation: Preparation) -> TermKind:
    if preparation.fields and field_word(name, preparation.fields, as_written=True):
        return "field"
    if " " in name:
        return "phrase"
    return "part" if len(name) > 1 and ("*" in name or "#" in name) else "word"


def as_matched(names: Sequence[str], preparation: Preparation) -> list[str]:
    """Return each name as the model would see it in a text: folded, split and stemmed."""
    tokenizer = Tokenizer(replace(preparation, strip_markup=False, strip_mail=False))
    words, tokens = tokenizer.read(as_texts(list(names)))
    flat = words.take(tokens.numbers).tolist()
    matched = [" ".join(flat[start:stop]) for start, stop in pairwise(tokens.offsets.tolist())]
    for at, name in enumerate(names):
        kind = _kind_of(name, preparation)
        if kind == "part":
            matched[at] = _folded_part(name, preparation)
        elif kind == "field":
            matched[at] = name
    return matched


def _folded_part(name: str, preparation: Preparation) -> str:
    folded = name.casefold() if preparation.lowercase else name
    folded = unicodedata.normalize("NFC", folded)
    return folded if folded.strip("*").isalpha() else folded.translate(_DIGITS)


def _stemmer_agrees(stems: Mapping[str, str], preparation: Preparation) -> bool:
    for word, stem in zip(stems, as_matched(list(stems), preparation), strict=True):
        if stem != stems[word]:
            warn(
                f"The installed {preparation.stemmer} stemmer gives {stem!r} for {word!r}, and "
                f"gave {stems[word]!r} in training, so some terms no longer match; train the "
                "model again, or install the stemmer's earlier version."
            )
            return False
    return True
