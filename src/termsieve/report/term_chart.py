"""The chart of the terms that mark each class, sized for a slide."""

import textwrap
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from termsieve.report.figures import COLOURS, INK, Drawing, label, save_figure
from termsieve.report.terms import Data, Panel, both_rates, charted, doubt, reach, signs_explained
from termsieve.support.errors import counted

_SLIDE = 40 / 3, 7.5  # inches, as in PowerPoint
_LEFT = 0.025  # of the slide, as is the box of the panels
_PANELS = 0.015, 0.13, 0.97, 0.755
_INSIDE = COLOURS[0]
_OUTSIDE = "#b4bac3"
_MUTED = "#667080"
_MOST_PANELS = 20
_MOST_GROUPS = 4
_COLUMNS = {1: 1, 2: 2, 3: 3, 4: 2, 6: 3, 8: 4, 9: 3, 16: 4, 20: 5}  # for up to so many panels
_TERMS = {1: 12, 2: 7, 3: 4, 4: 3}  # in a panel, by the rows of panels
_POINTS = {1: 16, 2: 15, 3: 13, 4: 11, 5: 9}  # the size of the text, by the columns of panels
_LETTERS = {1: 50, 2: 28, 3: 20, 4: 16, 5: 15}  # in a line of a term's label, likewise
_FOOT_LETTERS = 160


def slide(panels: list[Panel], title: str, source: str) -> Drawing:
    """Return the chart of each class's first terms. `source` says which rows were counted."""
    labels = list(dict.fromkeys(panel.label for panel in panels))
    has_rows_of_classes = panels[0].group != panels[-1].group and len(labels) <= max(_TERMS)
    if has_rows_of_classes:
        shown, hidden = charted(panels, len(labels) * _MOST_GROUPS)
        groups = list(dict.fromkeys(panel.group for panel in shown))
        places = [(labels.index(panel.label), groups.index(panel.group)) for panel in shown]
    else:
        shown, hidden = charted(panels, _MOST_PANELS)
        across = next(columns for most, columns in _COLUMNS.items() if len(shown) <= most)
        places = [divmod(number, across) for number in range(len(shown))]
    rows, columns = (np.max(places, axis=0) + 1).tolist()
    shown = [panel._replace(rows=panel.rows[: _TERMS[rows]]) for panel in shown]
    terms = [row for panel in shown for row in panel.rows]
    scale = 0, reach(shown, _TERMS[rows])
    lines = max(min(_TERMS[rows], 5), *(len(panel.rows) for panel in shown))

    def draw(figure: Figure) -> None:
        figure.set_size_inches(_SLIDE)
        figure.set_layout_engine("constrained", rect=_PANELS, hspace=0.05, w_pad=0.4 / columns)
        grid = figure.add_gridspec(rows, columns)
        for panel, place in zip(shown, places, strict=True):
            axes = figure.add_subplot(grid[place], xlim=scale, ylim=(lines - 0.5, -0.5))
            _draw_panel(axes, panel, _POINTS[columns], _LETTERS[columns])
        height = 0.935 if doubt(terms) else 0.915
        figure.text(_LEFT, height, label(title, 90), fontsize=24 if len(title) < 65 else 18)
        figure.text(_LEFT, 0.892, doubt(terms), fontsize=15, fontweight="bold")
        foot = " ".join(filter(None, [source, hidden, *signs_explained(terms)]))
        _draw_foot(figure, terms, foot, is_grouped=panels[0].group is not None)

    return Drawing(draw, {"axes.spines.bottom": False}, dpi=144)


def svg_address(drawing: Drawing) -> str:
    """Return a drawing as an address from which a page's reader can save it."""
    with TemporaryDirectory() as folder:
        save_figure(path := Path(folder, "chart.svg"), drawing)
        return "data:image/svg+xml;base64," + b64encode(path.read_bytes()).decode()


def _draw_panel(axes: Axes, panel: Panel, points: float, letters: int) -> None:
    heading = label(panel.label if panel.group is None else panel.group, letters + 9)
    # Both lines stand over the edge between the terms and their bars, where there is most room.
    axes.set_title(heading, x=0, fontsize=points + 2, color=_INSIDE, pad=1.6 * points)
    size = counted(panel.texts, "text") + ("" if panel.rows else ", no term")
    below = size if panel.group is None else f"{label(panel.label, letters)}, {size}"
    beside: Any = {"textcoords": "offset points", "annotation_clip": False}
    axes.annotate(
        below, (0, 1), (0, 4), xycoords="axes fraction", ha="center", fontsize=points - 1, **beside
    )
    names = [_name(row, letters) for row in panel.rows]
    axes.set_yticks(range(len(names)), names, fontsize=points, linespacing=0.95)
    axes.set_xticks([])
    for place, row in enumerate(panel.rows):
        fill = "none" if row["could_be_chance"] else _INSIDE
        axes.barh(place - 0.12, row["rate_in_class"], 0.46, color=fill, edgecolor=_INSIDE)
        axes.barh(place + 0.26, row["rate_outside"], 0.2, color=_OUTSIDE)
        lows = row["rate_in_class_low"], row["rate_outside_low"]
        highs = row["rate_in_class_high"], row["rate_outside_high"]
        axes.hlines([place - 0.12, place + 0.26], lows, highs, color=INK, linewidth=0.9)
        axes.annotate(
            both_rates(row),
            (max(highs), place),
            (4, 0),
            va="center",
            fontsize=points - 2,
            **beside,
        )


def _name(row: Data, letters: int) -> str:
    """Return a term's label on one line or two."""
    words = [label(word, letters) for word in row["label"].split()]
    if row["repeats_name"]:
        words.append("(name)")
    return textwrap.fill(
        " ".join(words), letters, max_lines=2, placeholder="…", break_on_hyphens=False
    )


def _draw_foot(figure: Figure, terms: list[Data], foot: str, is_grouped: bool) -> None:
    others = "share of its group's other texts" if is_grouped else "share of the other texts"
    keys: list[Any] = [
        Patch(color=_INSIDE, label="share of the class's texts with the term"),
        Patch(color=_OUTSIDE, label=others),
        Line2D([], [], color=INK, linewidth=1, label="95% interval"),
    ]
    if any(row["could_be_chance"] for row in terms):
        keys.append(Patch(facecolor="none", edgecolor=_INSIDE, label="could be chance"))
    figure.legend(handles=keys, loc=(_LEFT - 0.005, 0.075), ncols=4, frameon=False, fontsize=12)
    wrapped = textwrap.fill(label(foot, 2 * _FOOT_LETTERS - 20), _FOOT_LETTERS)
    figure.text(_LEFT, 0.065, wrapped, va="top", fontsize=10.5, color=_MUTED)
