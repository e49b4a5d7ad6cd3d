"""Makes the default model: one static vector per token of all-MiniLM-L6-v2, with no torch."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from vaultsync.language.bert import WORD_VECTORS, mean_states
from vaultsync.language.embedding import NETWORK, SOURCE, TOKENIZER, hub_file, network_input
from vaultsync.progress import Progress

_ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
_ORIGINAL_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_DIMENSIONS = 256
_BATCH = 512
_LABEL = "Preparing the embedding model (once)"

_Network = Callable[[np.ndarray], np.ndarray]


def distil(folder: Path, progress: Progress) -> None:
    tokenizer = Tokenizer.from_file(hub_file(TOKENIZER))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    network = quantized() if find_spec("onnxruntime") else original()
    vectors = _embed_each_token(network, tokenizer, progress)
    vectors -= vectors.mean(axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ axes[:, ::-1][:, :_DIMENSIONS]
    model = StaticModel(
        np.ascontiguousarray(vectors * _weights(tokenizer)[:, None], dtype=np.float32),
        tokenizer,
        normalize=True,
        base_model_name=SOURCE,
    )
    model.save_pretrained(folder)


def quantized() -> _Network:
    import onnxruntime

    session = onnxruntime.InferenceSession(hub_file(NETWORK), providers=["CPUExecutionProvider"])
    return lambda ids: np.asarray(session.run(None, network_input(ids))[0].mean(axis=1))


def original() -> _Network:
    """Returns the network as it was before quantizing, which is four times the download.

    It runs in NumPy, for a Python so new that onnxruntime has no build for it.
    """
    file = hf_hub_download(_ORIGINAL, "model.safetensors", revision=_ORIGINAL_REVISION)
    weights = load_file(file)
    return lambda ids: mean_states(weights, weights[WORD_VECTORS][ids])


def _embed_each_token(network: _Network, tokenizer: Tokenizer, progress: Progress) -> np.ndarray:
    size = tokenizer.get_vocab_size()
    first, last = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    batches = []
    for start in range(0, size, _BATCH):
        progress(_LABEL, start, size)
        tokens = range(start, min(size, start + _BATCH))
        ids = np.array([[first, token, last] for token in tokens], dtype=np.int64)
        batches.append(network(ids))
    progress(_LABEL, size, size)
    return np.concatenate(batches).astype(np.float64)


def _weights(tokenizer: Tokenizer) -> np.ndarray:
    """Weighs tokens by smooth inverse frequency. From `the` on, BERT lists them by frequency."""
    vocabulary = tokenizer.get_vocab()
    rank = np.arange(len(vocabulary)) - vocabulary["the"]
    share = 1 / (np.maximum(rank, 0) + 2.0)
    share /= share[rank >= 0].sum()
    weights: np.ndarray = 1e-3 / (1e-3 + share)
    return weights
