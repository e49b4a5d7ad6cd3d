"""The index as one table, with a row for each title, entry or spoken sentence.

A `ShardSet` joins all shards into that table. A `View` filters it for one audience, and is the
only way to read it. Hidden rows count for nothing, not even in statistics.
"""

import datetime
import time
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import compress
from typing import TypeVar

import numpy as np

from vaultsync.disk.editors import Dialect
from vaultsync.disk.file_kinds import is_document
from vaultsync.index.storage.manifest import Manifest
from vaultsync.index.storage.pieces import Kind, NoteRecord, Reference, title_key
from vaultsync.index.storage.postings import NO_POSTINGS, Postings, TextField, name_key, words_with
from vaultsync.index.storage.shard import ROW, MemoryShard, Shard
from vaultsync.language.embedding import Model
from vaultsync.notes.episode_format import Voice
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Resolver, name_of, without_ending
from vaultsync.privacy.audience import Audience, is_under, path_key
from vaultsync.settings.config import Layout, Settings
from vaultsync.store.files import folders_above

_T = TypeVar("_T")
_Argument = TypeVar("_Argument", bound=Hashable)
_CACHED_TERMS = 256
_LINES_OF_A_SPEAKER = 3
FOLDER_PAGES = ("index", "readme")
_SILVERBULLET_PLACES = ("Library", "Repositories", "CONFIG", "SETTINGS", "PLUGS")
_NO_ROWS = np.zeros(0, np.int64)


class ShardSet:
    """All shards at one moment, with their rows, notes and speakers numbered throughout.

    A shard still holds the notes that have changed since it was written. Those are not `live`.
    """

    def __init__(
        self,
        manifest: Manifest,
        stored: Mapping[str, Shard | MemoryShard],
        model: Model | None,
        overlay: MemoryShard | None,
    ) -> None:
        shards: dict[str, Shard | MemoryShard] = {**stored, **({"": overlay} if overlay else {})}
        self.manifest = manifest
        self.model = model
        self.notes: list[NoteRecord] = []
        self.live: list[bool] = []
        self.first_notes: list[int] = []
        self.starts = [0]
        """The number of each shard's first row, and last the number of rows."""
        speakers: dict[str, int] = {}
        parts = {name: [np.zeros(0, ROW[name])] for name in ROW.names or ()}
        for name, shard in shards.items():
            table = dict(shard.columns)
            table["note"] = table["note"] + len(self.notes)
            table["heading"] = table["heading"] + self.starts[-1]
            renumbered = [speakers.setdefault(speaker, len(speakers)) for speaker in shard.speakers]
            table["speaker"] = np.array([*renumbered, -1], np.int32).take(table["speaker"])
            for column, values in table.items():
                parts[column].append(values)
            self.first_notes.append(len(self.notes))
            self.notes += shard.notes
            files = map(manifest.files.get, [note.path for note in shard.notes])
            self.live += [not name or (file is not None and file.shard == name) for file in files]
            self.starts.append(self.starts[-1] + len(table["note"]))
        self.shards = list(zip(self.starts, shards.values(), strict=False))
        """Each shard with the number of its first row."""
        self.speakers = list(speakers)
        people = overlay.people if overlay else []
        self.overlay_people = [(self.starts[-2] + row, name) for row, name in people]
        # NumPy would convert a column of another type each time that it is used as an index.
        types = dict.fromkeys(("note", "heading", "speaker"), np.intp)
        self.columns = {name: np.concatenate(parts[name], dtype=types.get(name)) for name in parts}
        # A cached method would form a cycle, which keeps an old set until the collector runs.
        self.postings = lru_cache(_CACHED_TERMS)(partial(_postings, self.shards))

    def split(self, rows: np.ndarray) -> Iterator[tuple[Shard | MemoryShard, np.ndarray]]:
        """Yields each shard with its share of the ascending rows, numbered within that shard."""
        parts = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        for (start, shard), part in zip(self.shards, parts, strict=False):
            yield shard, part - start


def _postings(
    shards: list[tuple[int, Shard | MemoryShard]], field: TextField, term: str
) -> Postings:
    rows, counts = [NO_POSTINGS[0]], [NO_POSTINGS[1]]
    for start, shard in shards:
        documents, frequencies = shard.postings(field, term)
        if len(documents):
            rows.append(documents + start)
            counts.append(frequencies)
    return np.concatenate(rows), np.concatenate(counts)


class View:
    """The rows that one audience may see. Rows and notes are known by number.

    `view["day"]` is one column of `shard.ROW` for all rows, and `visible` marks those that count.
    """

    def __init__(
        self, shard_set: ShardSet, audience: Audience, settings: Settings, dialect: Dialect
    ) -> None:
        self.audience, self.dialect = audience, dialect
        self.layout, self.timezone = settings.layout, settings.timezone
        self.languages = settings.languages
        self.model = shard_set.model
        self._set = shard_set
        self.note_count = len(shard_set.notes)
        self.notes = dict(compress(enumerate(shard_set.notes), shard_set.live))
        # Shards cache this for each audience, so all rooms share one answer, less their own note.
        hidden = self.map_notes(_is_hidden, replace(audience, room=""))
        for number in self.map_notes(_is_in, audience.rooms) if audience.room else ():
            if not _is_hidden(self.notes[number], audience):
                hidden.pop(number, None)
        for number in hidden:
            del self.notes[number]
        self.visible = self.mask_of_notes(list(self.notes))
        if not audience.is_owner:
            self.visible &= ~self["private"]
            for number in self._documents_of_hidden_text():
                self.visible[self.title_rows[number] :][: self.notes.pop(number).rows] = False
            self.visible[self._rows_listing_hidden_people()] = False
        self.size = int(self.visible.sum())
        self.mean_length = max(1.0, self["length"][self.visible].sum() / max(1, self.size))

    def _documents_of_hidden_text(self) -> list[int]:
        """A document is hidden if a hidden line links to it, or if it belongs to a hidden note:
        one of its own name, or one that stands for a folder above it."""
        if not (documents := self.map_notes(_document_path, None)):
            return []
        every, live = self._set.notes, self._set.live
        hidden = {
            path_key(without_ending(note.path))
            for number, note in enumerate(every)
            if live[number] and number not in self.notes
        }
        resolver = _resolver_of(frozenset(filter(is_document, self._set.manifest.files)))
        names = {name_key(name_of(path)) for path in documents.values()}
        linked = {
            resolver.resolve(reference.link, every[number].path)
            for start, shard in self._set.shards
            for row, reference in shard.references.find(names, _NO_ROWS, False)
            if not self.visible[start + row] and live[number := self["note"][start + row]]
        }
        return [
            number
            for number, path in documents.items()
            if path in linked or not hidden.isdisjoint(_notes_standing_for(path_key(path)))
        ]

    def _rows_listing_hidden_people(self) -> list[int]:
        """The People index may name a person whose note has since been made private."""
        if not (lists := self.map_notes(_is_in, self.layout.people_index)):
            return []
        resolver = _resolver_of(frozenset(self._set.manifest.files))
        return [
            row
            for path in (self.notes[number].path for number in lists)
            for row in self.rows_in(path).tolist()
            for link in read_inline(self.text(row)).links
            if (target := resolver.resolve(link, path)) and target not in self.numbers
        ]

    # Rows

    def __getitem__(self, column: str) -> np.ndarray:
        return self._set.columns[column]

    def text(self, row: int) -> str:
        if not self.visible[row]:
            return ""
        start, shard = self._set.shards[bisect_right(self._set.starts, row) - 1]
        return shard.text(row - start)

    def note(self, row: int) -> NoteRecord:
        return self.notes[int(self["note"][row])]

    def day(self, row: int) -> datetime.date | None:
        ordinal = int(self["day"][row])
        return datetime.date.fromordinal(ordinal) if ordinal else None

    @cached_property
    def boilerplate(self) -> np.ndarray:
        """Marks the rows of templates and generated lists."""
        return self.mask_of_notes(list(self.map_notes(is_boilerplate, self.layout)))

    @cached_property
    def recallable(self) -> np.ndarray:
        """A heading or an episode's title is left out: it only leads to what is under it."""
        is_heading = (self["kind"] == Kind.HEADING) | ((self["voice"] > 0) & ~self.episodes)
        mask: np.ndarray = self.visible & ~self.boilerplate & ~is_heading
        return mask

    # Notes

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of each note, by its path."""
        return {note.path: number for number, note in self.notes.items()}

    @cached_property
    def documents(self) -> frozenset[str]:
        """The paths among `numbers` that are no notes. They are searched, but are in no graph."""
        return frozenset(self.map_notes(_document_path, None).values())

    @cached_property
    def resolver(self) -> Resolver:
        """Leads to notes only. Logseq alone also links to a note by its aliases."""
        notes = self.notes.values() if self.dialect == "logseq" else ()
        aliases = frozenset((alias, note.path) for note in notes for alias in note.aliases)
        return _resolver_of(frozenset(self.numbers) - self.documents, aliases)

    @cached_property
    def title_rows(self) -> np.ndarray:
        """The title row of each note. The note's other rows follow it."""
        return np.searchsorted(self["note"], np.arange(self.note_count))

    @cached_property
    def note_lengths(self) -> np.ndarray:
        return np.bincount(self["note"], self["length"] * self.visible, self.note_count)

    def rows_in(self, path: str) -> np.ndarray:
        number = self.numbers[path]
        rows: np.ndarray = self.title_rows[number] + np.arange(self.notes[number].rows)
        return rows.compress(self.visible[rows])

    def mask_of_notes(self, numbers: list[int]) -> np.ndarray:
        return mask_of(numbers, self.note_count).take(self["note"])

    def map_notes(
        self, function: Callable[[NoteRecord, _Argument], _T | None], argument: _Argument
    ) -> dict[int, _T]:
        """Returns the true results of `function(note, argument)`, by the number of the note.

        Each shard caches them, so it must be a pure function, and the same object each time.
        """
        results: dict[int, _T] = {}
        for first, (_, shard) in zip(self._set.first_notes, self._set.shards, strict=True):
            if (own := shard.derived.get((function, argument))) is None:
                every = enumerate(function(note, argument) for note in shard.notes)
                own = shard.derived[function, argument] = [pair for pair in every if pair[1]]
            results.update((first + at, result) for at, result in own if first + at in self.notes)
        return results

    def notes_titled(self, text: str) -> list[int]:
        """Returns the notes of this name: the same spelling first, then file name, title, alias."""
        text = without_ending(text.strip())
        key = title_key(text)
        matches = [
            (number, name, strength)
            for number in self["note"][self.postings(key, "titles")[0]].tolist()
            for name, strength in self.notes[number].names()
            if title_key(name) == key
        ]
        matches.sort(key=lambda m: (m[1].casefold() != text.casefold(), -m[2], m[1] != text))
        return list(dict.fromkeys(number for number, _, _ in matches))

    def modified(self, path: str) -> float:
        file = self._set.manifest.files.get(path)
        return file.modified if file else time.time()

    def versions(self) -> dict[str, str]:
        """Returns the blob id of each note that is indexed on disk."""
        files = self._set.manifest.files
        return {path: files[path].blob for path in self.numbers if path in files}

    # Words and vectors

    def postings(self, term: str, field: TextField = "words") -> Postings:
        rows, counts = self._set.postings(field, term)
        is_visible = self.visible.take(rows)
        return rows[is_visible], counts[is_visible]

    def rows_with(self, terms: list[str]) -> np.ndarray:
        """Returns the rows that hold every one of the terms."""
        lists = sorted((self._set.postings("words", term)[0] for term in set(terms)), key=len)
        rows: np.ndarray = lists[0][self.visible.take(lists[0])]
        for others in lists[1:]:
            if len(rows):
                rows = rows[others.take(np.searchsorted(others, rows), mode="clip") == rows]
        return rows

    def words_with(self, part: str) -> set[str]:
        """Words of hidden rows are among them: check `postings` before one has any effect."""
        return {word for _, shard in self._set.shards for word in words_with(shard.lexicon, part)}

    def similarities(self, vector: np.ndarray) -> np.ndarray:
        """Returns the cosine of every row with the vector, which is 0 for a hidden row."""
        cosines = np.empty(len(self.visible), np.float32)
        for start, shard in self._set.shards:
            np.matmul(shard.vectors, vector, out=cosines[start : start + len(shard.vectors)])
        cosines[self._hidden_rows] = 0
        return cosines

    @cached_property
    def _hidden_rows(self) -> np.ndarray:
        return np.flatnonzero(~self.visible)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """The rows must be ascending."""
        return np.concatenate([shard.vectors[own] for shard, own in self._set.split(rows)])

    def tokens(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the model's tokens of ascending rows, end to end, and how many each row has."""
        tokens, lengths = [], []
        for shard, own in self._set.split(rows):
            first = shard.token_starts[own]
            count = shard.token_starts[own + 1] - first
            before = np.cumsum(count) - count
            tokens.append(shard.tokens[np.repeat(first - before, count) + np.arange(count.sum())])
            lengths.append(count)
        return np.concatenate(tokens), np.concatenate(lengths)

    # Links and people

    def references(
        self, keys: Collection[str] | None = None, rows: np.ndarray = _NO_ROWS, typed: bool = False
    ) -> Iterator[tuple[int, Reference]]:
        """Yields all of them with their rows. With `keys`, it yields only those whose link or
        subject has one of these name keys, or that are in the `rows`, and maybe only `typed` ones.
        """
        for start, shard in self._set.shards:
            for row, reference in shard.references.find(keys, rows - start, typed):
                if self.visible[start + row]:
                    yield start + row, reference

    def people_in_facts(self) -> list[str]:
        return [name for row, name in self._set.overlay_people if self.visible[row]]

    # Dialogue

    @cached_property
    def speakers(self) -> dict[str, int]:
        """Those who speak again and again, with their number in the `speaker` column."""
        spoken = self["speaker"][self.visible]
        often = np.flatnonzero(np.bincount(spoken[spoken >= 0]) >= _LINES_OF_A_SPEAKER)
        return {self._set.speakers[number]: int(number) for number in often}

    def spoken_by(self, speakers: list[int]) -> np.ndarray:
        # The extra place at the end is the one that -1, for no speaker, looks up.
        return mask_of(speakers, len(self._set.speakers) + 1).take(self["speaker"])

    def speaker(self, row: int) -> str | None:
        """Returns who says a row of an episode, or None for any other row."""
        voice, number = Voice(self["voice"][row]), int(self["speaker"][row])
        if voice == Voice.OTHER and number >= 0:
            return self._set.speakers[number]
        return voice.name.title() if voice else None

    @cached_property
    def dialogue(self) -> np.ndarray:
        """Marks the messages of episodes, and lines such as `Ana: hello` in other notes."""
        spoken = self.spoken_by(list(self.speakers.values())) | self.episodes
        mask: np.ndarray = spoken & self.visible
        return mask

    @cached_property
    def episodes(self) -> np.ndarray:
        """Marks the messages of episodes."""
        mask: np.ndarray = (self["voice"] != Voice.NOBODY) & (self["kind"] != Kind.TITLE)
        return mask

    @cached_property
    def replies(self) -> np.ndarray:
        """Marks the assistant's messages."""
        mask: np.ndarray = self.episodes & (self["voice"] == Voice.ASSISTANT)
        return mask

    @cached_property
    def exchange_starts(self) -> np.ndarray:
        """The first row of each exchange, and last the number of rows.

        An exchange is a message with the replies to it. Any other row counts as one by itself.
        """
        opens = ~self.episodes | (self["opens_message"] & ~self.replies)
        opens[1:] |= ~self.episodes[:-1]
        return np.append(np.flatnonzero(opens), len(opens))

    def exchange_numbers(self, rows: np.ndarray) -> np.ndarray:
        """Returns the place of each row's exchange in `exchange_starts`."""
        return np.searchsorted(self.exchange_starts, rows, "right") - 1

    def exchange_rows(self, row: int) -> np.ndarray:
        """Returns the rows of the exchange that this row is in."""
        at = np.searchsorted(self.exchange_starts, row, "right")
        rows = np.arange(*self.exchange_starts[at - 1 : at + 1])
        return rows.compress(self.visible[rows])


def mask_of(places: list[int], size: int) -> np.ndarray:
    """Returns an array of that size which is true at the given places."""
    mask = np.zeros(size, np.bool_)
    mask[places] = True
    return mask


def is_boilerplate(note: NoteRecord, layout: Layout) -> bool:
    """Is it a template, a generated list or an editor's own page? Those can be searched, but are
    never recalled."""
    places = (layout.templates, layout.views, layout.people_index)
    return any(is_under(note.path, place) for place in places) or _is_silverbullets(note)


def _is_silverbullets(note: NoteRecord) -> bool:
    """Elsewhere, `meta` and `template` may be the user's own tags."""
    if any(tag.startswith(("meta/template", "meta/library")) for tag in note.tags):
        return True
    is_tagged = any(tag.partition("/")[0] in ("meta", "template") for tag in note.tags)
    return is_tagged and any(is_under(note.path, place) for place in _SILVERBULLET_PLACES)


def _document_path(note: NoteRecord, _: None) -> str | None:
    return note.path if is_document(note.path) else None


def _notes_standing_for(document: str) -> Iterator[str]:
    """Their paths, with no ending. Typora keeps the files of `Trip.md` in `Trip.assets`."""
    yield from (document, document.rpartition(".")[0])
    for folder in folders_above(document):
        yield folder.removesuffix(".assets")
        yield from (f"{folder}/{page}" for page in (name_of(folder), *FOLDER_PAGES))


def _is_hidden(note: NoteRecord, audience: Audience) -> bool:
    return not audience.sees(note.path, note.private)


def _is_in(note: NoteRecord, place: str) -> bool:
    return is_under(note.path, place)


# Most writes leave the set of paths as it was.
@lru_cache(maxsize=4)
def _resolver_of(
    paths: frozenset[str], aliases: frozenset[tuple[str, str]] = frozenset()
) -> Resolver:
    return Resolver(sorted(paths), sorted(aliases))
