"""OpenCode's sessions: in `~/.local/share/opencode/opencode.db`, or from `opencode export`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from vaultsync.chat.transcripts.records import (
    DATABASE_START,
    Record,
    Transcript,
    TranscriptMessage,
    object_at,
    objects_at,
    paragraphs,
    read_only,
    record_from,
    records_in,
    text_at,
)

_EDITING_TOOLS = ("write", "edit", "multiedit", "apply_patch")
_SESSIONS = "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
_opened = partial(
    read_only,
    kind="OpenCode's database",
    remedy="Save a session with `opencode export ID`, and use that file.",
)


def stored(file: Path) -> Iterator[Transcript]:
    with file.open("rb") as opened:
        is_database = opened.read(len(DATABASE_START)) == DATABASE_START.encode()
    yield from map(read_session, _sessions(file) if is_database else records_in(file.read_bytes()))


def read_session(session: Record) -> Transcript:
    """Reads `{info, messages: [{info, parts}]}`, which is what an export and the plugin give."""
    info = object_at(session, "info")
    transcript = Transcript(text_at(info, "id"), folder=text_at(info, "directory"))
    # A session with a parent is a sub-agent's.
    for message in () if info.get("parentID") else objects_at(session, "messages"):
        about, parts = object_at(message, "info"), objects_at(message, "parts")
        role, time = about.get("role"), _time(about)
        if role in ("user", "assistant") and about.get("summary") is not True:
            text = paragraphs(text_at(part, "text") for part in parts if _is_spoken(part))
            # A fork gives its copy of a message a new id, but the same time.
            uuid = f"opencode/{role}/{time.isoformat()}" if time else text_at(about, "id")
            transcript.add(TranscriptMessage(role, text, uuid, time))
        for part in parts:
            transcript.edited += _edited(part)
    return transcript


def _is_spoken(part: Record) -> bool:
    """The plugin marks the text of a slash command, which is stored as if it had been typed."""
    is_added = (
        part.get("synthetic") or part.get("ignored") or text_at(part, "metadata", "vaultsync")
    )
    return part.get("type") == "text" and not is_added


def _edited(part: Record) -> list[str]:
    state = object_at(part, "state")
    if part.get("tool") not in _EDITING_TOOLS or state.get("status") != "completed":
        return []
    edits = objects_at(state, "metadata", "files") or [object_at(state, "input")]
    return [text_at(edit, "filePath") for edit in edits]


def _time(about: Record) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(object_at(about, "time")["created"] / 1000, UTC)
    return None


def _sessions(file: Path) -> Iterator[Record]:
    """One session at a time is in memory."""
    with _opened(file) as database:
        for session, folder in database.execute(_SESSIONS).fetchall():
            parts = defaultdict[str, list[Record]](list)
            for id, data in database.execute(_PARTS, [session]):
                parts[id].append(record_from(data))
            messages = [
                {"info": record_from(data) | {"id": id}, "parts": parts[id]}
                for id, data in database.execute(_MESSAGES, [session])
            ]
            yield {"info": {"id": session, "directory": folder}, "messages": messages}


def session_count(file: Path) -> int:
    with _opened(file) as database:
        return len(database.execute(_SESSIONS).fetchall())
