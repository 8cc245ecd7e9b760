"""Listing the terms that mark each class, from texts, files or saved counts: `select`."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from termsieve.model.contents import UNKNOWN
from termsieve.reading import ReadOptions
from termsieve.streaming.batches import Batches
from termsieve.streaming.filtering import further_sums, reads_only_counts, require_filter
from termsieve.streaming.training_data import SampledData, count_classes
from termsieve.support.arrays import is_dask
from termsieve.support.errors import InputError, check_name
from termsieve.support.memory import MemoryBudget, MemoryCost
from termsieve.support.parallel import thread_limit
from termsieve.text.frames import frame_columns
from termsieve.text.inputs import as_texts
from termsieve.text.settings import TEXT_OPTIONS
from termsieve.text.table import table_of
from termsieve.training.settings import training_cost
from termsieve.training.trainer import TrainingData
from termsieve.workflows.counts import sort_out, summed
from termsieve.workflows.files import (
    Resources,
    corpus_names,
    read_options_of,
    streamed,
)
from termsieve.workflows.load import load_columns
from termsieve.workflows.select_notes import with_notes
from termsieve.workflows.select_rows import (
    Rows,
    as_table,
    group_names,
    read_rows,
    split_by_group,
    without_markup,
)
from termsieve.workflows.select_terms import (
    Found,
    Listing,
    find_terms,
    make_listing,
    run_filter,
    run_filter_on_stream,
)
from termsieve.workflows.term_list import TermList

_FURTHER = ("options", "whole_words", "ngram_range", "min_df", "max_df", "ban", "force")
_KEYWORD_COST = MemoryCost(each_byte=16, each_row=400)


def select(
    texts: Any,
    labels: Any = None,
    k: int | str | None = None,
    *,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    classes: Any = None,
    where: Any = None,
    by: Any = None,
    fields: Sequence[str] = (),
    group: str | None = None,
    method: Any = None,
    examples: int = 3,
    keep_copies: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    **choices: Any,
) -> TermList:
    """List the words and phrases that mark each class, with their rates and examples.

    Parameters
    ----------
    texts : list of str, column or frame
        The texts, or a pandas, polars or Arrow frame that holds them and their labels.
    labels : list, column or str, optional
        A label for each text, as for `TermClassifier.fit`. With a frame, the same as `label`.
    k : int or "auto", optional
        How many terms to list, in each group. By default 50, or more if there are many classes.
        "auto" lists every sure keyword or, with a method, as many terms as a model needs.
    text : str or list of str, optional
        The frame's columns of texts. By default they are detected, as in a file.
    label : str or list of str, optional
        The frame's column of labels. ``"date:year"``, ``:quarter`` and ``:month`` give periods.
    classes : str, list, dict or int, optional
        The frame's classes to keep or merge, as in ``"unhappy=1-2,happy=4-5"``, or how many of
        the largest to keep.
    where : str, list of str or dict, optional
        The frame's rows to keep, as in ``{"airline": "emirates"}``.
    by : str, list or column, optional
        Compare the classes within each group: the frame's column, or a group for each text.
    fields : list of str, optional
        Further columns of the frame, whose values count as terms.
    group : str, optional
        The frame's column that says who wrote each text, for `TermList.without_texts`.
    method : str or function, optional
        A selection method, such as "chi2" or "sieve". Without one, the terms are keywords for a
        reader: content words and phrases as they are written, and a share for every class.
    examples : int, default=3
        Uses of each term to quote.
    keep_copies : bool, default=False
        Count every row. By default, duplicates and near duplicates of one label count once.
    random_state : int, default=0
        The seed of a method that searches.
    n_jobs : int, optional
        Threads; by default, all cores.
    **choices
        `TermClassifier`'s options, whole_words, ngram_range, min_df, max_df, ban, force, language
        and the other ways to prepare texts.

    Returns
    -------
    TermList
        The terms, which can be printed, drawn, or saved as a page.

    Examples
    --------
    >>> import pandas as pd
    >>> import termsieve as ts
    >>> reviews = ["The room was not clean", "Not clean at all", "A quiet room", "Quiet and warm"]
    >>> frame = pd.DataFrame({"review": reviews, "stars": [1, 2, 5, 4]})
    >>> ts.select(frame, text="review", label="stars", classes="bad=1-2,good=4-5", k=2).terms
    ['quiet', 'not clean']
    """
    known = [*inspect.signature(select).parameters, *_FURTHER, *TEXT_OPTIONS]
    for name in choices:
        check_name("argument", name, known)
    choices |= {"k": k, "method": method, "seed": random_state}
    listing = make_listing(choices, examples, keep_copies)
    if isinstance(labels, str) and label is None and frame_columns(texts):
        labels, label = None, labels
    asked = {"text": text, "label": label, "classes": classes, "where": where, "group": group}
    asked = {name: value for name, value in asked.items() if value is not None}
    asked |= {"fields": tuple([fields] if isinstance(fields, str) else fields)} if fields else {}
    with thread_limit(n_jobs):
        if labels is None and frame_columns(texts):
            return _from_frame(texts, read_options_of(asked), listing, by)
        if asked or isinstance(by, str):
            raise InputError(
                f"{next(iter(asked), 'by')} is for the columns of a frame; give one frame that "
                "holds the texts and the labels, and name its column of labels."
            )
        return _from_columns(table_of(texts, labels, (), False).texts, labels, listing, by)


def select_from_files(
    paths: Sequence[str],
    read_options: ReadOptions,
    listing: Listing,
    resources: Resources,
    by: str | None,
    inherit: bool,
) -> TermList:
    """List the terms of files. With `inherit`, saved counts give the text settings."""
    name = corpus_names([paths])[0]
    if not sort_out(paths)[0]:
        return _from_table(paths, name, read_options, listing, resources, by)
    settings = listing.settings
    if listing.keywords:
        raise InputError("Keywords need the texts; for counts, give a filter, such as --method g2.")
    require_filter(settings)
    if settings.k == "auto" or settings.force or by or read_options.fields:
        raise InputError(
            "-k auto, --force, --by and --field need the texts; give those, not their counts."
        )
    sums = further_sums(settings)
    with summed(paths, read_options, settings, resources, sums, inherit) as (settings, parts):
        listing = replace(listing, settings=settings)
        found = run_filter(parts, listing, resources.budget.table_bytes)
    return with_notes({None: found}, listing, name, read_options)


def _from_frame(frame: Any, read_options: ReadOptions, listing: Listing, by: Any) -> TermList:
    if not (by is None or isinstance(by, str)):
        raise InputError("With a frame, by is the name of one of its columns.")
    resources = Resources(MemoryBudget.of(None))
    return _from_table(as_table(frame), "", read_options, listing, resources, by)


def _from_table(
    table: Any,
    name: str,
    read_options: ReadOptions,
    listing: Listing,
    resources: Resources,
    by: str | None,
) -> TermList:
    """List the terms of files or a frame: in memory if they fit, and otherwise as a stream."""
    settings = listing.settings
    budget = resources.budget
    streams = not listing.keywords and settings.k != "auto" and reads_only_counts(settings)
    needs_rows = by or read_options.fields
    cost = _KEYWORD_COST if listing.keywords else training_cost(settings, 0)
    # Streamed counts are exact, so there is no reason to hold much.
    held = replace(budget, whole=budget.room // 2) if streams and not needs_rows else budget
    options = replace(read_options, keep=(by,) if by else ())
    with streamed(table, options, resources) as (files, cluster):
        rows = None
        if needs_rows or not (streams and cluster):
            rows = read_rows(files, settings.preparation, held, cost, listing.finds_markup)
        if rows is None:
            if needs_rows:
                raise InputError(
                    f"{'--by' if by else '--field'} needs all rows in memory; raise --memory, or "
                    "read fewer with --where."
                )
            batches = Batches.of_files(files, held, cluster)
            if streams:
                found: dict[Any, Found] = {None: run_filter_on_stream(batches, listing)}
            else:
                totals = count_classes(batches, settings.seed)
                found = find_terms({None: SampledData(batches, totals, settings, UNKNOWN)}, listing)
            return with_notes(found, listing, name, read_options)
    return _from_rows(rows, listing, name, read_options, by and files.kept_names[0])


def _from_columns(texts: Any, labels: Any, listing: Listing, by: Any) -> TermList:
    settings = listing.settings
    if listing.finds_markup and not is_dask(texts):
        texts = as_texts(texts)
        settings = replace(settings, preparation=without_markup(settings.preparation, texts))
    data = load_columns([texts, labels, None, None], settings, MemoryBudget.of(None))
    if data.dataset.rows_per_weight is not None:
        if by is not None:
            raise InputError("by needs all rows in memory; give fewer.")
        listing = replace(listing, settings=settings)
        return with_notes(find_terms({None: data}, listing), listing, "", ReadOptions())
    count = len(data.dataset.texts)
    groups = None if by is None else group_names(by)
    if groups is not None and len(groups) != count:
        raise InputError(f"There are {count:,} texts but {len(groups):,} groups in by.")
    rows = Rows(data.dataset, groups)
    by_name = None if by is None else str(getattr(by, "name", None) or "group")
    return _from_rows(rows, listing, "", ReadOptions(), by_name)


def _from_rows(
    rows: Rows, listing: Listing, name: str, read_options: ReadOptions, by: str | None
) -> TermList:
    listing = replace(
        listing, settings=replace(listing.settings, preparation=rows.dataset.preparation)
    )
    datasets: Mapping[Any, Any] = {None: rows.dataset}
    notes: list[str] = []
    all_groups = 1
    if by:
        datasets, all_groups, notes = split_by_group(rows)
    groups = {group: TrainingData(dataset) for group, dataset in datasets.items()}
    found = find_terms(groups, listing, rows.dataset if by else None)
    return with_notes(found, listing, name, read_options, rows.test_rows, by, all_groups, notes)
