"""`vault.rooms`."""

from vaultsync.jobs.telling import in_room, tell

__all__ = ["in_room", "tell"]
