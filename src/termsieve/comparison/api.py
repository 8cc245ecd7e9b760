"""`termsieve.compare`, and the experiment that it runs."""

import inspect
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from termsieve.comparison.cells import GridResult
from termsieve.comparison.corpora import as_datasets
from termsieve.comparison.experiments import with_experiment
from termsieve.comparison.grid import (
    EVERY_TERM,
    MethodConfig,
    OptionsByName,
    describe,
    make_grid,
    names_of,
)
from termsieve.comparison.measures import QUALITIES
from termsieve.comparison.ranks import RankSetting, warn_of_too_few
from termsieve.comparison.record import formula_hashes
from termsieve.comparison.results import Comparison
from termsieve.comparison.runner import run_grid
from termsieve.comparison.significance import TESTS, SignificanceTester
from termsieve.comparison.splits import LabelledTexts, SplitDataset, SplitScheme
from termsieve.streaming.cluster import Cluster, connected
from termsieve.support.errors import InputError, check_name, counted, one_convergence_warning, warn
from termsieve.support.parallel import thread_count, thread_limit
from termsieve.text.settings import TEXT_OPTIONS
from termsieve.training.settings import check_class_weights

_GRID = ("methods", "k", "classifiers", "presets", "options", "classifier_options", "tune")
_SHARED = (
    *("weighting", "class_weight", "tolerance", "whole_words", "ngram_range", "min_df", "max_df"),
    *TEXT_OPTIONS,
)


def compare(
    texts: Any,
    labels: Any = None,
    *,
    methods: Any = None,
    k: Any = None,
    classifiers: Sequence[str] | str | None = None,
    presets: Sequence[str] | None = None,
    cv: Any = None,
    repeats: int | None = None,
    holdout: float | Sequence[float] | None = None,
    test: Any = None,
    groups: Any = None,
    time: Any = None,
    fields: Sequence[str] | str | None = None,
    options: OptionsByName | None = None,
    classifier_options: OptionsByName | None = None,
    tune: OptionsByName | bool | None = None,
    measure: Sequence[str] | str | None = None,
    significance: str | None = None,
    against: str | None = None,
    rank_at: Any = None,
    recipe: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    **shared: Any,
) -> Comparison:
    """Find out which method, size and classifier do best on your texts.

    Everything that learns, learns inside the training rows of each split. The baselines "none"
    (every term) and "majority" are always run.

    Parameters
    ----------
    texts : iterable of str, or dict
        As for `TermClassifier.fit`. For several corpora, a dict from each one's name to
        `(texts, labels)`, or to a dict of `texts`, `labels` and optionally `groups`, `test` and
        its own `language`, `time` and `fields`.
    labels : array-like, optional
        A label, or a collection of labels, for each text. Leave it out for several corpora.
    methods : list or dict, default=["sieve", "ig", "chi2", "dfs"]
        Names, functions of the counts, scikit-learn selectors, "lsa", "pca", "hybrid+lsa" or
        "hybrid+pca". A dict gives each a name of your own.
    k : list or dict, default=[10, 30, 100, 300, 1000]
        Numbers of terms, shares of the vocabulary such as "5%", or "auto"; a dict has a list for
        each method. By default, a method that sets its own size is run at that size.
    classifiers : list of str, default=["logistic"]
        Each is fitted to every selection.
    presets : list of str, optional
        Ways to prepare the texts, from "np0" to "np3"; each method is run with each.
    cv : int, splitter or list of splits, default=5
        A number gives stratified folds that keep copies of a text, and `groups`, together.
    repeats : int, default=1
        How often the folds or hold-outs are drawn.
    holdout : float or list of float, optional
        Test on this share of the rows instead of on folds; several shares are run in turn.
    test : (texts, labels) or array of bool, optional
        Test on these further texts, or on the rows marked True, instead of on folds.
    groups : array, optional
        Rows that share a value stay on one side of every split.
    time : str, column of dates or False, optional
        Each row's date, or the name of that column of a frame of texts. Methods then learn from
        earlier rows, and are tested on later periods instead of on folds. By default it is the
        frame's only column of dates, unless you choose a split or a recipe.
    fields : list of str, optional
        Columns of that frame which hold categories or numbers. Their values become terms.
    options : dict, optional
        Settings by method, as in {"mrf": {"per_document": 2}}. They include the keyword
        arguments of your own formula. A list of values enters the method once with each.
    classifier_options : dict, optional
        Settings by classifier, as in {"svm": {"C": 10}}.
    tune : dict or True, optional
        Values that three inner folds choose among, by classifier or by method, as in
        {"svm": {"C": [0.1, 1, 10]}}. True tries three common values for each classifier.
    measure : str or list of str, default="macro_f1"
        Or "accuracy", "micro_f1", "precision", "recall", "roc_auc". Each gets its tables and
        tests; tuning and the recommendation go by the first. `results` always has them all.
    significance : {"corrected", "paired"}, default="corrected"
        The corrected resampled t-test with Holm's adjustment, or the one-tailed paired t-test
        with no correction. With that, tables also give the MRF paper's test over the sizes.
    against : str, optional
        The one method that the others are tested against; tables and figures show it in bold.
        By default every pair is tested over the corpora, and wins, ties and losses are those
        of the recommended method or, with several corpora, of the one of best mean rank.
    rank_at : size, "all", classifier or a list of them, optional
        Where methods are ranked over corpora; by default, the middle size and first classifier.
        "all" stands for every size.
    recipe : {"mrf", "mrf-long", "itemsets", "dfga", "omp", "ega"}, optional
        Run a paper's experiment. Other arguments override its choices.
    resume : path, optional
        Note finished work in this file, and skip what it holds already.
    random_state : int, default=0
        Seeds the splits, the searches and the classifiers.
    n_jobs : int, optional
        Threads; by default, all cores. The scores do not depend on it.
    scheduler : Dask client, address or "local", optional
        Spread the folds over its workers.
    **shared : dict
        `TermClassifier`'s weighting, class_weight, tolerance, whole_words, ngram_range, min_df,
        max_df, language and the other ways to prepare texts, for every cell.

    Returns
    -------
    Comparison
        The scores and tests, which it can give as data frames, LaTeX, figures or a report.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} number {n}" for n in range(20) for word in ("prize", "lunch")]
    >>> found = ts.compare(texts, ["spam", "ham"] * 20, methods=["ig"], k=[2], classifiers=["nb"])
    >>> found.best["method"], found.best["macro_f1"]
    ('ig', 1.0)
    """
    given = {
        "methods": methods,
        "k": k,
        "classifiers": classifiers,
        "presets": presets,
        "cv": cv,
        "repeats": repeats,
        "holdout": holdout,
        "options": options,
        "classifier_options": classifier_options,
        "tune": tune,
        "measure": measure,
        "significance": significance,
        "against": against,
        "rank_at": rank_at,
        "recipe": recipe,
        "seed": random_state,
        "n_jobs": n_jobs,
        "scheduler": scheduler,
    }
    has_split = any(given[name] is not None for name in ("cv", "repeats", "holdout", "recipe"))
    columns = {"time": False if time is None and has_split else time, "fields": fields}
    datasets = as_datasets(texts, labels, groups, test, columns)
    has_test = any(data.is_test is not None for data in datasets)
    own = [{"language": data.language} if data.language else {} for data in datasets]
    return Experiment(given | shared, has_test, own).run(datasets, resume)


class Experiment:
    """The arguments of `compare`, checked before any text is read.

    `own` has, for each corpus, the ways to prepare its texts that differ from those given.
    Without `every_term`, that baseline is left out, as it may cost more than all the rest.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        has_test: bool,
        own: Sequence[Mapping[str, Any]] = (),
        every_term: bool = True,
    ) -> None:
        # An iterator would be spent on the first of the settings or corpora that it is meant for.
        given = {n: list(v) if isinstance(v, Iterator) else v for n, v in given.items()}
        given = {name: value for name, value in given.items() if value is not None}
        left = with_experiment(given, has_test)
        self._recipe = left.pop("recipe", None)
        against = left.pop("against", None)
        rank_at = left.pop("rank_at", None)
        self._sizes_given = "k" in given
        self._n_jobs = left.pop("n_jobs", None)
        thread_count(self._n_jobs)
        self._scheduler = left.pop("scheduler", None)
        test = check_name("test of significance", left.pop("significance", TESTS[0]), TESTS)
        measures = _measures(left.pop("measure", "macro_f1"))
        self._testers = [SignificanceTester(measure, test) for measure in measures]
        shares = tuple(np.ravel(left.pop("holdout", ())).tolist())
        cv = left.pop("cv", None)
        repeats = left.pop("repeats", 1)
        self.protocol = SplitScheme(cv, repeats, shares, left.get("seed", 0))
        for name in left.keys() - {"seed", "preset"}:
            check_name("argument", name, [*inspect.signature(compare).parameters, *_SHARED])
        self.configs = _configs(left, every_term)
        self._own = [with_experiment({**given, **each}, has_test) for each in own or [{}]]
        self._grids = [_configs(c, every_term) for c in self._own] if any(own) else []
        self._rank_at = RankSetting.of(self.configs, rank_at)
        self._formulas = formula_hashes(self.configs)  # now, as the file may change during the run
        if "against" in given:
            check_name("method in this comparison named", against, names_of(self.configs))
        self._against = against if "against" in given else _only_entry(against, self.configs)

    def run(
        self, datasets: Sequence[LabelledTexts], resume: str | os.PathLike[str] | None = None
    ) -> Comparison:
        """Run the grid on these corpora."""
        grids = self._grids or [self.configs] * len(datasets)
        choices = self._own if self._grids else self._own[:1] * len(datasets)
        warn_of_too_few(self.configs, len(datasets), self._rank_at, self._against)
        with thread_limit(self._n_jobs), connected(self._scheduler) as cluster:
            cells = _run_cells(datasets, grids, self.protocol, self._testers[0], resume, cluster)
        if self._sizes_given:
            _warn_of_fewer_terms(cells)
        scheme = self.protocol
        settings = {
            "recipe": self._recipe,
            "folds": None
            if scheme.holdout or not any(c.design.is_drawn for c in cells)
            else scheme.folds,
            "repeats": scheme.repeats,
            "holdout": list(scheme.holdout),
            **describe(self.configs),
        }
        if any(languages := [each.get("language") for each in choices]):
            settings["languages"] = {d.name: x for d, x in zip(datasets, languages, strict=True)}
        return Comparison(
            cells,
            self._testers,
            settings,
            self._rank_at,
            self._formulas,
            self._against,
            self._n_jobs,
        )


def _configs(choices: Mapping[str, Any], every_term: bool) -> list[MethodConfig]:
    grid = {name: choices.get(name) for name in _GRID}
    grid["presets"] = choices.get("presets", choices.get("preset"))
    shared = {n: v for n, v in choices.items() if n in (*_SHARED, "seed") and n != "preset"}
    configs = make_grid(**grid, choices=shared)
    return [config for config in configs if every_term or config.method != EVERY_TERM]


def _run_cells(
    datasets: Sequence[LabelledTexts],
    grids: list[list[MethodConfig]],
    protocol: SplitScheme,
    tester: SignificanceTester,
    resume: str | os.PathLike[str] | None = None,
    cluster: Cluster | None = None,
) -> list[GridResult]:
    designs: list[tuple[SplitDataset, list[MethodConfig]]] = []
    for data, configs in zip(datasets, grids, strict=True):
        for design in protocol.designs(data, [config.reading for config in reversed(configs)]):
            check_class_weights(design.dataset.targets, configs[0].settings)
            designs.append((design, configs))
    with one_convergence_warning():
        cells = run_grid(designs, tester.measure, resume, cluster)
    failed = [cell for cell in cells if cell.error]
    if not any(cell.config for cell in tester.scored(cells)):
        reason = (
            failed[0].error if failed else "The test rows hold one class; pick another measure."
        )
        raise InputError(f"Nothing could be scored. {reason}")
    if failed:
        warn(f"{counted(len(failed), 'cell')} failed, first of {failed[0].name}: {failed[0].error}")
    return cells


def _measures(given: Any) -> list[str]:
    listed = given if isinstance(given, list | tuple) and given else [given]
    spelled = (str(measure).lower().replace("-", "_") for measure in listed)
    return list(dict.fromkeys(check_name("measure", name, QUALITIES) for name in spelled))


def _only_entry(method: str | None, configs: list[MethodConfig]) -> str | None:
    """Return the name under which a paper's own method runs, if it runs exactly once."""
    pairs = zip(names_of(configs), configs, strict=True)
    names = [name for name, config in pairs if config.settings.method.name == method]
    return names[0] if len(names) == 1 else None


def _warn_of_fewer_terms(cells: list[GridResult]) -> None:
    for cell in cells:
        terms = cell.mean("terms")
        if isinstance(cell.k, int) and terms is not None and terms < cell.k:
            warn(f"k is {cell.k}, but {cell.name} had only {counted(terms, 'term')} to keep.")
            return
