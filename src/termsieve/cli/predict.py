"""The commands that use a saved model."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click import option

from termsieve.cli import learning, options
from termsieve.cli.output import Output, check_new_folder, check_outputs
from termsieve.report.decisions import unmet_text
from termsieve.report.summaries import coverage_text, explanations_text, scores_text
from termsieve.report.terminal import say

_EXPLAINED_AS: dict[str, Any] = {"csv": "sentences", "json": "data", "table": "objects"}


@click.command()
@options.model
@options.data
@option("--keep", multiple=True, metavar="COLUMN", help="Copy this column to the output.")
@option(
    "--explain", is_flag=True, help="Add the terms behind each answer; highlighted in a terminal."
)
@option(
    "--min-confidence",
    type=float,
    metavar="P",
    help="Give no label that is less probable than this.  [default: the model's own]",
)
@option("--probabilities", is_flag=True, help="Add a column with each class's probability.")
@option(
    "--top", type=int, metavar="N", help="Add the N likeliest labels, with their probabilities."
)
@options.output
@options.wide
@options.texts
@options.decimal
@options.jobs
@options.resources
def predict(
    model: str,
    data: tuple[str, ...],
    explain: bool,
    min_confidence: float | None,
    probabilities: bool,
    top: int | None,
    output: str | None,
    form: str | None,
    wide: bool,
    **given: Any,
) -> None:
    """Label texts: one row for each row of DATA, in order.

    -o FILE.parquet writes Parquet, in which the columns of --keep have their own types.
    With --scheduler, -o FOLDER gets a file of predictions for each file of DATA.
    """
    folder = None
    if given["scheduler"] and output not in (None, "-") and not Path(str(output)).suffix:
        folder = check_new_folder(str(output))
        output = None
    on_screen = not folder and output in (None, "-") and sys.stdout.isatty()
    parquet = None
    if output and form is None and Path(output).suffix.lower() == ".parquet":
        check_outputs(output)
        parquet = output
        output = None
        on_screen = False
    out = Output.to(output, form, "table" if explain and on_screen else "csv")
    from termsieve.model.model import load
    from termsieve.workflows.files import streamed
    from termsieve.workflows.predict import Predictions

    loaded = load(model)
    read_options = replace(
        options.take_read_options(given, labelled=False), keep_types=bool(parquet)
    )
    resources = options.take_resources(given)
    known = loaded.contents.about, loaded.contents.preparation.fields
    with streamed(data, read_options, resources, *known) as (files, cluster):
        found = Predictions(
            loaded,
            files.kept_names,
            resources.budget,
            wide or out.form == "table",
            _EXPLAINED_AS[out.form] if explain else None,
            min_confidence,
            probabilities,
            top,
        )
        batches = found.rows(files, cluster)
        if parquet:
            found.write_parquet(files, cluster, parquet)
        elif folder and cluster:
            parts = found.write_parts(files, cluster, folder, out.form)
            say(f"Wrote the predictions to {folder}, in files numbered 0 to {parts - 1}.")
        elif explain and out.form == "table":
            colour = on_screen and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
            out.write(explanations_text(found.columns, batches, colour))
        else:
            out.rows(found.columns, batches)


@click.command()
@options.model
@options.data
@option(
    "--min-confidence",
    type=float,
    multiple=True,
    metavar="P",
    help="Also show coverage and accuracy at this confidence.",
)
@option(
    "--require",
    multiple=True,
    metavar="SCORE=LEAST",
    help="Exit with status 1 below this score, as in macro_f1=0.8 or recall:spam=0.9.",
)
@options.output
@options.labelled_texts
@options.decimal
@options.jobs
@options.resources
def test(
    model: str,
    data: tuple[str, ...],
    min_confidence: tuple[float, ...],
    require: tuple[str, ...],
    output: str | None,
    form: str | None,
    **given: Any,
) -> None:
    """Score a model on labelled texts."""
    out = Output.to(output, form)
    from termsieve.model.model import load
    from termsieve.workflows.test import score_model

    read_options = options.take_read_options(given)
    resources = options.take_resources(given)
    least = learning.numbers_by_name("--require", require)
    scores = score_model(load(model), data, read_options, resources, min_confidence, least)
    out.summary(scores, lambda s: f"{scores_text(s)}\n{coverage_text(s, min_confidence)}")
    for requirement in scores["requirements"]:
        if not requirement["met"]:
            say(unmet_text(requirement))
    if not scores["passed"]:
        raise click.exceptions.Exit(1)


@click.command()
@options.model
@option("--all", "every_class", is_flag=True, help="Every weight, not each term's strongest.")
@option("--rules", is_flag=True, help="The rules of a rules classifier, as sentences.")
@options.output
def terms(model: str, every_class: bool, rules: bool, output: str | None, form: str | None) -> None:
    """List a model's terms and their weights, best first."""
    out = Output.to(output, form)
    from termsieve.model.model import load

    loaded = load(model)
    if rules:
        out.columns({"rule": loaded.rules()})
    else:
        out.rows(["term", "kind", "class", "weight"], [list(loaded.term_weights(every_class))])
    for sentence in loaded.decision_rule():
        say(sentence)
