"""A plain merge by lines, for code blocks and frontmatter."""

from typing import NamedTuple

from vaultsync.merge.alignment import aligned


class _Change(NamedTuple):
    """`lines` take the place of `base[start:stop]`."""

    start: int
    stop: int
    lines: tuple[str, ...]


def clean_merge(base: list[str], first: list[str], second: list[str]) -> list[str] | None:
    """None if both sides changed one line. Lines put at the same place are all kept."""
    merged: list[str] = []
    last = _Change(-1, 0, ())
    for change in sorted({*_changes(base, first), *_changes(base, second)}):
        if change.start == change.stop == last.start:
            merged[len(merged) - len(last.lines) :] = _united(last.lines, change.lines)
        elif change.start < last.stop or (change.start == last.stop and _share(last, change)):
            return None
        else:
            merged += [*base[last.stop : change.start], *change.lines]
        last = change
    return merged + base[last.stop :]


def _share(one: _Change, other: _Change) -> bool:
    """Two touching changes that bring the same line may be one change, cut differently."""
    is_uneven = any(len(c.lines) != c.stop - c.start for c in (one, other))
    return is_uneven and any(line.strip() for line in set(one.lines) & set(other.lines))


def _changes(base: list[str], side: list[str]) -> list[_Change]:
    changes: list[_Change] = []
    old_at = new_at = 0
    for new, old in [*sorted(aligned(base, side).items()), (len(side), len(base))]:
        if old - old_at == new - new_at:
            changes += (
                _Change(old_at + n, old_at + n + 1, (line,))
                for n, line in enumerate(side[new_at:new])
            )
        else:
            changes.append(_Change(old_at, old, tuple(side[new_at:new])))
        old_at, new_at = old + 1, new + 1
    return changes


def _united(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    shorter, longer = sorted((one, other), key=len)
    rest = iter(longer)
    if all(line in rest for line in shorter):
        return longer
    head = next(n for n, line in enumerate(shorter) if line != longer[n] or not _has_words(line))
    return one + other[head:]


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))
