import pytest

import termsieve as ts
from termsieve.comparison.api import Experiment
from termsieve.comparison.experiments import EXPERIMENTS
from termsieve.training.recipes import RECIPES
from termsieve.training.settings import make_settings


def study(**given):
    return Experiment(given, has_test=False)


@pytest.mark.parametrize("name", RECIPES)
def test_an_experiment_holds_its_recipe_and_sieve(name):
    recipe, configs = make_settings(**RECIPES[name]), study(recipe=name).configs
    parts = ("preparation", "method", "weighting", "classifier")
    assert any(
        all(getattr(classifier_config.settings, part) == getattr(recipe, part) for part in parts)
        for config in configs
        for classifier_config in config.classifiers
    )
    assert "sieve" in [config.method for config in configs]


@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_method_of_an_experiment_runs(example, name):
    texts, labels = (part[:120] for part in example)
    found = ts.compare(texts, labels, recipe=name, k=8, classifiers="tree", holdout=0.3, tune=False)
    assert not [row["error"] for row in found.results if row["error"]]
    assert found.settings["recipe"] == name


@pytest.mark.parametrize(
    ("methods", "against"),
    [(["ig", "mrf-pruned"], "mrf-pruned"), ({"IG": "ig", "M": "mrf-pruned"}, "M"), (["ig"], None)],
)
def test_a_recipe_tests_against_its_own_method_while_that_runs(example, methods, against):
    found = ts.compare(*example, recipe="mrf", methods=methods, k=9, classifiers="knn", cv=2)
    assert found.to_dict()["against"] == against


def test_a_baseline_keeps_its_prefilter_at_any_size():
    def options(**given):
        return study(methods=["ga"], **given).configs[0].settings.method_options

    assert (options(recipe="dfga").prefilter, options(recipe="dfga").pool) == ("hybrid", 405)
    assert (options(recipe="dfga", k=500).metric, options(recipe="dfga", k=500).pool) == (
        "accuracy",
        None,
    )
    assert options(recipe="ega").prefilter == "none"


def test_the_itemsets_paper_weights_by_tf_idf():
    classifiers = study(recipe="itemsets").configs[0].classifiers
    assert [each.settings.weighting for each in classifiers] == ["presence", "tf-idf", "tf-idf"]


def test_what_is_given_overrides_the_paper():
    found = study(recipe="itemsets", methods=["itemsets", "bns"], cv=3, classifiers=["svm"])
    sizes = {config.method: config.sizes for config in found.configs}
    assert sizes["itemsets min_support=0.0045"] == (None,)
    assert 39 in sizes["bns"]
    assert found.protocol.holdout == ()
    fixed = study(recipe="mrf", classifier_options={"svm": {"C": 3}}).configs[0].classifiers[0]
    assert (fixed.settings.classifier_options.C, fixed.choices) == (3, ())
    assert Experiment({"recipe": "dfga"}, has_test=True).protocol.holdout == ()
