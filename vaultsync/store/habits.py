"""Works out how an adopted folder is filed, so that going on as before breaks no rule."""

import os
import posixpath
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from vaultsync.disk.state_files import read_state
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.edit import yaml_text
from vaultsync.rules.filing import missing_sections
from vaultsync.rules.places import is_daily_note, misplaced
from vaultsync.settings.config import Filing, Settings, parse_settings
from vaultsync.settings.schema import SettingsError

# One or two notes out of place are a slip. More are the way that the folder is kept.
_HABIT = 3
_DAILY_NOTES_READ = 10
_SILVERBULLET = ("index.md", "CONFIG.md", "SETTINGS.md", ".silverbullet.db")


def filing_yaml(root: Path, notes: Mapping[str, str], settings: Settings) -> str:
    """The `filing` settings that fit the folder; empty if the defaults do."""
    lines = []
    if folders := [f for f in _free_folders(root, notes, settings) if _is_valid(f)]:
        lines.append(f"  free_folders: [{', '.join(yaml_text(f or '/') for f in folders)}]\n")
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
    if (os.path.isdir(root / ".obsidian") and not elsewhere) or any(
        os.path.lexists(root / name) for name in _SILVERBULLET
    ):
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


def _is_valid(folder: str) -> bool:
    try:
        parse_settings(f"filing:\n  free_folders: [{yaml_text(folder)}]\n")
    except SettingsError:
        return False
    return True
