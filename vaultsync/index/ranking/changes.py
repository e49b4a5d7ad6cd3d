"""When a fact has changed, the entry that says so goes before the one that it outdates."""

from itertools import pairwise

import numpy as np

from vaultsync.index.query import Query
from vaultsync.index.ranking.coverage import rarities
from vaultsync.index.ranking.signals import Candidates
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.english import ASKS_THE_PAST, TELLS_CHANGE

_RIVALS = 8
# The share of the query's telling words that both must have, and how much less the newer may.
_ON_THE_SUBJECT = 0.5
_LESS_COVERED = 0.35
# Two entries this alike say the same thing, with another value.
_RESTATED = 0.8
_AHEAD = 0.01


def newer_first(versions: list[int], scores: np.ndarray) -> np.ndarray:
    """Scores in which each of the versions has made way for the next."""
    scores = scores.copy()
    for older, newer in pairwise(versions):
        scores[newer] = max(scores[newer], scores[older] + _AHEAD)
    return scores


def outdated(view: View, query: Query, found: Candidates, scores: np.ndarray) -> list[int]:
    """The place of the best dated candidate, and of those that outdate it in turn.

    Being newer is not enough: "paid the rent" does not outdate "the rent is 1,150". Talk is left
    alone, since nearly every turn of it has a "now" or a "new".
    """
    weights = rarities(query)
    if query.period or not weights.any() or ASKS_THE_PAST.search(query.text):
        return []
    covered = weights @ found.matches / weights.sum()
    rivals = np.argsort(-scores, kind="stable")[:_RIVALS]
    rows = found.rows[rivals]
    is_dated = (view["day"][rows] > 0) & (view["kind"][rows] > Kind.FIELD) & ~view.dialogue[rows]
    rivals = rivals[is_dated & (covered[rivals] >= _ON_THE_SUBJECT)]
    if len(rivals) < 2:
        return []
    versions, days = [int(rivals[0])], view["day"][found.rows]
    least = covered[rivals[0]] - _LESS_COVERED
    for at in sorted(rivals, key=lambda at: days[at]):
        current = versions[-1]
        is_rival = days[at] > days[current] and covered[at] >= least
        if is_rival and _outdates(view, found.rows[at], found.rows[current]):
            versions.append(int(at))
    return versions


def _outdates(view: View, newer: int, older: int) -> bool:
    if TELLS_CHANGE.search(view.text(newer)):
        return True
    if view.model is None:
        return False
    one, other = view.vectors(np.sort([newer, older]))
    return bool(one @ other >= _RESTATED)
