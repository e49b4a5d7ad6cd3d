"""All shards at one moment, numbered as one table of rows and one list of notes."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from vaultsync.index.language.model import Model
from vaultsync.index.overlay import MemoryShard
from vaultsync.index.storage.manifest import Manifest
from vaultsync.index.storage.pieces import NoteRecord, Reference
from vaultsync.index.storage.shard import ROW, Shard
from vaultsync.index.storage.text import TextField


class Snapshot:
    """Knows no audience: read it through a View. A note that is not `live` has since changed."""

    def __init__(
        self,
        manifest: Manifest,
        stored: dict[str, Shard],
        model: Model | None,
        overlay: MemoryShard | None = None,
    ) -> None:
        shards: dict[str, Shard | MemoryShard] = {**stored, **({"": overlay} if overlay else {})}
        self.manifest = manifest
        self.model = model
        self.notes: list[NoteRecord] = []
        self.live: list[bool] = []
        self._shards = list(shards.values())
        self._starts = [0]
        speakers: dict[str, int] = {}
        tables = [np.zeros(0, ROW)]
        for name, shard in shards.items():
            table = shard.rows.copy()
            table["note"] += len(self.notes)
            table["heading"] += self._starts[-1]
            renumbered = [speakers.setdefault(speaker, len(speakers)) for speaker in shard.speakers]
            table["speaker"] = np.array([*renumbered, -1])[table["speaker"]]
            tables.append(table)
            self.notes += shard.notes
            places = (manifest.files.get(note.path) for note in shard.notes)
            self.live += [not name or (it is not None and it.shard == name) for it in places]
            self._starts.append(self._starts[-1] + len(table))
        self.speakers = list(speakers)
        people = overlay.introduced if overlay else []
        self.introduced = [(self._starts[-2] + row, name) for row, name in people]
        self.columns = {name: np.concatenate([t[name] for t in tables]) for name in ROW.names or ()}
        self.postings = lru_cache(maxsize=4096)(self._postings)

    def _postings(self, field: TextField, term: str) -> tuple[np.ndarray, np.ndarray]:
        rows, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
        for start, shard in zip(self._starts, self._shards, strict=False):
            documents, frequencies = shard.postings(field, term)
            rows.append(np.array(documents, np.int32) + start)
            counts.append(np.array(frequencies, np.float32))
        return np.concatenate(rows), np.concatenate(counts)

    def text(self, row: int) -> str:
        at = bisect_right(self._starts, row) - 1
        return self._shards[at].text(row - self._starts[at])

    def similarities(self, vector: np.ndarray) -> np.ndarray:
        return np.concatenate([shard.vectors @ vector for shard in self._shards])

    def tokens(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The model's tokens of ascending rows, end to end, and how many each row has."""
        tokens, lengths = [], []
        parts = np.split(rows, np.searchsorted(rows, self._starts[1:-1]))
        for start, shard, part in zip(self._starts, self._shards, parts, strict=False):
            first = shard.token_starts[part - start]
            count = shard.token_starts[part - start + 1] - first
            before = np.cumsum(count) - count
            tokens.append(shard.tokens[np.repeat(first - before, count) + np.arange(count.sum())])
            lengths.append(count)
        return np.concatenate(tokens), np.concatenate(lengths)

    def references(self) -> Iterator[tuple[int, Reference]]:
        for start, shard in zip(self._starts, self._shards, strict=False):
            yield from ((start + row, reference) for row, reference in shard.references)
