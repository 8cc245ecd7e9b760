"""Term weighting schemes, each fitted on the training rows."""

from collections.abc import Callable

import numpy as np

from termsieve.counts.table import CountTable
from termsieve.model.contents import Weighting
from termsieve.support.arrays import Array, significant

# Under `contrast`, a text with one or two weak terms is not blown up to full length.
PIVOT = 8.0
_TINY_CLASS = 5


def _presence(table: CountTable) -> Weighting:
    return Weighting("presence", np.ones(table.n_terms), None)


def _counts(table: CountTable) -> Weighting:
    return Weighting("none", np.ones(table.n_terms), None)


def _tf_idf(table: CountTable) -> Weighting:
    documents = table.documents.total
    idf = np.log(table.n / np.where(documents > 0, documents, table.n))
    return Weighting("none", significant(np.maximum(idf, 0), 7), None)


def _sublinear(table: CountTable) -> Weighting:
    return Weighting("log", significant(_smooth_idf(table), 7), 0.0)


def _contrast(table: CountTable) -> Weighting:
    concentration = _concentration(table)
    relative = concentration / max(concentration.max(), 1e-9)
    scales = np.sqrt(_smooth_idf(table) * (relative + 0.02))
    return Weighting("log", significant(scales, 3), PIVOT)


def _smooth_idf(table: CountTable) -> Array:
    return np.asarray(1 + np.log((1 + table.n) / (1 + table.documents.total)))


def _concentration(table: CountTable) -> Array:
    """Return each term's class concentration: 0 if spread evenly, 1 if in one class only.

    It is one less the normalised entropy of the term's rates in the classes, after one more
    document with the term has been shared out evenly.
    """
    classes = len(table.filled_classes)
    sizes = table.class_sizes
    # Any word of a class of one text has a rate of 1 there, which says nothing.
    sizes = np.where(sizes < _TINY_CLASS, np.maximum(sizes, min(table.n / classes, 100)), sizes)
    cells = table.documents.rows[: len(sizes)].tocoo()
    even = 1 / table.n  # the rate that the extra document adds in a class of average size
    rates = cells.data / sizes[cells.row] + even

    def over_classes(stored: Array, absent: float) -> Array:
        return np.bincount(cells.col, stored - absent, table.n_terms) + classes * absent

    total = over_classes(rates, even)
    entropy = np.log(total) - over_classes(rates * np.log(rates), even * np.log(even)) / total
    return np.asarray(np.maximum(1 - entropy / np.log(classes), 0))


SCHEMES: dict[str, Callable[[CountTable], Weighting]] = {
    "contrast": _contrast,
    "presence": _presence,
    "counts": _counts,
    "tf-idf": _tf_idf,
    "sublinear-tf-idf": _sublinear,
}
