"""A model as plain data for people: its terms, its confusions and its mistakes."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from termsieve.counts.matrices import rows_of
from termsieve.counts.table import CountTable, Sums, count_table
from termsieve.model.linear import SparseLinear
from termsieve.model.model import Model
from termsieve.model.scoring import ConfusionCounts, wilson_interval
from termsieve.report.highlight import Span, highlighted
from termsieve.scores.ranking import best_first, leanings
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import InputError
from termsieve.text.vocabulary import Vocabulary
from termsieve.training.data import Dataset
from termsieve.training.metrics import MOST_MISTAKES, HeldOutScores, Mistake, one_of_each_group
from termsieve.training.privacy import private_terms

_EXAMPLES = 3
_CLEARLY = 1.25  # times as common
Row = dict[str, Any]

_MOST_CONFUSED = 20
_MOST_PAIRS = 5
_TERMS_FOR = 8
_TERMS_AGAINST = 3
_UNSCORED = {"scored": 0, "precision": None, "recall": None, "f1": None, "taken_for": None}


def term_columns(
    vocabulary: Vocabulary, scores: Array, table: CountTable, class_numbers: Array | None = None
) -> dict[str, list[Any]]:
    """Return the table that `termsieve select` prints. All arguments hold the same terms."""
    leaning = leanings(table, np.arange(len(vocabulary)), class_numbers)
    inside, size = leaning.documents_in_class, table.class_sizes[leaning.class_numbers]
    size, others = (n.astype(inside.dtype) for n in (size, table.n - size))
    return {
        "term": vocabulary.names(),
        "score": scores.astype(float).tolist(),
        "class": leaning.classes.tolist(),
        "direction": leaning.directions.tolist(),
        "documents": leaning.documents.tolist(),
        "documents_in_class": leaning.documents_in_class.tolist(),
        "kind": vocabulary.kinds(),
        "class_size": size.tolist(),
        "outside_size": others.tolist(),
        **_rates("rate_in_class", inside, size),
        **_rates("rate_outside", leaning.documents - inside, others),
    }


def _rates(name: str, hits: Array, sizes: Array) -> dict[str, list[Any]]:
    shares = hits / np.maximum(sizes, 1e-300)
    low, high = wilson_interval(shares, sizes)
    return {name: shares.tolist(), f"{name}_low": low.tolist(), f"{name}_high": high.tolist()}


def top_terms(
    model: Model,
    dataset: Dataset,
    counts: Matrix,
    most: int,
    against: int = 0,
    private: bool = False,
) -> list[dict[str, Any]]:
    """Return the classes, largest first, each with the terms that weigh most for it and against it.

    `counts` are those of the model's terms in the dataset. With `private`, no term is listed
    that may be somebody's details.
    """
    vocabulary, targets = model.contents.vocabulary, dataset.targets
    predictor, scales = model.contents.predictor, model.contents.weighting.scales
    weights_of: Callable[[int], Array]
    if isinstance(predictor, SparseLinear):
        weights = predictor.weights.matrix(len(targets.classes)).T.tocsr()
        weights_of = Sums(weights, False).of_class
    else:
        weights_of = predictor.term_weights().T.__getitem__
    documents, total = count_table(counts, targets).documents, targets.weights.sum()
    if private:
        scales = scales * ~private_terms(vocabulary, dataset, counts)
    by_class, cells = documents.rows, rows_of(documents.rows)

    def shortlist(number: int, sign: int, most: int) -> list[tuple[int, Row]]:
        terms, inside = by_class.indices[cells[number]], by_class.data[cells[number]]
        if sign < 0:  # a term against a class need not occur in it
            terms, inside = np.arange(len(vocabulary)), documents.of_class(number)
        size, outside = targets.class_sizes[number], documents.total[terms] - inside
        share, share_outside = inside / size, outside / max(total - size, 1)
        # A weight may only offset other weights, so the counts must point the same way.
        more, less = (share, share_outside)[::sign]
        worth = (
            sign
            * weights_of(number)[terms]
            * scales[terms]
            * np.sqrt(more)
            * (more > _CLEARLY * less)
        )
        return [
            (
                int(terms[at]),
                {
                    "direction": "+" if sign > 0 else "-",
                    "inside": round(inside[at]),
                    "outside": round(outside[at]),
                    "share": float(share[at]),
                    "share_outside": float(share_outside[at]),
                },
            )
            for at in best_first(worth, 3 * most).tolist()
            if worth[at] > 0
        ]

    numbers = np.argsort(-targets.class_sizes, kind="stable").tolist()
    sides = [(1, most), (-1, against)] if against else [(1, most)]
    lists = {(number, side): shortlist(number, *side) for number in numbers for side in sides}
    columns = np.unique([term for each in lists.values() for term, _ in each]).astype(np.intp)
    shown = vocabulary.take(columns)
    examples = _Examples(shown, dataset, private)
    named = dict(
        zip(
            columns.tolist(), enumerate(zip(shown.names(), shown.kinds(), strict=True)), strict=True
        )
    )

    def distinct(number: int, side: tuple[int, int]) -> list[Row]:
        by_word: dict[str, Row] = {}  # `return` adds nothing for a reader who has seen `return*`
        for term, figures in lists[number, side]:
            place, (name, kind) = named[term]
            words = [
                word
                for word in examples.of(place, number, side[0] > 0)
                if word != name or kind == "part"
            ]
            by_word.setdefault(
                (words or [name])[0], {"term": name, "kind": kind, "matches": words} | figures
            )
            if len(by_word) == side[1]:
                break
        return list(by_word.values())

    return [
        {
            "class": targets.classes[[number]].tolist()[0],
            "rows": round(targets.class_sizes[number]),
            "terms": [row for side in sides for row in distinct(number, side)],
        }
        for number in numbers
    ]


class _Examples:
    """The words that word parts and stems match, counted by class.

    A word that may be somebody's name or number is never an example.
    """

    def __init__(self, terms: Vocabulary, dataset: Dataset, private: bool) -> None:
        corpus = dataset.corpus
        columns, offsets = terms.matcher.expand(corpus.words)
        owners = np.arange(len(corpus.words)).repeat(np.diff(offsets))
        # A stem's written form may be in one text alone, although the stem is in many.
        is_wanted = (
            terms.is_part[columns] if corpus.written is None else np.full(len(columns), not private)
        )
        words, places = np.unique(owners[is_wanted], return_inverse=True)
        matched = Vocabulary(corpus.words.take(words), np.zeros(len(words), bool))
        counts = matched.counts_in(corpus)
        self._documents = count_table(counts, dataset.targets).documents
        self._written = (corpus.written or corpus.words).take(words).tolist()
        is_shared = ~private_terms(matched, dataset, counts)[places] if len(words) else places > 0
        self._words: dict[int, set[int]] = defaultdict(set)
        for term, word in zip(
            columns[is_wanted][is_shared].tolist(), places[is_shared].tolist(), strict=True
        ):
            self._words[term].add(word)
        self._of_class = lru_cache(1)(self._documents.of_class)

    def of(self, term: int, number: int, inside: bool) -> list[str]:
        """Return a term's commonest words inside one class, or outside it."""
        if term not in self._words:
            return []
        words = np.array(sorted(self._words[term]))
        texts = self._of_class(number)[words]
        texts = texts if inside else self._documents.total[words] - texts
        return [self._written[words[at]] for at in best_first(texts, _EXAMPLES) if texts[at] > 0]


def share_without_terms(counts: Matrix, dataset: Dataset) -> float:
    """Return the share of the rows that have none of the counted terms."""
    return float(np.average(np.diff(counts.indptr) == 0, weights=dataset.targets.weights))


def analyse_errors(model: Model, dataset: Dataset, scores: HeldOutScores, quote_texts: bool) -> Row:
    """Return the model's terms in its training rows, and what went wrong on held-out rows."""
    counts, vocabulary = scores.counts, model.contents.vocabulary
    against = _TERMS_AGAINST if len(model.classes_) > 2 or model.multilabel else 0
    in_rows = vocabulary.counts_in(dataset.corpus)
    classes = top_terms(model, dataset, in_rows, _TERMS_FOR, against, not quote_texts)
    hidden = set()
    if not quote_texts:
        hidden = set(np.array(model.terms_, object)[private_terms(vocabulary, dataset, in_rows)])
    explained = partial(_explained, quote_texts=quote_texts, hidden=hidden)
    labels = counts.classes.tolist()

    def direction(true: int, given: int) -> Row:
        count = counts.confusions[true, given]
        return {
            "label": str(labels[true]),
            "predicted": str(labels[given]),
            "count": round(count),
            "share": count / max(counts.actual[true], 1),
            "examples": list(map(explained, scores.examples_of(labels[true], labels[given]))),
        }

    of_class = _class_scores(counts)
    return {
        "model": {
            "method": model.contents.about.method,
            "classifier": model.contents.about.classifier,
            "terms": len(vocabulary),
            "bytes": _file_size(model),
        },
        "rows": round(counts.rows),
        "wrong": round(counts.rows - counts.rows_right - counts.rows_unanswered),
        "unanswered": round(counts.rows_unanswered),
        "multilabel": model.multilabel,
        "has_parts": bool(vocabulary.is_part.any()),
        "classes": [
            each | {"label": str(each["class"])} | of_class.get(each["class"], _UNSCORED)
            for each in classes
        ],
        "confusion": _confusion(counts, model.multilabel),
        "pairs": [
            direction(one, other) | {"reverse": direction(other, one)}
            for one, other in _most_confused_pairs(counts)
        ],
        "mistakes": list(map(explained, one_of_each_group(scores.mistakes)[:MOST_MISTAKES])),
        "private_terms": len(hidden),
    }


def _class_scores(counts: ConfusionCounts) -> dict[Any, Row]:
    """Return the scores of each class that has held-out rows, and its commonest wrong answer."""
    labels = counts.classes.tolist()
    precision, recall, f1 = counts.precision, counts.recall, counts.f1
    taken_for = {
        true: given for true, given, _ in counts.most_confused(counts.confusions.nnz)[::-1]
    }
    return {
        labels[number]: {
            "scored": round(counts.actual[number]),
            "precision": float(precision[number]) if counts.predicted[number] else None,
            "recall": float(recall[number]),
            "f1": float(f1[number]),
            "taken_for": str(labels[taken_for[number]]) if number in taken_for else None,
        }
        for number in np.flatnonzero(counts.actual).tolist()
    }


def _most_confused_pairs(counts: ConfusionCounts) -> list[tuple[int, int]]:
    """Rank pairs of classes by their mistakes in both directions; name the commoner one first."""
    both: dict[frozenset[int], float] = defaultdict(float)
    commoner: dict[frozenset[int], tuple[int, int]] = {}
    for true, given, count in counts.most_confused(counts.confusions.nnz):
        both[frozenset((true, given))] += count
        commoner.setdefault(frozenset((true, given)), (true, given))
    return [commoner[pair] for pair in sorted(both, key=lambda pair: -both[pair])[:_MOST_PAIRS]]


def _explained(mistake: Mistake, quote_texts: bool, hidden: set[str]) -> Row:
    model, sides = mistake.model, [(1, mistake.predicted)]
    if not model.multilabel and mistake.labels[0] in model.classes_.tolist():
        sides.append((-1, mistake.labels[0]))
    pulls: dict[tuple[str, tuple[Span, ...]], float] = defaultdict(float)
    for sign, label in sides:
        for reason in model.explain(mistake.explainable, label).terms:
            pulls[reason.term, reason.positions] += sign * reason.contribution
    ranked = sorted(pulls.items(), key=lambda each: -abs(each[1]))
    placed = [(span, pull) for (_, spans), pull in ranked for span in spans]
    return {
        "row": None if mistake.row is None else mistake.row + 1,
        "labels": [str(label) for label in mistake.labels],
        "predicted": str(mistake.predicted),
        "right": [str(label) for label in mistake.labels if label not in mistake.missed],
        "missed": [str(label) for label in mistake.missed],
        "also_wrong": [
            str(x) for x in mistake.given if x != mistake.predicted and x not in mistake.labels
        ],
        "confidence": mistake.confidence,
        "terms": [{"term": t, "pull": pull} for (t, _), pull in ranked if pull and t not in hidden][
            :6
        ],
        "pieces": highlighted(mistake.text, placed) if quote_texts else None,
    }


def _file_size(model: Model) -> int | None:
    try:
        return len(model.to_bytes())
    except InputError:  # such as a nearest-neighbour model
        return None


def _confusion(counts: ConfusionCounts, multilabel: bool) -> Row:
    """Return the confusion matrix of the classes with most mistakes.

    With one label per row, two further columns make each row add up to its class's texts.
    """
    errors = (counts.actual + counts.predicted - 2 * counts.correct)[counts.in_play]
    shown = counts.in_play[np.argsort(-errors, kind="stable")[:_MOST_CONFUSED]]
    shown = shown[np.lexsort((shown, -counts.actual[shown]))]
    wrong = counts.confusions[shown]
    among = wrong[:, shown].toarray()
    further = {
        "other classes": wrong.sum(axis=1) - among.sum(axis=1),
        "no answer": (counts.actual - counts.correct)[shown] - wrong.sum(axis=1),
    }
    return {
        "labels": [str(label) for label in counts.classes[shown].tolist()],
        "counts": np.rint(among + np.diag(counts.correct[shown])).astype(int).tolist(),
        "further": {
            name: np.rint(cells).astype(int).tolist()
            for name, cells in further.items()
            if np.rint(cells).any() and not multilabel
        },
        "totals": np.rint(counts.actual[shown]).astype(int).tolist(),
        "left_out": len(counts.in_play) - len(shown),
    }
