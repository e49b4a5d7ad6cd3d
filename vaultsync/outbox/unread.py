"""What a room was told outright, and keeps for its next catch-up."""

from sqlite3 import Connection

from vaultsync.notes.encoding import one_line
from vaultsync.session.room_audience import Room


def add(database: Connection, room: Room, text: str, key: str, private: bool, at: float) -> None:
    """Line by line, so that a long text can be heard in parts. A known key adds nothing."""
    known = database.execute("SELECT 1 FROM told WHERE room = ? AND key = ?", (room.key, key))
    if not known.fetchone():
        lines = filter(None, (one_line(it).removeprefix("- ") for it in text.split("\n")))
        rows = [(room.key, key, part, line, private, at) for part, line in enumerate(lines)]
        database.executemany("INSERT OR IGNORE INTO told VALUES (?, ?, ?, ?, ?, ?)", rows)


def unheard(database: Connection, room: Room) -> list[tuple[int, str, str]]:
    """The number, key and text of each line, oldest first."""
    return database.execute(
        "SELECT rowid, key, text FROM told WHERE room = ? AND text != '' "
        "AND (? OR NOT private) ORDER BY rowid",
        (room.key, room.hears_private),
    ).fetchall()


def mark_heard(database: Connection, numbers: list[int]) -> None:
    """The key stays, so that it still counts once."""
    database.executemany("UPDATE told SET text = '' WHERE rowid = ?", [(n,) for n in numbers])
