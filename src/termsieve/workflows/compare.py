"""Comparing methods on files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from termsieve.comparison.api import Experiment, labelled_texts
from termsieve.comparison.record import file_hash
from termsieve.comparison.results import Comparison
from termsieve.comparison.splits import LabelledTexts
from termsieve.model.contents import Metadata
from termsieve.reading import Batch, ReadOptions
from termsieve.support.arrow import numbers
from termsieve.support.errors import InputError, counted, warn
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
    scheme = study.protocol
    reading = read_options
    if reading.split is None and (scheme.cv is not None or scheme.holdout or scheme.repeats > 1):
        reading = replace(reading, split=False)  # a way to split replaces the file's own
    if len(corpora) > 1:
        log.info("Comparing on %d corpora; --join would read them as one.", len(corpora))
    held: list[str | None] = [*tests] or [None] * len(corpora)
    sources = list(zip(names or corpus_names(corpora), corpora, held, strict=True))
    datasets = [_read(*source, reading) for source in sources]
    files = [_hashed([*paths, *filter(None, [test])]) for _, paths, test in sources]
    found = study.run(datasets, resume)
    found.settings |= reading_settings(read_options)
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
    assert data.labels is not None
    if test is None:
        tested = _side(data, test=True)[1] if data.is_test is not None else []
        is_test = data.is_test if any(label is not None for label in tested) else None
        return LabelledTexts(name, data.texts, data.labels, data.groups, is_test)
    texts, labels, groups = _side(data, test=False)
    known = _classes(labels)
    about = Metadata(text_columns=source.text_columns, label_column=source.label_column)
    # The test file's own largest classes need not be those of the training file.
    reading = replace(read_options, classes=None, label_file=None, known_labels=tuple(known))
    with opened([test], reading, about) as source:
        held = _side(source.read(), test=True)
    if known.isdisjoint(_classes(held[1])):
        raise InputError(
            "The test data has none of the training labels; give the right column with --label."
        )
    if read_options.classes is not None:
        held[1] = [_among(row, known) for row in held[1]]
        rows = [row for row, label in enumerate(held[1]) if label]
        if left_out := len(held[1]) - len(rows):
            warn(f"--classes left out {counted(left_out, 'row')} of {test}.")
        held = [column and [column[row] for row in rows] for column in held]
    return labelled_texts(name, texts, labels, groups, held if groups else held[:2])


def _side(data: Batch, test: bool) -> list[Any]:
    """Return the texts, labels and groups of the test or training rows, or of all unmarked ones."""
    rows = np.arange(len(data)) if data.is_test is None else np.flatnonzero(data.is_test == test)
    columns = data.texts, data.labels, data.groups
    return [None if cells is None else cells.take(numbers(rows)).to_pylist() for cells in columns]


def _classes(labels: list[Any]) -> set[str]:
    return {x for row in labels if row for x in (row if isinstance(row, list) else [row])}


def _among(row: Any, known: set[str]) -> Any:
    return (
        [x for x in row if x in known] if isinstance(row, list) else row if row in known else None
    )
