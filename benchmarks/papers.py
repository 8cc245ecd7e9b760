"""The tables of docs/papers.md, filters.md and searches.md that no command of termsieve makes.

The corpus needs a column that marks its test rows. Nothing is tuned on those. Times are CPU
seconds of one thread.
"""

import argparse
import time
from collections import Counter

import numpy as np
from harness import Corpus
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from threadpoolctl import threadpool_limits

import termsieve as ts
from termsieve.comparison.experiments import EXPERIMENTS
from termsieve.selectors.filters import FilterMethod
from termsieve.selectors.registry import METHODS
from termsieve.workflows.papers.omp import PAIRS


def row(*cells):
    shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def label_sets(labels):
    return [label if isinstance(label, list) else [label] for label in labels]


def only(corpus, classes):
    """The rows that have one label, which is one of these."""
    rows = zip(corpus.texts, label_sets(corpus.labels), corpus.is_test, strict=True)
    kept = [(text, own[0], test) for text, own, test in rows if len(own) == 1 and own[0] in classes]
    return Corpus(*map(list, zip(*kept, strict=True)))


def counted(corpus, **settings):
    """The training counts and labels, then the test counts and labels."""
    counter = ts.TermVectorizer(n_jobs=1, **settings)
    (texts, labels), (unseen, truth) = corpus.part(False), corpus.part(True)
    return counter.fit_transform(texts), labels, counter.transform(unseen), truth


def bayes_f1(columns, counts, labels, unseen, truth):
    model = MultinomialNB()
    if isinstance(labels[0], list):
        binary = MultiLabelBinarizer().fit(labels + truth)
        model = OneVsRestClassifier(model)
        labels, truth = map(binary.transform, (labels, truth))
    answers = model.fit(counts[:, columns], labels).predict(unseen[:, columns])
    return f1_score(truth, answers, average="macro", zero_division=0)


def pmi_by_nltk(counts, labels):
    """Each term's highest pointwise mutual information, by an independent implementation."""
    from nltk.metrics import BigramAssocMeasures

    member = MultiLabelBinarizer(sparse_output=True).fit_transform(label_sets(labels))
    present = (counts > 0).astype(int)
    both = (present.T @ member).tocoo()
    scores = np.full(counts.shape[1], -np.inf)
    df, sizes = np.ravel(present.sum(axis=0)), np.ravel(member.sum(axis=0))
    for term, label, a in zip(both.row, both.col, both.data, strict=True):
        score = BigramAssocMeasures.pmi(a, (df[term], sizes[label]), len(labels))
        scores[term] = max(scores[term], score)
    return scores


def filters(corpus, language):
    """Naive Bayes on each filter's best 500 terms."""
    data = counted(corpus, language=language, stop_words=True, digits=False)
    names = [name for name, method in METHODS.items() if isinstance(method, FilterMethod)]
    kept = {name: ts.FilterSelector(name, 500, n_jobs=1).fit(*data[:2]).columns_ for name in names}
    kept["mi, by NLTK"] = np.argsort(-pmi_by_nltk(*data[:2]), kind="stable")[:500]
    row("Filter", "Macro-F1", "Terms of one document")
    for name, columns in kept.items():
        row(name, bayes_f1(columns, *data), np.sum((data[0][:, columns] > 0).sum(axis=0) == 1))


def searches(corpus, language):
    """The time of GA and EGA with the same population, generations and elite, over three seeds."""
    counts, labels, *_ = counted(corpus, language=language, stop_words=True, digits=False)
    shared = EXPERIMENTS["ega"]["options"]["ga"] | {"n_jobs": 1}
    ts.GeneticSelector(generations=0, n_jobs=1).fit(counts, labels)  # loads the compiled code
    row("Search", "Seconds")
    for name, search in ("ga", ts.GeneticSelector), ("ega", ts.EnhancedGeneticSelector):
        start = time.process_time()
        for seed in range(3):
            search(**shared, random_state=seed).fit(counts, labels)
        row(name, f"{(time.process_time() - start) / 3:.1f}")


def presets(corpus, language):
    """The least time of five to fit 2,000 terms and predict."""
    row("Pair", "NP0 seconds", "NP3 seconds", "Less")
    for name, pair in PAIRS.items():
        both = [counted(only(corpus, pair), preset=preset) for preset in ("np0", "np3")]
        seconds = np.full(2, np.inf)
        for _ in range(5):
            for number, (counts, labels, unseen, _) in enumerate(both):
                start = time.process_time()
                ts.PursuitClassifier(n_jobs=1).fit(counts, labels).predict(unseen)
                seconds[number] = min(seconds[number], time.process_time() - start)
        row(name, *(f"{s:.2f}" for s in seconds), f"{1 - seconds[1] / seconds[0]:.0%}")


def tuning(corpus, language):
    """Matching pursuit under NP3, with its defaults and with λ and the size tuned."""
    row("Pair", "Untuned", "Tuned", "λ", "Terms")
    for name, pair in PAIRS.items():
        data = counted(only(corpus, pair), preset="np3")
        untuned = ts.PursuitClassifier(n_jobs=1).fit(*data[:2])
        tuned = ts.PursuitClassifier("auto", penalty="auto", n_jobs=1).fit(*data[:2])
        scores = untuned.score(*data[2:]), tuned.score(*data[2:])
        row(name, *scores, f"{tuned.penalty_:g}", f"{len(tuned.columns_):,}")


def main():
    tables = {table.__name__: table for table in (filters, searches, presets, tuning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("corpus", help="any file that `termsieve train` reads")
    parser.add_argument("--split", default="split", help="the column that marks test rows")
    parser.add_argument("--language", help="for filters and searches, such as en, am or ar")
    parser.add_argument("--largest", type=int, help="only rows of one label, in so many classes")
    options = parser.parse_args()
    corpus = Corpus.read(options.corpus, options.split)
    if options.largest:
        sizes = Counter(own[0] for own in label_sets(corpus.labels) if len(own) == 1)
        corpus = only(corpus, dict(sizes.most_common(options.largest)))
    with threadpool_limits(1):
        tables[options.table](corpus, options.language)


if __name__ == "__main__":
    main()
