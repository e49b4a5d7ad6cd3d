"""Lists and searches the episodes. It reads only the index, so years of them cost little."""

import datetime
from collections import Counter
from dataclasses import dataclass

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import moved_rows, project_at
from vaultsync.index.query import Query
from vaultsync.index.ranking.rank import rank
from vaultsync.index.search import Filters, Hit, allowed_rows, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.recall.plain_text import cut
from vaultsync.memory.scope import CHATS, EVERYWHERE, parse_scope, project_in, scope_of_talk

_OPENING_CHARACTERS, _OPENING_ROWS = 160, 4
_DAYS = datetime.date.max.toordinal() + 1


@dataclass(frozen=True)
class ListedEpisode:
    """One conversation on one day. Its first message is at `line`, and begins with `opening`."""

    path: str
    line: int
    day: datetime.date
    time: datetime.time | None
    project: str
    opening: str
    messages: int


@dataclass(frozen=True)
class EpisodeList:
    """`items` are a part of the `total` that fit. `scopes` counts all conversations by where they
    were held, the place of the latest first."""

    items: list[ListedEpisode]
    total: int
    scopes: dict[str, int]


@dataclass(frozen=True)
class SaidHit:
    """A sentence that a search has found, as plain `words`."""

    hit: Hit
    words: str
    project: str


def time_of(minute: int) -> datetime.time | None:
    """A message that has no time counts as of midnight."""
    return datetime.time(*divmod(minute, 60)) if 0 < minute < 24 * 60 else None


def list_episodes(
    reader: IndexReader, scope: str, until: datetime.date | None, page: slice
) -> EpisodeList:
    view = reader.view
    opens = view["opens_message"] & (view["day"] > 0)
    every, _ = _conversations(view, opens & _allowed(reader, "", None))
    projects = Counter(view.notes[number].project for number in view["note"][every].tolist())
    rows, counts = _conversations(view, opens & _allowed(reader, scope, until))
    items = [
        ListedEpisode(
            view.note(row).path,
            int(view["line"][row]),
            datetime.date.fromordinal(int(view["day"][row])),
            time_of(int(view["minute"][row])),
            project_at(view, row),
            _opening(view, row),
            count,
        )
        for row, count in zip(rows[page].tolist(), counts[page].tolist(), strict=True)
    ]
    scopes = {scope_of_talk(project): count for project, count in projects.items()}
    return EpisodeList(items, len(rows), scopes)


def _conversations(view: View, openings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the number of messages of each note on each day, the latest first."""
    rows = np.flatnonzero(openings)
    keys = view["note"][rows].astype(np.int64) * _DAYS + view["day"][rows]
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    rows = rows[firsts]
    order = np.lexsort((rows, view["minute"][rows], view["day"][rows]))[::-1]
    return rows[order], counts[order]


def _opening(view: View, row: int) -> str:
    exchange = view.exchange_rows(row)
    own = exchange[(exchange >= row) & (view.replies[exchange] == view.replies[row])]
    text = " ".join(words_of(view, at) for at in own[:_OPENING_ROWS].tolist())
    return cut(text, _OPENING_CHARACTERS) if text.strip() else ""


def search_episodes(
    reader: IndexReader, query: Query, scope: str, until: datetime.date | None, limit: int
) -> list[SaidHit]:
    view = reader.view
    allowed = allowed_rows(reader, Filters(), query.phrases) & _allowed(reader, scope, until)
    ranked = rank(reader, query, allowed & (view["kind"] != Kind.FIELD), limit)[:limit]
    return [
        SaidHit(
            hit_at(view, one.row, one.score), words_of(view, one.row), project_at(view, one.row)
        )
        for one in ranked
    ]


def _allowed(reader: IndexReader, scope: str, until: datetime.date | None) -> np.ndarray:
    view, projects = reader.view, reader.projects
    rows: np.ndarray = view.episodes & view.visible
    if (scope := parse_scope(scope or EVERYWHERE)) == CHATS:
        rows &= ~projects.rows_of(
            {*projects.all, *(project_at(view, at) for at in moved_rows(view))}
        )
    elif project := project_in(scope):
        rows &= projects.rows_of([project])
    if until:
        rows &= view["day"] <= until.toordinal()
    return rows
