"""Puts an edit of the visible text back into the file, around the lines that were hidden."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.language.sentences import closes_fence
from vaultsync.notebook.note_access import may_read
from vaultsync.notebook.note_view import DECRYPTED_MARK, VisibleText, visible_text
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import (
    CONTROL_CHARACTERS,
    matching_lines,
    one_line,
    split_lines,
    without_control_characters,
)
from vaultsync.privacy.secrets import MASK
from vaultsync.rules.local_only import is_local_only
from vaultsync.screening.screener import Screener, inert_lines
from vaultsync.session.call import Call
from vaultsync.store.files import too_large

_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])\s")
_Line = tuple[str, bool]
"""A line of the new file, and whether it was hidden."""


def checked_text(path: str, text: str) -> str:
    if len(text) > limits.NOTE_BYTES:
        raise too_large(path)
    if not (text := without_control_characters(text)).strip():
        raise VaultError("The text is empty, so nothing was written. Give the words to keep.")
    return text


def with_addition(text: str, addition: str, heading: str | None) -> str:
    """Adds Markdown at the end of the section, which is made if it is missing, or of the note."""
    addition = addition.strip("\n")
    section = one_line(heading or "").lstrip("# ") or None
    mark = "\0"
    above, _, below = append_item(text, mark, section).rpartition(mark)
    # Right below a list item, anything but another item would be read as the rest of it.
    needs_gap = not _ITEM.match(addition) and above.strip() and not above.endswith(("\n\n", "§\n"))
    return above + "\n" * bool(needs_gap) + addition + below


def with_visible_text(call: Call, path: str, old: VisibleText, text: str) -> str:
    """The whole new file, in which the caller sees `text`."""
    sent = split_lines(text)
    kept = matching_lines([CONTROL_CHARACTERS.sub("", line) for line in old.lines], sent)
    origins = kept | _moved_lines(old, sent, kept)
    unmasked = [old.stored[at] for at in old.places]
    # A line that was there keeps its stored text. What stays on this device may hold anything.
    is_local = is_local_only(path, text, call.settings)
    admitted = inert_lines(sent) if is_local else Screener(call).note_lines(sent, origins)
    lines = [unmasked[origins[n]] if n in origins else new for n, new in enumerate(admitted)]
    added = [line for n, line in enumerate(sent) if n not in origins]
    if DECRYPTED_MARK in old.text and any(DECRYPTED_MARK in line for line in added):
        raise VaultError(
            f"A line with {DECRYPTED_MARK}…] would be stored unencrypted, so nothing was written. "
            "Leave that line exactly as it is, or delete it."
        )
    masked = {n for n, line in enumerate(old.lines) if line != unmasked[n]}
    drops_masked = not masked.issubset(origins.values())
    if drops_masked and (not call.audience.is_owner or any(MASK in line for line in added)):
        raise VaultError(
            f"A line with {MASK} holds a value that is not shown, which this would lose. "
            "Nothing was written. Leave that line exactly as it is."
        )
    if _editor_code(lines) - _editor_code(unmasked):
        raise VaultError(
            f"That would add to, or change, code that an editor runs in {path}, so nothing was "
            "written. Leave its ${...} expressions, HTML and space-lua blocks as they are."
        )
    secret_lines = {unmasked[n] for n in masked if MASK in old.lines[n]} - set(old.lines)
    ending = "\n" * (old.ends_in_newline or not old.stored or text.endswith("\n"))
    for candidate in _arrangements(old, lines, kept):
        whole = "\n".join(line for line, _ in candidate) + ending
        new = visible_text(call, path, whole) if may_read(call, path, whole) else None
        if new and _hides_the_same(candidate, new) and secret_lines.isdisjoint(new.lines):
            return whole
    raise VaultError(
        f"That would change what is private in {path}, so nothing was written. "
        "Mark nothing as private, and keep the note's structure."
    )


def _moved_lines(old: VisibleText, sent: list[str], kept: dict[int, int]) -> dict[int, int]:
    """For each sent line that stood elsewhere in the old text, its place there."""
    unused: dict[str, list[int]] = defaultdict(list)
    for at in sorted(set(range(len(old.lines))) - set(kept.values()), reverse=True):
        unused[old.lines[at]].append(at)
    return {n: unused[line].pop() for n, line in enumerate(sent) if n not in kept and unused[line]}


def _arrangements(
    old: VisibleText, lines: list[str], kept: dict[int, int]
) -> Iterator[list[_Line]]:
    """The ways to put the hidden lines back among the new `lines`, best first. Each hidden run goes
    right after the line that it followed or right before the next, with or without gaps."""
    edges = [-1, *old.places, len(old.stored)]
    runs = {n: old.stored[a + 1 : b] for n, (a, b) in enumerate(pairwise(edges)) if b > a + 1}
    now_at = {at: n for n, at in kept.items()} | {-1: -1}
    following, nearest = {}, len(lines)
    for at in range(len(old.lines), -1, -1):
        following[at] = nearest = now_at.get(at, nearest)
    for with_gaps, late in product((False, True), (None, True, False)):
        before: dict[int, list[str]] = defaultdict(list)
        for at, run in runs.items():
            # A private heading or paragraph would swallow the new lines below it.
            is_late = not _ITEM.match(run[0]) if late is None else late
            place = following[at] if is_late or at - 1 not in now_at else now_at[at - 1] + 1
            before[place] += ["", *run, ""] if with_gaps else run
        candidate: list[_Line] = []
        for n in range(len(lines) + 1):
            candidate += [(line, True) for line in before.get(n, ())]
            candidate += [(line, False) for line in lines[n : n + 1]]
        yield candidate


def _hides_the_same(candidate: list[_Line], new: VisibleText) -> bool:
    visible = set(new.places)
    return all(
        (at in visible) != was_hidden
        for at, (line, was_hidden) in enumerate(candidate)
        if re.search(r"\w", line) or (was_hidden and line.strip(" \t|:->§"))
    )


def _editor_code(lines: list[str]) -> Counter[str]:
    """Counts what an editor would run: expressions, HTML, and blocks like space-lua."""
    code: Counter[str] = Counter()
    for at, (line, inert_line) in enumerate(zip(lines, inert_lines(lines), strict=True)):
        if inert_line.count("${") < line.count("${"):
            code["\n".join(lines[at : _end_of_expression(lines, at)])] += 1
        elif inert_line.count("&#60;") > line.count("&#60;"):
            code[line] += 1
        elif inert_line.count("text ") > line.count("text "):
            code["\n".join(lines[at : _end_of_block(lines, at)])] += 1
    return code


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
        if closes_fence(lines[at], fence):
            return at + 1
    return len(lines)
