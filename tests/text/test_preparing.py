import msgspec
import numpy as np
import pytest

from termsieve.estimators.vectorizer import TermVectorizer
from termsieve.support.errors import InputError
from termsieve.text.languages.catalogue import known_languages
from termsieve.text.preparing import check_preparation, prepare
from termsieve.text.settings import Preparation


def test_the_default_assumes_nothing():
    assert prepare() == Preparation(tokenizer_version=2)


@pytest.mark.parametrize(
    ("typed", "code", "stemmer"),
    [
        ("en", "en", "snowball"),
        ("AMHARIC", "am", "amharic"),
        ("ara", "ar", "light10"),
        ("pt-BR", "pt", "snowball"),
        ("nb_NO", "no", "snowball"),
        ("Scottish Gaelic", "gd", "lemma"),
        ("uk", "uk", "lemma"),
        ("Yoruba", "yo", None),
    ],
)
def test_a_language_brings_its_stemmer_and_no_stop_words(typed, code, stemmer):
    assert prepare(language=typed) == Preparation(
        language=code, stemmer=stemmer, tokenizer_version=2
    )


def test_every_language_is_found_by_code_and_by_name():
    for code, language in known_languages().items():
        assert prepare(language=code).language == prepare(language=language.name).language == code


def test_a_stemmer_implies_its_language():
    assert prepare(stemmer="Porter") == Preparation(
        language="en", stemmer="porter", tokenizer_version=2
    )
    assert prepare(stemmer="light10").language == "ar"
    assert prepare(stemmer="none").language is None


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("np0", "the witness is 1 ! 👍"),
        ("np1", "witness 1 ! 👍"),
        ("np2", "the witness is"),
        ("NP3", "witness"),
    ],
)
def test_presets(preset, expected):
    vectorizer = TermVectorizer(preset=preset).fit(["The Witness is 1! 👍"])
    assert set(vectorizer.get_feature_names_out()) == set(expected.split())


def test_the_presets_give_the_manuals_counts_for_the_papers_sentence():
    sentence = (
        "Answer: an especial witness-one who is supposed to be a personal witness. That means to "
        "be a true apostle, one must have Christ appear to them."
    )
    sizes = [TermVectorizer(preset=f"np{n}").fit_transform([sentence]).shape[1] for n in range(4)]
    assert sizes == [25, 15, 21, 11]


def test_a_choice_overrides_the_preset():
    assert prepare(preset="np1", stop_words=False, symbols=np.False_) == Preparation(
        tokenizer_version=2
    )
    assert "und" in prepare(preset="np3", language="de").stop_words


def test_stop_lists():
    english = prepare(stop_words=True).stop_words
    assert {"the", "is", "at"} <= set(english)
    assert not {"not", "no", "computer", "bill"} & set(english)
    assert prepare(stop_words="english").stop_words == english
    assert prepare(stop_words=iter(["b", " a\n", "b", ""])).stop_words == ("a", "b")


def test_phrases_in_a_borrowed_list_do_not_make_stop_words_of_their_parts():
    assert not any(" " in word for word in prepare(language="vi", stop_words=True).stop_words)
    assert {len(word) for word in prepare(language="zh", stop_words=True).stop_words} == {1}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"language": "amaric"}, "did you mean amharic"),
        ({"language": "xx"}, "choose from .*english"),
        ({"language": 3}, "no language 3"),
        ({"stemmer": "portr"}, "did you mean porter"),
        ({"stemmer": True}, "no stemmer True"),
        ({"preset": "np4"}, "did you mean np"),
        ({"language": "am", "stemmer": "porter"}, "for Amharic; choose amharic or none"),
        ({"language": "ta", "stop_words": True}, "no stop list for Tamil"),
        ({"stop_words": "the, and"}, "list of words"),
        ({"stop_words": ["a", None]}, "must be strings"),
        ({"stop_words": 1}, "list of words"),
        ({"digits": "no"}, "digits must be True or False"),
    ],
)
def test_a_bad_choice_is_refused_with_the_cure(choices, message):
    with pytest.raises(InputError, match=message):
        prepare(**choices)


def test_a_preparation_survives_the_model_file():
    preparation = prepare(language="am", stop_words=True, digits=False, strip_mail=True)
    loaded = msgspec.json.decode(msgspec.json.encode(preparation), type=Preparation)
    check_preparation(loaded)
    assert loaded == preparation


@pytest.mark.parametrize(
    ("language", "stemmer"),
    [("english", None), ("en", "auto"), (None, "porter"), ("en", "light10")],
)
def test_a_damaged_preparation_is_refused(language, stemmer):
    with pytest.raises(InputError):
        check_preparation(Preparation(language=language, stemmer=stemmer))
