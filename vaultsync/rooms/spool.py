"""The raw messages. They stay on this device, encrypted, and only for a few days."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from sqlite3 import Connection

from vaultsync.notes.task_format import PERSON
from vaultsync.session.call import Call
from vaultsync.session.room_audience import room_key
from vaultsync.store.database import execute, select
from vaultsync.store.repository import Repository
from vaultsync.store.sure_time import SureTime

# Keys outlast their text, since they are what keeps a repeat from counting twice.
_KEYS_LAST = timedelta(days=90)
_ANSWERS_LAST = timedelta(days=1)
_AHEAD_SECONDS = 2 * 86_400
_COLUMNS = "id, room, speaker, text, at, private, outcome, digested"
_SELECT = (
    "SELECT id, room, speaker, ifnull(unseal(text), ''), at, private, unseal(outcome), digested "
    "FROM spool"
)


@dataclass(frozen=True)
class Message:
    """`room` is a name. `outcome` is None until all that the message asks for has been done."""

    id: str
    room: str
    speaker: str
    text: str
    at: float
    private: bool
    outcome: str | None = None
    digested: bool = False

    @property
    def is_by_person(self) -> bool:
        return self.speaker == PERSON

    def time(self, now: datetime) -> datetime:
        return datetime.fromtimestamp(self.at, now.tzinfo)


def add(database: Connection, message: Message) -> Message:
    """Returns the message that has this id, which is an earlier one if there is one."""
    database.execute(
        f"INSERT OR IGNORE INTO spool ({_COLUMNS}) VALUES (?, ?, ?, seal(?), ?, ?, seal(?), ?)",
        tuple(vars(message).values()),
    )
    return Message(*database.execute(f"{_SELECT} WHERE id = ?", [message.id]).fetchone())


def spool_id(room: str, id: str) -> str:
    return f"{room_key(room)}/{id}"


def note_source(database: Connection, room: str, id: str, project: str, episode: str) -> None:
    """Records where a message was said and where it is kept, before it is posted."""
    row = spool_id(room, id), project, episode
    database.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", row)


def sources(repo: Repository) -> dict[str, tuple[str, str]]:
    """Returns the project and the episode of the messages that came by a hook, by their ids."""
    rows = select(repo, "SELECT id, project, episode FROM sources")
    return {id: (project, episode) for id, project, episode in rows}


def messages(call: Call) -> list[Message]:
    """Returns those that have not expired."""
    return _select(call.session.repo, "at >= ?", _oldest(call.now, call.settings.rooms.spool_days))


def unfinished(repo: Repository) -> list[Message]:
    return _select(repo, "outcome IS NULL")


def _select(repo: Repository, condition: str, *values: object) -> list[Message]:
    rows = select(repo, f"{_SELECT} WHERE {condition} ORDER BY rowid", *values)
    return [Message(*row) for row in rows]


def forget(repo: Repository, message: Message) -> None:
    execute(repo, "DELETE FROM spool WHERE id = ?", [message.id])


def note_outcome(repo: Repository, message: Message, outcome: str) -> None:
    execute(repo, "UPDATE spool SET outcome = seal(?) WHERE id = ?", (outcome, message.id))


def note_digested(repo: Repository, digested: list[Message]) -> None:
    execute(repo, "UPDATE spool SET digested = 1 WHERE id = ?", *([m.id] for m in digested))


def expire(database: Connection, time: SureTime, days: int) -> None:
    """A wake-up that still waits never expires."""
    now, start = time.passed, time.start.timestamp()
    # What was said while the clock was ahead would otherwise stay until that day came.
    database.execute("UPDATE spool SET at = ? WHERE at > ?", (start, start + _AHEAD_SECONDS))
    long_ago = (now - _KEYS_LAST).timestamp()
    expired = "SELECT id FROM spool WHERE at < ?"
    database.execute(f"DELETE FROM sources WHERE id IN ({expired})", (_oldest(now, days),))
    database.execute("DELETE FROM spool WHERE at < ?", (_oldest(now, days),))
    database.execute("DELETE FROM answers WHERE at < ?", ((now - _ANSWERS_LAST).timestamp(),))
    database.execute("DELETE FROM told WHERE at < ?", (long_ago,))
    database.execute("DELETE FROM outbox WHERE at < ? AND state != 'waiting'", (long_ago,))


def _oldest(now: datetime, days: int) -> float:
    return now.timestamp() - days * 86_400


def last_text(database: Connection, room: str, speaker: str) -> str:
    asked = (
        "SELECT unseal(text) FROM spool WHERE room = ? AND speaker = ? ORDER BY rowid DESC LIMIT 1"
    )
    return next((row[0] or "" for row in database.execute(asked, (room, speaker))), "")
