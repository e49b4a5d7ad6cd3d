"""When a fact has changed, the entry that says so goes before the one that it outdates."""

import numpy as np

from vaultsync.index.language.english import ASKS_THE_PAST, TELLS_CHANGE
from vaultsync.index.query import Query
from vaultsync.index.ranking.signals import Candidates
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View

_RIVALS = 8
# The share of the query's telling words that both must have, and how much less the newer may.
_ON_THE_SUBJECT = 0.5
_LESS_COVERED = 0.35
# Two entries this alike say the same thing, with another value.
_RESTATED = 0.8
_AHEAD = 0.01


def newer_first(view: View, query: Query, found: Candidates, scores: np.ndarray) -> np.ndarray:
    """Scores in which the best entry has made way for those that outdate it.

    Being newer is not enough: "paid the rent" does not outdate "the rent is 1,150". Talk is left
    alone, since nearly every turn of it has a "now" or a "new".
    """
    weights = np.array([term.rarity * term.is_informative for term in query.terms])
    if query.period or not weights.any() or ASKS_THE_PAST.search(query.text):
        return scores
    covered = weights @ found.matches / weights.sum()
    rivals = np.argsort(-scores, kind="stable")[:_RIVALS]
    rows = found.rows[rivals]
    is_dated = (view["day"][rows] > 0) & (view["kind"][rows] > Kind.FIELD) & ~view.dialogue[rows]
    rivals = rivals[is_dated & (covered[rivals] >= _ON_THE_SUBJECT)]
    if len(rivals) < 2:
        return scores
    scores, current, days = scores.copy(), rivals[0], view["day"][found.rows]
    least = covered[current] - _LESS_COVERED
    for at in sorted(rivals, key=lambda at: days[at]):
        is_rival = days[at] > days[current] and covered[at] >= least
        if is_rival and _outdates(view, found.rows[at], found.rows[current]):
            scores[at], current = scores[current] + _AHEAD, at
    return scores


def _outdates(view: View, newer: int, older: int) -> bool:
    if TELLS_CHANGE.search(view.text(newer)):
        return True
    if view.model is None:
        return False
    one, other = view.vectors(np.sort([newer, older]))
    return bool(one @ other >= _RESTATED)
