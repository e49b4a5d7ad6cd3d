"""This device's records of rooms and episodes, in one SQLite file that only its user can read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

from filelock import FileLock

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.full_disk import despite_a_full_disk, is_unrecorded
from vaultsync.errors import DiskFullError, VaultError, os_errors_explained
from vaultsync.privacy.device_secrets import seal, unseal
from vaultsync.store.repository import Repository

_PATIENCE_SECONDS = 60
# SQLite reports a quota or a limit on the size of files as a failed write.
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
_TABLES = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS spool (
        id TEXT UNIQUE, room TEXT, speaker TEXT, text TEXT, at REAL, private INT,
        outcome TEXT, digested INT DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS sources (id TEXT PRIMARY KEY, project TEXT, episode TEXT);
    CREATE TABLE IF NOT EXISTS listeners (room TEXT PRIMARY KEY, audience TEXT, head TEXT);
    CREATE TABLE IF NOT EXISTS seen (
        room TEXT, id TEXT, signature TEXT, path TEXT, owed INT, PRIMARY KEY (room, id)
    );
    CREATE TABLE IF NOT EXISTS told (
        room TEXT, key TEXT, part INT, text TEXT, private INT, at REAL, UNIQUE (room, key, part)
    );
    CREATE TABLE IF NOT EXISTS answers (room TEXT, id TEXT, news TEXT, at REAL, UNIQUE (room, id));
    CREATE TABLE IF NOT EXISTS outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, room TEXT, name TEXT, key TEXT, uid TEXT,
        text TEXT, private INT, at REAL, state TEXT DEFAULT 'waiting', attempts INT DEFAULT 0,
        next_try REAL DEFAULT 0, failure TEXT DEFAULT '', UNIQUE (room, key)
    );
    CREATE TABLE IF NOT EXISTS talks (talk TEXT PRIMARY KEY, place TEXT, at REAL);
    CREATE TABLE IF NOT EXISTS marks (
        talk TEXT, kind TEXT, mark TEXT, PRIMARY KEY (talk, kind, mark)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS marks_anywhere ON marks (mark);
    CREATE TABLE IF NOT EXISTS said (
        id TEXT PRIMARY KEY, wording TEXT, at INT, source TEXT, conversation TEXT, note TEXT,
        paired INT DEFAULT 0
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS said_alike ON said (wording, at);
    CREATE INDEX IF NOT EXISTS said_together ON said (conversation);
    CREATE TABLE IF NOT EXISTS said_up_to (head TEXT);
    CREATE TABLE IF NOT EXISTS uncommitted (
        id TEXT PRIMARY KEY, note TEXT, conversation TEXT, at REAL
    );
    CREATE TABLE IF NOT EXISTS held (name TEXT PRIMARY KEY, sealed TEXT);
    CREATE TABLE IF NOT EXISTS given (
        number INTEGER PRIMARY KEY AUTOINCREMENT, request TEXT UNIQUE, talk TEXT, said TEXT,
        at REAL, host TEXT, project TEXT, message TEXT, lines TEXT
    );
"""


def database_file(repo: Repository) -> Path:
    return repo.state_dir / "rooms" / "rooms.db"


@contextmanager
def opened(repo: Repository) -> Iterator[sqlite3.Connection]:
    """Opens the database for one transaction, and creates it on first use.

    A column with a message's words is written with `seal(?)` and read with `unseal(column)`.
    """
    file = database_file(repo)
    try:
        connection = _copy_in_memory(file) if is_unrecorded() else _connect(repo, file)
        with closing(connection) as database, database:
            database.create_function("seal", 1, partial(seal, repo.state_dir))
            database.create_function("unseal", 1, partial(unseal, repo.state_dir))
            database.executescript(_TABLES)
            yield database
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname in _NO_ROOM:
            raise DiskFullError(f"{file}: {error}. Free some disk space and try again.") from error
        raise VaultError(f"{file}: {error}. Check the disk, then try again.") from error
    except sqlite3.DatabaseError as error:
        raise VaultError(
            f"{file} is damaged ({error}). Move it away: no note is lost, only this device's "
            "spooled messages, unsent wake-ups and held-back sentences."
        ) from error


def _connect(repo: Repository, file: Path) -> sqlite3.Connection:
    with os_errors_explained():
        # Closing any descriptor of the file would drop the locks of this process's other threads.
        if not file.exists():
            with lock_of(repo, "database", ""):
                if not file.exists():
                    overwrite(file, b"", mode=0o600)
    return sqlite3.connect(file, timeout=_PATIENCE_SECONDS)


def _copy_in_memory(file: Path) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:")
    if file.exists():
        with closing(sqlite3.connect(file, timeout=_PATIENCE_SECONDS)) as stored:
            stored.backup(copy)
    return copy


def select(repo: Repository, query: str, *values: object) -> list[Any]:
    """Returns the rows of a query. If there is no database yet, it does not create one."""
    if not database_file(repo).exists():
        return []

    def rows() -> list[Any]:
        with opened(repo) as database:
            return database.execute(query, values).fetchall()

    # Opening it adds any table that it lacks.
    return despite_a_full_disk(rows)


def execute(repo: Repository, statement: str, *rows: Sequence[object]) -> None:
    """Runs the statement for each row of values, in one transaction."""
    with opened(repo) as database:
        database.executemany(statement, rows)


def lock_of(repo: Repository, purpose: str, room: str) -> FileLock:
    """Returns a lock for one purpose and room. It is an OS lock, so it dies with its process."""
    folder = database_file(repo).parent
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return FileLock(folder / f"{purpose}-{crc32(room.encode(errors='replace')):08x}.lock")
