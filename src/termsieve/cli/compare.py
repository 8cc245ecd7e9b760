"""The command that compares methods."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from click import option

from termsieve.cli import learning, options
from termsieve.cli.output import Output, check_outputs, route_output
from termsieve.support.errors import InputError

_FORMS = {".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
_LISTS = ("methods", "k", "classifiers", "presets", "holdout", "measure", "rank_at")
_FILES = ("output", "figure", "rank_figure", "report", "resume")


class _Recorded(click.Command):
    """A command that remembers how it was called."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = shlex.join(["termsieve", "compare", *args])
        return super().parse_args(ctx, args)


@click.command(cls=_Recorded)
@options.data
@option(
    "--methods", "--method", multiple=True, metavar="A,NAME=B", help="[default: sieve,ig,chi2,dfs]"
)
@option("-k", multiple=True, metavar="N,N%,auto", help="Sizes.  [default: 10,30,100,300,1000]")
@option("--classifiers", "--classifier", multiple=True, metavar="A,B", help="[default: logistic]")
@option("--presets", multiple=True, metavar="A,B", help="Run each method with each of np0 to np3.")
@option("--recipe", metavar="NAME", help="A paper's grid: mrf[-long], itemsets, dfga, omp or ega.")
@option("--folds", "--cv", "cv", type=int, metavar="N", help="Cross-validation.  [default: 5]")
@option("--repeats", type=int, metavar="N", help="Draw the folds or hold-outs N times.")
@option("--holdout", multiple=True, metavar="SHARE,..", help="Test on a share, such as 0.2.")
@option(
    "--test",
    multiple=True,
    type=options.InputPath(),
    metavar="DATA",
    help="Test on this; one for each corpus.",
)
@option("--join", is_flag=True, help="Read all DATA as one corpus.")
@option("--names", "--name", multiple=True, metavar="A,B", help="A name for each corpus.")
@option("--set", "fixed", multiple=True, metavar="OWNER.NAME=VALUE", help="As in svm.C=10.")
@option("--tune", multiple=True, metavar="OWNER.NAME=A,B", help="Choose on inner folds; or auto.")
@learning.fitting
@option(
    "--measure",
    "--measures",
    multiple=True,
    metavar="A,B",
    help="macro-f1, accuracy, micro-f1, precision, recall, roc-auc.  [default: macro-f1]",
)
@option("--significance", metavar="TEST", help="corrected, or paired (no correction).")
@option("--against", metavar="METHOD", help="Test the others against this one alone.")
@option(
    "--rank-at",
    multiple=True,
    metavar="K|all,CLASSIFIER",
    help="Rank over corpora at these, or all sizes.  [default: middle size, first classifier]",
)
@option(
    "--format",
    "form",
    type=click.Choice(["table", *_FORMS.values()], case_sensitive=False),
    help="How to write the result.",
)
@option("-o", "--output", metavar="FILE", help="A file; or FOLDER/ for a LaTeX file of each table.")
@option(
    "--tables",
    multiple=True,
    metavar="A,B",
    help="Only these: corpora, scores, classes, ranks, pairs, time, terms, overlap; or all.",
)
@option("--per-fold", is_flag=True, help="Give CSV and JSON a row for each fold.")
@option("--per-class", is_flag=True, help="Give the scores of each class.")
@option("--figure", metavar="FILE", help="Draw the chart as .pdf, .eps, .svg or .png.")
@option("--rank-figure", metavar="FILE", help="Draw the critical-difference diagram.")
@option("--figure-width", metavar="WIDTH", help="column, page, or such as 120mm or 5in.")
@options.report
@option("--resume", metavar="FILE", help="Note finished work here, and skip what it holds.")
@options.labelled_texts
@options.group
@options.time
@options.field
@option(
    "--language",
    multiple=True,
    metavar="CODE,..",
    help="For all corpora, or one for each: en, am, ar, none, ...",
)
@learning.cleaning
@learning.candidates
@learning.seed
@options.jobs
@options.scheduler
def compare(data: tuple[str, ...], join: bool, test: tuple[str, ...], **given: Any) -> None:
    """Find the best method, size and classifier for your data.

    Each DATA is a corpus: a file, a folder, a quoted pattern, or - for standard input.
    """
    files = {name: given.pop(name) for name in _FILES}
    form = given.pop("form")
    folder = table_folder(files, form)
    check_outputs(*files.values())
    route_output(files, form)
    out = Output.to(files["output"])
    form = form or _FORMS.get(Path(out.path or "").suffix.lower(), "table")
    tables = _tables(given.pop("tables"), form)
    per_fold = given.pop("per_fold")
    per_class = given.pop("per_class")
    if per_fold and per_class and form == "csv":
        raise InputError("CSV holds one table; give --per-fold or --per-class, or use JSON.")
    corpora = [data] if join else [(path,) for path in data]
    width = given.pop("figure_width")
    quote_texts = not given.pop("no_texts")
    _check_figures(files, width, len(corpora) > 1 or bool(given["rank_at"]))
    read_options = options.take_read_options(given)
    names = _listed(given.pop("names"))
    languages = [None if code == "none" else code for code in _listed(given.pop("language"))]
    own = [_preparation(given, code) for code in languages] if len(languages) > 1 else []
    choices = _choices(given, _preparation(given, languages[0] if len(languages) == 1 else None))
    from termsieve.workflows.compare import compare_files

    found = compare_files(corpora, test, read_options, choices, files["resume"], names, own)
    found.record["command"] = click.get_current_context().meta["command"]
    writers = {
        "table": lambda: found.to_text(per_class, None if folder else tables),
        "csv": lambda: found.to_csv(per_fold, per_class),
        "json": lambda: found.to_json(per_fold, per_class),
        "markdown": lambda: found.to_markdown(per_class, tables),
        "latex": lambda: found.to_latex(per_class, tables),
    }
    with ExitStack() as afterwards:  # a closed pipe or a missing font must cost no other result
        if files["rank_figure"]:
            afterwards.callback(found.save_rank_figure, files["rank_figure"], width)
        if files["figure"]:
            afterwards.callback(found.save_figure, files["figure"], width)
        if files["report"]:
            afterwards.callback(found.save_report, files["report"], quote_texts)
        if folder:
            afterwards.callback(found.save_tables, folder, per_class, tables)
        out.write([writers["table" if folder else form]()])


def table_folder(files: dict[str, Any], form: str | None) -> str | None:
    """Take the output out of `files` if it is a folder, which gets a LaTeX file for each table."""
    path: str = files["output"] or ""
    if not (path.endswith(("/", os.sep)) or (path and Path(path).is_dir())):
        return None
    if form not in (None, "latex"):
        raise InputError(f"A folder gets LaTeX tables; for {form}, give the name of a file.")
    check_outputs(str(Path(path, "tab.tex")) if Path(path).exists() else path)
    files["output"] = None
    return path


def _tables(given: tuple[str, ...], form: str) -> list[str] | None:
    from termsieve.report.paper import table_kinds

    if given and form in ("csv", "json"):
        raise InputError(f"--tables chooses among printed tables; leave it out for {form}.")
    table_kinds(_listed(given))
    return _listed(given) or None


def _check_figures(files: dict[str, Any], width: str | None, has_ranks: bool) -> None:
    if files["rank_figure"] and not has_ranks:
        raise InputError("--rank-figure ranks methods over corpora; give two or more.")
    for path in filter(None, (files["figure"], files["rank_figure"])):
        from termsieve.report.figures import figure_format, inches

        figure_format(path)
        inches(width or "column")


def _preparation(given: dict[str, Any], language: str | None) -> dict[str, Any]:
    """Return a language, with the stop words that --stop-list adds to its own."""
    chosen: dict[str, Any] = {"language": language} if language else {}
    if given["stop_list"]:
        # With a recipe, these would be the choices for one model; only its stop words are wanted.
        asked = {name: given[name] for name in ("stop_list", "stop_words", "recipe")}
        chosen["stop_words"] = learning.given_choices(asked | chosen)["stop_words"]
    return chosen


def _choices(given: dict[str, Any], preparation: dict[str, Any]) -> dict[str, Any]:
    from termsieve.cli.assignments import assign_settings
    from termsieve.comparison.experiments import with_experiment

    fixed = given.pop("fixed")
    tune = given.pop("tune")
    choices = learning.given_choices(given | {"recipe": None, "stop_list": None}) | preparation
    choices |= {"recipe": given["recipe"]} if given["recipe"] else {}
    for name in choices.keys() & _LISTS:
        choices[name] = _listed(choices[name])
    if "holdout" in choices:
        choices["holdout"] = [_share(text) for text in choices["holdout"]]
    if any("=" in method for method in choices.get("methods", ())):
        choices["methods"] = _named(choices["methods"])
    return choices | assign_settings(with_experiment(choices, False), fixed, tune)


def _listed(texts: tuple[str, ...]) -> list[str]:
    return [each.strip() for text in texts for each in text.split(",") if each.strip()]


def _named(methods: list[str]) -> dict[str, str]:
    """Read entries such as `Ours=mine.py:score`. A path may have an equals sign of its own."""
    named = {}
    for method in methods:
        name, equals, spec = (part.strip() for part in method.partition("="))
        if not (name and equals) or Path(method.rpartition(":")[0]).is_file():
            name = spec = method
        if name in named:
            raise InputError(f"Two methods are named {name}; give each its own name.")
        named[name] = spec
    return named


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"--holdout takes shares such as 0.2 or 20%, not {text!r}.") from None
