"""Makes the default model: one static vector per token of all-MiniLM-L6-v2, with no torch."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from vaultsync.language.embedding import NETWORK, SOURCE, TOKENIZER, hub_file, network_input
from vaultsync.progress import Progress

_ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
_ORIGINAL_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_DIMENSIONS = 256
_BATCH = 512
_HEADS = 12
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
    return partial(_bert, load_file(file))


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


def _bert(weights: Mapping[str, np.ndarray], tokens: np.ndarray) -> np.ndarray:
    """Runs BERT on rows with no padding, and returns the mean of each row's last states."""
    rows, length = tokens.shape

    def dense(x: np.ndarray, name: str) -> np.ndarray:
        return np.asarray(x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])

    def normed(x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-12)
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return np.asarray(x * scale + shift)

    x = weights["embeddings.word_embeddings.weight"][tokens]
    x += weights["embeddings.position_embeddings.weight"][:length]
    x += weights["embeddings.token_type_embeddings.weight"][0]
    x = normed(x.reshape(rows * length, -1), "embeddings")
    for number in range(sum(name.endswith("query.weight") for name in weights)):
        layer = f"encoder.layer.{number}"
        query, key, value = (
            dense(x, f"{layer}.attention.self.{part}")
            .reshape(rows, length, _HEADS, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[3] ** 0.5
        shares = np.exp(scores - scores.max(3, keepdims=True))
        mixed = (shares / shares.sum(3, keepdims=True) @ value).swapaxes(1, 2).reshape(x.shape)
        x = normed(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        wide *= 0.5 + 0.5 * np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide))
        x = normed(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return np.asarray(x.reshape(rows, length, -1).mean(1))
