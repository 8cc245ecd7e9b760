"""The chart of the score against the number of terms, for print and for pages."""

from collections import defaultdict
from typing import Any

from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from termsieve.report.comparison import BASELINES, Data, grids_of, rows_of
from termsieve.report.figures import COLOURS, FAINT, INK, PRINT, Drawing, inches, inline_svg, label
from termsieve.report.tables import MEASURES

# With these, no curve depends on its colour, which grey print loses.
_MARKERS = "os^DvPX<>p*"
_DASHES: Any = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.3, 1, 1.3)), (0, (2.2, 1.2)))
_MOST_CURVES = 20
_MOST_TICKS = 6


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
    styles = _styles(scored, measure, _MOST_CURVES, document["against"])

    def draw(figure: Figure) -> None:
        legend: dict[str, Any] = dict.fromkeys(styles)
        for number, (trial, classifier) in enumerate(panels):
            axes = figure.add_subplot(rows, columns, number + 1)
            own = [row for row in rows_of(trial, scored) if row["classifier"] == classifier]
            legend |= _panel(axes, own, measure, styles, document["against"])
            axes.grid(axis="y", color="0.9", alpha=1, linewidth=0.5)
            title = _panel_title(document, trial, classifier)
            letter = f"({chr(97 + number)}) " if 1 < len(panels) <= 26 else ""
            fits = len(letter) + len(", ".join(title)) < 15 * wide / columns - 6
            axes.set_title(letter + (", " if fits else "\n").join(title), loc="left")
            axes.set_xlabel("Number of terms" if number + columns >= len(panels) else "")
            axes.set_ylabel("" if number % columns else _capital(MEASURES[measure]))
        figure.align_ylabels()
        lines = _legend(figure, legend, document["against"], wide)
        high = min(0.5 * wide / columns + 0.2, 3) if rows == 1 else 1.8
        figure.set_size_inches(wide, rows * max(high, 1.8) + 0.3 + 0.17 * lines)

    return Drawing(draw, PRINT)


def _panel_title(document: Data, trial: Data, classifier: str) -> list[str]:
    shares = sum(each["corpus"] == trial["corpus"] for each in document["trials"]) > 1
    weighting = document["settings"]["classifiers"][classifier]["weighting"]
    if weighting not in ("counts", "presence"):
        weighting += " weights"
    # Python's `compare` calls a lone corpus "texts".
    where = [] if trial["corpus"] == "texts" else [label(trial["corpus"])]
    if shares:
        where.append(trial["split"])
    return [*filter(None, [", ".join(where)]), f"{classifier} on {weighting}"]


def _panel(
    axes: Axes,
    rows: list[Data],
    measure: str,
    styles: dict[str, int],
    bold: str | None = None,
    ink: str = "black",
) -> dict[str, Any]:
    """Draw each method's curve, and return the legend's lines. The method `bold` stands out.

    All is opaque, as EPS and many printers have no transparency. Sizes follow that of the text.
    """
    scale = rcParams["font.size"] / 8
    legend: dict[str, Any] = {}
    for name, points in _curves(rows).items():
        sizes, scores = [p["terms"] for p in points], [p[measure] for p in points]
        if (number := styles.get(name)) is None:
            legend["other methods"] = axes.plot(sizes, scores, ".-", c=FAINT, lw=0.5, zorder=1)[0]
            continue
        colour = COLOURS[number % len(COLOURS)]
        axes.vlines(sizes, *_error_range(points, measure), color=colour, linewidth=0.6 * scale)
        (legend[name],) = axes.plot(
            sizes,
            scores,
            color=colour,
            linestyle="-" if name == bold else _DASHES[number % len(_DASHES)],
            linewidth=(2.2 if name == bold else 1.1) * scale**2,
            marker=_MARKERS[number % len(_MARKERS)],
            markersize=3.8 * scale,
            markeredgewidth=0.8,
            markerfacecolor="white" if number % 2 else colour,
            zorder=3.5 if name == bold else 3 + number / 100,  # dashes let the first show through
        )
    every_term = [row[measure] for row in rows if row["method"] == "none"]
    if every_term:
        legend["all terms"] = axes.axhline(max(every_term), color=ink, linewidth=0.6)
    _label_axes(axes, measure, [row["terms"] for row in rows if row["method"] not in BASELINES])
    return legend


def _legend(figure: Figure, lines: dict[str, Any], bold: str | None, wide: float) -> int:
    """Put a legend under a figure of this width, and return its number of rows."""
    lines = {name: line for name, line in lines.items() if line}
    names = [label(name) for name in lines]
    entry = (0.55 + 0.062 * max(map(len, names), default=0)) * rcParams["font.size"] / 8
    rows = max(1, -(-len(names) // max(1, int(wide / entry))))
    legend = figure.legend(
        list(lines.values()),
        names,
        loc="outside lower center",
        ncols=max(1, -(-len(names) // rows)),
        frameon=False,
        handlelength=3,
        columnspacing=1.2,
        handletextpad=0.5,
    )
    for name, text in zip(lines, legend.get_texts(), strict=True):
        text.set_fontweight("bold" if name == bold else "normal")
    return rows


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def inline_chart(document: Data, trial: Data, classifier: str, narrow: bool) -> str:
    """Return one panel as an <svg> element in the colour of the page's text."""
    measure = document["measure"]
    bold = document["against"]
    best = trial["best"]
    scored = [row for row in rows_of(trial, document["results"]) if row[measure] is not None]
    rows = [row for row in scored if row["classifier"] in (classifier, None)]

    def draw(figure: Figure) -> None:
        axes = _page_axes(figure, narrow)
        lines = _panel(axes, rows, measure, _styles(scored, measure, len(COLOURS), bold), bold, INK)
        if best and best["classifier"] == classifier and best["method"] not in BASELINES:
            _ring(axes, best, measure)
        _legend(figure, lines, bold, figure.get_figwidth())

    return inline_svg(draw, f"c{document['trials'].index(trial)}-{classifier}-{int(narrow)}")


def inline_curve(curve: list[Data], narrow: bool) -> str:
    """Return a trained model's score by number of terms as such an element."""
    rows = [{"standard_error": None} | point | {"name": "", "method": ""} for point in curve]

    def draw(figure: Figure) -> None:
        axes = _page_axes(figure, narrow)
        _panel(axes, rows, "macro_f1", {"": 0})
        for point in curve:
            if point["chosen"]:
                _ring(axes, point, "macro_f1")

    return inline_svg(draw, f"curve-{int(narrow)}")


def _page_axes(figure: Figure, narrow: bool) -> Axes:
    figure.set_size_inches((3.7, 3.7) if narrow else (8.6, 4.1))
    axes = figure.add_subplot()
    axes.grid(axis="y", color=FAINT, alpha=0.25, linewidth=0.7)
    return axes


def _ring(axes: Axes, point: Data, measure: str) -> None:
    axes.plot(point["terms"], point[measure], "o", ms=13, mfc="none", mec=INK, mew=1.3, zorder=4)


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


def _styles(rows: list[Data], measure: str, most: int, bold: str | None) -> dict[str, int]:
    """Number the best methods and the bold one, alike under every classifier."""
    rows = [row for row in rows if row["method"] not in BASELINES]
    ranked = dict.fromkeys(row["name"] for row in sorted(rows, key=lambda row: -row[measure]))
    best = sorted(ranked, key=lambda name: name != bold)[:most]
    names = dict.fromkeys(row["name"] for row in rows if row["name"] in best)
    return {name: number for number, name in enumerate(names)}


def _label_axes(axes: Axes, measure: str, sizes: list[float]) -> None:
    axes.set(xscale="log", xlabel="terms kept", ylabel=MEASURES[measure])
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + (high - low) / 25)  # room for the ring
    ticks: list[int] = []
    for size in sorted({round(size) for size in sizes}):
        if not ticks or size / ticks[-1] > (max(sizes) / min(sizes)) ** (1 / _MOST_TICKS):
            ticks.append(size)
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set_axisbelow(True)
