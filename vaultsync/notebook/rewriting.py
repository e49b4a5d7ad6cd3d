"""Puts an edit of what was shown back into the file, around what was not."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notebook.programs import defused, programs
from vaultsync.notebook.reach import is_for
from vaultsync.notebook.shown import OPENED, Shown, show
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import matching_lines, mended, split_lines
from vaultsync.notes.inert import one_line
from vaultsync.privacy.secrets import MASK
from vaultsync.session.call import Call
from vaultsync.store.files import too_large

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")
_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])\s")
_Line = tuple[str, bool]
"""A line of the new file, and whether it was hidden."""


def plain_text(text: str) -> str:
    """With LF line ends and no control characters."""
    return _CONTROL.sub("", mended(text))


def cleaned(path: str, text: str) -> str:
    if len(text) > limits.NOTE_BYTES:
        raise too_large(path)
    if not (text := plain_text(text)).strip():
        raise VaultError("The text is empty, so nothing was written. Give the words to keep.")
    return text


def appended(text: str, addition: str, heading: str | None) -> str:
    """At the end of the section, which is made if it is missing, or of the note."""
    addition = addition.strip("\n")
    section = one_line(heading or "").lstrip("# ") or None
    mark = "\0"
    above, _, below = append_item(text, mark, section).rpartition(mark)
    # Right below a list item, anything but another item would be read as the rest of it.
    runs_on = not _ITEM.match(addition) and above.strip() and not above.endswith(("\n\n", "§\n"))
    return above + "\n" * bool(runs_on) + addition + below


def rewritten(call: Call, path: str, old: Shown, text: str) -> str:
    """The whole file, such that the caller sees `text` in it."""
    given = split_lines(text)
    kept = matching_lines([_CONTROL.sub("", line) for line in old.lines], given)
    origins = kept | _moved(old, given, kept)
    safe = defused(given)
    lines = [
        old.stored[old.places[origins[n]]] if n in origins else safe[n] for n in range(len(given))
    ]
    _keep_secrets(call, old, given, origins)
    if programs(lines) - programs([old.stored[at] for at in old.places]):
        raise VaultError(
            f"That would add to, or change, code that an editor runs in {path}, so nothing was "
            "written. Leave its ${...} expressions and space-lua blocks as they are."
        )
    masks = {old.stored[at] for at, it in zip(old.places, old.lines, strict=True) if MASK in it}
    masks -= set(old.lines)
    ending = "\n" * (old.ends_in_newline or not old.stored or text.endswith("\n"))
    for candidate in _arrangements(old, lines, kept):
        whole = "\n".join(line for line, _ in candidate) + ending
        if is_for(call, path, whole):
            new = show(call, path, whole)
            if _hides_the_same(candidate, new) and masks.isdisjoint(new.lines):
                return whole
    raise VaultError(
        f"That would change what is private in {path}, so nothing was written. "
        "Mark nothing as private, and keep the note's structure."
    )


def _moved(old: Shown, given: list[str], kept: dict[int, int]) -> dict[int, int]:
    left: dict[str, list[int]] = defaultdict(list)
    for at in sorted(set(range(len(old.lines))) - set(kept.values()), reverse=True):
        left[old.lines[at]].append(at)
    return {n: left[line].pop() for n, line in enumerate(given) if n not in kept and left[line]}


def _keep_secrets(call: Call, old: Shown, given: list[str], origins: dict[int, int]) -> None:
    if OPENED in old.text and any(OPENED in it for n, it in enumerate(given) if n not in origins):
        raise VaultError(
            f"A line with {OPENED}…] would be stored unencrypted, so nothing was written. "
            "Leave that line exactly as it is, or delete it."
        )
    masked = {n for n, at in enumerate(old.places) if old.lines[n] != old.stored[at]}
    if masked - set(origins.values()) and (
        not call.audience.is_owner
        or any(MASK in line for n, line in enumerate(given) if n not in origins)
    ):
        raise VaultError(
            f"A line with {MASK} holds a value that is not shown, which this would lose. "
            "Nothing was written. Leave that line exactly as it is."
        )


def _arrangements(old: Shown, lines: list[str], kept: dict[int, int]) -> Iterator[list[_Line]]:
    """A hidden stretch goes right after the line that it followed, or right before the next."""
    edges = [-1, *old.places, len(old.stored)]
    runs = {n: old.stored[a + 1 : b] for n, (a, b) in enumerate(pairwise(edges)) if b > a + 1}
    now_at = {at: n for n, at in kept.items()} | {-1: -1}
    following, nearest = {}, len(lines)
    for at in range(len(old.lines), -1, -1):
        following[at] = nearest = now_at.get(at, nearest)
    for apart, late in product((False, True), (None, True, False)):
        before: dict[int, list[str]] = defaultdict(list)
        for at, run in runs.items():
            # A private heading or paragraph would swallow the new lines below it.
            is_late = not _ITEM.match(run[0]) if late is None else late
            place = following[at] if is_late or at - 1 not in now_at else now_at[at - 1] + 1
            before[place] += ["", *run, ""] if apart else run
        found: list[_Line] = []
        for n in range(len(lines) + 1):
            found += [(line, True) for line in before.get(n, ())]
            found += [(line, False) for line in lines[n : n + 1]]
        yield found


def _hides_the_same(candidate: list[_Line], new: Shown) -> bool:
    seen = set(new.places)
    return all(
        (at in seen) != was_hidden
        for at, (line, was_hidden) in enumerate(candidate)
        if re.search(r"\w", line) or (was_hidden and line.strip(" \t|:->§"))
    )
