"""Picks the candidates for a query, and works out the signals that rank them.

Each signal lies between about 0 and 1, whatever the size of the vault. In dialogue, a row is read
together with its window: the rows just before and after it.
"""

import re
from dataclasses import dataclass
from datetime import date
from itertools import islice

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.best_rows import BestRows
from vaultsync.index.ranking.keywords import KeywordMatches, match_keywords
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.storage.vectors import embed
from vaultsync.index.view import View
from vaultsync.language.cues import ASKS_NAME, ASKS_NUMBER
from vaultsync.language.frequency import is_english
from vaultsync.language.periods import Period, find_period

_CANDIDATES, _REPLIES, _BY_MEANING = 120, 40, 30
_MOST_ENTITIES = 8
# A window reaches this many rows each way. `_OWN` is the place of the candidate within it.
_REACH, _WIDE_REACH = 2, 6
_BEFORE, _OWN = _REACH - 1, _REACH
_UNRELATED = 0.2
_IN_HEADING = 0.8
# The mean of a handful of vectors is mostly chance, so this many zeros are counted with them.
_PRIOR_ROWS = 10
_YEARS_BACK = 30
_WEEK, _MONTH = 7, 31
_MOST_DATES_READ = 60
_LEADING_DATE = re.compile(r"^\d{4}-\d\d-\d\d")

_Signals = dict[str, np.ndarray]


@dataclass(frozen=True)
class Candidates:
    """`matches` is terms by rows: 1 where the entry, its headings or its window hold the term, and
    otherwise how close in meaning their nearest word is."""

    rows: np.ndarray
    signals: _Signals
    matches: np.ndarray
    keywords: KeywordMatches


@dataclass(frozen=True)
class _Subjects:
    """`about` marks the rows by or about the entities that the query names, and `notes` are
    their own. `first_speaker` is the speaker named first, and `names` are words for people."""

    about: np.ndarray
    notes: list[int]
    first_speaker: list[int]
    names: set[str]


def find_candidates(
    reader: IndexReader,
    query: Query,
    allowed: np.ndarray,
    wanted: int,
    apart: np.ndarray | None = None,
) -> Candidates:
    """A few of the rows `apart` are found too, and take no place from those that are `allowed`."""
    view = reader.view
    subjects = _subjects(reader, query)
    keywords = match_keywords(view, query)
    vector = _query_vector(view, query, subjects.names, keywords.corrections)
    rough = view.by_row(0.5 * (keywords.notes + keywords.entries.take(view.title_rows)))
    rough += keywords.entries
    rough[view.under_headings] += 0.5 * keywords.entries.take(view["heading"][view.under_headings])
    rough[np.flatnonzero(subjects.about)] += 0.3
    if query.period:
        rough += _date_match(view["day"] * (view["kind"] > Kind.HEADING), query.period)
    best_of = BestRows(view, vector)
    # An assistant says far more than its user, and would take every place.
    replies, others = allowed & view.replies, allowed & ~view.replies
    best = [best_of(others, max(_CANDIDATES, wanted), rough)]
    if replies.any():
        best.append(best_of(replies, max(_REPLIES, wanted), rough))
        # What bears on a request may share no word with it.
        best.append(best_of(others & view.episodes, _BY_MEANING))
    # The turn before a match and the replies to it are candidates too.
    rows = np.unique(_windows(view, np.concatenate(best), _REACH)[0][:, _BEFORE:])
    rows = rows[allowed[rows]]
    if apart is not None and apart.any():
        rows = np.union1d(rows, best_of(apart, _BY_MEANING, rough))

    # The arrays below are terms by places in the window by candidates.
    far, in_far = _windows(view, rows, _WIDE_REACH)
    middle = slice(_WIDE_REACH - _REACH, _WIDE_REACH + _REACH + 1)
    window, in_window = far[:, middle], in_far[:, middle]
    distinct, places = np.unique(window, return_inverse=True)
    heading = view["heading"][rows]
    above = np.stack([heading, view["heading"][heading], view.title_rows[view["note"][rows]]])
    every, at = np.unique(np.vstack([far.T, above]), return_inverse=True)
    matched = keywords.in_rows(every)
    spelled = matched.take(every.searchsorted(distinct), axis=1)
    wide, in_headings = (matched.take(part, axis=1).max(axis=1) for part in np.split(at, [-3]))
    near = np.maximum(spelled, _word_likeness(view, query, distinct)).take(places.T, axis=1)
    near *= in_window.T
    soft = np.clip((near - _UNRELATED) / (1 - _UNRELATED), 0, 1)
    soft[:, _OWN] = np.maximum(soft[:, _OWN], _IN_HEADING * in_headings)
    shares = keywords.weights * [term.word not in subjects.names for term in query.terms]
    shares = shares / shares.sum() if shares.any() else keywords.weights / keywords.weights.sum()
    own, around = shares @ soft[:, _OWN], soft.max(axis=1)
    follows_a_question = view["asks"][window[:, _BEFORE]] & in_window[:, _BEFORE]
    in_its_note = np.isin(view["note"][rows], subjects.notes) & (view["kind"][rows] > Kind.HEADING)
    signals = {
        "words": keywords.entries[rows] * ~view.dialogue[rows],
        "words_in_note": keywords.notes[view["note"][rows]],
        "near_words_of_best": own / max(0.1, own.max(initial=0)),
        "near_words_with_previous": shares @ soft[:, _BEFORE : _OWN + 1].max(axis=1),
        "near_words_leading_up": shares @ soft[:, : _OWN + 1].max(axis=1),
        "near_words_around": shares @ around,
        "words_far_around": shares @ np.maximum(around, wide),
        "other_words_for_it": shares @ (soft[:, _OWN] * (1 - spelled[:, places[:, _OWN]])),
        "answers_a_match": follows_a_question * (shares @ soft[:, _BEFORE]),
        "entity": subjects.about[rows],
        "plan_and_its_note": in_its_note & query.is_a_plan,
        "first_named_speaks": np.isin(view["speaker"][rows], subjects.first_speaker),
        **_vector_signals(view, vector, distinct, places, in_window),
        **_date_signals(view, query.period, rows),
        **_speech_signals(view, query, rows),
    }
    return Candidates(rows, signals, np.maximum(near.max(axis=1), in_headings), keywords)


def _subjects(reader: IndexReader, query: Query) -> _Subjects:
    """In dialogue, a name mostly says who is being talked to, so there only the speaker counts."""
    view, entities = reader.view, reader.entities
    about = np.zeros(len(view.visible), np.bool_)
    first_speaker: list[int] = []
    names: set[str] = set()
    notes = []
    for entity, name in islice(entities.named_in(query.text).items(), _MOST_ENTITIES):
        mentions = entities.possible_mentions(entity)
        if numbers := entities.speaker_numbers(entity):
            about[view.spoken_by(numbers)] = True
            mentions = mentions[~view.dialogue[mentions]]
            first_speaker = first_speaker or numbers
        if numbers or entity.type == "person":
            names.update(name)
        if entity.own_note:
            notes.append(view.numbers[entity.own_note])
        about[mentions] = about[entities.own_rows(entity)] = True
    return _Subjects(about, notes, first_speaker, names)


# Dialogue


def _windows(view: View, rows: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows around each row, and which of them count. The row stands in for the rest.

    Outside of dialogue none counts, since the lines of a log have nothing to do with each other.
    """
    window = np.clip(rows[:, None] + np.arange(-reach, reach + 1), 0, len(view.visible) - 1)
    counts = view.dialogue[window] & view.dialogue[rows, None] & (window != rows[:, None])
    counts &= view["heading"][window] == view["heading"][rows, None]
    counts[:, reach] = True
    return np.where(counts, window, rows[:, None]), counts


def _speech_signals(view: View, query: Query, rows: np.ndarray) -> _Signals:
    """Describes what kind of thing a speaker says, and whether that kind was asked for."""
    is_speech = view.dialogue[rows]
    tells_name = view["says_name"][rows] & bool(ASKS_NAME.search(query.text))
    tells_number = view["says_number"][rows] & bool(ASKS_NUMBER.search(query.text))
    return {
        "speech": is_speech,
        "asks": is_speech & view["asks"][rows],
        "tells_when": is_speech & view["tells_time"][rows] & query.asks_time,
        "tells_what": is_speech & (tells_name | tells_number),
        "tells_of_self": is_speech & view["says_i"][rows],
        "says_much": is_speech * (np.log1p(view["length"][rows].clip(max=30)) - 3),
    }


# Meaning


def meaningful_terms(view: View, query: Query) -> list[int]:
    """Returns the places of the terms that are everyday English, or that the model knows whole.

    Any other word is a name or a code to the model, and is like others only in its spelling.
    """
    if view.model is None or query.language:
        return []
    tokens = view.model.tokenize([term.word for term in query.terms])
    return [
        at
        for at, term in enumerate(query.terms)
        if term.rarity and term.word.isalpha()
        if is_english(term.word) or (len(tokens[at]) == 1 and len(term.word) > 3)
    ]


def _query_vector(
    view: View, query: Query, names: set[str], corrections: dict[str, str]
) -> np.ndarray | None:
    """People's names are left out, since they would drown the other words."""
    if view.model is None:
        return None
    words = [word for word in query.words if word not in names] or query.words
    vector: np.ndarray = embed(view.model, [" ".join(corrections.get(w, w) for w in words)])[0]
    return vector


def _word_likeness(view: View, query: Query, rows: np.ndarray) -> np.ndarray:
    """Returns, for each term and each of the ascending rows, the cosine of the nearest word."""
    nearest = np.zeros((len(query.terms), len(rows)), np.float32)
    known = meaningful_terms(view, query)
    if view.model is None or not known:
        return nearest
    tokens, lengths = view.tokens(rows)
    if len(tokens):
        places = np.zeros(int(tokens.max()) + 1, np.intp)
        places[tokens] = 1
        distinct = np.flatnonzero(places)
        places[distinct] = np.arange(len(distinct))
        wanted = view.model.encode([query.terms[at].word for at in known])
        cosines = view.model.cosines(wanted, distinct).T.take(places.take(tokens), axis=1)
        filled = np.flatnonzero(lengths)
        starts = (np.cumsum(lengths) - lengths)[filled]
        nearest[np.array(known)[:, None], filled] = np.maximum.reduceat(cosines, starts, axis=1)
    return nearest


def _vector_signals(
    view: View, vector: np.ndarray | None, rows: np.ndarray, places: np.ndarray, counts: np.ndarray
) -> _Signals:
    """`places` are the windows as positions among the ascending `rows`, and `counts` their mask."""
    if vector is None or not len(rows):
        return {}
    vectors = view.vectors(rows)
    cosines = (vectors @ vector)[places]
    around = vectors.take(places, axis=0)
    own = around[:, _OWN]
    sizes = np.sqrt(view["length"][rows], dtype=np.float32)[places] * counts
    together = (sizes[:, None] @ around)[:, 0]
    # What all the candidates have in common tells none of them apart.
    usual = own.sum(axis=0) / (len(own) + _PRIOR_ROWS)
    repeats = ((around[:, :_OWN] @ own[:, :, None])[:, :, 0] * counts[:, :_OWN]).max(axis=1)
    follows_a_question = view["asks"][rows][places[:, _BEFORE]] & counts[:, _BEFORE]
    return {
        "meaning": cosines[:, _OWN],
        "meaning_around": cosines.max(axis=1),
        "meaning_together": _cosines(together, vector),
        "meaning_apart": _cosines(own - usual, vector - usual),
        "answers_the_meaning": follows_a_question * cosines[:, _BEFORE],
        "says_something_new": view.dialogue[rows][places[:, _OWN]] * (0.5 - repeats),
    }


def _cosines(vectors: np.ndarray, other: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) * (other @ other))
    cosines: np.ndarray = vectors @ other / (lengths + 1e-9)
    return cosines


# Dates


def within(days: np.ndarray, period: Period, days_after: int = 0) -> np.ndarray:
    first, last = period.start.toordinal(), period.end.toordinal() + days_after
    return (days >= first) & (days <= last)


def _date_match(days: np.ndarray, period: Period | None, days_after: int = 0) -> np.ndarray:
    """Returns 1 within the period. "In March" also gives 0.8 to the March of any other year."""
    match = np.zeros(len(days), np.float32)
    if period is None:
        return match
    if period.any_year:
        first, length = period.start, (period.end - period.start).days + days_after + 1
        years = range(first.year - _YEARS_BACK, first.year + 2)
        starts = [date(year, first.month, 1).toordinal() + first.day - 1 for year in years]
        # Every day before the first of them, or after the last, falls on an end that stays 0.
        calendar = np.zeros(starts[-1] - starts[0] + 2 * 366, np.float32)
        for start in starts:
            calendar[start - starts[0] + 1 :][:length] = 0.8
        match = calendar.take(days - starts[0] + 1, mode="clip")
    match[within(days, period, days_after)] = 1
    return match


def _date_signals(view: View, period: Period | None, rows: np.ndarray) -> _Signals:
    """People write of a day on the days after it, and then call it "last Friday"."""
    days = view["day"][rows] * (view["kind"][rows] > Kind.HEADING)
    speaks_of_date = np.zeros(len(rows), np.bool_)
    if period:
        is_close = within(days + _MONTH, period, 3 * _MONTH) & (days > 0)
        for at in np.flatnonzero(is_close & view["tells_time"][rows])[:_MOST_DATES_READ]:
            text = _LEADING_DATE.sub("", view.text(rows[at]))
            mentioned = find_period(text, date.fromordinal(days[at]))
            if mentioned and (mentioned.end - mentioned.start).days <= _MONTH:
                its_days = np.arange(mentioned.start.toordinal(), mentioned.end.toordinal() + 1)
                speaks_of_date[at] = within(its_days, period).any()
    return {
        "date": _date_match(days, period),
        "date_or_week_after": _date_match(days, period, _WEEK),
        "date_or_month_after": _date_match(days, period, _MONTH),
        "speaks_of_date": speaks_of_date,
    }
