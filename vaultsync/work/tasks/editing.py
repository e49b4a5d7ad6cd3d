"""Surgical edits of a task's note."""

import re
from collections.abc import Mapping

from vaultsync.notes.edit import append_item, set_field, yaml_text
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.work.tasks import log

Fields = Mapping[str, str | None]
"""Frontmatter keys with their new values. None takes a key out."""

# Quoted, an editor would take these for text instead of a date and a checkbox.
_BARE = ("due", "private")


def new_note(fields: Fields, item: str) -> str:
    lines = (f"{k}: {v if k in _BARE else yaml_text(v)}\n" for k, v in fields.items() if v)
    return append_item(f"---\n{''.join(lines)}---\n", item, log.SECTION)


def edited(text: str, fields: Fields, item: str | None = None) -> str:
    for key, value in fields.items():
        text = _with_field(text, key, value)
    return append_item(text, item, log.SECTION) if item else text


def _with_field(text: str, key: str, value: str | None) -> str:
    """The key keeps its spelling. Where it is repeated, one is left."""
    present = [field for field in read_frontmatter(text).fields if field.key.lower() == key]
    lines = text.split("\n")
    for field in reversed(present if value is None else present[1:]):
        del lines[field.line - 1 : field.end_line]
    text = "\n".join(lines)
    if value is None:
        return text
    spelt = present[0].key if present else key
    text = set_field(text, spelt, value)
    if key in _BARE:
        quoted = rf'(?m)^({re.escape(spelt)}\s*:\s*)"({re.escape(value)})"'
        return re.sub(quoted, r"\1\2", text, count=1)
    return text
