"""The recovery folder: bytes that vaultsync replaced and git does not have."""

from pathlib import Path

from vaultsync import clock
from vaultsync.disk.atomic_write import overwrite
from vaultsync.store.files import blob_id
from vaultsync.store.repository import Repository


def keep(repo: Repository, path: str, data: bytes) -> Path:
    folder = f"{clock.now():%Y-%m-%dT%H%M%S}-{blob_id(data)[:8]}"
    copy = repo.state_dir / "recovery" / folder / path
    # The note may be readable by its owner alone.
    copy.parents[path.count("/")].mkdir(mode=0o700, parents=True, exist_ok=True)
    overwrite(copy, data)
    return copy
