"""Finds and reads the YAML block at the top of a note."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from frontmatter.default_handlers import YAMLHandler

from vaultsync.disk.decoding import valid_text
from vaultsync.notes.dates import ISO_DATE, iso_date
from vaultsync.settings.yaml_tree import Field, Value, YamlError, read_fields

# The stock boundary also swallows blank lines, which would shift every line number.
_HANDLER = YAMLHandler(fm_boundary=re.compile(r"^-{3,}+[ \t]*+$", re.MULTILINE))
_STARTS_WITH_KEY = re.compile(r"[\s\ufeff]*+(-{3,}+)[ \t]*+\n[\"']?[\w -]++[\"']?:(?:\s|$)")


@dataclass(frozen=True)
class Frontmatter:
    """Lines count from the top of the note. `start` and `end` are the two fences; 0 if none."""

    fields: tuple[Field, ...] = ()
    start: int = 0
    end: int = 0
    error: tuple[int, str] | None = None

    def texts(self, *keys: str) -> list[str]:
        """Every scalar under these keys, whatever their case."""
        return [t for f in self.fields if f.key.lower() in keys for t in scalars(f.value)]

    def first(self, key: str) -> str:
        return next(iter(self.texts(key)), "").strip()

    @property
    def is_private(self) -> bool:
        """Fails closed: any value but a plain no is private, and so is a block that is broken."""
        marks = (field.value for field in self.fields if field.key.lower() == "private")
        return bool(self.error) or any(map(is_yes, marks))


def is_yes(value: Value) -> bool:
    return str(value).lower() not in ("false", "no", "off", "0")


def scalars(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars(item)


def as_list(text: str, separators: str = ",") -> list[str]:
    """The items of a list that came as text: `a, b` or `["a", "b"]`."""
    text = text.strip()
    if text.startswith("[") and not text.startswith("[[") and text.endswith("]"):
        try:
            read = (valid_text(str(item)) for item in json.loads(text))
            return [item.strip() for item in read if item.strip()]
        except (ValueError, RecursionError):
            text = text[1:-1]
    items = (item.strip().strip("\"'") for item in re.split(f"[{separators}]", text))
    return [item for item in items if item]


def read_frontmatter(text: str) -> Frontmatter:
    starts_with_key = _STARTS_WITH_KEY.match(text)
    top = text[starts_with_key.start(1) :] if starts_with_key else text
    if not _HANDLER.detect(top):
        return Frontmatter()
    start = text.count("\n", 0, len(text) - len(top)) + 1
    try:
        block, _ = _HANDLER.split(top)
    except ValueError:
        # With no key under it, a lone `---` is just a horizontal rule.
        return Frontmatter(error=(start, "it has no closing ---") if starts_with_key else None)
    end = start + block.count("\n")
    try:
        parsed = read_fields(block)
    except YamlError as error:
        return Frontmatter((), start, end, (min(start + error.line - 1, end - 1), str(error)))
    fields = tuple(
        replace(f, line=f.line + start - 1, end_line=f.end_line + start - 1) for f in parsed
    )
    impossible_dates = (
        (field.line, f"{value} is not a date in the calendar")
        for field in fields
        for value in scalars(field.value)
        if ISO_DATE.fullmatch(value) and not iso_date(value)
    )
    return Frontmatter(fields, start, end, next(impossible_dates, None))
