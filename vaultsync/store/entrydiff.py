"""Compares versions of a note entry by entry."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from vaultsync.notes.parse import Entry
from vaultsync.store.lines import likeness

_STARTS_ENTRY = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+|#{1,6} |$)")
# Comparing each new entry with each old one is quadratic, so only the nearest are tried.
_NEIGHBOURS = 20


def may_match(old: str, new: str, matches: Callable[[str], bool]) -> bool:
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


def differences(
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
    return likeness(old.text, new.text)
