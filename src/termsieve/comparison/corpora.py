"""The forms in which `compare` takes its corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from termsieve.comparison.splits import LabelledTexts
from termsieve.counts.targets import is_indicator
from termsieve.support.arrays import Array, python_values
from termsieve.support.errors import InputError, check_name
from termsieve.text.frames import frame_columns
from termsieve.text.inputs import Texts, as_texts, fields_of, with_fields
from termsieve.text.table import table_of

_PARTS = ("texts", "labels", "groups", "test", "language", "time", "fields")


def as_datasets(
    texts: Any, labels: Any, groups: Any, test: Any, columns: Mapping[str, Any]
) -> list[LabelledTexts]:
    """Return `compare`'s corpora. `columns` has the time and fields of those without their own."""
    if not isinstance(texts, Mapping):
        return [_corpus("texts", texts, labels, groups, test, **columns)]
    if not texts or any(given is not None for given in (labels, groups, test)):
        raise InputError("Give several corpora as {name: (texts, labels)}, with nothing beside it.")
    return [_corpus(str(name), **{**columns, **_parts(name, own)}) for name, own in texts.items()]


def _corpus(
    name: str,
    texts: Any = None,
    labels: Any = None,
    groups: Any = None,
    test: Any = None,
    language: str | None = None,
    time: Any = None,
    fields: Sequence[str] | str | None = None,
) -> LabelledTexts:
    """Make one corpus, whose texts may be a frame with fields and dates."""
    table = table_of(texts, labels, fields, time)
    if table.text_names and isinstance(test, list | tuple) and not _is_mask(test):
        text_names = table.text_names if frame_columns(test[0]) else ()
        held = table_of(test[0], None, fields, False, text_names)
        test = [with_fields(held.texts, held.fields), *test[1:]]
    times = None
    if table.times is not None:
        from termsieve.support.dates import as_times  # it needs Arrow

        times = as_times(table.times, name="time")
    texts = with_fields(table.texts, table.fields)
    return replace(labelled_texts(name, texts, labels, groups, test, times), language=language)


def labelled_texts(
    name: str,
    texts: Any,
    labels: Any,
    groups: Any = None,
    test: Any = None,
    times: Array | None = None,
) -> LabelledTexts:
    """Make one corpus. `test` is a mark for each row, or further texts and labels."""
    if test is None or _is_mask(test):
        is_test = None if test is None else np.asarray(test)
        return LabelledTexts(name, texts, labels, groups, is_test, times=times)
    if not (isinstance(test, list | tuple) and len(test) in (2, 3)):
        raise InputError("test must be (texts, labels), or True or False for each row.")
    first, second = as_texts(texts), as_texts(test[0])
    if is_indicator(labels):
        joined = sp.vstack([sp.csr_array(labels), sp.csr_array(test[1])], format="csr")
    else:
        own, further = _values(labels), _values(test[1])
        if len(own) != len(first):
            raise InputError(f"There are {len(first)} texts but {len(own)} labels.")
        joined = own + further
    if groups is not None:
        groups = _values(groups) + (_values(test[2]) if len(test) == 3 else [None] * len(second))
    if times is not None:
        times = np.append(times, np.full(len(second), "NaT", times.dtype))
    is_test = np.arange(len(first) + len(second)) >= len(first)
    return LabelledTexts(name, _joined(first, second), joined, groups, is_test, times=times)


def _joined(first: Texts, second: Texts) -> Texts:
    own, further = fields_of(first), fields_of(second)
    fields = {name: own[name].to_pylist() + further[name].to_pylist() for name in own}
    return with_fields(first.tolist() + second.tolist(), fields)


def _is_mask(test: Any) -> bool:
    if isinstance(test, list | tuple):
        return all(isinstance(mark, bool | np.bool_) for mark in test)
    return np.ndim(test) == 1 and np.asarray(test).dtype == bool


def _values(column: Any) -> list[Any]:
    if column is None or isinstance(column, str):
        raise InputError(f"Give a label for each text, not {column!r}.")
    return python_values(column)


def _parts(name: object, corpus: Any) -> dict[str, Any]:
    if isinstance(corpus, Mapping):
        return {check_name("part of a corpus", part, _PARTS): own for part, own in corpus.items()}
    if not (isinstance(corpus, tuple | list) and len(corpus) == 2):
        raise InputError(f"The corpus {name!r} must be (texts, labels), or a dict of them.")
    return {"texts": corpus[0], "labels": corpus[1]}
