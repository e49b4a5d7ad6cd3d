"""Calls a method of Vault in the running agent, or else in the standby, if there is one."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from vaultsync import clock
from vaultsync.agent import protocol
from vaultsync.errors import VaultError
from vaultsync.store.repository import Repository

STANDBY = "VAULTSYNC_STANDBY"
"""A process in which this variable is 0 neither starts nor asks a standby."""


class NoAgentError(Exception):
    """No agent gave an answer. The caller does the work itself."""


def ask(
    repo: Repository,
    method: str,
    arguments: Sequence[object] = (),
    options: Mapping[str, object] | None = None,
    *,
    actor: str = "api",
    timeout: float | None = None,
    starts_standby: bool = False,
) -> tuple[Any, list[str]]:
    """Returns the method's result, and the notices that the caller should show."""
    request = {
        "build": protocol.installation_id(),
        "actor": actor,
        "clock": clock.state(),
        "method": method,
        "arguments": arguments,
        "options": options or {},
    }
    seconds = timeout or protocol.METHODS.get(method, 1)
    try:
        link = protocol.connect(repo.agent_dir, seconds)
        if not link and _may_use_standby():
            # The standby stands in for this process, so it must know what this one would go by.
            request |= {"environment": dict(os.environ), "traits": protocol.process_traits()}
            link = protocol.connect(repo.standby_dir, seconds)
            if not link and starts_standby:
                from vaultsync.agent.standby_start import start_standby

                start_standby(repo)
                link = protocol.connect(repo.standby_dir, seconds)
        if not link:
            raise NoAgentError("none is running")
        with closing(link):
            link.sendall(protocol.encode(request))
            parts = [link.recv(1 << 16)]
            while parts[-1] and not parts[-1].endswith(b"\n"):
                parts.append(link.recv(1 << 16))
        reply = protocol.decode(b"".join(parts))
    except (OSError, ValueError) as error:
        raise NoAgentError(error) from error
    if "refusal" in reply:
        raise VaultError(reply["refusal"])
    if "result" not in reply:
        raise NoAgentError(reply.get("declined"))
    return reply["result"], reply["notices"]


def _may_use_standby() -> bool:
    return os.environ.get(STANDBY, "").strip().lower() not in ("0", "false", "no", "off")


def ask_or_call(
    repo: Repository,
    method: str,
    arguments: Sequence[object],
    options: Mapping[str, object],
    actor: str,
    open_vault: Callable[[], object],
    starts_standby: bool = False,
) -> tuple[Any, list[str]]:
    """Like `ask`, but if no agent answers, it runs the method on what `open_vault` returns.

    Use it only for what is safe to repeat, since the agent may have died halfway.
    """
    try:
        return ask(repo, method, arguments, options, actor=actor, starts_standby=starts_standby)
    except NoAgentError:
        return protocol.call(open_vault(), method, arguments, options), []
