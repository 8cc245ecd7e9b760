"""Options that several commands share: what to read, and where to write."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click import option

from termsieve.support.errors import InputError
from termsieve.support.parallel import thread_limit

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions
    from termsieve.workflows.files import Resources

Command = TypeVar("Command", bound=Callable[..., Any])
Given = dict[str, Any]


class InputPath(click.types.StringParamType):
    """The type of a parameter that names files to read. No command may overwrite them."""


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def switch(names: str, help: str) -> Callable[[Any], Any]:
    """A flag that is None until given, so that a preset can fill it in."""
    return option(names, is_flag=True, default=None, help=help)


def once(name: str, metavar: str | None, help: str, **more: Any) -> Callable[[Any], Any]:
    """An option that is refused if it is given twice; click would keep only the last value."""

    def only(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> Any:
        if len(set(values)) > 1:
            raise InputError(f"{name} is given as {values[0]!r} and {values[-1]!r}; give it once.")
        return values[0] if values else None

    return option(name, metavar=metavar, help=help, multiple=True, callback=only, **more)


def _limit_threads(context: click.Context, parameter: click.Parameter, n_jobs: int | None) -> None:
    context.with_resource(thread_limit(n_jobs))


data = click.argument("data", nargs=-1, required=True, type=InputPath())
model = click.argument("model", type=InputPath())
jobs = option(
    "--jobs",
    type=int,
    metavar="N",
    callback=_limit_threads,
    expose_value=False,
    help="Threads.  [default: all cores]",
)
scheduler = option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster; `local` starts one here."
)
memory = option("--memory", metavar="SIZE", help="Such as 2GB.  [default: half of the machine's]")
resources = together(memory, scheduler)
form = option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    help="How to write the result.",
)
output = together(
    form, option("-o", "--output", metavar="FILE", help="Write the result to this file.")
)
wide = option("--wide", is_flag=True, help="Give CSV and JSON the further columns of the table.")

texts = together(
    option("--text", multiple=True, metavar="COLUMN", help="The texts; repeat to join columns."),
    once("--encoding", "NAME", "Such as utf-8 or cp1256.  [default: detected]"),
    once("--encoding-errors", "HOW", "strict, or replace to read invalid bytes as U+FFFD."),
    once("--delimiter", "CHAR", "A character, tab, space, or none for plain lines."),
    switch("--header/--no-header", "Whether the first row names the columns."),
    once("--sheet", "NAME", "The sheet of a workbook."),
)
labelled_texts = together(
    texts,
    option("--label", multiple=True, metavar="COLUMN", help="The labels; date:year gives periods."),
    once("--labels-as", "KIND", "A repeated --label is: classes, votes, counts, tags or parts."),
    once("--label-separator", "TEXT", "The separator between labels in one cell."),
    once("--label-file", "FILE", "A file with the label of each row.", type=InputPath()),
    switch("--exact-labels", "Take each label as typed: merge, split and skip none."),
    option(
        "--classes",
        multiple=True,
        metavar="A,B|N",
        help="Keep these classes, or the N largest; low=1-2,high=4-5 merges values.",
    ),
    option("--where", multiple=True, metavar="COLUMN=VALUE", help="Read only these rows."),
    once("--date-order", "ORDER", "dmy, mdy or ymd, if the dates do not show it."),
    once("--split", "COLUMN", "A column that marks training and test rows.  [default: detected]"),
    switch("--no-split", "Use all rows alike, even if a column marks test rows."),
)
group = once("--group", "COLUMN", "Keep rows that share a value in one fold.")
time = together(
    once("--time", "COLUMN", "The date of each row.  [default: the only column of dates]"),
    switch("--no-time", "Use no dates, even if a column holds them."),
)
decimal = once("--decimal", "MARK", "The decimal mark of fields, if the numbers do not show it.")
field = together(
    option(
        "--field",
        "fields",
        multiple=True,
        metavar="COLUMN",
        help="Also learn from this column of categories or numbers; may be repeated.",
    ),
    decimal,
)

report = together(
    option("--report", metavar="FILE.html", help="Write a report that works offline."),
    option("--no-texts", is_flag=True, help="Quote none of your texts in the report."),
)


def take_read_options(given: Given, **fixed: Any) -> "ReadOptions":
    """Remove the options that concern reading from `given`."""
    from termsieve.reading import ReadOptions

    taken = {each.name: given.pop(each.name, None) for each in dataclasses.fields(ReadOptions)}
    chosen = {name: value for name, value in taken.items() if value not in (None, ())}
    if len(chosen.get("label", ())) == 1:
        chosen["label"] = chosen["label"][0]
    if (classes := ",".join(chosen.get("classes", ()))).isdecimal():
        chosen["classes"] = int(classes)
    if "no_time" in given:  # only a command with these options looks for dates
        if given.pop("no_time") and chosen.setdefault("time", False):
            raise InputError("--time and --no-time contradict each other; give one of them.")
        chosen.setdefault("time", None)
    if given.pop("no_split", None) and chosen.setdefault("split", False):
        raise InputError("--split and --no-split contradict each other; give one of them.")
    return ReadOptions(**chosen, **fixed)


def take_resources(given: Given) -> "Resources":
    """Remove --memory and --scheduler from `given`."""
    from termsieve.support.memory import MemoryBudget
    from termsieve.workflows.files import Resources

    return Resources(MemoryBudget.of(given.pop("memory")), given.pop("scheduler"))
