"""Makes the default model: one static vector per token of all-MiniLM-L6-v2, with no torch."""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from tokenizers import Tokenizer

from vaultsync.progress import Progress

_SOURCE = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DIMENSIONS = 256
_BATCH = 512
_LABEL = "Preparing the embedding model (once)"


def distil(folder: Path, progress: Progress) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(_SOURCE, "tokenizer.json", revision=_REVISION))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    network = hf_hub_download(_SOURCE, "onnx/model_quantized.onnx", revision=_REVISION)
    vectors = _embed_each_token(network, tokenizer, progress)
    vectors -= vectors.mean(axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ axes[:, ::-1][:, :_DIMENSIONS]
    model = StaticModel(
        np.ascontiguousarray(vectors * _weights(tokenizer)[:, None], dtype=np.float32),
        tokenizer,
        normalize=True,
        base_model_name=_SOURCE,
    )
    model.save_pretrained(folder)


def _embed_each_token(network: str, tokenizer: Tokenizer, progress: Progress) -> np.ndarray:
    session = onnxruntime.InferenceSession(network, providers=["CPUExecutionProvider"])
    size = tokenizer.get_vocab_size()
    first, last = tokenizer.token_to_id("[CLS]"), tokenizer.token_to_id("[SEP]")
    batches = []
    for start in range(0, size, _BATCH):
        progress(_LABEL, start, size)
        tokens = range(start, min(size, start + _BATCH))
        ids = np.array([[first, token, last] for token in tokens], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        batches.append(session.run(None, feed)[0].mean(axis=1))
    progress(_LABEL, size, size)
    return np.concatenate(batches).astype(np.float64)


def _weights(tokenizer: Tokenizer) -> np.ndarray:
    """Smooth inverse frequency. BERT lists its words by frequency, after the single characters."""
    vocabulary = tokenizer.get_vocab()
    rank = np.arange(len(vocabulary)) - vocabulary["the"]
    share = 1 / (np.maximum(rank, 0) + 2.0)
    share /= share[rank >= 0].sum()
    weights: np.ndarray = 1e-3 / (1e-3 + share)
    return weights
