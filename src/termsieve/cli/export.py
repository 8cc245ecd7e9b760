"""The command that writes a saved model as a program."""

import click
from click import option

from termsieve.cli import options
from termsieve.cli.output import Output
from termsieve.report.terminal import say


@click.command()
@options.model
@option(
    "--to", metavar="python|javascript", help="The language.  [default: by the file's extension]"
)
@option("-o", "--output", metavar="FILE", help="Write to this file.  [default: standard output]")
def export(model: str, to: str | None, output: str | None) -> None:
    """Write a linear model as one file that predicts by itself."""
    out = Output.to(output)
    from termsieve.model.export.source import exported, target_for
    from termsieve.model.model import load

    source = exported(load(model).contents, target_for(out.path or "", to))
    out.write([source])
    if out.path:
        say(f"Wrote {out.path} ({len(source.encode()) / 1000:,.1f} kB).")
