"""Joining the terms that `select` found, with the notes that a reader needs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from termsieve.reading import ReadOptions
from termsieve.report.terms import doubt
from termsieve.streaming.filtering import reads_only_counts
from termsieve.support.errors import InputError, counted
from termsieve.text.languages.catalogue import known_languages
from termsieve.text.settings import TEXT_OPTIONS
from termsieve.training.privacy import FEWEST_ROWS
from termsieve.workflows.files import (
    reading_settings,
)
from termsieve.workflows.select_terms import (
    Found,
    Listing,
)
from termsieve.workflows.term_list import Findings, Row, TermList, term_list

_MUCH_LONGER = 1.5  # times


def with_notes(
    found: dict[Any, Found],
    listing: Listing,
    name: str,
    read_options: ReadOptions,
    test_rows: int = 0,
    by: str | None = None,
    all_groups: int = 1,  # with those that were not compared
    notes: Sequence[str] = (),
) -> TermList:
    """Join the groups' lists, and say what a reader must know of them."""

    def in_group(row: Row, group: str | None) -> Row:
        return row | {"group": group} if by else row

    rows = [in_group(row, group) for group, own in found.items() for row in own.rows]
    if not rows:
        raise InputError(_why_no_terms(listing))
    first = next(iter(found.values()))
    texts = sum(own.texts for own in found.values())
    copies = None if first.copies is None else sum(own.copies or 0 for own in found.values())
    all_notes = [
        *notes,
        *filter(None, [doubt(rows)]),
        *_on_copies(copies, texts, listing),
        *(_on_keywords(found) if listing.keywords else _on_method(first, listing)),
        *_on_coverage(list(found.values())),
    ]
    described = listing.settings.described()
    names = ["min_df", "max_df", "ban", "force", *([] if listing.keywords else ["seed", "methods"])]
    settings = {n: described[n] for n in names if n in described}
    if listing.keywords:
        options = described["methods"][listing.settings.method.name]
        settings["keywords"] = {
            n: options[n] for n in options if n in (*TEXT_OPTIONS, "ngram_range")
        }
    small_groups = [
        group for group, own in found.items() if by and own.texts + (own.copies or 0) < FEWEST_ROWS
    ]
    shareable = [
        in_group(row, group)
        for group, own in found.items()
        for row in own.shareable
        if not (group in small_groups and row["repeats_name"])
    ]
    return term_list(
        Findings(
            rows=rows,
            shareable=shareable,
            classes=[
                each | {"group": group}
                for group, own in found.items()
                for each in _in_typed_order(own.classes, read_options.classes)
            ],
            texts=texts,
            copies=copies,
            source=_source(texts, name, read_options, copies, test_rows, len(found), all_groups),
            notes=all_notes,
            are_keywords=listing.keywords,
            by=by,
            small_groups=small_groups,
            settings=settings | reading_settings(read_options),
        )
    )


def _in_typed_order(classes: list[Row], choice: Any) -> list[Row]:
    """Put the classes that the user named in the order in which they were named."""
    if isinstance(choice, int | None):
        return classes
    pieces = [choice] if isinstance(choice, str) else map(str, choice)
    names = [name.partition("=")[0].strip() for each in pieces for name in re.split("[,;]", each)]
    places = {name: place for place, name in enumerate(names)}
    return sorted(classes, key=lambda each: places.get(str(each["class"]), len(places)))


def _why_no_terms(listing: Listing) -> str:
    if not listing.keywords:
        return f"{listing.settings.method.name} kept no term; loosen its limits."
    if listing.settings.k == "auto":
        return "No term is sure; give a number as -k to see those that could be chance."
    return "No word or phrase is clearly commoner in one class; bring more texts, or name a method."


def _source(
    texts: int,
    name: str,
    read_options: ReadOptions,
    copies: int | None,
    test_rows: int,
    groups: int,
    all_groups: int,
) -> str:
    """Say which rows were counted."""
    sentence = f"Counted in {counted(texts, 'text')}" + (f" of {name}" if name else "")
    if read_options.where:
        sentence += f", where {' and '.join(read_options.where)}"
    if groups < all_groups:
        sentence += f", in {groups} of {all_groups:,} groups"
    without = [
        (test_rows, "row marked for testing", "rows marked for testing"),
        (copies or 0, "copy", "copies"),
    ]
    left_out = " and ".join(counted(*each) for each in without if each[0])
    return sentence + (f", without {left_out}." if left_out else ".")


def _on_copies(copies: int | None, texts: int, listing: Listing) -> list[str]:
    if copies is None and not listing.keep_copies:
        return ["Every row was counted, copies too: to find them, the texts must be in memory."]
    if not copies:
        return []
    note = "Copies count once: rows that repeat a text of the same label, exactly or nearly."
    cure = " Most rows are copies; if each is an event of its own, give --keep-copies."
    return [note + cure if copies > texts else note]


def _on_keywords(found: dict[Any, Found]) -> list[str]:
    codes = dict.fromkeys(code for own in found.values() for code in own.languages)
    names = " and ".join(known_languages()[code].name.title() for code in codes)
    return [f"{names or 'The commonest'} function words are left out."]


def _on_method(found: Found, listing: Listing) -> list[str]:
    """Say why the scores do not fall down the list, and warn of a class with longer texts."""
    settings = listing.settings
    notes = []
    scores = [row["score"] for row in found.rows]
    chosen = scores[len(settings.force) :]
    if settings.force and scores != sorted(scores, reverse=True):
        notes.append("Forced terms come first.")
    if chosen != sorted(chosen, reverse=True):
        if settings.method.screens:
            why = "A score is what the term added to those above it, so a later one can be higher."
        elif reads_only_counts(settings):
            why = "It shares the places among classes or filters, so a later score can be higher."
        else:
            why = "It judges terms together, so a later score can be higher."
        notes.append(f"Terms are in the order in which {settings.method.name} chose them. {why}")
    label, ratio = max(found.length_ratios.items(), key=lambda each: each[1], default=("", 0))
    if ratio >= _MUCH_LONGER:
        notes.append(
            f"The texts of {label} are {ratio:.1f} times as long as the others, so more of them "
            "have any given word. Without a method, select allows for that."
        )
    return notes


def _on_coverage(found: list[Found]) -> list[str]:
    shares = [own.without_terms for own in found if own.without_terms is not None]
    if not shares:
        return []
    share = np.average(shares, weights=[own.texts for own in found])
    return [
        f"{'About ' if found[0].is_sampled else ''}{share:.1%} of the texts have none of the terms."
    ]
