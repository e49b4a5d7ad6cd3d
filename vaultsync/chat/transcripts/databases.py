"""Reads the SQLite database in which another program keeps its sessions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vaultsync.errors import VaultError

DATABASE_START = "SQLite format 3\0"


@contextmanager
def read_only(file: Path, kind: str, remedy: str) -> Iterator[sqlite3.Connection]:
    """The program may be running meanwhile. `kind` and `remedy` go into the error."""
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.Error as error:
        raise VaultError(f"{file} cannot be read as {kind}: {error}. {remedy}") from None
