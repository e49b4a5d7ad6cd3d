"""Hot memory: the files that an assistant reads on every turn, kept under their cap.

`units` and `listing` read them, `changes` edits one entry, `plan` decides what moves out, and
`room` carries that out.
"""

from vaultsync.memory.hot.listing import HotEntry, entries
from vaultsync.memory.hot.plan import Move
from vaultsync.memory.hot.pointers import pointed_at
from vaultsync.memory.hot.room import tidy, write_with_room

__all__ = ["HotEntry", "Move", "entries", "pointed_at", "tidy", "write_with_room"]
