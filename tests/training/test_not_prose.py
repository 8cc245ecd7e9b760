"""Names, codes and identifiers get the terms that suit them, with no option."""

import numpy as np
import pytest
from made_up import words

import termsieve as ts
from termsieve.training import search

pytestmark = pytest.mark.filterwarnings("ignore:.*very few texts")


def names(seed, rows=600):
    labels = np.arange(rows) % 3
    endings = np.array(["ova", "etti", "sson"])[labels]
    return [
        stem.title() + end for stem, end in zip(words(rows, seed), endings, strict=True)
    ], labels


def test_names_are_told_by_their_endings_and_none_is_kept():
    texts, labels = names(11)
    model = ts.TermClassifier().fit(texts, labels)
    assert model.score(*names(12)) > 0.98
    assert len(model.terms_) <= 20
    assert not {text.lower() for text in texts} & set(model.terms_)


def test_prose_keeps_its_words_and_tries_nothing_else(example, monkeypatch):
    tried, run = [], search.run_trial
    monkeypatch.setattr(search, "run_trial", lambda v, c, rough: tried.append(c) or run(v, c))
    model = ts.TermClassifier().fit(*example)
    assert not any(each.settings.character_ngrams for each in tried)
    assert np.mean([term.startswith("*") for term in model.terms_]) < 0.03


@pytest.mark.parametrize("join", ["_".join, lambda parts: "".join(map(str.title, parts))])
def test_joined_words_are_found(join):
    nouns, others, random = ["invoice", "parcel"], words(40, 13), np.random.default_rng(0)
    labels = np.arange(300) % 2
    texts = [join(random.permutation([nouns[c], *random.choice(others, 2)])) for c in labels]
    model = ts.TermClassifier().fit(texts, labels)
    assert set(nouns) <= set(model.terms_)
    assert model.predict(["send_invoice_now", "trackParcelNow", "my parcel"]).tolist() == [0, 1, 1]
