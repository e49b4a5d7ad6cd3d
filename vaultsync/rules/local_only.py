"""Which files stay on this device: searchable, never committed, and judged by no rule."""

import re
from fnmatch import fnmatchcase

from vaultsync.disk.file_kinds import is_markdown
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.settings.config import SETTINGS_FILE, Settings

RULE = "local-only"

_MARK = re.compile(
    r"""^["']?local[_-]only["']?[ \t]*+:(?![ \t"']*+(?:false|no|off|0)\b)""", re.I | re.M
)


def is_local_only(path: str, text: str, settings: Settings) -> bool:
    return is_listed(path, settings) or (is_markdown(path) and has_local_only_mark(text))


def is_listed(path: str, settings: Settings) -> bool:
    """Does the `local_only` setting name the file, a folder above it, or its original?"""
    if not settings.local_only:
        return False
    if (original := original_of(path)) and is_listed(original, settings):
        return True
    key = path_key(path)
    return path != SETTINGS_FILE and any(
        is_under(path, pattern) or fnmatchcase(key, glob) or fnmatchcase(key, f"{glob}/*")
        for pattern in settings.local_only
        for glob in {path_key(pattern), path_key(pattern).replace("**/", "")}
    )


def has_local_only_mark(text: str) -> bool:
    """Fails closed: anything but a plain no is a yes, even in frontmatter that does not parse."""
    if "---" not in text[:200] or not _MARK.search(text):
        return False
    front = read_frontmatter(text)
    block = text.split("\n")[: front.end] if front.end or not front.error else [text]
    return bool(_MARK.search("\n".join(block)))
