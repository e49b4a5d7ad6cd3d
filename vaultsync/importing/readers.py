"""Finds the files to import, tells their formats apart, and reads their messages."""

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

from vaultsync.chat.conversation import conversation_key, short_key
from vaultsync.chat.projects import project_of
from vaultsync.chat.transcripts import message_in
from vaultsync.errors import VaultError, suggestion
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.dates import split_dated

PERSON, ASSISTANT = "user", "assistant"
FORMATS = ("hermes", "claude", "chat")
ABOUT_THE_PERSON = "Hermes on the user"
_HERMES_FILES = ("MEMORY.md", "USER.md")
_LINES_LOOKED_AT = 200
_ROLES = {"human": PERSON, "me": PERSON, "ai": ASSISTANT, "bot": ASSISTANT, "model": ASSISTANT}
_NOT_SPEECH = ("system", "developer", "tool", "toolresult", "function", "session_meta")
_TIME_KEYS = ("time", "timestamp", "created_at", "ts", "date")
_project_of = lru_cache(maxsize=1000)(project_of)
_SEPARATOR = re.compile(rf"^[^\S\n]*{HERMES_SEPARATOR}[^\S\n]*$", re.M)
_NUMBER = re.compile(r"\d{9,}(?:\.\d+)?")
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")
# As seconds this is in the year 5138, and as milliseconds in 1973.
_FIRST_MILLISECONDS = 10**11
_YEARS = range(1971, 2999)


@dataclass(frozen=True, slots=True)
class Message:
    """A message to import. Its `topic` and its day name the note that it goes into.

    `mark` tells it from others with the same words, whatever its file is called. If it `is_unique`,
    a second one with the same mark is a copy. Only Claude Code gives `conversation` and `folder`.
    """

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
    def day(self) -> date:
        return self.time.date() if isinstance(self.time, datetime) else self.time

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


def files_in(source: Path, format: str | None) -> list[Path]:
    if format is not None and format not in FORMATS:
        hint = suggestion(format, FORMATS)
        raise VaultError(f"There is no format {format!r}. {hint}Use {', '.join(FORMATS)}.")
    if not source.exists():
        raise VaultError(f"{source} does not exist. Give a file or a folder to import.")
    if not source.is_dir():
        return [source]
    files: list[Path] = []
    if format in (None, "hermes"):
        is_home = (source / "memories").is_dir()
        if is_home or format or source.resolve().name == "memories":
            folder = source / "memories" if is_home else source
            files = [folder / name for name in _HERMES_FILES if (folder / name).is_file()]
    if not files and format != "hermes":
        logs = (path for path in source.rglob("*") if path.suffix.lower() in (".jsonl", ".ndjson"))
        files = sorted(path for path in logs if path.is_file())
    if not files:
        raise VaultError(
            f"{source} holds no Hermes memories and no .jsonl file. Give a Hermes home, a folder "
            "of transcripts or chat logs, or one file."
        )
    return files


def format_of(file: Path, text: str) -> str | None:
    for _, record in islice(_records(text), _LINES_LOOKED_AT):
        keys = {key.strip().lower() for key in record or ()}
        if {"role", "content"} <= keys or (record or {}).get("type") in ("session", "message"):
            return "chat"
        if "type" in keys and keys & {"message", "sessionid", "uuid", "leafuuid", "messageid"}:
            return "claude"
    has_separators = HERMES_SEPARATOR in text and _SEPARATOR.search(text)
    return "hermes" if file.name in _HERMES_FILES or has_separators else None


def read_messages(file: Path, text: str, format: str) -> Iterator[Message | BadLine]:
    if format == "hermes":
        return _hermes_memories(file, text)
    return _json_lines(text, _claude_message if format == "claude" else _chat_message)


def _hermes_memories(file: Path, text: str) -> Iterator[Message]:
    """Hermes dates nothing, so an entry is as old as its file, unless it says otherwise."""
    topic = ABOUT_THE_PERSON if "user" in file.stem.lower() else "Hermes memory"
    saved = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    for entry in filter(None, map(str.strip, _SEPARATOR.split(text))):
        yield Message("Hermes", entry, split_dated(entry)[0] or saved, "", topic, "hermes")


def _records(text: str) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Yields each line that is not blank, with its number. None stands for bad JSON."""
    # Not splitlines: JSON may hold U+2028 as it is.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip().lstrip("\ufeff"):
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                record = None
            yield number, record if isinstance(record, dict) else None


def _json_lines(
    text: str, read: Callable[[dict[str, Any]], Message | None]
) -> Iterator[Message | BadLine]:
    for number, record in _records(text):
        try:
            if record is None:
                raise _UnreadableError("It is not a JSON object.", "Put one object on each line.")
            if message := read(record):
                yield message
        except _UnreadableError as error:
            yield BadLine(number, *error.args)


def _claude_message(record: dict[str, Any]) -> Message | None:
    if not (parsed := message_in(record)):
        return None
    time = _time(parsed.time or record.get("timestamp"))
    session, folder = str(record.get("sessionId") or ""), str(record.get("cwd") or "")
    topic = f"Claude Code {re.sub(r'[^A-Za-z0-9]', '', session)[:8]}".strip()
    conversation = session and short_key(conversation_key({"host": "claude", "session": session}))
    mark, is_unique = parsed.uuid or _mark(time), bool(parsed.uuid)
    return Message(
        parsed.role, parsed.text, time, mark, topic, "claude", is_unique, conversation, folder
    )


def _chat_message(record: dict[str, Any]) -> Message | None:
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
    if role.lower() in _NOT_SPEECH or not (text := _content_text(record["content"]).strip()):
        return None
    time = _time(next((record[key] for key in _TIME_KEYS if record.get(key) is not None), None))
    role = name if isinstance(name, str) and name.strip() else _ROLES.get(role.lower(), role)
    return Message(role, text, time, _mark(time), "Chat", "chat")


def _content_text(content: object) -> str:
    """Of a list of parts only the text counts, and not pictures or tool calls."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(content, dict):
        raise _UnreadableError("Its content is not text.", "Give a string, or a list of parts.")
    return "" if content is None else str(content)


def _time(given: object) -> date:
    """Returns a datetime, with or without a zone, or a date if only the day is given."""
    text = str(given).strip().upper()
    with suppress(ValueError, OverflowError, OSError):
        time: date
        if _NUMBER.fullmatch(text):
            per_second = 1000 if float(text) >= _FIRST_MILLISECONDS else 1
            time = datetime.fromtimestamp(float(text) / per_second, UTC)
        elif _DAY.fullmatch(text):
            time = date.fromisoformat(text)
        else:
            time = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text))
        if time.year in _YEARS:
            return time
    cause = "It has no time." if given is None else f"Its time {str(given)[:24]!r} cannot be read."
    raise _UnreadableError(cause, "Write it like 2026-01-31T14:05, or as seconds since 1970.")


def _mark(time: date) -> str:
    """The time to the second, so that it is the same in every way of writing it."""
    if not isinstance(time, datetime):
        return str(time)
    return str(int(time.timestamp())) if time.tzinfo else time.isoformat(timespec="seconds")
