"""Folders, archives, columnar files and nested records give what the clean table gives."""

import gzip
import json
import pickle
import shutil
import struct
import tarfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from termsieve.support.errors import InputError


@pytest.fixture
def frame(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_feather(path),
        lambda frame, path: feather.write_feather(frame, path, compression="zstd", chunksize=3),
        lambda frame, path: frame.astype({"label": "category"}).to_feather(path),
        lambda frame, path: pl.from_pandas(frame).write_ipc(path),
        lambda frame, path: pl.from_pandas(frame).write_ipc_stream(path),
        lambda frame, path: pl.from_pandas(frame).cast({"label": pl.Categorical}).write_ipc(path),
        lambda frame, path: frame.to_csv(path, compression={"method": "zip", "archive_name": "x"}),
    ],
)
def test_what_data_frames_write(load, frame, rows, tmp_path, write):
    write(frame, tmp_path / "data")
    assert load(tmp_path / "data").rows == rows


def test_a_quotation_does_not_make_columns_of_a_texts_words(read, rows):
    rows = [('it says "try again" each time', rows[0][1]), *rows]
    lines = "".join(f"{label} {text}\n" for text, label in rows)
    assert read(lines, delimiter="space").rows == rows


def test_quoted_cells_between_spaces(read, frame, rows):
    assert read(frame.to_csv(sep=" ", index=False), delimiter="space").rows == rows


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
@pytest.mark.parametrize("name", ["topic", "team"])
def test_hive_partitions_are_columns(load, rows, tmp_path, pattern, name):
    rows = [*rows, ("a slash and a space", "a/b c"), ("no label here", None)]
    table = pa.table(list(zip(*rows, strict=True)), ["text", name])
    if name == "topic":
        table = table.append_column("size", pa.array(["s", "m"] * 5))
    pq.write_to_dataset(table, tmp_path / "data", partition_cols=[name])
    (tmp_path / "data" / "_SUCCESS").touch()
    assert set(load(tmp_path / "data" / pattern).rows) == set(rows)
    assert len(load(tmp_path / "data", labelled=False, keep=(name,)).batch.kept[name]) == 10


def test_a_saved_dataset_with_splits_and_class_names(load, tmp_path):
    features = {"tags": {"feature": {"names": ["a", "b", "c"], "_type": "ClassLabel"}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    for part, tags in ("train", [[0], [1, 2]]), ("test", [[2], []]):
        save(tmp_path, {f"{part}/state.json": '{"_split": 1}', "dataset_dict.json": "{}"})
        table = pa.table({"text": ["one two", "so long"], "tags": tags}, metadata=metadata)
        with pa.ipc.new_stream(tmp_path / part / "data-00000-of-00001.arrow", table.schema) as out:
            out.write(table)
    result = load(tmp_path)
    assert result.labels == [["c"], [], ["a"], ["b", "c"]]
    assert result.batch.is_test.tolist() == [True, True, False, False]
    assert load(tmp_path, known_labels=("0", "1", "2")).labels[0] == ["2"]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("files", "tested"),
    [
        ({"rt.a": "one, two\n\nthree\n", "rt.b": "so long\n", "README": "About"}, None),
        ({"a.csv": 'text\n"one, two"\nthree\n', "b.csv": "text\nso long\n"}, None),
        ({"train_a.txt": "one, two\nthree\n", "test_b.txt": "so long\n"}, 1),
        ({"set/a/1.txt": "one, two", "set/a/2.txt": "three", "set/b/1.txt": "so long"}, None),
        ({"train.csv": 'text,y\n"one, two",a\nthree,a\n', "test.csv": "text,y\nso long,b"}, 1),
        ({"seq.in": "one, two\nthree\nso long\n", "label": "a\na\nb\n"}, None),
        (
            {"train_text.txt": "one, two\nthree\n", "train_labels.txt": "a\na\n"}
            | {"test_text.txt": "so long", "test_labels.txt": "b", "mapping.txt": "a\tA\nb\tB"},
            1,
        ),
    ],
)
def test_folders_and_their_zip_archives(load, tmp_path, files, tested, zipped):
    data = save(tmp_path / "data", files)
    if zipped:
        data = shutil.make_archive(tmp_path / "data", "zip", tmp_path, "data")
    result = load(data / "set" if "set/a/1.txt" in files and not zipped else data)
    assert sorted(result.rows) == [("one, two", "a"), ("so long", "b"), ("three", "a")]
    assert (result.batch.is_test is None) if tested is None else result.batch.is_test.sum() == 1


@pytest.mark.parametrize("names", [("part-0.txt", "part-1.txt"), ("texts.csv", "labels.csv")])
def test_names_of_shards_are_no_classes(load, tmp_path, names):
    with pytest.raises(InputError, match="one column"):
        load(save(tmp_path, dict.fromkeys(names, "one two\nso long\n")))


def test_labels_in_a_data_frame_of_their_own(load, frame, rows, tmp_path):
    frame[["text"]].to_csv(tmp_path / "X.csv")
    frame["label"].to_csv(tmp_path / "y.csv")
    assert load(tmp_path / "X.csv", label_file=str(tmp_path / "y.csv")).rows == rows


def test_sentences_that_start_alike_have_no_labels(read):
    for starts in ("What", "How"), ("the", "a"), ("-", "*"):
        content = "".join(
            f"{word} is the cost of a box in the sale, a lot\n" for word in starts * 5
        )
        with pytest.raises(InputError, match="one column"):
            read(content.replace(",", ""), "data.txt")


CHATS = {
    "messages": lambda text, label: [
        {"role": "system", "content": "Name the team that should answer this message."},
        {"role": "user", "content": text},
        {"role": "assistant", "content": label},
    ],
    "conversations": lambda text, label: [
        {"from": "human", "value": text},
        {"from": "gpt", "value": label},
    ],
    "parts": lambda text, label: [
        {"role": "user", "content": [{"type": "text", "text": text}]},
        {"role": "assistant", "content": [{"type": "text", "text": json.dumps({"label": label})}]},
    ],
}


@pytest.mark.parametrize("name", CHATS)
def test_chats_in_json_and_parquet(load, read, rows, tmp_path, name):
    records = [{name: CHATS[name](*row)} for row in rows]
    assert read(jsonl(records), "data.jsonl").rows == rows
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "data")
    assert load(tmp_path / "data").rows == rows


def test_a_conversation_with_a_label_of_its_own(read, rows):
    records = [{"turns": CHATS["messages"](text, "Sorry") * 2, "intent": y} for text, y in rows]
    expected = [(f"{text}\n{text}", label) for text, label in rows]
    assert read(jsonl(records), "data.jsonl").rows == expected


def test_an_instruction_that_never_changes_is_not_the_text(read, rows):
    order = "Read the message below with care, and then name the team that should answer it for us."
    records = [{"instruction": order, "input": text, "output": label} for text, label in rows]
    assert read(json.dumps(records), "data.json").rows == rows


def test_json_keyed_by_splits_with_further_words(read, rows):
    parts = {"oos_val": rows[:1], "train": rows[1:6], "oos_test": rows[6:7], "test": rows[7:]}
    result = read(json.dumps(parts), "data.json")
    assert (result.rows, result.batch.is_test.sum()) == (rows, 2)
    by_class = {"train": {"a": ["one two"], "b": ["so long"]}, "test": {"a": ["three"]}}
    assert read(json.dumps(by_class), "data.json").labels == ["a", "b", "a"]


def test_a_field_that_is_renamed_late_is_reported_and_can_be_named(read, rows, small_blocks):
    records = [{"text" if n < 6 else "body": t, "label": y} for n, (t, y) in enumerate(rows)]
    notes = read(jsonl(records), "data.jsonl").notes
    assert "'body' appeared only after" in notes
    assert "text is empty in 2 rows" in notes
    joined = read(jsonl(records), "data.jsonl", text=("text", "body")).texts
    assert [text.strip() for text in joined] == [text for text, _ in rows]


def test_an_unused_text_column_is_pointed_out(read, frame):
    content = frame.assign(reply=frame["text"].str[::-1]).to_csv(index=False)
    assert "'reply' is not used" in read(content).notes
    assert read(content, text=("text",)).notes == ""


@pytest.mark.parametrize(
    ("below", "footer"),
    [
        ('What did you write?,Which team?\n{"ImportId":"Q1"},{"ImportId":"Q2"}\n', ""),
        ("string,billing bug delivery\nmeta,class\n", "Grand Total,8\n"),
        ("---,---\n", "(8 rows)\n\n"),
        ("", "8 rows selected.\n"),
    ],
)
def test_further_headers_and_footers(read, frame, rows, below, footer):
    assert (
        read("text,label\n" + below + frame.to_csv(header=False, index=False) + footer).rows == rows
    )


def test_zstandard_may_start_with_a_skippable_frame(read, frame, rows):
    skippable = struct.pack("<II", 0x184D2A50, 4) + b"size"
    assert read(skippable + pa.compress(frame.to_csv().encode(), "zstd", True), "data").rows == rows


def test_hong_kong_big5(read):
    texts = ["我哋今日去咗邊度食飯呀，啲嘢好唔好食", "佢話個包裹仲未送到，請你幫我查一下喺邊度"] * 4
    content = "text,label\n" + "".join(f"{text},{'ab'[n % 2]}\n" for n, text in enumerate(texts))
    assert read(content.encode("big5hkscs")).texts == texts


def test_a_stray_byte_long_before_the_first_valid_character(read, small_blocks):
    content = b"text,label\nit\x92s,a\n" + b"plain words,b\n" * 30 + "café crème,a\n".encode()
    with pytest.raises(InputError, match=r"Line 2 .*--encoding-errors replace"):
        read(content)


def test_formats_that_are_not_read_are_named(load, read, frame, rows, tmp_path):
    frame.to_stata(tmp_path / "stata", version=118)
    for content, kind in [
        (pickle.dumps(frame), "Python pickle"),
        (gzip.compress(pickle.dumps(rows)), "Python pickle"),
        ((tmp_path / "stata").read_bytes(), "Stata"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ]:
        with pytest.raises(InputError, match=kind):
            read(content, "data")
    frame.to_csv(tmp_path / "data.tar.gz")
    with pytest.raises(InputError, match=r"tar.*unpack it first"):
        load(tmp_path / "data.tar.gz")
    with tarfile.open(tmp_path / "data.tar.gz") as archive:
        assert read(archive.extractfile(archive.next()).read()).rows == rows


def test_the_rows_are_found_beside_other_lists(read, rows):
    examples = [{"text": text, "intent": label} for text, label in rows]
    labels = sorted({label for _, label in rows})
    intents = [{"tag": y, "patterns": [text for text, own in rows if own == y]} for y in labels]
    for value in (
        {"rasa_nlu_data": {"common_examples": examples, "regex_features": []}},
        {"intents": [{"name": label} for label in labels], "utterances": examples},
        {"intents": intents},
    ):
        assert sorted(read(json.dumps(value), "data.json").rows) == sorted(rows)


def test_documents_that_happen_to_be_called_like_parallel_files(load, tmp_path):
    names = ["a/data.txt", "a/label.txt", "a/license.txt", "b/1.txt", "b/2.txt"]
    assert load(save(tmp_path, dict.fromkeys(names, "one two"))).labels == list("aaabb")
