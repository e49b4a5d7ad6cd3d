"""Answers the events of Claude Code."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultsync.assistants.host_events import Event, VaultConnection, text_field
from vaultsync.chat.projects import main_checkout, project_of, repository_around
from vaultsync.errors import VaultError, os_errors_explained

# For each event: what `status` calls its work, and its seconds, fewer than Claude Code allows.
EVENTS = {
    "SessionStart": ("recall", 20.0),
    "UserPromptSubmit": ("recall", 8.0),
    "Stop": ("saving", 20.0),
    "PreCompact": ("compaction", 45.0),
    "SessionEnd": ("saving", 7.0),
}
# From 10,000 characters on, Claude Code shows the model a file's path in place of the text.
_CHARACTERS = 9800
_OUR_HOOK = re.compile(rb"vaultsync.* hook claude (?!.*--scope=user)")


def event_name(event: Event) -> str:
    return text_field(event, "hook_event_name", required=True)


def is_project_hooked() -> bool:
    """Tells whether the project has a hook of its own, with its own vault, room and audience.
    Claude Code runs the hooks of all its settings, so the user-wide one must then do nothing."""
    if not (project := os.environ.get("CLAUDE_PROJECT_DIR")):
        return False
    start = Path(project)
    # Claude Code reads the local settings of the repository's root too.
    top = repository_around(start) or start
    for folder in {start, top, main_checkout(top)}:
        with suppress(OSError):
            if _OUR_HOOK.search((folder / ".claude" / "settings.local.json").read_bytes()):
                return True
    return False


def answer(
    connection: VaultConnection, event: Event, room: str | None, audience: str | None
) -> dict[str, Any]:
    name, session = event_name(event), text_field(event, "session_id", required=True)
    where = {"host": "claude", "session": session, "chat": {"platform": "cli"}}
    start = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folder = text_field(event, "cwd") or start
    project = project_of(folder, start)
    optional = {"room": room, "audience": audience, "project": project, "folder": folder}
    where |= {key: value for key, value in optional.items() if value}
    limits = {"characters": _CHARACTERS, "until": connection.until}
    block = ""
    if name == "SessionStart":
        block = connection.ask("start", where, keeps=event.get("source") == "resume", **limits)
    elif name == "UserPromptSubmit":
        block = connection.ask("prompt", where, text_field(event, "prompt"), keeps=True, **limits)
    elif name == "PreCompact":
        # The transcript goes first: `compact` tells messages apart only by their words, and
        # "I did it" may be said twice.
        connection.ask("transcript", where, messages := _messages(event))
        connection.ask("compact", where, messages)
    else:
        try:
            connection.ask("transcript", where, _messages(event))
        finally:
            if name == "SessionEnd":
                connection.ask("end", where)
    output = {"hookEventName": name, "additionalContext": block}
    return {"hookSpecificOutput": output} if block else {}


def _messages(event: Event) -> list[dict[str, str]]:
    from vaultsync.chat.transcripts import read_transcript

    path, data = os.path.expanduser(text_field(event, "transcript_path")), b""
    last = text_field(event, "last_assistant_message").strip()
    if os.path.isfile(path):
        with os_errors_explained(), open(path, "rb") as file:
            data = file.read()
    # A session in which nothing was said has no transcript.
    elif path and event_name(event) != "SessionEnd":
        raise VaultError(f"There is no transcript at {path}, so nothing was learned from it.")
    return [
        {"role": turn.role, "content": turn.text, "id": turn.uuid, "time": str(turn.time or "")}
        | {"branch": turn.branch, "files": "\n".join(turn.files)}
        for turn in read_transcript(data, last)
    ]
