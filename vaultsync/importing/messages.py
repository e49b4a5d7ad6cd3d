"""What every reader yields: messages, lines that cannot be read, and what it passes over."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache

from vaultsync.chat.conversation import conversation_key, short_key
from vaultsync.chat.projects import project_of

PERSON, ASSISTANT = "user", "assistant"
_NUMBER = re.compile(r"\d{9,}(?:\.\d+)?")
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")
# As seconds this is in the year 5138, and as milliseconds in 1973.
_FIRST_MILLISECONDS = 10**11
_YEARS = range(1971, 2999)
_project_of = lru_cache(maxsize=1000)(project_of)


@dataclass(frozen=True, slots=True)
class Message:
    """A message to import. Its `topic` and its day name the note that it goes into.

    `mark` tells it from others with the same words, whatever its file is called. If it `is_unique`,
    a second one with the same mark is a copy. `chats` are the names that its chat goes by.

    One that `is_memory` was written by an assistant for itself, and its time is only a guess.
    One that `is_about_the_user` is never shared.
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
    chats: tuple[str, ...] = ()
    is_memory: bool = False
    is_about_the_user: bool = False

    @property
    def kind(self) -> str:
        return self.role.lower()

    @property
    def day(self) -> date:
        return self.time.date() if isinstance(self.time, datetime) else self.time

    @property
    def project(self) -> str:
        return _project_of(self.folder)


@dataclass(eq=False)
class UnreadableError(Exception):
    """A part of a file that is left out. A reader yields it, or raises it to `read_records`."""

    cause: str
    remedy: str
    line: int | None = None


@dataclass(frozen=True)
class Skipped:
    """Messages that are passed over on purpose. The `reason` follows their count in a sentence."""

    reason: str
    count: int = 1


Reading = Iterator[Message | UnreadableError | Skipped]
UNKNOWN_ROLE = Skipped("whose role is not known")


@lru_cache(maxsize=100)
def conversation_of(host: str, session: str) -> str:
    """The name that a hook gives the same conversation."""
    return session and short_key(conversation_key({"host": host, "session": session}))


def time_from(given: object) -> date | None:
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
    return None


def required_time(given: object) -> date:
    if time := time_from(given):
        return time
    cause = "It has no time." if given is None else f"Its time {str(given)[:24]!r} cannot be read."
    raise UnreadableError(cause, "Write it like 2026-01-31T14:05, or as seconds since 1970.")


def mark_of(time: date) -> str:
    """The time to the second, so that it is the same in every way of writing it."""
    if not isinstance(time, datetime):
        return str(time)
    return str(int(time.timestamp())) if time.tzinfo else time.isoformat(timespec="seconds")


def content_text(content: object) -> str:
    """Of a list of parts only the text counts, and not pictures or tool calls."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(content, dict):
        raise UnreadableError("Its content is not text.", "Give a string, or a list of parts.")
    return "" if content is None else str(content)
