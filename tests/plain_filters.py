"""The filters as plain loops over dense rows, and small corpora to try them on."""

from math import exp, log, log2, log10, sqrt
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import scipy.sparse as sp
from scipy.stats import chi2_contingency

from termsieve.counts.table import count_table
from termsieve.counts.targets import encode_targets
from termsieve.selectors.base import Task
from termsieve.selectors.registry import find_method, method_options


def random_corpus(seed, rows=30, terms=14, classes=4, multilabel=False):
    """Counts whose first three terms are absent, universal and confined to one class."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.random(terms) ** 2 * 2, (rows, terms))
    member = np.eye(classes, dtype=int)[np.r_[:classes, rng.integers(0, classes, rows - classes)]]
    if multilabel:
        member |= rng.random(member.shape) < 0.2
        member[-1] = 0
    counts[:, 0], counts[:, 1], counts[:, 2] = 0, 1, member[:, 0]
    return counts, member if multilabel else member.argmax(axis=1)


def table_of(counts, labels, weights=None, n_jobs=None):
    return count_table(sp.csr_array(counts), encode_targets(labels, weights), n_jobs)


def select(spec, counts, labels, k=None, weights=None, **options):
    method = find_method(spec)
    task = Task(sp.csr_array(counts), encode_targets(labels, weights))
    return method.select(task, k, method_options(method, options))


def divide(top, bottom):
    return top / bottom if bottom else 0.0


def cell(counts, inside, term, classes):
    x = counts[:, term]
    a, b = int((x[inside] > 0).sum()), int((x[inside] == 0).sum())
    c, d = int((x[~inside] > 0).sum()), int((x[~inside] == 0).sum())
    return SimpleNamespace(
        a=a, b=b, c=c, d=d, n=len(x), tpr=a / (a + b), fpr=divide(c, c + d), prec=a / (a + c),
        ins=x[inside], outs=x[~inside], tf_in=x[inside].sum(), tf_out=x[~inside].sum(), tf=x.sum(),
        length=counts[inside].sum(), terms=counts.any(axis=0).sum(), classes=classes,
        length_outside=counts[~inside].sum(),
    )  # fmt: skip


def entropy(*sizes):
    return -sum(size / sum(sizes) * log2(size / sum(sizes)) for size in sizes if size)


def ig(t):
    given = (t.a + t.c) * entropy(t.a, t.c) + (t.b + t.d) * entropy(t.b, t.d)
    return entropy(t.a + t.b, t.c + t.d) - given / t.n


def correlation(t):
    margins = (t.a + t.b) * (t.c + t.d) * (t.a + t.c) * (t.b + t.d)
    return divide(sqrt(t.n) * (t.a * t.d - t.b * t.c), sqrt(margins))


def pmi(t):
    score = log2((t.a or 0.5) * t.n / ((t.a + t.b) * (t.a + t.c)))
    return score if t.a else min(score, 0)


def odds_ratio(t):
    p, q = (t.a + t.b) / t.n, (t.c + t.d) / t.n
    return log((t.a + p) * (t.d + q) / (t.b + p) / (t.c + q))


def quantile(rate):
    return NormalDist().inv_cdf(min(max(rate, 0.0005), 0.9995))


def ndm(tpr, fpr, n):
    return abs(tpr - fpr) / (min(tpr, fpr) or 0.5 / n)


def rdc(t):
    top = int(max(*t.ins, *t.outs))
    curve = [ndm(np.mean(t.ins == k), np.mean(t.outs == k), t.n) / k for k in range(1, top + 2)]
    return np.trapezoid(curve)


def poisson(t):
    q, inside, outside = exp(-t.tf / t.n), t.a + t.b, t.c + t.d
    expected = inside * (1 - q), inside * q, outside * (1 - q), outside * q
    return sum((o - e) ** 2 / e for o, e in zip((t.a, t.b, t.c, t.d), expected, strict=True))


def dfss(t):
    mean_outside = t.tf_out / t.c if t.c else 1
    return divide(t.tf_in, t.a) / mean_outside * t.tpr * t.prec * abs(t.tpr - t.fpr)


def mrf(t):
    ratios = t.a / max(1, t.c), t.d / max(1, t.b), t.a * t.d / max(1, t.b * t.c)
    return np.prod([log10(2 + ratio) for ratio in ratios])


def efs(t):
    by_corpus = t.prec / ((1 - t.prec) + divide(t.b, t.b + t.d) + 1)
    return t.tpr / ((1 - t.tpr) + t.fpr + 1) * by_corpus


def g2(t):
    table = np.array([[t.tf_in, t.length - t.tf_in], [t.tf_out, t.length_outside - t.tf_out]])
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        return 0
    test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
    return test.statistic * np.sign(t.tf_in * t.length_outside - t.tf_out * t.length)


def log_odds(t):
    """Monroe, Colaresi and Quinn's difference of log odds, over its standard error."""
    alpha, alpha_0 = t.tf, t.length + t.length_outside
    inside = log((t.tf_in + alpha) / (t.length + alpha_0 - t.tf_in - alpha))
    outside = log((t.tf_out + alpha) / (t.length_outside + alpha_0 - t.tf_out - alpha))
    return (inside - outside) / sqrt(1 / (t.tf_in + alpha) + 1 / (t.tf_out + alpha))


# Each filter's score in one class, and its usual way over classes.
FORMULAS = {
    "df": (lambda t: t.a, None),
    "tfidf": (lambda t: t.tf_in * log(t.n / (t.a + t.c)), None),
    "strength": (lambda t: divide(t.a * (t.a - 1), t.a * (t.a + t.b - 1)), None),
    "ig": (ig, None),
    "chi2": (lambda t: correlation(t) ** 2, "max"),
    "correlation": (correlation, "max"),
    "mi": (pmi, "max"),
    "or": (odds_ratio, "max"),
    "gss": (lambda t: (t.a * t.d - t.b * t.c) / t.n**2, "max"),
    "fm": (lambda t: 2 * t.a / (2 * t.a + t.b + t.c), "max"),
    "acc": (lambda t: t.a - t.c, "max"),
    "acc2": (lambda t: abs(t.tpr - t.fpr), "max"),
    "bns": (lambda t: abs(quantile(t.tpr) - quantile(t.fpr)), "max"),
    "gini": (lambda t: t.tpr**2 * t.prec**2, "sum"),
    "dfs": (lambda t: t.prec / ((1 - t.tpr) + t.fpr + 1), "sum"),
    "rf": (lambda t: log2(2 + t.a / max(1, t.c)), "max"),
    "mrf": (mrf, "sum"),
    "ndm": (lambda t: ndm(t.tpr, t.fpr, t.n), "wsum"),
    "mmr": (lambda t: max(t.tpr, t.fpr) * ndm(t.tpr, t.fpr, t.n), "wsum"),
    "cdm": (lambda t: abs(log2(t.tpr / (t.fpr or 0.5 / t.n))) if t.a else 0, "sum"),
    "cici": (lambda t: (t.a * t.d - t.b * t.c) ** 2 / (t.a + t.b) / (t.c + t.d) / t.n**2, "sum"),
    "mdfs": (lambda t: t.prec * divide(t.d, t.b + t.d) / ((1 - t.tpr) + t.fpr + 1), "sum"),
    "dpm": (lambda t: abs(t.tpr - t.fpr), "sum"),
    "efs": (efs, "sum"),
    "dfss": (dfss, "max"),
    "cmfs": (lambda t: (t.tf_in + 1) ** 2 / ((t.tf + t.classes) * (t.length + t.terms)), "max"),
    "ambiguity": (lambda t: t.tf_in / t.tf, "max"),
    "poisson": (poisson, "wsum"),
    "rdc": (rdc, "max"),
    "rffs": (lambda t: (t.a + t.c) * abs(log2(2 + t.a / max(1, t.c))), "max"),
    "g2": (g2, "max"),
    "log-odds": (log_odds, "max"),
}


def membership(labels):
    return labels.astype(bool) if labels.ndim == 2 else labels[:, None] == np.unique(labels)


def by_class(name, counts, labels):
    """Terms × classes, with −∞ for a term in no document."""
    member = membership(labels)
    scores = np.full((counts.shape[1], member.shape[1]), -np.inf)
    for term in np.flatnonzero(counts.any(axis=0)):
        for number, inside in enumerate(member.T):
            scores[term, number] = FORMULAS[name][0](cell(counts, inside, term, member.shape[1]))
    return scores


def combined(scores, labels, how):
    weights = membership(labels).mean(axis=0) if how == "wsum" else 1
    return scores.max(axis=1) if how == "max" else (scores * weights).sum(axis=1)


def in_order(scores, counts=None):
    """Best first. With `counts`, a tie goes to the term in more documents."""
    df = np.zeros(len(scores)) if counts is None else (counts > 0).sum(axis=0)
    return sorted(range(len(scores)), key=lambda term: (-round(scores[term], 9), -df[term]))
