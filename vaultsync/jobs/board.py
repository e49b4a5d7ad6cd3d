"""One change to a node, run, draft or decision: read, compare, write, and tell a room of it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from vaultsync.audience import Audience
from vaultsync.errors import Problem
from vaultsync.jobs.telling import linked, tell
from vaultsync.session import Call
from vaultsync.store.files import blob_id
from vaultsync.store.stale_writes import ChangedError, if_unchanged, retry_if_changed
from vaultsync.store.state_files import read_state, write_state
from vaultsync.store.transaction import Edit
from vaultsync.work.addresses import unlinked
from vaultsync.work.cards import Card
from vaultsync.work.items import Item
from vaultsync.work.prose import shown
from vaultsync.work.rooms.wording import unmarked

_T = TypeVar("_T")


@dataclass(frozen=True)
class News:
    """What a room is told once the change is saved. The `key` makes it count once."""

    room: str | None
    text: str
    key: str
    uid: str
    private: bool
    wake: bool


def in_message(words: str) -> str:
    """They make no link, and no marker if the room that gets them passes them on."""
    return unmarked(unlinked(words))


def message_link(call: Call, item: Item) -> str:
    return linked(call, item.path, in_message(shown(item.title)))


def as_owner(call: Call) -> Call:
    return replace(call, audience=Audience.named("owner", call.settings))


@contextmanager
def board_locked(call: Call, dry_run: bool = False) -> Iterator[None]:
    """Not reentrant. It first passes on the news of a writer that was killed."""
    with FileLock(call.session.repo.state_dir / "board.lock").acquire(poll_interval=0.01):
        if not dry_run:
            _tell_pending(call)
        yield


def settled(call: Call, attempt: Callable[[], _T]) -> _T:
    """Runs `attempt`, which reads and then saves, again for as long as it read too early."""
    with board_locked(call):
        return retry_if_changed(attempt, "The note")


def card_at(call: Call, path: str) -> Card:
    """The very text that was read last, so that `save` compares with what was judged."""
    if card := call.session.cards.last_read(path):
        return card
    raise ChangedError


def save(
    call: Call,
    card: Card,
    edit: Edit,
    subject: str,
    *,
    room: str | None = None,
    also: Mapping[str, Edit] | None = None,
    news: News | None = None,
) -> Problem | None:
    """Only within `settled`. Says why the commit waits, if it does."""
    checked = if_unchanged(call.session.repo.root, card.path, card.text, edit)
    if news and news.room:
        pending = {"path": card.path, "mark": _mark(Card(card.path, edit(card.text)))}
        write_state(_pending_file(call), {**pending, "news": vars(news)})
    try:
        return call.write({card.path: checked, **(also or {})}, subject, room=room).held
    finally:
        _tell_pending(call)


def _pending_file(call: Call) -> Path:
    return call.session.repo.state_dir / "untold.json"


def _mark(card: Card) -> str:
    keys = ("state", "picked", "decided", "comment")
    return blob_id(repr([card.note.frontmatter.texts(key) for key in keys]).encode())


def _tell_pending(call: Call) -> None:
    """The note says whether the change that the news is of was saved."""
    file = _pending_file(call)
    pending: dict[str, Any] = read_state(file, dict, {})
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        card, news = call.session.cards.at(pending["path"]), pending["news"]
        if card and _mark(card) == pending["mark"]:
            tell(call, news.pop("room"), news.pop("text"), **news)
    file.unlink(missing_ok=True)
