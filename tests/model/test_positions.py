"""Positions in explanations, against texts whose pieces are known."""

import json
from itertools import product

import naive
import pytest
from handmade import AWKWARD, handmade, terms_of
from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.model import file
from termsieve.model.model import Model


def marked(text, terms, **options):
    found = handmade(terms, **options).explain(text)
    assert all(len(term.positions) == term.count for term in found.terms)
    return {term.term: [text[start:end] for start, end in term.positions] for term in found.terms}


@pytest.mark.parametrize(
    ("text", "term", "options", "expected"),
    [
        ("Win, win; twin", "win", {}, ["Win", "win"]),
        ("ßßß ﬁﬁ ½ 𝐅𝐑𝐄𝐄 free", "free", {}, ["𝐅𝐑𝐄𝐄", "free"]),
        ("\ufefffr\u2060ee\u200b", "free", {}, ["fr\u2060ee"]),
        ("\ud800\0 tea", "tea", {}, ["tea"]),
        ("ok👍🏽 ❤️", "👍", {}, ["👍🏽"]),
        ("و كَتَبَ", "كتب", {}, ["كَتَبَ"]),
        ("un cafe\u0301 noir", "café", {}, ["cafe\u0301"]),
        ("我喜欢猫", "喜 欢", {}, ["喜欢"]),
        ("ha ha ha", "ha ha", {}, ["ha ha", "ha ha"]),
        ("the end OF THE day", "end day", {"stop_words": ["of", "the"]}, ["end OF THE day"]),
        ("Refunded, refunds", "refund*", {}, ["Refund", "refund"]),
        ("bananas", "*ana*", {}, ["ana", "ana"]),
        ("Großstraße", "*asse", {}, ["aße"]),
        ("oﬃcial", "*fici*", {}, ["ﬃci"]),
        ("call 0800 or ０９１２", "####", {}, ["0800", "０９１２"]),
        ("de\u0301caler décaler", "*aler", {}, ["de\u0301caler", "aler"]),
        ("Happiness happi", "*appi", {"language": "en"}, ["Happiness", "appi"]),
        ("ዶ/ር አበበ", "ዶር", {"language": "am", "stemmer": "none"}, ["ዶ/ር"]),
        ("I\u0307yi I\u0307yi", "iyi", {"language": "tr", "stemmer": "none"}, ["I\u0307yi"] * 2),
        (
            "caf&eacute; &notes; caf&#233;",
            "café",
            {"strip_markup": True},
            ["caf&eacute;", "caf&#233;"],
        ),
        ("&notes;", "notes", {"strip_markup": True}, ["notes"]),
    ],
)
def test_positions_cover_what_was_typed(text, term, options, expected):
    kind = "part" if set(term) & {"*", "#"} else "phrase" if " " in term else "word"
    assert marked(text, [(term, kind)], **options) == {term: expected}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('<b title="b">é B</b><!-- b --><script>b</script>&amp;B<br>', {"strip_markup": True}),
        (
            "From: b@b.org\nSubject: b\n\nB\nb wrote:\n> b\nB\n--Original Message--\nb",
            {"strip_mail": True},
        ),
        ("> b\nB\n> b é\nB", {"strip_mail": True}),
        ("> B\n> B", {"strip_mail": True}),
        ("<p>&gt; b</p><b>B</b>", {"strip_mail": True, "strip_markup": True}),
    ],
)
def test_what_cleaning_removed_is_never_pointed_at(text, options):
    [term] = handmade([("b", "word")], **options).explain(text).terms
    assert term.positions == tuple((at, at + 1) for at, c in enumerate(text) if c == "B")


def test_a_long_text_has_every_position_and_shows_its_start():
    piece, times = "<b>é👍🏽</b> Don’t tea ", 30_000  # several blocks of tokens
    terms = [("👍", "word"), ("don't tea", "phrase"), ("*ea", "part")]
    found = handmade(terms, strip_markup=True).explain(piece * times)
    spans = {"👍": (4, 6), "don't tea": (11, 20), "*ea": (18, 20)}
    for term in found.terms:
        start, end = spans.pop(term.term)
        starts = range(start, len(piece) * times, len(piece))
        assert term.positions == tuple((at, at + end - start) for at in starts)
    assert not spans
    assert json.loads(found.to_json()) == found.to_dict()
    assert found.highlighted(colour=False).endswith(" …")
    assert found.highlighted(colour=False).count("Don’t") == (piece * times)[:100_000].count(
        "Don’t"
    )


PIECES = [
    "<b>",
    "</p>",
    "<!--",
    "-->",
    "&lt;",
    "&#98;",
    "&#1;",
    "\n",
    "\n> ",
    " ",
    "b",
    "é",
    "ዶ",
    "/",
    "ር",
]
PIECES += ["From: b@b\n", "Subject: b\n", "b wrote:\n", "\n-- Original Message --", "I\u0307"]


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), max_size=8),
    st.sampled_from([None, "am", "tr"]),
)
def test_cleaning_is_traced_on_every_route(texts, language):
    options = {"strip_mail": True, "strip_markup": True, "language": language, "stemmer": "none"}
    model = handmade([("b", "word"), ("*b*", "part")], **options)
    for text, found in zip(texts, model.explain_many(texts), strict=True):
        for term in found.terms:
            assert len(set(term.positions)) == term.count
            assert {text[start:end] for start, end in term.positions} <= {"b", "&#98;"} or (
                "\u0307" in text or "ዶ" in text  # respelled words are marked whole
            )


@settings(max_examples=150)
@given(st.lists(st.text(st.sampled_from(AWKWARD), max_size=20), min_size=1, max_size=4))
def test_every_occurrence_is_found_and_holds_its_term(texts):
    model = handmade(terms_of(texts), symbols=True)
    for text, found in zip(texts, model.explain_many(texts), strict=True):
        words = naive.words(text, symbols=True)
        for term in found.terms:
            assert len(term.positions) == naive.occurrences(term.term, term.kind, words)
            for start, end in term.positions:
                inside = naive.words(text[start:end], symbols=True)
                if term.kind != "part":
                    assert naive.occurrences(term.term, term.kind, inside)
                elif term.term.strip("*").isascii() and "\u0307" not in text:
                    assert naive.occurrences(f"*{term.term.strip('*')}*", "part", inside)


@pytest.mark.parametrize(
    "text", ["Müller-Ångström a1", "Иванов 007", "محمد علي", "ሰላም ዓለም", "김철수 山田", "नमस्ते d'Arc"]
)
def test_parts_of_one_to_five_characters_are_saved_counted_and_placed(text):
    lowered = text.lower().translate(str.maketrans("0123456789", "#" * 10))
    expected = {}
    for word in naive.words(text):
        word = word.translate(str.maketrans("0123456789", "#" * 10))
        first = lowered.index(word) if len(word) > 1 else lowered.rindex(word)
        for start, size in product(range(len(word)), range(1, 6)):
            if (stop := start + size) <= len(word):
                starts = ["*", ""] if start == 0 else ["*"]
                ends = ["*", ""] if stop == len(word) else ["*"]
                for before, after in product(starts, ends):
                    name = before + word[start:stop] + after
                    expected.setdefault(name, []).append((first + start, first + stop))
    model = Model(file.decode(handmade([(name, "part") for name in expected]).to_bytes(), "it"))
    found = model.explain(text).terms
    assert {term.term: list(term.positions) for term in found} == expected
    assert all(term.count == len(term.positions) and term.kind == "part" for term in found)


def test_split_identifiers_are_placed_in_the_text_as_it_was_written():
    words = ["parse", "http", "response2", "xml", "état", "user", "id"]
    text = "parseHTTPResponse2Xml maxÉtat user_id"
    terms = [(word, "word") for word in words]
    found = handmade(terms, split_identifiers=True).explain(text).terms
    assert {t.term: [text[a:b].lower() for a, b in t.positions] for t in found} == {
        word: [word] for word in words
    }
    assert not handmade(terms).explain(text).terms
