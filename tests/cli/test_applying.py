"""`audit --apply` changes the corrected labels, and nothing else."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pyarrow import feather

from termsieve.reading import ReadOptions, open_data

FILES = Path(__file__).parents[1] / "reading" / "files"


@pytest.fixture
def apply(cli, tmp_path):
    """apply(path, {row: label}) gives the path of the corrected file, or the refusal."""

    def apply(path, labels, *options, name=None, status=0):
        with (fixes := tmp_path / "fixes.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("row", "label"), *labels.items()])
        (out := tmp_path / (name or f"out-{path.name}")).unlink(missing_ok=True)
        notes = cli("audit", path, "--apply", fixes, "-o", out, *options, status=status).notes
        assert out.exists() == (status == 0)
        return notes if status else out

    return apply


def labels_of(*paths, **options):
    with open_data(paths, ReadOptions(**options)) as source:
        batch = source.read()
    return dict(zip(batch.rows.tolist(), batch.labels.to_pylist(), strict=True))


@pytest.mark.parametrize(
    ("name", "labels", "old", "new"),
    [
        ("unlabelled-rows.csv", {}, "", ""),
        ("unlabelled-rows.csv", {2: "bug|praise"}, "my box?,NULL", "my box?,bug|praise"),
        ("unlabelled-rows.csv", {1: "NULL"}, "account|question", "NULL"),
        ("signs.csv", {1: "b"}, "late,a,", "late,b,"),
        ("signs.csv", {1: "'@home"}, "late,a,", "late,@home,"),
        ("nested.jsonl", {1: "b"}, '"label":"a"', '"label":"b"'),
        ("prodigy.jsonl", {1: "b"}, '"a","answer":"reject"', '"b","answer":"accept"'),
        ("doccano-half-done.jsonl", {1: "bug"}, '["account"]', '["bug"]'),
        ("doccano-half-done.jsonl", {1: ""}, '["account"]', "[]"),
        ("doccano-hash.csv", {1: "billing|delivery"}, "late,delivery", "late,billing#delivery"),
        ("one-tag.jsonl", {1: "not billing"}, '["billing"]', "[]"),
        ("label-space-text.txt", {1: "1"}, "0 my", "1 my"),
        ("one-hot-lists.jsonl", {1: "0"}, "[0, 1", "[1, 0"),
    ],
)
def test_only_the_corrected_characters_change(apply, name, labels, old, new):
    data = (FILES / name).read_bytes()
    assert old.encode() in data
    assert apply(FILES / name, labels).read_bytes() == data.replace(old.encode(), new.encode(), 1)


@pytest.mark.parametrize(
    "name",
    [
        *("bare-brackets.csv", "chat.jsonl", "column-per-label.csv", "fasttext-commas.txt"),
        *("hf-minus-one.parquet", "hf-stream.arrow", "label-studio-min.json", "spacy-cats.jsonl"),
        *("orange-three-headers.tab", "splits-of-pairs.json", "table.feather", "total-footer.csv"),
        *("far-cell.xlsx", "comma-ids.tsv", "long-preamble-gbk.csv", "qualtrics-older.csv"),
    ],
)
def test_each_shape_of_labels_takes_a_correction(apply, name):
    before = labels_of(FILES / name)
    other = next(label for label in before.values() if label and label != before[1])
    typed = other if isinstance(other, str) else "|".join(other)
    assert labels_of(apply(FILES / name, {1: typed})) == before | {1: other}


def saved_csv(frame, encoding="utf-8", **options):
    return frame.to_csv(index=False, **options).encode(encoding)


def saved_binary(save):
    def saved(frame):
        save(frame, stream := io.BytesIO())
        return stream.getvalue()

    return saved


def saved_lines(frame, start=""):
    rows = zip(frame.label, frame.text, strict=True)
    lines = (f"{start}{label} {' '.join(text.split())}\n" for label, text in rows)
    return "".join(lines).encode()


def saved_stream(frame, stream):
    table = pa.table(frame)
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)


def unpacked_zstd(data):
    return pa.input_stream(pa.py_buffer(data), compression="zstd").read()


# How each format is saved, and how another library reads it. Without one, bytes are compared.
FORMATS = {
    "plain.csv": (saved_csv, None),
    "excel.csv": (lambda f: saved_csv(f, "utf-8-sig", sep=";", lineterminator="\r\n"), None),
    "quoted.csv": (lambda f: saved_csv(f, quoting=csv.QUOTE_ALL), None),
    "unicode.txt": (lambda f: saved_csv(f, "utf-16", sep="\t"), None),
    "packed.csv.gz": (lambda f: gzip.compress(saved_csv(f)), gzip.decompress),
    "packed.csv.bz2": (lambda f: bz2.compress(saved_csv(f)), bz2.decompress),
    "packed.csv.xz": (lambda f: lzma.compress(saved_csv(f)), lzma.decompress),
    "packed.csv.zst": (lambda f: pa.compress(saved_csv(f), "zstd", asbytes=True), unpacked_zstd),
    "tabs.tsv": (lambda f: saved_csv(f, sep="\t"), None),
    "bars.psv": (lambda f: saved_csv(f, sep="|"), None),
    "fasttext.txt": (lambda f: saved_lines(f, "__label__"), None),
    "label-first.txt": (saved_lines, None),
    "lines.jsonl": (lambda f: f.to_json(orient="records", lines=True).encode(), None),
    "records.json": (lambda f: f.to_json(orient="records", indent=2).encode(), None),
    "columns.json": (lambda f: f.to_json().encode(), None),
    "split.json": (lambda f: f.to_json(orient="split").encode(), None),
    "t.parquet": (saved_binary(pd.DataFrame.to_parquet), lambda d: pq.read_table(io.BytesIO(d))),
    "t.feather": (
        saved_binary(pd.DataFrame.to_feather),
        lambda d: feather.read_table(io.BytesIO(d)),
    ),
    "t.arrow": (saved_binary(saved_stream), lambda data: pa.ipc.open_stream(data).read_all()),
    "t.xlsx": (
        saved_binary(lambda frame, stream: frame.to_excel(stream, index=False)),
        lambda data: list(openpyxl.load_workbook(io.BytesIO(data)).active.values),
    ),
}
ODD = st.text("ab é,;\"\n+@-0'{]<", max_size=8)


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=4, phases=[Phase.generate])
@given(
    rows=st.lists(
        st.tuples(ODD, st.none() | ODD, st.none() | st.integers(0, 99)), min_size=4, max_size=4
    ),
    classes=st.sampled_from([("a", "b"), (1, 2), ("@x", "y, z"), (True, False)]),
    row=st.integers(1, 6),
)
def test_a_table_comes_back_as_if_saved_with_the_right_label(
    apply, tmp_path, name, rows, classes, row
):
    save, read = FORMATS[name]
    read = read or bytes
    options = ["--delimiter", "space"] if name == "label-first.txt" else []
    if name in ("fasttext.txt", "label-first.txt"):  # whose labels are one word
        classes = tuple(str(label).replace(", ", "-") for label in classes)
    frame = pd.DataFrame([("one", "x", 1), ("two", None, 2), *rows], columns=["text", "note", "n"])
    starts = ["some " * number for number in range(1, 7)]  # a correction would reach copies too
    frame = frame.assign(text=starts + frame.text, label=list(classes) * 3)
    (path := tmp_path / name).write_bytes(save(frame))
    assert read(apply(path, {}, *options).read_bytes()) == read(path.read_bytes())
    frame.loc[row - 1, "label"] = new = classes[row % 2]
    assert read(apply(path, {row: str(new)}, *options).read_bytes()) == read(save(frame))


@pytest.mark.parametrize("name", ["comment.arff", "sparsecomment.arff"])
def test_a_format_that_is_not_written_comes_back_without_corrections(apply, name):
    assert apply(FILES / name, {}).read_bytes() == (FILES / name).read_bytes()


def test_parquet_keeps_its_types_and_metadata(apply, tmp_path):
    def table(labels):
        columns = {
            "text": ["one two", "so long", "three four"],
            "label": pa.array(labels, pa.dictionary(pa.int8(), pa.string())),
            "paid": [Decimal("1.50"), None, Decimal("2.00")],
            "more": [{"day": date(2024, 1, 1), "tags": ["x"]}, None, {"day": None, "tags": []}],
        }
        return pa.table(columns, metadata={"made by": "us"})

    pq.write_table(table(["a", "b", None]), path := tmp_path / "t.parquet")
    found, meant = pq.read_table(apply(path, {1: "", 3: "c"})), table([None, "b", "c"])
    assert found.to_pylist() == meant.to_pylist()
    assert found.schema.equals(pq.read_schema(path), check_metadata=True)


def test_a_workbook_keeps_its_other_sheets_formulas_and_styles(apply, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["=1+1"])
    sheet = book.create_sheet("Data")
    for row in (
        ["Tickets"],
        [],
        ["text", "label", "n"],
        ["one two", "a", 1],
        [],
        ["so long", None, 2],
    ):
        sheet.append([None, *row])
    sheet["C4"].font = openpyxl.styles.Font(bold=True)
    book.save(path := tmp_path / "t.xlsx")
    out = apply(path, {1: "=b & c", 3: "a"})
    sheet = openpyxl.load_workbook(out)["Data"]
    assert (sheet["C4"].value, sheet["C4"].data_type, sheet["C4"].font.b) == ("=b & c", "s", True)
    assert [cell.value for cell in sheet[6]] == [None, "so long", "a", 2]
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out) as new:
        assert [n for n in old.namelist() if old.read(n) != new.read(n)] == [
            "xl/worksheets/sheet2.xml"
        ]


def test_untidy_rows_stay_untidy(apply, tmp_path):
    rows = "one two,a\n" * 6 + "\n,\ntext,label\nwell, it spills,a\nshort one\nso long,b"
    (path := tmp_path / "t.csv").write_text(f"Report\ntext,label\n{rows}")
    meant = path.read_text().replace("spills,a", "spills,b").replace("short one", "short one,a")
    assert apply(path, {9: "b", 10: "a"}).read_text() == meant
    assert "not one that is read" in apply(path, {8: "b"}, status=2)


def test_a_record_without_the_field_gains_it(apply, tmp_path):
    content = '{"text": "a b", "label": 1}\n{"text": "c d" }\n{"text": "e f", "label": 2}\n'
    (path := tmp_path / "t.jsonl").write_text(content)
    assert apply(path, {2: "2"}).read_text() == content.replace('d" }', 'd", "label": 2 }')


def test_rows_and_labels_that_the_options_hide_are_kept(apply, tmp_path):
    content = "text,tags,team\none two,a|c,x\nso long,c,y\nthree four,b|a,y\nfive six,b,x\n"
    (path := tmp_path / "t.csv").write_text(content)
    out = apply(
        path, {1: "b", 4: "a"}, "--classes", "a,b", "--label-separator", "|", "--where", "team=x"
    )
    assert out.read_text() == content.replace("a|c", "c|b").replace("six,b", "six,a")


@pytest.mark.parametrize(
    ("names", "label", "reason"),
    [
        (["eml-base64"], "spam", "not one file"),
        (["mbox/ham.mbox", "mbox/spam.mbox"], "spam", "not one file"),
        (["intents.json"], "login", "row 2 would then be read wrongly"),
        (["label-studio-cancelled.json"], "bug", "not one value"),
        (["annotators-names.csv"], "login", "votes"),
        (["label-studio-two-choices.json"], "bug", "votes"),
        (["comment.arff"], "neg", "its format"),
    ],
)
def test_what_cannot_be_written_gets_a_file_of_labels(apply, cli, names, label, reason):
    first, *more = paths = [FILES / name for name in names]
    refusal = apply(first, {1: label}, *more, status=2)
    assert reason in refusal
    option, name = re.search(r"Give (\S+) -o (\S+),", refusal).groups()
    labels = apply(first, {1: label}, *more, option, name=name)
    before = labels_of(*paths)
    new = [label] if isinstance(before[2], list) else label
    assert labels_of(*paths, label_file=str(labels)) == before | {1: new}
    assert json.loads(cli("inspect", *paths, "--label-file", labels, "--format", "json"))["rows"]


def test_merged_classes_are_not_written_over_the_values(apply, tmp_path):
    (path := tmp_path / "t.csv").write_text("text,label\none two,1\nso long,3\nthree four,5\n")
    merged = "--classes", "low=1-2,high=4-5"
    assert "merged" in apply(path, {3: "low"}, *merged, status=2)
    labels = apply(path, {3: "low"}, *merged, "--labels-only", name="labels.jsonl")
    assert labels_of(path, label_file=str(labels)) == {1: "low", 2: None, 3: "low"}


def test_another_format_is_refused(apply):
    assert "-o corrected.jsonl" in apply(FILES / "nested.jsonl", {}, name="out.csv", status=2)


def test_an_interruption_leaves_no_copy(apply, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for step in "termsieve.workflows.corrections.rewritten", "os.fsync":
        with monkeypatch.context() as patched:
            patched.setattr(step, interrupt)
            apply(FILES / "signs.csv", {1: "b"}, status=130)
        assert sorted(path.name for path in tmp_path.rglob("*")) == ["fixes.csv", "scratch"]
