"""One change to a node, run, draft or decision: read, compare, write, and tell a room of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.inert import display_text, inert_line, note_link
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import escape_message
from vaultsync.outbox.notify import link_on_device, notify_room
from vaultsync.privacy.audience import shared_audience
from vaultsync.session.call import Call, Session, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import Fields, with_fields
from vaultsync.session.room_audience import in_room, room_for
from vaultsync.store.files import blob_id
from vaultsync.store.writes.stale_writes import ChangedError, if_unchanged, retry_if_changed
from vaultsync.store.writes.transaction import Edit
from vaultsync.work.items import Item, Kind
from vaultsync.work.nodes.node import Hierarchy, find_node, is_same_room, read_nodes

_T = TypeVar("_T")


@dataclass(frozen=True)
class Notification:
    """What a room is told once the change is saved. The `key` makes it count once."""

    room: str | None
    text: str
    key: str
    uid: str
    private: bool
    wake: bool


def item_link(call: Call, item: Item) -> str:
    return link_on_device(call, item.path, escape_message(display_text(item.title)))


@contextmanager
def board_locked(call: Call, dry_run: bool = False) -> Iterator[None]:
    """Not reentrant. It first passes on the news of a writer that was killed."""
    with FileLock(call.session.repo.state_dir / "board.lock").acquire(poll_interval=0.01):
        if not dry_run:
            _tell_pending(call)
        yield


def retry_locked(call: Call, attempt: Callable[[], _T]) -> _T:
    """Runs `attempt`, which reads and then saves, again for as long as it read too early."""
    with board_locked(call):
        return retry_if_changed(attempt, "The note")


def last_read(call: Call, path: str) -> NoteFile:
    """The very text that was read last, so that `save` compares with what was judged."""
    if file := call.session.note_cache.last_read(path):
        return file
    raise ChangedError


def save_note(
    call: Call,
    file: NoteFile,
    edit: Edit,
    subject: str,
    *,
    room: str | None = None,
    also: Mapping[str, Edit] | None = None,
    news: Notification | None = None,
) -> Problem | None:
    """Only within `settled`. Says why the commit waits, if it does."""
    checked = if_unchanged(call.session.repo.root, file.path, file.text, edit)
    if news and news.room:
        pending = {"path": file.path, "mark": _mark(NoteFile(file.path, edit(file.text)))}
        write_state(_pending_file(call), {**pending, "news": vars(news)})
    try:
        return call.write({file.path: checked, **(also or {})}, subject, room=room).held
    finally:
        _tell_pending(call)


def _pending_file(call: Call) -> Path:
    return call.session.repo.state_dir / "untold.json"


def _mark(file: NoteFile) -> str:
    keys = ("state", "picked", "decided", "comment")
    return blob_id(repr([file.note.frontmatter.texts(key) for key in keys]).encode())


def _tell_pending(call: Call) -> None:
    """The note says whether the change that the news is of was saved."""
    file = _pending_file(call)
    pending: dict[str, Any] = read_state(file, dict, {})
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        note_file, news = call.session.note_cache.at(pending["path"]), pending["news"]
        if note_file and _mark(note_file) == pending["mark"]:
            notify_room(call, news.pop("room"), news.pop("text"), **news)
    file.unlink(missing_ok=True)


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
    title = inert_line("question" if kind.name == "decision" else "title", title, needed=True)
    nodes = read_nodes(call.session.note_cache, call.settings, call.audience)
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
        note = NoteFile(path, text).note
        require_shareable(call, note.private or any(it.private for it in note.entries))
    subject = f"{kind.name}: add {uid}"
    return Added(
        uid,
        retry_locked(
            call, lambda: save_note(call, NoteFile(path, ""), lambda _: text, subject, room=room)
        ),
    )


def listed(
    call: Call, kind: Kind, items: Sequence[_Item], state: str | None, node: str | None
) -> list[_Item]:
    """`state` is one, or `all`; by default those that wait. A node stands for those below it."""
    wanted = kind.states if state == "all" else [kind.checked_state(state or kind.states[0])]
    paths = None
    if node:
        nodes = read_nodes(call.session.note_cache, call.settings, call.audience)
        path = find_node(nodes, node).path
        paths = {path, *Hierarchy(nodes).below([path])}
    return [it for it in items if it.state in wanted and (paths is None or it.node in paths)]


def is_of_room(room: str | None, *rooms: str | None) -> bool:
    return room is None or any(is_same_room(room, other) for other in rooms)


def any_room(call: Call, room: str | None) -> str | None:
    """Any room may be named as the one that asked or tends, since that reveals nothing of it."""
    return room_named(as_owner(call), room) if room else None
