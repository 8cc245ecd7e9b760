"""Demšar's critical-difference diagram of mean ranks."""

from typing import Any

from matplotlib.figure import Figure

from termsieve.report import ranks as rank_text
from termsieve.report.figures import INK, PRINT, Drawing, inches, inline_svg, label
from termsieve.report.ranks import Data


def rank_drawing(ranks: Data, width: str | None) -> Drawing:
    """Return the diagram for print."""
    names = [each["name"] for each in ranks["ranks"]]
    wide = inches(width or ("column" if len(names) <= 8 and max(map(len, names)) <= 12 else "page"))
    return Drawing(lambda figure: _draw(figure, ranks, wide, "black", 8), PRINT)


def inline_ranks(ranks: Data) -> str:
    """Return the diagram as an <svg> element."""
    return inline_svg(lambda figure: _draw(figure, ranks, 5.6, INK, 10), "ranks")


def rank_groups(ranks: Data) -> list[tuple[float, float]]:
    """Return the spans of mean ranks within which the tests found no difference.

    These are the longest such runs or, if only one method was tested, the run around it.
    """
    names = [each["name"] for each in ranks["ranks"]]
    means = [each["mean_rank"] for each in ranks["ranks"]]
    alike = {frozenset([p["first"], p["second"]]) for p in ranks["pairs"] if not p["ranks_higher"]}

    def around(name: str) -> list[int]:
        return [n for n, other in enumerate(names) if other == name or {name, other} in alike]

    if ranks["against"]:
        run = around(ranks["against"])
        return [(means[run[0]], means[run[-1]])] if len(run) > 1 else []
    starts: dict[int, int] = {}
    for first, name in enumerate(names):
        if (last := around(name)[-1]) > first:
            starts.setdefault(last, first)
    return [(means[first], means[last]) for last, first in starts.items()]


def _draw(figure: Figure, ranks: Data, wide: float, ink: str, points: float) -> None:
    """Heights are in lines of text, from the axis downwards."""
    methods = ranks["ranks"]
    critical = ranks["critical_difference"]
    count = len(methods)
    half = -(-count // 2)
    groups = rank_groups(ranks)
    top = 0.9 + 0.45 * len(groups)
    bottom = top + 1.1 * half + 0.3
    last = max(count, 1 + critical)
    names = [label(each["name"], 22) for each in methods]
    letter = points / (98 if ranks["against"] else 110)  # inches; bold ones are wider
    margins = [0.15 + letter * (max(map(len, own)) + 7) for own in (names[:half], names[half:])]
    inch = (last - 1) / max(wide - sum(margins), 0.25 * wide)
    figure.set_size_inches(wide, (bottom + 5.9) * points / 52)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(1 - margins[0] * inch, last + margins[1] * inch), ylim=(bottom + 2.1, -3.8))
    axes.set_axis_off()
    thin: Any = {"color": ink, "linewidth": 0.7}
    axes.plot([1, count], [0, 0], **thin)
    for rank in range(1, count + 1):
        axes.plot([rank, rank], [0, -0.35], **thin)
        if (rank - 1) % int(1 + inch * points / 45) == 0:
            axes.text(rank, -0.5, str(rank), ha="center", va="bottom")
    axes.plot([1, 1 + critical], [-2.1, -2.1], marker="|", markersize=points / 2, **thin)
    axes.text(1 + critical / 2, -2.35, f"CD = {critical:.2f}", ha="center", va="bottom")
    for place, (each, name) in enumerate(zip(methods, names, strict=True)):
        rank = each["mean_rank"]
        is_left = place < half
        is_tested = each["name"] == ranks["against"]
        height = top + 1.1 * (place if is_left else count - 1 - place)
        edge = 1 - 0.06 * inch if is_left else count + 0.06 * inch
        axes.plot([rank, rank, edge], [0, height, height], color=ink, lw=1.4 if is_tested else 0.7)
        axes.text(
            edge + (-0.04 if is_left else 0.04) * inch,
            height,
            f"{name} ({rank:.2f})",
            ha="right" if is_left else "left",
            va="center",
            weight="bold" if is_tested else "normal",
        )
    for number, (low, high) in enumerate(groups):
        ends = [low - 0.03 * inch, high + 0.03 * inch]
        axes.plot(ends, [0.55 + 0.45 * number] * 2, color=ink, linewidth=2.4, solid_capstyle="butt")
    note = (
        f"Mean rank over {rank_text.corpora_text(ranks)}, {rank_text.ranked_at(ranks)}\n"
        f"Friedman, {rank_text.friedman_text(ranks)}; {rank_text.gap_test(ranks)}"
    )
    figure.text(0.5, 0.02, note, ha="center", va="bottom")
