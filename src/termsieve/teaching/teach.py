"""Training with a teacher: the taught model is kept only if it validates better."""

from dataclasses import dataclass, replace
from itertools import compress

import msgspec
import numpy as np

from termsieve.support.memory import MemoryBudget
from termsieve.teaching.encoders import Encoder
from termsieve.teaching.lessons import Lessons
from termsieve.teaching.material import gather
from termsieve.teaching.pool import Pool
from termsieve.text.inputs import as_texts
from termsieve.training.estimate import Estimate, estimate_on_folds
from termsieve.training.settings import TrainSettings, threads_that_fit, training_cost
from termsieve.training.train import TrainResult, finish
from termsieve.training.trainer import TrainingData
from termsieve.training.tuning import Tuned, cross_validation, tune_on
from termsieve.training.validation import OutOfFold

_MOST_CELLS = 1 << 23  # unlabelled texts × classes
_UNVALIDATED_SIZE = 2000
_PENALTY = 0.04  # soft labels need little, and few real labels could not choose a better one


@dataclass(frozen=True)
class Teaching:
    """What a teacher gave. Both estimates come from the same folds of real labels."""

    teacher: str
    kept: bool  # whether the model is the taught one
    unlabelled: int  # rows that were offered
    used: int  # distinct texts among them that the teacher labelled
    made_up: int
    taught: Estimate | None  # None where no row can be held out
    untaught: Estimate | None
    brier_scores: tuple[float, float] | None  # of those two; lower is better


def teach(
    data: TrainingData, settings: TrainSettings, encoder: Encoder, pool: Pool, budget: MemoryBudget
) -> TrainResult:
    """Train without and with the teacher, on the same folds, and return the better result."""
    untaught = tune_on(cross_validation(data, settings), settings, validate=True)
    classes = len(data.dataset.targets.classes)
    cost = training_cost(settings, classes)
    unlabelled = pool.first(_MOST_CELLS // classes, budget.most_text(cost) // 4)
    if data.test is not None and unlabelled:
        unlabelled = list(compress(unlabelled, ~data.test.has_copies_of(as_texts(unlabelled))))
    material = gather(data.dataset, unlabelled, encoder, settings)
    about = msgspec.structs.replace(data.metadata, teacher=encoder.name)
    teacher = Lessons(data.dataset, material, settings, about)
    lessons = teacher(np.arange(len(data.dataset))).dataset
    threads = threads_that_fit(budget, cost, len(lessons), lessons.texts.size)
    student = _student_settings(settings, can_validate=untaught.held_out is not None)
    validation = cross_validation(TrainingData(data.dataset, threads=threads), student, teacher)
    taught = tune_on(validation, student, validate=True)
    with_teacher, without = _estimate(taught), _estimate(untaught)
    is_kept = True
    errors = None
    if with_teacher and without and taught.held_out and untaught.held_out:
        errors = _brier_score(taught.held_out), _brier_score(untaught.held_out)
        # Macro-F1 on few rows turns on one or two of them; the probabilities are steadier.
        is_close = with_teacher.macro_f1 >= without.macro_f1_interval[0]
        is_kept = with_teacher.macro_f1 > without.macro_f1 or (is_close and errors[0] < errors[1])
    sizes = pool.rows, len(material.unlabelled), len(lessons) - len(material.texts)
    found = Teaching(encoder.name, is_kept, *sizes, with_teacher, without, errors)
    result = finish(data, settings, taught if is_kept else untaught)
    return replace(result, teacher=teacher if is_kept else None, teaching=found)


def _student_settings(settings: TrainSettings, can_validate: bool) -> TrainSettings:
    if settings.k == "auto" and not can_validate:
        settings = replace(settings, k=_UNVALIDATED_SIZE)
    if settings.classifier.penalties and settings.classifier_options.penalty is None:
        return settings.with_classifier_options(penalty=_PENALTY)
    return settings


def _estimate(tuned: Tuned) -> Estimate | None:
    if (held_out := tuned.held_out) is None:
        return None
    return estimate_on_folds(held_out.scores(), held_out, tuned.selection_bias)


def _brier_score(held_out: OutOfFold) -> float:
    errors = np.square(held_out.probabilities - held_out.truth.probabilities).sum(axis=1)
    return float(np.average(errors, weights=held_out.truth.weights))
