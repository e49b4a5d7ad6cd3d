"""Where each kind of note belongs."""

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from vaultsync.notes.dates import date_of_path
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_generated
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.settings.config import SETTINGS_FILE, Layout, Settings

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


def is_daily_note(path: str, layout: Layout) -> bool:
    is_inside = is_under(path, layout.daily) if layout.daily else "/" not in path
    return is_inside and date_of_path(path) is not None and not _is_set_aside(path, layout)


def misplaced(path: str, text: str, settings: Settings) -> Misplaced | None:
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
    if name[-3:].lower() != ".md":
        return _stray(name, None) if not folder else None
    kind, home = _kind(name, text, layout)
    if home and is_under(path, home):
        return None
    in_daily = bool(layout.daily) and is_under(path, layout.daily)
    day = _day_named(name[:-3])
    if day and (not folder or in_daily or (not home and folder in layout.entity_folders.values())):
        return _moved("A daily note", posixpath.join(layout.daily, f"{day}.md"))
    if home and not _may_hold_any_kind(path, settings):
        inside = f"{posixpath.basename(folder)}/{name}" if kind == "skill" else name
        if not inside.startswith("/"):
            return _moved(f"A note of the kind {kind}", f"{home}/{inside}")
    if in_daily and not _is_in_other_role(path, layout) and path_key(name) != "index.md":
        remedy = "Name it like 2026-01-31.md, or move it to another folder."
        return Misplaced(f"Notes in {layout.daily}/ are named by a real date.", remedy)
    return None if folder else _stray(name, f"{layout.inbox}/{name}")


def _stray(name: str, home: str | None) -> Misplaced | None:
    if name.partition(".")[0].lower() in _AT_HOME_IN_ROOT:
        return None
    remedy = "Move it into a folder"
    remedy += f"; `vaultsync check --fix` moves it to {home}." if home else "."
    return Misplaced("This file is stray at the root of the vault.", remedy, home)


def _moved(what: str, home: str) -> Misplaced:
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
    """What the note's `type` says, else what its name says; and the folder for that kind."""
    stated = [kind.strip().lower() for kind in read_frontmatter(text).texts("type")]
    named = "skill" if name == "SKILL.md" else "task" if _TASK_NAME.fullmatch(name[:-3]) else ""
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
    """Only with the year first: 03-04-2026 is two different days."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(stem):
            return date(*map(int, filter(None, found.groups())))
    return None
