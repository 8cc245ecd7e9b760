"""From selected terms to a model: weighting, the classifier, calibration and the decision rule."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from time import perf_counter

import msgspec
import numpy as np

from termsieve.classifiers.calibration import Calibration, log_odds
from termsieve.counts.matrices import with_values
from termsieve.counts.table import CountTable, count_table
from termsieve.counts.targets import Targets
from termsieve.linear.schemes import SCHEMES
from termsieve.model.contents import ModelData
from termsieve.model.decisions import DecisionRule
from termsieve.model.linear import AnyLinear, SparseLinear, nonzero_rows
from termsieve.model.model import Model
from termsieve.support.arrays import Array, SparseRows, significant
from termsieve.support.errors import InputError
from termsieve.support.parallel import stage
from termsieve.training.settings import TrainSettings
from termsieve.training.trainer import SelectedTerms, TrainingData

_TINY_CLASS, _USUAL_PENALTY = 5, 0.1


@dataclass(frozen=True)
class Fitted:
    """A model, with the selection that it was fitted to."""

    model: Model
    terms: SelectedTerms
    rows: int  # that the classifier was fitted on
    seconds: float


class Adjustment(msgspec.Struct, frozen=True):
    """What validation found for a fitted classifier. The defaults are for one that had none."""

    calibration: Calibration | None = None
    class_weight_exponent: float = 0.5  # in the decision: from 0 for none to 1 for "balanced"

    def calibrated(self, probabilities: Array, multilabel: bool) -> Array:
        """Return a classifier's probabilities as they are after calibration."""
        if self.calibration is None:
            return probabilities
        return self.calibration.probabilities(log_odds(probabilities, multilabel), not multilabel)


def fit_classifier(
    data: TrainingData, terms: SelectedTerms, settings: TrainSettings, factors: Array | None = None
) -> Fitted:
    """Weight the counts of the terms, and fit the classifier to them.

    `factors` multiply the rows' weights: there is one for each class, or one for all.
    """
    if len(terms) == 0:
        raise InputError(f"{settings.method.name} kept no term; loosen its limits.")
    task = data.fitting_task(terms, settings)
    start = perf_counter()
    targets = task.targets
    with stage("Fitting the classifier"):
        table = count_table(task.matrix, targets)
        weighting = SCHEMES[settings.weighting](table)
        features = with_values(task.matrix, weighting.apply(SparseRows.of(task.matrix)).values)
        if factors is not None:
            by_row = factors if len(factors) == 1 else factors[targets.codes]
            targets = replace(targets, weights=targets.weights * by_row)
        targets = _lifting_tiny_classes(with_class_weights(targets, settings), table, settings)
        weighted = replace(task, matrix=features, targets=targets)
        predictor = settings.classifier.fit(weighted, settings.classifier_options)
    about = msgspec.structs.replace(
        data.metadata, method=settings.method.name, classifier=settings.classifier.name
    )
    rule = decision_rule(task.targets, settings, Adjustment().class_weight_exponent)
    contents = ModelData(
        settings.preparation, terms.vocabulary, weighting, predictor, targets.classes, rule, about
    )
    return Fitted(Model(contents), terms, len(targets), perf_counter() - start)


def _lifting_tiny_classes(targets: Targets, table: CountTable, settings: TrainSettings) -> Targets:
    """Weight a tiny class that has terms of its own, so that they can outweigh its bias."""
    is_default = settings.method.screens and settings.classifier.penalties
    if not is_default or settings.class_weight != "auto" or targets.multilabel:
        return targets
    sizes = targets.class_sizes.clip(1)
    if sizes.min() >= _TINY_CLASS:
        return targets
    cells = table.documents.rows[: len(sizes)].tocoo()
    has_own = np.bincount(cells.row, 2 * cells.data > table.documents.total[cells.col], len(sizes))
    firmness = max((settings.classifier_options.penalty or 0) / _USUAL_PENALTY, 1)
    by_class = np.where((sizes < _TINY_CLASS) & (has_own > 0), firmness * _TINY_CLASS / sizes, 1)
    return replace(targets, weights=targets.weights * by_class[targets.codes])


def adjusted(
    model: Model, adjustment: Adjustment, targets: Targets, settings: TrainSettings
) -> Model:
    """Calibrate a model and set its decision rule. `targets` are the labels that were validated."""
    contents = model.contents
    known = np.isin(targets.classes, model.classes_)
    predictor = contents.predictor
    if adjustment.calibration and isinstance(predictor, AnyLinear):
        largest_value = np.inf if contents.weighting.pivot is None else 1.0
        predictor = adjustment.calibration.apply(predictor, known, largest_value)
    weights = decision_rule(targets, settings, adjustment.class_weight_exponent).class_weights
    weights = weights and tuple(compress(weights, known))
    rule = msgspec.structs.replace(contents.rule, class_weights=weights)
    return Model(replace(contents, predictor=predictor, rule=rule))


def without_idle_terms(fitted: Fitted, forced: int) -> Fitted:
    """Drop the terms of a linear model that have no weight, except for the first `forced`."""
    contents = fitted.model.contents
    if not isinstance(linear := contents.predictor, AnyLinear):
        return fitted
    cells = linear.weights if isinstance(linear, SparseLinear) else nonzero_rows(linear.weights)
    is_kept = np.diff(cells.offsets) > 0
    is_kept[:forced] = True
    if is_kept.all() or not is_kept.any():
        return fitted
    kept = np.flatnonzero(is_kept)
    if isinstance(linear, SparseLinear):
        offsets = np.append(cells.offsets[kept], cells.offsets[-1])
        predictor: AnyLinear = replace(linear, weights=cells._replace(offsets=offsets))
    else:
        predictor = replace(linear, weights=linear.weights[kept])
    terms = fitted.terms.take(kept)
    weighting = replace(contents.weighting, scales=contents.weighting.scales[kept])
    fewer = replace(contents, vocabulary=terms.vocabulary, weighting=weighting, predictor=predictor)
    return replace(fitted, model=Model(fewer), terms=terms)


def decision_rule(targets: Targets, settings: TrainSettings, exponent: float) -> DecisionRule:
    """Return how probabilities become labels. This is where "auto" favours small classes."""
    if targets.multilabel:
        return DecisionRule("one-or-more" if np.diff(targets.membership.indptr).all() else "any")
    if not (settings.class_weight == "auto" and settings.classifier.favours_small_classes):
        return DecisionRule()
    weights = significant((targets.class_sizes.max() / targets.class_sizes) ** exponent, 3)
    return DecisionRule(class_weights=tuple(weights.tolist()) if weights.max() > 1.05 else None)


def with_class_weights(targets: Targets, settings: TrainSettings) -> Targets:
    """Multiply the rows' weights by the class weights that the user gave, if any."""
    choice = settings.class_weight
    if isinstance(choice, Mapping):
        by_class = np.array([choice.get(label, 1.0) for label in targets.classes.tolist()])
        return replace(targets, weights=targets.weights * by_class[targets.codes])
    return targets.balanced() if choice == "balanced" else targets
