"""Reads through the running agent, whose index is warm, or else from the vault itself."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from vaultsync.agent import client
from vaultsync.cli import options
from vaultsync.cli.output import say
from vaultsync.store.repository import Repository

if TYPE_CHECKING:
    from vaultsync.vault import Vault


class _Reader:
    def __getattr__(self, method: str) -> Callable[..., object]:
        return partial(_call, method)


def open_reader() -> "Vault":
    """Only for `wire.METHODS`. From the agent, results have their fields but not their class."""
    return cast("Vault", _Reader())


def _call(method: str, /, *arguments: object, **named: object) -> object:
    repo = Repository(options.vault_root())
    try:
        result, notices = client.ask(repo, method, arguments, named, actor=options.actor())
    except client.NoAgentError:
        if named.get("conversation"):
            say("No agent is running, so earlier messages are not known.", err=True)
        return getattr(options.open_vault(), method)(*arguments, **named)
    for notice in notices:
        say(notice, err=True)
    return result
