"""The vault's keys on this device, as the index uses them."""

import hmac
import os

from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.encryption import NONCE_BYTES, unseal
from vaultsync.privacy.keys import vault_keys
from vaultsync.settings.config import Settings


class Keyring:
    """The index is encrypted with the newest of them."""

    def __init__(self, settings: Settings) -> None:
        self._keys = vault_keys(settings)
        self.name = " ".join(self._keys)

    def sentence(self, sealed: str) -> str | None:
        opened = unseal(sealed, SENTENCE_BINDING, self._keys)
        return opened.words if opened else None

    def encrypt(self, data: bytes) -> bytes:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = os.urandom(NONCE_BYTES)
        return nonce + AESGCM(self._derived("index")).encrypt(nonce, data, None)

    def decrypt(self, data: bytes) -> bytes:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._derived("index")).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], None)

    def digest(self, data: bytes) -> bytes:
        return hmac.digest(self._derived("index hash"), data, "sha256")

    def _derived(self, purpose: str) -> bytes:
        return next(reversed(self._keys.values())).derived(purpose)
