"""What a teacher adds to few labels, and what `suggest` adds to random rows, as Markdown tables.

Give Parquet files with `text`, `label` and `split` columns, each as FILE:LABELS. That many random
training rows keep their label, and the test rows are scored by macro-F1. Of a multi-label corpus,
the rows with one of the ten commonest single labels are used.

The measures: `texts` gives the teacher the other rows as unlabelled texts, `words` gives it none,
`names` gives it every text and no label, and `suggest` chooses the next rows to label.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Corpus, without_headers
from quality import header, row
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import termsieve as ts
from termsieve.teaching.encoders import find_encoder

ROUNDS = 5


class Task:
    def __init__(self, argument, seed):
        path, _, count = argument.rpartition(":")
        corpus = Corpus.read(path, "split")
        self.name = f"{Path(path).stem}, {int(count):,}"
        rows = list(zip(without_headers(corpus.texts), corpus.labels, corpus.is_test, strict=True))
        if isinstance(corpus.labels[0], list):
            rows = [(text, labels[0], test) for text, labels, test in rows if len(labels) == 1]
            largest = dict(Counter(label for _, label, _ in rows).most_common(10))
            rows = [each for each in rows if each[1] in largest]
        texts, labels, is_test = np.array(rows, object).T
        is_test = is_test.astype(bool)
        self.tests, self.truth = texts[is_test], labels[is_test]
        self.texts, self.labels = texts[~is_test], labels[~is_test]
        self.order = np.random.RandomState(seed).permutation(len(self.texts))
        self.few, self.others = np.split(self.order, [int(count)])

    def f1(self, answers):
        return 100 * f1_score(self.truth, list(answers), average="macro")

    def fit(self, rows, teacher=None, unlabelled=None):
        model = ts.TermClassifier(teacher=teacher)
        return model.fit(self.texts[rows], self.labels[rows], unlabelled=unlabelled)

    def score(self, *arguments):
        return self.f1(self.fit(*arguments).predict(self.tests))


def teaching(task, teacher):
    more = task.texts[task.others]
    taught = task.fit(task.few, teacher, more)
    return (
        task.score(task.few),
        task.score(task.few, "self", more),
        task.f1(taught.predict(task.tests)),
        len(taught.terms_),
        encoder_alone(task, teacher),
    )


def encoder_alone(task, teacher):
    """Logistic regression on the encoder's vectors, with the penalty that is best on the test."""
    encoder = find_encoder(teacher)
    seen = encoder.vectors(list(task.texts[task.few]))
    unseen = encoder.vectors(list(task.tests))
    peers = (LogisticRegression(C=c, class_weight="balanced", max_iter=300) for c in (2, 20, 200))
    return max(task.f1(peer.fit(seen, task.labels[task.few]).predict(unseen)) for peer in peers)


def from_words(task, teacher):
    """Run the command without unlabelled texts. An untimed first run fills the caches."""
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "few.parquet"), Path(folder, "model.json")
        columns = {"text": list(task.texts[task.few]), "label": list(task.labels[task.few])}
        pq.write_table(pa.table(columns), data)

        def run(*options):
            start = time.perf_counter()
            command = [sys.executable, "-m", "termsieve", "train", data, "-o", model, *options]
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - start

        run("--teacher", teacher)
        plain_seconds = run()
        plain = task.f1(ts.load(model).predict(task.tests))
        seconds = run("--teacher", teacher)
        taught = ts.load(model)
    return plain, task.f1(taught.predict(task.tests)), len(taught.terms_), seconds / plain_seconds


def from_names(task, teacher):
    """Train on the names of the classes and no label. The peer takes the nearest name."""
    names = np.unique(task.labels)
    model = ts.TermClassifier(teacher=teacher, describe=list(names)).fit(task.texts)
    encoder = find_encoder(teacher)
    of_names = encoder.vectors([name.replace("_", " ") for name in names])
    nearest = (encoder.vectors(list(task.tests)) @ of_names.T).argmax(axis=1)
    return task.f1(model.predict(task.tests)), len(model.terms_), task.f1(names[nearest])


def suggesting(task, teacher):
    """Start from the labelled rows, and add as many again in five rounds."""
    rows = task.few
    step = len(rows) // ROUNDS
    for _ in range(ROUNDS):
        found = ts.suggest(task.fit(rows), task.texts, step, labelled=task.texts[rows])
        rows = np.append(rows, [each.row - 1 for each in found])
    return task.score(task.few), task.score(task.order[: len(rows)]), task.score(rows)


MEASURES = {
    "texts": (teaching, "no teacher", "self", "teacher", "its terms", "the encoder itself"),
    "words": (from_words, "no teacher", "teacher", "its terms", "times as long"),
    "names": (from_names, "from the names", "its terms", "nearest name"),
    "suggest": (suggesting, "at the start", "twice as many, random", "twice as many, suggested"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="FILE:LABELS")
    parser.add_argument("--teacher", default="english")
    parser.add_argument("--measure", choices=MEASURES, default="texts")
    parser.add_argument("--seed", type=int, default=0, help="for the rows that keep their label")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    measure, *columns = MEASURES[options.measure]
    header("corpus, labels", *columns)
    for argument in options.corpora:
        task = Task(argument, options.seed)
        row(task.name, *measure(task, options.teacher))


if __name__ == "__main__":
    main()
