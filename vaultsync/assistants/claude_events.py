"""The events of Claude Code."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultsync.assistants.host_events import Event, InputError, VaultConnection, text_field
from vaultsync.chat.projects import main_checkout, project_of, repository_around
from vaultsync.errors import os_errors_explained

# What `status` calls each event's work, and its seconds: fewer than `install claude` allows it.
EVENTS = {
    "SessionStart": ("recall", 20.0),
    "UserPromptSubmit": ("recall", 8.0),
    "Stop": ("saving", 20.0),
    "PreCompact": ("compaction", 45.0),
    "SessionEnd": ("saving", 7.0),
}
# From 10,000, Claude Code shows the model a file's path in place of the text.
_CHARACTERS = 9800
_OUR_HOOK = re.compile(rb"vaultsync.* hook claude (?!.*--scope=user)")


def name_of(event: Event) -> str:
    return text_field(event, "hook_event_name", needed=True)


def is_project_hooked() -> bool:
    """Claude Code runs the hooks of all its settings. Where a project has its own, with its own
    vault, room and audience, those for all sessions must keep still."""
    if not (given := os.environ.get("CLAUDE_PROJECT_DIR")):
        return False
    start = Path(given)
    # It reads the local settings of the repository's root too.
    top = repository_around(start) or start
    for folder in {start, top, main_checkout(top)}:
        with suppress(OSError):
            if _OUR_HOOK.search((folder / ".claude" / "settings.local.json").read_bytes()):
                return True
    return False


def answer(
    line: VaultConnection, event: Event, room: str | None, audience: str | None
) -> dict[str, Any]:
    name, session = name_of(event), text_field(event, "session_id", needed=True)
    where = {"host": "claude", "session": session, "chat": {"platform": "cli"}}
    start = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folder = text_field(event, "cwd") or start
    told = {"room": room, "audience": audience, "project": project_of(folder, start)}
    where |= {key: value for key, value in (told | {"folder": folder}).items() if value}
    size = {"characters": _CHARACTERS, "until": line.until}
    block = ""
    if name == "SessionStart":
        block = line.ask("start", where, keeps=event.get("source") == "resume", **size)
    elif name == "UserPromptSubmit":
        block = line.ask("prompt", where, text_field(event, "prompt"), keeps=True, **size)
    elif name == "PreCompact":
        # `compact` knows a message by its words, and "I did it" may be said twice.
        line.ask("transcript", where, messages := _messages(event))
        line.ask("compact", where, messages)
    else:
        try:
            line.ask("transcript", where, _messages(event))
        finally:
            if name == "SessionEnd":
                line.ask("end", where)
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
    elif path and name_of(event) != "SessionEnd":
        raise InputError(f"There is no transcript at {path}, so nothing was learned from it.")
    found = [
        {"role": said.role, "content": said.text, "id": said.uuid, "time": str(said.time or "")}
        for said in read_transcript(data)
    ]
    # The transcript is written with a lag.
    written = found[-1]["content"] if found and found[-1]["role"] == "assistant" else ""
    if last and last.split() != written.split():
        found.append({"role": "assistant", "content": last})
    return found
