"""The static vectors of rows, as a shard keeps them: four bits for each dimension, and its sign.

The signs of all rows are compared with a query's. The rest is read only for the best of them, and
gives a cosine to within about 0.01.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from itertools import chain

import numpy as np

from vaultsync.language.embedding import Model

SIGN_WORDS = 4
"""A vector's signs fill this many 64-bit words."""
_SIGNS = 64 * SIGN_WORDS
# Of the 16 levels, in standard deviations. No other even spacing loses less (Max, 1960).
_STEP, _MIDDLE = 0.335, 7.5
# Near a right angle, the cosine falls by pi over all signs. Nearer to 0 it falls more slowly.
_SLOPE = 0.9 * np.pi / _SIGNS
# So many rows' words stay in the processor's cache between the steps of a comparison.
_AT_ONCE = 32_768


@dataclass(frozen=True)
class Meanings:
    """The packed embeddings of some rows. `unpacked` reads `vectors` and `scales`. `tokens` are
    the model's, end to end, and `token_counts` says how many each row has."""

    vectors: np.ndarray
    scales: np.ndarray
    signs: np.ndarray
    tokens: np.ndarray
    token_counts: np.ndarray

    @classmethod
    def of(cls, model: Model, texts: Sequence[str]) -> "Meanings":
        tokens, vectors = model.tokenize(texts), embed(model, texts)
        steps = vectors * (vectors.shape[1] ** 0.5 / _STEP)
        levels = np.rint(steps + _MIDDLE).clip(0, 15)
        low, high = np.hsplit(levels.astype(np.uint8), 2)
        return cls(
            low | high << 4,
            vectors.any(axis=1) / np.linalg.norm(levels - _MIDDLE, axis=1),
            signs_of(vectors),
            np.fromiter(chain(*tokens), np.min_scalar_type(len(model.static.tokens))),
            np.fromiter(map(len, tokens), np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Meanings"]) -> "Meanings":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def taken(self, rows: np.ndarray) -> "Meanings":
        counts = self.token_counts[rows]
        places = spans(starts_of(self.token_counts)[rows], counts)
        return Meanings(
            self.vectors[rows], self.scales[rows], self.signs[rows], self.tokens[places], counts
        )


def starts_of(counts: np.ndarray) -> np.ndarray:
    """Where each of some runs starts if they lie end to end, and last where they end."""
    return np.append(0, np.cumsum(counts))


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The numbers from each start on, so many of each, end to end."""
    ends = np.cumsum(counts)
    numbers: np.ndarray = np.repeat(starts - ends + counts, counts)
    numbers += np.arange(len(numbers))
    return numbers


def embed(model: Model, texts: Sequence[str]) -> np.ndarray:
    """The model's vectors, turned as those of the rows are. Turning changes no cosine."""
    vectors = model.encode(texts)
    turned: np.ndarray = vectors @ _rotation(vectors.shape[1])
    return turned


@cache
def _rotation(dimensions: int) -> np.ndarray:
    """A Hadamard matrix. A model's first dimensions say the most, and this spreads them evenly."""
    size = max(_SIGNS, 1 << (dimensions - 1).bit_length())
    is_odd = np.bitwise_count(np.arange(dimensions)[:, None] & np.arange(size)) % 2
    rotation: np.ndarray = np.where(is_odd, -(size**-0.5), size**-0.5).astype(np.float32)
    return rotation


def unpacked(packed: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Returns unit vectors, or zeros for a text with no known token."""
    vectors: np.ndarray = np.hstack([packed & 15, packed >> 4]).astype(np.float32)
    vectors -= _MIDDLE
    vectors *= scales[:, None]
    return vectors


def signs_of(vectors: np.ndarray) -> np.ndarray:
    """The share of the signs in which two vectors differ is about their angle over pi."""
    return np.packbits(vectors[:, :_SIGNS] > 0, axis=1).view(np.uint64)


def rough_cosines(words: Sequence[np.ndarray], vectors: np.ndarray) -> np.ndarray:
    """Of the rows with these words of signs, each with the nearest of the vectors. Most are
    within 0.1 of the real cosine."""
    wanted, cosines = signs_of(vectors).T[:, :, None], np.empty(len(words[0]), np.float32)
    at_once = 1 + _AT_ONCE // len(vectors)
    for part in (slice(start, start + at_once) for start in range(0, len(cosines), at_once)):
        # The count wraps around only for the very opposite of a vector.
        differing = np.bitwise_count(words[0][part] ^ wanted[0])
        for word, own in zip(words[1:], wanted[1:], strict=True):
            differing += np.bitwise_count(word[part] ^ own)
        cosines[part] = differing.min(axis=0) if len(vectors) > 1 else differing[0]
    cosines *= -_SLOPE
    cosines += _SLOPE * _SIGNS / 2
    return cosines
