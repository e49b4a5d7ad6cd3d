"""Speaking in a room, and to one. Jobs need both, so this lies below `vault.rooms`."""

from vaultsync.errors import VaultError
from vaultsync.notes.encoding import normalize_text
from vaultsync.outbox import delivery, queue, unread
from vaultsync.outbox.delivery import Delivered
from vaultsync.outbox.message_text import link_to, this_device
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call, Session
from vaultsync.session.room_audience import Room, find_room, new_room, rooms_of
from vaultsync.store.database import opened


def tell(
    call: Call, room: str, text: str, *, key: str, private: bool, wake: bool, uid: str = ""
) -> None:
    """News for that room's next catch-up and, with `wake`, a wake-up once the call has ended.

    The same `key` counts once. If it holds the uid of a run or a decision, the text stands for
    that note's change in the catch-up. What is `private` never reaches a shared room.
    """
    if not (hearer := hearer_of(call, room, private)):
        return
    text, now = mask(normalize_text(text)).strip(), call.now.timestamp()
    with opened(call.session.repo) as database:
        unread.add(database, hearer, text, key, private, now)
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
