"""Training with a teacher: the taught model is kept only if it validates better."""

from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from termsieve.model.contents import Metadata
from termsieve.support.memory import MemoryBudget
from termsieve.teaching.descriptions import DescribedData, descriptions_alone, with_descriptions
from termsieve.teaching.encoders import Encoder
from termsieve.teaching.lessons import Lessons
from termsieve.teaching.material import gather
from termsieve.teaching.pool import Pool
from termsieve.training.data import Dataset
from termsieve.training.estimate import Estimate, estimate_on_folds
from termsieve.training.search import largest_size
from termsieve.training.settings import TrainSettings, threads_that_fit, training_cost
from termsieve.training.splits import Split, Splitter, TooSmallError
from termsieve.training.train import TrainResult, finish
from termsieve.training.trainer import TrainingData
from termsieve.training.tuning import Tuned, cross_validation, largest_of, tune_on
from termsieve.training.validation import CrossValidation, OutOfFold

_MOST_CELLS = 1 << 23  # unlabelled texts × classes
# A few labels cannot show that a small model is as good as a large one, so they limit its size.
_FEWEST_TERMS = 500
_TERMS_PER_LABEL = 20
_PENALTY = 0.1  # few real labels could not choose a better one
_NO_LABELS = (
    "no row has a label. To get one, list rows with `termsieve suggest`, label them, and train "
    "again with the same descriptions"
)


@dataclass(frozen=True)
class Teaching:
    """What a teacher gave. Both estimates come from the same folds of real labels."""

    teacher: str
    kept: bool  # whether the model is the taught one
    unlabelled: int  # rows that were offered
    used: int  # distinct texts among them that the teacher labelled
    words: int  # that the teacher had a vector for
    described: int  # classes
    taught: Estimate | None = None  # None where no row can be held out
    untaught: Estimate | None = None
    brier_scores: tuple[float, float] | None = None  # of those two; lower is better


def teach(
    labelled: TrainingData,
    settings: TrainSettings,
    encoder: Encoder,
    pool: Pool,
    budget: MemoryBudget,
) -> TrainResult:
    """Train without and with the teacher, on the same folds, and return the better result."""
    data = with_descriptions(labelled, settings.describe) if settings.describe else labelled
    splitter = partial(_splits, cross_validation(labelled, settings))
    untaught = tune_on(_validation(data, splitter, settings), settings, validate=True)
    lessons, teaching = _lessons(data, settings, encoder, pool, budget)
    student = _student_settings(settings, data.dataset, untaught.held_out is not None)
    rows = TrainingData(data.dataset, threads=_threads(lessons, settings, budget))
    taught = tune_on(_validation(rows, splitter, student, lessons), student, validate=True)
    if taught.held_out and untaught.held_out:
        with_teacher = _estimate(taught.held_out, taught)
        without = _estimate(untaught.held_out, untaught)
        errors = _brier_score(taught.held_out), _brier_score(untaught.held_out)
        # Macro-F1 on few rows turns on one or two of them; the probabilities are steadier.
        is_close = with_teacher.macro_f1 >= without.macro_f1_interval[0]
        is_kept = with_teacher.macro_f1 > without.macro_f1 or (is_close and errors[0] < errors[1])
        teaching = replace(
            teaching, kept=is_kept, taught=with_teacher, untaught=without, brier_scores=errors
        )
    result = finish(data, settings, taught if teaching.kept else untaught)
    return replace(result, teacher=lessons if teaching.kept else None, teaching=teaching)


def teach_from_descriptions(
    metadata: Metadata, settings: TrainSettings, encoder: Encoder, pool: Pool, budget: MemoryBudget
) -> TrainResult:
    """Train with no labels at all."""
    data = descriptions_alone(settings, metadata)
    lessons, teaching = _lessons(data, settings, encoder, pool, budget)
    student = _student_settings(settings, data.dataset, can_validate=False)
    validation = _validation(data, _no_splits, student, lessons)
    taught = tune_on(validation, student, validate=True)
    # A class's best terms are listed by the texts that have them, and a description is too short.
    learned = validation.trainer(student, largest_of(student, data)).data.dataset
    result = finish(DescribedData(learned, data.metadata, data.row_counts()[1]), settings, taught)
    return replace(result, teacher=lessons, teaching=teaching)


def _lessons(
    data: TrainingData, settings: TrainSettings, encoder: Encoder, pool: Pool, budget: MemoryBudget
) -> tuple[Lessons, Teaching]:
    classes = len(data.dataset.targets.classes)
    room = budget.most_text(training_cost(settings, classes)) // 4
    texts = pool.first(_MOST_CELLS // classes, room)
    if data.test is not None and len(texts):
        texts = texts.take(np.flatnonzero(~data.test.has_copies_of(texts)))
    described = len(data.metadata.descriptions)
    material = gather(data.dataset, described, texts, encoder, settings)
    about = msgspec.structs.replace(data.metadata, teacher=encoder.name)
    used = len(material.unlabelled)
    teaching = Teaching(encoder.name, True, pool.rows, used, len(material.words.terms), described)
    return Lessons(material, about, settings.seed), teaching


def _threads(lessons: Lessons, settings: TrainSettings, budget: MemoryBudget) -> int:
    dataset = lessons.material.dataset
    cost = training_cost(settings, len(dataset.targets.classes))
    return threads_that_fit(budget, cost, len(dataset), dataset.texts.size)


def _validation(
    data: TrainingData, splitter: Splitter, settings: TrainSettings, lessons: Lessons | None = None
) -> CrossValidation:
    largest = largest_of(settings, data)
    return CrossValidation(data, splitter, [largest] if largest else [], lessons)


def _splits(usual: CrossValidation, dataset: Dataset) -> list[Split]:
    """Return the usual splits of the labelled rows. Any descriptions train in each of them."""
    described = np.arange(len(usual.data.dataset), len(dataset))
    splits = (fold.split for fold in usual.folds)
    return [split._replace(training=np.append(split.training, described)) for split in splits]


def _no_splits(dataset: Dataset) -> list[Split]:
    raise TooSmallError(_NO_LABELS)


def _student_settings(
    settings: TrainSettings, dataset: Dataset, can_validate: bool
) -> TrainSettings:
    settings = replace(settings, most_terms=_FEWEST_TERMS + _TERMS_PER_LABEL * len(dataset))
    if settings.k == "auto" and not can_validate:
        settings = replace(settings, k=largest_size(settings, dataset))
    if settings.classifier.penalties and settings.classifier_options.penalty is None:
        return settings.with_classifier_options(penalty=_PENALTY)
    return settings


def _estimate(held_out: OutOfFold, tuned: Tuned) -> Estimate:
    scores = held_out.of_kind(repeats=False).scores()
    return estimate_on_folds(scores, held_out, tuned.selection_bias)


def _brier_score(held_out: OutOfFold) -> float:
    errors = np.square(held_out.probabilities - held_out.truth.probabilities).sum(axis=1)
    return float(np.average(errors, weights=held_out.truth.weights))
