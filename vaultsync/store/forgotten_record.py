"""Reads the record of what was forgotten from the working tree, and keeps that out of reads.

A plain `git pull` or an editor's old buffer can put a forgotten sentence back into a note. It is
removed at the next write to that note, commit or sync. Until then every reader must pass it over.
"""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.notes.forgotten import FOLDER, Forgotten, record_path
from vaultsync.notes.stored_sentences import without_sentences
from vaultsync.privacy.encryption import Key, load_keys
from vaultsync.store.files import note_texts, readable_text
from vaultsync.store.repository import Repository


def load_forgotten(root: Path) -> Forgotten:
    """It is false, and costs next to nothing, in a vault where nothing was forgotten."""
    ids = tuple(sorted(file.stem for file in (root / FOLDER).glob("*.txt")))
    return _loaded(root, ids, tuple(load_keys().items()) if ids else ())


# The files never change, so their names say whether they have to be read again.
@lru_cache(maxsize=2)
def _loaded(root: Path, ids: tuple[str, ...], keys: tuple[tuple[str, Key], ...]) -> Forgotten:
    return Forgotten({id: readable_text(root, record_path(id)) or "" for id in ids}, dict(keys))


def as_remembered(forgotten: Forgotten, text: str) -> str:
    """A note's text for a reader. Each line stays in its place. Never write the result."""
    if forgotten.taken_from(text) == text:
        return text
    return without_sentences(text, forgotten.keys, forgotten.has, set(), keeps_lines=True)


def mark_applied(repo: Repository, ids: Iterable[str]) -> None:
    """Notes that this device has taken what those records forget out of its notes."""
    write_state(_applied_file(repo), sorted({*applied_records(repo), *ids}))


def has_unapplied_record(repo: Repository) -> bool:
    """Has one come in without a sync?"""
    return bool(ids := load_forgotten(repo.root).ids) and not ids <= applied_records(repo)


def notes_behind_the_record(repo: Repository) -> set[str]:
    """The notes that still have what an unapplied record forgets."""
    if not has_unapplied_record(repo):
        return set()
    forgotten = load_forgotten(repo.root)
    return {
        path
        for path, text in note_texts(repo.root)
        if text and (forgotten.has_note(path) or forgotten.taken_from(text) != text)
    }


def applied_records(repo: Repository) -> set[str]:
    return read_state(_applied_file(repo), set, set[str]())


def _applied_file(repo: Repository) -> Path:
    return repo.state_dir / "forgotten-here.json"
