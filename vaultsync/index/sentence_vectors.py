"""MiniLM's vectors of the vault's texts. Each is worked out once, and cached in SQLite."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from vaultsync.errors import Problem
from vaultsync.index.storage.keyring import Keyring
from vaultsync.language.classifier import Chances, classify
from vaultsync.language.embedding import DIMENSIONS, MiniLM, load_minilm
from vaultsync.language.languages import language_of, others_than_english
from vaultsync.language.multilingual import MultilingualMiniLM, load_multilingual
from vaultsync.settings.config import Settings

_FILE = "sentences-1.db"
_TABLES = """
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, path TEXT, vector BLOB);
    CREATE INDEX IF NOT EXISTS of_a_note ON vectors (path);
    CREATE TABLE IF NOT EXISTS notes (path TEXT PRIMARY KEY, version TEXT);
"""
_BUSY_SECONDS = 0.5
_IN_MEMORY = 2000
_KEYS_PER_QUERY = 500

_Model = MiniLM | MultilingualMiniLM


@dataclass(frozen=True)
class Passage:
    """With no `path` its vector stays in memory. If it `is_encrypted`, so is the stored one."""

    text: str
    path: str | None = None
    is_encrypted: bool = False


class SentenceVectors:
    """Several threads may use it at once."""

    def __init__(self, cache: Path, keyring: Keyring, settings: Settings) -> None:
        self._file, self._keyring = cache / _FILE, keyring
        self._is_wanted = settings.model == "default"
        self._languages = settings.languages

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
        if rows := [[path] for path in paths if self._file.exists()]:
            try:
                with self._opened() as database:
                    database.executemany("DELETE FROM vectors WHERE path = ?", rows)
                    database.executemany("DELETE FROM notes WHERE path = ?", rows)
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
        keys = [self._key(passage) for passage in passages]
        stored, new, parts = self._stored(keys), [], []
        for key, passage in zip(keys, passages, strict=True):
            if data := stored.get(key):
                parts.append(self._keyring.decrypt(data) if passage.is_encrypted else data)
                continue
            model = self._model_for(passage.text)
            parts.append(data := (_encoded if key else _encoded_and_cached)(model, passage.text))
            if key:
                data = self._keyring.encrypt(data) if passage.is_encrypted else data
                new.append((key, passage.path, stored.setdefault(key, data)))
        if new:
            with suppress(OSError, sqlite3.Error), self._opened() as database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", new)
        vectors = np.frombuffer(b"".join(parts), np.int8).reshape(-1, DIMENSIONS).astype(np.float32)
        unit: np.ndarray = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    def classify(self, name: str, passages: Sequence[Passage]) -> Chances:
        """Runs the classifier of that name, on the words alone if MiniLM is missing."""
        vectors = self.of(passages) if self.is_available() else None
        return classify(name, [passage.text for passage in passages], vectors)

    def unfinished(self, versions: Mapping[str, str]) -> list[str]:
        """Returns the notes that may lack a vector, and drops the vectors of notes that are gone.

        `versions` has the version of every note in the vault.
        """
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            finished = dict(database.execute("SELECT path, version FROM notes"))
            known = {path for (path,) in database.execute("SELECT DISTINCT path FROM vectors")}
            gone = [[path] for path in {*known, *finished} - versions.keys()]
            database.executemany("DELETE FROM vectors WHERE path = ?", gone)
            database.executemany("DELETE FROM notes WHERE path = ?", gone)
            return [path for path in versions if finished.get(path) != self._stamp(versions[path])]
        return []

    def finish(self, path: str, version: str, passages: Sequence[Passage]) -> None:
        """Records that these are all of a note's passages, and drops the vectors of any others."""
        keys = set(map(self._key, passages))
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            rows = database.execute("SELECT key FROM vectors WHERE path = ?", [path]).fetchall()
            gone = (row for row in rows if row[0] not in keys)
            database.executemany("DELETE FROM vectors WHERE key = ?", gone)
            database.execute("REPLACE INTO notes VALUES (?, ?)", (path, self._stamp(version)))

    def _stamp(self, version: str) -> str:
        languages = self._languages if self.is_multilingual() else ()
        return " ".join([version, self._keyring.name, *languages])

    def _key(self, passage: Passage) -> bytes:
        if passage.path is None or (passage.is_encrypted and not self._keyring.name):
            return b""
        data = f"{passage.path}\n{passage.text}".encode(errors="replace")
        if isinstance(self._model_for(passage.text), MultilingualMiniLM):
            data += b"\nmultilingual"
        if passage.is_encrypted:
            return self._keyring.digest(data)[:16]
        return hashlib.sha256(data).digest()[:16]

    def _stored(self, keys: list[bytes]) -> dict[bytes, bytes]:
        """Recall does without a cache that is busy, or that lies on a full or read-only disk."""
        stored: dict[bytes, bytes] = {}
        if keys := list(filter(None, keys)):
            with suppress(OSError, sqlite3.Error), self._opened() as database:
                for at in range(0, len(keys), _KEYS_PER_QUERY):
                    part = keys[at : at + _KEYS_PER_QUERY]
                    places = ",".join("?" * len(part))
                    select = f"SELECT key, vector FROM vectors WHERE key IN ({places})"
                    stored.update(database.execute(select, part))
        return stored

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """It is opened anew each time, since the cache may be deleted at any moment."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._file, _BUSY_SECONDS)) as database, database:
                database.executescript(_TABLES)
                yield database
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):
                self.clear()
            raise


def _encoded(model: _Model, text: str) -> bytes:
    """Returns one byte for each dimension, which is as good for cosines as four."""
    vector = model.encode(text)
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8))


_encoded_and_cached = lru_cache(_IN_MEMORY)(_encoded)
