"""Getting a corpus's rows, from a download or from the files that the user has."""

import csv
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from termsieve.reading import ReadOptions
from termsieve.support.errors import InputError, counted, warn
from termsieve.workflows.files import opened
from termsieve.workflows.papers.archives import find_files
from termsieve.workflows.papers.corpora import Download, PublicCorpus, Row
from termsieve.workflows.papers.rules import first_of_each_class, rows_hash

log = logging.getLogger("termsieve")


@dataclass(frozen=True)
class Copy:
    """The rows of a corpus, sorted."""

    corpus: PublicCorpus
    rows: list[Row]
    sha256: str

    @classmethod
    def of(cls, corpus: PublicCorpus, rows: list[Row]) -> "Copy":
        """Sample the rows if the corpus asks for that, and hash them."""
        if corpus.most_of_a_class:
            rows = first_of_each_class(rows, corpus.most_of_a_class)
        return cls(corpus, sorted(rows), rows_hash(rows))

    @property
    def is_expected(self) -> bool | None:
        """Whether these are the rows that the manual's figures are from. None if not known."""
        if len(self.rows) != self.corpus.rows:
            return False
        return self.sha256 == self.corpus.rows_sha256 if self.corpus.rows_sha256 else None

    @property
    def difference(self) -> str:
        """How the rows differ from the expected ones."""
        if len(self.rows) == self.corpus.rows:
            return "has other texts or labels than expected"
        return f"has {counted(len(self.rows), 'row')}, where {self.corpus.rows:,} are expected"


def downloaded(corpus: PublicCorpus, cache: Path | None, mirror: str | None) -> Copy:
    """Fetch what the cache lacks, and refuse files or rows of another hash."""
    import pooch

    folder = cache or Path(pooch.os_cache("termsieve"))
    paths = [_fetched(download, folder, mirror) for download in corpus.downloads]
    cure = f"Delete {', '.join(map(str, paths))} and try again"
    try:
        copy = Copy.of(corpus, _original_rows(corpus, paths))
    except InputError as error:
        raise InputError(f"{error} {cure}, or give a copy with --data.") from None
    if copy.is_expected is False:
        raise InputError(
            f"The download of {corpus.name} {copy.difference}. {cure}; or use it as it is, with "
            f"--data {folder}."
        )
    return copy


def _fetched(download: Download, folder: Path, mirror: str | None) -> Path:
    import pooch
    from requests import RequestException

    url = f"{mirror.rstrip('/')}/{download.name}" if mirror else download.url
    if not (folder / download.name).exists():
        log.info("Downloading %s to %s.", url, folder)
    cure = "Get the corpus in another way, and give it with --data."
    try:
        return Path(pooch.retrieve(url, download.sha256, download.name, folder))
    except RequestException as error:
        status = getattr(error.response, "status_code", None)
        reason = f"the server answers {status}" if status else "the server does not answer"
        raise InputError(f"{url} cannot be downloaded: {reason}. {cure}") from None
    except ValueError as error:
        raise InputError(f"{url} was not kept. {error} {cure}") from None


def users_copy(corpus: PublicCorpus, places: Sequence[Path], is_named: bool) -> Copy:
    """Read a corpus from files, folders or archives. If it `is_named`, any table will do too."""
    rows = _original_rows(corpus, places)
    if not rows and is_named:
        rows = _table_rows(places, corpus.has_split)
    if not rows:
        names = ", ".join(download.name for download in corpus.downloads)
        raise InputError(
            f"--data does not hold {corpus.name} ({names}). Add it, give a table of it with "
            f"--data {corpus.name}=FILE, or leave out --data to download it."
        )
    copy = Copy.of(corpus, rows)
    if copy.is_expected is False:
        warn(f"This copy of {corpus.name} {copy.difference}, so its figures may differ from ours.")
    return copy


def _original_rows(corpus: PublicCorpus, places: Sequence[Path]) -> list[Row]:
    """Convert the files as they were published."""
    files = find_files(places, corpus.files, corpus.archives)
    try:
        return list(corpus.convert(files)) if files else []
    except (ValueError, KeyError, csv.Error) as error:
        raise InputError(
            f"The files of {corpus.name} are not as published ({type(error).__name__}: {error})."
        ) from None


def _table_rows(places: Sequence[Path], has_split: bool) -> list[Row]:
    with opened([*map(str, places)], ReadOptions(split=None if has_split else False)) as source:
        data = source.read()
    assert data.labels is not None
    if has_split and data.is_test is None:
        raise InputError(f"{places[0]} needs a column that marks the official test rows.")
    marks = [False] * len(data) if data.is_test is None else data.is_test.tolist()
    return [
        Row(text, label, is_test)
        for text, own, is_test in zip(
            data.texts.to_pylist(), data.labels.to_pylist(), marks, strict=True
        )
        for label in (own if isinstance(own, list) else [own])
        if label is not None
    ]
