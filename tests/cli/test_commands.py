import csv
import io
import json

import pytest
from sklearn.metrics import f1_score

import termsieve as ts


def table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def to_file(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return name

    return to_file


@pytest.fixture
def model(cli, example_file, tmp_path):
    cli("train", example_file, "-k", 40, "--no-estimate", "-o", tmp_path / "m.json")
    return tmp_path / "m.json"


def test_train_reports_what_it_saved(cli, example_file, tmp_path):
    path = tmp_path / "m.json"
    shown = cli("train", example_file, "-k", 40, "-o", path)
    assert "column 'message', labels in 'topic'" in shown.notes
    for part in "majority class", "Best terms", "none of the terms", "kB":
        assert part in shown
    summary = json.loads(cli("train", example_file, "-k", 40, "-o", path, "--format", "json"))
    assert summary["bytes"] == path.stat().st_size
    assert summary["estimate"]["accuracy"] > 2 * summary["estimate"]["majority"]["accuracy"]
    scored = json.loads(cli("test", path, example_file, "--format", "json"))
    assert scored["without_terms"] == pytest.approx(summary["without_terms"])
    assert scored["accuracy"] > summary["estimate"]["accuracy"]


def test_the_command_line_and_python_agree(cli, model, example, example_file):
    fitted = ts.TermClassifier(40).fit(*example)
    header, *rows = table(cli("predict", model, example_file))
    assert header == ["prediction", "confidence"]
    assert [row[0] for row in rows] == fitted.predict(example[0]).tolist()
    assert [float(row[1]) for row in rows] == pytest.approx(
        fitted.predict_proba(example[0]).max(1), abs=1e-6
    )
    terms = json.loads(cli("terms", model, "--format", "json"))
    assert [row["term"] for row in terms] == fitted.terms_
    assert list(terms[0]) == ["term", "kind", "class", "weight"]
    scored = json.loads(cli("test", model, example_file, "--format", "json"))
    assert scored["macro_f1"] == pytest.approx(
        f1_score(example[1], [r[0] for r in rows], average="macro")
    )


def test_every_row_gets_an_answer_and_the_bias_is_named(cli, model, write):
    shown = cli(
        "predict", model, write("new.txt", "refund, please\n\nzzz\n"), "--explain", "--wide"
    )
    _, *rows = table(shown)
    assert [row[2] == "0" for row in rows] == [False, True, True]
    assert rows[0][3].startswith("refund")
    assert "2 of 3 texts matched no term" in shown.notes


def test_kept_cells_stay_text_in_a_spreadsheet(cli, model, write):
    cells = ["=1+1", "-1", "@x", "a\rb", "007", "-"]
    cells += (guarded := ["＝1+1", "＋1", "－x", "＠x", "\tx", "\rx", "\nx", "\0x", "\u3000=1"])
    data = write("new.jsonl", "".join(json.dumps({"id": c, "message": "hi"}) + "\n" for c in cells))
    kept = [row[0] for row in table(cli("predict", model, data, "--keep", "id"))]
    assert kept == ["id", "'=1+1", "-1", "'@x", "a\rb", "007", "-", *(f"'{c}" for c in guarded)]
    exact = json.loads(cli("predict", model, data, "--keep", "id", "--format", "json"))
    assert [row["id"] for row in exact] == cells


def test_labels_cannot_drive_the_terminal(cli, write):
    data = write("d.csv", "text,label\nwin now,\x1b[2Ja\ntea now,b\n")
    assert "\\x1b[2Ja" in cli("inspect", data)


def test_select_gives_class_direction_and_counts(cli, write):
    data = write(
        "d.csv",
        "text,label\n" + "please refund,1\n" * 2 + "please,1\n" * 8 + "please,0\nthanks,0\n" * 5,
    )
    header, *rows = table(
        cli("select", data, "--method", "chi2", "-k", 3, "--keep-copies", "--format", "csv")
    )
    assert header[:5] == ["term", "score", "class", "direction", "documents"]
    assert [(t, round(float(s), 3), *rest[:3]) for t, s, *rest in rows] == [
        ("please", 6.667, "1", "+", "15"),
        ("thanks", 6.667, "0", "+", "5"),
        ("refund", 2.222, "1", "+", "2"),
    ]


def test_too_little_data_trains_and_says_why_there_is_no_estimate(cli, write):
    shown = cli(
        "train", write("d.csv", "text,label\nwin now,a\ntea now,b\nso what,\n"), "-o", "m.json"
    )
    assert "No estimate: validation needs 20" in shown
    assert "Skipped 1 row without a label" in shown.notes
    assert ts.load("m.json").predict(["win"]).tolist() == ["a"]


def test_a_split_column_keeps_test_rows_out_of_the_model(cli, write):
    rows = "win now,a,train\ntea now,b,train\nwin secret,A,test\ntea secret,a,test\n"
    data = write("d.csv", "text,label,part\n" + rows)
    summary = json.loads(cli("train", data, "--split", "part", "-o", "m.json", "--format", "json"))
    assert (summary["rows"], summary["estimate"]["accuracy"]) == (2, 0.5)
    assert "secret" not in ts.load("m.json").terms_
    assert (
        json.loads(cli("test", "m.json", data, "--split", "part", "--format", "json"))["rows"] == 2
    )


def test_test_matches_labels_as_the_model_spells_them(cli, write):
    ts.TermClassifier(2).fit(["win", "tea"], [1, 0]).save("numbers.json")
    ts.TermClassifier(2).fit(["win", "tea"], ["Spam", "Ham"]).save("names.json")
    for model, (spam, ham) in {"numbers.json": "10", "names.json": ("spam ", "HAM")}.items():
        data = write(
            "d.csv", f"text,label\nwin it,{spam}\ntea time,{ham}\ntea cup,{ham}\nso on,new\n"
        )
        shown = cli("test", model, data, "--format", "json")
        assert json.loads(shown)["accuracy"] == 0.75
        assert "never saw 1 label" in shown.notes


def test_several_labels_from_train_to_test(cli, write):
    data = write("d.txt", "__label__s goal\n__label__p vote\n__label__s __label__p goal vote\n" * 3)
    cli("train", data, "-o", "m.json")
    found = json.loads(cli("predict", "m.json", data, "--format", "json"))
    assert [sorted(row["prediction"]) for row in found[:3]] == [["s"], ["p"], ["p", "s"]]
    assert json.loads(cli("test", "m.json", data, "--format", "json"))["micro_f1"] == 1


def test_settings_travel_in_the_model(cli, write):
    data = write("d.csv", "text,label\n<b>the running dogs</b>,a\nthe sleeping cats,b\n")
    stop_list = write("stop.txt", "Dogs\ncats\n")
    options = "--language", "en", "--strip-markup", "--stop-words", "--stop-list", stop_list
    cli("train", data, *options, "--method", "none", "-o", "m.json")
    assert ts.load("m.json").terms_ == ["run", "sleep"]
    assert ts.load("m.json").predict(["<i>Runs</i>", "sleeps <run>"]).tolist() == ["a", "b"]


def test_a_formula_from_a_file(cli, write, example_file):
    write("mine.py", "def common(counts):\n    return counts.a + counts.c\n")
    own, usual = (
        cli("select", example_file, "--method", m, "-k", 5) for m in ("mine.py:common", "df")
    )
    assert own == usual


def test_methods_come_from_the_registry(cli):
    names = [row["name"] for row in json.loads(cli("methods", "--format", "json"))]
    assert {"sieve", "none", "mrf", "ig", "chi2", "dfs", "df"} <= set(names)
    assert "bernoulli-nb" in cli("methods", "--classifiers")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train d.csv --method chi", "did you mean chi2"),
        ("train d.csv --language amharik", "amharic"),
        ("train d.csv --langauge en", "--language"),
        ("train d.csv --set penalti=1", "did you mean penalty"),
        ("train d.csv -k many", "whole number"),
        ("train d.csv --ngrams x", "takes a number"),
        ("train d.csv -o d.csv", "also an input"),
        ("train *.csv -o ./d.csv", "also an input"),
        ("train d.csv -o nowhere/m.json", "no folder"),
        ("select d.csv -o terms.xlsx", "writes no .xlsx"),
        ("train missing.csv", "missing.csv"),
        ("train empty.csv", "no rows"),
        ("train one.csv", "one class"),
        ("predict d.csv d.csv", "not a termsieve model"),
        ("terms missing.json", "missing.json"),
        ("trian", "train"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, write, tmp_path, arguments, cause):
    write("d.csv", "text,label\nwin now,a\ntea now,b\n")
    write("one.csv", "text,label\nwin now,a\ntea now,a\n")
    write("empty.csv", "")
    shown = cli(*arguments.split(), status=2)
    assert shown == ""
    assert shown.notes.splitlines()[-1].startswith("Error: ")
    assert cause in shown.notes.splitlines()[-1]
    assert (tmp_path / "d.csv").read_text("utf-8").startswith("text,label")


@pytest.mark.parametrize(
    ("name", "rows", "largest"),
    [
        ("SMSSpamCollection", 5574, ("ham", 4827)),
        ("spam.csv", 5572, ("ham", 4825)),
        ("imdb_labelled.txt", 1000, ("0", 500)),
        ("Youtube04-Eminem.csv", 448, ("1", 245)),
        ("ReutersCorn-test.arff", 604, ("0", 580)),
    ],
)
def test_files_as_published(cli, corpora, name, rows, largest):
    path = corpora / "as-found" / name
    found = json.loads(cli("inspect", path, "--format", "json"))
    assert (found["rows"], next(iter(found["labels"].items()))) == (rows, largest)
    estimate = json.loads(cli("train", path, "-k", 20, "--format", "json"))["estimate"]
    assert estimate["macro_f1"] > estimate["majority"]["macro_f1"] + 0.2


def test_test_remembers_the_label_separator(cli, write):
    data = write("d.csv", "text,label\n" + "goal now,s\nvote now,p\ngoal vote,s+p\n" * 3)
    cli("train", data, "--label-separator", "+", "-o", "m.json")
    assert json.loads(cli("test", "m.json", data, "--format", "json"))["micro_f1"] == 1


def test_a_column_is_kept_once_under_its_own_name(cli, model, write):
    data = write("d.csv", "id,message\n7,hello there\n")
    assert table(cli("predict", model, data, "--keep", "ID", "--keep", 1))[0][:2] == [
        "id",
        "prediction",
    ]


def test_best_terms_are_commoner_in_their_class(cli, example_file):
    summary = json.loads(cli("train", example_file, "-k", 8, "--no-estimate", "--format", "json"))
    listed = [term["term"] for each in summary["classes"] for term in each["terms"]]
    assert listed.count("return*") == 1


def test_rules_print_as_sentences(cli, write, example_file):
    cli("train", example_file, "-k", 9, "--classifier", "rules", "--no-estimate", "-o", "m.json")
    assert "If a text has" in cli("terms", "m.json", "--rules")


def test_what_was_not_done_as_asked_is_said(cli, example_file):
    notes = cli("train", example_file, "-k", 9, "--method", "none", "--ban", "rtuern").notes
    assert "regardless" in notes
    assert "'rtuern' matches no word" in notes
