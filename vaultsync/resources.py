"""Finds the folders that ship with the package, and the command that runs it."""

import sys
from pathlib import Path

# It is defined here so that a vault can be found without loading the code that reads settings.
SETTINGS_FILE = "vaultsync.yaml"


def shipped(name: str) -> Path:
    """A wheel carries the folder under _data/; a checkout has it at its top level."""
    package = Path(__file__).parent
    installed = package / "_data" / name
    return installed if installed.is_dir() else package.parent / name


def vaultsync_command(root: Path, *arguments: str) -> list[str]:
    """-P keeps a file in the caller's working folder from being taken for a module."""
    return [sys.executable, "-P", "-m", "vaultsync", "-C", str(root), *arguments]
