"""Atomic writes: a file or a folder appears complete or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_DRAFT = ".termsieve-{}.part"


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    draft = _draft_beside(target)
    try:
        with draft.open("xb") as stream:
            # Before any data, which may be private. Windows has only a read-only flag to copy,
            # and that would make the draft undeletable.
            if target.exists() and os.name == "posix":
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a folder to fill, which becomes `path` only if the block ends without an error.

    `path` must be absent or an empty folder. If the finished folder cannot be moved there, it is
    kept, and the error says where.
    """
    target = Path(path).resolve()
    draft = _draft_beside(target)
    try:
        draft.mkdir()
    except OSError as error:
        error.filename = os.fspath(target.parent)
        raise
    try:
        yield draft
        for unfinished in draft.glob(_DRAFT.format("*")):  # left by a writer that was killed
            unfinished.unlink()
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    try:
        if target.exists():  # Windows cannot rename onto a folder, even an empty one
            shutil.copymode(target, draft)
            target.rmdir()
        draft.rename(target)
    except OSError as error:
        reason = f"Cannot move the results to {path} ({error.strerror}); they are kept in"
        raise OSError(error.errno, f"{reason} {draft}") from error


def _draft_beside(target: Path) -> Path:
    return target.with_name(_DRAFT.format(secrets.token_hex(6)))
