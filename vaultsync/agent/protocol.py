"""What passes over the agent's socket: one line of JSON each way."""

import dataclasses
import datetime
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# The methods of Vault that the agent answers, with how many seconds a caller waits for each.
# After that the caller does the work itself, so each must be safe to run twice.
METHODS = {
    **dict.fromkeys(("search", "recall", "context", "entity", "entities", "end_conversation"), 20),
    **dict.fromkeys(("observe", "ask"), 600),
    # These two, and the context of a room, carry an id by which a repeat is recognised.
    "rooms.catchup": 20,
    "rooms.post": 600,
    # The rest are for hooks, which have deadlines of their own.
    **{f"conversations.{name}": 600 for name in "seat start prompt turn transcript".split()},
    **{f"conversations.{name}": 600 for name in "compact memory_write end".split()},
    # This is not a method of Vault: it runs a tool that only reads.
    "tool": 600,
}
_LONGEST_ADDRESS = 100


def installation_id() -> str:
    """It differs between installations, so an agent left running over an upgrade declines."""
    return f"{os.path.realpath(__file__)}:{os.stat(__file__).st_mtime_ns}"


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """A socket's address holds 103 bytes on a Mac. So a deep folder is reached through a link,
    which lies in a private folder for as long as it takes to bind or connect."""
    plain = f"{folder}/socket"
    if len(os.fsencode(plain)) <= _LONGEST_ADDRESS:
        yield plain
        return
    import tempfile

    is_short = len(tempfile.gettempdirb()) + len("/tmp12345678/agent/socket") <= _LONGEST_ADDRESS
    with tempfile.TemporaryDirectory(dir=None if is_short else "/tmp") as private:
        os.symlink(folder, f"{private}/agent")
        yield f"{private}/agent/socket"


def call(vault: Any, method: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Runs one of `METHODS` on an open vault, in the agent or in its place."""
    if method == "tool":
        from vaultsync.tools.tool_registry import call_tool

        return call_tool(vault, *arguments, **options)
    return attrgetter(method)(vault)(*arguments, **options)


def encode(value: object) -> bytes:
    return json.dumps(value, default=_to_tagged).encode() + b"\n"


def decode(line: bytes) -> Any:
    """A dataclass comes back as a namespace: importing its class would cost more than the call."""
    return json.loads(line, object_hook=_from_tagged)


def _to_tagged(value: object) -> object:
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"$fields": fields, "$properties": _plain_properties(value)}
    if type(value) is datetime.date:
        return {"$date": value.isoformat()}
    raise TypeError(f"{type(value).__name__} cannot be sent to or from the agent")


def _plain_properties(value: object) -> dict[str, object]:
    """Those that are a text or a number, such as a hit's `place`."""
    names = (name for name, member in vars(type(value)).items() if isinstance(member, property))
    return {name: got for name in names if isinstance(got := getattr(value, name), str | int)}


def _from_tagged(mapping: dict[str, Any]) -> object:
    if "$fields" in mapping:
        # As in the dataclass, the properties are not among its `vars`.
        properties = mapping.get("$properties")
        kind = type("Result", (SimpleNamespace,), properties) if properties else SimpleNamespace
        return kind(**mapping["$fields"])
    return datetime.date.fromisoformat(mapping["$date"]) if "$date" in mapping else mapping
