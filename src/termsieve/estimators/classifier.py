"""Texts to a small model in one step, as a scikit-learn classifier."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from termsieve.counts.soft_labels import SoftLabels, soft_labels
from termsieve.counts.targets import encode_labelled, is_indicator
from termsieve.estimators.base import TextEstimator, seed_of
from termsieve.estimators.classes import (
    LOWEST_SCORE,
    decision_scores,
    label_names,
    label_sets,
    log_probabilities,
)
from termsieve.model.contents import Metadata
from termsieve.model.explanation import Explanation
from termsieve.model.model import Model
from termsieve.model.scoring import Matches
from termsieve.support.arrays import Array, is_dask
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.memory import MemoryBudget
from termsieve.support.parallel import thread_limit
from termsieve.text.counting import commonest_matches
from termsieve.text.frames import frame_columns, frame_texts, text_columns
from termsieve.text.inputs import as_texts, with_fields
from termsieve.text.table import table_of
from termsieve.training import defaults
from termsieve.training.estimate import Estimate
from termsieve.training.recipes import with_recipe
from termsieve.training.settings import TrainSettings, make_settings
from termsieve.training.train import TrainResult, estimated
from termsieve.workflows.load import load_columns, load_files
from termsieve.workflows.teach import (
    files_have_labels,
    has_labels,
    start_from_files,
    start_without_labels,
    texts_in,
    train_or_teach,
)


class TermClassifier(ClassifierMixin, TextEstimator):
    """Find the few terms that tell classes of text apart, and classify by them.

    Parameters
    ----------
    k : int or "auto", default="auto"
        How many terms to keep. "auto" takes the fewest that validation cannot tell from
        the best size, unless the method sets its own size; see docs/training.md.
    method : str or callable, default="sieve"
        A name from `termsieve methods`, or your own function of the counts.
    classifier : str, default="logistic"
        A name from `termsieve methods --classifiers`.
    weighting : {"contrast", "presence", "counts", "tf-idf", "sublinear-tf-idf"}, optional
        Of the kept terms; by default, what suits the classifier.
    class_weight : "auto", "balanced", dict or None, default="auto"
        "auto" keeps the probabilities true to the training data. With logistic and svm, `predict`
        may then favour small classes. The other choices are as in scikit-learn.
    tolerance : float, optional
        Keep the smallest size tried whose validated macro-F1 is at most this far below the best
        one's. This replaces the rule of ``k="auto"``.
    max_size : int or str, optional
        Keep fewer terms if the saved model would be larger than this, such as "20kB".
    whole_words : bool, default=False
        Keep `sieve` from word parts, phrases and symbols. Other methods use none of them anyway.
    ngram_range : (int, int), optional
        The fewest and the most words in a term. By default `sieve` has two-word phrases, and other
        methods none.
    min_df : int or float, optional
        The fewest texts that must have a term, as a number or a share. `sieve` also needs two
        texts, and five rows for what looks like a name or number. Only ``min_df=1`` lifts that
        rule; see docs/training.md.
    max_df : int or float, default=1.0
        The most texts that may have a term, as a number or a share.
    ban, force : list of str, optional
        Words, phrases or parts such as "acme*" to keep out of the model, or to put in it. A banned
        word takes its parts and phrases with it. Forced terms count towards k.
    fields : list of str, optional
        Columns of X that hold categories or numbers. Their values become terms such as
        ``team=Finance``, and the model then needs those columns to predict.
    prefer : Model or path, optional
        An earlier model, such as a fitted classifier's `model_`. Its terms are kept unless new ones
        are clearly better; see docs/retraining.md.
    teacher : str, path or encoder, optional
        Learn more from few labels: "english", "multilingual", "self", a hub name, a folder, or an
        object with `encode(texts)`. The model is still only terms; see docs/teacher.md.
    describe : dict or list, optional
        What each class is about, such as {"billing": "invoices and payments"}, or only the names.
        With a teacher, this trains a model without any label, and still counts beside labels.
    min_precision, min_recall : dict or float, optional
        Targets by label, such as {"spam": 0.95}, or one for every class. Thresholds that meet them
        on held-out rows are stored in the model; see docs/decisions.md.
    min_accuracy : float, optional
        Answer None where the model is unsure, so that the other answers are this accurate.
    out_of_scope : list of str, optional
        Texts that belong to no class. The model learns to answer None for such texts.
    options, classifier_options : dict, optional
        Settings of the method and of the classifier.
    preset : {"np0", "np1", "np2", "np3"}, optional
        A published way to prepare texts. The options below override it; see docs/languages.md.
    language : str, optional
        An ISO 639 code or an English name. It turns on the language's spelling rules and stemmer.
    stemmer : str, default="auto"
        "none", "snowball", "porter", "lemma", "light10" or "amharic". "auto" is the language's.
    stop_words : bool, str or list of str, optional
        Words to remove: True for the language's list, a language's name, or your own.
    lowercase, digits, emoji : bool, optional
        Ignore letter case, keep digits, and keep emoji. All are on by default.
    symbols : bool, optional
        Keep each punctuation mark as a word. By default, only for `sieve`.
    strip_markup, strip_mail : bool, optional
        Remove HTML tags; and mail headers and quoted replies. Both are off by default.
    split_identifiers : bool, optional
        Split camelCase and snake_case. By default, `sieve` does where such words are common.
    random_state : int, RandomState or None, default=0
        Seeds the validation splits and the randomised methods.
    n_jobs : int, optional
        Threads; by default, all cores. The result does not depend on it.
    memory : int or str, optional
        What training may take besides your own data, such as "2GB"; by default, half of the
        machine's. Past that, terms are chosen on a sample; see docs/scale.md.

    Attributes
    ----------
    model_ : Model
        What `save` writes and `termsieve.load` gives back.
    classes_ : ndarray
        The labels, sorted; or the column names of a 0/1 frame of labels, in its order.
    feature_names_in_ : ndarray
        The names of the columns, if X was a frame.
    n_features_in_ : int
        The number of those columns.
    terms_ : list of str
        The kept terms, best first.
    term_examples_ : dict
        For each word part or stem, the commonest words that it matched. They are not saved.
    estimate_ : Estimate
        What `termsieve train` prints: `accuracy`, `macro_f1`, their intervals and more, on held-out
        rows or, from `fit_files`, on any test rows. If `fit` did not need to validate, the first
        reading does, so read it before you pickle the classifier. That never changes the model.
        With too few texts to hold any out, there is no such attribute.
    operating_point_ : dict or None
        The thresholds that were chosen, and the held-out scores without and with them.
    teaching_ : Teaching or None
        With a teacher: the `taught` and the `untaught` estimate, and whether the first was `kept`.
    curve_ : list of (int, float)
        Validated macro-F1 for each size tried; empty unless k was chosen by validation.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["win a prize", "prize inside", "lunch at one", "late lunch"]
    >>> model = ts.TermClassifier(k=2).fit(texts, ["spam", "spam", "ham", "ham"])
    >>> sorted(model.terms_), model.predict(["your prize"]).tolist()
    (['lunch', 'prize'], ['spam'])
    """

    _result: TrainResult | None
    _estimate: Estimate | None

    def __init__(
        self,
        k: int | str = defaults.K,
        *,
        method: Any = defaults.METHOD,
        classifier: str = defaults.CLASSIFIER,
        weighting: str | None = None,
        class_weight: str | Mapping[Any, float] | None = defaults.CLASS_WEIGHT,
        tolerance: float | None = None,
        max_size: int | str | None = None,
        whole_words: bool = False,
        ngram_range: tuple[int, int] | None = None,
        min_df: float | None = None,
        max_df: float = 1.0,
        ban: Iterable[str] | None = None,
        force: Iterable[str] | None = None,
        fields: Sequence[str] | None = None,
        prefer: Model | str | os.PathLike[str] | None = None,
        teacher: Any = None,
        describe: Mapping[Any, str | None] | Iterable[Any] | None = None,
        min_precision: Mapping[Any, float] | float | None = None,
        min_recall: Mapping[Any, float] | float | None = None,
        min_accuracy: float | None = None,
        out_of_scope: Iterable[str] | None = None,
        options: Mapping[str, Any] | None = None,
        classifier_options: Mapping[str, Any] | None = None,
        preset: str | None = None,
        language: str | None = None,
        stemmer: str = "auto",
        stop_words: bool | Iterable[str] | None = None,
        lowercase: bool | None = None,
        digits: bool | None = None,
        emoji: bool | None = None,
        symbols: bool | None = None,
        strip_markup: bool | None = None,
        strip_mail: bool | None = None,
        split_identifiers: bool | None = None,
        random_state: Any = defaults.SEED,
        n_jobs: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self.k = k
        self.method = method
        self.classifier = classifier
        self.weighting = weighting
        self.class_weight = class_weight
        self.tolerance = tolerance
        self.max_size = max_size
        self.whole_words = whole_words
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_df = max_df
        self.ban = ban
        self.force = force
        self.fields = fields
        self.prefer = prefer
        self.teacher = teacher
        self.describe = describe
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.min_accuracy = min_accuracy
        self.out_of_scope = out_of_scope
        self.options = options
        self.classifier_options = classifier_options
        self.preset = preset
        self.language = language
        self.stemmer = stemmer
        self.stop_words = stop_words
        self.lowercase = lowercase
        self.digits = digits
        self.emoji = emoji
        self.symbols = symbols
        self.strip_markup = strip_markup
        self.strip_mail = strip_mail
        self.split_identifiers = split_identifiers
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.memory = memory

    @classmethod
    def from_recipe(cls, name: str, **overrides: Any) -> Self:
        """Make a classifier with a paper's choices.

        Parameters
        ----------
        name : {"mrf", "itemsets", "dfga", "omp", "ega"}
            The paper; see docs/recipes.md.
        **overrides : dict
            Parameters that replace its choices.

        Returns
        -------
        TermClassifier
            The classifier, not yet fitted.
        """
        return cls(**with_recipe(name, overrides))

    def fit(
        self,
        X: Iterable[str],
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        unlabelled: Iterable[str] | None = None,
        time: Any = None,
    ) -> Self:
        """Learn from texts and their labels.

        Parameters
        ----------
        X : column of texts or frame
            A frame's columns are read as one text per row, except for `fields` and dates.
            Columns of a Dask DataFrame are read by the workers of the current client.
        y : array-like
            A label per text, a collection per text, or a 0/1 matrix. Soft labels are a matrix or
            frame of probabilities, a dict per text, or shares for class 1. With `describe`, it may
            be left out.
        sample_weight : array-like of shape (n_texts,), optional
            How much each row counts.
        groups : array-like of shape (n_texts,), optional
            Rows that share a value stay on one side of every validation split.
        unlabelled : column of texts, optional
            For the `teacher`, which also gets the rows whose label is None.
        time : str, column of dates or False, optional
            Each row's date, or the name of that column of X. Validation then learns from earlier
            rows and scores later ones. By default it is the only column of X that evidently
            holds dates; False uses none.

        Returns
        -------
        TermClassifier
            The classifier itself.
        """
        settings = self._settings()
        budget = MemoryBudget.of(self.memory)
        if y is None and not settings.describe:
            raise InputError("TermClassifier requires y to be passed, but the target y is None.")
        table = table_of(X, y, self.fields, time)
        if settings.describe and not has_labels(y):
            further = [] if unlabelled is None else [text_columns(unlabelled, table.text_names)]
            about = Metadata(text_columns=tuple(table.text_names if _width(X) != 1 else ()))
            with thread_limit(self.n_jobs):
                texts = [with_fields(table.texts, table.fields), *further]
                result = start_without_labels(texts, about, settings, budget)
            self._keep(result, frame_columns(X) if table.text_names else [], table.text_names)
            return self
        y = soft_labels(y) or y
        has_columns = not isinstance(y, SoftLabels) and is_indicator(y)
        names = label_names(y) if has_columns else None
        labels = y if names is None else label_sets(y, names)
        with thread_limit(self.n_jobs):
            columns = [table.texts, labels, sample_weight, groups]
            data = load_columns(columns, settings, budget, table.fields, table.times)
            if len(frame_columns(X)) > 1:  # so that the saved model finds them in a file or a frame
                text_names = tuple(table.text_names)
                data.metadata = Metadata(text_columns=text_names, time_column=table.time_name)
            more = None if unlabelled is None else [text_columns(unlabelled, table.text_names)]
            result = train_or_teach(data, settings, budget, more)
            self._keep(result, frame_columns(X) if table.text_names else [], table.text_names)
        if (width := _width(X)) is not None:
            self.n_features_in_ = width
        if has_columns:  # a column without a 1 is no class of the model's
            self._indicator: Any = type(y) if sp.issparse(y) else np.ndarray
            self.classes_ = np.arange(np.shape(y)[1]) if names is None else names
        return self

    def fit_files(
        self,
        paths: Sequence[str],
        scheduler: Any = None,
        unlabelled: Sequence[str] | None = None,
        **reading: Any,
    ) -> Self:
        """Learn from files, folders or patterns of any size, as ``termsieve train`` does.

        Parameters
        ----------
        paths : list of str
            The data.
        scheduler : Client or str, optional
            A Dask client, an address or "local".
        unlabelled : list of str, optional
            Files of further texts for the teacher.
        **reading : dict
            May name the `text`, `label`, `group`, `time` and `split` columns. Rows that a column
            marks for testing are held out, unless ``split=False``.

        Returns
        -------
        TermClassifier
            The classifier itself.
        """
        from termsieve.workflows.files import Resources, read_options_of

        settings = self._settings()
        resources = Resources(MemoryBudget.of(self.memory), scheduler)
        reading = {"time": None, "fields": self._field_names()} | reading
        options = read_options_of(reading)
        if settings.describe and not files_have_labels(paths, options, settings.describe):
            with thread_limit(self.n_jobs):
                result = start_from_files(
                    paths, unlabelled or (), options, settings, resources.budget
                )
            names = result.data.metadata.text_columns
            self._keep(result, names, names)
            return self
        with (
            thread_limit(self.n_jobs),
            load_files(paths, options, settings, resources) as (data, files),
        ):
            more = None if unlabelled is None else texts_in(unlabelled, data.metadata)
            # Test rows can be scored only while the files are open.
            result = train_or_teach(data, settings, resources.budget, more, data.test is not None)
            self._keep(result, [*files.text_columns, *files.field_names], files.text_columns)
        return self

    @property
    def estimate_(self) -> Estimate:
        """The model's expected score on new texts."""
        check_is_fitted(self)
        if self._estimate is not None:
            return self._estimate
        try:
            with thread_limit(self.n_jobs):
                result = estimated(self._trained())
        except InputError as error:  # so that hasattr says no
            raise AttributeError(f"There is no estimate: {error}") from None
        if result.estimate is None:
            raise AttributeError(f"There is no estimate: {result.why_no_estimate}")
        self._estimate = result.estimate
        return result.estimate

    def save_report(self, path: str | os.PathLike[str], quote_texts: bool = True) -> None:
        """Write the report of `termsieve train --report`.

        Parameters
        ----------
        path : str or path-like
            The HTML file to write.
        quote_texts : bool, default=True
            If False, leave out the misjudged texts, and terms that may be somebody's details.
        """
        from termsieve.workflows.train_report import save_report

        check_is_fitted(self)
        with thread_limit(self.n_jobs):
            save_report(self._trained(), path, quote_texts)

    def __getstate__(self) -> dict[str, Any]:
        # The training texts must not travel with a pickled classifier.
        state: dict[str, Any] = super().__getstate__()
        return state | {"_result": None} if "_result" in state else state

    def __dir__(self) -> list[str]:
        # Tools that read every listed attribute, as a notebook's display does, start no validation.
        known = getattr(self, "_estimate", None) is not None
        return [name for name in super().__dir__() if known or name != "estimate_"]

    def _settings(self) -> TrainSettings:
        choices = self.get_params(deep=False)
        del choices["memory"], choices["n_jobs"], choices["fields"]
        return make_settings(seed=seed_of(choices.pop("random_state")), **choices)

    def _field_names(self) -> list[str]:
        if self.fields is None:
            return []
        return [self.fields] if isinstance(self.fields, str) else list(self.fields)

    def _trained(self) -> TrainResult:
        if self._result is None:
            raise InputError("A pickled classifier has no training rows; fit it again.")
        return self._result

    def _keep(self, result: TrainResult, columns: Sequence[str], text_names: Sequence[str]) -> None:
        self._text_names = list(text_names)
        for name in ("feature_names_in_", "n_features_in_"):
            self.__dict__.pop(name, None)
        if columns:
            self.feature_names_in_ = np.array(columns, object)
            self.n_features_in_ = len(columns)
        self.model_ = Model(result.model.contents, self.n_jobs)
        self.curve_ = result.tuned.curve
        self.terms_ = self.model_.terms_
        self.classes_ = self.model_.classes_
        matches = commonest_matches(self.model_.contents.vocabulary, result.data.dataset.corpus)
        self.term_examples_ = {t: m for t, m in zip(self.terms_, matches, strict=True) if m}
        self.operating_point_ = result.operating_point and result.operating_point.described()
        self.teaching_ = result.teaching
        self._result = result
        self._estimate = result.estimate
        self._indicator = None

    def predict(self, X: Iterable[str]) -> Any:
        """Predict the label of each text.

        Parameters
        ----------
        X : column of texts or frame
            The texts, or a frame with the columns used in training.

        Returns
        -------
        ndarray, list of lists or matrix
            Labels in the form that `fit` got them, and None where the model gives no answer. A
            Dask column gives one, with the same parts.
        """
        texts = self._texts(X)
        if is_dask(texts):
            return texts.map_partitions(_predicted, self.model_, meta=("prediction", object))
        if self._indicator is None:
            return self.model_.predict(texts)
        numbers, _, offsets, matched, _ = self.model_.decide(texts).given()
        cells = np.ones(len(numbers), int), self._places()[numbers], offsets
        given = sp.csr_array(cells, shape=(len(matched), len(self.classes_)))
        return given.toarray() if self._indicator is np.ndarray else self._indicator(given)

    def predict_proba(self, X: Iterable[str]) -> Array:
        """Give the probability of each class.

        Parameters
        ----------
        X : column of texts or frame
            The texts, or a frame with the columns used in training.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
            The probabilities, in the order of `classes_`.
        """
        return self._by_class(Model.predict_proba, X, 0.0)

    def predict_log_proba(self, X: Iterable[str]) -> Array:
        """Give the natural logarithms of `predict_proba`.

        Parameters
        ----------
        X : column of texts or frame
            The texts, or a frame with the columns used in training.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
            The logarithms, in the order of `classes_`.
        """
        return self._by_class(log_probabilities, X, -np.inf)

    def decision_function(self, X: Iterable[str]) -> Array:
        """Give scores on the scale of log odds, of which the highest wins.

        With two classes there is one score per text, and above zero means `classes_[1]`. With
        several labels per text, a score above zero has passed its label's threshold. Abstaining,
        and thresholds among more than two exclusive classes, apply only in `predict`.

        Parameters
        ----------
        X : column of texts or frame
            The texts, or a frame with the columns used in training.

        Returns
        -------
        ndarray of shape (n_texts, n_classes) or (n_texts,)
            The scores, in the order of `classes_`.
        """
        return self._by_class(decision_scores, X, LOWEST_SCORE)

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """Measure the accuracy on the rows that have a label.

        Parameters
        ----------
        X : column of texts or frame
            The texts, or a frame with the columns used in training.
        y : array-like
            The true labels, as for `fit`.
        sample_weight : array-like of shape (n_texts,), optional
            How much each row counts.

        Returns
        -------
        float
            The share of right answers. With several labels per text, all must be right.
        """
        texts = as_texts(self._texts(X))
        if soft := soft_labels(y):
            y = soft
        elif (names := label_names(y)) is not None:
            y = label_sets(y, names)
        elif is_indicator(y) and self.model_.multilabel:
            by_position = self._indicator is None and self.classes_.dtype.kind in "iu"
            y = y if by_position else label_sets(y, self.classes_)
        truth, labelled = encode_labelled(y, sample_weight)
        if len(labelled) != len(texts):
            raise InputError(f"There are {len(texts)} texts but {len(labelled)} labels.")
        if not labelled.any():
            raise InputError("No row has a label, so there is nothing to score.")
        if not labelled.all():
            warn(f"Skipped {counted(len(texts) - len(truth), 'row')} without a label.")
            texts = texts.take(np.flatnonzero(labelled))
        return Matches.of(truth, self.model_.decide(texts), self.model_.classes_).counts().accuracy

    def _texts(self, X: Any) -> Any:
        """Return the columns of X that the model reads."""
        check_is_fitted(self)
        if fields := self.model_.contents.preparation.fields:
            return X if is_dask(X) else frame_texts(X, self._text_names, fields)
        X = text_columns(X, self._text_names)
        width = len(self._text_names) or getattr(self, "n_features_in_", 1)
        if _width(X) not in (None, width):
            raise InputError(
                f"X has {_width(X)} features, but {type(self).__name__} is expecting {width} "
                "features as input. Give the text columns that it was fitted on."
            )
        return X

    def _places(self) -> Array:
        """The place in `classes_` of each of the model's classes."""
        place = {label: number for number, label in enumerate(self.classes_.tolist())}
        return np.array([place[label] for label in self.model_.classes_.tolist()])

    def _by_class(self, measure: Callable[[Model, Any], Array], X: Any, unseen: float) -> Array:
        texts = self._texts(X)
        known = measure(self.model_, texts)
        if self._indicator is None:
            return known
        values = np.full((len(known), len(self.classes_)), unseen)
        values[:, self._places()] = known
        return values

    def explain(self, text: str, label: Any = None) -> Explanation:
        """Show the terms behind the label of one text.

        Parameters
        ----------
        text : str or dict
            The text or, for a model with fields, its row.
        label : str or number, optional
            The class to explain. By default, the one that the model chooses.

        Returns
        -------
        Explanation
            The label, its probability, and each term's contribution and positions.
        """
        check_is_fitted(self)
        return self.model_.explain(text, label)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `termsieve.load` and the command line.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _width(X: Any) -> int | None:
    shape: tuple[int, ...] = getattr(X, "shape", ())
    return shape[1] if len(shape) == 2 else None


def _predicted(texts: Any, model: Model) -> Any:
    import pandas as pd

    return pd.Series(model.predict(texts), texts.index, object, "prediction")
