"""Finding the rows that are most likely to be mislabelled."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from termsieve.counts.targets import Targets
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError
from termsieve.support.frames import as_frame
from termsieve.support.hashing import hash_column
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import thread_limit
from termsieve.text.duplicates import exact_duplicates
from termsieve.text.inputs import Texts, shown
from termsieve.text.table import table_of
from termsieve.training.data import Dataset, Grouping
from termsieve.training.defaults import MOST_AUDITED
from termsieve.training.settings import TrainSettings, make_settings
from termsieve.training.splits import TooSmallError, fold_splits
from termsieve.training.trainer import TrainingData
from termsieve.training.validation import CrossValidation
from termsieve.workflows.load import load_columns, load_whole
from termsieve.workflows.teach import train_or_teach

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions

log = logging.getLogger("termsieve")

_FEW_ROWS, _FEW_WORDS = 10_000, 500_000
_DRAWS = 3  # sets of folds, for so small a data set
_TOO_LARGE = (
    "An audit holds every row in memory, and these outgrow the budget; raise --memory, or audit "
    "one file at a time."
)


class Suspect(NamedTuple):
    """A row whose label may be wrong. With several labels per text, the labels are lists."""

    row: int  # from 1
    label: Any
    suggestion: Any
    confidence: float  # that the label is wrong
    rows: int  # that have this text and label, this one included
    text: str


class Suspects(list[Suspect]):
    """The rows that `audit` lists."""

    def to_frame(self) -> Any:
        """Return them as a pandas frame."""
        return as_frame(self, Suspect._fields)


def audit(
    texts: Iterable[str],
    labels: Any,
    n: int | None = None,
    *,
    groups: Any = None,
    time: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    **settings: Any,
) -> Suspects:
    """List the rows whose label is most likely to be wrong, likeliest first.

    Each row is judged by a model that did not learn from it, and by the labels of its copies. A
    repeated text is listed once for each of its labels, with the number of such `rows`.

    Parameters
    ----------
    texts, labels : column or frame
        As for `TermClassifier.fit`.
    n : int, optional
        How many rows to list. By default, those that the model would label differently, up to 100.
    groups : array-like, optional
        As for `TermClassifier.fit`.
    time : str, column of dates or False, optional
        As for `TermClassifier.fit`, so that this column is not read as text. Every row must be
        judged, so rows are held out in folds even if they have dates.
    random_state, n_jobs, memory : int, optional
        As for `TermClassifier`.
    **settings : dict
        Its other parameters, such as `fields`, `language` and `teacher`.

    Returns
    -------
    list of Suspect
        Named tuples of `row`, `label`, `suggestion`, `confidence`, `rows` and `text`. Rows count
        from 1, as on the command line, so a row's text is ``texts[row - 1]``. The list has
        `to_frame()`.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} a{'b' * n}" for n in range(20) for word in ("win", "lunch")]
    >>> labels = ["ham", "ham"] + ["spam", "ham"] * 19
    >>> [(each.row, each.suggestion) for each in ts.audit(texts, labels)]
    [(1, 'spam')]
    """
    table = table_of(texts, labels, settings.pop("fields", None), False if time is None else time)
    check_count(n)
    checked = make_settings(seed=random_state, **settings)
    budget = MemoryBudget.of(memory)
    with thread_limit(n_jobs):
        data = load_columns([table.texts, labels, None, groups], checked, budget, table.fields)
        if data.dataset.rows_per_weight is not None:
            raise InputError(_TOO_LARGE)
        return find_suspects(data, checked, budget, n)


def audit_files(
    paths: Sequence[str],
    read_options: "ReadOptions",
    settings: TrainSettings,
    budget: MemoryBudget,
    n: int | None,
) -> list[Suspect]:
    """Audit the rows of files that `train` would learn from."""
    from termsieve.workflows.files import opened

    check_count(n)
    with opened(paths, read_options) as files:
        data = load_whole(files, settings, budget)
    if data is None:
        raise InputError(_TOO_LARGE)
    if data.test is not None:
        log.info("Only the training rows are audited; --no-split audits the test rows too.")
    return find_suspects(data, settings, budget, n)


def check_count(n: object) -> None:
    if n is not None and (isinstance(n, bool) or not isinstance(n, Integral) or int(n) < 1):
        raise InputError(f"n is {n!r}; give a whole number of rows from 1.")


def find_suspects(
    data: TrainingData, settings: TrainSettings, budget: MemoryBudget, n: int | None
) -> Suspects:
    """Rank the training rows by how far their held-out probabilities contradict their labels."""
    try:
        probabilities = _held_out(data, settings, budget)
    except TooSmallError as error:
        raise InputError(f"These rows cannot be audited: {error}.") from None
    dataset = data.dataset
    truth = dataset.targets
    copies = exact_duplicates(dataset.corpus.words, dataset.corpus.tokens)
    probabilities = _with_votes(probabilities, dataset, copies)
    judge = _likeliest_flip if truth.multilabel else _likeliest_rival
    rivals, confidences, is_doubted = judge(truth, probabilities)
    doubted = int(is_doubted.sum())
    log.info("The model would label %s of %s rows differently.", f"{doubted:,}", f"{len(truth):,}")
    positions = dataset.positions
    order = np.lexsort((positions, -confidences))
    alike = _label_groups(text_hashes(dataset.texts)[dataset.rows], truth)
    _, alike, sizes = np.unique(alike, return_inverse=True, return_counts=True)
    order = order[np.sort(np.unique(alike[order], return_index=True)[1])]
    suspects = Suspects()
    for at in (order[:n] if n else order[is_doubted[order]][:MOST_AUDITED]).tolist():
        if truth.multilabel:
            has = truth.membership[[at]].toarray()[0] > 0
            given = probabilities[at] > 0.5
            given[rivals[at]] = not has[rivals[at]]
            label, suggestion = truth.classes[has].tolist(), truth.classes[given].tolist()
        else:
            label, suggestion = truth.classes[[truth.codes[at], rivals[at]]].tolist()
        confidence = round(float(confidences[at]), 6)
        text = shown(dataset.text(at))
        row = int(positions[at]) + 1
        suspects.append(Suspect(row, label, suggestion, confidence, int(sizes[alike[at]]), text))
    return suspects


def text_hashes(texts: Texts) -> Array:
    """Return a number that rows share if their texts and fields are the same, byte for byte."""
    return hash_column(texts.to_arrow(), 0)


def _held_out(data: TrainingData, settings: TrainSettings, budget: MemoryBudget) -> Array:
    """Return every row's held-out probabilities, in the order of the dataset."""
    result = train_or_teach(
        data, replace(settings, tolerance=0, has_own_tolerance=True), budget
    )  # size does not matter
    dataset = data.dataset
    has_copies = len(np.unique(dataset.duplicates)) < len(dataset)
    if has_copies:  # they are evidence on each other, so only the user's groups stay together
        apart = Grouping(np.arange(len(dataset)))
        related = apart if dataset.user_groups is None else Grouping(dataset.user_groups)
        spread = replace(dataset, by_text=apart, related=related)
    else:
        spread = dataset

    def draw(seed: int) -> Array:
        found = None if has_copies or seed != settings.seed else result.tuned.held_out
        if found is None or len(found.rows) < len(dataset):
            splits = fold_splits(spread, seed, every_row=True)
            validation = CrossValidation(data, lambda _: splits, teacher=result.teacher)
            found = validation.run(result.tuned.hyperparameters)
        return np.asarray(found.probabilities[np.argsort(found.rows)])

    with thread_limit(data.threads):
        draws = [draw(settings.seed)]
        # With little data, much depends on which rows share a fold, and further draws cost little.
        if len(dataset) <= _FEW_ROWS and len(dataset.corpus.tokens.numbers) <= _FEW_WORDS:
            for seed in range(settings.seed + 1, settings.seed + _DRAWS):
                with suppress(TooSmallError):
                    draws.append(draw(seed))
    return np.asarray(np.mean(draws, axis=0, dtype=np.float64))


def _with_votes(probabilities: Array, dataset: Dataset, copies: Array) -> Array:
    """Count each other copy of a text as a vote for its labels, and the model as one more.

    Near duplicates vote too where they all agree. Where not, their differences may be the reason.
    """
    truth = dataset.targets
    near = dataset.duplicates
    kinds = np.unique(_label_groups(near, truth), return_index=True)[1]
    agrees = np.bincount(near[kinds], minlength=near.max() + 1)[near] == 1
    voters = np.unique(np.where(agrees, near, -1 - copies), return_inverse=True)[1]
    rows = np.flatnonzero(np.bincount(voters)[voters] > 1)
    members = sp.csr_array((np.ones(len(voters)), (voters, np.arange(len(voters)))))
    votes = (members @ truth.membership)[voters[rows]] - truth.membership[rows]
    voted = probabilities.copy()
    voted[rows] = (votes + probabilities[rows]) / np.bincount(voters)[voters[rows], None]
    return voted


def _label_groups(groups: Array, truth: Targets) -> Array:
    """Return a number that rows share if they have the same group and the same labels."""
    marks = np.random.default_rng(0).integers(0, 2**63, len(truth.classes) + 1, np.uint64)
    return np.asarray(truth.membership.astype(np.uint64) @ marks[1:] + groups.astype(np.uint64))


def _likeliest_rival(truth: Targets, probabilities: Array) -> tuple[Array, Array, Array]:
    """Each row's likeliest other class, the chance that its label is wrong, and if it loses."""
    cells = np.arange(len(truth)), truth.codes
    own = probabilities[cells]
    others = probabilities.copy()
    others[cells] = -1
    return others.argmax(axis=1), 1 - own, others.max(axis=1) > own


def _likeliest_flip(truth: Targets, probabilities: Array) -> tuple[Array, Array, Array]:
    """The same for the label of each row that is likeliest to be missing or extra."""
    errors = np.abs(probabilities - truth.membership)
    return errors.argmax(axis=1), errors.max(axis=1), errors.max(axis=1) > 0.5
