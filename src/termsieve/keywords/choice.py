"""Choosing each class's keywords, the strongest first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from termsieve.counts.matrices import rows_of, submatrix
from termsieve.counts.table import CountTable, count_table
from termsieve.counts.targets import Targets
from termsieve.keywords.candidates import TINY_CLASS, Candidates
from termsieve.keywords.distinct import Distinct, Thinner
from termsieve.keywords.significance import (
    Rates,
    count_tests,
    discovery_level,
    length_ratios,
    p_if_tested,
)
from termsieve.scores.ranking import best_first
from termsieve.support.arrays import Array, Matrix
from termsieve.text.corpus import Corpus
from termsieve.text.counting import TermLimits
from termsieve.text.vocabulary import Vocabulary

_CLEARLY = 1.25  # times as common; a smaller difference is no finding, however sure it is
_FEWEST_WITH_DIGITS = 5  # texts; a rarer number is somebody's order or account
_PRIOR = 4  # made-up texts with the term, shared by both sides, so that two uses are no finding
_MOST_TESTED = 1000
_PHRASE_EVERY = 3  # places
# A word is everywhere if it is in this share of all texts, and less than so many times as common
# in its class as outside.
_EVERYWHERE = 0.2
_EVEN = 2


class Keywords(NamedTuple):
    """Keywords in the order of the list. Each array has a value for each of them."""

    vocabulary: Vocabulary
    scores: Array
    class_numbers: Array
    is_name: Array  # it only repeats the name of its class or group
    counts: Matrix  # texts × keywords


class Contrast:
    """Every candidate of some labelled texts, scored for the class that it marks most.

    A row without weight is a copy: it counts in no score, but shows that its words recur.
    """

    def __init__(
        self, corpus: Corpus, targets: Targets, candidates: Candidates, limits: TermLimits
    ) -> None:
        self._corpus = corpus
        self._targets = targets
        self._candidates = candidates
        self.lexicon, words, matrix = candidates
        table = count_table(matrix, targets)
        with_copies = count_table(matrix, replace(targets, weights=np.ones(len(targets))))
        self._documents = documents = table.documents.total
        self._rows = with_copies.documents.total
        # Texts that are twice as long as the others count twice. So a term must be commoner in
        # its class both for each text and for each word.
        self._stretch = length_ratios(corpus, targets).clip(1)
        sizes = targets.class_sizes * self._stretch
        others = table.n - table.class_sizes
        self._scores, self._owners, self._inside = _best_classes(table, with_copies, sizes)
        has_digit = np.append(self.lexicon.has_digit, False)[words].any(axis=1)
        is_reference = has_digit & (documents < _FEWEST_WITH_DIGITS)
        self._owners[is_reference | ~limits.mask(documents, round(table.n))] = -1

        allowed = np.flatnonzero(self._owners >= 0)
        self._tested = allowed[best_first(self._scores[allowed], _MOST_TESTED)]
        inside = self._inside[self._tested]
        owners = self._owners[self._tested]
        rates = Rates(inside, sizes[owners], documents[self._tested] - inside, others[owners])
        self.tests = count_tests(documents, sizes, others)
        self.strongest_p = p_if_tested(rates, self.tests)

    def p_of(self, rates: Rates, class_numbers: Array) -> Array:
        """Return the p-values of terms that have these rates in these classes."""
        stretched = rates._replace(size=rates.size * self._stretch[class_numbers])
        return p_if_tested(stretched, self.tests)

    def sure_terms(self) -> set[tuple[str, Any]]:
        """Return the terms that are sure among these rows alone, each with its class."""
        sure = self._tested[self.strongest_p <= discovery_level(self.strongest_p, self.tests)]
        return set(self._with_classes(sure))

    def keywords(self, k: int, level: float, group: str, likely: set[tuple[str, Any]]) -> Keywords:
        """Return up to k keywords: each class's best, then each class's second, and so on.

        A term is sure up to the p-value `level`. `group` names what all the rows share. Of the
        other terms, the `likely` ones come first: they mark their class in all groups together.
        """
        _, words, matrix = self._candidates
        targets = self._targets
        scores = self._scores
        is_sure = np.isin(np.arange(len(words)), self._tested[self.strongest_p <= level])
        is_phrase = (words >= 0).sum(axis=1) > 1
        total = targets.weights.sum()
        size = targets.class_sizes[self._owners]
        is_even = self._inside * (total - size) < _EVEN * (self._documents - self._inside) * size
        is_everywhere = (self._documents >= _EVERYWHERE * total) & is_even & ~is_phrase
        thinner = Thinner(self._corpus, self._candidates, words[is_everywhere, 0])
        members = targets.membership.T.tocsr()

        def listed(number: int) -> Iterator[Distinct]:
            own = np.flatnonzero(self._owners == number)
            own = own[best_first(scores[own], ties=self._rows[own])]
            if likely:
                is_unlikely = [term not in likely for term in self._with_classes(own)]
                own = own[np.argsort(np.array(is_unlikely, bool) & ~is_sure[own], kind="stable")]
            own = own[_reading_order(is_sure[own], is_phrase[own])]
            is_member = members[[number]].toarray()[0] * targets.weights > 0
            names = str(targets.classes[number]), group
            return thinner.thinned(own, self._inside[own], is_member, names)

        turns = zip_longest(*map(listed, range(len(targets.classes))))
        in_order = (sorted(filter(None, turn), key=lambda t: -scores[t.column]) for turn in turns)
        chosen = list(islice(chain.from_iterable(in_order), k))
        columns = np.array([term.column for term in chosen], np.intp)
        return Keywords(
            Vocabulary(self._corpus.words.take(words[columns]), np.zeros(len(columns), bool)),
            scores[columns],
            self._owners[columns],
            np.array([term.is_name for term in chosen], bool),
            submatrix(matrix, None, columns),
        )

    def _with_classes(self, columns: Array) -> Iterator[tuple[str, Any]]:
        terms = self._corpus.words.take(self._candidates.words[columns]).tolist()
        return zip(terms, self._targets.classes[self._owners[columns]].tolist(), strict=True)


def _reading_order(is_sure: Array, is_phrase: Array) -> Array:
    """Reorder ranked terms: sure ones first, with a sure phrase in every third place at least.

    A phrase is rarer than its words, and so scores less, but it tells a reader more.
    """
    places = np.arange(1.0, len(is_sure) + 1)
    promoted = np.flatnonzero(is_sure & is_phrase)
    earlier = np.arange(1, len(promoted) + 1) * (_PHRASE_EVERY - 1) + 0.5
    places[promoted] = np.minimum(places[promoted], earlier)
    return np.lexsort((places, ~is_sure))


def _best_classes(
    table: CountTable, with_copies: CountTable, sizes: Array
) -> tuple[Array, Array, Array]:
    """Return each term's best score, the class in which it has it (or -1), and its texts there."""
    scores = np.zeros(table.n_terms)
    owners = np.full(table.n_terms, -1)
    in_owner = np.zeros(table.n_terms)
    cells = table.documents.rows
    for number, own in enumerate(rows_of(cells)[: len(sizes)]):
        terms = cells.indices[own]
        inside = cells.data[own]
        outside = table.documents.total[terms] - inside
        size = sizes[number] * _CLEARLY
        others = table.n - table.class_sizes[number]
        prior = _PRIOR / (size + others)
        pulled = inside + prior * size, size + prior * size, outside + prior * others
        found = Rates(*pulled, others + prior * others).log_likelihood()
        is_better = (inside * others > outside * size) & (found > scores[terms])
        if with_copies.class_sizes[number] > TINY_CLASS:
            is_better &= with_copies.documents.of_class(number)[terms] > 1
        better = terms[is_better]
        scores[better] = found[is_better]
        owners[better] = number
        in_owner[better] = inside[is_better]
    return scores, owners, in_owner
