"""Charts of a comparison: the score against the number of terms, and the mean ranks."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from termsieve.report.comparison import BASELINES, Data, grids_of, rows_of
from termsieve.report.figures import COLOURS, FAINT, INK, PRINT, Drawing, inches, inline_svg, label
from termsieve.report.tables import MEASURES

# With these, no curve depends on its colour, which grey print loses.
_MARKERS = "os^DvPX<>p*"
_DASHES: Any = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.3, 1, 1.3)), (0, (2.2, 1.2)))
_MOST_CURVES = 20


def score_drawing(document: Data, width: str | None) -> Drawing:
    """Return a figure for print, with a panel for each corpus and classifier, and one legend."""
    panels = [(t, grid.classifier) for t in document["trials"] for grid in grids_of(document, t)]
    wide = inches(width or ("column" if len(panels) <= 3 else "page"))
    classifiers = len(panels) // len(document["trials"])
    room = max(1, int(wide / 2.3 + 0.01))
    columns = min(len(panels), classifiers if 1 < classifiers <= room + (room > 2) else room)
    columns = 2 if (len(panels), columns) == (4, 3) else columns
    rows, measure = -(-len(panels) // columns), document["measure"]
    scored = [row for row in document["results"] if row[measure] is not None]
    styles = _colours(scored, measure, _MOST_CURVES)

    def draw(figure: Figure) -> None:
        legend: dict[str, Any] = dict.fromkeys(styles)
        for number, (trial, classifier) in enumerate(panels):
            axes = figure.add_subplot(rows, columns, number + 1)
            own = [row for row in rows_of(trial, scored) if row["classifier"] == classifier]
            legend |= _printed_panel(axes, own, measure, styles)
            title = _panel_title(document, trial, classifier)
            letter = f"({chr(97 + number)}) " * (1 < len(panels) <= 26)
            fits = len(letter) + len(", ".join(title)) < 15 * wide / columns - 6
            axes.set_title(letter + (", " if fits else "\n").join(title), loc="left")
            axes.set_xlabel("Number of terms" * (number + columns >= len(panels)))
            axes.set_ylabel(_capital(MEASURES[measure]) * (number % columns == 0))
        figure.align_ylabels()
        legend = {name: line for name, line in legend.items() if line}
        names = [label(name) for name in legend]
        across = max(1, int(wide / (0.55 + 0.062 * max(map(len, names), default=0))))
        lines = max(1, -(-len(names) // across))
        figure.legend(
            list(legend.values()),
            names,
            loc="outside lower center",
            ncols=max(1, -(-len(names) // lines)),
            frameon=False,
            handlelength=3,
            columnspacing=1.2,
            handletextpad=0.5,
        )
        high = min(0.5 * wide / columns + 0.2, 3) if rows == 1 else 1.8
        figure.set_size_inches(wide, rows * max(high, 1.8) + 0.3 + 0.17 * lines)

    return Drawing(draw, PRINT)


def _panel_title(document: Data, trial: Data, classifier: str) -> list[str]:
    shares = sum(each["corpus"] == trial["corpus"] for each in document["trials"]) > 1
    weighting = document["settings"]["classifiers"][classifier]["weighting"]
    weighting += " weights" * (weighting not in ("counts", "presence"))
    is_named = trial["corpus"] != "texts"  # which is what Python's `compare` calls a lone corpus
    where = ", ".join([label(trial["corpus"])] * is_named + [trial["split"]] * shares)
    return [where] * bool(where) + [f"{classifier} on {weighting}"]


def _printed_panel(
    axes: Axes, rows: list[Data], measure: str, styles: dict[str, int]
) -> dict[str, Any]:
    """Draw opaque lines only, as EPS and many printers have no transparency."""
    legend: dict[str, Any] = {}
    for name, points in _curves(rows).items():
        sizes, scores = [p["terms"] for p in points], [p[measure] for p in points]
        if (number := styles.get(name)) is None:
            legend["other methods"] = axes.plot(sizes, scores, ".-", c="0.75", lw=0.5, zorder=1)[0]
            continue
        colour = COLOURS[number % len(COLOURS)]
        axes.vlines(sizes, *_error_range(points, measure), color=colour, linewidth=0.6)
        (legend[name],) = axes.plot(
            sizes,
            scores,
            color=colour,
            linestyle=_DASHES[number % len(_DASHES)],
            linewidth=1.1,
            marker=_MARKERS[number % len(_MARKERS)],
            markersize=3.8,
            markeredgewidth=0.8,
            markerfacecolor="white" if number % 2 else colour,
            zorder=3 - number / 100,
        )
    every_term = [row[measure] for row in rows if row["method"] == "none"]
    if every_term:
        legend["all terms"] = axes.axhline(max(every_term), color="black", linewidth=0.6)
    sizes = [row["terms"] for row in rows if row["method"] not in BASELINES]
    _label_axes(axes, measure, sizes, most_ticks=6)
    axes.grid(axis="y", color="0.9", alpha=1, linewidth=0.5)
    axes.set_axisbelow(True)
    return legend


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def inline_chart(document: Data, trial: Data, classifier: str, narrow: bool) -> str:
    """Return a comparison's chart as an <svg> element in the colour of the page's text."""
    name = f"c{document['trials'].index(trial)}-{classifier}"
    return _inline(
        lambda axes: _draw(axes, document, trial, classifier, 2 if narrow else 5), name, narrow
    )


def inline_curve(curve: list[Data], narrow: bool) -> str:
    """Return a trained model's score by number of terms as such an element."""

    def draw(axes: Axes) -> None:
        _curve(axes, [{"standard_error": None} | point for point in curve], "macro_f1", 0)
        _ring(axes, next(point for point in curve if point["chosen"]), "macro_f1")
        _label_axes(axes, "macro_f1", [point["terms"] for point in curve])

    return _inline(draw, "curve", narrow)


def _inline(draw: Callable[[Axes], None], name: str, narrow: bool) -> str:
    def on(figure: Figure) -> None:
        figure.set_size_inches((3.7, 3.7) if narrow else (8.6, 4.1))
        draw(figure.add_subplot())

    return inline_svg(on, f"{name}-{int(narrow)}")


def _ring(axes: Axes, point: Data, measure: str) -> None:
    axes.plot(point["terms"], point[measure], "o", ms=13, mfc="none", mec=INK, mew=1.3, zorder=4)


def _draw(axes: Axes, document: Data, trial: Data, classifier: str, legend_columns: int) -> None:
    measure = document["measure"]
    scored = [row for row in rows_of(trial, document["results"]) if row[measure] is not None]
    rows = [row for row in scored if row["classifier"] in (classifier, None)]
    colours, curves, legend = _colours(scored, measure, len(COLOURS)), _curves(rows), {}
    for name, points in curves.items():
        line = _curve(axes, points, measure, colours.get(name))
        legend[name if name in colours else "other methods"] = line
    every_term = [row for row in rows if row["method"] == "none"]
    for row in sorted(every_term, key=lambda row: -row[measure])[:1]:
        line = axes.axhline(row[measure], color=INK, linestyle=(0, (5, 3)), linewidth=1)
        legend[f"all {row['terms']:,.0f} terms"] = line
    for row in rows:  # far below the curves, it would only flatten them
        if row["method"] == "majority" and row[measure] > axes.get_ylim()[0] - 0.03:
            legend["majority class"] = axes.axhline(row[measure], color=FAINT, linestyle=":")
    best = trial["best"]
    if best and best["classifier"] == classifier and best["name"] in curves:
        _ring(axes, best, measure)
    _label_axes(axes, measure, [p["terms"] for points in curves.values() for p in points])
    axes.legend(
        list(legend.values()),
        [label(name) for name in legend],
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
        ncols=max(1, legend_columns - (max(map(len, legend), default=0) > 18)),
        frameon=False,
        columnspacing=1.4,
    )


def _curves(rows: list[Data]) -> dict[str, list[Data]]:
    curves = defaultdict(list)
    for row in rows:
        if row["method"] not in BASELINES:
            curves[row["name"]].append(row)
    return {name: sorted(own, key=lambda row: row["terms"]) for name, own in curves.items()}


def _error_range(points: list[Data], measure: str) -> tuple[list[float], list[float]]:
    """Return one standard error each way, within the range of the measure."""
    pairs = [(point[measure], point["standard_error"] or 0) for point in points]
    return [max(0, s - error) for s, error in pairs], [min(1, s + error) for s, error in pairs]


def _colours(rows: list[Data], measure: str, most: int) -> dict[str, int]:
    """The best methods get a colour, the same one under every classifier."""
    rows = [row for row in rows if row["method"] not in BASELINES]
    ranked = dict.fromkeys(row["name"] for row in sorted(rows, key=lambda row: -row[measure]))
    best = list(ranked)[:most]
    names = dict.fromkeys(row["name"] for row in rows if row["name"] in best)
    return {name: number for number, name in enumerate(names)}


def _curve(axes: Axes, points: list[Data], measure: str, number: int | None) -> Any:
    sizes, scores = [p["terms"] for p in points], [p[measure] for p in points]
    if number is None:
        return axes.plot(sizes, scores, ".-", color=FAINT, linewidth=0.8, alpha=0.5, zorder=1)[0]
    colour, (low, high) = COLOURS[number], _error_range(points, measure)
    if len(points) > 1:
        axes.fill_between(sizes, low, high, color=colour, alpha=0.14, linewidth=0)
    else:
        axes.vlines(sizes, low, high, color=colour, alpha=0.3, linewidth=6)
    return axes.plot(sizes, scores, color=colour, marker=_MARKERS[number], ms=4.5, linewidth=1.9)[0]


def _label_axes(axes: Axes, measure: str, sizes: list[float], most_ticks: int = 9) -> None:
    axes.set(xscale="log", xlabel="terms kept", ylabel=MEASURES[measure])
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + (high - low) / 25)  # room for the ring
    ticks: list[int] = []
    for size in sorted({round(size) for size in sizes}):
        if not ticks or size / ticks[-1] > (max(sizes) / min(sizes)) ** (1 / most_ticks):
            ticks.append(size)
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color=FAINT, alpha=0.25, linewidth=0.7)
