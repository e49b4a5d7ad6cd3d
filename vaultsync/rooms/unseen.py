"""A room's catch-up: how things stand, against what that room has seen."""

from __future__ import annotations

import datetime
import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from sqlite3 import Connection

from vaultsync.errors import VaultError
from vaultsync.outbox import queue
from vaultsync.outbox.message_text import escape_markers
from vaultsync.rooms import news_subjects
from vaultsync.rooms.news_subjects import RoomScope, Subject
from vaultsync.session.room_audience import Room, room_key
from vaultsync.store.database import opened
from vaultsync.store.repository import Repository

LINES = 12
_LONGEST_TOLD = 1500
_ORDER = "blocked decision told done task run draft node digest".split()


@dataclass(frozen=True)
class News:
    """`kind` is blocked, decision, done, digest, task, run, draft, node or told."""

    kind: str
    text: str
    path: str | None = None
    uid: str | None = None


@dataclass
class Pending:
    """Once the news is given, `marks` count as seen and the `told` lines as heard."""

    news: News
    marks: list[Seen] = field(default_factory=list)
    told: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Look:
    """`passed` has changed too, and is no news to this room."""

    head: str
    pending: list[Pending]
    passed: list[Seen]
    before: dict[str, Seen]


def look(repo: Repository, around: RoomScope, today: datetime.date) -> Look:
    """`around` has not been read yet: a commit that comes meanwhile must count as a later one."""
    head, room = repo.head() or "", around.room
    with opened(repo) as database:
        since = last_head(database, room)
        before = {} if since is None else seen_by(database, room)
        outright = queue.unread_lines(database, room)
    things = {it.id: it for it in around.things()}
    changed = [it for it in things.values() if it.signature != _signature(before, it)]
    passed, near = [], []
    for thing in changed:
        old = json.loads(_signature(before, thing))
        is_near = any(around.concerns(thing.kind, it) for it in (old, thing.facts) if it)
        if is_near and thing.tell(old, thing.facts):
            near.append(thing)
        # The link that makes it this room's concern may still be on its way, in a sync.
        elif is_near or not _is_recent(thing, today):
            passed.append(thing)
    if since is None:
        fresh = _for_a_start(near, around, today)
    else:
        owed = {it.id for it in before.values() if it.owed}
        own = own_doings(repo, room, since, {it.path for it in near if it.id not in owed})
        fresh = [it for it in near if it.id in owed or it.path not in own]
    kept = {it.id for it in fresh}
    passed += (it for it in near if it.id not in kept)
    pending = [*_folded(fresh, before, outright), *_removed(repo, around, before, things)]
    pending.sort(key=lambda it: _ORDER.index(it.news.kind))
    return Look(head, pending, [*map(_mark, passed), *_moved(things, before, changed)], before)


def advance(database: Connection, room: Room, found: Look, given: list[Pending]) -> None:
    """The rest stays news, even if the room itself then changes the same note."""
    marks = {it.id: it for it in found.passed}
    for mark in (mark for it in found.pending for mark in it.marks):
        marks[mark.id] = replace(
            found.before.get(mark.id, replace(mark, signature="{}")), owed=True
        )
    marks |= {mark.id: mark for it in given for mark in it.marks}
    news = [it for it in marks.values() if it != found.before.get(it.id)]
    if news or last_head(database, room) != found.head:
        note_look(database, room, found.head, news)
    queue.mark_read(database, [number for it in given for number in it.told])


def _signature(before: dict[str, Seen], thing: Subject) -> str:
    return before[thing.id].signature if thing.id in before else "{}"


def _mark(thing: Subject) -> Seen:
    return Seen(thing.id, thing.signature, thing.path)


def _is_recent(thing: Subject, today: datetime.date) -> bool:
    return thing.day is not None and (today - thing.day).days <= 1


def _for_a_start(near: list[Subject], around: RoomScope, today: datetime.date) -> list[Subject]:
    """One block at most, of the room's own live tasks and the news since yesterday."""
    wanted = [
        it
        for it in near
        if (around.is_on_its_plate(it) or _is_recent(it, today))
        and room_key(it.maker) != around.room.key
    ]
    best = sorted(wanted, key=lambda it: (around.is_on_its_plate(it), -_ORDER.index(it.kind)))
    chosen = {it.id for it in best[-LINES:]}
    return [it for it in wanted if it.id in chosen]


def _folded(
    fresh: list[Subject], before: dict[str, Seen], outright: list[tuple[int, str, str]]
) -> list[Pending]:
    """One event may be a marker, a changed note and something told. It makes one line."""
    texts = ((n, news_subjects.cut(escape_markers(text), _LONGEST_TOLD)) for n, _, text in outright)
    pending = [Pending(News("told", text), told=[number]) for number, text in texts]
    speaking: dict[str, Pending] = {}
    by_key = defaultdict(list)
    for it, (_, key, _) in zip(pending, outright, strict=True):
        by_key[key].append(it)
    for thing in sorted(fresh, key=lambda it: (bool(it.about), it.day or datetime.date.min)):
        said = [lines[0] for key, lines in by_key.items() if thing.uid in key]
        said = said if thing.kind != "task" else []
        said += (speaking[uid] for uid in thing.about if uid in speaking)
        if not said:
            text = thing.tell(json.loads(_signature(before, thing)), thing.facts)
            pending.append(Pending(News(thing.kind, text, thing.path, thing.uid)))
            said = [pending[-1]]
        said[0].marks.append(_mark(thing))
        speaking[thing.uid] = said[0]
    return pending


def _removed(
    repo: Repository, around: RoomScope, before: dict[str, Seen], things: dict[str, Subject]
) -> Iterator[Pending]:
    """A task whose note is still there has only become private, or unreadable for a while."""
    for gone in (it for it in before.values() if it.id not in things):
        kind, _, uid = gone.id.partition(":")
        if kind == "task" and not os.path.lexists(repo.root / gone.path):
            facts = json.loads(gone.signature)
            if (
                facts
                and around.concerns(kind, facts)
                and (text := news_subjects.describe_removal(facts))
            ):
                yield Pending(News(kind, text, None, uid), [replace(gone, path="")])


def _moved(
    things: dict[str, Subject], before: dict[str, Seen], changed: list[Subject]
) -> list[Seen]:
    """Also what was owed, and has since been changed back."""
    others = things.keys() & before.keys() - {it.id for it in changed}
    return [mark for id in others if (mark := _mark(things[id])) != before[id]]


@dataclass(frozen=True)
class Seen:
    """A thing is `owed` if it was news that did not fit. `signature` is then the one before."""

    id: str
    signature: str
    path: str
    owed: bool = False


def seen_by(database: Connection, room: Room) -> dict[str, Seen]:
    rows = database.execute("SELECT id, signature, path, owed FROM seen WHERE room = ?", [room.key])
    return {row[0]: Seen(*row) for row in rows}


def last_head(database: Connection, room: Room) -> str | None:
    """The commit at its last look. With another audience it starts anew, or all that was private
    would be news."""
    found = database.execute(
        "SELECT head FROM listeners WHERE room = ? AND audience = ?", (room.key, room.audience)
    ).fetchone()
    return found[0] if found else None


def note_look(database: Connection, room: Room, head: str, seen: Iterable[Seen]) -> None:
    """What has no path any more is forgotten."""
    if last_head(database, room) is None:
        database.execute("DELETE FROM seen WHERE room = ?", [room.key])
    database.execute("REPLACE INTO listeners VALUES (?, ?, ?)", (room.key, room.audience, head))
    rows = [(room.key, it.id, it.signature, it.path, it.owed) for it in seen]
    database.executemany("REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", rows)
    database.execute("DELETE FROM seen WHERE room = ? AND path = ''", [room.key])


def answer_to(database: Connection, room: Room, request: str) -> str | None:
    found = database.execute(
        "SELECT news FROM answers WHERE room = ? AND id = ?", (_listener(room), request)
    ).fetchone()
    return found[0] if found else None


def note_answer(database: Connection, room: Room, request: str, news: str, at: float) -> None:
    row = _listener(room), request, news, at
    database.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", row)


def _listener(room: Room) -> str:
    return f"{room.key}/{room.audience}"


_FORMAT = "--format=%x01%(trailers:key=Room,valueonly,separator=%x2C)"
_LISTING = "-z --name-only --no-renames --full-history -c --no-show-signature".split()
_MOST_NAMED = 200


def own_doings(repo: Repository, room: Room, since: str, paths: Collection[str]) -> set[str]:
    """Those of the paths that no one else has touched outside the commit `since` and its past.

    That is a set of commits, whatever their dates. In doubt, a change is someone else's.
    """
    if not (paths and since):
        return set()
    named = sorted(paths if len(paths) <= _MOST_NAMED else {it.split("/")[0] for it in paths})
    makers: dict[str, set[str]] = defaultdict(set)
    try:
        maker = ""
        for part in repo.git.stream("log", *_LISTING, _FORMAT, f"{since}..HEAD", "--", *named):
            if (part := part.lstrip("\n")).startswith("\x01"):
                maker = room_key(part[1:])
            else:
                makers[part].add(maker)
        if own := {path for path in paths if makers[path] == {room.key}}:
            edited = ("diff", "-z", "--name-only", "--no-renames", "HEAD", "--", *named)
            own -= set(repo.git.stream(*edited))
    except VaultError:
        return set()
    return own
