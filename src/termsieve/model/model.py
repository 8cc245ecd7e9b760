"""A trained classifier: it predicts, explains and saves itself, and needs no scikit-learn."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from termsieve.model import file
from termsieve.model.contents import ModelData, StoredEstimate
from termsieve.model.decisions import THRESHOLDS, Coverage, by_text, likeliest, trade_off
from termsieve.model.decisions import Decisions as Decisions
from termsieve.model.drift import Traffic, unlike_training
from termsieve.model.explanation import Explanation
from termsieve.model.linear import SparseLinear, nonzero_rows
from termsieve.model.rules import RuleList
from termsieve.support.arrays import Array, SparseRows
from termsieve.support.errors import InputError, check_name
from termsieve.support.files import atomic_write
from termsieve.text.frames import frame_texts
from termsieve.text.inputs import Texts
from termsieve.text.strings import StringArray, TokenIds
from termsieve.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from termsieve.model.explanation import Explainer

Result = TypeVar("Result")


class TermWeight(NamedTuple):
    term: str
    kind: str
    label: Any
    weight: float


class Model:
    """Made by `termsieve.load`, or by `TermClassifier` as its `model_`.

    `n_jobs` is the number of threads for large inputs; all cores by default.
    """

    def __init__(self, contents: ModelData, n_jobs: int | None = None) -> None:
        self.contents, self.n_jobs = contents, n_jobs

    def __repr__(self) -> str:
        return f"<termsieve.Model: {len(self.terms_)} terms, {len(self.classes_)} classes>"

    def _repr_html_(self) -> str:
        from termsieve.report.html import model_html

        return model_html(self)

    @property
    def classes_(self) -> Array:
        return self.contents.classes

    @property
    def multilabel(self) -> bool:
        return self.contents.rule.labels != "one"

    @property
    def estimate_(self) -> StoredEstimate | None:
        """What the model scored on held-out rows, if that was computed before it was saved."""
        return self.contents.about.estimate

    @cached_property
    def terms_(self) -> list[str]:
        """The terms, best first."""
        return self.contents.vocabulary.names()

    def predict(self, texts: Iterable[str], min_confidence: float | None = None) -> Any:
        """An array with a label for each text or, from a multi-label model, a list of lists.

        Labels less probable than `min_confidence` (by default, the model's own) are held back,
        and a text that loses all gets None.
        """
        return self.labels_of(self.decide(texts, min_confidence))

    def labels_of(self, decisions: Decisions) -> Any:
        """`predict`, for texts that have been decided."""
        if decisions.withheld is None:
            labels = self.classes_[decisions.class_numbers]
            return by_text(labels, decisions.offsets) if self.multilabel else labels
        sure, unanswered = self.labels_of(decisions.given()), decisions.unanswered()
        if self.multilabel:
            rows = zip(sure, unanswered.tolist(), strict=True)
            return [None if unsure else row for row, unsure in rows]
        answers = np.full(len(unanswered), None)
        answers[~unanswered] = sure
        return answers

    def coverage(
        self, texts: Iterable[str], labels: Any, thresholds: Iterable[float] = THRESHOLDS
    ) -> list[Coverage]:
        """For each `min_confidence`: how many texts get an answer, and how many the right one."""
        from termsieve.counts.targets import encode_targets

        return trade_off(encode_targets(labels), self.decide(texts, 0), self.classes_, thresholds)

    def drift(self, texts: Iterable[str]) -> list[str]:
        """A sentence for each way in which the answers on these texts are far from training's."""
        return unlike_training(self.contents, Traffic.of(*self.decide_with_probabilities(texts)))

    def predict_proba(self, texts: Iterable[str]) -> Array:
        """Texts × classes, in the order of `classes_`.

        If the model learned out-of-scope texts, what a row lacks of 1 is its chance of being one.
        """
        return np.concatenate(self._in_shards(texts, self.contents.probabilities))

    def predict_top(self, texts: Iterable[str], n: int) -> list[list[tuple[Any, float]]]:
        """For each text, its `n` likeliest labels with their probabilities."""
        numbers, probabilities = likeliest(self.predict_proba(texts), n)
        rows = zip(self.classes_[numbers].tolist(), probabilities.tolist(), strict=True)
        return [list(zip(*row, strict=True)) for row in rows]

    def scores(self, texts: Iterable[str]) -> Array:
        """Texts × classes: the sums that `explain` takes apart."""
        predictor = self.contents.predictor
        return np.concatenate(
            self._in_shards(texts, lambda features, *_: predictor.scores(features))
        )

    def decide(
        self, texts: Iterable[str] | Texts, min_confidence: float | None = None
    ) -> Decisions:
        """Labels, their probabilities and the number of terms matched, in one pass."""

        def decide(features: SparseRows, words: StringArray, tokens: TokenIds) -> Decisions:
            probabilities = self.contents.probabilities(features, words, tokens)
            return self.decide_from(features, probabilities, min_confidence)

        return Decisions.joined(self._in_shards(texts, decide))

    def decide_with_probabilities(
        self, texts: Iterable[str] | Texts, min_confidence: float | None = None
    ) -> tuple[Decisions, Array]:
        """`decide` and `predict_proba`, in one pass."""

        def both(
            features: SparseRows, words: StringArray, tokens: TokenIds
        ) -> tuple[Decisions, Array]:
            probabilities = self.contents.probabilities(features, words, tokens)
            return self.decide_from(features, probabilities, min_confidence), probabilities

        decisions, probabilities = zip(*self._in_shards(texts, both), strict=True)
        return Decisions.joined(decisions), np.concatenate(probabilities)

    def decide_from(
        self, features: SparseRows, probabilities: Array, min_confidence: float | None = None
    ) -> Decisions:
        """Decide on texts that are counted, weighted and scored already."""
        rule, matched = self.contents.rule, features.offsets[1:] - features.offsets[:-1]
        if min_confidence is None:
            return rule.decide(probabilities, matched)
        decisions = msgspec.structs.replace(rule, min_confidence=0.0).decide(probabilities, matched)
        return decisions.withhold(min_confidence)

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """The terms behind the label chosen for one text, or behind the label given."""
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

        [[explanation]] = self._explainer.explain(texts, choose)
        return replace(explanation, text=text) if isinstance(text, str) else explanation

    def explain_many(self, texts: Iterable[str] | Texts, positions: bool = True) -> list[Any]:
        """An explanation for each label that `predict` gives, and in the same arrangement.

        Far faster than a loop over `explain`, and faster still without `positions`.
        """

        def choose(probabilities: Array) -> tuple[Array, Array]:
            decisions = self.contents.rule.decide(probabilities)
            return decisions.class_numbers, decisions.offsets

        rows = self._explainer.explain(self._texts(texts), choose, positions)
        return list(rows) if self.multilabel else [only for [only] in rows]

    def term_weights(self, every_class: bool = False) -> list[TermWeight]:
        """Each term, best first, with the class that it speaks most strongly for or against."""
        predictor, labels = self.contents.predictor, self.classes_.tolist()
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
            numbers, weights = np.append(numbers, 0)[best], np.append(weights, 0)[best]
        cells = zip(terms.tolist(), numbers.tolist(), weights.tolist(), strict=True)
        return [TermWeight(*self._named_terms[t], labels[c], weight) for t, c, weight in cells]

    def decision_rule(self) -> list[str]:
        """Sentences on what, besides the largest probability, decides the labels."""
        return self.contents.rule.sentences(self.classes_.tolist())

    def rules(self) -> list[str]:
        """The rules of a `rules` classifier as sentences, in their order."""
        predictor = self.contents.predictor
        if not isinstance(predictor, RuleList):
            raise InputError("This model has no rules; train one with the classifier rules.")
        return predictor.sentences(self.terms_)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return self._bytes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. An earlier file stays whole if anything goes wrong."""
        data = self.to_bytes()
        with atomic_write(path) as stream:
            stream.write(data)

    def export(self, path: str | os.PathLike[str], to: str | None = None) -> None:
        """Write one file that predicts by itself. `to` is "python" or "javascript".

        Without `to`, the file's ending decides.
        """
        from termsieve.model.export.source import exported, target_for

        source = exported(self.contents, target_for(path, to))
        with atomic_write(path) as stream:
            stream.write(source.encode())

    @cached_property
    def _bytes(self) -> bytes:
        return file.encode(self.contents)

    @cached_property
    def _explainer(self) -> "Explainer":
        from termsieve.model.explanation import Explainer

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
    """Open a saved model. Nothing in the file is run."""
    return Model(file.read(path), n_jobs)


def as_model(given: Any) -> Model:
    """Return the model of a path, of a fitted classifier, or the model itself."""
    model = load(given) if isinstance(given, str | os.PathLike) else getattr(given, "model_", given)
    if not isinstance(model, Model):
        raise InputError(f"Give a model, a fitted TermClassifier or a path, not {given!r}.")
    return model
