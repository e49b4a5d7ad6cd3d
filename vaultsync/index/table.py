"""All shards joined into one table, with their rows, notes and speakers numbered throughout."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping, Sequence
from copy import copy
from functools import partial
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from vaultsync.index.storage.manifest import Manifest, moved_files
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.storage.postings import NO_POSTINGS, Postings, TextField
from vaultsync.index.storage.rows import ROW
from vaultsync.index.storage.shard import Columns, MemoryShard, Shard
from vaultsync.index.storage.vectors import SIGN_WORDS
from vaultsync.language.embedding import Model

AnyShard = Shard | MemoryShard
OVERLAY = ""
"""The name of the shard whose notes are in no manifest."""

_Key = TypeVar("_Key", bound=Hashable)
_PostingsCache = MutableMapping[tuple[TextField, str], tuple[int, np.ndarray, np.ndarray]]
# Of postings. That holds the commonest words, which are in nearly every message.
_CACHED_BYTES, _CACHED_BYTES_OF_A_ROW = 4_000_000, 35
# A table has room to grow by this share, and by so many rows besides.
_SPARE_SHARE, _SPARE_ROWS = 0.1, 5000
_OF_A_NOTE = {"title_row": np.intp, "rows": np.intp, "length": np.float32}


class Table:
    """It never changes. The next table puts its new shards behind the rows of this one, in the
    same arrays, so a write costs the same in a vault of any size. Rows of notes that have changed
    stay as dead ones, until the room is used up and the numbering starts anew.

    `notes` and `numbers` have only the notes that are `live`. `derived` caches what holds for as
    long as the numbering does.
    """

    def __init__(self, manifest: Manifest, model: Model | None, rows: int = 0) -> None:
        """An empty one, with room for so many rows. That takes no memory until it is written."""
        self.manifest, self.model = manifest, model
        self.size = self.note_count = 0
        self.by_name: dict[str, AnyShard] = {}
        self.speakers: dict[str, int] = {}
        self.notes: dict[int, NoteRecord] = {}
        self.numbers: dict[str, int] = {}
        self.live: np.ndarray = np.zeros(0, np.bool_)
        self.derived: dict[object, tuple[object, object]] = {}
        self._places: dict[AnyShard, tuple[int, int]] = {}
        """The numbers of each shard's first row and first note."""
        types = {name: ROW[name] for name in ROW.names or ()}
        types |= {f"signs{at}": np.dtype(np.uint64) for at in range(SIGN_WORDS if model else 0)}
        self._arrays = {name: np.empty(_room_for(rows), kind) for name, kind in types.items()}
        self._note_arrays = {k: np.empty(_room_for(rows), kind) for k, kind in _OF_A_NOTE.items()}
        self._postings: _PostingsCache = LRUCache(
            _CACHED_BYTES + _CACHED_BYTES_OF_A_ROW * rows, _bytes_of
        )
        self._trim_columns()

    def with_shards(
        self, manifest: Manifest, shards: Mapping[str, AnyShard], model: Model | None
    ) -> "Table":
        """Returns the next table."""
        rows = sum(shard.size for shard in shards.values())
        new = {name: shard for name, shard in shards.items() if shard not in self._places}
        needed = self.size + sum(shard.size for shard in new.values())
        if model is not self.model or needed > min(len(self._arrays["note"]), _room_for(rows)):
            return Table(manifest, model, rows).with_shards(manifest, shards, model)
        table = copy(self)
        table.manifest, table.by_name, table.speakers = manifest, dict(shards), self.speakers.copy()
        table.notes, table.numbers = self.notes.copy(), self.numbers.copy()
        table._places = {s: place for s, place in self._places.items() if s in shards.values()}
        for shard in new.values():
            table._append(shard)
        table.live = np.pad(self.live, (0, table.note_count - self.note_count))
        # After a full disk, a note may be back in the stored shard that it had left for memory.
        for name in {*new, *table._drop_changed_notes(self)}:
            table._take_notes(name, shards[name])
        table._trim_columns()
        return table

    def _trim_columns(self) -> None:
        self.columns: Columns = {name: values[: self.size] for name, values in self._arrays.items()}
        self.note_columns = {k: own[: self.note_count] for k, own in self._note_arrays.items()}
        self.shards = [(start, shard) for shard, (start, _) in self._places.items()]
        """Each shard with the number of its first row."""
        self.starts = [start for start, _ in self.shards]
        self.first_notes = [first for _, first in self._places.values()]

    def postings(self, field: TextField, term: str) -> Postings:
        """Dead rows too. The cache outlasts the table, which adds only its own new shards."""
        cache = self._postings
        size, rows, counts = cache.pop((field, term), (0, *NO_POSTINGS))
        if size < self.size:
            new = [(at, shard.postings(field, term)) for at, shard in self.shards if at >= size]
            if new := [(at, found) for at, found in new if len(found[0])]:
                rows = np.concatenate([rows, *(found[0] + at for at, found in new)])
                counts = np.concatenate([counts, *(found[1] for _, found in new)])
        cache[field, term] = max(size, self.size), rows, counts
        end = rows.searchsorted(np.int32(self.size)) if size > self.size else None
        return rows[:end], counts[:end]

    def split(self, rows: np.ndarray) -> Iterator[tuple[AnyShard, np.ndarray]]:
        """Yields each shard that has some of the ascending rows, and those by its own numbers."""
        edges = [*np.searchsorted(rows, self.starts).tolist(), len(rows)]
        for (start, shard), first, last in zip(self.shards, edges, edges[1:], strict=False):
            if last > first or not len(rows):
                yield shard, rows[first:last] - start

    def groups(
        self, attribute: Callable[[NoteRecord], _Key]
    ) -> Iterator[tuple[int, dict[_Key, Sequence[int]]]]:
        """Yields for each shard the number of its first note, and the places of all its notes by
        the attribute's value. Shards cache that, so it must be the same function each time."""
        for shard, (_, first) in self._places.items():
            if (groups := shard.derived.get(attribute)) is None:
                groups = defaultdict(partial(array, "i"))
                for at, value in enumerate(map(attribute, shard.notes)):
                    groups[value].append(at)
                shard.derived[attribute] = groups
            yield first, groups

    def notes_with(self, attribute: Callable[[NoteRecord], _Key], value: _Key) -> list[int]:
        """Dead ones too."""
        return [first + at for first, own in self.groups(attribute) for at in own.get(value, ())]

    def people_in_overlay(self) -> list[tuple[int, str]]:
        if not isinstance(overlay := self.by_name.get(OVERLAY), MemoryShard):
            return []
        return [(self._places[overlay][0] + row, name) for row, name in overlay.people]

    def _append(self, shard: AnyShard) -> None:
        rows = slice(self.size, self.size + shard.size)
        notes = slice(self.note_count, self.note_count + len(shard.notes))
        arrays, speakers = self._arrays, self.speakers
        for name, values in shard.columns():
            arrays[name][rows] = values
        arrays["note"][rows] += notes.start
        arrays["heading"][rows] += rows.start
        renumbered = [speakers.setdefault(speaker, len(speakers)) for speaker in shard.speakers]
        arrays["speaker"][rows] = np.array([*renumbered, -1]).take(arrays["speaker"][rows])
        counts = np.array([note.rows for note in shard.notes], np.intp)
        titles = np.cumsum(counts) - counts
        self._note_arrays["rows"][notes] = counts
        self._note_arrays["title_row"][notes] = titles + rows.start
        self._note_arrays["length"][notes] = np.add.reduceat(arrays["length"][rows], titles)
        self._places[shard] = rows.start, notes.start
        self.size, self.note_count = rows.stop, notes.stop

    def _drop_changed_notes(self, earlier: "Table") -> set[str]:
        """Returns the shards that those are in now."""
        moved = moved_files(earlier.manifest, self.manifest) if earlier.notes else {}
        gone = list(moved)
        if (overlay := earlier.by_name.get(OVERLAY)) and overlay not in self._places:
            gone += (note.path for note in overlay.notes)
        for path in gone:
            if (number := self.numbers.pop(path, None)) is not None:
                del self.notes[number]
                self.live[number] = False
        return set(filter(None, moved.values()))

    def _take_notes(self, name: str, shard: AnyShard) -> None:
        files = self.manifest.files
        notes = {
            number: note
            for number, note in enumerate(shard.notes, self._places[shard][1])
            if name == OVERLAY or ((file := files.get(note.path)) and file.shard == name)
        }
        self.notes |= notes
        self.numbers |= {note.path: number for number, note in notes.items()}
        self.live[list(notes)] = True


def _room_for(rows: int) -> int:
    return int(rows * (1 + _SPARE_SHARE)) + _SPARE_ROWS


def _bytes_of(cached: tuple[int, np.ndarray, np.ndarray]) -> int:
    return 500 + cached[1].nbytes + cached[2].nbytes
