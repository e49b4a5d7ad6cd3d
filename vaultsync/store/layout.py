"""Recognises how another tool has laid out a folder, so that it is adopted where it lies."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from vaultsync.disk.state_files import read_state
from vaultsync.notes.edit import yaml_text
from vaultsync.privacy.audience import path_key
from vaultsync.settings.config import Layout, parse_settings
from vaultsync.settings.schema import SettingsError


def detected_layout(root: Path) -> dict[str, str]:
    """The roles that are not in their default place. The first sign of each role wins."""
    defaults = asdict(Layout())
    found: dict[str, str] = {}
    for role, place in _signs(root, defaults):
        if _is_valid(role, place):
            found.setdefault(role, place)
    return {role: place for role, place in found.items() if place != defaults[role]}


def _signs(root: Path, defaults: dict[str, str]) -> Iterator[tuple[str, str]]:
    for role, name in (("daily", "daily-notes.json"), ("templates", "templates.json")):
        if (folder := _obsidian_folder(root / ".obsidian" / name)) is not None:
            yield role, folder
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
    """By two of its signs, since any one alone is found in other folders too."""
    persona = [os.path.isfile(root / f"{name}.md") for name in ("SOUL", "IDENTITY", "TOOLS")]
    has_days = _has_days_in_memory(root)
    # Hermes has a SOUL.md too, and many a code project has AGENTS.md and MEMORY.md.
    common = any(os.path.isfile(root / f"{name}.md") for name in ("AGENTS", "MEMORY"))
    return not is_hermes_home(root) and sum([*persona, has_days, common]) >= 2


def openclaw_yaml(root: Path) -> str:
    """The settings under which OpenClaw can go on as before, and no more is told than before."""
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


def _obsidian_folder(file: Path) -> str | None:
    folder = read_state(file, lambda stored: stored.get("folder", ""), None, unreadable_ok=True)
    return folder.strip().strip("/") if isinstance(folder, str) else None


def _as_spelled(root: Path, place: str) -> str | None:
    """`place` as it is spelled on disk, whatever its case."""
    found = root
    for part in place.split("/"):
        try:
            names = [name for name in os.listdir(found) if path_key(name) == path_key(part)]
        except OSError:
            return None
        if not names:
            return None
        found /= part if part in names else min(names)
        if found.is_symlink():
            return None
    return found.relative_to(root).as_posix() if found.is_dir() != place.endswith(".md") else None


def _is_valid(role: str, place: str) -> bool:
    try:
        parse_settings(layout_yaml({role: place}))
    except SettingsError:
        return False
    return True


def layout_yaml(layout: dict[str, str]) -> str:
    return "layout:\n" + "".join(f"  {role}: {yaml_text(at)}\n" for role, at in layout.items())
