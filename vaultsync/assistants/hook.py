"""`vaultsync hook HOST`. Whatever goes wrong, it ends in time and raises nothing."""

import io
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vaultsync.assistants import bridge, claude, deadline
from vaultsync.assistants.events import Event, InputError, parsed
from vaultsync.assistants.line import Line
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.store.repository import Repository, find_root
from vaultsync.store.status import hook_failures

HOSTS = ("claude", "hermes", "openclaw")
_USAGE = "Use `vaultsync hook claude|hermes|openclaw [--room R] [--audience A] [--deadline S]`."
_INPUT_SECONDS = 5.0
# An answer that is ready at the last moment must still reach the host.
_MARGIN_SECONDS = 0.2
_UNAVAILABLE = "Memory cannot be reached. Its owner sees why in `vaultsync status`."
_READING = "reading its event"


def run(root: str | os.PathLike[str] | None, arguments: Sequence[str]) -> None:
    host = next((it for it in arguments if it in HOSTS), "assistant")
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
        if host == "claude" and "error" in reply:
            print(f"vaultsync: {reply['error']}", file=sys.stderr)
        elif reply or host != "claude":
            print(json.dumps(reply), flush=True)
    except OSError:
        # The host has gone. Python would flush again as it ends, and then exit 120.
        sys.stdout = sys.stderr = io.StringIO()


def _reply(repo: Repository, host: str, arguments: Sequence[str]) -> dict[str, Any]:
    began, options = time.time(), _options(host, arguments)
    seconds = float(options.get("--deadline", 0))
    if (data := deadline.read_input(began + (seconds or _INPUT_SECONDS))) is None:
        raise InputError("Standard input did not end. Send one event, and close it.")
    event, kind = parsed(data), claude if host == "claude" else bridge
    name = kind.name_of(event)
    hook_failures.record_outcome(repo, host, _READING, None)
    if name not in kind.EVENTS or ("--scope" in options and claude.is_project_hooked()):
        return {}
    work, usual = kind.EVENTS[name]
    until = began + (seconds or usual)
    line = Line(repo, host, until - _MARGIN_SECONDS)
    answer = deadline.within(until, lambda: json.dumps(_done(line, work, event, options)).encode())
    if answer:
        return dict(json.loads(answer))
    cause = "Its process ended without an answer. Run `vaultsync status`."
    if answer is None:
        cause = f"It gave up after {seconds or usual:g} seconds. Keep `vaultsync agent` running."
    hook_failures.record_outcome(repo, host, work, cause)
    return {"error": cause}


def _done(line: Line, work: str, event: Event, options: dict[str, str]) -> dict[str, Any]:
    """It notes the outcome itself, since by then the hook may have given up."""
    failure = None
    try:
        with os_errors_explained():
            if line.host == "claude":
                return claude.answer(line, event, options.get("--room"), options.get("--audience"))
            return bridge.answer(line, event)
    except Exception as error:
        failure = _cause(error)
        # A tool's answer goes to a model, and it is not known yet who is listening there.
        return {"error": _UNAVAILABLE if event.get("event") == "tool" else failure}
    finally:
        hook_failures.record_outcome(line.repo, line.host, work, failure)


def _options(host: str, arguments: Sequence[str]) -> dict[str, str]:
    """Not click's: it costs more than the rest, and its exit code 2 would erase the prompt."""
    words = [part for it in arguments for part in (it.split("=", 1) if it[:2] == "--" else [it])]
    if host not in words:
        raise InputError(f"No host was named. {_USAGE}")
    at = next((n for n in range(0, len(words), 2) if words[n] == host), words.index(host))
    del words[at]
    options = dict(zip(words[::2], words[1::2], strict=False))
    known = {"--deadline", *(("--room", "--audience", "--scope") if host == "claude" else ())}
    seconds = options.get("--deadline", "1")
    is_time = seconds.replace(".", "", 1).isdecimal() and 0 < float(seconds) <= 3600
    is_sound = is_time and all(options.values()) and options.get("--scope", "user") == "user"
    if len(words) % 2 or options.keys() - known or not is_sound:
        raise InputError(f"It cannot be called with {' '.join(words)!r:.200}. {_USAGE}")
    return options


def _cause(error: Exception) -> str:
    """Another error's text may hold a message's words."""
    if isinstance(error, VaultError):
        return str(error)
    return f"An unexpected {type(error).__name__} stopped it. Please report that."
