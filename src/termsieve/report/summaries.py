"""Readable text for the results of `train`, `test`, `inspect` and `predict --explain`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from termsieve.report.decisions import operating_point_text, precision_recall_text
from termsieve.report.tables import Row, aligned, printable, wrapped
from termsieve.support.errors import counted

Summary = dict[str, Any]

_MOST_LINES = 25  # of any list; JSON has them all
_BAR = 30
_LOWER = "scores lower"  # the objection to a size that the curve itself shows

Explanation: TypeAlias = Any  # as `termsieve.model` makes them; this layer does not import it

_MOST_TERMS = 10  # of an explanation; JSON and CSV have them all


def training_text(summary: Summary) -> str:
    """Format the summary of `train`."""
    classes = summary["classes"]
    rows = counted(summary["rows"], "row") if summary["rows"] else "their descriptions"
    blocks = [
        f"Learned {counted(len(classes), 'class', 'classes')} from {rows} with "
        f"{counted(summary['terms'], 'term')} ({summary['method']}, {summary['classifier']}).\n"
    ]
    if sample := summary.get("sample"):
        blocks[0] += (
            f"Of those rows, {sample['rows']:,} served for validation, {sample['chosen_rows']:,} "
            f"to choose the terms and {sample['fitted_rows']:,} to fit the classifier.\n"
        )
    if summary["character_ngrams"]:
        blocks[0] += "The texts are not prose, and character n-grams validated clearly better.\n"
    if summary["curve"]:
        blocks.append(_curve_text(summary))
    blocks.append(_estimate_text(summary))
    if summary["teaching"]:
        blocks.append(_teaching_text(summary["teaching"]))
    if summary["operating_point"]:
        blocks.append(operating_point_text(summary["operating_point"]))
    listed = [(str(each["class"]), each["rows"], _terms_text(each["terms"])) for each in classes]
    blocks.append("Best terms\n" + _capped([("class", "rows", "terms"), *listed], "classes"))
    shown = {term["term"] for each in classes[:_MOST_LINES] for term in each["terms"]}
    if others := [term for term in summary["all_terms"] or () if term not in shown]:
        blocks[-1] += wrapped("The other terms: " + ", ".join(others))
    if weights := summary["class_weights"]:
        label = max(weights, key=weights.get)
        blocks.append(
            wrapped(
                f"The decision favours small classes: the probability of {label} counts "
                f"{weights[label]:.3g} times. To turn that off, give --class-weight none."
            )
        )
    blocks += [wrapped(printable(each["message"])) for each in summary.get("columns", ())]
    if summary["why_not_exported"]:
        blocks.append(wrapped(summary["why_not_exported"]))
    size = f"{summary['bytes'] / 1000:,.1f} kB"
    saved = f"Saved {summary['model']} ({size})." if summary["model"] else None
    blocks.append(
        _without_terms_text(summary)
        + printable(saved or f"The model takes {size}; give -o FILE to save it.")
        + "\n"
    )
    return "\n".join(blocks)


def scores_text(summary: Summary) -> str:
    """Format the scores of `test`."""
    overall: list[Row] = [
        ("rows", summary["rows"]),
        ("accuracy", summary["accuracy"]),
        ("macro-F1", summary["macro_f1"]),
        ("micro-F1", summary["micro_f1"]),
        ("without terms", summary["without_terms"]),
    ]
    if summary["answered"] < 1:
        overall.insert(1, ("share answered", summary["answered"]))
        overall.insert(2, ("accuracy of the answers", summary["answered_accuracy"]))
    classes = [
        {name.replace("_", " "): value for name, value in each.items() if name != "curve"}
        for each in summary["classes"]
    ]
    blocks = [aligned(overall), _listing(classes, "classes")]
    if summary["periods"]:
        blocks.append("By period\n" + _periods_text(summary["periods"]))
    blocks.append(precision_recall_text(summary["classes"]))
    if summary["confusions"]:
        blocks.append("Commonest confusions\n" + _listing(summary["confusions"][:10], ""))
    return "\n".join(blocks)


def inspection_text(summary: Summary) -> str:
    """Format the summary of `inspect`."""
    repeats = f"{summary['repeats']:,}"
    overall: list[Row] = [
        ("rows", f"{summary['rows']:,}"),
        ("text column", summary["text_column"]),
        ("label column", summary["label_column"]),
        ("labels per row", "several" if summary["multilabel"] else "one"),
        ("without a label", f"{summary['unlabelled']:,}"),
        ("empty texts", f"{summary['empty_texts']:,}"),
        ("exact repeats", f"about {repeats}" if summary.get("repeats_estimated") else repeats),
    ]
    if summary["near_duplicates"] is not None:
        overall.append(("near duplicates", f"{summary['near_duplicates']:,}"))
    labels = _capped([("label", "rows"), *summary["labels"].items()], "labels")
    warnings = "".join(f"\n{wrapped(each['message'])}" for each in summary["warnings"])
    return aligned(overall) + "\n" + labels + warnings


def explanations_text(
    columns: Sequence[str], batches: Iterable[list[Row]], colour: bool
) -> Iterator[str]:
    """Yield a paragraph per label of each text: the answer, marked text and contributions."""
    kept_columns = columns[: columns.index("prediction")]
    number = 0
    for rows in batches:
        paragraphs = []
        for row in rows:
            number += 1
            cells = (f"{name}={value}" for name, value in zip(kept_columns, row, strict=False))
            heading = printable("  ".join([f"{number}.", *cells]))
            answered = row[len(kept_columns)] is not None
            for explanation in row[-1] if isinstance(row[-1], list) else [row[-1]]:
                paragraphs.append(f"{heading}  {_reading(explanation, answered, colour)}\n")
            if row[-1] == []:
                paragraphs.append(f"{heading}  no label\n\n")
        yield "".join(paragraphs)


def coverage_text(summary: dict[str, Any], asked: Collection[float] = ()) -> str:
    """Format coverage and accuracy at each confidence threshold.

    A threshold that answers the same texts as the one before is left out, unless asked for.
    """
    lines: list[Row] = [("confidence", "answered", "coverage", "accuracy")]
    for point in summary["coverage"]:
        threshold, *figures = point.values()
        if point["answered"] != lines[-1][1] or threshold in asked:
            lines.append((f"{threshold:g}", *figures))
    return "With predict --min-confidence\n" + aligned(lines, "  ")


def _without_terms_text(summary: Summary) -> str:
    estimate = summary["estimate"]
    rows = "training texts"
    if estimate:
        rows = "held-out texts" if estimate["folds"] else "test rows"
    return f"{(estimate or summary)['without_terms']:.1%} of the {rows} have none of the terms.\n"


def _curve_text(summary: Summary) -> str:
    curve = summary["curve"]
    chosen = next(point for point in curve if point["chosen"])
    best = max(curve, key=lambda point: point["macro_f1"])
    rows: list[Row] = [("terms", "macro-F1", "")]
    for point in curve:
        note = "#" * round(_BAR * point["macro_f1"])
        looks_as_good = round(point["macro_f1"], 3) >= round(chosen["macro_f1"], 3)
        if point["chosen"]:
            note += " chosen"
        elif point["terms"] < chosen["terms"] and (looks_as_good or point["objection"] != _LOWER):
            note += f" but {point['objection']}"
        rows.append((point["terms"], point["macro_f1"], note))
    text = "Validated score by number of terms\n" + aligned(rows, "  ")
    if summary["curve_is_of_sample"]:
        text += "  These sizes were tried on a sample of the rows; the estimate is for all rows.\n"
    loss = best["macro_f1"] - chosen["macro_f1"]
    if loss >= 0.0005 and best["terms"] > chosen["terms"]:
        text += f"  The chosen size gives up {loss:.3f} against {best['terms']:,} terms.\n"
    if summary["terms"] < 0.98 * chosen["terms"]:
        text += f"  The model has {summary['terms']:,} of them.\n"
    return text


def _estimate_text(summary: Summary) -> str:
    estimate = summary["estimate"]
    if estimate is None:
        return wrapped(f"No estimate: {summary['why_no_estimate']}.")
    names = ["accuracy", "macro_f1"]
    intervals = ["{:.3f}–{:.3f}".format(*estimate[f"{name}_interval"]) for name in names]
    if summary["multilabel"]:
        names.append("micro_f1")
        intervals.append("")
    lines: list[Row] = [
        ("", *(name.replace("_f1", "-F1") for name in names)),
        ("this model", *(estimate[name] for name in names)),
        ("95% interval", *intervals),
        ("majority class", *(estimate["majority"][name] for name in names)),
    ]
    text = f"Estimate on {_estimated_on(summary)}\n" + aligned(lines, "  ")
    if repeats := estimate["repeats"]:
        text += wrapped(
            f"That is for new texts. {repeats['share']:.0%} of the rows repeat another, and on "
            f"such repeats accuracy is {repeats['accuracy']:.3f} and macro-F1 "
            f"{repeats['macro_f1']:.3f}.",
            "  ",
        )
    if estimate["periods"]:
        text += "\nEach period, from the rows before it\n" + _periods_text(estimate["periods"])
    if summary["why_not_in_time"]:
        column = summary["time_column"]
        dates = f"The dates in {printable(repr(column))}" if column else "The dates"
        text += wrapped(f"{dates} are not used: {summary['why_not_in_time']}.", "  ")
    return text


def _estimated_on(summary: Summary) -> str:
    estimate = summary["estimate"]
    rows = counted(estimate["rows"], "row")
    if estimate["periods"]:
        column = printable(repr(summary["time_column"] or "date"))
        return f"the newest {rows} by {column}; --no-time uses folds instead"
    if estimate["folds"]:
        return f"{rows} held out, in {estimate['folds']} of 5 folds"
    return f"the {rows} marked for testing"


def _periods_text(periods: list[Summary]) -> str:
    names = ["start", "end", "rows", "accuracy"]
    if "macro_f1" in periods[0]:
        names.append("macro_f1")
    elif any(period["answered"] < 1 for period in periods):
        names.append("answered")
    heading = tuple(name.replace("_f1", "-F1") for name in names)
    return aligned([heading, *(tuple(each[name] for name in names) for each in periods)], "  ")


def _teaching_text(teaching: Summary) -> str:
    gifts = []
    if teaching["words"]:
        gifts.append(f"weighed {counted(teaching['words'], 'word')} by their meaning")
    if teaching["unlabelled"] or not gifts:
        used = counted(teaching["used"], "distinct text")
        gifts.append(f"labelled {used} from {counted(teaching['unlabelled'], 'unlabelled row')}")
    texts = f"The teacher {printable(teaching['teacher'])} {' and '.join(gifts)}."
    if teaching["described"]:
        texts += f" It had {counted(teaching['described'], 'description')} of classes."
    if teaching["taught"] is None:
        return wrapped(f"{texts} There are too few labels to check that this helped.")
    verdict = (
        "Teaching validated better on held-out real labels, so this is the taught model."
        if teaching["kept"]
        else "Teaching did not validate better on held-out real labels, so this model is untaught."
    )
    lines = [
        (name, teaching[name]["accuracy"], teaching[name]["macro_f1"], error)
        for name, error in zip(("taught", "untaught"), teaching["brier_scores"], strict=True)
    ]
    return wrapped(f"{texts} {verdict}") + aligned(
        [("", "accuracy", "macro-F1", "Brier score (lower is better)"), *lines], "  "
    )


def _terms_text(terms: list[Summary]) -> str:
    def shown(term: Summary) -> str:
        name = f'"{term["term"]}"' if term["kind"] == "phrase" else term["term"]
        return f"{name} ({', '.join(term['matches'][:2])})" if term["matches"] else name

    return "  ".join(map(shown, terms))


def _listing(records: list[Summary], noun: str) -> str:
    rows = [[str(v) if i == 0 else v for i, v in enumerate(r.values())] for r in records]
    return _capped([list(records[0]), *rows], noun) if records else ""


def _capped(lines: list[Row], noun: str) -> str:
    hidden = len(lines) - 1 - _MOST_LINES
    if hidden < 2:
        return aligned(lines, "  ")
    more = f"  and {hidden:,} more {noun}; --format json lists them all\n"
    return aligned(lines[: _MOST_LINES + 1], "  ") + more


def _reading(explanation: Explanation, answered: bool, colour: bool) -> str:
    answer = f"{printable(str(explanation.label))} {explanation.probability:.3f}"
    terms, rest = explanation.terms[:_MOST_TERMS], explanation.terms[_MOST_TERMS:]
    amounts = [f"{printable(term.term)} {term.contribution:+.2f}" for term in terms]
    if rest:
        amounts.append(f"{len(rest):,} more {sum(term.contribution for term in rest):+.2f}")
    sums = ", ".join([*(amounts or ["no term matched"]), f"bias {explanation.bias:+.2f}"])
    lines = [
        answer if answered else f"no prediction (likeliest: {answer})",
        explanation.highlighted(colour),
        *(map(printable, explanation.steps) if explanation.steps else [sums]),
        *([printable(explanation.decision)] if explanation.decision else []),
    ]
    return "\n    ".join(lines) + "\n"
