"""Whether a memory is worth an assistant's attention.

A cosine cannot decide it: small talk is close to something in any vault. What does is the share
of the message's informative words that the memory covers, each weighted by its rarity.
"""

import re

import numpy as np

from vaultsync.index.language.english import FIRST_PERSON
from vaultsync.index.query import Query

# A word this alike counts as that much of a match.
_SYNONYM = 0.65
# A message must say about as much as one word like `invoice` before it can be fully covered.
_LEAST_INFORMATION = 0.7
_ASKS = re.compile(r"^\W*(?:what|who|where|when|which|did|was|were|remind|recap)\b", re.I)
_OWN = re.compile(r"\b(?:my|our|did (?:i|we)|(?:have|am|was|do) i|(?:are|were|have) we)\b", re.I)
_LOOKS_BACK = re.compile(r"\b(?:did|happened|was|were|done|have)\b", re.I)


def coverage(query: Query, matches: np.ndarray, least: float = _LEAST_INFORMATION) -> float:
    """From 0 to 1. `matches` has one value for each term of the query."""
    weights = np.array([term.rarity * term.is_informative for term in query.terms])
    if not weights.any():
        return 0.0
    # "Where is my car?" says little, but it is plainly about the speaker's own life.
    least = 0.0 if _OWN.search(query.text) else least
    return float(weights @ (matches * (matches >= _SYNONYM)) / max(least, weights.sum()))


def covers_more_than(names: set[str], query: Query, matches: np.ndarray) -> bool:
    """A rare name outweighs the rest of "what is Okafor's shoe size?", but does not answer it."""
    rest = [at for at, it in enumerate(query.terms) if it.is_informative and it.word not in names]
    return not (names and rest) or bool((matches[rest] >= _SYNONYM).any())


def asks_about_days(query: Query) -> bool:
    """As in "what did I do last Tuesday?": the date is all that the message is about."""
    if query.period is None or any(term.is_informative for term in query.terms):
        return False
    looks_back = _LOOKS_BACK.search(query.text) or FIRST_PERSON.search(query.text)
    return bool(_ASKS.search(query.text) and looks_back)
