"""The data of the page that `train --report` writes."""

import os
from typing import Any

import numpy as np

from termsieve.report.html import model_report_html
from termsieve.support.errors import InputError, counted
from termsieve.support.files import atomic_write
from termsieve.support.machine import versions
from termsieve.training.checks import data_warnings
from termsieve.training.defaults import FOLDS
from termsieve.training.metrics import HeldOutScores
from termsieve.training.summary import analyse_errors
from termsieve.training.train import TrainResult, estimated
from termsieve.workflows.train import summary_of

_MOST_WEIGHTS_IN_A_PAGE = 500_000


def save_report(
    result: TrainResult,
    path: str | os.PathLike[str],
    quote_texts: bool = True,
    name: str = "texts",
    reading: dict[str, Any] | None = None,
) -> None:
    """Write the model's report. Its scores are those of the estimate, from the same rows."""
    with atomic_write(path) as stream:  # opened first, so that a bad path costs no work
        document: dict[str, Any] = _report(estimated(result), quote_texts) | {"name": name}
        document["settings"] |= reading or {}
        stream.write(model_report_html(document).encode(errors="replace"))


def _report(result: TrainResult, quote_texts: bool) -> dict[str, Any]:
    if (scores := result.scores) is None:
        raise InputError(f"The model is trained, but it has no report: {result.why_no_estimate}.")
    data = result.data
    shared = np.zeros(0, np.intp) if data.test is None else data.test.shared_rows
    evidence = analyse_errors(result.model, data.dataset, scores, quote_texts)
    settings = result.tuned.hyperparameters.settings.described()
    if not quote_texts:  # a banned word is often a name
        settings |= {
            name: counted(len(settings[name]), "term")
            for name in settings.keys() & {"ban", "force"}
        }
    curves = scores.curves.weakest(result.model.classes_.tolist())
    return {
        **summary_of(result),
        **_runnable(result, evidence["single_text_terms"]),
        "beats_guessing": _beats_guessing(result, scores),
        "quotes": quote_texts,
        "warnings": data_warnings(data.dataset, shared, FOLDS),
        "evidence": evidence,
        "settings": settings,
        "precision_recall": {"rows": round(scores.counts.rows), **curves},
        "versions": versions(),
    }


def _beats_guessing(result: TrainResult, scores: HeldOutScores) -> bool:
    """Test the held-out answers against chance, one-sided at 5%."""
    dataset = result.data.dataset
    folds = result.estimate.folds if result.estimate else 0
    # Related rows count once, and folds that train on each other's rows double the variance.
    rows = dataset.targets.weights.sum() if folds else len(dataset)
    independent = len(np.unique(dataset.groups)) / rows / (2 if folds > 1 else 1)
    return bool(scores.counts.lead_over_chance(result.model.multilabel) * independent**0.5 > 1.645)


def _runnable(result: TrainResult, hidden_terms: int) -> dict[str, Any]:
    """Return the model as JavaScript for the page, or the reason why there is none."""
    from termsieve.model.export.source import javascript

    model = result.model
    if hidden_terms:
        found = counted(hidden_terms, "term")
        return {"module": None, "why_no_module": f"It would show {found} that only one text has."}
    if len(model.terms_) * min(len(model.classes_), 20) > _MOST_WEIGHTS_IN_A_PAGE:
        return {"module": None, "why_no_module": "It is too large."}
    try:
        return {"module": javascript(model.contents)}
    except InputError as error:
        return {"module": None, "why_no_module": str(error)}
