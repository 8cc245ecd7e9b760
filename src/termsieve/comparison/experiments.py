"""The five papers' experiments as grids. Each has `sieve` added, for comparison."""

from collections.abc import Mapping
from typing import Any

from termsieve.comparison.grid import DEFAULT_TUNING, named_methods
from termsieve.support.errors import check_name
from termsieve.training import recipes

_GHAREB_FILTERS = ["or", "cdm", "gss", "ig", "fm", "tfidf"]

_MRF: dict[str, Any] = {
    "methods": ["mrf-pruned", "mrf", "dfs", "mmr", "ig", "gini", "ndm", "sieve"],
    "k": [10, 20, 50, 200, 500, 1500],
    "classifiers": ["svm", "knn", "tree", "nb"],
    "classifier_options": {
        "knn": {"neighbors": 5},
        "svm": {"calibrate": False},
        "tree": {"criterion": "entropy"},  # the nearest to the paper's J48
    },
    "tune": {name: DEFAULT_TUNING[name] for name in ("svm", "tree", "nb")},
    "significance": "paired",
    "against": "mrf-pruned",
}

# `compare`'s arguments; "own_k" holds the sizes of methods that do not go by "k". Preparation and
# weighting come from the recipe for training that "base" names, or else the one of the same name.
EXPERIMENTS: dict[str, dict[str, Any]] = {
    "mrf": _MRF,
    "mrf-long": {
        **_MRF,
        "base": "mrf",
        "methods": ["mrf-pruned", "mrf", "mmr", "chi2", "dfss", "ig", "sieve"],
        "k": [20, 50, 100, 200, 500, 1000],
        "classifiers": ["tree", "svm", "nb"],
    },
    "itemsets": {
        "methods": ["itemsets", "chi2", "anova", "sieve"],
        "options": {"itemsets": {"min_support": [0.002, 0.003, 0.004, 0.0045]}},
        # The paper gives 45, 56 and 221 terms for 8%, 10% and 40%; its other shares are in
        # proportion. Its own method kept 39.
        "k": [28, 33, 39, 45, 56, 111, 166, 221],
        "own_k": {"itemsets": ["auto"]},
        "classifiers": ["bernoulli-nb", "tree", "logistic"],
        "weighting": "tf-idf",
        "class_weight": None,
        "classifier_options": {"logistic": {"penalty": 1.0}},  # scikit-learn's default
        "holdout": [0.3],
        "measure": "accuracy",
    },
    "dfga": {
        "methods": ["dfga", "ga", "df", "ig", "chi2", "hybrid", "pca", "hybrid+pca", "sieve"],
        "options": {
            "dfga": {"pool": 393, "metric": "accuracy"},
            "ga": {"pool": 405, "metric": "accuracy"},
        },
        "k": [100, 393],
        "own_k": {"dfga": [100], "ga": [230], "hybrid": [100, 405], "pca": [1226]}
        | {"hybrid+pca": [100, 194]},
        "classifiers": ["extra-trees", "random-forest", "boosting"],
        "holdout": [0.3, 0.25, 0.2, 0.1],
        "measure": "accuracy",
        "against": "dfga",
    },
    "omp": {
        "methods": ["omp", "sieve"],
        "presets": ["np0", "np1", "np2", "np3"],
        "k": [100, 500, 2000],
        "classifiers": ["omp", "tree", "random-forest", "adaboost", "knn"],
        "holdout": [0.2],
        "measure": "accuracy",
    },
    "ega": {
        "methods": ["ega", "ga", *_GHAREB_FILTERS, "sieve"],
        "options": {
            "ega": {"prefilter": ["none", *_GHAREB_FILTERS]},
            # The same search as that of `ega`, so that only crossover and mutation differ.
            "ga": {"prefilter": "none", "population": 50, "generations": 20, "elite": 0.2},
        },
        "k": [100, 500],
        "own_k": {"ega": [100, 500, "auto"], "ga": [100, 500, "auto"]},
        "classifiers": ["nb", "rules"],
    },
}


def with_experiment(given: Mapping[str, Any], has_test: bool) -> dict[str, Any]:
    """Return a paper's experiment with the given overrides, less choices that no longer apply."""
    if "recipe" not in given:
        return dict(given)
    name = check_name("recipe", given["recipe"], EXPERIMENTS)
    paper = dict(EXPERIMENTS[name])
    if has_test or "cv" in given:
        paper.pop("holdout", None)
    if "preset" in given:
        paper.pop("presets", None)
    if "k" in given:  # a pool that suits the paper's size need not hold another
        paper["options"] = {
            method: {option: value for option, value in options.items() if option != "pool"}
            for method, options in paper.get("options", {}).items()
        }
    own_k = paper.pop("own_k", {})
    shared = recipes.with_recipe(paper.pop("base", name), {**given, **_as_one_preset(given)})
    chosen = paper | {n: v for n, v in shared.items() if n not in ("method", "classifier")}
    methods = named_methods(chosen["methods"])
    classifiers = chosen["classifiers"]
    if "k" not in given:
        chosen["k"] = {method: own_k.get(method, paper["k"]) for method in methods}
    classifiers = [classifiers] if isinstance(classifiers, str) else classifiers
    owners = {"options": methods, "classifier_options": classifiers, "tune": classifiers}
    for kind, present in owners.items():
        if isinstance(own := given.get(kind, {}), Mapping):
            usual = {o: values for o, values in paper.get(kind, {}).items() if o in present}
            chosen[kind] = usual | {o: {**usual.get(o, {}), **values} for o, values in own.items()}
    return chosen


def _as_one_preset(given: Mapping[str, Any]) -> dict[str, Any]:
    """Presets displace a recipe's own filtering, as one preset does in training."""
    return {"preset": "np0"} if "presets" in given else {}
