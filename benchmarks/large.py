"""`termsieve train` and `select` on many short texts, beside fastText with its own defaults.

Give Parquet files with `text`, `label` and `split` columns. Each new text joins runs of words from
two texts of one class. The test texts are made in the same way, from the test part.
"""

import argparse
import csv
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import fasttext
import numpy as np
from harness import Corpus, header, row, without_headers
from predicting import seconds

import termsieve as ts

RUN, TEST_ROWS = 16, 20_000


def joined(texts, labels, count):
    draw = random.Random(count)
    by_class = defaultdict(list)
    for text, label in zip(without_headers(texts), labels, strict=True):
        by_class[label].append(text.split())

    def run(label):
        words = draw.choice(by_class[label])
        start = draw.randrange(max(len(words) - RUN, 1))
        return " ".join(words[start : start + RUN])

    return [(f"{run(label)} {run(label)}", label) for label in draw.choices(labels, k=count)]


def write(folder, name, rows):
    with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    lines = (f"__label__{label.replace(' ', '_')} {text.lower()}\n" for text, label in rows)
    (folder / f"{name}.txt").write_text("".join(lines), "utf-8")


def measure(folder, corpus, count):
    """Return the seconds and accuracy of `train` and of fastText, and the seconds of `select`."""
    tests = joined(*corpus.part(True), TEST_ROWS)
    write(folder, "test", tests)
    write(folder, "train", joined(*corpus.part(False), count))
    seconds(folder, None, "train", "test.csv", "-o", "model.json")  # fills the caches
    ours = seconds(folder, None, "train", "train.csv", "-o", "model.json")
    texts, truth = zip(*tests, strict=True)
    accuracy = np.mean(ts.load(folder / "model.json").predict(texts) == np.array(truth))
    start = time.perf_counter()
    peer = fasttext.train_supervised(str(folder / "train.txt"), thread=2, verbose=0)
    theirs = time.perf_counter() - start
    their_accuracy = peer.test(str(folder / "test.txt"))[1]
    selecting = seconds(folder, None, "select", "train.csv")
    return ours, 100 * accuracy, theirs, 100 * their_accuracy, selecting


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=500_000)
    options = parser.parse_args()
    header("corpus", "train, s", "accuracy", "fastText, s", "its accuracy", "select, s")
    for path in options.corpora:
        with tempfile.TemporaryDirectory() as folder:
            row(path.stem, *measure(Path(folder), Corpus.read(path, "split"), options.rows))


if __name__ == "__main__":
    main()
