"""Puts the candidates in order, and leaves out those that have nothing to do with the query."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import RESPELLED, term_weights
from vaultsync.index.ranking.signals import (
    Candidates,
    find_candidates,
    likeness_to_best,
    meaningful_terms,
)
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.cues import ASKS_THE_PAST, TELLS_CHANGE, TELLS_HABIT
from vaultsync.language.words import find_run, words
from vaultsync.notes.links import readable

# These are promises and not tendencies, so they are set and not fitted.
_TITLE = 100.0
_EVERY_WORD = 4.0
_IN_ORDER = 2.0
_ONLY_DAYS = 4.0
_NEWER, _NEWER_TALK = 0.3, 0.05
_HABIT, _HABITS_AMONG = 1.0, 30
_SCAFFOLDING = -3.0
# A long turn of talk takes the room of several short ones, so it must be likelier than they are.
_WORDY, _A_TURN = 0.8, 20
_FEEDBACK = 2.0
_KEYWORD_QUERY_WORDS = 6
_HALF_LIFE_DAYS = 120
_ALIKE = 0.4
_KEPT = 80


@dataclass(frozen=True)
class RankedRow:
    """`matches` says, for each term of the query, how well this row or its context has it."""

    row: int
    score: float
    matches: np.ndarray
    in_period: bool = False
    is_title: bool = False


def rank(catalog: IndexReader, query: Query, allowed: np.ndarray, wanted: int) -> list[RankedRow]:
    view = catalog.view
    titles = [int(view.first_rows[note]) for note in catalog.titled(query.text)]
    whole = np.ones(len(query.terms), np.float32)
    first = [
        RankedRow(row, _TITLE - at / 100, whole, is_title=True)
        for at, row in enumerate(titles)
        if allowed[row]
    ]
    if not query.terms or not allowed.any():
        return first
    found = find_candidates(catalog, query, allowed, wanted)
    if not len(rows := found.rows):
        return first
    scores, in_period = scores_of(view, query, found), found.signals["date"] > 0
    kept = np.flatnonzero(is_related(view, query, found))
    if len(kept) > (most := max(wanted, _KEPT)):
        kept = kept[scores[kept].round(4) >= np.sort(scores[kept].round(4))[-most]]
    columns = rows[kept].tolist(), scores[kept].round(4).tolist(), found.matches.T[kept]
    ranked = map(RankedRow, *columns, in_period[kept].tolist())
    # Ties must not depend on which shard a note happens to be in.
    return first + sorted(ranked, key=lambda it: (-it.score, view.note(it.row).path, it.row))


def scores_of(view: View, query: Query, found: Candidates) -> np.ndarray:
    rows = found.rows
    scores: np.ndarray = np.sum(
        [WEIGHTS[name] * values for name, values in found.signals.items()], axis=0
    )
    scores += _SCAFFOLDING * view.scaffolding[rows]
    talk = view.dialogue[rows]
    scores[talk] += _FEEDBACK * likeness_to_best(view, rows[talk], scores[talk])
    scores -= _WORDY * talk * np.log(np.maximum(1, view["length"][rows] / _A_TURN))
    days = view["day"][rows]
    freshness = 0.5 ** ((days.max(initial=0) - days) / _HALF_LIFE_DAYS) * (days > 0)
    scores += np.where(talk, _NEWER_TALK, _NEWER) * freshness
    if query.tells_a_plan:
        best = np.argsort(-scores, kind="stable")[:_HABITS_AMONG]
        scores[best] += [_HABIT * is_habit(view, row) for row in rows[best]]
    scores = newer_first(successive_versions(view, query, found, scores), scores)
    scores += _literal(view, query, rows)
    # "What happened 2 days ago?" asks for that day, not for entries that say "2" or "days".
    if len(query.words) > 1 and not any(term.is_informative for term in query.terms):
        scores += _ONLY_DAYS * found.signals["date"]
    return scores


def is_habit(view: View, row: int) -> bool:
    """Is it a liking, a limit or a rule, which whoever makes a plan should be reminded of?"""
    if view["kind"][row] <= Kind.HEADING or view.dialogue[row]:
        return False
    is_preference = view.note(row).path in (view.layout.preferences, view.layout.user)
    return is_preference or bool(TELLS_HABIT.search(view.text(row)))


def _literal(view: View, query: Query, rows: np.ndarray) -> np.ndarray:
    """A few keywords, such as `T-7` or `rain gauge`, ask for the entry that has just those."""
    bonus = np.zeros(len(rows))
    if len(query.words) <= _KEYWORD_QUERY_WORDS or all(t.rarity for t in query.terms):
        holding = np.isin(rows, view.holding([term.key for term in query.terms]))
        for at in np.flatnonzero(holding):
            as_typed = find_run(query.words, words(readable(view.text(rows[at])))) >= 0
            is_title = view["kind"][rows[at]] == Kind.TITLE
            bonus[at] = _EVERY_WORD + _IN_ORDER * (as_typed or is_title)
    return bonus


def is_related(view: View, query: Query, found: Candidates) -> np.ndarray:
    """One telling word is enough if it is the very word; lookalikes must make up a good part."""
    telling = [at for at, term in enumerate(query.terms) if term.is_informative]
    others = [at for at, term in enumerate(query.terms) if term.rarity or not query.period]
    related = np.asarray((found.matches[telling or others] >= RESPELLED).any(axis=0))
    if set(telling).intersection(meaningful_terms(view, query)):
        alike = found.matches[telling] * (found.matches[telling] >= _ALIKE)
        related |= alike.mean(axis=0) >= _ALIKE / 2
        related |= found.signals["meaning"] >= _ALIKE
    related |= (found.signals["date"] > 0) | found.signals["entity"]
    return related


WEIGHTS = {
    "words": 0.60,
    "words_in_note": 1.72,
    "near_words_of_best": 1.26,
    "near_words_with_previous": 1.28,
    "near_words_leading_up": 2.51,
    "near_words_around": 1.57,
    "words_far_around": 1.52,
    "other_words_for_it": 1.85,
    "answers_a_match": 0.74,
    "entity": 1.82,
    "plan_and_its_note": 2.37,
    "first_named_speaks": 0.91,
    "meaning": 0.00,
    "meaning_around": 1.43,
    "meaning_together": 1.20,
    "meaning_apart": 1.16,
    "answers_the_meaning": 0.98,
    "says_something_new": 1.70,
    "date": 1.12,
    "date_or_week_after": 1.29,
    "date_or_month_after": 1.57,
    "speaks_of_date": 1.24,
    "speech": -0.45,
    "asks": -0.48,
    "tells_when": 1.81,
    "tells_what": 1.38,
    "tells_of_self": 0.31,
    "says_much": 0.54,
}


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


def successive_versions(
    view: View, query: Query, found: Candidates, scores: np.ndarray
) -> list[int]:
    """The place of the best dated candidate, and of those that outdate it in turn.

    Being newer is not enough: "paid the rent" does not outdate "the rent is 1,150". Talk is left
    alone, since nearly every turn of it has a "now" or a "new".
    """
    weights = term_weights(query)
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
