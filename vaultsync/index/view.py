"""The index as one audience may see it. Hidden rows count for nothing, not even in statistics."""

import datetime
import time
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from vaultsync.audience import Audience, is_under
from vaultsync.config import Layout
from vaultsync.index.snapshot import Snapshot
from vaultsync.index.storage.pieces import NoteRecord, Reference
from vaultsync.index.storage.text import TextField
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Resolver

_LINES_OF_A_SPEAKER = 3


class View:
    """Rows are known by number; `view["day"]` is one column of `shard.ROW` for all of them."""

    def __init__(self, snapshot: Snapshot, audience: Audience, layout: Layout) -> None:
        self.audience = audience
        self.layout = layout
        self.model = snapshot.model
        self._snapshot = snapshot
        self.note_count = len(snapshot.notes)
        self.notes: dict[int, NoteRecord] = {
            number: note
            for number, note in enumerate(snapshot.notes)
            if snapshot.live[number] and audience.sees(note.path, note.private)
        }
        self.visible = self.rows_of(list(self.notes))
        if not audience.is_owner:
            self.visible &= ~self["private"]
            self.visible[self._listing_the_hidden()] = False
        self.size = int(self.visible.sum())
        self.mean_length = max(1.0, self["length"][self.visible].sum() / max(1, self.size))

    def _listing_the_hidden(self) -> list[int]:
        """The People index may name a person whose note has since been made private."""
        listing = self.layout.people_index
        lists = [note.path for note in self.notes.values() if is_under(note.path, listing)]
        if not lists:
            return []
        resolver = Resolver(self._snapshot.manifest.files)
        return [
            row
            for path in lists
            for row in self.rows_in(path).tolist()
            for link in read_inline(self.text(row)).links
            if (target := resolver.resolve(link, path)) and target not in self.numbers
        ]

    def __getitem__(self, column: str) -> np.ndarray:
        return self._snapshot.columns[column]

    def rows_of(self, notes: list[int]) -> np.ndarray:
        chosen = np.zeros(self.note_count, np.bool_)
        chosen[notes] = True
        mask: np.ndarray = chosen[self["note"]]
        return mask

    def postings(self, term: str, field: TextField = "words") -> tuple[np.ndarray, np.ndarray]:
        rows, counts = self._snapshot.postings(field, term)
        seen = self.visible[rows]
        return rows[seen], counts[seen]

    def holding(self, terms: list[str]) -> np.ndarray:
        """The rows that hold every one of the terms."""
        rows = self.postings(terms[0])[0]
        for term in set(terms[1:]):
            rows = np.intersect1d(rows, self.postings(term)[0], assume_unique=True)
        return rows

    def similarities(self, vector: np.ndarray) -> np.ndarray:
        cosines: np.ndarray = self._snapshot.similarities(vector) * self.visible
        return cosines

    def tokens(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._snapshot.tokens(rows)

    def text(self, row: int) -> str:
        return self._snapshot.text(row) if self.visible[row] else ""

    def note(self, row: int) -> NoteRecord:
        return self.notes[int(self["note"][row])]

    def day(self, row: int) -> datetime.date | None:
        ordinal = int(self["day"][row])
        return datetime.date.fromordinal(ordinal) if ordinal else None

    def modified(self, path: str) -> float:
        indexed = self._snapshot.manifest.files.get(path)
        return indexed.modified if indexed else time.time()

    def introduced(self) -> list[str]:
        """The names of people who are known from facts."""
        return [name for row, name in self._snapshot.introduced if self.visible[row]]

    def references(self) -> Iterator[tuple[int, Reference]]:
        return ((row, found) for row, found in self._snapshot.references() if self.visible[row])

    def is_scaffolding(self, path: str) -> bool:
        """Templates and generated lists can be searched, but they remember nothing."""
        places = (self.layout.templates, self.layout.views, self.layout.people_index)
        return any(is_under(path, place) for place in places)

    @cached_property
    def scaffolding(self) -> np.ndarray:
        return self.rows_of([n for n, note in self.notes.items() if self.is_scaffolding(note.path)])

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {note.path: number for number, note in self.notes.items()}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(sorted(self.numbers))

    @cached_property
    def first_rows(self) -> np.ndarray:
        """Each note's title row. The note's other rows follow it."""
        return np.searchsorted(self["note"], np.arange(self.note_count))

    def rows_in(self, path: str) -> np.ndarray:
        number = self.numbers[path]
        rows = self.first_rows[number] + np.arange(self.notes[number].rows)
        seen: np.ndarray = rows[self.visible[rows]]
        return seen

    @cached_property
    def speakers(self) -> dict[str, int]:
        """Those who speak again and again, with their number in the `speaker` column."""
        spoken = self["speaker"][self.visible]
        often = np.flatnonzero(np.bincount(spoken[spoken >= 0]) >= _LINES_OF_A_SPEAKER)
        return {self._snapshot.speakers[number]: int(number) for number in often}

    @cached_property
    def dialogue(self) -> np.ndarray:
        mask: np.ndarray = np.isin(self["speaker"], list(self.speakers.values())) & self.visible
        return mask

    @cached_property
    def note_lengths(self) -> np.ndarray:
        return np.bincount(self["note"], self["length"] * self.visible, self.note_count)
