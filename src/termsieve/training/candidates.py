"""The terms that a method chooses from, and their counts."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from termsieve.counts.matrices import submatrix
from termsieve.counts.table import CountTable, count_table
from termsieve.counts.targets import Targets
from termsieve.selectors.registry import table_selector
from termsieve.selectors.sieve.method import pool_size, screen
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError
from termsieve.support.memo import Memo
from termsieve.support.parallel import side_by_side
from termsieve.text.corpus import Corpus
from termsieve.text.counting import TermLimits, count_terms
from termsieve.text.inputs import BREAK
from termsieve.text.names import Look
from termsieve.text.strings import TokenIds
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Expansion, Vocabulary, tally
from termsieve.text.word_parts import find_parts
from termsieve.training.ban_force import banned_columns, forced_terms
from termsieve.training.data import Dataset
from termsieve.training.privacy import admitted, looks_of_terms
from termsieve.training.settings import TrainSettings

# A part or a phrase must gain this much more than a whole word to be taken in its place.
WORD, PREFIX, OTHER_PART, PHRASE = 1.0, 0.96, 0.92, 0.9
# A word is a main word of a part if it supplies the first share of the part's texts; the main
# words stand for the part if they supply the second.
_MAIN_WORD, _FAMILY = 0.1, 0.8
_TOO_SHORT_TO_NAME = 4  # letters of a character n-gram


@dataclass(frozen=True)
class Candidates:
    """The terms that a method may choose, with their counts in the rows or only by class."""

    vocabulary: Vocabulary
    matrix: Matrix  # None where the rows are not in memory; else rows × terms
    preference: Array | None = None
    forced: int = 0  # so many of the first terms are kept whatever the method finds
    table: CountTable | None = None  # terms by classes, which is all that a filter reads
    private: Array | None = None  # marks the rare words that a text or a small class needed
    looks: Array | None = None  # each term's `Look`, until the private ones are left out

    def take(self, columns: Array) -> "Candidates":
        """Return these columns of the matrix, and their terms."""
        preference = None if self.preference is None else self.preference[columns]
        private = None if self.private is None else self.private[columns]
        matrix = submatrix(self.matrix, None, columns)
        return Candidates(self.vocabulary.take(columns), matrix, preference, private=private)


class SharedCounts:
    """The candidates of a dataset, counted once for all methods and for all its folds."""

    def __init__(self, dataset: Dataset, source: "tuple[SharedCounts, Array] | None" = None):
        self._dataset = dataset
        self._source = source
        self._memo = Memo()

    def of_rows(self, rows: Array, dataset: Dataset) -> "SharedCounts":
        """Return the counts of some rows, which `dataset` holds."""
        return SharedCounts(dataset, (self, rows))

    def candidates(self, settings: TrainSettings, k: int | None) -> Candidates:
        """Return the candidates for a selection of up to k terms."""
        dataset = self._dataset
        if settings.method.screens:  # its pools are too large to keep
            source, rows = self._source or (self, np.arange(len(dataset)))
            return narrowed(source._counted(settings), dataset, rows, settings, k)
        key = candidate_key(settings)
        rows = np.arange(len(dataset))
        found = self._memo.get(
            (key, "narrowed"), lambda: narrowed(self._counted(settings), dataset, rows, settings, k)
        )
        if not table_selector(settings.method, settings.method_options):
            return found
        table = self._memo.get((key, "table"), lambda: count_table(found.matrix, dataset.targets))
        return replace(found, table=table)

    def _counted(self, settings: TrainSettings) -> Candidates:
        return self._memo.get(
            candidate_key(settings), lambda: count_candidates(self._dataset, settings)
        )


def candidate_key(settings: TrainSettings) -> Hashable:
    """Return what, of the settings, decides the candidates."""
    screens = settings.method.screens
    parts = settings.word_parts, settings.character_ngrams
    return settings.limits, parts, screens, settings.ban, settings.force


def count_candidates(dataset: Dataset, settings: TrainSettings) -> Candidates:
    """Count every candidate. No label is looked at, so the folds of a dataset can share this."""
    limits = settings.limits
    if settings.method.screens or dataset.rows_per_weight is not None:  # limits come afterwards
        limits = TermLimits(limits.ngram_range)
    if settings.word_parts:
        found = _with_parts_and_phrases(
            dataset.corpus, *limits.ngram_range, settings.character_ngrams
        )
    else:
        found = Candidates(*count_terms(dataset.corpus, limits, None))
    if settings.rare_terms:
        return found
    looks = looks_of_terms(found.vocabulary, dataset)
    if settings.character_ngrams:
        parts = np.flatnonzero(found.vocabulary.is_part)
        letters = np.array([len(name.strip("*#")) for name in found.vocabulary.take(parts).names()])
        looks[parts] = np.where(letters <= _TOO_SHORT_TO_NAME, Look.ORDINARY, Look.NAME)
    return replace(found, looks=looks)


def narrowed(
    everything: Candidates, dataset: Dataset, rows: Array, settings: TrainSettings, k: int | None
) -> Candidates:
    """Return the candidates for up to k terms in a dataset, which is these rows of `everything`."""
    if settings.method.screens:
        found = _pool(everything, dataset, rows, settings, k)
    elif dataset.rows_per_weight is not None:
        found = everything.take(
            np.flatnonzero(_within_limits(everything.matrix, dataset, rows, settings))
        )
    else:
        found = everything
    if len(found.vocabulary) == 0:
        raise InputError(dataset.corpus.why_no_terms())
    found = with_ban_and_force(found, dataset.corpus, settings)
    if len(found.vocabulary) == 0:
        raise InputError("Every term is banned; ban fewer.")
    return found


def pool_of(settings: TrainSettings, k: int | None, dataset: Dataset) -> int | None:
    """Return the size of the screened pool, if any. Sizes with one pool share their candidates."""
    return pool_size(k, len(dataset.targets.classes)) if settings.method.screens else None


def with_ban_and_force(found: Candidates, corpus: Corpus, settings: TrainSettings) -> Candidates:
    """Drop the banned terms, and put the forced ones first."""
    if not (settings.ban or settings.force):
        return found
    tokenizer = Tokenizer(settings.preparation)
    forced = forced_terms(settings.force, tokenizer)
    clashes = np.flatnonzero(banned_columns(forced, corpus.words, settings.ban, tokenizer))
    if len(clashes):
        raise InputError(f"{forced.names()[clashes[0]]!r} is both forced and banned; choose one.")
    named = set(forced.identities())
    terms = found.vocabulary.identities()
    dropped = banned_columns(found.vocabulary, corpus.words, settings.ban, tokenizer)
    rest = found.take(np.flatnonzero(~dropped & np.array([t not in named for t in terms], bool)))
    counts = forced.counts_in(corpus)
    return Candidates(
        forced + rest.vocabulary,
        sp.hstack([counts, rest.matrix], format="csr"),
        None if rest.preference is None else np.append(np.ones(len(forced)), rest.preference),
        len(forced),
        private=None
        if rest.private is None
        else np.append(np.zeros(len(forced), bool), rest.private),
    )


def allowed_terms(terms: Vocabulary, dataset: Dataset, settings: TrainSettings) -> Vocabulary:
    """Return those of another model's terms that are not banned, and are within the limits."""
    (shortest, longest), corpus = settings.limits.ngram_range, dataset.corpus
    words = np.diff(terms.terms.pieces()[1])
    allowed = (shortest <= words) & (words <= longest) & (~terms.is_part | settings.word_parts)
    allowed &= _within_limits(terms.counts_in(corpus), dataset, np.arange(len(dataset)), settings)
    allowed &= ~banned_columns(terms, corpus.words, settings.ban, Tokenizer(settings.preparation))
    return terms.take(np.flatnonzero(allowed))


def with_preferred(
    found: Candidates, terms: Vocabulary, dataset: Dataset, advantage: float
) -> Candidates:
    """Add those of these terms that are not candidates yet, and give them all an advantage."""
    offered, preferred = found.vocabulary.identities(), terms.identities()
    known, favoured = set(offered), set(preferred)
    added = terms.take(np.flatnonzero([term not in known for term in preferred]))
    is_favoured = np.array([term in favoured for term in offered], bool)
    others = (1.0 if found.preference is None else found.preference) / advantage
    is_private = ~is_favoured & (False if found.private is None else found.private)
    return Candidates(
        found.vocabulary + added,
        sp.hstack([found.matrix, added.counts_in(dataset.corpus)], format="csr"),
        np.append(np.where(is_favoured, 1.0, others), np.ones(len(added))),
        found.forced,
        private=np.append(is_private, np.zeros(len(added), bool)),
    )


def _pool(
    everything: Candidates, dataset: Dataset, rows: Array, settings: TrainSettings, k: int | None
) -> Candidates:
    """Screen the candidates by their counts in these rows alone."""
    matrix, targets = everything.matrix, dataset.targets
    table = count_table(matrix, _placed(targets, rows, matrix.shape[0]))
    documents, by_class = table.documents.total, table.documents.rows[: len(targets.classes)]
    allowed = (documents > 0) & _within_limits(matrix, dataset, rows, settings)
    preference = np.ones(len(allowed)) if everything.preference is None else everything.preference
    is_private = np.zeros(len(allowed), bool)
    if everything.looks is not None:
        terms = everything.vocabulary
        is_word = ~terms.is_part & (np.diff(terms.terms.pieces()[1]) == 1)
        public, is_private = admitted(terms, matrix, everything.looks, is_word, dataset, rows)
        # Among small classes, words meet by chance; a phrase must come twice in one class.
        is_twice = np.bincount(by_class.indices, by_class.data > 1, len(allowed)) > 0
        allowed &= public & (is_word | terms.is_part | is_twice)
    size = pool_size(k, len(targets.classes))
    kept = screen(by_class, documents, targets.class_sizes, table.n, preference * allowed, size)
    vocabulary, pool = everything.vocabulary.take(kept), submatrix(matrix, rows, kept)
    return Candidates(vocabulary, pool, preference[kept], private=is_private[kept])


def _placed(targets: Targets, rows: Array, total: int) -> Targets:
    """Return the labels at these places among more rows. The other rows have no weight."""
    source, weights = np.zeros(total, np.intp), np.zeros(total)
    source[rows], weights[rows] = np.arange(len(rows)), targets.weights
    return replace(targets.take(source), weights=weights)


def _within_limits(matrix: Matrix, dataset: Dataset, rows: Array, settings: TrainSettings) -> Array:
    """Mark the terms within min_df and max_df. In a sample, a row stands for several texts."""
    texts, scale = np.zeros(matrix.shape[0]), dataset.rows_per_weight
    texts[rows] = 1 if scale is None else dataset.targets.weights * scale
    if not settings.limits.excludes_some(total := round(texts.sum())):
        return np.ones(matrix.shape[1], bool)
    return settings.limits.mask(np.rint(texts @ matrix.astype(bool)), total)


def _with_parts_and_phrases(corpus: Corpus, shortest: int, longest: int, every: bool) -> Candidates:
    """Count words, their parts and phrases. Of terms that always come together, one stays."""
    salt = np.random.default_rng(0).integers(1, 2**40, len(corpus))

    def phrases() -> Candidates:
        vocabulary, matrix = count_terms(corpus, TermLimits((max(shortest, 2), longest), 2), None)
        return Candidates(vocabulary, matrix, np.full(len(vocabulary), PHRASE))

    if shortest > 1:
        return phrases()
    if longest == 1:
        return _words_and_parts(corpus, salt, every)
    first, second = side_by_side(lambda: _words_and_parts(corpus, salt, every), phrases)
    marks = [salt @ each.matrix for each in (first, second)]
    new = np.sort(np.unique(marks[1], return_index=True)[1])
    second = second.take(new[~np.isin(marks[1][new], marks[0])])
    assert first.preference is not None
    return Candidates(
        first.vocabulary + second.vocabulary,
        sp.hstack([first.matrix, second.matrix], format="csr"),
        np.append(first.preference, np.full(len(second.vocabulary), PHRASE)),
    )


def _words_and_parts(corpus: Corpus, salt: Array, every: bool) -> Candidates:
    words, matrix = count_terms(corpus, TermLimits(), None)
    documents, marks = np.bincount(matrix.indices, minlength=len(words)), salt @ matrix
    parts, is_prefix, occurrences = find_parts(words.terms, documents, every)
    texts = documents @ occurrences
    # Of parts that say the same, the longest prefix stays, and none that a single word equals.
    order = np.argsort(~is_prefix, kind="stable")
    families = _family_marks(marks, documents, occurrences)[order]
    firsts = np.unique(families, return_index=True)[1]
    kept = np.sort(order[firsts])
    kept = kept[texts[kept] > 1]
    kept = kept[~np.isin((marks @ occurrences)[kept], marks)]
    vocabulary = words + Vocabulary(parts.take(kept), np.ones(len(kept), bool))
    # The corpus may have one more word than the vocabulary: the mark between two text columns.
    is_word = np.ones(len(corpus.words), bool)
    is_word[corpus.words.places_of(BREAK)] = False
    columns = np.where(is_word, is_word.cumsum() - 1, -1).astype(np.int32)
    numbers = np.full(len(parts), -1, np.int32)
    numbers[kept] = len(words) + np.arange(len(kept))
    of_words = TokenIds(
        occurrences.indices.astype(np.int32),
        np.append(occurrences.indptr, occurrences.nnz).astype(np.int64),
    )
    expansion = Expansion.of(
        columns, of_words.take(np.where(columns < 0, len(words), columns)).renumbered(numbers)
    )
    no_phrases = np.empty((0, len(corpus.tokens.numbers)), np.int32)
    counts = tally(corpus.tokens, expansion, no_phrases, len(vocabulary), None)
    preference = np.append(np.full(len(words), WORD), np.where(is_prefix[kept], PREFIX, OTHER_PART))
    return Candidates(vocabulary, counts.matrix(len(vocabulary)), preference)


def _family_marks(marks: Array, documents: Array, occurrences: Matrix) -> Array:
    """Return a number per part, equal for parts that owe nearly all their texts to the same words.

    So of `deliver*`, `*iver*` and `*live*`, only the first is offered.
    """
    cells, count = occurrences.tocoo(), occurrences.shape[1]
    shares = documents[cells.row] / (documents @ occurrences)[cells.col]
    is_main = shares >= _MAIN_WORD
    family = np.zeros(count, np.int64)
    np.add.at(family, cells.col[is_main], marks[cells.row[is_main]])
    return np.where(
        np.bincount(cells.col, shares * is_main, count) >= _FAMILY, ~family, marks @ occurrences
    )
