"""Readable text for operating points, precision against recall, and required scores."""

from typing import Any

from termsieve.report.tables import MEASURES, Row, aligned, printable, wrapped
from termsieve.support.errors import counted

_NAMES = MEASURES | {"answered": "share answered", "answered_accuracy": "accuracy of the answers"}
_SHOWN_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
_MOST_CLASSES = 12


def cost_rows(point: dict[str, Any]) -> list[Row]:
    """Return each measure's name, target, and value without and with the thresholds."""
    rows: list[Row] = [
        (f"{measure} of {each['class']}", each[f"min_{measure}"], *each[measure].values())
        for each in _worst_hit(point["classes"])
        for measure in ("precision", "recall")
    ]
    judged = "answered_accuracy" if "answered" in point["overall"] else "accuracy"
    return rows + [
        (_NAMES[measure], point["min_accuracy"] if measure == judged else None, *values.values())
        for measure, values in point["overall"].items()
    ]


def operating_point_text(point: dict[str, Any]) -> str:
    """Format the thresholds that `train` chose, and what they cost."""
    shown = _worst_hit(point["classes"])
    notes = [f"{c['class']} is given above a probability of {c['threshold']:g}." for c in shown]
    if others := point["thresholds"] - len(shown):
        notes.append(
            f"The model has a threshold for {counted(others, 'label')}{' more' if shown else ''}."
        )
    if point["min_confidence"]:
        notes.append(f"No label is given below a confidence of {point['min_confidence']:g}.")
    if "answered" in point["overall"]:
        notes.append("Accuracy, recall and F1 count an unanswered text as a miss.")
    if outside := point["out_of_scope"]:
        texts = counted(outside["texts"], "out-of-scope text")
        notes.append(f"Of the {texts}, {1 - outside['answered']:.1%} get no answer.")
    lines = [("", "target", "without", "with"), *cost_rows(point)]
    if all(target is None for _, target, *_ in lines[1:]):
        lines = [(name, *values) for name, _, *values in lines]
    return (
        f"Thresholds, and their effect on {counted(point['rows'], 'held-out training row')}\n"
        + wrapped(" ".join(notes) or "The model needs no threshold.", "  ")
        + aligned(lines, "  ")
    )


def precision_recall_text(classes: list[dict[str, Any]]) -> str:
    """Format precision and recall at some thresholds, for the classes that do worst."""
    scored = sorted((c for c in classes if c["curve"]), key=lambda c: c["average_precision"])
    lines: list[Row] = [("class", "", *(f"{level:g}" for level in _SHOWN_LEVELS))]
    for each in scored[:_MOST_CLASSES]:
        points = [point for point in each["curve"] if point["threshold"] in _SHOWN_LEVELS]
        lines.append((str(each["class"]), "precision", *(p["precision"] for p in points)))
        lines.append(("", "recall", *(p["recall"] for p in points)))
    hidden = counted(len(scored) - _MOST_CLASSES, "stronger class", "stronger classes")
    more = f"  and {hidden}; --format json lists them all\n" if scored[_MOST_CLASSES:] else ""
    return "If a class is given from this probability upwards\n" + aligned(lines, "  ") + more


def unmet_text(requirement: dict[str, Any]) -> str:
    """Say how a required score was missed."""
    value, least = requirement["value"], requirement["least"]
    if value is None:
        found = "has no test rows"
    else:  # never rounded up to the required value
        found = f"is {value:.3f}" if round(value, 3) < least else f"is {value}"
    return printable(f"Not met: {requirement['measure']} {found}, and {least:g} is required.")


def _worst_hit(classes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if len(classes) <= _MOST_CLASSES:
        return classes
    by_score = sorted(classes, key=lambda c: c["precision"]["after"] * c["recall"]["after"])
    return by_score[:_MOST_CLASSES]
