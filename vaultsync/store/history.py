"""git's log as memory: when something was said, changed or removed, and what a note once held."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from math import inf
from typing import Literal

from vaultsync.errors import os_errors_explained
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.store.entrydiff import differences, may_match
from vaultsync.store.history_filter import HistoryFilter
from vaultsync.store.log import Fate, Touch, Trail, blob_texts, dates
from vaultsync.store.repository import Repository
from vaultsync.store.versions import Version, latest_fate, note_at, restore

__all__ = ["Revision", "Version", "changes", "known_paths", "note_at", "restore"]

Action = Literal["added", "changed", "removed", "renamed"]
_Found = tuple[Action, int, str, str | None]


@dataclass(frozen=True)
class Revision:
    """`path` and `line` are as they were then. For a rename, `before` and `text` are paths."""

    action: Action
    path: str
    line: int
    text: str
    before: str | None
    when: datetime
    author: str
    actor: str | None
    commit: str
    subject: str


def changes(
    repo: Repository,
    audience: Audience,
    *,
    matches: Callable[[str], bool] | None = None,
    note: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    limit: int = 20,
    opened: Callable[[str], str] = str,
) -> list[Revision]:
    """Newest first; both ends of the period count. `note` is any path that the note has had.

    `opened` gives a text as it is to be read, with what is encrypted in it made plain.
    """
    first, last = since.timestamp() if since else -inf, until.timestamp() if until else inf
    with os_errors_explained(), blob_texts(repo) as read:
        veil, trail = HistoryFilter(repo, audience, read), Trail(repo)
        if note and not audience.sees(note):
            return []
        latest = latest_fate(repo, note).path if note else None
        count = None
        if since:
            places = enumerate(dates(repo, "--date-order"), 1)
            count = max((place for place, (_, date) in places if date >= first), default=0)
        with closing(trail.commits(count)) as log:
            found = (
                Revision(
                    *(action, touch.path, line, text, before),
                    *(commit.when, commit.author, commit.actor, commit.id),
                    subject=mask(commit.subject) if audience.is_owner else "",
                )
                for commit in log
                if first <= commit.when.timestamp() <= last
                for touch in commit.touches
                for fate in [trail.fate_of(commit, touch)]
                if not note or fate.path == latest or note in (touch.path, touch.old_path)
                for action, line, text, before in _found(touch, fate, read, opened, veil, matches)
            )
            revisions = list(islice(found, max(limit, 0)))
    return sorted(revisions, key=lambda revision: revision.when, reverse=True)


def _found(
    touch: Touch,
    fate: Fate,
    read: Callable[[str | None], str | None],
    opened: Callable[[str], str],
    veil: HistoryFilter,
    matches: Callable[[str], bool] | None,
) -> Iterator[_Found]:
    if not (veil.shows_note(touch.path, fate) and veil.shows_note(touch.old_path, fate)):
        return
    new, olds = read(touch.new), [read(blob) for blob in touch.old]
    is_renamed = touch.old_path != touch.path and (
        not matches or matches(touch.path) or matches(touch.old_path)
    )
    # Masked before anything is compared, or a query could test guesses at a secret.
    texts = [mask(opened(text or "")) for text in (*olds, new)]
    if not is_renamed and matches and not may_match(texts[0], texts[-1], matches):
        return
    if not all(veil.shows_version(touch.path, text) for text in (new, *olds)):
        return
    if is_renamed:
        yield "renamed", 1, touch.path, touch.old_path
    *parents, entries = (veil.parse(touch.path, text).entries for text in texts)
    pairs = [(old, now, now or old) for old, now in differences(parents, entries)]
    # A new day's note brings headings with its first line, and they would crowd out the lines.
    quiet = not matches and any(entry and entry.kind != "heading" for *_, entry in pairs)
    for old, now, entry in pairs:
        sides = [side for side in (old, now) if side]
        if not entry or (quiet and entry.kind == "heading" and len(sides) == 1):
            continue
        if matches and not any(matches(side.text) for side in sides):
            continue
        if all(veil.shows_entry(side, fate) for side in sides):
            action: Action = "changed" if old and now else "added" if now else "removed"
            yield action, entry.line, entry.text, old.text if old and now else None


def known_paths(repo: Repository, audience: Audience) -> list[str]:
    """Every path under which a note was ever committed, if the audience may see that note."""
    found: set[str] = set()
    with os_errors_explained(), blob_texts(repo) as read:
        veil, trail = HistoryFilter(repo, audience, read), Trail(repo)
        for commit in trail.commits():
            for touch in commit.touches:
                if not touch.new or touch.path in found:
                    continue
                if audience.is_owner or (
                    veil.shows_note(touch.path, trail.fate(touch.path))
                    and veil.shows_version(touch.path, read(touch.new))
                ):
                    found.add(touch.path)
    return sorted(found)
