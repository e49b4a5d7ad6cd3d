"""Gemini CLI's transcripts: `~/.gemini/tmp/PROJECT/chats/session-*.jsonl`, once `.json`.

The file is a log. A message is written again when its tools finish, and rows whose key starts with
`$` amend the model's context. What those take out of the context was still said, so it is kept.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vaultsync.chat.transcripts.records import (
    Record,
    Transcript,
    TranscriptMessage,
    object_at,
    objects_at,
    parse_time,
    records_in,
    text_at,
    without_wrappers,
)
from vaultsync.disk.decoding import decode_text

_ROLES = {"user": "user", "gemini": "assistant"}
_EDITING_TOOLS = ("write_file", "replace")
_WRAPPERS = "hook_context|session_context|state_snapshot"
_ATTACHED = "\n--- Content from referenced files ---"
# What Gemini CLI writes in the person's name.
_NOTICES = (
    "System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
)


def stored(file: Path) -> Iterator[Transcript]:
    transcript = Transcript()
    with suppress(OSError):
        root = file.absolute().parent.parent / ".project_root"
        transcript.folder = decode_text(root.read_bytes()).strip()
    rows: dict[str, Record] = {}
    unconfirmed: list[str] = []
    before_compaction = None
    for record in records_in(file.read_bytes()):
        if record.get("kind") == "subagent":
            return
        transcript.session = text_at(record, "sessionId") or transcript.session
        for row in objects_at(record, "messages") or [record]:
            if id := text_at(row, "id"):
                unconfirmed += [] if id in rows else [id]
                rows[id] = row
        # A `$set` follows each message that is said. A compaction writes its summary and copies of
        # the last turns as new messages, and then removes the old ones.
        if unconfirmed and object_at(record, "$patch").get("removeIds"):
            rows |= {id: {} for id in unconfirmed}
            before_compaction = unconfirmed[0]
        if "id" not in record:
            unconfirmed = []
    for id, row in rows.items():
        if id == before_compaction:
            transcript.compacted_at = len(transcript.messages)
        _read_row(transcript, row)
    yield transcript


def _read_row(transcript: Transcript, row: Record) -> None:
    if not (role := _ROLES.get(text_at(row, "type"))):
        return
    # That is what was typed, where a command or a file has made more of it.
    key = "displayContent" if role == "user" and row.get("displayContent") else "content"
    parts = objects_at(row, key)
    spoken = (text_at(part, "text") for part in parts if not part.get("thought"))
    text = text_at(row, key) or "".join(spoken)
    if not any("functionResponse" in part for part in objects_at(row, "content")):
        text = typed_by_user(text) if role == "user" else text.strip()
        transcript.add(TranscriptMessage(role, text, row["id"], parse_time(row.get("timestamp"))))
    for call in objects_at(row, "toolCalls"):
        if call.get("name") in _EDITING_TOOLS and call.get("status") == "success":
            transcript.edited.append(text_at(call, "args", "file_path"))


def typed_by_user(text: str) -> str:
    """Returns a user's message without what Gemini CLI and its hooks have added to it."""
    text = without_wrappers(text.partition(_ATTACHED)[0], _WRAPPERS)
    return "" if text.startswith(_NOTICES) or text == "Please continue." else text
