"""Reads what the person and the assistant said out of a Claude Code transcript (JSON Lines)."""

import json
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from vaultsync.disk.decoding import decode_text

_NOT_SPEECH = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_QUEUED = "queued_command", "prompt"
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_WRAPPERS = (
    r"(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|system-reminder|ide_[a-z_]+|"
    r"task-notification|teammate-message|user-prompt-submit-hook|session-start-hook"
)
_TAG = rf"<({_WRAPPERS})(?:\s[^<>]{{0,300}})?>"
_WRAPPED = re.compile(rf"(?<!`){_TAG}(?:(?!<\1>).)*?</\1>", re.S)
# A wrapper that was cut short starts a line, and a tag that is only mentioned does not end one.
_LEFT_OPEN = re.compile(rf"^[ \t]*{_TAG}(?! +\w).*", re.S | re.M)
# What Claude Code writes in the person's name.
_NOTICES = (
    "[Request interrupted",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
)


@dataclass(frozen=True)
class TranscriptMessage:
    """`role` is user or assistant. `uuid` is "" and `time` is None where the line has none.

    A reply has the `files` that were edited since the reply before. It has its `branch` if it has
    files, or if the branch has changed.
    """

    role: str
    text: str
    uuid: str = ""
    time: datetime | None = None
    branch: str = ""
    files: tuple[str, ...] = ()


def read_transcript(data: bytes | str, last_reply: str = "") -> list[TranscriptMessage]:
    """Returns the messages in order. A line that cannot be read (say, half written) is skipped.

    The transcript is written with a lag, so the `last_reply` is added if it lacks that.
    """
    if isinstance(data, bytes):
        data = decode_text(data)
    messages: dict[str | int, TranscriptMessage] = {}
    edits = _Edits()
    # Not splitlines: JSON may hold U+2028 as it is.
    for number, line in enumerate(data.lstrip("\ufeff").split("\n")):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        message = message_in(record)
        edits.read(record)
        if message and (key := message.uuid or number) not in messages:
            messages[key] = edits.add_to(message) if message.role == "assistant" else message
    found = list(messages.values())
    written = found[-1].text if found and found[-1].role == "assistant" else ""
    if last_reply and last_reply.split() != written.split():
        found.append(edits.add_to(TranscriptMessage("assistant", last_reply)))
    return found


class _Edits:
    """Follows the branch, and the edits that have succeeded since the last reply."""

    def __init__(self) -> None:
        self._branch = self._last_branch = ""
        self._asked: dict[str, str] = {}
        self._files: list[str] = []

    def read(self, record: Any) -> None:
        if not isinstance(record, dict):
            return
        if isinstance(branch := record.get("gitBranch"), str) and not record.get("isSidechain"):
            self._branch = "" if branch == "HEAD" else branch
        for block in _blocks_in(record.get("message")):
            given = block.get("input")
            if block.get("name") in _EDITING_TOOLS and isinstance(given, dict):
                path = given.get("file_path") or given.get("notebook_path")
                self._asked[str(block.get("id"))] = path if isinstance(path, str) else ""
            elif path := self._asked.pop(str(block.get("tool_use_id")), ""):
                self._files += [] if block.get("is_error") else [path]

    def add_to(self, reply: TranscriptMessage) -> TranscriptMessage:
        files, is_new = tuple(self._files), self._branch != self._last_branch
        self._files, self._last_branch = [], self._branch
        return replace(reply, branch=self._branch if files or is_new else "", files=files)


def _blocks_in(message: Any) -> list[dict[str, Any]]:
    content = message.get("content") if isinstance(message, dict) else None
    parts = content if isinstance(content, list) else []
    return [block for block in parts if isinstance(block, dict)]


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
    content, blocks = message.get("content"), _blocks_in(message)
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
    text = _LEFT_OPEN.sub("", _WRAPPED.sub("", text)).strip()
    return "" if text.startswith(_NOTICES) else text


def parse_time(given: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        return None
    if not 1971 <= moment.year < 2999:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
