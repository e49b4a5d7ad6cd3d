"""Upkeep of the index and of git's objects, done while everything else goes on."""

import threading
from dataclasses import dataclass

from vaultsync.errors import os_errors_explained
from vaultsync.memory.gate import ahead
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


def encode_ahead(session: Session, stop: threading.Event) -> bool:
    with session.call(quiet=True) as call:
        catalog = call.index.catalog(call.audience)
    # A catalog never changes, so the session is free meanwhile.
    return ahead.encode_ahead(catalog, stop)


def keep_compact(session: Session) -> bool:
    """Has git pack in the background if that is due, and says whether the index is due too."""
    packing.pack_if_due(session.repo)
    with session.call(quiet=True):
        return session.index().needs_compacting()
