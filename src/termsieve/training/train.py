"""The one path from training data to a finished model, and the estimate of its score."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from termsieve.model.model import Model
from termsieve.support.errors import counted, warn
from termsieve.support.parallel import stage, thread_limit
from termsieve.text.tokenizer import Tokenizer
from termsieve.training.ban_force import forced_terms, idle_bans
from termsieve.training.estimate import Estimate, estimate_on_folds, estimate_on_test_rows
from termsieve.training.metrics import HeldOutScores
from termsieve.training.operating_points import OperatingPoint, operating_point
from termsieve.training.prefer import with_old_targets
from termsieve.training.record import with_estimate, with_training_record
from termsieve.training.settings import TrainSettings
from termsieve.training.splits import TooSmallError
from termsieve.training.trainer import TrainingData
from termsieve.training.tuning import Tuned, cross_validation, tune_on
from termsieve.training.validation import OutOfFold, Teacher


@dataclass(frozen=True)
class TrainResult:
    """A finished model, with what it was made from and what it scored."""

    data: TrainingData
    settings: TrainSettings
    tuned: Tuned
    model: Model
    operating_point: OperatingPoint | None
    scores: HeldOutScores | None = None  # on the test rows or, without any, on folds
    estimate: Estimate | None = None  # from those scores
    why_no_estimate: str | None = None  # if there can be none
    teacher: Teacher | None = None  # if the model was taught
    teaching: Any = None  # the package `teaching` says here what a teacher gave


def train(data: TrainingData, settings: TrainSettings, estimate: bool = False) -> TrainResult:
    """Choose the size, select the terms and fit the classifier, on all the training rows.

    Without `estimate`, there is one only if it costs nothing.
    """
    if settings.prefer:
        settings = with_old_targets(settings, data.dataset.targets.classes.tolist())
    validate = estimate and data.test is None
    tuned = tune_on(cross_validation(data, settings), settings, validate)
    return finish(data, settings, tuned, estimate)


def finish(
    data: TrainingData, settings: TrainSettings, tuned: Tuned, estimate: bool = False
) -> TrainResult:
    """Give a tuned model its thresholds, its record and its estimate, and warn of any doubts."""
    settings = replace(settings, preparation=data.dataset.preparation)
    model = with_training_record(tuned.fitted.model, data, settings)
    with thread_limit(data.threads):
        point = operating_point(model, tuned, settings)
    result = TrainResult(data, settings, tuned, point.model if point else model, point)
    _warn_of_doubts(result)
    is_free = data.test is None and (tuned.held_out or tuned.why_not_validated)
    return estimated(result) if estimate or is_free else result


def estimated(result: TrainResult) -> TrainResult:
    """Return the result with its scores and its estimate, or with the reason why it has none."""
    if result.estimate or result.why_no_estimate:
        return result
    data = result.data
    with thread_limit(data.threads):
        if data.test is not None:
            scores = data.test.scores(result.model)
            estimate = estimate_on_test_rows(scores, result.model.multilabel)
        else:
            try:
                held_out = _held_out(result)
            except TooSmallError as error:
                return replace(result, why_no_estimate=str(error))
            scores = held_out.of_kind(repeats=False).scores()
            estimate = estimate_on_folds(scores, held_out, result.tuned.selection_bias)
    model = with_estimate(result.model, estimate, result.settings.max_bytes)
    return replace(result, model=model, scores=scores, estimate=estimate)


def _held_out(result: TrainResult) -> OutOfFold:
    """Return the answers of the finished model on held-out training rows."""
    if result.operating_point:
        return result.operating_point.held_out
    if result.tuned.held_out:
        return result.tuned.held_out
    if result.tuned.why_not_validated:
        raise TooSmallError(result.tuned.why_not_validated)
    with stage("Validating"):
        return cross_validation(result.data, result.settings).run(result.tuned.hyperparameters)


def _warn_of_doubts(result: TrainResult) -> None:
    settings = result.settings
    dataset = result.data.dataset
    terms = result.tuned.fitted.terms
    if settings.force:
        forced = forced_terms(settings.force, Tokenizer(settings.preparation))
        for column in np.flatnonzero(forced.counts_in(dataset.corpus).sum(axis=0) == 0):
            warn(f"The forced term {forced.names()[column]!r} is in no training text.")
    if private := len(terms.private):
        warn(
            f"{counted(private, 'term of the model is', 'terms of the model are')} from very "
            "few texts, because a text or a small class had nothing else. Check for names before "
            "you share the model."
        )
    for entry in idle_bans(dataset.corpus.words, settings.ban, settings.preparation):
        warn(f"The banned {entry!r} matches no word that training saw; check its spelling.")
    if settings.max_bytes is None:
        warn_if_fewer(settings, len(terms))


def warn_if_fewer(settings: TrainSettings, terms: int) -> None:
    """Warn if the number of terms is not the one that was asked for."""
    k = settings.k
    if isinstance(k, int) and terms < k:
        warn(f"k is {k}, but there were only {counted(terms, 'term')} to keep.")
    elif isinstance(k, int) and terms > k:
        warn(f"k is {k}, but {settings.method.name} keeps {counted(terms, 'term')} regardless.")
