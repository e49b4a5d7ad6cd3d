"""The chance that a later sentence replaces an earlier one.

The earlier sentences compete with each other, and with "it replaces nothing". That works where a
threshold on likeness does not: a change is often worded quite unlike the original, but is still
more like that than like the rest. benchmarks/fit_changes.py fits the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from vaultsync.language.classifier import WEIGHTS_FOLDER, Chances
from vaultsync.language.words import informative_stems

WEIGHTS_FILE = WEIGHTS_FOLDER / "replacement.npz"
_SHARE_OF_CONTEXT = 0.3
# Two earlier sentences this alike may say the same, and then both are replaced.
_SAYS_THE_SAME = 0.6


@dataclass(frozen=True)
class Sentences:
    """`kinds` is what the classifier `change` makes of each. With MiniLM, each has a vector of
    its own and one of its `context`, the exchange that it is in."""

    texts: Sequence[str]
    kinds: Chances
    vectors: np.ndarray | None
    contexts: np.ndarray | None


def replacement_odds(later: Sentences, earlier: Sentences, prior: np.ndarray) -> np.ndarray:
    """For each later sentence and each earlier one, if that had no rival. `prior` is added to
    their log-odds, and is minus infinity for a pair that is ruled out."""
    stored = _stored()
    weights = stored["words" if later.vectors is None else "words_and_vectors"]
    odds: np.ndarray = np.exp(pair_signals(later, earlier, stored["centres"]) @ weights + prior)
    return odds


def among_rivals(odds: np.ndarray, vectors: np.ndarray | None) -> np.ndarray:
    """Turns those odds into chances. The `vectors` are those of the earlier sentences."""
    are_rivals = ~np.eye(odds.shape[1], dtype=np.bool_)
    if vectors is not None:
        are_rivals &= vectors @ vectors.T < _SAYS_THE_SAME
    chances: np.ndarray = odds / (1 + odds + odds @ are_rivals)
    return chances


def pair_signals(later: Sentences, earlier: Sentences, centres: np.ndarray) -> np.ndarray:
    """`centres` are the mean vectors of later and of earlier sentences. Without them, sentences
    are alike for being in the first person or for telling of a change, whatever their subject."""

    def likeness(new: np.ndarray | None, old: np.ndarray | None) -> np.ndarray:
        if new is None or old is None:
            return np.zeros(1)
        cosines: np.ndarray = _unit(new - centres[0]) @ _unit(old - centres[1]).T
        return cosines

    alike = (1 - _SHARE_OF_CONTEXT) * likeness(later.vectors, earlier.vectors)
    alike = alike + _SHARE_OF_CONTEXT * likeness(later.contexts, earlier.contexts)
    shared = np.minimum(_weights_shared(later.texts, earlier.texts), 1)
    # Sentences are very alike as often for a repeat or an addition as for a change.
    very_alike, changes = np.maximum(alike - 0.35, 0), later.kinds["change"][:, None]
    signals = (
        *(alike, very_alike, shared, very_alike * changes, shared * changes),
        np.log((changes + 0.01) / (1.05 - changes)),
        # What has just changed seldom changes again.
        np.log(earlier.kinds["state"] + earlier.kinds["change"] / 3 + 0.1),
        np.ones(1),
    )
    return np.stack(np.broadcast_arrays(*signals), axis=-1)


def _weights_shared(later: Sequence[str], earlier: Sequence[str]) -> np.ndarray:
    new, old = (list(map(informative_stems, side)) for side in (later, earlier))
    common = {key: at for at, key in enumerate(set().union(*new) & set().union(*old))}
    weights, having = (np.zeros((len(side), len(common)), np.float32) for side in (new, old))
    for matrix, side in ((weights, new), (having, old)):
        for at, stems in enumerate(side):
            for key in stems.keys() & common.keys():
                matrix[at, common[key]] = stems[key]
    shared: np.ndarray = weights @ np.sign(having).T
    return shared


def _unit(vectors: np.ndarray) -> np.ndarray:
    unit: np.ndarray = vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return unit


@cache
def _stored() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}
