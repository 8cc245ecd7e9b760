"""The commands that only look: at data, at the methods, at the example."""

from pathlib import Path
from typing import Any

import click
import msgspec

from termsieve.cli import options
from termsieve.cli.output import Output
from termsieve.report.summaries import inspection_text


@click.command()
@options.data
@options.output
@options.labelled_texts
@options.resources
def inspect(data: tuple[str, ...], output: str | None, form: str | None, **given: Any) -> None:
    """Show how DATA is read: its rows, columns and labels."""
    out = Output.to(output, form)
    from termsieve.workflows.inspect import inspect_data

    read_options = options.take_read_options(given)
    resources = options.take_resources(given)
    out.summary(inspect_data(data, read_options, resources), inspection_text)


@click.command()
@click.option("--classifiers", is_flag=True, help="List the classifiers instead.")
@options.output
@click.option("--wide", is_flag=True, help="Add the options and their defaults, and sources.")
def methods(classifiers: bool, output: str | None, form: str | None, wide: bool) -> None:
    """List the selection methods."""
    out = Output.to(output, form)
    from termsieve.classifiers.registry import CLASSIFIERS
    from termsieve.selectors.registry import METHODS

    entries: list[Any] = list((CLASSIFIERS if classifiers else METHODS).values())
    columns: dict[str, Any] = {
        "name": [entry.name for entry in entries],
        "summary": [entry.summary for entry in entries],
    }
    if wide or out.form != "table":
        defaults = [msgspec.structs.asdict(entry.options()) for entry in entries]
        columns["options"] = [[f"{k}={v}" for k, v in d.items()] for d in defaults]
        if not classifiers:
            columns["source"] = [entry.source for entry in entries]
    out.columns(columns)


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Write it to this file.")
def example(output: str | None) -> None:
    """Print example data: synthetic, model-labelled support messages."""
    messages = Path(__file__).parents[1] / "examples" / "support.csv"
    Output.to(output).write([messages.read_text(encoding="utf-8")])
