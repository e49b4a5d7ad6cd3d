"""Reads frontmatter leniently and edits it in place, for the notes of work and of rooms."""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping

from vaultsync.notes.edit import add_to_field, set_field, yaml_text
from vaultsync.notes.encoding import one_line
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteFile

Fields = Mapping[str, str | bool | datetime.date | list[str] | None]
"""Keys with their new values. None, False and an empty value take a key out."""

_FALSE_WORDS = ("", "false", "no", "off", "0", "never", "none")


class FieldReader:
    """The frontmatter of a note that an audience may see. Keys match whatever their case."""

    def __init__(self, file: NoteFile, audience: Audience) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        for entry in file.entries(audience):
            for key, value in entry.attributes if entry.kind == "field" else ():
                self._values[key.lower()].append(value)

    def all(self, key: str) -> list[str]:
        return self._values[key]

    def nonblank(self, key: str) -> list[str]:
        return [" ".join(value.split()) for value in self.all(key) if value.strip()]

    def first(self, key: str) -> str:
        return next(iter(self.all(key)), "").strip()

    def joined(self, key: str) -> str | None:
        return one_line("; ".join(self.all(key))) or None

    def word(self, key: str) -> str:
        return one_line(self.first(key)).lower()

    def is_set(self, key: str) -> bool:
        return self.word(key) not in _FALSE_WORDS

    def room(self, key: str) -> str | None:
        """`garden`, `#garden` and `[[Rooms/garden]]` all name the room garden."""
        return readable(one_line(self.first(key))).lstrip("#").strip() or None


def line_of_key(file: NoteFile, key: str) -> int:
    fields = file.note.frontmatter.fields
    return next((field.line for field in fields if field.key.lower() == key), 1)


def with_fields(text: str, fields: Fields) -> str:
    """Sets the keys. Each keeps its spelling and its comment, and a repeated one is left once."""
    for key, value in fields.items():
        present = [field for field in read_frontmatter(text).fields if field.key.lower() == key]
        is_scalar = bool(value) and not isinstance(value, list)
        lines = text.split("\n")
        for field in reversed(present[1:] if is_scalar else present):
            del lines[field.line - 1 : field.end_line]
        text, spelling = "\n".join(lines), present[0].key if present else key
        if isinstance(value, list):
            for item in value:
                text = add_to_field(text, spelling, item)
        elif isinstance(value, str) and value:
            text = set_field(text, spelling, value)
        elif value:
            text = _with_unquoted(text, spelling, str(value).lower())
    return text


def _with_unquoted(text: str, key: str, value: str) -> str:
    """In quotes, an editor would show text in place of a date or a checkbox."""
    quoted = rf"(?m)^({re.escape(key)}[ \t]*:[ \t]*){re.escape(yaml_text(value))}"
    return re.sub(quoted, lambda match: match[1] + value, set_field(text, key, value), count=1)
