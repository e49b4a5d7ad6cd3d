"""Reads a chat log, which has one JSON object on each line, and Hermes's memory files."""

import re

from vaultsync.chat.transcripts.records import Record
from vaultsync.importing.input_files import Source
from vaultsync.importing.messages import (
    ASSISTANT,
    PERSON,
    Message,
    Reading,
    UnreadableError,
    content_text,
    mark_of,
    required_time,
)
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.dates import split_dated

SEPARATOR = re.compile(rf"^[^\S\n]*{HERMES_SEPARATOR}[^\S\n]*$", re.M)
_ROLES = {"human": PERSON, "me": PERSON, "ai": ASSISTANT, "bot": ASSISTANT, "model": ASSISTANT}
_NOT_SPEECH = ("system", "developer", "tool", "toolresult", "function", "session_meta")
_TIME_KEYS = ("time", "timestamp", "created_at", "ts", "date")


def read_hermes(source: Source) -> Reading:
    """Hermes dates nothing, so an entry is as old as its file, unless it says otherwise."""
    is_about_the_user = "user" in source.file_name.lower()
    topic = "Hermes on the user" if is_about_the_user else "Hermes memory"
    for entry in filter(None, map(str.strip, SEPARATOR.split("".join(source.lines())))):
        yield Message(
            *("Hermes", entry, split_dated(entry)[0] or source.modified, "", topic, "hermes"),
            is_memory=True,
            is_about_the_user=is_about_the_user,
        )


def read_log(source: Source) -> Reading:
    return source.read_records(_message_in)


def _message_in(record: Record) -> Reading:
    record = {key.strip().lower(): value for key, value in record.items()}
    role, name = record.get("role"), record.get("name")
    if not (isinstance(role, str) and role.strip()) or "content" not in record:
        raise UnreadableError("It has no role or no content.", "Give role, content and time.")
    role = role.strip()
    if role.lower() not in _NOT_SPEECH and (text := content_text(record["content"]).strip()):
        times = (record[key] for key in _TIME_KEYS if record.get(key) is not None)
        time = required_time(next(times, None))
        role = name if isinstance(name, str) and name.strip() else _ROLES.get(role.lower(), role)
        yield Message(role, text, time, mark_of(time), "Chat", "chat")
