import bz2
import gzip
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.reading import limits
from termsieve.support.errors import InputError


@pytest.fixture
def frame(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "values"])
def test_every_json_that_pandas_writes(read, frame, rows, orient):
    assert read(frame.to_json(orient=orient, indent=1), "data.json").rows == rows


@pytest.mark.parametrize("name", ["data.jsonl", "data"])
@pytest.mark.parametrize("options", [{"lines": True}, {"indent": 2}, {}])
def test_json_streams_across_blocks(read, frame, rows, small_blocks, name, options):
    result = read(frame.to_json(orient="records", **options), name)
    assert result.rows == rows
    assert len(result.batches) > 2


@pytest.mark.parametrize(
    "value",
    [
        {"a": ["one two"], "b": ["so long"]},
        {"text": ["one two", "so long"], "label": ["a", "b"]},
        [["text", "label"], ["one two", "a"], ["so long", "b"]],
        [{"d": {"text": "one two"}, "label": "a"}, {"d": {"text": "so long"}, "label": "b"}],
    ],
)
def test_other_shapes_of_json(read, value):
    assert read(json.dumps(value), "data.json").rows == [("one two", "a"), ("so long", "b")]


def test_json_labels_of_mixed_types_read_as_typed(read, small_blocks):
    labels = [1, 1, 1, 1, 1, "007", 2.0, 2.5, True, None, float("nan"), "2024-01-01"]
    content = "".join(json.dumps({"text": "hi", "label": label}) + "\n" for label in labels)
    expected = ["1"] * 5 + ["007", "2", "2.5", "true", None, None, "2024-01-01"]
    assert read(content, "data.jsonl").labels == expected


@settings(max_examples=60)
@given(
    texts=st.lists(st.text() | st.none(), max_size=8),
    lines=st.booleans(),
    escaped=st.booleans(),
    block=st.integers(1, 99),
)
def test_whatever_the_json_module_writes_comes_back(read, texts, lines, escaped, block):
    texts = ["first", "second", *texts]
    items = [json.dumps({"text": text, "label": "a"}, ensure_ascii=escaped) for text in texts]
    content = "\n".join(items) if lines else f"[{','.join(items)}]"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "FIRST_BLOCK_BYTES", 70)
        patch.setattr(limits, "BLOCK_BYTES", block)
        assert read(content, "data.json").texts == [text or "" for text in texts]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pa.array([1, None]), ["1", None]),
        (pa.array([1.0, float("nan")]), ["1", None]),
        (pa.array([True, False]), ["true", "false"]),
        (pa.array(["007", "NA"]).dictionary_encode(), ["007", "NA"]),
        (pa.array([[2, 1, 2], []]), [["1", "2"], []]),
        (pa.array([["a", None], None]), [["a"], None]),
    ],
)
def test_parquet_labels(load, tmp_path, labels, expected):
    table = pa.table({"text": ["one", "two"], "label": labels})
    pq.write_table(table, tmp_path / "data")
    assert load(tmp_path / "data").labels == expected


def test_parquet_with_nested_fields_and_binary_columns(load, tmp_path):
    posts = [{"body": "one two three"}, {"body": None}]
    table = pa.table({"image": [b"\xff", b"\xfe"], "post": posts, "label": ["a", "b"]})
    pq.write_table(table, tmp_path / "data", row_group_size=1)
    result = load(tmp_path / "data")
    assert result.rows == [("one two three", "a"), ("", "b")]
    assert result.source.text_columns == ("post.body",)


def test_a_workbook_with_a_cover_sheet_a_title_and_numbers(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Tickets")
    for row in [["Tickets"], [], ["Text", "Label"], ["hi", 1], [], [42, "007"], ["ho", 2.5]]:
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    result = load(tmp_path / "data.xlsx")
    assert result.rows == [("hi", "1"), ("42", "007"), ("ho", "2.5")]
    assert "read sheet 'Tickets' and not 'Sheet'" in result.notes
    assert load(tmp_path / "data.xlsx", sheet="sheet", labelled=False).texts == ["About this file"]


def test_parquet_batches_stay_small_when_texts_repeat(load, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 10_000)
    table = pa.table({"text": ["word " * 200] * 100, "label": ["a"] * 100})
    pq.write_table(table, tmp_path / "data")
    assert max(map(len, load(tmp_path / "data").batches)) <= 10


def test_parquet_columns_of_the_same_name_are_refused(load, tmp_path):
    pq.write_table(pa.table([["hi"], ["a"], ["b"]], ["text", "label", "label"]), tmp_path / "data")
    with pytest.raises(InputError, match="same name"):
        load(tmp_path / "data")


def test_an_opendocument_sheet(load, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in [("text", "label"), ("hi", "a")]
    )
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    assert load(tmp_path / "data.ods").rows == [("hi", "a")]


def test_a_merged_cell_labels_every_row_beside_it(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [["label", "text"], ["a", "one"], [None, "two"], ["b", "three"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "data.xlsx")
    assert load(tmp_path / "data.xlsx").labels == ["a", "a", "b"]


def test_arff(read):
    content = r"""% a comment
@RELATION r
@attribute 'the class' {no, 'yes please'}
@attribute size numeric
@attribute words STRING
@data
no, 1, 'it\'s\none, two' % a remark
'yes please',2,"a \"b\""
?,3,bare
{2 'sparse, 1 row'}
"""
    assert read(content, "data").rows == [
        ("it's\none, two", "no"),
        ('a "b"', "yes please"),
        ("bare", None),
        ("sparse, 1 row", "no"),
    ]
    with pytest.raises(InputError, match="Line 11 "):
        read(content + "no,1\n", "data")


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_any_space_ends_the_first_word(read, space):
    lines = "0 so late\n1 very good\n" * 6 + f"1{space}all{space}fine\n"
    assert read(lines, "data").rows[-1] == (f"all{space}fine", "1")


def test_fasttext_is_multilabel_only_if_some_line_is(read, small_blocks):
    lines = "__label__a one, two\nthree __label__b\r\n__label__a\tx__label__y\nno label\n" * 3
    single = read(lines, "data")
    assert not single.source.multilabel
    expected = [("one, two", "a"), ("three", "b"), ("x__label__y", "a"), ("no label", None)]
    assert single.rows == expected * 3
    several = read(lines + "__label__b __label__a both", "data")
    assert several.source.multilabel
    assert several.rows[-3:] == [("x__label__y", ["a"]), ("no label", None), ("both", ["a", "b"])]


@pytest.mark.parametrize("parts", [("", ""), ("train", "test")])
def test_a_folder_for_each_class(load, tmp_path, parts):
    files = [(parts[0], "a/1.txt", "ሰላም\nዓለም", "utf-16"), (parts[1], "b/2", "hi", "utf-8-sig")]
    for part, name, text, encoding in [*files, (parts[0], "a/.DS_Store", "junk", "ascii")]:
        (tmp_path / part / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / part / name).write_bytes(text.encode(encoding))
    (tmp_path / parts[0] / "a" / "loop").symlink_to(tmp_path)
    assert sorted(load(tmp_path).rows) == [("hi", "b"), ("ሰላም\nዓለም", "a")]
    if parts[0]:
        assert load(tmp_path, split="split").batch.is_test.tolist() == [True, False]


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda b: pa.compress(b, "zstd", True)]
)
def test_compressed_files(read, frame, rows, pack):
    packed = pack(frame.to_csv().encode())
    assert read(packed, "data").rows == rows
    with pytest.raises(InputError, match=r"cut\.gz is damaged"):
        read(packed[:-12], "cut.gz")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "ሰላም ዓለም"),
        ("utf-16", "ሰላም ዓለም"),
        ("utf-16-be", "ሰላም ዓለም"),
        ("cp1252", "it’s only £5 at the café"),
        ("cp1251", "Привет, как ваши дела сегодня"),
        ("cp1256", "مرحبا بكم في المدينة الجديدة"),
    ],
)
def test_encodings(read, encoding, text):
    result = read(f"text\tlabel\n{text}\ta\nplain words\tb\n".encode(encoding))
    assert result.texts == [text, "plain words"]
    assert ("--encoding" in result.notes) == (encoding != "utf-8-sig")


def test_a_late_pound_sign_is_read_or_refused(read, monkeypatch):
    content = ("text,label\n" + "plain words,a\n" * 20_000 + "only £5,b\n").encode("cp1252")
    assert read(content).texts[-1] == "only £5"
    monkeypatch.setattr(limits, "ENCODING_SAMPLE_BYTES", 1000)
    with pytest.raises(InputError, match=r"Line 20,002 .*--encoding"):
        read(content)
    assert read(content, encoding="latin-1").texts[-1] == "only £5"
