"""Runs the network of a MiniLM in NumPy, from the weights as its makers publish them."""

from collections.abc import Mapping

import numpy as np

WORD_VECTORS = "embeddings.word_embeddings.weight"
_HEADS = 12


def mean_states(weights: Mapping[str, np.ndarray], words: np.ndarray) -> np.ndarray:
    """`words` has the vector of each token, in rows with no padding. Returns the mean of each
    row's last states."""
    rows, length, _ = words.shape

    def dense(x: np.ndarray, name: str) -> np.ndarray:
        return np.asarray(x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])

    def normed(x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-12)
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return np.asarray(x * scale + shift)

    x = words + weights["embeddings.position_embeddings.weight"][:length]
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
