"""`Vault.compact`: the index's shards and git's objects, merged while everything else goes on."""

from dataclasses import dataclass

from vaultsync.errors import os_errors_explained
from vaultsync.session import Session
from vaultsync.store import packing


@dataclass(frozen=True)
class Compacted:
    """`shards` counts the parts of the index that were written again as one."""

    shards: int


def compact(session: Session, git: bool) -> Compacted:
    with session.call(quiet=True):
        index = session.index()
    # The session is free meanwhile, so that no read or write waits.
    with os_errors_explained():
        shards = index.compact()
        if git:
            packing.pack(session.repo)
    return Compacted(shards)


def keep_compact(session: Session) -> bool:
    """Has git pack in the background if that is due, and says whether the index is due too."""
    packing.pack_if_due(session.repo)
    with session.call(quiet=True):
        return session.index().needs_compacting()
