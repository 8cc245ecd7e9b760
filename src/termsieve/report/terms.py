"""The terms that `select` lists, by class, in the words of the terminal, the chart and the page."""

from collections import defaultdict
from typing import Any, NamedTuple

from termsieve.report.tables import Row, aligned, percent, printable, wrapped
from termsieve.support.errors import counted

Data = dict[str, Any]

_CONTEXT = 22  # characters on each side of a term, in the terminal


class Panel(NamedTuple):
    """One class, or one class of one group, with its terms in the order of the list."""

    group: str | None
    label: str
    texts: int
    rows: list[Data]

    @property
    def title(self) -> str:
        """The class's name, after its group's."""
        return self.label if self.group is None else f"{self.group}: {self.label}"


def panels_of(classes: list[Data], rows: list[Data]) -> list[Panel]:
    """Return a panel for every class, even for one without terms."""
    found = defaultdict(list)
    for row in rows:
        found[row.get("group"), str(row["class"])].append(row)
    keys = [(each["group"], str(each["class"])) for each in classes]
    return [Panel(*key, each["texts"], found[key]) for key, each in zip(keys, classes, strict=True)]


def charted(panels: list[Panel], most: int) -> tuple[list[Panel], str]:
    """Return the panels for a chart with room for `most`, and a sentence on those left out."""
    groups = list(dict.fromkeys(panel.group for panel in panels))
    classes = len({panel.label for panel in panels})
    if len(groups) > 1 and classes <= most:  # the groups come largest first
        kept = groups[: most // classes]
        shown = [panel for panel in panels if panel.group in kept]
        hidden = counted(len(groups) - len(kept), "smaller group is", "smaller groups are")
    else:
        by_size = sorted(panels, key=lambda panel: (not panel.rows, -panel.texts))[:most]
        shown = [panel for panel in panels if any(panel is each for each in by_size)]
        hidden = counted(len(panels) - len(shown), "more class is", "more classes are")
    return shown, f"{hidden} not shown." if len(shown) < len(panels) else ""


def question(panels: list[Panel], by: str | None) -> str:
    """Return the title of the chart and the page."""
    labels = list(dict.fromkeys(panel.label for panel in panels))
    what = " and ".join(labels) if len(labels) == 2 else f"the {len(labels):,} classes"
    return f"What sets {what} apart" + (f", by {by}" if by else "")


def doubt(rows: list[Data]) -> str:
    """Return a warning if no term is sure, and otherwise nothing."""
    is_noise = all(row["could_be_chance"] for row in rows)
    return "No difference is sure: each could be chance." if is_noise else ""


def signs_explained(rows: list[Data]) -> list[str]:
    """Say what the signs in these terms' labels stand for."""
    parts = "".join(row["term"] for row in rows if row["kind"] == "part")
    meanings = [
        ("*" in parts, "* stands for the rest of a word."),
        ("#" in parts, "# stands for any digit."),
        (any("…" in row["label"] for row in rows), "… stands for other forms, which count too."),
    ]
    return [meaning for is_used, meaning in meanings if is_used]


def ranked_text(rows: list[Data]) -> str:
    """Format a method's terms, best first, each with its class, its rates and an example."""
    groups = dict.fromkeys(row.get("group") for row in rows)
    blocks = []
    for group in groups:
        lines: list[Row] = [("term", "class", "", *_headings(rows))]
        for row in (row for row in rows if row.get("group") == group):
            lean = row["direction"] + ("?" if row["could_be_chance"] else "")
            lines.append((row["term"], str(row["class"]), lean, *_figures(row)))
        blocks.append(("" if group is None else f"{printable(group)}\n") + aligned(lines))
    return "\n".join(blocks) + _marks_explained(rows)


def panels_text(panels: list[Panel]) -> str:
    """Format each class's terms under its name."""
    rows = [row for panel in panels for row in panel.rows]
    lines: list[Row] = [("term", "", *_headings(rows))]
    lines += [(row["label"], _marks(row), *_figures(row)) for row in rows]
    heading, *body = aligned(lines, "  ").splitlines(keepends=True)
    blocks = []
    formatted = iter(body)
    for panel in panels:
        own = "".join(next(formatted) for _ in panel.rows)
        title = f"{printable(panel.title)} ({counted(panel.texts, 'text')})\n"
        blocks.append(title + (heading + own if own else "  No term marks this class.\n"))
    return "\n".join(blocks) + _marks_explained(rows)


def both_rates(row: Data) -> str:
    """Format a term's rates inside and outside its class, briefly."""
    rates = row["rate_in_class"], row["rate_outside"]
    return " vs ".join(percent(rate) if 0 < rate < 0.0095 else f"{rate:.0%}" for rate in rates)


def reach(panels: list[Panel], each: int) -> float:
    """Return the end of the scale on which the first terms of these panels are drawn."""
    rows = [row for panel in panels for row in panel.rows[:each]]
    return max((max(r["rate_in_class_high"], r["rate_outside_high"]) for r in rows), default=1)


def interval(row: Data, rate: str) -> str:
    """Format the interval of a rate, in percent."""
    return f"{row[rate + '_low'] * 100:.1f}–{row[rate + '_high'] * 100:.1f}"


def quoted(example: Data, context: int = 1000) -> str:
    """Return an example on one line, with the term in brackets."""
    before, after = example["before"], example["after"]
    if len(before) > context:
        before = "…" + (before[-context:].partition(" ")[2] or before[-context:])
    if len(after) > context:
        after = (after[:context].rpartition(" ")[0] or after[:context]) + "…"
    return f"{before}[{example['match']}]{after}"


def _headings(rows: list[Data]) -> Row:
    example = "example" if any(row["examples"] for row in rows) else ""
    return "in class", "95%", "outside", "95%", "texts", "score", example


def _figures(row: Data) -> Row:
    rates = [
        cell
        for side in ("rate_in_class", "rate_outside")
        for cell in (f"{percent(row[side]):>7}", interval(row, side))
    ]
    example = quoted(row["examples"][0], _CONTEXT) if row["examples"] else ""
    return *rates, round(row["documents"]), row["score"], example


def _marks(row: Data) -> str:
    marks = [("=", row["repeats_name"]), ("?", row["could_be_chance"])]
    return "".join(mark for mark, applies in marks if applies)


def _marks_explained(rows: list[Data]) -> str:
    meanings = [
        ("repeats_name", "= This only repeats the name of its class or group."),
        ("could_be_chance", "? Among so many terms, this difference could be chance."),
    ]
    return "".join(wrapped(text) for name, text in meanings if any(row[name] for row in rows))
