"""The text of one file to its messages. Pure."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from vaultsync.chat import marks
from vaultsync.chat.host_messages import conversation_of
from vaultsync.chat.projects import project_of
from vaultsync.chat.transcripts import spoken_in
from vaultsync.importing.times import read_time
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.dates import split_dated

PERSON, ASSISTANT = "user", "assistant"
_ROLES = {
    "human": PERSON,
    "me": PERSON,
    "ai": "assistant",
    "bot": "assistant",
    "model": "assistant",
}
_NOT_SPEECH = ("system", "developer", "tool", "toolresult", "function", "session_meta")
_TIME_KEYS = ("time", "timestamp", "created_at", "ts", "date")
_project_of = lru_cache(maxsize=1000)(project_of)
_SEPARATOR = re.compile(rf"^[^\S\n]*{HERMES_SEPARATOR}[^\S\n]*$", re.M)


@dataclass(frozen=True, slots=True)
class Message:
    """`mark` tells it from others with the same words. It is the same wherever it is read, and
    whatever its file is called. `topic` names the note, with the day. If it `is_unique`, a second
    one with the same mark is a copy. `conversation` and `folder` are Claude Code's."""

    role: str
    text: str
    time: date
    mark: str
    topic: str
    host: str
    is_unique: bool = False
    conversation: str = ""
    folder: str = ""

    @property
    def kind(self) -> str:
        return self.role.lower()

    @property
    def project(self) -> str:
        return _project_of(self.folder)


@dataclass(frozen=True)
class BadLine:
    number: int
    cause: str
    remedy: str


class _UnreadableError(Exception):
    """Carries the cause and the remedy."""


Read = Iterator[Message | BadLine]


def has_separators(text: str) -> bool:
    return HERMES_SEPARATOR in text and bool(_SEPARATOR.search(text))


def hermes_memories(text: str, saved: datetime, topic: str) -> Read:
    """Hermes dates nothing, so an entry is as old as its file, unless it says otherwise."""
    for entry in filter(None, map(str.strip, _SEPARATOR.split(text))):
        day = split_dated(entry)[0]
        yield Message("Hermes", entry, day or saved, "", topic, "hermes")


def records(text: str) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each line that is not blank, with its number. None stands for what is no JSON object."""
    # Not splitlines: JSON may hold U+2028 as it is.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip().lstrip("\ufeff"):
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                record = None
            yield number, record if isinstance(record, dict) else None


def _each(text: str, read: Callable[[dict[str, Any]], Message | None]) -> Read:
    for number, record in records(text):
        try:
            if record is None:
                raise _UnreadableError("It is not a JSON object.", "Put one object on each line.")
            if message := read(record):
                yield message
        except _UnreadableError as error:
            yield BadLine(number, *error.args)


def claude_transcript(text: str) -> Read:
    return _each(text, _of_claude)


def chat_log(text: str) -> Read:
    return _each(text, _of_chat)


def _of_claude(record: dict[str, Any]) -> Message | None:
    if not (spoken := spoken_in(record)):
        return None
    time = _time(spoken.time or record.get("timestamp"))
    session, folder = str(record.get("sessionId") or ""), str(record.get("cwd") or "")
    topic = f"Claude Code {re.sub(r'[^A-Za-z0-9]', '', session)[:8]}".strip()
    conversation = session and conversation_of(marks.hashed("claude", session))
    mark = spoken.uuid or _mark(time)
    return Message(
        spoken.role,
        spoken.text,
        time,
        mark,
        topic,
        "claude",
        bool(spoken.uuid),
        conversation,
        folder,
    )


def _of_chat(record: dict[str, Any]) -> Message | None:
    record = {key.strip().lower(): value for key, value in record.items()}
    if "type" in record and "role" not in record:
        # An OpenClaw session wraps each message, and has other records between them.
        if record["type"] != "message" or not isinstance(inner := record.get("message"), dict):
            return None
        record = inner | {"timestamp": record.get("timestamp") or inner.get("timestamp")}
    role, name = record.get("role"), record.get("name")
    if not (isinstance(role, str) and role.strip()) or "content" not in record:
        raise _UnreadableError("It has no role or no content.", "Give role, content and time.")
    role = role.strip()
    if role.lower() in _NOT_SPEECH or not (text := _words(record["content"]).strip()):
        return None
    time = _time(next((record[key] for key in _TIME_KEYS if record.get(key) is not None), None))
    role = name if isinstance(name, str) and name.strip() else _ROLES.get(role.lower(), role)
    return Message(role, text, time, _mark(time), "Chat", "chat")


def _words(content: object) -> str:
    """Of a list of parts, the text: pictures and tool calls are passed over."""
    if isinstance(content, list):
        parts = (it.get("text") if isinstance(it, dict) else it for it in content)
        return "\n".join(it for it in parts if isinstance(it, str))
    if isinstance(content, dict):
        raise _UnreadableError("Its content is not text.", "Give a string, or a list of parts.")
    return "" if content is None else str(content)


def _time(given: object) -> date:
    if found := read_time(given):
        return found
    cause = "It has no time." if given is None else f"Its time {str(given)[:24]!r} cannot be read."
    raise _UnreadableError(cause, "Write it like 2026-01-31T14:05, or as seconds since 1970.")


def _mark(time: date) -> str:
    """To the second, so that a moment is the same in every way of writing it."""
    if not isinstance(time, datetime):
        return str(time)
    return str(int(time.timestamp())) if time.tzinfo else time.isoformat(timespec="seconds")
