"""The formats that can be imported, and how to tell them apart by their content."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

from vaultsync.chat.transcripts.records import Record
from vaultsync.errors import VaultError
from vaultsync.importing import chat_logs, coding_sessions, exports, openclaw
from vaultsync.importing.input_files import HERMES_FILES, Source
from vaultsync.importing.messages import Reading

_LINES_LOOKED_AT = 200


@dataclass(frozen=True)
class Format:
    """`name` says what such a file is, and `passed_over` what in it is no message."""

    name: str
    read: Callable[[Source], Reading]
    passed_over: str


def _coding(host: str) -> Format:
    name = f"a transcript of {coding_sessions.NAMES[host]}"
    read = partial(coding_sessions.read, host)
    return Format(name, read, "tool calls, commands and sub-agents")


FORMATS = {
    "chatgpt": Format("ChatGPT's export", exports.read_chatgpt, "pictures, files and tool calls"),
    "claude-ai": Format("Claude.ai's export", exports.read_claude, "files and tool calls"),
    **{host: _coding(host) for host in coding_sessions.NAMES},
    "openclaw": Format("OpenClaw's sessions", openclaw.read, "tool calls, commands and heartbeats"),
    "hermes": Format("Hermes memory", chat_logs.read_hermes, "blank entries"),
    "chat": Format("a chat log", chat_logs.read_log, "the roles system, developer and tool"),
}


def format_of(source: Source, given: str | None) -> str | None:
    """Returns None for a file that is blank, or an empty list."""
    head = source.head()
    if source.is_database:
        return given or ("openclaw" if openclaw.is_its_database(source) else "opencode")
    if head.count("\0") * 10 > len(head):
        raise VaultError(
            f"{source.name} is not text: it holds binary data, or UTF-16 with no byte order mark. "
            "Save it as UTF-8."
        )
    if "".join(head.split()) in ("", "[]", "{}"):
        return None
    if format := given or _format_by_content(source, head):
        return format
    if "manifest" in source.file_name.lower():
        raise VaultError(
            f"{source.name} only lists the parts of an export. Download the zips that it links, "
            "and import those or their folder."
        )
    raise VaultError(
        f"{source.name} is not an export of ChatGPT or Claude.ai, an assistant's transcript, "
        "Hermes memory, or a chat log with one JSON object of role, content and time on each "
        "line. If it is, give its --format."
    )


def _format_by_content(source: Source, head: str) -> str | None:
    # A list may be one line of a gigabyte, so it must not be read by lines.
    if re.match(r"\s*(?:\[\s*\{|\{\s*\n)", head):
        items = islice(source.items(), _LINES_LOOKED_AT)
        records = (item for item in items if isinstance(item, dict))
        return next((found for found in map(_format_of_record, records) if found), None)
    for _, record in islice(source.records(), _LINES_LOOKED_AT):
        if found := _format_of_line(record or {}):
            return found
    is_memory = source.file_name in HERMES_FILES or chat_logs.SEPARATOR.search(head)
    return "hermes" if is_memory else None


def _format_of_record(record: Record) -> str | None:
    """For the formats that may be one JSON value."""
    if "mapping" in record:
        return "chatgpt"
    if record.keys() & {"chat_messages", *exports.MEMORY_KEYS}:
        return "claude-ai"
    if {"sessionId", "projectHash"} <= record.keys():
        return "gemini"
    return "opencode" if {"info", "messages"} <= record.keys() else None


def _format_of_line(record: Record) -> str | None:
    keys = {key.strip().lower() for key in record}
    if {"role", "content"} <= keys:
        return "chat"
    if record.get("type") in ("session", "message"):
        return "openclaw"
    if {"type", "payload"} <= keys:
        return "codex"
    if "type" in keys and keys & {"message", "sessionid", "uuid", "leafuuid", "messageid"}:
        return "claude"
    return _format_of_record(record)
