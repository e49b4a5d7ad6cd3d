"""All shards joined into one table, with their rows, notes and speakers numbered throughout."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from vaultsync.index.storage.manifest import Manifest, moved_files
from vaultsync.index.storage.pieces import NoteRecord
from vaultsync.index.storage.postings import NO_POSTINGS, Postings, TextField
from vaultsync.index.storage.rows import ROW
from vaultsync.index.storage.shard import MemoryShard, Shard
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

    def __init__(
        self,
        manifest: Manifest,
        shards: Mapping[str, AnyShard],
        model: Model | None,
        earlier: "Table | None" = None,
    ) -> None:
        self.manifest, self.model, self.by_name = manifest, model, dict(shards)
        if not (earlier and earlier._has_room_for(shards, model)):
            earlier = _empty_table(model, sum(shard.size for shard in shards.values()))
        self._arrays: dict[str, np.ndarray] = earlier._arrays
        self._note_arrays: dict[str, np.ndarray] = earlier._note_arrays
        self.derived: dict[object, tuple[object, object]] = earlier.derived
        self._postings: _PostingsCache = earlier._postings
        self.size: int = earlier.size
        self.note_count: int = earlier.note_count
        self.speakers: dict[str, int] = earlier.speakers.copy()
        self.notes: dict[int, NoteRecord] = earlier.notes.copy()
        self.numbers: dict[str, int] = earlier.numbers.copy()
        self._places: dict[AnyShard, tuple[int, int]] = {
            shard: place for shard, place in earlier._places.items() if shard in shards.values()
        }
        new = {name: shard for name, shard in shards.items() if shard not in self._places}
        for shard in new.values():
            self._append(shard)
        self.live: np.ndarray = np.zeros(self.note_count, np.bool_)
        self.live[: earlier.note_count] = earlier.live
        # After a full disk, a note may be back in the stored shard that it had left for memory.
        for name in {*new, *self._drop_changed_notes(earlier)}:
            self._take_notes(name, shards[name])
        self.columns = {name: values[: self.size] for name, values in self._arrays.items()}
        self.note_columns = {
            k: values[: self.note_count] for k, values in self._note_arrays.items()
        }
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

    def _has_room_for(self, shards: Mapping[str, AnyShard], model: Model | None) -> bool:
        rows = self.size + sum(shard.size for shard in shards.values() if shard not in self._places)
        room = min(len(self._arrays["note"]), _room_for(sum(s.size for s in shards.values())))
        return model is self.model and rows <= room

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


def _empty_table(model: Model | None, rows: int) -> Table:
    """Its arrays take no memory until they are written."""
    table = object.__new__(Table)
    types = {name: ROW[name] for name in ROW.names or ()}
    types |= {f"signs{at}": np.dtype(np.uint64) for at in range(SIGN_WORDS if model else 0)}
    table._arrays = {name: np.empty(_room_for(rows), kind) for name, kind in types.items()}
    table._note_arrays = {k: np.empty(_room_for(rows), kind) for k, kind in _OF_A_NOTE.items()}
    table.manifest, table.size, table.note_count = Manifest(""), 0, 0
    table.derived, table.speakers, table.notes, table.numbers = {}, {}, {}, {}
    table.by_name, table._places, table.live = {}, {}, np.zeros(0, np.bool_)
    table._postings = LRUCache(_CACHED_BYTES + _CACHED_BYTES_OF_A_ROW * rows, _bytes_of)
    return table


def _bytes_of(cached: tuple[int, np.ndarray, np.ndarray]) -> int:
    return 500 + cached[1].nbytes + cached[2].nbytes
