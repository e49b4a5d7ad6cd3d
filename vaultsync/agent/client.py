"""Calls a method of Vault in the running agent, if there is one."""

import socket
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vaultsync import clock
from vaultsync.agent import protocol
from vaultsync.errors import VaultError
from vaultsync.store.repository import Repository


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
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(timeout or protocol.METHODS.get(method, 1))
            with protocol.socket_address(repo.agent_dir) as address:
                link.connect(address)
            link.sendall(protocol.encode(request))
            with link.makefile("rb") as stream:
                reply = protocol.decode(stream.readline())
    except (OSError, ValueError) as error:
        raise NoAgentError(error) from error
    if "refusal" in reply:
        raise VaultError(reply["refusal"])
    if "result" not in reply:
        raise NoAgentError(reply.get("declined"))
    return reply["result"], reply["notices"]


def ask_or_call(
    repo: Repository,
    method: str,
    arguments: Sequence[object],
    options: Mapping[str, object],
    actor: str,
    open_vault: Callable[[], object],
) -> tuple[Any, list[str]]:
    """Like `ask`, but if no agent answers, it runs the method on what `open_vault` returns.

    Use it only for what is safe to repeat, since the agent may have died halfway.
    """
    try:
        return ask(repo, method, arguments, options, actor=actor)
    except NoAgentError:
        return protocol.call(open_vault(), method, arguments, options), []
