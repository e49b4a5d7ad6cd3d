"""The filing rule: each kind of note in its folder, daily notes with their sections, and work and
personal notes apart."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from vaultsync.disk.file_kinds import is_markdown
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.dates import date_of_path
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_generated
from vaultsync.notes.links import without_ending
from vaultsync.notes.parse import Note, parse_note
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.rules.change import Change, Finding
from vaultsync.settings.config import SETTINGS_FILE, Layout, Settings

_SIDE_KEYS = ("area", "scope", "context", "category", "type")
# What git hosts, assistants and SilverBullet look for at the root.
_AT_HOME_IN_ROOT = frozenset(
    """
    readme license licence copying changelog contributing makefile index config settings
    agents claude gemini soul identity tools heartbeat boot bootstrap dreams
    """.split()
)
_TASK_NAME = re.compile(r"T-\d+")
_YEAR_FIRST = re.compile(r"([12]\d{3})(?:[-_. ](\d\d?)[-_. ](\d\d?)|(\d\d)(\d\d))")


@dataclass(frozen=True)
class Misplaced:
    """`home` is the path that the file should have, if that is certain."""

    cause: str
    remedy: str
    home: str | None = None


def filing_rule(change: Change) -> Iterator[Finding]:
    for path, text in change.files.items():
        # A conflict copy lies where its editor put it, and is the markers rule's concern.
        if original_of(path):
            continue
        yield from _check_place(change, path, text)
        if path in change.notes:
            yield from _check_sections(change, path, text)
            yield from _check_sides(change, path, text)


def _check_place(change: Change, path: str, text: str) -> Iterator[Finding]:
    if not (fault := misplaced(path, text, change.settings)):
        return
    origin, old = change.origin(path), change.old(path)
    stayed = bool(old) and posixpath.dirname(origin) == posixpath.dirname(path)
    if not (stayed and misplaced(origin, old, change.settings)):
        allow = "To allow any note here, list the folder under filing.free_folders."
        yield Finding("filing", path, 1, f"{fault.cause} {fault.remedy} {allow}")


def section_key(heading: str) -> str:
    """Normalises a heading, so that `## 📝 log:` is the Log section."""
    return " ".join(re.findall(r"\w+", path_key(heading)))


def missing_sections(text: str, wanted: tuple[str, ...]) -> list[str]:
    present = {section_key(e.text) for e in parse_note("", text).entries if e.kind == "heading"}
    return [name for name in wanted if section_key(name) not in present]


def _check_sections(change: Change, path: str, text: str) -> Iterator[Finding]:
    """Deleting a section is an error. An editor's new, bare note is only warned about."""
    if not is_daily_note(path, change.settings.layout):
        return
    wanted, old = change.settings.filing.daily_sections, change.old(path)
    missing = missing_sections(text, wanted)
    never_there = missing_sections(old, wanted) if old and missing else []
    for name in missing:
        if name not in never_there:
            message = (
                f"The daily note lacks its {name} section. "
                f"Add the heading `## {name}`, or run `vaultsync check --fix`."
            )
            yield Finding("filing", path, 1, message, "error" if old else "warning")


def other_side(path: str, layout: Layout) -> tuple[str, str] | None:
    """For a work path, returns "personal" and its folder. For a personal path, the reverse."""
    if is_under(path, layout.personal):
        return "work", layout.work
    return ("personal", layout.personal) if is_under(path, layout.work) else None


def is_wholly(note: Note, side: str) -> bool:
    """Is the note marked as `side` only? One that is marked as both may lie in either folder."""
    return _side_of((*note.tags, *note.frontmatter.texts(*_SIDE_KEYS))) == side


def _side_of(marks: tuple[str, ...]) -> str | None:
    sides = {mark.lower().partition("/")[0] for mark in marks} & {"work", "personal"}
    return sides.pop() if len(sides) == 1 else None


def _check_sides(change: Change, path: str, text: str) -> Iterator[Finding]:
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


def is_daily_note(path: str, layout: Layout) -> bool:
    is_inside = is_under(path, layout.daily) if layout.daily else "/" not in path
    return is_inside and date_of_path(path) is not None and not _is_set_aside(path, layout)


def misplaced(path: str, text: str, settings: Settings) -> Misplaced | None:
    """Returns why the file does not belong at its path, or None if it does."""
    layout = settings.layout
    folder, name = posixpath.split(path)
    roles = (*layout.hot, layout.troubleshooting, layout.project_list, SETTINGS_FILE)
    if (
        path_key(folder) in map(path_key, settings.filing.free_folders)
        or path_key(path) in map(path_key, roles)
        or "/." in f"/{path}"
        or _is_set_aside(path, layout)
        or is_daily_note(path, layout)
        or is_generated(text)
    ):
        return None
    if not is_markdown(name):
        return _stray(name, None) if not folder else None
    kind, home = _kind(name, text, layout)
    if home and is_under(path, home):
        return None
    in_daily = bool(layout.daily) and is_under(path, layout.daily)
    day = _day_named(without_ending(name))
    if day and (not folder or in_daily or (not home and folder in layout.entity_folders.values())):
        return _belongs_at("A daily note", posixpath.join(layout.daily, f"{day}.md"))
    if home and not _may_hold_any_kind(path, settings):
        inside = f"{posixpath.basename(folder)}/{name}" if kind == "skill" else name
        if not inside.startswith("/"):
            return _belongs_at(f"A note of the kind {kind}", f"{home}/{inside}")
    if in_daily and not _is_in_other_role(path, layout) and path_key(name) != "index.md":
        remedy = "Name it like 2026-01-31.md, or move it to another folder."
        return Misplaced(f"Notes in {layout.daily}/ are named by a real date.", remedy)
    return None if folder else _stray(name, f"{layout.inbox}/{name}")


def _stray(name: str, home: str | None) -> Misplaced | None:
    if name.partition(".")[0].lower() in _AT_HOME_IN_ROOT:
        return None
    fix = f"; `vaultsync check --fix` moves it to {home}" if home else ""
    return Misplaced(
        "This file is stray at the root of the vault.", f"Move it into a folder{fix}.", home
    )


def _belongs_at(what: str, home: str) -> Misplaced:
    remedy = f"Move it to {home}, or run `vaultsync check --fix`."
    return Misplaced(f"{what} does not belong at this path.", remedy, home)


def _homes(layout: Layout) -> dict[str, str]:
    return layout.entity_folders | {
        "meeting": layout.meetings,
        "guide": layout.guides,
        "area": layout.areas,
        "task": layout.tasks,
        "run": layout.runs,
        "draft": layout.drafts,
        "decision": layout.decisions,
        "room": layout.rooms,
        "journal": layout.journal,
        "skill": layout.skills,
    }


def _kind(name: str, text: str, layout: Layout) -> tuple[str, str | None]:
    """Returns the note's kind, by its `type` or else its name, and the folder for that kind."""
    stated = [kind.strip().lower() for kind in read_frontmatter(text).texts("type")]
    is_task = _TASK_NAME.fullmatch(without_ending(name))
    named = "skill" if name == "SKILL.md" else "task" if is_task else ""
    kind = stated[0] if len(stated) == 1 else named
    return kind, _homes(layout).get(kind)


def _is_set_aside(path: str, layout: Layout) -> bool:
    return any(is_under(path, place) for place in (layout.templates, layout.views, "Archive"))


def _may_hold_any_kind(path: str, settings: Settings) -> bool:
    """A note in a private folder is there to be private, and one in the Inbox is unsorted."""
    layout = settings.layout
    places = (layout.inbox, layout.journal, layout.personal, layout.work, *settings.privacy.private)
    return any(is_under(path, place) for place in places)


def _is_in_other_role(path: str, layout: Layout) -> bool:
    """A layout may put other folders inside the one for daily notes."""
    places = (*_homes(layout).values(), layout.inbox, layout.facts, layout.work, layout.personal)
    return any(is_under(path, place) and is_under(place, layout.daily) for place in places)


def _day_named(stem: str) -> date | None:
    """Reads a date only if the year comes first, since 03-04-2026 is ambiguous."""
    with suppress(ValueError):
        if match := _YEAR_FIRST.fullmatch(stem):
            return date(*map(int, filter(None, match.groups())))
    return None
