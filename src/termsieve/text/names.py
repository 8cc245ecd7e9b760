"""Telling ordinary words from those that may be a person's name, number or address."""

from enum import IntEnum
from unicodedata import category

import numpy as np

from termsieve.support.arrays import Array
from termsieve.text.characters import are_signs
from termsieve.text.corpus import Corpus, read_corpus
from termsieve.text.fields import is_field_value
from termsieve.text.inputs import Texts, as_texts, with_fields
from termsieve.text.settings import TOKENIZER_VERSION, Preparation
from termsieve.text.strings import StringArray, StringIndex
from termsieve.text.tokenizer import Tokenizer

_AS_WRITTEN = Preparation(lowercase=False, symbols=True, tokenizer_version=TOKENIZER_VERSION)
_AROUND_AT = np.arange(-5, 2)  # tokens of an address such as ada.b.king@example
_LONG_NUMBER = 4  # digits
_LEAST_LOWER_CASE = 0.2  # of the words; in texts with less, capitals say nothing
_COMMON_SHARE, _COMMON_USES = 0.02, 5  # uses per text, and in all


class Look(IntEnum):
    """What a word looks like."""

    ORDINARY = 0
    NAME = 1  # hardly in lower case, or with a digit, or always beside the same word; or a field
    NUMBER_OR_ADDRESS = 2


def looks_of_words(corpus: Corpus, texts: Texts, preparation: Preparation) -> Array:
    """Return the `Look` of each word of a corpus, which was read from these texts."""
    written = read_corpus(with_fields(texts, {}), Tokenizer(_AS_WRITTEN), None)
    tokens = written.tokens.numbers
    is_address = np.zeros(len(written.words), bool)
    for at in written.words.places_of("@"):
        places = np.flatnonzero(tokens == at)[:, None] + _AROUND_AT
        is_address[tokens[places.clip(0, len(tokens) - 1)]] = True
    initials, places = np.unique(written.words.initials(), return_inverse=True)
    kinds = np.array([category(chr(point)) for point in initials.tolist()], "U2")[places]
    is_capital = kinds == "Lu"
    is_lower = kinds == "Ll"
    uses = np.bincount(tokens, minlength=len(written.words))
    tokenizer = Tokenizer(preparation)
    index = StringIndex()
    index.add(corpus.words.spans())

    def in_corpus(is_chosen: Array) -> Array:
        chosen = written.words.take(np.flatnonzero(is_chosen)).joined().replace("\0", " ")
        found = np.zeros(len(corpus.words) + 1, bool)  # the last is for a word that is not found
        found[index.find(tokenizer.read(as_texts([chosen]))[0].spans())] = True
        return found[:-1]

    digits = _digits(corpus.words)
    is_name = (digits > 0) | _has_one_neighbour(corpus)
    if uses[is_lower].sum() >= _LEAST_LOWER_CASE * uses[is_lower | is_capital].sum():
        is_name |= in_corpus(is_capital) & ~in_corpus(is_lower & ~is_address & (uses > 1))
    is_name |= in_corpus(kinds == "Lo")  # a script without capitals gives a name no sign
    is_name |= is_field_value(corpus.words)
    is_number = (digits >= _LONG_NUMBER) | in_corpus(is_address)
    return np.where(is_number, Look.NUMBER_OR_ADDRESS, is_name * Look.NAME).astype(np.int8)


def _digits(words: StringArray) -> Array:
    """Count the digits of each word, in any script."""
    points = np.frombuffer(words.joined().encode("utf-32-le"), np.uint32)
    seen = np.flatnonzero(np.bincount(points, minlength=1))
    is_digit = np.zeros(len(seen) and seen[-1] + 1, bool)
    is_digit[seen] = [chr(point).isdecimal() for point in seen.tolist()]
    ends = np.flatnonzero(points == 0)
    return np.bincount(ends.searchsorted(np.flatnonzero(is_digit[points])), minlength=len(words))


def _has_one_neighbour(corpus: Corpus) -> Array:
    """Mark the words that come again, always after the same word or before the same rare one."""
    uses = np.bincount(corpus.tokens.numbers, minlength=len(corpus.words))
    is_common = uses >= max(_COMMON_USES, _COMMON_SHARE * len(corpus))
    is_common &= ~are_signs(corpus.words.initials()) & ~is_field_value(corpus.words)
    _, same_before = _only_neighbours(corpus, -1)
    following, same_after = _only_neighbours(corpus, 1)
    # A common word before a name is a greeting; one after a word makes a phrase, as in "stand for".
    same_after &= ~np.append(is_common, False)[following]
    return np.asarray((same_before | same_after) & (uses > 1))


def _only_neighbours(corpus: Corpus, step: int) -> tuple[Array, Array]:
    """Return a neighbour of each word, or -1 for a text's edge, and whether it has no other."""
    numbers, offsets = corpus.tokens
    filled = np.flatnonzero(np.diff(offsets))
    neighbours = np.roll(numbers, -step)
    neighbours[offsets[filled] if step < 0 else offsets[filled + 1] - 1] = -1
    last = np.full(len(corpus.words), -1, np.int32)
    last[numbers] = neighbours
    is_only = np.ones(len(corpus.words), bool)
    is_only[numbers[last[numbers] != neighbours]] = False
    return last, is_only
