"""A learned query, with how well it does and what each clause adds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from termsieve.model.scoring import wilson_interval
from termsieve.querying.dialects import Dialect
from termsieve.querying.learning import HeldOut, Terms
from termsieve.querying.words import engine_corpus
from termsieve.report.tables import aligned, wrapped
from termsieve.support.arrays import Array, Matrix
from termsieve.support.errors import counted
from termsieve.support.frames import as_frame
from termsieve.text.inputs import as_texts
from termsieve.text.table import table_of
from termsieve.training.data import Dataset

_DOUBT = 3  # texts, so that a clause that finds one text does not count as precise


class Retrieval(NamedTuple):
    """How well a query finds its class among some rows. Intervals are at 95%."""

    precision: float
    recall: float
    precision_interval: tuple[float, float]
    recall_interval: tuple[float, float]
    found: float  # the share of all rows that the query finds
    rows: int

    @classmethod
    def of(cls, found: Array, wanted: Array, weights: Array) -> "Retrieval":
        precision, precision_interval = _rate(wanted[found], weights[found])
        recall, recall_interval = _rate(found[wanted], weights[wanted])
        share = _rate(found, weights)[0]
        return cls(precision, recall, precision_interval, recall_interval, share, len(found))

    def __str__(self) -> str:
        return (
            "precision {:.3f} ({:.2f} to {:.2f}), ".format(self.precision, *self.precision_interval)
            + "recall {:.3f} ({:.2f} to {:.2f}); ".format(self.recall, *self.recall_interval)
            + f"it finds {self.found:.1%} of {counted(self.rows, 'row')}"
        )


def _rate(hits: Array, weights: Array) -> tuple[float, tuple[float, float]]:
    if not len(hits):
        return 0.0, (0.0, 1.0)
    rate = float(np.average(hits, weights=weights))
    low, high = wilson_interval(rate, weights.sum() ** 2 / (weights @ weights))
    return rate, (float(low), float(high))


class Query:
    """A Boolean search that finds one class. `query` makes it, and ``str`` gives its text.

    Attributes
    ----------
    query : str
        The search, to be given to the engine as it is.
    label : str or number
        The class that it finds.
    precision, recall : float
        What such a query scored on rows that it was not learned from.
    in_time : bool
        Whether those rows were the newest by their dates, and not folds.
    clauses : list of dict
        Each ``clause``, in the order of the query. On the training rows: the texts of the class
        that it ``finds``, those of them that it ``adds`` to the clauses before it, the other
        texts that it adds (``adds_others``), and the ``recall`` and ``precision`` so far.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} number {n}" for n in range(20) for word in ("refund", "thanks")]
    >>> found = ts.query(texts, ["returns", "praise"] * 20, "returns", to="fts5")
    >>> found.matches(["A refund, please", "Well done"]).tolist()
    [True, False]
    """

    def __init__(
        self, label: Any, dialect: Dialect, terms: Terms, dataset: Dataset, held_out: HeldOut
    ) -> None:
        wanted = dataset.targets.codes == 1
        weights = dataset.targets.weights
        matches = terms.matches(dataset.corpus, dialect)
        order = _most_precise_first(matches, wanted)
        spelled = terms.spelled()
        clauses = [spelled[number] for number in order]
        self._dialect = dialect
        self._terms = terms
        self._held_out = Retrieval.of(held_out.found, wanted[held_out.rows], weights[held_out.rows])
        self._test: Retrieval | None = None
        self.query = dialect.write(clauses)
        self.label = label
        self.precision = self._held_out.precision
        self.recall = self._held_out.recall
        self.in_time = held_out.in_time
        self.clauses: list[dict[str, Any]] = []
        found = np.zeros(len(dataset), bool)
        for clause, number in zip(clauses, order, strict=True):
            own = matches[[number]].toarray()[0] > 0
            added = own & ~found
            found |= own
            so_far = Retrieval.of(found, wanted, weights)
            self.clauses.append(
                {
                    "clause": str(clause),
                    "finds": int((own & wanted).sum()),
                    "adds": int((added & wanted).sum()),
                    "adds_others": int((added & ~wanted).sum()),
                    "recall": so_far.recall,
                    "precision": so_far.precision,
                }
            )

    def __str__(self) -> str:
        return self.query

    def __repr__(self) -> str:
        return (
            f"<termsieve.Query for {self.label!r}: {counted(len(self.clauses), 'clause')}, "
            f"precision {self.precision:.2f}, recall {self.recall:.2f}>"
        )

    def matches(self, texts: Iterable[str]) -> Array:
        """Find texts as the query's engine would.

        Parameters
        ----------
        texts : iterable of str, or frame
            The texts to search. A frame's dates are not searched.

        Returns
        -------
        ndarray of bool
            Whether the query finds each text.
        """
        table = table_of(texts, None, (), False)
        corpus = engine_corpus(as_texts(table.texts), self._dialect.split)
        return np.asarray(self._terms.matches(corpus, self._dialect).sum(axis=0) > 0)

    def to_frame(self) -> Any:
        """Convert the clauses to a pandas frame.

        Returns
        -------
        pandas.DataFrame
            A row for each of `clauses`.
        """
        return as_frame(self.clauses)

    def to_dict(self) -> dict[str, Any]:
        """Give the query and its scores as plain data.

        Returns
        -------
        dict
            What ``termsieve query --format json`` prints.
        """
        return {
            "query": self.query,
            "dialect": self._dialect.name,
            "class": self.label,
            **self._held_out._asdict(),
            "in_time": self.in_time,
            **({"test": self._test._asdict()} if self._test else {}),
            "clauses": self.clauses,
        }

    def summary(self) -> str:
        """Describe the query for a reader.

        Returns
        -------
        str
            A table of the clauses, and the scores on held-out rows.
        """
        names = ["clause", "finds", "adds", "adds others", "recall", "precision"]
        table = aligned([names, *(list(clause.values()) for clause in self.clauses)], "  ")
        lines = [
            wrapped(f"What each clause adds for {self.label}, on the training rows:"),
            table,
            wrapped(f"On {'later' if self.in_time else 'held-out'} rows: {self._held_out}."),
        ]
        if self._test:
            lines.append(wrapped(f"On the test rows: {self._test}."))
        return "".join(lines)


def _most_precise_first(matches: Matrix, wanted: Array) -> list[int]:
    """Order the clauses by the precision of what each adds, so that a reader can cut the last."""
    order: list[int] = []
    in_all = matches @ wanted
    left = np.ones(len(wanted))
    while len(order) < matches.shape[0]:
        precision = matches @ (left * wanted) / (matches @ left + _DOUBT)
        precision[order] = -1
        order.append(int(np.lexsort((-in_all, -precision))[0]))
        left[matches[order[-1:]].indices] = 0
    return order
