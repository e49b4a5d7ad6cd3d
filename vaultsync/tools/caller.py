"""Who is calling. The host says so, and no argument of a tool has a say in it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError

if TYPE_CHECKING:
    from vaultsync.vault import Vault


@dataclass(frozen=True)
class Caller:
    """`audience` is already narrowed to that of the room."""

    vault: Vault
    room: str | None
    audience: str
    conversation: str | None = None

    @classmethod
    def of(
        cls, vault: Vault, room: str | None, audience: str, conversation: str | None = None
    ) -> Caller:
        if room is not None:
            audience = vault.audience_in(room, audience)
        return cls(vault, room, audience, conversation)

    @property
    def is_owner(self) -> bool:
        return self.audience == "owner"

    def own_room(self) -> str:
        if self.room is None:
            raise VaultError(
                "This conversation is in no room, and only the owner can put it in one. "
                "Use the tasks tool to see what is going on, and the remember tool to leave word."
            )
        return self.room
