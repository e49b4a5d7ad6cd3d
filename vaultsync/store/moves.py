"""Tells where a file went. git's own guess loses a short note that was renamed and added to."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from posixpath import basename

from vaultsync import limits
from vaultsync.store.files import blob_id, text_or_empty
from vaultsync.store.lines import likeness

_FRONTMATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
# Notes from one template share these.
_SCAFFOLD = re.compile(r"#{2,6} .*|\W*|[\w *-]+:\W*")
# A line that this many notes gained says nothing about where one went.
_COMMON = 10
_COMPARED_PAIRS = 2_500


@dataclass(frozen=True)
class Content:
    """What tells one file from another: all its bytes, and the lines that are its own."""

    digest: str
    lines: frozenset[str]
    is_blank: bool


Changed = Mapping[str, tuple[Content | None, Content | None]]
"""Each path that changed, before and after; None where there is no file."""


def content_of(data: bytes) -> Content:
    text = text_or_empty(data) if len(data) <= limits.NOTE_BYTES else ""
    body = (line.strip() for line in _FRONTMATTER.sub("", text).split("\n"))
    lines = frozenset(line for line in body if not _SCAFFOLD.fullmatch(line))
    return Content(blob_id(data), lines, not (text or data).strip())


def moves(changed: Changed) -> dict[str, str]:
    """From the old path to the new, for each file that was renamed or poured into another.

    A file counts as gone from its path if it is missing, or if none of its lines is left.
    """
    by_digest: dict[str, list[str]] = defaultdict(list)
    by_line: dict[str, list[str]] = defaultdict(list)
    gained: dict[str, frozenset[str]] = {}
    for path, (old, new) in sorted(changed.items()):
        if new and new != old:
            by_digest[new.digest].append(path)
            gained[path] = new.lines - old.lines if old else new.lines
            for line in gained[path]:
                by_line[line].append(path)
    found: dict[str, str] = {}
    for path, (old, new) in sorted(changed.items()):
        if not old or (new and (not old.lines or old.lines & new.lines)):
            continue
        if twins := by_digest.get(old.digest):
            found[path] = next((it for it in twins if basename(it) == basename(path)), twins[0])
            twins.remove(found[path])
        elif heir := _heir(old.lines, by_line, gained):
            found[path] = heir
    return found


def _heir(
    lines: frozenset[str], by_line: dict[str, list[str]], gained: dict[str, frozenset[str]]
) -> str | None:
    """The file that gained at least half of the lines, or that is mostly made of them."""
    holders = (by_line.get(line, ()) for line in lines)
    shared = Counter(path for paths in holders if len(paths) <= _COMMON for path in paths)
    if not shared:
        return None
    path = min(shared, key=lambda it: (-shared[it], it))
    kept, left, come = shared[path], lines - gained[path], gained[path] - lines
    if len(left) * len(come) <= _COMPARED_PAIRS:
        kept += sum(any(likeness(line, other) >= 0.5 for other in come) for line in left)
    return path if 2 * kept >= min(len(lines), len(gained[path])) else None
