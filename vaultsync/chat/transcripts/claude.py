"""Claude Code's transcripts: `~/.claude/projects/PROJECT/SESSION.jsonl`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vaultsync.chat.transcripts.records import (
    Transcript,
    TranscriptMessage,
    object_at,
    objects_at,
    parse_time,
    records_in,
    text_at,
    without_wrappers,
)

_NOT_SPEECH = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_QUEUED = "queued_command", "prompt"
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_WRAPPERS = (
    r"(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|system-reminder|ide_[a-z_]+|"
    r"task-notification|teammate-message|user-prompt-submit-hook|session-start-hook"
)
# What Claude Code writes in the person's name.
_NOTICES = (
    "[Request interrupted",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
)


def stored(file: Path) -> Iterator[Transcript]:
    yield _transcript(file.read_bytes())


def read_transcript(data: bytes | str, last_reply: str = "") -> list[TranscriptMessage]:
    (transcript := _transcript(data)).end_with(last_reply)
    return transcript.messages


def _transcript(data: bytes | str) -> Transcript:
    transcript, edits_asked = Transcript(), dict[str, str]()
    for record in records_in(data):
        if not record.get("isSidechain"):
            transcript.session = text_at(record, "sessionId") or transcript.session
            transcript.folder = text_at(record, "cwd") or transcript.folder
            if isinstance(branch := record.get("gitBranch"), str):
                transcript.branch = "" if branch == "HEAD" else branch
        for block in objects_at(record, "message", "content"):
            if block.get("name") in _EDITING_TOOLS and (given := object_at(block, "input")):
                path = text_at(given, "file_path") or text_at(given, "notebook_path")
                edits_asked[str(block.get("id"))] = path
            elif path := edits_asked.pop(str(block.get("tool_use_id")), ""):
                transcript.edited += [] if block.get("is_error") else [path]
        if message := message_in(record):
            transcript.add(message)
    return transcript


def message_in(record: Any) -> TranscriptMessage | None:
    """Returns None for a tool's result, a side chain, a slash command, a summary or bookkeeping."""
    queued = record.get("attachment") if isinstance(record, dict) else None
    # What is typed while the assistant works is recorded only like this.
    if isinstance(queued, dict) and (queued.get("type"), queued.get("commandMode")) == _QUEUED:
        record = queued | record | {"type": "user", "message": {"content": queued.get("prompt")}}
    if not isinstance(record, dict) or any(map(record.get, _NOT_SPEECH)):
        return None
    # Other sessions, channels and background tasks write in the role of the user too.
    if isinstance(origin := record.get("origin"), dict) and origin.get("kind") != "human":
        return None
    role, message = record.get("type"), record.get("message")
    if role not in ("user", "assistant") or not isinstance(message, dict):
        return None
    content, blocks = message.get("content"), objects_at(message, "content")
    if "toolUseResult" in record or any(block.get("type") == "tool_result" for block in blocks):
        return None
    texts = [content, *(block.get("text") for block in blocks if block.get("type") == "text")]
    parts = [text.strip() for text in texts if isinstance(text, str)]
    if role == "user":
        parts = [_typed_by_user(part) for part in parts]
    elif message.get("model") == "<synthetic>":
        return None
    if not (text := "\n\n".join(filter(None, parts))):
        return None
    uuid, time = record.get("uuid"), parse_time(record.get("timestamp"))
    return TranscriptMessage(role, text, uuid if isinstance(uuid, str) else "", time)


def _typed_by_user(text: str) -> str:
    """Returns a user's message without what Claude Code has added to it."""
    text = without_wrappers(text, _WRAPPERS)
    return "" if text.startswith(_NOTICES) else text
