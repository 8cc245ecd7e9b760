"""The command that runs a paper's experiment."""

from pathlib import Path
from typing import Any

import click
from click import option

from termsieve.cli import options
from termsieve.cli.compare import table_folder
from termsieve.cli.output import Output, check_outputs
from termsieve.support.errors import InputError

_FORMS = {".md": "markdown", ".tex": "latex"}


@click.command()
@click.argument("paper")
@option(
    "--data",
    multiple=True,
    type=options.InputPath(),
    metavar="[NAME=]PATH",
    help="Use this file, folder or archive, and download nothing.",
)
@option("--cache", metavar="FOLDER", help="Keep downloads here.  [default: the system's cache]")
@option("--mirror", metavar="URL", help="Download the files from this address instead.")
@option(
    "--format",
    "form",
    type=click.Choice(["table", *_FORMS.values()], case_sensitive=False),
    help="How to write the result.",
)
@option("-o", "--output", metavar="FILE", help="A file; or FOLDER/ for a LaTeX file of each table.")
@option("--resume", metavar="FILE", help="Note finished work here, and skip what it holds.")
@options.jobs
def reproduce(paper: str, output: str | None, form: str | None, **given: Any) -> None:
    """Run a paper's experiment, and show our figures beside its own.

    PAPER is mrf, mrf-long, itemsets, dfga, omp or ega. Its public corpora are downloaded and
    checked, unless you give them with --data.
    """
    files = {"output": output}
    folder = table_folder(files, form)
    check_outputs(files["output"], given["resume"])
    out = Output.to(files["output"])
    if out.form != "table":
        raise InputError(
            f"These are tables to read, not {out.form}; write a .md, .tex or .txt file."
        )
    import pooch

    from termsieve.workflows.papers.reproduce import reproduce

    pooch.get_logger().setLevel("WARNING")  # it would advise on how to call it
    found = reproduce(paper, **given)
    if folder:
        found.save_tables(folder)
    form = "table" if folder else form or _FORMS.get(Path(out.path or "").suffix.lower(), "table")
    writers = {"table": found.to_text, "markdown": found.to_markdown, "latex": found.to_latex}
    out.write([writers[form]()])
