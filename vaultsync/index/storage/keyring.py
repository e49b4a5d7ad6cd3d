"""The vault's keys as the index uses them."""

import hmac
from functools import cached_property

from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.encryption import Cipher, Key, Plaintext, decrypt, vault_keys
from vaultsync.settings.config import Settings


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

    @cached_property
    def cipher(self) -> Cipher:
        return Cipher(self._newest, "index")

    def digest(self, data: bytes) -> bytes:
        return hmac.digest(self._hash_key, data, "sha256")

    @cached_property
    def _hash_key(self) -> bytes:
        return self._newest.derived("index hash")

    @property
    def _newest(self) -> Key:
        return next(reversed(self._keys.values()))
