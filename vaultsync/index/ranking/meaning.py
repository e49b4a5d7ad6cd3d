"""Likeness by vector: of whole entries to the query, and of their words to its words."""

import numpy as np

from vaultsync.index.language.rarity import is_english
from vaultsync.index.query import Query
from vaultsync.index.view import View


def understood(view: View, query: Query) -> list[int]:
    """Which terms have a meaning: everyday English, and words that the model knows whole.

    Any other word is a name or a code to it, and is alike to others only in its spelling.
    """
    if view.model is None:
        return []
    tokens = view.model.tokenize([term.word for term in query.terms])
    return [
        at
        for at, term in enumerate(query.terms)
        if term.rarity and term.word.isalpha()
        if is_english(term.word) or (len(tokens[at]) == 1 and len(term.word) > 3)
    ]


def entry_likeness(view: View, query: Query, ignored: set[str]) -> np.ndarray:
    """The cosine of every row. A speaker's name would drown the rest, so it is `ignored`."""
    kept = [word for word in query.words if word not in ignored] or query.words
    if view.model is None:
        return np.zeros(len(view.visible), np.float32)
    return view.similarities(view.model.encode([" ".join(kept)])[0])


def word_likeness(view: View, query: Query, rows: np.ndarray) -> np.ndarray:
    """For each term and each of the ascending rows, the cosine of the row's nearest word."""
    nearest = np.zeros((len(query.terms), len(rows)), np.float32)
    known = understood(view, query)
    if view.model is None or not known:
        return nearest
    tokens, lengths = view.tokens(rows)
    if len(tokens):
        distinct, places = np.unique(tokens, return_inverse=True)
        wanted = view.model.encode([query.terms[at].word for at in known])
        cosines = (wanted @ view.model.directions(distinct).T)[:, places]
        filled = np.flatnonzero(lengths)
        starts = (np.cumsum(lengths) - lengths)[filled]
        nearest[np.array(known)[:, None], filled] = np.maximum.reduceat(cosines, starts, axis=1)
    return nearest
