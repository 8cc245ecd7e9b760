"""Rewrite the tables of docs/filters.md from the registry: python tools/method_reference.py"""

from pathlib import Path

from termsieve.selectors.filters import FilterMethod
from termsieve.selectors.registry import METHODS

PAGE = Path(__file__).parents[1] / "docs" / "filters.md"
START = "<!-- written by tools/method_reference.py -->"
END = "<!-- end -->"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def updated(page: str) -> str:
    filters = [method for method in METHODS.values() if isinstance(method, FilterMethod)]
    scores = [
        [
            f"`{m.name}` †" if m.unconfirmed else f"`{m.name}`",
            m.summary,
            m.definition,
            m.over_classes,
            m.source,
        ]
        for m in filters
    ]
    doubts = [[f"`{m.name}`", m.unconfirmed] for m in filters if m.unconfirmed]
    parts = [
        table(["Name", "Method", "Score", "Over classes", "Source"], scores),
        "† The sources that we could check leave something open:",
        table(["Name", "What is unconfirmed"], doubts),
    ]
    return "\n\n".join([page[: page.index(START)] + START, *parts, page[page.index(END) :]])


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
