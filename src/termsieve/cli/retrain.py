"""The commands that lead from one model to the next: choosing and mending labels, comparing."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

from termsieve.cli import learning, options
from termsieve.cli.options import InputPath
from termsieve.cli.output import Output, check_outputs
from termsieve.cli.train import method_option
from termsieve.report.changes import changes_text
from termsieve.support.errors import InputError
from termsieve.training.defaults import MOST_AUDITED, SUGGESTED

if TYPE_CHECKING:
    from termsieve.reading import ReadOptions

_LONGEST_ON_SCREEN = 200  # characters of a text


@click.command()
@options.data
@option(
    "-n",
    type=int,
    metavar="N",
    help=f"How many rows to list.  [default: those that the model doubts, up to {MOST_AUDITED}]",
)
@option(
    "--apply",
    "corrections",
    type=InputPath(),
    metavar="FILE",
    help="Write DATA again, with the labels of this corrected list.",
)
@option("--labels-only", is_flag=True, help="With --apply, write only a file for --label-file.")
@options.output
@option("-k", metavar="N|auto", help="How many terms the judging model keeps.")
@method_option
@options.labelled_texts
@options.group
@options.field
@learning.preparation
@learning.candidates
@learning.ban_and_force
@learning.seed
@options.jobs
@options.memory
def audit(
    data: tuple[str, ...],
    n: int | None,
    corrections: str | None,
    labels_only: bool,
    output: str | None,
    form: str | None,
    **given: Any,
) -> None:
    """List the rows that are most likely to be mislabelled.

    Correct the list's `label` column in a spreadsheet, then give the list to --apply.
    """
    from termsieve.support.memory import MemoryBudget

    read_options = options.take_read_options(given)
    budget = MemoryBudget.of(given.pop("memory"))
    if corrections is not None:
        if n is not None:
            raise InputError("--apply takes every row of the list; leave out -n.")
        _apply(data, read_options, corrections, labels_only, output, form)
        return
    if labels_only:
        raise InputError(
            "--labels-only writes corrected labels; give the corrections with --apply."
        )
    on_screen = output in (None, "-") and sys.stdout.isatty()
    out = Output.to(output, form, "table" if on_screen else "csv")
    from termsieve.workflows.audit import Suspect, audit_files

    suspects = audit_files(data, read_options, learning.take_settings(given), budget, n)
    if out.form == "table":
        suspects = [each._replace(text=_shortened(each.text)) for each in suspects]
    out.rows(Suspect._fields, [list(suspects)])


def _apply(
    data: tuple[str, ...],
    read_options: "ReadOptions",
    corrections: str,
    labels_only: bool,
    output: str | None,
    form: str | None,
) -> None:
    from termsieve.workflows.corrections import corrected_copy, corrected_labels, read_corrections
    from termsieve.workflows.files import opened

    check_outputs(output)
    out = Output(None if output == "-" else output, "json")
    if labels_only and (
        form == "csv" or Path(out.path or "").suffix not in ("", ".json", ".jsonl")
    ):
        raise InputError("--labels-only writes JSON Lines; give -o labels.jsonl.")
    listed = read_corrections(corrections)
    with opened(data, read_options) as files:
        if labels_only:
            out.write(corrected_labels(files, listed))
        else:
            name = out.path or (form and f"output.{form}")
            out.write([corrected_copy(files, read_options, listed, name)])


@click.command()
@options.model
@options.data
@option("-n", default=SUGGESTED, show_default=True, metavar="N", help="How many rows to list.")
@options.output
@options.texts
@options.jobs
def suggest(
    model: str, data: tuple[str, ...], n: int, output: str | None, form: str | None, **given: Any
) -> None:
    """List the unlabelled rows that are most worth labelling next."""
    out = Output.to(
        output, form, "table" if output in (None, "-") and sys.stdout.isatty() else "csv"
    )
    from termsieve.model.model import load
    from termsieve.workflows.suggest import Suggestion, suggest_from_files

    read_options = options.take_read_options(given, labelled=False)
    found = list(suggest_from_files(load(model), data, read_options, n))
    if out.form == "table":
        found = [each._replace(text=_shortened(each.text)) for each in found]
    out.rows(Suggestion._fields, [list(found)])


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_ON_SCREEN else text[: _LONGEST_ON_SCREEN - 1] + "…"


@click.command()
@click.argument("old", type=InputPath())
@click.argument("new", type=InputPath())
@click.argument("data", nargs=-1, type=InputPath())
@options.output
@options.labelled_texts
@options.jobs
@options.memory
def diff(
    old: str, new: str, data: tuple[str, ...], output: str | None, form: str | None, **given: Any
) -> None:
    """Show how two models differ, and the rows whose answer flips.

    CSV lists the terms gained, lost and changed or, with DATA, the flipped rows.
    """
    out = Output.to(output, form)
    from termsieve.model.model import load
    from termsieve.support.memory import MemoryBudget
    from termsieve.workflows.diff import TERM_COLUMNS, Flip, compare_models, flips_in_files

    read_options = options.take_read_options(given)
    budget = MemoryBudget.of(given.pop("memory"))
    models = load(old), load(new)
    found = compare_models(*models)
    flips = flips_in_files(*models, data, read_options, budget, found.counts) if data else iter([])
    if out.form != "csv":
        found.flips = [flip for batch in flips for flip in batch]
        out.summary(found.to_dict(), changes_text)
    elif data:
        out.rows(Flip._fields, map(list, flips))
    else:
        changes = ("gained", "lost", "changed")
        rows = ([(change, *term) for term in getattr(found, change)] for change in changes)
        out.rows(["change", *TERM_COLUMNS], map(list, rows))
