"""The text of one file to its messages. Pure."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from vaultsync.chat import conversation as marks
from vaultsync.chat.conversation import conversation_of
from vaultsync.chat.projects import project_of
from vaultsync.chat.transcripts import message_in
from vaultsync.errors import VaultError, suggestion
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
    if not (spoken := message_in(record)):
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


FORMATS = ("hermes", "claude", "chat")
ABOUT_THE_PERSON = "Hermes on the user"
_HERMES_FILES = ("MEMORY.md", "USER.md")
_LINES_LOOKED_AT = 200


def files_in(source: Path, format: str | None) -> list[Path]:
    if format is not None and format not in FORMATS:
        hint = suggestion(format, FORMATS)
        raise VaultError(f"There is no format {format!r}. {hint}Use {', '.join(FORMATS)}.")
    if not source.exists():
        raise VaultError(f"{source} does not exist. Give a file or a folder to import.")
    if not source.is_dir():
        return [source]
    found: list[Path] = []
    if format in (None, "hermes"):
        is_home = (source / "memories").is_dir()
        if is_home or format or source.resolve().name == "memories":
            folder = source / "memories" if is_home else source
            found = [folder / name for name in _HERMES_FILES if (folder / name).is_file()]
    if not found and format != "hermes":
        logs = (it for it in source.rglob("*") if it.suffix.lower() in (".jsonl", ".ndjson"))
        found = sorted(it for it in logs if it.is_file())
    if not found:
        raise VaultError(
            f"{source} holds no Hermes memories and no .jsonl file. Give a Hermes home, a folder "
            "of transcripts or chat logs, or one file."
        )
    return found


def format_of(file: Path, text: str) -> str | None:
    for _, record in islice(records(text), _LINES_LOOKED_AT):
        keys = {key.strip().lower() for key in record or ()}
        if {"role", "content"} <= keys or (record or {}).get("type") in ("session", "message"):
            return "chat"
        if "type" in keys and keys & {"message", "sessionid", "uuid", "leafuuid", "messageid"}:
            return "claude"
    return "hermes" if file.name in _HERMES_FILES or has_separators(text) else None


def read(file: Path, text: str, format: str) -> Iterator[Message | BadLine]:
    if format != "hermes":
        return claude_transcript(text) if format == "claude" else chat_log(text)
    topic = ABOUT_THE_PERSON if "user" in file.stem.lower() else "Hermes memory"
    return hermes_memories(text, datetime.fromtimestamp(file.stat().st_mtime, UTC), topic)


_NUMBER = re.compile(r"\d{9,}(?:\.\d+)?")
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")
# As seconds this is in the year 5138, and as milliseconds in 1973.
_FIRST_MILLISECONDS = 10**11
_YEARS = range(1971, 2999)


def read_time(given: object) -> date | None:
    """A datetime, with or without a zone, unless only the day is given."""
    text = str(given).strip().upper()
    with suppress(ValueError, OverflowError, OSError):
        found: date
        if _NUMBER.fullmatch(text):
            number = float(text)
            found = datetime.fromtimestamp(
                number / (1000 if number >= _FIRST_MILLISECONDS else 1), UTC
            )
        elif _DAY.fullmatch(text):
            found = date.fromisoformat(text)
        else:
            found = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text))
        return found if found.year in _YEARS else None
    return None
