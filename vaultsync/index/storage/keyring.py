"""The vault's keys on this device, as the index uses them."""

import hmac
import os
import pickle
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vaultsync.index.storage.postings import Postings
from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.privacy.encryption import NONCE_BYTES, decrypt, vault_keys
from vaultsync.settings.config import Settings


class Keyring:
    """The index is encrypted with the newest of them."""

    def __init__(self, settings: Settings) -> None:
        self._keys = vault_keys(settings)
        self.name = " ".join(self._keys)

    def sentence(self, sealed: str) -> str | None:
        opened = decrypt(sealed, SENTENCE_BINDING, self._keys)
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


_FILE = "sealed.bin"


@dataclass
class EncryptedRows:
    """Each is by row, but for `counts`, which is by term and then by row."""

    texts: dict[int, str] = field(default_factory=dict)
    vectors: dict[int, np.ndarray] = field(default_factory=dict)
    tokens: dict[int, list[int]] = field(default_factory=dict)
    counts: dict[str, Counter[int]] = field(default_factory=dict)
    lexicon: bytes = b""

    def add(self, row: int, text: str, terms: list[str]) -> None:
        self.texts[row] = text
        for term in terms:
            self.counts.setdefault(term, Counter())[row] += 1

    def with_postings(self, term: str, public: Postings) -> Postings:
        if not (counts := self.counts.get(term)):
            return public
        rows = np.concatenate([public[0], np.fromiter(counts, np.int32)])
        order = np.argsort(rows)
        return rows[order], np.append(public[1], np.fromiter(counts.values(), np.float32))[order]


def write_encrypted_rows(folder: Path, rows: EncryptedRows, keyring: Keyring) -> None:
    """With no key it says only that, so that the shard is made again when one arrives."""
    data = keyring.encrypt(pickle.dumps(rows)) if keyring.name else b""
    (folder / _FILE).write_bytes(keyring.name.encode() + b"\n" + data)


def read_encrypted_rows(folder: Path, keyring: Keyring) -> EncryptedRows:
    if not (folder / _FILE).exists():
        return EncryptedRows()
    name, _, data = (folder / _FILE).read_bytes().partition(b"\n")
    if name != keyring.name.encode():
        raise ValueError("the shard was made with other keys")
    rows: EncryptedRows = pickle.loads(keyring.decrypt(data)) if data else EncryptedRows()
    return rows
