"""Files that could be misread: each gives its right result, or a refusal whose advice works."""

import gzip
import json
import mailbox
import re
import shlex
import shutil
from collections import Counter
from email.message import EmailMessage
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from termsieve.support.choices import ChoiceError
from termsieve.support.errors import InputError
from termsieve.text.inputs import COLUMN_SEPARATOR

FILES = Path(__file__).parent / "files"
TEAMS = "billing", "delivery", "login"


def counted(labels):
    return Counter(x for label in labels for x in (label if isinstance(label, list) else [label]))


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("name", "text", "label", "rows", "classes", "unlabelled", "multilabel"),
    [
        ("intents.json", "patterns", "tag", 24, 3, 0, False),
        ("github-issues.json", "body", "labels.name", 36, 4, 8, True),
        ("orange-class-flag.tab", "Text", "team", 200, 6, 0, False),
        ("mbox", "text", "file", 24, 2, 0, False),
        ("eml-base64", "text", "label", 24, 2, 0, False),
        ("sidecars", "text", "label", 24, 2, 0, False),
        ("spark", "text", "label", 200, 6, 0, False),
        ("long-preamble-gbk.csv", "说明", "分类", 9, 3, 0, False),
        ("qualtrics-older.csv", "Q2", "Q1", 36, 3, 0, False),
        ("doccano-half-done.jsonl", "text", "label", 200, 6, 80, False),
        ("label-studio-cancelled.json", "data.text", "annotations.result.topic", 200, 6, 50, False),
        ("label-studio-disagree.json", "data.text", "annotations.result.topic", 200, 6, 40, False),
        ("label-studio-two-choices.json", "data.text", "annotations.result.topic", 200, 6, 0, True),
        ("soft-ties.csv", "text", "billing + delivery", 36, 2, 12, False),
    ],
)
def test_right_results(load, name, text, label, rows, classes, unlabelled, multilabel):
    found = load(FILES / name)
    counts, source = counted(found.labels), found.source
    assert (source.text_columns[-1], source.label_column, len(found.texts)) == (text, label, rows)
    assert (counts.pop(None, 0), len(counts), source.multilabel) == (
        unlabelled,
        classes,
        multilabel,
    )


def followed(load, path, choose, **options):
    """Read a file, taking the chosen advice of each refusal."""
    for wanted in choose:
        with pytest.raises(ChoiceError) as refusal:
            load(path, **options)
        option, *_ = words = shlex.split(wanted)
        assert f"\n  {wanted}\n" in f"{refusal.value}\n"
        options[option.removeprefix("--")] = tuple(words[1::2])
    return load(path, **options)


@pytest.mark.parametrize(
    ("name", "choose", "counts"),
    [
        (
            "jira-export.csv",
            ["--label 'Issue Type'", "--text Summary"],
            {"Task": 12, "Story": 12, "Bug": 12},
        ),
        ("jira-labels.csv", ["--label 3 --label 4"], dict.fromkeys(TEAMS, 12) | {"urgent": 9}),
    ],
)
def test_a_doubt_lists_choices_that_work(load, name, choose, counts):
    assert counted(followed(load, FILES / name, choose).labels) == counts


def test_two_stages_are_not_two_classes(load):
    path = FILES / "screening-two-stages.csv"
    found = followed(load, path, ["--label label_included"])
    assert found.labels == pd.read_csv(path, dtype=str).label_included.tolist()


def test_a_longer_column_does_not_win_in_silence(load, write):
    rows = (f"where is box {n},{'we are so sorry about it ' * 5}{n},{n % 2}\n" for n in range(9))
    path = write("question,reply,label\n" + "".join(rows))
    assert followed(load, path, ["--text question"]).texts[0] == "where is box 0"


def test_a_text_that_equals_the_labels_is_refused(read):
    content = "message,topic,copy\none two,a,a\nso long,b,b\n"
    with pytest.raises(InputError, match="'copy' equals the labels"):
        read(content, text=("message", "copy"), label="topic")
    assert read(content, text=("message",), label="topic").labels == ["a", "b"]


def test_the_column_that_a_format_marks_wins(load, tmp_path):
    features = {"info": {"features": {"team": {"names": ["a", "b"], "_type": "ClassLabel"}}}}
    columns = {"text": ["one two", "so long"], "topic": ["x", "y"], "team": [1, 0]}
    table = pa.table(columns, metadata={"huggingface": json.dumps(features)})
    pq.write_table(table, tmp_path / "t.parquet")
    assert load(tmp_path / "t.parquet").labels == ["b", "a"]


def winners(votes):
    """The oracle: pandas' count of each row's votes, with None for a tie."""
    is_top = votes.eq(votes.max(axis=1), axis=0)
    return [row.idxmax() if row.sum() == 1 else None for _, row in is_top.iterrows()]


@pytest.mark.parametrize("name", ["annotators-01.csv", "annotators-names.csv"])
def test_annotators_vote(load, read, name):
    frame = pd.read_csv(FILES / name, dtype=str).set_index("text")
    votes = frame.apply(pd.Series.value_counts, axis=1).fillna(0)
    for found in load(FILES / name), load(FILES / name, label=tuple(frame)):
        assert found.labels == winners(votes)
    renamed = frame.set_axis(["ann", "bo", "cy"], axis=1).to_csv()
    told = {"labels_as": "votes"} if name == "annotators-01.csv" else {}
    assert read(renamed, label=("ann", "bo", "cy"), **told).labels == winners(votes)


def test_counts_of_votes(load):
    path = FILES / "vote-counts.csv"
    votes = pd.read_csv(path, index_col="text")
    found = followed(load, path, ["--label billing --label delivery --label login"])
    assert found.labels == winners(votes)
    won = [label is not None for label in found.labels]
    shares = votes.div(votes.sum(axis=1), axis=0).to_numpy()
    assert found.batch.shares.values[won] == pytest.approx(shares[won])


def test_a_class_in_two_parts(load):
    frame = pd.read_csv(FILES / "two-level-label.csv")
    found = load(FILES / "two-level-label.csv", label=("scenario", "intent"))
    assert found.labels == (frame.scenario + "/" + frame.intent).tolist()
    assert len(set(found.labels)) == 6


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("two-level-label.csv", ("scenario", "intent")),
        ("jira-labels.csv", ("Labels", "Labels")),
        ("vote-counts.csv", TEAMS),
    ],
)
def test_a_model_finds_its_several_columns_again(load, name, label):
    first = load(FILES / name, label=label)
    assert load(FILES / name, label_hint=first.source.label_column).labels == first.labels


def test_minus_one_may_mean_no_label(load):
    advice = re.search(
        r"If -1 means no label, give --classes (\S+)\.", load(FILES / "abstain.csv").notes
    )
    assert counted(load(FILES / "abstain.csv", classes=advice[1]).labels) == {"0": 12, "1": 12}


def test_one_tag_or_none_is_two_classes(cli, load, tmp_path):
    path, model = FILES / "one-tag.jsonl", tmp_path / "m.json"
    assert counted(load(path).labels) == {"billing": 12, "not billing": 24}
    assert load(path, known_labels=("billing", "login")).labels[:2] == [["billing"], []]
    cli("train", path, "-k", 9, "--no-estimate", "-o", model)
    scores = json.loads(cli("test", model, path, "--format", "json"))
    assert (scores["rows"], scores["accuracy"] > 0.9) == (36, True)


def test_doccano_rows_without_labels_are_unlabelled(read):
    labels = ["a", "b"], ["a"], ["b"], []
    rows = [{"id": n, "text": "x y", "label": x, "Comments": []} for n, x in enumerate(labels)]
    as_csv = pd.DataFrame(rows).assign(label=["#".join(x) for x in labels]).to_csv(index=False)
    for found in read(lines(*rows), "d.jsonl"), read(as_csv):
        assert found.labels == [["a", "b"], ["a"], ["b"], None]
    assert read(lines(*rows), "d.jsonl", labels_as="tags").labels == list(labels)


def test_prodigy_choices_are_several_only_if_a_row_has_several(read):
    def labels(*choices):
        rows = ({"text": "x y", "accept": chosen, "answer": "accept"} for chosen in choices)
        ignored = {"text": "z z", "accept": ["a"], "answer": "ignore"}
        return read(lines(*rows, ignored), "p.jsonl").labels

    assert labels(["a"], ["b"], []) == ["a", "b", None, None]
    assert labels(["a"], ["a", "b"], []) == [["a"], ["a", "b"], [], None]


def test_label_studio_taxonomies_and_ground_truth(read):
    def annotation(*path, **more):
        return {"result": [{"from_name": "topic", "value": {"taxonomy": [list(path)]}}], **more}

    tasks = [
        [annotation("Pay", "Card"), annotation("Pay", "Card"), annotation("Ship")],
        [annotation("Pay", "Card"), annotation("Ship", ground_truth=True)],
        [{"result": [], "was_cancelled": True}],
        [],
    ]
    full = json.dumps([{"data": {"text": "x y"}, "annotations": each} for each in tasks])
    assert read(full, "t.json").labels == ["Pay/Card", "Ship", None, None]
    short = [{"text": "x y", "topic": [{"taxonomy": [x]}]} for x in (["Pay", "Card"], ["Ship"])]
    as_csv = pd.DataFrame(short).assign(topic=[json.dumps(row["topic"]) for row in short])
    for found in read(json.dumps(short), "t.json"), read(as_csv.to_csv(index=False)):
        assert found.labels == ["Pay/Card", "Ship"]


@pytest.mark.parametrize(
    ("name", "kind", "rows"),
    [
        ("screening.ris", "RIS", r"AB  - (?P<text>.*)\nN1  - (?P<label>.*)"),
        ("features.vw", "Vowpal Wabbit", r"(?P<label>\S+) \|(?P<text>.*)"),
        ("intents.conll", "CoNLL", r"# text: (?P<text>.*)\n# intent: (?P<label>.*)"),
        ("rasa-nlu.md", "Rasa", r"intent:(?P<label>.*)\n- (?P<text>.*)"),
    ],
)
def test_other_formats_are_refused_by_name_until_saved_as_csv(load, read, name, kind, rows):
    for options in {}, {"labelled": False}:
        with pytest.raises(InputError, match=f"is (an? )?{kind} .*CSV"):
            load(FILES / name, **options)
    frame = pd.DataFrame(row.groupdict() for row in re.finditer(rows, (FILES / name).read_text()))
    assert read(frame.to_csv(index=False)).labels == frame.label.tolist()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ((FILES / "features.svm").read_text(), "libsvm"),
        ("1 'a|words win it now\n-1 2.0 'b|words see you\n", "Vowpal"),
        ("-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\nrejects VBZ B-VP O\n", "CoNLL"),
        ("# text = Hi\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n\n", "CoNLL"),
        ("PMID- 1\nTI  - A title\n", "MEDLINE"),
    ],
)
def test_formats_are_known_without_an_extension(read, content, kind):
    with pytest.raises(InputError, match=kind):
        read(content, "data")
    assert read(content, "data", labelled=False, delimiter="none").texts == content.splitlines()


@pytest.mark.parametrize(
    "content",
    ["1|win it now\n0|see you\n", "win it now\tO\n\nsee you\tO\n"],
)
def test_tables_that_resemble_them_are_read(read, content):
    assert [text.strip() for text in read(content * 3, "data").texts[:2]] == [
        "win it now",
        "see you",
    ]


def test_a_delta_table_is_refused_and_its_current_file_is_read(load):
    with pytest.raises(InputError, match=r"Delta .* one Parquet file"):
        load(FILES / "delta")
    assert len(load(FILES / "delta" / "part-00000-b.snappy.parquet").texts) == 200


def test_a_table_in_two_formats_is_not_read_twice(load, tmp_path):
    shutil.copy(FILES / "abstain.csv", tmp_path / "a.csv")
    shutil.copy(FILES / "abstain.csv", tmp_path / "a.csv.bak")
    assert len(load(tmp_path).texts) == 36
    pd.read_csv(tmp_path / "a.csv").to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="same rows; name the files"):
        load(tmp_path)
    assert len(load(tmp_path / "a.parquet").texts) == 36


def mails():
    plain, rich, page = EmailMessage(), EmailMessage(), EmailMessage()
    plain["Subject"] = "Grüße aus Köln"
    plain["From"] = "Ann <Ann@example.org>"
    plain["Date"] = "Mon, 03 Mar 2025 10:00:00 +0100"
    plain.set_content("Schön.\nFrom here on, more.", charset="iso-8859-1", cte="quoted-printable")
    rich["Subject"] = "ሰላም"
    rich.set_content("plain words", cte="base64")
    rich.add_alternative("<p>marked up</p>", subtype="html")
    rich.add_attachment("secret words", filename="notes.txt")
    rich.add_attachment(b"\0\1", "image", "png")
    page.set_content("<html><style>p {}</style><p>fish &amp; chips</p></html>", subtype="html")
    return plain, rich, page


MAILS = [
    f"Grüße aus Köln{COLUMN_SEPARATOR}Schön.\nFrom here on, more.",
    f"ሰላም{COLUMN_SEPARATOR}plain words",
    f"{COLUMN_SEPARATOR}fish & chips",
]


def test_mail_is_decoded_in_an_mbox_and_in_a_folder(load, tmp_path):
    box = mailbox.mbox(tmp_path / "Inbox")
    (tmp_path / "mail" / "ham").mkdir(parents=True)
    for number, mail in enumerate(mails()):
        box.add(mail)
        (tmp_path / "mail" / "ham" / f"{number}.eml").write_bytes(
            bytes(mail).replace(b"\n", b"\r\n")
        )
    box.close()
    (tmp_path / "Inbox.gz").write_bytes(gzip.compress((tmp_path / "Inbox").read_bytes()))
    for name in "Inbox", "Inbox.gz", "mail":
        found = load(tmp_path / name, labelled=False, time="date", keep=("sender",))
        assert found.texts == MAILS
        assert found.batch.times.astype(str).tolist() == ["2025-03-03T09:00:00", "NaT", "NaT"]
        assert found.batch.kept["sender"][0].as_py() == "ann@example.org"
    with pytest.raises(InputError, match="a file or a folder for each class"):
        load(tmp_path / "Inbox")
    shutil.copy(tmp_path / "Inbox", tmp_path / "Junk")
    assert load(tmp_path / "Inbox", tmp_path / "Junk").labels == ["Inbox"] * 3 + ["Junk"] * 3


@pytest.mark.parametrize(
    "headers",
    [
        b"Subject: caf\xc3\xa9",
        b"Subject: caf\xe9\nDate: never\nFrom: <<@",
        b"Subject: =?nonsense?q?caf=C3=A9?=\nContent-Type: text/plain; charset=default",
        b"Subject: =?utf-8?b?Y2Fmw6k?=\nContent-Type: multipart/mixed; boundary=lost",
    ],
)
def test_broken_mail_is_still_read(read, headers):
    found = read(headers + b"\n\nna\xc3\xafve\n", "m.eml", labelled=False)
    assert found.texts == [f"café{COLUMN_SEPARATOR}naïve"]
