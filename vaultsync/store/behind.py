"""Paths at which HEAD's version could not be put on disk, since something else is there.

What lies at such a path is not an edit of that version, so it is never committed.
"""

from dataclasses import asdict, dataclass
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.store.commits import Blob
from vaultsync.store.repository import Repository
from vaultsync.store.working_files import Reason


@dataclass(frozen=True)
class Behind:
    """`base` is the version that was last put on disk, if any."""

    base: Blob | None
    reason: Reason


def load(repo: Repository) -> dict[str, Behind]:
    return read_state(repo.state_dir / "behind.json", _parse, {})


def _parse(stored: dict[str, Any]) -> dict[str, Behind]:
    return {
        path: Behind(entry["base"] and Blob(**entry["base"]), entry["reason"])
        for path, entry in stored.items()
    }


def save(repo: Repository, paths: dict[str, Behind]) -> None:
    if paths != load(repo):
        write_state(repo.state_dir / "behind.json", paths, asdict)
