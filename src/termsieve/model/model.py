"""A trained classifier: it predicts, explains and saves itself, and needs no scikit-learn."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from termsieve.model import file
from termsieve.model.contents import ModelData, StoredEstimate
from termsieve.model.decisions import THRESHOLDS, Coverage, Decisions, likeliest
from termsieve.model.drift import Traffic, unlike_training
from termsieve.model.examples import NOTICE
from termsieve.model.explanation import Explanation
from termsieve.model.linear import SparseLinear, nonzero_rows
from termsieve.model.neighbours import Neighbours
from termsieve.model.rules import RuleList
from termsieve.model.support_vectors import SupportVectors
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.errors import InputError, check_name, warn
from termsieve.support.files import atomic_write
from termsieve.support.parallel import even_ranges
from termsieve.text.frames import frame_texts
from termsieve.text.inputs import Texts
from termsieve.text.strings import StringArray, TokenIds
from termsieve.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from termsieve.model.explainer import Explained, Explainer

Result = TypeVar("Result")

_EXPLAINED_BYTES = 1 << 18  # of text at a time


class TermWeight(NamedTuple):
    term: str
    kind: str
    label: Any
    weight: float


class Model:
    """A trained classifier, which predicts, explains and saves itself.

    `load` opens one from a file, and a fitted `TermClassifier` has one as its ``model_``.

    Its methods take texts as a list or a column. They also take a pandas, polars or Arrow table
    with the columns used in training. A model with fields needs such a table, or a dict of
    columns, or a list with a dict for each row.

    Attributes
    ----------
    n_jobs : int or None
        The number of threads for large inputs. None means all cores.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = [f"{word} number {n}" for n in range(20) for word in ("refund", "thanks")]
    >>> model = ts.TermClassifier(2).fit(texts, ["returns", "praise"] * 20).model_
    >>> model.predict(["Where is my refund?"]).tolist()
    ['returns']
    >>> model.explain("Where is my refund?").highlighted(colour=False)
    'Where is my [+refund]?'
    """

    def __init__(self, contents: ModelData, n_jobs: int | None = None) -> None:
        self.contents = contents
        self.n_jobs = n_jobs

    def __repr__(self) -> str:
        return f"<termsieve.Model: {len(self.terms_)} terms, {len(self.classes_)} classes>"

    def _repr_html_(self) -> str:
        from termsieve.report.html import model_html

        return model_html(self)

    @property
    def classes_(self) -> Array:
        """The labels, in the order of the columns of `predict_proba`."""
        return self.contents.classes

    @property
    def multilabel(self) -> bool:
        """Whether a text may get several labels."""
        return self.contents.rule.labels != "one"

    @property
    def estimate_(self) -> StoredEstimate | None:
        """What the model scored on held-out rows, if that was computed before it was saved."""
        return self.contents.about.estimate

    @cached_property
    def terms_(self) -> list[str]:
        """The terms, best first."""
        return self.contents.vocabulary.names()

    def predict(self, texts: Iterable[str] | Texts, min_confidence: float | None = None) -> Any:
        """Predict the label of each text.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.
        min_confidence : float, optional
            Give no label that is less probable than this. By default, the model's own limit.

        Returns
        -------
        ndarray of shape (n_texts,), or list of lists
            The labels. A multi-label model gives a list for each text. A text whose labels are all
            held back gets None.
        """
        return self.contents.labels(self.decide(texts, min_confidence))

    def coverage(
        self, texts: Iterable[str], labels: Any, thresholds: Iterable[float] = THRESHOLDS
    ) -> list[Coverage]:
        """Measure how many texts get an answer, and how many the right one.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.
        labels : array-like of shape (n_texts,)
            The true labels.
        thresholds : iterable of float, optional
            The values of ``min_confidence`` to try. By default, eleven from 0 to 0.99.

        Returns
        -------
        list of Coverage
            For each threshold: ``min_confidence``, the number ``answered``, their share
            ``coverage``, and the ``accuracy`` among them.
        """
        from termsieve.counts.targets import encode_targets
        from termsieve.model.scoring import Matches

        matches = Matches.of(encode_targets(labels), self.decide(texts, 0), self.classes_)
        return matches.coverage(thresholds)

    def drift(self, texts: Iterable[str]) -> list[str]:
        """Check whether new texts are unlike those of training. No labels are needed.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.

        Returns
        -------
        list of str
            A sentence for each way in which the answers are far from those in training.
        """
        return unlike_training(self.contents, Traffic.of(*decide_with_probabilities(self, texts)))

    def predict_proba(self, texts: Iterable[str] | Texts) -> Array:
        """Estimate the probability of each class.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
            The probabilities, in the order of `classes_`. If the model learned out-of-scope texts,
            what a row lacks of 1 is its chance of being one.
        """
        return np.concatenate(self._in_shards(texts, self.contents.probabilities))

    def predict_top(self, texts: Iterable[str], n: int) -> list[list[tuple[Any, float]]]:
        """List the likeliest labels of each text.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.
        n : int
            How many labels to list.

        Returns
        -------
        list of lists of (label, float)
            For each text, its labels with their probabilities, likeliest first.
        """
        numbers, probabilities = likeliest(self.predict_proba(texts), n)
        rows = zip(self.classes_[numbers].tolist(), probabilities.tolist(), strict=True)
        return [list(zip(*row, strict=True)) for row in rows]

    def scores(self, texts: Iterable[str]) -> Array:
        """Compute the scores that `explain` takes apart.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.

        Returns
        -------
        ndarray of shape (n_texts, n_classes)
            The bias plus the terms' contributions, in the order of `classes_`.
        """
        predictor = self.contents.predictor
        return np.concatenate(
            self._in_shards(texts, lambda features, *_: predictor.scores(features))
        )

    def decide(
        self, texts: Iterable[str] | Texts, min_confidence: float | None = None
    ) -> Decisions:
        """Find the labels, their probabilities and the number of matching terms, in one pass.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.
        min_confidence : float, optional
            Give no label that is less probable than this. By default, the model's own limit.

        Returns
        -------
        Decisions
            ``class_numbers`` (places in `classes_`), ``confidences`` and ``withheld`` have an item
            for each label, and those of text i lie from ``offsets[i]`` to ``offsets[i + 1]``.
            ``matched`` counts the model's terms in each text.
        """

        def decide(features: SparseRows, words: StringArray, tokens: TokenIds) -> Decisions:
            probabilities = self.contents.probabilities(features, words, tokens)
            return self.contents.decide(features, probabilities, min_confidence)

        return Decisions.joined(self._in_shards(texts, decide))

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """Show which terms led to the label of one text.

        Parameters
        ----------
        text : str or dict
            The text. A model with fields takes one row, as a dict of its columns.
        label : str or number, optional
            The class to explain. By default, the one that the model chooses.

        Returns
        -------
        Explanation
            The label, its probability, and each term's contribution and positions.
        """
        if self.contents.preparation.fields and hasattr(text, "keys"):
            texts = self._texts([dict(text)])
        elif isinstance(text, str):
            texts = self._texts([text])
        else:
            raise InputError(f"explain takes one text as a str, not a {type(text).__name__}.")
        number = None
        if label is not None:
            names = [str(known) for known in self.classes_.tolist()]
            number = names.index(check_name("class", str(label), names))

        def choose(probabilities: Array) -> tuple[Array, Array]:
            winners = self.contents.rule.winners(probabilities)
            return winners if number is None else np.array([number]), np.arange(2)

        [explanation] = self._explainer.explain(texts, True, choose).objects()
        return replace(explanation, text=text) if isinstance(text, str) else explanation

    def explain_many(self, texts: Iterable[str] | Texts, positions: bool = True) -> list[Any]:
        """Explain the labels of many texts, far faster than a loop over `explain`.

        Parameters
        ----------
        texts : iterable of str, or table
            The texts, or a table with the columns used in training.
        positions : bool, default=True
            Find where each term is in its text. Leaving this out saves time.

        Returns
        -------
        list of Explanation, or list of lists
            An explanation for each label that `predict` gives, in the same arrangement.
        """
        given = self._texts(texts)
        found = list[Any]()
        for rows in even_ranges(given.offsets, given.size // _EXPLAINED_BYTES):
            block = explained(self, given.rows(*rows), positions)
            found += block.by_text(block.objects()) if self.multilabel else block.objects()
        return found

    def term_weights(self, every_class: bool = False) -> list[TermWeight]:
        """List the terms, best first, with their weights.

        Parameters
        ----------
        every_class : bool, default=False
            List every weight that is not zero. Otherwise each term comes once, with the class that
            it speaks most strongly for or against.

        Returns
        -------
        list of TermWeight
            Named tuples of ``term``, ``kind``, ``label`` and ``weight``.
        """
        predictor = self.contents.predictor
        labels = self.classes_.tolist()
        if isinstance(predictor, SparseLinear):
            weights, numbers, offsets = predictor.weights
        else:
            weights, numbers, offsets = nonzero_rows(predictor.term_weights())
        terms = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        if every_class:
            terms, numbers, weights = (each[weights != 0] for each in (terms, numbers, weights))
        else:  # of two equal and opposite weights, the positive one
            order = np.lexsort((-np.maximum(weights, -0.95 * weights), terms))
            # A term without weights takes the zero that is appended.
            best = np.append(order, -1)[np.where(np.diff(offsets), offsets[:-1], -1)]
            terms = np.arange(len(best))
            numbers = np.append(numbers, 0)[best]
            weights = np.append(weights, 0)[best]
        cells = zip(terms.tolist(), numbers.tolist(), weights.tolist(), strict=True)
        return [TermWeight(*self._named_terms[t], labels[c], weight) for t, c, weight in cells]

    def decision_rule(self) -> list[str]:
        """Say what, besides the largest probability, decides the labels.

        Returns
        -------
        list of str
            A sentence each for the class weights, the thresholds and the least confidence, where
            the model has them.
        """
        return self.contents.rule.sentences(self.classes_.tolist())

    def rules(self) -> list[str]:
        """List the rules of a ``rules`` classifier.

        Returns
        -------
        list of str
            Each rule as a sentence, in their order.
        """
        predictor = self.contents.predictor
        if not isinstance(predictor, RuleList):
            raise InputError("This model has no rules; train one with the classifier rules.")
        return predictor.sentences(self.terms_)

    def to_bytes(self) -> bytes:
        """Encode the model as its file.

        Returns
        -------
        bytes
            What `save` writes.
        """
        return self._bytes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON.

        Parameters
        ----------
        path : str or path-like
            The file. An earlier one stays whole if anything goes wrong.
        """
        data = self.to_bytes()
        with atomic_write(path) as stream:
            stream.write(data)
        if isinstance(self.contents.predictor, Neighbours | SupportVectors):
            warn(NOTICE)

    def export(
        self,
        path: str | os.PathLike[str],
        to: str | None = None,
        *,
        table: str | None = None,
        columns: str | Sequence[str] | None = None,
    ) -> None:
        """Write one file that predicts without termsieve: a program, or an SQL query.

        Parameters
        ----------
        path : str or path
            The file to write.
        to : {"python", "javascript", "duckdb", "postgres"}, optional
            What will run the file. By default, the ending .py, .js or .mjs decides.
        table : str, optional
            The table that the query reads, as ``name`` or ``schema.name``. SQL needs one.
        columns : str or list of str, optional
            The table's columns of text. By default, those used in training, or else ``text``.
        """
        from termsieve.model.export.source import exported, target_for

        source = exported(self.contents, target_for(path, to), table=table, columns=columns)
        with atomic_write(path) as stream:
            stream.write(source.encode())

    @cached_property
    def _bytes(self) -> bytes:
        return file.encode(self.contents)

    @cached_property
    def _explainer(self) -> "Explainer":
        from termsieve.model.explainer import Explainer

        return Explainer(self.contents, self._reader)

    @cached_property
    def _reader(self) -> Tokenizer:
        return Tokenizer(self.contents.preparation)

    @cached_property
    def _named_terms(self) -> list[tuple[str, str]]:
        return list(zip(self.terms_, self.contents.vocabulary.kinds(), strict=True))

    def _texts(self, texts: Any) -> Texts:
        contents = self.contents
        return frame_texts(texts, contents.about.text_columns, contents.preparation.fields)

    def _in_shards(
        self, texts: Any, finish: Callable[[SparseRows, StringArray, TokenIds], Result]
    ) -> list[Result]:
        weigh = self.contents.weighting.apply
        return self.contents.vocabulary.in_shards(
            self._texts(texts),
            self._reader,
            lambda counts, *read: finish(weigh(counts), *read),
            self.n_jobs,
        )


def load(path: str | os.PathLike[str], n_jobs: int | None = None) -> Model:
    """Open a saved model. Nothing in the file is run.

    Parameters
    ----------
    path : str or path-like
        A file that ``termsieve train`` or `Model.save` wrote, in this release or an earlier
        one.
    n_jobs : int, optional
        The number of threads for large inputs. By default, all cores.

    Returns
    -------
    Model
        The model, which answers as it did before it was saved.

    Examples
    --------
    >>> import termsieve as ts
    >>> texts = ["refund my order", "a refund please", "great work", "great, thanks"]
    >>> labels = ["returns", "returns", "praise", "praise"]
    >>> ts.TermClassifier(2).fit(texts, labels).save("model.json")
    >>> ts.load("model.json").predict(["Great!"]).tolist()
    ['praise']
    """
    return Model(file.read(path), n_jobs)


def decide_with_probabilities(
    model: Model, texts: Any, min_confidence: float | None = None
) -> tuple[Decisions, Array]:
    """Return what `Model.decide` and `Model.predict_proba` give, from one pass."""

    def both(features: SparseRows, words: StringArray, tokens: TokenIds) -> tuple[Decisions, Array]:
        probabilities = model.contents.probabilities(features, words, tokens)
        return model.contents.decide(features, probabilities, min_confidence), probabilities

    decisions, probabilities = zip(*model._in_shards(texts, both), strict=True)
    return Decisions.joined(decisions), np.concatenate(probabilities)


def explained(model: Model, texts: Any, positions: bool) -> "Explained":
    """Return what `Model.explain_many` gives, as columns."""
    return model._explainer.explain(model._texts(texts), positions)


def as_model(given: Any) -> Model:
    """Return the model of a path, of a fitted classifier, or the model itself."""
    model = load(given) if isinstance(given, str | os.PathLike) else getattr(given, "model_", given)
    if not isinstance(model, Model):
        raise InputError(f"Give a model, a fitted TermClassifier or a path, not {given!r}.")
    return model
