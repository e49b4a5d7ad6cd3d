"""The sentence model for other languages: paraphrase-multilingual-MiniLM-L12-v2.

Its vectors are turned to point as the English MiniLM's do for the same meaning. So the two can be
compared, and weights that were fitted on English read both. benchmarks/fit_rotation.py fits that.
"""

from functools import cache
from pathlib import Path

import numpy as np

from vaultsync.disk.decoding import valid_text
from vaultsync.errors import Problem
from vaultsync.language.bert import WORD_VECTORS, mean_states
from vaultsync.language.embedding import cause_of, download_once, model_folder

ROTATION_FILE = Path(__file__).with_name("rotation.npy")
_SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_FOLDER = "multilingual-minilm-l12-1"
_WEIGHTS, _PIECES = "model.safetensors", "sentencepiece.bpe.model"
_TOKENS, _CHARACTERS = 126, 1000
_FIRST, _LAST, _UNKNOWN = 0, 2, 3


class MultilingualMiniLM:
    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open
        from sentencepiece import SentencePieceProcessor

        # The same vocabulary takes several times the memory in the tokenizers library.
        self._pieces = SentencePieceProcessor(model_file=str(folder / _PIECES))
        with safe_open(folder / _WEIGHTS, "numpy") as file:
            names = set(file.keys()) - {WORD_VECTORS}
            self._weights = {name: file.get_tensor(name) for name in names}
        # Four fifths of the file are the vectors of 250,000 tokens, of which a vault needs few.
        self._words = safe_open(folder / _WEIGHTS, "numpy").get_slice(WORD_VECTORS)  # type: ignore[no-untyped-call]

    def unturned(self, text: str) -> np.ndarray:
        pieces = self._pieces.encode(valid_text(text[:_CHARACTERS]))[:_TOKENS]
        # The network numbers the pieces from one higher, and has its own number for an unknown one.
        tokens = [_FIRST, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _LAST]
        words = np.concatenate([self._words[token : token + 1] for token in tokens])
        vector: np.ndarray = mean_states(self._weights, words[None])[0]
        vector /= np.linalg.norm(vector)
        return vector

    def encode(self, text: str) -> np.ndarray:
        """Returns a unit vector."""
        vector: np.ndarray = self.unturned(text) @ _rotation()
        return vector


@cache
def _rotation() -> np.ndarray:
    return np.asarray(np.load(ROTATION_FILE), np.float32)


_open = cache(MultilingualMiniLM)


def load_multilingual(download: bool = False) -> tuple[MultilingualMiniLM | None, Problem | None]:
    """It is too large to download while a message waits, so that is done only if asked for."""
    message = "Outside English, recall misses more of what is asked in other words"
    remedy = "Run `vaultsync index` when online, which downloads it (480 MB)."
    folder = model_folder(_FOLDER)
    if not (download or folder.is_dir()):
        message += ": the multilingual model is not on this device."
        return None, Problem("model", message, remedy, level="warning")
    try:
        return _open(download_once(folder, _download, retry=True)), None
    # The hub, safetensors and sentencepiece each have errors of their own, with no common base.
    except Exception as error:
        message += f": the multilingual model did not load ({cause_of(error)})."
        remedy = f"Delete {folder}. {remedy}" if folder.is_dir() else remedy
        return None, Problem("model", message, remedy, level="warning")


def _download(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    for name in (_PIECES, _WEIGHTS):
        hf_hub_download(_SOURCE, name, revision=_REVISION, local_dir=folder)
