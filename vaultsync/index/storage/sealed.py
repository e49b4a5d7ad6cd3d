"""What a shard knows of its encrypted sentences. It reaches the disk only encrypted.

Their rows stand in their places in the shard's other files, with no text, words or vector.
"""

import pickle
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vaultsync.index.keyring import Keyring
from vaultsync.index.storage.text import Postings

_FILE = "sealed.bin"


@dataclass
class SealedRows:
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


def write_sealed(folder: Path, rows: SealedRows, keyring: Keyring) -> None:
    """With no key it says only that, so that the shard is made again when one arrives."""
    data = keyring.encrypt(pickle.dumps(rows)) if keyring.name else b""
    (folder / _FILE).write_bytes(keyring.name.encode() + b"\n" + data)


def read_sealed(folder: Path, keyring: Keyring) -> SealedRows:
    if not (folder / _FILE).exists():
        return SealedRows()
    name, _, data = (folder / _FILE).read_bytes().partition(b"\n")
    if name != keyring.name.encode():
        raise ValueError("the shard was made with other keys")
    rows: SealedRows = pickle.loads(keyring.decrypt(data)) if data else SealedRows()
    return rows
