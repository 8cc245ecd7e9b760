"""Farghaly & Abd El-Hafeez (2023): frequent and correlated itemsets."""

from collections.abc import Iterator

from termsieve.report.printed import Table
from termsieve.workflows.papers.runs import Runs, largest_error, result, results, table

_CLASSIFIERS = ("bernoulli-nb", "tree", "logistic")
# The method, terms and classifier of each accuracy that the paper's text gives.
_PAPER = (
    ("itemsets", 39, "bernoulli-nb", 0.9564),
    ("itemsets", 39, "tree", 0.9538),
    ("chi2", 45, "bernoulli-nb", 0.9549),
    ("anova", 56, "tree", 0.9538),
    ("chi2", 111, "logistic", 0.9461),
    ("chi2", 166, "logistic", 0.9527),
    ("anova", 111, "logistic", 0.9452),
    ("anova", 166, "logistic", 0.9531),
    ("none", 543, "tree", 0.9434),
)


def itemsets(runs: Runs) -> Iterator[Table]:
    """Yield the paper's Tables 4 and 6 as one, and the figures of its text beside ours."""
    # The paper starts from 543 terms, by a rule that it does not give. This leaves about as many.
    methods = ["itemsets", "chi2", "anova"]
    found = runs.run(
        "sms", runs.rows["sms"], 0.3, draws=5, methods=methods, min_df=11, every_term=True
    )
    lines: list[list[object]] = [["Method", "Terms", *_CLASSIFIERS]]
    for row in results(found, classifier=_CLASSIFIERS[0]):
        own = results(found, name=row["name"], k=row["k"])
        lines.append([row["name"], round(row["terms"]), *(each["accuracy"] for each in own)])
    caption = (
        "Accuracy on sms, as means of five hold-outs of 30%; none keeps every term. The majority "
        f"class has {result(found, name='majority')['accuracy']:.3f}. {largest_error(found)}"
    )
    yield table("sms", caption, lines)

    lines = [
        ["Method", "Classifier", "The paper's terms", "Its accuracy", "Terms here", "Accuracy"]
    ]
    for method, terms, classifier, accuracy in _PAPER:
        rows = [r for r in results(found, classifier=classifier) if r["name"].split()[0] == method]
        nearest = min(rows, key=lambda row: abs((row["k"] or row["terms"]) - terms))
        lines.append(
            [method, classifier, terms, accuracy, round(nearest["terms"]), nearest["accuracy"]]
        )
    caption = "The accuracies that the paper's text gives, beside ours at the nearest size."
    yield table("beside-the-paper", caption, lines, stub=2)
