"""Writing a command's result, and checking first that doing so loses nothing."""

import errno
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from termsieve.cli.options import InputPath
from termsieve.report.tables import Format, Row, as_json, rendered
from termsieve.support.errors import InputError
from termsieve.support.files import atomic_write

_UNWRITTEN = ("gz", "jsonl", "ndjson", "parquet", "tsv", "xls", "xlsx")
_FIGURES = ("eps", "pdf", "png", "svg")
_PAGES = ("htm", "html")
_NEVER_TEXT = (*_FIGURES, *_PAGES, "docx", "gif", "jpeg", "jpg", "pptx", "tif", "tiff", "webp")


@dataclass(frozen=True)
class Output:
    """The destination and format of a result. A `path` of None means standard output."""

    path: str | None
    form: Format

    @classmethod
    def to(cls, path: str | None, form: str | None = None, default: Format = "table") -> "Output":
        """Check the path and choose the format. Without --format, the file's extension decides."""
        check_outputs(path)
        path = None if path == "-" else path
        extension = _extension(path)
        if extension in _NEVER_TEXT:
            raise InputError(
                f"A .{extension} file cannot hold this result; write to a .csv, .json or .txt file."
            )
        if form is None and extension in _UNWRITTEN:
            raise InputError(
                f"This command writes no .{extension} files; write to a .csv or .json file."
            )
        implied = extension if extension in ("csv", "json") else default
        return cls(path, cast(Format, form or implied))

    def write(self, pieces: Iterable[str | bytes]) -> None:
        """Write bytes, or text as UTF-8. A file is replaced only when all of it is written."""
        with atomic_write(self.path) if self.path else _standard_output() as stream:
            for piece in pieces:
                data = memoryview(
                    piece.encode(errors="replace") if isinstance(piece, str) else piece
                )
                while data:  # an unbuffered stream may take only a part
                    data = data[stream.write(data) :]
                stream.flush()

    def columns(self, columns: dict[str, Sequence[Any]]) -> None:
        """Write a table that is given as named columns."""
        self.rows(list(columns), [list(zip(*columns.values(), strict=True))])

    def rows(self, names: Sequence[str], batches: Iterable[list[Row]]) -> None:
        """Write a table that is given as batches of rows."""
        self.write(rendered(names, batches, self.form))

    def summary(self, summary: dict[str, Any], as_text: Callable[[dict[str, Any]], str]) -> None:
        """Write a nested summary as JSON, as name and value rows, or through `as_text`."""
        if self.form == "csv":
            self.rows(["name", "value"], [_flattened("", summary)])
        else:
            self.write([as_json(summary) if self.form == "json" else as_text(summary)])


def route_output(files: dict[str, str | None], form: str | None) -> None:
    """Make `-o chart.svg` mean --figure and `-o page.html` mean --report, in place."""
    extension = _extension(files["output"])
    meant = "figure" if extension in _FIGURES else "report" if extension in _PAGES else None
    if meant and form is None and files[meant] is None:
        files[meant] = files["output"]
        files["output"] = None


def _extension(path: str | None) -> str:
    return Path(path or "").suffix.lower().removeprefix(".")


def check_outputs(*paths: str | None) -> None:
    """Refuse, before any work is done, paths that the running command must not or cannot write.

    Only the first path may be `-`, for standard output.
    """
    if "-" in paths[1:]:
        raise InputError("A report, a figure or work to resume needs a file; give its name.")
    files = [path for path in paths if path is not None and path != "-"]
    for path in files:
        _check_writable(path)
    if len({Path(path).resolve() for path in files}) < len(files):
        raise InputError("Two results would go to the same file; give each its own.")


def _check_writable(path: str) -> None:
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}; create it, or write elsewhere.")
    if target.is_file() and any(_covers(name, target) for name in _inputs()):
        raise InputError(f"{path} is also an input, and would be lost; write to another file.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"{path} may not be written; write elsewhere.")


def check_new_folder(path: str) -> str:
    """Return `path` if a folder of results can be put there."""
    target = Path(path)
    if target.is_file() or (target.is_dir() and any(target.iterdir())):
        raise InputError(
            f"{path} exists and is not an empty folder; remove it, or write elsewhere."
        )
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}; create it, or write elsewhere.")
    if os.path.ismount(target.resolve()) or target.resolve() == Path.cwd().resolve():
        raise InputError(f"The folder {path} cannot be replaced; name a new folder inside it.")
    return path


def _inputs() -> Iterator[str]:
    """The paths and patterns that the running command reads."""
    context = click.get_current_context()
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(value, str):
                is_path = isinstance(parameter.type, InputPath)
                yield from [value] if is_path else _formula_files(value)


def _formula_files(value: str) -> Iterator[str]:
    """The files that an option names as `file.py:function` or `module:function`.

    Such an address may be part of a list, a combination or a setting, and a path may itself
    contain their separators, so every possible start is tried.
    """
    starts = [0, *(separator.end() for separator in re.finditer(r"[:+,=]\s*", value))]
    for colon in re.finditer(":", value):
        for place in (value[start : colon.start()].strip() for start in starts):
            if place.endswith(".py"):
                yield place
            elif all(part.isidentifier() for part in place.split(".")):
                for folder in sys.path:
                    module = Path(folder, *place.split("."))
                    yield from (f"{module}.py", str(module / "__init__.py"))


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    try:
        yield sys.stdout.buffer
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError from error
        raise


def _covers(name: str, target: Path) -> bool:
    """Whether reading `name` (a file, a folder, a pattern or `-`) would read `target`."""
    import glob

    if name == "-":
        return not sys.stdin.closed and os.path.samestat(os.fstat(0), target.stat())
    name = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
    places = [Path(name)] if Path(name).exists() else map(Path, glob.iglob(name, recursive=True))  # noqa: PTH207
    return any(
        place.resolve() in target.resolve().parents or (place.exists() and place.samefile(target))
        for place in places
    )


def _flattened(name: str, value: Any) -> list[Row]:
    if not isinstance(value, dict | list):
        return [(name, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value, 1)
    return [
        row
        for key, item in items
        for row in _flattened(f"{name}.{key}" if name else str(key), item)
    ]
