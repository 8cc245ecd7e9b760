import csv
import hashlib
import io
import json
import shlex
import subprocess
import sys
from functools import partial

import pytest
from sklearn.svm import LinearSVC

import termsieve as ts

QUICK = ("--methods", "ig,chi2", "-k", "10,50", "--classifiers", "nb")


@pytest.fixture
def part(example, tmp_path):
    def to_file(name, rows, spell=str):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as stream:
            lines = [(text, spell(label)) for text, label in zip(*example, strict=True)][rows]
            csv.writer(stream).writerows([("text", "label"), *lines])
        return tmp_path / name

    return to_file


def as_json(cli, *arguments):
    return json.loads(cli("compare", *arguments, "--format", "json"))


def test_the_command_and_python_agree(cli, example, example_file):
    found = ts.compare(*example, methods=["ig", "chi2"], k=[10, 50], classifiers=["nb"])
    names = ("method", "k", "classifier", "macro_f1", "accuracy")
    rows = as_json(cli, example_file, *QUICK)["results"]
    assert [[r[n] for n in names] for r in rows] == [[r[n] for n in names] for r in found.results]
    tidy = cli("compare", example_file, *QUICK, "--format", "csv", "--per-fold")
    folds = [float(row["accuracy"]) for row in csv.DictReader(io.StringIO(tidy))]
    assert folds == [row["accuracy"] for row in found.folds]


def test_an_svm_that_does_not_converge_is_mentioned_once(cli, example, example_file, monkeypatch):
    monkeypatch.setattr("sklearn.svm.LinearSVC", partial(LinearSVC, max_iter=1))
    with pytest.warns(ts.TermsieveWarning) as caught:
        ts.compare(*example, methods=["ig"], k=[10], classifiers=["svm"], cv=2)
    assert ["SVM fits stopped" in str(each.message) for each in caught] == [True]
    for command in (
        ("compare", example_file, "--methods", "ig", "--classifiers", "svm", "--folds", 2),
        ("train", example_file, "--method", "ig", "--classifier", "svm"),
    ):
        notes = cli(*command, "-k", 10).notes
        assert (notes.count("SVM fits stopped"), notes.count("Liblinear")) == (1, 0)


def test_with_no_options_it_recommends_something(cli, example_file):
    shown = cli("compare", example_file)
    for text in "sieve", "Baselines: none", "majority", "wins", "Use ":
        assert text in shown


def test_a_files_ending_sets_its_format(cli, example_file, tmp_path):
    for name, text in ("t.tex", r"\textbf{"), ("t.md", "| **"), ("t.csv", "corpus,split"):
        cli("compare", example_file, *QUICK, "-o", tmp_path / name)
        assert text in (tmp_path / name).read_text(encoding="utf-8")


def test_a_folder_gets_a_file_for_each_table(cli, example_file, tmp_path):
    for _ in range(2):
        how = "--measure", "accuracy,recall", "--tables", "scores,time", "-o", f"{tmp_path}/t/"
        assert "Use " in cli("compare", example_file, *QUICK, *how)
    names = ["tab-support-csv-nb-recall.tex", "tab-support-csv-nb.tex", "tab-time.tex"]
    assert sorted(path.name for path in (tmp_path / "t").iterdir()) == names


def test_a_test_file_may_spell_the_labels_its_own_way(cli, example, part):
    training, test = part("a.csv", slice(300)), part("b.csv", slice(300, None), str.upper)
    row = as_json(cli, training, "--test", test, *QUICK)["results"][0]
    model = ts.TermClassifier(10, method="ig", classifier="nb").fit(*(x[:300] for x in example))
    assert row["accuracy"] == model.score(*(x[300:] for x in example))
    assert (
        as_json(cli, training, "--test", test, "--classes", 2, *QUICK)["trials"][0]["classes"] == 2
    )


def test_several_files_are_several_corpora_unless_joined(cli, part, tmp_path):
    files = part("a.csv", slice(0, None, 2)), part("b.csv", slice(1, None, 2))
    found = as_json(cli, *files, *QUICK, "--holdout", "20%,0.3", "--report", tmp_path / "r.html")
    assert [(trial["corpus"], trial["split"]) for trial in found["trials"]] == [
        (name, f"{share}% held out") for name in ("a.csv", "b.csv") for share in (20, 30)
    ]
    assert found["friedman"]["corpora"] == 2
    assert str(tmp_path) not in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert [trial["rows"] for trial in as_json(cli, *files, *QUICK, "--join")["trials"]] == [438]


def test_corpora_and_methods_get_names_and_languages(cli, example, part):
    files = part("a.csv", slice(0, None, 2)), part("b.csv", slice(1, None, 2))
    how = "--names", "Even,Odd", "--methods", "Gain=ig,df", "-k", 20, "--classifiers", "nb"
    both = as_json(cli, *files, *how, "--language", "none,en")
    plain, stemmed = (as_json(cli, *files, *how, *more) for more in ((), ("--language", "en")))
    corpora = {
        "Even": [column[0::2] for column in example],
        "Odd": {"texts": example[0][1::2], "labels": example[1][1::2], "language": "en"},
    }
    python = ts.compare(corpora, methods={"Gain": "ig", "df": "df"}, k=20, classifiers="nb")

    def scores(rows):
        return [(row["corpus"], row["name"], row["macro_f1"]) for row in rows]

    expected = scores(plain["results"][:4] + stemmed["results"][4:])
    assert scores(both["results"]) == scores(python.results) == expected != scores(plain["results"])
    assert expected[4][:2] == ("Odd", "Gain")
    assert [trial["language"] for trial in both["trials"]] == [None, "en"]


def test_the_record_has_the_command_and_hashes(cli, example, example_file, tmp_path):
    (formula := tmp_path / "mine.py").write_text("def score(c):\n    return c.a\n")
    arguments = example_file, "--methods", f"Mine={formula}:score,ig", "-k", 9, "--folds", 2
    record = as_json(cli, *arguments)["record"]
    assert shlex.split(record["command"])[2:-2] == [*map(str, arguments)]
    rows = "".join(json.dumps(row) + "\n" for row in zip(*example, strict=True)).encode()
    contents = rows, example_file.read_bytes(), formula.read_bytes()
    hashes = [hashlib.sha256(each).hexdigest() for each in contents]
    (data,), (own,) = record["data"], record["formulas"]
    assert [data["sha256"], data["files"][0]["sha256"], own["sha256"]] == hashes
    latex = cli("compare", *arguments, "--format", "latex", "--report", tmp_path / "r.html")
    for shown in latex, (tmp_path / "r.html").read_text(encoding="utf-8"):
        for part in *hashes, "support.csv --methods Mine=mine.py:score,ig":
            assert part in shown
        assert str(tmp_path) not in shown


@pytest.mark.parametrize("form", ["table", "latex", "markdown"])
def test_every_table_names_the_weighting(cli, example_file, form):
    how = "--methods", "ig", "-k", 9, "--folds", 2, "--classifiers", "svm,nb", "--format", form
    shown = " ".join(cli("compare", example_file, *how).split())
    assert "svm classifier has termsieve's own supervised" in shown
    assert "nb classifier has raw term counts." in shown
    assert "supervised" not in cli("compare", example_file, *how, "--weighting", "tf-idf")


@pytest.mark.parametrize(
    ("further", "cause"),
    [
        ("--names A,B", "one --name for each"),
        ("--language en,am", "one --language for each"),
        ("--methods A=ig,A=df", "Two methods are named A"),
        ("--rank-at 20", "the sizes are 10, 50"),
        ("--rank-at svm", "no classifier in this comparison"),
        ("--rank-figure r.pdf", "two or more"),
        ("--figure f.pdf --figure-width 12", "give column, page"),
        ("--tables scors", "did you mean scores"),
        ("--tables time -o t.csv", "leave it out for csv"),
        ("-o tables/ --format csv", "A folder gets LaTeX"),
        ("-o no/tables/", "There is no folder no"),
        ("--measure accuracy,f1", "no measure 'f1'"),
        ("-o t.svg --format csv", "cannot hold this result"),
        ("-o t.csv --per-fold --per-class", "one table"),
    ],
)
def test_wrong_requests_for_output(cli, example_file, tmp_path, monkeypatch, further, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("compare", example_file, *QUICK, *further.split(), status=2).notes
    assert not list(tmp_path.iterdir())


def test_settings_reach_their_owners(cli, example_file):
    found = as_json(
        cli,
        *(example_file, "--methods", "ig", "-k", 20, "--classifiers", "nb,knn", "--folds", 2),
        *("--set", "knn.neighbors=3", "--set", "combine=sum,max", "--tune", "nb.alpha=0.1,2"),
        *("--presets", "np0,np3"),
    )
    settings = found["settings"]
    assert settings["classifiers"]["knn"]["neighbors"] == 3
    assert settings["classifiers"]["nb"]["tuned_among"] == [{"alpha": 0.1}, {"alpha": 2}]
    assert settings["methods"]["ig combine=max [np3]"]["stop_words"] > 100
    assert "stop_words" not in settings["methods"]["ig combine=sum [np0]"]


def test_a_formulas_arguments_take_set_and_tune(cli, example_file, tmp_path):
    (path := tmp_path / "mine.py").write_text("def f(t, p=1, alpha=0):\n    return t.tpr**p\n")
    how = example_file, "--methods", f"Ours={path}:f", "-k", 9, "--classifiers", "nb", "--folds", 2
    varied = as_json(cli, *how, "--set", "Ours.p=0.5,2")["results"]
    assert [row["name"] for row in varied[:2]] == ["Ours p=0.5", "Ours p=2"]
    tuned = as_json(
        cli, *how, "--tune", "p=0.5,2", "--tune", "auto", "--report", tmp_path / "r.html"
    )
    assert tuned["settings"]["methods"]["Ours"]["tuned_among"] == [{"p": 0.5}, {"p": 2}]
    assert len(tuned["settings"]["classifiers"]["nb"]["tuned_among"]) == 3
    assert "write method.alpha" in cli("compare", *how, "--tune", "alpha=1,2", status=2).notes


@pytest.mark.parametrize("method", ["pca", "hybrid+lsa"])
def test_components_are_said_to_work_only_in_compare(cli, example_file, method):
    assert "only in compare" in cli("select", example_file, "--method", method, status=2).notes


def test_train_writes_a_report_of_its_model(cli, example_file, tmp_path):
    how = ("--method", "ig", "--classifier", "nb", "--no-estimate", "-o", tmp_path / "m.json")
    cli("train", example_file, *how, "--report", tmp_path / "r.html")
    headline = f"{len(ts.load(tmp_path / 'm.json').terms_):,} terms"
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for text in headline, "<svg", "Confusion matrix", "<blockquote":
        assert text in page


def test_inspect_warns_of_the_data(cli, tmp_path):
    rows = "text,label,split\ngood day,a,train\nGood day!,b,test\nbad news,a,train\n"
    (tmp_path / "d.csv").write_text(rows)
    found = json.loads(cli("inspect", tmp_path / "d.csv", "--split", "split", "--format", "json"))
    kinds = [warning["kind"] for warning in found["warnings"]]
    assert kinds == ["repeats", "conflicts", "shared", "small_classes"]
    assert "under different labels" in cli("inspect", tmp_path / "d.csv")


def test_filters_need_no_heavy_library(example_file):
    script = (
        "import sys; from termsieve.cli.app import run; "
        f"assert run(['compare', {str(example_file)!r}, '--classifiers', 'nb,logistic']) == 0; "
        "assert not {'sklearn', 'scipy.stats', 'jinja2', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
