"""The three-way merge of one value, of the order of a list, of lines, and of encoded text."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from vaultsync.notes.encoding import NotTextError, decode, encode_like, matching_lines

_T = TypeVar("_T")
_Key = TypeVar("_Key", bound=Hashable)
_Join = Callable[[list[_Key], list[_Key]], list[_Key]]


def both_changed(base: object, first: object, second: object) -> bool:
    """Whether each side changed the value, and each to something else."""
    return base != first != second != base


def pick_changed(base: object, first: _T, second: _T) -> _T:
    """The value that is not the base's; the first if neither is."""
    return second if first == base else first


def unmoved(old: Sequence[_Key], new: Sequence[_Key]) -> set[_Key]:
    """The items that both lists hold and that did not move. No list repeats an item."""
    places = {item: str(at) for at, item in enumerate(old)}
    shared = [item for item in new if item in places]
    after = [places[item] for item in shared]
    return {shared[at] for at in matching_lines(sorted(after, key=int), after)}


def merge_order(
    base: Sequence[_Key], first: Sequence[_Key], second: Sequence[_Key], join: _Join[_Key]
) -> list[_Key]:
    """Every item of either side once, with both sides' insertions and moves.

    Deleted items stay, for the caller to drop. `join` orders two runs put at the same place.
    """
    if first == second:
        return list(first)
    placed = [set(side) - unmoved(base, side) for side in (first, second)]
    runs: dict[_Key | None, tuple[list[_Key], list[_Key]]] = defaultdict(lambda: ([], []))
    for number, side in enumerate((first, second)):
        anchor = None
        for item in side:
            if item in placed[number]:
                runs[anchor][number].append(item)
            elif item not in placed[1 - number]:
                anchor = item
    order: list[_Key] = []
    for anchor in (None, *base):
        if anchor is not None and anchor not in placed[0] and anchor not in placed[1]:
            order.append(anchor)
        if anchor in runs:
            order += _interleaved(*runs[anchor], join)
    # An item that the sides put at different places takes the later place.
    return list(dict.fromkeys(reversed(order)))[::-1]


def _interleaved(first: list[_Key], second: list[_Key], join: _Join[_Key]) -> list[_Key]:
    """Cuts two runs at the items that both hold, and joins the stretches between those."""
    if not (first and second):
        return first + second
    shared = unmoved(first, second)
    rests = iter(first), iter(second)
    merged: list[_Key] = []
    for divider in [*([item] for item in first if item in shared), []]:
        # `takewhile` also uses up the shared item that stops it.
        a, b = (list(takewhile(lambda item: item not in shared, rest)) for rest in rests)
        merged += (join(a, b) if a and b else a + b) + divider
    return merged


# How far to look for the end of a change, and how many equal lines show that it has ended.
_LOOKAHEAD = 8
_RUN = 3
_STEPS = sorted(
    ((a, b) for a in range(_LOOKAHEAD) for b in range(_LOOKAHEAD) if a or b),
    key=lambda step: (max(step), abs(step[0] - step[1])),
)


def align_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each line of `new` that stood in `old`, its place there.

    A diff that leans on unique lines drifts in repetitive text, where a plain walk does well.
    """
    by_diff = matching_lines(old, new)
    if len(set(old)) == len(old):
        return by_diff
    by_walk = _walked(old, new, len(new) - len(by_diff))
    return by_walk if len(by_walk) >= len(by_diff) and len(old) > 4 * _LOOKAHEAD else by_diff


def _walked(old: list[str], new: list[str], most_missed: int) -> dict[int, int]:
    """Walks down both lists, and gives up after `most_missed` unmatched lines of `new`."""
    kept: dict[int, int] = {}
    i = j = 0
    while i < len(old) and j < len(new) and j - len(kept) <= most_missed:
        a = b = 1
        if old[i] == new[j]:
            kept[j] = i
        else:
            ends = (
                (x, y) for x, y in _STEPS if old[i + x : i + x + _RUN] == new[j + y : j + y + _RUN]
            )
            a, b = next(ends, (1, 1))
        # Lines on the way may still be equal, so a change of equal size is taken one by one.
        i, j = (i + 1, j + 1) if a == b else (i + a, j + b)
    return kept


class _Change(NamedTuple):
    """`lines` take the place of `base[start:stop]`."""

    start: int
    stop: int
    lines: tuple[str, ...]


def merge_by_lines(base: list[str], first: list[str], second: list[str]) -> list[str] | None:
    """None if both sides changed one line. Lines put at the same place are all kept."""
    merged: list[str] = []
    last = _Change(-1, 0, ())
    for change in sorted({*_changes(base, first), *_changes(base, second)}):
        if change.start == change.stop == last.start:
            merged[len(merged) - len(last.lines) :] = _united(last.lines, change.lines)
        elif change.start < last.stop or (
            change.start == last.stop and _may_be_one_change(last, change)
        ):
            return None
        else:
            merged += [*base[last.stop : change.start], *change.lines]
        last = change
    return merged + base[last.stop :]


def _may_be_one_change(left: _Change, right: _Change) -> bool:
    """Two adjacent changes that add the same line may be one change that was diffed two ways."""
    is_uneven = any(len(c.lines) != c.stop - c.start for c in (left, right))
    return is_uneven and any(line.strip() for line in set(left.lines) & set(right.lines))


def _changes(base: list[str], side: list[str]) -> list[_Change]:
    changes: list[_Change] = []
    old_at = new_at = 0
    for new, old in [*sorted(align_lines(base, side).items()), (len(side), len(base))]:
        if old - old_at == new - new_at:
            changes += (
                _Change(old_at + n, old_at + n + 1, (line,))
                for n, line in enumerate(side[new_at:new])
            )
        else:
            changes.append(_Change(old_at, old, tuple(side[new_at:new])))
        old_at, new_at = old + 1, new + 1
    return changes


def _united(left: tuple[str, ...], right: tuple[str, ...]) -> tuple[str, ...]:
    """Two insertions at one place. What one repeats of the other is kept once."""
    shorter, longer = sorted((left, right), key=len)
    rest = iter(longer)
    if all(line in rest for line in shorter):
        return longer
    head = next(n for n, line in enumerate(shorter) if line != longer[n] or not has_words(line))
    return left + right[head:]


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def merge_encoded(
    base: bytes | None, ours: bytes, theirs: bytes, merge: Callable[[str, str, str], str]
) -> bytes | None:
    """Merges files as text, and saves the result in their encoding and with their line endings.

    Returns None if both sides changed and one of them is not text.
    """
    if not both_changed(base, ours, theirs):
        return pick_changed(base, ours, theirs)
    first, second = sorted((ours, theirs))
    old, left, right = map(decode_or_none, (base or b"", first, second))
    if left is None or right is None:
        return None
    text = merge(old or "", left, right)
    # If only one side changed how the file is saved, its way is tried first.
    if (
        base
        and old is not None
        and _encoding_style(first) == _encoding_style(base) != _encoding_style(second)
    ):
        first, second = second, first
    # Windows-1252 would turn the other side's characters into references.
    for side in (first, second):
        if decode(data := encode_like(side, text)) == text:
            return data
    return text.encode()


def decode_or_none(data: bytes) -> str | None:
    try:
        return decode(data)
    except NotTextError:
        return None


def _encoding_style(data: bytes) -> tuple[bytes, bool, bool]:
    """How a new line would be saved, and which other line endings the file has."""
    plain = data.replace(b"\0", b"").replace(b"\r\n", b"")
    return encode_like(data, "\x01é\n"), b"\n" in plain, b"\r" in plain


def join_lines(lines: list[str], base: str, first: str, second: str) -> str:
    """Ends in a newline unless the three versions agree that it should not."""
    old, left, right = (text.endswith("\n") or not text for text in (base, first, second))
    ends = pick_changed(old, left, right) if base else left or right
    return "\n".join(lines) + "\n" * bool(lines and (ends or not lines[-1]))
