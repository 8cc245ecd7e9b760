"""A pretrained sentence encoder, run by ONNX Runtime. This needs the extra `teacher`."""

import json
import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from termsieve.support.arrays import Array
from termsieve.support.errors import InputError
from termsieve.support.parallel import map_with_progress
from termsieve.teaching.hub import cache_folder, find_files

MOST_TOKENS = 128  # of a text; the encoders were trained on no more
_BATCH_TOKENS = 512


class PretrainedEncoder:
    """Turns texts into vectors, with a model from a folder or from the hub."""

    def __init__(self, name: str) -> None:
        folder, weights = find_files(name)
        self.cache = cache_folder(folder, weights)
        # ONNX Runtime reads this when it is imported. The call is for its builds on Windows.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches run side by side, under the thread budget
        options.log_severity_level = 4
        try:
            self._tokenizer = _tokenizer(folder / "tokenizer.json")
            graph, self._table = _graph(name, folder, weights)
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            self._first_token = _pooling(name, folder) == "cls"
            self._run([self._tokenizer.encode("a test").ids])
        except InputError:
            raise
        except Exception as error:  # these libraries raise no narrower type
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{name} cannot be run as an encoder ({cause}); choose another teacher."
            ) from error

    def encode(self, texts: Sequence[str]) -> Array:
        """Return texts × dimensions. The result does not depend on the order of the texts."""
        tokens = [tuple(self._tokenizer.encode(text).ids) or (0,) for text in texts]
        distinct, batches = sorted(set(tokens), key=lambda ids: (len(ids), ids)), []
        for length, group in groupby(distinct, len):  # so that no batch needs padding
            same, step = list(group), _BATCH_TOKENS // length
            batches += [same[start : start + step] for start in range(0, len(same), step)]
        vectors = np.concatenate(map_with_progress("Encoding texts", self._run, batches))
        places = {ids: place for place, ids in enumerate(distinct)}
        return vectors[[places[ids] for ids in tokens]]

    def known_words(self) -> list[str]:
        """Return the words that have a token of their own, roughly the commonest first."""
        numbers = self._tokenizer.get_vocab(with_added_tokens=False)
        # SentencePiece and byte-level vocabularies mark a word's start; WordPiece, the rest.
        has_marks = sum(token[0] in "▁Ġ" for token in numbers) > len(numbers) // 10
        starts = sorted(n for token, n in numbers.items() if not has_marks or token[0] in "▁Ġ")
        words = (self._tokenizer.decode([number]).strip() for number in starts)
        return [word for word in words if word.isalpha()]

    def _run(self, batch: Sequence[Sequence[int]]) -> Array:
        ids = np.array(batch, np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "inputs_embeds": None if self._table is None else self._table[ids],
        }
        inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
        states: Array = self._session.run(None, inputs)[0]
        if states.ndim == 2:  # the graph has pooled them
            return states
        return states[:, 0].copy() if self._first_token else np.asarray(states.mean(axis=1))


def _tokenizer(path: Path) -> Any:
    cut = {"direction": "Right", "max_length": MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
    found = Tokenizer.from_str(json.dumps(_settings(path) | {"padding": None, "truncation": cut}))
    return found.compile() if hasattr(found, "compile") else found  # a step since tokenizers 1.0


def _graph(name: str, folder: Path, weights: Path) -> tuple[str | bytes, Array | None]:
    if weights.suffix == ".onnx":
        return str(weights), None
    from termsieve.teaching.bert import bert_graph, can_build

    if not can_build(config := _settings(folder / "config.json")):
        raise InputError(
            f"{name} has no ONNX file, and is no BERT or RoBERTa model; export it to ONNX or, in "
            f"Python, give SentenceTransformer({name!r}) as the teacher."
        )
    return bert_graph(config, weights)


def _pooling(name: str, folder: Path) -> str:
    """Return "mean" or "cls". Older versions of sentence-transformers write a flag for each way."""
    config = _settings(folder / "1_Pooling" / "config.json")
    flagged = [
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, is_on in config.items()
        if key.startswith("pooling_mode_") and is_on
    ]
    modes = config.get("pooling_mode") or flagged or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in ("mean", "cls"):
        raise InputError(
            f"{name} pools its tokens by {mode}, and termsieve has only mean and cls; in Python, "
            f"give SentenceTransformer({name!r}) as the teacher."
        )
    return mode


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
