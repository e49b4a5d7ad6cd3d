"""Sorts short texts into classes, by logistic regression over their words and MiniLM's vector.

benchmarks/fit_classifier.py fits the weights, which lie in `classifiers/`.
"""

import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

WEIGHTS_FOLDER = Path(__file__).with_name("classifiers")
_BUCKETS = 4096
_TOKEN = re.compile(r"[^\W\d]+|\d+|[?!`]")
_READ_CHARACTERS = 600
_CACHED_TEXTS = 1024

Chances = dict[str, np.ndarray]
"""For each class, its chance for each text. A text's chances add up to 1."""


def classify(name: str, texts: Sequence[str], vectors: np.ndarray | None) -> Chances:
    """Without `vectors`, a second and less accurate set of weights reads the words alone."""
    stored = _stored(name)
    weights = stored["words" if vectors is None else "words_and_vectors"]
    scores = np.zeros((len(texts), weights.shape[1]), np.float32) + weights[-1]
    if buckets := list(map(_buckets_of, texts)):
        counts = np.fromiter(map(len, buckets), np.intp)
        sums = np.add.reduceat(weights[np.concatenate(buckets)], np.cumsum(counts) - counts)
        scores += sums / np.sqrt(counts)[:, None]
    if vectors is not None:
        scores += vectors @ weights[_BUCKETS:-1]
    chances = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    return dict(zip(stored["classes"].tolist(), chances.T, strict=True))


def inputs_of(texts: Sequence[str], vectors: np.ndarray | None) -> np.ndarray:
    """A vector knows a text's subject, but little of its tense or mood. The words add those."""
    counts = np.zeros((len(texts), _BUCKETS), np.float32)
    for row, text in zip(counts, texts, strict=True):
        row[_buckets_of(text)] = 1
    counts /= np.linalg.norm(counts, axis=1, keepdims=True)
    return counts if vectors is None else np.hstack([counts, vectors])


@lru_cache(_CACHED_TEXTS)
def _buckets_of(text: str) -> np.ndarray:
    typed = _TOKEN.findall(text[:_READ_CHARACTERS].lower().replace("'", "").replace("’", ""))
    tokens = [b"^", *(b"0" if token.isdigit() else token.encode() for token in typed), b"$"]
    terms = [*tokens, *map(b" ".join, pairwise(tokens))]
    return np.fromiter({checksum % _BUCKETS for checksum in map(zlib.crc32, terms)}, np.int16)


@cache
def _stored(name: str) -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FOLDER / f"{name}.npz") as file:
        stored = dict(file)
    return stored | {name: stored[name].astype(np.float32) for name in stored.keys() - {"classes"}}
