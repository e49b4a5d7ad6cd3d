"""Surgical edits of a task's note."""

from collections.abc import Callable, Mapping
from datetime import date

from vaultsync.notes.edit import append_item, yaml_text
from vaultsync.session.note_fields import with_fields
from vaultsync.work.tasks import log

Fields = Mapping[str, str | None]
"""Frontmatter keys with their new values. None takes a key out."""

# Quoted, an editor would take these for text instead of a date and a checkbox.
_BARE: dict[str, Callable[[str], date | bool]] = {"due": date.fromisoformat, "private": bool}


def new_note(fields: Fields, item: str) -> str:
    lines = (f"{k}: {v if k in _BARE else yaml_text(v)}\n" for k, v in fields.items() if v)
    return append_item(f"---\n{''.join(lines)}---\n", item, log.SECTION)


def edited(text: str, fields: Fields, item: str | None = None) -> str:
    typed = {key: _BARE[key](it) if it and key in _BARE else it for key, it in fields.items()}
    text = with_fields(text, typed)
    return append_item(text, item, log.SECTION) if item else text
