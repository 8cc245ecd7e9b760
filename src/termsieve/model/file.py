"""The model file: versioned JSON, checked in full before anything is computed from it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
from msgspec.structs import replace

from termsieve.model.boosted import StoredBoostedTrees
from termsieve.model.contents import Damping, Metadata, ModelData, Weighting
from termsieve.model.decisions import DecisionRule, LabelRule
from termsieve.model.forest import StoredForest
from termsieve.model.linear import Predictor, StoredLinear, WeightRow
from termsieve.model.neighbours import StoredNeighbours
from termsieve.model.rules import StoredRules
from termsieve.model.scope import Scope
from termsieve.model.spelling import kinds_to_write, read_terms
from termsieve.model.support_vectors import StoredSupportVectors
from termsieve.support.errors import InputError
from termsieve.text.preparing import check_preparation
from termsieve.text.settings import Preparation
from termsieve.text.vocabulary import TermKind

FORMAT = "termsieve-model"
VERSION = 3
MOST_BYTES = 2**31
MOST_CELLS = 2**29  # terms × classes, for models that are not linear

StoredClassifier: TypeAlias = (
    StoredLinear
    | StoredForest
    | StoredRules
    | StoredBoostedTrees
    | StoredNeighbours
    | StoredSupportVectors
)
_Amount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
_Weight: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]
_Label: TypeAlias = str | bool | int | float


class _Heading(msgspec.Struct):
    format: Any = None
    version: Any = None


class _StoredWeighting(msgspec.Struct, forbid_unknown_fields=True):
    damping: Damping
    pivot: _Amount | None


class _StoredScope(msgspec.Struct, forbid_unknown_fields=True):
    bias: _Weight
    slopes: tuple[_Weight, _Weight, _Weight]


class _TermLine(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    name: str
    scale: _Amount
    weights: WeightRow | None = None  # in a linear model
    scope_weight: _Weight = 0.0
    kind: TermKind | None = None  # where the name alone would be read as another term


class _Common(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    about: Metadata
    preparation: Preparation
    classes: Annotated[list[_Label], msgspec.Meta(min_length=2)]
    weighting: _StoredWeighting
    classifier: StoredClassifier


class _Stored(_Common):
    """Format 3. Format 2 is the same, but for what 3 added."""

    decision: DecisionRule
    terms: Annotated[list[_TermLine], msgspec.Meta(min_length=1)]
    scope: _StoredScope | None = None


class _Format1(_Common):
    labels: LabelRule
    terms: Annotated[list[tuple[str, TermKind, _Amount]], msgspec.Meta(min_length=1)]

    def migrated(self) -> _Stored:
        common = {name: getattr(self, name) for name in _Common.__struct_fields__}
        lines = [_TermLine(name, scale, kind=kind) for name, kind, scale in self.terms]
        return _Stored(**common, decision=DecisionRule(self.labels), terms=lines)


def encode(contents: ModelData) -> bytes:
    """Return the bytes of a model file."""
    vocabulary = contents.vocabulary
    weighting = contents.weighting
    classes = [c.item() if isinstance(c, np.generic) else c for c in contents.classes.tolist()]
    if not isinstance(classes[0], _Label):
        raise InputError(
            f"Labels of type {type(classes[0]).__name__} cannot be saved; use text or numbers."
        )
    classifier = contents.predictor.stored()
    weights: Sequence[WeightRow | None] = [None] * len(vocabulary)
    if isinstance(classifier, StoredLinear):
        weights = classifier.weights
        classifier = StoredLinear(classifier.bias)
    # The terms' lines spell the categories.
    unspelled = tuple(replace(field, spellings=()) for field in contents.preparation.fields)
    fields = {
        "about": contents.about,
        "preparation": replace(contents.preparation, fields=unspelled),
        "classes": classes,
        "decision": contents.rule,
        "weighting": _StoredWeighting(weighting.damping, weighting.pivot),
        "classifier": classifier,
    }
    in_scope = [0] * len(vocabulary)
    if scope := contents.scope:
        fields["scope"] = _StoredScope(scope.bias, scope.slopes)
        in_scope = scope.weights.tolist()
    kinds = kinds_to_write(vocabulary, contents.preparation)
    rows = zip(vocabulary.names(), weighting.scales.tolist(), weights, in_scope, kinds, strict=True)
    terms = msgspec.json.Encoder().encode_lines(
        row[: 5 if row[4] else 4 if row[3] else 2 if row[2] is None else 3] for row in rows
    )
    lines = [
        b'{"format":"%s","version":%d' % (FORMAT.encode(), VERSION),
        *(b'"%s":%s' % (name.encode(), msgspec.json.encode(data)) for name, data in fields.items()),
        b'"terms":[\n%s\n]}\n' % terms[:-1].replace(b"\n", b",\n"),
    ]
    return b",\n".join(lines)


def read(path: str | os.PathLike[str]) -> ModelData:
    """Read and validate a model file."""
    file = Path(path)
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"{file} is over 2 GB, the limit for a model; is it the right file?")
    return decode(file.read_bytes(), str(file))


def decode(data: bytes, name: str) -> ModelData:
    """Parse and validate the bytes of a model file. `name` is used in error messages."""
    data = data.removeprefix(b"\xef\xbb\xbf")  # some editors add it
    not_a_model = InputError(f"{name} is not a termsieve model; give a file that train saved.")
    if FORMAT.encode() not in data:
        raise not_a_model
    try:
        heading = msgspec.json.decode(data, type=_Heading)
        if heading.format != FORMAT:
            raise not_a_model
        if type(heading.version) is int and heading.version > VERSION:
            raise InputError(
                f"{name} is in model format {heading.version}, and this termsieve reads up to "
                f"{VERSION}; upgrade termsieve."
            )
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise _damaged(name, error) from None
    try:
        if heading.version == 1:
            return _restored(msgspec.json.decode(data, type=_Format1).migrated())
        return _restored(msgspec.json.decode(data, type=_Stored))
    except (msgspec.MsgspecError, ValueError) as error:
        raise _damaged(name, error) from None


def _damaged(name: str, error: Exception) -> InputError:
    reason = str(error).rstrip(".")
    return InputError(
        f"{name} is damaged ({reason}); correct it, restore a copy, or train it again."
    )


def _restored(stored: _Stored) -> ModelData:
    if not 1 <= stored.version <= VERSION:
        raise ValueError(f"there is no format {stored.version}")
    check_preparation(stored.preparation)
    lines = stored.terms
    classes = stored.classes
    if len(set(classes)) < len(classes) or len({isinstance(c, str) for c in classes}) > 1:
        raise ValueError("its classes repeat, or mix text and numbers")
    if not isinstance(stored.classifier, StoredLinear) and len(lines) * len(classes) > MOST_CELLS:
        raise ValueError(f"its terms times its classes exceed {MOST_CELLS:,}")
    stored.decision.check(len(classes))
    if len(stored.about.class_rows) not in (0, len(classes)):
        raise ValueError("its class_rows do not match its classes")
    names, scales, _, in_scope, kinds = zip(*map(msgspec.structs.astuple, lines), strict=True)
    if (scope := stored.scope) is None and any(in_scope):
        raise ValueError("a term has a scope weight, but the model has no scope")
    return ModelData(
        stored.preparation,
        read_terms(names, kinds, stored.preparation, stored.about.stems),
        Weighting(stored.weighting.damping, np.array(scales, float), stored.weighting.pivot),
        _predictor(stored),
        np.array(classes, object if isinstance(classes[0], str) else None),
        stored.decision,
        stored.about,
        Scope(np.array(in_scope, float), scope.bias, scope.slopes) if scope else None,
    )


def _predictor(stored: _Stored) -> Predictor:
    classifier = stored.classifier
    terms = len(stored.terms)
    weights = [line.weights for line in stored.terms if line.weights is not None]
    exclusive = stored.decision.labels == "one"
    if isinstance(classifier, StoredLinear):
        classifier = StoredLinear(classifier.bias, classifier.weights + weights)
    elif weights:
        raise ValueError("only the terms of a linear model have weights")
    if isinstance(classifier, StoredRules):  # its sentences name the classes
        return classifier.restored(terms, stored.classes, exclusive)
    return classifier.restored(terms, len(stored.classes), exclusive)
