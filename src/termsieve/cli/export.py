"""The command that writes a saved model as a program or as an SQL query."""

from typing import TYPE_CHECKING, Any

import click
from click import option

from termsieve.cli import options
from termsieve.cli.output import Output
from termsieve.report.terminal import say
from termsieve.support.errors import InputError

if TYPE_CHECKING:
    from termsieve.model.model import Model
    from termsieve.reading import ReadOptions


@click.command()
@options.model
@option(
    "--to",
    metavar="TARGET",
    help="python, javascript, duckdb or postgres.  [default: by the file's extension]",
)
@option("--table", metavar="NAME", help="The table that the SQL reads; schema.table also works.")
@option(
    "--check",
    multiple=True,
    metavar="DATA",
    type=options.InputPath(),
    help="Run the DuckDB query beside termsieve, and list the rows that differ.",
)
@option("-o", "--output", metavar="FILE", help="Write to this file.  [default: standard output]")
@options.texts
@options.decimal
def export(
    model: str,
    to: str | None,
    table: str | None,
    check: tuple[str, ...],
    output: str | None,
    **given: Any,
) -> None:
    """Write a linear model as a program or an SQL query that predicts by itself.

    SQL reads the columns used in training, or those given with --text.
    """
    out = Output.to(output)
    from termsieve.model.export.source import exported, target_for
    from termsieve.model.model import load

    target = target_for(out.path or "", to)
    if check and target != "duckdb":
        raise InputError(f"--check runs DuckDB, and not {target}; use it with --to duckdb.")
    loaded = load(model)
    source = exported(loaded.contents, target, table=table, columns=given["text"])
    agrees = not check or _agrees(loaded, check, options.take_read_options(given, labelled=False))
    out.write([source])
    if out.path:
        say(f"Wrote {out.path} ({len(source.encode()) / 1000:,.1f} kB).")
    if not agrees:
        raise click.exceptions.Exit(1)


def _agrees(model: "Model", paths: tuple[str, ...], read_options: "ReadOptions") -> bool:
    from termsieve.workflows.export import check_summary, compared_with_duckdb

    rows = differing = 0
    for compared in compared_with_duckdb(model, paths, read_options):
        rows += 1
        if not compared.library.agrees_with(compared.duckdb):
            differing += 1
            say(str(compared))
    if not rows:
        raise InputError("There are no rows to check; give a file with texts.")
    say(check_summary(rows, differing))
    return not differing
