"""All shards at one moment, numbered as one table of rows and one list of notes."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from vaultsync.index.overlay import MemoryShard
from vaultsync.index.storage.lexicon import words_with
from vaultsync.index.storage.manifest import Manifest
from vaultsync.index.storage.pieces import NoteRecord, Reference
from vaultsync.index.storage.shard import ROW, Shard
from vaultsync.index.storage.text import NO_POSTINGS, Postings, TextField
from vaultsync.language.models.embedding import Model

_T = TypeVar("_T")
_Given = TypeVar("_Given", bound=Hashable)
_CACHED_TERMS = 256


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
        self._first_notes: list[int] = []
        speakers: dict[str, int] = {}
        parts = {name: [np.zeros(0, ROW[name])] for name in ROW.names or ()}
        for name, shard in shards.items():
            table = dict(shard.columns)
            table["note"] = table["note"] + len(self.notes)
            table["heading"] = table["heading"] + self._starts[-1]
            renumbered = [speakers.setdefault(speaker, len(speakers)) for speaker in shard.speakers]
            table["speaker"] = np.array([*renumbered, -1], np.int32).take(table["speaker"])
            for column, values in table.items():
                parts[column].append(values)
            self._first_notes.append(len(self.notes))
            self.notes += shard.notes
            places = map(manifest.files.get, [note.path for note in shard.notes])
            self.live += [not name or (it is not None and it.shard == name) for it in places]
            self._starts.append(self._starts[-1] + len(table["note"]))
        self.speakers = list(speakers)
        people = overlay.introduced if overlay else []
        self.introduced = [(self._starts[-2] + row, name) for row, name in people]
        # NumPy would convert a column of another type each time that it is used as an index.
        types = dict.fromkeys(("note", "heading", "speaker"), np.intp)
        self.columns = {it: np.concatenate(parts[it], dtype=types.get(it)) for it in parts}
        # Not a method: a cycle would keep every old snapshot until the collector came by.
        self.postings = lru_cache(_CACHED_TERMS)(partial(_postings, self._starts, self._shards))

    def picked(
        self, pick: Callable[[NoteRecord, _Given], _T | None], given: _Given
    ) -> dict[int, _T]:
        """What `pick` says of each note, where that is true. A shard's notes are asked once."""
        found: dict[int, _T] = {}
        for first, shard in zip(self._first_notes, self._shards, strict=True):
            if (own := shard.derived.get((pick, given))) is None:
                answers = enumerate(pick(note, given) for note in shard.notes)
                own = shard.derived[pick, given] = [(at, it) for at, it in answers if it]
            found.update((first + at, answer) for at, answer in own)
        return found

    def text(self, row: int) -> str:
        at = bisect_right(self._starts, row) - 1
        return self._shards[at].text(row - self._starts[at])

    def similarities(self, vector: np.ndarray) -> np.ndarray:
        cosines = np.empty(self._starts[-1], np.float32)
        for start, shard in zip(self._starts, self._shards, strict=False):
            np.matmul(shard.vectors, vector, out=cosines[start : start + len(shard.vectors)])
        return cosines

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """Those of ascending rows."""
        parts = np.split(rows, np.searchsorted(rows, self._starts[1:-1]))
        places = zip(self._starts, self._shards, parts, strict=False)
        return np.concatenate([shard.vectors[part - start] for start, shard, part in places])

    def words_with(self, part: str) -> set[str]:
        return {word for shard in self._shards for word in words_with(shard.lexicon, part)}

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
            yield from ((start + row, reference) for row, reference in shard.references.every())

    def references_near(
        self, keys: Collection[str], rows: np.ndarray, only_typed: bool
    ) -> Iterator[tuple[int, Reference]]:
        for start, shard in zip(self._starts, self._shards, strict=False):
            near = shard.references.near(keys, rows - start, only_typed)
            yield from ((start + row, reference) for row, reference in near)


def _postings(
    starts: list[int], shards: list[Shard | MemoryShard], field: TextField, term: str
) -> Postings:
    rows, counts = [NO_POSTINGS[0]], [NO_POSTINGS[1]]
    for start, shard in zip(starts, shards, strict=False):
        documents, frequencies = shard.postings(field, term)
        if len(documents):
            rows.append(documents + start)
            counts.append(frequencies)
    return np.concatenate(rows), np.concatenate(counts)
