"""How much of a query's words an entry has."""

import numpy as np

from vaultsync.index.query import Query

SYNONYM = 0.65
"""A word this alike counts as that much of a match."""


def rarities(query: Query) -> np.ndarray:
    """What each term weighs: 0 for one that gives the message no subject."""
    return np.array([term.rarity * term.is_informative for term in query.terms])


def coverage(query: Query, matches: np.ndarray) -> np.ndarray:
    """From 0 to 1, for each entry. `matches` is terms by entries, or the terms of one entry."""
    weights = rarities(query)
    covered: np.ndarray = weights @ (matches * (matches >= SYNONYM)) / max(weights.sum(), 1e-6)
    return covered
