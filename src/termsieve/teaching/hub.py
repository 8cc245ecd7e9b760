"""Finding an encoder's files in a folder, in the Hugging Face cache, or on the hub."""

import hashlib
import logging
import platform
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import huggingface_hub as hub
from huggingface_hub.constants import HF_ASSETS_CACHE
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from termsieve.support.errors import InputError

log = logging.getLogger("termsieve")


class Repository(NamedTuple):
    """A model on the hub. Without a revision, it is the newest at the time of the download."""

    name: str
    revision: str | None = None
    megabytes: int = 0


KNOWN = {
    "english": Repository(
        "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", 24
    ),
    "multilingual": Repository(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        480,
    ),
}
_TIMEOUT = 15  # seconds
_SETTINGS = ("config.json", "tokenizer.json", "1_Pooling/config.json")
_CHOICES = "give english, multilingual, self, a folder, or a hub name such as OWNER/MODEL"


def find_files(name: str) -> tuple[Path, Path]:
    """Return a model's folder and the file of its weights. Only data files are ever fetched."""
    if name not in KNOWN and (folder := Path(name).expanduser()).is_dir():
        return folder, folder / _weights_among(_files_in(folder), name)
    repository = KNOWN.get(name, Repository(name))
    if not _is_hub_name(repository.name):
        raise InputError(f"There is no teacher {name!r}; {_CHOICES}.")
    cached = hub.try_to_load_from_cache(
        repository.name, "tokenizer.json", revision=repository.revision
    )
    if isinstance(cached, str):
        folder = Path(cached).parent
        if (present := _files_in(folder)) & set(_weight_files()):
            return folder, folder / _weights_among(present, name)
    size = f" (up to {repository.megabytes} MB)" if repository.megabytes else ""
    log.warning("Downloading %s%s from Hugging Face, once. No text is sent.", repository.name, size)
    return _downloaded(repository.name, repository.revision)


def cache_folder(folder: Path, weights: Path) -> Path:
    """Return the folder for what is computed from a model. It changes when the model does."""
    files = [weights, *(folder / file for file in _SETTINGS)]
    states = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime) for f in files if f.is_file()]
    digest = hashlib.sha256(repr(states).encode()).hexdigest()[:16]
    return Path(HF_ASSETS_CACHE, "termsieve", "words", digest)


def _is_hub_name(name: str) -> bool:
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return "/" in name


def _weight_files() -> tuple[str, ...]:
    """Return the names of weights, best first: the quantised ones are several times as fast."""
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    return (
        "onnx/model_quantized.onnx",
        "onnx/model_qint8_arm64.onnx" if is_arm else "onnx/model_quint8_avx2.onnx",
        "model_quantized.onnx",
        "onnx/model.onnx",
        "model.onnx",
        "model.safetensors",
    )


def _downloaded(repository: str, revision: str | None) -> tuple[Path, Path]:
    try:
        found = hub.model_info(repository, revision=revision, timeout=_TIMEOUT)
        listed = {each.rfilename for each in found.siblings or ()}
        weights = _weights_among(listed, repository)
        # The weights come last, so a cache that has them is complete.
        for file in (*_SETTINGS, f"{weights}_data", weights):
            if file in listed:
                path = Path(hub.hf_hub_download(repository, file, revision=revision))
    except InputError:
        raise
    except Exception as error:  # the client's HTTP library, and so its errors, change by version
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise InputError(
                f"The hub has no model {repository!r} that you may read; {_CHOICES}."
            ) from None
        raise InputError(
            f"{repository} could not be downloaded ({type(error).__name__}); connect to the "
            "network once, give a folder that holds the model, or use the teacher self."
        ) from error
    return path.parents[weights.count("/")], path


def _files_in(folder: Path) -> set[str]:
    return {file for file in (*_SETTINGS, *_weight_files()) if (folder / file).is_file()}


def _weights_among(files: Collection[str], name: str) -> str:
    found = [file for file in _weight_files() if file in files]
    if not found or "tokenizer.json" not in files:
        raise InputError(
            f"{name} is no encoder that can be read: it needs tokenizer.json, and model.onnx or "
            "model.safetensors; choose another teacher."
        )
    return found[0]
