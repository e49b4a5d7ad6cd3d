"""A shard: the rows of some notes, with their text, postings, vectors and links.

A `Shard` is a folder that is written once. A `MemoryShard` holds what may not reach the disk,
or has no room there.

Opening a shard unpickles it (Whoosh's files and the encrypted rows), which can run any code. So a
shard must never come from another machine: it is a cache, and each device builds its own.
"""

import json
import mmap
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO, get_args

import numpy as np

from vaultsync.index.storage.keyring import EncryptedRows, Keyring
from vaultsync.index.storage.pieces import Kind, NoteRecord, Piece, Reference
from vaultsync.index.storage.postings import (
    NO_POSTINGS,
    Inverter,
    Postings,
    References,
    TextField,
    lexicon_of,
    open_postings,
    postings_of,
    write_postings,
)
from vaultsync.language.classifier import classify
from vaultsync.language.cues import FIRST_PERSON, TELLS_NAME, TELLS_NUMBER, TELLS_TIME
from vaultsync.language.embedding import Model
from vaultsync.language.spoken_dates import day_bounds
from vaultsync.language.words import terms
from vaultsync.notes.episode_format import Voice
from vaultsync.privacy.audience import path_key

# `note`, `heading` and `speaker` count within the shard; `day` is an ordinal, 0 for none.
# `first_day` and `last_day` bound the days that a sentence of the user names, read ahead.
# `page` is 0 outside a PDF. `length` counts terms,
# and `sealed` marks a sentence that is stored encrypted.
ROW = np.dtype(
    [(name, np.int32) for name in ("note", "heading", "speaker", "line", "end_line", "day")]
    + [("first_day", np.int32), ("last_day", np.int32), ("page", np.int32)]
    + [("length", np.int32), ("kind", np.uint8), ("level", np.uint8)]
    + [(name, np.bool_) for name in ("private", "is_event", "asks", "tells_time")]
    + [(name, np.bool_) for name in ("says_i", "says_name", "says_number", "has_scope")]
    + [("voice", np.uint8), ("minute", np.int16), ("opens_message", np.bool_), ("sealed", np.bool_)]
    + [("tells_change", np.uint8), ("tells_state", np.uint8)]
)
_RECORD = attrgetter(*(field.name for field in fields(NoteRecord)))
_BATCH = 1024


def tag_terms(tags: Iterable[str]) -> list[str]:
    """`#home/garden` is also found as `#home`."""
    nested = (path_key(tag).split("/") for tag in tags)
    return ["/".join(parts[:end]) for parts in nested for end in range(1, len(parts) + 1)]


def _row(piece: Piece, wording: str, numbers: tuple[int, int, int], length: int) -> tuple[int, ...]:
    """Returns the values for `ROW`. `numbers` are those of the note, heading and speaker."""
    is_speech = piece.speaker or piece.voice
    return (
        *numbers,
        piece.line,
        piece.end_line,
        piece.day.toordinal() if piece.day else 0,
        *((0, 0) if piece.is_encrypted else _days_named(piece)),
        piece.page,
        length,
        piece.kind,
        piece.level,
        piece.private,
        piece.is_event,
        "?" in wording,
        bool(TELLS_TIME.search(wording)),
        bool(is_speech and FIRST_PERSON.search(wording)),
        bool(is_speech and TELLS_NAME.search(wording)),
        bool(is_speech and TELLS_NUMBER.search(wording)),
        piece.has_scope,
        piece.voice,
        piece.minute,
        piece.opens_message,
        piece.is_encrypted,
        *_change_and_state(piece, wording),
    )


def _days_named(piece: Piece) -> tuple[int, int]:
    is_said = piece.voice == Voice.USER and piece.kind == Kind.ITEM
    return day_bounds(piece.wording, piece.day) if is_said and piece.day else (0, 0)


def _change_and_state(piece: Piece, wording: str) -> tuple[int, int]:
    """The chances in percent that the user tells of a change, and of anything that may change.
    Outside episodes that is too seldom asked to be worth its time."""
    if piece.voice in (Voice.NOBODY, Voice.ASSISTANT):
        return 0, 0
    chances = classify("change", [wording], None)
    return round(100 * chances["change"][0]), round(100 * (1 - chances["other"][0]))


def _columns(rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: np.ascontiguousarray(rows[name]) for name in ROW.names or ()}


def write_shard(
    folder: Path,
    notes: Iterable[tuple[NoteRecord, list[Piece]]],
    model: Model | None,
    keyring: Keyring,
) -> int:
    """Writes the notes into a new folder, and returns the number of rows."""
    folder.mkdir(parents=True)
    inverters, records = {field: Inverter() for field in get_args(TextField)}, []
    links: list[tuple[int, Reference]] = []
    distinct: dict[Reference, Reference] = {}
    speakers: dict[str, int] = {}
    with (folder / "vectors.npy").open("wb") as vectors:
        rows = _RowWriter(model, vectors)
        for number, (record, pieces) in enumerate(notes):
            records.append(_RECORD(record))
            first = rows.count
            for piece in pieces:
                keys = terms(piece.wording)
                if piece.is_encrypted:
                    rows.encrypted.add(rows.count, piece.text, keys, _days_named(piece))
                inverters["words"].add([] if piece.is_encrypted else keys)
                inverters["tags"].add(tag_terms(piece.tags))
                inverters["titles"].add(record.title_keys() if rows.count == first else [])
                links += [(rows.count, distinct.setdefault(ref, ref)) for ref in piece.references]
                speaker = speakers.setdefault(piece.speaker, len(speakers)) if piece.speaker else -1
                wording = piece.wording.removeprefix(f"{piece.speaker}:")
                row = _row(piece, wording, (number, first + piece.heading, speaker), len(keys))
                rows.add(row, "" if piece.is_encrypted else piece.text, wording)
        rows.save(folder)
    if rows.encrypted.texts:
        rows.encrypted.write(folder, keyring)
    (folder / "lexicon.txt").write_bytes(lexicon_of([*rows.spellings, *speakers]))
    (folder / "notes.json").write_text(json.dumps({"notes": records, "speakers": list(speakers)}))
    (folder / "links.json").write_text(References.of(links).to_json())
    count = rows.count
    # Their memory is freed before Whoosh takes its own.
    del rows
    write_postings(folder, inverters, count)
    return count


class _RowWriter:
    """Packs rows a batch at a time, and writes their vectors at once. Python would not give back
    the memory of an object for each row, and the agent lives on after a build."""

    def __init__(self, model: Model | None, vectors: BinaryIO) -> None:
        self.count = 0
        self.spellings: set[str] = set()
        self.encrypted = EncryptedRows()
        self._model, self._vectors = model, vectors
        self._batch: list[tuple[int, ...]] = []
        self._wordings: list[str] = []
        self._rows, self._texts, self._tokens = bytearray(), bytearray(), array("i")
        self._text_starts, self._token_starts = array("q", [0]), array("q", [0])
        self._write_header()

    def add(self, row: tuple[int, ...], text: str, wording: str) -> None:
        self.count += 1
        self._batch.append(row)
        self._wordings.append(wording)
        self._texts += text.encode()
        self._text_starts.append(len(self._texts))
        if len(self._batch) == _BATCH:
            self._pack()

    def save(self, folder: Path) -> None:
        self._pack()
        self._write_header()
        np.save(folder / "rows.npy", np.frombuffer(self._rows, ROW))
        np.save(folder / "texts.npy", np.frombuffer(self._texts, np.uint8))
        np.save(folder / "texts-starts.npy", self._text_starts)
        np.save(folder / "tokens.npy", np.asarray(self._tokens, np.int32))
        np.save(folder / "tokens-starts.npy", self._token_starts)

    def _pack(self) -> None:
        self._rows += np.array(self._batch, ROW).tobytes()
        first, encrypted, wordings = self.count - len(self._batch), self.encrypted, self._wordings
        public = (text for row, text in enumerate(wordings, first) if row not in encrypted.texts)
        self.spellings.update(" ".join(public).split())
        if self._model:
            vectors = self._model.encode(wordings)
            for row, tokens in enumerate(self._model.tokenize(wordings), first):
                if row in encrypted.texts:
                    encrypted.vectors[row] = vectors[row - first].copy()
                    encrypted.tokens[row] = tokens
                    vectors[row - first], tokens = 0, [0] * len(tokens)
                self._tokens.extend(tokens)
                self._token_starts.append(len(self._tokens))
            self._vectors.write(vectors.tobytes())
        self._batch, self._wordings = [], []

    def _write_header(self) -> None:
        """NumPy pads the header, so that its length does not change with the number of rows."""
        shape = (self.count, self._model.encode([]).shape[1] if self._model else 0)
        header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
        self._vectors.seek(0)
        np.lib.format.write_array_header_1_0(self._vectors, header)


class DamagedIndexError(Exception):
    """A shard opened, and then could not be read."""


class Shard:
    """Every file is mapped at once, so the shard stays readable after an update deletes it.

    `derived` caches what was worked out from its notes, which never change.
    """

    def __init__(self, folder: Path, has_vectors: bool, keyring: Keyring) -> None:
        def map_array(name: str) -> np.ndarray:
            # What is decrypted is written into this process's copy of a page, never to the file.
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))

        def map_file(name: str) -> mmap.mmap:
            with (folder / name).open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

        stored = json.loads((folder / "notes.json").read_bytes())
        self.notes = [NoteRecord(*record) for record in stored["notes"]]
        self.speakers: list[str] = stored["speakers"]
        self.columns = _columns(map_array("rows"))
        self.derived: dict[object, Any] = {}
        self._encrypted = encrypted = EncryptedRows.read(folder, keyring)
        for row, days in encrypted.days.items():
            self.columns["first_day"][row], self.columns["last_day"][row] = days
        self._postings = open_postings(folder)
        self._texts, self._text_starts = map_array("texts"), map_array("texts-starts")
        if has_vectors:
            self.vectors = map_array("vectors")
            self.tokens, self.token_starts = map_array("tokens"), map_array("tokens-starts")
            for row, tokens in encrypted.tokens.items():
                self.vectors[row] = encrypted.vectors[row]
                self.tokens[self.token_starts[row] : self.token_starts[row + 1]] = tokens
        lexicon, self._links = map_file("lexicon.txt"), map_file("links.json")
        self.lexicon = lexicon[:] + encrypted.lexicon if encrypted.lexicon else lexicon

    def postings(self, field: TextField, term: str) -> Postings:
        try:
            public = self._postings(field, term)
        # Damaged bytes can make pickle, zlib, json or Whoosh raise nearly anything.
        except Exception as error:
            raise DamagedIndexError from error
        return self._encrypted.added_to(public, term) if field == "words" else public

    def text(self, row: int) -> str:
        if row in self._encrypted.texts:
            return self._encrypted.texts[row]
        try:
            start, end = self._text_starts[row : row + 2]
            return self._texts[start:end].tobytes().decode()
        except ValueError as error:
            raise DamagedIndexError from error

    @cached_property
    def references(self) -> References:
        try:
            return References(*json.loads(self._links[:]))
        except Exception as error:
            raise DamagedIndexError from error


@dataclass(frozen=True, eq=False)
class Overlay:
    """Notes that a higher layer has prepared, to be indexed in memory only.

    `people` are the names in its references that are persons, with or without a note.
    """

    notes: list[tuple[NoteRecord, list[Piece]]]
    people: frozenset[str]


class MemoryShard:
    """The index of notes that are not stored. It is read in the same way as a `Shard`."""

    def __init__(self, overlay: Overlay, model: Model | None) -> None:
        self.notes = [record for record, _ in overlay.notes]
        self.derived: dict[object, Any] = {}
        self._pieces = [piece for _, pieces in overlay.notes for piece in pieces]
        self._postings: dict[tuple[TextField, str], Counter[int]] = defaultdict(Counter)
        speakers: dict[str, int] = {}
        wordings: list[str] = []
        rows: list[tuple[int, ...]] = []
        references: list[tuple[int, Reference]] = []
        for number, (record, pieces) in enumerate(overlay.notes):
            first = len(rows)
            for term in record.title_keys():
                self._postings["titles", term][first] = 1
            for row, piece in enumerate(pieces, first):
                for term in (keys := terms(piece.wording)):
                    self._postings["words", term][row] += 1
                for term in tag_terms(piece.tags):
                    self._postings["tags", term][row] = 1
                references += [(row, reference) for reference in piece.references]
                speaker = speakers.setdefault(piece.speaker, len(speakers)) if piece.speaker else -1
                wordings.append(piece.wording.removeprefix(f"{piece.speaker}:"))
                numbers = (number, first + piece.heading, speaker)
                rows.append(_row(piece, wordings[-1], numbers, len(keys)))
        self.speakers = list(speakers)
        self.columns = _columns(np.array(rows, ROW))
        for row, piece in enumerate(self._pieces):
            if piece.is_encrypted:
                self.columns["first_day"][row], self.columns["last_day"][row] = _days_named(piece)
        self.lexicon = lexicon_of([*wordings, *speakers])
        self.references = References.of(references)
        self.people = [
            (row, link.name)
            for row, reference in references
            for link in (reference.link, reference.subject)
            if link and link.name in overlay.people
        ]
        if model:
            tokens = model.tokenize(wordings)
            self.vectors = model.encode(wordings)
            self.tokens = np.fromiter(chain(*tokens), np.int32)
            self.token_starts = np.cumsum([0, *map(len, tokens)])

    def postings(self, field: TextField, term: str) -> Postings:
        counts = self._postings.get((field, term))
        return postings_of(counts) if counts else NO_POSTINGS

    def text(self, row: int) -> str:
        return self._pieces[row].text
