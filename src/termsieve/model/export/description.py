"""A linear model as plain data, from which every target is written."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from termsieve.model.contents import ModelData
from termsieve.model.export.limits import why_not_exported
from termsieve.model.linear import Linear, SparseLinear, WeightRow
from termsieve.support.errors import InputError
from termsieve.text.cleaning import Edit, portable_edits
from termsieve.text.fields import FieldValue, field_value, tidied
from termsieve.text.inputs import as_texts
from termsieve.text.languages.affixes import Rule
from termsieve.text.languages.normalization import respellings
from termsieve.text.languages.stemmers import own_rules
from termsieve.text.strings import GAP
from termsieve.text.tokenizer import Tokenizer

# Of numbers, only the plain ones are read. Any other cell with a digit is an error, since the
# library may well find a number in it.
NO_NUMBER = "^#[a-zA-Z/0]+[!?]$"  # such as #DIV/0!
PLAIN_NUMBER = r"^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?$"
FIELD_SPACES = "".join(c for c in map(chr, range(0x3001)) if not tidied(c))


class Term(NamedTuple):
    name: str
    kind: str
    scale: float
    weights: WeightRow


@dataclass(frozen=True)
class Description:
    """A model's contents, with what the library would derive from them spelled out."""

    contents: ModelData
    classes: list[Any]
    bias: list[float]
    terms: list[Term]
    field_values: dict[int, FieldValue]  # by column
    edits: tuple[Edit, ...]  # of the whole text, before it is split
    respellings: dict[str, str]
    stop_words: list[str]
    rules: tuple[Rule, ...]  # for each word that is no stop word
    alphabet: set[str] | None  # the characters that can make a term; None if any can


def describe(contents: ModelData, target: str) -> Description:
    """Describe a model, or raise InputError with the reason why `target` cannot reproduce it."""
    predictor = contents.predictor
    preparation = contents.preparation
    is_linear = isinstance(predictor, Linear | SparseLinear)
    classifier = "logistic" if is_linear else contents.about.classifier or "this one"
    if reason := why_not_exported(preparation, classifier, target):
        raise InputError(reason)

    vocabulary = contents.vocabulary
    spellings = vocabulary.terms.tolist()
    kinds = vocabulary.kinds()
    rules = own_rules(preparation)
    stop_words = _stop_words(contents)
    if set(kinds) <= {"word", "field"} and not (contents.scope or rules):
        stop_words.intersection_update(spellings)  # the others change nothing
    respelled = respellings(preparation)
    field_values = {
        column: field_value(spellings[column], preparation.fields)
        for column, kind in enumerate(kinds)
        if kind == "field"
    }
    of_text = [term for column, term in enumerate(spellings) if column not in field_values]
    alphabet = set("".join([*of_text, *stop_words, *respelled, *respelled.values()])) - {GAP}
    stored = predictor.stored()
    scales = contents.weighting.scales.tolist()
    return Description(
        contents,
        _classes(contents),
        stored.bias,
        list(map(Term, vocabulary.names(), kinds, scales, stored.weights)),
        field_values,
        portable_edits(preparation),
        respelled,
        sorted(stop_words),
        rules.steps if rules else (),
        None if rules else alphabet,
    )


def _stop_words(contents: ModelData) -> set[str]:
    """Return the stop words as the tokenizer compares them: folded and composed, not stemmed."""
    tokenizer = Tokenizer(replace(contents.preparation, stop_words=()))
    scanned, _ = tokenizer.scan(as_texts(contents.preparation.stop_words))
    return set(tokenizer.composed(scanned).tolist())


def _classes(contents: ModelData) -> list[Any]:
    classes = [c.item() if hasattr(c, "item") else c for c in contents.classes.tolist()]
    for label in classes:
        if not isinstance(label, str | int | float):
            kind = type(label).__name__
            raise InputError(f"Labels of type {kind} cannot be exported; use text or numbers.")
    return classes
