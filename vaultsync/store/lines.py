"""Compares versions of a note line by line, and carries chosen lines from one to another."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from vaultsync.notes.encoding import matching_lines, split_lines

_PREFIX = re.compile(r"^\W*(?:\[.\]\s*)?(?:\d{4}-\d\d-\d\d)?[ T]?(?:\d\d?:\d\d)?")
_WORD = re.compile(r"\w+")
_COMPARED_CHARACTERS = 200


def difference(old: str, new: str) -> tuple[Counter[str], Counter[str]]:
    """The lines that were added and those that were removed. Blank lines do not count."""
    before, after = (Counter(filter(str.strip, text.split("\n"))) for text in (old, new))
    return after - before, before - after


def last_changed_line(old: str, new: str) -> int:
    """Counts from 1 in `new`. If lines were only removed, it is the line above the last gap."""
    before, after = split_lines(old), split_lines(new)
    gaps = list(_gaps(before, after))
    changed = [at + 1 for _, come, _ in gaps for at in come]
    worded = [number for number in changed if after[number - 1].strip()]
    removed = [come.start for gone, come, _ in gaps if gone]
    return max(1, *(worded or changed or removed or [len(after)]))


def carried(
    base: str, source: str, added: Counter[str], removed: Counter[str], ahead: bool = False
) -> str:
    """`base`, made like `source` in the given lines only. Doing it twice changes nothing more.

    Where both have lines of their own in one place, those of `base` lead, unless `ahead` is set.
    """
    old, new = split_lines(base), split_lines(source)
    gained, dropped = difference(base, source)
    to_add, to_remove = added & gained, removed & dropped
    if not to_add and not to_remove:
        return base
    result: list[str] = []
    for gone, come, common in _gaps(old, new):
        own = [old[at] for at in gone if not _taken(to_remove, old[at])]
        result += [] if ahead else own
        chosen = {at for at in come if _taken(to_add, new[at])}
        for at in come:
            spaces_a_chosen_line = not new[at].strip() and {at - 1, at + 1} & chosen
            if at in chosen or (spaces_a_chosen_line and result and result[-1].strip()):
                result.append(new[at])
        result += own + common if ahead else common
    return "".join(f"{line}\n" for line in result)


def _taken(budget: Counter[str], line: str) -> bool:
    budget[line] -= 1
    return budget[line] >= 0


def _gaps(old: list[str], new: list[str]) -> Iterator[tuple[range, range, list[str]]]:
    """Places only in `old`, places only in `new`, then the common line that follows, if any."""
    old_at = new_at = 0
    for in_new, in_old in sorted(matching_lines(old, new).items()):
        yield range(old_at, in_old), range(new_at, in_new), [old[in_old]]
        old_at, new_at = in_old + 1, in_new + 1
    yield range(old_at, len(old)), range(new_at, len(new)), []


@lru_cache(maxsize=4096)
def _wording(text: str) -> tuple[str, frozenset[str]]:
    bare = _PREFIX.sub("", text).casefold()
    return bare[:_COMPARED_CHARACTERS], frozenset(_WORD.findall(bare))


def likeness(one: str, other: str) -> float:
    """From 0 to 1; from 0.5 up, one reads as a rewording of the other.

    Bullets, ticks and leading dates are left out, since every line of a log shares them.
    """
    (first, mine), (second, theirs) = _wording(one), _wording(other)
    if not mine or not theirs:
        return 0
    shared = len(mine & theirs)
    by_words = 2 * shared / (len(mine) + len(theirs))
    if shared == min(len(mine), len(theirs)) > 1:
        by_words = max(by_words, 0.5)
    if by_words >= 0.5 or max(len(mine), len(theirs)) > 4:
        return by_words
    # A mended typo in a short line, or a script with no spaces, shares letters but no words.
    return max(by_words, SequenceMatcher(None, first, second).ratio() - 0.25)
