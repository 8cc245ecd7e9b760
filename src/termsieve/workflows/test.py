"""Scoring a saved model on labelled files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from termsieve.counts.spellings import align_labels
from termsieve.model.decisions import THRESHOLDS, check_confidence
from termsieve.model.drift import unlike_estimate
from termsieve.model.model import Model
from termsieve.model.scoring import ConfusionCounts
from termsieve.reading import ReadOptions
from termsieve.streaming.batches import Batches, LabelledBatch, file_rows
from termsieve.streaming.scoring import Scorer, Scores, Total
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, counted, warn
from termsieve.support.memory import MemoryBudget
from termsieve.workflows.files import Resources, streamed
from termsieve.workflows.requirements import Requirement, requirements

_MOST_PERIODS = 12


def score_model(
    model: Model,
    paths: Sequence[str],
    read_options: ReadOptions,
    resources: Resources,
    min_confidences: Sequence[float] = (),
    require: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """Score a model on labelled files; with a split column, on their test rows alone.

    `min_confidences` join the default ones in the table of coverage against accuracy.
    """
    known = model.classes_.tolist()
    fields = model.contents.preparation.fields
    budget = resources.budget
    scorer = _scorer(model, budget, min_confidences)
    required = requirements(require or {}, known)
    read_options = replace(
        read_options, known_labels=tuple(map(str, known)), time=read_options.time or None
    )
    with streamed(paths, read_options, resources, model.contents.about, fields) as (files, cluster):
        data = Batches.of_files(files, budget, cluster)
        # A small file need not be read twice, first for its labels.
        if not cluster and (whole := files.read_within(4 * budget.batch_bytes)):
            shard = partial(file_rows, lambda: iter([whole]), budget.batch_bytes)
            data = Batches([shard], budget)
        scores = _scores(data, scorer)
    return _summary(scorer, scores, required)


def score_columns(
    model: Model,
    texts: Any,
    labels: Any,
    require: Mapping[str, float] | None,
    times: Any,
    fields: Mapping[str, Any],
) -> dict[str, Any]:
    """Score a model on texts and labels in memory, or on columns of a Dask DataFrame."""
    budget = MemoryBudget.of(None)
    scorer = _scorer(model, budget)
    required = requirements(require or {}, model.classes_.tolist())
    data = Batches.of_columns([texts, labels, None, None, times], budget, fields)
    return _summary(scorer, _scores(data, scorer), required)


def _scores(data: Batches, scorer: Scorer) -> Scores | None:
    data, skipped = data.with_summary("Counting rows", _unlabelled)
    scores = data.map_reduce("Predicting", scorer)
    if unlabelled := skipped():
        warn(f"Skipped {counted(unlabelled.count, 'row')} without a label.")
    return scores


def _scorer(model: Model, budget: MemoryBudget, min_confidences: Sequence[float] = ()) -> Scorer:
    known = model.classes_.tolist()
    own = model.contents.rule.min_confidence
    thresholds = sorted({*THRESHOLDS, own, *map(check_confidence, min_confidences)})
    return Scorer(model, budget.rows_at_once(len(known)), None, thresholds)


def _summary(scorer: Scorer, scores: Scores | None, required: list[Requirement]) -> dict[str, Any]:
    if scores is None:
        raise InputError(
            "There is no labelled row to test on; check the labels, or give --no-split to score "
            "the training rows too."
        )
    contents = scorer.model.contents
    labels = sorted(scores.labels)
    known = contents.classes.tolist()
    spelled = align_labels(labels, known)
    _check_known(labels, spelled, known)
    outcome = scores.held_out.counts.among(list(dict.fromkeys(spelled + known)))
    summary = _details(outcome)
    numbers = {label: number for number, label in enumerate(known)}
    curves = scores.held_out.curves
    for each in summary["classes"]:
        number, rows = numbers.get(each["class"]), each.pop("rows")
        found: dict[str, Any] = {"average_precision": None, "curve": []}
        each |= (found if number is None else curves.of_class(number)) | {"rows": rows}
    summary["coverage"] = [point._asdict() for point in scores.coverage(scorer.thresholds)]
    summary["periods"] = _periods(scores.by_day)
    summary["drift"] = unlike_estimate(
        contents, summary["rows"], curves.class_sizes, outcome.accuracy, outcome.macro_f1
    )
    for finding in summary["drift"]:
        warn(finding)
    checked = [requirement.checked(summary) for requirement in required]
    return summary | {"requirements": checked, "passed": all(each["met"] for each in checked)}


def _periods(by_day: Mapping[np.datetime64, Array]) -> list[dict[str, Any]] | None:
    """Return the scores by the shortest kind of period of which there are few enough."""
    if not by_day:
        return None
    days = np.array(sorted(by_day))
    months = days.astype("datetime64[M]")
    mondays = days - (days.view(np.int64) + 3) % 7
    quarters = months - months.view(np.int64) % 3
    for starts in days, mondays, months, quarters, days.astype("datetime64[Y]"):
        if len(np.unique(starts)) <= _MOST_PERIODS:
            break
    found = []
    for start in np.unique(starts):
        own = days[starts == start]
        rows, answered, right = np.sum([by_day[day] for day in own], axis=0).tolist()
        span = {"start": str(own[0]), "end": str(own[-1]), "rows": int(rows)}
        found.append(span | {"accuracy": right / rows, "answered": answered / rows})
    return found


def _unlabelled(rows: LabelledBatch) -> Total | None:
    return Total(len(rows.unlabelled)) if len(rows.unlabelled) else None


def _check_known(labels: list[str], spelled: list[Any], known: list[Any]) -> None:
    unknown = [label for label in spelled if label not in set(known)]
    if labels and len(unknown) == len(labels):
        raise InputError(
            f"The model knows none of these labels, such as {labels[0]!r}: its classes are such "
            f"as {known[0]!r}. Give the right column with --label."
        )
    if unknown:
        warn(f"The model never saw {counted(len(unknown), 'label')} here, such as {unknown[0]!r}.")


def _headline(outcome: ConfusionCounts) -> dict[str, Any]:
    return {
        "rows": int(outcome.rows),
        "accuracy": outcome.accuracy,
        "macro_f1": outcome.macro_f1,
        "micro_f1": outcome.micro_f1,
        "answered": outcome.answered,
        "answered_accuracy": outcome.answered_accuracy,
        "without_terms": outcome.rows_without_terms / outcome.rows,
    }


def _details(outcome: ConfusionCounts) -> dict[str, Any]:
    labels = outcome.classes.tolist()
    shown = outcome.in_play
    precision, recall, f1 = (m.tolist() for m in (outcome.precision, outcome.recall, outcome.f1))
    classes = [
        {
            "class": labels[c],
            "precision": precision[c],
            "recall": recall[c],
            "f1": f1[c],
            "rows": int(outcome.actual[c]),
        }
        for c in shown[np.argsort(-outcome.actual[shown], kind="stable")]
    ]
    cells = outcome.confusions.tocoo()
    confusions = [
        {
            "label": labels[cells.row[i]],
            "predicted": labels[cells.col[i]],
            "rows": int(cells.data[i]),
        }
        for i in np.lexsort((cells.col, cells.row, -cells.data))
    ]
    return _headline(outcome) | {"classes": classes, "confusions": confusions}
