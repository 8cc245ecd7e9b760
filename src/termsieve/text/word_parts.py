"""Finding the word parts of a vocabulary that a person would recognise.

These are stems (`deliver*`) and digit patterns (`####`). Parts from inside a word are added only
where the language needs them: in scripts whose words take prefixes, and for compounds.
"""

import numpy as np
import scipy.sparse as sp

from termsieve.support.arrays import Array, Matrix
from termsieve.text.ngrams import DIGIT, END, START, PartLengths, cut_in_batches
from termsieve.text.strings import Spans, StringArray, StringIndex, TokenIds

_PREFIXES = PartLengths(shortest=4, longest=0, longest_prefix=14)
_ALL_PARTS = PartLengths(shortest=4, longest=6, longest_prefix=10)

_CHARACTER_NGRAMS = PartLengths(shortest=1, longest=5, longest_prefix=8)
# Hebrew to Thaana, Ethiopic, and Hangul, as ranges of code points.
_AFFIXING_SCRIPTS = np.array([0x590, 0x780, 0x1200, 0x13A0, 0xAC00, 0xD7B0])
_LONGEST_CUT = 48  # bytes; a longer word is no word of those languages
_LONGEST_ENDING = 8  # bytes
_FEWEST_USES, _LEAST_SHARE = 2, 0.005  # of an ending: after words, and beside the commonest one
_LONG_STEM = 6  # bytes
_FAMILY = 0.5  # of a stem's texts must come from its own forms
# In German, Dutch, Swedish and Finnish this share of the common words is 0.04 to 0.15. In
# English, French, Spanish and Russian it is below 0.035.
_COMPOUNDING, _COMMON_WORDS = 0.04, 4000


def find_parts(
    words: StringArray, documents: Array, every: bool = False
) -> tuple[StringArray, Array, Matrix]:
    """Return the parts, a mask of those that start a word, and the words × parts counts.

    `documents` is the number of texts that have each word. Longer parts come first. With `every`,
    all short character n-grams are parts, in any script.
    """
    is_cut = np.searchsorted(_AFFIXING_SCRIPTS, words.initials(), "right") % 2 == 1
    if every or compound_share(words, documents) >= _COMPOUNDING:
        is_cut[:] = True
    is_cut &= np.diff(words.offsets) <= _LONGEST_CUT
    index, sides = StringIndex(), (np.flatnonzero(~is_cut), np.flatnonzero(is_cut))
    prefixes, stems = _prefixes(words.take(sides[0]), documents[sides[0]], index)
    prefix_count = index.size
    batches = cut_in_batches(words.take(sides[1]), _CHARACTER_NGRAMS if every else _ALL_PARTS)
    others = TokenIds.join([TokenIds(index.add(spans), offsets) for spans, offsets in batches])
    parts = StringArray.known_to(index)
    # A part of a single word says no more than that word.
    wanted = np.bincount(others.numbers, minlength=len(parts)) > 1
    wanted[:prefix_count] |= stems
    has_digits, is_pattern = _digit_patterns(parts)
    kept = np.flatnonzero(
        wanted | is_pattern & has_digits if every else np.where(has_digits, is_pattern, wanted)
    )
    kept = kept[np.argsort(-np.diff(parts.offsets)[kept], kind="stable")]
    parts = parts.take(kept)
    numbers = np.full(index.size, -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    found = TokenIds.join([prefixes, others]).renumbered(numbers)
    columns, offsets = found.take(np.argsort(np.concatenate(sides)))
    counts = sp.csr_array(
        (np.ones(len(columns), np.int64), columns, offsets), (len(words), len(kept))
    )
    return parts, parts.data[parts.offsets[:-1]] == ord(START), counts


def compound_share(words: StringArray, documents: Array) -> float:
    """Return the share of the common words that end in another one, after four letters or more."""
    common = words.take(np.argsort(-documents, kind="stable")[:_COMMON_WORDS]).tolist()
    known = {word for word in common if word.isalpha()}
    compounds = sum(
        any(w[at:] in known for at in range(4, len(w) - 4)) for w in known if len(w) > 8
    )
    return compounds / max(len(known), 200)


def _prefixes(words: StringArray, documents: Array, index: StringIndex) -> tuple[TokenIds, Array]:
    """Number every prefix of each word in an empty index, and mark those that are stems.

    An ending is what often follows a whole word to make another, as `s` and `ing` do. A stem is
    followed by an ending, or by nothing, in two words or more, which supply most of its texts.
    """
    endings, found, ending_numbers = StringIndex(), [], []
    for spans, offsets in cut_in_batches(words, _PREFIXES):
        found.append(TokenIds(index.add(spans), offsets))
        marks = np.flatnonzero(
            spans.data[: spans.ends.max(initial=0) + 1 + _LONGEST_ENDING] == ord(END)
        )
        word_ends = np.append(marks, 1 << 40)[marks.searchsorted(spans.starts)]
        is_short = (word_ends >= spans.ends) & (word_ends - spans.ends <= _LONGEST_ENDING)
        numbers = np.full(len(word_ends), -2, np.int32)  # -1 is the empty ending
        numbers[is_short] = endings.add(
            Spans(spans.data, spans.ends[is_short], word_ends[is_short])
        )
        ending_numbers.append(numbers)
    prefixes, ending = TokenIds.join(found), np.concatenate(ending_numbers) + 2
    is_word = np.zeros(index.size, bool)
    is_word[prefixes.numbers[ending == 1]] = True
    uses = np.bincount(ending[is_word[prefixes.numbers]], minlength=endings.size + 2)
    is_ending = uses >= max(_FEWEST_USES, _LEAST_SHARE * uses[2:].max(initial=0))
    is_ending[:2] = False, True
    is_form, texts = is_ending[ending], documents.repeat(np.diff(prefixes.offsets))
    forms, own, total = (
        np.bincount(prefixes.numbers, w, index.size) for w in (is_form, is_form * texts, texts)
    )
    # A few texts show no endings, but a long start that three words share is a stem all the same.
    sizes = np.append([0, 0], np.diff(endings.offsets[: endings.size + 1]) - 1)
    short = np.bincount(prefixes.numbers, (ending > 0) & (sizes[ending] <= 3), index.size)
    is_long = np.diff(index.offsets[: index.size + 1]) >= _LONG_STEM + 2
    return prefixes, ((forms >= 2) & (own >= _FAMILY * total)) | (is_long & (short >= 3))


def _digit_patterns(parts: StringArray) -> tuple[Array, Array]:
    """Mark the parts with digits, and of those the whole shapes (`##p`) and the runs (`####*`)."""
    starts, data = parts.offsets[:-1], parts.data[: parts.offsets[-1]]
    digits = np.diff(np.flatnonzero(data == ord(DIGIT)).searchsorted(parts.offsets))
    is_whole, is_run = data[parts.offsets[1:] - 2] == ord(END), digits == np.diff(parts.offsets) - 2
    return digits > 0, (data[starts] == ord(START)) & (is_whole | is_run)
