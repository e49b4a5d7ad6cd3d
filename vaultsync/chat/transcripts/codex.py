"""Codex's transcripts: `~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl`.

Only its events are read. The `response_item` rows repeat them, mixed with injected text.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vaultsync.chat.transcripts.records import (
    Record,
    Transcript,
    TranscriptMessage,
    object_at,
    objects_at,
    paragraphs,
    parse_time,
    records_in,
    text_at,
)

_ITEM_ROLES = {"UserMessage": "user", "AgentMessage": "assistant"}
_OLDER_ROLES = {"user_message": "user", "agent_message": "assistant"}
# An editor's extension puts the open files and the selection before this heading.
_REQUEST = "## My request for Codex:"
_NOT_A_PERSON = ("subagent", "internal", "automation", "memory_consolidation")


def stored(file: Path) -> Iterator[Transcript]:
    yield read_session(records_in(file.read_bytes()))


def read_session(records: Iterable[Record]) -> Transcript:
    transcript, is_persons_session, is_persons_turn = Transcript(), True, True
    for record in records:
        kind, payload = record.get("type"), object_at(record, "payload")
        if kind in ("session_meta", "turn_context"):
            transcript.folder = text_at(payload, "cwd") or transcript.folder
        # A fork repeats the header of the session that it came from, after its own.
        if kind == "session_meta" and not transcript.session:
            transcript.session = text_at(payload, "id")
            transcript.branch = text_at(payload, "git", "branch")
            origins = text_at(payload, "thread_source"), *object_at(payload, "source")
            is_persons_session = not any(origin.startswith(_NOT_A_PERSON) for origin in origins)
        elif kind == "event_msg" and payload.get("type") == "task_started":
            trigger = text_at(payload, "turn_attribution", "turn_trigger")
            is_persons_turn = not trigger.startswith(_NOT_A_PERSON)
        elif kind == "event_msg" and is_persons_session and is_persons_turn:
            _read_event(transcript, payload, text_at(record, "timestamp"))
    return transcript


def _read_event(transcript: Transcript, event: Record, stamp: str) -> None:
    item = object_at(event, "item") if event.get("type") == "item_completed" else {}
    if item.get("type") == "FileChange" and item.get("status") == "completed":
        transcript.edited += object_at(item, "changes")
    if role := _ITEM_ROLES.get(text_at(item, "type")):
        text = paragraphs(text_at(part, "text") for part in objects_at(item, "content"))
        # A reply's id comes from the model's server, and some of those count from 1.
        uuid = f"{text_at(event, 'turn_id') or transcript.session}/{text_at(item, 'id') or stamp}"
    elif role := _OLDER_ROLES.get(text_at(event, "type")):
        text = text_at(event, "message").strip()
        uuid = f"{transcript.session}/{len(transcript.messages)}"
    else:
        return
    if role == "user" and text.startswith("# ") and _REQUEST in text:
        text = text.rpartition(_REQUEST)[2].strip()
    transcript.add(TranscriptMessage(role, text, uuid, parse_time(stamp)))
