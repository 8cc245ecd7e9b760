"""Whether precision, recall and accuracy targets hold on the corpora's test parts."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.csv
from harness import Corpus
from scipy.stats import binomtest

import termsieve as ts
from termsieve.counts.targets import encode_targets
from termsieve.model.scoring import Matches
from termsieve.support.memory import MemoryBudget
from termsieve.training.goals import make_goals
from termsieve.training.operating_points import choose_operating_point
from termsieve.training.settings import make_settings
from termsieve.training.splits import validation_splits
from termsieve.training.train import train
from termsieve.training.validation import CrossValidation
from termsieve.workflows.load import load_columns

CORPORA = "sms sls youtube trec amharic arabic clinc reuters newsgroups"


def targets(model, sizes):
    """Three levels for each of up to four classes, from the smallest of 50 rows to the largest."""
    classes = model.classes_[[c for c in np.argsort(sizes, kind="stable") if sizes[c] >= 50]]
    spread = dict.fromkeys(classes[np.linspace(0, len(classes) - 1, 4).astype(int)].tolist())
    for measure in ("precision", "recall"):
        yield from ((measure, label, level) for label in spread for level in (0.8, 0.9, 0.95))
    yield from (("accuracy", None, level) for level in (0.9, 0.95, 0.98))


def check_targets(name, corpus):
    settings, (texts, labels) = make_settings(), corpus.part(True)
    data = load_columns([*corpus.part(False), None, None], settings, MemoryBudget.of(None))
    result = train(data, settings)
    model = result.model
    every_row = CrossValidation(data, partial(validation_splits, seed=0, every_row=True))
    held_out = every_row.run(result.tuned.hyperparameters)
    probabilities, truth, tally = model.predict_proba(texts), encode_targets(labels), Counter()
    for measure, label, level in targets(model, held_out.truth.class_sizes):
        goals = make_goals(**{f"min_{measure}": level if label is None else {label: level}})
        try:
            point = choose_operating_point(model, held_out, goals, settings.seed)
        except ts.InputError:
            tally["refused"] += 1
            continue
        decisions = point.model.contents.rule.decide(probabilities)
        counts = Matches.of(truth, decisions, model.classes_).counts()
        right, total = counts.rows_right, counts.rows - counts.rows_unanswered
        if label is not None:
            at = counts.classes.tolist().index(label)
            right = counts.correct[at]
            total = (counts.predicted if measure == "precision" else counts.actual)[at]
        if right >= level * total:
            tally["met"] += 1
        elif binomtest(int(right), int(total), level, "less").pvalue >= 0.025:
            tally["within sampling error"] += 1
        else:
            tally["missed"] += 1
            print(f"  {name}: {measure} {label or ''} {right / total:.3f}, for {level}")
    print(name, dict(tally), flush=True)


def check_scope(corpus, path):
    rows = pyarrow.csv.read_csv(path).to_pylist()
    known, new = ([r["text"] for r in rows if r["split"] == part] for part in ("train", "test"))
    for name, examples in ("without examples", None), ("with examples", known):
        model = ts.TermClassifier(out_of_scope=examples).fit(*corpus.part(False)).model_
        inside, outside = model.decide(corpus.part(True)[0]), model.decide(new)
        shut_out = np.mean(outside.confidences < np.quantile(inside.confidences, 0.1))
        print(
            f"clinc {name}: with 90% answered, {shut_out:.1%} of out-of-scope requests are not; "
            f"as saved, {1 - inside.unanswered().mean():.1%} and {outside.unanswered().mean():.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="*", default=CORPORA.split())
    parser.add_argument("--scope", action="store_true", help="also clinc's out-of-scope requests")
    parser.add_argument("--shuffle", action="store_true", help="draw the test part at random")
    options = parser.parse_args()
    for each in options.corpora:
        corpus = Corpus.read(options.folder / f"{each}.parquet", "split")
        if options.shuffle:
            np.random.default_rng(0).shuffle(corpus.is_test)
        check_targets(each, corpus)
    if options.scope:
        clinc = Corpus.read(options.folder / "clinc.parquet", "split")
        check_scope(clinc, options.folder / "clinc-out-of-scope.csv")
