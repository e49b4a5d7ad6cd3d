"""How far this device is with erases. It holds hashes, and no text."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import bytes_or_empty, read_state, write_state
from vaultsync.errors import Problem
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class EraseState:
    """Only a sync changes it."""

    applying: list[str] | None = None
    """The erases that this device is following right now."""
    done: list[str] = field(default_factory=list)
    is_owed: bool = False
    """Does the remote still have to be rewritten?"""
    leases: dict[str, str] = field(default_factory=dict)
    """The remote's refs as they were when their clean versions were made."""
    checked: str | None = None
    """A commit of the remote in whose history no old commit has come back."""


def load_erase_state(repo: Repository) -> EraseState:
    return read_state(repo.state_dir / "erase.json", lambda got: EraseState(**got), EraseState())


def update_erase_state(repo: Repository, **fields: Any) -> None:
    old = load_erase_state(repo)
    if (new := replace(old, **fields)) != old:
        write_state(repo.state_dir / "erase.json", asdict(new))


def begun(repo: Repository) -> dict[str, str]:
    """The records of the erases that were confirmed here and are not yet carried out, by id."""
    files = repo.state_dir.glob("erased-*.begun")
    return {file.stem: text for file in files if (text := bytes_or_empty(file).decode())}


def begin(repo: Repository, id: str, record: str) -> None:
    overwrite(repo.state_dir / f"{id}.begun", record.encode())


def end(repo: Repository, id: str) -> None:
    (repo.state_dir / f"{id}.begun").unlink()


def problems(repo: Repository) -> list[Problem]:
    state = load_erase_state(repo)
    if begun(repo) or state.applying is not None:
        message = "An erase is not finished: this device's history may still hold the text."
    elif state.is_owed:
        message = "An erase is done here, but the remote and other devices still hold the text."
    else:
        return []
    return [Problem("erase", message, "The next `vaultsync sync` that succeeds finishes it.")]
