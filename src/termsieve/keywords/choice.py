"""Choosing each class's keywords, the strongest first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from termsieve.counts.matrices import rows_of, submatrix
from termsieve.counts.table import CountTable, count_table
from termsieve.counts.targets import Targets
from termsieve.keywords.candidates import count_keywords
from termsieve.keywords.distinct import Distinct, Thinner
from termsieve.keywords.roles import Role, lexicon_of
from termsieve.keywords.significance import LEVEL, Rates, Threshold, length_ratios, threshold_for
from termsieve.scores.ranking import best_first
from termsieve.support.arrays import Array, Matrix
from termsieve.text.corpus import Corpus
from termsieve.text.tokenizer import Tokenizer
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.ban_force import banned_columns
from termsieve.training.settings import TrainSettings

_CLEARLY = 1.25  # times as common; a smaller difference is no finding, however sure it is
_RAREST = 500  # a keyword is in one of so many texts of the smallest class, at least
_TINY_CLASS = 3  # rows; in a larger one, a keyword is in two rows at least
_FEWEST_WITH_DIGITS = 5  # texts; a rarer number is somebody's order or account
_MOST_TESTED = 1000
_PHRASE_EVERY = 3  # places
_EVERYWHERE = 0.2  # of all texts


class Keywords(NamedTuple):
    """Keywords in the order of the list. Each array has a value for each of them."""

    vocabulary: Vocabulary
    scores: Array
    class_numbers: Array
    is_name: Array  # it only repeats the name of its class or group
    counts: Matrix  # texts × keywords
    threshold: Threshold
    stretch: Array  # of each class: how many texts one of its own counts as, in a test
    languages: list[str]  # whose function words were left out


def choose_keywords(
    corpus: Corpus,
    targets: Targets,
    settings: TrainSettings,
    k: int,
    hidden: Array,
    group: str = "",
    groups: int = 1,
) -> Keywords:
    """Return up to k keywords: each class's best, then each class's second, and so on.

    A row without weight is a copy: it counts in no score, but shows that its words recur.
    `hidden` marks the words that no keyword may hold, and `group` names what all the rows share.
    The chance of a false finding is shared among so many `groups`.
    """
    lexicon = lexicon_of(corpus, targets, settings.preparation.language)
    lexicon.roles[hidden | _banned(corpus, settings)] = Role.SIGN
    smallest = int(np.bincount(targets.membership.indices).min())
    fewest = 1 if smallest <= _TINY_CLASS else max(2, smallest // _RAREST)
    counted = count_keywords(corpus.tokens, lexicon.roles, settings.limits.ngram_range, fewest)
    words, matrix = counted
    table = count_table(matrix, targets)
    with_copies = count_table(matrix, replace(targets, weights=np.ones(len(targets))))
    # Texts that are twice as long as the others count twice. So a term must be commoner in its
    # class both for each text and for each word.
    stretch = length_ratios(corpus, targets).clip(1)
    documents, sizes = table.documents.total, targets.class_sizes * stretch
    scores, owners, inside = _best_classes(table, with_copies, sizes)
    has_digit = np.append(lexicon.has_digit, False)[words].any(axis=1)
    allowed = settings.limits.mask(documents, round(table.n))
    allowed &= ~has_digit | (documents >= _FEWEST_WITH_DIGITS)
    allowed &= owners >= 0

    others = table.n - table.class_sizes
    tested = best_first(scores * allowed, min(_MOST_TESTED, int(allowed.sum())))
    having, owner = inside[tested], owners[tested]
    rates = Rates(having, sizes[owner], documents[tested] - having, others[owner])
    threshold = threshold_for(rates, documents, sizes, others, LEVEL / groups)
    is_sure = np.isin(np.arange(len(words)), tested[threshold.passed_by(rates)])

    is_phrase = (words[:, 1:] >= 0).any(axis=1)
    is_everywhere = (documents >= _EVERYWHERE * table.n) & ~is_phrase
    thinner = Thinner(corpus, counted, lexicon, words[is_everywhere, 0])
    by_class = targets.membership.T.tocsr()

    def listed(number: int) -> Iterator[Distinct]:
        own = np.flatnonzero(allowed & (owners == number))
        own = own[best_first(scores[own], ties=with_copies.documents.total[own])]
        own = own[_reading_order(is_sure[own], is_phrase[own])]
        is_member = by_class[[number]].toarray()[0] * targets.weights > 0
        return thinner.thinned(own, inside[own], is_member, [str(targets.classes[number]), group])

    turns = zip_longest(*map(listed, range(len(sizes))))
    in_order = (sorted(filter(None, turn), key=lambda t: -scores[t.column]) for turn in turns)
    chosen = list(islice((term for turn in in_order for term in turn), k))
    columns = np.array([term.column for term in chosen], np.intp)
    return Keywords(
        Vocabulary(corpus.words.take(words[columns]), np.zeros(len(columns), bool)),
        scores[columns],
        owners[columns],
        np.array([term.is_name for term in chosen], bool),
        submatrix(matrix, None, columns),
        threshold,
        stretch,
        lexicon.languages,
    )


def _reading_order(is_sure: Array, is_phrase: Array) -> Array:
    """Reorder ranked terms: sure ones first, with a sure phrase in every third place at least.

    A phrase is rarer than its words, and so scores less, but it tells a reader more.
    """
    places = np.arange(1.0, len(is_sure) + 1)
    promoted = np.flatnonzero(is_sure & is_phrase)
    earlier = np.arange(1, len(promoted) + 1) * (_PHRASE_EVERY - 1) + 0.5
    places[promoted] = np.minimum(places[promoted], earlier)
    return np.lexsort((places, ~is_sure))


def _banned(corpus: Corpus, settings: TrainSettings) -> Array:
    nothing = np.zeros(len(corpus.words), bool)
    if not settings.ban:
        return nothing
    words, tokenizer = Vocabulary(corpus.words, nothing), Tokenizer(settings.preparation)
    return banned_columns(words, corpus.words, settings.ban, tokenizer)


def _best_classes(
    table: CountTable, with_copies: CountTable, sizes: Array
) -> tuple[Array, Array, Array]:
    """Return each term's best score, the class in which it has it (or -1), and its texts there."""
    scores, owners = np.zeros(table.n_terms), np.full(table.n_terms, -1)
    in_owner, cells = np.zeros(table.n_terms), table.documents.rows
    for number, own in enumerate(rows_of(cells)[: len(sizes)]):
        terms, inside = cells.indices[own], cells.data[own]
        outside = table.documents.total[terms] - inside
        size, others = sizes[number] * _CLEARLY, table.n - table.class_sizes[number]
        found = Rates(inside, size, outside, others).log_likelihood()
        is_better = (inside * others > outside * size) & (found > scores[terms])
        if with_copies.class_sizes[number] > _TINY_CLASS:
            is_better &= with_copies.documents.of_class(number)[terms] > 1
        better = terms[is_better]
        scores[better] = found[is_better]
        owners[better] = number
        in_owner[better] = inside[is_better]
    return scores, owners, in_owner
