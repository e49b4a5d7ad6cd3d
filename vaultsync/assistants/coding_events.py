"""Answers the events of Claude Code, Codex, Gemini CLI and OpenCode, which have one shape."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vaultsync.assistants.host_events import Event, VaultConnection, is_unattended, text_field
from vaultsync.chat.coding_hosts import CODING_HOSTS, Step
from vaultsync.chat.projects import main_checkout, project_of, repository_around
from vaultsync.errors import VaultError

if TYPE_CHECKING:
    from vaultsync.chat.transcripts import Transcript

# What `status` calls the work of each step.
_WORK = {"start": "recall", "prompt": "recall", "compact": "compaction"}
# From 10,000 characters on, Claude Code shows the model a file's path in place of the text.
_CHARACTERS = 9800


def work_for(host: str, event: Event, is_user_wide: bool) -> tuple[str, float] | None:
    """Returns the name of the event's work and its seconds, or None if there is nothing to do."""
    # Cursor runs Claude Code's hooks too, with other fields and a transcript of its own kind.
    if "cursor_version" in event:
        return None
    hook = CODING_HOSTS[host].hooks.get(text_field(event, "hook_event_name", required=True))
    # An event with an `agent_id` is a sub-agent's, whose prompts are not the owner's.
    if not hook or event.get("agent_id") or (is_user_wide and _is_project_hooked(host, event)):
        return None
    return _WORK.get(hook.step, "saving"), hook.patience


def _start_folder(host: str, event: Event) -> str:
    variable = CODING_HOSTS[host].start_variable
    return os.environ.get(variable, "") if variable else text_field(event, "cwd")


def _is_project_hooked(host: str, event: Event) -> bool:
    """Tells whether the project has a hook of its own, with its own vault, room and audience.
    A host runs the hooks of all its settings, so the user-wide one must then do nothing."""
    if not (folder := _start_folder(host, event)):
        return False
    start, table = Path(folder), CODING_HOSTS[host]
    top = repository_around(start)
    folders = {start}
    if top and table.up != "no":
        folders |= {top, main_checkout(top)}
    if top and table.up == "each":
        folders |= {parent for parent in start.parents if parent.is_relative_to(top)}
    ours = re.compile(rf"vaultsync.* hook {host} (?!.*--scope=user)".encode())
    for place in folders:
        with suppress(OSError, ValueError):
            if ours.search((place / table.project_hooks).read_bytes()):
                return True
    return False


def answer(
    connection: VaultConnection, event: Event, room: str | None, audience: str | None
) -> dict[str, Any]:
    host, name = connection.host, text_field(event, "hook_event_name")
    step, start = CODING_HOSTS[host].hooks[name].step, _start_folder(host, event)
    session, folder = text_field(event, "session_id", required=True), text_field(event, "cwd")
    where: Event = {"host": host, "session": session, "chat": {"platform": "cli"}}
    optional = {"room": room, "audience": audience, "unattended": is_unattended(event)}
    optional |= {"project": project_of(folder or start, start), "folder": folder or start}
    where |= {key: value for key, value in optional.items() if value}
    limits = {"characters": _CHARACTERS, "until": connection.until}
    block = ""
    if step == "start":
        block = connection.ask("start", where, keeps=event.get("source") == "resume", **limits)
    elif step == "prompt":
        block = connection.ask("prompt", where, _prompt(host, event), keeps=True, **limits)
    else:
        try:
            _save(connection, where, _transcript(host, event, step), step)
        finally:
            if step == "end":
                connection.ask("end", where)
    output = {"hookEventName": name, "additionalContext": block}
    return {"hookSpecificOutput": output} if block else {}


def _prompt(host: str, event: Event) -> str:
    if host != "gemini":
        return text_field(event, "prompt")
    from vaultsync.chat.transcripts.gemini import typed_by_user

    return typed_by_user(text_field(event, "prompt"))


def _save(connection: VaultConnection, where: Event, transcript: "Transcript", step: Step) -> None:
    messages = [
        {"role": turn.role, "content": turn.text, "id": turn.uuid, "time": str(turn.time or "")}
        | {"branch": turn.branch, "files": "\n".join(turn.files)}
        for turn in transcript.messages
    ]
    # The transcript goes first: `compact` tells messages apart only by their words, and
    # "I did it" may be said twice.
    connection.ask("transcript", where, messages)
    if step == "compact" or (step == "turn" and transcript.was_compacted_in_last_turn):
        connection.ask("compact", where, messages)


def _transcript(host: str, event: Event, step: Step) -> "Transcript":
    from vaultsync.chat.transcripts import Transcript, opencode, stored_transcripts

    if host == "opencode":
        return opencode.read_session(event)
    path, transcript = os.path.expanduser(text_field(event, "transcript_path")), Transcript()
    if os.path.isfile(path):
        transcript = next(stored_transcripts(host, Path(path)), transcript)
    # A session in which nothing was said has no transcript.
    elif path and step != "end":
        raise VaultError(f"There is no transcript at {path}, so nothing was learned from it.")
    # With no path, the person has asked the host to store nothing.
    if path:
        transcript.end_with(text_field(event, "last_assistant_message").strip())
    return transcript
