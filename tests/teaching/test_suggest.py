import csv
import io

import pandas as pd
import pytest

import termsieve as ts

TEXTS = [f"{word} {thing}" for word in ("good", "bad") for thing in "abcdefghijklmnopqrst"]
LABELS = [text.split()[0] for text in TEXTS]
SURE = [f"good {thing}" for thing in ("film", "meal", "hotel", "phone")]
UNSURE = ["the parcel came on monday", "a blue cover with a zip", "we stayed three nights there"]


@pytest.fixture
def saved(cli, tmp_path):
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv(tmp_path / "few.csv", index=False)
    cli("train", tmp_path / "few.csv", "-o", tmp_path / "model.json")
    return tmp_path / "model.json"


def test_uncertain_texts_come_first_and_copies_never(saved):
    texts = [*SURE, "", *UNSURE, UNSURE[0].upper() + "!", UNSURE[1] + " too", UNSURE[2]]
    with pytest.warns(ts.TermsieveWarning, match="only 7 distinct"):
        found = ts.suggest(saved, texts, 10)
    assert sorted(each.text.lower()[:8] for each in found[:3]) == sorted(t[:8] for t in UNSURE)
    assert {each.text for each in found[3:]} == set(SURE)
    assert all(texts[each.row - 1] == each.text for each in found)
    assert all(each.prediction == "good" and each.confidence > 0.9 for each in found[3:])


def test_suggestions_are_a_list_with_a_frame(saved):
    found = ts.suggest(saved, UNSURE, 2)
    assert isinstance(found, list)
    assert found.to_frame().to_dict("records") == [each._asdict() for each in found]


def test_a_copy_of_a_labelled_text_is_passed_over():
    model = ts.TermClassifier().fit(TEXTS, LABELS)
    found = ts.suggest(model, [*SURE, *UNSURE], 2, labelled=[UNSURE[0] + "."])
    assert {each.text for each in found} == set(UNSURE[1:])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(None, {5, 6, 7}), ([*"    ", "bad", "", "unlabelled"], {6, 7}), (["bad"] * 7, {5, 6, 7})],
    ids=["no column", "some labels", "all labels"],
)
def test_the_command_lists_rows_without_a_label(labels, expected, saved, cli, tmp_path):
    frame = pd.DataFrame({"text": [*SURE, *UNSURE]} | ({"label": labels} if labels else {}))
    frame.to_csv(tmp_path / "more.csv", index=False)
    output = cli("suggest", saved, tmp_path / "more.csv", "-n", len(expected))
    header, *rows = csv.reader(io.StringIO(output))
    assert header == ["row", "prediction", "confidence", "text"]
    assert {int(row[0]) for row in rows} == expected
    assert "whole number" in cli("suggest", saved, tmp_path / "more.csv", "-n", 0, status=2).notes
