"""Each commit that changed one note, with what it changed."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from vaultsync.notebook.stale import diff
from vaultsync.privacy.encryption import opener
from vaultsync.privacy.keys import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.store.history_filter import HistoryFilter
from vaultsync.store.log import Fate, Touch, Trail, blob_texts
from vaultsync.store.versions import Version, latest_fate, public_text

_Action = Literal["added", "changed", "removed", "renamed"]


@dataclass(frozen=True)
class NoteVersion:
    """`path` is the note's path then. `diff` is unified, from the version before. Any but a
    `removed` one can be brought back: `vault.restore(path, commit)`."""

    commit: str
    when: datetime
    author: str
    actor: str | None
    subject: str
    action: _Action
    path: str
    diff: str


def versions(call: Call, path: str, limit: int) -> list[NoteVersion]:
    with blob_texts(call.session.repo) as read:
        return list(islice(_found(call, path, read), limit))


def _found(
    call: Call, path: str, read: Callable[[str | None], str | None]
) -> Iterator[NoteVersion]:
    repo, audience = call.session.repo, call.audience_of_the_past
    veil, trail, latest = (
        HistoryFilter(repo, audience, read),
        Trail(repo),
        latest_fate(repo, path).path,
    )
    opened = opener(load_keys()) if audience.is_owner else str

    def seen(touch: Touch, blob: str | None, fate: Fate) -> str | None:
        if not veil.shows_version(touch.path, text := read(blob)):
            return None
        masked = mask(opened(text or ""))
        then = Version(touch.path, masked, "", call.now)
        return masked if audience.is_owner else public_text(veil, then, fate)

    with closing(trail.commits()) as log:
        for commit in log:
            for touch in commit.touches:
                fate = trail.fate_of(commit, touch)
                places = (touch.path, touch.old_path)
                if fate.path != latest or not all(veil.shows_note(it, fate) for it in places):
                    continue
                old, new = seen(touch, touch.old[0], fate), seen(touch, touch.new, fate)
                if old is None or new is None:
                    continue
                action = _action(touch)
                if audience.is_owner or action != "changed" or old.split() != new.split():
                    subject = mask(commit.subject) if audience.is_owner else ""
                    when = commit.when.astimezone(call.settings.timezone)
                    by = commit.id, when, commit.author, commit.actor
                    yield NoteVersion(*by, subject, action, touch.path, diff(old, new))


def _action(touch: Touch) -> _Action:
    if touch.path != touch.old_path:
        return "renamed"
    return "removed" if not touch.new else "changed" if any(touch.old) else "added"
