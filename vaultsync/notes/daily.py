"""The daily note: where it lies, what it starts as, and the lines that are collected into it.

A collected line, such as a to-do from a feed, ends in a mark: `[id: todo-a1b2c3d4e-0] [v: 9f3a]`.
The id is its key. It names the kind, the item and one occurrence of the item, and lets a merge pair
the line's versions. `v` is a checksum, so any device can tell whether a person changed the words.
"""

import datetime
import re

from vaultsync.hashing import short_hash
from vaultsync.settings.config import Settings

LOG = "Log"
_ID = re.compile(r"\[id: (?P<key>[a-z]+-(?P<item>[a-f][0-9a-f]{8})-[0-9a-f]+)\]")
_MARK = re.compile(rf" ?{_ID.pattern}(?: \[v: [0-9a-f]{{4}}\])?")


def daily_path(day: datetime.date, settings: Settings) -> str:
    return f"{settings.layout.daily}/{day}.md".lstrip("/")


def blank_day(day: datetime.date, settings: Settings) -> str:
    return "\n".join([f"# {day}\n", *(f"## {name}\n" for name in settings.filing.daily_sections)])


def collected_key(kind: str, item: object, turn: object = 0) -> str:
    """The item's part starts with a letter, so that the index holds it as one word."""
    return f"{kind}-c{short_hash(kind, item, size=8)}-{turn}"


def with_collected_mark(words: str, key: str) -> str:
    return f"{words} [id: {key}] [v: {short_hash(words, key)}]"


def collected_key_in(text: str) -> str | None:
    match = _ID.search(text)
    return match and match["key"]


def collected_item_in(text: str) -> str | None:
    """The item's part of the key, which is the same on each day that lists the item."""
    match = _ID.search(text)
    return match and match["item"]


def without_collected_mark(text: str) -> str:
    return _MARK.sub("", text) if "[id: " in text else text


def is_untouched(text: str) -> bool:
    """Whether the words are as they were collected. `text` follows the bullet and the checkbox."""
    key = collected_key_in(text)
    return key is not None and text == with_collected_mark(without_collected_mark(text), key)
