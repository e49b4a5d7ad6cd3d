"""Tells from a folder's files which editor it is kept in."""

import os
from pathlib import Path
from typing import Literal

Dialect = Literal["", "logseq", "dendron"]
"""An editor whose links differ from Obsidian's and SilverBullet's, if any."""

_SILVERBULLET = (
    "index.md",
    "CONFIG.md",
    "SETTINGS.md",
    ".silverbullet.db",
    ".silverbullet.auth.json",
)


def dialect_of(root: Path) -> Dialect:
    if os.path.lexists(root / "dendron.yml"):
        return "dendron"
    return "logseq" if os.path.lexists(root / "logseq" / "config.edn") else ""


def has_obsidian_files(root: Path) -> bool:
    return os.path.isdir(root / ".obsidian")


def has_silverbullet_files(root: Path) -> bool:
    return any(os.path.lexists(root / name) for name in _SILVERBULLET)
