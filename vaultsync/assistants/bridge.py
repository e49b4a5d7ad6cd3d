"""Answers the events that Hermes's and OpenClaw's plugins send: one JSON object in, one out."""

from typing import Any

from vaultsync.assistants.host_events import (
    Event,
    VaultConnection,
    is_unattended,
    list_field,
    text_field,
)
from vaultsync.chat.projects import repository_project
from vaultsync.errors import VaultError

# For each event: what `status` calls its work, and its seconds. Hermes waits 8 for a prompt.
EVENTS = {
    "prompt": ("recall", 7.0),
    "turn": ("saving", 25.0),
    "compact": ("compaction", 25.0),
    "memory_write": ("mirroring", 25.0),
    "tools": ("tools", 25.0),
    "tool": ("tools", 25.0),
    "end": ("ending", 7.0),
}


def event_name(event: Event) -> str:
    if (name := text_field(event, "event")) not in EVENTS:
        raise VaultError(f"There is no event {name!r:.40}. Send one of {', '.join(EVENTS)}.")
    return name


def answer(connection: VaultConnection, event: Event) -> dict[str, Any]:
    if (name := event_name(event)) == "tools":
        from vaultsync.tools.tool_registry import TOOLS

        keys = ("name", "description", "parameters")
        return {"tools": [{key: getattr(tool, key) for key in keys} for tool in TOOLS.values()]}
    where: Event = {
        "host": connection.host,
        "session": text_field(event, "session", required=True),
        "chat": _object_field(event, "chat", ("platform", "id", "name"), "group"),
        "sender": _object_field(event, "sender", ("id", "name"), "owner"),
    }
    folder = text_field(event, "folder")
    optional = {
        "project": text_field(event, "project") or repository_project(folder),
        "folder": folder,
        "unattended": is_unattended(event),
    }
    where |= {key: value for key, value in optional.items() if value}
    message, id = text_field(event, "message"), text_field(event, "id") or None
    if name == "prompt":
        injected, keeps = list_field(event, "injected", str), event.get("keeps") is True
        keywords = {"id": id, "injected": injected, "keeps": keeps, "until": connection.until}
        return {"text": connection.ask("prompt", where, message, **keywords)}
    if name == "compact":
        messages = [_message(item) for item in list_field(event, "messages", dict)]
        return {"text": connection.ask("compact", where, messages)}
    if name == "tool":
        return _answer_tool(connection, where, event)
    if name == "turn":
        changes = {"branch": text_field(event, "branch"), "files": list_field(event, "files", str)}
        connection.ask("turn", where, message, text_field(event, "reply"), id=id, **changes)
    elif name == "memory_write":
        change = (text_field(event, key) for key in ("action", "target", "content", "old_text"))
        connection.ask("memory_write", where, *change)
    else:
        connection.ask("end", where)
    return {}


def _object_field(event: Event, key: str, texts: tuple[str, ...], flag: str) -> Event | None:
    """Reads the `texts` and the `flag` of a nested object. The flag counts only if it is a real
    boolean: the text "false" must not pass for true."""
    if (nested := event.get(key)) is None:
        return None
    if not isinstance(nested, dict):
        raise VaultError(f"The event needs `{key}` as an object. Send that, or leave it out.")
    fields: Event = {name: value for name in texts if (value := text_field(nested, name))}
    return fields | ({flag: nested[flag]} if isinstance(nested.get(flag), bool) else {})


def _message(message: Event) -> dict[str, str]:
    if isinstance(blocks := message.get("content"), list):
        texts = (part for part in blocks if isinstance(part, dict) and part.get("type") == "text")
        message = message | {"content": "\n\n".join(text_field(part, "text") for part in texts)}
    return {key: text_field(message, key) for key in ("role", "content", "id", "time")}


def _answer_tool(connection: VaultConnection, where: Event, event: Event) -> dict[str, Any]:
    """A refusal goes back to the model, and does not count as a failure of the hook."""
    from vaultsync.tools.tool_registry import TOOLS, call_tool

    name, caller = text_field(event, "name", required=True), connection.ask("seat", where)
    writes = name in TOOLS and not TOOLS[name].read_only
    if writes and not caller.is_owner and (name == "observe" or not caller.is_mapped):
        return {"error": f"{name} writes to memory, and only the owner may ask for that here."}
    if name == "observe" and caller.is_unattended:
        return {"error": "Nobody is speaking in this run, so there is nothing to learn."}
    arguments = name, event.get("arguments") or {}
    keywords = {"room": caller.room, "audience": caller.audience, "conversation": where["session"]}
    keywords["place"] = caller.project

    try:
        # A write does not go through the agent: if that died halfway, the write would be repeated.
        if writes:
            return {"result": call_tool(connection.vault, *arguments, **keywords)}
        return {"result": connection.ask("tool", *arguments, **keywords)}
    except VaultError as error:
        return {"error": str(error)}
