"""Learned queries on test parts, run by the real engine, beside an OR of the best words by χ²."""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from harness import header, row
from sql import parts

import termsieve as ts

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from engines import ENGINES

TASKS = {
    "sms": "spam",
    "youtube": "spam",
    "reuters": "crude",
    "arabic": "Culture",
    "amharic": "Health",
    "clinc": "weather",
}


def texts_and_truth(table, label):
    if "labels" in table.column_names:
        truth = [label in own for own in table["labels"].to_pylist()]
    else:
        truth = [label == own for own in table["label"].to_pylist()]
    return table["text"].to_pylist(), np.array(truth)


def ranks_by_chi2(texts, truth, test_texts):
    """For each test text, the rank of the best word in it, of those that speak for the class."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(binary=True, token_pattern=r"\w+")
    presence = vectorizer.fit_transform(texts)
    found = truth.astype(float) @ presence
    share = np.asarray(presence.mean(axis=0))[0]
    strength = (found - share * truth.sum()) / np.sqrt(share * (1 - share) + 1e-12)
    best = np.argsort(-strength, kind="stable")[: (strength > 0).sum()]
    rows = vectorizer.transform(test_texts)[:, best].tolil().rows
    return np.array([min(own, default=len(best)) for own in rows])


def precision_at(recall, ranks, truth):
    """The OR is cut on the test part itself, at the first word that reaches the recall."""
    needed = int(np.ceil(recall * truth.sum() - 1e-9))
    return truth[ranks <= np.sort(ranks[truth])[needed - 1]].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.parquet, with text, label and split")
    parser.add_argument("--to", choices=ENGINES, default="fts5")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    header(
        *["class", "test texts", "asked", "clauses", "held-out recall", "held-out precision"],
        *["recall", "precision", "χ² at that recall", "χ² at the asked one", "CPU seconds"],
    )
    leads = []
    for name, label in TASKS.items():
        training, test = (
            texts_and_truth(t, label) for t in parts(given.folder / f"{name}.parquet")
        )
        texts, truth = test
        ranks = ranks_by_chi2(*training, texts)
        for asked in 0.8, 0.9:
            start = time.process_time()
            query = ts.query(*training, True, min_recall=asked, to=given.to)
            seconds = time.process_time() - start
            [found] = ENGINES[given.to]([query.query], texts)
            if differing := (found != query.matches(texts)).sum():
                print(f"{name}: the engine and termsieve differ on {differing} rows")
            recall = found[truth].mean()
            precision = truth[found].mean()
            rivals = [precision_at(each, ranks, truth) for each in (recall, asked)]
            leads.append(precision - np.array(rivals))
            shares = (
                f"{x:.2f}" for x in (query.recall, query.precision, recall, precision, *rivals)
            )
            row(f"{name} {label}", truth.sum(), asked, len(query.clauses), *shares, seconds)
    print(
        "\nMean lead over χ²: {:.3f} at that recall, {:.3f} at the asked one".format(
            *np.mean(leads, 0)
        )
    )


if __name__ == "__main__":
    main()
