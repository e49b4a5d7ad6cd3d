"""A room is one conversation. Its note names its audience, which limits every call from there."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, VaultError
from vaultsync.index.project_names import project_name
from vaultsync.notes.links import name_of, readable
from vaultsync.privacy.audience import AUDIENCES, bare_room_name, path_key
from vaultsync.session.call import Api, Call, Session, with_audience
from vaultsync.session.note_cache import NoteFile
from vaultsync.settings.config import Settings

_LONGEST_NAME = 50
_UNFIT_FOR_NAMES = re.compile(r"""[/\\#@$<>|^:%*?"\[\]{}`]|^[.-]|\.$""")
# A task's owner is one of these, or a room.
_RESERVED_NAMES = ("me", "assistant")


@dataclass(frozen=True)
class Room:
    """A room `is_unclear` while its note does not name one audience. It is then not used.

    What is said in it belongs to its `project`, if it is tied to one.
    """

    name: str
    audience: str
    path: str
    is_hub: bool
    is_unclear: bool = False
    project: str = ""

    @property
    def key(self) -> str:
        return room_key(self.name)

    @property
    def conversation(self) -> str:
        return f"room {self.key}"

    @property
    def hears_private(self) -> bool:
        return self.audience == "owner" and not self.is_unclear


def room_key(name: str | None) -> str:
    """Returns the form in which names are compared: the same for `#Kitchen` and `kitchen`."""
    return path_key(bare_room_name(name or ""))


def rooms_of(call: Call) -> list[Room]:
    """Returns every room that has a note, whatever the call's audience."""
    rooms: dict[str, Room] = {}
    for file in call.notes.under(call.settings.layout.rooms):
        name, audiences = bare_room_name(name_of(file.path)), _audiences_named(file)
        is_mixed = "shared" in audiences and len(audiences) > 1
        audience = "shared" if "shared" in audiences else "owner"
        project = project_name(readable(next(iter(file.note.frontmatter.texts("project")), "")))
        room = Room(name, audience, file.path, _is_hub(name, call.settings), project=project)
        first = rooms.setdefault(room.key, room)
        if file.note.frontmatter.error or is_mixed or audience != first.audience:
            rooms[room.key] = replace(first, audience="owner", is_unclear=True)
    return list(rooms.values())


def _audiences_named(file: NoteFile) -> set[str]:
    return {name.strip().lower() for name in file.note.frontmatter.texts("audience")}


def _is_hub(name: str, settings: Settings) -> bool:
    return room_key(name) == room_key(settings.rooms.hub)


def find_room(rooms: Iterable[Room], name: str) -> Room | None:
    return next((room for room in rooms if room.key == room_key(name)), None)


def new_room(name: str, audience: str, settings: Settings) -> Room:
    """Returns a room that has no note yet. It refuses a name that no room can have."""
    bare = bare_room_name(name)
    if not (0 < len(bare) <= _LONGEST_NAME and bare.isprintable()) or _UNFIT_FOR_NAMES.search(bare):
        raise VaultError(
            f"A room cannot be called {name!r:.60}. Its name is also its note's, so use up to "
            f"{_LONGEST_NAME} letters, digits, spaces and hyphens, such as kitchen-refit."
        )
    if room_key(bare) in _RESERVED_NAMES:
        raise VaultError(f"{bare!r} names a task's owner, so no room can have it. Choose another.")
    return Room(bare, audience, f"{settings.layout.rooms}/{bare}.md", _is_hub(bare, settings))


def room_for(call: Call, name: str) -> Room:
    """Returns the room, if this call may use it. One with no note yet has the call's audience."""
    room = find_room(rooms_of(call), name)
    if room is None:
        room = new_room(name, call.audience.name, call.settings)
        # The hub starts as the owner's, or a guest who used it first would make it shared.
        room = replace(room, audience="owner") if room.is_hub else room
    if not call.audience.is_owner and room.audience != "shared":
        raise VaultError(f"The shared audience may not use the room {room.name}. Name another.")
    if room.is_unclear:
        raise VaultError(
            f"It is unclear who listens in {room.name}. Give it one note, {room.path}, whose "
            "frontmatter has `audience: owner` or `audience: shared`."
        )
    return room


def in_room(call: Call, room: Room | str | None) -> Call:
    """Returns the call as one from that room, with the room's audience. It makes no note."""
    if room is None:
        return call
    room = room_for(call, room) if isinstance(room, str) else room
    project = call.project or room.project
    return with_audience(replace(call, room=room.name, project=project), room.audience)


def in_project(call: Call, project: str | None, room: str | None = None) -> Call:
    """Returns the call as one from that room and project. With none, the project is the room's."""
    return in_room(replace(call, project=project_name(project or "")), room)


def is_private_work(call: Call, asked: bool | None, handed_to: str | None = None) -> bool:
    """Is new work private? To hand it to a shared room is to share it, unless `asked` otherwise."""
    if asked is None and call.source_is_private and handed_to:
        room = find_room(rooms_of(call), handed_to)
        return not room or room.audience != "shared"
    return call.makes_private(asked)


class RoomApi(Api):
    """A part of `Vault` whose methods can be called from a room."""

    @contextmanager
    def _call(self, room: str | None, audience: str) -> Iterator[Call]:
        with self._session.call(audience) as call:
            yield in_room(call, room)


def audience_and_conversation(
    session: Session, room: str | None, audience: str, conversation: str | None
) -> tuple[str, str | None]:
    """Returns those of a message in that room, for use outside a call. It makes no note."""
    if room is None:
        return audience, conversation
    with session.call(audience) as call:
        place = room_for(call, room)
    return place.audience, conversation or place.conversation


def audience_problems(call: Call) -> Iterator[Problem]:
    remedy = "Give it one note, whose frontmatter has `audience: owner` or `audience: shared`."
    for room in rooms_of(call):
        if room.is_unclear:
            message = "It is unclear who listens here, so the room is not used."
            yield Problem("room", message, remedy, room.path)
    for file in call.notes.under(call.settings.layout.rooms):
        if _audiences_named(file) - {*AUDIENCES}:
            message = "This audience is unknown, so the room counts as the owner's."
            yield Problem("room", message, remedy, file.path, level="warning")
