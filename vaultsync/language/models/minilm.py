"""The full all-MiniLM-L6-v2, which reads a sentence as a whole. Static vectors add up its words."""

import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from vaultsync.errors import Problem
from vaultsync.language.models.embedding import cause_of, fetched, model_folder

SOURCE = "Xenova/all-MiniLM-L6-v2"
NETWORK, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
DIMENSIONS = 384
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FOLDER = "minilm-l6-onnx-1"
# What it was trained on. Time grows faster than length.
_TOKENS, _CHARACTERS = 128, 1000
_LOST = "Recall misses more of what is asked in other words"


def downloaded(name: str) -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download(SOURCE, name, revision=_REVISION)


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
        """A unit vector. In a batch, the quantized network's result would hang on the others."""
        ids = np.array([self._tokenizer.encode(text[:_CHARACTERS]).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector: np.ndarray = self._network.run(None, feed)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector


def load_minilm(retry: bool = False) -> tuple[MiniLM | None, Problem | None]:
    if not find_spec("onnxruntime"):
        remedy = "Install vaultsync under a Python for which onnxruntime has a build."
        return None, Problem("model", f"{_LOST}: onnxruntime is missing.", remedy, level="warning")
    folder = model_folder(_FOLDER)
    try:
        if retry:
            shutil.rmtree(folder, ignore_errors=True)
        return _opened(fetched(folder, _download, retry)), None
    # The hub and onnxruntime each have errors of their own, with no common base.
    except Exception as error:
        message = f"{_LOST}: the sentence model did not load ({cause_of(error)})."
        return None, Problem("model", message, "Run `vaultsync index` when online.")


@cache
def _opened(folder: Path) -> MiniLM:
    return MiniLM(folder)


def _download(folder: Path) -> None:
    """The hub's cache has both files already, from when the static vectors were made."""
    folder.mkdir()
    for name in (NETWORK, TOKENIZER):
        shutil.copyfile(downloaded(name), folder / Path(name).name)
