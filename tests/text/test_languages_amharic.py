import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termsieve.estimators.vectorizer import TermVectorizer
from termsieve.text.languages import character_folds
from termsieve.text.languages.catalogue import read_word_list
from termsieve.text.languages.ethiopic import join_letters, normalise, split_letters
from termsieve.text.preparing import prepare

FOLDS = str.maketrans(character_folds(prepare(language="am")))
LETTERS = [chr(code) for code in range(0x1200, 0x135B) if unicodedata.name(chr(code), "")]


def terms(text, **choices):
    return set(TermVectorizer(language="am", **choices).fit([text]).get_feature_names_out())


@pytest.mark.parametrize(
    ("forms", "stem"),
    [
        ("ቤቱ ቤቶች ቤታችን ቤቶቻችን ቤታቸው ቤቶቻቸው", "ቤት"),
        ("ቤት የቤቱ ቤቷ ቤቱዋ በቤቶቹ ለቤታችሁ ቤቱን ቤቶችንም ከየቤቱ", "ቤት"),
        ("ከተማ ከተሞች ከተማዋ የከተማው ከከተሞቹ በከተማችን", "ከተማ"),
        ("ተማሪ ተማሪዎች ተማሪው ከተማሪዎች የተማሪዎቹን", "ተማሪ"),
        ("ሰው ሠው ሰዎች የሰው ለሰዎች", "ሰው"),
        ("ሰላም ሰላሙ የሰላም ሰላምና ሰላማችን", "ሰላም"),
        ("በሽታ በሽታው የበሽታዎች", "በሽታ"),
        ("በር በሩ በሩን በሮች የበሩ", "በር"),
        ("ሀገር ሐገሪቱ ሃገራት የሀገሮች", "ሀገር"),
        ("ዩኒቨርሲቲ በዩኒቨርሲቲው ዩኒቨርሲቲዎች", "ዩኒቨርሲቲ"),
        ("ውይይት በውይይቱ ውይይቶች", "ውይይት"),
        ("ኢትዮጵያ የኢትዮጵያ ኢትዮጵያን", "ኢትዮጵያ"),
        ("ሚኒስትር የሚኒስትሩ", "ሚኒስትር"),
        ("በ2010 የ፳፻፲", "2010"),
    ],
)
def test_forms_give_their_stem(forms, stem):
    assert terms(forms) == {stem}


@pytest.mark.parametrize(
    "forms",
    [
        "ሰራተኛ ሰራተኞች የሰራተኛው",
        "ጋዜጣ ጋዜጦች ጋዜጣዎች",
        "መኪና መኪኖች መኪናው",
        "መጠቀም መጠቀሙ መጠቀማቸው",
        "ተናግረዋል ተናግሯል ተናግራለች",
    ],
)
def test_forms_share_a_stem(forms):
    assert len(terms(forms)) == 1


@pytest.mark.parametrize("words", ["ግብር ግብርና", "ጥር ጥሩ", "በሽታ ሽታ", "ተማሪ ማሪ", "ለውጥ ውጥ"])
def test_other_words_stay_apart(words):
    assert len(terms(words)) == 2


@pytest.mark.parametrize("rows", ["ሀሐኀኸ", "ሰሠ", "አዐ", "ጸፀ"])
@pytest.mark.parametrize("order", range(7))
def test_homophones_merge_in_every_order(rows, order):
    assert len(terms(" ".join(chr(ord(row) + order) for row in rows), stemmer="none")) == 1


def test_folds_need_only_one_pass():
    once = "".join(LETTERS).translate(FOLDS)
    assert once.translate(FOLDS) == once


def test_labialised_forms_merge_without_a_stemmer():
    assert terms("በሁዋላ በኋላ ልጁዋ ልጁአ ልጇ ደዋ", stemmer="none") == {"በኋላ", "ልጇ", "ደዋ"}


@pytest.mark.parametrize(
    ("numeral", "value"),
    [("፩", 1), ("፲፪", 12), ("፻", 100), ("፻፩", 101), ("፲፱፻፹፭", 1985), ("፼", 10**4), ("፻፼", 10**6),
     ("፼፼", 10**8), ("፲፪፼፴፬፻፶፮", 123456)],
)  # fmt: skip
def test_numerals(numeral, value):
    assert normalise([numeral]) == [str(value)]


def test_an_endless_numeral_is_left_alone():
    assert normalise(["፼" * 5000]) == ["፼" * 5000]


def test_abbreviations_are_one_word():
    assert terms("ዓ.ም. ዓ/ም ጠ/ሚ") == {"አም", "ጠሚ"}
    assert terms("ት/ቤት የት/ቤቶች") == {"ትቤት"}


def test_stop_words_go_in_any_spelling():
    assert terms("እርሱ እርሡ በኋላ በሁዋላ ነው ሰላም አይደለም", stop_words=True, stemmer="none") == {
        "ሰላም",
        "አይደለም",
    }


def test_listed_stems_are_spelled_as_the_scanner_gives_them():
    listed = read_word_list("stems-am.txt")
    assert terms(" ".join(listed)) == set(listed)


def test_a_letter_splits_into_the_consonant_of_its_row():
    for letter in set("".join(LETTERS).translate(FOLDS)):
        consonant = split_letters(letter)[0]
        if consonant != letter and letter not in "ኋቋኳጓ":
            assert ord(consonant) == ord(letter) // 8 * 8 + 5


@given(st.text(st.sampled_from(LETTERS) | st.characters(exclude_categories=["Cn"])))
def test_joining_undoes_splitting(text):
    assert join_letters(split_letters(text)) == text
