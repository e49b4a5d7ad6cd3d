"""Merges a note or an episode, and folds in the conflicts that other sync tools leave.

A frontmatter value that loses becomes an entry at the end of the note, tagged #conflict.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from vaultsync.errors import VaultError
from vaultsync.merge.answers import agree_on_answer
from vaultsync.merge.body import merge_body
from vaultsync.merge.conflict_tags import CONFLICT, LOST_VALUE_LABEL, PRIVATE, REWORDED_LABEL
from vaultsync.merge.mapping import KeyPath, MappingMerge, Policy
from vaultsync.merge.three_way import (
    both_changed,
    join_lines,
    merge_by_lines,
    pick_changed,
)
from vaultsync.notes.conflict_markers import ConflictBlock, conflict_blocks
from vaultsync.notes.edit import append_item, set_field
from vaultsync.notes.encoding import normalize_text, one_line, split_lines
from vaultsync.notes.episode_format import message_ids, without_messages
from vaultsync.notes.frontmatter import Frontmatter, is_yes, read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.settings.yaml_tree import Value, YamlError

_SEPARATORS = {"tags": ", ", "tag": ", ", "aliases": ",", "alias": ",", "cssclasses": ", "}
_HIDING_KEYS = ("private", "local_only")
_YAML_LINE = re.compile(r"[\"']?[\w -]++[\"']?:(?:\s|$)|\s++\S")


@dataclass(frozen=True)
class FrontLines:
    """The lines up to the opening fence, between the fences, and of the closing fence."""

    opening: list[str]
    block: list[str]
    closing: list[str]

    @property
    def lines(self) -> list[str]:
        return [*self.opening, *self.block, *self.closing]

    def read(self) -> Frontmatter:
        return read_frontmatter("\n".join([*self.lines, ""]))


def split_note(text: str) -> tuple[FrontLines, list[str]]:
    """The frontmatter and the body. With no closing fence, the body starts where YAML ends."""
    lines = split_lines(text)
    front = read_frontmatter(text)
    if front.end:
        start, end = front.start, front.end
        return FrontLines(lines[:start], lines[start : end - 1], lines[end - 1 : end]), lines[end:]
    start = front.error[0] if front.error else 0
    block = list(takewhile(_YAML_LINE.match, lines[start:])) if start else []
    return FrontLines(lines[:start], block, []), lines[start + len(block) :]


def merge_text(base: str | None, ours: str, theirs: str, *, unknown_base: bool = False) -> str:
    """Merges texts whose lines end in LF. With no base, all that they hold counts as added.

    With `unknown_base`, two added lines that look like rewordings of one line conflict.
    """
    base = base or ""
    if not both_changed(base, ours, theirs):
        return pick_changed(base, ours, theirs)
    first, second, lost_answers = agree_on_answer(base, *sorted((ours, theirs)))
    fronts, bodies = zip(*map(split_note, (base, first, second)), strict=True)
    front, lost, reworded = _merge_frontmatter(*fronts)
    lost += lost_answers
    body = merge_body(*bodies, unknown_base=unknown_base)
    text = join_lines(front + body, base, first, second)
    if (_is_private(first) or _is_private(second)) and not parse_note("", text).private:
        text = _made_private(text)
        lost.append("private: false")
    entries = [_notice(LOST_VALUE_LABEL, value) for value in sorted(set(lost))]
    entries += (_notice(REWORDED_LABEL, *wordings) for wordings in sorted(reworded))
    entries = [entry for entry in entries if entry not in text]
    return append_item(text, "\n".join(entries)) if entries else text


def _notice(label: str, *values: str) -> str:
    entry = f"- {label} {' '.join(map(_code_span, values))} {CONFLICT}"
    return f"{entry} {PRIVATE}" if PRIVATE in " ".join(values).lower() else entry


def _code_span(value: str) -> str:
    """In a code span, no editor reads a tag, link, attribute or expression."""
    text = one_line(value)
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _is_private(text: str) -> bool:
    """Whether the note is marked private. Broken frontmatter hides it too, but is no such mark."""
    note = parse_note("", text) if "private" in text.lower() else None
    return bool(note and note.private and not note.frontmatter.error)


def _made_private(text: str) -> str:
    fields = read_frontmatter(text).fields
    key = next((field.key for field in fields if field.key.lower() == "private"), "private")
    try:
        return set_field(text, key, "true").replace(f'{key}: "true"', f"{key}: true", 1)
    except VaultError:
        front, body = split_note(text)
        return "\n".join([*front.lines, PRIVATE, "", *body, ""])


def _rank(path: KeyPath, value: Value) -> int:
    """A value that makes the note private or local-only wins."""
    return len(path) == 1 and path[0].lower() in _HIDING_KEYS and is_yes(value)


_POLICY = Policy(lambda path: _SEPARATORS.get(path[-1].lower()), _rank, lambda *_: None)


def _merge_frontmatter(
    base: FrontLines, first: FrontLines, second: FrontLines
) -> tuple[list[str], list[str], list[tuple[str, ...]]]:
    """The merged lines, each `key: value` that lost, and the items that both sides reworded."""
    if not both_changed(base, first, second):
        return pick_changed(base, first, second).lines, [], []
    present = [front for front in (first, second) if front.opening]
    opening = pick_changed(base.opening, present[0].opening, present[-1].opening)
    closing = pick_changed(base.closing or None, present[0].closing, present[-1].closing)
    mapping = MappingMerge(_POLICY)
    with suppress(YamlError):
        merged = FrontLines(opening, mapping.merge(base.block, first.block, second.block), closing)
        if not merged.read().error or any(front.read().error for front in present):
            lines = merged.lines if merged.block or len(present) == 2 else []
            return lines, mapping.losses, mapping.rewordings
    # YAML that cannot be merged by key is merged by line. If that fails too, one block is kept.
    if (block := merge_by_lines(base.block, first.block, second.block)) is not None:
        merged = FrontLines(opening, block, closing)
        keys = [line.partition(":")[0] for line in block if ":" in line and line[:1].isalnum()]
        is_no_worse = not merged.read().error or first.read().error or second.read().error
        if is_no_worse and len(set(keys)) == len(keys):
            return merged.lines, [], []
    loser, winner = sorted((first, second), key=lambda side: (side.read().is_private, side.lines))
    known = {*base.block, *winner.block}
    return winner.lines, [line for line in loser.block if line.strip() and line not in known], []


def merge_episode(base: str, ours: str, theirs: str) -> str:
    """A deleted message stays deleted even if the other side changed it, as re-encrypting does."""
    deleted = message_ids(base) - (message_ids(ours) & message_ids(theirs))
    return merge_text(*(without_messages(text, deleted) for text in (base, ours, theirs)))


def remainder_after_deletion(base: str, kept: str) -> str:
    """What remains of an episode that the other side deleted; "" if nothing was added to it."""
    rest = without_messages(kept, message_ids(base))
    return "" if rest == without_messages(base, message_ids(base)) else rest


def fold_markers(text: str) -> str:
    """`text` with both versions of each conflict block merged, and no marker."""
    text = normalize_text(text) if conflict_blocks(text) else text
    while blocks := conflict_blocks(text):
        lines = text.split("\n")
        base, ours, theirs = _versions(lines, blocks, 0, len(lines))
        if not conflict_blocks(ours):
            return merge_text(
                base, ours, theirs, unknown_base=not all(block.base for block in blocks)
            )
        # An outer block's markers are no text to merge, so the inner ones are folded alone.
        for block in reversed(blocks):
            base, ours, theirs = _versions(lines, [block], block.start - 1, block.end)
            folded = merge_text(base, ours, theirs, unknown_base=not block.base)
            lines[block.start - 1 : block.end] = split_lines(folded)
        text = "\n".join(lines)
    return text


def _versions(lines: list[str], blocks: list[ConflictBlock], start: int, stop: int) -> list[str]:
    """`lines[start:stop]` as the base and each side had them."""
    versions: tuple[list[str], ...] = ([], [], [])
    for block in blocks:
        own_lines = (
            lines[block.base : block.middle - 1] if block.base else [],
            lines[block.start : (block.base or block.middle) - 1],
            lines[block.middle : block.end - 1],
        )
        for version, own in zip(versions, own_lines, strict=True):
            version += lines[start : block.start - 1] + own
        start = block.end
    return ["\n".join(version + lines[start:stop]) for version in versions]


def fold_copy(text: str, copy_text: str) -> str:
    """`text` with what its conflict copy adds. There is no base, so nothing counts as deleted."""
    return merge_text(None, text, copy_text, unknown_base=True)
