"""The vault's keys as the index uses them."""

import hmac
import os
from functools import cached_property
from typing import TYPE_CHECKING

from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.encryption import NONCE_BYTES, Plaintext, decrypt, vault_keys
from vaultsync.settings.config import Settings

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM


class Keyring:
    """The keys on this device. `name` is empty if there is none. The newest one encrypts."""

    def __init__(self, settings: Settings) -> None:
        self._keys = vault_keys(settings)
        self.name = " ".join(self._keys)

    def decrypt_sentence(self, encrypted: str) -> str:
        """Returns a sentence of an episode, or nothing if this device lacks its key."""
        sentence = self.plaintext_of(encrypted)
        return sentence.words if sentence else ""

    def plaintext_of(self, encrypted: str) -> Plaintext | None:
        return decrypt(encrypted, SENTENCE_BINDING, self._keys)

    def encrypt(self, data: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, None)

    def decrypt(self, data: bytes) -> bytes:
        return self._cipher.decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], None)

    def digest(self, data: bytes) -> bytes:
        return hmac.digest(self._hash_key, data, "sha256")

    @cached_property
    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._derived("index"))

    @cached_property
    def _hash_key(self) -> bytes:
        return self._derived("index hash")

    def _derived(self, purpose: str) -> bytes:
        return next(reversed(self._keys.values())).derived(purpose)
