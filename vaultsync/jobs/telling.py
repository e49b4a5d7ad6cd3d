"""Speaking in a room, and to one. Jobs need both, so this lies below `vault.rooms`."""

from dataclasses import replace

from vaultsync.audience import Audience
from vaultsync.errors import VaultError
from vaultsync.notes.encoding import mended
from vaultsync.session import Call, Session
from vaultsync.statements.secrets import mask
from vaultsync.work.addresses import link_to, this_device
from vaultsync.work.database import opened
from vaultsync.work.outbox import delivery, queue
from vaultsync.work.outbox.delivery import Delivered
from vaultsync.work.rooms import Room, find_room, read_rooms, told
from vaultsync.work.rooms.room import new_room


def rooms_of(call: Call) -> list[Room]:
    return read_rooms(call.session.cards, call.settings)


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


def tell(
    call: Call, room: str, text: str, *, key: str, private: bool, wake: bool, uid: str = ""
) -> None:
    """News for that room's next catch-up and, with `wake`, a wake-up once the call has ended.

    The same `key` counts once. If it holds the uid of a run or a decision, the text stands for
    that note's change in the catch-up. What is `private` never reaches a shared room.
    """
    if not (hearer := hearer_of(call, room, private)):
        return
    text, now = mask(mended(text)).strip(), call.now.timestamp()
    with opened(call.session.repo) as database:
        told.add(database, hearer, text, key, private, now)
        if wake:
            queue.add(database, hearer, text, key, uid or key, private, now)
    call.session.afterwards(deliver)


def wake_room(call: Call, room: str, text: str, *, key: str, uid: str, private: bool) -> None:
    """A wake-up alone, for news that the room's catch-up finds in the notes."""
    if hearer := hearer_of(call, room, private):
        with opened(call.session.repo) as database:
            queue.add(database, hearer, mask(text), key, uid, private, call.now.timestamp())
        call.session.afterwards(deliver)


def hearer_of(call: Call, name: str, private: bool) -> Room | None:
    """None if that room may not hear it, or if a hand edit gave a name that no room can have."""
    try:
        room = find_room(rooms_of(call), name) or new_room(name, "owner", call.settings)
    except VaultError:
        return None
    return room if room.hears_private or not private else None


def linked(call: Call, path: str, label: str) -> str:
    return link_to(path, label, call.settings, this_device())


def deliver(session: Session, force: bool = False) -> Delivered:
    """Sends the wake-ups that are due. The session is free while a target answers."""

    def hears_private(room: str) -> bool:
        with session.call(quiet=True) as call:
            return hearer_of(call, room, private=True) is not None

    return delivery.deliver(session.repo, hears_private, force)
