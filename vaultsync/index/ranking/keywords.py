"""BM25 over entries and over whole notes."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.query import Query, Term
from vaultsync.index.view import View

_SATURATION = 0.9
_LENGTH_EFFECT = 0.4


@dataclass(frozen=True)
class Keywords:
    """`weights` and `rows` have one item per term; `entries` and `notes` are scores from 0 to 1."""

    weights: np.ndarray
    rows: list[np.ndarray]
    entries: np.ndarray
    notes: np.ndarray

    def held_by(self, rows: np.ndarray) -> np.ndarray:
        """Whether each term stands in each of the rows: terms by the shape of `rows`."""
        held = np.zeros((len(self.rows), *rows.shape), np.float32)
        for at, having in enumerate(self.rows):
            if len(having):
                held[at] = having.take(np.searchsorted(having, rows), mode="clip") == rows
        return held


def match_keywords(view: View, query: Query) -> Keywords:
    entries = np.zeros(len(view.visible), np.float32)
    notes = np.zeros(view.note_count, np.float32)
    note_lengths = view.note_lengths / max(1.0, view.note_lengths.sum() / len(view.notes))
    weights, held = [], []
    for term in query.terms:
        rows, counts = view.postings(term.key)
        weight = _importance(term) * _idf(len(rows), view.size)
        entries[rows] += weight * _saturated(counts, view["length"][rows] / view.mean_length)
        in_note = np.bincount(view["note"][rows], counts, view.note_count)
        note_weight = _importance(term) * _idf(int((in_note > 0).sum()), len(view.notes))
        notes += note_weight * _saturated(in_note, note_lengths)
        weights.append(weight)
        held.append(rows)
    return Keywords(np.array(weights, np.float32), held, _scaled(entries), _scaled(notes))


def _importance(term: Term) -> float:
    if term.is_informative:
        return 0.7 + 0.3 * term.rarity
    return 0.4 if term.rarity else 0.15


def _idf(having: int, total: int) -> float:
    return float(np.log(1 + (total - having + 0.5) / (having + 0.5)))


def _saturated(counts: np.ndarray, length: np.ndarray) -> np.ndarray:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
    saturated: np.ndarray = counts / (counts + damping)
    return saturated


def _scaled(scores: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = scores / max(1e-9, scores.max())
    return scaled
