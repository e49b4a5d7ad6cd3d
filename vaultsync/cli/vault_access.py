"""How a command reaches its vault: by opening it, or through the running agent."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from vaultsync.cli.output import ProgressBar, print_errors, say

if TYPE_CHECKING:
    from vaultsync.vault import Vault


def actor(default: str = "cli") -> str:
    """Returns the name that this command's commits carry."""
    return os.environ.get("VAULTSYNC_ACTOR", "").strip() or default


def vault_root() -> Path:
    from vaultsync.store.repository import find_root

    return click.get_current_context().find_root().obj or find_root(Path.cwd())


def open_vault() -> "Vault":
    """Opens the vault until the command ends."""
    from vaultsync.vault import Vault

    vault = Vault(vault_root(), actor=actor(), progress=ProgressBar())
    return click.get_current_context().with_resource(vault)


def through_agent() -> "Vault":
    """Returns a proxy that calls the agent, whose index is warm, or else opens the vault.

    It works only for `protocol.METHODS`. The agent's results have their fields but not their class.
    """
    return cast("Vault", _Proxy())


def request_id() -> str:
    """Returns an id by which a call counts once, even if it is repeated after the agent failed."""
    return os.urandom(8).hex()


class _Proxy:
    """Stands for the vault, one of its parts, or a method of either."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __getattr__(self, name: str) -> "_Proxy":
        return _Proxy(*self._names, name)

    def __call__(self, *arguments: object, **keywords: object) -> object:
        from vaultsync.agent.client import ask_or_call
        from vaultsync.store.repository import Repository

        method, repo = ".".join(self._names), Repository(vault_root())

        def open_instead() -> "Vault":
            if keywords.get("conversation"):
                say("No agent is running, so earlier messages are not known.", err=True)
            return open_vault()

        result, notices = ask_or_call(repo, method, arguments, keywords, actor(), open_instead)
        print_errors(notices)
        return result
