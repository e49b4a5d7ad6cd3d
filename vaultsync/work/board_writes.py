"""Saves a node, run, draft or decision if its note is unchanged, and then notifies a room."""

import json
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem
from vaultsync.notes.encrypted_text import HIDDEN
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import display_text, note_link
from vaultsync.notes.parse import is_marked_private, without_private_tag
from vaultsync.outbox.message_text import escape_message, message_link
from vaultsync.outbox.notify import notify_room
from vaultsync.privacy.audience import shared_audience
from vaultsync.privacy.device_secrets import seal, unsealed_json
from vaultsync.privacy.secrets import mask
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import Fields, with_fields
from vaultsync.store.files import blob_id
from vaultsync.store.writes.stale_writes import ChangedError, if_unchanged, retry_if_changed
from vaultsync.store.writes.transaction import Edit
from vaultsync.work.items import Item, Kind, require_shareable
from vaultsync.work.nodes.node import find_node, read_nodes

_T = TypeVar("_T")
_Item = TypeVar("_Item", bound=Item)
_Saved = TypeVar("_Saved", bound=Item)
_TITLE_BYTES_IN_PATH = 60


@dataclass(frozen=True)
class Notification:
    """The arguments of `notify_room`, which is called once a change is saved."""

    room: str | None
    text: str
    key: str
    uid: str
    private: bool
    wake: bool


def item_link(item: Item) -> str:
    return message_link(item.path, escape_message(display_text(item.title)))


@contextmanager
def board_locked(call: Call, dry_run: bool = False) -> Iterator[None]:
    """Holds the board's lock, which is not reentrant. It first sends any notification that a
    killed writer left behind."""
    with FileLock(call.session.repo.state_dir / "board.lock").acquire(poll_interval=0.01):
        if not dry_run:
            _send_pending(call)
        yield


def retry_locked(call: Call, attempt: Callable[[], _T]) -> _T:
    """Runs `attempt`, which reads and then saves, and repeats it if a note changed in between."""
    with board_locked(call):
        return retry_if_changed(attempt, "The note")


def last_read(call: Call, path: str) -> NoteFile:
    """Returns the text that the attempt was planned from, for `save_note` to compare with."""
    if file := call.notes.last_read(path):
        return file
    raise ChangedError


def save_note(
    call: Call,
    file: NoteFile,
    edit: Edit,
    subject: str,
    *,
    also: Mapping[str, Edit] | None = None,
    notify: Notification | None = None,
) -> Problem | None:
    """Saves the edit, and `also` those of other notes. Call it within `retry_locked`.

    Returns the reason why the commit is held, if it is.
    """
    edits = {file.path: if_unchanged(call.session.repo.root, file.path, file.text, edit)}
    if notify and notify.room:
        mark = _fingerprint(NoteFile(file.path, edit(file.text)))
        news = seal(call.session.repo.state_dir, json.dumps(vars(notify)))
        write_state(_pending_file(call), {"path": file.path, "mark": mark, "news": news})
    try:
        return call.write({**edits, **(also or {})}, subject, room=call.room).held
    finally:
        _send_pending(call)


def _pending_file(call: Call) -> Path:
    return call.session.repo.state_dir / "untold.json"


def _fingerprint(file: NoteFile) -> str:
    keys = ("state", "picked", "decided", "comment")
    front = read_frontmatter(file.text)
    return blob_id(repr([front.texts(key) for key in keys]).encode())


def _send_pending(call: Call) -> None:
    """Sends the pending notification only if the note shows that its change was saved."""
    pending: dict[str, Any] = read_state(_pending_file(call), dict, {})
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        file = call.notes.at(pending["path"])
        if file and _fingerprint(file) == pending["mark"]:
            notify_room(call, **unsealed_json(call.session.repo.state_dir, pending["news"]))
    _pending_file(call).unlink(missing_ok=True)


def change_item(
    call: Call, kind: Kind[_Item, _Saved], name: str, change: Callable[[_Item], Problem | None]
) -> _Saved:
    """Finds the item and passes it to `change`, which returns what its `save_note` does."""

    def attempt() -> _Saved:
        item = kind.find(call, name)
        return kind.saved(call, item.path, change(item))

    return retry_locked(call, attempt)


def add_item(
    call: Call,
    kind: Kind[Any, _Saved],
    title: str,
    fields: Fields,
    body: str,
    node: str | None,
    private: bool,
) -> _Saved:
    screener = Screener(call)
    title = screener.line("question" if kind.name == "decision" else "title", title, needed=True)
    parent = find_node(read_nodes(call), node) if node else None
    # Under a private node the note itself is marked, since search goes by that alone.
    private = private or is_marked_private(title) or bool(parent and parent.private)
    private = private or screener.is_private(title, body, *map(str, fields.values()))
    require_shareable(call, private)
    # The uid is part of the path, so no other device can choose the same path.
    uid, today = f"{kind.name[0]}{secrets.token_hex(5)}", call.now.date()
    # The refusal of a token names the path.
    shown = mask(without_private_tag(display_text(HIDDEN.sub("", title))))
    words = " ".join(re.findall(r"[^\W_]+", shown))
    words = words.encode()[:_TITLE_BYTES_IN_PATH].decode(errors="ignore")
    path = f"{kind.folder(call.settings.layout)}/{' '.join([str(today), *words.split(), uid])}.md"
    front: Fields = {
        "type": kind.name,
        "uid": uid,
        "title": title,
        "state": kind.states[0],
        "room": call.room,
        "node": note_link(parent.path, parent.name) if parent else None,
        "created": today,
        **fields,
        "private": private or not shared_audience(call.settings).sees(path),
    }
    text = with_fields("", front).rstrip("\n") + (f"\n\n{body}\n" if body else "\n")
    if not call.audience.is_owner:
        note = NoteFile(path, text).note
        require_shareable(call, note.private or any(entry.private for entry in note.entries))
    blank, subject = NoteFile(path, ""), f"{kind.name}: add {uid}"
    held = retry_locked(call, lambda: save_note(call, blank, lambda _: text, subject))
    return kind.saved(call, uid, held)
