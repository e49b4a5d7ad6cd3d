"""The index as one audience may see it. Hidden rows count for nothing, not even in statistics."""

import datetime
import time
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import compress
from typing import TypeVar

import numpy as np

from vaultsync.index.storage.manifest import Manifest
from vaultsync.index.storage.pieces import Kind, NoteRecord, Reference
from vaultsync.index.storage.postings import NO_POSTINGS, Postings, TextField, words_with
from vaultsync.index.storage.shard import ROW, MemoryShard, Shard
from vaultsync.language.embedding import Model
from vaultsync.notes.episode_format import Voice
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Resolver
from vaultsync.privacy.audience import Audience, is_under
from vaultsync.settings.config import Layout

_T = TypeVar("_T")
_Given = TypeVar("_Given", bound=Hashable)
_LINES_OF_A_SPEAKER = 3


class ShardSet:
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


class View:
    """Rows are known by number; `view["day"]` is one column of `shard.ROW` for all of them."""

    def __init__(self, snapshot: ShardSet, audience: Audience, layout: Layout) -> None:
        self.audience = audience
        self.layout = layout
        self.model = snapshot.model
        self._snapshot = snapshot
        self.note_count = len(snapshot.notes)
        self.notes: dict[int, NoteRecord] = dict(compress(enumerate(snapshot.notes), snapshot.live))
        for number in snapshot.picked(_is_hidden, audience):
            self.notes.pop(number, None)
        self.visible = self.rows_of(list(self.notes))
        if not audience.is_owner:
            self.visible &= ~self["private"]
            self.visible[self._listing_the_hidden()] = False
        self.size = int(self.visible.sum())
        self.mean_length = max(1.0, self["length"][self.visible].sum() / max(1, self.size))

    def _listing_the_hidden(self) -> list[int]:
        """The People index may name a person whose note has since been made private."""
        listing = self.layout.people_index
        lists = [self.notes[number].path for number in self.picked(_is_in, listing)]
        if not lists:
            return []
        resolver = _resolver_of(frozenset(self._snapshot.manifest.files))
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
        mask: np.ndarray = chosen.take(self["note"])
        return mask

    def picked(
        self, pick: Callable[[NoteRecord, _Given], _T | None], given: _Given
    ) -> dict[int, _T]:
        """What `pick` says of each note, where that is true. It must depend on nothing else, and
        be the same function each time: its answers are kept for as long as a note is unchanged."""
        return {n: it for n, it in self._snapshot.picked(pick, given).items() if n in self.notes}

    def postings(self, term: str, field: TextField = "words") -> tuple[np.ndarray, np.ndarray]:
        rows, counts = self._snapshot.postings(field, term)
        seen = self.visible.take(rows)
        return rows[seen], counts[seen]

    def holding(self, terms: list[str]) -> np.ndarray:
        """The rows that hold every one of the terms."""
        lists = sorted((self._snapshot.postings("words", term)[0] for term in set(terms)), key=len)
        rows: np.ndarray = lists[0][self.visible.take(lists[0])]
        for having in lists[1:]:
            if len(rows):
                rows = rows[having.take(np.searchsorted(having, rows), mode="clip") == rows]
        return rows

    def similarities(self, vector: np.ndarray) -> np.ndarray:
        cosines = self._snapshot.similarities(vector)
        cosines[self._unseen] = 0
        return cosines

    @cached_property
    def _unseen(self) -> np.ndarray:
        return np.flatnonzero(~self.visible)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._snapshot.vectors(rows)

    def words_with(self, part: str) -> set[str]:
        """Words of hidden rows are among them: check `postings` before one has any effect."""
        return self._snapshot.words_with(part)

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

    def versions(self) -> dict[str, str]:
        """The blob id of each note that is indexed on disk."""
        files = self._snapshot.manifest.files
        return {path: files[path].blob for path in self.numbers if path in files}

    def introduced(self) -> list[str]:
        """The names of people who are known from facts."""
        return [name for row, name in self._snapshot.introduced if self.visible[row]]

    def references(self) -> Iterator[tuple[int, Reference]]:
        return ((row, found) for row, found in self._snapshot.references() if self.visible[row])

    def references_near(
        self, keys: Collection[str], rows: np.ndarray, only_typed: bool = False
    ) -> Iterator[tuple[int, Reference]]:
        """Those whose link or subject has one of these name keys, or that stand in these rows."""
        near = self._snapshot.references_near(keys, rows, only_typed)
        return ((row, found) for row, found in near if self.visible[row])

    def is_scaffolding(self, path: str) -> bool:
        return is_scaffolding(path, self.layout)

    @cached_property
    def scaffolding(self) -> np.ndarray:
        return self.rows_of(list(self.picked(_is_scaffolding, self.layout)))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {note.path: number for number, note in self.notes.items()}

    @cached_property
    def resolver(self) -> Resolver:
        return _resolver_of(frozenset(self.numbers))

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
        spoken = self.spoken_by(list(self.speakers.values())) | self.episodes
        mask: np.ndarray = spoken & self.visible
        return mask

    @cached_property
    def episodes(self) -> np.ndarray:
        """The rows of kept messages."""
        mask: np.ndarray = (self["voice"] != Voice.NOBODY) & (self["kind"] != Kind.TITLE)
        return mask

    @cached_property
    def recallable(self) -> np.ndarray:
        """A heading or an episode's title says nothing itself, but leads to what is under it."""
        is_heading = (self["kind"] == Kind.HEADING) | ((self["voice"] > 0) & ~self.episodes)
        mask: np.ndarray = self.visible & ~self.scaffolding & ~is_heading
        return mask

    @cached_property
    def replies(self) -> np.ndarray:
        mask: np.ndarray = self.episodes & (self["voice"] == Voice.ASSISTANT)
        return mask

    @cached_property
    def exchange_starts(self) -> np.ndarray:
        """An exchange is a message with the replies to it. Any other row counts as one by itself,
        and the number of rows comes last."""
        opens = ~self.episodes | (self["opens_message"] & ~self.replies)
        opens[1:] |= ~self.episodes[:-1]
        return np.append(np.flatnonzero(opens), len(opens))

    def exchanges(self, rows: np.ndarray) -> np.ndarray:
        """The number of each row's exchange, which is its place in `exchange_starts`."""
        return np.searchsorted(self.exchange_starts, rows, "right") - 1

    def exchange(self, row: int) -> np.ndarray:
        """The rows of the exchange that this row is in."""
        at = np.searchsorted(self.exchange_starts, row, "right")
        rows = np.arange(*self.exchange_starts[at - 1 : at + 1])
        seen: np.ndarray = rows[self.visible[rows]]
        return seen

    def voice(self, row: int) -> str | None:
        """Who says a row of an episode."""
        voice, number = Voice(self["voice"][row]), int(self["speaker"][row])
        if voice == Voice.OTHER and number >= 0:
            return self._snapshot.speakers[number]
        return voice.name.title() if voice else None

    def spoken_by(self, speakers: list[int]) -> np.ndarray:
        # The place after the last speaker's is that of -1, for none.
        chosen = np.zeros(len(self._snapshot.speakers) + 1, np.bool_)
        chosen[speakers] = True
        mask: np.ndarray = chosen.take(self["speaker"])
        return mask

    @cached_property
    def note_lengths(self) -> np.ndarray:
        return np.bincount(self["note"], self["length"] * self.visible, self.note_count)


def is_scaffolding(path: str, layout: Layout) -> bool:
    """Templates and generated lists can be searched, but they remember nothing."""
    places = (layout.templates, layout.views, layout.people_index)
    return any(is_under(path, place) for place in places)


def _is_scaffolding(note: NoteRecord, layout: Layout) -> bool:
    return is_scaffolding(note.path, layout)


def _is_hidden(note: NoteRecord, audience: Audience) -> bool:
    return not audience.sees(note.path, note.private)


def _is_in(note: NoteRecord, place: str) -> bool:
    return is_under(note.path, place)


# Most writes leave the set of paths as it was.
@lru_cache(maxsize=3)
def _resolver_of(paths: frozenset[str]) -> Resolver:
    return Resolver(sorted(paths))


_CACHED_TERMS = 256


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
