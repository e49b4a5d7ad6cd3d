"""What this device keeps of text outside the notes: spool, outbox, receipts, recovery."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vaultsync.disk.atomic_write import overwrite
from vaultsync.gate.sentence_encryption import device_key
from vaultsync.memory.recall.given_lines import without_lost_lines
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.notes.stored_sentences import PLACEHOLDER
from vaultsync.privacy.device_secrets import seal, unseal
from vaultsync.privacy.encryption import Plaintext, decrypt, encrypt
from vaultsync.store.database import database_file, opened, select
from vaultsync.store.files import text_or_empty
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import vault_locked

Change = Callable[[str], str]

# Each column that holds words, with what the user knows it as.
_COLUMNS = {
    "spool.text": "spool",
    "spool.outcome": "spool",
    "told.text": "room news",
    "answers.news": "room news",
    "outbox.text": "outbox",
    "held.sealed": "held sentences",
    "given.message": "recent messages",
}
# Its lines quote sentences in part and several at once, so they go by their notes instead.
_GIVEN = "given.lines"
_FILES = {
    "receipts/*.json": "receipts",
    "messages.json": "inbox",
    "untold.json": "outbox",
    "telegram/*.json": "outbox",
    "day.json": "feeds",
    "recovery/**/*": "recovery",
}
_NAMES = ("path", "branch", "id", "uid", "key", "room", "state", "source")


@dataclass(frozen=True)
class Replaced:
    """`place` is a column or a file of the state folder. A file's bytes are given as Latin-1."""

    place: str
    before: str
    after: str


def local_texts(repo: Repository) -> Iterator[tuple[str, str]]:
    """Yields each text, after the name of its store."""
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    for column, store in _COLUMNS.items():
        for value in _values(repo, column):
            _changed_value(repo, column, value, collect)
        yield from ((store, texts.pop()) for _ in range(len(texts)))
    for file, store in _files(repo):
        with suppress(FileNotFoundError):
            _changed_file(repo, file.read_bytes(), store, collect)
        yield from ((store, texts.pop()) for _ in range(len(texts)))


def change_local_texts(repo: Repository, in_note: Change, in_message: Change) -> list[Replaced]:
    """Applies the changes to copies of notes and of messages, and returns what they replaced."""
    replaced = [
        Replaced(column, value, new)
        for column in _COLUMNS
        for value in _values(repo, column)
        if (new := _changed_value(repo, column, value, in_message)) != value
    ]
    given = without_lost_lines(repo, _values(repo, _GIVEN), in_note)
    replaced += [Replaced(_GIVEN, *change) for change in given]
    with vault_locked(repo):
        for file, store in _files(repo):
            change = in_note if store in ("receipts", "recovery") else in_message
            with suppress(FileNotFoundError):
                if (data := _changed_file(repo, old := file.read_bytes(), store, change)) != old:
                    place = str(file.relative_to(repo.state_dir))
                    replaced.append(Replaced(place, old.decode("latin-1"), data.decode("latin-1")))
        _apply(repo, replaced)
    _drop_news_of_gone_notes(repo)
    return replaced


def _drop_news_of_gone_notes(repo: Repository) -> None:
    """A room would be told, by its title, that a forgotten task was removed."""
    paths = select(repo, "SELECT DISTINCT path FROM seen")
    if gone := [row for row in paths if not os.path.lexists(repo.root / row[0])]:
        with opened(repo) as database:
            database.executemany("DELETE FROM seen WHERE path = ?", gone)


def put_back_local_texts(repo: Repository, replaced: list[Replaced]) -> None:
    """What has changed again since is left as it is."""
    with vault_locked(repo):
        _apply(repo, [Replaced(one.place, one.after, one.before) for one in replaced])


def _apply(repo: Repository, replaced: list[Replaced]) -> None:
    for one in replaced:
        if one.place not in (*_COLUMNS, _GIVEN):
            file = repo.state_dir / one.place
            if file.is_file() and file.read_bytes() == one.before.encode("latin-1"):
                overwrite(file, one.after.encode("latin-1"))
        elif database_file(repo).exists():
            table, column = one.place.split(".")
            first = f"SELECT rowid FROM {table} WHERE {column} = ? LIMIT 1"
            with opened(repo) as database:
                update = f"UPDATE {table} SET {column} = ? WHERE rowid IN ({first})"
                database.execute(update, (one.after, one.before))


def _values(repo: Repository, place: str) -> list[str]:
    table, column = place.split(".")
    return [row[0] for row in select(repo, f"SELECT {column} FROM {table} WHERE {column} != ''")]


def _files(repo: Repository) -> Iterator[tuple[Path, str]]:
    for pattern, store in _FILES.items():
        yield from ((file, store) for file in repo.state_dir.glob(pattern) if file.is_file())


def _changed_value(repo: Repository, column: str, value: str, change: Change) -> str:
    """A row stays even with no words, since its key is what keeps a repeat from counting."""
    if column != "held.sealed":
        return str(_changed(repo, value, change)) or PLACEHOLDER
    key = device_key(repo)
    plain = decrypt(value, SENTENCE_BINDING, {key.id: key})
    if not plain or (new := change(plain.words)) == plain.words:
        return value
    return encrypt(Plaintext(new or PLACEHOLDER, plain.category), SENTENCE_BINDING, key)


def _changed_file(repo: Repository, data: bytes, store: str, change: Change) -> bytes:
    old = text_or_empty(data)
    new = change(old) if store == "recovery" else _changed(repo, old, change)
    return data if new == old else encode_like(data, new)


def _changed(repo: Repository, value: Any, change: Change) -> Any:
    """Changes each text in a value, which may be JSON or sealed, at any depth."""
    if isinstance(value, dict):
        return {k: v if k in _NAMES else _changed(repo, v, change) for k, v in value.items()}
    if isinstance(value, list):
        return [_changed(repo, item, change) for item in value]
    if not isinstance(value, str) or (plain := unseal(repo.state_dir, value)) is None:
        return value
    if plain != value:
        new = _changed(repo, plain, change)
        return value if new == plain else seal(repo.state_dir, new or PLACEHOLDER)
    if value.startswith(("{", "[", '"sealed:')):
        with suppress(ValueError):
            new = _changed(repo, old := json.loads(value), change)
            return value if new == old else json.dumps(new)
    return change(value)
