"""The command that lists the terms which mark each class."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import click
from click import option

from termsieve.cli import learning, options
from termsieve.cli.output import Output, check_outputs, route_output
from termsieve.cli.train import learning_options, method_option
from termsieve.report.terminal import say
from termsieve.training.defaults import LISTED_TERMS


@click.command()
@options.data
@method_option
@option("-k", metavar="N|auto", help=f"How many terms to list.  [default: {LISTED_TERMS}]")
@option("--keep-copies", is_flag=True, help="Count every copy of a text, and not only one.")
@option("--examples", type=int, default=3, metavar="N", help="For each term.  [default: 3]")
@options.output
@option("--wide", is_flag=True, help="Give CSV and JSON every column, with the examples.")
@option("--figure", metavar="FILE", help="Draw a chart for a slide: .png, .svg, .pdf or .eps.")
@option("--title", metavar="TEXT", help="The chart's title.")
@options.report
@learning_options
def select(
    data: tuple[str, ...], form: str | None, wide: bool, title: str | None, **given: Any
) -> None:
    """List the terms that mark each class, with rates and examples.

    For a filter, DATA may hold tables that `count` saved.
    """
    files = {name: given.pop(name) for name in ("output", "figure", "report")}
    check_outputs(*files.values())
    route_output(files, form)
    out = Output.to(files["output"], form)
    if files["figure"]:
        from termsieve.report.figures import figure_format

        figure_format(files["figure"])
    examples, keep_copies = (
        given.pop("examples") * (not given.pop("no_texts")),
        given.pop("keep_copies"),
    )
    read_options, resources = options.take_read_options(given), options.take_resources(given)
    settings = learning.take_settings(given)
    if given["k"] is None and settings.k == "auto":
        settings = replace(settings, k=LISTED_TERMS)
    from termsieve.report.terms import terms_text
    from termsieve.workflows.select import Listing, select_terms

    inherit, listing = not learning.sets_text_options(given), Listing(examples, keep_copies)
    found = select_terms(data, read_options, settings, resources, inherit, listing)
    for note in found.notes:
        say(note)
    with ExitStack() as afterwards:  # a closed pipe or a missing font must cost no other result
        if files["figure"]:
            afterwards.callback(found.save_figure, files["figure"], title)
        if files["report"]:
            afterwards.callback(found.save_report, files["report"])
        write = found.to_csv if out.form == "csv" else found.to_json
        out.write([terms_text(found.rows) if out.form == "table" else write(wide)])
