"""Compares files line by line: what changed, which lines are rewordings, and where a file went."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from posixpath import basename

from vaultsync import limits
from vaultsync.notes.encoding import line_changes, matching_lines, split_lines
from vaultsync.store.files import blob_id, text_or_empty

_PREFIX = re.compile(r"^\W*(?:\[.\]\s*)?(?:\d{4}-\d\d-\d\d)?[ T]?(?:\d\d?:\d\d)?")
_WORD = re.compile(r"\w+")
_COMPARED_CHARACTERS = 200
_FRONTMATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
# Notes from one template share such lines, so they do not identify a note.
_BOILERPLATE = re.compile(r"#{2,6} .*|\W*|[\w *-]+:\W*")
# A line that this many notes gained says nothing about where one went.
_COMMON = 10
_COMPARED_PAIRS = 2_500


def last_changed_line(old: str, new: str) -> int:
    """Returns a line number in `new`. If lines were only removed, it is the one above the gap."""
    if old.endswith("\n") and new.startswith(old) and new[len(old) :].strip():
        return new.rstrip().count("\n") + 1
    before, after = split_lines(old), split_lines(new)
    gaps = list(_gaps(before, after))
    changed = [at + 1 for _, only_new, _ in gaps for at in only_new]
    not_blank = [number for number in changed if after[number - 1].strip()]
    removed = [only_new.start for only_old, only_new, _ in gaps if only_old]
    return max(1, *(not_blank or changed or removed or [len(after)]))


def carry_lines(
    base: str, source: str, added: Counter[str], removed: Counter[str], ahead: bool = False
) -> str:
    """Returns `base`, changed to match `source` in the given lines only. It is idempotent.

    Where both have lines of their own in one place, those of `base` lead, unless `ahead` is set.
    """
    old, new = split_lines(base), split_lines(source)
    gained, dropped = line_changes(base, source)
    to_add, to_remove = added & gained, removed & dropped
    if not to_add and not to_remove:
        return base
    result: list[str] = []
    for only_old, only_new, common in _gaps(old, new):
        own = [old[at] for at in only_old if not _take(to_remove, old[at])]
        result += [] if ahead else own
        chosen = {at for at in only_new if _take(to_add, new[at])}
        for at in only_new:
            spaces_a_chosen_line = not new[at].strip() and {at - 1, at + 1} & chosen
            if at in chosen or (spaces_a_chosen_line and result and result[-1].strip()):
                result.append(new[at])
        result += own + common if ahead else common
    return "".join(f"{line}\n" for line in result)


def _take(budget: Counter[str], line: str) -> bool:
    budget[line] -= 1
    return budget[line] >= 0


def _gaps(old: list[str], new: list[str]) -> Iterator[tuple[range, range, list[str]]]:
    """Yields the indexes only in `old`, those only in `new`, and the next common line, if any."""
    old_at = new_at = 0
    for in_new, in_old in sorted(matching_lines(old, new).items()):
        yield range(old_at, in_old), range(new_at, in_new), [old[in_old]]
        old_at, new_at = in_old + 1, in_new + 1
    yield range(old_at, len(old)), range(new_at, len(new)), []


@lru_cache(maxsize=4096)
def _wording(text: str) -> tuple[str, frozenset[str]]:
    bare = _PREFIX.sub("", text).casefold()
    return bare[:_COMPARED_CHARACTERS], frozenset(_WORD.findall(bare))


def line_similarity(line: str, other: str) -> float:
    """Returns 0 to 1. From 0.5 up, the lines read as rewordings of each other.

    Bullets, ticks and leading dates are left out, since every line of a log shares them.
    """
    (first, mine), (second, theirs) = _wording(line), _wording(other)
    if not mine or not theirs:
        return 0
    shared = len(mine & theirs)
    by_words = 2 * shared / (len(mine) + len(theirs))
    if shared == min(len(mine), len(theirs)) > 1:
        by_words = max(by_words, 0.5)
    if by_words >= 0.5 or max(len(mine), len(theirs)) > 4:
        return by_words
    # A corrected typo in a short line, or a script with no spaces, shares letters but no words.
    return max(by_words, SequenceMatcher(None, first, second).ratio() - 0.25)


@dataclass(frozen=True)
class Fingerprint:
    """Identifies a file, by a digest of its bytes and by its distinctive lines."""

    digest: str
    lines: frozenset[str]
    is_blank: bool


ChangedFiles = Mapping[str, tuple[Fingerprint | None, Fingerprint | None]]
"""Each path that changed, before and after; None where there is no file."""


def fingerprint(data: bytes) -> Fingerprint:
    text = text_or_empty(data) if len(data) <= limits.NOTE_BYTES else ""
    body = (line.strip() for line in _FRONTMATTER.sub("", text).split("\n"))
    lines = frozenset(line for line in body if not _BOILERPLATE.fullmatch(line))
    return Fingerprint(blob_id(data), lines, not (text or data).strip())


def find_moves(changed: ChangedFiles) -> dict[str, str]:
    """Maps the old path to the new, for each file that was renamed or merged into another.

    A file counts as gone from its path if it is missing, or if none of its lines is left. git's own
    guess would miss a short note that was renamed and added to.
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
    moves: dict[str, str] = {}
    for path, (old, new) in sorted(changed.items()):
        if not old or (new and (not old.lines or old.lines & new.lines)):
            continue
        if twins := by_digest.get(old.digest):
            moves[path] = next(
                (twin for twin in twins if basename(twin) == basename(path)), twins[0]
            )
            twins.remove(moves[path])
        elif destination := _destination(old.lines, by_line, gained):
            moves[path] = destination
    return moves


def _destination(
    lines: frozenset[str], by_line: dict[str, list[str]], gained: dict[str, frozenset[str]]
) -> str | None:
    """Finds the file that gained at least half of the lines, or that is mostly made of them."""
    holders = (by_line.get(line, ()) for line in lines)
    shared = Counter(path for paths in holders if len(paths) <= _COMMON for path in paths)
    if not shared:
        return None
    path = min(shared, key=lambda candidate: (-shared[candidate], candidate))
    kept, lost, others = shared[path], lines - gained[path], gained[path] - lines
    if len(lost) * len(others) <= _COMPARED_PAIRS:
        kept += sum(any(line_similarity(line, other) >= 0.5 for other in others) for line in lost)
    return path if 2 * kept >= min(len(lines), len(gained[path])) else None
