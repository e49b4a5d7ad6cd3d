"""Finds what the user has said since that replaces a statement. Nothing of it is stored."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import project_at
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.view import View
from vaultsync.language.classifier import classify
from vaultsync.language.words import informative_stems, terms
from vaultsync.memory.changes.candidates import MINUTES, UserStatements, times_of
from vaultsync.memory.changes.replacement import Sentences, among_rivals, replacement_odds
from vaultsync.memory.recall.gate.passages import context_passages, own_passages, words_of
from vaultsync.memory.scope import project_in, scope_of

FAINT, POSSIBLE, LIKELY, SURE = 0.02, 0.1, 0.25, 0.8
"""Chances of a change. Nothing less than a faint one is found."""

_CLASSIFIER = "change"
_TELLS_OF_A_CHANGE = 0.05
# Each time that a statement's age in months doubles, it loses this much of its log-odds.
_FADING = 0.3
# The log-odds that a change gains by its likeness to the message, from this likeness on.
_OF_THE_MESSAGE, _UNRELATED = 7, 0.15
_NEXT_LINK, _LONGEST_CHAIN = 0.4, 5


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
    reader: IndexReader, statements: Sequence[Statement], least: Sequence[float], message: str = ""
) -> list[list[Change]]:
    """For each statement what may have replaced it, and what replaced that, the newest first.
    What cannot have that statement's `least` chance is not looked into.

    If a `message` called the statements up, a change to them is likely to be like that too.
    """
    chains = _direct_changes(reader, statements, least, message)
    growing = [own for own, low in zip(chains, least, strict=True) if own and own[0].chance >= low]
    for _ in range(_LONGEST_CHAIN):
        ends = list({chain[0].row for chain in growing})
        last = [statement_at(reader.view, row) for row in ends]
        links = _direct_changes(reader, last, [_NEXT_LINK] * len(ends))
        following = {
            end: likely[0]
            for end, own in zip(ends, links, strict=True)
            if (likely := [link for link in own if link.chance >= _NEXT_LINK])
        }
        growing = [chain for chain in growing if chain[0].row in following]
        for chain in growing:
            link = following[chain[0].row]
            chain.insert(0, Change(link.row, min(link.chance, chain[0].chance)))
    return chains


def _direct_changes(
    reader: IndexReader, statements: Sequence[Statement], least: Sequence[float], message: str = ""
) -> list[list[Change]]:
    by_project = defaultdict[str, dict[Statement, float]](dict)
    for statement, low in zip(statements, least, strict=True):
        own = by_project[statement.project]
        own[statement] = min(low, own.get(statement, 1))
    found: dict[Statement, list[Change]] = {}
    for project, own in by_project.items():
        said = reader.cached((UserStatements, project), partial(UserStatements, reader, project))
        found |= _changes_in(reader, own, said, message)
    return [list(found.get(statement, ())) for statement in statements]


@dataclass(frozen=True)
class _Compared(Sentences):
    """The later or the earlier sentences of a comparison. A row is -1 outside the index."""

    rows: np.ndarray
    times: np.ndarray

    def at(self, places: np.ndarray) -> "_Compared":
        texts = [self.texts[at] for at in places]
        kinds = {name: chances[places] for name, chances in self.kinds.items()}
        own, around = (v if v is None else v[places] for v in (self.vectors, self.contexts))
        return _Compared(texts, kinds, own, around, self.rows[places], self.times[places])


def _changes_in(
    reader: IndexReader, least: dict[Statement, float], said: UserStatements, message: str
) -> dict[Statement, list[Change]]:
    view, statements = reader.view, list(least)
    own_rows = np.array([-1 if one.row is None else one.row for one in statements])
    times = np.array([float(one.day.toordinal() * MINUTES) for one in statements])
    is_said = np.array([row >= 0 and view.episodes[row] for row in own_rows.tolist()])
    times[is_said] = times_of(view, own_rows[is_said])
    texts = [statement.words for statement in statements]
    rows = said.changes_after(times.min(), texts, own_rows)
    if not len(rows):
        return {}
    later = _compared(reader, rows, times_of(view, rows))
    later = later.at(np.flatnonzero(later.kinds["change"] >= _TELLS_OF_A_CHANGE))
    if not len(later.rows):
        return {}
    asked = _compared(reader, own_rows, times, statements)
    odds, lift = _odds(view, later, asked) / said.crowding, np.ones((len(later.rows), 1))
    if message and later.vectors is not None:
        likeness = later.vectors @ reader.sentence_vectors.of([Passage(message)]).T
        lift = np.exp(_OF_THE_MESSAGE * (likeness - _UNRELATED))
    # Rivals only lower a chance, so most later sentences need none to be ruled out.
    at_most = _lifted(among_rivals(odds, asked.vectors), lift)
    if not len(kept := np.flatnonzero((at_most >= list(least.values())).any(axis=1))):
        return {}
    later, odds, vectors = later.at(kept), odds[kept], asked.vectors
    if len(rows := said.states_before(later.times.max(), later.texts, own_rows)):
        rivals = _compared(reader, rows, times_of(view, rows))
        odds = np.hstack([odds, _odds(view, later, rivals) / said.crowding])
        if vectors is not None and rivals.vectors is not None:
            vectors = np.vstack([vectors, rivals.vectors])
    chances = _lifted(among_rivals(odds, vectors), lift[kept])[:, : len(statements)]
    is_found = chances >= np.maximum(FAINT, chances.max(axis=0) / 2)
    found = defaultdict(list)
    for at in np.argsort(-later.times, kind="stable"):
        for place in np.flatnonzero(is_found[at]):
            found[statements[place]].append(Change(int(later.rows[at]), float(chances[at, place])))
    return found


def _lifted(chances: np.ndarray, lift: np.ndarray) -> np.ndarray:
    """Multiplies their odds."""
    lifted: np.ndarray = chances * lift / (chances * lift + 1 - chances)
    return lifted


def _odds(view: View, later: _Compared, earlier: _Compared) -> np.ndarray:
    months = (later.times[:, None] - earlier.times) / (30 * MINUTES)
    prior = np.where(months > 0, -_FADING * np.log2(1 + np.abs(months)), -np.inf)
    new, old = later.texts, earlier.texts
    with_stems = defaultdict(list)
    for at, words in enumerate(old):
        with_stems[frozenset(informative_stems(words))].append(at)
    for own, words in zip(prior, new, strict=True):
        for at in with_stems.get(frozenset(informative_stems(words)), ()):
            if len(words) <= len(old[at]) + 2:
                own[at] = -np.inf
    # A fact or a hot line of the same day may have been made of this very message.
    is_dated_only = (earlier.rows < 0) | ~view.episodes[earlier.rows]
    is_same_day = later.times[:, None] // MINUTES == earlier.times // MINUTES
    for place, at in np.argwhere(is_same_day & is_dated_only).tolist():
        said = informative_stems(old[at]).keys()
        if len(said - terms(new[place])) <= len(said) // 4:
            prior[place, at] = -np.inf
    return replacement_odds(later, earlier, prior)


def _compared(
    reader: IndexReader, rows: np.ndarray, times: np.ndarray, statements: Sequence[Statement] = ()
) -> _Compared:
    """The `statements`, if given, are of these rows, and may be in other words than those."""
    view = reader.view
    texts = [one.words for one in statements] or [words_of(view, row) for row in rows.tolist()]
    if not reader.sentence_vectors.is_available():
        return _Compared(texts, classify(_CLASSIFIER, texts, None), None, None, rows, times)
    own, around = own_passages(view, rows[rows >= 0]), context_passages(view, rows[rows >= 0])
    for at, one in enumerate(statements):
        passage = one.passage or Passage(one.words)
        if one.row is None:
            own.insert(at, passage)
            around.insert(at, passage)
        elif one.words != words_of(view, one.row):
            own[at] = passage
    vectors, contexts = np.split(reader.sentence_vectors.of([*own, *around]), 2)
    return _Compared(texts, classify(_CLASSIFIER, texts, vectors), vectors, contexts, rows, times)
