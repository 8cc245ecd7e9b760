"""Encoders from folders and from the hub. These tests need the extra `teacher`."""

import json
import logging
import os
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import erf, softmax

import termsieve as ts
from termsieve.teaching.encoders import find_encoder
from termsieve.teaching.words import word_vectors
from termsieve.text.corpus import read_corpus
from termsieve.text.inputs import as_texts
from termsieve.text.tokenizer import Tokenizer
from termsieve.training.settings import make_settings

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # the next lines import it
for package in ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"):
    pytest.importorskip(package, reason="the extra `teacher` is not installed")

VOCABULARY = ["[UNK]", "red", "green", "blue", "cat", "dog", "##s", "7"]
WIDTH, HEADS, LAYERS = 32, 4, 2


def small_bert(folder, **config):
    """Write a model with random weights, and return those."""
    from safetensors.numpy import save_file

    draw, shapes = np.random.default_rng(0), {"embeddings.LayerNorm": (WIDTH,)}
    for table, rows in (("word", len(VOCABULARY)), ("position", 140), ("token_type", 2)):
        shapes[f"embeddings.{table}_embeddings"] = rows, WIDTH
    for layer in (f"encoder.layer.{number}." for number in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}attention.{name}"] = WIDTH, WIDTH
        shapes[layer + "intermediate.dense"], shapes[layer + "output.dense"] = (
            (64, WIDTH),
            (WIDTH, 64),
        )
        shapes[layer + "attention.output.LayerNorm"] = shapes[layer + "output.LayerNorm"] = (WIDTH,)
    weights = {}
    for name, shape in shapes.items():
        weights[name + ".weight"] = draw.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        weights[name + ".bias"] = draw.normal(0, 0.1, shape[0]).astype(np.float32)
    save_file(weights, folder / "model.safetensors")
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
    config = {"model_type": "bert", "hidden_act": "gelu", "pad_token_id": 1} | sizes | config
    (folder / "config.json").write_text(json.dumps(config))
    pieces = {
        "type": "WordPiece",
        "vocab": {token: number for number, token in enumerate(VOCABULARY)},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    tokenizer = {"version": "1.0", "model": pieces, "pre_tokenizer": {"type": "Whitespace"}}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights


def plain_bert(weights, ids, first_position):
    """The last hidden states, by the formulas of Devlin et al. (2019)."""

    def dense(x, name):
        return x @ weights[name + ".weight"].T + weights[name + ".bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[name + ".LayerNorm.weight"] + weights[name + ".LayerNorm.bias"]

    places = {"word": ids, "position": first_position + np.arange(len(ids)), "token_type": 0}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in places.items())
    x = norm(x, "embeddings")
    for layer in (f"encoder.layer.{number}." for number in range(LAYERS)):
        q, k, v = (
            np.split(dense(x, f"{layer}attention.self.{name}"), HEADS, axis=1)
            for name in ("query", "key", "value")
        )
        mixed = [softmax(q[h] @ k[h].T / np.sqrt(WIDTH / HEADS), 1) @ v[h] for h in range(HEADS)]
        x = x + dense(np.hstack(mixed), layer + "attention.output.dense")
        x = norm(x, layer + "attention.output")
        wide = dense(x, layer + "intermediate.dense")
        wide = wide * (1 + erf(wide / np.sqrt(2))) / 2
        x = norm(x + dense(wide, layer + "output.dense"), layer + "output")
    return x


def pooled_by(folder, config):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize(
    ("kind", "pooling", "first_token"),
    [
        ("bert", {"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, False),
        ("bert", {"pooling_mode": "cls"}, True),
        ("bert", {"pooling_mode": ["mean"]}, False),
        ("xlm-roberta", {"pooling_mode_cls_token": True}, True),
    ],
)
def test_safetensors_weights_give_the_published_formulas(kind, pooling, first_token, tmp_path):
    weights = small_bert(tmp_path, model_type=kind)
    pooled_by(tmp_path, pooling)
    texts = {"red cats": [1, 4, 6], "dog": [5], "blue dog fish": [3, 5, 0], "cat " * 500: [4] * 128}
    encoder = find_encoder(tmp_path)
    states = [plain_bert(weights, ids, 0 if kind == "bert" else 2) for ids in texts.values()]
    expected = [each[0] if first_token else each.mean(axis=0) for each in states]
    np.testing.assert_allclose(encoder.encode(list(texts)), expected, atol=0.15)
    assert encoder.known_words() == ["red", "green", "blue", "cat", "dog"]
    assert encoder.name == tmp_path.name


@pytest.mark.parametrize(
    "pooling",
    [
        {"pooling_mode": "max"},
        {"pooling_mode": ["cls", "mean"]},
        {"pooling_mode_lasttoken": True},
        {"pooling_mode_mean_sqrt_len_tokens": True},
        {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": True},
    ],
    ids=str,
)
def test_another_pooling_is_refused(pooling, tmp_path):
    small_bert(tmp_path)
    pooled_by(tmp_path, pooling)
    with pytest.raises(ts.InputError, match="only mean and cls"):
        find_encoder(tmp_path)


def test_telemetry_is_off_before_onnx_runtime_starts(tmp_path, monkeypatch):
    small_bert(tmp_path)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = f"""
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
from termsieve.teaching.encoders import find_encoder
find_encoder({str(tmp_path)!r})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]


@pytest.mark.parametrize(
    ("machine", "file"), [("aarch64", "model_qint8_arm64"), ("x86_64", "model_quint8_avx2")]
)
def test_a_download_is_pinned_timed_and_suits_the_processor(machine, file, tmp_path, monkeypatch):
    from termsieve.teaching.hub import find_files

    names = ["model", "model_qint8_arm64", "model_quint8_avx2"]
    files = ["tokenizer.json", *(f"onnx/{name}.onnx" for name in names)]
    revisions = set()

    def model_info(repository, revision, timeout):
        assert 0 < timeout <= 60
        revisions.add(revision)
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=name) for name in files])

    def download(repository, name, revision):
        revisions.add(revision)
        return tmp_path / name

    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, revision: None)
    monkeypatch.setattr("huggingface_hub.model_info", model_info)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert find_files("multilingual") == (tmp_path, tmp_path / "onnx" / f"{file}.onnx")
    assert [len(revision) for revision in revisions] == [40]


def test_the_vectors_of_words_are_cached_until_the_model_changes(tmp_path, monkeypatch):
    monkeypatch.setattr("termsieve.teaching.hub.HF_ASSETS_CACHE", tmp_path / "cache")
    small_bert(tmp_path)
    preparation = make_settings().preparation
    corpus = read_corpus(as_texts(["red cat", "blue dog"]), Tokenizer(preparation), None)
    encoder = find_encoder(tmp_path)
    first = word_vectors(encoder, corpus, preparation)
    cached = word_vectors(replace(encoder, encode=pytest.fail), corpus, preparation)
    assert cached.terms.names() == ["red", "green", "blue", "cat", "dog"]
    np.testing.assert_array_equal(cached.vectors, first.vectors)
    (file,) = encoder.cache.iterdir()
    file.write_bytes(file.read_bytes()[:300])
    np.testing.assert_array_equal(word_vectors(encoder, corpus, preparation).vectors, first.vectors)
    pooled_by(tmp_path, {"pooling_mode": "cls"})
    assert find_encoder(tmp_path).cache != encoder.cache


def test_unusable_folders_and_names_are_explained(tmp_path):
    with pytest.raises(ts.InputError, match="give english, multilingual, self"):
        find_encoder("englsh")
    with pytest.raises(ts.InputError, match=r"needs tokenizer\.json"):
        find_encoder(tmp_path)
    small_bert(tmp_path, model_type="mpnet")
    with pytest.raises(ts.InputError, match="SentenceTransformer"):
        find_encoder(tmp_path)
    (tmp_path / "model.onnx").write_text("damaged")
    with pytest.raises(ts.InputError, match="cannot be run as an encoder"):
        find_encoder(tmp_path)


def test_a_download_is_announced_and_its_failure_explained(monkeypatch, caplog):
    def offline(repository, **options):
        assert "Downloading some/encoder" in caplog.text
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.model_info", offline)
    with caplog.at_level(logging.WARNING), pytest.raises(ts.InputError, match="connect to the"):
        find_encoder("some/encoder")


def test_the_real_encoder_teaches_words_that_training_never_saw():
    from termsieve.teaching.hub import find_files

    try:
        find_files("english")
    except ts.InputError as error:
        pytest.skip(f"the English encoder is absent: {error}")
    seen = {
        "animal": "dog cat horse cow sheep lion tiger rabbit goat bear",
        "vehicle": "car bus train truck bicycle boat tram van taxi ship",
    }
    frames = ["I saw a {} today", "where is the {}", "that {} is very big", "a picture of my {}"]
    rows = [
        (frames[number % 4].format(word), label)
        for label, words in seen.items()
        for number, word in enumerate(words.split() * 3)
    ][::2]
    rows += [
        (f"look at this {word}", label) for label in seen for word in seen[label].split()[1::2]
    ]
    model = ts.TermClassifier(teacher="english").fit(*zip(*rows, strict=True))
    unseen = "elephant wolf deer pig monkey fox motorcycle ferry jeep tractor ambulance yacht"
    texts = [f"where is the {word}" for word in unseen.split()]
    assert model.teaching_.kept
    assert model.score(texts, ["animal"] * 6 + ["vehicle"] * 6) > 0.8
