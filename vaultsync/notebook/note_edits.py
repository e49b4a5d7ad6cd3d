"""Puts an edit of what was shown back into the file, around what was not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notebook.note_access import may_read
from vaultsync.notebook.note_view import OPENED, VisibleText, visible_text
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import (
    CONTROL_CHARACTERS,
    matching_lines,
    one_line,
    split_lines,
    without_control_characters,
)
from vaultsync.notes.inert import inert_body, original_body
from vaultsync.privacy.secrets import MASK
from vaultsync.session.call import Call
from vaultsync.store.files import too_large

_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])\s")
_Line = tuple[str, bool]
"""A line of the new file, and whether it was hidden."""


def cleaned(path: str, text: str) -> str:
    if len(text) > limits.NOTE_BYTES:
        raise too_large(path)
    if not (text := without_control_characters(text)).strip():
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


def rewritten(call: Call, path: str, old: VisibleText, text: str) -> str:
    """The whole file, such that the caller sees `text` in it."""
    given = split_lines(text)
    kept = matching_lines([CONTROL_CHARACTERS.sub("", line) for line in old.lines], given)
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
        if may_read(call, path, whole):
            new = visible_text(call, path, whole)
            if _hides_the_same(candidate, new) and masks.isdisjoint(new.lines):
                return whole
    raise VaultError(
        f"That would change what is private in {path}, so nothing was written. "
        "Mark nothing as private, and keep the note's structure."
    )


def _moved(old: VisibleText, given: list[str], kept: dict[int, int]) -> dict[int, int]:
    left: dict[str, list[int]] = defaultdict(list)
    for at in sorted(set(range(len(old.lines))) - set(kept.values()), reverse=True):
        left[old.lines[at]].append(at)
    return {n: left[line].pop() for n, line in enumerate(given) if n not in kept and left[line]}


def _keep_secrets(call: Call, old: VisibleText, given: list[str], origins: dict[int, int]) -> None:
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


def _arrangements(
    old: VisibleText, lines: list[str], kept: dict[int, int]
) -> Iterator[list[_Line]]:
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


def _hides_the_same(candidate: list[_Line], new: VisibleText) -> bool:
    seen = set(new.places)
    return all(
        (at in seen) != was_hidden
        for at, (line, was_hidden) in enumerate(candidate)
        if re.search(r"\w", line) or (was_hidden and line.strip(" \t|:->§"))
    )


def defused(lines: list[str]) -> list[str]:
    """Line for line. What is escaped already is not escaped twice."""
    return inert_body(original_body("\n".join(lines))).split("\n") if lines else []


def programs(lines: list[str]) -> Counter[str]:
    found: Counter[str] = Counter()
    for at, (line, safe) in enumerate(zip(lines, defused(lines), strict=True)):
        if safe.count("${") < line.count("${"):
            found["\n".join(lines[at : _end_of_expression(lines, at)])] += 1
        elif safe.count("text ") > line.count("text "):
            found["\n".join(lines[at : _end_of_block(lines, at)])] += 1
    return found


def _end_of_expression(lines: list[str], start: int) -> int:
    depth = 0
    for at in range(start, len(lines)):
        line = lines[at][lines[at].index("${") :] if at == start else lines[at]
        depth += line.count("{") - line.count("}")
        if depth <= 0:
            return at + 1
    return len(lines)


def _end_of_block(lines: list[str], start: int) -> int:
    mark = "`" if "```" in lines[start] else "~"
    fence = mark * lines[start].count(mark)
    for at in range(start + 1, len(lines)):
        if (line := lines[at].strip(" \t>")).startswith(fence) and not line.strip(mark):
            return at + 1
    return len(lines)
