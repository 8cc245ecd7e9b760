"""Choosing terms by a filter from counts that may be too many to hold at once."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from termsieve.counts.table import CountTable
from termsieve.counts.terms import TermTable
from termsieve.selectors.base import Selection
from termsieve.selectors.registry import table_selector
from termsieve.streaming.counting import FORCED, Partitions
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, warn
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.ban_force import forced_terms
from termsieve.training.candidates import Candidates
from termsieve.training.settings import TrainSettings

log = logging.getLogger("termsieve")

_SHORTLIST = 5000  # the fewest terms that are shortlisted, however little room there is
# These look at a term's rank among all others, which one part cannot tell.
_BY_RANK = ("hybrid", "intersection", "mean-rank", "igfss")


def reads_only_counts(settings: TrainSettings) -> bool:
    """Return whether the method needs only a count table, and not the rows."""
    return table_selector(settings.method, settings.method_options) is not None


def further_sums(settings: TrainSettings) -> tuple[str, ...]:
    """Return the optional sums that the method needs in its count table."""
    return tuple(getattr(settings.method, "further_sums", ()))


def counted_candidates(
    parts: Partitions, settings: TrainSettings, k: int | None, room: int
) -> Candidates:
    """Return a filter's candidates. Of several partitions, each gives its best terms."""
    if not parts.tables:
        raise InputError("There are no labelled texts to learn from.")
    if len(parts.tables) == 1:
        whole = _within_limits(settings, next(iter(parts)))
    else:
        whole = _shortlisted(parts, settings, k, room)
    if len(whole.terms) == 0:
        raise InputError("No term is left; check the texts, min_df, max_df and what is banned.")
    whole = whole.sorted()
    vocabulary = Vocabulary(whole.terms, np.zeros(len(whole.terms), bool))
    if not settings.force:
        return Candidates(vocabulary, None, table=whole.table)
    forced = forced_terms(settings.force, Tokenizer(settings.preparation))
    others = vocabulary.take(np.arange(len(forced), len(vocabulary)))
    return Candidates(forced + others, None, forced=len(forced), table=whole.table)


def _shortlisted(parts: Partitions, settings: TrainSettings, k: int | None, room: int) -> TermTable:
    terms, lengths, size = map(
        sum, zip(*parts.map("Scoring", partial(_totals, settings)), strict=True)
    )
    most = max(_SHORTLIST, 2 * (k or 0)) if k else max(_SHORTLIST, room * terms // size)
    share = most if k else -(-most // len(parts.tables))
    context: Any = terms, lengths
    best = TermTable.joined(parts.map("Scoring", partial(_best, settings, context, share)))
    if len(best.terms) < terms:
        log.info(
            "The %s terms outgrew the memory budget, so they were scored in %d parts.",
            f"{terms:,}",
            len(parts.tables),
        )
        names = (
            settings.method.name.partition(":")[0],
            getattr(settings.method_options, "combine", None),
        )
        if k is None or set(names) & set(_BY_RANK):
            warn(
                f"{settings.method.name} chose among the best {share:,} terms of each part, "
                "which may differ from a choice among all; to avoid that, raise the memory budget "
                "or min_df."
            )
    return TermTable(best.terms, replace(best.table, context=context))


def _totals(settings: TrainSettings, part: TermTable) -> tuple[int, Array, int]:
    part = _within_limits(settings, part)
    return part.table.n_occurring, part.table.occurrences.class_totals, part.size


def _best(
    settings: TrainSettings, context: tuple[int, Array], most: int, part: TermTable
) -> TermTable:
    part = _within_limits(settings, part)
    if len(part.terms) <= most:
        return part
    part = part.sorted()  # sorted, since ties go to the earlier
    options = settings.method_options
    unlimited = {n: None for n in ("percent", "threshold", "each") if hasattr(options, n)}
    settings = replace(settings, method_options=msgspec.structs.replace(options, **unlimited))
    columns = require_filter(settings)(replace(part.table, context=context), most).columns
    return part.take(np.union1d(columns, np.flatnonzero(_is_forced(part))))


def _within_limits(settings: TrainSettings, part: TermTable) -> TermTable:
    limits = settings.limits
    rows = round(part.table.n)
    if not limits.excludes_some(rows):
        return part
    return part.take(
        np.flatnonzero(limits.mask(part.table.documents.total, rows) | _is_forced(part))
    )


def _is_forced(part: TermTable) -> Array:
    return np.asarray(part.terms.data[part.terms.offsets[:-1]] == ord(FORCED))


def require_filter(settings: TrainSettings) -> Callable[[CountTable, int | None], Selection]:
    """Return the method as a function of a count table, or refuse one that needs the rows."""
    select = table_selector(settings.method, settings.method_options)
    if select is None:
        raise InputError(
            f"{settings.method.name} needs the texts themselves, and counts do not hold them; "
            "give a filter, such as --method chi2."
        )
    return select
