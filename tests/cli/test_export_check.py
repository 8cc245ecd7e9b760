"""export --to duckdb, with --check."""

import duckdb
import pytest
from export_cases import field_case
from handmade import handmade


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_query_goes_to_standard_output_and_the_check_to_the_notes(cli, tmp_path):
    model = handmade([("tea", "word"), ("mil*", "part")], labels="any")
    model.save("m.json")
    (tmp_path / "t.csv").write_text("id,note\n1,Tea\n2,milk\n3,\n")
    query = cli(
        *[
            "export",
            "m.json",
            "--to",
            "duckdb",
            "--table",
            "t",
            "--text",
            "note",
            "--check",
            "t.csv",
        ]
    )
    assert "agree on all 3 rows" in query.notes
    database = duckdb.connect()
    database.execute("CREATE TABLE t AS FROM 't.csv'")
    labels = [row[2] for row in database.execute(query).fetchall()]
    assert labels == model.predict(["Tea", "milk", ""])


def test_fields_and_several_text_columns_are_checked(cli, tmp_path):
    field_case()[0].save("m.json")
    rows = "tea,tea,café bar,9,7,7,true,x\n,milk,,,,,,x\n"
    (tmp_path / "t.csv").write_text(
        f"title,body,Team's,amount,card,code,paid,unused\n{rows}", "utf-8"
    )
    assert (
        "all 2 rows"
        in cli(*["export", "m.json", "--to", "duckdb", "--table", "t", "--check", "t.csv"]).notes
    )


def test_a_row_that_differs_is_listed_and_fails_the_check(cli, tmp_path):
    # The library drops all but 30 marks on one letter, and SQL does not.
    word = "q" + "\u0301" * 30
    handmade([(word, "word")]).save("m.json")
    (tmp_path / "t.csv").write_text(f"id,text\n1,{word}\n2,{word}\u0301\n", "utf-8")
    notes = cli(
        *["export", "m.json", "--to", "duckdb", "--table", "t", "--check", "t.csv"], status=1
    ).notes
    assert "Row 2: termsieve gives" in notes
    assert "differ on 1 of 2 rows" in notes


def test_only_duckdb_is_checked(cli):
    notes = cli(
        *["export", "m.json", "--to", "postgres", "--table", "t", "--check", "t.csv"], status=2
    ).notes
    assert "--to duckdb" in notes
