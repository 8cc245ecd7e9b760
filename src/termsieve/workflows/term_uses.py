"""How listed terms are written in the texts, and examples of their use."""

import struct
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from termsieve.report.highlight import in_context
from termsieve.support.arrays import Array, Matrix
from termsieve.support.hashing import hash_strings
from termsieve.support.parallel import even_ranges
from termsieve.text.positions import Placed, positions_of
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.data import Dataset

Row = dict[str, Any]

_TEXTS_FOR_FORMS = 25
_MOST_FORMS = 3
_NEAREST = 20  # texts that are looked at for each one that is wanted; the rest allow for copies
_BLOCK = 1 << 22  # bytes of text whose positions are held at once
_SENTENCE_ENDS = ("", ".", "!", "?", ":", '"', "“", "-", "(")


def find_uses(
    vocabulary: Vocabulary,
    counts: Matrix,
    terms: dict[str, list[Any]],
    dataset: Dataset,
    most: int,
) -> dict[str, list[Any]]:
    """Return each term's commonest forms as they are written, and up to `most` examples.

    Both come from the side, inside or outside its class, on which the term is the more common.
    """
    chosen = _example_rows(counts, terms, dataset, max(most, _TEXTS_FOR_FORMS))
    needed = np.array(sorted({row for own in chosen for row in own}), np.intp)
    texts = dataset.texts.take(dataset.rows[needed])
    preparation = dataset.preparation
    numbers = None if dataset.rows_per_weight else dataset.positions + 1  # a sample has none
    spans: dict[tuple[int, int], bytes] = {}
    for start, stop in even_ranges(texts.offsets, texts.size // _BLOCK) if len(needed) else ():
        placed = Placed(texts.rows(start, stop), preparation, Tokenizer(preparation))
        found = vocabulary.matcher.count(placed.words, placed.tokens)
        owners = needed[start:stop].repeat(np.diff(found.offsets))
        cells = zip(owners.tolist(), found.columns.tolist(), strict=True)
        spans.update(zip(cells, positions_of(vocabulary, placed, found), strict=True))
    text_of = dict(zip(needed.tolist(), texts.tolist(), strict=True))
    columns: dict[str, list[Any]] = {"written": [], "examples": []}
    for column, own in enumerate(chosen):
        uses: list[Row] = [
            {"row": None if numbers is None else int(numbers[row])}
            | _use(text_of[row], spans.get((row, column)), vocabulary.is_part[column])
            for row in own
        ]
        forms = _commonest_forms([use for use in uses if use["match"]])
        # An example with the commonest form comes first.
        uses.sort(key=lambda use: [use["match"]] != forms[:1])
        columns["written"].append(forms)
        columns["examples"].append(uses[:most])
    return columns


def text_keys(dataset: Dataset) -> Array:
    """Return a hash of each text, by which to break ties without regard to the order of rows."""
    texts = dataset.texts.encoded()
    return hash_strings(texts.data, texts.offsets[dataset.rows], texts.offsets[dataset.rows + 1], 0)


def _use(text: str, spans: bytes | None, is_part: bool) -> Row:
    """Return a term's first use in a text. A field's value has no place, so the text's start."""
    return in_context(text, struct.unpack_from("2I", spans) if spans else (0, 0), is_part)


def _commonest_forms(uses: list[Row]) -> list[str]:
    """Return the commonest forms, each in the letter case that it has inside a sentence."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for use in uses:
        form = use["match"]
        is_first = use["before"].rstrip()[-1:] in _SENTENCE_ENDS
        if is_first and form == form.capitalize():  # which tells nothing
            spellings[form.lower()][form.lower()] += 0
        else:
            is_shouted = (use["before"][-8:] + form + use["after"][:8]).isupper()
            spellings[form.lower()][form] += 0 if is_shouted else 1
    commonest = Counter(use["match"].lower() for use in uses).most_common(_MOST_FORMS)
    return [spellings[form].most_common(1)[0][0] for form, _ in commonest]


def _example_rows(
    counts: Matrix, terms: dict[str, list[Any]], dataset: Dataset, most: int
) -> list[list[int]]:
    """Choose texts of typical length that are not copies, whatever the order of the rows."""
    with_term = counts.tocsc()
    in_class = dataset.targets.membership.tocsc()
    numbers = {label: number for number, label in enumerate(dataset.targets.classes.tolist())}
    lengths = np.diff(dataset.corpus.tokens.offsets)
    keys = text_keys(dataset)
    chosen = []
    for column, (label, direction) in enumerate(
        zip(terms["class"], terms["direction"], strict=True)
    ):
        having = with_term.indices[slice(*with_term.indptr[column : column + 2])]
        is_member = np.zeros(len(dataset), bool)
        if (number := numbers.get(label)) is not None:  # a sample may lack a class
            is_member[in_class.indices[slice(*in_class.indptr[number : number + 2])]] = True
        is_wanted = is_member[having] == (direction == "+")
        having = having[is_wanted & (dataset.targets.weights[having] > 0)]
        distances = np.abs(lengths[having] - (np.median(lengths[having]) if len(having) else 0))
        if len(having) > _NEAREST * most:
            is_near = distances <= np.partition(distances, _NEAREST * most)[_NEAREST * most]
            having, distances = having[is_near], distances[is_near]
        having = having[np.lexsort((keys[having], distances))]
        firsts = np.unique(dataset.duplicates[having], return_index=True)[1]
        chosen.append(having[np.sort(firsts)[:most]].tolist())
    return chosen
