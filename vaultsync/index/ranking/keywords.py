"""Matches a query's words: BM25 over entries and whole notes, allowing for other spellings."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.query import Query, Term
from vaultsync.index.ranking.other_spellings import other_spellings
from vaultsync.index.storage.postings import Postings
from vaultsync.index.storage.vectors import starts_of
from vaultsync.index.view import View
from vaultsync.language.words import stem

RESPELLED = 0.9
"""How well another spelling matches a word. Only the word itself makes 1."""
SYNONYM = 0.65
"""A word that is at least this close in meaning counts as a match."""

_SATURATION = 0.9
_LENGTH_EFFECT = 0.4
# Of a pasted page, only the rarest words are worth the search through the lexicon.
_MOST_RESPELLED, _MOST_INFLECTED = 8, 16
# A word like `the` in more rows than this costs most of the time and changes next to nothing.
_EVERYWHERE = 1000
# Past this many rows in all, the commoner words pick no candidates. They still rank them.
_MOST_POSTINGS = 100_000


def term_weights(query: Query) -> np.ndarray:
    """Returns the rarity of each term, or 0 for one that gives the message no subject."""
    return np.array([term.rarity * term.is_informative for term in query.terms])


def coverage(query: Query, matches: np.ndarray) -> np.ndarray:
    """Returns the share of the query that each entry has. `matches` has a line for each term."""
    weights = term_weights(query)
    covered: np.ndarray = weights @ (matches * (matches >= SYNONYM)) / max(weights.sum(), 1e-6)
    return covered


@dataclass(frozen=True)
class KeywordMatches:
    """`weights`, `rows` and `counts` have one item per term. `entries` and `notes` are scores from
    0 to 1. `corrections` gives the vault's spelling for each word of the query that it lacks."""

    weights: np.ndarray
    rows: list[np.ndarray]
    counts: list[np.ndarray]
    entries: np.ndarray
    notes: np.ndarray
    corrections: dict[str, str]

    def in_rows(self, rows: np.ndarray) -> np.ndarray:
        """Returns, for each term, how well each of the rows has it, from 0 to 1."""
        matches = np.zeros((len(self.rows), *rows.shape), np.float32)
        # With another type, each search would first convert the whole list.
        rows = rows.astype(np.int32)
        for at, (with_term, counts) in enumerate(zip(self.rows, self.counts, strict=True)):
            if len(with_term):
                places = with_term.searchsorted(rows)
                has_term = with_term.take(places, mode="clip") == rows
                np.multiply(has_term, counts.take(places, mode="clip"), out=matches[at])
        return np.minimum(matches, 1)


def match_keywords(view: View, query: Query) -> KeywordMatches:
    found, corrections = [], {}
    most = _MOST_INFLECTED if query.language else _MOST_RESPELLED
    for at, term in enumerate(query.terms):
        rows, counts = _postings(view, term)
        if at < most and (parts := other_spellings(view, query, term, not len(rows))):
            if not len(rows):
                corrections[term.word] = " ".join(forms[0] for forms in parts)
            rows, counts = _with_spellings(view, parts, rows, counts)
        found.append((rows, counts))
    importance = np.array(list(map(_importance, query.terms)), np.float32)
    sizes = np.array([len(rows) for rows, _ in found])
    weights = importance * _idf(sizes, view.size)
    rarity = np.array([term.rarity for term in query.terms])
    scored = np.flatnonzero((sizes > 0) & ((rarity > 0) | (sizes <= _EVERYWHERE) | ~rarity.any()))
    scored = scored[np.argsort(sizes[scored], kind="stable")]
    scored = scored[: max(1, np.cumsum(sizes[scored]).searchsorted(_MOST_POSTINGS))]
    entries, notes = _bm25(view, [found[at] for at in scored], importance[scored])
    all_rows, all_counts = map(list, zip(*found, strict=True))
    return KeywordMatches(weights, all_rows, all_counts, entries, notes, corrections)


def _bm25(view: View, lists: list[Postings], importance: np.ndarray) -> list[np.ndarray]:
    """The scores of the rows and of the notes, for all terms at once. No list is empty."""
    entries, notes = (np.zeros(size, np.float32) for size in (len(view.visible), view.note_count))
    if not lists:
        return [entries, notes]
    sizes = np.array([len(rows) for rows, _ in lists])
    rows = np.concatenate([rows for rows, _ in lists], dtype=np.intp)
    counts = np.concatenate([counts for _, counts in lists], dtype=np.float32)
    lengths = view["length"].take(rows).astype(np.float32) / np.float32(view.mean_length)
    weights = (importance * _idf(sizes, view.size)).repeat(sizes)
    np.add.at(entries, rows, weights * _saturated(counts, lengths))
    entries[rows] = (scores := entries.take(rows)) / scores.max()
    # A list's rows of one note lie side by side.
    numbers, edges = view["note"].take(rows), starts_of(sizes)
    is_first = np.append(True, numbers[1:] != numbers[:-1])
    is_first[edges[:-1]] = True
    firsts = np.flatnonzero(is_first)
    numbers, sizes = numbers.take(firsts), np.diff(firsts.searchsorted(edges))
    lengths = view.note_lengths.take(numbers) / np.float32(view.mean_note_length)
    weights = (importance * _idf(sizes, len(view.notes))).repeat(sizes)
    np.add.at(notes, numbers, weights * _saturated(np.add.reduceat(counts, firsts), lengths))
    return [entries, notes / notes.max()]


def _postings(view: View, term: Term) -> Postings:
    if len(keys := term.keys) == 1:
        return view.postings(keys[0])
    rows = view.rows_with(keys)
    return rows, np.ones(len(rows), np.float32)


def _importance(term: Term) -> float:
    if term.is_informative:
        return 0.7 + 0.3 * term.rarity
    return 0.4 if term.rarity else 0.15


def _idf(matching: np.ndarray, total: int) -> np.ndarray:
    idf: np.ndarray = np.log(1 + (total - matching + 0.5) / (matching + 0.5)).astype(np.float32)
    return idf


def _saturated(counts: np.ndarray, length: np.ndarray) -> np.ndarray:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
    saturated: np.ndarray = counts / (counts + damping)
    return saturated


def _with_spellings(
    view: View, parts: list[list[str]], rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Adds to a term's postings the rows that have another spelling of it or of a part of it."""
    of_parts = [
        np.unique(np.concatenate([view.postings(stem(word))[0] for word in forms]))
        for forms in parts
    ]
    every = np.unique(np.concatenate([rows, *of_parts]))
    headings = view["heading"][every], view.title_rows[view["note"][every]]
    shares = [np.isin([every, *headings], of_part).any(axis=0) for of_part in of_parts]
    merged = (RESPELLED * np.mean(shares, axis=0)).astype(np.float32)
    merged[np.searchsorted(every, rows)] = counts
    return every, merged
