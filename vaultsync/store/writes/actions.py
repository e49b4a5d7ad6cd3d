"""Records what an action writes, and works out how to take just that back.

A record exists only in memory, so it is no further copy that forgetting would have to find.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from vaultsync.errors import StaleError
from vaultsync.notes.encoding import encode_like, line_changes, split_lines
from vaultsync.notes.frontmatter import read_frontmatter, scalars
from vaultsync.notes.parse import parse_note
from vaultsync.store.files import text_of
from vaultsync.store.line_diff import carry_lines
from vaultsync.store.writes.pending_writes import FileDraft


@dataclass
class Action:
    """All that was done within one `Vault.recording` block.

    An effect that is no write registers its own way back: in `first` if the notes depend on it,
    and in `last` if it is news of them.
    """

    writes: list[FileDraft] = field(default_factory=list, repr=False)
    first: list[Callable[[], object]] = field(default_factory=list, repr=False)
    last: list[Callable[[], object]] = field(default_factory=list, repr=False)

    @property
    def is_empty(self) -> bool:
        return not (self.writes or self.first)


_current: ContextVar[Action | None] = ContextVar("action", default=None)


def current_action() -> Action | None:
    return _current.get()


@contextmanager
def recorded_in(action: Action | None) -> Iterator[None]:
    """Sends this thread's writes to `action`. With None, no undo takes them back."""
    token = _current.set(action)
    try:
        yield
    finally:
        _current.reset(token)


def without_writes(writes: Iterable[FileDraft], data: bytes) -> bytes:
    """Takes the writes to one file, given oldest first, out of its `data`. Later edits stay.

    Raises StaleError if a later edit has changed what they wrote.
    """
    for write in reversed(list(writes)):
        if data == write.after:
            data = write.before or b""
        else:
            texts = (text_of(write.path, one) for one in (write.before or b"", write.after, data))
            data = encode_like(data, _without_change(write.path, *texts))
    return data


def _without_change(path: str, before: str, after: str, now: str) -> str:
    if not (now and after):
        raise _changed(path, "has been written anew" if now else "has been moved or deleted")
    added, removed = line_changes(before, after)
    # Later lines may stand under a heading that the action made, or in a note that it started.
    frame = [] if before else split_lines(after)[: read_frontmatter(after).end]
    added -= Counter([*frame, *(line for line in added if line.startswith("#") and not removed)])
    was, became, is_now = map(_fields, (before or after, after, now))
    for key in sorted(was.keys() | became.keys()):
        if was.get(key) != became.get(key) != is_now.get(key):
            raise _changed(path, f"has had its `{key}` changed")
    result = carry_lines(now, before, removed, added, ahead=True)
    if added & line_changes(after, now)[1] or (result == now and before):
        raise _changed(path, "has been edited in the same place")
    if parse_note(path, now).private and not parse_note(path, result).private:
        raise _changed(path, "would no longer be private, and has been edited")
    return result


def _fields(text: str) -> dict[str, list[str]]:
    return {one.key.lower(): list(scalars(one.value)) for one in read_frontmatter(text).fields}


def _changed(path: str, how: str) -> StaleError:
    return StaleError(
        f"{path} {how} since, so nothing was undone. Change it by hand; its history shows what "
        "it had."
    )
