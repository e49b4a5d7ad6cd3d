"""Reads through the running agent, whose index is warm, or else from the vault itself."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any, cast

from vaultsync.agent import client
from vaultsync.cli import options
from vaultsync.cli.output import say
from vaultsync.store.repository import Repository

if TYPE_CHECKING:
    from vaultsync.vault import Vault


class _Reader:
    """Stands for the vault, one of its parts, or a method of either."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __getattr__(self, name: str) -> "_Reader":
        return _Reader(*self._names, name)

    def __call__(self, *arguments: object, **named: object) -> object:
        return _call(".".join(self._names), *arguments, **named)


def open_reader() -> "Vault":
    """Only for `wire.METHODS`. From the agent, results have their fields but not their class."""
    return cast("Vault", _Reader())


def _call(method: str, /, *arguments: object, **named: object) -> object:
    def direct() -> Any:
        if named.get("conversation"):
            say("No agent is running, so earlier messages are not known.", err=True)
        return attrgetter(method)(options.open_vault())

    repo, actor = Repository(options.vault_root()), options.actor()
    result, notices = client.ask_or_call(repo, method, arguments, named, actor=actor, direct=direct)
    for notice in notices:
        say(notice, err=True)
    return result
