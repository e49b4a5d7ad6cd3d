"""The events of a host's shim: one JSON object in, one out. docs/conversations.md has them."""

from functools import partial
from typing import Any

from vaultsync.agent import client
from vaultsync.assistants.host_events import (
    Event,
    InputError,
    VaultConnection,
    list_field,
    text_field,
)
from vaultsync.chat.projects import project_of
from vaultsync.errors import VaultError

# What `status` calls each event's work, and the seconds that it gets. Hermes waits 8 for a prompt.
EVENTS = {
    "prompt": ("recall", 7.0),
    "turn": ("saving", 25.0),
    "compact": ("compaction", 25.0),
    "memory_write": ("mirroring", 25.0),
    "tools": ("tools", 25.0),
    "tool": ("tools", 25.0),
    "end": ("ending", 7.0),
}


def name_of(event: Event) -> str:
    if (name := text_field(event, "event")) not in EVENTS:
        raise InputError(f"There is no event {name!r:.40}. Send one of {', '.join(EVENTS)}.")
    return name


def answer(line: VaultConnection, event: Event) -> dict[str, Any]:
    if (name := name_of(event)) == "tools":
        from vaultsync import tools

        keys = ("name", "description", "parameters")
        return {"tools": [{key: getattr(it, key) for key in keys} for it in tools.described()]}
    where = {
        "host": line.host,
        "session": text_field(event, "session", needed=True),
        "chat": _part(event, "chat", ("platform", "id", "name"), "group"),
        "sender": _part(event, "sender", ("id", "name"), "owner"),
    }
    folder = text_field(event, "folder")
    told = {"project": text_field(event, "project") or project_of(folder), "folder": folder}
    where |= {key: value for key, value in told.items() if value}
    message, id = text_field(event, "message"), text_field(event, "id") or None
    if name == "prompt":
        injected, keeps = list_field(event, "injected", str), event.get("keeps") is True
        asked = {"id": id, "injected": injected, "keeps": keeps, "until": line.until}
        return {"text": line.ask("prompt", where, message, **asked)}
    if name == "compact":
        messages = [_message(it) for it in list_field(event, "messages", dict)]
        return {"text": line.ask("compact", where, messages)}
    if name == "tool":
        return _tool(line, where, event)
    if name == "turn":
        line.ask("turn", where, message, text_field(event, "reply"), id=id)
    elif name == "memory_write":
        change = (text_field(event, key) for key in ("action", "target", "content", "old_text"))
        line.ask("memory_write", where, *change)
    else:
        line.ask("end", where)
    return {}


def _part(event: Event, key: str, texts: tuple[str, ...], flag: str) -> Event | None:
    """Only a real true or false says anything: "false" as text must not pass for true."""
    if (given := event.get(key)) is None:
        return None
    if not isinstance(given, dict):
        raise InputError(f"The event needs `{key}` as an object. Send that, or leave it out.")
    found: Event = {name: value for name in texts if (value := text_field(given, name))}
    return found | ({flag: given[flag]} if isinstance(given.get(flag), bool) else {})


def _message(given: Event) -> dict[str, str]:
    if isinstance(blocks := given.get("content"), list):
        texts = (it for it in blocks if isinstance(it, dict) and it.get("type") == "text")
        given = given | {"content": "\n\n".join(text_field(it, "text") for it in texts)}
    return {key: text_field(given, key) for key in ("role", "content", "id", "time")}


def _tool(line: VaultConnection, where: Event, event: Event) -> dict[str, Any]:
    """A refusal is for the model to mend, and no failure of the hook."""
    from vaultsync import tools

    name, seat = text_field(event, "name", needed=True), line.ask("seat", where)
    writes = any(it.name == name and not it.read_only for it in tools.described())
    if writes and not seat.is_owner and (name == "observe" or not seat.is_mapped):
        return {"error": f"{name} writes to memory, and only the owner may ask for that here."}
    asked = name, event.get("arguments") or {}
    named = {"room": seat.room, "audience": seat.audience, "conversation": where["session"]}

    def direct() -> Any:
        return partial(tools.call_tool, line.vault)

    try:
        # A write is not safe to repeat, as it would be if the agent died halfway.
        if writes:
            return {"result": direct()(*asked, **named)}
        reply = client.ask_or_call(line.repo, "tool", asked, named, actor=line.host, direct=direct)
        return {"result": reply[0]}
    except VaultError as error:
        return {"error": str(error)}
