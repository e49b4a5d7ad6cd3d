"""Keeps what was removed until it can no longer be undone: on this device only, and encrypted."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import read_state
from vaultsync.forgetting.local_copies import Replaced
from vaultsync.privacy.device_secrets import device_key
from vaultsync.privacy.encryption import Plaintext, decrypt, encrypt
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class UndoCopy:
    """What the record `id` took out. `notes` has the text of each note before and after, and
    `local` the other stores."""

    id: str
    until: datetime
    notes: dict[str, tuple[str, str]]
    local: list[Replaced]


def state_folder(repo: Repository) -> Path:
    return repo.state_dir / "forgetting"


def undo_times(repo: Repository) -> dict[str, datetime | None]:
    """Until when each can be undone, by the id of its record. None if its file is damaged."""
    files = sorted(state_folder(repo).glob("*.undo"), key=lambda file: file.stat().st_mtime_ns)
    return {
        file.stem: read_state(file, lambda stored: datetime.fromisoformat(stored["until"]), None)
        for file in files
    }


def save_undo(repo: Repository, copy: UndoCopy) -> None:
    texts = json.dumps({"notes": copy.notes, "local": copy.local}, default=vars)
    sealed = encrypt(Plaintext(texts, ""), copy.id, device_key(repo.state_dir))
    stored = {"until": copy.until.isoformat(), "sealed": sealed}
    overwrite(_file(repo, copy.id), json.dumps(stored).encode(), mode=0o600)


def undo_copies(repo: Repository) -> Iterator[UndoCopy]:
    """Yields each that can be read, oldest first."""
    return filter(None, (load_undo(repo, id) for id in undo_times(repo)))


def replace_undo(repo: Repository, copy: UndoCopy) -> None:
    """It keeps its place in the order. One with nothing left to bring back is deleted."""
    if not (copy.notes or copy.local):
        delete_undo(repo, copy.id)
        return
    saved = _file(repo, copy.id).stat().st_mtime_ns
    save_undo(repo, copy)
    os.utime(_file(repo, copy.id), ns=(saved, saved))


def load_undo(repo: Repository, id: str) -> UndoCopy | None:
    def parse(stored: dict[str, str]) -> UndoCopy | None:
        if not (plain := decrypt(stored["sealed"], id, {key.id: key})):
            return None
        texts, until = json.loads(plain.words), datetime.fromisoformat(stored["until"])
        notes = {path: (before, after) for path, (before, after) in texts["notes"].items()}
        return UndoCopy(id, until, notes, [Replaced(**fields) for fields in texts["local"]])

    key = device_key(repo.state_dir)
    return read_state(_file(repo, id), parse, None)


def delete_undo(repo: Repository, id: str) -> None:
    _file(repo, id).unlink(missing_ok=True)


def _file(repo: Repository, id: str) -> Path:
    return state_folder(repo) / f"{id}.undo"
