"""Finds when an entry was added, changed or removed, by comparing a note's versions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from math import inf
from typing import Literal

from vaultsync.notes.parse import Entry
from vaultsync.privacy.audience import Audience, is_under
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

_STARTS_ENTRY = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+|#{1,6} |$)")
# Comparing each new entry with each old one is quadratic, so only the nearest are tried.
_NEIGHBOURS = 20


@dataclass(frozen=True)
class Revision:
    """One change to an entry. `path` and `line` are as they were then.

    For a rename, `before` and `text` are the old and new paths.
    """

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
    skipped: Sequence[str] = (),
) -> list[Revision]:
    """Returns the newest first. Both ends of the period count.

    `note` is any path that the note has had. `opened` decrypts what is encrypted in a text.
    The `skipped` folders are left out, unless the `note` is or was in one.
    """
    if note and not audience.sees(note):
        return []
    first, last = since.timestamp() if since else -inf, until.timestamp() if until else inf
    with blob_texts(repo) as read:
        latest = latest_fate(repo, note).path if note else None
        visible = HistoryFilter(repo, audience, read)
        walker = LogWalker(repo, unless_holding(skipped, note, latest), latest)
        count = None
        if since:
            places = enumerate(commit_dates(repo, "--date-order"), 1)
            count = max((place for place, (_, date) in places if date >= first), default=0)
        with closing(walker.commits(count)) as log:
            matching = (
                Revision(
                    *(action, change.path, line, text, before),
                    *(commit.when, commit.author, commit.actor, commit.id),
                    subject=mask(commit.subject) if audience.is_owner else "",
                )
                for commit in log
                if first <= commit.when.timestamp() <= last
                for change, fate in walker.changes(commit)
                if not note or fate.path == latest or note in (change.path, change.old_path)
                for action, line, text, before in _differences(
                    change, fate, read, opened, visible, matches
                )
            )
            revisions = list(islice(matching, max(limit, 0)))
    return sorted(revisions, key=lambda revision: revision.when, reverse=True)


def unless_holding(folders: Sequence[str], *paths: str | None) -> Sequence[str]:
    """Returns the folders to skip in a search for these paths: all, or none if one is there."""
    is_asked_for = any(is_under(path, folder) for path in paths if path for folder in folders)
    return () if is_asked_for else folders


def known_paths(repo: Repository, audience: Audience, skipped: Sequence[str] = ()) -> list[str]:
    """Lists every path under which a note was ever committed, if the audience may see that note."""
    paths: set[str] = set()
    with blob_texts(repo) as read:
        visible, walker = HistoryFilter(repo, audience, read), LogWalker(repo, skipped)
        for commit in walker.commits():
            for change, _ in walker.changes(commit):
                is_new = change.new and change.path not in paths
                if is_new and (
                    audience.is_owner
                    or (
                        visible.shows_note(change.path, walker.fate(change.path))
                        and visible.shows_version(change.path, read(change.new))
                    )
                ):
                    paths.add(change.path)
    return sorted(paths)


def _differences(
    change: NoteChange,
    fate: NoteFate,
    read: Callable[[str | None], str | None],
    opened: Callable[[str], str],
    visible: HistoryFilter,
    matches: Callable[[str], bool] | None,
) -> Iterator[tuple[Action, int, str, str | None]]:
    """Yields the action, line, text and earlier text of each revision in one change."""
    if not (visible.shows_note(change.path, fate) and visible.shows_note(change.old_path, fate)):
        return
    new, olds = read(change.new), [read(blob) for blob in change.old]
    is_renamed = change.old_path != change.path and (
        not matches or matches(change.path) or matches(change.old_path)
    )
    if not is_renamed and matches and not _may_match(olds[0] or "", new or "", opened, matches):
        return
    # Secrets are masked before anything is compared, or a query could test guesses at one.
    texts = [mask(opened(text or "")) for text in (*olds, new)]
    if not all(visible.shows_version(change.path, text) for text in (new, *olds)):
        return
    if is_renamed:
        yield "renamed", 1, change.path, change.old_path
    *parents, entries = (visible.parse(change.path, text).entries for text in texts)
    pairs = [(old, now, e) for old, now in _entry_changes(parents, entries) if (e := now or old)]
    # A new day's note brings headings with its first line, and they would crowd out the lines.
    skips_headings = not matches and any(entry.kind != "heading" for *_, entry in pairs)
    for old, now, entry in pairs:
        sides = [side for side in (old, now) if side]
        if skips_headings and entry.kind == "heading" and len(sides) == 1:
            continue
        is_match = not matches or any(matches(side.text) for side in sides)
        if is_match and all(visible.shows_entry(side, fate) for side in sides):
            action: Action = "changed" if old and now else "added" if now else "removed"
            yield action, entry.line, entry.text, old.text if old and now else None


def _may_match(
    old: str, new: str, opened: Callable[[str], str], matches: Callable[[str], bool]
) -> bool:
    """Tests the passages around the changed lines, which is far cheaper than reading the note."""
    before, after = old.split("\n"), new.split("\n")
    changed = {line for line, _ in Counter(before).items() ^ Counter(after).items() if line.strip()}
    passages = (passage for lines in (after, before) for passage in _passages(lines, changed))
    text = mask(opened("\n\n".join(passages)))
    return matches(text) and any(map(matches, text.split("\n\n")))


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
    """Yields pairs of old and new entries. For a merge, it skips what a parent had done already."""
    in_any = in_all = _texts(parents[0])
    for parent in parents[1:]:
        in_any, in_all = in_any | _texts(parent), in_all & _texts(parent)
    removed = _last_with_texts(parents[0], in_all - _texts(entries))
    added = _last_with_texts(entries, _texts(entries) - in_any)
    free = dict(enumerate(removed))
    for at, new in enumerate(added):
        middle = at * len(removed) // len(added)
        near = range(middle - _NEIGHBOURS, middle + _NEIGHBOURS + 1)
        scores = {place: _similarity(free[place], new) for place in near if place in free}
        best = max(scores, key=scores.__getitem__, default=None)
        yield (free.pop(best) if best is not None and scores[best] >= 0.5 else None), new
    for old in free.values():
        yield old, None


def _texts(entries: Sequence[Entry]) -> Counter[str]:
    return Counter(entry.text for entry in entries)


def _last_with_texts(entries: Sequence[Entry], wanted: Counter[str]) -> list[Entry]:
    """Of entries with the same text it picks the last, since notes mostly grow at the end."""
    picked = []
    for entry in reversed(entries):
        if wanted[entry.text] > 0:
            wanted[entry.text] -= 1
            picked.append(entry)
    return picked[::-1]


def _similarity(old: Entry, new: Entry) -> float:
    if "field" in (old.kind, new.kind):
        keys = {entry.text.partition(":")[0] for entry in (old, new)}
        return float(old.kind == new.kind and len(keys) == 1)
    return line_similarity(old.text, new.text)
