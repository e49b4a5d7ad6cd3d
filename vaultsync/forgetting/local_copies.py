"""What this device keeps of text outside the notes: spool, outbox, receipts, recovery."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import bytes_or_empty, with_texts_changed
from vaultsync.memory.recall.given_lines import without_lost_lines
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.episode_format import SENTENCE_BINDING
from vaultsync.notes.forgotten import Forgotten
from vaultsync.notes.stored_sentences import LEFT_OUT
from vaultsync.privacy.device_secrets import device_key, seal, unseal
from vaultsync.privacy.encryption import Plaintext, decrypt, encrypt
from vaultsync.store.database import database_file, opened, select
from vaultsync.store.files import is_note, text_or_empty
from vaultsync.store.repository import Repository
from vaultsync.store.writes.pending_writes import pending_drafts
from vaultsync.store.writes.vault_lock import vault_locked

Change = Callable[[str], str]
Where = Literal["note", "history", "device", "document"]

# Each column that holds words, with what the user knows it as.
_COLUMNS = {
    "spool.text": "spool",
    "spool.outcome": "spool",
    "told.text": "room news",
    "seen.signature": "room news",
    "answers.news": "room news",
    "outbox.text": "outbox",
    "held.sealed": "held sentences",
    "given.message": "recent messages",
}
# Its lines quote sentences in part and several at once, so they go by their notes instead.
_GIVEN = "given.lines"
_FILES = {
    "receipts/*.json": "recovery",
    "messages.json": "inbox",
    "untold.json": "outbox",
    "telegram/*.json": "outbox",
    "day.json": "feeds",
    "recovery/**/*": "recovery",
}
_OF_NOTES = ("receipts/", "recovery/")
WAITING = "waiting writes"
_NAMES = ("path", "branch", "id", "uid", "key", "room", "state", "source")


@dataclass(frozen=True)
class Replaced:
    """`place` is a column or a file of the state folder. A file's bytes are given as Latin-1."""

    place: str
    before: str
    after: str


class StoredText(NamedTuple):
    """On this device, `path` is the name of a store. In a note a sentence `may_wrap` over several
    lines. In a message, a line ends it."""

    where: Where
    path: str
    text: str
    may_wrap: bool = True


def local_texts(repo: Repository) -> Iterator[StoredText]:
    for place, store, value in _stored(repo):
        yield from texts_in(repo, place, value, store)
    for draft in pending_drafts(repo):
        if is_note(draft.path):
            yield StoredText("device", WAITING, text_or_empty(draft.after))


def texts_in(repo: Repository, place: str, value: str, store: str = "") -> list[StoredText]:
    texts: list[StoredText] = []

    def collect(text: str) -> str:
        texts.append(StoredText("device", store, text, place.startswith(_OF_NOTES)))
        return text

    _changed_value(repo, place, value, collect)
    return texts


def clean_local_texts(repo: Repository, forgotten: Forgotten) -> list[Replaced]:
    """Takes out what is forgotten, and returns what that replaced."""
    given = without_lost_lines(repo, _values(repo, _GIVEN), forgotten.taken_from)
    replaced = [Replaced(_GIVEN, *change) for change in given]
    with vault_locked(repo):
        replaced += [
            Replaced(place, value, new)
            for place, _, value in _stored(repo)
            if (new := _cleaned(repo, forgotten, place, value)) != value
        ]
        _apply(repo, replaced)
    _drop_news_of_gone_notes(repo)
    shutil.rmtree(repo.task_cache_dir, ignore_errors=True)
    return replaced


def clean_replaced(
    repo: Repository, forgotten: Forgotten, replaced: list[Replaced]
) -> Iterator[Replaced]:
    """Takes what is forgotten out of both versions. Yields those that still differ."""
    for one in replaced:
        before, after = (_cleaned(repo, forgotten, one.place, v) for v in (one.before, one.after))
        differs = texts_in(repo, one.place, before) != texts_in(repo, one.place, after)
        if differs and one.place != _GIVEN:
            yield Replaced(one.place, before, after)


def _drop_news_of_gone_notes(repo: Repository) -> None:
    """A room would be told, by its title, that a forgotten task was removed."""
    paths = select(repo, "SELECT DISTINCT path FROM seen")
    if gone := [row for row in paths if not os.path.lexists(repo.root / row[0])]:
        with opened(repo) as database:
            database.executemany("DELETE FROM seen WHERE path = ?", gone)


def put_back_local_texts(repo: Repository, forgotten: Forgotten, replaced: list[Replaced]) -> None:
    """What has changed again since is left as it is, and what is still forgotten stays out."""
    back = [
        Replaced(one.place, one.after, _cleaned(repo, forgotten, one.place, one.before))
        for one in replaced
    ]
    with vault_locked(repo):
        _apply(repo, back)


def _apply(repo: Repository, replaced: list[Replaced]) -> None:
    for one in replaced:
        if _is_file(one.place):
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


def _is_file(place: str) -> bool:
    return place not in (*_COLUMNS, _GIVEN)


def _stored(repo: Repository) -> Iterator[tuple[str, str, str]]:
    """Yields each value, after its place and the name of its store."""
    for column, store in _COLUMNS.items():
        yield from ((column, store, value) for value in _values(repo, column))
    for pattern, store in _FILES.items():
        for file in filter(Path.is_file, repo.state_dir.glob(pattern)):
            place = str(file.relative_to(repo.state_dir))
            yield place, store, bytes_or_empty(file).decode("latin-1")


def _cleaned(repo: Repository, forgotten: Forgotten, place: str, value: str) -> str:
    change = forgotten.taken_from if place.startswith(_OF_NOTES) else forgotten.taken_from_message
    return _changed_value(repo, place, value, change)


def _changed_value(repo: Repository, place: str, value: str, change: Change) -> str:
    """A row stays even with no words, since its key is what keeps a repeat from counting."""
    if _is_file(place):
        old = text_or_empty(data := value.encode("latin-1"))
        new = change(old) if place.startswith("recovery/") else _changed(repo, change, old)
        return value if new == old else encode_like(data, new).decode("latin-1")
    if place == "seen.signature" and not value.startswith("{"):
        keyed_hash, space, sealed = value.partition(" ")
        return f"{keyed_hash}{space}{_changed(repo, change, sealed)}"
    if place != "held.sealed":
        return _changed(repo, change, value) or LEFT_OUT
    key = device_key(repo.state_dir)
    plain = decrypt(value, SENTENCE_BINDING, {key.id: key})
    if not plain or (new := change(plain.words)) == plain.words:
        return value
    return encrypt(Plaintext(new or LEFT_OUT, plain.category), SENTENCE_BINDING, key)


def _changed(repo: Repository, change: Change, value: str) -> str:
    """Changes each text in a value, which may be JSON or sealed, at any depth."""
    if (plain := unseal(repo.state_dir, value)) is None:
        return value
    if plain != value:
        new = _changed(repo, change, plain)
        return value if new == plain else seal(repo.state_dir, new or LEFT_OUT)
    if value.startswith(("{", "[", '"sealed:')):
        with suppress(ValueError):
            old = json.loads(value)
            new = with_texts_changed(old, partial(_changed, repo, change), but=_NAMES)
            return value if new == old else json.dumps(new)
    return change(value)
