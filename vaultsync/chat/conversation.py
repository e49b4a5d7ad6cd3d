"""One conversation of a host: its messages, and the marks that this device keeps about it.

Each hook may run in a new process, so what has happened in a conversation is recorded in SQLite.
A mark is a short string of some kind, most often a hash. No mark holds the words of a message.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from sqlite3 import Connection
from urllib.parse import quote, unquote

from vaultsync import limits
from vaultsync.chat.participants import Origin, Participant
from vaultsync.chat.transcripts.records import parse_time
from vaultsync.disk.full_disk import is_unrecorded
from vaultsync.memory.episodes.code_changes import CodeChanges
from vaultsync.memory.recall.window import ASSISTANT
from vaultsync.notes.encoding import one_line
from vaultsync.screening.exclusions import is_skipped
from vaultsync.screening.redaction import INJECTED
from vaultsync.session.call import Session
from vaultsync.settings.config import Episodes
from vaultsync.store.database import opened
from vaultsync.store.sure_time import SureTime

HostMessages = Sequence[Mapping[str, str | None]]
"""Each has a `role` (user or assistant), its `content`, and perhaps an `id` and an ISO `time`.

A reply may have its git `branch`, and the `files` that it edited, one on each line.
"""

# Masking can make a text longer.
_LONGEST = limits.QUERY_CHARACTERS // 2
_KEPT_SECONDS = 90 * 86_400
_FRESH_SECONDS = 3600
_SET_ASIDE = "hidden-word"


@dataclass(frozen=True)
class Conversation:
    """`key` comes from `conversation_key`. `participant` is the sender of the current event."""

    session: Session
    key: str
    participant: Participant

    def marks(self) -> AbstractContextManager["Marks"]:
        return open_marks(self.session, self.key)

    def marked(self, kind: "Mark") -> set[str]:
        with self.marks() as marks:
            return marks.get(kind)

    def mark(self, kind: "Mark", new: Iterable[str]) -> None:
        with self.marks() as marks:
            marks.add(kind, new)

    def is_recording(self, rules: Episodes) -> bool:
        """False in a pause, in a skipped project or chat, and while it is off the record."""
        return not (self.marked(Mark.OFF_THE_RECORD) or rules.is_paused or self.is_skipped(rules))

    def is_skipped(self, rules: Episodes) -> bool:
        sender = self.participant
        names, chats = (sender.project, sender.given_project), (sender.chat, sender.room)
        return sender.is_unattended or any(
            is_skipped(rules, name, sender.folder, chats) for name in names
        )


def hashed(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def conversation_key(origin: Origin) -> str:
    return hashed(origin["host"], origin["session"])


def short_key(key: str) -> str:
    """The form of a conversation's key that the name and frontmatter of an episode have."""
    return key[:8]


@dataclass(frozen=True)
class Message:
    """`raw` is what the host gave, and `text` its `own_text`. `id` is the host's id for it.

    A message can arrive by several routes, so it has several `keys`. It counts as taken in if any
    of them does.
    """

    speaker: str
    text: str
    keys: tuple[str, ...]
    raw: str
    id: str = ""
    time: datetime | None = None
    changes: CodeChanges = field(default_factory=CodeChanges)

    @property
    def key(self) -> str:
        return self.keys[0]

    @property
    def is_reply(self) -> bool:
        return self.speaker == ASSISTANT

    @property
    def text_hash(self) -> str:
        return hashed(self.is_reply, one_line(self.text))


def own_text(raw: str) -> str:
    """A message without the memory that was injected into it, cut to the length that is read."""
    return INJECTED.sub("", raw[: limits.QUERY_CHARACTERS]).strip()[:_LONGEST]


def parse_messages(conversation: Conversation, user: str, given: HostMessages) -> list[Message]:
    """Reads a host's list of messages. `user` is the speaker of those that are not replies.

    A message is keyed by being the first, second or later one with its words, and by its id.
    """
    messages: list[Message] = []
    counts: Counter[str] = Counter()
    host, key = conversation.participant.host, conversation.key
    for fields in given:
        role, raw, id = fields.get("role"), fields.get("content") or "", fields.get("id") or ""
        if role in ("user", ASSISTANT) and (text := own_text(raw)):
            speaker = ASSISTANT if role == ASSISTANT else user
            files = (fields.get("files") or "").splitlines()
            changes = CodeChanges(fields.get("branch") or "", tuple(files))
            message = Message(speaker, text, (), raw, id, parse_time(fields.get("time")), changes)
            counts[text_hash := message.text_hash] += 1
            keys = [hashed(key, text_hash, counts[text_hash])]
            # A uuid stays the same in a fork. A short id is unique only within its conversation.
            if id:
                keys.append(hashed(host, id, text, len(id) < 32 and key))
            messages.append(replace(message, keys=tuple(keys)))
    return messages


class Mark(StrEnum):
    """The kinds of mark. The values are stored, so they must not change."""

    IN_CONTEXT = "told"  # a line of memory that the model has in its context now
    RECALLED = "recalled"  # a line of memory that was ever given, and must not be learned back
    TAKEN_IN = "taken"  # a key of a message that has been taken in
    TEXT = "text"  # the text hash of such a message
    OWNERS_TEXT = "own"  # the same, if the owner wrote it
    EARLY = "early"  # the text hash of a message that a compaction brought before its turn did
    FAILED_TRY = "tried"  # a message's key, and the number of a failed try to take it in
    UNWRITTEN = "owed"  # a message that still has to be written to its episode
    LEFT_OUT = "out"  # a message that must not be kept, posted or learned from
    OFF_THE_RECORD = "off"  # present while the conversation is off the record
    SECRET = "secret"  # a secret that was said, to be masked wherever it is repeated
    HIDDEN_WORD = "hidden"  # a word of an encrypted or left-out sentence, to be hidden in replies
    PARTICIPANT = "seat"  # an audience that the conversation has had, or "guest" if one wrote in it
    COMPACTED = "compacted"  # the time of the last compaction
    FORGET_REQUEST = "forget"  # the text hash of a request to forget that has been carried out
    SAVED_POINT = "saved"  # a sentence that was saved before a compaction
    NOW_LINE = "now"  # a line that the conversation has put in NOW.md


@dataclass(frozen=True)
class Marks:
    """Sets of ids and hashes that one conversation keeps, by `Mark`, in one transaction."""

    database: Connection
    key: str

    def get(self, kind: Mark) -> set[str]:
        query = "SELECT mark FROM marks WHERE talk = ? AND kind = ?"
        return {row[0] for row in self.database.execute(query, (self.key, kind))}

    def in_all_conversations(self, kind: Mark) -> set[str]:
        query = "SELECT mark FROM marks WHERE kind = ?"
        return {row[0] for row in self.database.execute(query, [kind])}

    def is_taken_in(self, message_key: str) -> bool:
        """Looks in every conversation, since a fork repeats the messages of another."""
        query = "SELECT 1 FROM marks WHERE mark = ? AND kind = ?"
        return bool(self.database.execute(query, (message_key, Mark.TAKEN_IN)).fetchone())

    def add(self, kind: Mark, marks: Iterable[str]) -> None:
        self._for_each("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", kind, marks)

    def remove(self, kind: Mark, marks: Iterable[str]) -> None:
        self._for_each("DELETE FROM marks WHERE talk = ? AND kind = ? AND mark = ?", kind, marks)

    def reset(self, kind: Mark, marks: Iterable[str] = ()) -> None:
        """Leaves only these `marks` of that kind."""
        self.database.execute("DELETE FROM marks WHERE talk = ? AND kind = ?", (self.key, kind))
        self.add(kind, marks)

    def last_origin(self) -> Origin | None:
        row = self.database.execute("SELECT place FROM talks WHERE talk = ?", [self.key]).fetchone()
        return json.loads(row[0]) if row else None

    def save_origin(self, origin: Origin, time: SureTime) -> None:
        """Also drops conversations that have long been idle. Most turns write nothing."""
        execute, place = self.database.execute, json.dumps(origin, sort_keys=True)
        now, long_ago = time.start.timestamp(), time.passed.timestamp() - _KEPT_SECONDS
        row = execute("SELECT place, at FROM talks WHERE talk = ?", [self.key]).fetchone()
        if not row or row[0] != place or abs(now - row[1]) > _FRESH_SECONDS:
            execute("REPLACE INTO talks VALUES (?, ?, ?)", (self.key, place, now))
            idle = "SELECT talk FROM talks WHERE at < ?"
            execute(f"DELETE FROM marks WHERE talk IN ({idle})", [long_ago])
            execute("DELETE FROM talks WHERE at < ?", [long_ago])

    def _for_each(self, statement: str, kind: Mark, marks: Iterable[str]) -> None:
        if rows := [(self.key, kind, mark) for mark in marks]:
            self.database.executemany(statement, rows)


@contextmanager
def open_marks(session: Session, key: str) -> Iterator[Marks]:
    set_aside = list(session.repo.state_dir.glob(f"{_SET_ASIDE}.{key}.*"))
    with opened(session.repo) as database:
        marks = Marks(database, key)
        marks.add(Mark.HIDDEN_WORD, (unquote(file.name.split(".", 2)[2]) for file in set_aside))
        yield marks
    for file in () if is_unrecorded() else set_aside:
        file.unlink(missing_ok=True)


def set_aside_hidden_words(conversation: Conversation, marks: Iterable[str]) -> bool:
    """Keeps the marks as names of empty files, which a full disk mostly still takes, until
    `open_marks` can store them. Returns whether that worked."""
    folder = conversation.session.repo.state_dir
    with suppress(OSError):
        for mark in marks:
            (folder / f"{_SET_ASIDE}.{conversation.key}.{quote(mark, safe='')}").touch(0o600)
        return True
    return False
