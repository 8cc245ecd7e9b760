"""What `train` tells of a trained model, as plain data."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from termsieve.diagnostics.checks import small_classes
from termsieve.diagnostics.summary import share_without_terms, top_terms
from termsieve.model.export.limits import why_not_exported
from termsieve.support.errors import warn
from termsieve.training.defaults import FOLDS
from termsieve.training.periods import why_not_in_time
from termsieve.training.train import TrainResult
from termsieve.workflows.unused_columns import advice_on_columns

if TYPE_CHECKING:
    from termsieve.reading import Source

_TERMS_PER_CLASS = 6
_SMALL_MODEL = 50  # terms; its summary lists them all


def summarise(
    result: TrainResult, estimate: bool = True, files: "Source | None" = None
) -> dict[str, Any]:
    """Return what `train` prints, and warn of classes too small to validate.

    With the open `files`, also say which of their unused columns would help.
    """
    if not estimate:
        result = replace(result, estimate=None, why_no_estimate="none was asked for")
    if result.estimate and result.estimate.folds and not result.estimate.periods:
        for finding in small_classes(result.data.dataset, FOLDS):
            warn(finding["message"])
    dataset = result.data.dataset
    advice = advice_on_columns(dataset, files, lambda: result.tuned.held_out) if files else []
    return summary_of(result) | {"columns": advice}


def summary_of(result: TrainResult) -> dict[str, Any]:
    """Return what `train` prints."""
    settings = result.settings
    dataset = result.data.dataset
    model = result.model
    tuned = result.tuned
    fitted = tuned.fitted
    searched = (result.data.sample or result.data).dataset  # enough to show the leading terms
    leading = top_terms(model, searched, fitted.terms.counts_in(searched.corpus), _TERMS_PER_CLASS)
    rows, class_rows = result.data.row_counts()
    sizes = dict(zip(dataset.targets.classes.tolist(), class_rows.tolist(), strict=True))
    summary = {
        "rows": rows,
        "multilabel": model.multilabel,
        "method": settings.method.name,
        "classifier": settings.classifier.name,
        "terms": len(model.terms_),
        "bytes": len(model.to_bytes()),
        "without_terms": share_without_terms(fitted.terms.counts_in(dataset.corpus), dataset),
        "tolerance": settings.tolerance if settings.has_own_tolerance else None,
        "character_ngrams": tuned.hyperparameters.settings.character_ngrams,
        "fields": [field.name for field in model.contents.preparation.fields],
        "time_column": result.data.metadata.time_column,
        "why_not_in_time": why_not_in_time(dataset),
        "why_not_exported": why_not_exported(model.contents.preparation, settings.classifier.name),
        "curve": [
            p._asdict()
            | {"chosen": p.terms == tuned.size, "objection": tuned.objections.get(p.terms)}
            for p in tuned.curve
        ],
        "curve_is_of_sample": tuned.is_rough,
        "classes": [
            {
                "class": str(each["class"]),
                "rows": int(sizes[each["class"]]),
                "terms": [
                    {n: term[n] for n in ("term", "kind", "matches")} for term in each["terms"]
                ],
            }
            for each in sorted(leading, key=lambda each: -sizes[each["class"]])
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
