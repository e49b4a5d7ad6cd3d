"""Finds what a merge left for a person to settle."""

from vaultsync.merge.tagging import CONFLICT
from vaultsync.notes.inline import read_inline
from vaultsync.notes.note import Entry
from vaultsync.notes.parse import parse_note
from vaultsync.settings.config import SETTINGS_FILE


def conflict_lines(path: str, text: str) -> list[int]:
    """The first line of each entry tagged #conflict; in the settings, of each such comment."""
    if CONFLICT not in text:
        return []
    if path == SETTINGS_FILE:
        return [n for n, line in enumerate(text.split("\n"), 1) if line.startswith(f"# {CONFLICT}")]
    return [entry.line for entry in parse_note(path, text).entries if _is_tagged(entry)]


def _is_tagged(entry: Entry) -> bool:
    """Reads the text itself: a deeply indented item and SilverBullet's output list no tags."""
    is_fenced = entry.kind == "code" and any(fence in entry.text for fence in ("```", "~~~"))
    if is_fenced or entry.kind == "field" or CONFLICT not in entry.text:
        return False
    return CONFLICT[1:] in read_inline(entry.text).tags
