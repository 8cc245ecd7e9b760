"""Real search engines. Each function gives, for each query, a mask of the texts that it finds."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import numpy as np

_JARS = [
    jar
    for part in ("core", "queryparser")
    for jar in Path("/usr/share/java").glob(f"lucene-{part}-8*.jar")
]
HAS_LUCENE = bool(len(_JARS) > 1 and shutil.which("javac"))


def _mask(rows, texts):
    return np.isin(np.arange(len(texts)), list(rows))


def fts5(queries, texts):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE texts USING fts5(text)")
    database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
    search = "SELECT rowid FROM texts WHERE texts MATCH ?"
    found = [_mask((row for (row,) in database.execute(search, [q])), texts) for q in queries]
    database.close()
    return found


def regex(queries, texts):
    return [np.array([bool(re.search(query, text)) for text in texts]) for query in queries]


def lucene(queries, texts):
    return lucene_with_words(queries, texts)[0]


def lucene_with_words(queries, texts):
    """Also give each text's words."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("texts", "queries")]
        for file, lines in zip(files, (texts, queries), strict=True):
            file.write_text("".join(re.sub("[\r\n]", " ", line) + "\n" for line in lines), "utf-8")
        program = Path(__file__).parent / "querying" / "Search.java"
        command = ["java", "-cp", os.pathsep.join(map(str, _JARS)), program, *files]
        ran = subprocess.run(command, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()
    lines = [line.split(" ")[:-1] for line in ran.stdout.decode().split("\n")[:-1]]
    return [_mask(map(int, rows), texts) for rows in lines[len(texts) :]], lines[: len(texts)]


ENGINES = {"lucene": lucene, "fts5": fts5, "regex": regex}
