"""Tells from a folder's files which editor it is kept in."""

import os
from pathlib import Path

_SILVERBULLET = ("index.md", "CONFIG.md", "SETTINGS.md", ".silverbullet.db")


def has_obsidian_files(root: Path) -> bool:
    return os.path.isdir(root / ".obsidian")


def has_silverbullet_files(root: Path) -> bool:
    return any(os.path.lexists(root / name) for name in _SILVERBULLET)
