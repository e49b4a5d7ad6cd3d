"""A room is one conversation. Its note says who listens there."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from vaultsync.errors import Problem, VaultError
from vaultsync.notes.links import name_of
from vaultsync.privacy.audience import AUDIENCES, Audience, path_key
from vaultsync.session.call import Call, Session
from vaultsync.session.note_cache import NoteCache, NoteFile
from vaultsync.settings.config import Settings

_LONGEST_NAME = 50
_UNFIT = re.compile(r"""[/\\#@$<>|^:%*?"\[\]{}`]|^[.-]|\.$""")
# A task's owner is one of these, or a room.
_TAKEN = ("me", "assistant")


@dataclass(frozen=True)
class Room:
    """A room `is_unclear` while its note cannot say who listens there. It is then not used."""

    name: str
    audience: str
    path: str
    is_hub: bool
    is_unclear: bool = False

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
    """Equal for `#Kitchen` and `kitchen`."""
    return path_key(_bare(name or ""))


def read_rooms(cache: NoteCache, settings: Settings) -> list[Room]:
    """Every room that has a note, whoever asks."""
    found: dict[str, Room] = {}
    for file in cache.under(settings.layout.rooms):
        room = _room_of(file, settings)
        first = found.setdefault(room.key, room)
        if room.is_unclear or room.audience != first.audience:
            found[room.key] = replace(first, audience="owner", is_unclear=True)
    return list(found.values())


def find_room(rooms: Iterable[Room], name: str) -> Room | None:
    return next((room for room in rooms if room.key == room_key(name)), None)


def new_room(name: str, audience: str, settings: Settings) -> Room:
    bare = _bare(name)
    if not (0 < len(bare) <= _LONGEST_NAME and bare.isprintable()) or _UNFIT.search(bare):
        raise VaultError(
            f"A room cannot be called {name!r:.60}. Its name is also its note's, so use up to "
            f"{_LONGEST_NAME} letters, digits, spaces and hyphens, such as kitchen-refit."
        )
    if room_key(bare) in _TAKEN:
        raise VaultError(f"{bare!r} names a task's owner, so no room can have it. Choose another.")
    return Room(bare, audience, f"{settings.layout.rooms}/{bare}.md", _is_hub(bare, settings))


def room_problems(cache: NoteCache, settings: Settings) -> list[Problem]:
    remedy = "Give it one note, whose frontmatter has `audience: owner` or `audience: shared`."
    found = [
        Problem("room", "It is unclear who listens here, so the room is not used.", remedy, it.path)
        for it in read_rooms(cache, settings)
        if it.is_unclear
    ]
    for file in cache.under(settings.layout.rooms):
        if _audiences(file) - {*AUDIENCES}:
            message = "This audience is unknown, so the room counts as the owner's."
            found.append(Problem("room", message, remedy, file.path, level="warning"))
    return found


def _room_of(file: NoteFile, settings: Settings) -> Room:
    name, named = _bare(name_of(file.path)), _audiences(file)
    is_unclear = bool(file.note.frontmatter.error) or ("shared" in named and len(named) > 1)
    audience = "shared" if "shared" in named and not is_unclear else "owner"
    return Room(name, audience, file.path, _is_hub(name, settings), is_unclear)


def _audiences(file: NoteFile) -> set[str]:
    return {it.strip().lower() for it in file.note.frontmatter.texts("audience")}


def _is_hub(name: str, settings: Settings) -> bool:
    return room_key(name) == room_key(settings.rooms.hub)


def _bare(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().lstrip("#").strip()


def rooms_of(call: Call) -> list[Room]:
    return read_rooms(call.session.note_cache, call.settings)


def room_for(call: Call, name: str) -> Room:
    """The room, if this call may use it. One with no note yet has the call's audience."""
    room = find_room(rooms_of(call), name)
    if room is None:
        room = new_room(name, call.audience.name, call.settings)
        # Or a guest who came first would decide who listens in the hub.
        room = replace(room, audience="owner") if room.is_hub else room
    if not call.audience.is_owner and room.audience != "shared":
        raise VaultError(f"The shared audience may not use the room {room.name}. Name another.")
    if room.is_unclear:
        raise VaultError(
            f"It is unclear who listens in {room.name}. Give it one note, {room.path}, whose "
            "frontmatter has `audience: owner` or `audience: shared`."
        )
    return room


def in_room(call: Call, room: str | None) -> Call:
    """The call, narrowed to the audience of that room. It makes no note."""
    if room is None:
        return call
    return replace(call, audience=Audience.named(room_for(call, room).audience, call.settings))


def audience_and_conversation(
    session: Session, room: str | None, audience: str, conversation: str | None
) -> tuple[str, str | None]:
    """The audience and the conversation of a message in that room. It makes no note."""
    if room is None:
        return audience, conversation

    with session.call(audience) as call:
        found = room_for(call, room)
    return found.audience, conversation or found.conversation
