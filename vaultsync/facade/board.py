"""What `vault.nodes`, `vault.workers`, `vault.drafts` and `vault.decisions` have in common."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from vaultsync.errors import Problem, VaultError
from vaultsync.jobs.board import as_owner, save, settled
from vaultsync.jobs.telling import in_room, room_for
from vaultsync.session import Call, Session
from vaultsync.work.cards import Card
from vaultsync.work.fields import Fields, shared_audience, with_fields
from vaultsync.work.items import Item, Kind
from vaultsync.work.nodes import find_node, read_nodes
from vaultsync.work.nodes.web import Web, is_same_room
from vaultsync.work.prose import given, is_marked_private, note_link

_Item = TypeVar("_Item", bound=Item)


@dataclass(frozen=True)
class Added:
    uid: str
    held: Problem | None


@contextmanager
def calling(session: Session, audience: str, room: str | None) -> Iterator[tuple[Call, str | None]]:
    """A call with that room's audience, and the room's name as its note spells it."""
    with session.call(audience) as call:
        yield in_room(call, room), room_named(call, room)


def room_named(call: Call, room: str | None) -> str | None:
    return None if room is None else room_for(call, room).name


def require_shareable(call: Call, private: bool) -> None:
    if private and not call.audience.is_owner:
        raise VaultError("The shared audience cannot write what is private. Write as the owner.")


def add_item(
    call: Call,
    kind: Kind,
    title: str,
    fields: Fields,
    body: str,
    *,
    room: str | None,
    node: str | None,
    private: bool,
) -> Added:
    """Under a private node the note itself is marked, since search goes by that alone."""
    title = given("question" if kind.name == "decision" else "title", title, needed=True)
    nodes = read_nodes(call.session.cards, call.settings, call.audience)
    home = find_node(nodes, node) if node else None
    private = private or is_marked_private(title) or bool(home and home.private)
    uid, path = kind.new(title, call.now.date(), call.settings.layout)
    require_shareable(call, private)
    front: Fields = {
        "type": kind.name,
        "uid": uid,
        "title": title,
        "state": kind.states[0],
        "room": room,
        "node": note_link(home.path, home.name) if home else None,
        "created": call.now.date(),
        **fields,
        "private": private or not shared_audience(call.settings).sees(path),
    }
    text = with_fields("", front).rstrip("\n") + (f"\n\n{body}\n" if body else "\n")
    if not call.audience.is_owner:
        note = Card(path, text).note
        require_shareable(call, note.private or any(it.private for it in note.entries))
    subject = f"{kind.name}: add {uid}"
    return Added(
        uid, settled(call, lambda: save(call, Card(path, ""), lambda _: text, subject, room=room))
    )


def listed(
    call: Call, kind: Kind, items: Sequence[_Item], state: str | None, node: str | None
) -> list[_Item]:
    """`state` is one, or `all`; by default those that wait. A node stands for those below it."""
    wanted = kind.states if state == "all" else [kind.checked_state(state or kind.states[0])]
    paths = None
    if node:
        nodes = read_nodes(call.session.cards, call.settings, call.audience)
        path = find_node(nodes, node).path
        paths = {path, *Web(nodes).below([path])}
    return [it for it in items if it.state in wanted and (paths is None or it.node in paths)]


def is_of_room(room: str | None, *rooms: str | None) -> bool:
    return room is None or any(is_same_room(room, other) for other in rooms)


def any_room(call: Call, room: str | None) -> str | None:
    """Any room may be named as the one that asked or tends, since that reveals nothing of it."""
    return room_named(as_owner(call), room) if room else None
