"""Decrypts the sentences of notes with what this device has."""

from functools import cached_property

from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.device_secrets import device_key
from vaultsync.privacy.encryption import Key, Plaintext, decrypt, load_keys
from vaultsync.store.database import select
from vaultsync.store.repository import Repository


class Decrypter:
    """Call it with a ciphertext, or the name of a held sentence. It reads the keys once."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    @cached_property
    def _keys(self) -> dict[str, Key]:
        return load_keys()

    def __call__(self, ciphertext: str) -> Plaintext | None:
        if "." in ciphertext:
            return decrypt(ciphertext, SENTENCE_BINDING, self._keys)
        if not (held := select(self._repo, "SELECT sealed FROM held WHERE name = ?", ciphertext)):
            return None
        own = device_key(self._repo.state_dir)
        return decrypt(held[0][0], SENTENCE_BINDING, {own.id: own})
