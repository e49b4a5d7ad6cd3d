"""What the index needs of the vault's keys. A higher layer has them, and hands this in."""

from typing import Protocol


class Cipher(Protocol):
    @property
    def name(self) -> str:
        """Changes with the keys that this device has. Empty if it has none."""

    def sentence(self, sealed: str) -> str | None:
        """The words of an episode's encrypted sentence, or None if they cannot be read here."""

    def encrypt(self, data: bytes) -> bytes: ...

    def decrypt(self, data: bytes) -> bytes: ...

    def digest(self, data: bytes) -> bytes:
        """A hash that only a holder of the key can work out."""
