"""The outbox itself. A wake-up is `waiting`, then `sent`, or `dropped` if it has nowhere to go."""

from dataclasses import dataclass
from sqlite3 import Connection

from vaultsync.notes.encoding import one_line
from vaultsync.notes.encrypted_text import UNREADABLE
from vaultsync.session.room_audience import Room
from vaultsync.store.database import execute, select
from vaultsync.store.repository import Repository

_FIRST_PAUSE = 5.0
LONGEST_PAUSE = 900.0
# A row with this for its part marks a key as withdrawn.
_WITHDRAWN = -1


@dataclass(frozen=True)
class WakeUp:
    """`key` is the same on every attempt. `uid` names the marker, task, run or decision."""

    number: int
    room: str
    key: str
    uid: str
    text: str
    private: bool
    at: float
    attempts: int
    next_try: float
    failure: str


def add(
    database: Connection, room: Room, text: str, key: str, uid: str, private: bool, at: float
) -> None:
    database.execute(
        "INSERT OR IGNORE INTO outbox (room, name, key, uid, text, private, at) "
        "VALUES (?, ?, ?, ?, seal(?), ?, ?)",
        (room.key, room.name, key, uid, text, private, at),
    )


def waiting(repo: Repository) -> dict[str, list[WakeUp]]:
    """By the key of the room, oldest first."""
    query = (
        "SELECT room, number, name, key, uid, ifnull(unseal(text), ?), private, at, attempts, "
        "next_try, failure FROM outbox WHERE state = 'waiting' ORDER BY number"
    )
    rooms: dict[str, list[WakeUp]] = {}
    for room, *row in select(repo, query, UNREADABLE):
        rooms.setdefault(room, []).append(WakeUp(*row))
    return rooms


def rooms_with(repo: Repository, state: str, keys: list[str]) -> list[str]:
    """Returns the room's name for each of these wake-ups that is in that state."""
    query = "SELECT name FROM outbox WHERE key = ? AND state = ?"
    return [name for key in dict.fromkeys(keys) for (name,) in select(repo, query, key, state)]


def pause_after(attempts: int) -> float:
    """The first retry is at the next chance. After that the pause doubles."""
    return 0.0 if attempts < 2 else min(LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** min(attempts - 2, 20))


def record_attempt(repo: Repository, wake_up: WakeUp, next_try: float, failure: str) -> None:
    update = "UPDATE outbox SET attempts = ?, next_try = ?, failure = ? WHERE number = ?"
    execute(repo, update, (wake_up.attempts + 1, next_try, failure, wake_up.number))


def close(repo: Repository, wake_up: WakeUp, state: str) -> None:
    """The key stays, so that it still counts once."""
    update = "UPDATE outbox SET state = ?, text = '', failure = '' WHERE number = ?"
    execute(repo, update, (state, wake_up.number))


def has_news(database: Connection, room: Room, key: str) -> bool:
    """Was news with this key ever queued for the room?"""
    query = "SELECT 1 FROM told WHERE room = ? AND key = ?"
    return bool(database.execute(query, (room.key, key)).fetchone())


def add_unread(
    database: Connection, room: Room, text: str, key: str, private: bool, at: float
) -> None:
    """Line by line, so that a long text can be given in parts. A known key adds nothing."""
    if not has_news(database, room, key):
        lines = filter(None, (one_line(line).removeprefix("- ") for line in text.split("\n")))
        rows = [(room.key, key, part, line, private, at) for part, line in enumerate(lines)]
        database.executemany("INSERT OR IGNORE INTO told VALUES (?, ?, ?, seal(?), ?, ?)", rows)


def unread_lines(database: Connection, room: Room) -> list[tuple[int, str, str]]:
    """The number, key and text of each line, oldest first."""
    return database.execute(
        "SELECT rowid, key, ifnull(unseal(text), ?) FROM told WHERE room = ? AND text != '' "
        "AND (? OR NOT private) ORDER BY rowid",
        (UNREADABLE, room.key, room.hears_private),
    ).fetchall()


def mark_read(database: Connection, numbers: list[int]) -> None:
    """The key stays, so that it still counts once."""
    database.executemany("UPDATE told SET text = '' WHERE rowid = ?", [(n,) for n in numbers])


def withdraw(database: Connection, room: Room, key: str, at: float) -> tuple[bool, bool]:
    """Drops what still waits under `key`. Returns whether the room has read it, and whether it
    may have been woken with it."""
    own, where = (room.key, key), "WHERE room = ? AND key = ?"
    read = database.execute(f"SELECT 1 FROM told {where} AND text = ''", own).fetchone()
    tried = f"SELECT 1 FROM outbox {where} AND (state = 'sent' OR attempts)"
    woken = database.execute(tried, own).fetchone()
    database.execute(f"UPDATE told SET text = '' {where}", own)
    database.execute(
        f"UPDATE outbox SET state = 'dropped', text = '' {where} AND state = 'waiting'", own
    )
    mark = (*own, _WITHDRAWN, at)
    database.execute("INSERT OR IGNORE INTO told VALUES (?, ?, ?, '', 0, ?)", mark)
    return bool(read), bool(woken)


def usable_key(database: Connection, room: Room, key: str) -> str:
    """What was withdrawn is news again when it is done again, so it needs a new key."""
    query = "SELECT 1 FROM told WHERE room = ? AND key = ? AND part = ?"
    while database.execute(query, (room.key, key, _WITHDRAWN)).fetchone():
        key += ":again"
    return key
