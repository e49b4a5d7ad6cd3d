"""The signals that rank an entry. Each lies between about 0 and 1, whatever the vault's size."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.index.query import Query
from vaultsync.index.ranking.dating import nearness
from vaultsync.index.ranking.keywords import Keywords, match_keywords
from vaultsync.index.ranking.meaning import entry_likeness, word_likeness
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View

_CANDIDATES = 120
_AROUND = np.arange(-2, 3)
_BEFORE, _OWN, _AFTER = 1, 2, 3
# People write of a day on the days after it.
_TOLD_WITHIN_DAYS = 7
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


def gather(catalog: Catalog, query: Query, allowed: np.ndarray, wanted: int) -> Candidates:
    view = catalog.view
    about, voices = _about(catalog, query)
    keywords = match_keywords(view, query)
    likeness = entry_likeness(view, query, voices)
    days = view["day"] * (view["kind"] > Kind.HEADING)
    dated = nearness(days, query.period)
    rough = keywords.entries + likeness + dated + 0.3 * about
    rough += 0.5 * (keywords.notes[view["note"]] + keywords.entries[view["heading"]])
    rows = _with_replies(view, _best(rough, allowed, max(_CANDIDATES, wanted)), allowed)

    # The arrays below are terms by candidates by places in the window.
    window, talk = _windows(view, rows)
    distinct, places = np.unique(window, return_inverse=True)
    held = keywords.held_by(distinct)
    exact = held[:, places] * talk
    near = np.maximum(held, word_likeness(view, query, distinct))[:, places] * talk
    headed = _held_by_headings(view, keywords, rows)
    soft = np.clip((near - _UNRELATED) / (1 - _UNRELATED), 0, 1)
    soft[:, :, _OWN] = np.maximum(soft[:, :, _OWN], _IN_HEADING * headed)
    shares = keywords.weights * [term.word not in voices for term in query.terms]
    shares = shares / shares.sum() if shares.any() else keywords.weights / keywords.weights.sum()
    is_speech = view.dialogue[rows]
    signals = {
        "words": keywords.entries[rows],
        "words_around": shares @ np.maximum(exact.max(axis=2), headed),
        "words_in_note": keywords.notes[view["note"][rows]],
        "meaning": likeness[rows],
        "meaning_around": likeness[window].max(axis=1),
        "near_words": shares @ soft[:, :, _OWN],
        "near_words_with_previous": shares @ soft[:, :, _BEFORE : _OWN + 1].max(axis=2),
        "near_words_around": shares @ soft.max(axis=2),
        "answers_a_match": view["asks"][window[:, _BEFORE]] * (shares @ soft[:, :, _BEFORE]),
        "entity": about[rows],
        "date": dated[rows],
        "date_or_soon_after": nearness(days[rows], query.period, _TOLD_WITHIN_DAYS),
        "tells_when": is_speech & view["tells_time"][rows] & query.asks_time,
        "asks": is_speech & view["asks"][rows],
    }
    return Candidates(rows, signals, np.maximum(near.max(axis=2), headed))


def _about(catalog: Catalog, query: Query) -> tuple[np.ndarray, set[str]]:
    """The rows by or about the entities that the query names, and the words that name speakers.

    In dialogue, a name mostly says who is being talked to, so there only the speaker counts.
    """
    view, roster = catalog.view, catalog.roster
    about = np.zeros(len(view.visible), np.bool_)
    voices: set[str] = set()
    for entity, said in islice(roster.named_in(query.text).items(), _MOST_ENTITIES):
        naming = roster.possible_mentions(entity)
        if numbers := roster.speaker_numbers(entity):
            about |= np.isin(view["speaker"], numbers)
            naming = naming[~view.dialogue[naming]]
            voices.update(said)
        about[naming] = about[roster.own_rows(entity)] = True
    return about, voices


def _best(scores: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    rows = np.flatnonzero(allowed & (scores > 0))
    return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count)[:count]]


def _windows(view: View, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The five rows around each, and which of them are the same conversation.

    Outside of dialogue, the lines of a log have nothing to do with their neighbours.
    """
    window = np.clip(rows[:, None] + _AROUND, 0, len(view.visible) - 1)
    talk = view.dialogue[window] & view.dialogue[rows, None] & (window != rows[:, None])
    talk &= view["heading"][window] == view["heading"][rows, None]
    talk[:, _OWN] = True
    return np.where(talk, window, rows[:, None]), talk


def _with_replies(view: View, rows: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    near = np.unique(_windows(view, rows)[0][:, _BEFORE : _AFTER + 1])
    kept: np.ndarray = near[allowed[near]]
    return kept


def _held_by_headings(view: View, keywords: Keywords, rows: np.ndarray) -> np.ndarray:
    """Whether each term stands in the headings above each row, or in its note's title."""
    heading = view["heading"][rows]
    above = np.stack([heading, view["heading"][heading], view.first_rows[view["note"][rows]]], 1)
    held: np.ndarray = keywords.held_by(above).max(axis=2)
    return held
