"""git's log as memory: when something was said, changed or removed, and what a note once held."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from math import inf
from typing import Literal

from vaultsync.errors import os_errors_explained
from vaultsync.notes.parse import Entry
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import mask
from vaultsync.store.history.git_log import (
    LogWalker,
    NoteChange,
    NoteFate,
    blob_texts,
    commit_dates,
)
from vaultsync.store.history.past_versions import HistoryFilter, latest_fate
from vaultsync.store.line_diff import line_similarity
from vaultsync.store.repository import Repository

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


def find_revisions(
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
        veil, trail = HistoryFilter(repo, audience, read), LogWalker(repo)
        if note and not audience.sees(note):
            return []
        latest = latest_fate(repo, note).path if note else None
        count = None
        if since:
            places = enumerate(commit_dates(repo, "--date-order"), 1)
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
    touch: NoteChange,
    fate: NoteFate,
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
    if not is_renamed and matches and not _may_match(texts[0], texts[-1], matches):
        return
    if not all(veil.shows_version(touch.path, text) for text in (new, *olds)):
        return
    if is_renamed:
        yield "renamed", 1, touch.path, touch.old_path
    *parents, entries = (veil.parse(touch.path, text).entries for text in texts)
    pairs = [(old, now, now or old) for old, now in _entry_changes(parents, entries)]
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
        veil, trail = HistoryFilter(repo, audience, read), LogWalker(repo)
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


_STARTS_ENTRY = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+|#{1,6} |$)")
# Comparing each new entry with each old one is quadratic, so only the nearest are tried.
_NEIGHBOURS = 20


def _may_match(old: str, new: str, matches: Callable[[str], bool]) -> bool:
    """A cheap test, with no parsing, on the passages around the lines that changed."""
    before, after = old.split("\n"), new.split("\n")
    changed = {line for line, _ in Counter(before).items() ^ Counter(after).items() if line.strip()}
    return any(matches(text) for lines in (after, before) for text in _passages(lines, changed))


def _passages(lines: list[str], changed: set[str]) -> Iterator[str]:
    end = 0
    for start in [at for at, line in enumerate(lines) if line in changed]:
        if start < end:
            continue
        floor, end = end, start + 1
        while start > floor and lines[start - 1].strip() and not _STARTS_ENTRY.match(lines[start]):
            start -= 1
        while end < len(lines) and not _STARTS_ENTRY.match(lines[end]):
            end += 1
        yield _STARTS_ENTRY.sub("", "\n".join(lines[start:end]), count=1)


def _entry_changes(
    parents: Sequence[Sequence[Entry]], entries: Sequence[Entry]
) -> Iterator[tuple[Entry | None, Entry | None]]:
    """Pairs of old and new. Of a merge, only what none of its parents had done already."""
    in_any = in_all = _texts(parents[0])
    for parent in parents[1:]:
        in_any, in_all = in_any | _texts(parent), in_all & _texts(parent)
    removed = _picked(parents[0], in_all - _texts(entries))
    added = _picked(entries, _texts(entries) - in_any)
    free = dict(enumerate(removed))
    for at, new in enumerate(added):
        middle = at * len(removed) // len(added)
        near = range(middle - _NEIGHBOURS, middle + _NEIGHBOURS + 1)
        scores = {place: _likeness(free[place], new) for place in near if place in free}
        best = max(scores, key=scores.__getitem__, default=None)
        yield (free.pop(best) if best is not None and scores[best] >= 0.5 else None), new
    for old in free.values():
        yield old, None


def _texts(entries: Sequence[Entry]) -> Counter[str]:
    return Counter(entry.text for entry in entries)


def _picked(entries: Sequence[Entry], wanted: Counter[str]) -> list[Entry]:
    """Of entries with the same text, the last ones: notes mostly grow at the end."""
    found = []
    for entry in reversed(entries):
        if wanted[entry.text] > 0:
            wanted[entry.text] -= 1
            found.append(entry)
    return found[::-1]


def _likeness(old: Entry, new: Entry) -> float:
    if "field" in (old.kind, new.kind):
        keys = {entry.text.partition(":")[0] for entry in (old, new)}
        return float(old.kind == new.kind and len(keys) == 1)
    return line_similarity(old.text, new.text)
