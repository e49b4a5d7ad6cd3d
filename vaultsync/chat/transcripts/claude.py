"""Claude Code's transcripts: `~/.claude/projects/PROJECT/SESSION.jsonl`."""

from collections.abc import Iterator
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
    transcript, edits_asked = Transcript(), dict[str, str]()
    for record in records_in(file.read_bytes()):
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
    yield transcript


def message_in(record: Record) -> TranscriptMessage | None:
    """Returns None for a tool's result, a side chain, a slash command, a summary or bookkeeping."""
    queued = object_at(record, "attachment")
    # What is typed while the assistant works is recorded only like this.
    if (queued.get("type"), queued.get("commandMode")) == _QUEUED:
        record = queued | record | {"type": "user", "message": {"content": queued.get("prompt")}}
    if any(map(record.get, _NOT_SPEECH)):
        return None
    # Other sessions, channels and background tasks write in the role of the user too.
    if isinstance(origin := record.get("origin"), dict) and origin.get("kind") != "human":
        return None
    role, blocks = record.get("type"), objects_at(record, "message", "content")
    is_result = "toolUseResult" in record or any(b.get("type") == "tool_result" for b in blocks)
    is_made_up = role == "assistant" and text_at(record, "message", "model") == "<synthetic>"
    if role not in ("user", "assistant") or is_result or is_made_up:
        return None
    texts = [text_at(record, "message", "content")]
    texts += (text_at(block, "text") for block in blocks if block.get("type") == "text")
    text = paragraphs(map(_typed_by_user, filter(None, texts)) if role == "user" else texts)
    time = parse_time(record.get("timestamp"))
    return TranscriptMessage(role, text, text_at(record, "uuid"), time) if text else None


def _typed_by_user(text: str) -> str:
    """Returns a user's message without what Claude Code has added to it."""
    text = without_wrappers(text.strip(), _WRAPPERS)
    return "" if text.startswith(_NOTICES) else text
