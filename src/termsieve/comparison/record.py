"""Hashes that show which data and which formulas a comparison ran on."""

import hashlib
import inspect
import json
import marshal
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import Any

from termsieve.comparison.checkpoint import user_functions
from termsieve.comparison.grid import MethodConfig
from termsieve.comparison.splits import SplitDataset

Row = dict[str, Any]


def file_hash(path: Path) -> str:
    """Return what `sha256sum` prints for a file."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def data_hash(design: SplitDataset) -> str:
    """Hash the labelled rows, as one line of JSON each. The file's format makes no difference."""
    dataset = design.dataset
    hashed = hashlib.sha256()
    classes = list(map(str, dataset.targets.classes.tolist()))
    cells = dataset.targets.membership
    texts = design.texts.take(dataset.rows).tolist()
    numbers = cells.indices.tolist()
    for text, (start, stop) in zip(texts, pairwise(cells.indptr.tolist()), strict=True):
        labels = sorted(classes[number] for number in numbers[start:stop])
        hashed.update(json.dumps([text, *labels]).encode() + b"\n")
    return hashed.hexdigest()


def formula_hashes(configs: Sequence[MethodConfig]) -> list[Row]:
    """Return the file, name and hash of each function of the user's that a method calls."""
    found = {
        (config.method, function.__qualname__): _source(function)
        for config in configs
        for function in user_functions(config.settings.method)
    }
    return [{"method": method, "function": name} | row for (method, name), row in found.items()]


def _source(function: FunctionType) -> Row:
    """Hash the whole file, since the function may call others in it; or else the function."""
    path = Path(function.__code__.co_filename)
    if path.is_file():
        return {"file": path.name, "sha256": file_hash(path)}
    try:
        code = inspect.getsource(function).encode()  # a notebook keeps the text of its cells
    except OSError:
        code = marshal.dumps(function.__code__, 2)
    return {"file": None, "sha256": hashlib.sha256(code).hexdigest()}
