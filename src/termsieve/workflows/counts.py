"""Counts of terms by class that grow batch by batch, add up, and can be saved: `count`."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from termsieve.counts.file import (
    CountSettings,
    is_counts_file,
    read_counts,
    read_settings,
    write_counts,
)
from termsieve.counts.spellings import two_spellings
from termsieve.counts.table import FURTHER_SUMS, CountTable
from termsieve.counts.terms import TermTable
from termsieve.diagnostics.summary import term_columns
from termsieve.reading import ReadOptions
from termsieve.reading.files import find_files
from termsieve.streaming.batches import Batches
from termsieve.streaming.counting import Partitions, count_rows, counted_partitions
from termsieve.streaming.filtering import counted_candidates, require_filter
from termsieve.streaming.sampling import ClassCounts
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import thread_count, thread_limit
from termsieve.text.counting import TermLimits
from termsieve.text.preparing import prepare
from termsieve.text.strings import StringArray, StringIndex
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.ban_force import banned_columns
from termsieve.training.settings import TrainSettings, make_settings
from termsieve.training.train import warn_if_fewer
from termsieve.training.trainer import select_columns
from termsieve.workflows.files import Resources, read_options_of, streamed


class TermCounts:
    """All that a filter needs to know of labelled texts. Adding counts is exact.

    Parameters
    ----------
    ngram_range : tuple of int, default=(1, 1)
        The fewest and the most words in a term.
    n_jobs : int, optional
        Threads; by default, all cores.
    **preparation
        The ways to prepare texts, as for `TermVectorizer`.

    Examples
    --------
    >>> import termsieve as ts
    >>> monday = ts.TermCounts().partial_fit(["tea time", "goal"], ["food", "sport"])
    >>> tuesday = ts.TermCounts().partial_fit(["tea cake"], ["food"])
    >>> (monday + tuesday).select("df", k=1)["term"]
    ['tea']
    """

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        n_jobs: int | None = None,
        **preparation: Any,
    ) -> None:
        fewest, most = TermLimits(ngram_range).ngram_range
        self._settings = CountSettings(prepare(**preparation), (int(fewest), int(most)))
        self.n_jobs = n_jobs
        thread_count(n_jobs)
        self._table: TermTable | None = None

    def __repr__(self) -> str:
        if self._table is None:
            return "<termsieve.TermCounts: empty>"
        table = self._table.table
        return f"<termsieve.TermCounts: {table.n_terms:,} terms in {table.n:,.0f} texts>"

    def __add__(self, other: "TermCounts") -> "TermCounts":
        if not isinstance(other, TermCounts):
            return NotImplemented
        settings = self._settings if self._table else self._settings.splitting_as(other._settings)
        theirs = other._settings if other._table else other._settings.splitting_as(settings)
        settings.require_same(theirs, "The second table")
        return self._with(settings, [t for t in (self._table, other._table) if t])

    def partial_fit(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> Self:
        """Count further texts, which may bring new terms and classes.

        Parameters
        ----------
        X : iterable of str
            The texts. A Dask column works too.
        y : array-like
            The label, or the labels, of each text.
        sample_weight : array-like, optional
            How many texts each one counts as.

        Returns
        -------
        TermCounts
            These counts, with the texts added.
        """
        return self._add(Batches.of_columns([X, y, sample_weight, None], MemoryBudget.of(None)))

    def add_files(self, paths: Sequence[str], scheduler: Any = None, **reading: Any) -> Self:
        """Count the texts of files, here or on Dask.

        Parameters
        ----------
        paths : list of str
            Files, folders or patterns.
        scheduler : str or distributed.Client, optional
            The Dask cluster that reads and counts them.
        **reading
            How to read them, such as the ``text`` and ``label`` columns, ``classes`` and ``where``.

        Returns
        -------
        TermCounts
            These counts, with the texts added.
        """
        resources = Resources(MemoryBudget.of(None), scheduler)
        read_options = read_options_of(reading)
        with (
            thread_limit(self.n_jobs),
            streamed(paths, read_options, resources) as (files, cluster),
        ):
            return self._add(Batches.of_files(files, resources.budget, cluster))

    def select(
        self,
        method: Any = "ig",
        k: int | None = 50,
        *,
        min_df: float = 1,
        max_df: float = 1.0,
        options: Mapping[str, Any] | None = None,
    ) -> dict[str, list[Any]]:
        """List a filter's best terms.

        Parameters
        ----------
        method : str or function, default="ig"
            A filter, or your own formula.
        k : int or None, default=50
            How many terms to list. None leaves that to the options.
        min_df : int or float, default=1
            List only terms in at least this many texts, or this share of them.
        max_df : int or float, default=1.0
            Likewise, at most.
        options : dict, optional
            The filter's options.

        Returns
        -------
        dict of list
            The columns of ``termsieve select``, which ``pandas.DataFrame`` takes.
        """
        choices: dict[str, Any] = {"min_df": min_df, "max_df": max_df, "options": options}
        settings = make_settings(method=method, k="auto" if k is None else k, **choices)
        whole = self._counted()
        settings = with_settings(settings, self._settings)
        return term_columns(*listed(Partitions([lambda: whole]), settings, k, 0))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that ``termsieve count`` writes, whole or not at all.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        write_counts(path, self._settings, [self._counted()], 1)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "TermCounts":
        """Open saved counts, with their text settings. Nothing in the file is run.

        Parameters
        ----------
        path : str or path-like
            A file from `save` or ``termsieve count``.

        Returns
        -------
        TermCounts
            The counts, to which more can be added.
        """
        return cls()._with(read_settings(path), list(read_counts(path)))

    def _with(self, settings: CountSettings, tables: list[TermTable]) -> "TermCounts":
        counts = TermCounts(n_jobs=self.n_jobs)
        counts._settings = settings
        counts._table = TermTable.merged(tables) if tables else None
        return counts

    def _add(self, data: Batches) -> Self:
        settings = with_settings(make_settings(method="df"), self._settings)
        count = partial(count_rows, settings, FURTHER_SUMS)
        with thread_limit(self.n_jobs), counted_partitions(data, count) as parts:
            new = [TermTable.joined(list(parts))] if parts.tables else []
        self._table = (self + self._with(self._settings, new))._table
        return self

    def _counted(self) -> TermTable:
        if self._table is None:
            raise InputError("Nothing has been counted; call partial_fit or add_files first.")
        return self._table


def settings_of(settings: TrainSettings) -> CountSettings:
    fewest, most = settings.limits.ngram_range
    return CountSettings(settings.preparation, (int(fewest), int(most)))


def with_settings(settings: TrainSettings, saved: CountSettings) -> TrainSettings:
    limits = replace(settings.limits, ngram_range=saved.ngram_range)
    return replace(settings, preparation=saved.preparation, limits=limits)


log = logging.getLogger("termsieve")


def sort_out(paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the saved count tables among the paths and patterns, and the paths of texts."""
    saved, texts = [], []
    for path in map(os.fspath, [paths] if isinstance(paths, str | os.PathLike) else paths):
        is_pattern = any(mark in path for mark in "*?[")
        with ExitStack() as cleanup:
            names = [file.name for file in find_files([path], cleanup)] if is_pattern else [path]
        tables = [name for name in names if is_counts_file(name)]
        saved += tables
        texts += [name for name in names if name not in tables] if tables else [path]
    return saved, texts


def count_files(
    paths: Sequence[str],
    read_options: ReadOptions,
    settings: TrainSettings,
    resources: Resources,
    output: str,
    inherit: bool,
) -> dict[str, Any]:
    """Add up the counts of texts and saved tables, save the sum, and return its size."""
    with summed(paths, read_options, settings, resources, FURTHER_SUMS, inherit) as (
        settings,
        parts,
    ):
        write_counts(output, settings_of(settings), parts, len(parts.tables))
        table = next(iter(parts)).table
        terms = sum(parts.map("Counting terms", lambda part: len(part.terms)))
    return {"rows": round(table.n), "classes": len(table.classes), "terms": terms}


@contextmanager
def summed(
    paths: Sequence[str],
    read_options: ReadOptions,
    settings: TrainSettings,
    resources: Resources,
    sums: Sequence[str],
    inherit: bool,
) -> Iterator[tuple[TrainSettings, Partitions]]:
    """Add up texts and saved tables. With `inherit`, the first table's text settings hold."""
    saved, texts = sort_out(paths)
    if saved and (read_options.classes is not None or read_options.where):
        option = "--where" if read_options.where else "--classes"
        raise InputError(f"{option} cannot take rows out of saved counts; count the texts again.")
    if saved:
        first = read_settings(saved[0])
        own = settings_of(settings).splitting_as(first)
        settings = with_settings(settings, first if inherit else own)
    for path in saved:
        settings_of(settings).require_same(read_settings(path), path)
    tables = (_unbanned(table, settings) for path in saved for table in read_counts(path))
    with ExitStack() as cleanup:
        data, class_counts = Batches([], resources.budget), None
        if texts:  # whose labels are spelled as the saved ones
            known = (label for path in saved for label in next(read_counts(path)).table.classes)
            read_options = replace(read_options, known_labels=tuple(map(str, known)))
            files, cluster = cleanup.enter_context(streamed(texts, read_options, resources))
            data = Batches.of_files(files, resources.budget, cluster)
            data, class_counts = data.with_summary("Counting rows", ClassCounts.of)
        parts = cleanup.enter_context(
            counted_partitions(data, partial(count_rows, settings, sums), tables)
        )
        if class_counts:
            ClassCounts.checked(class_counts())
        adds_tables = len(saved) > 1 and not read_options.exact_labels
        if adds_tables and (pair := two_spellings(next(iter(parts)).table.classes.tolist())):
            raise InputError(
                f"One class is spelled both {pair[0]!r} and {pair[1]!r}; count all the texts "
                "together, or give --exact-labels if these are two classes."
            )
        yield settings, parts


def _unbanned(table: TermTable, settings: TrainSettings) -> TermTable:
    if not settings.ban:
        return table
    words, tokenizer = StringIndex(), Tokenizer(settings.preparation)
    words.add(table.terms.pieces()[0])
    vocabulary = Vocabulary(table.terms, np.zeros(len(table.terms), bool))
    banned = banned_columns(vocabulary, StringArray.known_to(words), settings.ban, tokenizer)
    return table.take(np.flatnonzero(~banned))


def listed(
    partitions: Partitions, settings: TrainSettings, k: int | None, room: int
) -> tuple[Vocabulary, Array, CountTable]:
    """Run a filter on counts. Return its terms, their scores and their counts."""
    require_filter(settings)
    found = counted_candidates(partitions, settings, k, room)
    assert found.table is not None
    selection = select_columns(found, None, settings, k)
    columns = selection.columns
    warn_if_fewer(settings, len(columns))
    return found.vocabulary.take(columns), selection.scores, found.table.take(columns)
