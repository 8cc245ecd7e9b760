"""The command that lists the terms which mark each class."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import click
from click import option

from termsieve.cli import learning, options
from termsieve.cli.output import Output, check_outputs, route_output
from termsieve.cli.train import learning_options
from termsieve.report.terminal import say
from termsieve.training.defaults import LISTED_TERMS


@click.command()
@options.data
@options.once("--by", "COLUMN", "Compare the classes within each group of this column.")
@option(
    "--method", metavar="NAME", help="See `termsieve methods`.  [default: keywords for a reader]"
)
@option("-k", metavar="N|auto", help=f"How many terms to list.  [default: {LISTED_TERMS} or more]")
@option("--keep-copies", is_flag=True, help="Count every copy of a text, and not only one.")
@option("--examples", type=int, default=3, metavar="N", help="For each term.  [default: 3]")
@options.output
@option("--wide", is_flag=True, help="Give CSV and JSON every column, with the examples.")
@option("--figure", metavar="FILE", help="Draw a chart for a slide: .png, .svg, .pdf or .eps.")
@option("--title", metavar="TEXT", help="The title of the chart and the report.")
@options.report
@options.field
@learning_options
def select(
    data: tuple[str, ...],
    form: str | None,
    wide: bool,
    title: str | None,
    by: str | None,
    **given: Any,
) -> None:
    """List the words and phrases that mark each class, with rates and examples.

    For a filter, DATA may hold tables that `count` saved.
    """
    files = {name: given.pop(name) for name in ("output", "figure", "report")}
    check_outputs(*files.values())
    route_output(files, form)
    out = Output.to(files["output"], form)
    if files["figure"]:
        from termsieve.report.figures import figure_format

        figure_format(files["figure"])
    examples = given.pop("examples")
    keep_copies = given.pop("keep_copies")
    private = given.pop("no_texts")
    read_options = options.take_read_options(given)
    resources = options.take_resources(given)
    from termsieve.workflows.select import select_from_files
    from termsieve.workflows.select_terms import make_listing

    listing = make_listing(learning.given_choices(given), examples, keep_copies, private)
    listing = replace(listing, may_be_shared=private)
    inherit = not learning.sets_text_options(given)
    found = select_from_files(data, read_options, listing, resources, by, inherit)
    if private:
        found = found.without_texts()
    for note in found.notes:
        say(note)
    with ExitStack() as afterwards:  # a closed pipe or a missing font must cost no other result
        if files["figure"]:
            afterwards.callback(found.save_figure, files["figure"], title)
        if files["report"]:
            afterwards.callback(found.save_report, files["report"], title=title)
        write = found.to_csv if out.form == "csv" else found.to_json
        out.write([found.to_text() if out.form == "table" else write(wide)])
