"""Comparing methods on files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from termsieve.comparison.api import Experiment
from termsieve.comparison.corpora import labelled_texts
from termsieve.comparison.record import file_hash
from termsieve.comparison.results import Comparison
from termsieve.comparison.splits import LabelledTexts
from termsieve.model.contents import Metadata
from termsieve.reading import Batch, ReadOptions
from termsieve.support.arrays import Array
from termsieve.support.arrow import numbers
from termsieve.support.errors import InputError, counted, warn
from termsieve.text.inputs import with_fields
from termsieve.workflows.files import corpus_names, opened, reading_settings

log = logging.getLogger("termsieve")


def compare_files(
    corpora: Sequence[Sequence[str]],
    tests: Sequence[str],
    read_options: ReadOptions,
    choices: Mapping[str, Any],
    resume: str | None,
    names: Sequence[str] = (),
    own: Sequence[Mapping[str, Any]] = (),
) -> Comparison:
    """Run a comparison. `corpora` lists the paths of each.

    `tests`, `names` and `own` (ways to prepare texts) have an entry for each corpus, or none.
    """
    if tests and read_options.split:
        raise InputError("--test and --split both say what to test on; give one of them.")
    for option, given in ("--test", tests), ("--name", names), ("--language", own):
        if given and len(given) != len(corpora):
            listed = counted(len(corpora), "corpus", "corpora")
            raise InputError(f"Give one {option} for each DATA: {len(given)} for {listed}.")
    if len(set(names)) < len(names):
        raise InputError("Two corpora have the same name; give each its own.")
    study = Experiment(choices, bool(tests or read_options.split), own)
    reading = read_options
    is_chosen = study.protocol.is_chosen
    if reading.split is None and is_chosen:
        reading = replace(reading, split=False)  # a way to split replaces the file's own
    if reading.time is None and (is_chosen or "recipe" in choices):
        reading = replace(reading, time=False)
    if len(corpora) > 1:
        log.info("Comparing on %d corpora; --join would read them as one.", len(corpora))
    held: list[str | None] = [*tests] or [None] * len(corpora)
    sources = list(zip(names or corpus_names(corpora), corpora, held, strict=True))
    datasets = [_read(*source, reading) for source in sources]
    files = [_hashed([*paths, *filter(None, [test])]) for _, paths, test in sources]
    found = study.run(datasets, resume)
    found.settings |= reading_settings(replace(read_options, time=read_options.time or False))
    for data, own_files in zip(found.record["data"], files, strict=True):
        data["files"] = own_files
    for warning in found.warnings:
        if warning["kind"] != "shared":  # which was said before the work began
            where = f"{warning['corpus']}: " if len(corpora) > 1 else ""
            log.info("%s%s", where, warning["message"])
    return found


def _hashed(paths: Sequence[str]) -> list[dict[str, str]]:
    """Hash the plain files. For folders, patterns and pipes, the hash of the rows must serve."""
    return [{"file": p.name, "sha256": file_hash(p)} for p in map(Path, paths) if p.is_file()]


def _read(
    name: str, paths: Sequence[str], test: str | None, read_options: ReadOptions
) -> LabelledTexts:
    with opened(paths, read_options) as source:
        data = source.read()
        time_column = source.time_column
    assert data.labels is not None
    texts = with_fields(data.texts, data.fields)
    if test is None:
        tested = _side(data, _rows(data, test=True))[1] if data.is_test is not None else []
        is_test = data.is_test if any(label is not None for label in tested) else None
        if data.times is not None and is_test is None:
            log.info("Dates are in column %r; --no-time uses folds instead.", time_column)
        return LabelledTexts(name, texts, data.labels, data.groups, is_test, times=data.times)
    rows = _rows(data, test=False)
    texts, labels, groups = _side(data, rows)
    times = None if data.times is None else data.times[rows]
    known = _classes(labels)
    about = Metadata(text_columns=source.text_columns, label_column=source.label_column)
    # The test file's own largest classes need not be those of the training file.
    reading = replace(read_options, classes=None, label_file=None, known_labels=tuple(known))
    numeric = tuple(field for field, column in data.fields.items() if column.type == "double")
    reading = replace(reading, time=False, fields=tuple(data.fields), number_fields=numeric)
    with opened([test], reading, about) as source:
        tests = source.read()
    rows = _rows(tests, test=True)
    held = _side(tests, rows)
    if known.isdisjoint(_classes(held[1])):
        raise InputError(
            "The test data has none of the training labels; give the right column with --label."
        )
    if read_options.classes is not None:
        among = [_among(row, known) for row in held[1]]
        held = _side(tests, rows[[bool(label) for label in among]])
        held[1] = list(filter(None, among))
        if left_out := len(among) - len(held[1]):
            warn(f"--classes left out {counted(left_out, 'row')} of {test}.")
    return labelled_texts(name, texts, labels, groups, held if groups else held[:2], times)


def _rows(data: Batch, test: bool) -> Array:
    """Return the test or the training rows, or all if none is marked."""
    return np.arange(len(data)) if data.is_test is None else np.flatnonzero(data.is_test == test)


def _side(data: Batch, rows: Array) -> list[Any]:
    """Return the texts, labels and groups of these rows."""
    columns = data.labels, data.groups
    lists = (None if cells is None else cells.take(numbers(rows)).to_pylist() for cells in columns)
    return [with_fields(data.texts, data.fields).take(rows), *lists]


def _classes(labels: list[Any]) -> set[str]:
    return {x for row in labels if row for x in (row if isinstance(row, list) else [row])}


def _among(row: Any, known: set[str]) -> Any:
    return (
        [x for x in row if x in known] if isinstance(row, list) else row if row in known else None
    )
