"""Tuning: choosing what the settings leave open, and fitting the model with those choices."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from termsieve.support.errors import InputError
from termsieve.support.parallel import side_by_side, stage, thread_limit
from termsieve.text.tokenizer import Tokenizer
from termsieve.training.ban_force import forced_terms
from termsieve.training.fitting import Fitted
from termsieve.training.prefer import OldTerms
from termsieve.training.record import bytes_to_reserve
from termsieve.training.search import CurvePoint, largest_size, search_for
from termsieve.training.settings import TrainSettings, check_class_weights
from termsieve.training.splits import TooSmallError, validation_splits
from termsieve.training.trainer import TrainingData
from termsieve.training.trials import Trial, run_trial
from termsieve.training.validation import CrossValidation, Hyperparameters, OutOfFold, Teacher


@dataclass(frozen=True)
class Tuned:
    """A model, with what validation found on the way to it."""

    fitted: Fitted
    hyperparameters: Hyperparameters
    held_out: OutOfFold | None = None  # the answers of such a model, if it was validated
    why_not_validated: str | None = None  # if it could not be
    curve: list[CurvePoint] = field(default_factory=list)
    objections: dict[int, str] = field(default_factory=dict)  # to sizes on the curve
    size: int | None = None  # on the curve, before any limit on the file's size
    selection_bias: dict[str, float] = field(default_factory=dict)  # in each measure
    is_rough: bool = False  # the curve's models learned from a sample


def cross_validation(
    data: TrainingData, settings: TrainSettings, teacher: Teacher | None = None
) -> CrossValidation:
    """Return the cross-validation that `train` uses for these settings."""
    # A threshold for a rare class needs every row.
    splitter = partial(validation_splits, seed=settings.seed, every_row=bool(settings.goals))
    largest = largest_of(settings, data)
    return CrossValidation(data, splitter, [largest] if largest else [], teacher)


def largest_of(settings: TrainSettings, data: TrainingData) -> int | None:
    """Return the most terms that these settings may keep."""
    if settings.k == "auto":
        return largest_size(settings, data.dataset)
    return settings.k


def tune(data: TrainingData, settings: TrainSettings) -> Tuned:
    """Make the model that the settings ask for, validating whatever they leave open."""
    return tune_on(cross_validation(data, settings), settings)


def tune_on(validation: CrossValidation, settings: TrainSettings, validate: bool = False) -> Tuned:
    """`tune`, on given folds. With `validate`, hold rows out even if there is nothing to choose."""
    data = validation.data
    settings = replace(settings, preparation=data.dataset.preparation)
    _check(data, settings)
    is_calibrated = settings.method.screens and settings.classifier.penalties
    is_open = settings.k == "auto" or settings.prefer or is_calibrated
    needs_thresholds = settings.goals or data.dataset.targets.multilabel
    with thread_limit(data.threads):
        if not (is_open or needs_thresholds or validate):
            return _unvalidated(validation, settings)
        try:
            validation.select_everywhere(settings, largest_of(settings, data))
        except TooSmallError as error:
            return replace(_unvalidated(validation, settings), why_not_validated=str(error))
        if is_open:
            return _searched(validation, settings)
        tuned = _unvalidated(validation, settings)
        with stage("Validating"):
            return replace(tuned, held_out=validation.run(tuned.hyperparameters))


def _check(data: TrainingData, settings: TrainSettings) -> None:
    check_class_weights(data.dataset.targets, settings)
    settings.goals.by_class(data.dataset.targets.classes.tolist())  # refuses an unknown class
    if settings.force and isinstance(settings.k, int):
        forced = len(forced_terms(settings.force, Tokenizer(settings.preparation)))
        if forced > settings.k:
            raise InputError(f"k is {settings.k}, but {forced} terms are forced; raise k.")


def _unvalidated(validation: CrossValidation, settings: TrainSettings) -> Tuned:
    data = validation.data
    # With rows too few to validate, dropping terms saves little and risks much.
    k = max(100, 10 * len(data.dataset.targets.classes)) if settings.k == "auto" else settings.k
    wanted = Hyperparameters(k, settings)
    if settings.prefer:
        wanted = OldTerms(validation, settings).smallest_change(wanted)

    def fit(candidate: Hyperparameters) -> Tuned:
        return Tuned(validation.fit(candidate), candidate)

    return _within_size(fit, wanted, data)


def _searched(validation: CrossValidation, settings: TrainSettings) -> Tuned:
    largest = largest_of(settings, validation.data)
    with stage("Validating"):
        search = search_for(validation, settings, largest or 0)
        chosen = search.best()
        bias = search.selection_bias()
        wanted = chosen.hyperparameters
        if settings.prefer:
            wanted = OldTerms(validation, wanted.settings).least_change(chosen)
    is_rough = validation.is_sampled(settings)
    has_curve = settings.k == "auto" and wanted.k == chosen.hyperparameters.k
    curve, objections = search.curve(bias["macro_f1"]) if has_curve else ([], {})

    def trial_of(candidate: Hyperparameters) -> Trial:
        if candidate.k == chosen.hyperparameters.k and chosen.held_out and not is_rough:
            return chosen
        # A preferred model's terms may have seen the held-out rows, so they are not validated.
        size = candidate.k and min(candidate.k, largest or candidate.k)
        return run_trial(validation, Hyperparameters(size, candidate.settings))

    def fit(candidate: Hyperparameters) -> Tuned:
        fitted, trial = side_by_side(
            lambda: validation.fit_unadjusted(candidate), lambda: trial_of(candidate)
        )
        adjustment = trial.hyperparameters.adjustment
        return Tuned(
            validation.adjusted(fitted, candidate._replace(adjustment=adjustment)),
            trial.hyperparameters,
            trial.held_out,
            curve=curve,
            objections=objections,
            size=chosen.hyperparameters.k,
            is_rough=is_rough,
            selection_bias=bias if candidate.k == chosen.hyperparameters.k else {},
        )

    return _within_size(fit, wanted, validation.data)


def _within_size(
    fit: Callable[[Hyperparameters], Tuned], wanted: Hyperparameters, data: TrainingData
) -> Tuned:
    """Fit the wanted model or, if its file is too large, as many terms as there is room for."""
    tuned = fit(wanted)
    settings = wanted.settings
    if (most_bytes := settings.max_bytes) is None:
        return tuned
    reserved = bytes_to_reserve(data, settings)
    terms = len(tuned.fitted.terms)
    size = len(tuned.fitted.model.to_bytes()) + reserved
    if size <= most_bytes:
        return tuned
    options = settings.classifier.for_small_file(settings.classifier_options)
    lean = wanted._replace(settings=replace(settings, classifier_options=options))
    fitting = None
    fewer = fewer_size = 0
    # Size is nearly linear in the terms, so interpolation closes in within a few fits.
    while terms - fewer > max(1, fewer // 50):
        guess = fewer + (terms - fewer) * (most_bytes - fewer_size) // (size - fewer_size)
        guess = min(max(guess, fewer + 1 + fewer // 50), terms - 1)
        tried = fit(lean._replace(k=guess))
        tried_size = len(tried.fitted.model.to_bytes()) + reserved
        if tried_size <= most_bytes:
            fitting = tried
            fewer, fewer_size = guess, tried_size
        else:
            terms, size = guess, tried_size
    if fitting is None:
        raise InputError(
            f"No model fits in {most_bytes:,} bytes; the smallest takes {size:,}, so allow more."
        )
    return fitting
