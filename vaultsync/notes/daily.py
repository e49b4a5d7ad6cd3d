"""Where a day's note lies, and what it starts as."""

import datetime
import hashlib
import re

from vaultsync.settings.config import Settings

LOG = "Log"


def daily_path(day: datetime.date, settings: Settings) -> str:
    return f"{settings.layout.daily}/{day}.md".lstrip("/")


def blank_day(day: datetime.date, settings: Settings) -> str:
    return "\n".join([f"# {day}\n", *(f"## {name}\n" for name in settings.filing.daily_sections)])


_ID = re.compile(r"\[id: (?P<key>[a-z]+-(?P<item>[a-f][0-9a-f]{8})-[0-9a-f]+)\]")
_MARK = re.compile(rf" ?{_ID.pattern}(?: \[v: [0-9a-f]{{4}}\])?")


def digest(*parts: object, size: int = 4) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode(errors="replace")).hexdigest()[:size]


def collected_key(kind: str, item: object, turn: object = 0) -> str:
    """The item starts with a letter, so that the index holds it as one word."""
    return f"{kind}-c{digest(kind, item, size=8)}-{turn}"


def with_collected_mark(words: str, key: str) -> str:
    return f"{words} [id: {key}] [v: {digest(words, key)}]"


def collected_key_in(text: str) -> str | None:
    found = _ID.search(text)
    return found and found["key"]


def collected_item_in(text: str) -> str | None:
    """The same on each day that lists the item."""
    found = _ID.search(text)
    return found and found["item"]


def without_collected_mark(text: str) -> str:
    return _MARK.sub("", text) if "[id: " in text else text


def is_untouched(text: str) -> bool:
    """`text` is what follows the bullet and the checkbox."""
    key = collected_key_in(text)
    return key is not None and text == with_collected_mark(without_collected_mark(text), key)
