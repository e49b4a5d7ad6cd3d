"""BM25 over entries and over whole notes."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.query import Query, Term
from vaultsync.index.ranking.spellings import other_spellings
from vaultsync.index.view import View
from vaultsync.language.words import stem

# How well another spelling matches. Only the very word makes 1.
RESPELLED = 0.9
_SATURATION = 0.9
_LENGTH_EFFECT = 0.4
# Of a pasted page, only the rarest words are worth the search through the lexicon.
_MOST_RESPELLED = 8
# A word like `the` in more rows than this costs most of the time and changes next to nothing.
_EVERYWHERE = 1000


@dataclass(frozen=True)
class Keywords:
    """`weights`, `rows` and `counts` have one item per term; `entries` and `notes` are scores from
    0 to 1. `meant` gives the vault's words for those of the query that it lacks."""

    weights: np.ndarray
    rows: list[np.ndarray]
    counts: list[np.ndarray]
    entries: np.ndarray
    notes: np.ndarray
    meant: dict[str, str]

    def held_by(self, rows: np.ndarray) -> np.ndarray:
        """How well each term stands in each of the rows: terms by the shape of `rows`."""
        held = np.zeros((len(self.rows), *rows.shape), np.float32)
        # With another type, each search would first convert the whole list.
        rows = rows.astype(np.int32)
        for at, (having, counts) in enumerate(zip(self.rows, self.counts, strict=True)):
            if len(having):
                places = np.searchsorted(having, rows)
                is_held = having.take(places, mode="clip") == rows
                held[at] = is_held * counts.take(places, mode="clip")
        return np.minimum(held, 1)


def match_keywords(view: View, query: Query) -> Keywords:
    entries = np.zeros(len(view.visible), np.float32)
    notes = np.zeros(view.note_count, np.float32)
    note_lengths = view.note_lengths / max(1.0, view.note_lengths.sum() / len(view.notes))
    weights, held, counted, meant = [], [], [], {}
    has_subject = any(term.rarity for term in query.terms)
    for at, term in enumerate(query.terms):
        rows, counts = view.postings(term.key)
        if at < _MOST_RESPELLED and (parts := other_spellings(view, query, term)):
            if not len(rows):
                meant[term.word] = " ".join(forms[0] for forms in parts)
            rows, counts = _respelled(view, parts, rows, counts)
        weight = _importance(term) * _idf(len(rows), view.size)
        weights.append(weight)
        held.append(rows)
        counted.append(counts)
        if has_subject and not term.rarity and len(rows) > _EVERYWHERE:
            continue
        rows = rows.astype(np.intp)
        lengths = view["length"].take(rows).astype(np.float32) / np.float32(view.mean_length)
        entries[rows] += weight * _saturated(counts, lengths)
        in_note = np.bincount(view["note"].take(rows), counts, view.note_count)
        having = np.flatnonzero(in_note)
        note_weight = _importance(term) * _idf(len(having), len(view.notes))
        notes[having] += note_weight * _saturated(in_note[having], note_lengths[having])
    scores = _scaled(entries), _scaled(notes)
    return Keywords(np.array(weights, np.float32), held, counted, *scores, meant)


def _respelled(
    view: View, parts: list[list[str]], rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A term's postings, with the rows that have another spelling of it or of a part of it."""
    having = [
        np.unique(np.concatenate([view.postings(stem(word))[0] for word in forms]))
        for forms in parts
    ]
    every = np.unique(np.concatenate([rows, *having]))
    headings = view["heading"][every], view.first_rows[view["note"][every]]
    shares = [np.isin([every, *headings], it).any(axis=0) for it in having]
    merged = (RESPELLED * np.mean(shares, axis=0)).astype(np.float32)
    merged[np.searchsorted(every, rows)] = counts
    return every, merged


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
