"""The signals that rank an entry. Each lies between about 0 and 1, whatever the vault's size."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.query import Query
from vaultsync.index.ranking.dating import date_signals, nearness
from vaultsync.index.ranking.keywords import Keywords, match_keywords
from vaultsync.index.ranking.meaning import query_vector, vector_signals, word_likeness
from vaultsync.index.ranking.talk import BEFORE, OWN, manner, windows, with_replies
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View

_CANDIDATES, _REPLIES, _BY_MEANING = 120, 40, 30
_SAMPLED = 16
_WIDE_REACH = 6
_UNRELATED = 0.2
_IN_HEADING = 0.8
_MOST_ENTITIES = 8


@dataclass(frozen=True)
class Candidates:
    """`matches` is terms by rows: 1 where the entry, its headings or the talk around it hold the
    term, and otherwise how alike their nearest word is."""

    rows: np.ndarray
    signals: dict[str, np.ndarray]
    matches: np.ndarray
    keywords: Keywords


@dataclass(frozen=True)
class _Subjects:
    """`about` marks the rows by or about the entities that the query names, and `notes` are
    their own. `first_voice` is the speaker named first; `names` are the words that name people."""

    about: np.ndarray
    notes: list[int]
    first_voice: list[int]
    names: set[str]


def gather(catalog: Catalog, query: Query, allowed: np.ndarray, wanted: int) -> Candidates:
    view = catalog.view
    subjects = _subjects(catalog, query)
    keywords = match_keywords(view, query)
    vector = query_vector(view, query, subjects.names, keywords.meant)
    rough = keywords.entries + np.float32(0.3) * subjects.about
    rough += 0.5 * (keywords.notes.take(view["note"]) + keywords.entries.take(view["heading"]))
    if vector is not None:
        rough += (cosines := view.similarities(vector))
    if query.period:
        rough += nearness(view["day"] * (view["kind"] > Kind.HEADING), query.period)
    # An assistant says far more than its user, and would take every place.
    replies = allowed & view.replies
    best = [_best(rough, allowed & ~replies, max(_CANDIDATES, wanted))]
    if replies.any():
        best.append(_best(rough, replies, max(_REPLIES, wanted)))
        # What bears on a request may share no word with it.
        if vector is not None:
            best.append(_best(cosines, allowed & view.episodes & ~replies, _BY_MEANING))
    rows = with_replies(view, np.concatenate(best), allowed)

    # The arrays below are terms by candidates by places in the window.
    window = windows(view, rows)
    distinct, places = np.unique(window.rows, return_inverse=True)
    spelled = keywords.held_by(distinct)
    held = np.maximum(spelled, word_likeness(view, query, distinct))
    near = held[:, places] * window.is_talk
    headed = _held_by_headings(view, keywords, rows)
    soft = np.clip((near - _UNRELATED) / (1 - _UNRELATED), 0, 1)
    soft[:, :, OWN] = np.maximum(soft[:, :, OWN], _IN_HEADING * headed)
    far, far_places = np.unique(windows(view, rows, _WIDE_REACH).rows.T, return_inverse=True)
    wide = keywords.held_by(far)[:, far_places].max(axis=1)
    shares = keywords.weights * [term.word not in subjects.names for term in query.terms]
    shares = shares / shares.sum() if shares.any() else keywords.weights / keywords.weights.sum()
    own, around = shares @ soft[:, :, OWN], soft.max(axis=2)
    follows_a_question = view["asks"][window.rows[:, BEFORE]] & window.is_talk[:, BEFORE]
    in_its_note = np.isin(view["note"][rows], subjects.notes) & (view["kind"][rows] > Kind.HEADING)
    signals = {
        "words": keywords.entries[rows] * ~view.dialogue[rows],
        "words_in_note": keywords.notes[view["note"][rows]],
        "near_words_of_best": own / max(0.1, own.max(initial=0)),
        "near_words_with_previous": shares @ soft[:, :, BEFORE : OWN + 1].max(axis=2),
        "near_words_leading_up": shares @ soft[:, :, : OWN + 1].max(axis=2),
        "near_words_around": shares @ around,
        "words_far_around": shares @ np.maximum(around, wide),
        "other_words_for_it": shares @ (soft[:, :, OWN] * (1 - spelled[:, places[:, OWN]])),
        "answers_a_match": follows_a_question * (shares @ soft[:, :, BEFORE]),
        "entity": subjects.about[rows],
        "plan_and_its_note": in_its_note & query.tells_a_plan,
        "first_named_speaks": np.isin(view["speaker"][rows], subjects.first_voice),
        **vector_signals(view, vector, distinct, places, window.is_talk),
        **date_signals(view, query.period, rows),
        **manner(view, query, rows),
    }
    return Candidates(rows, signals, np.maximum(near.max(axis=2), headed), keywords)


def _subjects(catalog: Catalog, query: Query) -> _Subjects:
    """In dialogue, a name mostly says who is being talked to, so there only the speaker counts."""
    view, roster = catalog.view, catalog.roster
    about = np.zeros(len(view.visible), np.bool_)
    first_voice: list[int] = []
    names: set[str] = set()
    notes = []
    for entity, said in islice(roster.named_in(query.text).items(), _MOST_ENTITIES):
        naming = roster.possible_mentions(entity)
        if numbers := roster.speaker_numbers(entity):
            about |= view.spoken_by(numbers)
            naming = naming[~view.dialogue[naming]]
            first_voice = first_voice or numbers
        if numbers or entity.type == "person":
            names.update(said)
        if entity.path and entity.section is None:
            notes.append(view.numbers[entity.path])
        about[naming] = about[roster.own_rows(entity)] = True
    return _Subjects(about, notes, first_voice, names)


def _best(scores: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    sample = scores[::_SAMPLED][allowed[::_SAMPLED]]
    # The best of all are no worse than the best of a sample, so few rows are left to choose from.
    floor = np.partition(sample, -count)[-count] if len(sample) > count else 0
    rows = np.flatnonzero(allowed & (scores >= floor if floor > 0 else scores > 0))
    # Stable, so that ties do not depend on the sample, and through it on hidden rows.
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _held_by_headings(view: View, keywords: Keywords, rows: np.ndarray) -> np.ndarray:
    """Whether each term stands in the headings above each row, or in its note's title."""
    heading = view["heading"][rows]
    above = np.stack([heading, view["heading"][heading], view.first_rows[view["note"][rows]]], 1)
    held: np.ndarray = keywords.held_by(above).max(axis=2)
    return held
