"""The frontmatter of nodes, runs, drafts and decisions: read leniently, and edited in place."""

import datetime
import re
from collections.abc import Mapping

from vaultsync.notes.edit import add_to_field, set_field, yaml_text
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteFile

Fields = Mapping[str, str | bool | datetime.date | list[str] | None]
"""Keys with their new values. None, False and an empty value take a key out."""

_NO = ("", "false", "no", "off", "0", "never", "none")


def line_of(file: NoteFile, key: str, audience: Audience) -> str | None:
    return one_line("; ".join(file.values(key, audience))) or None


def word_of(file: NoteFile, key: str, audience: Audience) -> str:
    return one_line(file.value(key, audience)).lower()


def is_set(file: NoteFile, key: str, audience: Audience) -> bool:
    return word_of(file, key, audience) not in _NO


def place_of(file: NoteFile, key: str) -> int:
    return next((it.line for it in file.note.frontmatter.fields if it.key.lower() == key), 1)


def with_fields(text: str, fields: Fields) -> str:
    """A key keeps its spelling and its comment. Where it is repeated, one is left."""
    for key, value in fields.items():
        present = [it for it in read_frontmatter(text).fields if it.key.lower() == key]
        is_scalar = bool(value) and not isinstance(value, list)
        lines = text.split("\n")
        for field in reversed(present[1:] if is_scalar else present):
            del lines[field.line - 1 : field.end_line]
        text, spelt = "\n".join(lines), present[0].key if present else key
        if isinstance(value, list):
            for item in value:
                text = add_to_field(text, spelt, item)
        elif isinstance(value, str) and value:
            text = set_field(text, spelt, value)
        elif value:
            text = _with_bare(text, spelt, str(value).lower())
    return text


def _with_bare(text: str, key: str, value: str) -> str:
    """In quotes, an editor would show text in place of a date or a checkbox."""
    quoted = rf"(?m)^({re.escape(key)}[ \t]*:[ \t]*){re.escape(yaml_text(value))}"
    return re.sub(quoted, lambda found: found[1] + value, set_field(text, key, value), count=1)
