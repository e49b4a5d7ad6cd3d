"""Counts the commits that the remote lacks, from what it had when it was last heard from."""

import hashlib
import os
import re
from collections.abc import Mapping

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.store.repository import Repository

_FILE = "remote.json"


def record_tip(repo: Repository, remote: str, branch: str, tip: str | None) -> None:
    """`tip` is None if the remote has nothing for this branch."""
    if (record := {place_of(repo, remote, branch): tip}) != _load(repo):
        write_state(repo.state_dir / _FILE, record)


def move_tip(repo: Repository, new_ids: Mapping[str, str]) -> None:
    """Follows the tip to its place in a rewritten history."""
    record = {place: tip and new_ids.get(tip, tip) for place, tip in _load(repo).items()}
    write_state(repo.state_dir / _FILE, record)


def count_unsent(repo: Repository, remote: str, branch: str) -> int | None:
    """Returns None if this remote, at its present address, is not known to have any commit."""
    tip = _load(repo).get(place_of(repo, remote, branch))
    # git drops this setting with the remote, so one that is added again counts as new.
    if not tip or repo.git.config(f"branch.{branch}.remote") != remote:
        return None
    return int(repo.git.line("rev-list", "--count", "--ignore-missing", "HEAD", f"^{tip}"))


def _load(repo: Repository) -> dict[str, str | None]:
    return read_state(repo.state_dir / _FILE, dict, {})


def place_of(repo: Repository, remote: str, branch: str = "") -> str:
    """A new token makes no new place. It is a hash, since an address may hold other secrets."""
    address = re.sub(r"(?<=://).*@", "", repo.git.line("remote", "get-url", "--push", remote))
    return hashlib.sha256(os.fsencode(f"{address}\0{branch}")).hexdigest()
