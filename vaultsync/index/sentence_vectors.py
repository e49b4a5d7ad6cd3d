"""MiniLM's vectors of the vault's texts. Each is worked out once, and cached in SQLite."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from vaultsync.errors import Problem
from vaultsync.index.storage.keyring import Keyring
from vaultsync.index.storage.manifest import IndexedFile
from vaultsync.language.classifier import Chances, classify
from vaultsync.language.embedding import DIMENSIONS, MiniLM, load_minilm
from vaultsync.language.languages import language_of, others_than_english
from vaultsync.language.multilingual import MultilingualMiniLM, load_multilingual
from vaultsync.settings.config import Settings

_FILE = "sentences-2.db"
# A key begins with a hash of the note's path, so a note's vectors lie together and need no index.
# Two notes with the same hash only have each other's vectors worked out again.
_TABLES = """
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB);
    CREATE TABLE IF NOT EXISTS notes (path TEXT PRIMARY KEY, version TEXT) WITHOUT ROWID;
"""
_OF_A_NOTE = "FROM vectors WHERE key BETWEEN ?1 AND ?1 + 0xFFFFFFFF"
_WITH_KEYS = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
_BUSY_SECONDS = 0.5
_IN_MEMORY = 2000

_Model = MiniLM | MultilingualMiniLM


class Passage(NamedTuple):
    """With no `path` its vector stays in memory. If it `is_encrypted`, so is the stored one.

    With a `checksum` that stands for its words, those are read only if no vector is stored.
    """

    words: str | Callable[[], str]
    path: str | None = None
    is_encrypted: bool = False
    checksum: int | None = None

    @property
    def text(self) -> str:
        return self.words if isinstance(self.words, str) else self.words()


class SentenceVectors:
    """Several threads may use it at once."""

    def __init__(self, cache: Path, keyring: Keyring, settings: Settings) -> None:
        self._file, self._keyring = cache / _FILE, keyring
        self._is_wanted = settings.model == "default"
        self._languages = settings.languages
        self._lock = threading.Lock()
        self._connection: tuple[sqlite3.Connection, object] | None = None

    @cached_property
    def _loaded(self) -> tuple[MiniLM | None, Problem | None]:
        return load_minilm() if self._is_wanted else (None, None)

    def is_available(self) -> bool:
        return self._loaded[0] is not None

    def is_multilingual(self) -> bool:
        """Are the vault's other languages read by a model that knows them?"""
        return self._multilingual()[0] is not None

    def _multilingual(
        self, download: bool = False
    ) -> tuple[MultilingualMiniLM | None, Problem | None]:
        """It is looked for each time, since another process may have downloaded it."""
        is_wanted = others_than_english(self._languages) and self.is_available()
        return load_multilingual(download) if is_wanted else (None, None)

    def _model_for(self, text: str) -> _Model:
        is_foreign = others_than_english(self._languages) and language_of(text, self._languages)
        model = (self._multilingual()[0] if is_foreign else None) or self._loaded[0]
        assert model
        return model

    def problem(self) -> Problem | None:
        return self._loaded[1] or self._multilingual()[1]

    def clear(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def drop(self, paths: Iterable[str]) -> None:
        """Deletes these notes' vectors. Those that are still needed are worked out again."""
        if paths := [path for path in paths if self._file.exists()]:
            try:
                with self._opened() as database:
                    _drop(database, paths)
            except sqlite3.Error:
                self.clear()

    def retry(self) -> None:
        if self._loaded[1]:
            self._loaded = load_minilm(retry=True)

    def download_multilingual(self) -> None:
        """Does nothing unless the vault names a language that needs it."""
        self._multilingual(download=True)

    def of(self, passages: Sequence[Passage]) -> np.ndarray:
        """Returns a unit vector for each passage."""
        keys = self._keys(passages)
        stored, new, parts = self._stored(keys), [], []
        for key, passage in zip(keys, passages, strict=True):
            if (data := stored.get(key)) and passage.is_encrypted:
                data = self._keyring.cipher.decrypt(data)
            if data:
                parts.append(data)
                continue
            model = self._model_for(text := passage.text)
            parts.append(data := (_encoded if key else _encoded_and_cached)(model, text))
            if key:
                data = self._keyring.cipher.encrypt(data) if passage.is_encrypted else data
                new.append((key, stored.setdefault(key, data)))
        if new:
            with suppress(OSError, sqlite3.Error), self._opened() as database:
                paths = ([path] for path in {passage.path for passage in passages} if path)
                database.executemany("INSERT OR IGNORE INTO notes VALUES (?, '')", paths)
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new)
        vectors = np.frombuffer(b"".join(parts), np.int8).reshape(-1, DIMENSIONS).astype(np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        return vectors

    def classify(self, name: str, passages: Sequence[Passage]) -> Chances:
        """Runs the classifier of that name, on the words alone if MiniLM is missing."""
        vectors = self.of(passages) if self.is_available() else None
        return classify(name, [passage.text for passage in passages], vectors)

    def unfinished(self, files: Mapping[str, IndexedFile]) -> list[str]:
        """Returns the indexed files that may lack a vector, and drops the vectors of any note
        that is not among the `files` any more."""
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            finished = dict(database.execute("SELECT path, version FROM notes"))
            _drop(database, finished.keys() - files.keys())
            indexed, ending = (path for path, file in files.items() if file.shard), self._stamp()
            return [path for path in indexed if finished.get(path) != files[path].blob + ending]
        return []

    def finish(self, path: str, blob: str, passages: Sequence[Passage]) -> None:
        """Records that these are all of a note's passages, and drops the vectors of any others."""
        keys = set(self._keys(passages))
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            rows = database.execute(f"SELECT key {_OF_A_NOTE}", [_first_key(path)]).fetchall()
            gone = (row for row in rows if row[0] not in keys)
            database.executemany("DELETE FROM vectors WHERE key = ?", gone)
            database.execute("REPLACE INTO notes VALUES (?, ?)", (path, blob + self._stamp()))

    def _stamp(self) -> str:
        return " ".join(["", self._keyring.name, *self._models()])

    def _models(self) -> Sequence[str]:
        """The languages that decide which model reads a text."""
        return self._languages if self.is_multilingual() else ()

    def _keys(self, passages: Sequence[Passage]) -> list[int]:
        """It is 0 for one whose vector is not stored."""
        keys, models = [], crc32(" ".join(self._models()).encode())
        for words, path, is_encrypted, checksum in passages:
            if path is None or (is_encrypted and not self._keyring.name):
                keys.append(0)
                continue
            if checksum is None:
                checksum = crc32(str(words).encode(errors="replace"))
            if is_encrypted:
                secret = f"{path} {checksum}".encode(errors="replace")
                checksum = int.from_bytes(self._keyring.digest(secret)[:4])
            keys.append(_first_key(path) + (checksum ^ models))
        return keys

    def _stored(self, keys: list[int]) -> dict[int, bytes]:
        """Recall does without a cache that is busy, or that lies on a full or read-only disk."""
        if any(keys):
            with suppress(OSError, sqlite3.Error), self._opened() as database:
                return dict(database.execute(_WITH_KEYS, [str(keys)]))
        return {}

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """The cache may be deleted at any moment, and is then opened anew."""
        with self._lock:
            try:
                if not self._connection or self._connection[1] != self._identity():
                    self._connection = None
                    self._file.parent.mkdir(exist_ok=True)
                    self._file.with_name("sentences-1.db").unlink(missing_ok=True)
                    database = sqlite3.connect(self._file, _BUSY_SECONDS, check_same_thread=False)
                    weakref.finalize(self, database.close)
                    database.executescript(_TABLES)
                    self._connection = database, self._identity()
                with self._connection[0] as database:
                    yield database
            except sqlite3.DatabaseError as error:
                self._connection = None
                if not isinstance(error, sqlite3.OperationalError):
                    self.clear()
                raise

    def _identity(self) -> object:
        """A connection does not survive a fork."""
        with suppress(OSError):
            return os.getpid(), os.stat(self._file).st_ino
        return None


@lru_cache(_IN_MEMORY)
def _first_key(path: str) -> int:
    return (crc32(path.encode(errors="replace")) >> 1) << 32


def _drop(database: sqlite3.Connection, paths: Collection[str]) -> None:
    for path in paths:
        database.execute(f"DELETE {_OF_A_NOTE}", [_first_key(path)])
        database.execute("DELETE FROM notes WHERE path = ?", [path])


def _encoded(model: _Model, text: str) -> bytes:
    """Returns one byte for each dimension, which is as good for cosines as four."""
    vector = model.encode(text)
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8))


_encoded_and_cached = lru_cache(_IN_MEMORY)(_encoded)
