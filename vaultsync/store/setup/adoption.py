"""Works out settings for an adopted folder, so that nothing moves and no habit breaks a rule."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from vaultsync.disk.editors import has_obsidian_files, has_silverbullet_files
from vaultsync.disk.spelling import Spelling
from vaultsync.disk.state_files import read_state
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.edit import yaml_text
from vaultsync.rules.filing import is_daily_note, misplaced, missing_sections
from vaultsync.settings.config import Filing, Layout, Settings, parse_settings
from vaultsync.settings.schema import SettingsError

# One or two notes out of place are a slip. More are the way that the folder is kept.
_HABIT = 3
_DAILY_NOTES_READ = 10


def detected_layout(root: Path) -> dict[str, str]:
    """Returns the roles that are not in their default place. The first sign of each role wins."""
    defaults = asdict(Layout())
    places: dict[str, str] = {}
    for role, place in _signs(root, defaults):
        if _is_valid(layout_yaml({role: place})):
            places.setdefault(role, place)
    return {role: place for role, place in places.items() if place != defaults[role]}


def _signs(root: Path, defaults: dict[str, str]) -> Iterator[tuple[str, str]]:
    for role, name in (("daily", "daily-notes.json"), ("templates", "templates.json")):
        file = root / ".obsidian" / name
        folder = read_state(file, lambda stored: stored.get("folder", ""), None, unreadable_ok=True)
        if isinstance(folder, str):
            yield role, folder.strip().strip("/")
    for role, default in defaults.items():
        if place := _as_spelled(root, default):
            yield role, place
    if _has_days_in_memory(root) or is_openclaw_workspace(root):
        yield "daily", "memory"
    if is_hermes_home(root):
        yield "memory", "memories/MEMORY.md"
        yield "user", "memories/USER.md"
    if place := _as_spelled(root, "Person"):
        yield "people", place


def _has_days_in_memory(root: Path) -> bool:
    return any((root / "memory").glob("[12]???-??-??*.md"))


def is_openclaw_workspace(root: Path) -> bool:
    """Asks for two of its signs, since any one alone is found in other folders too."""
    persona = [os.path.isfile(root / f"{name}.md") for name in ("SOUL", "IDENTITY", "TOOLS")]
    has_days = _has_days_in_memory(root)
    # Hermes has a SOUL.md too, and many a code project has AGENTS.md and MEMORY.md.
    common = any(os.path.isfile(root / f"{name}.md") for name in ("AGENTS", "MEMORY"))
    return not is_hermes_home(root) and sum([*persona, has_days, common]) >= 2


def openclaw_yaml(root: Path) -> str:
    """Returns settings under which OpenClaw works as before, and nothing more is shared."""
    memory = _as_spelled(root, "MEMORY.md") or "MEMORY.md"
    return (
        "# For OpenClaw. TOOLS.md names this machine's hosts and keys, and .dreams is its cache.\n"
        "local_only: [TOOLS.md, memory/.dreams, .openclaw]\n"
        "# It fills these from your own chats, and does not mark what is private.\n"
        f"privacy:\n  private: [{memory}, memory, DREAMS.md, TOOLS.md]\n"
        "# It does not date its entries.\n"
        "rules:\n  dated: off\n"
    )


def is_hermes_home(root: Path) -> bool:
    return any(os.path.isfile(root / "memories" / name) for name in ("MEMORY.md", "USER.md"))


def _as_spelled(root: Path, place: str) -> str | None:
    """Returns `place` as it is spelled on disk, whatever its case, or None if it is not there."""
    spelled = Spelling(root, any_case=True).of(place)
    is_right_kind = os.path.isfile if place.endswith(".md") else os.path.isdir
    has_no_link = os.path.realpath(root / spelled) == str(root / spelled)
    return spelled if is_right_kind(root / spelled) and has_no_link else None


def _is_valid(settings_yaml: str) -> bool:
    try:
        parse_settings(settings_yaml)
    except SettingsError:
        return False
    return True


def layout_yaml(layout: dict[str, str]) -> str:
    return "layout:\n" + "".join(f"  {role}: {yaml_text(at)}\n" for role, at in layout.items())


def filing_yaml(root: Path, notes: Mapping[str, str], settings: Settings) -> str:
    """Returns the `filing` settings that fit the folder, or "" if the defaults do."""
    lines = []
    free = [yaml_text(folder or "/") for folder in _free_folders(root, notes, settings)]
    if valid := [name for name in free if _is_valid(f"filing:\n  free_folders: [{name}]\n")]:
        lines.append(f"  free_folders: [{', '.join(valid)}]\n")
    if _has_other_daily_notes(root, notes, settings):
        lines.append("  daily_sections: []\n")
    return "".join(["filing:\n", *lines]) if lines else ""


def _free_folders(root: Path, notes: Mapping[str, str], settings: Settings) -> list[str]:
    counts = Counter(
        posixpath.dirname(path)
        for path, text in notes.items()
        if not original_of(path) and misplaced(path, text, settings)
    )
    free = {folder for folder, count in counts.items() if count >= _HABIT}
    # Both editors put a new note at the root, unless Obsidian is told otherwise.
    elsewhere = _obsidian(root, "app.json").get("newFileLocation") == "folder"
    if (has_obsidian_files(root) and not elsewhere) or has_silverbullet_files(root):
        free.add("")
    name_format = str(_obsidian(root, "daily-notes.json").get("format") or "YYYY-MM-DD")
    if "YYYY-MM-DD" not in name_format or settings.layout.daily == "memory":
        # OpenClaw keeps notes on topics beside those of each day.
        free.add(settings.layout.daily)
    return sorted(free)


def _has_other_daily_notes(root: Path, notes: Mapping[str, str], settings: Settings) -> bool:
    days = sorted(path for path in notes if is_daily_note(path, settings.layout))
    if not days:
        return os.path.lexists(root / ".obsidian" / "daily-notes.json")
    sections = Filing().daily_sections
    latest = days[-_DAILY_NOTES_READ:]
    return all("Log" in missing_sections(notes[path], sections) for path in latest) or (
        len(days) >= _HABIT and all(missing_sections(notes[path], sections) for path in latest)
    )


def _obsidian(root: Path, name: str) -> dict[str, object]:
    return read_state(root / ".obsidian" / name, dict, {}, unreadable_ok=True)
