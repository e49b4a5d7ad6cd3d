"""Finds what the user has said since that replaces a statement. Nothing of it is stored."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import project_at
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.view import View
from vaultsync.language.classifier import classify
from vaultsync.language.words import informative_stems, terms
from vaultsync.memory.changes.replacement import Sentences, replacement_chances
from vaultsync.memory.recall.gate.passages import context_passage, own_passage, words_of
from vaultsync.memory.scope import project_in, scope_of

FAINT, POSSIBLE, LIKELY, SURE = 0.02, 0.1, 0.25, 0.8
"""Chances of a change. Nothing less than a faint one is found."""

_CLASSIFIER = "change"
# MiniLM reads so many later sentences, and so many that compete with the statements for them.
_LATER, _RIVALS = 48, 48
# In percent, by the words alone.
MAY_CHANGE, MAY_STATE = 3, 25
_TELLS_OF_A_CHANGE = 0.05
# Each time that a statement's age in months doubles, it loses this much of its log-odds.
_FADING = 0.3
# The log-odds that a change gains by its likeness to the message, from this likeness on.
_OF_THE_MESSAGE, _UNRELATED = 7, 0.15
_NEXT_LINK, _LONGEST_CHAIN = 0.4, 5
_MINUTES = 24 * 60


@dataclass(frozen=True)
class Statement:
    """Words that may have been replaced in their `project`, or with "" in a chat. If they are
    from a `row` of the index, that gives their context and their time of day. A `passage` says
    where their vector is cached."""

    words: str
    day: datetime.date
    project: str = ""
    row: int | None = None
    passage: Passage | None = None


@dataclass(frozen=True)
class Change:
    row: int
    chance: float


def statement_at(view: View, row: int) -> Statement:
    """A line that has no date may be as new as its note's last edit."""
    note = view.note(row)
    day = view.day(row) or datetime.date.fromtimestamp(view.modified(note.path))
    has_mark = view["has_scope"][row] and not view.episodes[row]
    project = project_in(scope_of(view.text(row))) if has_mark else project_at(view, row)
    return Statement(words_of(view, row), day, project, row)


def changes_to(
    reader: IndexReader, statements: Sequence[Statement], message: str = ""
) -> list[list[Change]]:
    """For each statement what may have replaced it, and what replaced that, the newest first.

    If a `message` called the statements up, a change to them is likely to be like that too.
    """
    chains = _direct_changes(reader, statements, message)
    for _ in range(_LONGEST_CHAIN):
        ends = list({chain[0].row for chain in chains if chain})
        links = _direct_changes(reader, [statement_at(reader.view, row) for row in ends])
        following = {
            end: likely[0]
            for end, own in zip(ends, links, strict=True)
            if (likely := [link for link in own if link.chance >= _NEXT_LINK])
        }
        if not following:
            break
        for chain in chains:
            if chain and (link := following.get(chain[0].row)):
                chain.insert(0, Change(link.row, min(link.chance, chain[0].chance)))
    return chains


def _direct_changes(
    reader: IndexReader, statements: Sequence[Statement], message: str = ""
) -> list[list[Change]]:
    found: dict[Statement, list[Change]] = {}
    for project in {statement.project for statement in statements}:
        own = list(dict.fromkeys(one for one in statements if one.project == project))
        found.update(_changes_in(reader, own, _said_in(reader, project), message))
    return [list(found.get(statement, ())) for statement in statements]


def _said_in(reader: IndexReader, project: str) -> np.ndarray:
    """Returns the rows of the user's statements there. A fact counts as said in a chat."""
    view, projects = reader.view, reader.projects
    rows = view.episodes & ~view.replies
    if project:
        rows &= projects.rows_of([project])
    else:
        rows &= ~projects.rows_of(projects.all)
        facts = [view.numbers[path] for path in view.layout.fact_files if path in view.numbers]
        rows |= view.mask_of_notes(facts)
        scoped = np.flatnonzero(rows & view["has_scope"]).tolist()
        rows[[row for row in scoped if project_in(scope_of(view.text(row)))]] = False
    return np.flatnonzero(rows & view.recallable & (view["day"] > 0))


def _changes_in(
    reader: IndexReader, statements: list[Statement], said: np.ndarray, message: str
) -> dict[Statement, list[Change]]:
    view = reader.view
    times = np.array([_time_of(view, statement) for statement in statements])
    may_change = (view["tells_change"][said] >= MAY_CHANGE) | ~view.episodes[said]
    rows = said[may_change & (_times(view, said) > times.min())]
    own_rows = np.array([one.row for one in statements if one.row is not None], np.intp)
    closest = _closest(view, rows, statements, "tells_change", _LATER)
    rows = np.union1d(closest, np.intersect1d(rows, own_rows))
    if later := [statement_at(view, row) for row in rows.tolist()]:
        kinds = reader.sentence_vectors.classify(_CLASSIFIER, _passages(view, later))
        rows = rows[kinds["change"] >= _TELLS_OF_A_CHANGE]
    if not len(rows):
        return {}
    later, when = [statement_at(view, row) for row in rows.tolist()], _times(view, rows)
    others = said[(view["tells_state"][said] >= MAY_STATE) & (_times(view, said) < when.max())]
    others = np.setdiff1d(others, own_rows)
    others = _closest(view, others, later, "tells_state", _RIVALS)
    earlier = [*statements, *(statement_at(view, row) for row in others.tolist())]
    changes = _read(reader, later)
    chances = replacement_chances(changes, _read(reader, earlier), _prior(view, later, earlier))
    if message and changes.vectors is not None:
        likeness = changes.vectors @ reader.sentence_vectors.of([Passage(message)]).T
        raised = chances * np.exp(_OF_THE_MESSAGE * (likeness - _UNRELATED))
        chances = raised / (raised + 1 - chances)
    newest_first = np.argsort(-when, kind="stable").tolist()
    return {
        statement: [
            Change(int(rows[at]), float(own[at]))
            for at in newest_first
            if own[at] >= max(FAINT, own.max() / 2)
        ]
        for statement, own in zip(statements, chances.T, strict=False)
    }


def _times(view: View, rows: np.ndarray) -> np.ndarray:
    """In minutes. The exchanges of one minute are told apart by their lines."""
    openings = view.exchange_starts[view.exchange_numbers(rows)]
    within_the_day = view["minute"][openings] + view["line"][openings] / 1e5
    days = view["day"][rows].astype(np.float64)
    times: np.ndarray = days * _MINUTES + within_the_day * view.episodes[rows]
    return times


def _time_of(view: View, statement: Statement) -> float:
    if statement.row is not None and view.episodes[statement.row]:
        return float(_times(view, np.array([statement.row]))[0])
    return statement.day.toordinal() * _MINUTES


def _closest(
    view: View, rows: np.ndarray, statements: list[Statement], column: str, most: int
) -> np.ndarray:
    """A shortlist of the rows, by the static vectors, the chance in that column, and age."""
    if len(rows) <= most:
        return rows
    months = (view["day"][rows].max() - view["day"][rows]) / 30
    scores = view[column][rows] / 200 - np.log2(1 + months) / 20
    if view.model:
        vectors = view.model.encode([statement.words for statement in statements])
        scores += (view.vectors(rows) @ vectors.T).max(axis=1)
    return np.sort(rows[np.argsort(-scores, kind="stable")[:most]])


def _prior(view: View, later: list[Statement], earlier: list[Statement]) -> np.ndarray:
    new, old = (np.array([_time_of(view, one) for one in side]) for side in (later, earlier))
    months = (new[:, None] - old) / (30 * _MINUTES)
    prior = np.where(months > 0, -_FADING * np.log2(1 + np.abs(months)), -np.inf)
    stems = [informative_stems(statement.words).keys() for statement in earlier]
    for own, change in zip(prior, later, strict=True):
        told, every = informative_stems(change.words).keys(), terms(change.words)
        for at, (statement, said) in enumerate(zip(earlier, stems, strict=True)):
            # A fact or a hot line of the same day may have been made of this very message.
            is_dated_only = statement.row is None or not view.episodes[statement.row]
            may_be_a_copy = is_dated_only and statement.day == change.day
            is_a_repeat = told == said and len(change.words) <= len(statement.words) + 2
            if is_a_repeat or (may_be_a_copy and len(said - every) <= len(said) // 4):
                own[at] = -np.inf
    return prior


def _passages(view: View, statements: list[Statement]) -> list[Passage]:
    return [
        own_passage(view, one.row)
        if one.row is not None and one.words == words_of(view, one.row)
        else one.passage or Passage(one.words)
        for one in statements
    ]


def _read(reader: IndexReader, statements: list[Statement]) -> Sentences:
    view, texts = reader.view, [statement.words for statement in statements]
    if not reader.sentence_vectors.is_available():
        return Sentences(texts, classify(_CLASSIFIER, texts, None), None, None)
    own = _passages(view, statements)
    around = [
        (one.row is not None and context_passage(view, one.row)) or passage
        for one, passage in zip(statements, own, strict=True)
    ]
    vectors, contexts = np.split(reader.sentence_vectors.of([*own, *around]), 2)
    return Sentences(texts, classify(_CLASSIFIER, texts, vectors), vectors, contexts)
