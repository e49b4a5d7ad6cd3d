"""The index as one audience sees it: a table with a row for each title, entry or spoken sentence.

A `View` is the only way to read the index. Hidden rows count for nothing, not even in statistics.
"""

import datetime
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import repeat
from typing import TypeVar, cast

import numpy as np

from vaultsync.disk.editors import Dialect
from vaultsync.disk.file_kinds import is_document
from vaultsync.index.scan import is_excluded
from vaultsync.index.storage.manifest import IndexedFile
from vaultsync.index.storage.pieces import Kind, NoteRecord, Reference, title_key
from vaultsync.index.storage.postings import Postings, TextField, name_key, words_with
from vaultsync.index.storage.vectors import SIGN_WORDS, rough_cosines, spans, unpacked
from vaultsync.index.table import Table
from vaultsync.notes.episode_format import Voice
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Resolver, name_of, without_ending
from vaultsync.privacy.audience import Audience, is_under, path_key
from vaultsync.settings.config import Layout, Settings
from vaultsync.store.files import folders_above

_T = TypeVar("_T")
_Argument = TypeVar("_Argument", bound=Hashable)
_Key = TypeVar("_Key", bound=Hashable)
_FEW_NOTES = 500
_LINES_OF_A_SPEAKER = 3
FOLDER_PAGES = ("index", "readme")
_SILVERBULLET_PLACES = ("Library", "Repositories", "CONFIG", "SETTINGS", "PLUGS")
_NO_ROWS = np.zeros(0, np.int64)


class View:
    """The rows that one audience may see. Rows and notes are known by number.

    `view["day"]` is one column of `rows.ROW` for all rows, and `visible` marks those that count.
    """

    def __init__(
        self, table: Table, audience: Audience, settings: Settings, dialect: Dialect
    ) -> None:
        self.audience, self.settings, self.dialect = audience, settings, dialect
        self.layout, self.languages = settings.layout, settings.languages
        self.model, self.note_count = table.model, table.note_count
        self._table, self._shown = table, table.live
        self.notes, self.numbers = table.notes, table.numbers
        """The notes by their numbers, and the numbers by their paths."""
        self.title_rows = table.note_columns["title_row"]
        """The title row of each note. The note's other rows follow it."""
        if not audience.is_owner:
            # Shards cache this for each audience, so all rooms share one answer, less their own.
            hidden = set(self.map_notes(_is_hidden, replace(audience, room="")))
            rooms = self.map_notes(_is_in, audience.rooms) if audience.room else ()
            self._hide(hidden - {n for n in rooms if not _is_hidden(self.notes[n], audience)})
        self.visible = self.by_row(self._shown)
        self.note_lengths = table.note_columns["length"] * self._shown
        if not audience.is_owner:
            shown = self.visible
            self.visible = shown & ~self["private"]
            self._hide(self._documents_of_hidden_text())
            self.visible &= self.by_row(self._shown)
            self.visible[self._rows_listing_hidden_people()] = False
            rows = np.flatnonzero(shown & ~self.visible)
            np.subtract.at(self.note_lengths, self["note"][rows], self["length"][rows])
        self.size = int(np.count_nonzero(self.visible))
        length = float(self.note_lengths.sum(dtype=float))
        self.mean_length = max(1.0, length / max(1, self.size))
        self.mean_note_length = max(1.0, length / max(1, len(self.notes)))

    def _hide(self, numbers: Collection[int]) -> None:
        if numbers:
            self._shown = self._shown & ~mask_of(list(numbers), self.note_count)
            self.notes = {n: self.notes[n] for n in np.flatnonzero(self._shown).tolist()}
            self.numbers = {note.path: number for number, note in self.notes.items()}

    def _documents_of_hidden_text(self) -> list[int]:
        """A document is hidden if a hidden line links to it, or if it belongs to a hidden note:
        one of its own name, or one that stands for a folder above it."""
        if not (documents := self.map_notes(_document_path, None)):
            return []
        # A note that is not indexed yet may be such a one.
        if self.lacks_notes:
            return list(documents)
        every = self._table.notes
        hidden = {path_key(without_ending(every[n].path)) for n in every.keys() - self.notes.keys()}
        resolver = Resolver(sorted(filter(is_document, self._table.manifest.files)))
        names = {name_key(name_of(path)) for path in documents.values()}
        linked = {
            resolver.resolve(reference.link, note.path)
            for start, shard in self._table.shards
            for row, reference in shard.references.find(names, _NO_ROWS, False)
            if not self.visible[start + row] and (note := every.get(self["note"][start + row]))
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
        unindexed = self._table.manifest.skipped
        resolver = Resolver(unindexed, among=partial(_paths_named, self._table, self._table.notes))
        return [
            row
            for path in (self.notes[number].path for number in lists)
            for row in self.rows_in(path).tolist()
            for link in read_inline(self.text(row)).links
            if (target := resolver.resolve(link, path)) and target not in self.numbers
        ]

    # Rows

    def __getitem__(self, column: str) -> np.ndarray:
        return self._table.columns[column]

    def text(self, row: int) -> str:
        if not self.visible[row]:
            return ""
        start, shard = self._table.shards[bisect_right(self._table.starts, row) - 1]
        return shard.text(int(row) - start)

    def note(self, row: int) -> NoteRecord:
        return self.notes[self._table.columns["note"].item(row)]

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

    @cached_property
    def under_headings(self) -> np.ndarray:
        """The rows that have a heading above them besides the title."""
        return np.flatnonzero(self["heading"] != self.by_row(self.title_rows.astype(np.int32)))

    # Notes

    @property
    def lacks_notes(self) -> bool:
        """Is some note not indexed yet? Then what no row says may still be said in the vault."""
        return self._table.manifest.lacks_notes

    @cached_property
    def documents(self) -> frozenset[str]:
        """The paths among `numbers` that are no notes. They are searched, but are in no graph."""
        return frozenset(self.map_notes(_document_path, None).values())

    @cached_property
    def resolver(self) -> Resolver:
        """Leads to notes only. Logseq alone also links to a note by its aliases."""
        notes = self.notes.values() if self.dialect == "logseq" else ()
        aliases = sorted((alias, note.path) for note in notes for alias in note.aliases)
        named = partial(_paths_named, self._table, self.notes, documents=False)
        return Resolver((), aliases, among=named)

    def rows_in(self, path: str) -> np.ndarray:
        number = self.numbers[path]
        rows: np.ndarray = self.title_rows[number] + np.arange(self.notes[number].rows)
        return rows.compress(self.visible[rows])

    def by_row(self, of_notes: np.ndarray) -> np.ndarray:
        """Gives each row the value of its note."""
        return of_notes.repeat(self._table.note_columns["rows"])

    def mask_of_notes(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        if len(numbers) > _FEW_NOTES:
            return self.by_row(mask_of(numbers, self.note_count))
        counts = self._table.note_columns["rows"][numbers]
        return mask_of(spans(self.title_rows[numbers], counts), self._table.size)

    def map_notes(
        self, function: Callable[[NoteRecord, _Argument], _T | None], argument: _Argument
    ) -> dict[int, _T]:
        """Returns the true results of `function(note, argument)`, by the number of the note.

        Each shard caches them, so it must be a pure function, and the same object each time.
        """
        results: dict[int, _T] = {}
        for first, (_, shard) in zip(self._table.first_notes, self._table.shards, strict=True):
            if (own := shard.derived.get((function, argument))) is None:
                every = enumerate(map(function, shard.notes, repeat(argument)))
                own = shard.derived[function, argument] = [pair for pair in every if pair[1]]
            results |= {first + at: result for at, result in own if first + at in self.notes}
        return results

    def notes_with(self, attribute: Callable[[NoteRecord], _Key], value: _Key) -> list[int]:
        """The numbers of the notes for which the function, as for `map_notes`, has that value."""
        return [n for n in self._table.notes_with(attribute, value) if n in self.notes]

    def notes_at(self, path: str) -> list[int]:
        """The numbers of those with this path, in any case."""
        named = self.notes_with(_file_name_key, path_key(name_of(path)))
        return [n for n in named if path_key(self.notes[n].path) == path_key(path)]

    def grouped_notes(self, attribute: Callable[[NoteRecord], _Key]) -> dict[_Key, np.ndarray]:
        """The same for each value, where there are few."""
        parts = defaultdict(list)
        for first, groups in self._table.groups(attribute):
            for value, own in groups.items():
                numbers = np.add(own, first)
                parts[value].append(numbers[self._shown[numbers]])
        joined = {value: np.concatenate(own) for value, own in parts.items()}
        return {value: numbers for value, numbers in joined.items() if len(numbers)}

    def cached_across_views(self, make: Callable[["View"], _T], inputs: object) -> _T:
        """What an earlier view for this audience has made, if it had the same `inputs` and
        numbers. The result must not refer to that view."""
        key = make, self.audience
        if (known := self._table.derived.get(key)) is None or known[0] != inputs:
            known = self._table.derived[key] = inputs, make(self)
        return cast(_T, known[1])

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
        file = self._table.manifest.files.get(path)
        return file.modified if file else time.time()

    @property
    def files(self) -> Mapping[str, IndexedFile]:
        """How each file on disk was last read. Only the owner may know."""
        return self._table.manifest.files if self.audience.is_owner else {}

    # Words and vectors

    def postings(self, term: str, field: TextField = "words") -> Postings:
        rows, counts = self._table.postings(field, term)
        is_visible = self.visible.take(rows)
        return rows[is_visible], counts[is_visible]

    def rows_with(self, terms: list[str]) -> np.ndarray:
        """Returns the rows that hold every one of the terms."""
        lists = sorted((self._table.postings("words", term)[0] for term in set(terms)), key=len)
        rows: np.ndarray = lists[0][self.visible.take(lists[0])]
        for others in lists[1:]:
            rows = among(rows, others)
        return rows

    def words_with(self, part: str) -> set[str]:
        """Words of hidden rows are among them: check `postings` before one has any effect."""
        return {word for _, shard in self._table.shards for word in words_with(shard.lexicon, part)}

    def rough_cosines(self, vectors: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Estimates the cosine with the nearest of the vectors, for these rows or for every row.
        The caller leaves hidden ones out."""
        words = [self[f"signs{at}"] for at in range(SIGN_WORDS)]
        return rough_cosines(words if rows is None else [word[rows] for word in words], vectors)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """The rows must be ascending. `vectors.embed` gives a text's, to compare with these."""
        parts = [(s.vectors.take(own, 0), s.scales[own]) for s, own in self._table.split(rows)]
        return unpacked(*map(np.concatenate, zip(*parts, strict=True)))

    def tokens(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the model's tokens of ascending rows, end to end, and how many each row has."""
        tokens, lengths = [], []
        for shard, own in self._table.split(rows):
            first = shard.token_starts[own]
            lengths.append(shard.token_starts[own + 1] - first)
            tokens.append(shard.tokens.take(spans(first, lengths[-1])))
        return np.concatenate(tokens), np.concatenate(lengths)

    # Links and people

    def references(
        self, keys: Collection[str] | None = None, rows: np.ndarray = _NO_ROWS, typed: bool = False
    ) -> Iterator[tuple[int, Reference]]:
        """Yields all of them with their rows. With `keys`, it yields only those whose link or
        subject has one of these name keys, or that are in the `rows`, and maybe only `typed` ones.
        """
        for start, shard in self._table.shards:
            for row, reference in shard.references.find(keys, rows - start, typed):
                if self.visible[start + row]:
                    yield start + row, reference

    def people_in_facts(self) -> list[str]:
        return [name for row, name in self._table.people_in_overlay() if self.visible[row]]

    # Dialogue

    @cached_property
    def speakers(self) -> dict[str, int]:
        """Those who speak again and again, with their number in the `speaker` column."""
        lines = np.bincount(self["speaker"][self._named_speech])
        often = np.flatnonzero(lines >= _LINES_OF_A_SPEAKER).tolist()
        return {self._speaker_names[number]: number for number in often}

    @cached_property
    def _speaker_names(self) -> list[str]:
        return list(self._table.speakers)

    @cached_property
    def _named_speech(self) -> np.ndarray:
        return np.flatnonzero((self["speaker"] >= 0) & self.visible)

    def spoken_by(self, speakers: list[int]) -> np.ndarray:
        """Returns their rows."""
        rows = self._named_speech
        return rows.compress(mask_of(speakers, len(self._speaker_names))[self["speaker"][rows]])

    def speaker(self, row: int) -> str | None:
        """Returns who says a row of an episode, or None for any other row."""
        voice, number = Voice(self["voice"][row]), int(self["speaker"][row])
        if voice == Voice.OTHER and number >= 0:
            return self._speaker_names[number]
        return voice.name.title() if voice else None

    @cached_property
    def dialogue(self) -> np.ndarray:
        """Marks the messages of episodes, and lines such as `Ana: hello` in other notes."""
        mask: np.ndarray = self.episodes & self.visible
        mask[self.spoken_by(list(self.speakers.values()))] = True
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
        return self.exchange_starts.searchsorted(rows, "right") - 1

    def exchange_rows(self, row: int) -> np.ndarray:
        """Returns the rows of the exchange that this row is in."""
        at = self.exchange_starts.searchsorted(row, "right")
        first, end = self.exchange_starts[at - 1 : at + 1].tolist()
        rows: np.ndarray = self.visible[first:end].nonzero()[0] + first
        return rows


def mask_of(places: Sequence[int] | np.ndarray, size: int) -> np.ndarray:
    """Returns an array of that size which is true at the given places."""
    mask = np.zeros(size, np.bool_)
    mask[places] = True
    return mask


def among(some: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    """Those of `some` that the other array has. `np.isin` would read all of that."""
    if not len(ascending):
        return ascending
    return some.compress(ascending.take(ascending.searchsorted(some), mode="clip") == some)


def is_boilerplate(note: NoteRecord, layout: Layout) -> bool:
    """Is it a template, a generated list or an editor's own page? Those can be searched, but are
    never recalled."""
    places = (layout.templates, layout.views, layout.people_index)
    return is_excluded(note.path, places) or (bool(note.tags) and _is_silverbullets(note))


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


def _paths_named(
    table: Table, notes: Mapping[int, NoteRecord], key: str, documents: bool = True
) -> list[str]:
    paths = (notes[n].path for n in table.notes_with(_file_name_key, key) if n in notes)
    return sorted(path for path in paths if documents or not is_document(path))


def _file_name_key(note: NoteRecord) -> str:
    return path_key(name_of(note.path))
