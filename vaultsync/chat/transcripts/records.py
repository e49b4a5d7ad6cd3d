"""What every host's reader gives, and how they read records whose shape may change."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from vaultsync.disk.decoding import decode_text
from vaultsync.errors import VaultError

Record = dict[str, Any]
DATABASE_START = "SQLite format 3\0"


@dataclass(frozen=True)
class TranscriptMessage:
    """`role` is user or assistant. `uuid` tells it from the messages of all other sessions, and
    `folder` is where the work was. Those are "", and `time` is None, where the record has none.

    A reply has the `files` that were edited since the reply before. It has its `branch` if it has
    files, or if the branch has changed.
    """

    role: str
    text: str
    uuid: str = ""
    time: datetime | None = None
    branch: str = ""
    files: tuple[str, ...] = ()
    folder: str = ""


@dataclass
class Transcript:
    """One session, by the id that its hooks get. A reader builds it up in order.

    `compacted_at` is the number of messages before the last compaction that no hook was told of.
    """

    session: str = ""
    messages: list[TranscriptMessage] = field(default_factory=list)
    compacted_at: int | None = None
    folder: str = ""
    branch: str = ""
    edited: list[str] = field(default_factory=list)
    _last_branch: str = ""
    _uuids: set[str] = field(default_factory=set)

    def add(self, message: TranscriptMessage) -> None:
        """Gives it the current folder, branch and edits. An empty or repeated one is dropped."""
        if not message.text or (message.uuid and message.uuid in self._uuids):
            return
        self._uuids.add(message.uuid)
        if message.role == "assistant":
            has_news = self.edited or self.branch != self._last_branch
            branch, files = self.branch if has_news else "", tuple(filter(None, self.edited))
            message = replace(message, branch=branch, files=files)
            self.edited, self._last_branch = [], self.branch
        self.messages.append(replace(message, folder=self.folder))

    def end_with(self, reply: str) -> None:
        """A transcript may be written with a lag, so the last reply is added if it is missing."""
        last = self.messages[-1] if self.messages else None
        if not (last and last.role == "assistant" and last.text.split() == reply.split()):
            self.add(TranscriptMessage("assistant", reply))

    @property
    def was_compacted_in_last_turn(self) -> bool:
        asked = (at for at, message in enumerate(self.messages) if message.role == "user")
        return self.compacted_at is not None and self.compacted_at >= max(asked, default=0)


def records_in(data: bytes) -> Iterator[Record]:
    """Reads JSON Lines, or one JSON object. A line that is none (say, half written) is skipped."""
    text = decode_text(data).lstrip("\ufeff")
    # Not splitlines: JSON may hold U+2028 as it is.
    lines = text.split("\n")
    for line in [text] if lines[0].strip() == "{" else lines:
        if record := record_from(line):
            yield record


@contextmanager
def read_only(file: Path, kind: str, remedy: str) -> Iterator[sqlite3.Connection]:
    """Opens the database of a program that may be running. `kind` and `remedy` go into errors."""
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.Error as error:
        raise VaultError(f"{file} cannot be read as {kind}: {error}. {remedy}") from None


def record_from(text: object) -> Record:
    try:
        record = json.loads(text) if isinstance(text, str | bytes) else None
    except (ValueError, RecursionError):
        record = None
    return object_at(record)


def object_at(value: Any, *keys: str) -> Record:
    """Follows the keys. What is missing or of another type is empty, here and below."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def text_at(value: Any, *keys: str) -> str:
    found = object_at(value, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, str) else ""


def objects_at(value: Any, *keys: str) -> list[Record]:
    found = object_at(value, *keys[:-1]).get(keys[-1])
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def without_wrappers(text: str, names: str) -> str:
    """Takes out what a host has wrapped in tags whose names fit that pattern.

    A tag in backticks, or amid a sentence, is only mentioned. So is one that is never closed,
    unless it starts a line as a wrapper does that was cut short.
    """
    tag = rf"<({names})(?:\s[^<>]{{0,300}})?>"
    mention = rf"(?<=\S )<(?:{names})>[ ,.?!…]"
    text = re.sub(rf"(?s)(?<!`)(?!{mention}){tag}(?:(?!<\1>).)*?</\1>", "", text)
    return re.sub(rf"(?sm)^[ \t]*{tag}(?! +\w).*", "", text).strip()


def parse_time(given: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        return None
    if not 1971 <= moment.year < 2999:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
