"""Likeness by vector: of whole entries to the query, and of their words to its words."""

import numpy as np

from vaultsync.index.query import Query
from vaultsync.index.ranking.talk import BEFORE, OWN
from vaultsync.index.view import View
from vaultsync.language.rarity import is_english

# The mean of a handful of rows is mostly chance, so it is drawn towards zero.
_FEW = 10
_TRUSTED, _DOUBT = 8, 3.0


def understood(view: View, query: Query) -> list[int]:
    """Which terms have a meaning: everyday English, and words that the model knows whole.

    Any other word is a name or a code to it, and is alike to others only in its spelling.
    """
    if view.model is None or query.is_german:
        return []
    tokens = view.model.tokenize([term.word for term in query.terms])
    return [
        at
        for at, term in enumerate(query.terms)
        if term.rarity and term.word.isalpha()
        if is_english(term.word) or (len(tokens[at]) == 1 and len(term.word) > 3)
    ]


def query_vector(
    view: View, query: Query, ignored: set[str], meant: dict[str, str]
) -> np.ndarray | None:
    """A person's name would drown the rest, so it is `ignored`."""
    if view.model is None:
        return None
    kept = [word for word in query.words if word not in ignored] or query.words
    vector: np.ndarray = view.model.encode([" ".join(meant.get(it, it) for it in kept)])[0]
    return vector


def vector_signals(
    view: View, vector: np.ndarray | None, rows: np.ndarray, places: np.ndarray, talk: np.ndarray
) -> dict[str, np.ndarray]:
    """`places` are the candidates' windows, as positions among the ascending `rows`."""
    if vector is None or not len(rows):
        return {}
    vectors = view.vectors(rows)
    cosines = (vectors @ vector)[places]
    own, around = vectors[places[:, OWN]], vectors[places]
    sizes = np.sqrt(view["length"][rows], dtype=np.float32)[places] * talk
    together = (sizes[:, None] @ around)[:, 0]
    # What all the candidates have in common tells none of them apart.
    usual = own.sum(axis=0) / (len(own) + _FEW)
    repeats = ((around[:, :OWN] @ own[:, :, None])[:, :, 0] * talk[:, :OWN]).max(axis=1)
    follows_a_question = view["asks"][rows][places[:, BEFORE]] & talk[:, BEFORE]
    return {
        "meaning": cosines[:, OWN],
        "meaning_around": cosines.max(axis=1),
        "meaning_together": _cosines(together, vector),
        "meaning_apart": _cosines(own - usual, vector - usual),
        "answers_the_meaning": follows_a_question * cosines[:, BEFORE],
        "says_something_new": view.dialogue[rows][places[:, OWN]] * (0.5 - repeats),
    }


def like_the_best(view: View, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How like the best other rows each is. They tell what "hobbies" means in this vault."""
    if view.model is None or len(rows) <= _TRUSTED:
        return np.zeros(len(rows))
    vectors = view.vectors(rows)
    vectors -= vectors.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-9
    best = np.argsort(-scores, kind="stable")[:_TRUSTED]
    cosines = vectors @ vectors[best].T / lengths[:, None] / lengths[best]
    trust = np.exp((scores[best] - scores.max()) / _DOUBT) * (rows[:, None] != rows[best])
    likeness: np.ndarray = (cosines * trust).sum(axis=1) / trust.sum(axis=1)
    return likeness


def _cosines(vectors: np.ndarray, other: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) * (other @ other))
    cosines: np.ndarray = vectors @ other / (lengths + 1e-9)
    return cosines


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
        cosines = view.model.cosines(wanted, distinct).take(places, axis=1)
        filled = np.flatnonzero(lengths)
        starts = (np.cumsum(lengths) - lengths)[filled]
        nearest[np.array(known)[:, None], filled] = np.maximum.reduceat(cosines, starts, axis=1)
    return nearest
