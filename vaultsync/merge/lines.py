"""A plain merge by lines, for code blocks and for text files that are not notes."""

import json
from typing import NamedTuple

from vaultsync.merge.alignment import aligned
from vaultsync.merge.choice import changed, clash
from vaultsync.merge.saved import join_lines, merge_saved
from vaultsync.notes.encoding import split_lines


class _Change(NamedTuple):
    """`lines` take the place of `base[start:stop]`."""

    start: int
    stop: int
    lines: tuple[str, ...]


def merge_lines(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """None if the changes overlap, or would spoil JSON: the caller then keeps both copies."""
    return merge_saved(base, ours, theirs, _merge_text)


def _merge_text(base: str, first: str, second: str) -> str | None:
    if not clash(base, first, second):
        return changed(base, first, second)
    lines = clean_merge(*map(split_lines, (base, first, second))) if base else None
    if lines is None:
        return None
    text = join_lines(lines, base, first, second)
    return None if (_is_json(first) or _is_json(second)) and not _is_json(text) else text


def _is_json(text: str) -> bool:
    try:
        json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except (ValueError, RecursionError):
        return False
    return True


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is set twice")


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
