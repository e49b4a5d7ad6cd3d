"""The two embedding models: downloading, loading and running them.

The static `Model`, which the `model` setting names, adds up one vector for each word, and is fast
enough for every row. `MiniLM` reads a sentence as a whole, and only recall uses it.
"""

import hashlib
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from vaultsync.disk.decoding import valid_text
from vaultsync.errors import Problem
from vaultsync.progress import Progress

if TYPE_CHECKING:
    from model2vec import StaticModel


# Change it with distil.py, so that the model is made again and every index follows.
_DEFAULT_FOLDER = "minilm-l6-static-1"
# Offline, a download can hang for many seconds, which recall cannot afford on every message.
_RETRY_SECONDS = 3600

SOURCE = "Xenova/all-MiniLM-L6-v2"
NETWORK, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
DIMENSIONS = 384
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MINILM_FOLDER = "minilm-l6-onnx-1"
# MiniLM was trained on texts of this length, and its time grows faster than their length.
_TOKENS, _CHARACTERS = 128, 1000
_WITHOUT_MINILM = "Recall misses more of what is asked in other words"


@dataclass(frozen=True)
class Model:
    """Vectors from models with different keys cannot be compared."""

    key: str
    static: "StaticModel"

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Returns one unit vector per text, or zeros for a text with no known token."""
        if not texts:
            return np.zeros((0, self.static.dim), np.float32)
        return np.asarray(self.static.encode([*map(valid_text, texts)], normalize=True), np.float32)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return self.static.tokenize(list(texts)) if texts else []

    def cosines(self, units: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Returns the cosine of each token with each unit vector."""
        mapping = self.static.token_mapping
        rows = tokens if mapping is None else mapping[tokens]
        vectors = np.asarray(self.static.embedding.take(rows, axis=0), np.float32)
        cosines: np.ndarray = vectors @ units.T / self._lengths[rows, None]
        return cosines

    @cached_property
    def _lengths(self) -> np.ndarray:
        vectors = self.static.embedding
        lengths: np.ndarray = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        return lengths.clip(1e-9)


def load_model(
    name: str, vault: Path, progress: Progress, retry: bool = False
) -> tuple[Model | None, Problem | None]:
    """`name` is `default`, `none`, a model2vec folder or a hub id. Search works without one."""
    if name == "none":
        return None, None
    try:
        folder = vault / Path(name).expanduser()
        if name == "default" or not (folder.is_dir() or name.startswith(("/", "~", "."))):
            hashed = hashlib.sha256(name.encode()).hexdigest()[:16]
            folder = model_folder(_DEFAULT_FOLDER if name == "default" else hashed)
            if retry and folder.is_dir() and not _can_open(folder):
                shutil.rmtree(folder)
            download_once(folder, partial(_download_model, name, progress), retry)
        files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(folder.iterdir())]
        return _open_model(folder, hashlib.sha256(repr(files).encode()).hexdigest()[:16]), None
    # The hub, onnxruntime and model2vec each have errors of their own, with no common base.
    except Exception as error:
        cause = cause_of(error)
        return None, Problem(
            "model",
            f"Searching by keywords only: the embedding model {name!r} did not load ({cause}).",
            "Run `vaultsync index` when online, or set `model` to a model2vec folder or to none.",
        )


@cache
def _open_model(folder: Path, key: str) -> Model:
    from model2vec import StaticModel

    return Model(key, StaticModel.from_pretrained(folder, force_download=False))


def cause_of(error: Exception) -> str:
    return " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__


def model_folder(name: str) -> Path:
    return user_cache_path("vaultsync") / "models" / name


def download_once(folder: Path, download: Callable[[Path], None], retry: bool) -> Path:
    """Has `download` fill the folder. After a failure, only `retry` tries within the hour."""
    if folder.is_dir():
        return folder
    failure, unfinished = folder.with_suffix(".failed"), folder.with_suffix(".partial")
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():
            return folder
        has_failed = failure.exists() and time.time() - failure.stat().st_mtime < _RETRY_SECONDS
        if has_failed and not retry:
            raise OSError(failure.read_text("utf-8"))
        shutil.rmtree(unfinished, ignore_errors=True)
        try:
            download(unfinished)
        except Exception as error:
            failure.write_text(str(error), "utf-8")
            raise
        unfinished.rename(folder)
        failure.unlink(missing_ok=True)
    return folder


def _can_open(folder: Path) -> bool:
    try:
        _open_model.__wrapped__(folder, "")
    except Exception:
        return False
    return True


def _download_model(name: str, progress: Progress, folder: Path) -> None:
    if name == "default":
        from vaultsync.language.distil import distil

        distil(folder, progress)
    else:
        from model2vec import StaticModel

        StaticModel.from_pretrained(name, force_download=False).save_pretrained(folder)


def hub_file(name: str) -> str:
    """Returns the path of one of MiniLM's files, which is downloaded if need be."""
    from huggingface_hub import hf_hub_download

    return hf_hub_download(SOURCE, name, revision=_REVISION)


def network_input(ids: np.ndarray) -> dict[str, np.ndarray]:
    """Returns what MiniLM takes for rows of token ids that have no padding."""
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}


class MiniLM:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # A pool of threads gains little on one sentence, spins when idle and dies in a fork.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        file = folder / Path(NETWORK).name
        self._network = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_TOKENS)

    def encode(self, text: str) -> np.ndarray:
        """Returns a unit vector. In a batch, the quantized network's results affect each other."""
        ids = np.array([self._tokenizer.encode(valid_text(text[:_CHARACTERS])).ids], np.int64)
        vector: np.ndarray = self._network.run(None, network_input(ids))[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector


_open_minilm = cache(MiniLM)


def load_minilm(retry: bool = False) -> tuple[MiniLM | None, Problem | None]:
    if not find_spec("onnxruntime"):
        remedy = "Install vaultsync under a Python for which onnxruntime has a build."
        message = f"{_WITHOUT_MINILM}: onnxruntime is missing."
        return None, Problem("model", message, remedy, level="warning")
    folder = model_folder(_MINILM_FOLDER)
    try:
        if retry:
            shutil.rmtree(folder, ignore_errors=True)
        return _open_minilm(download_once(folder, _download_minilm, retry)), None
    # The hub and onnxruntime each have errors of their own, with no common base.
    except Exception as error:
        message = f"{_WITHOUT_MINILM}: the sentence model did not load ({cause_of(error)})."
        return None, Problem("model", message, "Run `vaultsync index` when online.")


def _download_minilm(folder: Path) -> None:
    """The hub's cache has both files already, from when the static vectors were made."""
    folder.mkdir()
    for name in (NETWORK, TOKENIZER):
        shutil.copyfile(hub_file(name), folder / Path(name).name)
