"""Input files: path patterns, pipes, compression, and decoding to UTF-8."""

import bz2
import codecs
import glob
import gzip
import lzma
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from errno import ENOSPC
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, TypeVar
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from termsieve.reading import limits
from termsieve.reading.options import ReadOptions
from termsieve.reading.table import Log
from termsieve.support.arrow import is_utf8
from termsieve.support.errors import InputError, check_name

_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}
_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    # Zstandard files may start with a skippable frame.
    rb"\x28\xb5\x2f\xfd|[P-_]\*M\x18": lambda s: BufferedReader(pa.input_stream(s, "zstd")),
}
_DAMAGE = OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, BadZipFile, pa.ArrowException
_BOM = "\ufeff".encode()
_LOST = "\ufffd".encode()
Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class File:
    """An input file or folder that can be read more than once."""

    path: Path
    name: str  # what messages call it
    part: str = ""  # of a split, if the file's path in a folder names one

    @property
    def suffix(self) -> str:
        """The extension that tells the format: `.csv` for `a.CSV.gz`."""
        name = Path(self.name.lower())
        return (Path(name.stem) if name.suffix in _PACKED_SUFFIXES else name).suffix

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The bytes, unpacked if they are compressed."""
        with self.path.open("rb") as stream:
            start = stream.peek(10)
            unpack = next((u for magic, u in _UNPACKERS.items() if re.match(magic, start)), None)
            yield unpack(stream) if unpack else stream

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def check_expansion(self, size: int) -> None:
        """Raise InputError if the file unpacks to far more than any text does."""
        if size > max(limits.MAX_ROW_BYTES, limits.MAX_EXPANSION * self.path.stat().st_size):
            fault = f"{self.name} unpacks to more than {limits.MAX_EXPANSION} times its size"
            raise InputError(f"{fault}; if that is expected, unpack it first.")


def find_files(paths: Sequence[str], cleanup: ExitStack) -> list[File]:
    """Expand patterns, and copy what can be read only once to a temporary file."""
    if not (paths := [paths] if isinstance(paths, str | os.PathLike) else paths):
        raise InputError("No data was given; name a file or a folder, or - for standard input.")
    return [_opened(name, cleanup) for given in paths for name in _matches(os.fspath(given))]


def _matches(given: str) -> list[str]:
    if given == "-" or os.path.lexists(given):
        return [given]
    pattern = os.path.expanduser(given)  # noqa: PTH111 (Path would turn "" into ".")
    names = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path takes no absolute one)
    if not names:
        raise InputError(f"There is no file {given!r}; check the path.")
    # ** matches the folders as well as the files in them.
    return [name for name in names if "**" not in given or not Path(name).is_dir()]


def _opened(name: str, cleanup: ExitStack) -> File:
    with blamed_on(name):
        if name != "-" and (Path(name).is_file() or Path(name).is_dir()):
            return File(Path(name), name)
        path = Path(cleanup.enter_context(TemporaryDirectory(prefix="termsieve-")), "input")
        source = nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb")  # noqa: SIM115
        with source as pipe, path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        return File(path, "standard input" if name == "-" else name)


@contextmanager
def blamed_on(name: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file, or one of `faults`, into a clear sentence."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, OSError) and error.errno:
            cure = "set TMPDIR to a folder with room" if error.errno == ENOSPC else "check the path"
            raise InputError(f"Cannot read {name} ({error.strerror}); {cure}.") from error
        # A panic in a Rust library arrives as a class that cannot be imported.
        is_damage = isinstance(error, _DAMAGE + faults) or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not is_damage:
            raise
        reason = "".join(filter(str.isprintable, " ".join(str(error).split())))[:120].rstrip(".")
        raise InputError(f"{name} is damaged or incomplete ({reason}); save it again.") from error


def too_long(place: str) -> InputError:
    """Return the error for a row or document above the size limit."""
    fault = f"{place} has a row of more than {limits.MAX_ROW_BYTES // limits.MB} MB, the limit"
    return InputError(f"{fault}; save it with one document per line, and close every quote.")


class TextFile:
    """A text file in any encoding, read as UTF-8 with LF at the end of each line."""

    def __init__(self, file: File, request: ReadOptions) -> None:
        self.file = file
        self.name = file.name
        self._detected = request.encoding is None
        self.encoding = _codec(request.encoding or _detect(file))
        self._errors = check_name("error handler", request.encoding_errors, ("strict", "replace"))
        self.line_end = b"\n"
        head = next(self.chunks(Log()), b"")
        # Old Macintosh programs end rows with CR, and keep LF for breaks inside a cell.
        bare = b"\r" in head.partition(b"\n")[0] and b"\r\n" not in head and head[-1:] != b"\n"
        self.line_end = b"\r" if bare and head.count(b"\r") > head.count(b"\n") else b"\n"

    def parsed(
        self, parse: Callable[[bytes, int, bool], tuple[Parsed, int]], log: Log
    ) -> Iterator[Parsed]:
        """Yield the results of `parse(data, first line's number, whether the file ends there)`.

        `parse` also returns how many bytes it used. It gets the rest again, with more after it.
        """
        data = b""
        line = 1
        due = 0
        for chunk in chain(self.chunks(log), [b""]):
            data += chunk
            if len(data) >= due or not chunk:
                result, used = parse(data, line, not chunk)
                line += int(np.count_nonzero(np.frombuffer(data, np.uint8, used) == ord("\n")))
                data = data[used:]
                due = min(2 * len(data), limits.MAX_ROW_BYTES)  # which keeps the work linear
                if used:
                    yield result
            if len(data) > limits.MAX_ROW_BYTES:
                raise too_long(f"{self.name}, in line {line:,},")

    def whole(self, log: Log) -> bytes:
        return b"".join(self.parsed(lambda data, _, final: (data, len(data) * final), log))

    def chunks(self, log: Log) -> Iterator[bytes]:
        """Yield whole characters, several megabytes at a time."""
        decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
        done = 0
        worth_saying = self._detected and self.encoding != "utf-8"
        for number, raw in enumerate(chain(_raw_blocks(self.file), [b""])):
            chunk = raw
            if not (self.encoding == "utf-8" and not decoder.getstate()[0] and is_utf8(raw)):
                try:
                    chunk = decoder.decode(raw, final=not raw).encode()
                except UnicodeError as error:
                    start = getattr(error, "start", 0)
                    line = 1
                    for block in chain(islice(_raw_blocks(self.file), number), [raw[:start]]):
                        line += block.count(self.line_end)
                    raise InputError(
                        f"Line {line:,} of {self.name} has a byte that is not {self.encoding}; "
                        "give --encoding-errors replace to read the rest all the same, or name "
                        "the file's encoding, as in --encoding cp1252."
                    ) from error
                if self._errors == "replace" and (lost := chunk.count(_LOST) - raw.count(_LOST)):
                    log.add("Read {} as U+FFFD.", self.name, lost, "invalid character")
            if worth_saying and chunk != raw:
                event = f"Read {{}} as {self.encoding}; if that is wrong, give --encoding."
                log.add(event, self.name, unit="file")
                worth_saying = False
            if b"\0" in chunk:
                log.add("Read {} as blank.", self.name, chunk.count(0), "NUL byte")
                chunk = chunk.replace(b"\0", b" ")
            chunk = chunk if done else chunk.removeprefix(_BOM).removeprefix(_BOM)
            self.file.check_expansion(done := done + len(raw))
            if chunk := chunk.removesuffix(b"\x1a"):  # the end-of-file mark of DOS
                yield chunk if self.line_end == b"\n" else chunk.replace(b"\r", b"\n")


def _raw_blocks(file: File) -> Iterator[bytes]:
    """Yield a file's bytes in blocks, which end with a line unless that is very long."""
    with file.open() as stream:
        size = limits.FIRST_BLOCK_BYTES
        while block := stream.read(size):
            yield block + stream.readline(size)
            size = limits.BLOCK_BYTES


def _detect(file: File) -> str:
    """Return the encoding. Detectors take UTF-8 with a few bad bytes for a code page."""
    sample = b""
    balance = 0  # valid UTF-8 characters beyond ASCII, less invalid ones
    with file.open() as stream:
        blocks = iter(lambda: stream.read(limits.MB), b"")
        for block in islice(blocks, limits.ENCODING_SAMPLE_BYTES // limits.MB):
            if not block.isascii():
                text = block.decode(errors="replace")
                invalid = text.count("\ufffd") - block.count(_LOST)
                balance += len(text) - len(text.encode("ascii", "ignore")) - 2 * invalid
                if balance >= 0:
                    return "utf-8"
            sample += block if balance or not sample else b""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, max_bytes=len(sample) + 1, encoding_era=era)["encoding"]
    # ASCII so far says nothing of the rest, and a NUL byte gets no answer.
    return "utf-8" if found in (None, "ascii", "UTF-8-SIG") else str(found)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)  # also refuses codecs that are not for text, such as hex
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no encoding {encoding!r}; try utf-8 or cp1252.") from error
    return codecs.lookup(encoding).name
