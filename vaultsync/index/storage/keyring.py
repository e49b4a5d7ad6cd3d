"""The vault's keys as the index uses them, and the part of a shard that is stored encrypted."""

import hmac
import os
import pickle
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from vaultsync.index.storage.postings import Postings, lexicon_of, postings_of
from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.encryption import NONCE_BYTES, Plaintext, decrypt, vault_keys
from vaultsync.settings.config import Settings

_FILE = "sealed.bin"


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


@dataclass
class EncryptedRows:
    """What a shard knows of its encrypted sentences. `counts` is by term, and the rest by row.

    In the shard's other files these rows keep their places, with no text, words, days or vector.
    """

    texts: dict[int, str] = field(default_factory=dict)
    vectors: dict[int, np.ndarray] = field(default_factory=dict)
    tokens: dict[int, list[int]] = field(default_factory=dict)
    counts: dict[str, Counter[int]] = field(default_factory=dict)
    days: dict[int, tuple[int, int]] = field(default_factory=dict)
    lexicon: bytes = b""

    def add(self, row: int, text: str, terms: list[str], days: tuple[int, int]) -> None:
        self.texts[row], self.days[row] = text, days
        for term in terms:
            self.counts.setdefault(term, Counter())[row] += 1

    def added_to(self, public: Postings, term: str) -> Postings:
        """Returns the term's public postings together with those of these rows."""
        if not (counts := self.counts.get(term)):
            return public
        rows, weights = map(np.append, public, postings_of(counts))
        order = np.argsort(rows)
        return rows[order], weights[order]

    def write(self, folder: Path, keyring: Keyring) -> None:
        """The file starts with the keys' names, so the shard is made again when they change."""
        self.lexicon = lexicon_of(self.texts.values())
        data = keyring.encrypt(pickle.dumps(vars(self))) if keyring.name else b""
        (folder / _FILE).write_bytes(keyring.name.encode() + b"\n" + data)

    @classmethod
    def read(cls, folder: Path, keyring: Keyring) -> Self:
        if not (folder / _FILE).exists():
            return cls()
        name, _, data = (folder / _FILE).read_bytes().partition(b"\n")
        if name != keyring.name.encode():
            raise ValueError("the shard was made with other keys")
        return cls(**pickle.loads(keyring.decrypt(data))) if data else cls()
