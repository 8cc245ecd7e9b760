"""From labelled files or columns to a search query."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from termsieve.counts.spellings import align_labels
from termsieve.counts.targets import Targets, encode_targets
from termsieve.querying.dialects import DIALECTS
from termsieve.querying.learning import Goal, learn_query
from termsieve.querying.result import Query, Retrieval
from termsieve.querying.words import engine_corpus
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, check_name, counted, warn
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import stage
from termsieve.text.inputs import as_texts
from termsieve.text.table import table_of
from termsieve.training.defaults import FOLDS, SEED
from termsieve.training.periods import why_not_in_time
from termsieve.training.settings import make_settings
from termsieve.training.trainer import TrainingData
from termsieve.workflows.load import load_columns, load_files

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions, Source
    from termsieve.workflows.files import Resources

_LEAST_SAVING = 0.2  # of the rows; a query that leaves out fewer is hardly a filter


def query(
    texts: Iterable[str],
    labels: Any,
    label: Any,
    *,
    min_recall: float = 0.9,
    to: str = "lucene",
    max_clauses: int = 50,
    ban: Iterable[str] | None = None,
    groups: Any = None,
    time: Any = None,
    seed: int = SEED,
) -> Query:
    """Learn a short Boolean search that finds one class, at the best precision for a recall.

    Parameters
    ----------
    texts : iterable of str, or frame
        The texts to learn from, as for `TermClassifier.fit`.
    labels : array-like
        Each text's label, or its list of labels.
    label : str or number
        The class to find.
    min_recall : float, default=0.9
        The share of the class to find. Held-out rows must show it with a margin for chance.
    to : {"lucene", "fts5", "regex", "pubmed"}, default="lucene"
        The query language. Texts are split into words as that engine splits them.
    max_clauses : int, default=50
        The most clauses that the query may join with OR.
    ban : list of str, optional
        Words to keep out of the query, with their prefixes and phrases.
    groups : array-like, optional
        Rows that share a value are held out together.
    time : str, column of dates or False, optional
        As for `TermClassifier.fit`. With dates, the recall must hold on later rows.
    seed : int, default=0
        The seed of the folds.

    Returns
    -------
    Query
        The search, its held-out precision and recall, and what each clause adds.

    Raises
    ------
    InputError
        If the recall is out of reach. The message gives the best that can be reached.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} number {n}" for n in range(20) for word in ("refund", "thanks")]
    >>> print(ts.query(texts, ["returns", "praise"] * 20, "returns", to="fts5"))
    refund
    """
    goal = make_goal(min_recall, to, max_clauses, ban, seed)
    table = table_of(texts, labels, (), time)
    columns = [table.texts, labels, None, groups]
    data = load_columns(columns, goal.settings, MemoryBudget.of(None), times=table.times)
    return _learned(data, label, goal)


def make_goal(
    min_recall: float, to: str, max_clauses: int, ban: Iterable[str] | None, seed: int
) -> Goal:
    """Check the arguments of `query`, before any data is read."""
    dialect = DIALECTS[check_name("query language", str(to).lower(), DIALECTS)]
    if isinstance(min_recall, bool) or not isinstance(min_recall, Real) or not 0 < min_recall <= 1:
        raise InputError(f"The least recall is {min_recall!r}; give a share above 0, such as 0.9.")
    if not isinstance(max_clauses, Integral) or not 1 <= max_clauses <= dialect.most_clauses:
        raise InputError(
            f"The most clauses is {max_clauses!r}; for {dialect.name}, give a whole number from 1 "
            f"to {dialect.most_clauses}."
        )
    return Goal(dialect, float(min_recall), int(max_clauses), make_settings(ban=ban, seed=seed))


def query_from_files(
    paths: Sequence[str],
    read_options: "ReadOptions",
    resources: "Resources",
    label: str,
    goal: Goal,
) -> Query:
    """Learn a query from the training rows of files, and score it on any test rows."""
    with load_files(paths, read_options, goal.settings, resources) as (data, files):
        found = _learned(data, label, goal)
        if data.test is not None:
            found._test = _on_test_rows(found, files)
    return found


def _on_test_rows(query: Query, files: "Source") -> Retrieval:
    """Score a query a batch at a time, since the test rows may outgrow the memory."""
    from termsieve.streaming.batches import LabelledBatch

    found = []
    wanted = []
    for batch in files.batches():
        if len(rows := LabelledBatch.of(batch).side(test=True)):
            found.append(query.matches(as_texts(rows.texts).tolist()))
            wanted.append(_of_class(rows.targets, query.label))
    matches = np.concatenate(found)
    return Retrieval.of(matches, np.concatenate(wanted), np.ones(len(matches)))


def _learned(data: TrainingData, label: Any, goal: Goal) -> Query:
    dataset = data.dataset
    classes = dataset.targets.classes.tolist()
    [known] = align_labels([label], classes)
    if known not in classes:
        check_name("class", str(label), list(map(str, classes)))
    wanted = _of_class(dataset.targets, known)
    for rows, whose in (wanted, f"the class {known!r}"), (~wanted, "the other classes"):
        if (distinct := len(np.unique(dataset.groups[rows]))) < FOLDS:
            raise InputError(
                f"There are {counted(distinct, 'distinct text')} of {whose}, and validating a "
                f"query needs {FOLDS}; bring more."
            )
    with stage("Reading words"):
        corpus = engine_corpus(dataset.texts.take(dataset.rows), goal.dialect.split)
    targets = encode_targets(wanted, dataset.targets.weights)
    dataset = replace(dataset, corpus=corpus, targets=targets)
    if reason := why_not_in_time(dataset):
        warn(f"The dates are not used: {reason}.")
    terms, held_out = learn_query(dataset, goal)
    share = np.average(held_out.found, weights=targets.weights[held_out.rows])
    if share > 1 - _LEAST_SAVING:
        warn(
            f"To reach this recall, the query finds {share:.0%} of all texts. Ask for a lower "
            "recall, or bring more texts of the class."
        )
    return Query(known, goal.dialect, terms, dataset, held_out)


def _of_class(targets: Targets, label: Any) -> Array:
    is_class = np.array([each == label for each in targets.classes.tolist()], float)
    return np.asarray(targets.membership @ is_class > 0)
