"""Each kind of note in its folder, daily notes with their sections, work and personal apart."""

import posixpath
import re
from collections.abc import Iterator

from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.parse import Note, parse_note
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.rules.change import Change, Finding, Level
from vaultsync.rules.places import is_daily_note, misplaced
from vaultsync.settings.config import Layout

_SIDE_KEYS = ("area", "scope", "context", "category", "type")


def judge(change: Change) -> Iterator[Finding]:
    for path, text in change.files.items():
        # A conflict copy lies where its editor put it, and is the markers rule's concern.
        if original_of(path):
            continue
        yield from _place(change, path, text)
        if path in change.notes:
            yield from _sections(change, path, text)
            yield from _sides(change, path, text)


def _place(change: Change, path: str, text: str) -> Iterator[Finding]:
    if not (fault := misplaced(path, text, change.settings)):
        return
    origin, old = change.origin(path), change.old(path)
    stayed = bool(old) and posixpath.dirname(origin) == posixpath.dirname(path)
    if not (stayed and misplaced(origin, old, change.settings)):
        allow = "To allow any note here, list the folder under filing.free_folders."
        yield Finding("filing", path, 1, f"{fault.cause} {fault.remedy} {allow}")


def section_key(heading: str) -> str:
    """`## 📝 log:` is the Log section."""
    return " ".join(re.findall(r"\w+", path_key(heading)))


def missing_sections(text: str, wanted: tuple[str, ...]) -> list[str]:
    present = {section_key(e.text) for e in parse_note("", text).entries if e.kind == "heading"}
    return [name for name in wanted if section_key(name) not in present]


def _sections(change: Change, path: str, text: str) -> Iterator[Finding]:
    """Deleting a section is an error. An editor's new, bare note is only warned about."""
    if not is_daily_note(path, change.settings.layout):
        return
    wanted, old = change.settings.filing.daily_sections, change.old(path)
    if not (missing := missing_sections(text, wanted)):
        return
    never_there = missing_sections(old, wanted) if old else []
    level: Level = "error" if old else "warning"
    for name in missing:
        if name not in never_there:
            message = (
                f"The daily note lacks its {name} section. "
                f"Add the heading `## {name}`, or run `vaultsync check --fix`."
            )
            yield Finding("filing", path, 1, message, level)


def other_side(path: str, layout: Layout) -> tuple[str, str] | None:
    """For a path in the work or personal folder: the tag that does not belong, and its folder."""
    if is_under(path, layout.personal):
        return "work", layout.work
    return ("personal", layout.personal) if is_under(path, layout.work) else None


def is_wholly(note: Note, side: str) -> bool:
    """A note that is marked as both is at home in either folder."""
    marks = (*note.tags, *note.frontmatter.texts(*_SIDE_KEYS))
    return _side_of(marks) == side


def _side_of(marks: tuple[str, ...]) -> str | None:
    sides = {mark.lower().partition("/")[0] for mark in marks} & {"work", "personal"}
    return sides.pop() if len(sides) == 1 else None


def _sides(change: Change, path: str, text: str) -> Iterator[Finding]:
    layout = change.settings.layout
    if not (other := other_side(path, layout)) or other[0] not in text.lower():
        return
    side, folder = other
    note, old = parse_note(path, text), parse_note(path, change.old(path))
    remedy = f"Work and personal notes are kept apart: move it to {folder}/, or drop the tag."
    if is_wholly(note, side):
        if not is_wholly(old, side) or other_side(change.origin(path), layout) != other:
            yield Finding("filing", path, 1, f"This note is marked {side}. {remedy}")
        return
    known = {entry.text for entry in old.entries}
    for entry in note.entries:
        if _side_of(entry.tags) == side and entry.text not in known:
            yield Finding("filing", path, entry.line, f"This entry is tagged #{side}. {remedy}")
