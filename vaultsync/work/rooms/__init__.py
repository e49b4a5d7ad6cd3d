"""Rooms: their notes, the messages posted in them, and the news that each has yet to hear."""

from vaultsync.work.rooms.room import Room, find_room, read_rooms

__all__ = ["Room", "find_room", "read_rooms"]
