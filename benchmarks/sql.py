"""Exported SQL: its agreement with the library, and DuckDB's speed beside scikit-learn's."""

import argparse
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import header, row

import termsieve as ts
from termsieve.model.export.source import exported

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from databases import DuckDB, postgres_server

CORPORA = ["sms", "sls", "youtube", "trec", "clinc", "reuters", "newsgroups", "amharic", "arabic"]
FIELDS = ["amount", "card", "directorate", "tax"]


def parts(path):
    table = pq.read_table(path)
    return [table.filter(pc.field("split") == part) for part in ("train", "test")]


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def agreement(folder, names, options):
    header("data", "terms", "rows", "database", "labels differ", "confidences differ", "seconds")
    with postgres_server() as postgres:
        for name in names:
            fields = FIELDS if name == "purchases" else []
            training, test = parts(folder / ("tables" if fields else "") / f"{name}.parquet")
            labels = training["labels" if name == "reuters" else "label"].to_pylist()
            given = options | {"fields": fields} if fields else options
            model = (
                ts.TermClassifier(**given).fit(training.select(["text", *fields]), labels).model_
            )
            test = test.select(["text", *fields])
            # PostgreSQL's text cannot hold U+0000.
            test = test.set_column(0, "text", pc.replace_substring(test["text"], "\0", " "))
            expected = list(model.predict(test))
            confidences = model.decide(test).confidences
            for database in DuckDB(), postgres:
                database.load("texts", test.append_column("row", pa.array(range(len(test)))))
                query = exported(model.contents, database.target, table="texts")
                (_, found), seconds, _ = timed(lambda: database.run(query))  # noqa: B023
                *_, theirs, sure = zip(*sorted(found, key=lambda cells: cells[-3]), strict=True)
                wrong = sum(a != b for a, b in zip(theirs, expected, strict=True))
                off = "" if wrong else int((abs(np.hstack(sure) - confidences) > 1e-9).sum())
                row(name, len(model.terms_), len(test), database.target, wrong, off, seconds)


def speed(folder, name, count, terms=2000):
    """Each text is the start of one text and the end of another, so that few repeat."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.feature_selection import SelectKBest, chi2
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    training, test = parts(folder / f"{name}.parquet")
    known, labels = training["text"].to_pylist(), training["label"].to_pylist()
    words = [text.split() for text in known + test["text"].to_pylist()]
    starts = [" ".join(own[: len(own) // 2]) for own in words]
    ends = [" ".join(own[len(own) // 2 :]) for own in words]
    pairs = np.random.default_rng(0).integers(len(words), size=(count, 2)).tolist()
    texts = [f"{starts[first]} {ends[second]}" for first, second in pairs]

    database = DuckDB()
    database.load("texts", {"text": texts})
    contenders = {}
    for title, whole_words in ("DuckDB", False), ("DuckDB, whole words", True):
        model = ts.TermClassifier(terms, whole_words=whole_words).fit(known, labels).model_
        query = exported(model.contents, "duckdb", table="texts")
        contenders[title] = partial(database.run, f"CREATE OR REPLACE TABLE labelled AS {query}")
    for title, longest in ("scikit-learn, words", 1), ("scikit-learn, words and pairs", 2):
        vectorizer = TfidfVectorizer(ngram_range=(1, longest))
        pipeline = make_pipeline(vectorizer, SelectKBest(chi2, k=terms), LogisticRegression())
        contenders[title] = partial(pipeline.fit(known, labels).predict, texts)
    rounds = [[timed(work)[1:] for work in contenders.values()] for _ in range(3)]
    header(f"{count:,} texts of {name}, {terms:,} terms", "seconds", "CPU seconds")
    for title, medians in zip(contenders, np.median(rounds, axis=0).tolist(), strict=True):
        row(title, *medians)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["agreement", "speed"])
    parser.add_argument("folder", type=Path, help="holds NAME.parquet, with text, label and split")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--strip-markup", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    if given.what == "agreement":
        names = given.names or [*CORPORA, "purchases"]
        agreement(given.folder, names, {"strip_markup": given.strip_markup})
    else:
        for name in given.names or ["sms"]:
            speed(given.folder, name, given.rows)


if __name__ == "__main__":
    main()
