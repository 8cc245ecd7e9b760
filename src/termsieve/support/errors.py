"""The package's error and warning types, and helpers for their messages."""

import difflib
import inspect
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

_NOT_CALLERS = ("termsieve", "contextlib", "functools", "sklearn")


class InputError(ValueError):
    """A wrong call or unusable input. The message gives the cause and the fix.

    Examples
    --------
    >>> import termsieve as ts
    >>> try:
    ...     ts.TermClassifier(method="chi").fit(["good", "bad"], ["yes", "no"])
    ... except ts.InputError as error:
    ...     print(error)
    There is no method 'chi'; did you mean chi2...?
    """


class TermsieveWarning(UserWarning):
    """A warning that the work was done, but not exactly as asked.

    Examples
    --------
    To stop at such a warning, make it an error:

    >>> import warnings
    >>> import termsieve as ts
    >>> with warnings.catch_warnings(action="error", category=ts.TermsieveWarning):
    ...     ts.TermClassifier().fit(["good", "bad", "fair"], ["yes", "no", None])
    Traceback (most recent call last):
    termsieve.support.errors.TermsieveWarning: ...label...
    """


def warn(message: str) -> None:
    """Warn a Python caller; the command line prints the message as a note."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_CALLERS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TermsieveWarning, stacklevel=level)


@contextmanager
def one_convergence_warning() -> Iterator[None]:
    """Replace liblinear's warnings, one for each class in each fit, by one at the end.

    Warning filters belong to the process, so enter this outside any threads.
    """
    start = "Liblinear failed to converge"
    show = warnings.showwarning
    stopped = False

    def note(message: Warning | str, *where: Any, **more: Any) -> None:
        nonlocal stopped
        if str(message).startswith(start):
            stopped = True
        else:
            show(message, *where, **more)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield
    if stopped:
        warn(
            "Some SVM fits stopped before they converged, so their scores may be a little off. "
            "Try a smaller C, or the weighting sublinear-tf-idf."
        )


def check_name(what: str, name: object, valid: Collection[str]) -> str:
    """Return `name` if it is valid; otherwise refuse it with the nearest valid names."""
    if isinstance(name, str) and name in valid:
        return name
    nearest = difflib.get_close_matches(str(name).lower(), list(valid), n=3)
    if nearest:
        raise InputError(f"There is no {what} {name!r}; did you mean {' or '.join(nearest)}?")
    raise InputError(f"There is no {what} {name!r}; choose from {', '.join(valid)}.")


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun, as in "1 row" and "2,000 rows"."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"
