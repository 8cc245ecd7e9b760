"""The data of the page that `train --report` writes."""

import os
import shlex
from typing import Any

import numpy as np

from termsieve.diagnostics.checks import data_warnings
from termsieve.diagnostics.summary import analyse_errors
from termsieve.report.html import model_report_html
from termsieve.support.errors import InputError, counted
from termsieve.support.files import atomic_write
from termsieve.support.machine import versions
from termsieve.training.defaults import FOLDS
from termsieve.training.guessing import beats_guessing
from termsieve.training.metrics import HeldOutScores
from termsieve.training.train import TrainResult, estimated
from termsieve.workflows.train import summary_of

_LARGEST_MODULE = 20_000_000  # characters; a larger page is too much for most mail
_MOST_CURVES = 24
_WANTED_PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)
_CORNERS = (0.9, 0.8, 0.6, 0.5)  # at which a curve's axes may start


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
    return {
        **summary_of(result),
        **_runnable(result, evidence["private_terms"]),
        "beats_guessing": _beats_guessing(result, scores),
        "quotes": quote_texts,
        "warnings": data_warnings(data.dataset, shared, FOLDS),
        "evidence": evidence,
        "settings": settings,
        "precision_recall": _precision_recall(scores, result.model.classes_.tolist()),
        "versions": versions(),
    }


def _beats_guessing(result: TrainResult, scores: HeldOutScores) -> bool:
    dataset = result.data.dataset
    folds = result.estimate.folds if result.estimate else 0
    rows = dataset.targets.weights.sum() if folds else len(dataset)
    lead = scores.counts.lead_over_chance(result.model.multilabel)
    return beats_guessing(lead, len(np.unique(dataset.groups)) / rows, folds)


def _precision_recall(scores: HeldOutScores, labels: list[Any]) -> dict[str, Any]:
    """Return the weakest classes' curves, each with what a wanted precision would cost."""
    curves = scores.curves
    counts = scores.counts
    places = {label: place for place, label in enumerate(counts.classes.tolist())}
    scored = np.flatnonzero(curves.class_sizes).tolist()
    averages = {number: curves.of_class(number)["average_precision"] for number in scored}

    def drawn(number: int) -> dict[str, Any]:
        place = places[labels[number]]
        own = float(counts.recall[place]), float(counts.precision[place])
        precision, recall = curves.rates(number)
        knee = min(np.nanmax(np.minimum(precision, recall)), *own)
        start = next((corner for corner in _CORNERS if 1 - knee <= (1 - corner) * 0.6), 0.0)
        wanted = [
            {
                "precision": level,
                "recall": curves.most_recall(number, level),
                "option": f"--min-precision {shlex.quote(f'{labels[number]}={level}')}",
            }
            for level in _WANTED_PRECISIONS
        ]
        return {
            "class": str(labels[number]),
            "average_precision": averages[number],
            "start": start,
            "outline": _within(curves.outline(number, start), start),
            "own": own if counts.predicted[place] else None,
            "wanted": wanted,
        }

    weakest = sorted(scored, key=averages.__getitem__)[:_MOST_CURVES]
    return {"classes": list(map(drawn, weakest)), "left_out": len(scored) - len(weakest)}


def _within(outline: list[tuple[float, float]], least: float) -> list[tuple[float, float]]:
    """Cut a curve off where its precision falls below the axis for good."""
    last = max((at for at, (_, precision) in enumerate(outline) if precision >= least), default=0)
    return [(recall, max(precision, least)) for recall, precision in outline[: last + 2]]


def _runnable(result: TrainResult, private_terms: int) -> dict[str, Any]:
    """Return the model as JavaScript for the page, or the reason why there is none."""
    from termsieve.model.export.source import javascript

    if private_terms:
        found = counted(private_terms, "term")
        why = f"It would show {found} of very few texts, which may be somebody's details."
        return {"module": None, "why_no_module": why}
    try:
        module = javascript(result.model.contents)
    except InputError as error:
        return {"module": None, "why_no_module": str(error)}
    if len(module) > _LARGEST_MODULE:
        why = f"It would add {len(module) / 1e6:.0f} MB; train with --max-size 2MB to make it fit."
        return {"module": None, "why_no_module": why}
    return {"module": module}
