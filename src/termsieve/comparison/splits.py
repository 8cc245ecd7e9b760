"""How rows are held out: the same way for every method, with related rows on one side."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from termsieve.counts.folds import assign_folds
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted, warn
from termsieve.text.inputs import Texts, as_texts
from termsieve.text.settings import Preparation
from termsieve.training.data import Dataset, Grouping, read_dataset
from termsieve.training.defaults import FOLDS
from termsieve.training.periods import UnusableDatesError
from termsieve.training.splits import Split, k_folds, time_splits
from termsieve.training.validation import Fold

_BLOCKS = 10  # of the test rows, for the jackknife
_MOST_SPLITS = 10_000


class Reading(NamedTuple):
    """How texts become words. Methods that agree on it share a dataset."""

    preparation: Preparation
    finds_identifiers: bool


@dataclass(frozen=True)
class LabelledTexts:
    """One corpus as the user gave it."""

    name: str
    texts: Any
    labels: Any
    groups: Any = None
    is_test: Array | None = None
    language: str | None = None  # of this corpus alone
    times: Array | None = None  # datetime64[s]


@dataclass(frozen=True)
class SplitDataset:
    """A design: one corpus, split in one way. Rows count among the labelled ones."""

    corpus: str
    description: str
    texts: Texts  # as they came, unlabelled ones too
    datasets: dict[Reading, Dataset]
    splits: list[Split]
    fixed: bool  # the user chose the test rows

    @property
    def dataset(self) -> Dataset:
        """Any one of the datasets, for what all share: labels, groups and positions."""
        return next(iter(self.datasets.values()))

    @property
    def is_drawn(self) -> bool:
        """Whether the splits were drawn at random."""
        return not (self.fixed or self.splits[0].is_later)

    @property
    def shared_rows(self) -> Array:
        """The positions of the test rows whose text or group is also on the training side.

        Later rows may repeat earlier ones: that is how they come, and no leak.
        """
        if self.splits[0].is_later:
            return np.zeros(0, np.intp)
        shared = [Fold(self.dataset, split).shared_rows for split in self.splits]
        return np.unique(np.concatenate(shared))


@dataclass(frozen=True)
class SplitScheme:
    """How to split: by folds, by hold-out shares, or by the user's own splits."""

    cv: Any = None  # a number of folds, a splitter, or pairs of row numbers
    repeats: int = 1
    holdout: tuple[float, ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.repeats, Integral) and self.repeats >= 1):
            raise InputError(f"repeats is {self.repeats!r}; give a whole number from 1.")
        if not all(isinstance(s, Real) and 0.01 <= s <= 0.99 for s in self.holdout):
            raise InputError("A hold-out is the share of rows to test on; give one such as 0.2.")
        if self.holdout and self.cv is not None:
            raise InputError("Folds and a hold-out share are two ways to split; give one of them.")
        if self._own_folds and not (hasattr(self.cv, "split") or isinstance(self.cv, Iterable)):
            raise InputError(f"cv is {self.cv!r}; give a number of folds, a splitter, or splits.")
        if self._own_folds and self.repeats > 1:
            raise InputError("Your own folds cannot be drawn again; leave out repeats.")
        if self.folds < 2:
            raise InputError(f"cv is {self.cv}; cross-validation needs at least 2 folds.")
        if self.folds * self.repeats > _MOST_SPLITS:
            raise InputError(f"That is more than {_MOST_SPLITS:,} splits; give fewer repeats.")

    @property
    def folds(self) -> int:
        return int(self.cv) if isinstance(self.cv, Integral) else FOLDS

    @property
    def is_chosen(self) -> bool:
        """Whether the user said how to split. If not, dates or marks in the data decide."""
        return self.cv is not None or bool(self.holdout) or self.repeats > 1

    @property
    def _own_folds(self) -> bool:
        return not isinstance(self.cv, Integral | None)

    def designs(self, data: LabelledTexts, readings: Iterable[Reading]) -> list[SplitDataset]:
        texts = as_texts(data.texts)
        datasets = _read(texts, data, readings)
        dataset = next(iter(datasets.values()))
        fixed = data.is_test is not None or self._own_folds
        designs = [
            SplitDataset(data.name, name, texts, datasets, self._checked(splits, dataset), fixed)
            for name, splits in self._splits(data, dataset, len(texts)).items()
        ]
        if fixed and (shared := len(designs[0].shared_rows)):
            warn(
                f"Of the test rows of {data.name}, {shared:,} share a text or a group with a "
                "training row."
            )
        return designs

    def _splits(self, data: LabelledTexts, dataset: Dataset, rows: int) -> dict[str, list[Split]]:
        if data.is_test is not None:
            if self.is_chosen:
                raise InputError("The test rows are given; leave out folds, repeats and hold-outs.")
            if len(data.is_test) != rows:
                raise InputError(f"There are {rows} texts but {len(data.is_test)} test marks.")
            return {"given test rows": [Split.of(data.is_test[dataset.rows])]}
        if dataset.times is not None and self.is_chosen:
            raise InputError("Dates decide the split; leave out folds, repeats and hold-outs.")
        if self._own_folds:
            return {"given folds": _own_splits(self.cv, data, dataset, rows)}
        if dataset.times is not None:
            try:
                periods = time_splits(dataset)
                return {counted(len(periods), "later period"): periods}
            except UnusableDatesError as error:
                warn(f"The dates of {data.name} are not used: {error}.")
        seeds = range(self.seed, self.seed + self.repeats)
        times = f" × {self.repeats}" if self.repeats > 1 else ""
        if self.holdout:
            return {
                f"{share * 100:g}% held out{times}": [_held_out(dataset, share, s) for s in seeds]
                for share in self.holdout
            }
        splits = [split for seed in seeds for split in k_folds(dataset, self.folds, seed)]
        return {f"{self.folds} folds{times}": splits}

    def _checked(self, splits: list[Split], dataset: Dataset) -> list[Split]:
        if not splits or not all(len(split.training) and len(split.test) for split in splits):
            raise InputError("A split leaves no labelled row to train on, or none to test on.")
        if len(splits) > 1:
            return splits
        test = splits[0].test
        blocks = assign_folds(dataset.targets.take(test), dataset.groups[test], _BLOCKS, self.seed)
        return [splits[0]._replace(blocks=np.unique(blocks, return_inverse=True)[1])]


def _held_out(dataset: Dataset, share: float, seed: int) -> Split:
    tested, folds = Fraction(share).limit_denominator(100).as_integer_ratio()
    assigned = assign_folds(dataset.targets, dataset.groups, folds, seed)
    # A small class lies in neighbouring folds, so the tested ones are spread among the others.
    return Split.of(assigned * tested % folds < tested)


def _own_splits(cv: Any, data: LabelledTexts, dataset: Dataset, rows: int) -> list[Split]:
    places = np.full(rows, -1)
    places[dataset.rows] = np.arange(len(dataset))
    splits = []
    if hasattr(cv, "split"):  # it sees only the labelled rows
        targets = dataset.targets
        labels = targets.membership.toarray() if targets.multilabel else targets.codes
        groups = None if data.groups is None else np.asarray(data.groups)[dataset.rows]
        cv = cv.split(dataset.rows, labels, groups)
        places = np.arange(len(dataset))
    for pair in cv:
        try:
            training, test = (places[np.asarray(side)] for side in pair)
        except (IndexError, TypeError, ValueError):
            raise InputError("Each split must be two lists of rows: training, test.") from None
        splits.append(Split(training[training >= 0], test[test >= 0]))
    return splits


def _read(texts: Texts, data: LabelledTexts, readings: Iterable[Reading]) -> dict[Reading, Dataset]:
    """Tokenise under each preparation. Duplicates under one count as duplicates under all."""
    first, *others = dict.fromkeys(readings)
    dataset = read_dataset(
        texts,
        data.labels,
        first.preparation,
        groups=data.groups,
        times=data.times,
        find_identifiers=first.finds_identifiers,
    )
    datasets = {first: dataset}
    groups = dataset.groups
    if others and len(dataset) < len(texts):
        texts = texts.take(dataset.rows)
    for other in others:
        again = read_dataset(
            texts,
            dataset.targets.membership,
            other.preparation,
            groups=groups,
            find_identifiers=other.finds_identifiers,
        )
        datasets[other] = replace(
            dataset, corpus=again.corpus, by_text=again.by_text, preparation=again.preparation
        )
        groups = again.groups
    # Numbered by first row, so that the folds do not depend on which preparations there are.
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return {p: replace(each, related=Grouping(firsts[numbers])) for p, each in datasets.items()}
