"""A shard: the rows of some notes, with their text, postings, vectors and links.

A `Shard` is a folder that is written once. A `MemoryShard` holds what may not reach the disk,
or has no room there.

Opening a shard unpickles it (Whoosh's files and the encrypted rows), which can run any code. So a
shard must never come from another machine: it is a cache, and each device builds its own.
"""

import json
import mmap
import pickle
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.pieces import NoteRecord, Piece
from vaultsync.index.storage.postings import (
    Inverter,
    OpenFile,
    Postings,
    References,
    TextField,
    lexicon_of,
    open_postings,
    write_postings,
)
from vaultsync.index.storage.rows import Rows, said_words
from vaultsync.index.storage.vectors import Meanings, spans, starts_of
from vaultsync.language.embedding import Model
from vaultsync.language.words import terms

Columns = dict[str, np.ndarray]

_BATCH = 1024
_CACHED_TEXTS = 1000
# The columns that begin so are worked out from a row's words, and would confirm a guess at them.
_TELLING_COLUMNS = tuple("first_day last_day checksum signs length asks says_ tells_".split())
_ENCRYPTED_FILE = "sealed.bin"


@dataclass
class _EncryptedRows:
    """What a shard knows of its encrypted sentences. In its other files these rows keep their
    places, with no text, words, days or vector. `words` numbers them by their place in `rows`."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    texts: dict[int, str] = field(default_factory=dict)
    words: Inverter = field(default_factory=Inverter)
    columns: Columns = field(default_factory=dict)
    meanings: Meanings | None = None
    lexicon: bytes = b""

    def added_to(self, public: Postings, term: str) -> Postings:
        """Returns the term's public postings together with those of these rows."""
        places, counts = self.words.postings(term)
        if not len(places):
            return public
        rows = self.rows[places]
        at = np.searchsorted(public[0], rows)
        return np.insert(public[0], at, rows), np.insert(public[1], at, counts)

    def write(self, folder: Path, keyring: Keyring) -> None:
        """The file starts with the keys' names, so the shard is made again when they change."""
        data = keyring.cipher.encrypt(pickle.dumps(self)) if keyring.name else b""
        (folder / _ENCRYPTED_FILE).write_bytes(keyring.name.encode() + b"\n" + data)

    @classmethod
    def read(cls, folder: Path, keyring: Keyring) -> "_EncryptedRows":
        if not (folder / _ENCRYPTED_FILE).exists():
            return cls()
        name, _, data = (folder / _ENCRYPTED_FILE).read_bytes().partition(b"\n")
        if name != keyring.name.encode():
            raise ValueError("the shard was made with other keys")
        # Damaged rows decrypt to nothing, which pickle refuses.
        return pickle.loads(keyring.cipher.decrypt(data) or b"") if data else cls()


def write_shard(
    folder: Path,
    notes: Iterable[tuple[NoteRecord, list[Piece]]],
    model: Model | None,
    keyring: Keyring,
) -> int:
    """Writes the notes into a new folder, and returns the number of rows."""
    folder.mkdir(parents=True)
    rows, encrypted, spellings, sizes = Rows(), _EncryptedRows(), set[str](), array("i")
    wordings: list[str] = []
    parts: list[Meanings] = []
    with (folder / "texts.txt").open("wb") as texts:
        for record, pieces in notes:
            keys = [terms(piece.wording) for piece in pieces]
            for row, (piece, own) in enumerate(zip(pieces, keys, strict=True), rows.count):
                if piece.is_encrypted:
                    encrypted.texts[row] = piece.text
                    encrypted.words.add(own)
                else:
                    spellings.update(said_words(piece).split())
                rows.inverters["words"].add(() if piece.is_encrypted else own)
                sizes.append(0 if piece.is_encrypted else texts.write(piece.text.encode()))
            rows.add(record, pieces, keys)
            wordings += map(said_words, pieces) if model else ()
            while model and len(wordings) >= _BATCH:
                parts.append(Meanings.of(model, wordings[:_BATCH]))
                del wordings[:_BATCH]
    columns = rows.columns()
    encrypted.rows = hidden = np.fromiter(encrypted.texts, np.int32)
    if model:
        meanings = Meanings.joined([*parts, Meanings.of(model, wordings)])
        del parts
        columns |= _sign_columns(meanings)
        encrypted.meanings, starts = meanings.taken(hidden), starts_of(meanings.token_counts)
        meanings.vectors[hidden] = meanings.scales[hidden] = 0
        meanings.tokens[spans(starts[hidden], encrypted.meanings.token_counts)] = 0
        for name in ("vectors", "scales", "tokens"):
            np.save(folder / f"{name}.npy", getattr(meanings, name))
        np.save(folder / "tokens-starts.npy", starts.astype(np.int32))
        del meanings
    for name in filter(lambda name: name.startswith(_TELLING_COLUMNS), columns):
        encrypted.columns[name] = columns[name][hidden]
        columns[name][hidden] = 0
    if encrypted.texts:
        encrypted.lexicon = lexicon_of(encrypted.texts.values())
        encrypted.write(folder, keyring)
    layout = [(name, values.dtype, values.shape) for name, values in columns.items()]
    np.save(folder / "rows.npy", np.array(tuple(columns.values()), layout))
    np.save(folder / "texts-starts.npy", starts_of(np.asarray(sizes)).astype(np.uint32))
    (folder / "lexicon.txt").write_bytes(lexicon_of([*spellings, *rows.speakers]))
    stored = {"notes": rows.notes, "speakers": list(rows.speakers)}
    (folder / "notes.json").write_text(json.dumps(stored))
    (folder / "links.json").write_text(References.of(rows.references).to_json())
    write_postings(folder, rows.inverters, rows.count)
    return rows.count


def _sign_columns(meanings: Meanings) -> Columns:
    return {f"signs{at}": word for at, word in enumerate(meanings.signs.T)}


class DamagedIndexError(Exception):
    """A shard opened, and then could not be read."""


class Shard:
    """Every file is opened at once, so the shard stays readable after an update deletes it.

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
        self.notes = list(map(NoteRecord._make, stored["notes"]))
        self.speakers: list[str] = stored["speakers"]
        self.derived: dict[object, Any] = {}
        self._rows = np.load(folder / "rows.npy", mmap_mode="r")
        self._encrypted = encrypted = _EncryptedRows.read(folder, keyring)
        self._postings = open_postings(folder)
        self._texts = OpenFile(folder / "texts.txt")
        self._read: dict[int, str] = {}
        self._text_starts = map_array("texts-starts")
        self.size = len(self._text_starts) - 1
        if has_vectors:
            self.vectors, self.scales = map_array("vectors"), map_array("scales")
            self.tokens, self.token_starts = map_array("tokens"), map_array("tokens-starts")
        if hidden := encrypted.meanings:
            rows = encrypted.rows
            self.vectors[rows], self.scales[rows] = hidden.vectors, hidden.scales
            self.tokens[spans(self.token_starts[rows], hidden.token_counts)] = hidden.tokens
        lexicon, self._links = map_file("lexicon.txt"), map_file("links.json")
        self.lexicon = lexicon[:] + encrypted.lexicon if encrypted.lexicon else lexicon

    def columns(self) -> Iterator[tuple[str, np.ndarray]]:
        """For a caller that copies them. Their pages are given back afterwards."""
        for name in self._rows.dtype.names:
            values = np.asarray(self._rows[name])
            if name in self._encrypted.columns:
                values = values.copy()
                values[self._encrypted.rows] = self._encrypted.columns[name]
            yield name, values
        self._rows.base.madvise(mmap.MADV_DONTNEED)

    def postings(self, field: TextField, term: str) -> Postings:
        try:
            public = self._postings(field, term)
        # Damaged bytes can make pickle, zlib, json or Whoosh raise nearly anything.
        except Exception as error:
            raise DamagedIndexError from error
        return self._encrypted.added_to(public, term) if field == "words" else public

    def text(self, row: int) -> str:
        if (text := self._read.get(row, self._encrypted.texts.get(row))) is None:
            if len(self._read) > _CACHED_TEXTS:
                self._read = {}
            try:
                start, end = self._text_starts[row : row + 2].tolist()
                text = self._read[row] = self._texts.read(start, end).decode()
            except (OSError, ValueError) as error:
                raise DamagedIndexError from error
        return text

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
    """The index of notes that are not stored. It is read in the same way as a `Shard`.

    The terms and vectors that an `earlier` one has are not worked out again.
    """

    def __init__(
        self, overlay: Overlay, model: Model | None, earlier: "MemoryShard | None" = None
    ) -> None:
        self.derived: dict[object, Any] = {}
        self._model = model
        self._pieces = [piece for _, pieces in overlay.notes for piece in pieces]
        earlier = earlier if earlier and earlier._model is model else None
        known = earlier._terms if earlier else {}
        self._terms: dict[str, list[str]] = {
            piece.wording: known.get(piece.wording) or terms(piece.wording)
            for piece in self._pieces
        }
        self._rows = rows = Rows()
        for record, pieces in overlay.notes:
            rows.add(record, pieces, keys := [self._terms[piece.wording] for piece in pieces])
            for own in keys:
                rows.inverters["words"].add(own)
        self.notes, self.speakers, self.size = rows.notes, list(rows.speakers), rows.count
        self.references = References.of(rows.references)
        self.people = [
            (row, link.name)
            for row, reference in rows.references
            for link in (reference.link, reference.subject)
            if link and link.name in overlay.people
        ]
        self._wordings = list(map(said_words, self._pieces))
        if model:
            self._meanings: Meanings = self._encoded(model, earlier)
            self.vectors, self.scales = self._meanings.vectors, self._meanings.scales
            self.tokens = self._meanings.tokens
            self.token_starts = starts_of(self._meanings.token_counts)

    def _encoded(self, model: Model, earlier: "MemoryShard | None") -> Meanings:
        if not earlier:
            return Meanings.of(model, self._wordings)
        new = list(set(self._wordings).difference(earlier._wordings))
        places = {wording: at for at, wording in enumerate([*earlier._wordings, *new])}
        every = Meanings.joined([earlier._meanings, Meanings.of(model, new)])
        return every.taken(np.fromiter(map(places.__getitem__, self._wordings), np.intp))

    def columns(self) -> Iterator[tuple[str, np.ndarray]]:
        signs = _sign_columns(self._meanings) if self._model else {}
        yield from (self._rows.columns() | signs).items()

    @cached_property
    def lexicon(self) -> bytes:
        return lexicon_of([*self._wordings, *self.speakers])

    def postings(self, field: TextField, term: str) -> Postings:
        return self._rows.inverters[field].postings(term)

    def text(self, row: int) -> str:
        return self._pieces[row].text
