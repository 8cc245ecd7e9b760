"""Models whose terms include the values of fields."""

import pickle

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from termsieve.model import file
from termsieve.model.contents import Metadata, ModelData, Weighting
from termsieve.model.decisions import DecisionRule
from termsieve.model.linear import Linear
from termsieve.model.model import Model
from termsieve.support.errors import InputError
from termsieve.text.preparing import prepare
from termsieve.text.settings import Field
from termsieve.text.vocabulary import Vocabulary

FIELDS = (
    Field("team", spellings=("Ann Private", "Finance")),
    Field("amount", "number", (50.0, 200.0)),
)
TERMS = {
    "rent": "word",
    "team=Finance": "field",
    "amount 50–200": "field",
    "amount (missing)": "field",
    "amount missing": "phrase",
}
ROWS = pd.DataFrame(
    {
        "amount": [50, 200, None],
        "note": ["Rent", "team=Finance amount missing", "rent"],
        "team": ["finance ", "unseen", None],
    }
)
SUMS = [1 + 2 + 4, 16, 1 + 8]


@pytest.fixture
def model():
    return Model(
        ModelData(
            replace(prepare(), fields=FIELDS),
            Vocabulary.of(list(TERMS), list(TERMS.values()), FIELDS),
            Weighting("none", np.ones(5), None),
            Linear(np.outer(2.0 ** np.arange(5), [0, 1]), np.zeros(2), True),
            np.array(["a", "b"], object),
            DecisionRule("one"),
            Metadata(text_columns=("note",)),
        )
    )


def test_a_frame_is_scored_by_its_text_and_its_fields(model):
    assert model.scores(ROWS)[:, 1].tolist() == SUMS
    assert model.scores(ROWS.to_dict("records"))[:, 1].tolist() == SUMS
    assert model.scores(ROWS[:0]).shape == model.scores([]).shape == (0, 2)


def test_the_file_gives_the_same_terms_and_scores(model):
    loaded = Model(file.decode(model.to_bytes(), "it"))
    assert {weight.term: weight.kind for weight in loaded.term_weights()} == TERMS
    assert loaded.scores(ROWS)[:, 1].tolist() == SUMS
    assert loaded.to_bytes() == model.to_bytes()


def test_a_category_that_is_no_term_leaves_the_model(model):
    assert b"Private" not in model.to_bytes() + pickle.dumps(model)


def test_a_value_can_be_edited_by_hand(model):
    edited = model.to_bytes().replace(b"team=Finance", b"team=UNSEEN")
    assert Model(file.decode(edited, "it")).scores(ROWS)[:, 1].tolist() == [5, 18, 9]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"rent"', b'"team=finance"', "listed twice"),
        (b"[50.0,200.0]", b"[200,50]", "must rise"),
        (b'"rent",1.0,[0.0,1.0]', b'"x=y",1,[0,1],0,"field"', "no value of a field"),
    ],
)
def test_damaged_fields_are_refused(model, old, new, cause):
    with pytest.raises(InputError, match=cause):
        file.decode(model.to_bytes().replace(old, new), "it")


def test_values_are_explained_and_have_no_place_in_the_text(model):
    for found in (model.explain(ROWS.iloc[0]), model.explain_many(ROWS)[0]):
        assert [(t.term, t.kind, t.contribution, t.positions) for t in found.terms] == [
            ("amount 50–200", "field", 4, ()),
            ("team=Finance", "field", 2, ()),
            ("rent", "word", 1, ((0, 4),)),
        ]
        assert found.highlighted(colour=False) == "[+Rent]"


@pytest.mark.parametrize("rows", [ROWS.drop(columns="team"), ROWS["note"], ["rent"]])
def test_a_missing_column_is_refused_by_name(model, rows):
    with pytest.raises(InputError, match="'team'"):
        model.predict(rows)


def test_predict_reads_the_fields_of_a_file_as_of_a_frame(model, cli, tmp_path):
    model.save(saved := tmp_path / "m.json")
    rows = tmp_path / "rows.csv"
    rows.write_text("Team;note;amount\n FINANCE ;Rent;50,00\nunseen;x;1.200,50\nN/A;rent;\n")
    assert [
        line.split(",", 2)[2] for line in cli("predict", saved, rows, "--explain").splitlines()
    ] == [
        "explanation",
        '"amount 50–200 +4.00, team=Finance +2.00, rent +1.00"',
        "no term matched",
        '"amount (missing) +8.00, rent +1.00"',
    ]
    ROWS.drop(columns="team").to_csv(rows, index=False)
    assert "'team'" in cli("predict", saved, rows, status=2).notes
