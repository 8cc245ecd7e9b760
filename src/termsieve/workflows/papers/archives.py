"""Finding files by name in folders and archives. Nothing is unpacked to the disk."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from termsieve.support.errors import InputError

_ARCHIVES = (".zip", ".rar", ".tar", ".tar.gz", ".tgz")


def find_files(places: Sequence[Path], ending: str, archives: str) -> dict[str, bytes]:
    """Return the files whose paths end as the pattern says, each under that end of its path.

    Of files with the same end, the first is taken. An archive is searched if it is one of the
    places, or if its name matches `archives`.
    """
    wanted = re.compile(f"(?:^|(?<=/))(?:{ending})$").search
    found: dict[str, bytes] = {}
    for place in map(Path.absolute, places):
        for path in filter(Path.is_file, sorted(place.rglob("*")) if place.is_dir() else [place]):
            if not path.name.lower().endswith(_ARCHIVES):
                files = [(path.as_posix(), path.read_bytes())] if wanted(path.as_posix()) else []
            elif path == place or re.fullmatch(archives, path.name, re.IGNORECASE):
                files = _unpacked(path, wanted)
            else:
                continue
            for name, content in files:
                if match := wanted(name):
                    found.setdefault(match[0], content)
    return found


def _unpacked(path: Path, is_wanted: Callable[[str], object]) -> list[tuple[str, bytes]]:
    import rarfile

    try:
        if path.suffix.lower() not in (".zip", ".rar"):
            return list(_from_tar(path, is_wanted))
        kind = zipfile.ZipFile if path.suffix.lower() == ".zip" else rarfile.RarFile
        with kind(path) as archive:
            files = (each for each in archive.infolist() if not each.is_dir())
            return [(f.filename, archive.read(f)) for f in files if is_wanted(f.filename)]
    except rarfile.RarCannotExec:
        raise InputError(
            f"Reading {path} needs one of the programs unrar, unar, 7z or bsdtar. Install one, or "
            "unpack the file elsewhere."
        ) from None
    except (rarfile.Error, zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError):
        raise InputError(f"{path} is damaged, or is no archive.") from None


def _from_tar(path: Path, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and is_wanted(member.name) and (file := archive.extractfile(member)):
                yield member.name, file.read()
