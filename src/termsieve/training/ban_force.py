"""Terms that the user bans or forces, typed as they appear in a text or a model."""

from collections.abc import Sequence

import numpy as np

from termsieve.support.arrays import Array
from termsieve.support.errors import InputError
from termsieve.text.fields import field_word
from termsieve.text.inputs import BREAK, as_texts
from termsieve.text.ngrams import DIGIT
from termsieve.text.settings import Preparation
from termsieve.text.strings import StringArray, StringIndex
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import TermKind, Vocabulary, is_well_formed


def banned_columns(
    vocabulary: Vocabulary, corpus_words: StringArray, entries: Sequence[str], tokenizer: Tokenizer
) -> Array:
    """Return a mask of the terms that a banned word matches: itself, its phrases, its parts."""
    words, parts = [], {}
    for entry in entries:
        if value := field_word(entry, tokenizer.fields):
            words.append(value)
            continue
        # A name that is banned from the texts must not come back as a category.
        values = (field_word(f"{field.name}={entry}", [field]) for field in tokenizer.fields)
        words += filter(None, values)
        name, kind = _typed(entry, tokenizer)
        if kind == "part":
            parts[name] = kind
        else:  # banning "acme.com" is no reason to ban the full stop
            pieces = name.split(" ")
            words += [piece for piece in pieces if piece[0].isalnum()] or pieces
    if parts:
        matches = Vocabulary.of(list(parts), list(parts.values())).matcher.expand(corpus_words)
        words += corpus_words.take(np.flatnonzero(np.diff(matches.offsets))).tolist()
    banned, index = StringArray.of(words), StringIndex()
    index.add(banned.spans())
    pieces_of_terms, firsts = vocabulary.terms.pieces()
    hits = np.append(0, np.cumsum(index.find(pieces_of_terms) >= 0))
    mask = (np.diff(hits[firsts]) > 0) & ~vocabulary.is_part
    part_columns = np.flatnonzero(vocabulary.is_part)
    mask[part_columns[vocabulary.take(part_columns).matcher.expand(banned).columns]] = True
    return np.asarray(mask)


def idle_bans(words: StringArray, entries: Sequence[str], preparation: Preparation) -> list[str]:
    """Return the entries that ban none of these words."""
    vocabulary, tokenizer = Vocabulary(words, np.zeros(len(words), bool)), Tokenizer(preparation)
    return [e for e in entries if not banned_columns(vocabulary, words, [e], tokenizer).any()]


def forced_terms(entries: Sequence[str], tokenizer: Tokenizer) -> Vocabulary:
    """Return the terms that the user typed, each once."""
    terms = dict.fromkeys(_typed(entry, tokenizer) for entry in entries)
    names = [name for name, _ in terms]
    return Vocabulary.of(names, [kind for _, kind in terms], tokenizer.fields)


def _typed(entry: str, tokenizer: Tokenizer) -> tuple[str, TermKind]:
    """Read a typed term: a word or phrase, prepared as texts are, or a part such as refund*."""
    if value := field_word(entry, tokenizer.fields):
        return value.replace(BREAK, ""), "field"
    entry = entry.strip()
    core = entry.strip("*")
    is_part = bool(core) and " " not in entry and (core != entry or 2 * DIGIT in entry)
    if is_part:  # folded like a word, but not stemmed
        scanned, stream = tokenizer.scan(as_texts([core.replace(DIGIT, "0")]))
        folded = "".join(
            tokenizer.folded(tokenizer.composed(scanned)).take(stream.numbers).tolist()
        )
        name = entry.replace(core, folded.translate(dict.fromkeys(range(48, 58), DIGIT)))
        kind: TermKind = "part"
    else:
        host = (
            "aa" if entry[:1] in "'\u2019" and entry[1:].isalpha() else ""
        )  # 's needs a word before
        words, stream = tokenizer.read(as_texts([host + entry]))
        name = " ".join(words.take(stream.numbers[bool(host) :]).tolist())
        kind = "phrase" if " " in name else "word"
    if not is_well_formed(name, kind):
        raise InputError(
            f"{entry!r} is no term under these settings; give a word, a short phrase or a part "
            "such as refund*, that is not a stop word."
        )
    return name, kind
