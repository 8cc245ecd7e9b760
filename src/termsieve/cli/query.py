"""The command that learns a search query."""

from typing import Any

import click
from click import option

from termsieve.cli import options
from termsieve.cli.output import Output
from termsieve.report.tables import as_json
from termsieve.report.terminal import say
from termsieve.training.defaults import SEED


@click.command()
@options.data
@option("--class", "wanted", required=True, metavar="LABEL", help="The class to find.")
@option("--min-recall", default=0.9, metavar="R", help="The share of it to find.  [default: 0.9]")
@option("--to", default="lucene", metavar="lucene|fts5|regex|pubmed", help="[default: lucene]")
@option("--max-clauses", default=50, metavar="N", help="The most to join with OR.  [default: 50]")
@option("--ban", multiple=True, metavar="TERM", help="Keep out this word, its parts and phrases.")
@option("--seed", default=SEED, metavar="N", help=f"Seed for the folds.  [default: {SEED}]")
@options.output
@options.labelled_texts
@options.group
@options.time
@options.jobs
@options.resources
def query(
    data: tuple[str, ...],
    wanted: str,
    min_recall: float,
    to: str,
    max_clauses: int,
    ban: tuple[str, ...],
    seed: int,
    output: str | None,
    form: str | None,
    **given: Any,
) -> None:
    """Learn a short Boolean search that finds one class.

    Only the query goes to standard output. JSON adds its scores, and CSV lists its clauses.
    """
    out = Output.to(output, form)
    from termsieve.workflows.query import make_goal, query_from_files

    goal = make_goal(min_recall, to, max_clauses, ban, seed)
    read_options = options.take_read_options(given)
    found = query_from_files(data, read_options, options.take_resources(given), wanted, goal)
    if out.form == "json":
        out.write([as_json(found.to_dict())])
        return
    for line in found.summary().splitlines():
        say(line)
    if out.form == "csv":
        out.rows(list(found.clauses[0]), [[list(clause.values()) for clause in found.clauses]])
    else:
        out.write([f"{found.query}\n"])
