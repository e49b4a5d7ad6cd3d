"""Paths at which HEAD's version could not be put on disk, since something else is there.

What lies at such a path is not an edit of that version, so it is never committed.
"""

import json
from dataclasses import asdict, dataclass

from vaultsync.store.commits import Blob
from vaultsync.store.disk import Reason
from vaultsync.store.replacing import overwrite
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Behind:
    """`base` is the version that was last put on disk, if any."""

    base: Blob | None
    reason: Reason


def load(repo: Repository) -> dict[str, Behind]:
    try:
        found = json.loads((repo.state_dir / "behind.json").read_bytes())
        return {
            path: Behind(it["base"] and Blob(**it["base"]), it["reason"])
            for path, it in found.items()
        }
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def save(repo: Repository, paths: dict[str, Behind]) -> None:
    if paths != load(repo):
        fields = {path: asdict(it) for path, it in paths.items()}
        overwrite(repo.state_dir / "behind.json", json.dumps(fields).encode())
