import pytest
from numpy.testing import assert_array_equal

import termsieve as ts
from termsieve.cli.learning import take_settings
from termsieve.training.recipes import RECIPES

CORPORA = {
    "two rows": (["prize", "lunch"], ["spam", "ham"]),
    "amharic": (["እግር ኳስ ጨዋታ", "ኳስ ቡድን", "ባንክ ብድር ገንዘብ", "ባንክ ንግድ"] * 3, list("ssbb") * 3),
    "arabic": (["كرة القدم مباراة", "كرة فريق", "بنك قرض سوق", "بنك تجارة"] * 3, [1, 1, 2, 2] * 3),
    "several labels": (
        ["goal", "vote", "goal vote", "rain"] * 3,
        [["s"], ["p"], ["s", "p"], []] * 3,
    ),
}


@pytest.mark.filterwarnings("ignore::termsieve.TermsieveWarning")
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", CORPORA)
def test_every_recipe_trains_saves_and_predicts(recipe, name, tmp_path):
    texts, labels = CORPORA[name]
    model = ts.TermClassifier.from_recipe(recipe).fit(texts, labels)
    model.save(tmp_path / "model.json")
    assert_array_equal(
        ts.load(tmp_path / "model.json").predict_proba(texts), model.predict_proba(texts)
    )
    if name in ("amharic", "arabic"):
        assert model.score(texts, labels) >= 0.75


def test_options_override_a_recipe():
    plan = take_settings(
        {"recipe": "ega", "k": "7", "language": None, "settings": ("prefilter=gss",)}
    )
    assert (plan.method.name, plan.method_options.prefilter, plan.k) == ("ega", "gss", 7)
    assert (plan.preparation.stemmer, plan.classifier.name) == ("light10", "nb")
    assert take_settings({"recipe": "ega", "method": "ig"}).method.name == "ig"
    assert not take_settings({"recipe": "ega", "stop_words": False}).preparation.stop_words


def test_an_override_takes_along_what_depended_on_the_old_choice():
    assert take_settings({"recipe": "mrf", "language": "am"}).preparation.stemmer == "amharic"
    assert take_settings({"recipe": "dfga", "stemmer": "porter"}).preparation.language == "en"
    assert take_settings({"recipe": "dfga", "stemmer": "none"}).preparation.language == "am"
    assert take_settings({"recipe": "ega", "classifier": "rules"}).weighting == "presence"
    assert take_settings({"recipe": "mrf", "preset": "np0"}).preparation.symbols


def test_an_unknown_recipe_is_explained():
    with pytest.raises(ts.InputError, match="did you mean itemsets"):
        ts.TermClassifier.from_recipe("itemset")
