"""Scores entries from their signals, with one hidden layer.

The scores compete with silence, which has the score 0: their softmax says how likely each entry
is the one needed, and how likely it is that none is.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vaultsync.memory.recall.gate.signals import Described

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WITH_MINILM, WITHOUT_MINILM = "with MiniLM", "without MiniLM"


@dataclass(frozen=True)
class Network:
    """The weights `entry` and `query` turn MiniLM's vectors into a few more signals, such as
    how much a sentence is like a taste, or a message like a request for advice."""

    names: list[str]
    weights: dict[str, np.ndarray]

    def scores(self, described: Described) -> np.ndarray:
        weights = self.weights
        inputs = np.stack([described.signals[name] for name in self.names], axis=1)
        inputs = (inputs - weights["mean"]) / weights["spread"]
        kinds = (it @ weights[name] for name, it in described.vectors.items() if name in weights)
        inputs = np.hstack([inputs, *kinds])
        hidden = np.tanh(inputs @ weights["hidden"] + weights["hidden_bias"])
        scores: np.ndarray = inputs @ weights["direct"] + hidden @ weights["out"] + weights["bias"]
        return scores


@cache
def networks() -> dict[str, Network]:
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    return {
        kind: Network(
            own.pop("names"), {name: np.array(it, np.float32) for name, it in own.items()}
        )
        for kind, own in stored.items()
    }


def scores_for(described: Described) -> np.ndarray:
    return networks()[WITH_MINILM if described.vectors else WITHOUT_MINILM].scores(described)
