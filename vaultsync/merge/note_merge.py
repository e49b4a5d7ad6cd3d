"""The three-way merge of a note. The result is the same whichever side is ours."""

import re
from dataclasses import dataclass
from itertools import takewhile

from vaultsync.errors import VaultError
from vaultsync.merge.body import merge_body
from vaultsync.merge.conflict_tags import CONFLICT, PRIVATE
from vaultsync.merge.mapping import MappingMerge, Path, Policy
from vaultsync.merge.three_way import (
    both_changed,
    clean_merge,
    join_lines,
    merge_saved,
    pick_changed,
)
from vaultsync.notes.conflict_markers import ConflictBlock, conflict_blocks
from vaultsync.notes.edit import append_item, set_field
from vaultsync.notes.encoding import normalize_text, one_line, split_lines
from vaultsync.notes.episode_format import message_ids, without_messages
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.settings.yaml_tree import Value, YamlError

_GAVE_WAY = "- Another device had this in the frontmatter:"


def merge_bytes(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """None if both sides changed and one is not text: the caller then keeps both copies."""
    return merge_saved(base, ours, theirs, merge_text)


def merge_text(base: str | None, ours: str, theirs: str, *, rivals: bool = False) -> str:
    """Merges texts whose lines end in LF. With no base, all that they hold counts as added.

    `rivals` is for a base that is not known: lines that look like rewordings then conflict.
    """
    base = base or ""
    if not both_changed(base, ours, theirs):
        return pick_changed(base, ours, theirs)
    first, second = sorted((ours, theirs))
    old, one, other = map(split_note, (base, first, second))
    front, lost = merge_front(old[0], one[0], other[0])
    body = merge_body(old[1], one[1], other[1], rivals=rivals)
    text = join_lines(front + body, base, first, second)
    if (_is_private(first) or _is_private(second)) and not parse_note("", text).private:
        text = _made_private(text)
        lost.append("private: false")
    entries = [entry for entry in map(_entry, sorted(set(lost))) if entry not in text]
    return append_item(text, "\n".join(entries)) if entries else text


def _entry(typed: str) -> str:
    entry = f"{_GAVE_WAY} {_code_span(one_line(typed))} {CONFLICT}"
    return f"{entry} {PRIVATE}" if PRIVATE in typed.lower() else entry


def _is_private(text: str) -> bool:
    """By its own mark. Broken frontmatter hides a note only until someone mends it."""
    if "private" not in text.lower() or read_frontmatter(text).error:
        return False
    return parse_note("", text).private


def _made_private(text: str) -> str:
    fields = read_frontmatter(text).fields
    key = next((field.key for field in fields if field.key.lower() == "private"), "private")
    try:
        return set_field(text, key, "true").replace(f'{key}: "true"', f"{key}: true", 1)
    except VaultError:
        front, body = split_note(text)
        return "\n".join([*front.lines, PRIVATE, "", *body, ""])


def _code_span(text: str) -> str:
    """In code, no editor takes anything for a tag, link, attribute or expression."""
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


_SEPARATORS = {"tags": ", ", "tag": ", ", "aliases": ",", "alias": ",", "cssclasses": ", "}
_GUARDS = ("private", "local_only")
_YAML_LINE = re.compile(r"[\"']?[\w -]++[\"']?:(?:\s|$)|\s++\S")


def _rank(path: Path, value: Value) -> int:
    is_guard = len(path) == 1 and path[0].lower() in _GUARDS
    return is_guard and str(value).lower() not in ("false", "no", "off", "0")


_POLICY = Policy(lambda path: _SEPARATORS.get(path[-1].lower()), _rank, lambda *_: None)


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
    """The frontmatter and the body. With no closing fence, the first ends where YAML does."""
    lines = split_lines(text)
    found = read_frontmatter(text)
    if found.end:
        start, end = found.start, found.end
        return FrontLines(lines[:start], lines[start : end - 1], lines[end - 1 : end]), lines[end:]
    start = found.error[0] if found.error else 0
    block = list(takewhile(_YAML_LINE.match, lines[start:])) if start else []
    return FrontLines(lines[:start], block, []), lines[start + len(block) :]


def merge_front(
    base: FrontLines, first: FrontLines, second: FrontLines
) -> tuple[list[str], list[str]]:
    """The merged lines, and each `key: value` that gave way."""
    if not both_changed(base, first, second):
        return pick_changed(base, first, second).lines, []
    present = [front for front in (first, second) if front.opening]
    opening = pick_changed(base.opening, present[0].opening, present[-1].opening)
    closing = pick_changed(base.closing or None, present[0].closing, present[-1].closing)
    mapping = MappingMerge(_POLICY)
    try:
        block = mapping.merge(base.block, first.block, second.block)
    except YamlError:
        pass
    else:
        merged = FrontLines(opening, block, closing)
        if not merged.read().error or any(front.read().error for front in present):
            lost = [loss.typed for loss in mapping.losses]
            return merged.lines if block or len(present) == 2 else [], lost
    return _by_lines(base, first, second, opening, closing)


def _by_lines(
    base: FrontLines, first: FrontLines, second: FrontLines, opening: list[str], closing: list[str]
) -> tuple[list[str], list[str]]:
    """For YAML that cannot be read by key. Failing this too, one block stays whole."""
    block = clean_merge(base.block, first.block, second.block)
    if block is not None:
        merged = FrontLines(opening, block, closing)
        keys = [line.partition(":")[0] for line in block if ":" in line and line[:1].isalnum()]
        is_no_worse = not merged.read().error or first.read().error or second.read().error
        if is_no_worse and len(set(keys)) == len(keys):
            return merged.lines, []
    loser, winner = sorted((first, second), key=lambda x: (x.read().is_private, x.lines))
    known = {*base.block, *winner.block}
    return winner.lines, [line for line in loser.block if line.strip() and line not in known]


def merge_episode(base: str, ours: str, theirs: str) -> str:
    """Even if the other side has changed it, as a new key does."""
    deleted = message_ids(base) - (message_ids(ours) & message_ids(theirs))
    old, one, other = (without_messages(text, deleted) for text in (base, ours, theirs))
    return merge_text(old, one, other)


def remainder_after_deletion(base: str, kept: str) -> str:
    """What remains of a note that the other side has deleted; "" if nothing was added to it."""
    rest = without_messages(kept, message_ids(base))
    return "" if rest == without_messages(base, message_ids(base)) else rest


def fold_markers(text: str) -> str:
    """`text` with both versions of each conflict block merged, and no marker."""
    text = normalize_text(text) if conflict_blocks(text) else text
    while blocks := conflict_blocks(text):
        lines = text.split("\n")
        base, ours, theirs = _versions(lines, blocks, 0, len(lines))
        if not conflict_blocks(ours):
            return merge_text(base, ours, theirs, rivals=not all(block.base for block in blocks))
        # An outer block's markers are no text to merge, so the inner ones are folded alone.
        for block in reversed(blocks):
            base, ours, theirs = _versions(lines, [block], block.start - 1, block.end)
            folded = merge_text(base, ours, theirs, rivals=not block.base)
            lines[block.start - 1 : block.end] = split_lines(folded)
        text = "\n".join(lines)
    return text


def _versions(lines: list[str], blocks: list[ConflictBlock], start: int, stop: int) -> list[str]:
    """`lines[start:stop]` as the base and each side had them."""
    versions: tuple[list[str], ...] = ([], [], [])
    for block in blocks:
        shown = (
            lines[block.base : block.middle - 1] if block.base else [],
            lines[block.start : (block.base or block.middle) - 1],
            lines[block.middle : block.end - 1],
        )
        for version, own in zip(versions, shown, strict=True):
            version += lines[start : block.start - 1] + own
        start = block.end
    return ["\n".join(version + lines[start:stop]) for version in versions]


def fold_copy(text: str, copy_text: str, base: str | None = None) -> str:
    """`text` with what its conflict copy adds. With no base, nothing counts as deleted."""
    return merge_text(base, text, copy_text, rivals=base is None)
