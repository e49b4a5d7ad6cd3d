"""Runs `vaultsync hook HOST`. Whatever goes wrong, it ends in time and raises nothing."""

import io
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from vaultsync.assistants import bridge, coding_events
from vaultsync.assistants.host_events import Event, VaultConnection, parse_event
from vaultsync.chat.coding_hosts import CODING_HOSTS
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.store.repository import Repository, find_root
from vaultsync.store.status import hook_failures

HOSTS = (*CODING_HOSTS, "hermes", "openclaw")
_USAGE = f"Use `vaultsync hook {'|'.join(HOSTS)} [--room R] [--audience A] [--deadline S]`."
_INPUT_SECONDS = 5.0
# An answer that is ready at the last moment must still reach the host.
_MARGIN_SECONDS = 0.2
# Even work that hangs must end some day. Every write is safe to cut short.
_LONGEST_SECONDS = 1800
_UNAVAILABLE = "Memory cannot be reached. Its owner sees why in `vaultsync status`."
_READING = "reading its event"


def run_hook(root: str | os.PathLike[str] | None, arguments: Sequence[str]) -> None:
    # A room may be named after a host.
    words = (word for before, word in pairwise(("", *arguments)) if before != "--room")
    host = next((word for word in (*words, *arguments) if word in HOSTS), "assistant")
    repo = None
    try:
        with os_errors_explained():
            repo = Repository(Path(root) if root else find_root(Path.cwd()))
            reply = _reply(repo, host, arguments)
    except Exception as error:
        reply = {"error": _cause(error)}
        if repo:
            hook_failures.record_outcome(repo, host, _READING, reply["error"])
    try:
        if host in CODING_HOSTS and "error" in reply:
            print(f"vaultsync: {reply['error']}", file=sys.stderr, flush=True)
        elif reply or host not in CODING_HOSTS:
            print(json.dumps(reply), flush=True)
    except OSError:
        # The host has gone. Python would flush again as it ends, and then exit 120.
        sys.stdout = sys.stderr = io.StringIO()


def _reply(repo: Repository, host: str, arguments: Sequence[str]) -> dict[str, Any]:
    began, options = time.time(), _parse_options(host, arguments)
    seconds = float(options.get("--deadline", 0))
    if (data := _read_input(began + (seconds or _INPUT_SECONDS))) is None:
        raise VaultError("Standard input did not end. Send one event, and close it.")
    event = parse_event(data)
    if host in CODING_HOSTS:
        wanted = coding_events.work_for(host, event, "--scope" in options)
    else:
        wanted = bridge.EVENTS[bridge.event_name(event)]
    hook_failures.record_outcome(repo, host, _READING, None)
    if not wanted:
        return {}
    work, default_seconds = wanted
    seconds = seconds or default_seconds
    until = began + seconds
    connection = VaultConnection(repo, host, until - _MARGIN_SECONDS)
    answer = _run_with_deadline(
        until, lambda: json.dumps(_handle(connection, work, event, options)).encode()
    )
    if answer:
        return dict(json.loads(answer))
    cause = "Its process ended without an answer. Run `vaultsync status`."
    if answer is None:
        cause = f"It gave up after {seconds:g} seconds. Keep `vaultsync agent` running."
    hook_failures.record_outcome(repo, host, work, cause)
    return {"error": cause}


def _handle(
    connection: VaultConnection, work: str, event: Event, options: dict[str, str]
) -> dict[str, Any]:
    """Runs in the child process. It records the outcome itself: the hook may have given up."""
    failure = None
    try:
        with os_errors_explained():
            if connection.host in CODING_HOSTS:
                return coding_events.answer(
                    connection, event, options.get("--room"), options.get("--audience")
                )
            return bridge.answer(connection, event)
    except Exception as error:
        failure = _cause(error)
        # A tool's answer goes to a model, and it is not known yet who is listening there.
        return {"error": _UNAVAILABLE if event.get("event") == "tool" else failure}
    finally:
        hook_failures.record_outcome(connection.repo, connection.host, work, failure)


def _parse_options(host: str, arguments: Sequence[str]) -> dict[str, str]:
    """click is not used: it is slow to import, and its exit code 2 would erase the prompt."""
    words: list[str] = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    if host not in words:
        raise VaultError(f"No host was named. {_USAGE}")
    at = next((n for n in range(0, len(words), 2) if words[n] == host), words.index(host))
    del words[at]
    options = dict(zip(words[::2], words[1::2], strict=False))
    known = {"--deadline", *(("--room", "--audience", "--scope") if host in CODING_HOSTS else ())}
    seconds = options.get("--deadline", "1")
    is_time = seconds.replace(".", "", 1).isdecimal() and 0 < float(seconds) <= 3600
    is_valid = is_time and all(options.values()) and options.get("--scope", "user") == "user"
    if len(words) % 2 or options.keys() - known or not is_valid:
        raise VaultError(f"It cannot be called with {' '.join(words)!r:.200}. {_USAGE}")
    return options


def _cause(error: Exception) -> str:
    """Only a VaultError is quoted, since another error's text may hold a message's words."""
    if isinstance(error, VaultError):
        return str(error)
    return f"An unexpected {type(error).__name__} stopped it. Please report that."


def _read_input(until: float) -> bytes | None:
    """Returns all of standard input, or None if it has not ended in time."""
    try:
        descriptor = sys.stdin.fileno()
    except (AttributeError, OSError, ValueError):
        return sys.stdin.buffer.read() if sys.stdin else b""
    return _read(descriptor, until)


def _run_with_deadline(until: float, work: Callable[[], bytes]) -> bytes | None:
    """Runs `work` in a child process. Returns its result, or None if that is late. The child then
    goes on alone, so that an exchange is still saved, and an index is ready for next time."""
    ours, theirs = os.pipe()
    if os.fork():
        os.close(theirs)
        try:
            return _read(ours, until)
        finally:
            os.close(ours)
    try:
        os.close(ours)
        # A host waits until its pipes are closed, and may end the hook's whole process group.
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in {0, 1, 2} - {theirs}:
            os.dup2(nowhere, descriptor)
        signal.alarm(_LONGEST_SECONDS)
        with open(theirs, "wb") as pipe:
            pipe.write(work())
    finally:
        os._exit(0)


def _read(descriptor: int, until: float) -> bytes | None:
    parts = []
    while (left := until - time.time()) > 0 and select.select([descriptor], [], [], left)[0]:
        parts.append(os.read(descriptor, 1 << 20))
        if not parts[-1]:
            return b"".join(parts)
    return None
