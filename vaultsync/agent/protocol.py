"""The agent's socket, and what passes over it: one line of JSON each way."""

# `socket` spends 3 ms of each hook on constants that no caller needs.
import _socket
import datetime
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import socket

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
SOCKET = "socket"
_LONGEST_ADDRESS = 100
_WAITING_CALLERS = 128


def installation_id() -> str:
    """It differs between installations, so an agent left running over an upgrade declines."""
    return f"{os.path.realpath(__file__)}:{os.stat(__file__).st_mtime_ns}"


def process_traits() -> list[object]:
    """This process's time zone and umask, which a thread cannot take over from its caller."""
    os.umask(umask := os.umask(0o077))
    return [*time.tzname, time.timezone, time.altzone, umask]


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """A socket's address holds 103 bytes on a Mac. So a deep folder is reached through a link,
    which lies in a private folder for as long as it takes to bind or connect."""
    if _fits(plain := f"{folder}/{SOCKET}"):
        yield plain
        return
    # Importing tempfile would take a fifth of a hook's time.
    name, temporary = f"vaultsync-{os.urandom(6).hex()}", os.environ.get("TMPDIR", "")
    is_usable = _fits(f"{temporary}/{name}/in/{SOCKET}") and os.access(temporary, os.W_OK)
    private = Path(temporary if is_usable else "/tmp", name)
    private.mkdir(0o700)
    try:
        (private / "in").symlink_to(folder)
        yield f"{private}/in/{SOCKET}"
    finally:
        (private / "in").unlink(missing_ok=True)
        private.rmdir()


def _fits(address: str) -> bool:
    return len(os.fsencode(address)) <= _LONGEST_ADDRESS


def listen(folder: Path) -> "socket.socket":
    """The caller knows that a socket which is in the folder already was left by a dead process."""
    import socket

    (folder / SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    try:
        with socket_address(folder) as address:
            listener.bind(address)
        (folder / SOCKET).chmod(0o600)
        listener.listen(_WAITING_CALLERS)
    except OSError:
        listener.close()
        raise
    return listener


def connect(folder: Path, seconds: float) -> _socket.socket | None:
    """Returns None if nobody listens there. `seconds` limits each wait on the connection."""
    if not os.path.lexists(folder / SOCKET):
        return None
    link = _socket.socket(_socket.AF_UNIX)
    link.settimeout(seconds)
    with suppress(OSError), socket_address(folder) as address:
        link.connect(address)
        return link
    link.close()
    return None


def is_listening(folder: Path) -> bool:
    if link := connect(folder, 1):
        link.close()
    return link is not None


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
    import dataclasses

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
