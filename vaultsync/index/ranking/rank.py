"""Scores the candidates, orders them, and leaves out those that are unrelated to the query."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import RESPELLED, term_weights
from vaultsync.index.ranking.signals import Candidates, find_candidates, meaningful_terms
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.cues import ASKS_THE_PAST, TELLS_CHANGE, TELLS_HABIT
from vaultsync.language.words import has_run, words
from vaultsync.notes.links import readable

# The weight of each signal, as printed by benchmarks/fit_weights.py. See docs/ranking.md.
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

# These guarantee an order and are not tendencies, so they are set by hand and not fitted.
TITLE_SCORE = 100.0
_EVERY_WORD = 4.0
_IN_ORDER = 2.0
_ONLY_DAYS = 4.0
_NEWER, _NEWER_DIALOGUE, _HALF_LIFE_DAYS = 0.3, 0.05, 120
_HABIT, _HABITS_AMONG = 1.0, 30
_BOILERPLATE = -3.0
# A long turn of dialogue takes the room of several short ones, so it must be likelier than they.
_WORDY, _TERMS_OF_A_TURN = 0.8, 20
# Feedback favours what is like the best few rows. A row's say falls off with its score.
_FEEDBACK, _FEEDBACK_ROWS, _FEEDBACK_FALL_OFF = 2.0, 8, 3.0
_KEYWORD_QUERY_WORDS = 6
_ALIKE = 0.4
_LEAST_KEPT = 80

# Versions of a changed fact are sought among this many of the best candidates.
_RIVALS = 8
# The share of the query that two versions must both cover, and how much less the newer may.
_ON_THE_SUBJECT, _LESS_COVERED = 0.5, 0.35
# Two entries this alike say the same thing, with another value.
_RESTATED = 0.8
_AHEAD = 0.01


@dataclass(frozen=True)
class RankedRow:
    """`matches` says, for each term of the query, how well this row or its context has it."""

    row: int
    score: float
    matches: np.ndarray
    is_title: bool = False


def rank(reader: IndexReader, query: Query, allowed: np.ndarray, wanted: int) -> list[RankedRow]:
    """Returns the best rows first. A note whose title is the query goes before all others."""
    view = reader.view
    title_rows = view.title_rows[view.notes_titled(query.text)].tolist()
    full_match = np.ones(len(query.terms), np.float32)
    titles = [
        RankedRow(row, TITLE_SCORE - at / 100, full_match, is_title=True)
        for at, row in enumerate(title_rows)
        if allowed[row]
    ]
    if not query.terms or not allowed.any():
        return titles
    candidates = find_candidates(reader, query, allowed, wanted)
    if not len(rows := candidates.rows):
        return titles
    scores = scores_of(view, query, candidates).round(4)
    kept = np.flatnonzero(_is_related(view, query, candidates))
    if len(kept) > (most := max(wanted, _LEAST_KEPT)):
        kept = kept[scores[kept] >= np.sort(scores[kept])[-most]]
    ranked = map(RankedRow, rows[kept].tolist(), scores[kept].tolist(), candidates.matches.T[kept])
    # Ties must not depend on which shard a note happens to be in.
    return titles + sorted(ranked, key=lambda r: (-r.score, view.note(r.row).path, r.row))


def scores_of(view: View, query: Query, candidates: Candidates) -> np.ndarray:
    rows = candidates.rows
    scores: np.ndarray = np.sum(
        [WEIGHTS[name] * values for name, values in candidates.signals.items()], axis=0
    )
    scores += _BOILERPLATE * view.boilerplate[rows]
    is_speech = view.dialogue[rows]
    scores[is_speech] += _FEEDBACK * _likeness_to_best(view, rows[is_speech], scores[is_speech])
    scores -= _WORDY * is_speech * np.log(np.maximum(1, view["length"][rows] / _TERMS_OF_A_TURN))
    days = view["day"][rows]
    freshness = 0.5 ** ((days.max(initial=0) - days) / _HALF_LIFE_DAYS) * (days > 0)
    scores += np.where(is_speech, _NEWER_DIALOGUE, _NEWER) * freshness
    if query.is_a_plan:
        best = np.argsort(-scores, kind="stable")[:_HABITS_AMONG]
        scores[best] += [_HABIT * _is_habit(view, row) for row in rows[best]]
    scores = newer_first(successive_versions(view, query, candidates, scores), scores)
    scores += _literal_bonus(view, query, rows)
    # "What happened 2 days ago?" asks for that day, not for entries that say "2" or "days".
    if len(query.words) > 1 and not query.has_subject:
        scores += _ONLY_DAYS * candidates.signals["date"]
    return scores


def _likeness_to_best(view: View, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Returns how like the best other rows each is. They show what "hobbies" means here."""
    if view.model is None or len(rows) <= _FEEDBACK_ROWS:
        return np.zeros(len(rows))
    vectors = view.vectors(rows)
    vectors -= vectors.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-9
    best = np.argsort(-scores, kind="stable")[:_FEEDBACK_ROWS]
    cosines = vectors @ vectors[best].T / lengths[:, None] / lengths[best]
    is_other = rows[:, None] != rows[best]
    trust = np.exp((scores[best] - scores.max()) / _FEEDBACK_FALL_OFF) * is_other
    likeness: np.ndarray = (cosines * trust).sum(axis=1) / trust.sum(axis=1)
    return likeness


def _is_habit(view: View, row: int) -> bool:
    """Is it a liking, a limit or a rule, which whoever makes a plan should be reminded of?"""
    if view["kind"][row] <= Kind.HEADING or view.dialogue[row]:
        return False
    is_preference = view.note(row).path in (view.layout.preferences, view.layout.user)
    return is_preference or bool(TELLS_HABIT.search(view.text(row)))


def _literal_bonus(view: View, query: Query, rows: np.ndarray) -> np.ndarray:
    """A few keywords, such as `T-7` or `rain gauge`, ask for the entry that has just those."""
    bonus = np.zeros(len(rows))
    if len(query.words) <= _KEYWORD_QUERY_WORDS or all(term.rarity for term in query.terms):
        has_all = np.isin(rows, view.rows_with([key for term in query.terms for key in term.keys]))
        for at in np.flatnonzero(has_all):
            as_typed = has_run(query.words, words(readable(view.text(rows[at]))))
            is_title = view["kind"][rows[at]] == Kind.TITLE
            bonus[at] = _EVERY_WORD + _IN_ORDER * (as_typed or is_title)
    return bonus


def _is_related(view: View, query: Query, candidates: Candidates) -> np.ndarray:
    """One informative word is enough. Words that are only alike must make up a good part."""
    matches, signals = candidates.matches, candidates.signals
    informative = [at for at, term in enumerate(query.terms) if term.is_informative]
    others = [at for at, term in enumerate(query.terms) if term.rarity or not query.period]
    related = np.asarray((matches[informative or others] >= RESPELLED).any(axis=0))
    if set(informative).intersection(meaningful_terms(view, query)):
        alike = matches[informative] * (matches[informative] >= _ALIKE)
        related |= alike.mean(axis=0) >= _ALIKE / 2
        related |= signals["meaning"] >= _ALIKE
    related |= (signals["date"] > 0) | signals["entity"]
    return related


# When a fact has changed, the entry that says so goes before the one that it outdates.


def newer_first(versions: list[int], scores: np.ndarray) -> np.ndarray:
    """Returns scores in which each of the versions is ahead of the one before it."""
    scores = scores.copy()
    for older, newer in pairwise(versions):
        scores[newer] = max(scores[newer], scores[older] + _AHEAD)
    return scores


def successive_versions(
    view: View, query: Query, candidates: Candidates, scores: np.ndarray
) -> list[int]:
    """Returns the place of the best dated candidate, and of those that outdate it in turn.

    Being newer is not enough: "paid the rent" does not outdate "the rent is 1,150". Dialogue is
    left alone, since nearly every turn of it has a "now" or a "new".
    """
    weights = term_weights(query)
    if query.period or not weights.any() or ASKS_THE_PAST.search(query.text):
        return []
    covered = weights @ candidates.matches / weights.sum()
    rivals = np.argsort(-scores, kind="stable")[:_RIVALS]
    rows = candidates.rows[rivals]
    is_dated = (view["day"][rows] > 0) & (view["kind"][rows] > Kind.FIELD) & ~view.dialogue[rows]
    rivals = rivals[is_dated & (covered[rivals] >= _ON_THE_SUBJECT)]
    if len(rivals) < 2:
        return []
    versions, days = [int(rivals[0])], view["day"][candidates.rows]
    least = covered[rivals[0]] - _LESS_COVERED
    for at in sorted(rivals, key=lambda at: days[at]):
        current = versions[-1]
        is_rival = days[at] > days[current] and covered[at] >= least
        if is_rival and _outdates(view, candidates.rows[at], candidates.rows[current]):
            versions.append(int(at))
    return versions


def _outdates(view: View, newer: int, older: int) -> bool:
    if TELLS_CHANGE.search(view.text(newer)):
        return True
    if view.model is None:
        return False
    first, second = view.vectors(np.sort([newer, older]))
    return bool(first @ second >= _RESTATED)
