"""Whether a memory is worth an assistant's attention.

A cosine cannot decide it: small talk is close to something in any vault. What does is the share
of the message's informative words that the memory covers, each weighted by its rarity.
"""

import re

import numpy as np

from vaultsync.index.language.english import FIRST_PERSON
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import RESPELLED

# A word this alike counts as that much of a match.
_SYNONYM = 0.65
# A question or a keyword must say about as much as the word `invoice`. A remark to the assistant
# asks for nothing, and its everyday words are somewhere in any vault, so it must say more.
_ONE_WORD, _OF_A_REMARK = 0.7, 1.9
_BETWEEN_US = frozenset("i me my we us let you your yourself it that this".split())
_WANTS_TO_KNOW = re.compile(
    r"\b(?:wh(?:at|o|ere|en|ich|y)|how|remind|remember|recall|about|find|look up|check)\b"
    r"|(?:^|[,.!] )\W*(?:did|do|does|is|are|was|were|has|have|had|am|any)\b(?! (?:you|it|that)\b)"
    r"|\b(?:can|should|will) (?:i|we)\b|[？吗哪什]",
    re.I,
)
_TELLING, _OF_A_PLAN = 0.4, 0.15
_DEFINITE = frozenset("the my our mein meine meinen meinem meiner unser unsere unseren".split())
# Such a thing is about as rare as `backup`, and needs only this part of the threshold.
_A_THING, _OF_THE_THRESHOLD = 0.65, 0.6
_ASKS = re.compile(r"^\W*(?:what|who|where|when|which|did|was|were|remind|recap)\b", re.I)
_OWN = re.compile(
    r"\b(?:my|our|did (?:i|we)|(?:have|am|was|do) i|(?:are|were|have) we|mein\w*|unser\w*)\b|我的",
    re.I,
)
_LOOKS_BACK = re.compile(r"\b(?:did|happened|was|were|done|have)\b", re.I)


def coverage(query: Query, matches: np.ndarray, least: float | None = None) -> float:
    """From 0 to 1. `matches` has one value for each term of the query."""
    weights = np.array([term.rarity * term.is_informative for term in query.terms])
    if not weights.any():
        return 0.0
    least = least_information(query) if least is None else least
    return float(weights @ (matches * (matches >= _SYNONYM)) / max(least, weights.sum()))


def least_information(query: Query) -> float:
    """How much a message must say before a memory can cover all of it."""
    if _WANTS_TO_KNOW.search(query.text) or (query.is_german and "?" in query.text):
        # "Where is my car?" says little, but it is plainly about the speaker's own life.
        return 0.0 if _OWN.search(query.text) else _ONE_WORD
    is_talk = any(it.word in _BETWEEN_US or (it.is_filler and it.word) for it in query.terms)
    return _OF_A_REMARK if is_talk else _ONE_WORD


def touches_on(query: Query, matches: np.ndarray) -> bool:
    """A plan is mostly news, so no memory covers it. One telling word in common has to do."""
    weights = np.array([term.rarity * term.is_informative for term in query.terms])
    shared = weights * (matches >= _SYNONYM)
    return bool(shared.max(initial=0) >= _TELLING and shared.sum() >= _OF_A_PLAN * weights.sum())


def refers_to(query: Query, matches: np.ndarray, threshold: float) -> bool:
    """A message with "the boiler" or "my dentist" takes a thing as known, even a short one."""
    words = query.words
    known = {
        it for at, word in enumerate(words) if word in _DEFINITE for it in words[at + 1 : at + 3]
    }
    weights = np.array([term.rarity * term.is_informative for term in query.terms])
    held = weights * (matches >= RESPELLED)
    is_named = any(it.word in known and held[at] >= _A_THING for at, it in enumerate(query.terms))
    return is_named and held.sum() >= _OF_THE_THRESHOLD * threshold * weights.sum()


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
