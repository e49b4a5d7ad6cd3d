"""Finds what a merge left for a person to settle."""

from vaultsync.config import SETTINGS_FILE
from vaultsync.merge.tagging import CONFLICT
from vaultsync.notes.parse import parse_note


def conflict_lines(path: str, text: str) -> list[int]:
    """The first line of each entry tagged #conflict; in the settings, of each such comment."""
    if CONFLICT not in text:
        return []
    if path == SETTINGS_FILE:
        return [n for n, line in enumerate(text.split("\n"), 1) if line.startswith(f"# {CONFLICT}")]
    return [entry.line for entry in parse_note(path, text).entries if CONFLICT[1:] in entry.tags]
