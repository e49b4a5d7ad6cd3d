"""What each room has seen on this device: a signature for each thing, and never a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Connection

from vaultsync.session.room_audience import Room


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
