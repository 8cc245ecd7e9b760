"""Exported queries, run by real databases, against the library."""

import random
from dataclasses import replace

import numpy as np
import pytest
from databases import DuckDB, postgres_programs, postgres_server, quoted
from export_cases import (
    HOSTILE,
    decision_models,
    field_case,
    generated,
    identifier_case,
    markup_case,
    scoped_models,
)
from handmade import AWKWARD, handmade, terms_of

import termsieve as ts
from termsieve.model.contents import Metadata, Weighting
from termsieve.model.export.source import exported
from termsieve.text.characters import unicode_data

STORABLE = [c for c in AWKWARD if c not in "\0\ud800"]


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def database(request):
    if request.param == "duckdb":
        yield DuckDB()
        return
    if postgres_programs() is None:
        pytest.skip("PostgreSQL's server is not installed, so its query cannot be run")
    with postgres_server() as server:
        server.run("SET jit = off")  # compiling takes longer than these small tables do
        yield server


@pytest.fixture
def agree(database):
    """Check a model on texts, or on a dict of columns."""

    def check(model, rows, table="tickets"):
        columns = rows if isinstance(rows, dict) else {"text": rows}
        count = len(next(iter(columns.values())))
        database.load(table, {"row": list(range(count)), **columns})
        names, found = database.run(exported(model.contents, database.target, table=quoted(table)))
        assert names == ["row", *columns, "prediction", "confidence"]
        if database.target == "postgres":  # whose tables have no order
            found.sort(key=lambda row: row[0])
        found = [row[1:] for row in found]
        given = rows if model.contents.preparation.fields else columns.values()
        if not model.contents.preparation.fields:
            given = np.array(list(given), object).T
        labels = list(model.predict(given))
        chances = model.predict_proba(given)
        numbers = {label: number for number, label in enumerate(model.classes_.tolist())}
        for (*cells, label, confidence), ours, own in zip(found, labels, chances, strict=True):
            assert label == ours, ascii(cells)
            if label is not None:
                chosen = [numbers[each] for each in label] if model.multilabel else numbers[label]
                assert confidence == pytest.approx(own[chosen], abs=1e-9), ascii(cells)
        return found

    return check


def test_a_trained_model_gives_every_row_and_column_in_order(agree, database, example):
    texts, labels = example
    model = ts.TermClassifier(60).fit(texts, labels).model_
    texts = [*texts[::9], None, "", texts[0], "refund " * 100]
    assert [row[0] for row in agree(model, texts)] == texts

    database.load("tickets", {"id": list(range(len(texts))), "text": texts, "words": texts})
    query = exported(model.contents, database.target, table="tickets")
    database.run(f"CREATE VIEW labelled AS {query}")
    names, rows = database.run("SELECT * FROM labelled WHERE id < 3")
    assert names == ["id", "text", "words", "prediction", "confidence"]
    assert [row[3] for row in rows] == list(model.predict(texts[:3]))
    database.run("DELETE FROM tickets")
    assert database.run("SELECT * FROM labelled")[1] == []


def test_weightings_and_scores_far_from_zero(agree):
    texts = [*generated(["a ", "b ", "c ", "x "], 40, seed=0), "a " * 5000, "b " * 5000]
    for damping, pivot, labels in (
        ("presence", 0.0, "one"),
        ("none", None, "one"),
        ("none", None, "any"),
    ):
        contents = handmade([(word, "word") for word in "abc"], labels=labels).contents
        weighting = Weighting(damping, contents.weighting.scales, pivot)
        agree(
            ts.Model(replace(contents, weighting=weighting)), texts[: 42 if labels == "one" else 40]
        )


def test_decision_rules_with_their_abstentions(agree):
    models, texts = decision_models()
    for model in models[1::2]:
        agree(model, texts)


def test_an_unanswered_row_keeps_its_confidence(agree):
    model = handmade([("a", "word")], rule={"min_confidence": 0.99})
    [(_, label, confidence)] = agree(model, ["a"])
    assert label is None
    assert confidence == pytest.approx(model.predict_proba(["a"]).max())


def test_a_scope_and_sparse_weights(agree):
    models, texts = scoped_models(STORABLE)
    for model in models:
        agree(model, texts)


@pytest.mark.parametrize(
    "options",
    [
        {"symbols": True},
        {"lowercase": False},
        {"digits": False, "emoji": False},
        {"stop_words": ["A", "e\u0301", "猫", "ß", "o'z"], "language": "tr", "stemmer": "none"},
    ],
)
def test_generated_text_under_each_switch(agree, options):
    texts = generated([*STORABLE, "I"], 600, seed=0)
    terms = sorted({*terms_of(texts[::6]), *terms_of(texts[:20], lowercase=False)})
    agree(handmade([term for term in terms if len(term[0]) < 30], **options), texts)


def test_apostrophes_and_spellings_under_both_tokenizer_versions(agree):
    pieces = [*"nntsaoñ''''’`ʼ´мм1 \f\u200b\u200d\u0301אֵ", "ủy", "uỷ", "ท\u0e48\u0e35"]
    texts = generated(pieces, 1500, seed=1, longest=9)
    terms = sorted({*terms_of(texts[::4]), *terms_of(["uỷ ท\u0e35\u0e48"])})
    for version, options in (
        (1, {"symbols": True}),
        (2, {"language": "vi", "symbols": True}),
        (2, {"language": "th"}),
    ):
        agree(handmade(terms, version=version, **options), texts)


def test_emoji_flags_and_scripts_without_spaces(agree):
    texts = generated("👩👩\u200d\u200d🏽🇪🇹\u0301เกាក\u17d2\u17d2!カ ", 1000, seed=2, longest=8)
    agree(handmade(terms_of(texts[::3]), symbols=True), texts)


def test_every_folded_character_splits_and_matches_alike(agree):
    data = unicode_data()
    folded = sorted({*data.folds, *data.case_folds})
    random.Random(0).shuffle(folded)
    texts = [" ".join(f"a{c}a{c}\u0323 {c}ー" for c in folded[at::200]) for at in range(200)]
    terms = [("a", "word"), ("a a", "phrase"), ("a*", "part"), ("*a*", "part"), ("*ọ*", "part")]
    terms += [("ー", "word"), ("*#*", "part")]
    terms += [(f"*{c}*", "part") for c in "Ꭰσιж"]
    agree(handmade(terms, symbols=True), texts)


@pytest.mark.filterwarnings("ignore:In column")
def test_markup_identifiers_and_fields(agree):
    agree(*markup_case())
    agree(*identifier_case())
    agree(*field_case())


def test_names_terms_and_labels_stay_text(agree, database):
    words = ["'", '"', "\\", "`", ";", "-", "%", "{", "$", "?"]
    terms = [*((word, "word") for word in words), ("' ; - -", "phrase"), ("{ { }", "phrase")]
    labels = [label.replace("\0", "") for label in HOSTILE]
    labels += ["'); DROP TABLE tickets; --", "{{ x }} {% y %} {# z", "NULL", "", "$$", ":name %s"]
    names = ('body"; --', "id")
    columns = {names[0]: labels, names[1]: [None, *labels[1:]]}
    for classes, table in (
        (labels, 'a.b"; --'),
        ([1, 0], "texts"),
        ([True, False], "split"),
        ([0.5, 2.0], "answers"),
    ):
        contents = handmade(terms, classes, symbols=True).contents
        agree(ts.Model(replace(contents, about=Metadata(text_columns=names))), columns, table)
    query = exported(handmade(terms, labels).contents, database.target, table="t")
    assert not any(opener in query for opener in ("{{", "{%", "{#"))  # which dbt would run


def test_a_table_in_a_schema_and_another_column(database):
    model = handmade([("tea", "word")])
    database.run('CREATE SCHEMA "Shop"')
    database.run("CREATE TABLE \"Shop\".orders AS SELECT 'Tea' AS item")
    query = exported(model.contents, database.target, table="Shop.orders", columns="item")
    assert database.run(query)[1] == [
        (
            "Tea",
            *model.predict_top(["tea"], 1)[0][0][:1],
            pytest.approx(model.predict_proba(["tea"]).max()),
        )
    ]


@pytest.mark.parametrize(
    ("options", "target", "cause"),
    [
        ({"language": "am"}, "duckdb", "not to SQL"),
        ({"language": "ar", "stemmer": "none"}, "postgres", "not to SQL"),
        ({"classes": ["a\0", "b"]}, "postgres", "cannot hold the text"),
        ({"classes": ["a", 1]}, "duckdb", "both text and numbers"),
    ],
)
def test_what_a_dialect_cannot_do_is_refused(tmp_path, options, target, cause):
    with pytest.raises(ts.InputError, match=cause):
        handmade([("tea", "word")], **options).export(tmp_path / "m.sql", target, table="t")
    assert not list(tmp_path.iterdir())


def test_a_table_is_for_sql_alone(tmp_path):
    model = handmade([("tea", "word")])
    with pytest.raises(ts.InputError, match="--table"):
        model.export(tmp_path / "m.sql", "duckdb")
    with pytest.raises(ts.InputError, match="only for SQL"):
        model.export(tmp_path / "m.py", table="t")


def test_a_number_that_only_the_library_can_read_is_an_error(database):
    model, columns = field_case()
    database.load("tickets", columns | {"amount": ["£1,200"] * 60})
    with pytest.raises(Exception, match="not a plain number: £1,200"):
        database.run(exported(model.contents, database.target, table="tickets"))
