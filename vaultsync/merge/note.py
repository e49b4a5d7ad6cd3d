"""The three-way merge of a note. The result is the same whichever side is ours."""

import re

from vaultsync.errors import VaultError
from vaultsync.merge.body import merge_body
from vaultsync.merge.choice import changed, clash
from vaultsync.merge.front import merge_front, split_note
from vaultsync.merge.saved import join_lines, merge_saved
from vaultsync.merge.tagging import CONFLICT, PRIVATE
from vaultsync.notes.edit import append_item, set_field
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.inert import one_line
from vaultsync.notes.parse import parse_note

_GAVE_WAY = "- Another device had this in the frontmatter:"


def merge_bytes(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """None if both sides changed and one is not text: the caller then keeps both copies."""
    return merge_saved(base, ours, theirs, merge_text)


def merge_text(base: str | None, ours: str, theirs: str, *, rivals: bool = False) -> str:
    """Merges texts whose lines end in LF. With no base, all that they hold counts as added.

    `rivals` is for a base that is not known: lines that look like rewordings then conflict.
    """
    base = base or ""
    if not clash(base, ours, theirs):
        return changed(base, ours, theirs)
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
