"""What the hosts' handlers share: reading an event's fields, and reaching the vault."""

import json
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vaultsync.agent import client
from vaultsync.chat.coding_hosts import UNATTENDED
from vaultsync.disk.decoding import decode_text, valid_text
from vaultsync.errors import VaultError
from vaultsync.store.repository import Repository

if TYPE_CHECKING:
    from vaultsync.vault import Vault


Event = dict[str, Any]


def parse_event(data: bytes) -> Event:
    try:
        event = json.loads(decode_text(data))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise VaultError("Standard input is not a JSON object. Send one event.")
    return event


def text_field(event: Event, key: str, *, required: bool = False) -> str:
    """An id may come as a number. Half of a surrogate pair, from a cut string, is replaced."""
    value = event.get(key)
    value = "" if value is None else str(value) if type(value) is int else value
    if not isinstance(value, str) or (required and not value):
        raise VaultError(f"The event needs `{key}` as text. Send that.")
    return valid_text(value)


def list_field(event: Event, key: str, kind: type) -> list[Any]:
    value = event.get(key) or []
    value = [value] if isinstance(value, kind) else value
    if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
        what = "texts" if kind is str else "objects"
        raise VaultError(f"The event needs `{key}` as a list of {what}. Send that.")
    return value


def is_unattended(event: Event) -> bool:
    """Is this a scheduled run by the host's word, or a script's by its own?"""
    is_set = os.environ.get(UNATTENDED, "").strip().lower() not in ("", "0", "false", "no")
    return is_set or event.get("unattended") is True


class VaultConnection:
    """Reaches the vault for one event: through the agent or a standby, else by opening it.

    `until` is the time at which the hook stops waiting.
    """

    def __init__(self, repo: Repository, host: str, until: float) -> None:
        self.repo, self.host, self.until = repo, host, until

    @cached_property
    def vault(self) -> "Vault":
        from vaultsync.vault import Vault

        return Vault(self.repo.root, actor=self.host)

    def ask(self, name: str, /, *arguments: object, **keywords: object) -> Any:
        """Calls a method of `vault.conversations`, or runs a tool that only reads."""
        method = name if name == "tool" else f"conversations.{name}"
        return client.ask_or_call(
            self.repo,
            method,
            arguments,
            keywords,
            self.host,
            lambda: self.vault,
            starts_standby=True,
        )[0]
