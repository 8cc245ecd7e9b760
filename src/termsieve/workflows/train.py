"""What `train` tells of a trained model, as plain data."""

from dataclasses import asdict, replace
from typing import Any

from termsieve.support.errors import warn
from termsieve.training.checks import small_classes
from termsieve.training.defaults import FOLDS
from termsieve.training.summary import share_without_terms, top_terms
from termsieve.training.train import TrainResult

_TERMS_PER_CLASS = 6
_SMALL_MODEL = 50  # terms; its summary lists them all


def summarise(result: TrainResult, estimate: bool = True) -> dict[str, Any]:
    """Return what `train` prints, and warn of classes too small to validate."""
    if not estimate:
        result = replace(result, estimate=None, why_no_estimate="none was asked for")
    if result.estimate and result.estimate.folds:
        for finding in small_classes(result.data.dataset, FOLDS):
            warn(finding["message"])
    return summary_of(result)


def summary_of(result: TrainResult) -> dict[str, Any]:
    """Return what `train` prints."""
    settings = result.settings
    dataset = result.data.dataset
    model = result.model
    fitted = result.tuned.fitted
    counts = fitted.terms.counts_in(dataset.corpus)
    rows, class_rows = result.data.row_counts()
    sizes = dict(zip(dataset.targets.classes.tolist(), class_rows.tolist(), strict=True))
    summary = {
        "rows": rows,
        "multilabel": model.multilabel,
        "method": settings.method.name,
        "classifier": settings.classifier.name,
        "terms": len(model.terms_),
        "bytes": len(model.to_bytes()) if settings.classifier.saves else None,
        "without_terms": share_without_terms(counts, dataset),
        "tolerance": settings.tolerance,
        "curve": [
            p._asdict() | {"chosen": p.terms == result.tuned.size} for p in result.tuned.curve
        ],
        "classes": [
            {
                "class": str(each["class"]),
                "rows": int(sizes[each["class"]]),
                "terms": [
                    {n: term[n] for n in ("term", "kind", "matches")} for term in each["terms"]
                ],
            }
            for each in top_terms(model, dataset, counts, _TERMS_PER_CLASS)
        ],
        "all_terms": model.terms_ if len(model.terms_) <= _SMALL_MODEL else None,
        "penalty": getattr(
            result.tuned.hyperparameters.settings.classifier_options, "penalty", None
        ),
        "class_weights": model.contents.rule.class_weights
        and dict(
            zip(map(str, model.classes_.tolist()), model.contents.rule.class_weights, strict=True)
        ),
        "estimate": result.estimate and asdict(result.estimate),
        "operating_point": result.operating_point and result.operating_point.described(),
        "teaching": result.teaching and asdict(result.teaching),
        "why_no_estimate": result.why_no_estimate,
    }
    if dataset.rows_per_weight is not None:
        summary["sample"] = {
            "rows": len(dataset),
            "chosen_rows": fitted.terms.rows,
            "fitted_rows": fitted.rows,
        }
    return summary
