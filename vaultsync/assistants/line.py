"""Reaches the vault for one event: through the agent if one runs, else by opening it."""

from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from vaultsync.agent import client
from vaultsync.store.repository import Repository

if TYPE_CHECKING:
    from vaultsync.vault import Vault


class Line:
    """`until` is the time at which the host's hook stops waiting."""

    def __init__(self, repo: Repository, host: str, until: float) -> None:
        self.repo, self.host, self.until = repo, host, until

    @cached_property
    def vault(self) -> "Vault":
        from vaultsync.vault import Vault

        return Vault(self.repo.root, actor=self.host)

    def ask(self, name: str, /, *arguments: object, **named: object) -> Any:
        """A method of `vault.conversations`."""
        method = f"conversations.{name}"
        return client.ask_or_call(
            self.repo,
            method,
            arguments,
            named,
            actor=self.host,
            direct=lambda: attrgetter(method)(self.vault),
        )[0]
