"""Works out a room's news, by comparing the notes with what that room has seen of them."""

import datetime
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from sqlite3 import Connection

from vaultsync.errors import VaultError
from vaultsync.language.wording import shorten
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox import queue
from vaultsync.outbox.message_text import escape_markers
from vaultsync.privacy.device_secrets import device_key, seal, unseal
from vaultsync.privacy.encryption import Key
from vaultsync.rooms.news_subjects import RoomScope, Subject, describe_removal
from vaultsync.session.call import Call
from vaultsync.session.room_audience import Room, room_key
from vaultsync.store.database import opened
from vaultsync.store.repository import Repository
from vaultsync.work.tasks.task_records import read_task_records

LINES = 12
_LONGEST_NOTIFICATION = 1500
_LOG_FORMAT = "--format=%x01%(trailers:key=Room,valueonly,separator=%x2C)"
_LISTING = "-z --name-only --no-renames --full-history -c --no-show-signature".split()
_MOST_NAMED = 200
_HASH_DIGITS = 16
_ORDER = "blocked decision told done task run draft node digest".split()


@dataclass(frozen=True)
class News:
    """`kind` is blocked, decision, done, digest, task, run, draft, node or told."""

    kind: str
    text: str
    path: str | None = None
    uid: str | None = None


@dataclass(frozen=True)
class Seen:
    """What a room has seen of a subject. It is `owed` if it was news that did not fit into the
    catch-up, and `signature` is then the one before the change. `version` is as it is stored."""

    id: str
    signature: str
    path: str
    owed: bool = False
    version: str = ""


@dataclass
class Pending:
    """Once the news is given, `marks` count as seen, and the queued lines in `unread` as read."""

    news: News
    marks: list[Seen] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)


@dataclass
class _Signatures:
    """A signature has the words of its subject, so it is stored encrypted. A keyed hash goes before
    it, so that only those that have changed need decrypting. A task's version follows the hash, so
    that one which has not changed needs no signature at all."""

    repo: Repository

    @cached_property
    def _key(self) -> Key:
        return device_key(self.repo.state_dir)

    @cached_property
    def _version_key(self) -> bytes:
        return self._key.derived("versions")

    def stored(self, mark: Seen) -> str:
        sealed = seal(self.repo.state_dir, mark.signature)
        return f"{self._hash(mark.signature)}{mark.version} {sealed}"

    def keyed(self, version: str) -> str:
        """Returns a version as it may be stored."""
        keyed = hashlib.blake2b(version.encode(), key=self._version_key, digest_size=8)
        return version and keyed.hexdigest()

    @staticmethod
    def version_in(stored: str) -> str:
        return "" if stored.startswith("{") else stored[_HASH_DIGITS : stored.find(" ")]

    def mark(self, subject: Subject) -> Seen:
        return Seen(subject.id, subject.signature, subject.path, False, self.keyed(subject.version))

    def read(self, stored: str, now: Subject | None) -> str:
        """An older release stored it in the clear."""
        if stored.startswith("{"):
            return stored
        if now and stored.startswith(self._hash(signature := now.signature)):
            return signature
        return unseal(self.repo.state_dir, stored.partition(" ")[2]) or "{}"

    def _hash(self, signature: str) -> str:
        return self._key.derived(ascii(signature)).hex()[:_HASH_DIGITS]


@dataclass(frozen=True)
class Unseen:
    """`skipped` has changed too, but is no news to this room."""

    head: str
    pending: list[Pending]
    skipped: list[Seen]
    before: dict[str, Seen]
    signatures: _Signatures


def look(call: Call, room: Room) -> Unseen:
    # The head is read before the notes: a commit that comes meanwhile must count as a later one.
    repo, today = call.session.repo, call.now.date()
    head = repo.head() or ""
    with opened(repo) as database:
        since, unread = last_head(database, room), queue.unread_lines(database, room)
        query = "SELECT id, signature, path, owed FROM seen WHERE room = ?"
        rows = [] if since is None else database.execute(query, [room.key]).fetchall()
    scope, signatures = RoomScope(call, room), _Signatures(repo)
    tasks = {f"task:{record.task.uid}": record for record in read_task_records(call).values()}
    changed_rows = []
    for row in rows:
        id, stored, _, owed = row
        record = None if owed else tasks.get(id)
        if record and signatures.version_in(stored) == signatures.keyed(record.version):
            del tasks[id]
        else:
            changed_rows.append(row)
    subjects = {subject.id: subject for subject in scope.subjects(tasks.values())}
    before = {}
    for id, stored, path, owed in changed_rows:
        signature = signatures.read(stored, subjects.get(id))
        before[id] = Seen(id, signature, path, owed, signatures.version_in(stored))
    skipped: list[Seen] = []
    relevant: dict[str, Subject] = {}
    texts: dict[str, str] = {}
    for id, subject in subjects.items():
        signature = before[id].signature if id in before else "{}"
        if signature == subject.signature:
            # Its note has moved or has a new version, or it was owed and is changed back by now.
            skipped += [mark] if (mark := signatures.mark(subject)) != before[id] else []
            continue
        old = json.loads(signature)
        concerns = any(
            scope.concerns(subject.kind, facts) for facts in (old, subject.facts) if facts
        )
        if concerns and (text := subject.describe(old, subject.facts)):
            relevant[id], texts[id] = subject, text
        # The link that makes it this room's concern may still be on its way, in a sync.
        elif concerns or not _is_recent(subject, today):
            skipped.append(signatures.mark(subject))
    if since is None:
        fresh = _first_news(relevant.values(), room, today)
    else:
        owed = {seen.id for seen in before.values() if seen.owed}
        paths = {subject.path for id, subject in relevant.items() if id not in owed}
        own = _changed_only_by(repo, room, since, paths)
        fresh = {id for id, subject in relevant.items() if id in owed or subject.path not in own}
    skipped += (signatures.mark(subject) for id, subject in relevant.items() if id not in fresh)
    news = [relevant[id] for id in relevant if id in fresh]
    pending = _one_line_per_event(news, texts, unread, signatures)
    # A shared room could otherwise tell a task that was removed from one that became private.
    if call.audience.is_owner:
        pending += _removed_tasks(repo, scope, (before[id] for id in before if id not in subjects))
    pending.sort(key=lambda line: _ORDER.index(line.news.kind))
    return Unseen(head, pending, skipped, before, signatures)


def mark_seen(database: Connection, room: Room, unseen: Unseen, given: list[Pending]) -> None:
    """What was not `given` stays news, even if the room itself then changes the same note."""
    marks = {mark.id: mark for mark in unseen.skipped}
    for mark in (mark for line in unseen.pending for mark in line.marks):
        old = unseen.before.get(mark.id, replace(mark, signature="{}"))
        marks[mark.id] = replace(old, owed=True)
    marks |= {mark.id: mark for line in given for mark in line.marks}
    rows = [
        (room.key, mark.id, unseen.signatures.stored(mark), mark.path, mark.owed)
        for mark in marks.values()
        if mark != unseen.before.get(mark.id)
    ]
    if (head := last_head(database, room)) is None:
        database.execute("DELETE FROM seen WHERE room = ?", [room.key])
    if rows or head != unseen.head:
        listener = room.key, room.audience, unseen.head
        database.execute("REPLACE INTO listeners VALUES (?, ?, ?)", listener)
        database.executemany("REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", rows)
        # A removed task has no path, and is forgotten once the room has been told.
        database.execute("DELETE FROM seen WHERE room = ? AND path = ''", [room.key])
    queue.mark_read(database, [number for line in given for number in line.unread])


def _is_recent(subject: Subject, today: datetime.date) -> bool:
    return subject.day is not None and (today - subject.day).days <= 1


def _first_news(subjects: Iterable[Subject], room: Room, today: datetime.date) -> set[str]:
    """Returns the ids for a room's first catch-up: one block at most, of its own live tasks and the
    news since yesterday."""

    def is_own_task(subject: Subject) -> bool:
        facts = subject.facts
        return room_key(facts.get("owner")) == room.key and facts.get("state") in LIVE

    by_others = (subject for subject in subjects if room_key(subject.maker) != room.key)
    wanted = (
        subject for subject in by_others if is_own_task(subject) or _is_recent(subject, today)
    )
    ranked = sorted(wanted, key=lambda subject: (is_own_task(subject), -_ORDER.index(subject.kind)))
    return {subject.id for subject in ranked[-LINES:]}


def _one_line_per_event(
    subjects: list[Subject],
    texts: dict[str, str],
    unread: list[tuple[int, str, str]],
    signatures: _Signatures,
) -> list[Pending]:
    """One event may leave a marker, a changed note and a notification. They make one line."""
    pending: list[Pending] = []
    by_key: dict[str, Pending] = {}
    by_uid: dict[str, Pending] = {}
    for number, key, text in unread:
        text = shorten(escape_markers(text), _LONGEST_NOTIFICATION)
        pending.append(Pending(News("told", text), unread=[number]))
        by_key.setdefault(key, pending[-1])
    for subject in sorted(subjects, key=lambda s: (bool(s.about), s.day or datetime.date.min)):
        same = [
            line for key, line in by_key.items() if subject.kind != "task" and subject.uid in key
        ]
        same += (by_uid[uid] for uid in subject.about if uid in by_uid)
        if not same:
            same = [Pending(News(subject.kind, texts[subject.id], subject.path, subject.uid))]
            pending += same
        same[0].marks.append(signatures.mark(subject))
        by_uid[subject.uid] = same[0]
    return pending


def _removed_tasks(repo: Repository, scope: RoomScope, gone: Iterable[Seen]) -> Iterator[Pending]:
    """A task whose note is still there is only unreadable for a while."""
    for seen in gone:
        kind, _, uid = seen.id.partition(":")
        if kind == "task" and not os.path.lexists(repo.root / seen.path):
            facts = json.loads(seen.signature)
            if facts and scope.concerns(kind, facts) and (text := describe_removal(facts)):
                yield Pending(News(kind, text, None, uid), [replace(seen, path="")])


def last_head(database: Connection, room: Room) -> str | None:
    """Returns the commit at the room's last catch-up. With another audience a room starts anew, or
    all that was private would be news."""
    query = "SELECT head FROM listeners WHERE room = ? AND audience = ?"
    return next((row[0] for row in database.execute(query, (room.key, room.audience))), None)


def _changed_only_by(repo: Repository, room: Room, since: str, paths: Collection[str]) -> set[str]:
    """Returns the paths that only this room has changed, outside the commit `since` and its past.

    That is a set of commits, whatever their dates. In doubt, a change is someone else's.
    """
    if not (paths and since):
        return set()
    named = sorted(paths if len(paths) <= _MOST_NAMED else {p.split("/")[0] for p in paths})
    makers: dict[str, set[str]] = defaultdict(set)
    try:
        maker = ""
        for part in repo.git.stream("log", *_LISTING, _LOG_FORMAT, f"{since}..HEAD", "--", *named):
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
