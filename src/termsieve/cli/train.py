"""The commands that learn from labelled data."""

from typing import Any

import click
from click import option

from termsieve.cli import learning, options
from termsieve.cli.output import Output, check_outputs
from termsieve.report.summaries import training_text
from termsieve.report.terminal import say
from termsieve.support.errors import InputError
from termsieve.training import defaults

method_option = option(
    "--method", metavar="NAME", help=f"See `termsieve methods`.  [default: {defaults.METHOD}]"
)
learning_options = options.together(
    learning.settings,
    options.labelled_texts,
    options.group,
    learning.preparation,
    learning.candidates,
    learning.ban_and_force,
    learning.seed,
    options.jobs,
    options.resources,
)


@click.command()
@options.data
@option("-o", "--output", metavar="MODEL", help="Save the model to this file.")
@option("-k", metavar="N|auto", help=f"How many terms to keep.  [default: {defaults.K}]")
@option("--max-size", metavar="SIZE", help="Keep the model file within this, such as 20kB.")
@method_option
@option(
    "--classifier",
    metavar="NAME",
    help=f"See `methods --classifiers`.  [default: {defaults.CLASSIFIER}]",
)
@learning.fitting
@option(
    "--prefer",
    type=options.InputPath(),
    metavar="OLD_MODEL",
    help="Keep this model's terms unless new ones are clearly better.",
)
@option(
    "--teacher",
    metavar="NAME",
    help="Learn more from few labels: english, multilingual, self, a hub name or a folder.",
)
@option(
    "--unlabelled",
    type=options.InputPath(),
    multiple=True,
    metavar="FILE",
    help="Further texts for the teacher to label.",
)
@option(
    "--describe",
    multiple=True,
    metavar="LABEL[=TEXT]",
    help="Tell the teacher what a class is about. With one for each class, no label is needed.",
)
@learning.operating_point
@option("--no-estimate", is_flag=True, help="Leave out the estimate of the score.")
@options.form
@options.report
@options.time
@options.field
@learning_options
def train(
    data: tuple[str, ...], output: str | None, form: str | None, no_estimate: bool, **given: Any
) -> None:
    """Train a classifier, estimate its score, and save it.

    DATA is files, folders, patterns, or - for standard input.
    """
    if output == "-":
        raise InputError("A model is saved to a file; give its name after -o.")
    report = given.pop("report")
    quote_texts = not given.pop("no_texts")
    check_outputs(output, report)
    read_options = options.take_read_options(given)
    resources = options.take_resources(given)
    if given["out_of_scope"]:
        from termsieve.workflows.files import out_of_scope_texts

        given["out_of_scope"] = out_of_scope_texts(given["out_of_scope"], read_options)
    unlabelled = given.pop("unlabelled")
    given["describe"] = _descriptions(given["describe"])
    settings = learning.take_settings(given)
    from termsieve.workflows.files import corpus_names, reading_settings
    from termsieve.workflows.load import load_files
    from termsieve.workflows.teach import (
        files_have_labels,
        start_from_files,
        texts_in,
        train_or_teach,
    )
    from termsieve.workflows.train import summarise

    estimate = not no_estimate or report is not None
    if settings.describe and not files_have_labels(data, read_options, settings.describe):
        result = start_from_files(data, unlabelled, read_options, settings, resources.budget)
        summary = summarise(result, estimate)
    else:
        with load_files(data, read_options, settings, resources) as (rows, files):
            more = texts_in(unlabelled, rows.metadata) if unlabelled else None
            result = train_or_teach(rows, settings, resources.budget, more, estimate)
            # A description is no row of the files, so it has no values in their other columns.
            summary = summarise(result, estimate, None if settings.describe else files)
    if output is not None:
        result.model.save(output)
    Output.to(None, form).summary({"model": output} | summary, training_text)
    if report is not None:
        from termsieve.workflows.train_report import save_report

        save_report(
            result, report, quote_texts, corpus_names([data])[0], reading_settings(read_options)
        )


def _descriptions(entries: tuple[str, ...]) -> dict[str, str] | None:
    """Read each LABEL=TEXT. The texts of a label that is given twice are joined."""
    found: dict[str, str] = {}
    for label, _, text in (entry.partition("=") for entry in entries):
        found[label.strip()] = f"{found.get(label.strip(), '')} {text}"
    return found or None


@click.command()
@options.data
@option("-o", "--output", metavar="COUNTS", required=True, help="Save the table to this file.")
@options.labelled_texts
@learning.preparation
@learning.ngrams
@options.jobs
@options.resources
def count(data: tuple[str, ...], output: str, **given: Any) -> None:
    """Count terms by class, and save the table for `select`.

    DATA is texts, saved tables, or both: all are added up.
    """
    if output == "-":
        raise InputError("A count table is saved to a file; give its name after -o.")
    check_outputs(output)
    read_options = options.take_read_options(given)
    resources = options.take_resources(given)
    settings = learning.take_settings(given | {"method": "df"})
    from termsieve.workflows.counts import count_files

    found = count_files(
        data, read_options, settings, resources, output, not learning.sets_text_options(given)
    )
    say("Saved {0}: {terms:,} terms, {rows:,} rows, {classes:,} classes.".format(output, **found))
