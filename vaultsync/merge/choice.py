"""The three-way rule for one value, and for the order of a list."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from vaultsync.notes.encoding import matching_lines

_T = TypeVar("_T")
_Key = TypeVar("_Key", bound=Hashable)


def clash(base: object, first: object, second: object) -> bool:
    return base != first != second != base


def changed(base: object, first: _T, second: _T) -> _T:
    """The value that is not the base's; the first if neither is."""
    return second if first == base else first


def in_step(old: Sequence[_Key], new: Sequence[_Key]) -> set[_Key]:
    """The items that both lists hold and that did not move. No list repeats an item."""
    places = {item: str(at) for at, item in enumerate(old)}
    shared = [item for item in new if item in places]
    after = [places[item] for item in shared]
    return {shared[at] for at in matching_lines(sorted(after, key=int), after)}


def merge_order(
    base: Sequence[_Key],
    first: Sequence[_Key],
    second: Sequence[_Key],
    join: Callable[[list[_Key], list[_Key]], list[_Key]] = lambda a, b: a + b,
) -> list[_Key]:
    """Every item of either side once, with both sides' insertions and moves.

    Deleted items stay, for the caller to drop. `join` orders two runs put at the same place.
    """
    if first == second:
        return list(first)
    placed = [set(side) - in_step(base, side) for side in (first, second)]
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
            order += _woven(*runs[anchor], join)
    # What the sides put at different places takes the later one.
    return list(dict.fromkeys(reversed(order)))[::-1]


def _woven(
    first: list[_Key], second: list[_Key], join: Callable[[list[_Key], list[_Key]], list[_Key]]
) -> list[_Key]:
    """Items that both runs hold keep the runs in line with each other."""
    if not (first and second):
        return first + second
    shared = in_step(first, second)
    stretches: tuple[list[list[_Key]], list[list[_Key]]] = ([[]], [[]])
    for run, cut in zip((first, second), stretches, strict=True):
        for item in run:
            if item in shared:
                cut.append([])
            else:
                cut[-1].append(item)
    posts = [[item] for item in first if item in shared]
    woven: list[_Key] = []
    for a, b, post in zip(*stretches, [*posts, []], strict=True):
        woven += (join(a, b) if a and b else a + b) + post
    return woven
