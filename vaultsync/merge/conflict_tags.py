"""Adds, finds and removes the #conflict and #private tags that a merge leaves in a note."""

import re

from vaultsync.notes.conflict_markers import CONFLICT_TAG
from vaultsync.notes.inline import read_inline
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.settings.config import SETTINGS_FILE

CONFLICT = "#conflict"
PRIVATE = "#private"
# A code block is tagged on a line above it, which needs words: a paragraph of nothing but tags
# would tag the whole note.
LABEL = "The block below:"
LABEL_LINE = re.compile(rf"[ \t>]*+{LABEL}(?: (?:{CONFLICT_TAG}|{PRIVATE}))++[ \t]*")
LOST_VALUE_LABEL = "Another device had this in the frontmatter:"
REWORDED_LABEL = "Two devices reworded one item in the frontmatter:"

_NOTICES = (LOST_VALUE_LABEL, REWORDED_LABEL, "Another device made it ", "It was made to wait on ")
_TAG = re.compile(f" {CONFLICT_TAG}")
_BEFORE_BREAK = re.compile(rf"(?P<tag>{CONFLICT_TAG}) (?=\\)")
_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]++$")
_ROW_END = re.compile(r" ?(?<!\\)\|$")
_CLOSERS = {"heading": re.compile(r" #++$"), "row": _ROW_END, "table": _ROW_END}
_HARD_BREAK = re.compile(r"(?<!\\)\\$")


def with_tag(kind: str, text: str, tag: str) -> str:
    """Adds `tag` once to a unit's text, where it parses as a tag and breaks no Markdown."""
    line, newline, rest = text.partition("\n")
    if kind == "block" and not LABEL_LINE.fullmatch(line):
        margin = line[: len(line) - len(line.lstrip(" \t>"))]
        if line[len(margin) :].startswith(("```", "~~~")):
            return f"{margin}{LABEL} {tag}\n{text}"
        return f"{LABEL} {tag}\n\n{text}"
    if _has_tag(line, tag):
        return text
    words = line.rstrip()
    closer = _BLOCK_ID.search(words) or _CLOSERS.get(kind, _HARD_BREAK).search(words)
    at = len(words[: closer.start()].rstrip()) if closer else len(words)
    space = " " if line[at : at + 1] == "\\" else ""
    return f"{line[:at]} {tag}{space}{line[at:]}{newline}{rest}"


def _has_tag(text: str, tag: str) -> bool:
    return tag in text and tag[1:] in read_inline(text).tags


def without_conflict_tag(kind: str, text: str) -> str:
    """`text` as it was before a merge tagged it as a conflict."""
    if "#" not in text:
        return text
    line, newline, rest = text.partition("\n")
    if kind == "block":
        return rest.removeprefix("\n") if LABEL_LINE.fullmatch(line) else text
    if not _has_tag(line, CONFLICT):
        return text
    return _TAG.sub("", _BEFORE_BREAK.sub(r"\g<tag>", line)) + newline + rest


def is_conflict(text: str) -> bool:
    return _has_tag(text.partition("\n")[0], CONFLICT)


def is_notice(text: str) -> bool:
    """Whether a tagged line tells of a conflict elsewhere, and is no version of a line."""
    return text.startswith(_NOTICES)


def conflict_number(text: str) -> int:
    """The number that the versions of one line share, as in `#conflict(2)`, or else 0."""
    numbers = _TAG.findall(text.partition("\n")[0])
    return int(numbers[-1] or 0) if numbers else 0


def with_number(text: str, number: int) -> str:
    """Numbers the text's #conflict tag, or with 0 takes its number off."""
    if not (tags := list(_TAG.finditer(text.partition("\n")[0]))):
        return text
    tag = f" {CONFLICT}({number})" if number else f" {CONFLICT}"
    return text[: tags[-1].start()] + tag + text[tags[-1].end() :]


def split_block_id(text: str) -> tuple[str, str]:
    """`text` without Obsidian's closing ` ^id`, and that id."""
    block_id = _BLOCK_ID.search(text.rstrip()) if "^" in text and "\n" not in text else None
    return (text[: block_id.start()], block_id[0]) if block_id else (text, "")


def conflict_lines(path: str, text: str) -> list[int]:
    """The first line of each entry tagged #conflict; in the settings, of each such comment."""
    if CONFLICT not in text:
        return []
    if path == SETTINGS_FILE:
        return [n for n, line in enumerate(text.split("\n"), 1) if line.startswith(f"# {CONFLICT}")]
    return [entry.line for entry in parse_note(path, text).entries if _is_tagged(entry)]


def _is_tagged(entry: Entry) -> bool:
    """`entry.tags` will not do: it is empty for deeply indented items and SilverBullet's output."""
    is_fenced = entry.kind == "code" and any(fence in entry.text for fence in ("```", "~~~"))
    return not is_fenced and entry.kind != "field" and _has_tag(entry.text, CONFLICT)
