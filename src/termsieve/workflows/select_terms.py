"""One list of terms for one set of rows: keywords, or the choice of a method."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from termsieve.counts.table import CountTable
from termsieve.diagnostics.summary import share_without_terms, term_columns
from termsieve.keywords.candidates import Candidates, find_candidates
from termsieve.keywords.choice import Contrast, Keywords
from termsieve.keywords.significance import LEVEL, Rates, discovery_level, length_ratios
from termsieve.scores.ranking import leanings
from termsieve.streaming.batches import Batches
from termsieve.streaming.counting import Partitions, count_rows, counted_partitions
from termsieve.streaming.filtering import further_sums
from termsieve.streaming.sampling import ClassCounts, Sampling
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError
from termsieve.support.memory import MemoryCost
from termsieve.support.parallel import side_by_side, stage, thread_limit
from termsieve.text.counting import commonest_matches
from termsieve.text.inputs import as_texts
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.ban_force import forced_terms
from termsieve.training.data import Dataset, dataset_of
from termsieve.training.defaults import LISTED_TERMS
from termsieve.training.privacy import FEWEST_ROWS, private_terms
from termsieve.training.settings import TrainSettings, make_settings
from termsieve.training.train import warn_if_fewer
from termsieve.training.trainer import SelectedTerms, Trainer, TrainingData
from termsieve.training.tuning import tune
from termsieve.workflows.counts import listed
from termsieve.workflows.select_rows import with_copies_unweighted
from termsieve.workflows.term_uses import find_uses

Row = dict[str, Any]

_SMALL_SAMPLE = Sampling(0, MemoryCost(1, 100), 3_000_000)  # enough rows to tell a share
_OF_TEXTS = ("matches", "written", "examples")
_LONGEST_KEYWORD = 3  # words
# Without k, each class gets so many keywords; many classes get fewer, down to the last number.
_EACH = 8
_MOST_LISTED = 200
_FEWEST_EACH = 3
_MOST_SURE = 1000  # listed by k="auto"


@dataclass(frozen=True)
class Listing:
    """What to list, and how. Made by `make_listing`."""

    settings: TrainSettings
    keywords: bool  # no method was named
    k_given: bool
    finds_markup: bool
    examples: int
    keep_copies: bool
    private: bool  # no keyword may be somebody's details
    may_be_shared: bool = True  # whether `TermList.without_texts` may be called


@dataclass(frozen=True)
class Found:
    """The terms of one set of rows, and what a reader must know of those rows."""

    rows: list[Row]
    shareable: list[Row]
    classes: list[Row]
    texts: int
    copies: int | None = None  # rows left out as copies, if they were looked for
    without_terms: float | None = None  # the share of the texts
    is_sampled: bool = False
    languages: list[str] = field(default_factory=list)
    length_ratios: dict[Any, float] = field(default_factory=dict)  # by class


def make_listing(
    choices: dict[str, Any], examples: int = 3, keep_copies: bool = False, private: bool = False
) -> Listing:
    """Check what was asked for. `choices` are the arguments of `make_settings` that were given."""
    if not (isinstance(examples, int | np.integer) and examples >= 0):
        raise InputError(f"examples is {examples!r}; give a whole number from 0.")
    choices = {name: value for name, value in choices.items() if value is not None}
    keywords = "method" not in choices
    k_given = "k" in choices
    if keywords:
        if choices.get("options"):
            raise InputError("Options belong to a method; name one, such as --method sieve.")
        # No phrase may run across a sign, so signs are kept. The default method is never run.
        longest = 1 if choices.get("whole_words") else _LONGEST_KEYWORD
        signs = {} if "preset" in choices else {"symbols": True}
        choices = {"ngram_range": (1, longest)} | signs | choices | {"whole_words": True}
    settings = make_settings(**choices)
    if not k_given and settings.k == "auto":
        settings = replace(settings, k=LISTED_TERMS)
    finds_markup = keywords and "strip_markup" not in choices
    return Listing(settings, keywords, k_given, finds_markup, examples, keep_copies, private)


def find_terms(
    groups: dict[Any, TrainingData], listing: Listing, whole: Dataset | None = None
) -> dict[Any, Found]:
    """List the terms of each group's rows.

    A lone group is named None. Several are part of the `whole`, which helps to order their terms.
    """
    if not listing.keywords:
        return {name: _run_method(data, listing, len(groups)) for name, data in groups.items()}
    with stage("Counting terms"):
        scored = {name: _scored(data, listing) for name, data in groups.items()}
        likely = (
            set() if whole is None else _scored(TrainingData(whole), listing).contrast.sure_terms()
        )
    contrasts = [each.contrast for each in scored.values()]
    p = np.concatenate([contrast.strongest_p for contrast in contrasts])
    level = discovery_level(p, sum(contrast.tests for contrast in contrasts))
    found = {}
    for name, (data, copies, contrast) in scored.items():
        k = _keywords_wanted(listing, len(data.dataset.targets.classes), name is not None)
        chosen = contrast.keywords(k, level, name or "", likely)
        found[name] = replace(
            _of_keywords(chosen, k, contrast, level, data, listing), copies=copies
        )
    return found


class _Scored(NamedTuple):
    data: TrainingData  # in which copies have no weight
    copies: int | None
    contrast: Contrast


def _scored(data: TrainingData, listing: Listing) -> _Scored:
    """Count the candidates while the copies are found, which takes as long."""
    rows = data.dataset
    settings = listing.settings

    def count() -> Candidates:
        words = Vocabulary(rows.corpus.words, np.zeros(len(rows.corpus.words), bool))
        hidden = private_terms(words, rows) if listing.private else None
        return find_candidates(rows.corpus, rows.targets, settings, hidden)

    unweighted, candidates = side_by_side(partial(_copies_unweighted, data, listing), count)
    data, copies = unweighted
    contrast = Contrast(rows.corpus, data.dataset.targets, candidates, settings.limits)
    return _Scored(data, copies, contrast)


def _copies_unweighted(data: TrainingData, listing: Listing) -> tuple[TrainingData, int | None]:
    """Take the weight from copies, and count them. A sample's copies cannot be known."""
    if listing.keep_copies or data.dataset.rows_per_weight is not None:
        return data, None
    dataset = with_copies_unweighted(data.dataset)
    return TrainingData(dataset), int((dataset.targets.weights == 0).sum())


def _of_keywords(
    chosen: Keywords,
    k: int,
    contrast: Contrast,
    level: float,
    data: TrainingData,
    listing: Listing,
) -> Found:
    """Put the forced terms first, and count and test all terms on every row."""
    dataset = data.dataset
    settings = listing.settings
    corpus = dataset.corpus
    forced = forced_terms(settings.force, Tokenizer(settings.preparation))
    named = set(forced.identities())
    is_new = np.array([term not in named for term in chosen.vocabulary.identities()], bool)
    kept = np.flatnonzero(is_new)[: max(k - len(forced), 0)]
    vocabulary = chosen.vocabulary
    counts = chosen.counts
    if len(forced):
        vocabulary = forced + vocabulary.take(kept)
        counts = sp.hstack([forced.counts_in(corpus), counts[:, kept]], format="csr")
    terms = SelectedTerms(vocabulary, np.append(np.zeros(len(forced)), chosen.scores[kept]))
    terms.remember(corpus, counts)
    table = data.table_of(terms)
    of_forced = leanings(table, np.arange(len(forced))).class_numbers
    numbers = np.append(of_forced, chosen.class_numbers[kept])
    columns = term_columns(vocabulary, terms.scores, table, numbers)
    columns["could_be_chance"] = (contrast.p_of(_rates(columns), numbers) > level).tolist()
    columns["repeats_name"] = [False] * len(forced) + chosen.is_name[kept].tolist()
    found = _described(vocabulary, columns, table, listing, dataset, counts)
    if settings.k == "auto":
        found = replace(found, rows=_sure(found.rows), shareable=_sure(found.shareable))
    return replace(found, languages=contrast.lexicon.languages)


def _run_method(data: TrainingData, listing: Listing, groups: int) -> Found:
    """List the terms that the method chooses from rows in memory, or from a sample of them."""
    data, copies = _copies_unweighted(data, listing)
    if data.dataset.rows_per_weight is None:
        counted = data.dataset.take(np.flatnonzero(data.dataset.targets.weights))
        data = TrainingData(counted.in_fixed_order())
    settings = listing.settings
    dataset = data.dataset
    with thread_limit(data.threads):
        if settings.k == "auto":
            terms = tune(data, settings).fitted.terms
        else:
            terms = Trainer(data, settings, settings.k).select(settings.k)
    warn_if_fewer(settings, len(terms))
    counts = terms.counts_in(dataset.corpus)
    table = data.table_of(terms)
    found = _of_method(terms.vocabulary, terms.scores, table, listing, dataset, counts, groups)
    return replace(found, copies=copies)


def run_filter(parts: Partitions, listing: Listing, room: int) -> Found:
    """List the terms that a filter chooses from counts alone."""
    assert listing.settings.k != "auto"
    vocabulary, scores, table = listed(parts, listing.settings, listing.settings.k, room)
    return _of_method(vocabulary, scores, table, listing)


def run_filter_on_stream(data: Batches, listing: Listing) -> Found:
    """Count every row in one pass, and keep a few for examples."""
    settings = listing.settings
    assert settings.k != "auto"
    data, totals = data.with_summary("Counting rows", ClassCounts.of)
    data, drawn = data.with_summary("Drawing a sample", _SMALL_SAMPLE.draw)
    with counted_partitions(data, partial(count_rows, settings, further_sums(settings))) as parts:
        rows = ClassCounts.checked(totals()).rows
        vocabulary, scores, table = listed(parts, settings, settings.k, data.budget.table_bytes)
    if not (sample := drawn()):
        return _of_method(vocabulary, scores, table, listing)
    kept = dataset_of(sample.contents, sample.targets, np.arange(len(sample)), settings.preparation)
    kept = replace(kept, rows_per_weight=rows / sample.targets.weights.sum())
    return _of_method(vocabulary, scores, table, listing, kept, vocabulary.counts_in(kept.corpus))


def _keywords_wanted(listing: Listing, classes: int, in_a_group: bool) -> int:
    k = listing.settings.k
    if not isinstance(k, int):
        return _MOST_SURE
    if listing.k_given:
        return k
    shared = max(min(_EACH * classes, _MOST_LISTED), _FEWEST_EACH * classes)
    return shared if in_a_group else max(k, shared)


def _sure(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row["could_be_chance"]]


def _rates(columns: dict[str, list[Any]]) -> Rates:
    """Return each term's counts, with the side on which it is the more common as the inside."""
    names = "documents_in_class", "class_size", "documents", "outside_size"
    inside, size, documents, others = np.array([columns[name] for name in names], float)
    rates = np.array([inside, size, documents - inside, others])
    return Rates(*np.where(np.array(columns["direction"], str) == "-", rates[[2, 3, 0, 1]], rates))


def _of_method(
    vocabulary: Vocabulary,
    scores: Array,
    table: CountTable,
    listing: Listing,
    dataset: Dataset | None = None,
    counts: Matrix = None,
    groups: int = 1,
) -> Found:
    columns = term_columns(vocabulary, scores, table)
    columns["could_be_chance"] = [None] * len(vocabulary)
    columns["repeats_name"] = [False] * len(vocabulary)
    if dataset is None:
        rows = _as_rows(columns | {name: [[] for _ in scores] for name in _OF_TEXTS}, listing)
        shareable = [row for row in rows if row["documents"] >= FEWEST_ROWS]
        return Found(rows, shareable, _classes(table), round(table.n))
    tests = len(dataset.corpus.words) * len(dataset.targets.classes) * groups
    columns["could_be_chance"] = (_rates(columns).fisher_p() * tests >= LEVEL).tolist()
    return _described(vocabulary, columns, table, listing, dataset, counts)


def _described(
    vocabulary: Vocabulary,
    columns: dict[str, list[Any]],
    table: CountTable,
    listing: Listing,
    dataset: Dataset,
    counts: Matrix,
) -> Found:
    """Add what the texts tell of the terms: their forms, their examples, and their privacy."""
    corpus = dataset.corpus
    uses = find_uses(vocabulary, counts, columns, dataset, listing.examples)
    matches = commonest_matches(vocabulary, corpus)
    rows = _as_rows(columns | {"matches": matches} | uses, listing)

    shareable = _shareable(rows, vocabulary, dataset, listing) if listing.may_be_shared else []
    classes = dataset.targets.classes.tolist()
    return Found(
        rows,
        shareable,
        _classes(table),
        round(table.n),
        without_terms=share_without_terms(counts, dataset),
        is_sampled=(dataset.rows_per_weight or 1) > 1,
        length_ratios=dict(zip(classes, length_ratios(corpus, dataset.targets), strict=True)),
    )


def _shareable(
    rows: list[Row], vocabulary: Vocabulary, dataset: Dataset, listing: Listing
) -> list[Row]:
    """Return the rows without examples, and without terms and forms that are private."""
    forms = sorted({form for row in rows for form in row["written"] + row["matches"]})
    words, tokens = Tokenizer(dataset.preparation).read(as_texts(forms))
    of_forms = Vocabulary(words, np.zeros(len(words), bool))
    private_before = np.append(0, private_terms(of_forms, dataset)[tokens.numbers].cumsum())
    public = set(compress(forms, np.diff(private_before[tokens.offsets]) == 0))
    shareable: list[Row] = []
    for row in compress(rows, ~private_terms(vocabulary, dataset)):
        kept = {name: [f for f in row[name] if f in public] for name in ("written", "matches")}
        if row["kind"] != "part":  # a rare form of a common stem may be a name
            kept = {name: own[:1] for name, own in kept.items()}
        label = _labelled(row | kept, listing)["label"] if row["kind"] == "part" else row["label"]
        shareable.append(row | kept | {"label": label, "examples": []})
    return shareable


def _as_rows(columns: dict[str, list[Any]], listing: Listing) -> list[Row]:
    rows = [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]
    return [_labelled(row | {"rank": rank}, listing) for rank, row in enumerate(rows, 1)]


def _labelled(row: Row, listing: Listing) -> Row:
    """Name a term for readers, so that its rate is never taken for that of one of its forms."""
    term = row["term"]
    written = row["written"]
    preparation = listing.settings.preparation
    if row["kind"] == "part":
        label = f"{term} ({written[0]}{'…' if written[1:] else ''})" if written else term
    elif written[1:] and (preparation.stemmer or preparation.stop_words):
        label = f"{written[0]}…"
    else:
        label = written[0] if written else term
    is_written = listing.keywords and written and row["kind"] != "part"
    return row | {"term": written[0] if is_written else term, "label": label}


def _classes(table: CountTable) -> list[Row]:
    labels = table.classes[table.filled_classes].tolist()
    sizes = table.class_sizes[table.filled_classes].tolist()
    return [{"class": c, "texts": round(size)} for c, size in zip(labels, sizes, strict=True)]
