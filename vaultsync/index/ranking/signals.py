"""The signals that rank an entry. Each lies between about 0 and 1, whatever the vault's size."""

import re
from dataclasses import dataclass
from datetime import date
from itertools import islice

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query
from vaultsync.index.ranking.keywords import KeywordMatches, match_keywords
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.cues import ASKS_NAME, ASKS_NUMBER
from vaultsync.language.frequency import is_english
from vaultsync.language.periods import Period, find_period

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
    keywords: KeywordMatches


@dataclass(frozen=True)
class _Subjects:
    """`about` marks the rows by or about the entities that the query names, and `notes` are
    their own. `first_voice` is the speaker named first; `names` are the words that name people."""

    about: np.ndarray
    notes: list[int]
    first_voice: list[int]
    names: set[str]


def find_candidates(
    catalog: IndexReader, query: Query, allowed: np.ndarray, wanted: int
) -> Candidates:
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
        **speech_signals(view, query, rows),
    }
    return Candidates(rows, signals, np.maximum(near.max(axis=2), headed), keywords)


def _subjects(catalog: IndexReader, query: Query) -> _Subjects:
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


def _held_by_headings(view: View, keywords: KeywordMatches, rows: np.ndarray) -> np.ndarray:
    """Whether each term stands in the headings above each row, or in its note's title."""
    heading = view["heading"][rows]
    above = np.stack([heading, view["heading"][heading], view.first_rows[view["note"][rows]]], 1)
    held: np.ndarray = keywords.held_by(above).max(axis=2)
    return held


REACH = 2
BEFORE, OWN, AFTER = REACH - 1, REACH, REACH + 1


@dataclass(frozen=True)
class Windows:
    """The rows around each candidate. Where `is_talk` is false, the candidate stands in."""

    rows: np.ndarray
    is_talk: np.ndarray


def windows(view: View, rows: np.ndarray, reach: int = REACH) -> Windows:
    """Outside of dialogue, the lines of a log have nothing to do with their neighbours."""
    window = np.clip(rows[:, None] + np.arange(-reach, reach + 1), 0, len(view.visible) - 1)
    talk = view.dialogue[window] & view.dialogue[rows, None] & (window != rows[:, None])
    talk &= view["heading"][window] == view["heading"][rows, None]
    talk[:, reach] = True
    return Windows(np.where(talk, window, rows[:, None]), talk)


def with_replies(view: View, rows: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    near = np.unique(windows(view, rows).rows[:, BEFORE:])
    kept: np.ndarray = near[allowed[near]]
    return kept


def speech_signals(view: View, query: Query, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Signals of what kind of thing a speaker says, and whether that kind was asked for."""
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


# The mean of a handful of rows is mostly chance, so it is drawn towards zero.
_FEW = 10
_TRUSTED, _DOUBT = 8, 3.0


def meaningful_terms(view: View, query: Query) -> list[int]:
    """Which terms have a meaning: everyday English, and words that the model knows whole.

    Any other word is a name or a code to it, and is alike to others only in its spelling.
    """
    if view.model is None or query.is_german:
        return []
    tokens = view.model.tokenize([term.word for term in query.terms])
    return [
        at
        for at, term in enumerate(query.terms)
        if term.rarity and term.word.isalpha()
        if is_english(term.word) or (len(tokens[at]) == 1 and len(term.word) > 3)
    ]


def query_vector(
    view: View, query: Query, ignored: set[str], meant: dict[str, str]
) -> np.ndarray | None:
    """A person's name would drown the rest, so it is `ignored`."""
    if view.model is None:
        return None
    kept = [word for word in query.words if word not in ignored] or query.words
    vector: np.ndarray = view.model.encode([" ".join(meant.get(it, it) for it in kept)])[0]
    return vector


def vector_signals(
    view: View, vector: np.ndarray | None, rows: np.ndarray, places: np.ndarray, talk: np.ndarray
) -> dict[str, np.ndarray]:
    """`places` are the candidates' windows, as positions among the ascending `rows`."""
    if vector is None or not len(rows):
        return {}
    vectors = view.vectors(rows)
    cosines = (vectors @ vector)[places]
    own, around = vectors[places[:, OWN]], vectors[places]
    sizes = np.sqrt(view["length"][rows], dtype=np.float32)[places] * talk
    together = (sizes[:, None] @ around)[:, 0]
    # What all the candidates have in common tells none of them apart.
    usual = own.sum(axis=0) / (len(own) + _FEW)
    repeats = ((around[:, :OWN] @ own[:, :, None])[:, :, 0] * talk[:, :OWN]).max(axis=1)
    follows_a_question = view["asks"][rows][places[:, BEFORE]] & talk[:, BEFORE]
    return {
        "meaning": cosines[:, OWN],
        "meaning_around": cosines.max(axis=1),
        "meaning_together": _cosines(together, vector),
        "meaning_apart": _cosines(own - usual, vector - usual),
        "answers_the_meaning": follows_a_question * cosines[:, BEFORE],
        "says_something_new": view.dialogue[rows][places[:, OWN]] * (0.5 - repeats),
    }


def likeness_to_best(view: View, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How like the best other rows each is. They tell what "hobbies" means in this vault."""
    if view.model is None or len(rows) <= _TRUSTED:
        return np.zeros(len(rows))
    vectors = view.vectors(rows)
    vectors -= vectors.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-9
    best = np.argsort(-scores, kind="stable")[:_TRUSTED]
    cosines = vectors @ vectors[best].T / lengths[:, None] / lengths[best]
    trust = np.exp((scores[best] - scores.max()) / _DOUBT) * (rows[:, None] != rows[best])
    likeness: np.ndarray = (cosines * trust).sum(axis=1) / trust.sum(axis=1)
    return likeness


def _cosines(vectors: np.ndarray, other: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) * (other @ other))
    cosines: np.ndarray = vectors @ other / (lengths + 1e-9)
    return cosines


def word_likeness(view: View, query: Query, rows: np.ndarray) -> np.ndarray:
    """For each term and each of the ascending rows, the cosine of the row's nearest word."""
    nearest = np.zeros((len(query.terms), len(rows)), np.float32)
    known = meaningful_terms(view, query)
    if view.model is None or not known:
        return nearest
    tokens, lengths = view.tokens(rows)
    if len(tokens):
        distinct, places = np.unique(tokens, return_inverse=True)
        wanted = view.model.encode([query.terms[at].word for at in known])
        cosines = view.model.cosines(wanted, distinct).take(places, axis=1)
        filled = np.flatnonzero(lengths)
        starts = (np.cumsum(lengths) - lengths)[filled]
        nearest[np.array(known)[:, None], filled] = np.maximum.reduceat(cosines, starts, axis=1)
    return nearest


_YEARS_BACK = 30
_WEEK, _MONTH = 7, 31
_MOST_READ = 60
_DATED = re.compile(r"^\d{4}-\d\d-\d\d")


def within(days: np.ndarray, period: Period, days_after: int = 0) -> np.ndarray:
    first, last = period.start.toordinal(), period.end.toordinal() + days_after
    return (days >= first) & (days <= last)


def nearness(days: np.ndarray, period: Period | None, days_after: int = 0) -> np.ndarray:
    """1 within the period. "In March" is the latest March first, and then any other."""
    near = np.zeros(len(days), np.float32)
    if period is None:
        return near
    if period.any_year:
        years = range(period.start.year - _YEARS_BACK, period.start.year + 2)
        starts = [
            date(it, period.start.month, 1).toordinal() + period.start.day - 1 for it in years
        ]
        # Every day before the first of them, or after the last, falls on an end that stays 0.
        calendar = np.zeros(starts[-1] - starts[0] + 2 * 366, np.float32)
        for start in starts:
            calendar[start - starts[0] + 1 :][
                : (period.end - period.start).days + days_after + 1
            ] = 0.8
        near = calendar.take(days - starts[0] + 1, mode="clip")
    near[within(days, period, days_after)] = 1
    return near


def date_signals(view: View, period: Period | None, rows: np.ndarray) -> dict[str, np.ndarray]:
    """People write of a day on the days after it, and then call it "last Friday"."""
    days = view["day"][rows] * (view["kind"][rows] > Kind.HEADING)
    in_a_month = nearness(days, period, _MONTH)
    speaks_of_it = np.zeros(len(rows), np.bool_)
    if period:
        is_close = within(days + _MONTH, period, 3 * _MONTH) & (days > 0)
        for at in np.flatnonzero(is_close & view["tells_time"][rows])[:_MOST_READ]:
            told = find_period(_DATED.sub("", view.text(rows[at])), date.fromordinal(days[at]))
            if told and (told.end - told.start).days <= _MONTH:
                its_days = np.arange(told.start.toordinal(), told.end.toordinal() + 1)
                speaks_of_it[at] = within(its_days, period).any()
    return {
        "date": nearness(days, period),
        "date_or_week_after": nearness(days, period, _WEEK),
        "date_or_month_after": in_a_month,
        "speaks_of_date": speaks_of_it,
    }
