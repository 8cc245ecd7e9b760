"""The public corpora of the papers: where they are, and how their files become rows."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

_GITHUB = "https://raw.githubusercontent.com"
_AMHARIC_CLASSES = (
    "Accidents|Agricluture|Culture and turisum|Economy|Education|Environmental|Foreign Affair|"
    "Health|Law and Justice|Politics|Science and Technology|Social Affairs|Sport"
)

# The end of each file's path, as far as `PublicCorpus.files` matches it, and the file's content.
Files: TypeAlias = Mapping[str, bytes]


class Row(NamedTuple):
    """A text with one label. A text with several labels has a row for each."""

    text: str
    label: str
    is_test: bool = False  # in the corpus's official split, if it has one


class Download(NamedTuple):
    """A file to fetch. It has no hash if none is published and we had no copy of it."""

    name: str
    url: str
    sha256: str | None = None


@dataclass(frozen=True)
class PublicCorpus:
    """One corpus, which is not ours to ship."""

    name: str
    credit: str
    downloads: tuple[Download, ...]
    files: str  # a regular expression for the end of the paths of its files
    archives: str  # one for the names under which it is published as an archive
    convert: Callable[[Files], Iterator[Row]]
    rows: int
    rows_sha256: str | None  # `rows_hash` of the copy that the manual's figures are from
    has_split: bool = False
    most_of_a_class: int | None = None


def _lines(content: bytes) -> list[str]:
    """Split at line feeds alone, since some texts hold other line separators."""
    return [line for line in content.decode("utf-8-sig").replace("\r\n", "\n").split("\n") if line]


def _sms(files: Files) -> Iterator[Row]:
    for line in _lines(files[min(files)]):  # it has several names, but is one file
        label, text = line.split("\t", 1)
        yield Row(text, label)


def _sls(files: Files) -> Iterator[Row]:
    for content in files.values():
        for line in _lines(content):
            text, label = line.rsplit("\t", 1)
            yield Row(text, {"0": "negative", "1": "positive"}[label])


def _youtube(files: Files) -> Iterator[Row]:
    for content in files.values():
        for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")):
            yield Row(row["CONTENT"], {"0": "ham", "1": "spam"}[row["CLASS"]])


def _reuters(files: Files) -> Iterator[Row]:
    for line in _lines(files["reuters/cats.txt"]):
        name, *labels = line.split()
        text = files[f"reuters/{name}"].decode("latin-1")
        for label in set(labels):  # two documents name a class twice
            yield Row(text, label, name.startswith("test/"))


def _newsgroups(files: Files) -> Iterator[Row]:
    for path, content in files.items():
        part, group, _ = path.split("/")
        yield Row(content.decode("latin-1"), group, part.endswith("test"))


def _folder_for_each_class(files: Files) -> Iterator[Row]:
    for path, content in files.items():
        yield Row(content.decode("utf-8-sig", "replace"), path.split("/")[-2])


_SLS_HASHES = {
    "amazon_cells": "47003fc0a0d4840b00e96e715b6189bad09e7443a3da41c4cbe12ffc79f86ae3",
    "imdb": "aef2e49e3da25714d61175e3a6e68eeef74a20a2f914318dc3be9947ea86512d",
    "yelp": "c76468b7b5c6e56a0804d728345c5f84aa2142ddb214420f61cc9cfd4c00d2ea",
}
_SLS_FOLDER = "microsoft/ML-Server-Python-Samples/HEAD/microsoftml/202/data/sentiment_analysis"
_YOUTUBE_FOLDER = "arshikachauhan/youtube-spam-comment-detector/HEAD/data"
_VIDEOS = ("01-Psy", "02-KatyPerry", "03-LMFAO", "04-Eminem", "05-Shakira")

_ALL = (
    PublicCorpus(
        "sms",
        "SMS Spam Collection (Almeida, Gómez Hidalgo & Yamakami 2011)",
        (
            Download(
                "SMSSpamCollection",
                f"{_GITHUB}/justmarkham/DAT8/master/data/sms.tsv",
                "7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d",
            ),
        ),
        files=r"SMSSpamCollection(\.txt)?|sms\.tsv",
        archives=r"sms.?spam.?collection.*",
        convert=_sms,
        rows=5574,
        rows_sha256="bf504916087655f532bd2f9f62b029a3c775383a903a5dd2651835b300be9cba",
    ),
    PublicCorpus(
        "sls",
        "Sentiment Labelled Sentences (Kotzias, Denil, de Freitas & Smyth 2015)",
        tuple(
            Download(f"{site}_labelled.txt", f"{_GITHUB}/{_SLS_FOLDER}/{site}_labelled.txt", sha256)
            for site, sha256 in _SLS_HASHES.items()
        ),
        files=r"(amazon_cells|imdb|yelp)_labelled\.txt",
        archives=r"sentiment.labelled.sentences.*",
        convert=_sls,
        rows=3000,
        rows_sha256="45c89a19204b5183404a3c25482622a238fa7a464690cbc6c8eee657d22678ef",
    ),
    PublicCorpus(
        "youtube",
        "YouTube Spam Collection (Alberto, Lochter & Almeida 2015)",
        tuple(
            Download(f"Youtube{video}.csv", f"{_GITHUB}/{_YOUTUBE_FOLDER}/Youtube{video}.csv")
            for video in _VIDEOS
        ),
        files=r"Youtube0\d[^/]*\.csv",
        archives=r"youtube.spam.collection.*",
        convert=_youtube,
        rows=1956,
        rows_sha256="1e943b686539f83457bab4f40a624e1e501398f2f6e57540f6f56e8312d45dd1",
    ),
    PublicCorpus(
        "reuters",
        "Reuters-21578, Distribution 1.0, ApteMod version (Lewis); for research only",
        (
            Download(
                "reuters.zip",
                f"{_GITHUB}/nltk/nltk_data/gh-pages/packages/corpora/reuters.zip",
                # As Spack's package of NLTK records it.
                "9a59a43823f02a6e2777075c989a3dc454e4b6f68e0332ee3c0e8264075b62f5",
            ),
        ),
        files=r"reuters/(cats\.txt|(training|test)/\d+)",
        archives=r"reuters\..*",
        convert=_reuters,
        rows=13328,
        rows_sha256="9ba0ddde9caef4e6868de309f7b45c28e0cdc7550140fa258f75516659a93acf",
        has_split=True,
    ),
    PublicCorpus(
        "newsgroups",
        '20 Newsgroups (Lang 1995), "bydate" version',
        (
            Download(  # the address and hash that scikit-learn uses
                "20news-bydate.tar.gz",
                "https://ndownloader.figshare.com/files/5975967",
                "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
            ),
        ),
        files=r"20news-bydate-(train|test)/[^/]+/\d+",
        archives=r"20news-bydate.*",
        convert=_newsgroups,
        rows=18846,
        rows_sha256="3174723429abaae8c073a44817a6234e73c75395f90a5fff7e2f71da7b67446a",
        has_split=True,
    ),
    PublicCorpus(
        "amharic",
        "Amharic news (Endalie and co-authors 2022)",
        (
            Download(
                "corpus.rar",
                f"{_GITHUB}/demekeendalie/feature-selection/"
                "c7bd10dbc7f2e701bcc9a4c66d6fa9b6264c3747/corpus.rar",
            ),
        ),
        files=rf"(?<!Khaleej/)({_AMHARIC_CLASSES})/[^/.][^/]*",  # which has Politics too
        archives=r"corpus\.rar",
        convert=_folder_for_each_class,
        rows=2288,
        rows_sha256="d65ee8f2692f03edf82e83e51a722f905c22ac3e93ebc8d638536b8f93126392",
    ),
    PublicCorpus(
        "arabic",
        "SANAD, Al-Khaleej part (Einea, Elnagar & Al Debsi 2019)",
        (
            Download(
                "arabic-documents-classification.zip",
                "https://github.com/Safae26/arabic-documents-classification/archive/"
                "79f13b90b5378260c32e2ab00360682f5b1c24eb.zip",
            ),
        ),
        files=r"Khaleej/[^/]+/\d+\.txt",
        archives=r"(arabic-documents-classification|khaleej|sanad).*",
        convert=_folder_for_each_class,
        rows=7000,
        rows_sha256=None,  # we had only another sample of it
        most_of_a_class=1000,
    ),
)
CORPORA = {corpus.name: corpus for corpus in _ALL}
