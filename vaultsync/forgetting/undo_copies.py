"""Keeps what was removed until it can no longer be undone: on this device only, and encrypted."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import read_state
from vaultsync.forgetting.local_copies import Replaced
from vaultsync.gate.sentence_encryption import device_key
from vaultsync.privacy.encryption import Plaintext, decrypt, encrypt
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class UndoCopy:
    """`notes` has the text of each note before and after, and `local` the other stores."""

    notes: dict[str, tuple[str, str]] = field(default_factory=dict)
    local: list[Replaced] = field(default_factory=list)


def state_folder(repo: Repository) -> Path:
    return repo.state_dir / "forgetting"


def undo_times(repo: Repository) -> dict[str, datetime | None]:
    """Until when each can be undone, by the id of its record. None if its file is damaged."""
    files = sorted(state_folder(repo).glob("*.undo"), key=lambda file: file.stat().st_mtime_ns)
    return {
        file.stem: read_state(file, lambda stored: datetime.fromisoformat(stored["until"]), None)
        for file in files
    }


def save_undo(repo: Repository, id: str, until: datetime, copy: UndoCopy) -> None:
    sealed = encrypt(Plaintext(json.dumps(asdict(copy)), ""), id, device_key(repo))
    stored = {"until": until.isoformat(), "sealed": sealed}
    overwrite(_file(repo, id), json.dumps(stored).encode(), mode=0o600)


def undo_copies(repo: Repository) -> Iterator[tuple[str, datetime, UndoCopy]]:
    """Yields each that can be read, oldest first, after its id and its time."""
    for id, until in undo_times(repo).items():
        if until and (copy := load_undo(repo, id)):
            yield id, until, copy


def replace_undo(repo: Repository, id: str, until: datetime, copy: UndoCopy) -> None:
    """It keeps its place in the order. One with nothing left to bring back is deleted."""
    if not (copy.notes or copy.local):
        delete_undo(repo, id)
        return
    saved = _file(repo, id).stat().st_mtime_ns
    save_undo(repo, id, until, copy)
    os.utime(_file(repo, id), ns=(saved, saved))


def load_undo(repo: Repository, id: str) -> UndoCopy | None:
    key, sealed = device_key(repo), read_state(_file(repo, id), lambda x: str(x["sealed"]), "")
    if not (plain := decrypt(sealed, id, {key.id: key})):
        return None
    stored = json.loads(plain.words)
    notes = {path: (before, after) for path, (before, after) in stored["notes"].items()}
    return UndoCopy(notes, [Replaced(**fields) for fields in stored["local"]])


def delete_undo(repo: Repository, id: str) -> None:
    _file(repo, id).unlink(missing_ok=True)


def _file(repo: Repository, id: str) -> Path:
    return state_folder(repo) / f"{id}.undo"
