"""Opening data files, and telling the user how they were understood."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from termsieve.reading import ReadOptions, Source, open_data
from termsieve.streaming.cluster import Cluster, connected
from termsieve.support.errors import InputError, check_name, counted, warn
from termsieve.support.memory import MemoryBudget

if TYPE_CHECKING:  # `inspect` has no need of numba
    from termsieve.model.contents import Metadata
    from termsieve.text.settings import Field

log = logging.getLogger("termsieve")


@dataclass(frozen=True)
class Resources:
    """The memory, and the Dask scheduler if any, that a job may use."""

    budget: MemoryBudget
    scheduler: Any = None


def read_options_of(reading: dict[str, Any]) -> ReadOptions:
    """Turn a Python caller's keyword arguments into options. A single name needs no tuple."""
    for name in reading:
        check_name("option for reading", name, vars(ReadOptions()))
    given = dict(reading)
    if isinstance(where := given.get("where"), Mapping):
        choices = {name: [x] if np.ndim(x) == 0 else x for name, x in where.items()}
        given["where"] = [f"{name}={x}" for name, values in choices.items() for x in values]
    for name in given.keys() & {"text", "fields", "where"}:
        given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name] or ())
    return ReadOptions(**given)


@contextmanager
def opened(
    paths: Sequence[str],
    read_options: ReadOptions,
    about: "Metadata | None" = None,
    fields: Sequence["Field"] = (),
) -> Iterator[Source]:
    """Open data. With a model's metadata, the columns that it learned from are tried first.

    A model's `fields` must all be there, and each is read as the kind that the model knows.
    """
    if fields:
        numbers = tuple(field.name for field in fields if field.kind == "number")
        names = tuple(field.name for field in fields)
        read_options = replace(read_options, fields=names, number_fields=numbers)
    if about is not None:
        read_options = replace(
            read_options, text_hint=about.text_columns, label_hint=about.label_column
        )
        read_options = replace(read_options, time_hint=about.time_column)
        if read_options.labelled and read_options.label_separator is None:
            read_options = replace(read_options, label_separator=about.label_separator)
    with open_data(paths, read_options) as source:
        columns = " + ".join(map(repr, source.text_columns))
        if read_options.labelled:
            log.info("Texts are in column %s, labels in %r.", columns, source.label_column)
        elif columns:
            log.info("Texts are in column %s.", columns)
        yield source
        for note in source.notes:
            warn(note)


@contextmanager
def streamed(
    paths: Sequence[str],
    read_options: ReadOptions,
    resources: Resources,
    about: "Metadata | None" = None,
    fields: Sequence["Field"] = (),
) -> Iterator[tuple[Source, Cluster | None]]:
    """Open data, and connect to the scheduler whose workers will read it."""
    with (
        opened(_shared_paths(paths, resources.scheduler), read_options, about, fields) as source,
        connected(resources.scheduler) as cluster,
    ):
        yield source, cluster


def words_in(path: str) -> list[str]:
    """Return the words of a plain text file, such as a stop list."""
    with open_data([path], ReadOptions(labelled=False, delimiter="none", header=False)) as source:
        return [word for line in source.read().texts.to_pylist() for word in line.split()]


def out_of_scope_texts(paths: Sequence[str], training: ReadOptions) -> list[str]:
    """Return the texts of files without labels, from the training data's columns if they can."""
    with open_data(paths, ReadOptions(labelled=False, text_hint=training.text)) as source:
        texts: list[str] = source.read().texts.to_pylist()
        columns = " + ".join(map(repr, source.text_columns))
        log.info(
            "Read %s%s.", counted(len(texts), "out-of-scope text"), columns and f" from {columns}"
        )
        for note in source.notes:
            warn(note)
    return texts


def _shared_paths(paths: Sequence[str], scheduler: Any) -> Sequence[str]:
    """Make paths absolute for workers, who have working folders of their own."""
    if scheduler is None or isinstance(paths, pa.Table):
        return paths
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    return [name if name == "-" else str(Path(name).expanduser().absolute()) for name in names]


def corpus_names(corpora: Sequence[Sequence[str]]) -> list[str]:
    """Name each corpus. Folders, which a report should not give away, are shown only if needed."""
    short = [
        ("standard input" if paths[0] == "-" else Path(paths[0]).resolve().name)
        + (f" and {len(paths) - 1} more" if paths[1:] else "")
        for paths in corpora
    ]
    names = short if len(set(short)) == len(short) else [paths[0] for paths in corpora]
    if len(set(names)) < len(names):
        raise InputError("The same DATA is given twice; give each corpus once.")
    return names


def reading_settings(read_options: ReadOptions) -> dict[str, Any]:
    """Return the options that differ from the defaults, for the record in a report."""
    default = ReadOptions()
    asked = {
        name: value for name, value in vars(read_options).items() if value != getattr(default, name)
    }
    return {"reading": asked} if asked else {}
