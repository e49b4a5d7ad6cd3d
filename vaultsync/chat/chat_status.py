"""What `status` says of conversations: which got less than the owner may have meant, and why."""

import json
from contextlib import suppress
from datetime import datetime
from sqlite3 import Connection

from vaultsync.chat.participants import Seating, Where, load_seating, seat_of
from vaultsync.errors import Problem, VaultError
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import Room, find_room, read_rooms
from vaultsync.settings.config import Settings
from vaultsync.settings.device import config_file
from vaultsync.store.database import database_file, opened
from vaultsync.store.repository import Repository
from vaultsync.store.status import hook_failures

_SHOWN_SECONDS = 7 * 86_400
_MOST = 10


def problems(
    repo: Repository, cache: NoteCache, settings: Settings, is_owner: bool, now: datetime
) -> list[Problem]:
    found = hook_failures.problems(repo, is_owner)
    if not is_owner:
        return found
    try:
        seating = load_seating()
    except VaultError as error:
        return [*found, Problem("settings", "This device's settings cannot be used:", str(error))]
    places: list[Where] = []
    if database_file(repo).exists():
        # The outbox reports a database that cannot be read.
        with suppress(VaultError), opened(repo) as database:
            places = _recent(database, now)
    rooms = read_rooms(cache, settings) if places else []
    # Judged by the settings of now, so a warning goes as soon as its setting is added.
    narrowed = dict.fromkeys(it for at in places if (it := _narrowed(at, seating, rooms)))
    return [*found, *seating.warnings, *list(narrowed)[:_MOST]]


def _recent(database: Connection, now: datetime) -> list[Where]:
    asked = "SELECT place FROM talks WHERE at > ? ORDER BY at DESC"
    return [json.loads(it[0]) for it in database.execute(asked, [now.timestamp() - _SHOWN_SECONDS])]


def _narrowed(where: Where, seating: Seating, rooms: list[Room]) -> Problem | None:
    seat = seat_of(where, seating)
    message, remedy = seat.narrowed, seat.remedy
    room = find_room(rooms, seat.room)
    if not message and seat.audience == "shared" and room and room.audience != "shared":
        message = f"{seat.chat} is shared, so it is kept out of the owner's room {room.name}."
        remedy = f"Give it another `room`, or run `vaultsync room set {room.name} shared`."
    file = str(config_file())
    return Problem("conversation", message, remedy, file, level="warning") if message else None
