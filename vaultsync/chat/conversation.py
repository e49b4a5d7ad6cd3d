"""What has passed in each conversation, as hashes. It outlasts a process, and holds no words."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from sqlite3 import Connection
from typing import Literal

from vaultsync import limits
from vaultsync.chat.participants import Origin
from vaultsync.chat.transcripts import parse_time
from vaultsync.memory.episodes.redaction import INJECTED
from vaultsync.memory.recall.window import ASSISTANT
from vaultsync.notes.encoding import one_line

Kind = Literal[
    "told",
    "recalled",
    "taken",
    "text",
    "own",
    "early",
    "saved",
    "now",
    "seat",
    "tried",
    "out",
    "off",
    "owed",
    "secret",
    "hidden",
    "compacted",
]
"""What is `told` is in the model's context; what was ever `recalled` must not be learned back.
A message is `taken` by its id and by its `text`; it is the owner's `own`, or came `early`, with a
compaction in the middle of its turn. A sentence was `saved`, perhaps as a line of `now`. A message
was left `out`, or is `owed` to its episode; the conversation is `off` the record. A `secret` was
told in it, a word of it is `hidden` in later replies, and it was last `compacted` at some time."""

_KEPT_SECONDS = 90 * 86_400
_FRESH_SECONDS = 3600


def hashed(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def of(database: Connection, talk: str, kind: Kind) -> set[str]:
    rows = database.execute("SELECT mark FROM marks WHERE talk = ? AND kind = ?", (talk, kind))
    return {row[0] for row in rows}


def of_all(database: Connection, kind: Kind) -> set[str]:
    return {row[0] for row in database.execute("SELECT mark FROM marks WHERE kind = ?", [kind])}


def is_taken(database: Connection, mark: str) -> bool:
    """In any conversation: one that is forked or resumed repeats the messages of another."""
    asked = "SELECT 1 FROM marks WHERE mark = ? AND kind = 'taken'"
    return bool(database.execute(asked, [mark]).fetchone())


def add(database: Connection, talk: str, kind: Kind, marks: Iterable[str]) -> None:
    if rows := [(talk, kind, mark) for mark in marks]:
        database.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", rows)


def remove(database: Connection, talk: str, kind: Kind, marks: Iterable[str]) -> None:
    if rows := [(talk, kind, mark) for mark in marks]:
        database.executemany("DELETE FROM marks WHERE talk = ? AND kind = ? AND mark = ?", rows)


def drop(database: Connection, talk: str, kind: Kind) -> None:
    database.execute("DELETE FROM marks WHERE talk = ? AND kind = ?", (talk, kind))


def last_place(database: Connection, talk: str) -> Origin | None:
    found = database.execute("SELECT place FROM talks WHERE talk = ?", [talk]).fetchone()
    return json.loads(found[0]) if found else None


def note_place(database: Connection, talk: str, where: Origin, at: float) -> None:
    """Most turns change nothing, and then nothing is written."""
    place = json.dumps(where, sort_keys=True)
    found = database.execute("SELECT place, at FROM talks WHERE talk = ?", [talk]).fetchone()
    if not found or found[0] != place or at - found[1] > _FRESH_SECONDS:
        database.execute("REPLACE INTO talks VALUES (?, ?, ?)", (talk, place, at))
        idle = "SELECT talk FROM talks WHERE at < ?"
        database.execute(f"DELETE FROM marks WHERE talk IN ({idle})", [at - _KEPT_SECONDS])
        database.execute("DELETE FROM talks WHERE at < ?", [at - _KEPT_SECONDS])


HostMessages = Sequence[Mapping[str, str | None]]
"""Each has a `role` (user or assistant), its `content`, and perhaps an `id` and an ISO `time`."""

# Masking can make a text longer.
_LONGEST = limits.QUERY_CHARACTERS // 2


@dataclass(frozen=True)
class Message:
    """It counts as taken in if any of its `keys` does. `text` is the `spoken` part of `whole`."""

    speaker: str
    text: str
    keys: tuple[str, ...]
    whole: str
    id: str = ""
    time: datetime | None = None

    @property
    def is_reply(self) -> bool:
        return self.speaker == ASSISTANT

    @property
    def wording(self) -> str:
        return hashed(self.is_reply, one_line(self.text))


def spoken(text: str) -> str:
    """Without the memory that a host has put into the message, and cut to what can be read."""
    return INJECTED.sub("", text[: limits.QUERY_CHARACTERS]).strip()[:_LONGEST]


def talk_of(where: Origin) -> str:
    return hashed(where["host"], where["session"])


def conversation_of(talk: str) -> str:
    """As an episode's frontmatter has it."""
    return talk[:8]


def read_messages(where: Origin, speaker: str, messages: HostMessages) -> list[Message]:
    """Each is known by its id, and by being the first, second or later one with its words."""
    found: list[Message] = []
    counts: Counter[str] = Counter()
    talk = talk_of(where)
    for given in messages:
        role, whole, id = given.get("role"), given.get("content") or "", given.get("id") or ""
        if role in ("user", ASSISTANT) and (text := spoken(whole)):
            said_by, time = (
                ASSISTANT if role == ASSISTANT else speaker,
                parse_time(given.get("time")),
            )
            message = Message(said_by, text, (), whole, id, time)
            counts[wording := message.wording] += 1
            keys = [hashed(talk, wording, counts[wording])]
            # A uuid is the same in a fork of the conversation. A short id may be another's too.
            if id:
                keys.append(hashed(where["host"], id, text, len(id) < 32 and talk))
            found.append(replace(message, keys=tuple(keys)))
    return found
