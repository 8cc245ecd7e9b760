"""Finding the columns, and what becomes of labels."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.support.errors import InputError
from termsieve.support.names import label_key
from termsieve.text.inputs import COLUMN_SEPARATOR

BODY = "1,one two three four,a\n2,five six seven,b\n3,eight nine ten,a\n4,and so it goes,b\n"


@pytest.mark.parametrize(
    "header",
    ["id,text,label", "n,reviewText,Class Index", ",v1,v2", "id,text,author", "ID,Tweet,tag_name"],
)
def test_columns_are_found(read, header):
    source = read(f"{header}\n{BODY}").source
    assert (*source.text_columns, source.label_column) == tuple(header.split(",")[1:])


def test_columns_by_name_or_number_and_several_joined(read):
    content = "Subject,Body,Team,Who\nhi,one two,a,x\nho,,b,\n"
    result = read(content, text=("subject", "2"), label="TEAM", group="who", keep=("who", "1"))
    assert result.rows == [(f"hi{COLUMN_SEPARATOR}one two", "a"), (f"ho{COLUMN_SEPARATOR}", "b")]
    assert result.source.text_columns == ("Subject", "Body")
    assert result.batch.groups.to_pylist() == ["x", ""]
    kept = {name: cells.to_pylist() for name, cells in result.batch.kept.items()}
    assert kept == {"Who": ["x", ""], "Subject": ["hi", "ho"]}
    assert (result.batch.texts.type, result.batch.labels.type) == (pa.large_string(), pa.string())


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,topic,sentiment\nhi,a,b\n", {}, "2 'topic' or 3 'sentiment'; choose with --label"),
        ("text,team,city\n" + "hi,a,x\nho,b,y\n" * 2, {}, "'team' or 3 'city'"),
        ("left,right,label\none two,so long,a\n", {}, "'left' or 2 'right'; choose with --text"),
        ("text,label,label\nhi,a,b\n", {"label": "label"}, "2 'label' or 3 'label'"),
        ("text,label\nhi,a\n", {"label": "lable"}, "no column 'lable'.*'text', 'label'"),
        ("text,label\nhi,a\n", {"label": "2", "text": ("2",)}, "same column"),
        ("text,split\nhi,train\nho,test\nha,train\n", {}, "looks like labels"),
        ("id,label\n1,a\n2,b\n", {}, "looks like text"),
        ("just some lines\nof plain text\n", {}, "one column"),
        ("text,label\n", {}, "no rows"),
        ("", {}, "no rows"),
    ],
)
def test_what_cannot_be_settled_is_refused(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_file_sorted_by_class_has_its_label_told_from_a_constant(read, small_blocks):
    content = "text,lang,team\n" + "one two,en,a\n" * 20 + "so long,en,b\n"
    assert read(content).source.label_column == "team"


def test_labels_stay_as_typed(read):
    labels = ["007", "7", "NA", "None", "1.10", "1.1", "TRUE"]
    content = "text,label\n" + "".join(f"hi,{label}\n" for label in labels) + "gap,\n,7\n"
    assert read(content).rows == [("hi", label) for label in labels] + [("gap", None), ("", "7")]


@settings(max_examples=20)
@given(st.permutations(["Spam", "Spam ", "spam", " SPAM", "no  go", "No go", "1", "1.0"]))
def test_the_merged_spelling_does_not_depend_on_row_order(read, labels):
    result = read("text,label\n" + "".join(f"hi,{label}\n" for label in labels))
    assert sorted(result.labels) == ["1"] * 2 + ["Spam"] * 4 + ["no go"] * 2
    assert "' SPAM', 'Spam ', 'spam' into 'Spam'" in result.notes


def test_label_key():
    assert label_key("Café\xa0 X\ufeff") == label_key("cafe\u0301 ｘ") != label_key("cafe x")


@pytest.mark.parametrize("classes", [2, ("BUG", "billing")])
def test_classes_are_kept(read, rows, classes):
    content = "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in rows) + "gap\t\n"
    result = read(content, classes=classes)
    assert result.rows == [row for row in rows if row[1] != "delivery"] + [("gap", None)]
    assert "--classes left out 2 rows" in result.notes
    assert "first:" not in result.notes  # which would promise a row, and name the only file
    with pytest.raises(InputError, match=r"no class 'biling'.*'billing'"):
        read(content, classes=("biling",))


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["b| a", "A|a", "c", "|", ""], {"label_separator": "|"}),
        (["['b', 'a']", "['A' 'a']", "['c']", "[]", ""], {}),
    ],
)
def test_several_labels_in_a_cell(read, cells, options):
    content = "text\ttags\n" + "".join(f"hi\t{cell}\n" for cell in cells)
    result = read(content, **options)
    assert result.labels == [["a", "b"], ["a"], ["c"], [], []]
    assert result.batch.labels.type == pa.list_(pa.string())
    assert read(content, classes=1, **options).labels == [["a"], ["a"], [], []]


def test_free_form_tags_do_not_pass_for_the_label(read):
    lines = [f"please help with case {n},{'ab'[n % 2]},t{n} u{n % 7}\n" for n in range(40)]
    with pytest.raises(InputError, match="'Tags' or 2 'Queue'"):
        read("Description,Queue,Tags\n" + "".join(lines))


def test_half_of_a_joined_text_is_refused(read):
    with pytest.raises(InputError, match="lacks 'Body'"):
        read("Subject,Other\nhello there,x y\n", labelled=False, text_hint=("Subject", "Body"))


def test_a_stray_full_stop_makes_no_new_class(read):
    result = read("text,label\nwin it,spam\nwin now,spam\nwin more,spam.\ntea time,1.\ntea cup,1\n")
    assert result.labels == ["spam", "spam", "spam", "1.", "1"]
    assert "'spam.' into 'spam'" in result.notes
