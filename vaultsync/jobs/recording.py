"""Writing a room's note."""

from collections.abc import Iterator
from contextlib import contextmanager

from vaultsync.errors import Problem
from vaultsync.jobs.board import as_owner
from vaultsync.jobs.telling import room_for, rooms_of
from vaultsync.session import Call
from vaultsync.work.database import lock_of
from vaultsync.work.rooms import Room, find_room, record
from vaultsync.work.rooms.record import Line


@contextmanager
def room_locked(call: Call, name: str, make: bool = True) -> Iterator[Room]:
    """One process at a time in a room. On first use it gets its note, with the call's audience."""
    with lock_of(call.session.repo, "room", room_for(call, name).key).acquire(poll_interval=0.01):
        room = room_for(call, name)
        if make and not find_room(rooms_of(call), name):
            write_audience(call, room, "room: add")
        yield room


def write_audience(call: Call, room: Room, subject: str) -> Problem | None:
    edits = {room.path: lambda text: record.with_audience(text, room.audience)}
    return as_owner(call).write(edits, f"{subject} {room.name}", room=room.name).held


def write_line(call: Call, room: Room, line: Line) -> Problem | None:
    """A room keeps its record even where the settings hide the rooms' folder from its audience."""
    edits = {room.path: lambda text: record.with_line(text, room, line)}
    return as_owner(call).write(edits, f"room: {line.kind} in {room.name}", room=room.name).held


def recorded(call: Call, room: Room) -> dict[str, Line]:
    lines = record.lines_of(call.session.cards.at(room.path), room, as_owner(call).audience)
    return {line.id: line for line in lines}
