"""Hot memory: the files that an assistant reads on every turn, kept under their cap."""

from vaultsync.memory.hot.eviction import tidy, write_with_room
from vaultsync.memory.hot.listing import HotEntry, entries
from vaultsync.memory.hot.plan import Move
from vaultsync.memory.hot.pointers import pointed_at

__all__ = ["HotEntry", "Move", "entries", "pointed_at", "tidy", "write_with_room"]
