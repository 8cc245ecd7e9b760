"""The `termsieve` command: its subcommands, signal handling and exit status."""

import gc
import logging
import os
import signal
import sys
import warnings
from _thread import interrupt_main
from collections.abc import Sequence
from functools import partial
from threading import Timer
from typing import Any, NoReturn

import click

import termsieve
from termsieve.cli import (
    compare,
    export,
    inspect,
    predict,
    query,
    reproduce,
    retrain,
    select,
    train,
)
from termsieve.report.terminal import progress_bar, say
from termsieve.support.choices import ChoiceError
from termsieve.support.errors import InputError, TermsieveWarning, one_convergence_warning
from termsieve.support.parallel import shown_by


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order in which people need them


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(termsieve.__version__, message="termsieve %(version)s")
def app() -> None:
    """Find the few terms that tell classes of text apart, and classify by them.

    \b
    To try it:  termsieve example | termsieve train - -o model.json
    """


for command in (
    train.train,
    predict.predict,
    predict.test,
    predict.terms,
    export.export,
    retrain.suggest,
    retrain.audit,
    retrain.diff,
    select.select,
    query.query,
    train.count,
    compare.compare,
    reproduce.reproduce,
    inspect.inspect,
    inspect.methods,
    inspect.example,
):
    app.add_command(command)


_UNUSABLE = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main() -> NoReturn:
    """Run the command line and exit with its status."""
    signal.signal(signal.SIGTERM, _interrupt)  # so that files are cleaned up
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, _interrupt)  # a closed terminal, unless nohup ignores that
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    status = run(sys.argv[1:])
    if status in (_INTERRUPTED, _PIPE_CLOSED):
        os._exit(status)  # waiting for busy threads, or flushing a closed pipe, helps no one
    gc.freeze()  # spares the last collection
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command in this process, print its notes and errors, and return its exit status."""
    log = logging.getLogger("termsieve")
    notes = _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        with warnings.catch_warnings(), shown_by(progress_bar if sys.stderr.isatty() else None):
            warnings.simplefilter("default", TermsieveWarning)
            warnings.showwarning = partial(_show_warning, set())
            with (
                one_convergence_warning(),
                app.make_context("termsieve", list(arguments) or ["--help"]) as context,
            ):
                app.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except ChoiceError as error:
        question, *commands = error.lines(["termsieve", *arguments])
        for line in f"Error: {question}", *commands:
            say(line)
        return _UNUSABLE
    except (click.ClickException, InputError, OSError, MemoryError) as error:
        say(f"Error: {_sentence(error)}")
        return _UNUSABLE
    finally:
        log.removeHandler(notes)
    return 0


def _interrupt(*signal_and_frame: object) -> NoReturn:
    sys.unraisablehook = _while_ending
    raise KeyboardInterrupt


def _while_ending(lost: Any) -> None:
    """Raise Ctrl-C again if a callback swallowed it, and hide errors from half-built objects."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        Timer(0.05, interrupt_main, [signal.SIGTERM]).start()


def _sentence(error: Exception) -> str:
    if isinstance(error, click.ClickException):
        command = getattr(getattr(error, "ctx", None), "command_path", "termsieve")
        return f"{' '.join(error.format_message().split())} See `{command} --help`."
    if isinstance(error, MemoryError):
        return "There is not enough memory; use fewer rows, classes or terms."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error)


def _show_warning(said: set[str], message: Warning | str, *where: Any, **more: Any) -> None:
    # Python forgets what it has shown whenever a library changes the warning filters.
    if str(message) not in said:
        said.add(str(message))
        say(message)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())
